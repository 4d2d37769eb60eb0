"""The columns of a graph's certain nodes for one batch of cases."""

from __future__ import annotations

from typing import Any

from whyso.evaluate import arithmetic, logic, priority
from whyso.evaluate.logic import BLANK
from whyso.ground import graph
from whyso.ground.graph import Node, Term, candidates_of, may_lack
from whyso.language.values import Type
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Form


class Evaluation:
    """Nodes must be evaluated after their children. Another calculus may fill in its readouts."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.columns: dict[Node, Column] = {}

    def column(self, term: Term) -> Column:
        return self.columns[term] if type(term) is Node else logic.constant(term)

    def evaluate(self, node: Node) -> None:
        self.columns[node] = self._compute(node)

    def candidates(self, node: Node) -> list[priority.Candidate]:
        return [
            priority.Candidate(self.column(condition), self.column(value), may_lack(value))
            for condition, value in candidates_of(node.children)
        ]

    def _compute(self, node: Node) -> Column:
        op = node.op
        if op == graph.INPUT:
            return self.batch.columns.get(node.data) or BLANK[UNKNOWN]
        if op == graph.PRIORITY:
            return priority.resolve(node.data, self.candidates(node), self.column(node.children[0]))
        children: tuple[Any, ...] = node.children
        parts: list[Any] = [child if type(child) is Type else self.column(child) for child in children]
        match op:
            case graph.AND | graph.OR:
                return logic.gate(parts, op == graph.OR)
            case graph.NOT:
                return logic.negation(*parts)
            case graph.WHEN:
                return logic.when(*parts)
            case graph.STATED:
                return logic.select(parts[0].where(KNOWN), *parts)
            case graph.GIVEN:
                return Column(Form.TRUTH, self.batch.given(node.data))
            case graph.KNOWN:
                return logic.select(
                    parts[0].where(FAULT), BLANK[FAULT], Column(Form.TRUTH, parts[0].where(KNOWN))
                )
            case graph.OPERATE:
                from whyso.evaluate.operations import operators

                return operators(node.data.measure)[node.data.name].apply(node.data.detail, parts, self.batch)
            case graph.SILENT:
                return logic.select(parts[0].where(UNKNOWN) | parts[0].where(NO_VALUE), parts[1], parts[0])
            case graph.REPORT:
                worst = [
                    (logic.anywhere(part.where(state) for part in parts), state) for state in (FAULT, UNKNOWN)
                ]
                return Column(Form.TRUTH, ~logic.NOWHERE, logic.states(*worst))
            case graph.FAULT:
                return BLANK[FAULT]
            case graph.UNDECIDED:
                return logic.select(
                    logic.anywhere(p.where(FAULT) for p in parts), BLANK[FAULT], BLANK[UNKNOWN]
                )
        return arithmetic.apply(op, parts)
