"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from io import RawIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import polars as pl

from whyso.tables.readers.bulk import Cells
from whyso.tables.writers.fields import Field, LongInt, Parts, Writer, as_text, check_names

# Any other mixture of types is written as text.
DTYPES: dict[frozenset[type], type[pl.DataType]] = {
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({int, LongInt}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
    frozenset({date}): pl.Date,
    frozenset({datetime}): pl.Datetime,
    frozenset({date, datetime}): pl.Datetime,
    frozenset({time}): pl.Time,
    frozenset({timedelta}): pl.Duration,
}


def _write(stream: IO[bytes], fields: Sequence[Field], parts: Parts) -> None:
    # Polars cannot append to a Parquet file, but it streams many files into one.
    with TemporaryDirectory(prefix="whyso-") as folder:
        paths = []
        for number, part in enumerate(parts):
            paths.append(Path(folder, f"{number}.parquet"))
            columns = {field.name: _typed(cells, field) for field, cells in zip(fields, part, strict=True)}
            with paths[-1].open("wb") as file, _sink(file) as sink:
                pl.DataFrame(columns).write_parquet(sink, compression="lz4", statistics=False)
        with _sink(stream) as sink:
            pl.scan_parquet(paths, glob=False).sink_parquet(sink)


@contextmanager
def _sink(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """The stream for Polars, which would report a full disk as a malformed Parquet file."""
    failures: list[OSError] = []

    class Sink(RawIOBase):
        def write(self, data: Any) -> int:
            try:
                return stream.write(data)
            except OSError as error:
                failures.append(error)
                raise

    try:
        yield cast(IO[bytes], Sink())
    finally:
        if failures:
            raise failures[0]


def _typed(cells: Cells, field: Field) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells
    dtype = DTYPES.get(field.types)
    if dtype is pl.Datetime:
        # A workbook gives midnight as a bare date.
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    return as_text(cells) if dtype is None else pl.Series(cells, dtype=dtype)


PARQUET = Writer(_write, check_names)
