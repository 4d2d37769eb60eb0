"""Functions of dates. Arrays hold a date as its ordinal, and formulas as its stamp: see `smt`."""

from __future__ import annotations

from datetime import date, timedelta
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.builtins.entry import WHOLE, Builtin, Signature
from whyso.language.builtins.smt import MONTH, YEAR, Formula, Smt
from whyso.language.errors import Undefined
from whyso.language.functions import as_printed
from whyso.language.types import DATE, Number, shown

Days: TypeAlias = NDArray[np.int64]
NUMPY_EPOCH = date(1970, 1, 1).toordinal()


def _years_between(start: date, end: date) -> int:
    if end < start:
        return -_years_between(end, start)
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


def _years_between_array(start: Days, end: Days) -> Days:
    def stamps(ordinals: Days) -> Days:
        days = (ordinals - NUMPY_EPOCH).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        return np.asarray(months.astype(np.int64) * MONTH + (days - months).astype(np.int64))

    apart = stamps(end) - stamps(start)
    return np.asarray(np.sign(apart) * (np.abs(apart) // YEAR))


def _years_between_formula(smt: Smt, start: Formula, end: Formula) -> Formula:
    forwards, backwards = f"(div (- {end} {start}) {YEAR})", f"(- (div (- {start} {end}) {YEAR}))"
    return smt.number("to_real", smt.integer("ite", f"(<= {start} {end})", forwards, backwards))


def _days_apart(smt: Smt, start: Formula, end: Formula) -> Formula:
    days = smt.integer("-", smt.ordinal(end), smt.ordinal(start))
    # This follows from the calendar, but z3 is slow to work it out.
    for sign in "<>":
        smt.assume(smt.test("=", f"({sign} {days} 0)", f"({sign} {end} {start})"))
    return days


def _count(smt: Smt, number: Formula) -> Formula:
    smt.require(smt.test("is_int", number))
    return smt.integer("to_int", number)


def _add_days(day: date, days: int) -> date:
    if type(days := as_printed(days)) is not int:
        raise Undefined(f"add_days needs a whole number of days, not {shown(days)}")
    return day + timedelta(days)


def _add_days_formula(smt: Smt, day: Formula, days: Formula) -> Formula:
    later = smt.some_date()
    smt.assume(smt.test("=", _days_apart(smt, day, later), _count(smt, days)))
    return later


def _add_months(day: date, months: int) -> date:
    """The same day of a later month, or that month's last day if it is shorter."""
    year, month = divmod(day.year * 12 + day.month - 1 + as_printed(months), 12)
    length = 31 if month == 11 else (date(year, month + 2, 1) - timedelta(1)).day
    return date(year, month + 1, min(day.day, length))


def _add_months_formula(smt: Smt, day: Formula, months: Formula) -> Formula:
    month = smt.integer("+", f"(div {day} {MONTH})", _count(smt, months))
    same, last = f"(mod {day} {MONTH})", f"(- {smt.month_length(month)} 1)"
    return smt.integer("+", f"(* {MONTH} {month})", f"(ite (< {same} {last}) {same} {last})")


ENTRIES = (
    Builtin(
        "years_between",
        Signature((DATE, DATE), WHOLE, "years_between(start, end)"),
        _years_between,
        array=_years_between_array,
        formula=_years_between_formula,
        kernel="years_between",
    ),
    Builtin(
        "days_between",
        Signature((DATE, DATE), WHOLE, "days_between(start, end)"),
        lambda start, end: (end - start).days,
        array=lambda start, end: end - start,
        formula=lambda smt, start, end: smt.number("to_real", _days_apart(smt, start, end)),
        kernel="days_between",
    ),
    Builtin(
        "add_days",
        Signature((DATE, WHOLE), DATE, "add_days(date, days)"),
        _add_days,
        formula=_add_days_formula,
        kernel="add_days",
    ),
    Builtin(
        "add_months",
        Signature((DATE, WHOLE), DATE, "add_months(date, months)"),
        _add_months,
        formula=_add_months_formula,
        kernel="add_months",
    ),
    Builtin(
        "weekday",
        Signature((DATE,), Number(whole=True, low=1, high=7), "weekday(date)"),
        date.isoweekday,
        # The ordinal 1 is a Monday.
        array=lambda days: (days - 1) % 7 + 1,
        formula=lambda smt, day: smt.number("to_real", f"(+ (mod (- {smt.ordinal(day)} 1) 7) 1)"),
        kernel="weekday",
    ),
)
