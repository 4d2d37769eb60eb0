"""Comparisons: one side gives the type by which the other's words are read."""

from __future__ import annotations

import operator as operators
from typing import TYPE_CHECKING

from whyso.language.checks.words import describe, is_truth, is_word, quote
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Constant, Expression, Variable
from whyso.language.source import Span
from whyso.language.values import ANY, DATE, NUMBER, Kind, Type

if TYPE_CHECKING:
    from whyso.language.checks.resolver import Resolver, Typed

ORDERS = {"<": operators.lt, "<=": operators.le, ">": operators.gt, ">=": operators.ge}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def resolve_comparison(comparison: Apply, resolver: Resolver) -> Expression:
    operator, operands, span = comparison
    if operator == "in":
        return _membership(comparison, resolver)
    if operator == "between":
        return _range(comparison, resolver)
    left, right = operands
    swapped = _right_gives_type(left, right, resolver)
    first, second = (right, left) if swapped else (left, right)
    anchor, anchor_type = resolver.value(first)
    if operator in ORDERS:
        if anchor_type.kind is Kind.ORDERED and resolver.vocabulary.kind(anchor_type) is not Kind.NUMBER:
            return _by_order(
                MIRRORED[operator] if swapped else operator, (anchor, anchor_type), second, span, resolver
            )
        other = _bound(second, (anchor, anchor_type), resolver)[0]
        return Apply(operator, (other, anchor) if swapped else (anchor, other), span)

    if isinstance(anchor, Constant) and is_word(second):
        # Two fixed values are never worth comparing, so the word is a misspelt name.
        resolver.value(second)
    other, other_type = resolver.beside(second, anchor_type, quote(first))
    sides = (other, anchor) if swapped else (anchor, other)
    if operator == "=" and (_binds(other, anchor_type, resolver) or _binds(anchor, other_type, resolver)):
        return Apply("=", sides, span)
    if Kind.TEXT in (anchor_type.kind, other_type.kind):
        same = Apply("same_text", sides, span)
        return same if operator == "=" else Apply("not", (same,), span)
    return Apply(operator, sides, span)


def _right_gives_type(left: Expression, right: Expression, resolver: Resolver) -> bool:
    vocabulary = resolver.vocabulary

    def is_value(side: Expression) -> bool:
        return isinstance(side, Constant) or (
            is_word(side) and (is_truth(side) or not vocabulary.is_name(side.name))
        )

    def lists(attribute: Expression, word: Expression) -> bool:
        names = vocabulary.names.matches(getattr(attribute, "name", ""))
        declared = vocabulary.attributes[names[0]].type if names else ANY
        return (
            is_word(word)
            and bool(declared.values)
            and vocabulary.listing(declared).find(word.name) is not None
        )

    if is_value(right):
        return False
    if isinstance(left, Variable):
        return left.name not in resolver.variables
    if isinstance(right, Variable):
        # Beside a variable of no known type, an unknown word on the left is a misspelt name.
        return is_value(left) and (right.name in resolver.variables or not is_word(left))
    if is_word(left) and not vocabulary.is_name(left.name) and is_word(right) and not lists(right, left):
        # In `fevr = high`, where `high` happens to be an attribute too, the fault is still on the left.
        names = vocabulary.names.matches(right.name)
        return not names or vocabulary.attributes[names[0]].type.kind is not Kind.YES_NO or is_truth(left)
    return is_value(left) or (lists(right, left) and not lists(left, right))


def _binds(side: Expression, found: Type, resolver: Resolver) -> bool:
    """Whether this is the first `=` that may give a variable its value. If so, it gives the type too."""
    if not isinstance(side, Variable) or side.name in resolver.equated:
        return False
    resolver.equated.add(side.name)
    if found is not ANY:
        resolver.variables.setdefault(side.name, found)
    return True


def _bound(expression: Expression, compared: Typed, resolver: Resolver) -> Typed:
    """What a number or a date is said to be above or below."""
    anchor, anchor_type = compared
    kind = resolver.vocabulary.kind(anchor_type)
    if kind in (Kind.NUMBER, Kind.DATE):
        wanted = NUMBER if kind is Kind.NUMBER else DATE
        return resolver.beside(expression, wanted, quote(anchor))[0], wanted
    if kind is not Kind.ANY:
        raise _unordered(anchor, anchor_type)
    resolved, found = resolver.value(expression)
    kind = resolver.vocabulary.kind(found)
    if kind not in (Kind.NUMBER, Kind.DATE, Kind.ANY):
        raise _unordered(resolved, found)
    return resolved, ANY if kind is Kind.ANY else Type(kind)


def _unordered(expression: Expression, found: Type) -> ModelError:
    hint = (
        'declare it as "ordered", or use in {...}'
        if found.kind is Kind.ONE_OF and found.values
        else "use = or !="
    )
    return ModelError(f"{quote(expression)} is {describe(found)}, which has no order", expression.span, hint)


def _by_order(
    operator: str, compared: Typed, expression: Expression, span: Span, resolver: Resolver
) -> Apply:
    anchor, ordered = compared
    other, other_type = resolver.beside(expression, ordered, quote(anchor))
    positions = resolver.vocabulary.listing(ordered).positions
    if isinstance(other, Constant):
        limit, holds = positions[other.value], ORDERS[operator]
        members = [
            Constant(value, other.span) for value, position in positions.items() if holds(position, limit)
        ]
        if members:
            return Apply("in", (anchor, *members), span)
        return Apply(operator, (_rank(anchor, ordered), Constant(limit, other.span)), span)
    in_order = other_type.kind is not Kind.ORDERED or other_type.values == tuple(
        value for value in ordered.values if value in resolver.vocabulary.listing(other_type).positions
    )
    if not in_order or not all(value in positions for value in other_type.values):
        cause = f"{quote(anchor)} and {quote(other)} are not on the same scale"
        raise ModelError(cause, span, "declare both with the same ordered values")
    return Apply(operator, (_rank(anchor, ordered), _rank(other, ordered)), span)


def _rank(expression: Expression, ordered: Type) -> Apply:
    return Apply(
        "rank", (expression, *(Constant(value, expression.span) for value in ordered.values)), expression.span
    )


def _membership(comparison: Apply, resolver: Resolver) -> Expression:
    _, (first, *written), span = comparison
    subject, subject_type = resolver.value(first)
    owner = quote(first)
    typed = [resolver.beside(member, subject_type, owner) for member in written]
    members = [member for member, _ in typed]
    alike = all(found == typed[0][1] for _, found in typed)
    if _binds(subject, typed[0][1] if alike else ANY, resolver) or subject_type.kind is not Kind.TEXT:
        return Apply("in", (subject, *members), span)
    tests = tuple(Apply("same_text", (subject, member), span) for member in members)
    return tests[0] if len(tests) == 1 else Apply("or", tests, span)


def _range(comparison: Apply, resolver: Resolver) -> Expression:
    _, (first, low, high), span = comparison
    subject = resolver.value(first)
    if subject[1].kind is Kind.ORDERED and resolver.vocabulary.kind(subject[1]) is not Kind.NUMBER:
        ends = _by_order(">=", subject, low, span, resolver), _by_order("<=", subject, high, span, resolver)
        return Apply("and", ends, span)
    low, low_type = _bound(low, subject, resolver)
    high, high_type = _bound(high, subject if low_type is ANY else (low, low_type), resolver)
    _binds(subject[0], high_type, resolver)
    return Apply("between", (subject[0], low, high), span)
