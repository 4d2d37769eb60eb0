"""Answers that come with a certainty: 0.8, {"negative": 0.8}, or the text "negative 0.8, positive 0.2"."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError
from whyso.language.types import NUMBER, YES_NO, Number, Type, Value, shown
from whyso.tables.cells import parse_value

CERTAINTY = Number(low=-1, high=1)
PAIR = r"\s*(.+?)[\s:=(]+([-+]?(?:\d+\.?\d*|\.\d+))\)?\s*(?:[,;]|\Z)"


def read_certainties(raw: object, declared: Type) -> NDArray[np.float64] | None:
    """A certainty for each value of the type, or None for an answer that gives none."""
    if isinstance(raw, Mapping):
        return _by_value(list(raw.items()), declared)
    if declared is YES_NO and _is_number(raw):
        return _by_value([(True, raw)], declared)
    if not isinstance(raw, str):
        return None
    with suppress(CaseError):
        # A value may itself end in a number, as `grade 2` does.
        parse_value(raw, declared)
        return None
    pairs, at = [], 0
    while match := re.compile(PAIR).match(raw, at):
        pairs.append((match[1], match[2]))
        at = match.end()
    return _by_value(pairs, declared) if pairs and not raw[at:].strip() else None


def _is_number(raw: object) -> bool:
    try:
        return not isinstance(raw, bool | np.bool_) and parse_value(raw, NUMBER) is not None
    except CaseError:
        return False


def _by_value(pairs: list[tuple[Any, Any]], declared: Type) -> NDArray[np.float64]:
    found: dict[Value, float] = {}
    for name, number in pairs:
        value = parse_value(name, declared)
        if value is None or value in found:
            raise CaseError("each certainty needs a value of its own", hint="name each value once")
        certainty = parse_value(0 if number is None else number, NUMBER) or 0
        if not isinstance(certainty, int | float) or not CERTAINTY.admits(certainty):
            hint = "1 is surely so, 0 is no idea and -1 is surely not"
            raise CaseError(f"a certainty must be from -1 to 1, but this is {shown(certainty)}", hint=hint)
        found[value] = certainty
    if declared is not YES_NO:
        return np.array([found.get(value, 0) for value in declared.values], np.float64)
    yes = found.get(True, -found.get(False, 0))
    if found.get(False, -yes) != -yes:
        hint = "give one number, which is below 0 for no"
        raise CaseError("yes and no cannot each have a certainty of their own", hint=hint)
    return np.array([-yes, yes], np.float64)
