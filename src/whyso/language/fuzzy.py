"""The words of fuzzy rules: the shapes of terms, hedges, operators and defuzzifiers."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import and_, gt, le, ne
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


Comparison = tuple[Any, Callable[[Any, Any], Any], Any]


class Shape(NamedTuple):
    parameters: tuple[str, ...]
    """Empty for `points`, which takes any number of x, degree pairs."""
    demand: str
    comparisons: Callable[..., list[Comparison]]
    """The demand as comparisons of the parameters, which may be numbers, arrays or formulas."""
    monotone: bool = False

    def holds(self, *parameters: Any) -> Any:
        """Whether numbers, or each row of some arrays, meet the demand."""
        return reduce(and_, (test(left, right) for left, test, right in self.comparisons(*parameters)))


def _rising(*corners: Any) -> list[Comparison]:
    return [(left, le, right) for left, right in pairwise(corners)]


def _outline(*pairs: Any) -> list[Comparison]:
    return _rising(*pairs[::2]) + [each for degree in pairs[1::2] for each in _rising(0, degree, 1)]


def _different(one: Any, other: Any) -> list[Comparison]:
    return [(one, ne, other)]


def _beside_zero(test: Callable[[Any, Any], Any], *places: int) -> Callable[..., list[Comparison]]:
    return lambda *parameters: [(parameters[place], test, 0) for place in places]


IN_ORDER = "its corners must run from low to high"
TWO_SIGMOIDS = Shape(
    ("centre1", "slope1", "slope2", "centre2"), "neither slope may be 0", _beside_zero(ne, 1, 2)
)
SHAPES = {
    "triangle": Shape(("left", "peak", "right"), IN_ORDER, _rising),
    "trapezoid": Shape(("left", "top_left", "top_right", "right"), IN_ORDER, _rising),
    "rectangle": Shape(("left", "right"), IN_ORDER, _rising),
    "ramp": Shape(("start", "end"), "its start and end must differ", _different, True),
    "points": Shape((), "its points must run from low to high, with degrees from 0 to 1", _outline),
    "gaussian": Shape(("mean", "sd"), "its sd must be above 0", _beside_zero(gt, 1)),
    "gaussian_product": Shape(
        ("mean1", "sd1", "mean2", "sd2"), "each sd must be above 0", _beside_zero(gt, 1, 3)
    ),
    "bell": Shape(
        ("centre", "width", "slope"), "its width and slope must be above 0", _beside_zero(gt, 1, 2)
    ),
    "cosine": Shape(("centre", "width"), "its width must be above 0", _beside_zero(gt, 1)),
    "spike": Shape(("centre", "width"), "its width must be above 0", _beside_zero(gt, 1)),
    "s_shape": Shape(("start", "end"), IN_ORDER, _rising, True),
    "z_shape": Shape(("start", "end"), IN_ORDER, _rising, True),
    "pi_shape": Shape(
        ("left", "top_left", "top_right", "right"),
        "each side must run from low to high",
        lambda a, b, c, d: _rising(a, b) + _rising(c, d),
    ),
    "concave": Shape(("inflection", "end"), "its inflection and end must differ", _different, True),
    "sigmoid": Shape(("centre", "slope"), "its slope must not be 0", _beside_zero(ne, 1), True),
    "sigmoid_difference": TWO_SIGMOIDS,
    "sigmoid_product": TWO_SIGMOIDS,
}
