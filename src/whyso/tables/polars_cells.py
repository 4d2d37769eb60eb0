"""The cells of a Polars series, some of which Python's own types cannot hold."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from whyso.language.errors import CaseError


def python_cells(series: pl.Series, name: str) -> list[object]:
    if series.dtype == pl.Float32:
        # Through the shortest digits, so that 0.1 stays 0.1.
        series = series.cast(pl.String).cast(pl.Float64)
    with times_in_range(name):
        return series.to_list()


@contextmanager
def times_in_range(name: str) -> Iterator[None]:
    """Databases export an open end as the largest date that fits the format, and Polars panics on that."""
    try:
        yield
    except (pl.exceptions.PanicException, OverflowError, ValueError):
        cause = f'the column "{name}" has a date or a duration that is out of range'
        raise CaseError(cause, hint="make it null") from None
