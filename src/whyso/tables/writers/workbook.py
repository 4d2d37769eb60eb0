"""Excel workbooks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from math import isfinite
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

from xlsxwriter import Workbook  # type: ignore[import-untyped]
from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

from whyso.language.errors import Error
from whyso.language.types import Ratio
from whyso.tables.readers.grid import cell_text
from whyso.tables.writers.fields import Field, Parts, Writer, listed_cells

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767
MOST_DIGITS = 15
# Excel counts days from 1900, and takes that year for a leap year.
FIRST_SAFE_YEAR = 1901
TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
PLAIN_NUMBER = re.compile(r"-?(?P<whole>0|[1-9][0-9]*)(?:(?P<mark>[.,])(?P<places>[0-9]+))?")
OTHER_FORMAT = "write .csv or .parquet instead"


def _check(names: Sequence[str], rows: int) -> None:
    if rows > MOST_ROWS:
        cause = f"an xlsx sheet holds {MOST_ROWS:,} rows under its header, and this table has more"
        raise Error(cause, hint=OTHER_FORMAT)
    if len(names) > MOST_COLUMNS:
        cause = f"an xlsx sheet holds {MOST_COLUMNS:,} columns, and this table has {len(names):,}"
        raise Error(cause, hint=OTHER_FORMAT)


def _write(stream: IO[bytes], fields: Sequence[Field], parts: Parts) -> None:
    with TemporaryDirectory(prefix="whyso-") as folder:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        try:
            with book:
                sheet = _Sheet(book, fields)
                for part in parts:
                    columns = map(listed_cells, part, (field.name for field in fields))
                    for row in zip(*columns, strict=True):
                        sheet.add(row)
        except FileCreateError as error:
            raise error.args[0] from None


class _Digits(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


class _Sheet:
    """Each cell is written by its type, so no text becomes a formula or a link."""

    def __init__(self, book: Any, fields: Sequence[Field]) -> None:
        self._fields = fields
        self._formats = {kind: book.add_format({"num_format": form}) for kind, form in TIME_FORMATS.items()}
        self._places = cache(lambda count: book.add_format({"num_format": f"{0:.{count}f}"}))
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._row = 0
        bold = book.add_format({"bold": True})
        for column, field in enumerate(fields):
            self._sheet.set_column(column, column, min(max(len(field.name) + 2, 18), 50))
            self._write_text(column, field.name, bold)

    def add(self, cells: Sequence[object]) -> None:
        self._row += 1
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if isinstance(cell, str):
                self._write_number_or_text(column, cell)
            elif isinstance(cell, bool):
                self._sheet.write_boolean(self._row, column, cell)
            elif _is_exact_number(cell):
                self._sheet.write_number(self._row, column, _Digits(cast(float, cell)))
            elif type(cell) in TIME_FORMATS and _is_exact_time(cell):
                self._sheet.write_datetime(self._row, column, cell, self._formats[type(cell)])
            else:
                self._write_text(column, cell_text(cell))

    def _write_number_or_text(self, column: int, text: str) -> None:
        """Text becomes a number only if the sheet can show it with the same digits, as it does 1.10."""
        mark = self._fields[column].decimal
        found = PLAIN_NUMBER.fullmatch(text) if mark else None
        if (
            not found
            or found["mark"] not in (mark, None)
            or len(found["whole"] + (found["places"] or "")) > MOST_DIGITS
        ):
            self._write_text(column, text)
        else:
            number = float(text.replace(mark, "."))
            self._sheet.write_number(self._row, column, number, self._places(len(found["places"] or "")))

    def _write_text(self, column: int, text: str, *style: object) -> None:
        write_text(self._sheet, self._row, column, self._fields[column].name, text, *style)


def write_text(sheet: Any, row: int, column: int, heading: str, text: str, *style: object) -> None:
    if len(text) > LONGEST_TEXT:
        place = f'row {row + 1} of the sheet, column "{heading}"'
        raise Error(f"{place}: an xlsx cell holds {LONGEST_TEXT:,} characters at most", hint=OTHER_FORMAT)
    if text.startswith("<r>"):
        # XlsxWriter would take this for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    elif text:
        sheet.write_string(row, column, text, *style)


def _is_exact_number(cell: object) -> bool:
    if isinstance(cell, Ratio):
        return not cell.ends
    if isinstance(cell, Decimal):
        return len(cell.as_tuple().digits) <= MOST_DIGITS
    return (
        isfinite(cell) if isinstance(cell, float) else isinstance(cell, int) and abs(cell) < 10**MOST_DIGITS
    )


def _is_exact_time(cell: object) -> bool:
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", FIRST_SAFE_YEAR) >= FIRST_SAFE_YEAR


XLSX = Writer(_write, _check)
