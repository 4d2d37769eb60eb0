"""Whether a value conforms to a type, and the implicit conversions (DMN 1.5, 10.3.2.9)."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.formats.dmn.feel.operands import (
    Items,
    Operand,
    Record,
    Truth,
    applied,
    computed,
    is_present,
    is_value,
    joined,
    may_be_null,
    negated,
    null,
)
from whyso.formats.dmn.feel.operators import beside, first_of, where
from whyso.formats.dmn.feel.syntax import Literal, Tests
from whyso.formats.dmn.feel.types import FeelType, Kind, list_of
from whyso.language.expressions import Constant, Expression
from whyso.language.source import Span


def subsumes(
    wanted: FeelType, found: FeelType, assumed: set[tuple[FeelType, FeelType]] | None = None
) -> bool:
    """Whether every value of the type `found` conforms. Allowed values play no part."""
    assumed = set() if assumed is None else assumed
    if wanted is found or wanted.kind is Kind.ANY or found.kind is Kind.NULL or (wanted, found) in assumed:
        return True
    assumed.add((wanted, found))
    if wanted.kind is not found.kind:
        return False
    if wanted.kind in (Kind.LIST, Kind.RANGE):
        return subsumes(wanted.element, found.element, assumed)
    fields = found.fields or {}
    return all(
        name in fields and subsumes(part, fields[name], assumed)
        for name, part in (wanted.fields or {}).items()
    )


def _shape(wanted: FeelType, span: Span, shapes: dict[FeelType, Expression]) -> Expression:
    """The type as the built-in `of_type` takes it. Where it contains itself, only the kind is tested."""
    if wanted not in shapes:
        shapes[wanted] = Constant(wanted.kind.value, span)
        if wanted.kind is Kind.LIST and wanted.item:
            shapes[wanted] = applied("[]", span, _shape(wanted.item, span, shapes))
        elif wanted.fields:
            pairs = (
                (Constant(name, span), _shape(part, span, shapes)) for name, part in wanted.fields.items()
            )
            shapes[wanted] = applied("{}", span, *(each for pair in pairs for each in pair))
    return shapes[wanted]


def _narrowed(operand: Operand, wanted: FeelType, span: Span) -> Operand:
    """The operand where it conforms, and null elsewhere."""
    if subsumes(wanted, operand.type):
        return operand
    if operand.kind not in (wanted.kind, Kind.ANY) or not is_value(operand):
        return null(span)
    return computed("of_type", _without_allowed(wanted), span, operand, _shape(wanted, span, {}))


def _without_allowed(wanted: FeelType) -> FeelType:
    return FeelType(wanted.kind, wanted.item, wanted.fields)


def listed_values(tests: Tests | None) -> list[object] | None:
    """The values that the tests admit besides null, if they only list some."""
    if tests is None or tests.is_negated or not tests.tests:
        return None
    values = [test.value for test in tests.tests if isinstance(test, Literal)]
    return [value for value in values if value is not None] if len(values) == len(tests.tests) else None


def is_surely_among(operand: Operand, tests: Tests) -> bool:
    """Whether it is null or passes the tests, as its type or its being a constant shows."""
    allowed, listed = operand.type.allowed, listed_values(tests)
    if listed is None:
        return allowed is not None and allowed.span.text == tests.span.text and operand.constant is None
    own: Sequence[object] | None = [True, False] if operand.kind is Kind.BOOLEAN else listed_values(allowed)
    own = own if operand.constant is None else [operand.constant]
    return own is not None and set(map(keyed, own)) <= set(map(keyed, listed))


def keyed(value: object) -> tuple[bool, object]:
    """For comparing values, since Python takes true for 1."""
    return isinstance(value, bool), value


def instance_of(operand: Operand, wanted: FeelType, span: Span) -> Truth:
    if wanted.kind is Kind.NULL:
        return Truth(negated(is_present(operand, span)))
    return Truth(is_present(_narrowed(operand, wanted, span), span))


def as_list(operand: Operand) -> Operand:
    if operand.kind in (Kind.LIST, Kind.NULL):
        return operand
    if not may_be_null(operand):
        return Items([operand], operand.span)
    return computed("to_list", list_of(operand.type), operand.span, operand)


def _as_list_of(operand: Operand, wanted: FeelType, span: Span) -> Operand:
    """A list too may be the one item of the list that is wanted, or have it as its one item."""
    found = _narrowed(as_list(operand), wanted, span)
    if operand.kind not in (Kind.LIST, Kind.ANY) or wanted.element.kind is Kind.ANY or not is_value(operand):
        return found
    others: list[Operand] = []
    if operand.type.element.kind in (Kind.LIST, Kind.ANY):
        others.append(computed("single", Kind.ANY, span, operand))
    if wanted.element.kind is Kind.LIST:
        others.append(where(is_present(operand, span), Items([operand], span)))
    *tried, last = found, *(_narrowed(each, wanted, span) for each in others)
    return first_of([(is_present(each, span), each) for each in tried], last, span)


def conformed(operand: Operand, wanted: FeelType, span: Span) -> Operand:
    """A value becomes a list of one, or the reverse, if it then conforms. What does not conform is null."""
    if subsumes(wanted, operand.type):
        return operand
    operand = beside(operand, wanted.kind)
    if operand.kind is Kind.DATE and wanted.kind is Kind.DATE_TIME:
        return computed("to_date_time", Kind.DATE_TIME, span, operand, applied("to_time", span, operand))
    if isinstance(operand, Record) and wanted.fields and not is_value(operand):
        entries = operand.entries
        if not wanted.fields.keys() <= entries.keys():
            return null(span)
        fits = (
            joined(
                "or",
                (negated(is_present(entries[name], span)), instance_of(entries[name], part, span).holds),
                span,
            )
            for name, part in wanted.fields.items()
        )
        return where(joined("and", fits, span), operand)
    if wanted.kind is Kind.LIST:
        return _as_list_of(operand, wanted, span)
    if isinstance(operand, Items) and len(operand.items) == 1:
        operand = operand.items[0]
    elif operand.kind is Kind.ANY or (operand.kind is Kind.LIST and is_value(operand)):
        operand = computed("single", Kind.ANY, span, operand)
    return _narrowed(operand, wanted, span)
