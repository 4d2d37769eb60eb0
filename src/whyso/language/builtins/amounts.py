"""The range checks and remainders that grounding puts around chances, certainties, masses and the like."""

from __future__ import annotations

import math

import numpy as np

from whyso.language.builtins import arrays
from whyso.language.builtins.arrays import Numbers
from whyso.language.builtins.comparisons import ABOVE, BELOW
from whyso.language.builtins.entry import Builtin, Signature
from whyso.language.builtins.numbers import BINARY, quotient_formula
from whyso.language.builtins.smt import Formula, Smt
from whyso.language.errors import Undefined
from whyso.language.functions import AMOUNTS, CHANCE_SLACK, add, less
from whyso.language.types import NUMBER, shown

UNARY = Signature((NUMBER,), NUMBER)
SEVERAL = UNARY._replace(repeats=True)


def _in_range(name: str, noun: str, least: int) -> Builtin:
    """The number itself, which must be from `least` to 1."""

    def meaning(x: float) -> float:
        if not math.isfinite(x) or less(x, least) or less(1, x):
            raise Undefined(f"a {noun} must be from {least} to 1, but this is {shown(x)}")
        return max(least, min(x, 1))

    def array(x: Numbers) -> Numbers:
        outside = arrays.compare(BELOW, x, np.full(1, float(least))) | arrays.compare(ABOVE, x, np.ones(1))
        return np.where(outside, np.nan, np.clip(x, least, 1))

    def formula(smt: Smt, x: Formula) -> Formula:
        smt.require(smt.inside(x, least, 1))
        return x

    return Builtin(name, UNARY, meaning, array=array, marks_undefined=True, formula=formula)


def _remainder(name: str, plural: str) -> Builtin:
    """What some shares leave of 1."""

    def meaning(*shares: float) -> float:
        total = math.fsum(shares)
        if total > 1 + CHANCE_SLACK:
            raise Undefined(f"the {plural} add up to {shown(total)}, which is more than 1")
        return max(0, add(1, -total))

    def array(total: Numbers, *more: Numbers) -> Numbers | None:
        if more:  # NumPy has no sum as exact as `fsum`.
            return None
        return np.where(total > 1 + CHANCE_SLACK, np.nan, np.maximum(arrays.add(np.ones(1), -total), 0))

    def formula(smt: Smt, *shares: Formula) -> Formula:
        left = smt.number("-", "1.0", *shares)
        smt.require(smt.inside(left, -CHANCE_SLACK, None))
        return smt.extreme("max", left, "0.0")

    return Builtin(name, SEVERAL, meaning, array=array, marks_undefined=True, formula=formula)


def _nothing_left(*chances: float) -> float:
    """The remainder of a distribution, which must be 0."""
    total = math.fsum(chances)
    if less(CHANCE_SLACK, abs(total - 1)):
        raise Undefined(f"the chances add up to {shown(total)}, not 1")
    return 0


def _nothing_left_formula(smt: Smt, *chances: Formula) -> Formula:
    smt.require(smt.inside(smt.number("-", "1.0", *chances), -CHANCE_SLACK, CHANCE_SLACK))
    return "0.0"


def _conditional(both: float, given: float) -> float:
    if given == 0:
        raise Undefined('the condition after "given" is impossible')
    return min(1, both / given)


ENTRIES = (
    _in_range("chance", "chance", 0),
    *(_in_range(f"as_{noun}", noun, least) for noun, least in AMOUNTS.items()),
    _remainder("chance_of_none", "chances"),
    _remainder("mass_left", "masses"),
    Builtin("nothing_left", SEVERAL, _nothing_left, formula=_nothing_left_formula),
    Builtin(
        "conditional",
        BINARY,
        _conditional,
        array=lambda both, given: np.where(given == 0, np.nan, np.minimum(both / given, 1)),
        marks_undefined=True,
        formula=lambda smt, both, given: smt.extreme("min", quotient_formula(smt, both, given), "1.0"),
    ),
)
