"""What an answer under chance depends on, given what one case says: d-connection on the ground graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from whyso.ground.nodes import And, Gate, Logic, Node, Not, RandomSource, Term, Verdict, When, is_random
from whyso.language.graphs import reachable

UNSETTLED = object()


class Relevance:
    """Two nodes are d-connected exactly when their *sources* meet.

    The unobserved ancestors of the evidence fall into groups, joined where they are parent and child or
    parents of one child. Such a node's source is its group. Any other has the sources of its parents.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        certain: Callable[[Node], object],
        observed: Mapping[Term, object],
        weighed: Iterable[Sequence[Term]],
    ) -> None:
        """`nodes` are the random ones in order. `certain` gives a certain node's value, or UNSETTLED.

        `observed` has the value of each yes/no observation, and UNSETTLED for any other.
        `weighed` lists the scopes of factors and of soft evidence, which act as observed children.
        """
        self._certain = certain
        self._seen = observed
        self._fixed: dict[Node, object] = {}
        self.parents: dict[Node, list[Node]] = {}
        for node in nodes:
            self._simplify(node)
        self._observed = set(self._varying(observed))
        for node, parents in self.parents.items():
            # A function of what is observed is as good as observed.
            if not isinstance(node, RandomSource) and parents and self._observed.issuperset(parents):
                self._observed.add(node)
        families = [self._varying(scope) for scope in weighed]
        roots = [*self._observed, *(node for family in families for node in family)]
        ancestors = reachable(roots, lambda node: self.parents.get(node, ()))
        families += [[node, *self.parents.get(node, ())] for node in ancestors]
        neighbours: dict[Node, list[Node]] = {node: [] for node in ancestors if node not in self._observed}
        for family in families:
            for one, other in pairwise(node for node in family if node not in self._observed):
                neighbours[one].append(other)
                neighbours[other].append(one)
        self._sources: dict[Node, int] = dict.fromkeys(self._observed, 0)
        self._count = 0
        for node in neighbours:
            if node not in self._sources:
                self._sources.update(
                    dict.fromkeys(reachable([node], neighbours.__getitem__), self._new_source())
                )
        for node, parents in self.parents.items():
            if node not in self._sources:
                inherited = 0
                for parent in parents:
                    inherited |= self.sources(parent)
                self._sources[node] = inherited or self._new_source()

    def sources(self, term: Term) -> int:
        if not isinstance(term, Node) or self._value(term) is not UNSETTLED:
            return 0
        if term not in self._sources:
            self._sources[term] = self._new_source()
        return self._sources[term]

    def _new_source(self) -> int:
        self._count += 1
        return 1 << self._count

    def _value(self, term: Term) -> object:
        if not isinstance(term, Node):
            return term
        return self._fixed.get(term, UNSETTLED) if is_random(term) else self._certain(term)

    def _varying(self, terms: Iterable[Term]) -> list[Node]:
        return [term for term in terms if isinstance(term, Node) and self._value(term) is UNSETTLED]

    def _simplify(self, node: Node) -> None:
        """A rule that the case has switched off connects nothing."""
        children: Sequence[Term] = node.children
        if isinstance(node, Verdict):
            live = [each for each in node.candidates if self._value(each.fires) is not False]
            children = [node.otherwise, *(term for candidate in live for term in candidate)]
        values = [self._seen.get(c, self._value(c)) if isinstance(c, Node) else c for c in children]
        if isinstance(node, Gate) and any(value is node.decisive for value in values):
            self._fixed[node] = node.decisive
        elif isinstance(node, When) and values[0] is False:
            self._fixed[node] = None
        elif isinstance(node, Logic) and UNSETTLED not in values:
            self._fixed[node] = not values[0] if isinstance(node, Not) else isinstance(node, And)
        else:
            self.parents[node] = self._varying(children)
