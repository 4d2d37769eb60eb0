"""Figures as documents write them are read as meant, or refused with the right spelling."""

import pytest
from formats.support import complaint

import whyso

SPACED = "ask pay: number\nask day: date\nlet unused = min(1, 2)\n"


def value(text, goal="x", **given):
    return whyso.loads(text).query(goal, given=given)[goal].value


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("let x = min(pay, 12,570)", "write 12_570 for one number, or 12, 570 for several"),
        ("let x = min(pay,12,570.50)", "12_570.50"),
        ("let x = max(pay, -1,250,500)", "1_250_500"),
        ("let x = max(pay, 2,50,500)", "2_50_500"),
        ("let x = pay in {1,000, 2,000}", "1_000"),
        ("fact rate(12,570) = 2", "12_570"),
        ("ask x: one of 1,500, 2,500", "1_500"),
        ("ask x: number from 0 to 12,570", "12_570"),
        ("table x given pay, day\n  <= 12,570 -> 0", "12_570"),
        ("ask x: number\n  term low = ramp(1,500)", "1_500"),
        ('test "t"\n  given pay = 12,570\n  expect pay > 0', "12_570"),
        ("let x = pay >= 2026-04", "as in 2026-04-06"),
        ("let x = pay >= 2026-11", "arithmetic as 2026 - 11"),
        ("let x = pay = 2025-26", 'a code as "2025-26"'),
        ("let x = pay = 2025/26", 'a code as "2025/26"'),
        ("let x = day > 06/04/2026", "year-month-day"),
        ("let x = 6/4/2026", "year-month-day"),
        ("let x = 16-4-2026", "year-month-day"),
        ("let x = 2026/4/6", "year-month-day"),
        ("let x = 06/04/26", "year-month-day"),
        ("let x = 04/2026", "year-month-day"),
        ("table x given pay\n  2026-04 -> 1", "year-month-day"),
        ("let x = pay in 18-64", "18 to 64"),
        ("let x = pay in {0-17, 70}", "0 to 17"),
        ("let x = pay = 18-64", "18 to 64"),
        ("let x = pay is not 18-64", "18 to 64"),
        ("table x given pay\n  not 64-18 -> 1", "18 to 64"),
        ("ask code: text\ntable x given code\n  01234 -> 1", "01234 is a number, but code is text"),
        ("table x given pay\n  64-18 -> 1", "18 to 64"),
    ],
)
def test_a_misread_figure_is_refused(text, advice):
    assert advice in complaint(SPACED + text)


@pytest.mark.parametrize("text", ["let x = 12,570", "fact x = 12,570", "let x = min(9,12,000)"])
def test_a_file_without_spaced_commas_is_refused_where_it_has_no_other_meaning(text):
    assert "a comma separates numbers" in complaint(text)


def test_a_goal_is_read_by_the_same_rules():
    with pytest.raises(whyso.ModelError, match="12_570"):
        value(SPACED, "min(pay, 12,570)", pay=5)


def test_a_file_that_never_spaces_its_commas_keeps_its_meaning():
    assert value('# a, b\ntitle "c, d"\nfact f(1,200) = 3\nlet x = f(1,200) + max(5,100)') == 103


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026 - 4", 2022),
        ("10-3", 7),
        ("3-10", -7),
        ("2400/12", 200),
        ("1999/2000", 0.9995),
        ("1200/12/4", 25),
        ("max(0,100,200)", 200),
        ("max(1,2,300)", 300),
        ("-7 = (3-10)", True),
        ("7 = 10-3", True),
        ("days_between(2026-4-6, 2026-04-08)", 2),
    ],
)
def test_honest_arithmetic_stays(text, expected):
    assert value(f"{SPACED}let x = {text}") == expected


def test_a_unit_may_have_a_figure():
    assert value(f"{SPACED}let x = 2\n  unit per 100,000 in 2026-04") == 2


@pytest.mark.parametrize(
    ("pay", "band"), [(-3, 0), (0, 1), (17, 1), (18, 2), (64, 2), (64.5, 3), (99, 3), (2021, 4), (-46, 9)]
)
def test_a_dashed_cell_is_a_range(pay, band):
    rows = "  -5--1 -> 0\n  0-17 -> 1\n  18 - 64 -> 2\n  64.5-70 or 90-99 -> 3\n  2020-2021 -> 4\n"
    assert value(f"{SPACED}table x given pay\n{rows}default x = 9", pay=pay) == band


@pytest.mark.parametrize(
    ("cell", "comparison"),
    [
        ("65 and over", ">= 65"),
        ("65 or more", ">= 65"),
        ("65+", ">= 65"),
        ("at least 3", ">= 3"),
        ("over 65", "> 65"),
        ("Under 5", "< 5"),
        ("less than 2.5", "< 2.5"),
        ("5 or less", "<= 5"),
        ("up to 17", "<= 17"),
        ("no more than 1_000", "<= 1_000"),
    ],
)
def test_a_bound_in_words_is_refused_with_its_comparison(cell, comparison):
    assert f'for "{cell}" write {comparison}' in complaint(f"{SPACED}table x given pay\n  {cell} -> 1")


def test_the_words_of_a_bound_may_be_values():
    assert value("ask n: one of 1, 2, more\ntable x given n\n  2 or more -> 7", n="more") == 7


@pytest.mark.parametrize("cell", ["not 0-4", "not 0 to 4", "not {0, 4}"])
def test_a_cell_may_deny_a_range_or_a_set(cell):
    text = f"{SPACED}table x given pay\n  {cell} -> 1\ndefault x = 0"
    assert [value(text, pay=pay) for pay in (-4, 0, 4, 5)] == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("18-64", "pay in 18 to 64"),
        ("1 to 30", "pay in 1 to 30"),
        ("not 0-4", "pay not in 0 to 4"),
        ("not 3", "pay is not 3"),
        ("{3, 20}", "pay in {3, 20}"),
        ("0-4 or > 50 and < 60", "not so: pay in 0 to 4 or pay > 50 and pay < 60"),
    ],
)
def test_a_cell_is_explained_as_a_condition(cell, line):
    kb = whyso.loads(f"{SPACED}table x given pay\n  {cell} -> 1\ndefault x = 0")
    assert f"─ {line}" in str(kb.query("x", given={"pay": 20})["x"].explain(full=True))
