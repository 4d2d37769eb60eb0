"""Each node of the ground graph as formulas. This mirrors `evaluate`, with the case left open."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from whyso.engine.schedule import cone
from whyso.ground import graph
from whyso.ground.graph import Node, Ranking, Term, candidates_of, may_lack
from whyso.language import functions
from whyso.language.values import Instance, Kind, Type, Value
from whyso.verify.symbolic import arithmetic, dates, grades
from whyso.verify.symbolic.formulas import BOOL, FALSE, INT, REAL, TRUE, Formula
from whyso.verify.symbolic.values import (
    AT_FAULT,
    NO_VALUE,
    UNDECIDED,
    Inexpressible,
    Symbolic,
    Values,
    constant,
)
from whyso.verify.world import FAULTY, SURELY, World

USUAL_DATES = date(1920, 1, 1), date(2060, 1, 1)


class Encoded(NamedTuple):
    value: Symbolic
    premises: Formula = TRUE
    """The types of the inputs under it, and what is known of the free values there."""
    wishes: Formula = TRUE
    """What makes a case easy to read and to try."""
    is_exact: bool = True
    is_vague: bool = False
    """It rests on something that no formula stands for, and is unknown wherever that matters."""


class Encoder:
    def __init__(self, world: World) -> None:
        self.world = world
        self.values = Values()
        self._nodes: dict[Node, Encoded] = {}
        self._inputs: dict[Instance, Encoded] = {}
        self._fallible: set[Node] = set()

    def encoded(self, term: Term) -> Encoded:
        if not isinstance(term, Node):
            return Encoded(constant(term))
        for node in cone([term], self._nodes):
            is_input = node.op == graph.INPUT and self.world.can_give(node.data)
            self._nodes[node] = self._input(node.data) if is_input else self._encode(node)
        return self._nodes[term]

    def can_fail(self, node: Node) -> bool:
        self.encoded(node)
        return node in self._fallible

    def _input(self, instance: Instance) -> Encoded:
        if instance not in self._inputs:
            values, declared = self.values, self.world.type_of(instance)
            premises = wishes = TRUE
            if declared.kind is Kind.NUMBER:
                number = values.number("to_real", values.free(INT)) if declared.whole else values.free(REAL)
                value, premises = Symbolic(amount=number), values.inside(number, declared.low, declared.high)
            elif declared.kind is Kind.DATE:
                day = values.free(INT)
                value, wishes = (
                    Symbolic(amount=day, kind=Kind.DATE),
                    dates.is_between(values, day, *USUAL_DATES),
                )
                premises = values.all(
                    dates.exists(values, day), dates.is_between(values, day, date.min, date.max)
                )
            else:
                value = values.one_of(declared.values or self.world.texts)
            if self.world.may_be_left_out(instance):
                value = value._replace(unknown=values.free(BOOL))
                wishes = values.all(wishes, values.none(value.unknown))
            self._inputs[instance] = Encoded(value, premises, wishes)
        return self._inputs[instance]

    def _encode(self, node: Node) -> Encoded:
        values = self.values
        children: tuple[Any, ...] = node.children
        parts = [self.encoded(child) for child in children if type(child) is not Type]
        if node.op == graph.GIVEN and self.world.can_give(node.data):
            parts = [self._input(node.data)]
        values.premises, values.is_exact, values.can_fail = [], True, node.op in (graph.FAULT, graph.PRIORITY)
        is_vague = any(part.is_vague for part in parts)
        try:
            value = self._value(node, [part.value for part in parts], is_vague)
        except Inexpressible:
            value, is_vague = UNDECIDED, True
        if values.can_fail:
            self._fallible.add(node)
        return Encoded(
            value,
            values.all(*values.premises, *(part.premises for part in parts)),
            values.all(*(part.wishes for part in parts)),
            values.is_exact and not is_vague and all(part.is_exact for part in parts),
            is_vague,
        )

    def _value(self, node: Node, parts: list[Symbolic], is_vague: bool) -> Symbolic:
        values, op = self.values, node.op
        if op in functions.FUNCTIONS:
            children: tuple[Any, ...] = node.children
            return arithmetic.apply(values, op, parts, children[1] if op == "within" else None)
        if op in (graph.KNOWN, graph.SILENT, FAULTY, SURELY):
            definite = self._definite(op, *parts)
            # What is unknown only for want of a formula may well be known to the engine.
            return values.select([(parts[0].unknown, UNDECIDED)], definite) if is_vague else definite
        match op:
            case graph.AND | graph.OR:
                settled = values.any(*map(values.holds if op == graph.OR else values.fails, parts))
                return values.unless(
                    settled, parts, values.truth(settled if op == graph.OR else values.none(settled))
                )
            case graph.NOT:
                return values.truth(values.none(parts[0].having(True))).in_state_of(parts[0])
            case graph.WHEN:
                condition, value = parts
                absent = values.any(values.fails(condition), value.lacks)
                waiting = Symbolic().in_state_of(condition)
                return values.select([(absent, NO_VALUE), (values.known(condition), value)], waiting)
            case graph.STATED:
                return values.select([(values.known(parts[0]), parts[0])], parts[1])
            case graph.GIVEN if parts:
                return values.truth(values.known(parts[0]))
            case graph.PRIORITY:
                lacking = [may_lack(value) for _, value in candidates_of(node.children)]
                return self._priority(node.data, candidates_of(parts), lacking, parts[0])
            case graph.FAULT if not self.world.is_made_up(node.data):
                return AT_FAULT
            case graph.OPERATE:
                return grades.operate(values, node.data, parts)
        return self._uncertain(node, parts)

    def _definite(self, op: str, value: Symbolic, otherwise: Symbolic = NO_VALUE) -> Symbolic:
        values = self.values
        if op == graph.SILENT:
            return values.select([(values.any(value.unknown, value.lacks), otherwise)], value)
        if op == graph.KNOWN:
            return values.truth(values.known(value))._replace(fault=value.fault)
        return values.truth(value.fault if op == FAULTY else values.holds(value))

    def _uncertain(self, node: Node, parts: list[Symbolic]) -> Symbolic:
        """Any outcome is taken to be possible, unless it has a fixed chance of 0."""
        values = self.values
        outcomes: Sequence[Value]
        match node.op:
            case graph.CHOICE:
                outcomes = [place for place, chance in enumerate(node.children) if chance != 0]
            case graph.TABLE:
                outcomes = node.data.values
            case graph.FREE:
                outcomes = node.data[1]
            case graph.MEASURED if node.data.values:
                outcomes = node.data.values
            case graph.PROBABILITY:
                return values.unless(FALSE, parts, Symbolic(amount=values.some_number(0, 1)))
            case graph.EXPECTED:
                lacks = values.free(BOOL) if may_lack(node.children[0]) else FALSE
                waiting = values.unless(lacks, parts, Symbolic(amount=values.some_number()))
                return waiting._replace(lacks=lacks)
            case graph.REPORT:
                return values.after([part._replace(lacks=FALSE) for part in parts], constant(True))
            case _:
                raise Inexpressible
        return values.after(parts, values.one_of(outcomes))

    def _priority(
        self,
        ranking: Ranking,
        candidates: Sequence[tuple[Symbolic, Symbolic]],
        lacking: Sequence[bool],
        default: Symbolic,
    ) -> Symbolic:
        values = self.values
        silences: list[Formula] = []
        threatens: list[Formula] = []
        live, firing, secure = [], [], []
        for claim, (condition, value), may_be_none in zip(ranking.claims, candidates, lacking, strict=True):
            beaten = values.any(*(silences[other] for other in claim.overridden_by))
            threatened = values.any(*(threatens[other] for other in claim.overridden_by))
            is_live = values.none(values.fails(condition), value.lacks, beaten)
            fires = values.all(
                is_live, values.holds(condition), values.none(value.unknown if may_be_none else FALSE)
            )
            silences.append(values.any(beaten, fires))
            threatens.append(values.any(threatened, is_live))
            live.append((is_live, value))
            firing.append((values.all(fires, values.known(value)), value))
            secure.append((values.all(fires, values.none(threatened)), value))
        winner, dissent = self._agreement(firing, live)
        waiting = values.any(
            *(
                values.all(is_live, values.any(c.unknown, v.unknown))
                for (is_live, v), (c, _) in zip(live, candidates, strict=True)
            )
        )
        if waiting != FALSE:
            offers = [(values.all(when, values.known(value)), value) for when, value in secure]
            broken = [self._agreement(offers, offers)[1], *(values.all(when, v.fault) for when, v in secure)]
            waiting = values.all(waiting, values.none(*broken))
        undecided = Symbolic(unknown=waiting, fault=values.none(waiting))
        return values.select(
            [(dissent, undecided), (values.any(*(when for when, _ in live)), winner)], default
        )

    def _agreement(
        self, offers: Sequence[tuple[Formula, Symbolic]], others: Sequence[tuple[Formula, Symbolic]]
    ) -> tuple[Symbolic, Formula]:
        """The first value that is offered, and whether any of the others fails to equal it."""
        values = self.values
        first = values.select([(when, v.in_state_of(Symbolic())) for when, v in offers], NO_VALUE)
        agrees = (values.all(values.known(first), values.known(v), values.equal(v, first)) for _, v in others)
        dissent = (
            values.all(when, values.none(same)) for (when, _), same in zip(others, agrees, strict=True)
        )
        return first._replace(lacks=FALSE), values.any(*dissent)
