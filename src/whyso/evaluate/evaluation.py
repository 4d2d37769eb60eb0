"""The columns of a graph's certain nodes for one batch of cases."""

from __future__ import annotations

from typing import assert_never

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.logic import BLANK
from whyso.evaluate.verdicts import Offer, resolve
from whyso.ground.nodes import (
    And,
    AtFault,
    DeferredRead,
    Fault,
    FunctionCall,
    Given,
    Input,
    Known,
    Measured,
    Node,
    Not,
    Operate,
    Or,
    Placeholder,
    RandomSource,
    Readout,
    Report,
    Silent,
    Stated,
    Surely,
    Term,
    Undecided,
    Verdict,
    When,
)
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Form


class Evaluation:
    """Nodes must be evaluated after their children. Another calculus may fill in its readouts."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.columns: dict[Node, Column] = {}

    def column(self, term: Term) -> Column:
        return self.columns[term] if isinstance(term, Node) else logic.constant(term)

    def evaluate(self, node: Node) -> None:
        self.columns[node] = self._compute(node)

    def offers(self, verdict: Verdict) -> list[Offer]:
        return [Offer(*map(self.column, candidate)) for candidate in verdict.candidates]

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
            case Operate():
                from whyso.evaluate.operations import operators

                measure, name, detail, *_ = node.operation
                return operators(measure)[name].apply(detail, parts, self.batch)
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
