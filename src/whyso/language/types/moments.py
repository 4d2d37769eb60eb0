"""Times of day, moments and durations as values, to the nanosecond, in the notation of XML Schema.

Python's `==` tells whether two are written alike. `position` places them on a line.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo

from whyso.language.errors import Undefined
from whyso.language.types.compound import Temporal

SECOND = 10**9
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
MOST_OFFSET = 18 * 3600

Zone: TypeAlias = int | str | None
"""Seconds east of UTC, the name of an IANA zone, or None for local time."""

DATE_TEXT = re.compile(r"(-?(?:[1-9]\d{4,8}|\d{4}))-(\d\d)-(\d\d)", re.ASCII)
TIME_TEXT = re.compile(
    r"T?(\d\d):([0-5]\d):([0-5]\d)(?:\.(\d+))?"
    r"(?:([Zz])|([+-])(\d\d):([0-5]\d)(?::([0-5]\d))?|@([\w+/-]{1,64}))?",
    re.ASCII,
)
MONTHS_TEXT = re.compile(r"(-?)P(?=\d)(?:(\d{1,30})Y)?(?:(\d{1,30})M)?", re.ASCII)
DURATION_TEXT = re.compile(
    r"(-?)P(?=.)(?:(\d{1,30})D)?(?:T(?=\d)(?:(\d{1,30})H)?(?:(\d{1,30})M)?(?:(\d{1,30})(?:\.(\d*))?S)?)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Duration(Temporal):
    """Days, hours, minutes and seconds."""

    nanos: int

    def __str__(self) -> str:
        days, rest = divmod(abs(self.nanos), DAY)
        hours, minutes, nanos = rest // HOUR, rest % HOUR // MINUTE, rest % MINUTE
        clock = _unit(hours, "H") + _unit(minutes, "M")
        if nanos or not self.nanos:
            clock += f"{nanos // SECOND}{_decimals(nanos)}S"
        return f"{'-' * (self.nanos < 0)}P{_unit(days, 'D')}{'T' * bool(clock)}{clock}"


@dataclass(frozen=True)
class Months(Temporal):
    """Years and months, whose length in days depends on when they start."""

    months: int

    def __str__(self) -> str:
        years, months = divmod(abs(self.months), 12)
        return f"{'-' * (self.months < 0)}P{_unit(years, 'Y') + _unit(months, 'M') or '0M'}"


@dataclass(frozen=True)
class Time(Temporal):
    nanos: int
    zone: Zone = None

    @property
    def offset(self) -> int | None:
        """In seconds. A zone with summer time has none until there is a date."""
        return _seconds(time(tzinfo=_tzinfo(self.zone)).utcoffset())

    def __str__(self) -> str:
        if isinstance(self.zone, int):
            east = f"{'+' if self.zone > 0 else '-'}{_clock(abs(self.zone)).removesuffix(':00')}"
            zone = east if self.zone else "Z"
        else:
            zone = f"@{self.zone}" if self.zone else ""
        return f"{_clock(self.nanos // SECOND)}{_decimals(self.nanos)}{zone}"


@dataclass(frozen=True)
class DateTime(Temporal):
    day: date
    time: Time
    fold: int = 0
    """1 in the second pass through an hour that the end of summer time repeats."""

    @property
    def zone(self) -> Zone:
        return self.time.zone

    @property
    def offset(self) -> int | None:
        return _seconds(self._to_the_second().utcoffset())

    def _to_the_second(self) -> datetime:
        midnight = datetime.combine(self.day, time(), _tzinfo(self.zone))
        return (midnight + timedelta(seconds=self.time.nanos // SECOND)).replace(fold=self.fold)

    def after(self, nanos: int) -> DateTime:
        """In a named zone, the time that a clock shows once so much has passed."""
        seconds, rest = divmod(self.time.nanos % SECOND + nanos, SECOND)
        start, step = self._to_the_second(), timedelta(seconds=seconds)
        if isinstance(self.zone, str):
            end = (start.astimezone(UTC) + step).astimezone(start.tzinfo)
        else:
            end = start + step
        return DateTime(end.date(), Time(_nanos_of(end.time()) + rest, self.zone), end.fold)

    def __str__(self) -> str:
        # The name of the zone would read back as the first pass through a repeated hour.
        return f"{self.day}T{Time(self.time.nanos, self.offset) if self.fold else self.time}"


def position(value: Temporal) -> int:
    """Nanoseconds, or months, from a fixed point. Times with a zone are counted in UTC."""
    match value:
        case Duration():
            return value.nanos
        case Months():
            return value.months
        case Time():
            return value.nanos - (value.offset or 0) * SECOND
    assert isinstance(value, DateTime)
    return value.day.toordinal() * DAY + value.time.nanos - (value.offset or 0) * SECOND


def moved(value: Temporal, steps: int) -> Temporal:
    """By so many seconds, or months."""
    match value:
        case Duration():
            return Duration(value.nanos + steps * SECOND)
        case Months():
            return Months(value.months + steps)
        case Time():
            return Time((value.nanos + steps * SECOND) % DAY, value.zone)
    assert isinstance(value, DateTime)
    return value.after(steps * SECOND) if date.min < value.day < date.max else value


def frame(value: Temporal) -> object:
    """What a position is counted from. Two values can be compared only if they have the same."""
    if not isinstance(value, Time | DateTime):
        return None
    return value.zone if value.offset is None else 0


def distance(start: Temporal, end: Temporal) -> int:
    if frame(start) != frame(end):
        cause = f"{start} cannot be compared with {end}, since one has no fixed offset from UTC"
        raise Undefined(cause, "give both an offset such as +01:00, or give neither a time zone")
    return position(end) - position(start)


def calendar_date(year: int, month: int, day: int) -> date | None:
    """None if no calendar has such a day."""
    try:
        # The calendar repeats after 400 years.
        like = date(2000 + year % 400, month, day)
    except (ValueError, OverflowError):
        return None
    if not date.min.year <= year <= date.max.year:
        raise Undefined(f"the year {year} is not supported", "dates run from the year 1 to 9999")
    return like.replace(year=year)


def read_date(text: str) -> date | None:
    parts = DATE_TEXT.fullmatch(text)
    return calendar_date(*map(int, parts.groups())) if parts else None


def read_time(text: str) -> Time | None:
    found = _read_clock(text)
    return found and Time(found.nanos % DAY, found.zone)


def read_date_time(text: str) -> DateTime | None:
    """A date alone stands for its midnight."""
    before, letter, after = text.partition("T")
    day, clock = read_date(before), _read_clock(letter + after) if letter else Time(0)
    if not day or not clock:
        return None
    return DateTime(day + timedelta(clock.nanos // DAY), Time(clock.nanos % DAY, clock.zone))


def read_duration(text: str) -> Duration | Months | None:
    if parts := MONTHS_TEXT.fullmatch(text):
        sign, years, months = parts.groups("0")
        return Months((12 * int(years) + int(months)) * (-1 if sign else 1))
    if parts := DURATION_TEXT.fullmatch(text):
        sign, *counts, decimals = parts.groups("0")
        nanos = sum(
            int(count) * unit for count, unit in zip(counts, (DAY, HOUR, MINUTE, SECOND), strict=True)
        )
        return Duration((nanos + _read_decimals(decimals)) * (-1 if sign else 1))
    return None


def from_python(value: datetime | time | timedelta) -> Temporal:
    """The subclasses that pandas has of these also count nanoseconds."""
    if isinstance(value, timedelta):
        return Duration(value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0))
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else _seconds(value.utcoffset())
    clock = Time(_nanos_of(value) + getattr(value, "nanosecond", 0), zone)
    return DateTime(value.date(), clock, value.fold) if isinstance(value, datetime) else clock


def _read_clock(text: str) -> Time | None:
    """24:00:00 is a whole day."""
    if not (parts := TIME_TEXT.fullmatch(text)):
        return None
    hour, minute, second, decimals, utc, sign, *east, name = parts.groups("")
    nanos = _read_seconds(hour, minute, second) * SECOND + _read_decimals(decimals)
    offset = _read_seconds(*east) * (-1 if sign == "-" else 1)
    try:
        _tzinfo(name or None)
    except (KeyError, ValueError, OSError):
        return None
    zone = offset if utc or sign else name or None
    return Time(nanos, zone) if nanos <= DAY and abs(offset) <= MOST_OFFSET else None


def _read_seconds(hours: str, minutes: str, seconds: str) -> int:
    return (int(hours or 0) * 60 + int(minutes or 0)) * 60 + int(seconds or 0)


def _read_decimals(digits: str) -> int:
    return int(digits[:9].ljust(9, "0"))


def _nanos_of(clock: time | datetime) -> int:
    return clock.hour * HOUR + clock.minute * MINUTE + clock.second * SECOND + clock.microsecond * 1000


def _tzinfo(zone: Zone) -> tzinfo | None:
    if zone is None:
        return None
    return ZoneInfo(zone) if isinstance(zone, str) else timezone(timedelta(seconds=zone))


def _seconds(offset: timedelta | None) -> int | None:
    return None if offset is None else int(offset.total_seconds())


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _decimals(nanos: int) -> str:
    return f".{nanos % SECOND:09}".rstrip("0").rstrip(".")


def _unit(count: int, letter: str) -> str:
    return f"{count}{letter}" if count else ""
