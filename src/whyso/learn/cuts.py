"""Where to cut a column of numbers or dates."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.formats.networks.network import figure
from whyso.language.types import DATE, TOLERANCE, Number, Ordered, Value
from whyso.language.types.ranges import range_names
from whyso.learn.features import MISSING, Codes, Feature

# The language takes nearly equal numbers for equal, so no threshold may come near a number above it.
LEAST_GAP = 100 * TOLERANCE
MOST_CODES = 12


def gaps(feature: Feature) -> Codes:
    """Each level that a threshold can part from the next."""
    low, high = feature.levels[:-1], feature.levels[1:]
    return np.flatnonzero(high / 2 - low / 2 > LEAST_GAP * np.maximum(abs(low), abs(high)))


def threshold(feature: Feature, level: int) -> Value:
    """A round number from one level to below the next, away from both if there is room."""
    low = float(feature.levels[level])
    high = float(feature.levels[level + 1])
    middle, room = low / 2 + high / 2, high / 2 - low / 2
    if feature.type is DATE or (room == 0.5 and low.is_integer()):
        return feature.value_of(math.floor(middle))
    digits = -math.floor(math.log10(room)) - 1
    while abs(round(middle, digits) - middle) > room / 2:
        digits += 1
    return feature.value_of(round(middle, digits))


def quantile_cuts(feature: Feature, parts: int) -> Codes:
    """The levels after which to cut, for at most so many parts of about equal size."""
    allowed = gaps(feature)
    if len(allowed) < parts:
        return allowed
    below = feature.counts().cumsum()
    wanted = np.arange(1, parts) * below[-1] / parts
    return allowed.take(np.unique(np.searchsorted(below[allowed], wanted).clip(max=len(allowed) - 1)))


def supervised_cuts(feature: Feature, classes: Feature) -> Codes:
    """Split at the least class entropy while that shortens the description (Fayyad and Irani, 1993)."""
    present = feature.codes != MISSING
    cells = feature.codes[present] * classes.size + classes.codes[present]
    table = np.bincount(cells, minlength=feature.size * classes.size).reshape(-1, classes.size)
    below = np.vstack([np.zeros(classes.size), table.cumsum(axis=0)])
    allowed, cuts, pending = gaps(feature), [], [(0, feature.size)]
    while pending:
        start, end = pending.pop()
        inside = allowed[(allowed >= start) & (allowed < end - 1)]
        whole, left = below[end] - below[start], below[inside + 1] - below[start]
        if not len(inside) or whole.sum() < 2:
            continue
        best = int(np.argmin(_information(left) + _information(whole - left)))
        if _is_worthwhile(left[best], whole - left[best]):
            cuts.append(cut := int(inside[best]))
            pending += [(start, cut + 1), (cut + 1, end)]
    return np.array(sorted(cuts), np.intp)


def _information(counts: NDArray[np.float64]) -> Any:
    """The bits that it takes to give the classes that are counted along the last axis."""
    total = counts.sum(axis=-1)
    return total * np.log2(np.maximum(total, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1)


def _is_worthwhile(left: NDArray[np.float64], right: NDArray[np.float64]) -> bool:
    parts = np.array([left + right, left, right])
    information, kinds, sizes = _information(parts), np.count_nonzero(parts, axis=1), parts.sum(axis=1)
    signs = np.array([1, -1, -1])
    model = math.log2(3 ** int(kinds[0]) - 2) - signs @ (kinds * information / np.maximum(sizes, 1))
    return bool(signs @ information > math.log2(sizes[0] - 1) + model)


def banded(feature: Feature, cuts: Codes) -> Feature:
    """The column as the ranges between these cuts, each named by its comparisons, as in `> 20 and <= 35`."""
    limits = [threshold(feature, cut) for cut in cuts.tolist()]
    spelt = [figure(limit) if isinstance(limit, float) else str(limit) for limit in limits]
    bands = range_names(spelt)
    codes = np.where(feature.codes == MISSING, MISSING, np.searchsorted(cuts, feature.codes))
    return Feature(feature.name, Ordered(bands), codes, bands)


def has_few_whole_numbers(feature: Feature) -> bool:
    """Such numbers are often codes for categories, and are best kept apart."""
    is_whole = isinstance(feature.type, Number) and not (feature.levels % 1).any()
    return is_whole and feature.size <= MOST_CODES
