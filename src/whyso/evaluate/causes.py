"""Why a certain node is undecided or at fault in one row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.logic import EVERYWHERE, anywhere, at, fails, holds
from whyso.evaluate.verdicts import Contender
from whyso.ground.nodes import (
    Claim,
    Fault,
    FunctionCall,
    Node,
    Operation,
    Readout,
    Stated,
    TableVerdict,
    Term,
    Verdict,
)
from whyso.ground.standings import claim_of
from whyso.language import functions
from whyso.language.errors import Problem, Undefined
from whyso.language.graphs import reachable
from whyso.tables.columns import FAULT, UNKNOWN, Mask


def undecided_parts(evaluation: Evaluation, node: Node, row: int) -> list[Node]:
    """The children that keep the node from having a value, in the order in which to look into them."""
    if isinstance(node, TableVerdict):
        evaluation, row = evaluation.of_row(node, row), 0
    parts = (part for part, rows in contributions(evaluation, node) if at(rows, row))
    return [
        p for p in parts if isinstance(p, Node) and evaluation.columns[p].state_at(row) in (UNKNOWN, FAULT)
    ]


def contributions(evaluation: Evaluation, node: Node) -> list[tuple[Term, Mask]]:
    """The children of an undecided node, each with the rows in which it can affect the node."""
    if isinstance(node, Stated):
        # The rules are tried first, and the input only if it can be asked.
        return [(part, EVERYWHERE) for part in node.children[::-1][: 1 + node.can_be_asked]]
    if isinstance(node, Fault):
        return []
    if not isinstance(node, Verdict | TableVerdict):
        return [(part, EVERYWHERE) for part in node.children]
    contenders = evaluation.contenders(node)
    # Whatever could beat a candidate is a candidate too, so `beaten` leads to nothing more.
    parts = [(term, each.offer.live) for each in contenders for term in (*each.tests, each.value)]
    offers = (each.offer for each in contenders)
    is_taken = anywhere(
        holds(o.fires) | (o.live & o.value.where(FAULT) & o.fires.where(FAULT)) for o in offers
    )
    return [*parts, (node.otherwise, ~is_taken)]


def own_fault(evaluation: Evaluation, node: Node, row: int) -> Problem | None:
    """The fault that arises at this node, as opposed to one that it passes on."""
    match node:
        case Fault():
            return node.problem_with([evaluation.column(child).value_at(row) for child in node.children])
        case Verdict() | TableVerdict():
            contenders = evaluation.of_row(node, row).contenders(node)
            return _conflict(node, contenders) or _fault_in_row(evaluation, node, contenders, row)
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


def _conflict(node: Verdict | TableVerdict, contenders: Sequence[Contender]) -> Problem | None:
    def claim(contender: Contender) -> Claim:
        if isinstance(node, TableVerdict) and contender.rows is not None:
            return claim_of(node.rows.clauses[contender.place])
        return node.contest.claims[contender.place]

    standing = [
        (each, found)
        for each in contenders
        if (holds(each.offer.fires) & fails(each.offer.beaten))[0]
        and (found := each.offer.value.value_at(0)) is not None
    ]
    for (one, a), (other, b) in combinations(standing, 2):
        if not functions.equal(a, b):
            return node.contest._replace(claims=(claim(one), claim(other))).conflict(0, a, 1, b)
    return None


def _fault_in_row(
    evaluation: Evaluation, node: Verdict | TableVerdict, contenders: Sequence[Contender], row: int
) -> Problem | None:
    """A table's column or value is grounded once for all its rows. Report its fault at the row in use."""

    def faulty(terms: Iterable[Term]) -> list[Node]:
        nodes = (term for term in terms if isinstance(term, Node))
        return [each for each in nodes if evaluation.columns[each].state_at(row) == FAULT]

    def below(part: Node) -> list[Node]:
        return [] if isinstance(part, Readout) else faulty(undecided_parts(evaluation, part, row))

    culprits = ((c, term) for c in contenders if c.offer.live[0] for term in faulty((*c.tests, c.value)))
    contender, term = next(culprits, (None, None))
    if not isinstance(node, TableVerdict) or contender is None or term is None or contender.rows is None:
        return None
    problems = (own_fault(evaluation, part, row) for part in reachable([term], below))
    problem = next(filter(None, problems), None)
    table = node.rows
    parts = zip(
        *((table.columns, node.columns) if term in contender.tests else (table.computed, node.computed)),
        strict=True,
    )
    return problem and table.moved(problem, next(part for part, own in parts if own is term), contender.place)
