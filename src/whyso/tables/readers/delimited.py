"""CSV, TSV and other text with a delimiter between cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from whyso.language.errors import CaseError, Error
from whyso.language.limits import Limits
from whyso.language.types.notation import Reading
from whyso.tables.readers.grid import (
    HEADER_WITHIN,
    Dialect,
    Grid,
    Ragged,
    Row,
    find_header,
    in_blocks,
    is_blank,
    names_in,
    without_totals,
)
from whyso.tables.readers.text import TextFile

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
SAMPLE_LINES = 30
SAMPLE_CHARACTERS = 20_000

pieces = re.compile(f"[{DELIMITERS}\"']").split
# Rules, code fences and the end-of-file mark of DOS.
is_ornament = re.compile(r"\W*").fullmatch


def open_grid(path: Path, wanted: Collection[str], reading: Reading, limits: Limits | None) -> Grid:
    file = TextFile(path, reading.encoding, limits)
    delimiter, quote = _dialect(list(islice(file.lines(), HEADER_WITHIN)), wanted, reading.delimiter)
    # Spaces are part of a cell, unless the file sets quoted cells off with them.
    padded = file.has(f" {quote}") and file.has(
        rf"(?m)(?:^|{re.escape(delimiter)}) +{quote}(?!{quote}[^\s{DELIMITERS}])"
    )
    top = list(islice(_records(file, delimiter, quote, padded), HEADER_WITHIN))
    start = find_header([row for _, row in top], wanted)
    if start is None:
        raise Error(f"{path} is empty", hint="its first line should name the columns")
    header = top[start][1]
    while is_blank(header[-1]):
        header.pop()

    def rows() -> Iterator[tuple[int, Row]]:
        width = len(header)
        for line, row in islice(_records(file, delimiter, quote, padded), start + 1, None):
            if len(row) != width or not row[0].strip():
                if all(map(is_blank, row)) or (len(row) == 1 and is_ornament(row[0])):
                    continue
                row = _fitted(row, width, delimiter)
            # Files that were joined end to end repeat their header.
            if row != header or width == 1:
                yield line, row

    names = [name.strip() for name in header]
    place = f"{path}:"
    return Grid(
        names,
        lambda size: in_blocks(without_totals(rows(), place), size),
        place,
        file.last_line,
        file.size,
        delimiter,
        lambda: Dialect(delimiter=delimiter),
    )


def _dialect(lines: list[str], wanted: Collection[str], stated: str | None) -> tuple[str, str]:
    """The delimiter and the quote, judged from the line that has the wanted names and those below it."""
    if stated is not None:
        if len(stated) != 1 or stated in '"\r\n':
            raise Error(f"{stated!r} cannot be a delimiter", hint="give one character, such as ;")
        return stated, '"'
    start = (
        find_header(list(map(pieces, lines)), [piece for name in wanted for piece in pieces(name) if piece])
        or 0
    )
    header = lines[start]
    # Cells can mislead a detector, so it chooses only among the marks that set the most names apart.
    named = {
        mark: names_in([cell.strip(" \"'\r\n") for cell in header.split(mark)], wanted)
        for mark in DELIMITERS
        if mark in header
    }
    marks = [mark for mark in named if named[mark] == max(named.values())] or [NO_DELIMITER]
    if len(marks) == 1 and not header.startswith("'"):
        # There is nothing to choose between, and CleverCSV is slow to import.
        return marks[0], '"'
    from clevercsv import Detector

    sample = "".join(lines[start : start + SAMPLE_LINES])[:SAMPLE_CHARACTERS].replace("\0", "")
    dialect = Detector().detect(sample, delimiters=marks)
    is_single = dialect and dialect.quotechar == "'" and header.rstrip().endswith("'")
    return (dialect and dialect.delimiter) or marks[0], "'" if is_single else '"'


def _records(file: TextFile, delimiter: str, quote: str, padded: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    # Were it not strict, a stray quote would swallow the rows after it.
    reader = csv.reader(
        file.lines(), delimiter=delimiter, quotechar=quote, skipinitialspace=padded, strict=True
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        hint = f"end a quoted cell with {quote} just before the delimiter, and double any {quote} inside it"
        raise Error(f"{file.path}:{line}: cannot tell where a cell ends ({error})", hint=hint) from None


def _fitted(row: list[str], width: int, delimiter: str) -> list[str]:
    """A row of the header's width. Some programs leave off empty cells at the end, and some add them."""
    fitted = row[:width] + [""] * (width - len(row))
    if not all(map(is_blank, row[width:])):
        fitted[-1] = delimiter.join(row[width - 1 :])
        hint = f'put double quotes around a cell that holds "{delimiter}", or name the extra column'
        return Ragged(
            fitted, CaseError(f"this row has {len(row)} cells, but the header has {width}", hint=hint)
        )
    if len(row) == 1 and width > 1:
        hint = f'delete the line if it is a note, or else separate its cells with "{delimiter}"'
        return Ragged(fitted, CaseError(f"this row has 1 cell, but the header has {width}", hint=hint))
    return fitted
