"""What every writer is given, and the conversions that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from types import NoneType
from typing import IO, NamedTuple, TypeAlias

import polars as pl

from whyso.language.errors import Error
from whyso.language.types import LARGEST_EXACT_FLOAT
from whyso.tables.polars_cells import python_cells, times_in_range
from whyso.tables.readers.bulk import Cells
from whyso.tables.readers.grid import cell_text

Parts: TypeAlias = Iterable[Sequence[Cells]]
"""Consecutive rows, as the cells of each field. There is at least one part, which may have no rows."""


class Field(NamedTuple):
    name: str
    types: frozenset[type] = frozenset()
    """Those of its cells in all parts, if they come as lists."""
    decimal: str = ""
    """The decimal mark of its text, if that is known to stand for numbers."""
    escapes_formulas: bool = True
    """In delimited text, which has no other way to say that `=1+1` is text."""


class Writer(NamedTuple):
    write: Callable[[IO[bytes], Sequence[Field], Parts], None]
    check: Callable[[Sequence[str], int], None] = lambda names, rows: None
    """Refuses names or a number of rows that the format cannot hold. It is asked as the rows come in."""
    has_floats: bool = False
    """Whether a column has one binary type, which a single long decimal would change."""


def check_names(names: Sequence[str], rows: int) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            what = f'are named "{name}"' if name else "have no name"
            hint = "give each its own name, or write .csv or .xlsx"
            raise Error(f"{count} columns {what}, which this format cannot hold", hint=hint)


class LongInt:
    """Stands among a field's types for a whole number that a float would round."""


def types_in(cells: Cells) -> frozenset[type]:
    types = set(map(type, cells)) - {NoneType}
    largest = max(abs(cell) for cell in cells if type(cell) is int) if int in types else 0
    if largest > LARGEST_EXACT_FLOAT:
        types.add(LongInt if largest < 2**63 else str)
    return frozenset(types)


def listed_cells(cells: Cells, name: str) -> list[object]:
    return cells if isinstance(cells, list) else python_cells(cells, name)


def as_text(cells: Cells, name: str) -> pl.Series:
    if isinstance(cells, list) or cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        values = listed_cells(cells, name)
        return pl.Series([None if cell is None else cell_text(cell) for cell in values], dtype=pl.String)
    with times_in_range(name):
        texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts
