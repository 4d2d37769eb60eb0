"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import struct
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from whyso.language.errors import Error, ErrorKind, listed, suggestion
from whyso.language.limits import Limits, past_limit
from whyso.language.types import tidy
from whyso.language.types.notation import Reading
from whyso.tables.files import MEGABYTE, blocks, open_bytes
from whyso.tables.readers.body import Body
from whyso.tables.readers.grid import (
    HEADER_WITHIN,
    Grid,
    Numbered,
    Row,
    Wanted,
    cell_text,
    find_header,
    in_blocks,
    is_blank,
    names_in,
)
from whyso.tables.readers.markup import Markup, Merge, is_opendocument, read_markup

# What calamine, zipfile, struct and the XML parser raise on a damaged file.
DAMAGE = (
    CalamineError,
    BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
    LookupError,
)


class Candidate(NamedTuple):
    sheet: CalamineSheet
    header: Row


def open_grid(path: Path, wanted: Wanted, reading: Reading, limits: Limits | None) -> Grid:
    with open_bytes(path) as stream:
        content = BytesIO(b"".join(blocks(stream, path, limits)))
    with _as_workbook(path):
        _check_size(content, path, limits)
        book = CalamineWorkbook.from_filelike(content)
        titles = _sheet_names(book, path, reading.sheet)
        knows_merges = not is_opendocument(content)
        sheets = [book.get_sheet_by_name(title, load_merged_cells=knows_merges) for title in titles]
        sheet = _only_sheet(sheets, wanted, path)
        markup = read_markup(content, sheet)
    downwards = [merge._replace(right=merge.left) for merge in markup.merges]
    top = list(takewhile(_is_near_top, _rows(sheet, markup._replace(merges=downwards))))
    start = find_header([row for _, row in top], wanted) or 0
    header_line, header = top[start]
    named = [column for column, cell in enumerate(header, _first_column(sheet)) if not is_blank(cell)]
    merges = [_over_columns(merge, named) for merge in markup.merges]

    def below(merges: list[Merge] = merges) -> Iterator[Numbered]:
        return (each for each in _rows(sheet, markup._replace(merges=merges)) if each[0] > header_line)

    def with_empty() -> Iterator[Numbered]:
        last = header_line
        for line, row in below():
            yield from ((empty, [None] * len(row)) for empty in range(last + 1, line))
            yield (last := line), row

    place = f'{path}: sheet "{sheet.name}", row '
    # A spreadsheet counts a merged cell only once.
    body = Body(top[:start], top[start], below, wanted, place, summed=lambda: below([]))
    empty = {each.name for each in sheets if each.start is None}
    others = [f'"{name}"' for name in book.sheet_names if name != sheet.name and name not in empty]
    notes = []
    if others and reading.sheet is None:
        notes.append(f'{path}: only the sheet "{sheet.name}" was read, and not {listed(others)}.')
    return Grid(
        [cell_text(cell).strip() for cell in header],
        lambda size: in_blocks(body.rows(), size),
        place,
        (sheet.end or (0, 0))[0] + 1,
        notes=lambda: notes + body.notes(),
        first_column=_first_column(sheet),
        blocks_with_empty=lambda size: in_blocks(body.rows(with_empty()), size),
    )


@contextmanager
def _as_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine is an exception whose class cannot be imported.
        if not (isinstance(error, DAMAGE) or type(error).__name__ == "PanicException"):
            raise
        hint = "save it again, with no password"
        raise Error(f"cannot read {path} as a workbook: {error}", hint=hint) from None


def _check_size(content: BytesIO, path: Path, limits: Limits | None) -> None:
    if limits is not None and is_zipfile(content):
        with ZipFile(content) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.file_mb * MEGABYTE:
                raise past_limit("file_mb", f"{path} holds more than {limits.file_mb} MB")
    content.seek(0)


def _sheet_names(book: CalamineWorkbook, path: Path, stated: str | None) -> list[str]:
    if stated is None:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    names = [name for name in book.sheet_names if name.casefold() == stated.casefold()]
    if not names:
        hint = suggestion(stated, book.sheet_names) or f"the sheets are {listed(book.sheet_names)}"
        raise Error(f'{path} has no sheet "{stated}"', hint=hint)
    return names


def _only_sheet(sheets: list[CalamineSheet], wanted: Wanted, path: Path) -> CalamineSheet:
    """The one sheet that could serve. If none could, the nearest, whose lack the caller will report."""
    candidates = []
    for sheet in sheets:
        top = [row for _, row in takewhile(_is_near_top, _rows(sheet, Markup([], {})))]
        if (place := find_header(top, wanted)) is not None:
            candidates.append(Candidate(sheet, top[place]))
    if not candidates:
        raise Error(f"{path} is empty", hint="the first row of a sheet should name the columns")
    needed = [name for name in wanted if wanted[name]]
    fitting = [
        sheet
        for sheet, header in candidates
        if (names_in(header, wanted) or not wanted) and all(names_in(header, [name]) for name in needed)
    ]
    if len(fitting) > 1:
        names = listed(f'"{sheet.name}"' for sheet in fitting)
        hint = "set the reading option sheet to one"
        raise Error(f"{path} has several sheets that fit: {names}", hint=hint, kind=ErrorKind.SEVERAL_SHEETS)
    return fitting[0] if fitting else max(candidates, key=lambda each: names_in(each.header, wanted)).sheet


def _is_near_top(numbered: Numbered) -> bool:
    return numbered[0] <= HEADER_WITHIN


def _first_column(sheet: CalamineSheet) -> int:
    """Rows are given from the first column that has a cell."""
    return sheet.start[1] if sheet.start else 0


def _over_columns(merge: Merge, named: Sequence[int]) -> Merge:
    """A merged cell is the value of each column under it, unless it is a banner across all of them."""
    covered = named[bisect_left(named, merge.left) : bisect_right(named, merge.right)]
    return merge._replace(right=covered[-1] if 0 < len(covered) < len(named) else merge.left)


def _rows(sheet: CalamineSheet, markup: Markup) -> Iterator[Numbered]:
    """The rows that are not empty, as they are shown."""
    if sheet.start is None:
        return
    first = _first_column(sheet)
    waiting = sorted(markup.merges, reverse=True)
    spreading: list[tuple[Merge, object]] = []
    rows: Iterator[Row] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = list(map(_plain, cells))
        for column, text in markup.shown.get(number, {}).items():
            if 0 <= column - first < len(row):
                row[column - first] = text
        while waiting and waiting[-1].top <= number:
            if 0 <= (merge := waiting.pop()).left - first < len(row):
                spreading.append((merge, row[merge.left - first]))
        # A row with no cell of its own is only the lower part of the row above.
        if not all(map(is_blank, row)):
            spreading = [each for each in spreading if each[0].bottom >= number]
            for merge, cell in spreading:
                for position in range(merge.left - first, min(merge.right - first + 1, len(row))):
                    row[position] = cell
            yield number + 1, row


def _plain(cell: object) -> object:
    if isinstance(cell, float):
        return tidy(cell)
    # As text, #DIV/0! is refused as it is in a CSV file. By default it would pass for empty.
    return cell.value if isinstance(cell, CellError) else None if cell == "" else cell
