"""Aggregates that take a member in or out without going through the others."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from whyso.ground.backward.answer_tables import Members
from whyso.ground.backward.orderings import Ordering
from whyso.ground.graph import Graph
from whyso.ground.nodes import Node, Site, Term, has_nodes
from whyso.language.expressions import Aggregate
from whyso.language.types.exact import quotient, ratio_of
from whyso.memory.network.conclusions import Supported
from whyso.memory.network.tables import Agenda

FAN_OUT = 8
# A sum of decimals is kept as an integer, times this. Amounts that do not fit go in the tree.
SCALE = 10**18
DECIMALS = frozenset({int, float})


class Tree:
    """The result of an associative and commutative function over items that come and go."""

    def __init__(self, combine: Callable[[list[Any]], Any]) -> None:
        self._combine = combine
        self._levels: list[list[Any]] = [[]]
        self._places: dict[Hashable, int] = {}
        self._keys: list[Hashable] = []
        self._changed: set[int] = set()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, key: Hashable, item: Any) -> None:
        self._places[key] = len(self._keys)
        self._changed.add(len(self._keys))
        self._keys.append(key)
        self._levels[0].append(item)

    def remove(self, key: Hashable) -> None:
        """The last item takes its place."""
        place, last, item = self._places.pop(key), self._keys.pop(), self._levels[0].pop()
        self._changed.update((place, len(self._keys)))
        if place < len(self._keys):
            self._places[last], self._keys[place], self._levels[0][place] = place, last, item

    def top(self) -> list[Any]:
        """A few items that combine to the same as all of them."""
        levels, changed, height = self._levels, self._changed, 0
        while len(below := levels[height]) > FAN_OUT:
            height += 1
            if height == len(levels):
                levels.append([])
            level, size = levels[height], -(-len(below) // FAN_OUT)
            groups = {place // FAN_OUT for place in changed}.union(range(len(level), size))
            changed = set(range(min(size, len(level)), max(size, len(level))))
            level[size:] = ()
            level += [None] * (size - len(level))
            for group in groups:
                if group < size:
                    old = level[group]
                    new = level[group] = self._combine(below[group * FAN_OUT : (group + 1) * FAN_OUT])
                    if type(old) is not type(new) or old != new:
                        changed.add(group)
        del levels[height + 1 :]
        self._changed = set()
        return below


class Total(Supported):
    """An aggregate, whose one answer has no arguments. A support is a condition and a value.

    A member is a binding of its variables, which several solutions may give.
    """

    __slots__ = ("graph", "members", "whole")

    def __init__(
        self,
        agenda: Agenda,
        home: dict[Any, Any],
        key: Hashable,
        order: int,
        graph: Graph,
        aggregate: Aggregate,
        site: Site,
    ) -> None:
        Supported.__init__(self, agenda, home, key, order)
        self.graph = graph
        self.members: dict[Any, tuple[Term, Any]] = {}
        self.whole = KINDS[aggregate.function](graph, aggregate, site)

    def settle(self) -> None:
        members, whole = self.members, self.whole
        for key in self.changed:
            if key in members:
                whole.remove(key, *members.pop(key))
            if supports := self.supports.get(key):
                holds, value, _ = next(iter(supports))
                if len(supports) > 1:
                    holds = self.graph.any_of(each[0] for each in supports)
                members[key] = holds, value
                whole.add(key, holds, value)
        self.changed.clear()
        self.publish((), whole.term())


class Fold:
    """`min` and `max`."""

    def __init__(self, graph: Graph, aggregate: Aggregate, site: Site) -> None:
        self._graph = graph
        self._members = Members(aggregate.function, site)
        self._pick: Any = {"min": min, "max": max}.get(aggregate.function)
        self._tree = Tree(self._combine)

    def add(self, key: Hashable, holds: Term, value: Term) -> None:
        is_plain = holds is True and not isinstance(value, Node)
        self._tree.add(
            key, value if is_plain else self._members.conclude(self._graph, (), [((), holds, value)])
        )

    def remove(self, key: Hashable, holds: Term, value: Term) -> None:
        self._tree.remove(key)

    def term(self) -> Term:
        return self._combine(self._tree.top())

    def _combine(self, terms: list[Term]) -> Term:
        if self._pick and terms and DECIMALS.issuperset(map(type, terms)):
            return self._pick(terms)  # type: ignore[no-any-return]
        return self._graph.apply(self._members.builtin, tuple(terms), self._members.site)


class Sum(Fold):
    """`sum` and `count`. Exact decimals can be subtracted again, so they need no tree."""

    def __init__(self, graph: Graph, aggregate: Aggregate, site: Site) -> None:
        super().__init__(graph, aggregate, site)
        self._counts = aggregate.function == "count"
        self._parts = 0

    def add(self, key: Hashable, holds: Term, value: Term) -> None:
        if (parts := self._parts_of(holds, value)) is None:
            super().add(key, holds, value)
        else:
            self._parts += parts

    def remove(self, key: Hashable, holds: Term, value: Term) -> None:
        if (parts := self._parts_of(holds, value)) is None:
            super().remove(key, holds, value)
        else:
            self._parts -= parts

    def term(self) -> Term:
        whole, rest = divmod(self._parts, SCALE)
        total = quotient(self._parts, SCALE) if rest else whole
        return self._combine([total, *self._tree.top()]) if self._tree else total

    def _parts_of(self, holds: Term, value: Term) -> int | None:
        if holds is not True or isinstance(value, Node):
            return None
        if self._counts:
            return SCALE
        if type(value) is int and abs(value) < SCALE:
            return value * SCALE
        if type(value) is float and abs(value) < SCALE:
            numerator, denominator = ratio_of(value)
            return numerator * (SCALE // denominator) if denominator <= SCALE else None
        return None


class SortedList:
    """`list`. Its value has every member, so it is sorted again for each change."""

    def __init__(self, graph: Graph, aggregate: Aggregate, site: Site) -> None:
        self._graph = graph
        self._ordering = Ordering(aggregate, site)
        self._members: dict[Hashable, tuple[Hashable, Term, Any]] = {}

    def add(self, key: Hashable, holds: Term, terms: Any) -> None:
        self._members[key] = key, holds, terms

    def remove(self, key: Hashable, holds: Term, terms: Any) -> None:
        del self._members[key]

    def term(self) -> Term:
        return self._ordering.conclude(self._graph, (), list(self._members.values()))


class First(SortedList):
    """`first`. Of the members that are decided, the tree passes on those with the best keys."""

    def __init__(self, graph: Graph, aggregate: Aggregate, site: Site) -> None:
        super().__init__(graph, aggregate, site)
        self._tree = Tree(self._leaders)

    def add(self, key: Hashable, holds: Term, terms: Any) -> None:
        if holds is True and not has_nodes(terms):
            self._tree.add(key, [terms] if terms[0] is not None else [])
        else:
            super().add(key, holds, terms)

    def remove(self, key: Hashable, holds: Term, terms: Any) -> None:
        if self._members.pop(key, None) is None:
            self._tree.remove(key)

    def term(self) -> Term:
        leaders = [(place, True, terms) for place, terms in enumerate(self._leaders(self._tree.top()))]
        return self._ordering.conclude(self._graph, (), [*leaders, *self._members.values()])

    def _leaders(self, groups: list[list[Any]]) -> list[Any]:
        members = self._ordering.leaders(self._graph, [(True, terms) for each in groups for terms in each])
        # Two that differ are enough to show a tie.
        return list({(type(t[0]), t[0]): t for holds, t in members if holds is True}.values())[:2]


KINDS: dict[str, Callable[[Graph, Aggregate, Site], Fold | SortedList]] = {
    "count": Sum,
    "sum": Sum,
    "min": Fold,
    "max": Fold,
    "list": SortedList,
    "first": First,
}
