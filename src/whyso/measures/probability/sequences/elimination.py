"""Solves an influence diagram by eliminating its decisions from the last to the first.

The payoff stays a list of additive terms. Those that a decision can affect are averaged over what it does not
know, by variable elimination on pairs of probability and utility tables (Jensen, Jensen and Dittmer, 1994).
That stops at the variables which it knows, and those that it reaches are its *requisite* knowledge (Shachter,
1998). The best option for each of their states is its policy, and what that pays replaces the terms.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from whyso.ground.nodes import Term
from whyso.language.graphs import reachable
from whyso.measures.probability.junction.stages import Scope
from whyso.measures.probability.methods.log_tables import logarithms
from whyso.measures.probability.sequences.tables import Algebra, Table, constant, union


class Decision(NamedTuple):
    variable: int
    known: frozenset[int]
    """All that is seen or decided before it."""
    payoff: Term
    minimises: bool


class Unordered(Exception):
    """Neither decision knows the other, and the best option of one depends on the other's policy."""

    def __init__(self, one: int, other: int) -> None:
        self.variables = one, other


class Elimination(Algebra):
    def __init__(self, sizes: Sequence[int], chances: Mapping[int, Table], weights: Sequence[Table]) -> None:
        """`chances` has the table of each variable given its parents, and `weights` the evidence."""
        super().__init__(sizes)
        self._chances = chances
        self._weights = weights
        self._logs: dict[Table, Table] = {}
        """Weights are multiplied in logs, or many findings would underflow. A product is its own entry."""
        self._children: dict[int, list[int]] = defaultdict(list)
        for child in chances:
            for parent in self._parents(child):
                self._children[parent].append(child)

    def solve(
        self, decisions: Iterable[Decision], payoffs: Mapping[Term, Sequence[Table]]
    ) -> tuple[dict[int, Table], dict[Term, list[Table]]]:
        """The policy of each decision, and the terms of each payoff when all follow their policies."""
        waiting = sorted(decisions, key=lambda decision: len(decision.known))
        terms = {name: list(own) for name, own in payoffs.items()}
        policies = {}
        while waiting:
            variable, known, payoff, minimises = waiting.pop()
            # One that knows no more can be taken at the same time.
            known = known.union([other.variable for other in waiting if other.known <= known], [variable])
            unsolved = {other.variable for other in waiting} - known
            effects = set(reachable([variable], self._children.__getitem__))
            means = {}
            for name, own in terms.items():
                if affected := [term for term in own if not effects.isdisjoint(term.scope)]:
                    own[:] = [term for term in own if effects.isdisjoint(term.scope)]
                    tables, hidden = self._around(union(affected), known)
                    if unknown := unsolved.intersection(hidden):
                        raise Unordered(min(unknown), variable)
                    means[name] = self._eliminate(tables, affected, hidden)[1]
            own = means.get(payoff, [])
            requisite = sorted(set(union(own)) - {variable})
            means[payoff] = [self.total(own, (*requisite, variable))]
            policy = policies[variable] = self.best(means[payoff][0], minimises)
            for name, own in means.items():
                terms[name] += [
                    self.following(t, variable, policy) if variable in t.scope else t for t in own
                ]
        return policies, terms

    def mean(self, terms: Sequence[Table]) -> Table:
        tables, hidden = self._around(union(terms), ())
        return self.total(self._eliminate(tables, terms, hidden)[1], ())

    def possible(self, scope: Scope) -> Table:
        """Whether each combination of states has a chance under some choice of options."""
        tables, hidden = self._around(scope, ())
        left, _ = self._eliminate(tables, (), [variable for variable in hidden if variable not in scope])
        return self.mapped(np.isfinite, self.total(list(map(self._in_logs, left)), scope))

    def _parents(self, variable: int) -> Scope:
        return self._chances[variable].scope[:-1] if variable in self._chances else ()

    def _around(self, scope: Scope, known: Collection[int]) -> tuple[list[Table], list[int]]:
        """The tables and the unknown variables that are d-connected to the scope, given what is known."""
        ancestors = reachable([*scope, *known, *union(self._weights)], self._parents)
        holding: dict[int, list[Table]] = defaultdict(list)
        for table in (*[self._chances[v] for v in ancestors if v in self._chances], *self._weights):
            for variable in table.scope:
                holding[variable].append(table)
        hidden = reachable(
            [variable for variable in scope if variable not in known],
            lambda variable: [v for table in holding[variable] for v in table.scope if v not in known],
        )
        return list(dict.fromkeys(table for variable in hidden for table in holding[variable])), hidden

    def _eliminate(
        self, weights: Sequence[Table], terms: Sequence[Table], hidden: Sequence[int]
    ) -> tuple[list[Table], list[Table]]:
        """The weights and the mean of each term, over the other variables. The smallest step goes first."""
        is_weight = dict.fromkeys(weights, True) | dict.fromkeys(terms, False)
        holding: dict[int, dict[Table, None]] = {variable: {} for variable in hidden}

        def file(table: Table) -> None:
            for variable in table.scope:
                if variable in holding:
                    holding[variable][table] = None

        def cost(variable: int) -> int:
            return self.entries(union(holding[variable]))

        for table in is_weight:
            file(table)
        queue = [(cost(variable), -variable) for variable in hidden]
        heapify(queue)
        while queue:
            size, variable = heappop(queue)
            if (variable := -variable) not in holding or size != cost(variable):
                continue
            tables = list(holding.pop(variable))
            own_weights, own_terms = ([t for t in tables if is_weight[t] is kind] for kind in (True, False))
            for table in tables:
                del is_weight[table]
                for other in table.scope:
                    holding.get(other, {}).pop(table, None)
            for table, kind in self._step(variable, own_weights, own_terms):
                is_weight[table] = kind
                file(table)
            for other in union(tables):
                if other in holding:
                    heappush(queue, (cost(other), -other))
        return [t for t in is_weight if is_weight[t]], [t for t in is_weight if not is_weight[t]]

    def _step(self, variable: int, weights: list[Table], terms: list[Table]) -> list[tuple[Table, bool]]:
        weights = weights or [constant((variable,), np.ones(self.sizes[variable]))]
        # Terms are added up only where that makes no table larger than the step needs anyway.
        groups: dict[frozenset[int], list[Table]] = {}
        for term in sorted(terms, key=lambda term: -len(term.scope)):
            scope = frozenset(union((*weights, term)))
            groups.setdefault(next((other for other in groups if scope <= other), scope), []).append(term)
        if weights == [self._chances.get(variable)]:
            # Its own chances add up to 1, so they leave no weight.
            left, chances = [], weights[0]
        else:
            total, chances = self.summed_out(list(map(self._in_logs, weights)), variable)
            left = [(self._logs.setdefault(total, total), True)]
        means = (self.contracted([chances, self.total(group)], variable) for group in groups.values())
        return [*left, *((each, False) for each in means)]

    def _in_logs(self, weight: Table) -> Table:
        if weight not in self._logs:
            self._logs[weight] = self.mapped(logarithms, weight)
        return self._logs[weight]
