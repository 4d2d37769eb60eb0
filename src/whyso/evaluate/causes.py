"""Why a certain node is undecided or at fault in one row."""

from __future__ import annotations

from itertools import combinations
from typing import Any

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.logic import EVERYWHERE, anywhere, at
from whyso.evaluate.priority import Standing, standings
from whyso.ground import graph
from whyso.ground.graph import Node, Term, candidates_of
from whyso.language import functions
from whyso.language.errors import Problem, Undefined
from whyso.language.values import Type
from whyso.tables.columns import FAULT, UNKNOWN, Mask


def undecided_parts(evaluation: Evaluation, node: Node, row: int) -> list[Node]:
    """The children that keep the node from having a value, in the order in which to look into them."""
    parts = (part for part, rows in contributions(evaluation, node) if at(rows, row))
    return [p for p in parts if type(p) is Node and evaluation.columns[p].state_at(row) in (UNKNOWN, FAULT)]


def contributions(evaluation: Evaluation, node: Node) -> list[tuple[Term, Mask]]:
    """The children of an undecided node, each with the rows in which it has a say."""
    if node.op == graph.STATED:
        # The rules are tried first, and the input only if it can be asked.
        return [(part, EVERYWHERE) for part in node.children[::-1][: 1 + node.data]]
    if node.op != graph.PRIORITY:
        return [(part, EVERYWHERE) for part in node.children]
    ranked = standings(node.data, evaluation.candidates(node))
    pairs = zip(candidates_of(node.children), ranked, strict=True)
    parts = [(term, standing.live) for candidate, standing in pairs for term in candidate]
    return [*parts, (node.children[0], ~anywhere(standing.fires for standing in ranked))]


def _live(evaluation: Evaluation, node: Node, row: int) -> list[tuple[int, Term, Term, Standing]]:
    ranked = zip(candidates_of(node.children), standings(node.data, evaluation.candidates(node)), strict=True)
    return [
        (place, c, v, standing) for place, ((c, v), standing) in enumerate(ranked) if at(standing.live, row)
    ]


def own_fault(evaluation: Evaluation, node: Node, row: int) -> Problem | None:
    """The fault that arises at this node, as opposed to one that it passes on."""
    if node.op == graph.FAULT:
        return node.data  # type: ignore[no-any-return]
    if node.op == graph.PRIORITY:
        firing = [
            (place, evaluation.column(value).value_at(row))
            for place, _, value, standing in _live(evaluation, node, row)
            if at(standing.fires, row) and at(standing.secure, row)
        ]
        for (one, a), (other, b) in combinations([(p, value) for p, value in firing if value is not None], 2):
            if not functions.equal(a, b):
                return node.data.conflict(one, a, other, b)  # type: ignore[no-any-return]
    elif node.op == graph.OPERATE:
        from whyso.evaluate.operations import operators

        parts = [evaluation.column(child).take(slice(row, row + 1)) for child in node.children]
        return operators(node.data.measure)[node.data.name].fault(node.data.detail, parts)
    elif node.op in functions.FUNCTIONS and not undecided_parts(evaluation, node, row):
        children: tuple[Any, ...] = node.children
        operands = tuple(c if type(c) is Type else evaluation.column(c).value_at(row) for c in children)
        try:
            functions.call(node.op, operands)
        except Undefined as undefined:
            return node.data.problem(undefined)  # type: ignore[no-any-return]
        return node.data.problem(Undefined("the result is too large"))  # type: ignore[no-any-return]
    return None
