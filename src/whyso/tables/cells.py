"""One value from a user, parsed by its declared type."""

from __future__ import annotations

from datetime import date, datetime, time
from functools import lru_cache
from math import isfinite
from typing import Any

from whyso.language.errors import CaseError, listed, suggestion
from whyso.language.values import Kind, Type, Value, shown, tidy
from whyso.tables.notation import (
    ISO_DATE,
    Reading,
    date_readings,
    exact_number,
    number_readings,
    pattern,
    plain_number,
)
from whyso.tables.ranges import ranges_of

TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}
TRUTH_STATES = {"yes": True, "true": True, "no": False, "false": False}
LONGEST_QUOTE = 60


def parse_value(raw: object, type: Type, reading: Reading | None = None) -> Value | None:
    """The value that `raw` stands for, or None if it is None, NaN or blank.

    A `reading` is for a cell of a table: it settles ambiguous spellings, or else the error names its option.
    """
    value: Value | None
    if raw.__class__ is str:
        value = raw.strip() or None
    elif raw.__class__ is int or raw.__class__ is bool:
        value = raw
    else:
        value = _scalar(raw, type)
    return None if value is None else PARSERS[type.kind](value, type, reading)


def _scalar(raw: Any, type: Type) -> Value | None:
    """Python's, NumPy's and pandas's many scalars as the few that whyso has."""
    if raw is None:
        return None
    if isinstance(raw, float):
        if isfinite(raw):
            return tidy(float(raw))
        if raw != raw:
            return None
        raise _not_finite(raw)
    if isinstance(raw, str):
        return str.strip(raw) or None
    if isinstance(raw, datetime):
        if raw != raw:
            return None
        # Where no date is called for, dropping the time would merge values that differ.
        return raw.date() if type.kind is Kind.DATE or raw.time() == time() else raw.isoformat(" ")
    if isinstance(raw, date):
        return raw
    if isinstance(raw, int):
        return int(raw)
    if hasattr(raw, "dtype") and getattr(raw, "ndim", None) == 0 and raw.dtype.kind in "biufMU":
        return _scalar(_from_numpy(raw), type)
    return _rare_scalar(raw, type)


def _from_numpy(raw: Any) -> object:
    if raw.dtype.kind == "f":
        # Through its shortest digits, so that a float32 0.1 stays 0.1.
        return float(str(raw))
    if raw.dtype.kind == "M":
        moment = raw.astype("datetime64[us]").item()
        return str(raw) if isinstance(moment, int) else moment
    return raw.item()


def _rare_scalar(raw: Any, type: Type) -> Value | None:
    from decimal import Decimal
    from enum import Enum
    from numbers import Rational

    if raw.__class__.__name__ == "NAType":
        return None
    if isinstance(raw, Decimal):
        if raw.is_nan():
            return None
        number = exact_number(str(raw))
        if number is None:
            raise _not_finite(raw)
        return number
    if isinstance(raw, Rational) and not hasattr(raw, "dtype"):
        return _scalar(int(raw.numerator) if raw.denominator == 1 else float(raw), type)
    if isinstance(raw, Enum):
        return _scalar(raw.value, type)
    raise CaseError(f"{_cut(repr(raw))} is not a single value", hint=f"the type is {_cut(str(type))}")


def _truth(value: Value, type: Type, reading: Reading | None) -> Value:
    truth = value if isinstance(value, bool) else _as_truth(value)
    if truth is None:
        raise CaseError(f"{quoted(value)} is not yes or no", hint="write yes, no, y, n, true, false, 1 or 0")
    return truth


def _as_truth(value: Value) -> bool | None:
    if isinstance(value, str):
        return TRUTHS.get(value.lower())
    return bool(value) if value in (0, 1) else None


def _state(value: Value, type: Type, reading: Reading | None) -> Value:
    if isinstance(value, str) and value in type.values:
        return value
    found = _state_index(*type.values).matches(value, reading)
    if len(found) == 1:
        return found[0]
    if found:
        raise CaseError(
            f"{quoted(value)} could be {' or '.join(map(quoted, found))}", hint="spell it as it is declared"
        )
    if (ranges := ranges_of(type)) and any(character.isdigit() for character in str(value)):
        if not str(value).startswith(("<", ">")):
            return ranges.holding(PARSERS[ranges.members.kind](value, ranges.members, reading))
    names = [shown(state) for state in type.values]
    near = suggestion(value, names) if isinstance(value, str) else ""
    hint = f"{near} The values are {listed(names)}." if near else f"the values are {listed(names)}"
    raise CaseError(f"{quoted(value)} is not one of the values", hint=hint)


class _StateIndex:
    """The values of a `one of` or `ordered` type, under everything that selects them."""

    def __init__(self, states: tuple[Value, ...]) -> None:
        self.by_word: dict[str, list[Value]] = {}
        self.by_loose_word: dict[str, list[Value]] = {}
        self.by_number: dict[int | float, list[Value]] = {}
        self.by_truth: dict[bool, list[Value]] = {}
        self.by_date: dict[date, list[Value]] = {}
        for state in states:
            word = shown(state).strip().casefold()
            self.by_word.setdefault(word, []).append(state)
            self.by_loose_word.setdefault(_loose(word), []).append(state)
            meaning = _any(state, None, None)
            if word in TRUTH_STATES:
                self.by_truth.setdefault(TRUTH_STATES[word], []).append(state)
            elif isinstance(meaning, date):
                self.by_date.setdefault(meaning, []).append(state)
            elif not isinstance(meaning, str):
                self.by_number.setdefault(meaning, []).append(state)

    def matches(self, value: Value, reading: Reading | None) -> list[Value]:
        if isinstance(value, bool):
            return self.by_truth.get(value, [])
        if isinstance(value, date):
            return self.by_date.get(value, [])
        if isinstance(value, str):
            word = value.casefold()
            found = self.by_word.get(word) or self.by_loose_word.get(_loose(word))
            if not found and self.by_number and number_readings(value):
                found = self.by_number.get(_number_in(value, reading))
        else:
            found = self.by_number.get(value)
        truth = None if found else _as_truth(value)
        return (found or []) if truth is None else self.by_truth.get(truth, [])


# The states are separate, typed arguments because (0, 1) and (False, True) are equal as tuples.
@lru_cache(maxsize=1024, typed=True)
def _state_index(*states: Value) -> _StateIndex:
    return _StateIndex(states)


def _loose(word: str) -> str:
    """A word with its accents and widths in one form, and with spaces and underscores alike."""
    from unicodedata import normalize

    return " ".join(normalize("NFKC", word).replace("_", " ").split())


def _number(value: Value, type: Type, reading: Reading | None) -> Value:
    if isinstance(value, str):
        number = int(value) if value.isdecimal() and len(value) < 20 else _number_in(value, reading)
    elif isinstance(value, bool | date):
        raise CaseError(f"{quoted(value)} is not a number", hint=f"give a {type}")
    else:
        number = value
    if type.whole and isinstance(number, float):
        if number.is_integer():
            cause = f"{quoted(number)} is too large to be exact in this form"
            raise CaseError(cause, hint="give all its digits, as an integer or as text")
        raise CaseError(f"{number!r} is not a whole number", hint=f"give a {type}")
    if (type.low is not None and number < type.low) or (type.high is not None and number > type.high):
        raise CaseError(f"{quoted(number)} is out of range", hint=f"give a {type}")
    return number


def _number_in(text: str, reading: Reading | None) -> int | float:
    mark = reading.decimal if reading else None
    if mark != "," and (number := plain_number(text)) is not None:
        return number
    readings = number_readings(text)
    if not readings:
        if text.endswith("%"):
            hint = "drop the % sign, and write 12% as 12 or as 0.12, whichever the model expects"
        else:
            hint = "write digits, such as 12 or -3.5"
        raise CaseError(f"{quoted(text)} is not a number", hint=hint)
    if mark in readings:
        return readings[mark]
    if mark:
        raise CaseError(
            f'{quoted(text)} is not a number with the decimal mark "{mark}"', hint=f"write 1234{mark}5"
        )
    if len(set(readings.values())) > 1 and "," in text:
        raise unclear_number(text, reading)
    return next(iter(readings.values()))


def unclear_number(text: str, reading: Reading | None) -> CaseError:
    """The error for a number such as 1,234, whose value depends on the decimal mark."""
    small, large = sorted(number_readings(text).values(), key=abs)
    # A fourth decimal cannot be taken for a group of thousands.
    fraction = f"{small:.4f}" if "." in text else small
    option = "" if reading is None else ', or set the reading option decimal to "." or ","'
    return CaseError(
        f"{quoted(text)} could be {large} or {small}", hint=f"write {large} or {fraction}{option}"
    )


def _date(value: Value, type: Type, reading: Reading | None) -> Value:
    if isinstance(value, date):
        return value
    if isinstance(value, str):
        return _iso_date(value) or _date_in(value, reading)
    if isinstance(value, int) and 1000_00_00 <= value <= 9999_99_99:
        return _date_in(str(value), reading)
    raise _not_a_date(value)


def _not_a_date(value: Value) -> CaseError:
    hint = "write year, month and day, such as 2026-04-06"
    if pattern(r"\d{5}(?:[.,]\d+)?").fullmatch(_in_full(value)):
        hint = f"if it is a spreadsheet's day number, format the column as dates; or else {hint}"
    return CaseError(f"{quoted(value)} is not a date", hint=hint)


def _iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if len(text) == 10 and pattern(ISO_DATE).fullmatch(text) else None
    except ValueError:
        return None


def _date_in(text: str, reading: Reading | None) -> date:
    order, first_year = (reading.date_order, reading.first_year) if reading else (None, None)
    readings = date_readings(text, first_year)
    hint = "write year, month and day, such as 2026-04-06"
    if not readings and first_year is None and date_readings(text, 2000):
        option = "" if reading is None else ", or set the reading option first_year, such as 1950"
        raise CaseError(f"{quoted(text)} does not give its century", hint=hint + option)
    if not readings:
        raise _not_a_date(text)
    if order in readings:
        return readings[order]
    if order:
        raise CaseError(f'{quoted(text)} is not a date in the order "{order}"', hint=hint)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    dmy, mdy = readings.values()
    option = "" if reading is None else ', or set the reading option date_order to "dmy" or "mdy"'
    raise CaseError(
        f"{quoted(text)} could be {dmy.day} {dmy:%B} or {mdy.day} {mdy:%B}",
        hint=f"write {dmy} or {mdy}{option}",
    )


def _text(value: Value, type: Type, reading: Reading | None) -> Value:
    text = value if isinstance(value, str) else _in_full(value)
    if type.pattern and not type.admits(text):
        raise CaseError(f"{quoted(text)} does not have the right form", hint=f"give {type}")
    return text


def _any(value: Value, type: Type | None, reading: Reading | None) -> Value:
    if not isinstance(value, str) or value[:1] not in "-0123456789":
        return value
    number = plain_number(value)
    return (_iso_date(value) or value) if number is None else number


PARSERS = {
    Kind.YES_NO: _truth,
    Kind.ONE_OF: _state,
    Kind.ORDERED: _state,
    Kind.NUMBER: _number,
    Kind.DATE: _date,
    Kind.TEXT: _text,
    Kind.ANY: _any,
}


def quoted(value: Value) -> str:
    """A user's value as an error message shows it."""
    if not isinstance(value, str):
        return _cut(_in_full(value))
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in _cut(value)) + '"'


def _in_full(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    try:
        return str(value)
    except ValueError:
        # Python refuses to print an int of thousands of digits.
        from decimal import Decimal

        return str(Decimal(value)) if isinstance(value, int) else ""


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "..."


def _not_finite(number: object) -> CaseError:
    return CaseError(f"{number} is not a finite number", hint="give an ordinary number, or leave it unknown")
