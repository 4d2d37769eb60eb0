"""Numbers, which may be whole and may have bounds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from whyso.language.errors import CaseError
from whyso.language.types.base import Dtype, Form, Quantity, Type, Value, in_full, quoted
from whyso.language.types.exact import (
    DIGITS,
    LARGEST_EXACT_FLOAT,
    Approximate,
    Ratio,
    as_printed,
    quotient,
    ratio_of,
    tidy,
)
from whyso.language.types.notation import (
    Reading,
    is_for_people,
    number_readings,
    pattern,
    plain_number,
    without_percent,
)

TOLERANCE = 1e-12
"""An approximate number equals any that differs from it by less than this share of their size."""
LEAST_PLACES = 4
"""The fewest decimals shown of a fraction whose decimal does not end."""
ROUND_DIGITS = 8
"""A number that is shown with at most so many significant digits would be taken for exact."""
# Not with a slash, since 120/80 and 2024/25 are seldom meant as quotients.
FRACTION = r"(-?[0-9]{1,40})÷([1-9][0-9]{0,39})"
SMALL_NUMBER = 3
ROUND_NUMBERS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 1000, 10_000, 100_000, -1, -10)


class Number(Quantity):
    name = "number"
    form = Form.NUMBER
    sort = "Real"

    def __new__(cls, whole: bool = False, low: float | None = None, high: float | None = None) -> Number:
        return cls._with(whole=whole, low=low, high=high)

    @property
    def base(self) -> Type:
        return NUMBER

    def admits(self, value: Value) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return self._is_inside(value) and (isinstance(value, int) or not self.whole)

    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        if isinstance(value, str):
            number = int(value) if value.isdecimal() and len(value) < 20 else number_in(value, reading, self)
        elif isinstance(value, (int, float)) and value.__class__ is not bool:
            number = value
        else:
            raise CaseError(f"{quoted(value)} is not a number", hint=f"give a {self}")
        if self.whole and isinstance(number, float):
            raise CaseError(f"{number!r} is not a whole number", hint=f"give a {self}")
        if (self.low is not None and number < self.low) or (self.high is not None and number > self.high):
            raise CaseError(f"{quoted(number)} is out of range", hint=f"give a {self}")
        return number

    def equal(self, a: float, b: float) -> bool:
        if type(a) is Approximate or type(b) is Approximate:
            return abs(a - b) <= TOLERANCE * max(abs(a), abs(b))
        return a == b

    def less(self, a: float, b: float) -> bool:
        return a < b and not self.equal(a, b)

    def position(self, value: float) -> float:
        return value

    def at(self, position: float) -> Value:
        return tidy(position)

    def around(self, value: float) -> list[Value]:
        numerator, denominator = ratio_of(as_printed(value))
        near = (quotient(numerator + step, denominator) for step in (denominator, -denominator))
        return [value, *filter(self._is_inside, near)]

    def _is_inside(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    @property
    def typical(self) -> Value:
        numbers = (SMALL_NUMBER, self.low, self.high)
        return next((n for n in numbers if n is not None and self.admits(n)), SMALL_NUMBER)

    def series(self, count: int) -> list[Value]:
        start = next(bound for bound in (self.low, self.high, 0) if bound is not None)
        step = -1 if self.low is None and self.high is not None else 1
        return [int(start) + step * n for n in range(count)]

    def round_values(self) -> list[Value]:
        low, high = self.low, self.high
        if low is None or high is None:
            return [*(end for end in (low, high) if end is not None), *ROUND_NUMBERS]
        step = 10.0 ** math.floor(math.log10((high - low) / 20 or 1))
        return [
            low,
            high,
            *(_multiple(n, step) for n in range(math.ceil(low / step), math.floor(high / step) + 1)),
        ]

    def rounded(self, value: float) -> list[Value]:
        top = math.floor(math.log10(abs(value))) if value else 0
        sizes = (digit * 10**power for power in range(min(top + 1, 12)) for digit in (1, 2, 5))
        found: list[Value] = [0, 1, *(size if value > 0 else -size for size in sizes)]
        for power in range(top, top - 7, -1):
            for step in (10.0**power, 10.0**power / 2):
                counts = {math.floor(value / step), math.ceil(value / step)}
                found += sorted((_multiple(n, step) for n in counts), key=lambda near: abs(near - value))
        return found

    def show(self, value: float) -> str:
        if type(value) is Ratio and not value.ends:
            if abs(value) >= 10 ** (DIGITS - LEAST_PLACES):
                return value.to_places(LEAST_PLACES)
            # A fraction just above 100 must not read as 100, beside a test that tells the two apart.
            cut = f"{value:.{DIGITS}g}"
            return repr(value) if float(cut) == float(f"{value:.{ROUND_DIGITS}g}") else cut
        value = as_printed(value)
        return in_full(value) if abs(value) >= LARGEST_EXACT_FLOAT else str(tidy(value))

    def to_json(self, value: float) -> float:
        """A `Ratio` whose decimal ends stays one, so that `json_text` can write all its digits."""
        return float(value) if type(value) is Ratio and not value.ends else value

    def to_entry(self, value: float) -> Value:
        if type(value) is Ratio and not value.ends:
            return f"{value.numerator}÷{value.denominator}"
        return value

    def __str__(self) -> str:
        low = "" if self.low is None else f" from {self.show(self.low)}"
        high = "" if self.high is None else f" to {self.show(self.high)}"
        return f"{'whole ' * self.whole}number{low}{high}"

    @property
    def description(self) -> str:
        return "a number"

    @property
    def dtype(self) -> Dtype:
        return "int64" if self.whole else "float64"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "integer" if self.whole else "number", **self._bounds("minimum", "maximum")}

    def control(self) -> dict[str, Any]:
        # A browser's own number field drops what it cannot read, so that 1500,50 would arrive as 150050.
        # The keypads of phones have no minus sign.
        has_keypad = self.low is not None and self.low >= 0
        return {"type": "text"} | (
            {"inputmode": "numeric" if self.whole else "decimal"} if has_keypad else {}
        )

    def _bounds(self, *names: str) -> dict[str, float]:
        return {name: bound for name, bound in zip(names, self.limits, strict=True) if bound is not None}


NUMBER = Number()


def fraction_in(text: str) -> float | None:
    found = "÷" in text and pattern(FRACTION).fullmatch(text)
    return quotient(int(found[1]), int(found[2])) if found else None


def number_in(text: str, reading: Reading | None, type: Type = NUMBER) -> int | float:
    mark = reading.decimal if reading else None
    if mark != "," and (number := plain_number(text)) is not None:
        return number
    if (number := fraction_in(text)) is not None:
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
    if len(set(readings.values())) > 1 and is_for_people(text):
        return fitting_number(text, reading, type)
    return next(iter(readings.values()))


def percentage_in(text: str, read: Callable[[str], Any] = str) -> float:
    """20% as 0.2. `read` settles what precedes the sign, by the conventions of a table.

    This is for facts and decision tables, where it means what it does in a rule. `Number.parse` refuses it
    for an input, which the model may count in percent or as a fraction.
    """
    hundredths: Any = NUMBER.parse(read(without_percent(text)))
    numerator, denominator = ratio_of(hundredths)
    return quotient(numerator, 100 * denominator)


def fitting_number(text: str, reading: Reading | None, type: Type) -> int | float:
    """A number such as 1,234, whose value depends on the decimal mark, if the type admits only one value."""
    small, large = sorted(number_readings(text).values(), key=abs)
    if type.admits(small) != type.admits(large):
        return small if type.admits(small) else large
    # A fourth decimal cannot be taken for a group of thousands.
    fraction = f"{small:.4f}" if "." in text else small
    option = "" if reading is None else ', or set the reading option decimal to "." or ","'
    raise CaseError(
        f"{quoted(text)} could be {large} or {small}", hint=f"write {large} or {fraction}{option}"
    )


def _multiple(count: int, step: float) -> float:
    """Without the noise of binary fractions: 3 steps of 0.1 are 0.3."""
    return tidy(float(f"{count * step:.12g}"))
