"""Splits a random number into terms that add up to it, so that its expectation needs no table of the sum.

The split goes through sums, products, numerators, conditionals and rules that exclude each other. It runs
from the top down, as reverse differentiation does, so a part that is shared is visited once.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from whyso.ground.exclusion import cannot_conflict
from whyso.ground.graph import Graph
from whyso.ground.nodes import (
    CONDITIONAL,
    Candidate,
    Claim,
    Contest,
    Expected,
    FunctionCall,
    Logic,
    Node,
    Site,
    Term,
    Verdict,
    When,
    is_call,
    is_random,
)
from whyso.language.graphs import reachable

SUMS = ("+", "sum_of")


def expectation(graph: Graph, term: Term, site: Site) -> Term:
    """`expected(term)`, with a readout for each of its additive terms."""
    terms, has_value = additive_terms(graph, term, site)
    means = tuple([graph.readout(Expected, each) for each in terms])
    total = means[0] if len(means) == 1 else graph.apply("+", means, site)
    if has_value is True:
        return total
    # No value would hide a fault in a plain sum, so the total is tested for one first.
    lack = graph.readout(Expected, graph.when(has_value, 0))
    return graph.either(graph.has_value(total), graph.apply("+", (total, lack), site), 0, site)


def additive_terms(graph: Graph, term: Term, site: Site) -> tuple[list[Term], Term]:
    """The terms, and the condition under which the whole has a value. Where that fails, each term is 0.

    Some term is at fault wherever the whole is. What holds no sum of random parts comes back as its own one
    term, with the condition True, and may then lack a value itself.
    """
    if not isinstance(term, Node) or term.pending or not is_random(term):
        return [term], True
    split = _Split(graph, term, site)
    return (list(split.terms(term)), split.has_value(term)) if term in split.present else ([term], True)


def is_sum(term: Term) -> bool:
    """Whether `additive_terms` splits it."""
    return isinstance(term, Node) and is_random(term) and term in _sums_under(term)


def _linear_parts(node: Node) -> list[Node]:
    """The random children in each of which the node is linear."""
    parts: tuple[Term, ...] = ()
    if isinstance(node, FunctionCall) and node.function.name in (*SUMS, "*", "negative", "/"):
        parts = node.children[:1] if node.function.name == "/" else node.children
    elif isinstance(node, When):
        parts = node.children[1:]
    elif isinstance(node, Verdict):
        parts = node.children[::3]
    return [part for part in parts if isinstance(part, Node) and is_random(part)]


def _sums_under(root: Node) -> dict[Node, None]:
    """The sums of several random parts, and the nodes that are linear in one. Children come first."""
    found: dict[Node, None] = {}
    for node in sorted(reachable([root], _linear_parts), key=lambda node: node.number):
        parts = _linear_parts(node)
        if any(part in found for part in parts):
            if not isinstance(node, Verdict) or cannot_conflict(node):
                found[node] = None
        elif len(parts) > 1 and any(is_call(node, name) for name in SUMS):
            found[node] = None
    return found


class _Use(NamedTuple):
    """How a part enters the whole: where it counts, what multiplies it, and the divisions above it."""

    condition: Term
    factor: Term = 1
    divisions: tuple[FunctionCall, ...] = ()


class _Split:
    def __init__(self, graph: Graph, root: Node, site: Site) -> None:
        self.graph = graph
        self.site = site
        self.present: dict[Term, Term] = {}
        """For each node that is split, whether it has a value, in terms that do not need its sum."""
        self._stands: dict[Node, list[Term]] = {}
        self._conditions: dict[Term, Term] = {}
        for node in _sums_under(root):
            self.present[node] = self._presence(node)

    def has_value(self, term: Term) -> Term:
        return self.present[term] if term in self.present else self.graph.has_value(term)

    def _presence(self, node: Node) -> Term:
        graph = self.graph
        if isinstance(node, When):
            return graph.all_of((self._condition(node.children[0]), self.has_value(node.children[1])))
        if not isinstance(node, Verdict):
            return is_call(node, "sum_of") or graph.all_of(map(self.has_value, node.children))
        stands = self._stands[node] = [
            graph.all_of(
                (self._condition(fires), graph.negation(self._condition(beaten)), self.has_value(value))
            )
            for fires, beaten, value in node.candidates
        ]
        return graph.any_of((*stands, self.has_value(node.otherwise)))

    def _condition(self, term: Term) -> Term:
        """A rule fires only where its value exists, and that test must not bring the sum back in."""

        def inside(node: Node) -> list[Node]:
            return [c for c in node.below if c not in self._conditions] if isinstance(node, Logic) else []

        if not isinstance(term, Node):
            return term
        for node in sorted(reachable([term], inside), key=lambda node: node.number):
            if isinstance(node, Logic):
                children = tuple([self._conditions.get(child, child) for child in node.children])
                self._conditions[node] = self.graph.rebuild(node, children)
            elif is_call(node, "has_value") and node.children[0] in self.present:
                self._conditions[node] = self.present[node.children[0]]
        return self._conditions.get(term, term)

    def terms(self, root: Node) -> Iterator[Term]:
        graph = self.graph
        uses: dict[Node, list[_Use]] = {root: [_Use(self.has_value(root))]}
        waiting: list[tuple[int, Node]] = [(-root.number, root)]
        while waiting:
            _, node = heappop(waiting)
            use, *others = own = uses.pop(node)
            if others:
                factor = graph.apply("+", tuple([self._term(each, 1) for each in own]), self.site)
                use = _Use(graph.any_of(each.condition for each in own), factor)
            for part, inner in self._parts(node, use):
                if inner.condition is False:
                    continue
                if not isinstance(part, Node) or part not in self.present:
                    yield self._term(inner, part)
                    continue
                if part not in uses:
                    heappush(waiting, (-part.number, part))
                uses.setdefault(part, []).append(inner)

    def _parts(self, node: Node, use: _Use) -> list[tuple[Term, _Use]]:
        graph, children = self.graph, node.children

        def where(*conditions: Term) -> _Use:
            return use._replace(condition=graph.all_of((use.condition, *conditions)))

        if isinstance(node, When):
            return [(children[1], use)]
        if isinstance(node, Verdict):
            stands = self._stands[node]
            by_default = where(*map(graph.negation, stands), self.has_value(children[0]))
            return list(zip(children[::3], [by_default, *map(where, stands)], strict=True))
        assert isinstance(node, FunctionCall)
        match node.function.name:
            case "+":
                return [(child, use) for child in children]
            case "sum_of":
                return [(child, where(self.has_value(child))) for child in children]
            case "negative":
                return [(children[0], use._replace(factor=self._times(use.factor, -1)))]
            case "/":
                return [(children[0], use._replace(divisions=(*use.divisions, node)))]
        part, other = children if children[0] in self.present else children[::-1]
        return [(part, use._replace(factor=self._times(use.factor, other)))]

    def _times(self, factor: Term, term: Term) -> Term:
        if type(factor) is int and factor == 1:
            return term
        return self.graph.apply("*", (factor, term), self.site)

    def _term(self, use: _Use, part: Term) -> Term:
        """Dividing comes last, so that a divisor of 0 is a fault only in the worlds where the use counts."""
        contest = Contest(CONDITIONAL, (Claim(*self.site),))

        def either(then: Term, otherwise: Term) -> Term:
            # Unlike `Graph.either`, this passes on a fault in the condition even if both sides are equal.
            return self.graph.verdict(contest, [Candidate(use.condition, False, then)], otherwise)

        term = either(self._times(use.factor, part), 0)
        for division in use.divisions:
            term = self.graph.apply("/", (term, either(division.children[1], 1)), division.site)
        return term
