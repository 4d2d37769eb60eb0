"""Arithmetic, rounding, and the functions of analysis."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from whyso.language.builtins import arrays
from whyso.language.builtins.arrays import Numbers
from whyso.language.builtins.entry import WHOLE, Builtin, Signature, aggregate
from whyso.language.builtins.smt import Formula, Smt
from whyso.language.functions import DIGITS, add, floor, round_half_away
from whyso.language.types import NUMBER

BINARY = Signature((NUMBER, NUMBER), NUMBER)
# z3 gets a higher power as a free number, since it is slow on long products.
HIGHEST_POWER = 6


def _floor_formula(smt: Smt, x: Formula) -> Formula:
    return smt.number("to_real", f"(to_int {x})")


def quotient_formula(smt: Smt, a: Formula, b: Formula) -> Formula:
    if not smt.fixed(b):
        smt.require(smt.test("distinct", b, "0.0"))
    return smt.number("/", a, b)


def _modulo_array(a: Numbers, b: Numbers) -> Numbers:
    return np.where(arrays.whole(a) & arrays.whole(b), np.mod(a, b), arrays.add(a, -b * arrays.floor(a / b)))


def _modulo_formula(smt: Smt, a: Formula, b: Formula) -> Formula:
    return f"(- {a} (* {b} {_floor_formula(smt, quotient_formula(smt, a, b))}))"


def _power(base: float, exponent: float) -> float:
    approximate = math.pow(base, exponent)  # Overflows before the exact power could fill the memory.
    return base**exponent if type(base) is type(exponent) is int and exponent >= 0 else approximate


def _power_formula(smt: Smt, x: Formula, y: Formula) -> Formula:
    exponent = smt.fixed(y)
    if type(exponent) is int and 0 <= exponent <= HIGHEST_POWER:
        return smt.number("*", "1.0", "1.0", *[x] * exponent)
    is_positive = f"(> {x} 0.0)"
    smt.require(
        smt.test("or", is_positive, f"(and (= {x} 0.0) (>= {y} 0.0))", f"(and (< {x} 0.0) (is_int {y}))")
    )
    power = smt.some_number()
    smt.assume(smt.test("=>", is_positive, f"(> {power} 0.0)"))
    return power


def _round_array(x: Numbers, decimals: Numbers | None = None) -> Numbers | None:
    if decimals is not None and (len(decimals) > 1 or decimals[0] not in range(16)):
        return None
    scale = 1.0 if decimals is None else 10.0 ** decimals[0]
    return np.where(arrays.whole(x), x, np.copysign(arrays.floor(np.abs(x) * scale + 0.5) / scale, x) + 0.0)


def _round_formula(smt: Smt, x: Formula, decimals: Formula = "") -> Formula:
    places = smt.fixed(decimals) if decimals else 0
    if type(places) is not int or abs(places) > DIGITS:
        smt.require(smt.test("is_int", decimals))
        return smt.some_number()
    scale = smt.literal(10.0**places)
    up, down = (_floor_formula(smt, f"(+ (* {size} {scale}) 0.5)") for size in (x, f"(- {x})"))
    return smt.number("/", f"(ite (>= {x} 0.0) {up} (- {down}))", scale)


def _analytic(
    meaning: Callable[[float], float],
    array: np.ufunc,
    low: float | None = None,
    high: float | None = None,
    domain: str = "",
    fact: str = "",
) -> Builtin:
    """A function that z3 cannot work out. It is told the range, the domain, and a fact about y = f(x)."""

    def formula(smt: Smt, x: Formula) -> Formula:
        y = smt.some_number(low, high)
        if domain:
            smt.require(domain.format(x=x))
        if fact:
            smt.assume(fact.format(x=x, y=y))
        return y

    name = meaning.__name__
    signature = Signature((NUMBER,), NUMBER, f"{name}(x)")
    return Builtin(name, signature, meaning, array=array, marks_undefined=bool(domain), formula=formula)


def _sign_changes_at(root: str) -> str:
    """Without this, `check` would suspect a division by zero wherever a rule divides by the result."""
    return f"(=> (>= {{x}} 0.0) (and (= (> {{y}} 0.0) (> {{x}} {root})) (= (= {{y}} 0.0) (= {{x}} {root}))))"


PLUS = Builtin(
    "+",
    BINARY._replace(repeats=True),
    lambda *terms: reduce(add, terms),
    array=lambda *terms: reduce(arrays.add, terms),
    on_wholes=np.add,
    formula=lambda smt, *terms: smt.number("+", *terms),
    is_associative=True,
)

ENTRIES = (
    PLUS,
    aggregate("sum_of", PLUS, 0),
    Builtin(
        "negative",
        Signature((NUMBER,), NUMBER),
        lambda x: -x,
        array=lambda x: 0.0 - x,
        on_wholes=np.negative,
        formula=lambda smt, x: smt.number("-", x),
    ),
    Builtin(
        "*",
        BINARY,
        lambda a, b: a * b,
        array=np.multiply,
        on_wholes=np.multiply,
        formula=lambda smt, a, b: smt.number("*", a, b),
    ),
    Builtin(
        "/",
        BINARY,
        lambda a, b: a // b if type(a) is type(b) is int and a % b == 0 else a / b,
        array=np.divide,
        marks_undefined=True,
        formula=quotient_formula,
    ),
    Builtin(
        "mod",
        BINARY,
        lambda a, b: a % b if type(a) is type(b) is int else add(a, -b * floor(a / b)),
        array=_modulo_array,
        marks_undefined=True,
        formula=_modulo_formula,
    ),
    Builtin("^", BINARY, _power, array=np.power, formula=_power_formula),
    Builtin(
        "abs",
        Signature((NUMBER,), NUMBER, "abs(x)"),
        abs,
        array=np.abs,
        on_wholes=np.abs,
        formula=lambda smt, x: smt.extreme("max", x, smt.number("-", x)),
    ),
    Builtin(
        "round",
        Signature((NUMBER, WHOLE), NUMBER, "round(x) or round(x, decimals)", optional=1),
        round_half_away,
        array=_round_array,
        formula=_round_formula,
    ),
    Builtin(
        "floor", Signature((NUMBER,), WHOLE, "floor(x)"), floor, array=arrays.floor, formula=_floor_formula
    ),
    Builtin(
        "ceil",
        Signature((NUMBER,), WHOLE, "ceil(x)"),
        lambda x: -floor(-x),
        array=lambda x: 0.0 - arrays.floor(-x),
        formula=lambda smt, x: smt.number("-", _floor_formula(smt, f"(- {x})")),
    ),
    _analytic(math.sqrt, np.sqrt, low=0, domain="(>= {x} 0.0)", fact=_sign_changes_at("0.0")),
    _analytic(math.exp, np.exp, fact="(> {y} 0.0)"),
    _analytic(math.log, np.log, domain="(> {x} 0.0)", fact=_sign_changes_at("1.0")),
    _analytic(math.log10, np.log10, domain="(> {x} 0.0)", fact=_sign_changes_at("1.0")),
    _analytic(math.sin, np.sin, -1, 1),
    _analytic(math.cos, np.cos, -1, 1),
    _analytic(math.tan, np.tan),
    _analytic(math.asin, np.arcsin, domain="(<= (- 1.0) {x} 1.0)"),
    _analytic(math.acos, np.arccos, domain="(<= (- 1.0) {x} 1.0)"),
    _analytic(math.atan, np.arctan),
    _analytic(math.sinh, np.sinh),
    _analytic(math.cosh, np.cosh, low=1),
    _analytic(math.tanh, np.tanh, -1, 1),
)
