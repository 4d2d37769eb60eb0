"""Decimals pass through with their digits. Polars before 1.37 wrote 1.10 to JSON as "110.00"."""

from decimal import Decimal

import polars as pl
import pytest

import whyso

PRICES = [Decimal("1.10"), Decimal("-0.05"), Decimal("2000.00")]


@pytest.mark.parametrize(
    ("suffix", "read"), [("csv", pl.read_csv), ("jsonl", pl.read_ndjson), ("parquet", pl.read_parquet)]
)
def test_a_decimal_column_passes_through(suffix, read, tmp_path):
    pl.DataFrame({"price": PRICES, "n": [1, 2, 3]}).write_parquet(source := tmp_path / "in.parquet")
    target = tmp_path / f"out.{suffix}"
    whyso.loads("ask n: number\nlet twice = 2 * n").score_file(source, output=target)
    assert [Decimal(str(price)) for price in read(target)["price"]] == PRICES
