"""Arithmetic, rounding, and the functions of analysis."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from whyso.language import functions
from whyso.language.builtins.entry import WHOLE, Builtin, Floats, Signature, aggregate
from whyso.language.builtins.smt import Formula, Smt
from whyso.language.types import NUMBER, Approximate, Type
from whyso.language.types.exact import quotient

BINARY = Signature((NUMBER, NUMBER), NUMBER)
# z3 gets a higher power as a free number, since it is slow on long products.
HIGHEST_POWER = 6
MOST_PLACES = 36


def _floor_formula(smt: Smt, x: Formula) -> Formula:
    return smt.number("to_real", f"(to_int {x})")


def quotient_formula(smt: Smt, a: Formula, b: Formula) -> Formula:
    if not smt.fixed(b):
        smt.require(smt.test("distinct", b, "0.0"))
    return smt.number("/", a, b)


def _modulo_formula(smt: Smt, a: Formula, b: Formula) -> Formula:
    return f"(- {a} (* {b} {_floor_formula(smt, quotient_formula(smt, a, b))}))"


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


def _rounding(
    name: str,
    meaning: Callable[..., float],
    to_whole: Callable[[Formula], Formula],
    bare_result: Type | None = None,
) -> Builtin:
    """`to_whole` gives the Int to which a Real is rounded."""

    def formula(smt: Smt, x: Formula, decimals: Formula = "") -> Formula:
        places = smt.fixed(decimals) if decimals else 0
        if type(places) is not int or abs(places) > MOST_PLACES:
            smt.require(smt.test("is_int", decimals))
            return smt.some_number()
        if not places:
            return smt.number("to_real", to_whole(x))
        scale = smt.literal(quotient(10 ** max(places, 0), 10 ** max(-places, 0)))
        return smt.number("/", smt.number("to_real", to_whole(smt.number("*", x, scale))), scale)

    signature = Signature(
        (NUMBER, WHOLE), NUMBER, f"{name}(x) or {name}(x, decimals)", optional=1, bare_result=bare_result
    )
    return Builtin(name, signature, meaning, kernel=name, formula=formula)


def _half_away(x: Formula) -> Formula:
    return f"(ite (>= {x} 0.0) (to_int (+ {x} 0.5)) (- (to_int (- 0.5 {x}))))"


def _half_even(x: Formula) -> Formula:
    above = f"(to_int (+ {x} 0.5))"
    return f"(- {above} (ite (is_int (+ {x} 0.5)) (mod {above} 2) 0))"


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
    return Builtin(
        name,
        signature,
        lambda x: Approximate(meaning(x)),
        array=array,
        floats=Floats.APPROXIMATE,
        marks_undefined=bool(domain),
        formula=formula,
    )


def _sign_changes_at(root: str) -> str:
    """Without this, `check` would suspect a division by zero wherever a rule divides by the result."""
    return f"(=> (>= {{x}} 0.0) (and (= (> {{y}} 0.0) (> {{x}} {root})) (= (= {{y}} 0.0) (= {{x}} {root}))))"


PLUS = Builtin(
    "+",
    BINARY._replace(repeats=True),
    lambda *terms: reduce(functions.add, terms),
    array=lambda *terms: reduce(np.add, terms),
    floats=Floats.ROUNDED,
    on_wholes=np.add,
    formula=lambda smt, *terms: smt.number("+", *terms),
    is_associative=True,
    kernel="add",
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
        kernel="negative",
    ),
    Builtin(
        "*",
        BINARY,
        functions.multiply,
        array=np.multiply,
        floats=Floats.ROUNDED,
        on_wholes=np.multiply,
        formula=lambda smt, a, b: smt.number("*", a, b),
        kernel="multiply",
    ),
    Builtin(
        "/",
        BINARY,
        functions.divide,
        array=np.divide,
        floats=Floats.ROUNDED,
        marks_undefined=True,
        formula=quotient_formula,
        kernel="divide",
    ),
    Builtin("mod", BINARY, functions.modulo, formula=_modulo_formula, kernel="modulo"),
    Builtin(
        "^",
        BINARY,
        functions.power,
        array=np.power,
        floats=Floats.ROUNDED,
        formula=_power_formula,
        kernel="power",
    ),
    Builtin(
        "abs",
        Signature((NUMBER,), NUMBER, "abs(x)"),
        abs,
        array=np.abs,
        on_wholes=np.abs,
        formula=lambda smt, x: smt.extreme("max", x, smt.number("-", x)),
        kernel="abs",
    ),
    _rounding("round", functions.round_half_away, _half_away),
    _rounding("round_even", functions.round_half_even, _half_even),
    _rounding("floor", functions.floor, "(to_int {})".format, WHOLE),
    _rounding("ceil", functions.ceil, "(- (to_int (- {})))".format, WHOLE),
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
