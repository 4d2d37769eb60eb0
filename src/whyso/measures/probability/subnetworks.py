"""Posteriors from engines that are built for the evidence in hand, over only the ancestors that they need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import inf

import numpy as np

from whyso.evaluate.inference import Weights
from whyso.language.graphs import reachable
from whyso.measures.probability.exact import compiled
from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.junction.stages import Scope
from whyso.measures.probability.junction.structure import PotentialTest, split_barren
from whyso.measures.probability.race import Exact

# Effort is counted in rows of a tree. To build one costs about as much as to run this many cases through it.
CASES_PER_BUILD = 32
ROWS_PER_VARIABLE = 100
# About half a second.
MOST_EFFORT = 6_000_000
# The nearest are worth more of a wait, since without them the question is chosen blindly.
FIRST_EFFORT = 20_000_000
BYTES_PER_ROW = 20


class Subnetworks:
    """For some cases, which are the lines of `weights`. A state that all of them rule out is left out."""

    def __init__(
        self,
        sizes: Sequence[int],
        potentials: Sequence[Potential],
        inputs: Iterable[tuple[Scope, slice]],
        weights: Weights,
        conditional: PotentialTest,
        memory_bytes: int,
    ) -> None:
        self._sizes, self._memory_bytes = sizes, memory_bytes
        self._inputs: list[Scope] = []
        """Those with a weight other than 0 and 1. The zeros of all become potentials."""
        known, columns = [], [np.zeros((len(weights), 0))]
        possible = np.asarray((weights > 0).any(axis=0), np.float64)
        is_said, varies = (weights != 1).any(axis=0).tolist(), (weights != possible).any(axis=0).tolist()
        for scope, entries in inputs:
            if any(is_said[entries]):
                known.append(Potential(scope, possible[entries].reshape([sizes[v] for v in scope])))
            if any(varies[entries]):
                self._inputs.append(scope)
                columns.append(weights[:, entries])
        self.weights = np.concatenate(columns, axis=1)
        """What its engines are run on."""
        needed, barren = split_barren(potentials, (v for each in known for v in each.scope), conditional)
        self._potentials = [*needed, *known]
        self._tables = {each.scope[-1]: each for each in barren}
        """The table of each variable that is barren unless it is asked for."""

    def engine(self, outputs: Sequence[Scope], most_bytes: float = inf) -> Exact:
        """Raises TooLarge past `most_bytes` or the limit on memory."""
        above = set(self._barren_ancestors(v for scope in outputs for v in scope))
        kept = [v for v in range(len(self._sizes)) if v in above or v not in self._tables]
        numbers = {variable: number for number, variable in enumerate(kept)}

        def renumbered(scope: Scope) -> Scope:
            return tuple([numbers[variable] for variable in scope])

        potentials = [*(self._tables[v] for v in kept if v in above), *self._potentials]
        return compiled(
            [self._sizes[variable] for variable in kept],
            [Potential(renumbered(scope), weights) for scope, weights in potentials],
            list(map(renumbered, self._inputs)),
            list(map(renumbered, outputs)),
            int(min(self._memory_bytes, most_bytes)),
        )

    def marginals(self, variables: Sequence[int], is_hurried: bool) -> tuple[dict[int, Weights], Weights]:
        """The posteriors of each variable, and the log of each line's total weight.

        If it `is_hurried`, those with most ancestors of their own are left out once the effort is spent.
        """
        found: dict[int, Weights] = {}
        log_weights = np.zeros(len(self.weights))
        effort, cost = float(MOST_EFFORT), 1 + len(self.weights) / CASES_PER_BUILD
        for group in self._groups(variables):
            if not (group := [v for v in group if v not in found]):
                continue
            allowed = (effort if found else FIRST_EFFORT) / cost * BYTES_PER_ROW if is_hurried else inf
            try:
                tree = self.engine([(v,) for v in group], allowed)
            except TooLarge:
                if is_hurried:
                    break
                raise
            posteriors, log_weights = tree.run(self.weights)
            ends = np.cumsum([self._sizes[v] for v in group], dtype=int)
            found.update(zip(group, np.split(posteriors, ends[:-1], axis=1), strict=False))
            effort -= tree.rows * cost + ROWS_PER_VARIABLE * (len(self._sizes) - len(self._tables))
            if is_hurried and effort <= 0:
                break
        return found, log_weights

    def _groups(self, variables: Sequence[int]) -> Iterator[list[int]]:
        """Sets that can share a tree at little cost, those with fewest ancestors of their own first.

        A variable with one parent makes no tree wider, so sets differ only in those with several.
        """
        wanted = set(variables)
        own = {v: self._barren_ancestors([v]) for v in variables}
        covered = {parent for v in variables for parent in own[v] if parent != v}
        groups: dict[frozenset[int], list[int]] = {
            frozenset(): [v for v in variables if v not in self._tables]
        }
        for last in variables:
            if last not in covered and last in self._tables:
                joins = frozenset(v for v in own[last] if len(self._tables[v].scope) > 2)
                groups.setdefault(joins, []).extend(wanted.intersection(own[last]))
        for joins in sorted(groups, key=len):
            yield sorted(set(groups[joins]))

    def _barren_ancestors(self, variables: Iterable[int]) -> list[int]:
        """Including the variables themselves, if they are barren."""
        tables = self._tables
        return reachable(
            [v for v in variables if v in tables], lambda v: [p for p in tables[v].scope[:-1] if p in tables]
        )
