"""CSV and TSV, in UTF-8."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import IO

import polars as pl

from whyso.tables.readers.bulk import Cells
from whyso.tables.writers.fields import Field, Parts, Writer, as_text

FORMULA = r"^\s*[=+\-@]\s*\S"
SIGNED_NUMBER = r"^\s*[+\-][\d\s.,]*([eE][+\-]?\d+)?%?$"


def _write(stream: IO[bytes], fields: Sequence[Field], parts: Parts, delimiter: str) -> None:
    def write_rows(part: Sequence[Cells]) -> None:
        texts = {str(place): _text(cells, fields[place]) for place, cells in enumerate(part)}
        # Polars would report a closed pipe as an error of its own.
        stream.write(pl.DataFrame(texts).write_csv(include_header=False, separator=delimiter).encode())

    # As a row, the header may repeat a name.
    write_rows([[field.name or None] for field in fields])
    for part in parts:
        write_rows(part)


def _text(cells: Cells, field: Field) -> pl.Series:
    texts = as_text(cells)
    if not field.escapes_formulas or (isinstance(cells, pl.Series) and cells.dtype.is_numeric()):
        return texts
    is_formula = texts.str.contains(FORMULA)
    if not is_formula.any():
        return texts
    return ("'" + texts).zip_with(is_formula & ~texts.str.contains(SIGNED_NUMBER), texts)


CSV = Writer(partial(_write, delimiter=","))
TSV = Writer(partial(_write, delimiter="\t"))
