"""The words of fuzzy rules: the shapes of terms, hedges, operators and defuzzifiers."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import and_, ne
from typing import Any, NamedTuple

HEDGES = ("not", "very", "somewhat", "extremely", "seldom", "any")
CONJUNCTIONS = ("min", "product", "einstein", "bounded", "hamacher")
DISJUNCTIONS = ("max", "probor", "einstein", "bounded", "hamacher", "sum")
OVER_RANGE = ("centroid", "bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum")
WEIGHTED = ("weighted_average", "weighted_sum")

OPERATOR_CHOICES = {"conjunction": CONJUNCTIONS, "disjunction": DISJUNCTIONS, "implication": CONJUNCTIONS}
"""What a rule or an attribute may choose."""
CHOICES = {**OPERATOR_CHOICES, "aggregation": DISJUNCTIONS, "defuzzifier": (*OVER_RANGE, *WEIGHTED)}
"""What an attribute may choose."""


class Shape(NamedTuple):
    parameters: tuple[str, ...]
    """Empty for `points`, which takes any number of x, degree pairs."""
    demand: str
    holds: Callable[..., Any]
    """Whether the parameters meet the demand. It takes numbers or arrays."""
    monotone: bool = False


def _rising(*corners: Any) -> Any:
    return reduce(and_, (left <= right for left, right in pairwise(corners)), True)


def _is_outline(*pairs: Any) -> Any:
    return reduce(and_, (_rising(0, degree, 1) for degree in pairs[1::2]), _rising(*pairs[::2]))


IN_ORDER = "its corners must run from low to high"
SHAPES = {
    "triangle": Shape(("left", "peak", "right"), IN_ORDER, _rising),
    "trapezoid": Shape(("left", "top_left", "top_right", "right"), IN_ORDER, _rising),
    "rectangle": Shape(("left", "right"), IN_ORDER, _rising),
    "ramp": Shape(("start", "end"), "its start and end must differ", ne, True),
    "points": Shape((), "its points must run from low to high, with degrees from 0 to 1", _is_outline),
    "gaussian": Shape(("mean", "sd"), "its sd must be above 0", lambda _, sd: sd > 0),
    "gaussian_product": Shape(
        ("mean1", "sd1", "mean2", "sd2"), "each sd must be above 0", lambda _, a, __, b: (a > 0) & (b > 0)
    ),
    "bell": Shape(
        ("centre", "width", "slope"), "its width and slope must be above 0", lambda _, a, b: (a > 0) & (b > 0)
    ),
    "cosine": Shape(("centre", "width"), "its width must be above 0", lambda _, width: width > 0),
    "spike": Shape(("centre", "width"), "its width must be above 0", lambda _, width: width > 0),
    "s_shape": Shape(("start", "end"), IN_ORDER, _rising, True),
    "z_shape": Shape(("start", "end"), IN_ORDER, _rising, True),
    "pi_shape": Shape(
        ("left", "top_left", "top_right", "right"),
        "each side must run from low to high",
        lambda a, b, c, d: (a <= b) & (c <= d),
    ),
    "concave": Shape(("inflection", "end"), "its inflection and end must differ", ne, True),
    "sigmoid": Shape(("centre", "slope"), "its slope must not be 0", lambda _, slope: slope != 0, True),
    "sigmoid_difference": Shape(
        ("centre1", "slope1", "slope2", "centre2"),
        "neither slope may be 0",
        lambda _, a, b, __: (a != 0) & (b != 0),
    ),
    "sigmoid_product": Shape(
        ("centre1", "slope1", "slope2", "centre2"),
        "neither slope may be 0",
        lambda _, a, b, __: (a != 0) & (b != 0),
    ),
}
