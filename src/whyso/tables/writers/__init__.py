"""Tables written a part at a time: CSV, TSV, xlsx, Parquet and JSON Lines."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from whyso.language.errors import Error, listed
from whyso.tables.readers.reader import table_suffix
from whyso.tables.writers.fields import Field, Writer

__all__ = ["Field", "Writer", "writer_for"]

# The module and the name of each suffix's writer. A device such as /dev/stdout has no suffix.
WRITERS = {
    **dict.fromkeys((".csv", ""), ("delimited", "CSV")),
    ".tsv": ("delimited", "TSV"),
    ".xlsx": ("workbook", "XLSX"),
    **dict.fromkeys((".parquet", ".pq"), ("parquet", "PARQUET")),
    **dict.fromkeys((".jsonl", ".ndjson"), ("json_lines", "JSON_LINES")),
}


def writer_for(path: Path) -> Writer:
    suffix = table_suffix(path)
    if suffix not in WRITERS:
        hint = f"end its name in one of {listed(filter(None, WRITERS))}, perhaps followed by .gz"
        raise Error(f"cannot write a table as {path}", hint=hint)
    module, name = WRITERS[suffix]
    writer: Writer = getattr(import_module(f"whyso.tables.writers.{module}"), name)
    return writer
