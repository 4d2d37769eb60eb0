"""Making dates, times and durations, and taking them apart."""

from __future__ import annotations

from datetime import date
from typing import Any

from whyso.language.builtins import BUILTINS
from whyso.language.builtins.entry import WHOLE
from whyso.language.builtins.library.dynamic import is_number
from whyso.language.builtins.library.entry import function
from whyso.language.builtins.texts import month_name
from whyso.language.functions import as_printed, divide, floor, multiply
from whyso.language.types import ANY, DATE, TEXT, Compound, Value, moments
from whyso.language.types.moments import DAY, HOUR, MINUTE, SECOND, DateTime, Duration, Months, Time
from whyso.language.types.times import DATE_TIME, MONTHS, TIME

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _day_of(value: object) -> date | None:
    return value.day if isinstance(value, DateTime) else value if isinstance(value, date) else None


def _wholes(*numbers: Any) -> tuple[int, ...]:
    """Nothing, unless all are whole numbers."""
    wholes = tuple(map(as_printed, numbers))
    return wholes if all(type(number) is int for number in wholes) else ()


def _to_date(*parts: Any) -> date | None:
    if len(parts) == 1:
        return moments.read_date(parts[0]) if isinstance(parts[0], str) else _day_of(parts[0])
    return moments.calendar_date(*wholes) if (wholes := _wholes(*parts)) else None


def _to_time(*parts: Any) -> Time | None:
    if len(parts) > 1:
        return _time_from_parts(*parts)
    match value := parts[0]:
        case str():
            return moments.read_time(value)
        case DateTime():
            return value.time
        case date():
            return Time(0, 0)
    return value if isinstance(value, Time) else None


def _time_from_parts(hour: Any, minute: Any, second: Any, offset: Any = None) -> Time | None:
    if not (
        _wholes(hour, minute) and is_number(second) and 0 <= hour < 24 and 0 <= minute < 60 > second >= 0
    ):
        return None
    nanos = round(hour) * HOUR + round(minute) * MINUTE + floor(multiply(second, SECOND))
    if offset is None:
        return Time(nanos)
    is_offset = isinstance(offset, Duration) and abs(offset.nanos) <= moments.MOST_OFFSET * SECOND
    return Time(nanos, offset.nanos // SECOND) if is_offset else None


def _to_date_time(value: Any, clock: Any = None) -> DateTime | None:
    if clock is not None:
        day = _day_of(value)
        return DateTime(day, clock) if day and isinstance(clock, Time) else None
    if isinstance(value, str):
        return moments.read_date_time(value)
    return value if isinstance(value, DateTime) else DateTime(value, Time(0)) if _day_of(value) else None


def _to_duration(value: Any) -> Value | None:
    if isinstance(value, str):
        return moments.read_duration(value)
    return value if isinstance(value, Duration | Months) else None


def _to_months(start: Any, end: Any) -> Months | None:
    first, last = _day_of(start), _day_of(end)
    return Months(BUILTINS["months_between"].meaning(first, last)) if first and last else None


def _with_times(value: Value) -> Value:
    return _to_duration(value) or _with_clocks(value)


def _with_clocks(value: Value) -> Value:
    if isinstance(value, Compound):
        return value.map(_with_clocks)
    if isinstance(value, str) and ":" in value:
        return moments.read_date_time(value) or moments.read_time(value) or value
    return value


def part_of(value: object, name: str) -> Value | None:
    """A property of table 65 of DMN 1.5. The parts of a negative duration are negative."""
    parts: dict[str, Value | None] = {}
    if day := _day_of(value):
        parts |= {"year": day.year, "month": day.month, "day": day.day, "weekday": day.isoweekday()}
    if isinstance(value, Time | DateTime):
        nanos, offset = (value if isinstance(value, Time) else value.time).nanos, value.offset
        parts |= dict(zip(("hour", "minute", "second"), _on_the_clock(nanos), strict=True))
        parts["time offset"] = None if offset is None else Duration(offset * SECOND)
        parts["timezone"] = value.zone if isinstance(value.zone, str) else None
    if isinstance(value, Duration | Months):
        size, sign = abs(moments.position(value)), -1 if moments.position(value) < 0 else 1
        if isinstance(value, Months):
            counts = dict[str, float](years=size // 12, months=size % 12)
        else:
            counts = dict(
                zip(("hours", "minutes", "seconds"), _on_the_clock(size), strict=True), days=size // DAY
            )
        parts |= {unit: multiply(sign, count) for unit, count in counts.items()}
    return parts.get(name)


def _on_the_clock(nanos: int) -> tuple[float, float, float]:
    return nanos % DAY // HOUR, nanos % HOUR // MINUTE, divide(nanos % MINUTE, SECOND)


ENTRIES = (
    function("to_date(value or year, month?, day?)", (ANY,) * 3, DATE, _to_date),
    function(
        "to_time(value or hour, minute?, second?, offset?)", (ANY,) * 4, TIME, _to_time, sees_lacking=True
    ),
    function("to_date_time(value, time?)", (ANY, ANY), DATE_TIME, _to_date_time),
    function("to_duration(text)", (ANY,), ANY, _to_duration),
    function("to_months(start, end)", (ANY, ANY), MONTHS, _to_months),
    function("with_times(value)", (ANY,), ANY, _with_times),
    function("day_of_year(date)", (DATE,), WHOLE, lambda day: day.timetuple().tm_yday),
    function("week_of_year(date)", (DATE,), WHOLE, lambda day: day.isocalendar().week),
    function("day_name(date)", (DATE,), TEXT, lambda day: DAY_NAMES[day.weekday()]),
    function("month_name(date)", (DATE,), TEXT, month_name),
)
