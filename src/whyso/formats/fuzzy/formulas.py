"""The arithmetic of a Function term, as a whyso expression. Nothing here runs it."""

from __future__ import annotations

import math

from whyso.formats.fuzzy.spellings import choose
from whyso.formats.fuzzy.tokens import Tokens
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression

TRIGONOMETRY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
OF_ONE = ("abs", "ceil", "exp", "floor", "log", "log10", "round", "sqrt", *TRIGONOMETRY)
FUNCTIONS = {
    **{name: (name, 1) for name in OF_ONE},
    "fabs": ("abs", 1),
    "ln": ("log", 1),
    "min": ("min", 2),
    "max": ("max", 2),
    "pow": ("^", 2),
}
"""For each function, whyso's name and the number of operands."""
HINT = "a formula has numbers, variables, + - * / ^, brackets and functions such as sin(x)"


def read_formula(tokens: Tokens) -> Expression:
    formula = _sum(tokens)
    if tokens.key in ("%", "!", "and", "or"):
        raise ModelError(f'whyso has no operator "{tokens.key}" in a formula', tokens.span, HINT)
    return formula


def _sum(tokens: Tokens) -> Expression:
    first = tokens.span
    terms = [_product(tokens)]
    while tokens.key in ("+", "-"):
        sign = tokens.take()
        term = _product(tokens)
        terms.append(term if sign.text == "+" else Apply("negative", (term,), tokens.since(sign.span)))
    return terms[0] if len(terms) == 1 else Apply("+", tuple(terms), tokens.since(first))


def _product(tokens: Tokens) -> Expression:
    first = tokens.span
    with tokens.nested():
        product = _power(tokens)
        while tokens.key in ("*", "/"):
            tokens.deeper()
            product = Apply(tokens.take().text, (product, _power(tokens)), tokens.since(first))
    return product


def _power(tokens: Tokens) -> Expression:
    first = tokens.span
    if tokens.key in ("+", "-"):
        sign = tokens.take().text
        with tokens.nested():
            operand = _power(tokens)
        return operand if sign == "+" else Apply("negative", (operand,), tokens.since(first))
    base = _operand(tokens)
    if not tokens.accept("^", "**"):
        return base
    with tokens.nested():
        return Apply("^", (base, _power(tokens)), tokens.since(first))


def _operand(tokens: Tokens) -> Expression:
    first = tokens.span
    # Unlike "-", fuzzylite's own sign for a negative binds tighter than a power.
    if tokens.accept("~"):
        with tokens.nested():
            return Apply("negative", (_operand(tokens),), tokens.since(first))
    if tokens.accept("("):
        inside = read_formula(tokens)
        tokens.expect(")", HINT)
        return inside
    if tokens.at_number():
        return tokens.constant()
    name = tokens.name("a number or a variable", HINT)
    if name.text == "pi":
        if tokens.accept("("):
            tokens.expect(")", "pi takes nothing")
        return Constant(math.pi, name.span)
    if not tokens.accept("("):
        return Atom(name.text, (), name.span)
    function, count = choose(name, FUNCTIONS, "function")
    operands = [read_formula(tokens)]
    while tokens.accept(","):
        operands.append(read_formula(tokens))
    tokens.expect(")", HINT)
    if len(operands) != count:
        cause = f"{name.text} takes {count} operand{'s' * (count > 1)}, but has {len(operands)} here"
        raise ModelError(cause, tokens.since(first), "put commas between operands and points in decimals")
    return Apply(function, tuple(operands), tokens.since(first))
