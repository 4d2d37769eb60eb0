"""The distribution of one quantity in each lane."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate.inference import Weights
from whyso.language.distributions import FAMILIES, Family
from whyso.language.functions import TOLERANCE
from whyso.measures.probability.posterior import LEVEL_SLACK
from whyso.tables.columns import Mask, States

NORMAL = FAMILIES["normal"]
# Stands for the log of a density that is infinite at the end of its support, as that of beta(0.5, 0.5) is.
LOG_OF_POLE = 700.0
# A value that has a chance of its own outweighs any density there, by this much in logs.
MASS_OVER_DENSITY = 1e5
# Below this, which a reading about a million sd out reaches, rounding shows in the difference of two logs.
FAINTEST_LOG = -1e12


class Scaled(NamedTuple):
    """In some lanes, the quantity is `shift + scale * draw` for a draw that is not normal."""

    lanes: Mask
    family: Family
    parameters: Sequence[Weights]
    shift: Weights
    scale: Weights

    def unscaled(self, x: Weights) -> Weights:
        draw = (x - self.shift) / np.where(self.scale == 0, 1, self.scale)
        return (
            np.where(_is_close(draw, np.round(draw)), np.round(draw), draw) if self.family.is_count else draw
        )

    def beyond(self, x: Weights, is_above: bool, is_strict: bool) -> Weights:
        draw = self.unscaled(x)

        def tail(is_upper: bool) -> Weights:
            # Of a count, "at least 3" is "more than 2", and "less than 3" is "at most 2".
            edge = np.ceil(draw) - 1 if self.family.is_count and is_upper != is_strict else draw
            return (self.family.sf if is_upper else self.family.cdf)(edge, *self.parameters)

        if (self.scale >= 0).all():
            return tail(is_above)
        return np.where(self.scale >= 0, tail(is_above), tail(not is_above))


class Density(NamedTuple):
    """It is a constant where the sd is 0, and otherwise normal except in the lanes of `others`."""

    mean: Weights
    sd: Weights
    others: Sequence[Scaled]
    state: States

    def log_at(self, x: Weights) -> tuple[Weights, Mask]:
        """The log of the density at x. The mask is where that is a probability instead."""
        with np.errstate(all="ignore"):
            logs, is_mass = NORMAL.log_pdf(x, self.mean, self.sd), np.zeros((1, 1), np.bool_)
        for other in self.others:
            own = other.family.log_density(other.unscaled(x), *other.parameters)
            if other.family.is_count:
                is_mass = is_mass | other.lanes
            else:
                own = own - np.log(np.abs(np.where(other.scale == 0, 1, other.scale)))
            logs = np.where(other.lanes, np.minimum(own, LOG_OF_POLE), logs)
        if (is_constant := self.sd == 0).any():
            logs = np.where(is_constant, np.where(_is_close(x, self.mean), 0, -np.inf), logs)
        return logs, is_mass | is_constant

    def chance_at(self, x: Weights) -> Weights:
        logs, is_mass = self.log_at(x)
        return np.exp(np.where(is_mass, logs, -np.inf))

    def beyond(self, x: Weights, is_above: bool, is_strict: bool) -> Weights:
        """The chance of a value above or below x, or unless that `is_strict` of x itself."""
        chances = (NORMAL.sf if is_above else NORMAL.cdf)(x, self.mean, self.sd)
        for other in self.others:
            chances = np.where(other.lanes, other.beyond(x, is_above, is_strict), chances)
        if (is_constant := self.sd == 0).any():
            holds = np.where(_is_close(x, self.mean), not is_strict, (self.mean > x) == is_above)
            chances = np.where(is_constant, holds, chances)
        return chances

    def between(self, low: Weights, high: Weights) -> Weights:
        """The chance of the open interval, from whichever tail keeps more digits."""
        above = self.beyond(low, True, True)
        upper = above - self.beyond(high, True, False)
        lower = self.beyond(high, False, True) - self.beyond(low, False, False)
        return np.maximum(np.where(above < 0.5, upper, lower), 0)

    def quantile(self, chances: Weights, level: Weights) -> Weights:
        """Of the mixture of the settings with these chances, by bisection down to neighbouring floats."""
        if chances.shape[1] == 1 and not self.others:
            return NORMAL.quantile(level, self.mean, self.sd)[:, 0]
        # By Cantelli's inequality, each setting has its quantile within this distance of its mean.
        reach = self.sd / np.sqrt(np.minimum(level, 1 - level))
        mean = np.where(chances > 0, self.mean, np.nan_to_num((chances * self.mean).sum(1, keepdims=True)))
        low, high = (mean - reach).min(1, keepdims=True), (mean + reach).max(1, keepdims=True)
        low = low - np.abs(low) - 1
        below, above = _ranks(np.nan_to_num(low)), _ranks(np.nan_to_num(high))
        while (above > below + 1).any():
            middle = (below >> 1) + (above >> 1) + (below & above & 1)
            x = _ranks(middle).view(np.float64)
            so_far = (chances * self.beyond(x, False, False)).sum(1, keepdims=True)
            reached = so_far >= level * (1 - LEVEL_SLACK)
            below, above = np.where(reached, below, middle), np.where(reached, middle, above)
        found: Weights = _ranks(above).view(np.float64)
        # A value with a chance of its own is matched within a tolerance, so the search stops short of it.
        jumps = [np.where(self.sd == 0, self.mean, np.nan)]
        for other in self.others:
            if other.family.is_count:
                jumps.append(np.where(other.lanes, other.shift + other.scale * other.unscaled(found), np.nan))
        for jump in jumps:
            is_near = np.abs(jump - found) <= 4 * TOLERANCE * np.abs(found)
            nearest = np.where(is_near, jump, -np.inf).max(1, keepdims=True)
            found = np.where(nearest > -np.inf, nearest, found)
        return found[:, 0]

    def mapped(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Density:
        others = [
            Scaled(change(lanes), family, list(map(change, parameters)), change(shift), change(scale))
            for lanes, family, parameters, shift, scale in self.others
        ]
        return Density(change(self.mean), change(self.sd), others, change(self.state))


def comparable(logs: Weights, axis: int) -> Weights:
    """The log likelihoods, with the axis all impossible where rounding hides how the likeliest compare."""
    if logs.min() > FAINTEST_LOG or (top := logs.max(axis, keepdims=True)).min() > FAINTEST_LOG:
        return logs
    rivals = (logs > top * (1 + 1e-14) - 50).sum(axis, keepdims=True)
    return np.where((top < FAINTEST_LOG) & (rivals > 1), -np.inf, logs)


def _is_close(a: Weights, b: Weights) -> Mask:
    with np.errstate(invalid="ignore"):
        return np.abs(a - b) <= TOLERANCE * np.minimum(np.abs(a), np.abs(b))


def _ranks(numbers: NDArray[Any]) -> NDArray[np.int64]:
    """Floats as integers in the same order, and those integers as the bits of the floats again."""
    bits = np.ascontiguousarray(numbers).view(np.int64)
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)
