"""Values, their types, and how both are written."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from typing import NamedTuple, TypeAlias

Value: TypeAlias = bool | int | float | str | date
"""A symbol is the text with the same letters. A whole number is an `int`: see `tidy`."""

LARGEST_EXACT_FLOAT = 2**53
WORD = re.compile(r"[^\W\d_]\w*")


class Kind(StrEnum):
    YES_NO = "yes/no"
    ONE_OF = "one of"
    ORDERED = "ordered"
    NUMBER = "number"
    TEXT = "text"
    DATE = "date"
    ANY = "any value"


class Type(NamedTuple):
    kind: Kind
    values: tuple[Value, ...] = ()
    """The values of a `one of` or `ordered` type as declared, and (no, yes) for yes/no."""
    whole: bool = False
    low: float | None = None
    high: float | None = None
    pattern: str = ""
    """What the whole of a text must match."""

    def admits(self, value: Value) -> bool:
        if self.kind is Kind.ANY:
            return True
        if self.kind in (Kind.ONE_OF, Kind.ORDERED):
            return value in self.values
        if kind_of(value) is not self.kind:
            return False
        if self.pattern:
            from whyso.language.text_patterns import text_pattern

            return text_pattern(self.pattern).matches(str(value))
        if not isinstance(value, int | float):
            return True
        inside = (self.low is None or value >= self.low) and (self.high is None or value <= self.high)
        return inside and (isinstance(value, int) or not self.whole)

    def __str__(self) -> str:
        if self.kind in (Kind.ONE_OF, Kind.ORDERED):
            return f"{self.kind} {', '.join(map(written, self.values))}"
        if self.pattern:
            return f"text of the pattern {self.pattern}"
        low = "" if self.low is None else f" from {shown(self.low)}"
        high = "" if self.high is None else f" to {shown(self.high)}"
        return f"{'whole ' * self.whole}{self.kind}{low}{high}"


YES_NO = Type(Kind.YES_NO, (False, True))
NUMBER = Type(Kind.NUMBER)
TEXT = Type(Kind.TEXT)
DATE = Type(Kind.DATE)
ANY = Type(Kind.ANY)


class Phrase(str):
    """A compound term of a logic program, as a value. It is written as it stands, without quotes."""

    term: object


class Instance(NamedTuple):
    """An attribute with its arguments filled in: a ground atom."""

    name: str
    arguments: tuple[Value, ...] = ()

    def __str__(self) -> str:
        return (
            f"{self.name}({', '.join(map(written_argument, self.arguments))})"
            if self.arguments
            else self.name
        )


class Spellings:
    """Matches words without regard to case, where that is unambiguous."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._exact: set[str] = set()
        self._folded: dict[str, list[str]] = {}
        for word in words:
            self.add(word)

    def add(self, word: str) -> None:
        if word not in self._exact:
            self._exact.add(word)
            self._folded.setdefault(word.casefold(), []).append(word)

    def matches(self, word: str) -> list[str]:
        """The word itself if it is known, or else every known word that differs only in case."""
        return [word] if word in self._exact else self._folded.get(word.casefold(), [])

    def respell(self, word: str) -> str:
        """The one known spelling of the word, or else the word."""
        found = self.matches(word)
        return found[0] if len(found) == 1 else word


def kind_of(value: Value) -> Kind:
    if isinstance(value, bool):
        return Kind.YES_NO
    if isinstance(value, int | float):
        return Kind.NUMBER
    return Kind.DATE if isinstance(value, date) else Kind.TEXT


def values_in_order(declared: Type, found: Iterable[Value]) -> tuple[Value, ...]:
    """Every value of a type that lists them, or else those that were found, sorted."""
    return declared.values or tuple(sorted(found, key=lambda value: (kind_of(value), value)))


def tidy(number: float) -> int | float:
    """A whole float as an int, so that 2.0 and 2 are one value and print alike."""
    if isinstance(number, float) and number.is_integer() and abs(number) < LARGEST_EXACT_FLOAT:
        return int(number)
    return number


def shown(value: Value) -> str:
    """A value as it reads in a sentence."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def written(value: Value) -> str:
    """A value as it is typed in a `.kb` file or a goal."""
    if (
        not isinstance(value, str)
        or type(value) is Phrase
        or (WORD.fullmatch(value) and not value[0].isupper())
    ):
        return shown(value)
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def written_argument(value: Value) -> str:
    """With no type beside it to say otherwise, the text "no" would read back as a truth value."""
    is_truth_word = type(value) is str and value in ("yes", "no", "true", "false")
    return f'"{value}"' if is_truth_word else written(value)
