"""Working out expressions that depend on no case."""

from __future__ import annotations

from whyso.language.builtins import BUILTINS
from whyso.language.errors import ModelError, Undefined
from whyso.language.expressions import Apply, Constant, Expression, arms, is_apply
from whyso.language.rewriting import SHORTHAND, in_core
from whyso.language.types import Value


def constant(expression: Expression, known: tuple[Expression, Value] | None = None) -> Value | None:
    """The value of a resolved expression, or None if it is not fixed. `known` gives one part a value."""
    if known and expression == known[0]:
        return known[1]
    if isinstance(expression, Constant):
        return expression.value
    if not isinstance(expression, Apply):
        return None
    if expression.operator in SHORTHAND:
        return constant(in_core(expression), known)
    if expression.operator == "if":
        for condition, branch in arms(expression):
            if (holds := condition is None or constant(condition, known)) is not False:
                return constant(branch, known) if holds else None
    operands = tuple([constant(operand, known) for operand in expression.operands])
    is_literal = expression.operator in ("[]", "{}")
    for operand, value in zip(expression.operands, operands, strict=True):
        if value is None and not (is_literal and is_apply(operand, "no value")):
            return None
    try:
        return _apply(expression.operator, operands)
    except Undefined as error:
        raise ModelError(str(error), expression.span, "this can never be worked out") from None


def _apply(operator: str, operands: tuple[Value | None, ...]) -> Value | None:
    match operator:
        case "and":
            return all(operands)
        case "or":
            return any(operands)
        case "not":
            return not operands[0]
    return BUILTINS[operator](*operands) if operator in BUILTINS else None


def folded(expression: Expression) -> Expression:
    if type(expression) is Constant:
        return expression
    value = constant(expression)
    return expression if value is None else Constant(value, expression.span)
