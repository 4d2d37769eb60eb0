"""How the `unit` and `decimals` of an attribute show its value: `£1,056.50 a month`."""

from __future__ import annotations

import re
from typing import NamedTuple

from whyso.language import functions
from whyso.language.types import Value, shown
from whyso.language.types.exact import ratio_of

MOST_DECIMALS = 20


class Style(NamedTuple):
    unit: str = ""
    decimals: int | None = None

    def text(self, value: Value, plain: str = "") -> str:
        """The value with its whole unit. `plain` is how the caller shows one that `decimals` leaves alone.

        A figure that hides digits is followed by them, since rules go by the value and not by the figure.
        """
        if not self.unit and self.decimals is None:
            return plain or shown(value)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return f"{plain or shown(value)} {self.unit}".rstrip()
        sign = currency_sign(self.unit)
        rest = self.unit[len(sign) :] if sign else f" {self.unit}".rstrip()
        if self.decimals is None:
            return f"{'-' * (value < 0)}{sign}{(plain or shown(value)).removeprefix('-')}{rest}"
        is_complete = functions.equal(functions.round_half_away(value, self.decimals), value)
        return (
            figure(value, self.decimals, self.unit)
            + rest
            + ("" if is_complete else f" (more exactly {shown(value)})")
        )


PLAIN = Style()


def figure(number: float, decimals: int, unit: str) -> str:
    """`1,056.50`, rounded as `round` does, and with the currency sign if the unit starts with one."""
    top, bottom = ratio_of(functions.round_half_away(number, decimals))
    whole, part = divmod((2 * abs(top) * 10**decimals + bottom) // (2 * bottom), 10**decimals)
    fraction = f".{part:0{decimals}}" if decimals else ""
    digits = f"{whole:,}" if whole < functions.LARGEST else shown(whole)
    return f"{'-' * (top < 0)}{currency_sign(unit)}{digits}{fraction}"


def currency_sign(unit: str) -> str:
    """`£` of `£ a month` or `£/week`, or `US$`. There is none in `£m` or `EUR`, which follow the number."""
    from unicodedata import category

    match = re.match(r"[A-Z]{0,3}([^\w\s¢])(?=[\s/]|$)", unit)
    return match[0] if match and category(match[1]) == "Sc" else ""
