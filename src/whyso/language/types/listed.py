"""The types that list their values: `one of` and `ordered`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, Self

from whyso.language.errors import CaseError, listed, suggestion
from whyso.language.types.any_value import ANY, shown, type_of_value, written
from whyso.language.types.base import Dtype, Type, Value, quoted
from whyso.language.types.levels import holding, intervals
from whyso.language.types.notation import Reading, number_readings
from whyso.language.types.numbers import NUMBER, number_in
from whyso.language.types.ranges import Ranges, ranges_named
from whyso.language.types.text import TEXT
from whyso.language.types.yes_no import as_truth

if TYPE_CHECKING:
    from whyso.language.types.intervals import Intervals

BRACKETS = ("(", "[")
TRUTH_STATES = {"yes": True, "true": True, "no": False, "false": False}


class Listed(Type):
    """With no values, it is the type of a bare word whose list is not known."""

    def __new__(
        cls, values: Iterable[Value] = (), levels: tuple[float, ...] = (), excepted: tuple[Value, ...] = ()
    ) -> Self:
        if levels or excepted:
            return cls._with(values=tuple(values), levels=levels, excepted=excepted)
        return cls._with(values=tuple(values))

    @cached_property
    def positions(self) -> dict[Value, int]:
        return {value: position for position, value in enumerate(self.values)}

    @cached_property
    def base(self) -> Type:
        bases = set(map(type_of_value, self.values)) or {TEXT}
        return bases.pop() if len(bases) == 1 else ANY

    @property
    def is_restricted(self) -> bool:
        return bool(self.values)

    def admits(self, value: Value) -> bool:
        return value in self.positions

    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        if isinstance(value, str) and value in self.positions:
            return value
        found = self._index.matches(value, reading) or self._at_level(value, reading)
        if len(found) == 1:
            return found[0]
        if found:
            raise CaseError(
                f"{quoted(value)} could be {' or '.join(map(quoted, found))}",
                hint="spell it as it is declared",
            )
        if isinstance(value, str) and value.startswith(BRACKETS) and self._intervals:
            if (name := self._intervals.around_named(value)) is not None:
                return name
        if (ranges := self.ranges) and any(character.isdigit() for character in str(value)):
            if not str(value).startswith(("<", ">")):
                member = ranges.members.parse(value, reading)
                if member in self.excepted:
                    raise CaseError(f"{shown(member)} stands for an unknown value", hint="leave it empty")
                return ranges.holding(member)
        names = [shown(state) for state in self.values]
        near = suggestion(value, names) if isinstance(value, str) else ""
        hint = f"{near} The values are {listed(names)}." if near else f"the values are {listed(names)}"
        raise CaseError(f"{quoted(value)} is not one of the values", hint=hint)

    def _at_level(self, value: Value, reading: Reading | None) -> list[Value]:
        if self.levels and isinstance(value, str) and number_readings(value):
            value = number_in(value, reading)
        if not self.levels or isinstance(value, bool) or not isinstance(value, int | float):
            return []
        return [self.values[place] for place in holding(intervals(self.levels, len(self.values)), value)]

    @cached_property
    def _index(self) -> _StateIndex:
        return _StateIndex(self.values)

    @cached_property
    def ranges(self) -> Ranges | Intervals | None:
        """The ranges that the values name, if they do, as in `<= 20` and `> 20`, or in `(0, 20]`."""
        if self.values and str(self.values[0]).startswith(BRACKETS):
            from whyso.language.types.intervals import intervals_named

            return intervals_named(self.values)
        return ranges_named(self.values)

    @cached_property
    def _intervals(self) -> Intervals | None:
        from whyso.language.types.intervals import between

        ranges, step = self.ranges, 1 if self.levels[:1] < self.levels[-1:] else -1
        if len(self.levels) > len(self.values):
            return between(self.values[::step], self.levels[::step], holds_low=True)
        if isinstance(ranges, Ranges):
            is_numeric = ranges.members.base is NUMBER
            return between(self.values, [-inf, *ranges.limits, inf], holds_low=False) if is_numeric else None
        return ranges

    @property
    def notation(self) -> Type | None:
        if self.ranges:
            return self.ranges.members
        return NUMBER if self.levels or any(map(NUMBER.admits, self.values)) else None

    def show(self, value: Value) -> str:
        return shown(value)

    def write(self, value: Value) -> str:
        return written(value)

    def to_json(self, value: Value) -> Any:
        return type_of_value(value).to_json(value)

    def __str__(self) -> str:
        return f"{self.name} {', '.join(map(written, self.values))}"

    @property
    def description(self) -> str:
        return f"one of {listed(map(written, self.values), most=6)}" if self.values else "a word"

    @property
    def dtype(self) -> Dtype:
        if self.base is NUMBER and all(isinstance(value, int) for value in self.values):
            return "int64"
        return self.base.dtype or "text"

    def json_schema(self) -> dict[str, Any]:
        names = {"type": "string", "enum": list(map(shown, self.values))}
        return {"anyOf": [self.ranges.members.json_schema(), names]} if self.ranges else names


class OneOf(Listed):
    name = "one of"


class Ordered(Listed):
    """Its values rise in the order in which they are listed."""

    name = "ordered"
    is_ordered = True

    def less(self, a: Value, b: Value) -> bool:
        return self.positions[a] < self.positions[b]


class _StateIndex:
    """The values of a `one of` or `ordered` type, under everything that selects them."""

    def __init__(self, states: tuple[Value, ...]) -> None:
        self.by_word: dict[str, list[Value]] = {}
        self.by_loose_word: dict[str, list[Value]] = {}
        self.by_number: dict[Value, list[Value]] = {}
        self.by_truth: dict[bool, list[Value]] = {}
        self.by_date: dict[date, list[Value]] = {}
        for state in states:
            word = shown(state).strip().casefold()
            self.by_word.setdefault(word, []).append(state)
            self.by_loose_word.setdefault(_loose(word), []).append(state)
            meaning = ANY.parse(state)
            if word in TRUTH_STATES:
                self.by_truth.setdefault(TRUTH_STATES[word], []).append(state)
            elif isinstance(meaning, date):
                self.by_date.setdefault(meaning, []).append(state)
            elif not isinstance(meaning, str):
                self.by_number.setdefault(meaning, []).append(state)

    def matches(self, value: Value, reading: Reading | None) -> list[Value]:
        if isinstance(value, bool):
            return self.by_truth.get(value, [])
        if isinstance(value, date):
            return self.by_date.get(value, [])
        if isinstance(value, str):
            word = value.casefold()
            found = self.by_word.get(word) or self.by_loose_word.get(_loose(word))
            if not found and self.by_number and number_readings(value):
                found = self.by_number.get(number_in(value, reading))
        else:
            found = self.by_number.get(value)
        truth = None if found else as_truth(value)
        return (found or []) if truth is None else self.by_truth.get(truth, [])


def _loose(word: str) -> str:
    """A word with its accents and widths in one form, and with spaces and underscores alike."""
    from unicodedata import normalize

    return " ".join(normalize("NFKC", word).replace("_", " ").split())
