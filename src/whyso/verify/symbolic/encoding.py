"""Each node of the ground graph as formulas. This mirrors `evaluate`, with the case left open."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date
from math import isfinite, nan
from typing import NamedTuple, assert_never

from whyso.evaluate.evaluation import needs_every_operand
from whyso.evaluate.symbolic import dates
from whyso.evaluate.symbolic.formulas import BOOL, FALSE, TRUE, Formula
from whyso.evaluate.symbolic.values import (
    AT_FAULT,
    NO_VALUE,
    UNDECIDED,
    Inexpressible,
    Symbolic,
    Values,
    constant,
)
from whyso.ground.nodes import (
    And,
    AtFault,
    ChoiceDraw,
    DeferredRead,
    Distribution,
    Expected,
    FactLookUp,
    Fault,
    FreeVariable,
    FunctionCall,
    Given,
    Input,
    Known,
    Measured,
    Node,
    Not,
    Operation,
    Or,
    Placeholder,
    Probability,
    Quantile,
    QuantityDraw,
    Report,
    Silent,
    Stated,
    Surely,
    TableDraw,
    TableVerdict,
    Term,
    Undecided,
    Verdict,
    When,
    cone,
    has_nodes,
    may_lack,
)
from whyso.language.types import DATE, Approximate, Text, Type, Value
from whyso.language.values import Instance
from whyso.measures import MEASURES
from whyso.verify.case_space import CaseSpace
from whyso.verify.symbolic import arithmetic
from whyso.verify.symbolic.containers import Containers

USUAL_DATES = date(1920, 1, 1), date(2060, 1, 1)


class Encoded(NamedTuple):
    value: Symbolic
    premises: Formula = TRUE
    """The types of the inputs under it, and what is known of the free values there."""
    wishes: Formula = TRUE
    """Soft constraints, which make a counterexample easy to read."""
    is_exact: bool = True
    is_vague: bool = False
    """It depends on a node that has no formula, and is encoded as unknown wherever that node matters."""


class Encoder:
    def __init__(self, space: CaseSpace) -> None:
        self.space = space
        self.values = Values()
        self.values.stand_ins = space.other_texts
        self._nodes: dict[Node, Encoded] = {}
        self._inputs: dict[Instance, Encoded] = {}
        self._fallible: set[Node] = set()
        self._containers = Containers(
            self.values, lambda term: self.encoded(term).value, space.type_of, self._any_value
        )

    def encoded(self, term: Term) -> Encoded:
        if not isinstance(term, Node):
            return Encoded(constant(term))
        for node in cone([term], self._nodes):
            if isinstance(node, Input) and self.space.can_give(node.instance):
                self._nodes[node] = self.input(node.instance)
            else:
                self._nodes[node] = self._encode(node)
        return self._nodes[term]

    def can_fail(self, node: Node) -> bool:
        self.encoded(node)
        return node in self._fallible

    def input(self, instance: Instance) -> Encoded:
        if instance not in self._inputs:
            self._inputs[instance] = self._new_input(instance)
        return self._inputs[instance]

    def _new_input(self, instance: Instance) -> Encoded:
        values, declared = self.values, self.space.type_of(instance)
        value, premises = self._any_value(declared)
        wishes = dates.is_between(values, value.amount, *USUAL_DATES) if declared is DATE else TRUE
        if self.space.may_be_left_out(instance):
            value = value._replace(unknown=values.free(BOOL))
            wishes = values.all(wishes, values.none(value.unknown))
        return Encoded(value, premises, wishes, not value.is_coded)

    def _any_value(self, declared: Type) -> tuple[Symbolic, Formula]:
        if isinstance(declared, Text):
            return self.values.one_of(self.space.texts), TRUE
        return self.values.of_type(declared)

    def _encode(self, node: Node) -> Encoded:
        values = self.values
        parts = list(map(self.encoded, node.children))
        if isinstance(node, Given) and self.space.can_give(node.instance):
            parts = [self.input(node.instance)]
        values.premises, values.is_exact, values.can_fail = [], True, isinstance(node, Fault | Verdict)
        is_vague = any(part.is_vague for part in parts)
        try:
            value = self._value(node, [part.value for part in parts], is_vague)
        except Inexpressible:
            value, is_vague = UNDECIDED, True
        if value.fault != FALSE and needs_every_operand(node):
            value = self._without_avoidable_faults(node, value, parts)
        if values.can_fail:
            self._fallible.add(node)
        return Encoded(
            value,
            values.all(*values.premises, *(part.premises for part in parts)),
            values.all(*(part.wishes for part in parts)),
            values.is_exact and not is_vague and all(part.is_exact for part in parts),
            is_vague,
        )

    def _without_avoidable_faults(self, node: Node, value: Symbolic, parts: Sequence[Encoded]) -> Symbolic:
        """As in `Evaluation`. An operand that is unknown only for want of a formula does not count."""
        values = self.values
        operands = zip(node.children, parts, strict=True)
        waits = values.any(*(p.value.unknown for child, p in operands if may_lack(child) and not p.is_vague))
        return value._replace(
            unknown=values.any(value.unknown, values.all(value.fault, waits)),
            fault=values.all(value.fault, values.none(waits)),
        )

    def _value(self, node: Node, parts: list[Symbolic], is_vague: bool) -> Symbolic:
        values = self.values
        match node:
            case FunctionCall():
                return self._containers.selected(node, parts) or arithmetic.apply(
                    values, node.function, parts
                )
            case Known() | Silent() | AtFault() | Surely():
                definite = self._definite(node, *parts)
                # What is unknown only for want of a formula may well be known to the engine.
                return values.select([(parts[0].unknown, UNDECIDED)], definite) if is_vague else definite
            case And() | Or():
                settled = values.any(*map(values.holds if node.decisive else values.fails, parts))
                truth = values.truth(settled if node.decisive else values.none(settled))
                return values.unless(settled, parts, truth)
            case Not():
                return values.truth(values.none(parts[0].having(True))).in_state_of(parts[0])
            case When():
                condition, value = parts
                absent = values.any(values.fails(condition), value.lacks)
                waiting = Symbolic().in_state_of(condition)
                return values.select([(absent, NO_VALUE), (values.known(condition), value)], waiting)
            case Stated():
                return values.select([(values.known(parts[0]), parts[0])], parts[1])
            case Given() if parts:
                return values.truth(values.known(parts[0]))
            case Verdict():
                return self._verdict(list(zip(parts[1::3], parts[2::3], parts[3::3], strict=True)), parts[0])
            case Fault() if not self.space.is_made_up(node.problem):
                return AT_FAULT
            case Operation():
                return MEASURES[node.defined_by].formulas(values, node, parts)
            case Report():
                return values.after([part._replace(lacks=FALSE) for part in parts], constant(True))
            case Probability():
                return values.unless(FALSE, parts, Symbolic(amount=values.some_number(0, 1)))
            case QuantityDraw():
                return values.after(parts, Symbolic(amount=values.some_number(*_support(node))))
            case Expected() | Quantile():
                lacks = values.free(BOOL) if may_lack(node.children[0]) else FALSE
                waiting = values.unless(lacks, parts, Symbolic(amount=values.some_number()))
                return waiting._replace(lacks=lacks)
            case ChoiceDraw() | TableDraw() | FreeVariable() | Measured():
                return values.after(parts, values.one_of(_outcomes(node)))
            case Input() | Given() | Fault() | Undecided() | Distribution() | Placeholder() | DeferredRead():
                raise Inexpressible
            case TableVerdict() | FactLookUp():
                raise TypeError("`check` spells tables out")
        assert_never(node)

    def _definite(self, node: Node, value: Symbolic, otherwise: Symbolic = NO_VALUE) -> Symbolic:
        values = self.values
        if isinstance(node, Silent):
            return values.select([(values.any(value.unknown, value.lacks), otherwise)], value)
        if isinstance(node, Known):
            return values.truth(values.known(value))._replace(fault=value.fault)
        return values.truth(value.fault if isinstance(node, AtFault) else values.holds(value))

    def _verdict(
        self, offers: Sequence[tuple[Symbolic, Symbolic, Symbolic]], otherwise: Symbolic
    ) -> Symbolic:
        """As `evaluate.verdicts`, for each candidate's `fires`, `beaten` and `value`."""
        values = self.values
        live, firing, standing, waits = [], [], [], []
        for fires, beaten, value in offers:
            is_live = values.none(values.fails(fires), values.holds(beaten))
            live.append((is_live, value))
            firing.append((values.all(is_live, values.holds(fires), values.known(value)), value))
            standing.append((values.all(values.holds(fires), values.fails(beaten)), value))
            waits.append(values.all(is_live, values.any(fires.unknown, value.unknown)))

        winner, dissent = self._agreement(firing, live)
        waiting = values.any(*waits)
        if waiting != FALSE:
            sure = [(values.all(stands, values.known(value)), value) for stands, value in standing]
            broken = [
                self._agreement(sure, sure)[1],
                *(values.all(stands, v.fault) for stands, v in standing),
            ]
            waiting = values.all(waiting, values.none(*broken))
        undecided = Symbolic(unknown=waiting, fault=values.none(waiting))
        return values.select(
            [(dissent, undecided), (values.any(*(when for when, _ in live)), winner)], otherwise
        )

    def _agreement(
        self, offers: Sequence[tuple[Formula, Symbolic]], others: Sequence[tuple[Formula, Symbolic]]
    ) -> tuple[Symbolic, Formula]:
        """The first value that is offered, and whether any of the others fails to equal it."""
        values = self.values
        first = values.select([(when, v.in_state_of(Symbolic())) for when, v in offers], NO_VALUE)
        equals = _equality(values, first)
        agrees = (values.all(values.known(first), values.known(v), equals(v)) for _, v in others)
        dissent = (
            values.all(when, values.none(same)) for (when, _), same in zip(others, agrees, strict=True)
        )
        return first._replace(lacks=FALSE), values.any(*dissent)


def _equality(values: Values, one: Symbolic) -> Callable[[Symbolic], Formula]:
    """`values.equal` with an index on the options, of which a large table has one for each row."""
    index: dict[Value, list[tuple[Value, Formula]]] = {}
    for option in one.options:
        index.setdefault(option[0], []).append(option)
    is_exact = not any(type(value) is Approximate for value, _ in one.options)

    def equals(other: Symbolic) -> Formula:
        if not is_exact or len(other.options) != 1 or type(value := other.options[0][0]) is Approximate:
            return values.equal(other, one)
        return values.equal(other, one._replace(options=tuple(index.get(value, ()))))

    return equals


def _support(draw: QuantityDraw) -> list[float | None]:
    """The ends that do not depend on the case. A density has no chance of exactly 0."""
    family = draw.noise.family
    low, high = family.support(*(each if isinstance(each, int | float) else nan for each in draw.children))
    low = max(low, 1e-300) if 0 <= low < high and not family.is_count else low
    return [end if isfinite(end) else None for end in (low, high)]


def _outcomes(node: ChoiceDraw | TableDraw | FreeVariable | Measured) -> Sequence[Value]:
    """Any outcome is taken to be possible, unless it has a fixed chance of 0."""
    if isinstance(node, ChoiceDraw):
        return [place for place, chance in enumerate(node.children) if chance != 0]
    listed = node.table.values if isinstance(node, TableDraw) else node.values
    if not listed or has_nodes(listed):
        raise Inexpressible
    return [value for value in listed if isinstance(value, Value)]
