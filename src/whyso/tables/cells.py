"""One value from a user, parsed by its declared type."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from functools import lru_cache, partial
from math import isfinite
from typing import Any

from whyso.language.errors import CaseError
from whyso.language.figures import currency_sign
from whyso.language.types import ANY, DATE, LIST, Container, Type, Value
from whyso.language.types.base import cut, quoted
from whyso.language.types.compound import Temporal
from whyso.language.types.exact import (
    LARGEST_EXACT_FLOAT,
    Approximate,
    Ratio,
    as_printed,
    exact_number,
    quotient,
    tidy,
)
from whyso.language.types.listed import Listed
from whyso.language.types.notation import CURRENCY, Reading, pattern
from whyso.language.types.text import ExactText

SCALARS = frozenset({str, int, bool, float, date})
YEN = frozenset("¥￥円")
CURRENCY_NAMES = {
    "€": "EUR|euros?",
    "£": "GBP|pounds?",
    "$": "USD|AUD|CAD|HKD|MXN|NZD|SGD|dollars?",
    "¥": "JPY|CNY|yen",
    "₹": "INR|rupees?",
    "Kč": "CZK",
    "zł": "PLN",
    "": "CHF|DKK|NOK|SEK|kr|francs?",
}
"""By sign. Any other unit, such as `pesos` or `a month`, may go with any sign."""


def parse_value(raw: object, type: Type, reading: Reading | None = None) -> Value | None:
    """The value that `raw` stands for, or None if it is None, NaN or blank.

    A `reading` is for a cell of a table: it settles ambiguous spellings, or else the error names its option.
    """
    value: Value | None
    if isinstance(type, Container) or (type is ANY and raw.__class__ not in SCALARS):
        from whyso.tables.nested_values import is_nested, parse_nested

        # A spreadsheet turns a list of one number or date into that value.
        if reading and type.base is LIST and raw.__class__ in (int, float, date, datetime) and raw == raw:
            raw = [raw]
        if type is not ANY or is_nested(raw):
            return parse_nested(raw, type, partial(parse_value, reading=reading))
    if raw.__class__ is str:
        value = raw.strip() or None
        # In a table, only a blank cell can say that a value is unknown.
        if type.__class__ is ExactText and (value or reading is None):
            value = raw
    elif raw.__class__ is int or raw.__class__ is bool:
        value = raw
    else:
        value = _scalar(raw, type)
    return None if value is None else type.parse(value, reading)


def check_currency(raw: object, unit: str) -> None:
    """Parsing drops a currency sign, which is right only if it is that of the unit."""
    if isinstance(raw, str) and unit and (found := pattern(CURRENCY).search(raw)):
        if (own := sign_of(unit)) is not None and found[0] != own and not YEN.issuperset([found[0], own]):
            hint = f"give it in {currency_sign(unit) or unit}"
            raise CaseError(f"{quoted(raw)} is in another currency", hint=hint)


@lru_cache(maxsize=256)
def sign_of(unit: str) -> str | None:
    """The sign of the currency that a unit starts with. It is empty if that has none, and None if unknown."""
    if own := currency_sign(unit):
        return own[-1]
    if found := pattern(CURRENCY).match(unit):
        return str(found[0])
    named = (sign for sign, names in CURRENCY_NAMES.items() if pattern(rf"(?i)(?:{names})\b").match(unit))
    return next(named, None)


def entered(raw: object, type: Type) -> Value | None:
    """The number or date by which `raw` selects a range, if it does."""
    if not (isinstance(type, Listed) and type.ranges):
        return None
    try:
        return parse_value(raw, type.ranges.members)
    except CaseError:
        return None


def _scalar(raw: Any, type: Type) -> Value | None:
    """Python's, NumPy's and pandas's many scalars as the few that whyso has."""
    if raw is None:
        return None
    if isinstance(raw, float):
        if isinstance(raw, Ratio | Approximate):
            return as_printed(raw) if type.whole else raw
        if isfinite(raw):
            if type.whole and abs(raw) >= LARGEST_EXACT_FLOAT:
                cause = f"{float(raw)} is too large to be exact in this form"
                raise CaseError(cause, hint="give all its digits, as an integer or as text")
            return tidy(float(raw))
        if raw != raw:
            return None
        raise _not_finite(raw)
    if isinstance(raw, str):
        return str.strip(raw) or None
    if isinstance(raw, datetime | time | timedelta) and raw == raw and type.is_timed:
        from whyso.language.types.moments import from_python

        return from_python(raw)
    if isinstance(raw, datetime):
        if raw != raw:
            return None
        # Where no date is called for, dropping the time would merge values that differ.
        return raw.date() if type is DATE or raw.time() == time() else raw.isoformat(" ")
    if isinstance(raw, date | Temporal):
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
    if raw.__class__.__name__ == "Interval":
        return str(raw)
    if isinstance(raw, Decimal):
        if raw.is_nan():
            return None
        number = exact_number(str(raw))
        if number is None:
            raise _not_finite(raw)
        return number
    if isinstance(raw, Rational) and not hasattr(raw, "dtype"):
        try:
            return quotient(int(raw.numerator), int(raw.denominator))
        except OverflowError:
            raise _not_finite("this fraction") from None
    if isinstance(raw, Enum):
        return _scalar(raw.value, type)
    raise CaseError(f"{cut(repr(raw))} is not a single value", hint=f"the type is {cut(str(type))}")


def _not_finite(number: object) -> CaseError:
    return CaseError(f"{number} is not a finite number", hint="give an ordinary number, or leave it unknown")
