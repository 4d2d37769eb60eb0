"""Cuts a range into cells across which no term turns a corner or bends much.

The cuts follow the terms, so a narrow term in a wide range gets as many as a wide one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from whyso.measures.fuzzy.shapes import Numbers, Term, membership

STRAIGHT = frozenset({"triangle", "trapezoid", "rectangle", "ramp", "points"})
"""The shapes that are one straight line in each cell."""


def _both_ways(steps: Iterable[float]) -> Numbers:
    outwards = np.array(list(steps), np.float64)
    return np.concatenate([-outwards, [0], outwards])


# Tails are followed until they underflow: a very weak rule clips its term far out in them.
DEVIATIONS = _both_ways([*range(1, 8), *range(8, 40, 2)])
EXPONENTS = _both_ways([1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192, 256, 384, 512, 745])
DOUBLINGS = 2.0 ** np.arange(-4, 40)
# Cells shrink towards a flat foot, where a weak rule's clipped term rises almost as a step.
FROM_FOOT = np.array([0, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 1])


def _side(foot: Numbers, top: Numbers) -> list[Numbers]:
    return [foot + (top - foot) * FROM_FOOT[:-1], top]


def _bell(centre: Numbers, width: Numbers, slope: Numbers) -> list[Numbers]:
    shoulder = width * np.exp(EXPONENTS[np.abs(EXPONENTS) <= 24] / (2 * np.maximum(slope, 2)))
    tail = width * DOUBLINGS
    return [centre, centre - shoulder, centre + shoulder, centre - tail, centre + tail]


def _two_sigmoids(centre1: Numbers, slope1: Numbers, slope2: Numbers, centre2: Numbers) -> list[Numbers]:
    crossing = (slope1 * centre1 - slope2 * centre2) / (slope1 - slope2)
    return [centre1 + EXPONENTS / slope1, centre2 + EXPONENTS / slope2, crossing]


LANDMARKS: dict[str, Callable[..., Iterable[Numbers]]] = {
    **dict.fromkeys(("triangle", "trapezoid", "rectangle", "ramp"), lambda *corners: corners),
    "points": lambda *pairs: pairs[::2],
    "gaussian": lambda mean, sd: [mean + sd * DEVIATIONS],
    "gaussian_product": lambda mean1, sd1, mean2, sd2: [
        mean1 - sd1 * DEVIATIONS[DEVIATIONS >= 0],
        mean2 + sd2 * DEVIATIONS[DEVIATIONS >= 0],
    ],
    "bell": _bell,
    "cosine": lambda centre, width: _side(centre - width / 2, centre) + _side(centre + width / 2, centre),
    "spike": lambda centre, width: [centre + width / 10 * EXPONENTS],
    "s_shape": _side,
    "z_shape": lambda start, end: _side(end, start),
    "pi_shape": lambda a, b, c, d: _side(a, b) + _side(d, c),
    "concave": lambda inflection, end: [end, end - (end - inflection) * DOUBLINGS],
    "sigmoid": lambda centre, slope: [centre + EXPONENTS / slope],
    "sigmoid_difference": _two_sigmoids,
    "sigmoid_product": _two_sigmoids,
}


def cut(terms: Iterable[Term], low: float, high: float) -> Numbers:
    """The rising edges of the cells, with a row for each case, or one row if the terms never vary.

    Each parameter has the shape (cases, 1) or (1, 1). Some cells may have no width in some rows.
    """
    with np.errstate(all="ignore"):
        marks = [mark for term in terms for mark in LANDMARKS[term.shape](*term.parameters)]
    marks.append(np.array([[low, high]], np.float64))
    cases = max(map(len, marks))
    edges = np.hstack([np.broadcast_to(mark, (cases, mark.shape[1])) for mark in marks])
    edges = np.sort(np.fmin(np.fmax(edges, low), high))
    return edges[:, np.append(True, (edges[:, 1:] > edges[:, :-1]).any(axis=0))]


def subdivide(edges: Numbers, parts_of_cell: int, parts_of_range: int) -> Numbers:
    """The edges when each cell is cut into equal parts: at least so many in it, and so many in all."""
    starts, ends = edges[:, :-1, None], edges[:, 1:, None]
    # Counted row by row, so that a case's answer does not depend on the others in its batch.
    cells = np.maximum((ends > starts).sum(axis=1, keepdims=True), 1)
    parts = np.maximum(np.ceil(parts_of_range / cells), parts_of_cell)
    shares = np.arange(parts.max()) / parts
    cuts = np.where(shares < 1, starts + (ends - starts) * shares, ends)
    return np.hstack([cuts.reshape(len(edges), -1), edges[:, -1:]])


def at_edges(terms: list[Term], edges: Numbers) -> tuple[Numbers, Numbers]:
    """The degree of each term at the start and at the end of each cell."""
    starts, ends = edges[:, :-1], edges[:, 1:]
    first, last = np.empty((2, *starts.shape, len(terms)))
    for place, term in enumerate(terms):
        degrees = membership(term, edges)
        first[..., place] = _from_inside(degrees[:, :-1], membership(term, np.nextafter(starts, ends)))
        last[..., place] = _from_inside(degrees[:, 1:], membership(term, np.nextafter(ends, starts)))
    return first, last


def _from_inside(at_edge: Numbers, just_inside: Numbers) -> Numbers:
    """The two differ by more than rounding only at a vertical side."""
    return np.where(np.abs(at_edge - just_inside) > 1e-6, just_inside, at_edge)
