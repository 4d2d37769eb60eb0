"""Numbers as they behave on paper: comparing, adding and rounding that forgive float noise."""

from __future__ import annotations

import math
from typing import Any

from whyso.language.errors import ErrorKind, Undefined
from whyso.language.types import NUMBER, Value, shown, type_of_value, written
from whyso.language.types.notation import tidy
from whyso.language.types.numbers import TOLERANCE as TOLERANCE

DIGITS = 12
# Rounding forgives float noise, but never so much that it would move a large amount by a visible fraction.
MOST_SLACK = 1e-4
LARGEST = 10**308
CHANCE_SLACK = 1e-3
AMOUNTS = {"certainty": -1, "weight": 0, "degree": 0, "mass": 0, "discount": 0}
"""The least that each may be. The most is 1."""


def as_printed(value: Value) -> Value:
    """A fraction cut to twelve significant digits, which drops float noise."""
    if type(value) is not float:
        return value
    return tidy(float(f"{value:.{DIGITS}g}") if abs(value) < 10**DIGITS else float(round(value)))


def equal(a: Any, b: Any) -> bool:
    """Values of different types are unequal."""
    base = type_of_value(a)
    return (type(a) is type(b) or base is NUMBER is type_of_value(b)) and base.equal(a, b)


def less(a: Any, b: Any) -> bool:
    base = type_of_value(a)
    if base is not type_of_value(b):
        cause = f"{written(a)} cannot be compared with {written(b)}"
        raise Undefined(cause, "", ErrorKind.WRONG_TYPE, (a, b))
    return base.less(a, b)


def add(a: float, b: float) -> float:
    total = a + b
    cancels = type(total) is float and abs(total) <= TOLERANCE * max(abs(a), abs(b))
    return 0 if cancels else tidy(total)


def floor(x: float) -> int:
    return x if isinstance(x, int) else math.floor(x + min(TOLERANCE * abs(x), MOST_SLACK))


def round_half_away(x: float, decimals: int = 0) -> float:
    if type(decimals) is not int or abs(decimals) > 308:
        raise Undefined(f"round needs a whole number of decimals, not {shown(decimals)}")
    scale: int = 10 ** abs(decimals)
    if isinstance(x, int):
        size: float = abs(x) if decimals >= 0 else (abs(x) + scale // 2) // scale * scale
    elif decimals >= 0:
        size = floor(abs(x) * scale + 0.5) / scale
    else:
        size = floor(abs(x) / scale + 0.5) * scale
    return size if x >= 0 else -size
