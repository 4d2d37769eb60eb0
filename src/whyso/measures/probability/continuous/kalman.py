"""A Kalman filter and smoother for any acyclic network of linear Gaussian variables, in square-root form.

Each variable that is still needed is `mean + factor @ z`, for a vector z of independent standard normals.
A reading projects z, and a rotation keeps z short. Nothing is inverted and no variance is found by
subtraction, so an sd of 0 and a very vague prior are both safe. The backward pass undoes those steps to find
the posterior of z at each earlier moment. Time is linear in the length of a chain.

Arrays begin with the two axes of the lanes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.evaluate.inference import Weights
from whyso.ground.nodes import Node
from whyso.tables.columns import Mask

# A spread this small beside those that it was computed from is rounding error.
CANCELLED = 1e-12
# Rotating costs more than carrying a few more dimensions.
SPARE_DIMENSIONS = 8


class Moments(NamedTuple):
    mean: Weights
    sd: Weights


class _Projection(NamedTuple):
    direction: Weights
    distance: Weights


class _Rotation(NamedTuple):
    basis: Weights
    kept: int


class _Wanted(NamedTuple):
    variable: Node
    mean: Weights
    factor: Weights


class Filter:
    def __init__(self) -> None:
        self._live: list[Node] = []
        self._means = np.zeros((1, 1, 0))
        self._factors = np.zeros((1, 1, 0, 0))
        self._steps: list[_Projection | _Rotation | _Wanted | None] = []
        """Since the first variable that is wanted. None is where z grew by one."""

    def add(self, variable: Node, shift: Weights, terms: Mapping[Node, Weights], sd: Weights) -> None:
        """The variable is `shift`, plus each earlier one times its coefficient, plus noise."""
        mean, factor, size = shift, np.zeros((1, 1, self._factors.shape[3])), np.zeros((1, 1))
        for parent, coefficient in terms.items():
            place = self._live.index(parent)
            mean = mean + coefficient * self._means[:, :, place]
            part = coefficient[..., None] * self._factors[:, :, place]
            factor, size = factor + part, size + _length(part)
        if len(terms) > 1:
            factor = factor * (_length(factor) > CANCELLED * size)[..., None]
        factors = self._factors
        if sd.any():
            factor = _joined(factor, sd[..., None], 2)
            factors = np.concatenate([factors, np.zeros((*factors.shape[:3], 1))], 3)
            self._record(None)
        self._live.append(variable)
        self._means = _joined(self._means, mean[..., None], 2)
        self._factors = _joined(factors, factor[:, :, None], 2)

    def newest(self) -> Moments:
        """Of the variable that was added last, given the readings so far."""
        return Moments(self._means[:, :, -1], _length(self._factors[:, :, -1]))

    def want(self) -> None:
        """Have `smoothed` report the newest variable."""
        self._steps.append(
            _Wanted(self._live[-1], self._means[:, :, -1].copy(), self._factors[:, :, -1].copy())
        )

    def observe(self, value: Weights, is_given: Mask) -> None:
        """Condition on the value of the newest variable, in some lanes."""
        mean, sd = self.newest()
        counts = is_given & (sd > 0)
        inverse = counts / np.where(counts, sd, 1)
        direction, distance = self._factors[:, :, -1] * inverse[..., None], (value - mean) * inverse
        gains = (self._factors * direction[:, :, None]).sum(3)
        factors = self._factors - gains[..., None] * direction[:, :, None]
        self._factors = factors * (_length(factors) > CANCELLED * _length(self._factors))[..., None]
        self._means = self._means + gains * distance[..., None]
        self._record(_Projection(direction, distance))

    def keep(self, is_needed: Callable[[Node], object]) -> None:
        places = [place for place, variable in enumerate(self._live) if is_needed(variable)]
        if len(places) < len(self._live):
            self._live = [self._live[place] for place in places]
            self._means, self._factors = self._means[:, :, places], self._factors[:, :, places]
        if places and self._factors.shape[3] > 2 * len(places) + SPARE_DIMENSIONS:
            basis, triangle = np.linalg.qr(self._factors.swapaxes(2, 3), "complete")
            self._factors = triangle[:, :, : len(places)].swapaxes(2, 3)
            self._record(_Rotation(basis, len(places)))

    def smoothed(self) -> dict[Node, Moments]:
        """The wanted variables, given all the readings."""
        found = {}
        size = self._factors.shape[3]
        centre, spread = np.zeros((1, 1, size)), np.eye(size)[None, None]
        for step in reversed(self._steps):
            match step:
                case None:
                    centre, spread = centre[:, :, :-1], spread[:, :, :-1]
                case _Wanted(variable, mean, factor):
                    sd = _length((factor[..., None] * spread).sum(2))
                    sd = sd * (sd > CANCELLED * _length(factor))
                    found[variable] = Moments(mean + (factor * centre).sum(2), sd)
                case _Projection(direction, distance):
                    centre = centre + direction * (distance - (direction * centre).sum(2))[..., None]
                    along = (direction[..., None] * spread).sum(2, keepdims=True)
                    spread = spread - direction[..., None] * along
                case _Rotation(basis, kept):
                    centre = (basis[..., :kept] * centre[:, :, None]).sum(3)
                    both = _joined(basis[..., :kept] @ spread, basis[..., kept:], 3)
                    spread = np.swapaxes(np.linalg.qr(both.swapaxes(2, 3), "r"), 2, 3)
        return found

    def _record(self, step: _Projection | _Rotation | None) -> None:
        if self._steps:
            self._steps.append(step)


def _length(vectors: Weights) -> Weights:
    length: Weights = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return length


def _joined(first: Weights, second: Weights, axis: int) -> Weights:
    if first.shape[:2] != second.shape[:2]:
        lanes = np.broadcast_shapes(first.shape[:2], second.shape[:2])
        first, second = (np.broadcast_to(each, lanes + each.shape[2:]) for each in (first, second))
    return np.concatenate([first, second], axis)


def sweep_order(parents: Mapping[Node, Sequence[Node]]) -> list[Node]:
    """An order, parents first, in which few variables are needed at once. `parents` is in some such order.

    Variables that nothing depends on are taken by their depth, each after its ancestors. A variable comes
    earlier if it can do so without adding to those that are needed.
    """
    children: dict[Node, list[Node]] = {variable: [] for variable in parents}
    depth: dict[Node, int] = {}
    for variable, own in parents.items():
        depth[variable] = 1 + max(map(depth.__getitem__, own), default=0)
        for parent in own:
            children[parent].append(variable)
    waiting = {variable: len(own) for variable, own in parents.items()}
    uses = {variable: len(own) for variable, own in children.items()}
    order: dict[Node, None] = {}
    stack = sorted((variable for variable in parents if not uses[variable]), key=depth.__getitem__)[::-1]
    while stack:
        if (variable := stack[-1]) in order:
            stack.pop()
        elif waiting[variable]:
            stack += sorted((each for each in parents[variable] if each not in order), key=depth.__getitem__)
        else:
            order[variable] = None
            for parent in parents[variable]:
                uses[parent] -= 1
            for child in children[variable]:
                waiting[child] -= 1
                if not waiting[child] and (not children[child] or 1 in map(uses.__getitem__, parents[child])):
                    stack.append(child)
    return list(order)
