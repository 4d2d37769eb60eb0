"""Inference by enumeration: list every possible world with its weight, and add up those that agree."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import LimitError
from whyso.measures.probability.junction.stages import Floats, Scope, TooLarge
from whyso.measures.probability.methods.interface import (
    IMPOSSIBLE,
    Case,
    Estimate,
    Names,
    Settings,
    WorkedStep,
)
from whyso.measures.probability.methods.log_tables import Normalise, joined, logarithms, written

Columns = dict[int, NDArray[np.integer]]
# A candidate world has a weight, a term to add to it and two indices, besides its states.
WORKING_BYTES = 32


class World(NamedTuple):
    """One line of the joint table."""

    scope: Scope
    states: tuple[int, ...]
    factors: tuple[float, ...]
    log_weight: float

    def lines(self, names: Names) -> Iterator[str]:
        product = " × ".join(f"{factor:.6g}" for factor in self.factors if factor != 1) or "1"
        yield f"{names.of_states(self.scope, self.states)}: {product} = {written(self.log_weight)}"


def solve(case: Case, settings: Settings) -> Estimate:
    columns, logs = possible_worlds(case, settings)
    if not len(logs):
        return IMPOSSIBLE
    results = [add_up(case, scope, columns, logs) for scope in case.outputs]
    return Estimate(joined(results), float(np.logaddexp.reduce(logs)))


def steps(case: Case, settings: Settings) -> Iterator[WorkedStep]:
    columns, logs = possible_worlds(case, settings)
    shown = tuple(variable for variable, size in enumerate(case.sizes) if size > 1)
    for world, log_weight in enumerate(logs.tolist()):
        states = {variable: int(column[world]) for variable, column in columns.items()}
        factors = tuple(float(table[tuple(states[v] for v in scope)]) for scope, table in case.potentials)
        yield World(shown, tuple(states[variable] for variable in shown), factors, log_weight)
    for scope in case.outputs or [()]:
        yield add_up(case, scope, columns, logs)


def possible_worlds(case: Case, settings: Settings) -> tuple[Columns, Floats]:
    """Add one variable at a time, and drop a world as soon as it weighs nothing, so that gates add none."""
    ending = defaultdict(list)
    for scope, table in case.potentials:
        ending[max(scope, default=-1)].append((scope, logarithms(table)))
    logs = np.array([sum(float(table) for _, table in ending[-1])], np.float64)
    logs = logs[logs > -np.inf]
    columns: Columns = {}
    state_type = np.min_scalar_type(max(case.sizes, default=1))
    for variable, size in enumerate(case.sizes):
        needed = len(logs) * size * (WORKING_BYTES + variable * state_type.itemsize)
        if needed > settings.memory_bytes:
            raise TooLarge(needed)
        extended = logs[:, None].repeat(size, axis=1)
        for scope, table in ending[variable]:
            extended += table[tuple(np.arange(size) if v == variable else columns[v][:, None] for v in scope)]
        worlds, states = (extended > -np.inf).nonzero()
        if len(worlds) > settings.most_worlds:
            cause = f"enumeration would have to list more than {settings.most_worlds:,} worlds"
            raise LimitError(
                cause, hint="it is meant for small models: use elimination, or the default method"
            )
        if not np.array_equal(worlds, np.arange(len(logs))):
            columns = {earlier: column[worlds] for earlier, column in columns.items()}
        columns[variable], logs = states.astype(state_type), extended[worlds, states]
    return columns, logs


def add_up(case: Case, scope: Scope, columns: Columns, logs: Floats) -> Normalise:
    entries = np.zeros(len(logs), np.intp)
    for variable in scope:
        entries = entries * case.sizes[variable] + columns[variable]
    heaviest = logs.max(initial=-np.inf)
    sums = np.bincount(entries, np.exp(logs - heaviest), math.prod(case.shape(scope)))
    return Normalise(scope, (logarithms(sums.astype(np.float64)) + heaviest).reshape(case.shape(scope)))
