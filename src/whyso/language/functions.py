"""Arithmetic on single numbers: exact on exact operands, and in floats once one is approximate."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from whyso.language.errors import ErrorKind, Undefined
from whyso.language.types import NUMBER, shown, type_of_value, written
from whyso.language.types.exact import Approximate, quotient, ratio_of
from whyso.language.types.exact import as_printed as as_printed
from whyso.language.types.numbers import TOLERANCE as TOLERANCE

# Before it is rounded, an approximate number snaps to a nearby half step, so that float noise cannot tip it.
# That is within SLACK steps plus NOISE of its size (a few units of a float's last bit), up to MOST_SLACK
# steps. With TOLERANCE instead, one in 10,000 amounts near a million would be a penny out.
SLACK, NOISE, MOST_SLACK = 1e-8, 2e-15, 1e-4
LARGEST = 10**308
# A power with more bits than this is too large or has outgrown exactness.
MOST_EXACT_BITS = 1100
# Up to this size it is still worked out in integers, as `math.pow` multiplies the error in its base.
MOST_BITS = 1 << 19
CHANCE_SLACK = 1e-3
AMOUNTS = {"certainty": -1, "weight": 0, "degree": 0, "mass": 0, "discount": 0}
"""The lower bound of each kind of amount that may follow `with`. The upper bound is always 1."""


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
    if type(a) is type(b) is int:
        return a + b
    if type(a) is Approximate or type(b) is Approximate:
        return Approximate(a + b)
    (n, d), (m, e) = ratio_of(a), ratio_of(b)
    return quotient(n * e + m * d, d * e)


def multiply(a: float, b: float) -> float:
    if type(a) is type(b) is int:
        return a * b
    if type(a) is Approximate or type(b) is Approximate:
        return Approximate(a * b)
    (n, d), (m, e) = ratio_of(a), ratio_of(b)
    return quotient(n * m, d * e)


def divide(a: float, b: float) -> float:
    if type(a) is Approximate or type(b) is Approximate:
        return Approximate(a / b)
    (n, d), (m, e) = ratio_of(a), ratio_of(b)
    return quotient(n * e, d * m)


def modulo(a: float, b: float) -> float:
    """The remainder has the sign of `b`."""
    if type(a) is Approximate or type(b) is Approximate:
        multiple = Approximate(b * float(floor(divide(a, b))))
        return Approximate(0.0 if equal(a, multiple) else a - multiple)
    (n, d), (m, e) = ratio_of(a), ratio_of(b)
    return quotient(n * e % (m * d), d * e)


def power(base: float, exponent: float) -> float:
    if type(exponent) is int and type(base) is not Approximate:
        n, d = ratio_of(base)
        common = math.gcd(n, d)
        n, d = (n // common, d // common) if exponent >= 0 else (d // common, n // common)
        bits = (max(abs(n), abs(d)).bit_length() - 1) * abs(exponent)
        if bits <= MOST_EXACT_BITS:
            return quotient(n ** abs(exponent), d ** abs(exponent))
        if bits <= MOST_BITS and math.pow(base, exponent):
            return Approximate(n ** abs(exponent) / d ** abs(exponent))
    return Approximate(math.pow(base, exponent))


def _rounding(name: str, to_whole: Callable[[int, int], int]) -> Callable[..., Any]:
    """`to_whole` takes a numerator and a positive denominator. The result is exact whatever the operand."""

    def rounded(x: float, decimals: int = 0) -> float:
        if type(decimals := as_printed(decimals)) is not int or abs(decimals) > 308:
            raise Undefined(f"{name} needs a whole number of decimals up to 308, not {shown(decimals)}")
        up, down = 10 ** max(decimals, 0), 10 ** max(-decimals, 0)
        n, d = ratio_of(x)
        n, d = n * up, d * down
        if type(x) is Approximate:
            halves = (4 * n + d) // (2 * d)
            miss = abs(2 * n - halves * d) / (2 * d)
            size = min(abs(halves), LARGEST) / 2
            if miss <= min(TOLERANCE * size, SLACK + NOISE * size, MOST_SLACK):
                n, d = halves, 2
        return quotient(to_whole(n, d) * down, up)

    return rounded


def _half_even(n: int, d: int) -> int:
    above, excess = divmod(2 * n + d, 2 * d)
    return above if excess else above - above % 2


floor = _rounding("floor", lambda n, d: n // d)
ceil = _rounding("ceil", lambda n, d: -(-n // d))
round_half_away = _rounding("round", lambda n, d: (2 * abs(n) + d) // (2 * d) * (-1 if n < 0 else 1))
round_half_even = _rounding("round_even", _half_even)
