"""The built-in functions of FEEL (DMN 1.5, 10.3.4), as calls of the core's functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from whyso.formats.dmn.feel import intervals
from whyso.formats.dmn.feel.conversions import as_list, conformed, instance_of
from whyso.formats.dmn.feel.operands import (
    Items,
    Operand,
    Range,
    Truth,
    applied,
    computed,
    is_present,
    joined,
    literal,
    negated,
    null,
    opposite,
    truth_of,
)
from whyso.formats.dmn.feel.operators import (
    DURATIONS,
    beside,
    chosen,
    compared,
    equal,
    negative,
    nonzero,
    where,
)
from whyso.formats.dmn.feel.paths import path
from whyso.formats.dmn.feel.types import (
    ANYTHING,
    BUILT_IN_TYPES,
    PLAIN,
    FeelType,
    Kind,
    common_type,
    context_of,
    list_of,
)
from whyso.language.errors import ModelError, Undefined
from whyso.language.source import Span
from whyso.language.types import moments, type_of_value

Build = Callable[..., Operand]
"""From the place of a call and its arguments."""

SCALES = range(-6111, 6177)
# No number of the core has more decimals.
FINEST = 308


class Form(NamedTuple):
    """One way to call a function. Each parameter is written `name`, or `name: type` if it is converted.

    A `?` after the last marks it as one that may be left out or null, and `...` as one that repeats.
    """

    names: tuple[str, ...]
    types: tuple[FeelType, ...]
    mark: str
    build: Build

    def takes(self, count: int) -> bool:
        return count == len(self.names) or (
            bool(self.mark)
            and (count == len(self.names) - 1 if self.mark == "?" else count > len(self.names))
        )


def form(parameters: str, build: Build) -> Form:
    bare = parameters.rstrip("?.")
    pairs = [each.partition(": ") for each in bare.split(", ")]
    types = tuple(BUILT_IN_TYPES[kind or "Any"] for _, _, kind in pairs)
    return Form(tuple(name for name, _, _ in pairs), types, parameters[len(bare) :], build)


def call(
    name: str, forms: Sequence[Form], arguments: Sequence[Operand], names: Sequence[str], span: Span
) -> Operand:
    fitting = (
        each for each in forms if (set(names) <= set(each.names) if names else each.takes(len(arguments)))
    )
    if not (found := next(fitting, None)):
        usages = (f"{name}({', '.join(each.names)}{each.mark})" for each in forms)
        raise ModelError(f"{name} cannot take these arguments", span, f"write {' or '.join(usages)}")
    if names:
        given = dict(zip(names, arguments, strict=True))
        arguments = [given.get(each) or null(span) for each in found.names]
    types = found.types + found.types[-1:] * len(arguments)
    operands = [conformed(each, wanted, each.span) for each, wanted in zip(arguments, types, strict=False)]
    result = found.build(span, *operands)
    if found.mark == "?" and len(operands) == len(found.names):
        return chosen(is_present(arguments[-1], span), result, found.build(span, *operands[:-1]), span)
    return result


def core(name: str, result: Kind | FeelType | None = None) -> Build:
    """A function of the core. Without a `result`, it gives the type of its first operand."""
    return lambda span, *operands: computed(name, result or operands[0].type, span, *operands)


# Numbers


def _rounding(step: Callable[[Span, Operand, Operand], Operand]) -> Build:
    def build(span: Span, n: Operand, scale: Operand | None = None) -> Operand:
        scale = scale or literal(0, span)
        if not isinstance(places := scale.constant, int | float):
            scale = _by_sign("ceil", "floor")(span, scale, literal(0, span))
            is_valid = applied("between", span, scale, SCALES[0], SCALES[-1])
            return step(span, n, where(is_valid, computed("min", Kind.NUMBER, span, scale, FINEST)))
        if int(places) not in SCALES:
            return null(span)
        return n if places > FINEST else step(span, n, literal(int(places), span))

    return build


def _by_sign(below_zero: str, otherwise: str) -> Build:
    def build(span: Span, n: Operand, scale: Operand) -> Operand:
        below, above = (computed(name, Kind.NUMBER, span, n, scale) for name in (below_zero, otherwise))
        return chosen(applied("<", span, n, 0), below, above, span)

    return build


def _half_down(span: Span, n: Operand, scale: Operand) -> Operand:
    neighbours = (applied(name, span, n, scale) for name in ("floor", "ceil"))
    is_tie = applied("=", span, applied("+", span, *neighbours), applied("*", span, 2, n))
    return chosen(is_tie, _by_sign("ceil", "floor")(span, n, scale), NUMERIC["round"](span, n, scale), span)


def _abs(span: Span, n: Operand) -> Operand:
    n = _single(n)
    if n.kind is Kind.NUMBER:
        return computed("abs", Kind.NUMBER, span, n)
    other = negative(n, span)
    return computed("greatest", other.type, span, Items([n, other], span))


def _guarded(name: str, sign: str) -> Build:
    return lambda span, n: computed(name, Kind.NUMBER, span, where(applied(sign, span, n, 0), n))


def _parity(remainder: int) -> Build:
    def build(span: Span, n: Operand) -> Operand:
        rest = applied("mod", span, n, 2)
        return Truth(applied("=", span, rest, remainder), applied("=", span, rest, 1 - remainder))

    return build


# Lists


def _of_list(name: str, result: Kind | FeelType | None = None, operator: str = "") -> list[Form]:
    """It takes a list, or the items themselves. On so many numbers it is the core's `operator`."""

    def build(span: Span, *operands: Operand) -> Operand:
        whole = Items(operands, span) if operands[1:] else as_list(operands[0])
        items = whole.items if isinstance(whole, Items) else ()
        if operator and items[1:] and all(item.kind is Kind.NUMBER for item in items):
            return computed(operator, Kind.NUMBER, span, *items)
        return computed(name, result or whole.type.element, span, whole)

    return [form("list...", build)]


def _concatenate(span: Span, *lists: Operand) -> Operand:
    found = list_of(common_type(each.type.element for each in lists if each.kind is Kind.LIST))
    whole = computed("concatenated", found, span, Items(lists, span))
    return where(joined("and", (is_present(each, span) for each in lists), span), whole)


def _with_item(name: str) -> Build:
    def build(span: Span, whole: Operand, position: Operand, item: Operand) -> Operand:
        return computed(
            name, list_of(common_type([whole.type.element, item.type])), span, whole, position, item
        )

    return build


def _flatten(span: Span, whole: Operand) -> Operand:
    found, seen = whole.type, set()
    while found.kind is Kind.LIST and found not in seen:
        seen.add(found)
        found = found.element
    return computed("flattened", list_of(ANYTHING if found in seen else found), span, whole)


def _index_of(span: Span, whole: Operand, item: Operand) -> Operand:
    return computed(
        "positions", list_of(PLAIN[Kind.NUMBER]), span, whole, beside(item, whole.type.element.kind)
    )


def _list_contains(span: Span, whole: Operand, item: Operand) -> Operand:
    count = computed("length", Kind.NUMBER, span, _index_of(span, whole, item))
    return compared(">", count, literal(0, span), span)


REPLACE_AT = form("list: list, position: number, newItem", _with_item("with_item"))


# Contexts


def _get_value(span: Span, record: Operand, key: Operand) -> Operand:
    if isinstance(key.constant, str):
        return path(record, key.constant, span)
    return computed("field", Kind.ANY, span, record, key)


def _is(span: Span, a: Operand, b: Operand) -> Operand:
    if isinstance(a, Range) or isinstance(b, Range):
        return Truth(equal(a, b, span).holds)
    both_null = joined("and", (negated(is_present(each, span)) for each in (a, b)), span)
    return Truth(joined("or", (applied("identical", span, a, b), both_null), span))


# Dates and times


def _to_text(span: Span, value: Operand) -> Operand:
    return value if value.kind is Kind.STRING else computed("to_text", Kind.STRING, span, value)


def _single(operand: Operand) -> Operand:
    return (
        computed("single", Kind.ANY, operand.span, operand)
        if operand.kind in (Kind.LIST, Kind.ANY)
        else operand
    )


def _from(name: str, result: Kind) -> Build:
    return lambda span, value: computed(name, result, span, _single(value))


def _date(span: Span, value: Operand) -> Operand:
    try:
        day = moments.read_date(value.constant) if isinstance(value.constant, str) else None
    except Undefined as refusal:
        raise ModelError.of([refusal.problem._replace(span=span)]) from None
    return literal(day, span) if day else _from("to_date", Kind.DATE)(span, value)


def _duration(span: Span, text: Operand) -> Operand:
    kind = text.kind if text.kind in DURATIONS else Kind.ANY
    if isinstance(text.constant, str) and (found := moments.read_duration(text.constant)):
        kind = Kind(type_of_value(found).name)
    return _from("to_duration", kind)(span, text)


def at_literal(text: str, span: Span) -> Operand:
    written = literal(text, span)
    if text.lstrip("-").startswith("P"):
        return _duration(span, written)
    if "T" in text.partition("@")[0][1:]:
        return computed("to_date_time", Kind.DATE_TIME, span, written)
    return computed("to_time", Kind.TIME, span, written) if ":" in text else _date(span, written)


def _of_day(name: str, result: Kind) -> list[Form]:
    def build(span: Span, value: Operand) -> Operand:
        if (value := _single(value)).kind is not Kind.DATE:
            is_text = instance_of(value, PLAIN[Kind.STRING], span).holds
            value = where(negated(is_text), computed("to_date", Kind.DATE, span, value))
        return computed(name, result, span, value)

    return [form("date", build)]


NUMERIC = {
    name: core(name, Kind.NUMBER) for name in ("round", "round_even", "floor", "ceil", "exp", "length")
}
SCALED = "n: number, scale: number"
SEARCH = "string: string, match: string"
ENTRY = context_of({"key": PLAIN[Kind.STRING], "value": ANYTHING})

FUNCTIONS: dict[str, list[Form]] = {
    "date": [
        form("from", _date),
        form("year: number, month: number, day: number", core("to_date", Kind.DATE)),
    ],
    "time": [
        form("from", _from("to_time", Kind.TIME)),
        form("hour: number, minute: number, second: number, offset?", core("to_time", Kind.TIME)),
    ],
    "date and time": [
        form("from", _from("to_date_time", Kind.DATE_TIME)),
        form("date, time: time", core("to_date_time", Kind.DATE_TIME)),
    ],
    "duration": [form("from", _duration)],
    "years and months duration": [form("from, to", core("to_months", Kind.MONTHS))],
    "number": [
        form("from: string", core("to_number", Kind.NUMBER)),
        form("from: string, grouping separator, decimal separator", core("to_number", Kind.NUMBER)),
    ],
    "string": [form("from", _to_text)],
    "not": [form("negand: boolean", lambda span, value: opposite(truth_of(value), span))],
    "is": [form("value1, value2", _is)],
    "substring": [
        form("string: string, start position: number, length: number?", core("substring", Kind.STRING))
    ],
    "string length": [form("string: string", NUMERIC["length"])],
    "upper case": [form("string: string", core("upper", Kind.STRING))],
    "lower case": [form("string: string", core("lower", Kind.STRING))],
    "substring before": [form(SEARCH, core("text_before", Kind.STRING))],
    "substring after": [form(SEARCH, core("text_after", Kind.STRING))],
    "contains": [form(SEARCH, core("has_part", Kind.BOOLEAN))],
    "starts with": [form(SEARCH, core("has_prefix", Kind.BOOLEAN))],
    "ends with": [form(SEARCH, core("has_suffix", Kind.BOOLEAN))],
    "matches": [form("input: string, pattern: string, flags: string?", core("matches", Kind.BOOLEAN))],
    "replace": [
        form(
            "input: string, pattern: string, replacement: string, flags: string?",
            core("replaced", Kind.STRING),
        )
    ],
    "split": [form("string: string, delimiter: string", core("split", list_of(PLAIN[Kind.STRING])))],
    "string join": [form("list: list, delimiter: string?", core("joined", Kind.STRING))],
    "list contains": [form("list: list, element", _list_contains)],
    "count": [form("list: list", NUMERIC["length"])],
    "min": _of_list("least", operator="min"),
    "max": _of_list("greatest", operator="max"),
    "sum": _of_list("total", Kind.NUMBER, "+"),
    "mean": _of_list("average", Kind.NUMBER),
    **{name: _of_list(name, Kind.NUMBER) for name in ("product", "median", "stddev")},
    "mode": _of_list("modes", list_of(PLAIN[Kind.NUMBER])),
    "all": _of_list("all_true", Kind.BOOLEAN),
    "any": _of_list("any_true", Kind.BOOLEAN),
    "sublist": [form("list: list, start position: number, length: number?", core("sublist"))],
    "append": [
        form("list, item...", lambda span, to, *items: _concatenate(span, as_list(to), Items(items, span)))
    ],
    "concatenate": [form("list: list...", _concatenate)],
    "union": [form("list: list...", lambda span, *lists: core("distinct")(span, _concatenate(span, *lists)))],
    "insert before": [form("list: list, position: number, newItem", _with_item("inserted"))],
    "remove": [form("list: list, position: number", core("removed"))],
    "reverse": [form("list: list", core("reversed"))],
    "index of": [form("list: list, match", _index_of)],
    "distinct values": [form("list: list", core("distinct"))],
    "flatten": [form("list: list", _flatten)],
    "decimal": [form(SCALED, _rounding(NUMERIC["round_even"]))],
    **{
        name: [form(parameters, _rounding(step)) for parameters in ("n: number", SCALED)]
        for name, step in {
            "floor": NUMERIC["floor"],
            "ceiling": NUMERIC["ceil"],
            "round up": _by_sign("floor", "ceil"),
            "round down": _by_sign("ceil", "floor"),
            "round half up": NUMERIC["round"],
            "round half down": _half_down,
        }.items()
    },
    "abs": [form("n", _abs)],
    "modulo": [
        form(
            "dividend: number, divisor: number",
            lambda span, a, b: computed("mod", Kind.NUMBER, span, a, nonzero(b)),
        )
    ],
    "sqrt": [form("number: number", _guarded("sqrt", ">="))],
    "log": [form("number: number", _guarded("log", ">"))],
    "exp": [form("number: number", NUMERIC["exp"])],
    "odd": [form("number: number", _parity(1))],
    "even": [form("number: number", _parity(0))],
    "day of year": _of_day("day_of_year", Kind.NUMBER),
    "week of year": _of_day("week_of_year", Kind.NUMBER),
    "day of week": _of_day("day_name", Kind.STRING),
    "month of year": _of_day("month_name", Kind.STRING),
    "get value": [form("m: context, key: string", _get_value)],
    "get entries": [form("m: context", core("entries", list_of(ENTRY)))],
    "context": [form("entries: list", core("to_record", Kind.CONTEXT))],
    "context merge": [form("contexts: list", core("merged", Kind.CONTEXT))],
    "context put": [
        form(f"context: context, {key}, value", core("with_field", Kind.CONTEXT))
        for key in ("keys: list", "key: string")
    ],
    **{
        name: [form(", ".join(pair), partial(intervals.related, name)) for pair in intervals.parameters(name)]
        for name in intervals.BY_NAME
    },
}
"""Those that call a function or read FEEL (`sort`, `list replace` and `range`) are in `translator.py`."""
