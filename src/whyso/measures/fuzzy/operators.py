"""Ways to combine and to shade degrees, over columns."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from whyso.measures.fuzzy.shapes import Numbers, ease, unease


def _hamacher_product(a: Numbers, b: Numbers) -> Numbers:
    either = a + b - a * b
    return a * b / np.where(either == 0, 1, either)


def _hamacher_sum(a: Numbers, b: Numbers) -> Numbers:
    # 1 - ab, in a form that keeps its digits when both are near 1.
    not_both = (1 - a) + a * (1 - b)
    return np.where(not_both == 0, 1, (a * (1 - b) + b * (1 - a)) / np.where(not_both == 0, 1, not_both))


CONJUNCTIONS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "min": np.minimum,
    "product": np.multiply,
    "bounded": lambda a, b: np.maximum(a + b - 1, 0),
    "einstein": lambda a, b: a * b / (1 + (1 - a) * (1 - b)),
    "hamacher": _hamacher_product,
}
"""For `and`, and for implication: how a rule's strength cuts its term down."""

DISJUNCTIONS: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "max": np.maximum,
    "sum": np.add,
    "bounded": lambda a, b: np.minimum(a + b, 1),
    "probor": lambda a, b: a + b * (1 - a),
    "einstein": lambda a, b: (a + b) / (1 + a * b),
    "hamacher": _hamacher_sum,
}
"""For `or`, and for aggregation: how the terms of several rules merge."""

HEDGES: dict[str, Callable[[Numbers], Numbers]] = {
    "not": lambda degree: 1 - degree,
    "very": np.square,
    "somewhat": lambda degree: np.sqrt(np.abs(degree)),
    "extremely": ease,
    "seldom": unease,
    "any": np.ones_like,
}
