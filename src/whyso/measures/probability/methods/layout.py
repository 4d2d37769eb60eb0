"""One case as flat arrays, for the kernels."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction._consistency import strike_out
from whyso.measures.probability.junction._memory import Budget
from whyso.measures.probability.junction.descent import States
from whyso.measures.probability.junction.factors import flatten, offsets
from whyso.measures.probability.junction.stages import Flags, Floats, Ints, Potential, Scope
from whyso.measures.probability.methods._tally import Tally
from whyso.measures.probability.methods.log_tables import logarithms

# Worlds are drawn in blocks of about so many states: some milliseconds, so that Ctrl-C need not wait.
BLOCK_STATES = 1 << 20


class Layout(NamedTuple):
    """Dense tables, each with its latest variable last, in the order of those variables."""

    potentials: list[Potential]
    sizes: Ints
    first_state: Ints
    """Numbers the states of all variables in one sequence."""
    possible: Flags
    """The states that survive arc consistency, which carries evidence through the gates."""
    starts: Ints
    variables: Ints
    """The scope of factor f is `variables[starts[f] : starts[f + 1]]`."""
    buckets: Ints
    """The factors that end in variable v are those from `buckets[v]` up to `buckets[v + 1]`."""
    restrictive: Flags
    """The factors that forbid some combination of possible states."""
    origin: Ints
    """Where each factor's table begins in `weights` and `logs`. Factors may share a table."""
    weights: Floats
    logs: Floats
    log_constant: float
    """Of the potentials that have no variables."""

    @property
    def choices(self) -> Ints:
        """How many states of each variable are possible."""
        return np.diff(offsets(self.possible)[self.first_state])

    def blocks(self, count: int) -> Iterator[States]:
        """Room for so many worlds, a block at a time. Each block overwrites the last."""
        most = 1 + BLOCK_STATES // (1 + len(self.possible) + len(self.variables))
        worlds = np.zeros((min(most, count), len(self.sizes)), np.intc)
        for first in range(0, count, most):
            yield worlds[: count - first]

    def tally(self, scopes: Sequence[Scope]) -> Tally:
        entries = [math.prod(self.sizes[list(scope)].tolist()) for scope in scopes]
        lengths = np.array([len(scope) for scope in scopes], np.int64)
        variables = np.fromiter(chain.from_iterable(scopes), np.int64)
        return Tally(self.sizes, offsets(lengths), variables, offsets(np.array(entries, np.int64)))

    def in_doubt(self, scopes: Sequence[Scope]) -> Flags:
        """The entries of these scopes that are not already known to be 0 or 1."""
        doubts = [np.empty(0, np.bool_)]
        for scope in scopes:
            possible: Flags = np.ones(1, np.bool_)
            for v in scope:
                possible = np.outer(possible, self.possible[self.first_state[v] : self.first_state[v + 1]])
            doubts.append(possible.ravel() & (np.count_nonzero(possible) > 1))
        return np.concatenate(doubts)


def lay_out(sizes: Sequence[int], potentials: Sequence[Potential], memory_bytes: int) -> Layout | None:
    """None if the zeros alone show that nothing is possible."""
    turned: dict[tuple[int, int], Floats] = {}

    def latest_last(potential: Potential) -> Potential:
        scope, table = potential
        axis = scope.index(max(scope))
        if axis == len(scope) - 1:
            return potential
        if (id(table), axis) not in turned:
            turned[id(table), axis] = np.moveaxis(table, axis, -1)
        return Potential((*scope[:axis], *scope[axis + 1 :], scope[axis]), turned[id(table), axis])

    log_constant = float(logarithms(np.array([table for scope, table in potentials if not scope])).sum())
    ordered = sorted((latest_last(p) for p in potentials if p.scope), key=lambda p: p.scope[-1])
    tables = flatten(sizes, ordered, [], Budget(memory_bytes))
    possible, restrictive = np.ones(tables.first_state[-1], np.bool_), np.zeros(len(ordered), np.bool_)
    if log_constant == -math.inf or not strike_out(tables, possible, restrictive):
        return None
    ends = tables.origin + np.array([table.size for _, table in ordered], np.int64)
    weights = np.zeros(ends.max(initial=0))
    weights[tables.positions] = tables.weights
    return Layout(
        potentials=ordered,
        sizes=tables.sizes,
        first_state=tables.first_state,
        possible=possible,
        starts=tables.starts,
        variables=tables.variables,
        buckets=offsets(np.bincount(tables.variables[tables.starts[1:] - 1], minlength=len(sizes))),
        restrictive=restrictive,
        origin=tables.origin,
        weights=weights,
        logs=logarithms(weights),
        log_constant=log_constant,
    )


def streams(count: int, *seed: int) -> list[int]:
    """Starting states for unrelated generators."""
    return [int(state) for state in np.random.SeedSequence(seed).generate_state(count, np.uint64)]
