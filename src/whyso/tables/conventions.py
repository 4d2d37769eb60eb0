"""A column's cells parsed together, so that the clear ones settle the ambiguous ones.

One 25/12/2026 shows that 03/04/2026 is in April, and one 2,5 that 1.234 is over a thousand.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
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
    is_for_people,
    is_percentage,
    number_readings,
    pattern,
    plain_number,
    without_percent,
)
from whyso.language.types.numbers import fitting_number, percentage_in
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
FULL_WIDTH = str.maketrans("０１２３４５６７８９．－", "0123456789.-")
ESCAPED_FORMULA = r"'\s*[-=+@]"
TEXT_FORMULA = r"'?=\"([^\"]*)\""
USUAL_MARKS = {",": ".", ";": ","}
"""The decimal mark that usually goes with a delimiter."""
NOT_A_FLAG = 2


class Origin(NamedTuple):
    saved: bool = False
    """The cells come from a file, which may spell any value in a local way."""
    delimiter: str = ""
    is_workbook: bool = False
    is_knowledge: bool = False
    """The file is part of a model, where 20% is 0.2. In a case it might as well stand for 20."""

    @property
    def semicolons(self) -> bool:
        return self.delimiter == ";"


class Evidence:
    """The decimal marks and date orders that some cell could not do without."""

    def __init__(self) -> None:
        self.marks: set[str] = set()
        self.fitting_marks: set[str] = set()
        """Those without which a cell would be a number, but not one of its column's type."""
        self.orders: set[tuple[str, str]] = set()
        """Each with its dates' separator, since 03.04.2026 and 04/25/2026 come from different hands."""
        self.flags: set[int] = set()
        """See `flags_in`."""

    def add(self, other: Evidence) -> None:
        self.marks |= other.marks
        self.fitting_marks |= other.fitting_marks
        self.orders |= other.orders
        self.flags |= other.flags

    def orders_for(self, separator: str) -> set[str]:
        return {order for written, order in self.orders if written == separator}


class ColumnParser:
    """Parses one column. Show it every cell with `survey` before parsing any that `is_ambiguous`."""

    def __init__(self, type: Type, reading: Reading, origin: Origin) -> None:
        self.type = type
        self.options = reading
        self.origin = origin
        self.evidence = Evidence()
        self._reading = reading
        self._mark_in_doubt = False
        self._by_separator: dict[str, Reading] = {}
        self._untyped = type is ANY and origin.saved
        self._numeric = type.notation is NUMBER
        self._takes_percentages = self._numeric and origin.is_knowledge
        self.has_conventions = self._untyped or type.notation is not None

    def is_ambiguous(self, cells: Iterable[object]) -> bool:
        """Whether the rest of the column could change what any of these cells means."""
        return any(self._doubts(cells))

    def is_open(self, cells: Iterable[object], evidence: Evidence) -> bool:
        """Whether one of these cells is ambiguous, and the evidence says nothing about it."""
        mark, separators = self._doubts(cells)
        return (mark and not evidence.marks) or not all(map(evidence.orders_for, separators))

    def survey(self, cells: Iterable[object]) -> None:
        numbers, dates = self._numbers_and_dates(cells)
        marks = self.evidence.marks
        for text in numbers:
            points, commas = text.count("."), text.count(",")
            # A lone mark can speak only for itself, so there is no need to hear from it twice.
            if points + commas > 1 or (points and "." not in marks) or (commas and "," not in marks):
                self._survey_number(text)
        for text in dates:
            if len(found := date_readings(text, self.options.first_year)) == 1:
                self.evidence.orders.add((_separator(text), min(found)))

    def is_uniform(self, cells: Iterable[object]) -> bool:
        """Whether all the texts are numbers or dates. Among remarks, 1,2 says nothing of the decimal mark."""
        texts = (cell.strip() for cell in cells if isinstance(cell, str) and not cell.isdecimal())
        return all(
            not text or text.casefold() in NOTHING or number_readings(text) or date_readings(text, 2000)
            for text in texts
        )

    def settle(self, *elsewhere: Evidence) -> None:
        """Draw conclusions from the survey. Other evidence counts only where all before it is silent."""
        sources = (self.evidence, *elsewhere)
        spelt = next((each.marks for each in sources if each.marks), set())
        fitting = next((each.fitting_marks for each in sources if each.fitting_marks), set())
        marks = spelt or fitting
        reading = self.options
        if reading.decimal is None and len(marks) == 1:
            reading = reading._replace(decimal="." if "." in marks else ",")
        self._reading = reading
        self._mark_in_doubt = reading.decimal is None and (bool(marks) or self.origin.semicolons)
        self._by_separator = {}
        for separator in {written for each in sources for written, _ in each.orders}:
            orders = next(filter(None, (each.orders_for(separator) for each in sources)))
            if reading.date_order is None and len(orders) == 1:
                self._by_separator[separator] = reading._replace(
                    date_order="dmy" if "dmy" in orders else "mdy"
                )

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if it was stated or has been settled."""
        return self._reading.decimal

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
                if isinstance(cell, str) and cell.startswith(("'", "#", "=")):
                    cell = self.unmarked(cell)
                elif self.origin.is_workbook and type(cell) is float and abs(cell) < 1e15:
                    # A spreadsheet shows 15 digits. The rest are the noise of its formulas.
                    cell = float(f"{cell:.15g}")
                values.append(parse(cell, self.type))
            except CaseError as error:
                if not self._means_nothing(cell):
                    errors[len(values)] = error.with_traceback(None)
                values.append(None)
        return values, errors

    def unmarked(self, text: str) -> str:
        """A cell without the marks that keep it text in a spreadsheet, as in `'+ve` and `="00123"`."""
        if text == NO_RESULT and self.origin.saved:
            hint = "open the workbook in a spreadsheet, recalculate it and save it"
            raise CaseError("this formula has no saved result", hint=hint)
        if not self.origin.delimiter:
            return text
        if found := pattern(TEXT_FORMULA).fullmatch(text):
            return str(found[1])
        return text[1:] if pattern(ESCAPED_FORMULA).match(text) else text

    def _parse_typed(self, cell: object, type: Type) -> Value | None:
        if isinstance(cell, str):
            if self._takes_percentages and is_percentage(cell.strip()):
                cell = percentage_in(cell.strip(), lambda digits: self._parse_typed(digits, NUMBER))
            elif self._mark_in_doubt and type.notation is NUMBER:
                text = cell.strip()
                if pattern(MAY_BE_THOUSANDS).search(text) and len(set(number_readings(text).values())) > 1:
                    cell = fitting_number(text, self._reading, type)
            elif self._by_separator and type.notation is DATE:
                return parse_value(cell, type, self._by_separator.get(_separator(cell), self._reading))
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
        text = cell.strip().replace("\r\n", "\n")
        if text in SPREADSHEET_FAULTS:
            raise CaseError(
                f"{text} is a spreadsheet's error, not a value", hint="mend the formula or empty the cell"
            )
        if (
            self._untyped
            and not text.isascii()
            and plain_number(narrow := text.translate(FULL_WIDTH)) is not None
        ):
            text = narrow
        if self._untyped and pattern(MAY_BE_NUMBER_OR_DATE).search(text):
            evident = self._evident_type(text)
            if evident is not type:
                return self._parse_typed(text, evident)
        return parse_value(text, type)

    def _means_nothing(self, cell: object) -> bool:
        return self.origin.saved and isinstance(cell, str) and cell.strip().casefold() in NOTHING

    def _doubts(self, cells: Iterable[object]) -> tuple[bool, set[str]]:
        """Whether a number needs the decimal mark, and the separators of the dates that need an order."""
        numbers, dates = self._numbers_and_dates(cells)
        mark = self.options.decimal is None and any(map(pattern(MAY_BE_THOUSANDS).search, numbers))
        separators: set[str] = set()
        for text in dates if self.options.date_order is None else ():
            if _separator(text) not in separators:
                if len(set(date_readings(text, self.options.first_year).values())) > 1:
                    separators.add(_separator(text))
        return mark, separators

    def _survey_number(self, text: str) -> None:
        readings = number_readings(text)
        if len(readings) == 1:
            self.evidence.marks.update(readings)
        elif self.origin.semicolons or is_for_people(text):
            # 48,500 is no whole number if its comma is a decimal mark.
            if len(fitting := [mark for mark in readings if self.type.admits(readings[mark])]) == 1:
                self.evidence.fitting_marks.update(fitting)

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
            return list(map(without_percent, texts)) if self._takes_percentages else texts, []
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


def settle_together(parsers: Collection[ColumnParser]) -> Evidence:
    """Let each column that has been surveyed draw on the others. Returns what all of them show."""
    shown = Evidence()
    for parser in parsers:
        shown.add(parser.evidence)
    for parser in parsers:
        parser.settle(shown)
    return shown


def _separator(day: str) -> str:
    found = pattern(r"\d([-/. ])").search(day)
    return found[1] if found else ""


def flag(cell: object) -> int | None:
    """0 or 1 for a cell that is that number, `NOT_A_FLAG` for any other with a digit, and otherwise None."""
    text = "" if cell is None else str(cell).strip()
    if found := pattern(r"([01])(?:[.,]0*)?").fullmatch(text):
        return int(found[1])
    return NOT_A_FLAG if pattern(r"\d").search(text) else None


def flags_in(cells: Iterable[object]) -> set[int]:
    """The flags among the cells, as far as the first number that is neither 0 nor 1."""
    found: set[int] = set()
    for each in map(flag, cells):
        if each == NOT_A_FLAG:
            return {NOT_A_FLAG}
        if each is not None:
            found.add(each)
    return found


def distinct(cells: Sequence[object]) -> tuple[list[int], list[object]]:
    """For each cell its place among the distinct cells, and those cells."""
    types = set(map(type, cells))
    # Other mixtures may not be hashable, or hold cells that are equal but mean different things: True and 1.
    if types <= {str, NoneType, int, float, date} or types <= {str, NoneType, bool}:
        found = list(dict.fromkeys(cells))
        places = dict(zip(found, range(len(found)), strict=True))
        return list(map(places.__getitem__, cells)), found
    return list(range(len(cells))), list(cells)
