"""The estimate of each readout from weighted worlds, and the ways in which it may be off."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from whyso.evaluate import arithmetic, logic
from whyso.ground.nodes import Expected, Node, Probability, Quantile, Spread
from whyso.language.distributions import Floats
from whyso.language.types import Value
from whyso.measures.probability.numerical.estimation import Sample
from whyso.measures.probability.numerical.proposals import GROUPS
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column

NEGLIGIBLE = 1e-9
"""A fault, or a lack of value, that has less chance than this is left out."""
# The groups give Student's t, and this makes two errors cover as often as two of a normal distribution.
STUDENT = 1.08
SHARES = np.array([1 / GROUPS] * GROUPS + [0.5, 0.5])
"""The square of the standard error is the sum of the squares of the deviations, in these shares."""
# Where one world holds more than this of a moment, the tail is too heavy for the moment to be trusted.
HEAVY = 0.02
TAIL = 100
FEW = 0.1
"""Where one world holds more than this of a chance, the groups say little about its error."""


class Doubt(Enum):
    SOME = "the estimate rests on a few worlds"
    HOPELESS = "more worlds would hardly help"


class Figures(NamedTuple):
    """One number, a mean and an sd, or the chance of each of some values."""

    state: int
    estimates: Floats = np.zeros(2)
    deviations: Floats = np.zeros((len(SHARES), 2))
    """By leaving out each group (the jackknife), and lastly what one world more or less would do."""
    values: Sequence[Value | None] = ()
    cause: Node | None = None
    """Of a fault."""
    scale: float = 1
    """What the error is small or large beside."""
    doubt: Doubt | None = None

    @property
    def errors(self) -> Floats:
        return np.asarray(np.hypot.reduce(np.sqrt(SHARES)[:, None] * self.deviations))


def figures(readout: Node, sample: Sample) -> Figures:
    worlds, weights, term = sample.worlds, sample.weights, readout.children[0]
    column = worlds.column(term)
    is_number = isinstance(readout, Expected | Quantile | Spread)
    for state in (FAULT, UNKNOWN, NO_VALUE)[: 2 + is_number] if column.state is not None else ():
        if (weights * column.where(state)).sum() > NEGLIGIBLE:
            cause = worlds.causes.get(term, term) if state == FAULT else None
            return Figures(state, cause=cause if isinstance(cause, Node) else None)
    if not is_number:
        return _chances(column, weights, isinstance(readout, Probability))
    numbers = np.broadcast_to(floats(column), len(weights))
    weights = np.where(np.isnan(numbers), 0, weights)
    if not weights.any():
        return Figures(FAULT)
    numbers = np.where(weights > 0, numbers, numbers[weights.argmax()])
    if isinstance(readout, Quantile):
        return _quantile(numbers, weights, float(floats(worlds.column(readout.children[1]))[0]))
    return _moments(numbers, weights, 1 + isinstance(readout, Spread))


def _deviations(without_each: Floats, least: Floats) -> Floats:
    """`least` is for errors that the groups can all share, such as a jump between two points."""
    spread = (without_each - without_each.mean(axis=0)) * np.sqrt(GROUPS - 1) * STUDENT
    return np.concatenate([spread, [least, -least]])


def _without_each(parts: Floats, weights: Floats) -> Floats:
    """From a line of sums for each group, a line of means for all groups but that one."""
    totals = weights.reshape(GROUPS, -1).sum(axis=1, keepdims=True)
    return np.asarray((parts.sum(axis=0) - parts) / (totals.sum() - totals))


def _chances(column: Column, weights: Floats, is_condition: bool) -> Figures:
    if is_condition:
        codes, values = logic.fails(column).astype(np.intp), list[Value | None]([True, False])
    else:
        coded = logic.coded(arithmetic.as_printed(column))
        places = {value: place for place, value in enumerate(dict.fromkeys([*coded.labels, None]))}
        codes, values = np.array([places[v] for v in coded.labels])[coded.data], list(places)
        codes = np.where(column.where(KNOWN), codes, len(values) - 1)
    is_fixed, size = len(codes) == 1, len(values)
    codes = np.broadcast_to(codes, len(weights)).reshape(GROUPS, -1)
    cells = (codes + size * np.arange(GROUPS)[:, None]).ravel()
    parts = np.bincount(cells, weights, GROUPS * size).astype(np.float64).reshape(GROUPS, size)
    chances, heaviest = parts.sum(axis=0) / parts.sum(), np.zeros(size)
    np.maximum.at(heaviest, codes.ravel(), weights)
    others = np.where(np.arange(size) == heaviest.argmax(), np.sort(heaviest)[-2], heaviest.max())
    least = np.maximum(heaviest * (1 - chances), others * chances)
    # A value that no world has may still deserve one, and so may the absence of a value that all have.
    least[(heaviest == 0) | (others == 0)] = 0 if is_fixed else weights @ weights
    # The few worlds that have a value may be the light ones among those that could, so they are no better.
    rests_on_few = (heaviest > FEW * chances) & (not is_fixed)
    least[rests_on_few] = np.maximum(least[rests_on_few], weights @ weights)
    # A rare event is wanted to a share of itself.
    rarest = min(chances[:2]) if values[:2] in ([True, False], [False, True]) else 0
    deviations = _deviations(_without_each(parts, weights), least)
    return Figures(KNOWN, chances, deviations, values, scale=min(0.5, 20 * rarest) or 0.5)


def _moments(numbers: Floats, weights: Floats, count: int) -> Figures:
    origin, weights = numbers[weights.argmax()], weights / weights.sum()
    mean = origin + weights @ (numbers - origin)
    # The unit keeps the squares of very large numbers finite.
    unit = float(weights @ np.abs(numbers - mean)) or 1.0
    first = weights * (numbers - mean) / unit
    second = (np.sqrt(weights) * (numbers - mean) / unit) ** 2
    sd = np.sqrt(second.sum())
    parts = np.stack([each.reshape(GROUPS, -1).sum(axis=1) for each in (first, second)], axis=1)
    means, squares = _without_each(parts, weights).T
    without_each = np.stack([means, np.sqrt(np.maximum(squares - means**2, 0))], axis=1)
    least = np.array([np.abs(first).max(), second.max() / (sd or 1)])
    doubt = _doubt(np.abs(first), second if count == 2 else None, np.abs(numbers - origin))
    deviations = _deviations(without_each, least)[:, :count] * unit
    if not np.isfinite(deviations).all():
        return Figures(KNOWN, doubt=Doubt.HOPELESS)
    return Figures(KNOWN, np.array([mean, sd * unit])[:count], deviations, scale=sd * unit, doubt=doubt)


def _doubt(first: Floats, second: Floats | None, sizes: Floats) -> Doubt | None:
    """From the terms of the first two moments, and how far each world is from the most usual value."""
    varies = sizes > 0

    def shape(terms: Floats) -> float:
        """Hill's estimate for the tail. Above 0.7 a mean hardly converges (Vehtari et al., 2024)."""
        edge, *largest = np.log(np.partition(terms[varies], -TAIL)[-TAIL:] + np.finfo(np.float64).tiny)
        return float(np.mean(largest) - edge)

    def is_heavy(terms: Floats) -> bool:
        share = terms.max() / terms.sum()
        return bool(share > HEAVY / 20 and shape(terms) > (0.6 if share > HEAVY else 0.7))

    if varies.sum() < 10 * TAIL:
        return Doubt.SOME if varies.any() else None
    if is_heavy(first) and shape(sizes) > 0.5:
        return Doubt.HOPELESS
    is_doubtful = any(t.max() > HEAVY * t.sum() or is_heavy(t) for t in (first, second) if t is not None)
    return Doubt.SOME if is_doubtful else None


def _quantile(numbers: Floats, weights: Floats, level: float) -> Figures:
    if np.isnan(level):
        return Figures(UNKNOWN)
    order = np.argsort(numbers)
    numbers, weights, groups = numbers[order], weights[order] / weights.sum(), order * GROUPS // len(order)
    so_far = np.cumsum(weights)
    place = min(int(np.searchsorted(so_far, level)), len(order) - 1)
    # The jackknife is taken of the level, which is smooth, and then turned into values (Woodruff, 1952).
    below = np.bincount(groups[: place + 1], weights[: place + 1], GROUPS)
    totals = np.bincount(groups, weights, GROUPS)
    beyond = weights[: place + 1] if level < 0.5 else weights[place:]
    shifts = _deviations(((below.sum() - below) / (1 - totals))[:, None], beyond.max(keepdims=True))
    reach = 2 * float(np.sqrt(SHARES @ shifts**2)[0])
    levels = np.array([level - reach, level + reach, 0.16, 0.84])
    low, high, *middle = numbers.take(np.searchsorted(so_far, levels), mode="clip")
    slope = (high - low) / (2 * reach) if reach else 0
    is_beyond = min(level, 1 - level) < 2 * reach and high > low
    scale = middle[1] - middle[0]
    return Figures(
        KNOWN,
        numbers[place : place + 1],
        shifts * slope,
        scale=scale,
        doubt=Doubt.HOPELESS if is_beyond else None,
    )
