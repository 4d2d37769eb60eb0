"""The calendar in linear arithmetic. A date is its *stamp*, which `language.builtins.smt` describes."""

from __future__ import annotations

from datetime import date

from whyso.evaluate.symbolic.formulas import INT, Formula, Formulas
from whyso.language.builtins.smt import MONTH, YEAR

# 0001-01-01 has the ordinal 1, and is 306 days after the first of March of the year 0.
MARCH_OF_YEAR_0 = 1 - 306


def stamp(day: date) -> int:
    return day.year * YEAR + (day.month - 1) * MONTH + day.day - 1


def date_of(stamped: int) -> date:
    return date(stamped // YEAR, stamped % YEAR // MONTH + 1, stamped % MONTH + 1)


def is_between(formulas: Formulas, day: Formula, first: date, last: date) -> Formula:
    return formulas.test("<=", str(stamp(first)), day, str(stamp(last)))


def exists(formulas: Formulas, day: Formula) -> Formula:
    return formulas.test("<", f"(mod {day} {MONTH})", month_length(formulas, f"(div {day} {MONTH})"))


def month_length(formulas: Formulas, months: Formula) -> Formula:
    month, year = f"(mod {months} 12)", f"(div {months} 12)"
    is_leap = f"(and (= (mod {year} 4) 0) (or (> (mod {year} 100) 0) (= (mod {year} 400) 0)))"
    is_short = f"(or (= {month} 3) (= {month} 5) (= {month} 8) (= {month} 10))"
    return formulas.define(INT, f"(ite (= {month} 1) (ite {is_leap} 29 28) (ite {is_short} 30 31))")


def ordinal(formulas: Formulas, day: Formula) -> Formula:
    """As `date.toordinal`. Years are counted from March, so that a leap day comes last."""
    months = formulas.define(INT, f"(- (div {day} {MONTH}) 2)")
    year = formulas.define(INT, f"(div {months} 12)")
    leap_days = f"(div {year} 4) (- (div {year} 100)) (div {year} 400)"
    since_march = f"(div (+ (* 153 (mod {months} 12)) 2) 5) (mod {day} {MONTH})"
    return formulas.define(INT, f"(+ (* 365 {year}) {leap_days} {since_march} (- {-MARCH_OF_YEAR_0}))")
