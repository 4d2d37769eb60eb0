"""The columns of a graph's certain nodes for one batch of cases."""

from __future__ import annotations

from typing import assert_never

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.indexed_nodes import looked_up, row_contenders
from whyso.evaluate.logic import BLANK
from whyso.evaluate.verdicts import Contender, Offer, resolve
from whyso.ground.nodes import (
    And,
    AtFault,
    DeferredRead,
    FactLookUp,
    Fault,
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
    RandomSource,
    Readout,
    Report,
    Silent,
    Stated,
    Surely,
    TableVerdict,
    Term,
    Undecided,
    Verdict,
    When,
)
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Form


def needs_every_operand(node: Node) -> bool:
    """Whether one operand without a value settles the node, even if another is at fault."""
    if type(node) is FunctionCall:
        return node.function.is_strict
    return isinstance(node, (When, Undecided, Operation, FactLookUp))


class Evaluation:
    """Nodes must be evaluated after their children. Inference fills in the columns of readouts.

    A node is at fault only if it stays so however the unknown inputs turn out.
    """

    is_rough = False
    """Whether the cases are only trials, for which numerical inference may be quick and imprecise."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.columns: dict[Node, Column] = {}
        self._ungrounded: set[Node] = set()
        """The nodes that rest on an `Undecided`. A fuller case may ground them to anything."""

    def column(self, term: Term) -> Column:
        return self.columns[term] if isinstance(term, Node) else logic.constant(term)

    def evaluate(self, node: Node) -> None:
        column = self._compute(node)
        if type(node) is Undecided or (self._ungrounded and not self._ungrounded.isdisjoint(node.children)):
            self._ungrounded.add(node)
        self.columns[node] = column if column.state is None else self._without_avoidable_faults(node, column)

    def contenders(self, verdict: Verdict | TableVerdict) -> list[Contender]:
        """In the order in which the rules are tried."""
        found = [
            Contender((each.fires,), each.beaten, each.value, Offer(*map(self.column, each)), place)
            for place, each in enumerate(verdict.candidates)
        ]
        if isinstance(verdict, TableVerdict):
            places = verdict.places
            found += row_contenders(verdict, self.column)
            found.sort(key=lambda each: places[each.place] if each.rows is None else each.place)
        return found

    def of_row(self, node: Node, row: int) -> Evaluation:
        """One with the columns of the node's children, cut down to one row."""
        narrow = Evaluation(self.batch)
        narrow.columns = {child: self.columns[child].take(slice(row, row + 1)) for child in node.below}
        return narrow

    def _without_avoidable_faults(self, node: Node, column: Column) -> Column:
        """In `k < m` a fault in `k` is moot if `m` has no value, so the node is unknown while `m` may not."""
        if not (needs_every_operand(node) and len(node.children) > 1):
            return column
        doubtful = [
            self.columns[child]
            for child in node.children
            if isinstance(child, Node) and (child.may_lack or child in self._ungrounded)
        ]
        if not (doubtful and (is_faulty := column.where(FAULT)).any()):
            return column
        is_avoidable = is_faulty & logic.anywhere(operand.where(UNKNOWN) for operand in doubtful)
        return logic.select(is_avoidable, BLANK[UNKNOWN], column)

    def _compute(self, node: Node) -> Column:
        if type(node) is Input:
            return self.batch.columns.get(node.instance) or BLANK[UNKNOWN]
        parts = list(map(self.column, node.children))
        match node:
            case FunctionCall():
                return arithmetic.apply(node.function, parts)
            case And() | Or():
                return logic.gate(parts, node.decisive)
            case Not():
                return logic.negation(*parts)
            case Verdict():
                return resolve(list(map(Offer, parts[1::3], parts[2::3], parts[3::3])), parts[0])
            case TableVerdict():
                return resolve([each.offer for each in self.contenders(node)], parts[0])
            case FactLookUp():
                return looked_up(node, parts)
            case Operation():
                return node.compute(parts, self.batch)
            case When():
                return logic.when(*parts)
            case Stated():
                return logic.select(parts[0].where(KNOWN), *parts)
            case Given():
                return Column(Form.TRUTH, self.batch.given(node.instance))
            case Known():
                is_known = Column(Form.TRUTH, parts[0].where(KNOWN))
                return logic.select(parts[0].where(FAULT), BLANK[FAULT], is_known)
            case Silent():
                return logic.select(parts[0].where(UNKNOWN) | parts[0].where(NO_VALUE), parts[1], parts[0])
            case Report():
                worst = [
                    (logic.anywhere(part.where(state) for part in parts), state) for state in (FAULT, UNKNOWN)
                ]
                return Column(Form.TRUTH, ~logic.NOWHERE, logic.states(*worst))
            case Fault():
                return BLANK[FAULT]
            case Undecided():
                is_faulty = logic.anywhere(part.where(FAULT) for part in parts)
                return logic.select(is_faulty, BLANK[FAULT], BLANK[UNKNOWN])
            case Surely():
                return Column(Form.TRUTH, logic.holds(parts[0]))
            case AtFault():
                return Column(Form.TRUTH, parts[0].where(FAULT))
            case Input() | RandomSource() | Readout() | Measured() | Placeholder() | DeferredRead():
                raise TypeError(f"{node} is not evaluated as a certain node")
        assert_never(node)
