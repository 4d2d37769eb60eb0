"""Membership functions over columns. Parameters broadcast, so a term may differ from row to row.

Parameters that break a shape's demands give meaningless degrees, but never an exception or a warning.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.float64]


class Term(NamedTuple):
    shape: str
    parameters: tuple[Numbers, ...]


def membership(term: Term, x: Numbers) -> Numbers:
    """The degree to which x is the term. On a vertical side that is the degree at the top."""
    with np.errstate(all="ignore"):
        return MEMBERSHIPS[term.shape](x, *term.parameters)


def inverse(term: Term, degree: Numbers) -> Numbers:
    """Where a monotone term has this degree (Tsukamoto, 1979); infinite if it only tends to it."""
    with np.errstate(all="ignore"):
        return INVERSES[term.shape](np.minimum(degree, 1), *term.parameters)


def _rise(x: Numbers, foot: Numbers, top: Numbers) -> Numbers:
    # At a vertical side this divides 0 by 0, and fmin takes the 1 in place of that NaN.
    return np.maximum(np.fmin((x - foot) / np.abs(top - foot), 1), 0)


def _fall(x: Numbers, top: Numbers, foot: Numbers) -> Numbers:
    return np.maximum(np.fmin((foot - x) / np.abs(foot - top), 1), 0)


def _trapezoid(x: Numbers, left: Numbers, top_left: Numbers, top_right: Numbers, right: Numbers) -> Numbers:
    # The lower of `_rise` and `_fall`, in fewer passes over the rows.
    degree: Numbers = np.fmin((x - left) / np.abs(top_left - left), (right - x) / np.abs(right - top_right))
    return np.maximum(np.fmin(degree, 1, out=degree), 0, out=degree)


def _points(x: Numbers, *pairs: Numbers) -> Numbers:
    """Straight lines through x, degree pairs. The first and last degrees hold beyond the ends."""
    points = list(zip(pairs[::2], pairs[1::2], strict=True))
    degree = np.maximum(np.where(x <= pairs[0], pairs[1], 0), np.where(x >= pairs[-2], pairs[-1], 0))
    for (x0, y0), (x1, y1) in pairwise(points):
        along = (x - x0) / (x1 - x0)
        line = np.where(x0 == x1, np.maximum(y0, y1), np.where(x == x1, y1, y0 + along * (y1 - y0)))
        degree = np.maximum(degree, np.where((x0 <= x) & (x <= x1), line, 0))
    return degree


def _gaussian(x: Numbers, mean: Numbers, sd: Numbers) -> Numbers:
    return np.exp(-0.5 * np.square((x - mean) / sd))


def _gaussian_product(x: Numbers, mean1: Numbers, sd1: Numbers, mean2: Numbers, sd2: Numbers) -> Numbers:
    return _gaussian(np.minimum(x, mean1), mean1, sd1) * _gaussian(np.maximum(x, mean2), mean2, sd2)


def _cosine(x: Numbers, centre: Numbers, width: Numbers) -> Numbers:
    from_centre: Numbers = np.minimum(np.abs((x - centre) / width), 0.5)
    wave: Numbers = np.cos(2 * np.pi * from_centre)
    return (1 + wave) / 2


def ease(along: Numbers) -> Numbers:
    """Zadeh's S curve from 0 to 1: two parabolas that meet half way."""
    return np.where(along <= 0.5, 2 * np.square(along), 1 - 2 * np.square(1 - along))


def unease(degree: Numbers) -> Numbers:
    """The inverse of `ease`."""
    from_nearer_end = np.sqrt(np.abs(np.minimum(degree, 1 - degree)) / 2)
    return np.where(degree <= 0.5, from_nearer_end, 1 - from_nearer_end)


def _concave(x: Numbers, inflection: Numbers, end: Numbers) -> Numbers:
    short_of_end: Numbers = np.maximum((end - x) / (end - inflection), 0)
    return 1 / (1 + short_of_end)


def _sigmoid(x: Numbers, centre: Numbers, slope: Numbers) -> Numbers:
    odds_against: Numbers = np.exp(slope * (centre - x))
    return 1 / (1 + odds_against)


MEMBERSHIPS: dict[str, Callable[..., Numbers]] = {
    "triangle": lambda x, left, peak, right: _trapezoid(x, left, peak, peak, right),
    "trapezoid": _trapezoid,
    "rectangle": lambda x, left, right: ((left <= x) & (x <= right)).astype(np.float64),
    "ramp": lambda x, start, end: np.clip((x - start) / (end - start), 0, 1),
    "points": _points,
    "gaussian": _gaussian,
    "gaussian_product": _gaussian_product,
    "bell": lambda x, centre, width, slope: 1 / (1 + np.abs((x - centre) / width) ** (2 * slope)),
    "cosine": _cosine,
    "spike": lambda x, centre, width: np.exp(-np.abs(10 * (x - centre) / width)),
    "s_shape": lambda x, start, end: ease(_rise(x, start, end)),
    "z_shape": lambda x, start, end: ease(_fall(x, start, end)),
    "pi_shape": lambda x, a, b, c, d: ease(_rise(x, a, b)) * ease(_fall(x, c, d)),
    "concave": _concave,
    "sigmoid": _sigmoid,
    "sigmoid_difference": lambda x, c1, k1, k2, c2: np.abs(_sigmoid(x, c1, k1) - _sigmoid(x, c2, k2)),
    "sigmoid_product": lambda x, c1, k1, k2, c2: _sigmoid(x, c1, k1) * _sigmoid(x, c2, k2),
}

INVERSES: dict[str, Callable[..., Numbers]] = {
    "ramp": lambda degree, start, end: start + degree * (end - start),
    "s_shape": lambda degree, start, end: start + unease(degree) * (end - start),
    "z_shape": lambda degree, start, end: end - unease(degree) * (end - start),
    "concave": lambda degree, inflection, end: end - (end - inflection) * (1 / degree - 1),
    "sigmoid": lambda degree, centre, slope: centre + (np.log(degree) - np.log1p(-degree)) / slope,
}
