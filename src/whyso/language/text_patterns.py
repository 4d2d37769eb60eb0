"""The `pattern` of a text input: a regular expression that is matched without backtracking.

Every position of the pattern is tracked at once (Thompson, 1968), so the time is linear in the text.
"""

from __future__ import annotations

import re
import warnings
from functools import lru_cache

from whyso.language.errors import ModelError

MOST_STATES = 1000
MOST_DEPTH = 20
SYNTAX = r"use characters, [A-Z], \d, \w, \s, dots, brackets, |, ?, *, + and {1,4}"
TOKEN = re.compile(r"\[\^?(?:\\.|[^]\\])+\]|\\[dDwWsS\W]|\(\?:|\{\d{1,4}(?:,\d{0,4})?\}|.", re.DOTALL)
REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
START = 0


class TextPattern:
    """Matches the whole of a text, without regard to case."""

    def __init__(self, source: str) -> None:
        tokens = TOKEN.findall(source.removeprefix("^"))
        self._tokens = [*(tokens[:-1] if tokens[-1:] == ["$"] else tokens), ""]
        self._at = 0
        self._skips: list[list[int]] = [[]]
        self._steps: dict[int, tuple[re.Pattern[str], int]] = {}
        self._end = self._alternatives(START, 0)
        if self._tokens[self._at]:
            raise ModelError('the pattern has a ")" that closes nothing', hint=r"write \) for the character")

    def matches(self, text: str) -> bool:
        states = self._reached([START])
        for character in text:
            steps = (self._steps[state] for state in states if state in self._steps)
            states = self._reached([onward for wanted, onward in steps if wanted.match(character)])
            if not states:
                return False
        return self._end in states

    def _reached(self, pending: list[int]) -> set[int]:
        states = set()
        while pending:
            if (state := pending.pop()) not in states:
                states.add(state)
                pending += self._skips[state]
        return states

    def _state(self, *before: int) -> int:
        if len(self._skips) >= MOST_STATES:
            raise ModelError("the pattern is too large", hint="write + or * in place of a large count")
        for state in before:
            self._skips[state].append(len(self._skips))
        self._skips.append([])
        return len(self._skips) - 1

    def _alternatives(self, start: int, depth: int) -> int:
        if depth > MOST_DEPTH:
            raise ModelError(f"the pattern nests more than {MOST_DEPTH} deep", hint="drop some brackets")
        ends = [start]
        while (token := self._tokens[self._at]) not in ("", ")"):
            if token == "|":
                self._at += 1
                ends.append(start)
            else:
                ends[-1] = self._repeated(ends[-1], depth)
        return self._state(*ends)

    def _repeated(self, before: int, depth: int) -> int:
        """A count is met by reading the same tokens again for each copy."""
        first, start = self._at, self._state()
        end = self._single(start, depth)
        repeat = _repeat(self._tokens[self._at])
        least, most = repeat or (1, 1)
        after = self._at + (repeat is not None)
        self._skips[before].append(start)
        exits = [] if least else [before]
        for copies in range(1, most or least):
            exits += [end] if copies >= least else []
            self._at, start = first, self._state(end)
            end = self._single(start, depth)
        if most is None:
            self._skips[end].append(start)
        self._at = after
        return self._state(end, *exits)

    def _single(self, start: int, depth: int) -> int:
        token = self._tokens[self._at]
        self._at += 1
        if token not in ("(", "(?:"):
            self._steps[start] = _character(token), (end := self._state())
            return end
        end = self._alternatives(start, depth + 1)
        if not self._tokens[self._at]:
            raise ModelError('the pattern has a "(" that is never closed', hint=r"write \( for the character")
        self._at += 1
        return end


def _repeat(token: str) -> tuple[int, int | None] | None:
    if not (token.startswith("{") and token.endswith("}")):
        return REPEATS.get(token)
    least, comma, most = token[1:-1].partition(",")
    if not comma:
        most = least
    if most and int(most) < max(int(least), 1):
        raise ModelError(f"the pattern's count {token} allows nothing", hint="write it as in {2} or {1,4}")
    return int(least), int(most) if most else None


def _character(token: str) -> re.Pattern[str]:
    try:
        if token not in ("^", "$") and not token.startswith("{"):
            with warnings.catch_warnings(action="error"):
                return re.compile(token, re.IGNORECASE)
    except (re.error, FutureWarning):
        pass
    raise ModelError(f'the pattern cannot have "{token}" where it stands', hint=SYNTAX)


@lru_cache(maxsize=256)
def text_pattern(source: str) -> TextPattern:
    return TextPattern(source)
