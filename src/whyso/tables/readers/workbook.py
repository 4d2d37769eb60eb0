"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from whyso.language.errors import Error, listed, suggestion
from whyso.language.limits import Limits, past_limit
from whyso.language.types import tidy
from whyso.language.types.notation import Reading
from whyso.tables.files import MEGABYTE, blocks, open_bytes
from whyso.tables.readers.grid import (
    HEADER_WITHIN,
    Grid,
    Row,
    cell_text,
    find_header,
    in_blocks,
    is_blank,
    names_in,
    without_totals,
)


class Candidate(NamedTuple):
    sheet: CalamineSheet
    header_line: int
    header: Row


def open_grid(path: Path, wanted: Collection[str], reading: Reading, limits: Limits | None) -> Grid:
    with open_bytes(path) as stream:
        content = BytesIO(b"".join(blocks(stream, path, limits)))
    try:
        _check_size(content, path, limits)
        book = CalamineWorkbook.from_filelike(content)
        titles = _sheet_names(book, path, reading.sheet)
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    except (CalamineError, BadZipFile) as error:
        raise Error(
            f"cannot read {path} as a workbook: {error}", hint="save it again, with no password"
        ) from None
    sheet, header_line, header = _best_sheet(sheets, wanted, path)

    def rows() -> Iterator[tuple[int, Row]]:
        return (
            (line, row) for line, row in _rows(sheet) if line > header_line and not all(map(is_blank, row))
        )

    place = f'{path}: sheet "{sheet.name}", row '
    names = [cell_text(cell).strip() for cell in header]
    return Grid(
        names,
        lambda size: in_blocks(without_totals(rows(), place), size),
        place,
        (sheet.end or (0, 0))[0] + 1,
    )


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


def _best_sheet(sheets: list[CalamineSheet], wanted: Collection[str], path: Path) -> Candidate:
    """The sheet whose header has the most wanted names."""
    candidates = []
    for sheet in sheets:
        top = list(islice(_rows(sheet), HEADER_WITHIN))
        place = find_header([row for _, row in top], wanted)
        if place is not None:
            candidates.append(Candidate(sheet, *top[place]))
    if not candidates:
        raise Error(f"{path} is empty", hint="the first row of a sheet should name the columns")
    most = max(names_in(candidate.header, wanted) for candidate in candidates)
    best = [candidate for candidate in candidates if names_in(candidate.header, wanted) == most]
    if len(best) > 1 and (most or not wanted):
        names = listed(f'"{candidate.sheet.name}"' for candidate in best)
        raise Error(
            f"{path} has several sheets that fit: {names}", hint="set the reading option sheet to one"
        )
    return best[0]


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, Row]]:
    if sheet.start is not None:
        rows: Iterator[Row] = sheet.iter_rows(preserve_errors=True)
        for line, row in enumerate(rows, 1):
            yield line, list(map(_plain, row))


def _plain(cell: object) -> object:
    if isinstance(cell, float):
        return tidy(cell)
    # As text, #DIV/0! is refused as it is in a CSV file. By default it would pass for empty.
    return cell.value if isinstance(cell, CellError) else None if cell == "" else cell
