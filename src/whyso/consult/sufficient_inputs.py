"""The cheapest sets of inputs that could settle a term, were the replies to fall right.

Each test is taken as free to come out either way. So a set may promise too much, but a node that has none
can never be settled, because it waits for something that was declined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from whyso.engine.missing_inputs import MissingInputs
from whyso.evaluate.logic import at
from whyso.evaluate.priority import standings
from whyso.ground import graph as ops
from whyso.ground.backward.goals import Finding
from whyso.ground.graph import Node, Term, candidates_of, identity
from whyso.language.functions import AGGREGATES, COMPARISONS
from whyso.language.graphs import reachable
from whyso.language.values import Instance
from whyso.tables.columns import FAULT, UNKNOWN

Sets: TypeAlias = Sequence[int]
"""Alternatives, cheapest first. Each has a bit for each input that it needs."""

NEVER: Sets = ()
FREE: Sets = (0,)
# More than one set is kept for each node, since a dearer one may share its inputs with other nodes.
MOST_SETS = 8
MANY_NODES = 2000
CONJUNCTIONS = (ops.AND, "premise", "times")
MIRRORS = (ops.STATED, "sign", "crisp")


class Ways(NamedTuple):
    """How a node can come to yes, to no, or to no value. A number counts as both yes and no."""

    yes: Sets
    no: Sets
    lacking: Sets = NEVER


class Settling:
    def __init__(self, doubts: MissingInputs, root: Term, costs: dict[Instance, float]) -> None:
        """`costs` has the inputs that may be asked, in written order."""
        self._doubts = doubts
        self._costs = costs
        self._bits = {instance: 1 << place for place, instance in enumerate(costs)}
        self._priced: dict[float, int] = {}
        for instance, cost in costs.items():
            self._priced[cost] = self._priced.get(cost, 0) | self._bits[instance]
        roots = [root] if type(root) is Node and doubts.is_undecided(root) else []
        nodes = reachable(roots, lambda node: [part for part in doubts.parts(node) if type(part) is Node])
        self._most = MOST_SETS if len(nodes) < MANY_NODES else 1
        self._ways: dict[Node, Ways] = {}
        for node in sorted(nodes, key=lambda node: node.number):
            self._ways[node] = self._work_out(node)
        hopeless = {node for node, ways in self._ways.items() if not any(ways)}
        self.useful = [i for i in dict.fromkeys(doubts.inputs_under([root], hopeless)) if i in costs]
        """The inputs that can still matter, in written order."""
        cheapest = next(filter(None, self._settled(root)), 0)
        self.cheapest = [instance for instance in self.useful if self._bits[instance] & cheapest]

    def _best(self, sets: Iterable[int]) -> Sets:
        def rank(bits: int) -> tuple[float, int, int]:
            cost = sum(price * (bits & members).bit_count() for price, members in self._priced.items())
            return round(cost, 9), bits & -bits, bits

        kept: list[int] = []
        for bits in sorted(set(sets), key=rank):
            if len(kept) < self._most and not any(other & bits == other for other in kept):
                kept.append(bits)
        return kept

    def _either(self, *options: Sets) -> Sets:
        present = [sets for sets in options if sets]
        return present[0] if len(present) == 1 else self._best(bits for sets in present for bits in sets)

    def _all(self, *needs: Sets) -> Sets:
        def both(ours: Sets, theirs: Sets) -> Sets:
            unions = [one | other for one in ours for other in theirs]
            return unions if len(unions) < 2 else self._best(unions)

        return reduce(both, needs, FREE)

    def _of(self, term: Term) -> Ways:
        if type(term) is Node and term in self._ways:
            return self._ways[term]
        if type(term) is Node:
            column = self._doubts.evaluation.columns[term]
            # An undecided part that has no say, such as the value of a rule that is overridden.
            if column.state_at(0) in (UNKNOWN, FAULT):
                return Ways(FREE, FREE, FREE)
            term = column.value_at(0)
        if term is None:
            return Ways(NEVER, NEVER, FREE)
        return Ways(NEVER if term is False else FREE, NEVER if term is True else FREE)

    def _settled(self, term: Term) -> Sets:
        return self._either(*self._of(term))

    def _work_out(self, node: Node) -> Ways:
        op = node.data.name if node.op == ops.OPERATE else node.op
        parts = self._doubts.parts(node)
        below = [part for part in parts if not isinstance(part, Finding)]
        ways = [self._ways[part] for part in below]
        if op == ops.INPUT:
            sets = [self._bits[node.data]] if node.data in self._bits else NEVER
            return Ways(sets, sets)
        if op in CONJUNCTIONS:
            return Ways(self._all(*(w.yes for w in ways)), self._either(*(w.no for w in ways)))
        if op == ops.OR:
            return Ways(self._either(*(w.yes for w in ways)), self._all(*(w.no for w in ways)))
        if op == ops.NOT:
            return Ways(ways[0].no, ways[0].yes)
        if op in MIRRORS and ways:
            return ways[0]
        if op == ops.WHEN:
            condition, value = map(self._of, node.children)
            lacking = self._either(condition.no, value.lacking)
            return Ways(self._all(condition.yes, value.yes), self._all(condition.yes, value.no), lacking)
        if op in (ops.SILENT, ops.KNOWN):
            # These have a value whatever is declined.
            settled = self._settled(node.children[0]) or FREE
            yes, no, lacking = ways[0] if ways and op == ops.SILENT else Ways(settled, settled)
            return Ways(yes or settled, self._either(no, lacking) or settled)
        if op == ops.PRIORITY:
            sets = self._priority(node)
        elif node.op in (ops.OPERATE, ops.REPORT, ops.UNDECIDED, *ops.READOUTS):
            findings = [p.instance for p in parts if isinstance(p, Finding) and p.instance in self._bits]
            one = [self._bits[min(findings, key=self._costs.__getitem__)]] if findings else FREE
            sets = self._all(one, *(self._settled(part) or FREE for part in below))
        else:
            return self._function(node, below, ways)
        return Ways(sets, sets, sets if node.may_lack or op == ops.UNDECIDED else NEVER)

    def _function(self, node: Node, below: list[Node], ways: list[Ways]) -> Ways:
        sets = self._all(*map(self._settled, below)) if below else NEVER
        if node.op in AGGREGATES:
            return Ways(sets, sets, sets if node.may_lack else NEVER)
        lacking = self._either(*(w.lacking for w in ways))
        if node.op not in COMPARISONS:
            return Ways(sets, sets, lacking)
        if node.op == "=" and node.children[1] is True and ways:
            return Ways(ways[0].yes, self._either(ways[0].no, lacking))
        return Ways(sets, self._either(sets, lacking))

    def _priority(self, node: Node) -> Sets:
        """Each rule must fail, or give way to one that fires and overrides it or agrees with it."""
        evaluation = self._doubts.evaluation
        ranked = standings(node.data, evaluation.candidates(node))
        rules = candidates_of(node.children)
        live = [place for place, standing in enumerate(ranked) if at(standing.live, 0)]
        fires = {p: self._all(self._of(rules[p][0]).yes, self._settled(rules[p][1])) for p in live}
        said = {p: identity(evaluation.column(rules[p][1]).value_at(0)) for p in live}
        agreeing = _merged(said, fires, self._either)
        any_fires, unforeseen = self._either(*agreeing.values()), identity(None)
        silenced: list[Sets] = []
        needs = [self._either(any_fires, self._settled(node.children[0]))]
        for place, (claim, (condition, value)) in enumerate(zip(node.data.claims, rules, strict=True)):
            beaten = self._either(*(silenced[other] for other in claim.overridden_by))
            silenced.append(self._either(beaten, fires.get(place, NEVER)))
            if place in fires:
                if said[place] == unforeseen:
                    agrees = self._all(any_fires, self._settled(value))
                else:
                    agrees = self._either(agreeing[said[place]], agreeing.get(unforeseen, NEVER))
                needs.append(self._either(self._of(condition).no, self._of(value).lacking, beaten, agrees))
        return self._all(*needs)


def _merged(
    keys: dict[int, tuple[type, Term]], sets: dict[int, Sets], either: Callable[..., Sets]
) -> dict[tuple[type, Term], Sets]:
    groups: dict[tuple[type, Term], list[Sets]] = {}
    for place, key in keys.items():
        groups.setdefault(key, []).append(sets[place])
    return {key: either(*group) for key, group in groups.items()}
