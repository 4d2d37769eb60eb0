"""Shorthand of the language, written out in the core forms that every evaluator knows.

Checked rules keep the shorthand, because explanations quote it and because `X in ...` can give a variable its
values. An evaluator that meets it takes its meaning from here.
"""

from __future__ import annotations

from whyso.language.expressions import Aggregate, Apply, Constant, Expression
from whyso.language.types import NUMBER, YES_NO

SHORTHAND = frozenset({"in", "between", "mean"})


def in_core(shorthand: Apply | Aggregate) -> Apply:
    """The result has the very same operands, so whatever is recorded by their `id` still holds."""

    def test(operator: str, *operands: Expression) -> Apply:
        return Apply(operator, operands, shorthand.span, YES_NO)

    if isinstance(shorthand, Aggregate):
        total, count = (shorthand._replace(function=function) for function in ("sum", "count"))
        has_members = test(">", count, Constant(0, shorthand.span))
        return Apply(
            "/", (total, Apply("when", (has_members, count), shorthand.span, NUMBER)), shorthand.span, NUMBER
        )
    subject, *others = shorthand.operands
    if shorthand.operator == "in":
        return test("or", *(test("=", subject, member) for member in others))
    return test("and", test(">=", subject, others[0]), test("<=", subject, others[1]))
