"""Which nodes of a model are quantities, how they hang together, and whether that has a closed form.

A quantity is *hidden* unless every case gives it. Those that are observed or tested form a *group* with their
hidden ancestors. Once its *switches* are fixed, which are the discrete chances that it depends on, a group
must be linear. The discrete side of the model sees it only through the likelihood of its readings and through
*tests*, which compare a quantity with a threshold.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import reduce
from operator import attrgetter, or_
from typing import NamedTuple, TypeGuard

from whyso.evaluate.inference import ChanceModel
from whyso.ground.backward.goals import Observation
from whyso.ground.graph import Graph
from whyso.ground.nodes import (
    And,
    Expected,
    FunctionCall,
    Logic,
    Node,
    Quantile,
    QuantityDraw,
    Spread,
    Term,
    Verdict,
    When,
    is_call,
    is_comparison,
    is_random,
)
from whyso.language.graphs import reachable
from whyso.language.values import Instance

MOST_SWITCHES = 64
# A condition on more chances than this is a switch itself. The cells of a table's row are joined by `and`.
MOST_INPUTS, MOST_CELLS = 3, 12
SUMS = ("+", "sum_of")
_number = attrgetter("number")


class NoClosedForm(Exception):
    """The exact engine declines."""


class Shape(IntEnum):
    """What is known of a quantity's distribution once the switches are fixed."""

    NORMAL = 0
    SINGLE = 1
    """It is normal, or one draw of another family that is scaled and shifted."""
    SUM = 2
    """Only its mean and sd are known."""


class Test(NamedTuple):
    quantity: Node
    threshold: Term
    """Certain. None for `has_value`."""
    is_reversed: bool = False
    """The threshold stands on the left."""


class Cluster(NamedTuple):
    """Quantities that are worked out together, since they have the same groups and switches."""

    switches: Sequence[Node]
    readings: Sequence[Observation]
    """All those of the groups."""
    wanted: Sequence[Node]
    """The quantities that are tested or read out."""
    weighs: bool
    """It gives the likelihood of the readings, which one cluster of each group does."""


class Shapes:
    """The shape of each quantity among some nodes, the tests of them, and their switches."""

    def __init__(
        self, graph: Graph, nodes: Iterable[Node], fixed: Mapping[Node, Term], normals: Collection[Node] = ()
    ) -> None:
        """The `normals` are quantities that come from elsewhere, such as the step before."""
        self.graph, self.fixed = graph, fixed
        """What others read in place of each quantity or chance that every case gives."""
        self.quantities: dict[Node, Shape | None] = dict.fromkeys(normals, Shape.NORMAL)
        """None for one that is not linear, or that rests on such."""
        self.tests: dict[Node, Test] = {}
        self._switches: dict[Node, frozenset[Node]] = dict.fromkeys(normals, frozenset())
        """For a quantity, and for a discrete node that is worked out from switches: which those are."""
        for node in nodes:
            self._classify(node)

    def is_hidden(self, term: Term) -> TypeGuard[Node]:
        return isinstance(term, Node) and term in self.quantities and term not in self.fixed

    def is_switch(self, node: Node) -> bool:
        """Of a random node under a quantity: whether its values are listed, rather than worked out."""
        return node not in self._switches and node not in self.fixed

    def parents(self, node: Node) -> list[Node]:
        return list(filter(self.is_hidden, node.children))

    def _classify(self, node: Node) -> None:
        parents = self.parents(node)
        if parents and is_comparison(node):
            self.tests[node] = self._test(node, parents)
            if is_call(node, "has_value"):
                self._switches[node] = self._switches[parents[0]]
        elif parents or isinstance(node, QuantityDraw):
            switches = self._switches_under(node)
            is_linear = len(switches) <= MOST_SWITCHES and None not in map(self.quantities.get, parents)
            self.quantities[node] = self._shape(node, parents) if is_linear else None
            self._switches[node] = switches if is_linear else frozenset()
        elif isinstance(node, Logic | FunctionCall):
            switches = self._switches_under(node)
            # A quantity has a value just where its own switches say so, which need not be listed again.
            is_about_quantity = any(child in self.tests and child in self._switches for child in node.below)
            if is_about_quantity or len(switches) <= (MOST_CELLS if isinstance(node, And) else MOST_INPUTS):
                self._switches[node] = switches

    def _switches_under(self, node: Node) -> frozenset[Node]:
        random = (child for child in node.below if is_random(child) and child not in self.fixed)
        return reduce(or_, (self._switches.get(child, frozenset([child])) for child in random), frozenset())

    def _test(self, node: Node, parents: list[Node]) -> Test:
        if is_call(node, "has_value"):
            return Test(parents[0], None)
        assert isinstance(node, FunctionCall)
        if node.function.relation is None:
            raise NoClosedForm
        left, right = node.children
        if not (is_random(left) and is_random(right)):
            return Test(parents[0], right if is_random(left) else left, not is_random(left))
        assert isinstance(left, Node) and isinstance(right, Node)
        first, second = sorted((left, right), key=_number)
        negated = self.graph.apply("negative", (second,))
        difference = self.graph.apply("+", (first, negated))
        assert isinstance(negated, Node) and isinstance(difference, Node)
        self._classify(negated)
        self._classify(difference)
        return Test(difference, 0, first is right)

    def _shape(self, node: Node, parents: list[Node]) -> Shape | None:
        widest = max((self.quantities[parent] or Shape.NORMAL for parent in parents), default=Shape.NORMAL)
        added = Shape.SUM if widest else Shape.NORMAL
        match node:
            case QuantityDraw() if node.noise.family.name == "normal":
                return None if self.is_hidden(node.children[1]) else added
            case QuantityDraw():
                return None if parents else Shape.SINGLE
            case Verdict() | When():
                return widest
            case FunctionCall() if node.function.name in SUMS:
                return widest if len(parents) == 1 else added
            case FunctionCall() if node.function.name in ("*", "negative") and len(parents) == 1:
                return widest
            case FunctionCall() if node.function.name == "/" and not self.is_hidden(node.children[1]):
                return widest
        return None


class Structure(Shapes):
    def __init__(self, model: ChanceModel, given: Collection[Instance]) -> None:
        """`given` has the observations that hold in every case."""
        fixed = {
            o.term: model.graph.input(o.instance)
            for o in model.evidence.observations
            if o.instance in given and isinstance(o.term, Node) and is_random(o.term)
        }
        super().__init__(model.graph, model.nodes, fixed)
        self._leaders: dict[Node, Node] = {}
        self.readings = [o for o in model.evidence.observations if o.term in self.quantities]
        self.readouts = [r for r in model.readouts if self.is_hidden(r.children[0])]
        ends = [*(readout.children[0] for readout in model.readouts), *model.evidence.terms]
        roots = [t for t in ends if isinstance(t, Node) and is_random(t) and not self._is_input(t)]
        roots += [o.term for o in self.readings if isinstance(o.term, Node)]
        needed = sorted(reachable(roots, self._sources), key=_number)
        self.tests = {node: self.tests[node] for node in needed if node in self.tests}
        self._check_shapes(needed)
        self._groups = self._form_groups(needed)
        self._check_tests(model, needed)
        self.clusters = self._clusters()
        tested = {test.quantity for test in self.tests.values()}
        self.is_separable = not self.readouts and len(set(map(self._group, tested))) == len(tested)
        """No quantity is read out, and no two that are tested depend on each other."""

    def _is_input(self, node: Node) -> bool:
        return node in self.fixed and node in self.quantities

    def _sources(self, node: Node) -> list[Node]:
        if test := self.tests.get(node):
            return [test.quantity]
        return [child for child in node.below if is_random(child) and not self._is_input(child)]

    def _check_shapes(self, needed: Sequence[Node]) -> None:
        if any(self.quantities.get(node, Shape.NORMAL) is None for node in needed):
            raise NoClosedForm
        if not all(isinstance(readout, Spread | Expected | Quantile) for readout in self.readouts):
            raise NoClosedForm
        in_full: list[Term] = [reading.term for reading in self.readings]
        in_full += (test.quantity for test in self.tests.values() if test.threshold is not None)
        in_full += (readout.children[0] for readout in self.readouts if isinstance(readout, Quantile))
        if any(isinstance(term, Node) and self.quantities[term] is Shape.SUM for term in in_full):
            raise NoClosedForm

    def _form_groups(self, needed: Sequence[Node]) -> dict[Node, frozenset[Node]]:
        """For each quantity, the groups that it rests on. One that is only read out joins none together."""
        ends = [o.term for o in self.readings if isinstance(o.term, Node)]
        members = set(reachable([*ends, *(test.quantity for test in self.tests.values())], self.parents))
        quantities = [node for node in needed if node in self.quantities]
        for node in filter(members.__contains__, quantities):
            for parent in self.parents(node):
                self._leaders[self._group(parent)] = self._group(node)
        groups: dict[Node, frozenset[Node]] = {}
        for node in quantities:
            inherited = map(groups.__getitem__, self.parents(node))
            groups[node] = (
                frozenset([self._group(node)]) if node in members else frozenset().union(*inherited)
            )
        return groups

    def _group(self, node: Node) -> Node:
        leaders = self._leaders
        while (leader := leaders.setdefault(node, node)) is not node:
            leaders[node] = leaders[leader]
            node = leaders[node]
        return node

    def _check_tests(self, model: ChanceModel, needed: Sequence[Node]) -> None:
        """Each tested quantity gets its chances apart from the rest of its group.

        That is right as long as a readout and the evidence together rest on only one of them.
        """
        tested = [test.quantity for test in self.tests.values() if test.threshold is not None]
        if not tested:
            return
        bits = {quantity: 1 << place for place, quantity in enumerate(dict.fromkeys(tested))}
        groups: dict[Node, int] = {}
        for quantity, bit in bits.items():
            groups[self._group(quantity)] = groups.get(self._group(quantity), 0) | bit
        behind: dict[Term, int] = {}
        for node in needed:
            own = self.tests.get(node)
            behind[node] = bits[own.quantity] if own and own.threshold is not None else 0
            for child in node.below:
                behind[node] |= 0 if self._is_input(child) else behind.get(child, 0)
        evidence = reduce(or_, (behind.get(term, 0) for term in model.evidence.terms), 0)
        shared = [group for group in groups.values() if group.bit_count() > 1]
        for used in {evidence, *(evidence | behind.get(each.children[0], 0) for each in model.readouts)}:
            if any((used & group).bit_count() > 1 for group in shared):
                raise NoClosedForm
        for quantity in filter(self.is_hidden, (readout.children[0] for readout in self.readouts)):
            if any((evidence | behind[quantity]) & groups.get(group, 0) for group in self._groups[quantity]):
                raise NoClosedForm

    def _clusters(self) -> list[Cluster]:
        readings: dict[Node, list[Observation]] = {}
        for reading in self.readings:
            assert isinstance(reading.term, Node)
            readings.setdefault(self._group(reading.term), []).append(reading)
        weighed = {group: self._union(each.term for each in own) for group, own in readings.items()}
        wanted: dict[tuple[frozenset[Node], frozenset[Node]], list[Node]] = {
            (frozenset([group]), switches): [] for group, switches in weighed.items()
        }
        targets = [*(r.children[0] for r in self.readouts), *(test.quantity for test in self.tests.values())]
        for quantity in filter(self.is_hidden, dict.fromkeys(targets)):
            groups = self._groups[quantity]
            switches = self._switches[quantity].union(*(weighed.get(group, ()) for group in groups))
            wanted.setdefault((groups, switches), []).append(quantity)
        return [
            Cluster(
                sorted(switches, key=_number),
                [reading for group in sorted(groups, key=_number) for reading in readings.get(group, ())],
                own,
                len(groups) == 1 and weighed.get(*groups) == switches,
            )
            for (groups, switches), own in wanted.items()
        ]

    def _union(self, quantities: Iterable[Term]) -> frozenset[Node]:
        return frozenset().union(*(self._switches[each] for each in quantities if isinstance(each, Node)))
