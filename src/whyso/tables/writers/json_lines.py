"""JSON Lines: one object a row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import IO

import polars as pl

from whyso.tables import json_text
from whyso.tables.polars_cells import times_in_range
from whyso.tables.readers.bulk import Cells
from whyso.tables.writers.fields import Field, Parts, Writer, check_names, listed_cells

encode = partial(json_text.dumps, ensure_ascii=False, separators=(",", ":"), default=str)


def _write(stream: IO[bytes], fields: Sequence[Field], parts: Parts) -> None:
    for part in parts:
        members = pl.DataFrame(
            {f.name: _members(f.name, cells) for f, cells in zip(fields, part, strict=True)}
        )
        lines = members.select(("{" + pl.concat_str(pl.all(), separator=",") + "}\n").str.join())
        stream.write(lines.item().encode())


def _members(name: str, cells: Cells) -> pl.Series:
    """`"name":value` for each cell."""
    if isinstance(cells, list) or cells.dtype.is_nested() or cells.dtype == pl.Binary:
        key, values = encode(name), listed_cells(cells, name)
        return pl.Series([f"{key}:{encode(value)}" for value in values], dtype=pl.String)
    with times_in_range(name):
        objects = cells.alias(name).to_frame().to_struct().struct.json_encode()
    return objects.str.strip_prefix("{").str.strip_suffix("}")


JSON_LINES = Writer(_write, check_names)
