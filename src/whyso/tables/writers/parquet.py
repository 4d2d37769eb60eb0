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

from whyso.tables.frame_output import DECIMAL_DIGITS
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
        long: set[int] = set()
        for number, part in enumerate(parts):
            paths.append(Path(folder, f"{number}.parquet"))
            columns = {field.name: _typed(cells, field) for field, cells in zip(fields, part, strict=True)}
            # Answers come as a list only where one of them is longer than a float.
            long.update(
                at
                for at, cells in enumerate(part)
                if isinstance(cells, list) and not fields[at].types and any(cells)
            )
            with paths[-1].open("wb") as file, _sink(file) as sink:
                pl.DataFrame(columns).write_parquet(sink, compression="lz4", statistics=False)
        with _sink(stream) as sink:
            (_with_decimals(paths, long) if long else pl.scan_parquet(paths, glob=False)).sink_parquet(sink)


def _with_decimals(paths: Sequence[Path], places: set[int]) -> pl.LazyFrame:
    """These columns, which some parts hold as floats and others as text, become decimals if they fit."""
    texts = [pl.nth(place).cast(pl.String).str.strip_suffix(".0") for place in places]
    table = pl.concat([pl.scan_parquet(path, glob=False).with_columns(texts) for path in paths])
    for column in map(pl.nth, places):
        parts = column.str.extract_groups(r"(\d+)\.?(\d*)(?:e(.+))?").struct
        exponent = parts[2].cast(pl.Int64).fill_null(0)
        widths = table.select(
            whole=(parts[0].str.strip_prefix("0").str.len_chars() + exponent).max().clip(0),
            scale=(parts[1].str.len_chars() - exponent).max(),
        )
        whole, scale = widths.collect(engine="streaming").row(0)
        if whole + scale <= DECIMAL_DIGITS:
            table = table.with_columns(column.cast(pl.Decimal(DECIMAL_DIGITS, scale)))
    return table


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
    return as_text(cells, field.name) if dtype is None else pl.Series(cells, dtype=dtype)


PARQUET = Writer(_write, check_names, has_floats=True)
