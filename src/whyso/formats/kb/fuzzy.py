"""Fuzzy terms, and the options that say how fuzzy rules combine."""

from __future__ import annotations

from collections.abc import Mapping

from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.expressions import arithmetic, signed_number
from whyso.language.errors import ModelError, suggestion
from whyso.language.fuzzy import CHOICES, OPERATOR_CHOICES, SHAPES
from whyso.language.model import Fuzziness, FuzzyTerm, Operators

FUZZY_OPTIONS = ("term", "range", "clamped", *CHOICES)


def fuzzy_option(cursor: Cursor, so_far: Fuzziness) -> Fuzziness:
    start = cursor.token.start
    if cursor.accept("term"):
        return so_far._replace(terms=(*so_far.terms, _term(cursor)))
    if cursor.accept("clamped"):
        return so_far._replace(clamped=True)
    if cursor.accept("range"):
        low = signed_number(cursor)
        cursor.expect("to", "write range 0 to 10")
        high = signed_number(cursor)
        if low >= high:
            raise ModelError("this range is empty", cursor.span_from(start), "put the lower end first")
        return so_far._replace(range=(low, high))
    option, name = _choice(cursor, CHOICES)
    if option in OPERATOR_CHOICES:
        return so_far._replace(operators=so_far.operators._replace(**{option: name}))
    return so_far._replace(aggregation=name) if option == "aggregation" else so_far._replace(defuzzifier=name)


def operators(cursor: Cursor) -> Operators:
    """What follows `using` at the end of a rule."""
    start = cursor.token.start
    chosen = cursor.separated(lambda _: _choice(cursor, OPERATOR_CHOICES))
    if len(dict(chosen)) < len(chosen):
        raise ModelError("an operator is chosen twice", cursor.span_from(start), "keep one")
    return Operators(**dict(chosen))


def _choice(cursor: Cursor, choices: Mapping[str, tuple[str, ...]]) -> tuple[str, str]:
    if cursor.token.text not in choices:
        raise cursor.unexpected(f"one of {', '.join(choices)}", "write using conjunction product")
    option = cursor.take().text
    names = choices[option]
    if cursor.token.text not in names:
        hint = suggestion(cursor.token.text, names) or f"the choices are {', '.join(names)}"
        raise cursor.unexpected(f"the name of the {option}", hint)
    return option, cursor.take().text


def _term(cursor: Cursor) -> FuzzyTerm:
    name, span = cursor.name("the name of a term")
    cursor.expect("=", f"write term {name} = triangle(0, 5, 10)")
    if cursor.token.text not in SHAPES or cursor.peek().text != "(":
        return FuzzyTerm(name, "", (arithmetic(cursor),), cursor.span_from(span.start))
    shape = cursor.take().text
    cursor.take()
    parameters = cursor.separated(arithmetic)
    cursor.expect(")")
    return FuzzyTerm(name, shape, parameters, cursor.span_from(span.start))
