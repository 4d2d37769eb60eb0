"""Where to cut a column of numbers or dates."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.formats.networks.network import figure
from whyso.language.errors import CaseError, Error
from whyso.language.types import DATE, TOLERANCE, Number, Ordered, Value
from whyso.language.types.ranges import range_names, ranges_named
from whyso.learn._counts import add_terms
from whyso.learn.features import MISSING, Codes, Feature, Numbers, amount, place_among
from whyso.tables.cells import parse_value

StatedCuts: TypeAlias = Mapping[str, Iterable[object]]
"""For some columns, the numbers or dates at which their ranges end."""

# Numbers that are closer than this differ by rounding noise, so no threshold goes between them.
LEAST_GAP = 100 * TOLERANCE
MOST_CODES = 12
MOST_RANGES = 8
# Cuts are sought among so many quantiles, and ever closer to each end of the column.
CANDIDATES = 48
# Jeffreys' prior, on a neighbour's values within each range.
PRIOR = 0.5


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
    below = _counts_below(feature, classes, np.arange(feature.size + 1))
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


def predictive_cuts(feature: Feature, neighbours: Sequence[Feature]) -> Codes:
    """The cuts whose ranges best predict each neighbour, by marginal likelihood less a cost for each cut.

    The sum is over ranges, so dynamic programming finds the best (Chen, Wheeler and Kochenderfer, 2017).
    """
    candidates = _candidates(feature, neighbours)
    if not len(candidates):
        return candidates
    ends = np.array([0, *(candidates + 1), feature.size])
    firsts, lasts = np.triu_indices(len(ends), 1)
    terms, totals = np.zeros(len(firsts)), np.zeros(len(firsts))
    for neighbour in neighbours:
        below = _counts_below(feature, neighbour, ends)
        inside, priors = below[lasts] - below[firsts], np.full(len(firsts), PRIOR)
        add_terms(inside, priors, terms)
        add_terms(inside.sum(axis=1, keepdims=True), priors * neighbour.size, totals)
    scores = np.full((len(ends), len(ends)), -np.inf)
    scores[firsts, lasts] = terms - totals - math.log(len(candidates))
    best, steps = [scores[0]], []
    for _ in range(MOST_RANGES - 1):
        longer = best[-1][:, None] + scores
        best.append(longer.max(axis=0))
        steps.append(longer.argmax(axis=0))
    path = [len(ends) - 1]
    for step in reversed(steps[: np.argmax([each[-1].round(6) for each in best])]):
        path.append(step[path[-1]])
    return np.array([ends[place] - 1 for place in path[:0:-1]], np.intp)


def _candidates(feature: Feature, neighbours: Sequence[Feature]) -> Codes:
    """With the one best cut for each neighbour, which may fall between quantiles."""
    allowed = gaps(feature)
    if len(allowed) <= CANDIDATES:
        return allowed
    below = feature.counts().cumsum()
    tail = 0.5 ** np.arange(1, 8) / CANDIDATES
    shares = np.concatenate([np.arange(1, CANDIDATES) / CANDIDATES, tail, 1 - tail])
    found = [allowed.take(np.searchsorted(below[allowed], shares * below[-1]), mode="clip")]
    for neighbour in neighbours:
        counts = _counts_below(feature, neighbour, np.array([0, *(allowed + 1), feature.size]))
        found.append(
            allowed[[np.argmin(_information(counts[1:-1]) + _information(counts[-1] - counts[1:-1]))]]
        )
    return np.unique(np.concatenate(found))


def _counts_below(feature: Feature, other: Feature, ends: Codes) -> Numbers:
    """The rows with each value of `other` that are below each of these levels, from 0 to past the last."""
    both = (feature.codes != MISSING) & (other.codes != MISSING)
    cells = np.searchsorted(ends, feature.codes[both], "right") * other.size + other.codes[both]
    counts = np.bincount(cells, minlength=len(ends) * other.size).reshape(-1, other.size)
    return counts.cumsum(axis=0, dtype=np.float64)


def banded(feature: Feature, cuts: Codes) -> Feature:
    """The column as the ranges between the cuts after these levels."""
    return _in_ranges(feature, [threshold(feature, cut) for cut in cuts.tolist()])


def cut_like(feature: Feature, model: Feature) -> Feature:
    """In the ranges that some of its rows were cut into."""
    if not feature.is_measured:
        return feature
    ranges = ranges_named(model.values)
    return _in_ranges(feature, ranges.limits if ranges else ())


def _in_ranges(feature: Feature, limits: Sequence[Value]) -> Feature:
    """Each range is named by its comparisons, as in `> 20 and <= 35`."""
    bands = range_names([figure(limit) if isinstance(limit, float) else str(limit) for limit in limits])
    places = np.searchsorted(list(map(amount, limits)), feature.levels)
    codes = np.append(places, MISSING)[feature.codes]
    return Feature(feature.name, Ordered(bands), codes, bands, markers=feature.markers)


def with_stated_cuts(columns: Sequence[Feature], cuts: StatedCuts | None) -> list[Feature]:
    if not isinstance(cuts or {}, Mapping):
        raise Error("the cuts are a mapping from columns to lists", hint='write cuts={"age": [18, 65]}')
    columns = list(columns)
    for name, stated in (cuts or {}).items():
        column = columns[place := place_among(name, columns)]
        if not column.is_measured:
            cause = f"{column.name} cannot be cut, as it does not hold numbers or dates"
            raise CaseError(
                cause, hint="state cuts only for such a column, and leave it out of --categorical"
            )
        many = isinstance(stated, Iterable) and not isinstance(stated, str)
        try:
            limits: list[Any] = [parse_value(each, column.type) for each in (stated if many else [stated])]
        except CaseError as error:
            raise error.at(f"the cuts of {column.name}") from None
        if not limits or None in limits:
            raise Error(
                f"a cut of {column.name} is missing", hint="give the numbers or dates where its ranges end"
            )
        columns[place] = _in_ranges(column, sorted(set(limits)))
    return columns


def has_few_whole_numbers(feature: Feature) -> bool:
    """Such numbers are often codes for categories, and are best kept apart."""
    is_whole = isinstance(feature.type, Number) and not (feature.levels % 1).any()
    return is_whole and feature.size <= MOST_CODES
