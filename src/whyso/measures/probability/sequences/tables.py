"""Arithmetic on dense tables that is laid out first and run later, so that its size is known in advance.

The array of a table has an axis for the cases, which may be of length 1, and then one for each variable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import count
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.graphs import reachable
from whyso.language.types import TOLERANCE
from whyso.measures.probability.junction.stages import Scope

Array: TypeAlias = NDArray[Any]
# Stands for the log of 0 where that is subtracted from itself.
LEAST_LOG = -1e300


class Table:
    __slots__ = ("make", "number", "operands", "scope", "work")

    _numbers = count()

    def __init__(
        self, scope: Scope, make: Callable[..., Array] | None, operands: Sequence[Table] = (), work: int = 0
    ) -> None:
        self.scope = scope
        self.make = make
        """From the arrays of the operands. None if the case supplies the array."""
        self.operands = operands
        self.work = work
        """How many combinations of states are visited to make it."""
        self.number = next(self._numbers)


def constant(scope: Scope, entries: Array) -> Table:
    array = entries[None]
    return Table(scope, lambda: array)


def steps_for(targets: Iterable[Table]) -> list[Table]:
    return sorted(reachable(targets, lambda table: table.operands), key=lambda table: table.number)


def evaluate(steps: Sequence[Table], supplied: Callable[[Table], Array]) -> dict[Table, Array]:
    arrays: dict[Table, Array] = {}
    for table in steps:
        make = table.make
        arrays[table] = make(*[arrays[each] for each in table.operands]) if make else supplied(table)
    return arrays


def union(tables: Iterable[Table]) -> Scope:
    return tuple(dict.fromkeys([variable for table in tables for variable in table.scope]))


class Algebra:
    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes

    def entries(self, scope: Iterable[int]) -> int:
        return prod([self.sizes[variable] for variable in scope])

    def contracted(self, tables: Sequence[Table], summed: int) -> Table:
        """The product of the tables, summed over one variable."""
        whole = union(tables)
        scope = tuple([variable for variable in whole if variable != summed])
        axes = [[0, *[whole.index(v) + 1 for v in own]] for own in (*(t.scope for t in tables), scope)]

        def make(*arrays: Array) -> Array:
            result: Array = np.einsum(
                *[x for pair in zip(arrays, axes, strict=False) for x in pair], axes[-1]
            )
            return result

        return Table(scope, make, tables, self.entries(whole))

    def total(self, tables: Sequence[Table], scope: Scope | None = None) -> Table:
        scope = union(tables) if scope is None else scope
        if len(tables) == 1 and tables[0].scope == scope:
            return tables[0]
        zero = np.zeros((1,) * (len(scope) + 1))
        shape = [self.sizes[variable] for variable in scope]

        def add(*arrays: Array) -> Array:
            result = sum(arrays, zero)
            return np.broadcast_to(result, (len(result), *shape))

        return self._cell_by_cell(add, tables, scope)

    def mapped(self, function: Callable[[Array], Array], table: Table) -> Table:
        return Table(table.scope, function, (table,), self.entries(table.scope))

    def summed_out(self, logs: Sequence[Table], variable: int) -> tuple[Table, Table]:
        """From the logs of some weights: the log of their product summed over the variable, and its chances.

        What cannot happen is given chances of 0.
        """
        rest = tuple([each for each in union(logs) if each != variable])

        def scaled(arrays: Sequence[Array]) -> tuple[Array, Array, Array]:
            """The product over its greatest entry, the log of that entry, and the sum. It is 1 at least."""
            product = reduce(np.add, arrays)
            top = product.max(1, keepdims=True)
            weights = np.exp(product - np.maximum(top, LEAST_LOG))
            return weights, top, np.maximum(weights.sum(1, keepdims=True), 1)

        def log_total(*arrays: Array) -> Array:
            _, top, total = scaled(arrays)
            return np.asarray(top + np.log(total))[:, 0]

        def chances(*arrays: Array) -> Array:
            weights, _, total = scaled(arrays)
            return np.asarray(weights / total)

        summed = self._cell_by_cell(log_total, logs, (variable, *rest))
        summed.scope = rest
        return summed, self._cell_by_cell(chances, logs, (variable, *rest))

    def gathered(self, table: Table, scope: Scope, states: Array) -> Table:
        """A table of one variable, over the variables of which that is a function."""
        return Table(scope, lambda array: array[:, states], (table,), self.entries(scope))

    def best(self, payoffs: Table, minimises: bool) -> Table:
        """The state of the last variable that pays best. The first wins a tie, which rounding may blur."""

        def make(array: Array) -> Array:
            gains = -array if minimises else array
            enough = gains.max(-1, keepdims=True) - TOLERANCE * np.abs(gains).max(-1, keepdims=True)
            result: Array = (gains >= enough).argmax(-1)
            return result

        return Table(payoffs.scope[:-1], make, (payoffs,), self.entries(payoffs.scope))

    def following(self, table: Table, variable: int, policy: Table) -> Table:
        """The table where the variable has the state that the policy gives it."""
        scope = tuple([each for each in union((policy, table)) if each != variable])

        def pick(array: Array, states: Array) -> Array:
            return np.take_along_axis(array, states, -1)[..., 0]

        picked = self._cell_by_cell(pick, (table, policy), (*scope, variable))
        picked.scope = scope
        return picked

    def _cell_by_cell(self, function: Callable[..., Array], tables: Sequence[Table], scope: Scope) -> Table:
        layouts = [
            (
                (0, *[table.scope.index(v) + 1 for v in scope if v in table.scope]),
                (slice(None), *[slice(None) if v in table.scope else None for v in scope]),
            )
            for table in tables
        ]

        def make(*arrays: Array) -> Array:
            pairs = zip(arrays, layouts, strict=True)
            return function(*[array.transpose(order)[axes] for array, (order, axes) in pairs])

        return Table(scope, make, tables, self.entries(scope))
