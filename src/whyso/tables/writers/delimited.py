"""CSV, TSV and other text with a delimiter between cells."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from whyso.language.errors import Error
from whyso.tables.readers import Dialect
from whyso.tables.readers.bulk import Cells
from whyso.tables.readers.reader import table_suffix
from whyso.tables.writers.fields import Field, Parts, Writer, as_text

FORMULA = r"^\s*[=+\-@]\s*\S"
# Such as -5, -1.234,50 €, -$3, -2e-7 and -4 kg. None of them has an operator, a call or a cell's address.
SIGNED_NUMBER = r"^\s*[+\-]\p{Sc}?[\d\s.,'’]*([eE][+\-]?\d+|\d\s\p{L}{1,3}\.?)?[%\p{Sc}]?\s*$"
FRACTION = r"^(-?[0-9]+)\.([0-9]+(?:[eE][-+]?[0-9]+)?)$"


def writer(dialect: Dialect) -> Writer:
    return Writer(partial(_write, dialect=dialect))


def dialect_for(path: Path, source: Path | None, saved: Dialect | None) -> Dialect:
    """That of the table that the rows come from, but with the delimiter that the output's suffix names."""
    suffix = table_suffix(path)
    # A device such as /dev/stdout has no suffix.
    if source is None or saved is None or not suffix:
        return Dialect(delimiter="\t" if suffix == ".tsv" else ",")
    delimiter = saved.delimiter
    if suffix == ".tsv":
        delimiter = "\t"
    elif (delimiter == "\t" and suffix == ".csv" != table_suffix(source)) or not delimiter.isascii():
        delimiter = ","
    if delimiter != saved.delimiter:
        note = f"{path} has {delimiter!r} between its cells, where {source} has {saved.delimiter!r}"
        warnings.warn(note, stacklevel=1)
    return saved._replace(delimiter=delimiter)


def _write(stream: IO[bytes], fields: Sequence[Field], parts: Parts, dialect: Dialect) -> None:
    if dialect.has_bom:
        stream.write("\ufeff".encode(dialect.encoding))
    escaped = 0
    # As a row, the header may repeat a name.
    header: Sequence[Cells] = [[field.name or None] for field in fields]
    for part in chain([header], parts):
        columns = {}
        for place, (cells, field) in enumerate(zip(part, fields, strict=True)):
            texts = as_text(cells, field.name)
            is_number = isinstance(cells, pl.Series) and cells.dtype.is_numeric()
            if dialect.decimal != "." and (is_number or field.decimal == ".") and part is not header:
                texts = texts.str.replace(FRACTION, f"${{1}}{dialect.decimal}${{2}}")
            if field.escapes_formulas and not is_number and (runs := texts.str.contains(FORMULA)).any():
                runs &= ~texts.str.contains(SIGNED_NUMBER)
                escaped += int(runs.sum())
                texts = ("'" + texts).zip_with(runs, texts)
            columns[str(place)] = texts
        # Polars would report a closed pipe as an error of its own.
        text = pl.DataFrame(columns).write_csv(
            include_header=False, separator=dialect.delimiter, line_terminator=dialect.line_end
        )
        stream.write(_encoded(text, dialect.encoding))
    if escaped:
        counted = "1 cell" if escaped == 1 else f"{escaped:,} cells"
        note = f"the CSV has ' in front of {counted} that a spreadsheet would run; in .xlsx no cell changes"
        warnings.warn(note, stacklevel=1)


def _encoded(text: str, encoding: str) -> bytes:
    with suppress(UnicodeEncodeError):
        data = text.encode(encoding)
        # Some codecs put a like character for one that they lack, as Shift JIS does for the yen sign.
        if encoding.startswith("utf") or data.decode(encoding) == text:
            return data
    lacking = min(each for each in set(text) if each.encode(encoding, "ignore").decode(encoding) != each)
    cause = f'the answers hold "{lacking}", which the table\'s encoding ({encoding}) does not have'
    raise Error(cause, hint="write .xlsx, or save the table as UTF-8")
