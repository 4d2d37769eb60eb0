"""Tables written a part at a time: CSV, TSV, xlsx, Parquet and JSON Lines."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from whyso.language.errors import Error, listed
from whyso.tables.readers import Dialect
from whyso.tables.readers.reader import table_suffix
from whyso.tables.writers import delimited
from whyso.tables.writers.fields import Field, Writer

__all__ = ["Field", "Writer", "writer_for"]

DELIMITED = (".csv", ".tsv", ".txt", "")
# The module and the name of each other suffix's writer.
WRITERS = {
    ".xlsx": ("workbook", "XLSX"),
    **dict.fromkeys((".parquet", ".pq"), ("parquet", "PARQUET")),
    **dict.fromkeys((".jsonl", ".ndjson"), ("json_lines", "JSON_LINES")),
}


def writer_for(path: Path, source: Path | None = None, saved: Dialect | None = None) -> Writer:
    """Delimited text is written as its `source` was `saved`, if that is delimited too."""
    suffix = table_suffix(path)
    if suffix in DELIMITED:
        return delimited.writer(delimited.dialect_for(path, source, saved))
    if suffix not in WRITERS:
        hint = (
            f"end its name in one of {listed(filter(None, [*DELIMITED, *WRITERS]))}, perhaps followed by .gz"
        )
        raise Error(f"cannot write a table as {path}", hint=hint)
    module, name = WRITERS[suffix]
    writer: Writer = getattr(import_module(f"whyso.tables.writers.{module}"), name)
    return writer
