"""Values and the instances of attributes that have them. The types are in `types`."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from whyso.language.errors import CaseError, Problem
from whyso.language.types import NUMBER, Compound, Ratio, Type, Value, normalised, type_of_value
from whyso.language.types.any_value import written_alone
from whyso.language.types.base import quoted
from whyso.language.types.compound import Temporal
from whyso.language.types.order import sort_key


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

    def with_starts(self, starts: Container[int]) -> str:
        """As its fact is written, with `from` before the arguments at these positions."""
        keys = ("from " * (place in starts) + written_argument(a) for place, a in enumerate(self.arguments))
        return f"{self.name}({', '.join(keys)})"


class Spellings:
    """Matches words without regard to case or to what `normalised` removes, where that is unambiguous."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._exact: set[str] = set()
        self._folded: dict[str, list[str]] = {}
        for word in words:
            self.add(word)

    def __iter__(self) -> Iterator[str]:
        return iter(self._exact)

    def copy(self) -> Spellings:
        """One that may adopt further words."""
        other = Spellings()
        other._exact, other._folded = self._exact.copy(), self._folded.copy()
        return other

    def add(self, word: str) -> None:
        if word not in self._exact:
            self._exact.add(word)
            self._folded.setdefault(normalised(word).casefold(), []).append(word)

    def remove(self, word: str) -> None:
        self._exact.remove(word)
        self._folded[folded := normalised(word).casefold()].remove(word)
        if not self._folded[folded]:
            del self._folded[folded]

    @property
    def folded(self) -> list[str]:
        """Every word, as it is compared."""
        return list(self._folded)

    def matches(self, word: str) -> list[str]:
        """The word itself if it is known, or else every known word that differs only in case."""
        return [word] if word in self._exact else self._folded.get(normalised(word).casefold(), [])

    def respell(self, word: str) -> str:
        """The one known spelling of the word, or else the word."""
        if word in self._exact:
            return word
        found = self.matches(word)
        return found[0] if len(found) == 1 else word

    def ambiguity(self, word: str) -> Problem | None:
        """The problem with a word that matches several spellings, and none of them exactly."""
        if len(found := self.matches(word)) < 2:
            return None
        cause = f"{quoted(word)} could be {' or '.join(map(quoted, found))}"
        return Problem(cause, hint="write the one that is meant, with its own capitals")

    def resolve(self, text: str) -> str:
        """As `respell`, for text from outside the model: it is normalised, and ambiguity is a `CaseError`."""
        found = self.matches(text := normalised(text))
        if len(found) > 1 and (problem := self.ambiguity(text)):
            raise CaseError.of([problem])
        return found[0] if found else text

    def adopt(self, text: str) -> str:
        """As `resolve`, and a new word is known from then on."""
        if (folded := (text := normalised(text)).casefold()) in self._folded:
            return self.resolve(text)
        self._exact.add(text)
        self._folded[folded] = [text]
        return text


def values_in_order(declared: Type, found: Iterable[Value]) -> tuple[Value, ...]:
    """Every value of a type that lists them, or else those that were found, sorted."""
    return declared.values or tuple(sorted(found, key=_place))


def _place(value: Value) -> tuple[str, object]:
    return type_of_value(value).name, sort_key(value) if isinstance(value, Compound | Temporal) else value


def written_argument(value: Value) -> str:
    """So that it reads back as the same value, with no fraction cut short."""
    return str(NUMBER.to_entry(value)) if type(value) is Ratio else written_alone(value)
