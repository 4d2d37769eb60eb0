"""Parquet files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from whyso.language.errors import Error
from whyso.language.limits import Limits, past_limit
from whyso.language.types.notation import Reading
from whyso.tables.files import MEGABYTE, blocks, open_bytes
from whyso.tables.polars_cells import python_cells
from whyso.tables.readers.grid import Block, Grid, Wanted

# A small file can hold billions of rows, so its size is checked as it unfolds, this many rows at a time.
MOST_ROWS = 250_000


def open_grid(path: Path, wanted: Wanted, reading: Reading, limits: Limits | None) -> Grid:
    with open_bytes(path) as stream:
        source = b"".join(blocks(stream, path, limits)) if path.suffix.lower() == ".gz" else path.absolute()
    with _as_parquet(path):
        scan = pl.scan_parquet(source, glob=False)
        names = scan.collect_schema().names()
        count = scan.select(pl.len()).collect().item()

    def read(size: int) -> Iterator[Block]:
        held, size = 0, min(size, MOST_ROWS)
        # A file with no rows still has the types of its columns to give.
        for start in range(0, max(count, 1), size):
            with _as_parquet(path):
                frame = scan.slice(start, size).collect()
            held += int(frame.estimated_size())
            if limits is not None and held > limits.file_mb * MEGABYTE:
                raise past_limit("file_mb", f"{path} holds more than {limits.file_mb} MB")
            yield Block(range(start + 1, start + len(frame) + 1), _columns_of(frame), frame)

    return Grid(names, read, f"{path}: row ", count)


def _columns_of(frame: pl.DataFrame) -> Callable[[int], Sequence[object]]:
    return lambda position: python_cells(frame.to_series(position), frame.columns[position])


@contextmanager
def _as_parquet(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise Error(f"cannot read {path} as Parquet: {reason}", hint="write or copy it again") from None
