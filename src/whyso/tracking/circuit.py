"""Variable elimination on one slice, written out once as sums of products (Darwiche, 2003).

The belief enters as one factor, so coupled chains cost the size of the joint state, not its square.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.measures.probability.junction import Potential, TooLarge
from whyso.tracking._circuit import Sweeps

Floats = NDArray[np.float64]
Places = NDArray[np.int32]
Indices = NDArray[np.intp]
Scope = tuple[int, ...]
# What one product takes while the circuit is built.
BYTES_PER_PRODUCT = 64
TINY = 1e-150
SCATTERED, SINGLE, DOT = range(3)


class Factor(NamedTuple):
    scope: Scope
    places: Places
    """For each combination of states, the place of its value in the circuit, or -1 where it is 0."""


class Belief(NamedTuple):
    chances: Floats
    are_logs: bool = False

    @property
    def plain(self) -> Floats:
        return np.exp(self.chances) if self.are_logs else self.chances


class Pass(NamedTuple):
    """What a forward sweep leaves for the backward one."""

    weights: Floats
    densities: Floats
    log_densities: Floats
    beliefs: Floats
    are_logs: NDArray[np.uint8]


class Axis(NamedTuple):
    """One axis of the belief that is passed on."""

    variable: int
    positions: Sequence[int]
    """The position on the axis of each state of the variable."""
    length: int


class Circuit:
    def __init__(
        self,
        sizes: Sequence[int],
        potentials: Sequence[Potential],
        before: Scope,
        weighed: Sequence[Scope],
        logged: Sequence[Scope],
        marked: Sequence[int],
        after: Sequence[Axis],
        memory_bytes: int,
    ) -> None:
        """Each row has weights for the scopes that are `weighed`, and logs of densities for the `logged`.

        The marginals have a line for each state of the `marked` variables.
        """
        self._sizes, self._most = sizes, memory_bytes // BYTES_PER_PRODUCT
        self._count = self._products = 0
        self._counts: list[Indices] = []
        self._pairs: list[tuple[Places, Places]] = []
        self._after = prod(axis.length for axis in after)
        self._reserve(self._after)
        factors = [self._inputs(before)]
        self._before = self._count
        factors += map(self._inputs, (*weighed, *logged))
        first_mark = self._count
        marks, self._totals = self._marks(marked, after)
        self._one = self._inputs(())
        first_constant, constants = self._count, [np.ones(self._count)]
        for scope, weights in potentials:
            factors.append(self._numbered(scope, weights != 0))
            constants.append(weights[weights != 0])
        self._constants = np.concatenate(constants)
        kept = tuple(dict.fromkeys(axis.variable for axis in after))
        unused = set(kept).difference(*(factor.scope for factor in factors))
        factors += (Factor((variable,), np.full(sizes[variable], self._one.places)) for variable in unused)
        self._pass_on(self._eliminated([*factors, *marks], kept), after)
        self._lay_out(first_mark, first_constant)
        self._is_chain = len(weighed) + len(logged) == 1 and not marks and self._has_chain_sums(first_mark)
        self.width = first_mark + self._lines + self._after
        """How many numbers each row takes."""

    def forward(
        self, belief: Belief, weights: Floats, log_densities: Sequence[Floats], keeps_trace: bool
    ) -> tuple[Belief, int, float, Floats, Pass]:
        """`weights` has a line for each row, and each of the `log_densities` a column.

        Returns the last belief, how many rows are possible, their log weight and the filtered marginals.
        """
        lines = len(weights) + 1 if keeps_trace else 2
        blocks = log_densities or [np.empty((0, len(weights)))]
        logs = np.ascontiguousarray(np.concatenate(blocks) if len(blocks) > 1 else blocks[0])
        with np.errstate(over="ignore"):
            trace = Pass(
                weights,
                np.exp(logs),
                logs,
                np.empty((lines, max(self._before, self._after))),
                np.empty(lines, np.uint8),
            )
        trace.beliefs[0, : self._before], trace.are_logs[0] = belief
        sweeps, marginals = self._sweeps(trace)
        done, log_weight = sweeps.forward(self._mark_lines, self._lowest)
        last = Belief(trace.beliefs[done % lines, : self._after].copy(), bool(trace.are_logs[done % lines]))
        return last, done, log_weight, marginals, trace

    def backward(self, trace: Pass, later: Floats | None) -> tuple[Floats, Floats]:
        """From the posterior of the last belief to that of the first, and the smoothed marginals."""
        posterior = trace.beliefs[-1].copy()
        last = Belief(posterior[: self._after], bool(trace.are_logs[-1]))
        posterior[: self._after] = last.plain if later is None else later
        sweeps, marginals = self._sweeps(trace)
        sweeps.backward(self._mark_lines, posterior)
        return posterior[: self._before], marginals

    def _sweeps(self, trace: Pass) -> tuple[Sweeps, Floats]:
        plain, logs = self._values.copy()
        layout = self._totals, self._before, self._after, len(self._mark_lines), self._is_chain
        values = plain, logs, np.zeros(self._count), np.zeros(self._lines), self._is_extreme
        marginals = np.empty((self._lines, len(trace.weights)))
        return Sweeps(self._program, layout, trace, values, marginals), marginals

    def _marks(self, marked: Sequence[int], after: Sequence[Axis]) -> tuple[list[Factor], Places]:
        """The belief has the marginal of a variable that is passed on. Others need a factor of ones."""
        marks, totals, lines = [], [], list[int]()
        self._lines = 0
        for variable in marked:
            size = self._sizes[variable]
            axes = (
                at
                for at, axis in enumerate(after)
                if axis.variable == variable and len({*axis.positions}) == size
            )
            if (at := next(axes, None)) is None:
                marks.append(self._inputs((variable,)))
                lines += range(self._lines, self._lines + size)
            else:
                states = np.zeros(after[at].length, np.int32)
                states[list(after[at].positions)] = np.arange(size)
                stride = prod(axis.length for axis in after[at + 1 :])
                totals.append(self._lines + states[np.arange(self._after) // stride % len(states)])
            self._lines += size
        self._mark_lines = np.array(lines, np.intp)
        return marks, np.array(totals, np.int32).reshape(len(totals), self._after)

    def _lay_out(self, first_mark: int, first_constant: int) -> None:
        """Constants go on the right, so that most sums are the dot products of a vector with a matrix."""
        counts, end = np.concatenate(self._counts), len(self._constants)
        left, right = (np.concatenate(side) for side in zip(*self._pairs, strict=True))
        is_swapped = (left >= first_constant) & (left < end)
        left, right = np.where(is_swapped, right, left), np.where(is_swapped, left, right)
        self._values = np.zeros((2, self._count))
        self._values[:, :end] = self._constants, np.log(self._constants)
        self._is_extreme = bool(self._constants.min() < TINY or self._constants.max() > 1 / TINY)
        starts, owners = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
        offsets = np.arange(len(left)) - starts[owners]
        is_in_line = (right >= first_constant) & (right < end) & (left - offsets == left[starts[owners]])
        is_dot = (np.bincount(owners, is_in_line, len(counts)) == counts) & (counts > 1)
        kinds = np.where(is_dot, DOT, np.where(counts == 1, SINGLE, SCATTERED))
        # A last sum without products starts past the end, so each side gets a spare entry.
        lefts, rights = (np.append(side, 0).astype(np.int32) for side in (left, right))
        heads = _run_heads(kinds, counts, lefts[starts], rights[starts])
        runs, head = np.bincount(heads, minlength=len(counts)), heads[owners]
        constants, matrices = self._values[0, right], np.empty(len(right))
        matrices[starts[head] + offsets * runs[head] + owners - head] = constants
        sums = np.stack([kinds, starts, counts, runs, lefts[starts], rights[starts]], 1, dtype=np.int32)
        self._program = sums, lefts, rights, constants, matrices
        has_mark = np.isin([left, right], first_mark + np.arange(len(self._mark_lines))).any(axis=0)
        self._lowest = int(owners[has_mark].min(initial=len(counts)))

    def _has_chain_sums(self, inputs: int) -> bool:
        """Whether it only multiplies the belief by a square matrix, and then each state by a weight."""
        size, sums = self._after, self._program[0]
        if (self._before, inputs, len(sums)) != (size, 2 * size, 2 * size):
            return False
        kind, _, count, run, left, _ = sums[0]
        is_matrix = (kind, count, run, left) == (DOT, size, size, 0)
        kind, _, _, run, *factors = sums[size]
        return is_matrix and (kind, run, sorted(factors)) == (SINGLE, size, [size, self._count - 2 * size])

    def _reserve(self, products: int) -> None:
        if products + self._products > self._most:
            raise TooLarge((products + self._products) * BYTES_PER_PRODUCT)

    def _shape(self, scope: Sequence[int]) -> list[int]:
        shape = [self._sizes[variable] for variable in scope]
        self._reserve(prod(max(size, 2) for size in shape))
        return shape

    def _inputs(self, scope: Scope) -> Factor:
        return self._numbered(scope, np.ones(self._shape(scope), np.bool_))

    def _numbered(self, scope: Scope, possible: NDArray[np.bool_]) -> Factor:
        places = np.where(possible, possible.cumsum().reshape(possible.shape) + (self._count - 1), -1)
        self._count += int(possible.sum())
        return Factor(scope, places.astype(np.int32))

    def _eliminated(self, factors: list[Factor], kept: Scope) -> Factor:
        def cost(variable: int) -> int:
            return prod(self._sizes[v] for v in {v for f in factors if variable in f.scope for v in f.scope})

        while True:
            hidden = {variable for factor in factors for variable in factor.scope}.difference(kept)
            variable = min(sorted(hidden), key=cost, default=None)
            group = [factor for factor in factors if variable is None or variable in factor.scope]
            factors = [factor for factor in factors if not any(factor is each for each in group)]
            group.sort(key=lambda factor: factor.places.size)
            product, *rest = group
            if not rest and variable is not None:
                rest = [self._one]
            for place, factor in enumerate(rest, 1):
                needed = {*kept, *(v for other in (*factors, *rest[place:]) for v in other.scope)}
                product = self._multiplied(product, factor, needed)
            if variable is None:
                return product
            factors.append(product)

    def _multiplied(self, first: Factor, second: Factor, needed: set[int]) -> Factor:
        """Their product, with every variable that is not needed summed out."""
        union = sorted(dict.fromkeys(first.scope + second.scope), key=lambda variable: variable not in needed)
        scope, shape = tuple(variable for variable in union if variable in needed), self._shape(union)
        left, right = (np.broadcast_to(_aligned(each, union), shape) for each in (first, second))
        possible = (left >= 0) & (right >= 0)
        counts = np.asarray(possible.sum(axis=tuple(range(len(scope), len(union)))))
        self._add_sums(counts[counts > 0], left[possible], right[possible])
        return self._numbered(scope, counts > 0)

    def _pass_on(self, joint: Factor, after: Sequence[Axis]) -> None:
        """Make the last sums the belief, unless they are that already."""
        positions = np.zeros(joint.places.shape, np.intp)
        for variable, by_state, length in after:
            positions = positions * length + _aligned(
                Factor((variable,), np.array(by_state, np.int32)), joint.scope
            )
        positions, places = positions[joint.places >= 0], joint.places[joint.places >= 0]
        places = places[positions.argsort(kind="stable")]
        counts = np.bincount(positions, minlength=self._after)
        last = np.arange(self._count - self._after, self._count)
        if not (self._counts and (counts == 1).all() and np.array_equal(places, last)):
            self._add_sums(counts, places, np.full_like(places, self._one.places))
            self._count += self._after

    def _add_sums(self, counts: Indices, left: Places, right: Places) -> None:
        self._counts.append(counts)
        self._pairs.append((left, right))
        self._products += len(left)


def _run_heads(kinds: Indices, counts: Indices, left: Places, right: Places) -> Indices:
    """For each sum, the first of its run. A run multiplies one vector by a matrix, or by another vector."""
    is_dot = (kinds[1:] == DOT) & (np.diff(left) == 0)
    is_single = (kinds[1:] == SINGLE) & (np.diff(left) == 1) & (np.diff(right) == 1)
    follows = (is_dot | is_single) & (np.diff(kinds) == 0) & (np.diff(counts) == 0)
    return np.maximum.accumulate(np.where(np.append(False, follows), 0, np.arange(len(counts))))


def _aligned(factor: Factor, union: Sequence[int]) -> Places:
    order = sorted(range(len(factor.scope)), key=lambda axis: union.index(factor.scope[axis]))
    lengths = dict(zip(factor.scope, factor.places.shape, strict=True))
    return factor.places.transpose(order).reshape([lengths.get(variable, 1) for variable in union])
