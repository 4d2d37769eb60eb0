from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from whyso.language.errors import CaseError
from whyso.language.types import ANY, DATE, NUMBER, TEXT, YES_NO, Number, OneOf
from whyso.tables.cells import parse_value


def one_of(*values):
    return OneOf(values)


AGE = Number(whole=True, low=0, high=120)
WHOLE = Number(whole=True)
LEVEL = one_of("low", "high", "very_high")
DAY = date(2026, 4, 16)

SPELLINGS = [
    (YES_NO, True, [True, "yes", " Y ", "TRUE", "1", 1, 1.0, np.True_]),
    (YES_NO, False, [False, "No", "n", "false", "0", 0, np.int8(0)]),
    (LEVEL, "very_high", ["very_high", " VERY_HIGH ", "Very high", np.str_("very_high")]),
    (one_of("TRUE", "FALSE"), "TRUE", [True, "true", "yes", "y", 1]),
    (one_of("yes", "no", "maybe"), "no", [False, "NO", "false", "0"]),
    (one_of(True, False, "maybe"), True, [True, "yes", "true"]),
    (one_of("a", "A"), "A", ["A", " A"]),
    (one_of("5", "6"), "5", [5, 5.0, "5", "5.0"]),
    (one_of(5, 6), 5, [5, 5.0, "5", Decimal("5.00")]),
    (one_of("yes", "1"), "1", [1, "1"]),
    (
        NUMBER,
        1234.5,
        ["1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345e3", "$1,234.50", "１２３４．５"],
    ),
    (NUMBER, -0.5, ["-.5", "−0,5", "(0.5)", "0.5-", "-0,500", Fraction(-1, 2), Decimal("-0.5")]),
    (NUMBER, 1.234, ["1.234", "1,2340"]),
    (NUMBER, 0.1, [np.float32(0.1), np.float64(0.1)]),
    (NUMBER, 1234567, ["1,234,567", "1.234.567", "12,34,567", "+1234567", 1234567.0]),
    (WHOLE, 10**30 + 1, [10**30 + 1, f"{10**30 + 1}", f"{10**30 + 1:,}.00", Decimal(10**30 + 1)]),
    (AGE, 7, ["007", "7.0", np.uint8(7)]),
    (DATE, DAY, ["2026-04-16", "2026/4/16", "20260416", 20260416, "16/04/2026", "4/16/2026", "16.4.2026"]),
    (
        DATE,
        DAY,
        ["16 April 2026", "Apr 16th, 2026", "16-APR-2026", "Thu, 16 Apr 2026", "2026-04-16T23:00:00Z"],
    ),
    (DATE, DAY, [DAY, datetime(2026, 4, 16, 9), np.datetime64("2026-04-16T09", "ns"), pd.Timestamp(DAY)]),
    (DATE, date(2026, 4, 4), ["04/04/2026"]),
    (TEXT, "5", [5, 5.0, " 5 "]),
    (ANY, 5, [5, "5", "5.0"]),
    (ANY, DAY, ["2026-04-16", datetime(2026, 4, 16)]),
    (ANY, "2026-04-16 09:00:00", [datetime(2026, 4, 16, 9)]),
    *((ANY, text, [text]) for text in ("00123", "+4420", "12E3", "1,5", "Yes", "nan", "2026-02-30", "-")),
]


@pytest.mark.parametrize(("declared", "value", "spellings"), SPELLINGS)
def test_spellings(declared, value, spellings):
    parsed = [parse_value(raw, declared) for raw in spellings]
    assert [(each, type(each)) for each in parsed] == [(value, type(value))] * len(spellings)


@pytest.mark.parametrize("declared", [YES_NO, LEVEL, NUMBER, DATE, TEXT, ANY])
def test_nothing_is_unknown(declared):
    nothings = [None, "", " \t", float("nan"), np.float32("nan"), Decimal("NaN"), pd.NA, pd.NaT]
    assert {parse_value(raw, declared) for raw in [*nothings, np.datetime64("NaT", "s")]} == {None}


@pytest.mark.parametrize(
    ("declared", "raw", "says"),
    [
        (YES_NO, 2, "not yes or no"),
        (LEVEL, "hihg", 'did you mean "high"? The values are low, high, very_high'),
        (one_of("ab", "AB"), "Ab", 'could be "ab" or "AB"'),
        (one_of(0, 1), True, "not one of the values"),
        (NUMBER, True, "not a number"),
        (NUMBER, "1,234", "write 1234 or 1.234"),
        (NUMBER, "12%", "0.12"),
        *(
            (NUMBER, text, "not a number")
            for text in ("inf", "nan", "1e999", "1,2,3", "1 2", ".", "10²", "--1")
        ),
        (NUMBER, float("inf"), "finite"),
        (ANY, Decimal("-Infinity"), "finite"),
        (NUMBER, [1], "not a single value"),
        (NUMBER, np.timedelta64(5, "ns"), "not a single value"),
        (AGE, 2.5, "not a whole number"),
        (AGE, "-1", "from 0 to 120"),
        (AGE, "9" * 50, "out of range"),
        (WHOLE, 2.0**60, "too large to be exact"),
        (DATE, "03/04/2026", "write 2026-04-03 or 2026-03-04"),
        (DATE, "16/04/26", "century"),
        (DATE, "2026-02-30", "not a date"),
        (DATE, 46128, "not a date"),
    ],
)
def test_refusals(declared, raw, says):
    with pytest.raises(CaseError) as caught:
        parse_value(raw, declared)
    assert says in str(caught.value)


def test_whole_numbers_have_no_longest():
    assert parse_value("1" + "0" * 5000, WHOLE) == 10**5000


def test_states_that_python_calls_equal_stay_apart():
    assert parse_value("1", one_of(False, True)) is True
    assert type(parse_value("1", one_of(0, 1))) is int
