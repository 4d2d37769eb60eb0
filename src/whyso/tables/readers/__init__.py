"""Table files as people save them: CSV and its kin, workbooks, Parquet and JSON Lines."""

from whyso.language.types.notation import Reading
from whyso.tables.readers.grid import Dialect
from whyso.tables.readers.reader import Chunk, Table, read_rows

__all__ = ["Chunk", "Dialect", "Reading", "Table", "read_rows"]
