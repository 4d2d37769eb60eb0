"""One order over all values, by which lists are sorted."""

from __future__ import annotations

from datetime import date
from typing import Any

from whyso.language.types.base import Value
from whyso.language.types.compound import Compound
from whyso.language.types.exact import as_printed


def sort_key(value: Value) -> tuple[Any, ...]:
    """No before yes, then numbers, dates, texts in alphabetical order, and lists and records item by item."""
    if isinstance(value, bool):
        return 0, value
    if isinstance(value, int | float):
        return 1, as_printed(value)
    if isinstance(value, date):
        return 2, value
    if isinstance(value, str):
        return 3, _unaccented(value.casefold()), value
    if isinstance(value, Compound):
        return 4, value.names, [(6,) if item is None else sort_key(item) for item in value.items]
    from whyso.language.types.moments import position

    return 5, type(value).__name__, position(value)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import combining, normalize

    return "".join(character for character in normalize("NFKD", text) if not combining(character))
