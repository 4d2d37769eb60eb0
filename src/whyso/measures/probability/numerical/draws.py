"""The value of a random source in each world, as a function of a standard normal score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.graph import EQUALS
from whyso.ground.nodes import ChoiceDraw, FreeVariable, Node, QuantityDraw, TableDraw
from whyso.language.distributions import Family, Floats, special
from whyso.language.types import Form, Value
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import KNOWN, NO_VALUE, Column, States

Codes = NDArray[np.intp]
FARTHEST = 37.0
"""The tail beyond this score is less than the least float."""
UNBOUNDED = ("normal", "lognormal")
"""These take any score, since they need no cdf."""
MOST_TABULATED = 4096
LARGEST_LOG = 700


def codes_of(column: Column, values: Sequence[Value]) -> Codes:
    """The place of each entry among the values, or -1."""
    codes = np.full(1, -1, np.intp)
    if column.form is Form.CODED:
        places = {value: place for place, value in enumerate(values)}
        codes = np.array([places.get(label, -1) for label in column.labels], np.intp)[column.data]
    else:
        for place, value in enumerate(values):
            codes = np.where(
                logic.holds(arithmetic.apply(EQUALS, (column, logic.constant(value)))), place, codes
            )
    return np.where(column.where(KNOWN), codes, -1)


def worst_state(columns: Sequence[Column]) -> States | None:
    states = [column.state for column in columns if column.state is not None]
    worst = np.max(np.broadcast_arrays(*states), axis=0) if states else None
    return worst if worst is not None and worst.any() else None


def outcomes_of(node: Node) -> Sequence[Value]:
    if isinstance(node, ChoiceDraw):
        return range(len(node.children))
    assert isinstance(node, TableDraw | FreeVariable)
    return node.table.values if isinstance(node, TableDraw) else node.values


def chances_of(node: Node, worlds: Evaluation) -> tuple[Floats, States | None]:
    """For a discrete source: a line of weights for each outcome, and the state of each world."""
    parents = list(map(worlds.column, node.children))
    state = worst_state(parents)
    if isinstance(node, ChoiceDraw):
        chances = np.nan_to_num(np.broadcast_arrays(*map(floats, parents)), nan=1)
        return chances / chances.sum(axis=0), state
    if isinstance(node, FreeVariable):
        return np.ones((len(node.values), 1)), None
    assert isinstance(node, TableDraw)
    rows = list(map(codes_of, parents, node.table.parent_values))
    is_gap = logic.anywhere(
        (row < 0) & parent.where(KNOWN) for row, parent in zip(rows, parents, strict=True)
    )
    if is_gap.any():
        state = np.where(is_gap, np.uint8(NO_VALUE), np.uint8(KNOWN) if state is None else state)
    return np.atleast_2d(node.table.weights[tuple(rows)]).T, state


def chosen(weights: Floats, scores: Floats) -> Codes:
    """The outcome whose share of the weights holds each score."""
    above = np.cumsum(weights[::-1], axis=0)[::-1]
    # Scores are kept off the ends, where an outcome with no weight would be chosen.
    tail = np.clip(special.ndtr(-scores), 1e-300, 1 - 1e-15) * above[0]
    codes: Codes = (tail < above[1:]).sum(axis=0)
    return codes


def parameters_of(node: QuantityDraw, worlds: Evaluation) -> tuple[list[Floats], States | None]:
    """Where the state is not known, the parameters are valid but mean nothing."""
    columns = list(map(worlds.column, node.children))
    state, parameters = worst_state(columns), list(map(floats, columns))
    if state is not None:
        parameters = [np.where(state == KNOWN, each, 1) for each in parameters]
    return parameters, state


def quantity(family: Family, scores: Floats, parameters: Sequence[Floats]) -> Floats:
    """Each tail is inverted from its own end, since the cdf is 1 to the last digit from a score of 8."""
    with np.errstate(all="ignore"):
        if family.name in UNBOUNDED:
            value = parameters[0] + parameters[1] * scores
            return value if family.name == "normal" else np.exp(np.clip(value, -LARGEST_LOG, LARGEST_LOG))
        tail = special.ndtr(-np.minimum(np.abs(scores), FARTHEST))
        if family.upper_inverse is None:
            return _count(family, scores, tail, parameters)
        value = np.empty(len(scores))
        for rows, inverse in ((scores <= 0, family.inverse), (scores > 0, family.upper_inverse)):
            value[rows] = inverse(tail[rows], *(p if len(p) == 1 else p[rows] for p in parameters))
        # Rounding must not reach an end of the support, where a logarithm or a quotient would fail.
        low, high = family.support(*parameters)
        inside = np.clip(np.nan_to_num(value), np.nextafter(low, high) + 1e-300, np.nextafter(high, low))
        return np.asarray(np.where(low == high, low, inside))


def _count(family: Family, scores: Floats, tail: Floats, parameters: Sequence[Floats]) -> Floats:
    """By a table of the cdf if the parameters are the same in all worlds, and otherwise by bisection."""
    mean, sd = family.moments(*parameters)
    size = np.minimum(np.abs(scores), FARTHEST)
    # Bernstein's inequality puts the count within these bounds.
    reach = size * sd + size**2 / 3 + 1
    low = np.maximum(np.floor(mean - reach), 0) - 1
    high = np.minimum(np.ceil(mean + reach), family.support(*parameters)[1])
    if len(mean) == 1 and high.max() - low.min() < MOST_TABULATED:
        counts = np.arange(low.min() + 1, high.max() + 1)
        from_below = np.searchsorted(family.cdf(counts, *parameters), tail)
        from_above = np.searchsorted(-family.sf(counts, *parameters), -tail)
        return np.asarray(counts.take(np.where(scores > 0, from_above, from_below), mode="clip"))
    for is_upper in (False, True):
        while len(rows := np.flatnonzero((high - low > 1 + high * 1e-15) & ((scores > 0) == is_upper))):
            middle, own = (low[rows] + high[rows]) // 2, [p if len(p) == 1 else p[rows] for p in parameters]
            if is_upper:
                is_enough = family.upper_tail(middle, *own) <= tail[rows]
            else:
                is_enough = family.lower_tail(middle, *own) >= tail[rows]
            high[rows[is_enough]], low[rows[~is_enough]] = middle[is_enough], middle[~is_enough]
    return np.asarray(np.where(sd == 0, mean, high))
