"""A number or a date selects the value that names its range."""

import pytest

import whyso

INCOME = 'ask income: ordered "<= 0.3", "> 0.3 and <= 1500", "> 1500"\nlet band = income\ngoal band'


@pytest.mark.parametrize(
    ("given", "band"),
    [
        (-5, "<= 0.3"),
        (0.3, "<= 0.3"),
        (0.1 + 0.2, "> 0.3 and <= 1500"),
        ("1", "> 0.3 and <= 1500"),
        (1500, "> 0.3 and <= 1500"),
        ("1500.01", "> 1500"),
        ("> 1500", "> 1500"),
    ],
)
def test_a_number_selects_its_range(given, band):
    assert whyso.loads(INCOME).query(given={"income": given})["band"].value == band


@pytest.mark.parametrize("given", ["high", "> 2000", True])
def test_anything_else_is_told_the_values(given):
    with pytest.raises(whyso.CaseError, match="not one of the values"):
        whyso.loads(INCOME).query(given={"income": given})


@pytest.mark.parametrize("values", ['"<= 5", "> 9"', '"<= 9", "> 9 and <= 5", "> 5"', '"<= a", "> a"'])
def test_ranges_with_a_gap_or_out_of_order_are_only_words(values):
    with pytest.raises(whyso.CaseError, match="not one of the values"):
        whyso.loads(f"ask x: ordered {values}").query("x", given={"x": 7})


def test_a_file_settles_its_decimal_mark_and_date_order_for_ranges(tmp_path):
    kb = whyso.loads(f'{INCOME}, half\nask day: ordered "<= 2026-03-31", "> 2026-03-31"\nlet half = day')
    (tmp_path / "in.csv").write_text("income;day\n1.600;03/04/2026\n0,2;25/01/2026\n")
    kb.score_file(tmp_path / "in.csv", output=tmp_path / "out.jsonl")
    first, second = (tmp_path / "out.jsonl").read_text().splitlines()
    assert '"> 1500"' in first and '"> 2026-03-31"' in first
    assert '"<= 0.3"' in second and '"<= 2026-03-31"' in second
