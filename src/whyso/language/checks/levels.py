"""A value of a type with `levels`, where it is compared with a number or used as one."""

from __future__ import annotations

from collections.abc import Callable
from math import isinf

from whyso.language.checks.constants import folded
from whyso.language.checks.scope import Scope, Typed
from whyso.language.checks.signatures import applied
from whyso.language.checks.words import quote
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Apply, Constant, Expression, is_bare
from whyso.language.functions import add, divide
from whyso.language.source import Span
from whyso.language.types import NUMBER, YES_NO, Type, shown
from whyso.language.types.levels import intervals, level_text

BY_TABLE = "give each value its number with a table"


def as_number(expression: Expression, declared: Type, is_averaged: bool = False) -> Apply:
    """An interval has no one number. Only where it `is_averaged` does its middle stand for it."""
    span, spans = expression.span, intervals(declared.levels, len(declared.values))
    if len(declared.levels) > len(spans) and not is_averaged:
        cause = f"{quote(expression)} is one of some intervals, but a number is needed here"
        raise ModelError(cause, span, f"write expected({quote(expression)}), or {BY_TABLE}")
    if any(map(isinf, declared.levels)):
        raise ModelError(f"an interval of {quote(expression)} has no end, and so no middle", span, BY_TABLE)
    arms: list[Expression] = []
    for value, (low, high) in zip(declared.values, spans, strict=True):
        middle = low if low == high else divide(add(low, high), 2)
        arms += applied("=", (expression, Constant(value, span)), span), Constant(middle, span)
    return Apply("if", (*arms, applied("no value", (), span)), span, NUMBER)


def by_level(
    operator: str,
    holds: Callable[[float, float], bool],
    compared: Typed,
    other: Expression,
    span: Span,
    scope: Scope,
) -> Apply | None:
    """The comparison with a number. None if the other side is not one, but a value by its name."""
    subject, declared = compared
    listing, is_equality = scope.vocabulary.listing(declared), operator in ("=", "!=")
    if is_bare(other) and (listing.find(other.name) or not scope.vocabulary.is_name(other.name)):
        return None
    if isinstance(other, Constant) and is_equality and listing.find(other.value) is not None:
        return None
    number, found = scope.value(other)
    if found.levels and not is_equality:
        number = as_number(number, found)
    elif found.base is not NUMBER:
        return None
    number = folded(number)
    if not (isinstance(number, Constant) and isinstance(bound := number.value, int | float)):
        return applied(operator, (as_number(subject, declared), number), span)
    members = []
    for value, (low, high) in zip(
        listing.values, intervals(declared.levels, len(listing.values)), strict=True
    ):
        if low < bound < high or (is_equality and low == bound < high):
            cause = f"{quote(subject)} cannot be compared with {shown(bound)}, which is inside {shown(value)}"
            hint = f"use < or >= with one of its bounds: {listed(map(level_text, declared.levels))}"
            raise ModelError(cause, number.span, hint)
        # Every number inside an interval is on the same side of the bound.
        if holds(high if high > bound else low, bound):
            members.append(Constant(value, number.span))
    return (
        applied("in", (subject, *members), span)
        if members
        else Apply("not", (Constant(True, span),), span, YES_NO)
    )
