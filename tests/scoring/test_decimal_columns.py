"""Decimals pass through with their digits. Polars before 1.37 wrote 1.10 to JSON as "110.00"."""

from decimal import Decimal

import polars as pl
import pytest

import whyso
from whyso.tables.readers import bulk

PRICES = [Decimal("1.10"), Decimal("-0.05"), Decimal("2000.00")]


@pytest.mark.parametrize(
    ("suffix", "read"), [("csv", pl.read_csv), ("jsonl", pl.read_ndjson), ("parquet", pl.read_parquet)]
)
def test_a_decimal_column_passes_through(suffix, read, tmp_path):
    pl.DataFrame({"price": PRICES, "n": [1, 2, 3]}).write_parquet(source := tmp_path / "in.parquet")
    target = tmp_path / f"out.{suffix}"
    whyso.loads("ask n: number\nlet twice = 2 * n").score_file(source, output=target)
    assert [Decimal(str(price)) for price in read(target)["price"]] == PRICES


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["0.1", "2", ""], pl.Float64),
        (["-1e-7", "2", "", "1234567890123456.789", "0.5", "3e17"], pl.Decimal(38, 7)),
        (["0.5", "0." + "1" * 35], pl.Decimal(38, 35)),
        (["12345.5", "0." + "1" * 35], pl.String),
    ],
)
@pytest.mark.parametrize("rows_in_a_part", [1, 100])
def test_answers_keep_every_digit_in_parquet(cells, dtype, rows_in_a_part, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK_CELLS", 4 * rows_in_a_part)
    (source := tmp_path / "in.csv").write_text("id,x\n" + "".join(f"a,{cell}\n" for cell in cells))
    whyso.loads("ask x: number\nlet y = x * 1").score_file(source, "y", output=tmp_path / "out.parquet")
    answers = pl.read_parquet(tmp_path / "out.parquet")["y"]
    assert answers.dtype == dtype
    assert [y and Decimal(str(y)) for y in answers] == [Decimal(cell) if cell else None for cell in cells]


def test_floats_in_parquet_give_floats(tmp_path):
    pl.DataFrame({"x": [0.1 + 0.2]}).write_parquet(source := tmp_path / "in.parquet")
    whyso.loads("ask x: number\nlet y = x * 0.123").score_file(source, "y", output=tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["y"].to_list() == [0.03690000000000000492]
