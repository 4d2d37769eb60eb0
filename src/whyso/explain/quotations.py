"""An expression as its author wrote it, and what it is worked out from."""

from __future__ import annotations

from collections.abc import Iterable

from whyso.ground.backward.goals import filled_in
from whyso.ground.program import Bindings
from whyso.language.expressions import READOUTS, Aggregate, Apply, Atom, Expression, parts


def as_written(expression: Expression, bindings: Bindings) -> str:
    """A table's cell has no text of its own that names the attribute."""
    if isinstance(expression, Apply) and expression.operands:
        first, span = expression.operands[0], expression.span
        while isinstance(first, Apply) and first.operands and first.span == span:
            first = first.operands[0]
        if first.span.end <= span.start and first.span.source is span.source:
            is_comparison = span.text.startswith(("<", ">", "=", "!", "in "))
            cell = filled_in(expression, bindings)
            return f"{filled_in(first, bindings)} {'' if is_comparison else '= '}{cell}"
    return filled_in(expression, bindings)


def denied(condition: Expression, bindings: Bindings) -> str:
    """That a condition fails, without a double negative."""
    text = as_written(condition, bindings)
    if isinstance(condition, Apply) and condition.operator == "not":
        if text.startswith("not "):
            return text.removeprefix("not ")
        if text.count(" not in ") == 1:
            return text.replace(" not in ", " in ")
    return f"not so: {text}"


def leaves(expression: Expression) -> Iterable[Expression]:
    """The attributes, aggregates and readouts that an expression is worked out from, each once."""
    found: dict[str, Expression] = {}
    stack = list(reversed(parts(expression)))
    while stack:
        part = stack.pop()
        if isinstance(part, Atom | Aggregate) or (
            isinstance(part, Apply) and part.operator in (*READOUTS, "and", "or", "not")
        ):
            found.setdefault(part.span.text, part)
        else:
            stack += reversed(parts(part))
    return found.values()
