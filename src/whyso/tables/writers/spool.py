"""Holds the parts of a table on disk until its columns are known."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from tempfile import TemporaryFile, gettempdir
from typing import Generic, Self, TypeVar

import polars as pl

from whyso.language.errors import Error
from whyso.tables.readers.bulk import Cells
from whyso.tables.writers.fields import types_in

Extra = TypeVar("Extra")


class Spool(Generic[Extra]):
    """Each part is the cells of every column, and anything else that belongs with them."""

    def __init__(self, width: int) -> None:
        self.types: list[frozenset[type]] = [frozenset()] * width
        self._count = 0

    def __enter__(self) -> Self:
        # It has no name, so nothing is left behind however the process ends.
        self._file = TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        # Closing would try once more to write what a full disk refused.
        with suppress(OSError):
            self._file.close()

    def add(self, columns: Sequence[Cells], extra: Extra) -> None:
        held: Sequence[Cells] | BytesIO = columns
        if any(isinstance(cells, pl.Series) for cells in columns):
            frame = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
            held = frame.write_ipc(None, compression="lz4")
        else:
            self.types = [known | types_in(cells) for known, cells in zip(self.types, columns, strict=True)]
        try:
            pickle.dump((held, extra), self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            hint = "make room there, or set TMPDIR to another folder"
            raise Error(f"cannot keep the rows in {gettempdir()}: {error.strerror}", hint=hint) from None
        self._count += 1

    def __iter__(self) -> Iterator[tuple[Sequence[Cells], Extra]]:
        self._file.seek(0)
        for _ in range(self._count):
            held, extra = pickle.load(self._file)
            yield pl.read_ipc(held.getvalue()).get_columns() if isinstance(held, BytesIO) else held, extra
