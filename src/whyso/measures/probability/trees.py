"""Chooses between one junction tree that all cases share, and a smaller engine for each pattern of evidence.

The shared tree has a row for every state of every finding. Where it would be too large, or not worth building
for these cases, each pattern gets an engine over only the states and the ancestors that its evidence leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from math import prod
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from whyso.evaluate.inference import Weights
from whyso.language.errors import LimitError
from whyso.language.limits import Limits, past_limit
from whyso.language.source import Span
from whyso.measures.probability.exact import compiled
from whyso.measures.probability.junction import JunctionTree, Potential, TooLarge
from whyso.measures.probability.junction.stages import Scope
from whyso.measures.probability.race import Exact, is_logic

if TYPE_CHECKING:
    from whyso.measures.probability.subnetworks import Subnetworks

# For one case, a shared tree larger than this takes longer to build than one cut down to its evidence.
WORTH_SHARING_BYTES = 400 << 20
# Where a case leaves some inputs blank, a larger tree than this is not worth trying before a pruned one.
NARROW_BYTES = 80 << 20
# To build a tree for one case takes about as long as to run the case through a tree this many times larger.
BUILDING_COST = 16
CASES_TRIED = 4
MOST_PROBES = 2
SAMPLED_CASES = 1000


ANY_METHOD = "accept an approximate answer from a plain query with --method loopy, weighting or gibbs"


def too_large(
    refusal: TooLarge, limits: Limits, otherwise: str = ANY_METHOD, span: Span | None = None
) -> LimitError:
    cause = (
        f"exact inference needs at least {refusal.needed_bytes / (1 << 20):,.0f} MB here,"
        f" and the limit is {limits.memory_mb:,} MB"
    )
    return past_limit("memory_mb", cause, span, otherwise)


class Trees:
    def __init__(
        self,
        sizes: Sequence[int],
        potentials: Sequence[Potential],
        assumed: Sequence[Potential],
        inputs: Sequence[Scope],
        input_slices: Sequence[slice],
        outputs: Sequence[Scope],
        limits: Limits,
        locate: Callable[[], Span | None],
    ) -> None:
        """`locate` finds the line to show if the model is too large."""
        self.sizes = sizes
        self.potentials = [*potentials, *assumed]
        self.assumed = assumed
        self.inputs = inputs
        self.input_slices = input_slices
        self.outputs = outputs
        self.limits = limits
        self._locate = locate
        self._lock = Lock()
        self._memory_bytes = limits.memory_mb << 20
        self._shared: Exact | None = None
        self._shared_exceeds = 0
        self._pruned: tuple[bytes, Exact] | None = None
        self._probes: dict[Hashable, Trees] = {}

    @property
    def nbytes(self) -> int:
        trees = (self._shared, self._pruned and self._pruned[1], *self._probes.values())
        return sum(tree.nbytes for tree in trees if tree)

    def too_large(self, refusal: TooLarge, otherwise: str = ANY_METHOD) -> LimitError:
        return too_large(refusal, self.limits, otherwise, self._locate())

    def run(self, weights: Weights) -> tuple[Weights, Weights]:
        """As `JunctionTree.run`."""
        if tree := self._shared or self._build_shared(weights):
            return tree.run(weights)
        if len(weights) == 1:
            return self._run_pruned(weights)
        patterns, groups = np.unique(weights > 0, axis=0, return_inverse=True)
        width = sum(prod(self.sizes[variable] for variable in scope) for scope in self.outputs)
        marginals, log_weight = np.empty((len(weights), width)), np.empty(len(weights))
        for group in range(len(patterns)):
            rows = groups.ravel() == group
            marginals[rows], log_weight[rows] = self._run_pruned(weights[rows])
        return marginals, log_weight

    @cached_property
    def is_narrow(self) -> bool:
        """Whether the shared tree is quick to build. It does not depend on what was run before."""
        tree = self._tree(min(self._memory_bytes, NARROW_BYTES))
        self._shared = self._shared or tree
        return tree is not None

    @contextmanager
    def pruned(self, weights: Weights) -> Iterator[Subnetworks]:
        """TooLarge inside the block becomes the user's error."""
        from whyso.measures.probability.subnetworks import Subnetworks

        inputs = zip(self.inputs, self.input_slices, strict=True)
        try:
            yield Subnetworks(
                self.sizes, self.potentials, inputs, weights, self._conditional, self._memory_bytes
            )
        except TooLarge as refusal:
            raise self.too_large(refusal) from None

    @cached_property
    def _conditional(self) -> Callable[[Potential], bool]:
        from whyso.measures.probability.junction.structure import conditional_test

        return conditional_test()

    def _run_pruned(self, weights: Weights) -> tuple[Weights, Weights]:
        """The latest engine is kept, since cases that differ only in their chances can share it."""
        possible = weights[0] > 0
        pattern = possible.tobytes() + (weights != possible).any(axis=0).tobytes()
        with self.pruned(weights) as subnetworks, self._lock:
            if self._pruned is None or self._pruned[0] != pattern:
                self._pruned = None
                self._pruned = pattern, subnetworks.engine(self.outputs)
            engine = self._pruned[1]
        return engine.run(subnetworks.weights)

    def _build_shared(self, weights: Weights) -> Exact | None:
        budget = self._worth_sharing(weights) if self.inputs else 0
        with self._lock:
            if self._shared is None and not self.inputs:
                try:
                    self._shared = compiled(self.sizes, self.potentials, [], self.outputs, self._memory_bytes)
                except TooLarge as refusal:
                    raise self.too_large(refusal) from None
            elif self._shared is None and self._shared_exceeds < budget:
                self._shared = self._tree(budget)
            return self._shared

    def _tree(self, budget: int) -> JunctionTree | None:
        try:
            return JunctionTree(self.sizes, self.potentials, self.inputs, self.outputs, budget)
        except TooLarge:
            self._shared_exceeds = max(self._shared_exceeds, budget)
            return None

    def _worth_sharing(self, weights: Weights) -> int:
        """The most bytes for which the shared tree beats an engine for each pattern of these cases."""
        budget = min(self._memory_bytes, WORTH_SHARING_BYTES) if len(weights) == 1 else self._memory_bytes
        lines = (weights[row : row + 1] for row in range(min(len(weights), SAMPLED_CASES)))
        # Cases with scattered blanks may each have a tiny tree, however wide the network is.
        if blank := list(islice(filter(self._has_blanks, lines), CASES_TRIED)):
            if self.is_narrow or len(weights) == 1:
                return 0
            sizes = [self._pruned_bytes(line, budget // BUILDING_COST) for line in blank]
            budget = min(budget, BUILDING_COST * max(sizes))
        if is_logic(self.potentials):
            # A diagram for each pattern may be far quicker. Powers of two keep the attempts few.
            patterns = len({row.tobytes() for row in weights[:SAMPLED_CASES] > 0})
            budget = min(budget, NARROW_BYTES << patterns.bit_length() >> 1)
        return budget

    def _pruned_bytes(self, line: Weights, most: int) -> int:
        with self.pruned(line) as subnetworks:
            try:
                return subnetworks.engine(self.outputs, most).nbytes
            except TooLarge:
                return most

    def _has_blanks(self, weights: Weights) -> bool:
        starts = [entries.start for entries in self.input_slices]
        return bool(starts) and bool(np.logical_and.reduceat((weights == 1).all(axis=0), starts).any())

    def probing(self, variables: Sequence[int], outputs: Sequence[Scope]) -> Trees:
        """With other outputs, and with weights for these variables after the usual ones."""
        key = (tuple(variables), tuple(outputs))
        with self._lock:
            if key not in self._probes:
                slices = list(self.input_slices)
                for variable in variables:
                    start = slices[-1].stop if slices else 0
                    slices.append(slice(start, start + self.sizes[variable]))
                inputs = [*self.inputs, *((variable,) for variable in variables)]
                probe = Trees(
                    self.sizes, self.potentials, [], inputs, slices, outputs, self.limits, self._locate
                )
                self._probes = dict([*list(self._probes.items())[1 - MOST_PROBES :], (key, probe)])
            return self._probes[key]

    def assuming_only(self, kept: Sequence[int]) -> Trees:
        """For the total weight alone, with only some of the assumed evidence."""
        if len(kept) == len(self.assumed):
            return self
        own = self.potentials[: len(self.potentials) - len(self.assumed)]
        assumed = [self.assumed[place] for place in kept]
        return Trees(self.sizes, own, assumed, self.inputs, self.input_slices, [], self.limits, self._locate)
