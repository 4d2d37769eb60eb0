"""Functions of text, and those that put numbers and dates into English."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from operator import contains

from whyso.language.builtins.entry import Builtin, Signature
from whyso.language.figures import MOST_DECIMALS, figure
from whyso.language.functions import equal
from whyso.language.types import DATE, NUMBER, TEXT, YES_NO, Number, normalised, shown
from whyso.language.types.notation import MONTHS


def _search(name: str, test: Callable[[str, str], bool]) -> Builtin:
    """Like `=` on text, it pays no regard to case."""
    return Builtin(
        name,
        Signature((TEXT, TEXT), YES_NO, f"{name}(text, part)"),
        lambda text, part: test(text.casefold(), part.casefold()),
        is_comparison=True,
    )


def _recased(name: str, change: Callable[[str], str]) -> Builtin:
    return Builtin(
        name, Signature((TEXT,), TEXT, f"{name}(text)"), lambda text: normalised(change(text)), is_total=True
    )


def month_name(day: date) -> str:
    """In English. `calendar.month_name` follows the locale, and an answer must not."""
    return MONTHS[day.month - 1].capitalize()


def long_date(day: date) -> str:
    return f"{day.day} {month_name(day)} {day.year}"


ENTRIES = (
    _search("contains", contains),
    _search("starts_with", str.startswith),
    _search("ends_with", str.endswith),
    _recased("upper", str.upper),
    _recased("lower", str.lower),
    Builtin(
        "plural",
        Signature((NUMBER, TEXT, TEXT), TEXT, 'plural(count, "child", "children")'),
        lambda count, one, many: f"{shown(count)} {one if equal(count, 1) else many}",
        is_total=True,
    ),
    # A number in a sentence, with the `decimals` and the `unit` of its attribute.
    Builtin(
        "figure",
        Signature((NUMBER, Number(whole=True, low=0, high=MOST_DECIMALS), TEXT), TEXT),
        figure,
        is_total=True,
    ),
    Builtin("long_date", Signature((DATE,), TEXT, "long_date(date)"), long_date, is_total=True),
)
