"""Comparisons: one side gives the type by which the other's words are read."""

from __future__ import annotations

import operator as operators

from whyso.language.checks.levels import by_level
from whyso.language.checks.scope import Scope, Typed
from whyso.language.checks.signatures import applied
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.checks.words import is_truth, quote
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable, branches, is_bare
from whyso.language.source import Span
from whyso.language.types import ANY, EXACT_TEXT, NUMBER, YES_NO, OneOf, Ordered, Text, Type

COMPARISONS = frozenset({"=", "!=", "<", "<=", ">", ">=", "in", "between", "is"})
ORDERS = {"<": operators.lt, "<=": operators.le, ">": operators.gt, ">=": operators.ge}
TESTS = {**ORDERS, "=": operators.eq, "!=": operators.ne}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def resolve_comparison(comparison: Apply, scope: Scope) -> Apply:
    operator, span = comparison.operator, comparison.span
    if operator == "in":
        return _membership(comparison, scope)
    if operator == "between":
        return _range(comparison, scope)
    left, right = comparison.operands
    for side in comparison.operands:
        if type(side) is Apply and side.operator == "no value":
            hint = "write has_value(...), or not has_value(...)"
            raise ModelError("a comparison with no value is always no", span, hint)
    swapped = not _is_value(right, scope.vocabulary) and _right_gives_type(left, right, scope)
    first, second = (right, left) if swapped else (left, right)
    anchor, anchor_type = scope.value(first)
    if anchor_type.levels and (seen := MIRRORED.get(operator, operator) if swapped else operator) in TESTS:
        if found := by_level(seen, TESTS[seen], (anchor, anchor_type), second, span, scope):
            return found
    if operator in ORDERS:
        if _is_by_position(anchor_type):
            return _by_order(
                MIRRORED[operator] if swapped else operator, (anchor, anchor_type), second, span, scope
            )
        other = _bound(second, (anchor, anchor_type), scope)[0]
        return applied(operator, (other, anchor) if swapped else (anchor, other), span, YES_NO)

    if type(anchor) is Constant and is_bare(second):
        # Two fixed values are never worth comparing, so the word is a misspelt name.
        scope.value(second)
    other, other_type = scope.compared(second, anchor_type, first)
    sides = (other, anchor) if swapped else (anchor, other)
    if operator == "=" and (binds(other, anchor_type, scope) or binds(anchor, other_type, scope)):
        return applied("=", sides, span, YES_NO)
    if _ignores_case(anchor_type, other_type):
        same = applied("same_text", sides, span)
        return same if operator == "=" else applied("not", (same,), span)
    return applied(operator, sides, span, YES_NO)


def _ignores_case(one: Type, other: Type = ANY) -> bool:
    return (isinstance(one, Text) or isinstance(other, Text)) and EXACT_TEXT not in (one, other)


def _is_value(side: Expression, vocabulary: Vocabulary) -> bool:
    if type(side) is Atom:
        return not side.arguments and (not vocabulary.is_name(side.name) or is_truth(side))
    if type(side) is Apply:
        return side.operator == "if" and all(_is_value(branch, vocabulary) for branch in branches(side))
    return type(side) is Constant


def _right_gives_type(left: Expression, right: Expression, scope: Scope) -> bool:
    """Where the right side is not a plain value."""
    vocabulary = scope.vocabulary

    def lists(side: Expression, word: Expression) -> bool:
        attribute = vocabulary.named(side)
        if not (attribute and attribute.type.values and is_bare(word)):
            return False
        return vocabulary.listing(attribute.type).find(word.name) is not None

    def has_levels(side: Expression) -> bool:
        return bool((attribute := vocabulary.named(side)) and attribute.type.levels)

    if has_levels(right) and not has_levels(left) and not isinstance(left, Variable):
        return True
    if isinstance(left, Variable):
        return left.name not in scope.variables
    if isinstance(right, Variable):
        # Beside a variable of no known type, an unknown word on the left is a misspelt name.
        return _is_value(left, vocabulary) and (right.name in scope.variables or not is_bare(left))
    if is_bare(left) and not vocabulary.is_name(left.name) and is_bare(right) and not lists(right, left):
        # In `fevr = high`, where `high` happens to be an attribute too, the fault is still on the left.
        attribute = vocabulary.named(right)
        return not attribute or attribute.type is not YES_NO or is_truth(left)
    return _is_value(left, vocabulary) or (lists(right, left) and not lists(left, right))


def binds(side: Expression, found: Type, scope: Scope) -> bool:
    """Whether this is the first `=` that may give a variable its value. If so, it gives the type too."""
    if type(side) is not Variable or side.name in scope.equated:
        return False
    scope.equated.add(side.name)
    if found is not ANY:
        scope.variables.setdefault(side.name, found)
    return True


def _bound(expression: Expression, compared: Typed, scope: Scope) -> Typed:
    """What a number or a date is said to be above or below."""
    anchor, anchor_type = compared
    if anchor_type.base.is_ordered:
        return scope.beside(expression, anchor_type.base, anchor)[0], anchor_type.base
    if anchor_type.base is not ANY:
        raise _unordered(anchor, anchor_type)
    resolved, found = scope.value(expression)
    if not found.base.is_ordered and found.base is not ANY:
        raise _unordered(resolved, found)
    return resolved, found.base


def _is_by_position(declared: Type) -> bool:
    """Whether `<` compares places in the list of values. Listed numbers compare as numbers."""
    return isinstance(declared, Ordered) and declared.base is not NUMBER


def _unordered(expression: Expression, found: Type) -> ModelError:
    hint = (
        'declare it as "ordered", or use in {...}'
        if isinstance(found, OneOf) and found.values
        else "use = or !="
    )
    return ModelError(
        f"{quote(expression)} is {found.description}, which has no order", expression.span, hint
    )


def _by_order(operator: str, compared: Typed, expression: Expression, span: Span, scope: Scope) -> Apply:
    anchor, ordered = compared
    other, other_type = scope.beside(expression, ordered, anchor)
    positions = scope.vocabulary.listing(ordered).positions
    if isinstance(other, Constant):
        limit, holds = positions[other.value], ORDERS[operator]
        members = [
            Constant(value, other.span) for value, position in positions.items() if holds(position, limit)
        ]
        if members:
            return applied("in", (anchor, *members), span)
        return applied(operator, (_rank(anchor, ordered), Constant(limit, other.span)), span)
    in_order = not isinstance(other_type, Ordered) or other_type.values == tuple(
        value for value in ordered.values if value in scope.vocabulary.listing(other_type).positions
    )
    if not in_order or not all(value in positions for value in other_type.values):
        cause = f"{quote(anchor)} and {quote(other)} are not on the same scale"
        raise ModelError(cause, span, "declare both with the same ordered values")
    return applied(operator, (_rank(anchor, ordered), _rank(other, ordered)), span)


def sortable(key: Expression, declared: Type) -> Expression:
    """What to sort by, so that ordered values go by their position."""
    return _rank(key, declared) if _is_by_position(declared) else key


def _rank(expression: Expression, ordered: Type) -> Apply:
    return applied(
        "rank", (expression, *(Constant(value, expression.span) for value in ordered.values)), expression.span
    )


def _membership(comparison: Apply, scope: Scope) -> Apply:
    _, (first, *written), span, _ = comparison
    subject, subject_type = scope.value(first)
    typed = [scope.compared(member, subject_type, first) for member in written]
    members = [member for member, _ in typed]
    alike = all(found == typed[0][1] for _, found in typed)
    if binds(subject, typed[0][1] if alike else ANY, scope) or not _ignores_case(subject_type):
        return applied("in", (subject, *members), span)
    tests = tuple(applied("same_text", (subject, member), span) for member in members)
    return tests[0] if len(tests) == 1 else applied("or", tests, span)


def _range(comparison: Apply, scope: Scope) -> Apply:
    _, (first, low, high), span, _ = comparison
    subject = scope.value(first)
    if subject[1].levels:
        sides = Apply(">=", (first, low), span), Apply("<=", (first, high), span)
        return applied("and", tuple(resolve_comparison(side, scope) for side in sides), span)
    if _is_by_position(subject[1]):
        ends = _by_order(">=", subject, low, span, scope), _by_order("<=", subject, high, span, scope)
        return applied("and", ends, span)
    low, low_type = _bound(low, subject, scope)
    high, high_type = _bound(high, subject if low_type is ANY else (low, low_type), scope)
    binds(subject[0], high_type, scope)
    return applied("between", (subject[0], low, high), span)
