"""The relations between points and ranges (DMN 1.5, table 78).

An end that is left out of its range lies just inside it, so each relation is a few comparisons of ends.
"""

from __future__ import annotations

from whyso.formats.dmn.feel.operands import Operand, Range, Truth, connected, literal, null
from whyso.formats.dmn.feel.operators import compared
from whyso.language.errors import ModelError
from whyso.language.source import Span

START, END = range(2)
POINT_RANGE, RANGE_POINT = ("point", "range"), ("range", "point")
POINTS, RANGES = ("point1", "point2"), ("range1", "range2")

RELATIONS = {
    ("before", "after"): ([POINTS, POINT_RANGE, RANGE_POINT, RANGES], [(END, "<", START)]),
    ("meets", "met by"): ([RANGES], [(END, "=", START)]),
    ("overlaps",): ([RANGES], [(END, ">=", START), (START, "<=", END)]),
    ("overlaps before", "overlaps after"): (
        [RANGES],
        [(START, "<", START), (END, ">=", START), (END, "<=", END)],
    ),
    ("finishes", "finished by"): ([POINT_RANGE, RANGES], [(END, "=", END), (START, ">=", START)]),
    ("during", "includes"): ([POINT_RANGE, RANGES], [(START, ">=", START), (END, "<=", END)]),
    ("starts", "started by"): ([POINT_RANGE, RANGES], [(START, "=", START), (END, "<=", END)]),
    ("coincides",): ([POINTS, RANGES], [(START, "=", START), (END, "=", END)]),
}
"""For a name and its converse: the operands, and how each end of the first lies to one of the second."""

BY_NAME = {
    name: (bool(place), *entry) for names, entry in RELATIONS.items() for place, name in enumerate(names)
}


def parameters(name: str) -> list[tuple[str, str]]:
    is_converse, forms, _ = BY_NAME[name]
    return [form[::-1] if is_converse and form in (POINT_RANGE, RANGE_POINT) else form for form in forms]


def related(name: str, span: Span, a: Operand, b: Operand) -> Operand:
    is_converse, forms, tests = BY_NAME[name]
    if is_converse:
        a, b = b, a
    if not any(
        [word.startswith("range") for word in form] == [isinstance(x, Range) for x in (a, b)]
        for form in forms
    ):
        return null(span)
    return connected(
        "and", (_lies(_end(a, ours), sign, _end(b, theirs), span) for ours, sign, theirs in tests), span
    )


def _end(operand: Operand, side: int) -> tuple[Operand, int]:
    """The value at an end, and whether the end lies just above it (1), at it (0) or just below it (-1)."""
    if not isinstance(operand, Range):
        return operand, 0
    if operand.operator == "!=" or not (end := operand.ends[side]):
        raise ModelError("a range without two ends is not supported here", operand.span, "write it as [1..5]")
    return end, 0 if operand.includes[side] else (1, -1)[side]


def _lies(a: tuple[Operand, int], sign: str, b: tuple[Operand, int], span: Span) -> Truth:
    if sign == ">=":
        a, sign, b = b, "<=", a
    if sign == "=":
        return connected("and", (literal(a[1] == b[1], span), compared("=", a[0], b[0], span)), span)
    may_tie = a[1] < b[1] or (sign == "<=" and a[1] == b[1])
    return compared("<=" if may_tie else "<", a[0], b[0], span)
