"""Whether rows that no column numbers can be the consecutive steps of one series.

The evidence is in the columns that the model does not read: dates and times, and names of series.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyso.language.errors import CaseError, Error
from whyso.language.types.notation import date_readings
from whyso.tables.frames import Frame
from whyso.tables.readers.bulk import BulkChunk, Cells

DAY = 86_400
EPOCH = date(1970, 1, 1)
# Months, years and days on which the clocks change all stay within this ratio. A missed step does not.
MOST_UNEVEN = 1.5
SAMPLE = 20
COUNT, OF_DAY = "count", "of day"
TIME = (
    r"(?i)[T ]*(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[ap]m)?"
    r" ?(?:Z|UTC|(?<sign>[+-])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?$"
)
COUNTER = re.compile(r"time|timestamp|epoch|cycle")
SERIES = re.compile(
    r"id|(series|machine|unit|device|sensor|asset|engine|vehicle|patient|subject|site|station)(id|name|no|number)?"
)
NUMBER_THEM = "number the rows in a column named step, or name such a column with --step (step= in Python)"
ROWS_ARE_STEPS = "but each row is taken as the next step"
ONE_AT_A_TIME = "track each series by itself"


class Spacing:
    """Takes the table in chunks. One column of even dates is enough: another may be a date of service."""

    def __init__(self, headings: Sequence[str]) -> None:
        self._headings = headings
        self._series = {heading: _Series() for heading in headings if SERIES.fullmatch(_word(heading))}
        self._clocks: dict[tuple[str, str], _Clock] | None = None
        self._faults: dict[int, Error] = {}
        self._rows = 0

    def check(self, source: BulkChunk | Frame, typed: Mapping[str, pl.Series]) -> None:
        """`typed` has any columns that are at hand already."""
        for heading, series in self._series.items():
            if (row := series.shows_several(_as_series(source.held(heading)))) is not None:
                hint = f"{ONE_AT_A_TIME}; if it is one, {NUMBER_THEM}"
                error: Error = CaseError("the table seems to hold several series", hint=hint)
                raise error.at(f'{source.place(row)}, column "{heading}"')
        columns = {h: typed[h] if h in typed else _as_series(source.held(h)) for h in self._headings}
        times = {(h, way): each for h, cells in columns.items() for way, each in _times(h, cells).items()}
        dates = {key: each for key, each in times.items() if key[1] not in (COUNT, OF_DAY)}
        if dates and (of_day := next(filter(_is_time_of_day, columns.values()), None)) is not None:
            seconds = _seconds(of_day.cast(pl.String).str.strip_chars())
            times = {key: each for key, each in times.items() if key[1] != OF_DAY}
            times = {(h, f"{way} with time"): each + seconds for (h, way), each in dates.items()} | times
        if self._clocks is None:
            self._clocks = {key: _Clock(key[1]) for key in times}
        for key in [key for key in self._clocks if key in times]:
            if fault := self._clocks[key].fault(times[key], self._rows):
                row, cause, hint = fault
                error = CaseError(cause, hint=hint).at(f'{source.place(row)}, column "{key[0]}"')
                self._faults.setdefault(self._rows + row, error)
                del self._clocks[key]
        if self._faults and not self._clocks:
            # The column that stayed even for longest is the likeliest to be the time.
            raise self._faults[max(self._faults)]
        self._rows += source.size


class _Series:
    """A column that names series has several names, and repeats the first. Else it only labels the rows."""

    def __init__(self) -> None:
        self._first: pl.Series | None = None
        self._firsts = self._others = 0

    def shows_several(self, cells: pl.Series) -> int | None:
        """The first row of this chunk by which the first name has been repeated and another has been seen."""
        if cells.dtype.is_nested() or cells.dtype.is_float() or not cells.count():
            return None
        self._first = cells.drop_nulls().head(1) if self._first is None else self._first
        firsts = self._firsts + (cells == self._first).fill_null(False).cum_sum()
        others = self._others + (cells != self._first).fill_null(False).cum_sum()
        self._firsts, self._others = firsts[-1], others[-1]
        return next(iter(((firsts > 1) & (others > 0)).arg_true()), None)


class _Clock:
    def __init__(self, way: str) -> None:
        self._last: tuple[NDArray[np.intp], NDArray[np.float64]] = np.empty(0, np.intp), np.empty(0)
        self._shortest, self._longest = np.inf, 0.0
        self._is_workdays, self._wraps = way not in (COUNT, OF_DAY), way == OF_DAY

    def fault(self, times: NDArray[np.float64], offset: int) -> tuple[int, str, str] | None:
        """The first row of this chunk that is out of step, with the cause and the way out. NaN is blank."""
        (filled,) = np.nonzero(~np.isnan(times))
        rows, times = np.append(self._last[0], filled + offset), np.append(self._last[1], times[filled])
        self._last = rows[-1:], times[-1:]
        if len(rows) < 2:
            return None
        gaps = (np.diff(times) % DAY if self._wraps else np.diff(times)) / np.diff(rows)
        later = (rows[1:] - offset).tolist()
        for place in np.flatnonzero(gaps <= 0)[:1]:
            what = "is earlier than" if gaps[place] else "repeats"
            hint = f"sort the rows by time and {ONE_AT_A_TIME}; or {NUMBER_THEM}"
            return later[place], f"this time {what} the one above, {ROWS_ARE_STEPS}", hint
        if self._is_workdays:
            days = (times // DAY).astype(np.int64).astype("datetime64[D]")
            are_next = np.busday_count(days[:-1], days[1:]) == np.diff(rows)
            self._is_workdays = bool(np.is_busday(days).all() and are_next.all())
        shortest = np.minimum(np.minimum.accumulate(gaps), self._shortest)
        longest = np.maximum(np.maximum.accumulate(gaps), self._longest)
        self._shortest, self._longest = shortest[-1], longest[-1]
        for place in () if self._is_workdays else np.flatnonzero(longest > MOST_UNEVEN * shortest)[:1]:
            hint = f"add a row with blank readings for each missed step, or {NUMBER_THEM}"
            return later[place], f"the times are unevenly spaced, {ROWS_ARE_STEPS}", hint
        return None


def _word(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _as_series(cells: Cells) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells.cast(pl.String) if isinstance(cells.dtype, pl.Categorical | pl.Enum) else cells
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _times(heading: str, cells: pl.Series) -> dict[str, NDArray[np.float64]]:
    """The column as times, in each way that it can be read: 03/04/2026 has two. A date is in seconds."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return {"typed": cells.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6}
    if not (cells.dtype in (pl.String, pl.Time) or cells.dtype.is_numeric()):
        return {}
    sample = cells.drop_nulls().head(SAMPLE).cast(pl.String).str.strip_chars().str.replace(TIME, "")
    if 2 * sum(bool(_days(text)) for text in sample) > len(sample):
        return _written_times(cells.cast(pl.String).str.strip_chars())
    if COUNTER.fullmatch(_word(heading)) and _is_time_of_day(cells):
        texts = cells.cast(pl.String).str.strip_chars()
        return {OF_DAY: np.where(texts.str.contains(TIME).fill_null(False), _seconds(texts), np.nan)}
    if COUNTER.fullmatch(_word(heading)):
        counts = cells.cast(pl.Float64, strict=False)
        return {COUNT: counts.to_numpy()} if counts.count() else {}
    return {}


def _is_time_of_day(cells: pl.Series) -> bool:
    if cells.dtype not in (pl.String, pl.Time) or not cells.count():
        return False
    return bool((cells.drop_nulls().head(SAMPLE).cast(pl.String).str.replace(TIME, "") == "").all())


def _seconds(texts: pl.Series) -> NDArray[np.float64]:
    """Since midnight, for the time that each text ends in."""
    time = texts.str.extract_groups(TIME).struct.unnest()
    hour, minute, second, hours, minutes = (
        time[name].cast(pl.Float64).fill_null(0).to_numpy()
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    is_afternoon = time["half"].str.to_lowercase().eq_missing("pm").to_numpy()
    hour = np.where(time["half"].is_null().to_numpy(), hour, hour % 12 + 12 * is_afternoon)
    zone = np.where(time["sign"].eq_missing("-").to_numpy(), -1, 1) * (60 * hours + minutes)
    return np.asarray(3600 * hour + 60 * (minute - zone) + second, np.float64)


def _written_times(texts: pl.Series) -> dict[str, NDArray[np.float64]]:
    days, seconds = texts.str.replace(TIME, ""), _seconds(texts)
    readings = {text: found for text in days.drop_nulls().unique() if (found := _days(text))}
    times = {}
    for order in ("dmy", "mdy"):
        if all(order in found for found in readings.values()):
            starts = {text: (found[order] - EPOCH).days * DAY for text, found in readings.items()}
            times[order] = (
                days.replace_strict(starts, default=None, return_dtype=pl.Float64).to_numpy() + seconds
            )
    return times


def _days(text: str) -> dict[str, date]:
    """A month such as 2026-03 stands for its first day. With points, a short year could be a version."""
    is_month = re.fullmatch(r"\d{4}-\d\d", text)
    return date_readings(f"{text}-01" if is_month else text, None if "." in text else EPOCH.year)
