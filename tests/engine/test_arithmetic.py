"""The array shortcuts give what the plain functions define."""

from datetime import date
from itertools import product

import pytest
from pytest import approx

from whyso.evaluate import arithmetic
from whyso.language import functions
from whyso.language.errors import Undefined
from whyso.tables.columns import FAULT, KNOWN, Column

POOLS = {
    "everyday": [
        0,
        1,
        -1,
        2,
        3,
        -7,
        12,
        0.5,
        -2.5,
        0.1,
        0.3,
        0.1 + 0.2,
        1.005,
        2.675,
        4.35 * 100,
        1e-9,
        1 - 1e-13,
    ],
    "large": [
        1,
        3,
        -2,
        0.5,
        10**12,
        10**13,
        10**13 + 1,
        10**13 + 0.5,
        2**52 + 1,
        2**53 - 1,
        1 - 2**53,
        94906267,
    ],
    "huge": [0, 1, 3, 0.5, 2**53, 2**53 + 1, -(10**30), 10**300, 1e-300],
}
DATES = [
    date(1, 1, 1),
    date(1969, 12, 31),
    date(2000, 2, 29),
    date(2001, 2, 28),
    date(2001, 3, 1),
    date(9999, 12, 31),
]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">="]


def plain(op, operands):
    try:
        return functions.call(op, operands)
    except Undefined:
        return "undefined"


def assert_agrees(op, rows, columns):
    result = arithmetic.apply(op, columns)
    for place, operands in enumerate(rows):
        wanted = plain(op, operands)
        assert result.state_at(place) == (FAULT if wanted == "undefined" else KNOWN), operands
        if wanted != "undefined":
            is_fraction = type(wanted) is float or any(type(operand) is float for operand in operands)
            is_close = is_fraction and not isinstance(wanted, bool)
            assert result.value_at(place) == (approx(wanted, rel=1e-12, abs=0) if is_close else wanted), (
                operands
            )


def assert_agrees_in_any_batch(op, *pools):
    """One row that needs the plain function sends its whole batch there, so rows are also tried alone."""
    rows = list(product(*pools))
    assert_agrees(op, rows, [Column.of(list(values)) for values in zip(*rows, strict=True)])
    for row in rows:
        assert_agrees(op, [row], [Column.of([value]) for value in row])
        assert_agrees(op, [row, row], [Column.of([value, value]) for value in row])


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("op", ["+", "*", "/", "mod", "^", "min", "max", *COMPARISONS])
def test_operators(op, pool):
    assert_agrees_in_any_batch(op, POOLS[pool], POOLS[pool])


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("op", ["negative", "abs", "round", "floor", "ceil", "sqrt", "exp", "log", "chance"])
def test_functions_of_one_number(op, pool):
    assert_agrees_in_any_batch(op, POOLS[pool])


@pytest.mark.parametrize("pool", POOLS)
def test_rounding_to_decimals(pool):
    assert_agrees_in_any_batch("round", POOLS[pool], [0, 2, 15, 20, -1, 0.5])


@pytest.mark.parametrize("op", ["years_between", "days_between", "min", "max", *COMPARISONS])
def test_pairs_of_dates(op):
    assert_agrees_in_any_batch(op, DATES, DATES)


@pytest.mark.parametrize("op", ["add_days", "add_months"])
def test_moving_a_date(op):
    assert_agrees_in_any_batch(op, DATES, [0, 1, -1, 12, 0.5, 10**12])


@pytest.mark.parametrize("pool", POOLS)
def test_printing_cuts_the_same_digits(pool):
    numbers = [
        number for a, b in product(POOLS[pool], repeat=2) if (number := plain("/", (a, b))) != "undefined"
    ]
    for batch in ([n for n in numbers if abs(n) < 2**53], numbers):
        printed = arithmetic.as_printed(Column.of(batch))
        assert [printed.value_at(row) for row in range(len(batch))] == list(map(functions.as_printed, batch))
