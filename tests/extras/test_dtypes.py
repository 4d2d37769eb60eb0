"""The dtype of a column of answers follows the goal's type, whatever the rows hold."""

from datetime import date

import dask.dataframe as dd
import polars as pl
import pytest

import whyso

KB = whyso.loads("""
ask pay: number
ask day: date
ask band: one of 1, 2, 2.5
let own_band = band
let double = pay * 2
if pay > 1 then colour = red
if pay > 1 then next = add_days(day, 1)
""")
FULL = pl.DataFrame({"pay": [3.0], "day": [date(2026, 1, 2)], "band": [1]})
GOALS = ["double", "colour", "next", "own_band", "pay > 2", "pay * 2", "add_days(day, 1)", "min(pay, 2)"]


def from_parquet(table, folder):
    table.write_parquet(folder / "cases.parquet")
    KB.score_file(folder / "cases.parquet", *GOALS, output=folder / "scores.parquet")
    return pl.read_parquet_schema(folder / "scores.parquet")


DTYPES = {
    "polars": lambda table, folder: KB.score(table, *GOALS).schema,
    "pandas": lambda table, folder: KB.score(table.to_pandas(), *GOALS).dtypes.to_dict(),
    "arrow": lambda table, folder: KB.score(table.to_arrow(), *GOALS).schema,
    "dask": lambda table, folder: KB.score(dd.from_pandas(table.to_pandas()), *GOALS).dtypes.to_dict(),
    "parquet": from_parquet,
}


@pytest.mark.parametrize("library", DTYPES)
def test_blank_rows_and_no_rows_change_no_dtype(library, tmp_path):
    full, blank, empty = (DTYPES[library](table, tmp_path) for table in (FULL, FULL.clear(1), FULL.clear()))
    assert full == blank == empty
