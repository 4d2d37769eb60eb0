"""Lists of plain values as a frame of the library that the caller names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from whyso.language.errors import Error, MissingExtra
from whyso.language.extras import install_command
from whyso.language.types import Compound, Value, shown
from whyso.language.types.compound import Temporal


def frame_of(columns: Mapping[str, Sequence[Value | None]], library: str) -> Any:
    if library not in ("polars", "pandas"):
        raise Error(f"a frame cannot be had as {library!r}", hint='use library="pandas" or library="polars"')
    if find_spec(library) is None:
        raise MissingExtra("pandas is not installed", hint=f"install it with: {install_command(library)}")
    cells = {name: _cells(values, may_mix=library == "pandas") for name, values in columns.items()}
    make = import_module(library).DataFrame
    return make(cells) if library == "pandas" else make(cells, strict=False)


def _cell(value: Value | None, may_mix: bool) -> Any:
    """Polars would make a struct of a time, and a null of a whole number that is too long for it."""
    is_too_long = type(value) is int and abs(value) >= 2**63 and not may_mix
    if value is not None and (is_too_long or isinstance(value, Compound | Temporal)):
        return shown(value)
    return float(value) if isinstance(value, float) else value


def _cells(values: Sequence[Value | None], may_mix: bool) -> list[Any]:
    """A Polars column has one type, so values of several become text."""
    cells = [_cell(value, may_mix) for value in values]
    kinds = {float if type(cell) is int else type(cell) for cell in cells if cell is not None}
    return cells if may_mix or len(kinds) < 2 else [None if v is None else shown(v) for v in values]
