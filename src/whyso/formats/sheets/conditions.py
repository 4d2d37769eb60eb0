"""The parts of a condition as people write one in a cell: `18-64`, `[18..65)`, `65+`, `Europe, World`.

The values stay text here, since the whole file decides what `1,250` or `03/04/2026` means.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from whyso.language.errors import CaseError
from whyso.language.types.base import quoted
from whyso.language.worded_bounds import WORDINGS

ANYTHING = frozenset({"", "-", "–", "—", "*", "any", "all"})
SIGNS = {"<=": "<=", "=<": "<=", "≤": "<=", ">=": ">=", "=>": ">=", "≥": ">=", "<": "<", ">": ">"}
QUOTED = r'"(?:[^"]|"")*+"|“[^”]*+”'
# Longer than any range, so that trying each dash in turn stays quick.
LONGEST_RANGE = 100

SIGNED = re.compile(rf"({'|'.join(SIGNS)}) *(.+)")
WORDED = [
    (re.compile(form.format("(.+?)"), re.IGNORECASE), sign)
    for form, sign in {**WORDINGS, "from {}": ">="}.items()
]
NEGATED = re.compile(r"not ?\((.+)\)|(?:!=|<>|≠) *(.+)|(?P<word>not|except) (.+)", re.IGNORECASE)
INTERVAL = re.compile(r"([\[\](])(.+)([\[\])])")
BETWEEN_ENDS = re.compile(r"\.{2,3}|…| to |[-–—]", re.IGNORECASE)
# A comma between digits may be part of a number, so it is tried last.
BETWEEN_ITEMS = (";", r",(?!\d)|(?<!\d),", " or ", r"(?<=\d),(?=\d\d?(?:,|$))")


class Test(NamedTuple):
    operator: str
    """A comparison, or `to` for a range that includes its ends."""
    operands: tuple[str, ...]


class Condition(NamedTuple):
    alternatives: list[list[Test]]
    """It holds if all the tests of one of these do. With none it admits anything."""
    is_negated: bool = False


def unquoted(text: str) -> str | None:
    """What stands between the quotes, if all of the text does."""
    return text[1:-1].replace('""', '"') if re.fullmatch(QUOTED, text) else None


def _like(low: str, high: str) -> str:
    """In 10-20% the percent sign is that of both ends."""
    return low + "%" * (high.endswith("%") and not low.endswith("%"))


class ConditionReader:
    """`is_value` says whether a text is surely one value of the column. Any other may be if `is_free`."""

    def __init__(self, is_value: Callable[[str], bool], is_free: bool) -> None:
        self.is_value = is_value
        self.is_free = is_free

    def read(self, cell: str) -> Condition:
        text = " ".join(re.sub(r",?\s*\n", "; ", cell.strip()).split())
        if unquoted(cell) is not None:
            return Condition([[Test("=", (cell,))]])
        if self.is_value(text):
            return Condition([[Test("=", (text,))]])
        if text.casefold() in ANYTHING:
            return Condition([])
        if text.casefold() in ("else", "otherwise"):
            hint = 'write "-", and put "first" after the columns of the table; or quote it if it is a value'
            raise CaseError(f"{quoted(text)} does not say which values it means", hint=hint)
        negated = NEGATED.fullmatch(text)
        if not negated or self._bound(text):
            return Condition(self._alternatives(text))
        rest = negated[negated.lastindex or 0].strip()
        if negated["word"] and self.is_free and not (self.is_value(rest) or self._range(rest)):
            hint = f'write != {rest} for any other value, or "{text}" in quotes for this one'
            raise CaseError(f"{quoted(text)} could be a value or a negation", hint=hint)
        alternatives = self._alternatives(rest)
        operators = [test.operator for tests in alternatives for test in tests]
        if operators != ["to"] and set(operators) != {"="}:
            hint = "write the values that it admits, as in < 18, >= 65"
            raise CaseError("only values and a plain range can be negated", hint=hint)
        return Condition(alternatives, is_negated=True)

    def _alternatives(self, text: str, gaps: Sequence[str] = BETWEEN_ITEMS) -> list[list[Test]]:
        """A text is split only if it does not read as a whole, as `65 or over` and `May 1, 2026` do."""
        if self.is_value(text):
            return [[Test("=", (text,))]]
        if tests := self._tests(text):
            return [tests]
        if not gaps:
            return [self._item(text)]
        if text.startswith("{") and text.endswith("}") and not self.is_free:
            text = text[1:-1]
        found = [each for each in re.finditer(f"{QUOTED}|({gaps[0]})", text, re.IGNORECASE) if each[1]]
        starts, ends = [0, *(each.end() for each in found)], [*(each.start() for each in found), len(text)]
        items = [item for start, end in zip(starts, ends, strict=True) if (item := text[start:end].strip())]
        return [tests for item in items or [text] for tests in self._alternatives(item, gaps[1:])]

    def _item(self, item: str) -> list[Test]:
        if item.casefold() in ANYTHING or NEGATED.fullmatch(item):
            hint = "give it a cell of its own, or put it in quotes if it is a value"
            raise CaseError(f"{quoted(item)} cannot be one of several values", hint=hint)
        return [Test("=", (item.removeprefix("=").strip() or item,))]

    def _tests(self, text: str) -> list[Test] | None:
        """A range, a bound, or bounds that `and` joins."""
        if len(text) > LONGEST_RANGE:
            return None
        if test := self._range(text) or self._bound(text):
            return [test]
        if found := INTERVAL.fullmatch(text):
            ends = self._range(found[2].strip()) or self._range(re.sub(r"; ?|, ", "..", found[2].strip()))
            if ends and found[1] + found[3] == "[]":
                return [ends]
            if ends:
                signs = ">=" if found[1] == "[" else ">", "<=" if found[3] == "]" else "<"
                return [Test(sign, (end,)) for sign, end in zip(signs, ends.operands, strict=True)]
        for gap in re.finditer(r" (?:and|but|&|to) | (?=[<≤])", text, re.IGNORECASE):
            first, second = text[: gap.start()], self._bound(text[gap.end() :])
            low = self._bound(first)
            if second and gap[0] == " to " and self.is_value(first):
                low = Test(">=", (_like(first, second.operands[0]),))
            if low and second:
                return [low, second]
        return None

    def _range(self, text: str) -> Test | None:
        text = re.sub(r"(?i)^between (.+) and |^from (.+) to ", r"\1\2 to ", text)
        for gap in BETWEEN_ENDS.finditer(text):
            low, high = text[: gap.start()].strip(), text[gap.end() :].strip()
            if self.is_value(low) and self.is_value(high):
                return Test("to", (_like(low, high), high))
        return None

    def _bound(self, text: str) -> Test | None:
        if (found := SIGNED.fullmatch(text)) and self.is_value(found[2]):
            return Test(SIGNS[found[1]], (found[2],))
        for wording, sign in WORDED:
            if (found := wording.fullmatch(text)) and self.is_value(found[1]):
                return Test(sign, (found[1],))
        return None
