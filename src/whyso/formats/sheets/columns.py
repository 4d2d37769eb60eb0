"""One column of a decision table's file, turned into the language's own cells and results.

Every value is written out as a literal, so no cell can name an attribute or call a function.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from itertools import product
from typing import Any

from whyso.formats import kb_text
from whyso.formats.sheets.conditions import Condition, ConditionReader, Test, unquoted
from whyso.language.checks.vocabulary import TRUTHS, Listing
from whyso.language.errors import CaseError, Undefined
from whyso.language.types import ANY, DATE, NUMBER, TEXT, Listed, Number, Type, Value, type_of_value, written
from whyso.language.types.base import in_full, quoted
from whyso.language.types.compound import Temporal
from whyso.language.types.notation import (
    Reading,
    date_readings,
    is_percentage,
    number_readings,
    without_percent,
)
from whyso.language.types.numbers import percentage_in
from whyso.tables.conventions import NO_RESULT, SPREADSHEET_FAULTS, ColumnParser, Origin
from whyso.tables.readers.grid import cell_text, is_blank

# A range, although it could be one time with its offset from UTC.
HOURS = re.compile(r"[\d:.]+-[\d:]+")


class SheetColumn:
    """Call `survey` on every column, and settle their parsers together, before `written`."""

    def __init__(self, declared: Type, is_result: bool, reading: Reading, origin: Origin) -> None:
        self.is_result = is_result
        self.declared = declared
        self.reading = reading
        is_quantity = declared.base in (NUMBER, DATE) or declared.is_timed
        self.kind = Number(whole=declared.whole) if declared.base is NUMBER else declared.base
        self.words = Listing(declared) if declared.values and not is_quantity else None
        self.parser = ColumnParser(self.kind if not self.words else TEXT, reading, origin)
        self._reader = ConditionReader(self._is_value, not (self.words or is_quantity))
        self._conditions: dict[str, Condition] = {}

    def survey(self, cells: list[object]) -> None:
        texts = {cell for cell in cells if isinstance(cell, str)}
        self.parser.survey({without_percent(each) for text in texts for each in self._operands(text)})

    def written(self, cell: object) -> str:
        is_stray_date = isinstance(cell, date) and self.kind not in (DATE, ANY)
        if (is_stray_date or isinstance(cell, time | timedelta)) and not self.kind.is_timed:
            hint = "a spreadsheet turns 1-5 into a date: format the cell as text, or write 1 to 5"
            shown = cell_text(cell).removesuffix(" 00:00:00")
            raise CaseError(f"{shown} is a date or a time, but this is not a column of dates", hint=hint)
        if self.is_result:
            if is_blank(cell) or (cell_text(cell).strip() in "-–—" and not self._is_value(str(cell))):
                raise CaseError("this row has no result", hint="fill in that cell, or delete the row")
            return literal(self._value(cell.strip() if isinstance(cell, str) else cell))
        if isinstance(cell, str):
            return self._in_language(self._condition(cell))
        return "any" if cell is None else literal(self._value(cell))

    def _operands(self, text: str) -> Iterator[str]:
        if self.is_result:
            yield text.strip()
            return
        with suppress(CaseError):
            for tests in self._condition(text).alternatives:
                # A lone 1,2 may be a list, so it says nothing of the decimal mark.
                yield from (each for test in tests for each in test.operands if not _may_be_list(test))

    def _condition(self, text: str) -> Condition:
        if text not in self._conditions:
            self._conditions[text] = self._reader.read(self.parser.unmarked(text).strip())
        return self._conditions[text]

    def _is_value(self, text: str) -> bool:
        if self.words:
            return self._word(text) is not None
        if self.kind.is_timed:
            with suppress(CaseError):
                return self.kind.parse(text) is not None and not HOURS.fullmatch(text)
            return False
        # In accounts, 65- and (65) are -65, and 65, is 65. In a condition they are parts of ranges and lists.
        if self.kind is TEXT or (text.endswith(("-", ")", ",")) and not self.is_result):
            return False
        numbers = number_readings(without_percent(text)).values() if self.kind is not DATE else ()
        # Among whole numbers, 1,2 can only be a list.
        is_number = any(isinstance(n, int) or not (self.kind.whole and "," in text) for n in numbers)
        is_listed = self.kind is ANY and re.search(r"\d, \d+, ", text)
        return is_number or (self.kind in (DATE, ANY) and not is_listed and bool(date_readings(text, 2000)))

    def _word(self, text: str) -> Value | None:
        assert self.words is not None
        found = self.words.find(text)
        # Where the values name ranges, `parse` would take 20 for 18-64.
        if found is None and not (
            isinstance(self.declared, Listed) and (self.declared.ranges or self.declared.levels)
        ):
            with suppress(CaseError):
                return self.declared.parse(text)
        return found

    def _value(self, cell: object) -> Value:
        text = cell_text(cell)
        if isinstance(cell, str) and (exact := unquoted(text)) is not None:
            return exact
        if self.words and text != NO_RESULT and text not in SPREADSHEET_FAULTS:
            # The checks refuse a word that is not listed, and suggest the nearest.
            found = self._word(self.parser.unmarked(text))
            return text if found is None else found
        if self.kind is ANY and text.casefold() in TRUTHS:
            return TRUTHS[text.casefold()]
        if self.kind is not TEXT and is_percentage(text) and self._is_value(text):
            return percentage_in(text, self._parsed)
        return self._parsed(cell)

    def _parsed(self, cell: object) -> Value:
        (value,), errors = self.parser.parse([cell])
        if errors or value is None:
            cause = f"{quoted(cell_text(cell))} is not a value"
            raise errors.get(0) or CaseError(cause, hint="write the value itself")
        return value

    def _in_language(self, condition: Condition) -> str:
        alternatives = [[(t.operator, self._values(t)) for t in tests] for tests in condition.alternatives]
        _check_bounds(alternatives, self.declared.values if self.words else ())
        texts = [
            " and ".join(
                f"{'' if sign in ('=', 'to') else sign} {' to '.join(map(literal, values))}".lstrip()
                for sign, values in tests
            )
            for tests in alternatives
        ]
        is_set = len(texts) > 1 and all(tests[0][0] == "=" for tests in alternatives)
        whole = f"{{{', '.join(texts)}}}" if is_set else " or ".join(texts)
        return "not " * condition.is_negated + whole or "any"

    def _values(self, test: Test) -> list[Any]:
        text, is_figure = test.operands[0], self.kind is not TEXT and not self.words
        if is_figure and _may_be_list(test) and self.reading.decimal is None:
            hint = "put a space after each comma of a list; for one number, set the reading option decimal"
            raise CaseError(f"{quoted(text)} could be one number or several", hint=hint)
        if is_figure and re.fullmatch(r".*\d *-|\(.*\d.*\)", text):
            hint = "write a range as 18 to 64 or >= 65, and a negative number as -65"
            raise CaseError(f"{quoted(text)} is not a number or a range", hint=hint)
        if not self.words and test.operator == "=" and text.startswith(("<", ">", "≤", "≥")):
            hint = "compare with a number or a date, or put the cell in quotes if it is a value"
            raise CaseError(f"{quoted(text)} is not a comparison that can be read", hint=hint)
        if self.words and test.operator != "=" and not self.declared.is_ordered:
            raise CaseError(
                "the values of this column have no order", hint='list them, or declare it "ordered"'
            )
        if self.kind.base is NUMBER and re.search(r"\d *[-–<>] *\d", text) and not self._is_value(text):
            hint = "write a range as 18 to 64 or >= 18 and < 65, with no other words"
            raise CaseError(f"{quoted(text)} is not a number or a range", hint=hint)
        return list(map(self._value, test.operands))


def literal(value: Value) -> str:
    if not isinstance(value, str):
        return written(value) if isinstance(value, Temporal) else in_full(value)
    return kb_text.quoted(value)


def _may_be_list(test: Test) -> bool:
    return test.operator == "=" and bool(re.fullmatch(r"\d+(?:,\d+)+", test.operands[0]))


def _is_below(a: Value, b: Value) -> bool:
    try:
        return type_of_value(a).less(a, b)
    except Undefined as refusal:
        raise CaseError.of([refusal.problem]) from None


def _check_bounds(alternatives: list[list[tuple[str, list[Any]]]], order: Sequence[Value]) -> None:
    """Refuse a range that admits nothing, and a list of bounds that admits everything.

    Words are compared by their place in `order`.
    """

    def ends(tests: list[tuple[str, list[Any]]]) -> Iterator[tuple[Any, Any]]:
        lows = [values[0] for sign, values in tests if sign in (">", ">=", "to")]
        highs = [values[-1] for sign, values in tests if sign in ("<", "<=", "to")]
        if order:
            lows, highs = ([order.index(each) for each in side if each in order] for side in (lows, highs))
        return (p for p in product(lows, highs) if type_of_value(p[0]) is type_of_value(p[1]) is not TEXT)

    for tests in alternatives:
        if any(_is_below(high, low) for low, high in ends(tests)):
            raise CaseError("this range ends before it starts", hint="write the lower end first")
    bounds = [tests[0] for tests in alternatives if len(tests) == 1 and tests[0][0] not in ("=", "to")]
    if any(_is_below(low, high) for low, high in ends(bounds)):
        hint = 'a comma means "or"; join the two ends of a range with "and"'
        raise CaseError("these bounds together admit every value", hint=hint)
