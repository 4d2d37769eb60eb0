"""From the terms that rules conclude, and how strongly, to one number a row. NaN stands for no value.

Straight-sided terms under `min`, `product` or `bounded` implication and `max`, `sum` or `bounded`
aggregation are measured exactly. Otherwise a centroid or a bisector comes from Gauss-Legendre quadrature,
good to about 1e-4 of the range, and a maximum from a fine outline, good to about 1e-3.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from whyso.evaluate.threads import stop_if_abandoned
from whyso.measures.fuzzy import _layers, _measure, layers
from whyso.measures.fuzzy.cells import STRAIGHT, at_edges, cut, subdivide
from whyso.measures.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS
from whyso.measures.fuzzy.shapes import Numbers, Term, membership

BY_AREA = ("centroid", "bisector")
KEEPS_LINES_STRAIGHT = frozenset({"min", "product", "bounded", "max", "sum"})
KEEPS_CURVES_SMOOTH = frozenset({"product", "einstein", "probor", "sum"})
ENTRIES_AT_ONCE = 1 << 19
"""Bounds the working arrays, whatever the number of rows."""
LINES_AT_ONCE = 1 << 22
"""Bounds the rules times the cells of one call to a kernel, which Ctrl-C has to wait for."""

# Four nodes integrate polynomials up to degree 7 exactly. These are for a cell from 0 to 1.
GAUSS_NODES = (
    1 + np.array([-0.8611363115940526, -0.3399810435848563, 0.3399810435848563, 0.8611363115940526])
) / 2
GAUSS_WEIGHTS = np.array([0.3478548451374538, 0.6521451548625461, 0.6521451548625461, 0.3478548451374538]) / 2


class Activation(NamedTuple):
    """One rule's conclusion. Rules about the same term should share one `Term`, to share the work."""

    term: Term
    strength: Numbers
    implication: str = "min"


class Fineness(NamedTuple):
    parts_of_cell: int
    parts_of_range: int


EXACT = Fineness(1, 1)
SMOOTH_QUADRATURE = Fineness(1, 24)
CORNERED_QUADRATURE = Fineness(8, 192)
OUTLINE = Fineness(32, 2048)


def defuzzify(
    method: str, activations: Sequence[Activation], aggregation: str, low: float, high: float
) -> Numbers:
    """The centroid, the bisector or a maximum of the merged terms, between `low` and `high`.

    A bisector that falls in a gap lies in the middle of it. The mean of several plateaus weighs each
    by its length. Heights within 1e-12 are equal, so a very flat peak counts as a plateau.
    """
    if not activations:
        return np.array([np.nan])
    activations = _one_for_each_term(activations, aggregation)
    columns = [column for term, strength, _ in activations for column in (strength, *term.parameters)]
    values = np.empty(np.broadcast_shapes(*{column.shape for column in columns}))
    for rows, cells, measure in _measures(method, activations, aggregation, low, high, len(values)):
        step = max(min(ENTRIES_AT_ONCE, LINES_AT_ONCE // cells) // len(activations), 1)
        for start in range(rows.start, rows.stop, step):
            stop_if_abandoned()
            part = slice(start, min(start + step, rows.stop))
            strengths = np.empty((len(activations), part.stop - start))
            for place, activation in enumerate(activations):
                strengths[place] = _rows(activation.strength, part)
            measure(strengths, values[part])
    # A balanced controller gives 0, not the rounding that is left of it.
    values[np.abs(values) < 1e-15 * (high - low)] = 0
    return np.clip(values, low, high, out=values)


def merged(activations: Sequence[Activation], aggregation: str, x: Numbers) -> Numbers:
    """The height at x of the shape that `defuzzify` measures."""
    height = np.zeros_like(x)
    for term, strength, implication in activations:
        height = DISJUNCTIONS[aggregation](height, CONJUNCTIONS[implication](strength, membership(term, x)))
    return height


def weighted_sum(strengths: Sequence[Numbers], values: Sequence[Numbers]) -> Numbers:
    """The value of a rule that does not fire is ignored, so it may be NaN or infinite."""
    total, fired = np.zeros(1), np.zeros(1, np.bool_)
    with np.errstate(all="ignore"):
        for strength, value in zip(strengths, values, strict=True):
            fires = strength > 0
            total, fired = total + np.where(fires, strength * value, 0), fired | fires
    return np.where(fired, total, np.nan)


def weighted_average(strengths: Sequence[Numbers], values: Sequence[Numbers]) -> Numbers:
    """Takagi-Sugeno inference; or Tsukamoto's, where each value is the `inverse` of a term."""
    with np.errstate(all="ignore"):
        return weighted_sum(strengths, values) / sum(strengths)


def _one_for_each_term(activations: Sequence[Activation], aggregation: str) -> list[Activation]:
    """Rules about one term become one wherever implication distributes over aggregation."""
    gathered: dict[object, Activation] = {}
    for place, activation in enumerate(activations):
        term, strength, implication = activation
        distributes = aggregation == "max" or (aggregation, implication) == ("sum", "product")
        key = (id(term), implication) if distributes else place
        if key in gathered:
            strength = DISJUNCTIONS[aggregation](gathered[key].strength, strength)
        gathered[key] = Activation(term, strength, implication)
    return list(gathered.values())


def _fineness(method: str, activations: Sequence[Activation], aggregation: str) -> Fineness:
    operators = {aggregation, *(activation.implication for activation in activations)}
    if operators <= KEEPS_LINES_STRAIGHT and all(term.shape in STRAIGHT for term, _, _ in activations):
        return EXACT
    # Bounded implication may leave only the tip of a term, which could fall between the nodes.
    if method not in BY_AREA or any(activation.implication == "bounded" for activation in activations):
        return OUTLINE
    if method == "bisector":
        return CORNERED_QUADRATURE
    # Many rules together saturate towards 1, which makes a corner even of smooth operators.
    smooth = operators <= KEEPS_CURVES_SMOOTH and (aggregation == "sum" or len(activations) <= 8)
    return SMOOTH_QUADRATURE if smooth else CORNERED_QUADRATURE


def _measures(
    method: str, activations: list[Activation], aggregation: str, low: float, high: float, count: int
) -> Iterator[tuple[slice, int, Callable[[Numbers, Numbers], None]]]:
    """Runs of rows, each with the cells that a rule is traced across and a kernel from strengths to values.

    Terms that never vary are tabulated once.
    """
    terms = list({id(term): term for term, _, _ in activations}.values())
    varies = any(len(parameter) != 1 for term in terms for parameter in term.parameters)
    fineness = _fineness(method, activations, aggregation)
    is_usual = (
        method == "centroid" and aggregation == "max" and all(a.implication == "min" for a in activations)
    )
    if is_usual and fineness is EXACT and not varies and len(terms) <= layers.MOST_TERMS:
        stacked = layers.stacked(_upright(terms, slice(1)), low, high)
        yield slice(0, count), 1, partial(_layers.centroids, *stacked)
        return
    places = {id(term): place for place, term in enumerate(terms)}
    rules = np.array(
        [(places[id(term)], _measure.IMPLICATIONS[name]) for term, _, name in activations], np.intc
    )
    choices = (_measure.METHODS[method], _measure.AGGREGATIONS[aggregation], rules)
    start, step = 0, 16 if varies else count
    while start < count:
        rows = slice(start, min(start + step, count))
        upright = _upright(terms, rows)
        corners = cut(upright, low, high)
        edges = np.ascontiguousarray(subdivide(corners, *fineness))
        if method not in BY_AREA:
            # A cell of no width at each corner catches a peak that has no width.
            edges = np.ascontiguousarray(np.sort(np.hstack([edges, corners])))
        if fineness in (SMOOTH_QUADRATURE, CORNERED_QUADRATURE):
            kernel = partial(_measure.by_quadrature, *choices, edges, *_at_nodes(upright, edges))
        else:
            kernel = partial(_measure.by_outline, *choices, edges, *at_edges(upright, edges))
        yield rows, edges.shape[1], kernel
        start, step = rows.stop, max(ENTRIES_AT_ONCE // (8 * edges.shape[1] * len(terms)), 1)


def _rows(column: Numbers, rows: slice) -> Numbers:
    return column if len(column) == 1 else column[rows]


def _upright(terms: list[Term], rows: slice) -> list[Term]:
    """The terms of these rows, with a second axis along which their parameters broadcast."""
    return [Term(shape, tuple(_rows(each, rows)[:, None] for each in given)) for shape, given in terms]


def _at_nodes(terms: list[Term], edges: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    widths = np.diff(edges)[:, :, None]
    nodes = (edges[:, :-1, None] + widths * GAUSS_NODES).reshape(len(edges), -1)
    weights = (widths * GAUSS_WEIGHTS).reshape(len(edges), -1)
    degrees = np.stack([membership(term, nodes) for term in terms], axis=1)
    return np.ascontiguousarray(nodes), np.ascontiguousarray(weights), np.ascontiguousarray(degrees)
