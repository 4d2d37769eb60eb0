import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from whyso.language.errors import CaseError, Error
from whyso.language.types import ANY, DATE, NUMBER, TEXT, YES_NO, Form, Number, OneOf, Ordered, Reading
from whyso.tables.cells import parse_value
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column
from whyso.tables.frame_output import output_of
from whyso.tables.frames import Frame

LEVEL = Ordered(("low", "high", "yes", "5"))
WHOLE = Number(whole=True)
TYPES = [
    YES_NO,
    LEVEL,
    OneOf((0, 1, 2.5)),
    NUMBER,
    WHOLE,
    Number(whole=True, low=0, high=5),
    DATE,
    TEXT,
    ANY,
]
DAY = date(2026, 4, 16)

SERIES = [
    pl.Series(["low", " HIGH", None, "", "y", "5", "0", "2.5", "00123", "2026-04-16", "03/04/2026", "x"]),
    pl.Series(["low"] * 300 + ["high", None]),
    pl.Series(["low", None, "hihg"], dtype=pl.Categorical),
    pl.Series(["low", None, "5"], dtype=pl.Enum(["unused", "5", "low"])),
    pl.Series([True, False]),
    pl.Series([True, None, False]),
    pl.Series([0, 1, 5]),
    pl.Series([-128, 127], dtype=pl.Int8),
    pl.Series([0, None, 5, -1, 20260416]),
    pl.Series([2**63 - 1, None, 2**53 + 1]),
    pl.Series([2**64 - 1, 2**64 - 2], dtype=pl.UInt64),
    pl.Series([1.0, None, float("nan"), 2.5]),
    pl.Series([1.0, float("inf"), 1e300]),
    pl.Series([0.1, None, 5.0], dtype=pl.Float32),
    pl.Series([Decimal("2.50"), None, Decimal(10**20 + 1)]),
    pl.Series([DAY, None, date(1900, 1, 1)]),
    pl.Series([datetime(1969, 12, 31, 23), None, datetime(2026, 4, 16)]),
    pl.Series([datetime(2026, 4, 16, 0, 30)]).dt.replace_time_zone("Asia/Tokyo"),
    pl.Series([timedelta(1), None]),
    pl.Series([[1], None]),
    *(
        pl.Series([None] * size, dtype=dtype)
        for size in (0, 2)
        for dtype in (pl.Null, pl.String, pl.Int64, pl.Date)
    ),
]


def nullable_pandas(frame):
    dtypes = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype(), pa.float32(): pd.Float32Dtype()}
    return frame.to_pandas(types_mapper=dtypes.get)


LIBRARIES = {"polars": lambda frame: frame, "pandas": nullable_pandas, "arrow": pl.DataFrame.to_arrow}
MORE_PANDAS = {
    "pandas over arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas objects": lambda frame: nullable_pandas(frame).astype(object),
}
every_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


def outcomes(table, declared, reading=None):
    frame = Frame(table, reading or Reading())
    column, errors = frame.column("x", declared)
    assert all(column.state_at(row) == UNKNOWN for row in errors)
    return ["error" if row in errors else repr(column.value_at(row)) for row in range(frame.size)]


def outcome(raw, declared):
    try:
        return repr(parse_value(raw, declared))
    except CaseError:
        return "error"


@pytest.mark.parametrize("library", [*LIBRARIES, *MORE_PANDAS])
@pytest.mark.parametrize("series", SERIES, ids=lambda series: str(series.dtype))
def test_a_cell_means_what_the_same_value_means_alone(library, series):
    table = (LIBRARIES | MORE_PANDAS)[library](series.to_frame("x"))
    is_narrow = series.dtype == pl.Float32 and library != "pandas objects"
    cells = list(series.to_numpy()) if is_narrow else series.to_list()
    for declared in TYPES:
        assert outcomes(table, declared) == [outcome(raw, declared) for raw in cells], declared


def test_a_pandas_column_of_mixed_objects():
    cells = [
        1,
        True,
        "1",
        1.0,
        None,
        pd.NA,
        pd.NaT,
        10**30,
        [1],
        DAY,
        datetime(2026, 4, 16, tzinfo=timezone.max),
    ]
    for declared in TYPES:
        assert outcomes(pd.DataFrame({"x": cells}), declared) == [outcome(raw, declared) for raw in cells]


@every_library
@pytest.mark.parametrize("cells", [["high", "1"], [None, None], []])
def test_the_form_follows_the_type(convert, cells):
    frame = Frame(convert(pl.DataFrame({"x": pl.Series(cells, dtype=pl.String)})))
    assert frame.column("x", LEVEL)[0].labels is LEVEL.values
    forms = [frame.column("x", declared)[0].form for declared in (LEVEL, YES_NO, NUMBER, DATE)]
    assert forms == [Form.CODED, Form.TRUTH, Form.NUMBER, Form.DATE]


def test_the_column_or_an_option_settles_a_spelling():
    third_of_april = repr(date(2026, 4, 3))
    assert outcomes(pl.DataFrame({"x": ["03/04/2026", "16/04/2026"]}), DATE)[0] == third_of_april
    assert outcomes(pl.DataFrame({"x": ["03/04/2026"]}), DATE, Reading(date_order="dmy")) == [third_of_april]
    assert outcomes(pl.DataFrame({"x": ["1,234", "2.5"]}), NUMBER) == ["1234", "2.5"]
    assert outcomes(pl.DataFrame({"x": ["1,234", "2"]}), NUMBER) == ["error", "2"]
    assert outcomes(pl.DataFrame({"x": ["1,234", "2"]}), WHOLE) == ["1234", "2"]


@every_library
def test_lists_and_records(convert):
    columns = {
        "pairs": [[["a", "b"]], None, []],
        "soft": [{"a": 0.5}, None, {"a": 1.0}],
        "word": ["a", None, "c"],
    }
    frame = Frame(convert(pl.DataFrame(columns)))
    assert [frame.is_list(name) for name in frame.names] == [True, True, False]
    assert {name: frame.cells(name) for name in frame.names} == columns


def returned(table, column, declared):
    result = Frame(table).like({"y": output_of(column, declared, len(table))})
    assert type(result) is type(table)
    return nw.from_native(result)["y"].dtype, Frame(result).cells("y")


@every_library
@pytest.mark.parametrize(
    ("declared", "value", "dtype"),
    [
        (YES_NO, True, nw.Boolean),
        (WHOLE, 3, nw.Int64),
        (WHOLE, 2**60 + 1, nw.Int64),
        (NUMBER, 3, nw.Float64),
        (LEVEL, "5", nw.String),
        (TEXT, "a", nw.String),
        (OneOf((1, 2)), 2, nw.Int64),
    ],
)
def test_the_dtype_follows_the_type(convert, declared, value, dtype):
    table = convert(pl.DataFrame({"x": [1, 2]}))
    assert returned(table, Column.of([value, None]), declared) == (dtype, [value, None])
    assert returned(table, Column.of([value]), declared) == (dtype, [value, value])
    assert returned(table, Column.of([None]), declared) == (dtype, [None, None])
    assert returned(convert(pl.DataFrame({"x": [1]}).clear()), Column.of([value]), declared) == (dtype, [])


@every_library
@pytest.mark.parametrize("values", [[DAY, None], [None, None], [10**30 + 1, None], [10**50 + 1, -1]])
def test_dates_and_huge_numbers_come_back_exactly(convert, values):
    declared = WHOLE if isinstance(values[0], int) else DATE
    _, cells = returned(convert(pl.DataFrame({"x": [1, 2]})), Column.of(values), declared)
    assert [parse_value(cell, declared) for cell in cells] == values


@every_library
def test_only_known_rows_have_values(convert):
    column = Column(
        Form.NUMBER, np.array([1, 0.5, 1e300, 4]), np.array([KNOWN, UNKNOWN, FAULT, NO_VALUE], np.uint8)
    )
    table = convert(pl.DataFrame({"x": range(4)}))
    assert returned(table, column, WHOLE) == (nw.Int64, [1, None, None, None])
    assert returned(table, column, ANY) == (nw.Float64, [1, None, None, None])
    assert returned(table, Column.of([1, "a", True, DAY]), ANY) == (nw.String, ["1", "a", "yes", str(DAY)])


def test_pandas_keeps_its_index():
    frame = Frame(pd.DataFrame({0: [1, 2]}, index=["b", "b"]))
    result = frame.like({"y": output_of(frame.column("0", WHOLE)[0], WHOLE, frame.size)})
    assert list(result["y"].items()) == [("b", 1), ("b", 2)]


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ([{"x": 1}], "not list"),
        (pl.LazyFrame({"x": [1]}), "collect"),
        (pl.Series([1]), "not Series"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "same name"),
    ],
)
def test_what_is_not_a_table(table, says):
    with pytest.raises(Error, match=says):
        Frame(table)


def test_pyarrow_is_not_needed():
    script = """
import sys
sys.modules["pyarrow"] = None
import datetime, pandas, polars
from whyso.tables.frame_output import output_of
from whyso.tables.frames import Frame
from whyso.language.types import DATE, NUMBER, TEXT, YES_NO
types = {"a": TEXT, "b": YES_NO, "c": NUMBER, "d": DATE}
cells = {"a": ["x", None], "b": [True, None], "c": [1, None], "d": [datetime.date(2026, 1, 2), None]}
for library in (pandas, polars):
    frame = Frame(library.DataFrame(cells))
    again = Frame(frame.like({n: output_of(frame.column(n, t)[0], t, 2) for n, t in types.items()}))
    assert all(again.column(name, t)[0].value_at(0) == cells[name][0] for name, t in types.items())
"""
    subprocess.run([sys.executable, "-c", script], check=True)
