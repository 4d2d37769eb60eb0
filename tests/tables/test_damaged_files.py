"""What the fuzzer of table files found: a damaged file is refused by an error that names it."""

import io

import polars as pl
import pytest
from tables.workbooks import write_workbook

import whyso

MODEL = whyso.loads("ask pay: number\nlet twice = 2 * pay\ngoal twice")


def score(path):
    MODEL.score_file(path, output=io.BytesIO())


def test_no_damaged_byte_of_a_workbook_ends_in_a_traceback(tmp_path):
    data = (path := write_workbook(tmp_path / "t.xlsx", Sheet=[["pay"], [1]])).read_bytes()
    refusals = []
    for at in range(0, len(data), 7):
        path.write_bytes(data[:at] + b"\xff" + data[at + 1 :])
        try:
            score(path)
        except whyso.Error as error:
            refusals.append(str(error))
    assert len(refusals) > 50 and all("t.xlsx" in each for each in refusals)


def test_a_key_that_a_line_gives_twice_is_refused(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"pay": 1, "pay": 1}\n{"pay": 1, "pay": 2}\n')
    with pytest.raises(whyso.Error, match=r"t\.jsonl:2: pay is given twice"):
        score(tmp_path / "t.jsonl")


def test_a_total_below_a_number_that_is_not_finite_is_no_traceback(tmp_path):
    rows = [["who", "pay", "tax"], ["a", 1, float("nan")], ["b", 2, 1], ["Total", 3, 1]]
    with pytest.warns(UserWarning, match="row 4 was left out"):
        score(write_workbook(tmp_path / "t.xlsx", Sheet=rows))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_a_date_that_stands_for_infinity_is_refused(tmp_path, suffix):
    until = pl.Series([2**31 - 1], dtype=pl.Int32).cast(pl.Date)
    pl.DataFrame({"pay": [1], "until": until}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(whyso.CaseError, match='"until" has a date'):
        MODEL.score_file(tmp_path / "t.parquet", output=tmp_path / f"out.{suffix}")


def test_integers_of_128_bits_are_exact():
    assert MODEL.score(pl.DataFrame({"pay": pl.Series([2**64 + 1], dtype=pl.Int128)})).item() == 2**65 + 2
