"""Finds the conditional tables that a logic program has spelt out as rules.

`0.7::sky(clear); 0.3::sky(grey) :- season(summer)` and its like ground to a yes/no gate for each value and a
choice for each row. Where the values prove exclusive they are one variable with one table, which is far
cheaper, and keeps the junction tree as narrow as that of the network.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from math import fsum, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.ground.nodes import And, ChoiceDraw, Node, Or, Term, is_call, is_random
from whyso.language.graphs import components

# The entries that a table may have for each rule that it replaces. Noisy-OR needs more, and stays a chain.
ENTRIES_PER_RULE = 64

Body = frozenset[Node]


class Family:
    """Gates that may be the values of one variable."""

    def __init__(self, heads: Sequence[Node], uses: Counter[Node]) -> None:
        self.heads = heads
        self.number = heads[0].number
        rules = [(place, rule) for place, head in enumerate(heads) for rule in head.below]
        inner = {rule: None for _, rule in rules if isinstance(rule, And)}
        private = _private_choices([rule for _, rule in rules], inner, uses)
        self.size = len(rules)
        self.rows: dict[tuple[Body, Node | int], dict[int, Term]] = {}
        """For each condition and the choice that it makes, the outcome that gives each head."""
        for place, rule in rules:
            literals = rule.below if rule in inner else [rule]
            chosen = next((literal for literal in literals if _choice_of(literal) in private), None)
            body = frozenset(literal for literal in literals if literal is not chosen)
            source = _choice_of(chosen) if chosen else None
            self.rows.setdefault((body, source or place), {})[place] = chosen.children[1] if chosen else None
        self.conditions = list(dict.fromkeys(literal for body, _ in self.rows for literal in _in_order(body)))
        self.is_candidate = all(is_random(c) and _choice_of(c) not in private for c in self.conditions) and (
            sum(map(len, self.rows.values())) == self.size > 1
        )

    def table(
        self, views: Mapping[Node, tuple[int | None, tuple[Term, ...]]], sizes: Sequence[int]
    ) -> tuple[tuple[int, ...], NDArray[np.float64]] | None:
        """The parents, and the chance of each head and lastly of none; or None if this is no table."""
        seen = {condition: views[condition] for condition in self.conditions}
        scope = tuple(dict.fromkeys(variable for variable, _ in seen.values() if variable is not None))
        shape = [sizes[variable] for variable in scope]
        if not scope or prod(shape) * len(self.heads) > ENTRIES_PER_RULE * self.size:
            return None
        if any(type(outcome) is not bool for _, outcomes in seen.values() for outcome in outcomes):
            return None
        states = {
            node: (v, {s for s, holds in enumerate(outcomes) if holds})
            for node, (v, outcomes) in seen.items()
        }
        weights = np.zeros((*shape, len(self.heads) + 1))
        weights[..., -1] = 1
        covered = np.zeros(shape, np.bool_)
        for (body, source), outcomes in self.rows.items():
            allowed: dict[int | None, set[int]] = {}
            for variable, holding in map(states.__getitem__, body):
                allowed[variable] = allowed.get(variable, holding) & holding
            if not all(allowed.values()):
                continue
            axes = [
                sorted(allowed.get(variable) or range(size))
                for variable, size in zip(scope, shape, strict=True)
            ]
            index: Any = tuple(axis[0] for axis in axes) if prod(map(len, axes)) == 1 else np.ix_(*axes)
            row = self._row(source, outcomes)
            if row is None or covered[index].any():
                return None
            covered[index], weights[index] = True, row
        return scope, weights

    def _row(self, source: Node | int, outcomes: Mapping[int, Any]) -> list[float] | None:
        row = [0.0] * (len(self.heads) + 1)
        if isinstance(source, int):
            row[source] = 1
            return row
        chances: Sequence[Any] = source.children
        taken, total = set(outcomes.values()), fsum(chances)
        if len(taken) < len(outcomes):
            return None
        for place, outcome in outcomes.items():
            row[place] = chances[outcome] / total
        row[-1] = fsum(chance for outcome, chance in enumerate(chances) if outcome not in taken) / total
        return row


def _in_order(nodes: Body) -> list[Node]:
    return sorted(nodes, key=lambda node: node.number)


def _choice_of(literal: Node) -> Node | None:
    choice = literal.children[0] if is_call(literal, "=") else None
    return choice if isinstance(choice, ChoiceDraw) and not (choice.below or choice.choice.is_open) else None


def _private_choices(rules: Iterable[Node], inner: Iterable[Node], uses: Counter[Node]) -> set[Node]:
    """The choices that nothing outside the family can see, so that they may be summed out."""
    inside = Counter(rules)
    inside.update([literal for rule in inner if inside[rule] == uses[rule] for literal in rule.below])
    literals = Counter(_choice_of(node) for node, count in inside.items() if count == uses[node])
    return {choice for choice, count in literals.items() if choice and count == uses[choice]}


def lowering_order(
    nodes: Sequence[Node], roots: Sequence[Node], atoms: Mapping[Node, Hashable]
) -> Iterator[Node | Family]:
    """The nodes after their children, with each family in place of its heads and of what is inside it.

    `atoms` gives the same key to the atoms that differ only in their last argument.
    """
    uses = Counter(child for node in nodes for child in node.below)
    uses.update(roots)
    kin: dict[Hashable, list[Node]] = {}
    for node in nodes:
        if atoms.get(node) and isinstance(node, Or):
            kin.setdefault(atoms[node], []).append(node)
    families = (Family(heads, uses) for heads in kin.values())
    family_of = {head: family for family in families if family.is_candidate for head in family.heads}

    def needs(item: Node | Family) -> list[Node | Family]:
        below = item.conditions if isinstance(item, Family) else filter(is_random, item.below)
        return [family_of.get(node, node) for node in below]

    while True:
        order = list(components([family_of.get(root, root) for root in roots], needs))
        # The values of one variable cannot depend on each other.
        tangled = [item for group in order for item in group if len(group) > 1 or item in needs(item)]
        if not tangled:
            return _oldest_first([item for (item,) in order], needs)
        for item in tangled:
            for head in item.heads if isinstance(item, Family) else ():
                del family_of[head]


def _oldest_first(
    items: Sequence[Node | Family], needs: Callable[[Node | Family], list[Node | Family]]
) -> Iterator[Node | Family]:
    """As near as may be to the order of grounding, which is what the junction tree's sweep follows."""
    waiting = {item: set(needs(item)) for item in items}
    users: dict[Node | Family, list[Node | Family]] = {item: [] for item in items}
    for item, needed in waiting.items():
        for need in needed:
            users[need].append(item)
    ready = [(item.number, item) for item in items if not waiting[item]]
    heapify(ready)
    while ready:
        _, item = heappop(ready)
        yield item
        for user in users[item]:
            waiting[user].remove(item)
            if not waiting[user]:
                heappush(ready, (user.number, user))
