"""Why a certain node is undecided or at fault in one row."""

from __future__ import annotations

from itertools import combinations

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.logic import EVERYWHERE, anywhere, at, fails, holds
from whyso.ground.nodes import Fault, FunctionCall, Node, Operation, Stated, Term, Verdict
from whyso.language import functions
from whyso.language.errors import Problem, Undefined
from whyso.tables.columns import FAULT, UNKNOWN, Mask


def undecided_parts(evaluation: Evaluation, node: Node, row: int) -> list[Node]:
    """The children that keep the node from having a value, in the order in which to look into them."""
    parts = (part for part, rows in contributions(evaluation, node) if at(rows, row))
    return [
        p for p in parts if isinstance(p, Node) and evaluation.columns[p].state_at(row) in (UNKNOWN, FAULT)
    ]


def contributions(evaluation: Evaluation, node: Node) -> list[tuple[Term, Mask]]:
    """The children of an undecided node, each with the rows in which it has a say."""
    if isinstance(node, Stated):
        # The rules are tried first, and the input only if it can be asked.
        return [(part, EVERYWHERE) for part in node.children[::-1][: 1 + node.can_be_asked]]
    if isinstance(node, Fault):
        return []
    if not isinstance(node, Verdict):
        return [(part, EVERYWHERE) for part in node.children]
    offers = evaluation.offers(node)
    # Whatever could beat a candidate is a candidate too, so `beaten` leads to nothing more.
    parts = [
        (term, offer.live)
        for candidate, offer in zip(node.candidates, offers, strict=True)
        for term in (candidate.fires, candidate.value)
    ]
    return [
        *parts,
        (
            node.otherwise,
            ~anywhere(
                holds(o.fires) | (o.live & o.value.where(FAULT) & o.fires.where(FAULT)) for o in offers
            ),
        ),
    ]


def own_fault(evaluation: Evaluation, node: Node, row: int) -> Problem | None:
    """The fault that arises at this node, as opposed to one that it passes on."""
    match node:
        case Fault():
            return node.problem_with([evaluation.column(child).value_at(row) for child in node.children])
        case Verdict():
            standing = [
                (place, found)
                for place, (fires, beaten, value) in enumerate(evaluation.offers(node))
                if at(holds(fires) & fails(beaten), row) and (found := value.value_at(row)) is not None
            ]
            for (one, a), (other, b) in combinations(standing, 2):
                if not functions.equal(a, b):
                    return node.contest.conflict(one, a, other, b)
        case Operation():
            return node.fault([evaluation.column(child).take(slice(row, row + 1)) for child in node.children])
        case FunctionCall() if not undecided_parts(evaluation, node, row):
            operands = [evaluation.column(child).value_at(row) for child in node.children]
            failure = Undefined("the result is too large")
            try:
                node.function(*operands)
            except Undefined as undefined:
                failure = undefined
            return node.site.problem(failure) if node.site else failure.problem
    return None
