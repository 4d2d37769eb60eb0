"""Rows that no column numbers must look like the consecutive steps of one series."""

import pandas as pd
import polars as pl
import pytest

import whyso
from whyso.tables.readers import bulk

KB = whyso.loads(
    "chance level(0): normal(10, 4)\nchance level(T): normal(level(T - 1), 1)\n"
    "chance gauge(T): normal(level(T), 2)"
)
GAUGE = {"gauge": [1, 2, 3]}


@pytest.fixture(params=["frame", "file", "row by row"])
def track(request, tmp_path, monkeypatch):
    def run(columns):
        frame = pl.DataFrame({name: cells.split(",") for name, cells in columns.items()} | GAUGE)
        frame.write_csv(tmp_path / "t.csv")
        if request.param == "row by row":
            monkeypatch.setattr(bulk, "CHUNK_CELLS", 1)
        return KB.track(frame if request.param == "frame" else tmp_path / "t.csv")

    return run


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"date": "2026-01-01,2026-01-02,2026-01-02"}, "repeats"),
        ({"date": "2026-01-02,2026-01-03,2026-01-01"}, "is earlier"),
        ({"date": "2026-01-05,2026-01-06,2026-01-08"}, "unevenly"),
        ({"on": "13/01/2026,14/01/2026,20/01/2026"}, "unevenly"),
        ({"at": "2026-01-01 10:00,2026-01-01 11:00,2026-01-01 13:00"}, "unevenly"),
        ({"month": "2026-01,2026-02,2026-04"}, "unevenly"),
        ({"cycle": "1,2,1"}, "is earlier"),
        ({"time": "10:00,10:01,10:30"}, "unevenly"),
        ({"date": "2026-01-01,2026-01-01,2026-01-02", "time": "10:00,11:00,12:00"}, "unevenly"),
        ({"Machine ID": "a,a,b"}, "several series"),
    ],
)
def test_it_is_refused_unless_the_steps_are_stated(track, columns, cause):
    with pytest.raises(
        whyso.CaseError, match=rf'(?s)(row 3|csv:4), column "{next(iter(columns))}".*{cause}.*--step'
    ):
        track(columns)
    assert track(columns | {"step": "0,1,3"}).steps == range(4)


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "2026-01-31,2026-02-28,2026-03-31"},
        {"date": "2026-01-08,2026-01-09,2026-01-12"},
        {"date": "01/31/2026,02/01/2026,02/02/2026"},
        {"date": "2026-01-01,2026-01-01,2026-01-02", "time": "22:00,23:00,00:00"},
        {"time": "23:00,00:00,01:00"},
        {"time": "23:00,,01:00"},
        {"date": "2026-01-01,,2026-01-03"},
        {"at": "1/2/2026 11:00 AM,1/2/2026 12:00 PM,1/2/2026 1:00 PM"},
        {"at": "2026-10-25T02:00+02:00,2026-10-25T02:00+01:00,2026-10-25T03:00+01:00"},
        {"serviced": "2025-01-01,2025-01-01,2025-06-01", "date": "2026-01-01,2026-01-02,2026-01-03"},
        {"machine": "a,a,a", "id": "1,2,3", "shift": "day,night,day", "firmware": "1.2.10,1.2.10,1.2.11"},
    ],
)
def test_even_steps_of_one_series_are_taken(track, columns):
    assert track(columns).steps == range(3)


def test_typed_dates_and_a_pandas_index_count_too():
    frame = pd.DataFrame(GAUGE, index=pd.to_datetime(["2026-01-05", "2026-01-06", "2026-01-09"]))
    typed = pl.DataFrame(GAUGE | {"day": [each.date() for each in frame.index]})
    for table in (frame, frame.to_period("D"), frame.tz_localize("UTC"), frame.reset_index(), typed):
        with pytest.raises(whyso.CaseError, match="unevenly"):
            KB.track(table)
    assert KB.track(frame.asfreq("D")).steps == range(5)


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ({"machine": "aab"}, "several series"),
        ({"time": [1, 9, 3]}, "is earlier"),
        ({"machine": "aab", "step": [0, 1, 0]}, "step 0 comes after step 1"),
    ],
)
def test_the_named_levels_of_a_pandas_index_count_as_columns(levels, cause):
    frame = pd.DataFrame(GAUGE | {name: list(cells) for name, cells in levels.items()})
    with pytest.raises(whyso.CaseError, match=cause):
        KB.track(frame.set_index(list(levels)))


def test_steps_that_could_not_be_reached_or_have_no_answer_are_refused():
    with pytest.raises(whyso.LimitError, match="leaves out"):
        KB.track(pl.DataFrame(GAUGE), first=10**12)
    with pytest.raises(whyso.Error, match="no goal has an answer at steps 0 to 2"):
        KB.track(pl.DataFrame(GAUGE), "level(50)")


def test_a_pandas_index_may_have_any_name():
    kb = whyso.loads("chance x(0): normal(0, 1)\nchance x(T): normal(x(T - 1), 1)")
    frame = pd.DataFrame({"x": [1.0, 2.0]}).rename_axis("self")
    assert list(kb.track(frame, "x").table["x_mean"]) == [1, 2]
    assert list(frame.columns) == ["x"]
