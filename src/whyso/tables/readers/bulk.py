"""A chunk of a table file as the rows of a data frame are read: a whole column at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyso.language.errors import CaseError
from whyso.language.types import Form, Type, shown
from whyso.tables.columns import Column
from whyso.tables.conventions import NOTHING
from whyso.tables.files import MEGABYTE
from whyso.tables.frames import Frame
from whyso.tables.polars_cells import python_cells
from whyso.tables.readers.grid import Block, is_blank
from whyso.tables.readers.reader import Chunk, Table

Cells: TypeAlias = pl.Series | list[object]
"""A column as its file holds it. Those of workbooks and JSON Lines are lists, since they may mix types."""

CHUNK_CELLS = 400_000
CHUNK_BYTES = 16 * MEGABYTE
# Fifteen digits and a point always fit a float. A longer cell fits if the float prints the same.
FLOAT_WIDTH = 16
PLAIN_DIGITS = r"^-?[0-9]{1,15}(\.[0-9]+)?$"


def bulk_chunks(table: Table, added_columns: int = 0, keeps_ragged: bool = False) -> Iterator[BulkChunk]:
    """The rows in chunks of a bounded size, however wide they are or will become."""
    grid = table.grid
    # A cell that is added is a bare number, where one that is read is a Python object.
    size = CHUNK_CELLS // max(len(table.names) + added_columns // 8, 4)
    if grid.size:
        size = min(size, CHUNK_BYTES * (grid.last_line + 1) // grid.size)
    return map(BulkChunk, table.chunks(max(size, 1), keeps_ragged))


class BulkChunk:
    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._table = chunk.table
        self.size = chunk.size
        self.lines = chunk.block.lines
        self.faults = chunk.block.faults
        self.title = str(chunk.table.path)

    @classmethod
    def of(
        cls,
        table: Table,
        lines: NDArray[np.intp],
        originals: Sequence[Cells],
        faults: Mapping[int, CaseError] | None = None,
    ) -> BulkChunk:
        """Some rows that were read before, from anywhere in the table."""

        def cells(position: int) -> Sequence[object]:
            held = originals[position]
            return held if isinstance(held, list) else python_cells(held, table.names[position])

        chunk = cls(Chunk(table, Block(lines.tolist(), cells, faults=faults or {})))
        chunk.originals = list(originals)
        return chunk

    def place(self, row: int) -> str:
        return self._table.place(self.lines[row])

    def held(self, name: str) -> Cells:
        cells: Cells = self.originals[self._table.names.index(name)]
        return cells

    @cached_property
    def originals(self) -> list[Cells]:
        """Every column, to be passed through."""
        block = self._chunk.block
        if block.frame is not None:
            return list(block.frame.get_columns())
        columns = map(block.cells, range(len(self._table.names)))
        if self._table.grid.delimiter:
            texts = (pl.Series(cells, dtype=pl.String) for cells in columns)
            return [series.set(series == "", None) for series in texts]
        return list(map(list, columns))

    def column(self, name: str, type: Type) -> tuple[Column, dict[int, CaseError]]:
        cells = self.originals[self._table.positions[name]]
        if isinstance(cells, pl.Series):
            if cells.dtype != pl.String and not isinstance(cells.dtype, pl.Categorical | pl.Enum):
                return Frame(cells.alias(name).to_frame()).column(name, type)
            if type.form is Form.NUMBER and cells.dtype == pl.String and self._are_plain(name, cells):
                dtype = pl.Float64 if cells.str.contains(".", literal=True).any() else pl.Int64
                return Frame(cells.cast(dtype).alias(name).to_frame()).column(name, type)
        return self._chunk.column(name)

    def cells(self, name: str) -> list[object]:
        values = {shown(value).casefold() for value in self._table.parser(name, ()).type.values}
        nothing = NOTHING - values
        return [
            None if is_blank(cell) or (isinstance(cell, str) and cell.strip().casefold() in nothing) else cell
            for cell in self._chunk.cells(name)
        ]

    def flags(self, name: str) -> set[int]:
        return self._table.flags(name)

    def is_list(self, name: str) -> bool:
        cells = self.originals[self._table.positions[name]]
        if isinstance(cells, list):
            return any(isinstance(cell, list | dict) or str(cell).startswith("{") for cell in cells)
        return cells.dtype.is_nested() or (cells.dtype == pl.String and cells.str.starts_with("{").any())

    def _are_plain(self, name: str, texts: pl.Series) -> bool:
        """Whether Polars reads these numbers as the column's parser would, which takes far longer."""
        if not texts.str.contains(PLAIN_DIGITS).all():
            return False
        if not texts.str.contains(".", literal=True).any():
            return True
        long = texts.filter(texts.str.len_bytes() > FLOAT_WIDTH).str.strip_chars_end("0")
        if (long.cast(pl.Float64).cast(pl.String).str.strip_chars_end("0") != long).any():
            return False
        doubtful = texts.filter(texts.str.contains(r"\.[0-9]{3}$")).head(1)
        fraction = texts.filter(texts.str.contains(".", literal=True)).head(1)
        return self._table.parser(name, [*doubtful, *fraction]).trusts_points
