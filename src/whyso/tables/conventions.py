"""A column's cells parsed together, so that the clear ones settle the ambiguous ones.

One 25/12/2026 shows that 03/04/2026 is in April, and one 2,5 that 1.234 is over a thousand.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date
from types import NoneType
from typing import NamedTuple

from whyso.language.errors import CaseError
from whyso.language.types import ANY, DATE, NUMBER, Text, Type, Value
from whyso.language.types.notation import (
    CURRENCY,
    ISO_DATE,
    Reading,
    date_readings,
    number_readings,
    pattern,
    plain_number,
)
from whyso.language.types.numbers import unclear_number
from whyso.tables.cells import parse_value

# What R, spreadsheets and databases write in place of an empty cell.
NOTHING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", "-", "–", "—"})

SPREADSHEET_FAULTS = frozenset(
    {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}
)

NO_RESULT = "#NO_RESULT!"
"""Stands for a workbook's formula that was saved without being calculated."""

MAY_BE_NUMBER_OR_DATE = rf"\d[-/.,'’\s]+\w|(?:−|{CURRENCY})\d"
MAY_BE_THOUSANDS = r"[.,]\d{3}(?!\d)"


class Origin(NamedTuple):
    saved: bool = False
    """The cells come from a file, which may spell any value in a local way."""
    semicolons: bool = False
    """Semicolons separate the cells, as they do where the decimal mark is a comma."""


class Evidence:
    """The decimal marks and date orders that some cell could not do without."""

    def __init__(self) -> None:
        self.marks: set[str] = set()
        self.orders: set[str] = set()

    def add(self, other: Evidence) -> None:
        self.marks |= other.marks
        self.orders |= other.orders


class ColumnParser:
    """Parses one column. Show it every cell with `survey` before parsing any that `is_ambiguous`."""

    def __init__(self, type: Type, reading: Reading, origin: Origin) -> None:
        self.type = type
        self.options = reading
        self.origin = origin
        self.evidence = Evidence()
        self._reading = reading
        self._mark_in_doubt = False
        self._untyped = type is ANY and origin.saved
        self._numeric = type.notation is NUMBER
        self.has_conventions = self._untyped or type.notation is not None

    def is_ambiguous(self, cells: Iterable[object]) -> bool:
        """Whether the rest of the column could change what any of these cells means."""
        numbers, dates = self._numbers_and_dates(cells)
        if self.options.decimal is None and any(map(pattern(MAY_BE_THOUSANDS).search, numbers)):
            return True
        readings = (date_readings(text, self.options.first_year) for text in dates)
        return self.options.date_order is None and any(len(found) > 1 for found in readings)

    def survey(self, cells: Iterable[object]) -> None:
        numbers, dates = self._numbers_and_dates(cells)
        marks, orders = self.evidence.marks, self.evidence.orders
        for text in numbers:
            points, commas = text.count("."), text.count(",")
            # A lone mark can speak only for itself, so there is no need to hear from it twice.
            if points + commas > 1 or (points and "." not in marks) or (commas and "," not in marks):
                marks.update(self._needed_mark(text))
        for text in dates:
            if len(found := date_readings(text, self.options.first_year)) == 1:
                orders.update(found)

    def settle(self, elsewhere: Evidence | None = None) -> None:
        """Draw conclusions from the survey. Other columns count only where this one says nothing."""
        elsewhere = elsewhere or self.evidence
        marks = self.evidence.marks or elsewhere.marks
        orders = self.evidence.orders or elsewhere.orders
        reading = self.options
        if reading.decimal is None and len(marks) == 1:
            reading = reading._replace(decimal="." if "." in marks else ",")
        if reading.date_order is None and len(orders) == 1:
            reading = reading._replace(date_order="dmy" if "dmy" in orders else "mdy")
        self._reading = reading
        self._mark_in_doubt = reading.decimal is None and (bool(marks) or self.origin.semicolons)

    @property
    def trusts_points(self) -> bool:
        """Whether `1.234` means what it does to a program."""
        return self._reading.decimal != "," and not self._mark_in_doubt

    def parse(self, cells: Sequence[object]) -> tuple[list[Value | None], dict[int, CaseError]]:
        """The value of each cell, and by position the errors of those that have none."""
        is_free = self._untyped or (isinstance(self.type, Text) and self.origin.saved)
        parse = self._parse_free if is_free else self._parse_typed
        values: list[Value | None] = []
        errors: dict[int, CaseError] = {}
        for cell in cells:
            try:
                values.append(parse(cell, self.type))
            except CaseError as error:
                if not self._means_nothing(cell):
                    errors[len(values)] = error.with_traceback(None)
                values.append(None)
        return values, errors

    def _parse_typed(self, cell: object, type: Type) -> Value | None:
        if self._mark_in_doubt and (self._numeric or type is NUMBER) and isinstance(cell, str):
            text = cell.strip()
            if pattern(MAY_BE_THOUSANDS).search(text) and len(set(number_readings(text).values())) > 1:
                raise unclear_number(text, self._reading)
        return parse_value(cell, type, self._reading)

    def _parse_free(self, cell: object, type: Type) -> Value | None:
        """A file's cell where any text would do, so that no declared type catches what is amiss."""
        if not isinstance(cell, str):
            return parse_value(cell, type)
        if cell.isascii() and not type.pattern:
            # Tables of facts are mostly distinct names and serial numbers.
            if cell.isidentifier():
                return cell
            if self._untyped and cell.isdecimal() and cell[0] != "0" and len(cell) < 20:
                return int(cell)
        text = cell.strip()
        if text in SPREADSHEET_FAULTS:
            raise CaseError(
                f"{text} is a spreadsheet's error, not a value", hint="mend the formula or empty the cell"
            )
        if self._untyped and pattern(MAY_BE_NUMBER_OR_DATE).search(text):
            evident = self._evident_type(text)
            if evident is not type:
                return self._parse_typed(text, evident)
        return parse_value(text, type)

    def _means_nothing(self, cell: object) -> bool:
        return self.origin.saved and isinstance(cell, str) and cell.strip().casefold() in NOTHING

    def _needed_mark(self, text: str) -> Iterable[str]:
        readings = number_readings(text)
        if len(readings) == 2 and self.type.whole and self.origin.saved:
            # 48,500 is no whole number if its comma is a decimal mark.
            usual = "," if self.origin.semicolons else "."
            readings = {mark: n for mark, n in readings.items() if mark == usual or isinstance(n, int)}
        return readings if len(readings) == 1 else ()

    def _numbers_and_dates(self, cells: Iterable[object]) -> tuple[list[str], list[str]]:
        """The texts that are read as numbers, and those that are read as dates and are not in ISO form."""
        if not self.has_conventions:
            return [], []
        texts = [
            cell.strip()
            for cell in cells
            if isinstance(cell, str) and not (cell.isdecimal() or cell.isidentifier())
        ]
        if self._numeric:
            return texts, []
        is_iso = pattern(ISO_DATE).fullmatch
        texts = [text for text in texts if not is_iso(text)]
        if not self._untyped:
            return [], texts
        types = {
            text: self._evident_type(text) for text in filter(pattern(MAY_BE_NUMBER_OR_DATE).search, texts)
        }
        return [t for t in types if types[t] is NUMBER], [t for t in types if types[t] is DATE]

    def _evident_type(self, text: str) -> Type:
        """What a cell of a column with no declared type looks like. Codes and times of day stay text."""
        if plain_number(text) is not None:
            return NUMBER
        # Points or plain spaces alone also group the digits of addresses and telephone numbers.
        marked = pattern(rf"[,'’\xa0\u202f−]|{CURRENCY}|\.\d+[-)]").search(text) or (
            self.origin.semicolons and "." in text
        )
        if marked and not pattern(r"0\d|\+").match(text) and number_readings(text):
            return NUMBER
        timed = pattern(r"[1-9]\d?:|:0?[1-9]").search(text)
        return DATE if not timed and date_readings(text, self.options.first_year) else self.type


def distinct(cells: Sequence[object]) -> tuple[list[int], list[object]]:
    """For each cell its place among the distinct cells, and those cells."""
    types = set(map(type, cells))
    # Other mixtures may not be hashable, or hold cells that are equal but mean different things: True and 1.
    if types <= {str, NoneType, int, float, date} or types <= {str, NoneType, bool}:
        found = list(dict.fromkeys(cells))
        places = dict(zip(found, range(len(found)), strict=True))
        return list(map(places.__getitem__, cells)), found
    return list(range(len(cells))), list(cells)
