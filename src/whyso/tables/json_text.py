"""JSON in which a number may have more digits than a float holds."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from whyso.language.errors import CaseError
from whyso.language.types.exact import Ratio, exact_number, tidy

# `json` writes any float by its nearest value, so long numbers pass through it as text behind this mark.
MARK = os.urandom(16).hex()
LONG_NUMBER = re.compile(r"[0-9.]{16}")


def loads(text: str, **options: Any) -> Any:
    if not LONG_NUMBER.search(text):
        return json.loads(text, **options)
    return json.loads(text, parse_float=number_in_json, **options)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. By itself, `json` would keep the last value of a key."""
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) is not value and entries[key] != value:
            raise CaseError(f"{key} is given twice, with different values", hint="keep one of them")
    return entries


def number_in_json(text: str) -> float:
    """The float, if that is all that the text says. A type of whole numbers can then refuse a large one."""
    nearest = float(text)
    if len(text) <= 15 or (number := exact_number(text)) is None:
        return nearest
    return nearest if abs(nearest) < float("inf") and tidy(nearest) == number else number


def dumps(content: Any, **options: Any) -> str:
    if not _has_ratio([content]):
        return json.dumps(content, **options)
    return re.sub(f'"{MARK}([^"]+)"', r"\1", json.dumps(_marked(content), **options))


def _has_ratio(pending: list[Any]) -> bool:
    for part in pending:
        kind = type(part)
        if kind is dict:
            pending += part.values()
        elif kind is list or kind is tuple:
            pending += part
        elif kind is Ratio:
            return True
    return False


def _marked(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _marked(part) for key, part in content.items()}
    if isinstance(content, list | tuple):
        return list(map(_marked, content))
    return f"{MARK}{content!r}" if type(content) is Ratio else content
