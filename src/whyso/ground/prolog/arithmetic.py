"""Arithmetic as in ProbLog: `/` gives a float, `//` rounds down and `round` takes halves to even."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from whyso.ground.backward.chances import network_wanted
from whyso.ground.prolog.unification import BIND_EARLIER, Bindings, Misuse, value_of
from whyso.language.term_text import written_signature, written_term
from whyso.language.terms import DECIMALS, STRING, Compound, LogicTerm, Real, Var, real

# Python refuses to write a whole number of more than 4,300 digits.
MOST_BITS = 13_000
RECURSIVE_DEPTH = 20
CANCELLING = frozenset({"+", "-", "sin", "cos", "tan", "log", "float_fractional_part"})
"""A tiny result of one of these is mostly rounding error, as in 1 - 0.9 - 0.1."""
CONSTANTS = {"pi": math.pi, "e": math.e, "epsilon": math.ulp(1), "inf": math.inf, "nan": math.nan}


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is type(exponent) is int and exponent >= 0:
        if abs(base) > 1 and exponent * math.log2(abs(base)) > MOST_BITS:
            raise OverflowError
        return base**exponent
    return math.pow(base, exponent)


def _multiply(left: Any, right: Any) -> Any:
    product = left * right
    if type(product) is int and product.bit_length() > MOST_BITS:
        raise OverflowError
    return product


def _shift(number: int, bits: int) -> int:
    if bits > MOST_BITS:
        raise OverflowError
    return number << bits


_FROM_MATH = (
    "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
    " lgamma gamma erf erfc floor"
)
UNARY: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "-": operator.neg,
    "+": operator.pos,
    "\\": operator.invert,
    "abs": abs,
    "ceiling": math.ceil,
    "round": round,
    "integer": int,
    "truncate": int,
    "float": float,
    "float_integer_part": int,
    "float_fractional_part": lambda x: x - int(x),
    "sign": lambda x: (x > 0) - (x < 0),
}
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _multiply,
    "/": operator.truediv,
    **dict.fromkeys(("//", "div"), operator.floordiv),
    **dict.fromkeys(("mod", "rem"), operator.mod),
    **dict.fromkeys(("^", "**"), _power),
    **dict.fromkeys(("xor", "#", "><"), operator.xor),
    **dict.fromkeys(("atan", "atan2"), math.atan2),
    "exp": math.pow,
    "min": min,
    "max": max,
    "/\\": operator.and_,
    "\\/": operator.or_,
    "<<": _shift,
    ">>": operator.rshift,
}


def evaluate(term: LogicTerm, bindings: Bindings) -> int | float:
    try:
        number: int | float = _evaluate(term, bindings)
    except ZeroDivisionError:
        raise Misuse("division by zero", "add a condition before it that rules this out") from None
    except OverflowError:
        raise Misuse("the result is too large", "look for a runaway recursion") from None
    except (ValueError, TypeError):
        raise Misuse("a function is not defined for its argument here", "add a condition before it") from None
    return number


def _evaluate(term: LogicTerm, bindings: Bindings, depth: int = 0) -> Any:
    if type(term) is Var:
        term = value_of(term, bindings)
    if type(term) is int:
        return term
    if type(term) is not Compound:
        return _number(term)
    if len(term.arguments) == 2 and depth < RECURSIVE_DEPTH and (function := BINARY.get(term.name)):
        left, right = term.arguments
        return function(_evaluate(left, bindings, depth + 1), _evaluate(right, bindings, depth + 1))
    return _evaluate_deep(term, bindings)


def _evaluate_deep(expression: Compound, bindings: Bindings) -> int | float:
    """Slower, with a stack of its own: a sum that a recursion builds is as deep as it is long."""
    numbers: list[int | float] = []
    stack: list[LogicTerm | tuple[Callable[..., Any], int]] = [expression]
    while stack:
        part = stack.pop()
        if isinstance(part, tuple):
            function, arity = part
            numbers[-arity:] = [function(*numbers[-arity:])]
        elif type(term := value_of(part, bindings)) is Compound and term.name != STRING:
            stack += [(_function(term), len(term.arguments)), *term.arguments[::-1]]
        else:
            numbers.append(_number(term))
    return numbers[0]


def _function(term: Compound) -> Callable[..., Any]:
    name, arity = term.name, len(term.arguments)
    function = BINARY.get(name) if arity == 2 else UNARY.get(name) if arity == 1 else None
    if function:
        return function
    if name == "t":
        raise Misuse(
            "t(...) marks a chance that is still to be learned",
            "give it a number, or run whyso learn parameters",
        )
    if name == "nn":
        raise Misuse(*network_wanted(term.arguments[0]))
    raise Misuse(f"{written_signature((name, arity))} is not an arithmetic function", "check its name")


def _number(term: LogicTerm) -> int | float:
    if type(term) is int:
        return term
    if type(term) is Real:
        return float(term)
    if type(term) is Var:
        raise Misuse("arithmetic needs a number, but a variable is still unbound", BIND_EARLIER)
    if isinstance(term, str) and term in CONSTANTS:
        return CONSTANTS[term]
    raise Misuse(f"{written_term(term)} is not a number", "check what is passed here; @< compares any terms")


def result_of(expression: LogicTerm, bindings: Bindings) -> LogicTerm:
    """What `is` gives."""
    expression = value_of(expression, bindings)
    number = evaluate(expression, bindings)
    if isinstance(number, int):
        if number.bit_length() > MOST_BITS:
            raise Misuse("the result is too large", "look for a runaway recursion")
        return number
    cancels = type(expression) is Compound and expression.name in CANCELLING
    return real(round(number, DECIMALS) if cancels else number)
