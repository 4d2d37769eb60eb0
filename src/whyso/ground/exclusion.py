"""Tells from the form of their conditions that rules exclude each other, as `x < 5` and `x >= 5` do."""

from itertools import combinations, product

from whyso.ground.nodes import CONDITIONAL, And, FunctionCall, Node, Not, Or, Term, Verdict
from whyso.language.graphs import reachable
from whyso.language.types import NUMBER_CLASSES


def cannot_conflict(verdict: Verdict) -> bool:
    """Whether no two candidates can stand at once, so that their values need not be compared."""
    if verdict.contest.instance == CONDITIONAL:
        return True
    literals = [[*_literals(c.fires, True), *_literals(c.beaten, False)] for c in verdict.candidates]
    return all(
        any(_contradict(*a, *b) for a, b in product(one, other)) for one, other in combinations(literals, 2)
    )


def _literals(term: Term, holds: bool) -> list[tuple[Node, bool]]:
    """The conditions whose truth follows at once from that of the term."""

    def implied(literal: tuple[Node, bool]) -> list[tuple[Node, bool]]:
        node, truth = literal
        if isinstance(node, (Not, And if truth else Or)):
            return [(child, truth != isinstance(node, Not)) for child in node.below]
        return []

    return reachable([(term, holds)], implied) if isinstance(term, Node) else []


def _contradict(one: Node, holds: bool, other: Node, also_holds: bool) -> bool:
    if one is other:
        return holds != also_holds
    if not (holds and also_holds and isinstance(one, FunctionCall) and isinstance(other, FunctionCall)):
        return False
    if not (one.function.relation and other.function.relation and one.children[0] is other.children[0]):
        return False
    a, b = one.children[1], other.children[1]
    if isinstance(a, Node) or isinstance(b, Node):
        return a is b and not any(one.function(x, 0) and other.function(x, 0) for x in (-1, 0, 1))
    if not {type(a), type(b)} <= NUMBER_CLASSES:
        names = {one.function.name, other.function.name}
        return names == ({"=", "!="} if a == b else {"="})
    # Only the order of the two limits matters, so they are put at 0 and at -2, 0 or 2.
    place = 2 * (bool(b > a) - bool(b < a))  # type: ignore[operator]
    return not any(one.function(x, 0) and other.function(x, place) for x in range(-3, 4))
