"""A column of examples, and its type as inferred from its cells."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError, listed, suggestion
from whyso.language.types import (
    DATE,
    LARGEST_EXACT_FLOAT,
    NUMBER,
    YES_NO,
    Compound,
    Form,
    OneOf,
    Ordered,
    Quantity,
    Type,
    Value,
    normalised,
    shown,
)
from whyso.language.types.compound import Temporal
from whyso.language.types.intervals import intervals_named
from whyso.language.types.notation import number_readings
from whyso.language.types.yes_no import TRUTHS
from whyso.tables.columns import KNOWN, Column
from whyso.tables.conventions import NOTHING
from whyso.tables.readers.grid import folded

Codes: TypeAlias = NDArray[np.intp]
Numbers: TypeAlias = NDArray[np.float64]

MISSING = -1
TRUTH_WORDS = ({"yes", "no", "y", "n", "true", "false"}, {"true", "false", "t", "f"})
# With more different numbers than this, a word among them is a slip and not one more category.
MOST_NUMBERED_CATEGORIES = 20
FEWEST_IDENTIFIERS = 8
IDENTIFIER_NAME = (
    r"(?i:(?:^|[\W_])(?:id|no|nr|number|index|idx|key|code|serial|row|ref)\W*$|^(?:id[\W_]|unnamed|#))"
    r"|[a-z]I[dD]$"
)
NO_CODES: Codes = np.zeros(0, np.intp)
NO_LEVELS: Numbers = np.zeros(0)


class Feature(NamedTuple):
    name: str
    type: Type
    codes: Codes
    """Each row's place among the `values` or the `levels`, or MISSING."""
    values: tuple[Value, ...] = ()
    """The categories."""
    levels: Numbers = NO_LEVELS
    """The different numbers, or days as `date.toordinal` counts them, from the least."""
    markers: tuple[Value, ...] = ()
    """The numbers or dates that stand for an empty cell, which a model must not take for real ones."""

    @property
    def is_measured(self) -> bool:
        return isinstance(self.type, Quantity)

    @property
    def size(self) -> int:
        return len(self.levels) if self.is_measured else len(self.values)

    @property
    def blanks(self) -> int:
        return int(np.count_nonzero(self.codes == MISSING))

    def counts(self) -> Codes:
        return np.bincount(self.codes + 1, minlength=self.size + 1)[1:]

    def take(self, rows: NDArray[np.bool_] | Codes) -> Feature:
        return self._replace(codes=self.codes[rows])

    def compacted(self) -> Feature:
        """Without the numbers that only other rows had."""
        if not self.is_measured:
            return self
        return measured(self.name, self.type, np.append(self.levels, np.nan)[self.codes])

    def value_of(self, level: float) -> Value:
        assert isinstance(self.type, Quantity)
        return self.type.at(float(level))

    def as_categories(self) -> Feature:
        if not self.is_measured:
            return self
        values = tuple(map(self.value_of, self.levels.tolist()))
        return Feature(self.name, OneOf(values), self.codes, values)

    def cells(self) -> list[Value | None]:
        values = [*self.as_categories().values, None]
        return [values[code] for code in self.codes.tolist()]


def place_among(name: str, features: Sequence[Feature]) -> int:
    names = [feature.name for feature in features]
    found = [place for place, each in enumerate(names) if each == name]
    found = found or [place for place, each in enumerate(names) if folded(each) == folded(str(name))]
    if len(found) != 1:
        hint = suggestion(str(name), names) or f"the variables are {listed(names)}"
        raise CaseError(f'"{name}" is not a variable of the model', hint=hint)
    return found[0]


class Stray(Exception):
    """A column of numbers or dates has some other cell."""

    def __init__(self, row: int, cell: Value, expected: Type) -> None:
        super().__init__(row, cell, expected)
        self.row, self.cell, self.expected = row, cell, expected


def tally(column: Column) -> tuple[Codes, list[Value]]:
    """Each row's place in a list of the column's values."""
    values: list[Value]
    if column.form is Form.CODED:
        codes, values = column.data.astype(np.intp), list(column.labels)
    else:
        codes, values = column.distinct()
    return codes if column.state is None else np.where(column.state == KNOWN, codes, MISSING), values


def measured(name: str, declared: Type, amounts: Numbers) -> Feature:
    """NaN is a missing cell."""
    present = ~np.isnan(amounts)
    codes = np.full(len(amounts), MISSING, np.intp)
    levels, codes[present] = np.unique(amounts[present], return_inverse=True)
    return Feature(name, declared, codes, levels=levels)


def of_type(name: str, declared: Type, codes: Codes, values: Sequence[Value]) -> Feature:
    """From values that were parsed by this type."""
    if declared.values:
        places = {value: place for place, value in enumerate(declared.values)}
        recoded = np.array([*(places.get(value, MISSING) for value in values), MISSING], np.intp)
        return Feature(name, declared, recoded[codes], declared.values)
    if isinstance(declared, Quantity):
        amounts = map(declared.position, values)
        return measured(name, declared, np.array([*amounts, np.nan], np.float64)[codes])
    return categories(name, codes, values)._replace(type=declared)


def inferred(name: str, codes: Codes, values: Sequence[Value], is_saved: bool, allows_truth: bool) -> Feature:
    """Numbers, dates or yes/no if every cell is one, and otherwise categories.

    In a file, which `is_saved`, a cell such as NA among those is missing, as it will be when scored.
    """
    counts = _counts(codes, values)
    found = [value for value, count in zip(values, counts, strict=True) if count]
    said = [value for value in found if not (is_saved and _may_mean_nothing(value))]
    if not said:
        return categories(name, codes, values)
    if all(isinstance(value, bool) for value in found) or (allows_truth and _are_truths(said, found)):
        truths = [TRUTHS.get(shown(value).lower(), "") for value in values]
        return of_type(name, YES_NO, codes, truths)
    amounts = np.array([*map(amount, values), np.nan], np.float64)
    others = [value for value in said if math.isnan(amount(value))]
    dates = sum(map(DATE.admits, said))
    declared = DATE if dates else NUMBER
    if not others and dates in (0, len(said)):
        return measured(name, declared, amounts[codes])
    if len(said) - len(others) > max(MOST_NUMBERED_CATEGORIES, 5 * len(others)):
        strays = [value for value in others if isinstance(value, str) and not number_readings(value)]
        if strays:
            place = next(p for p, value in enumerate(values) if counts[p] and value == strays[0])
            raise Stray(int(np.argmax(codes == place)), strays[0], declared)
    return categories(name, codes, values)


def categories(name: str, codes: Codes, values: Sequence[Value]) -> Feature:
    """Spellings that differ only in letter case are one value, written in the commonest way."""
    counts = _counts(codes, values)
    spelt = [normalised(v) if isinstance(v, str) else _truth_as_word(v) for v in values]
    keys = [value.casefold() if isinstance(value, str) else value for value in spelt]
    commonest: dict[Value, Value] = {}
    for place in sorted(range(len(values)), key=lambda place: (-counts[place], str(spelt[place]))):
        if counts[place]:
            commonest.setdefault(keys[place], spelt[place])
    # Sorted, so that neither the order of the rows nor the library that held them changes what is learned.
    ordered = sorted(commonest, key=lambda key: (isinstance(key, str), isinstance(key, date), key))
    if bands := intervals_named(tuple(ordered)):
        ordered = [key for _, key in sorted(zip(bands.intervals, ordered, strict=True))]
    places = {key: place for place, key in enumerate(ordered)}
    recoded = np.array([*(places.get(key, MISSING) for key in keys), MISSING], np.intp)
    kept = tuple(commonest[key] for key in ordered)
    return Feature(name, (Ordered if bands else OneOf)(kept), recoded[codes], kept)


def declared_categories(
    name: str, codes: Codes, values: Sequence[Value], count: int, is_ordered: bool, allows_truth: bool
) -> Feature:
    """The last `count` codes are not rows, but the categories that a frame declares, in their order."""
    found = inferred(name, codes, values, False, allows_truth) if count <= 2 else None
    if not (found and found.type is YES_NO):
        found = categories(name, codes, values)
    rows, stated = np.split(found.codes, [len(codes) - count])
    if found.type is YES_NO:
        return found._replace(codes=rows)
    kept = tuple(found.values[code] for code in dict.fromkeys(stated.tolist()) if code != MISSING)
    declared = Ordered(kept) if is_ordered else OneOf(kept)
    return of_type(name, declared, rows, found.values) if kept else found._replace(codes=rows)


def is_identifier(feature: Feature, is_first: bool) -> bool:
    """Whether the column names its rows, so that whatever is learned from it holds for no others."""
    present = int(np.count_nonzero(feature.codes != MISSING))
    if present < FEWEST_IDENTIFIERS or feature.type is DATE:
        return False
    if not feature.is_measured:
        return feature.size == present or feature.size > max(present / 2, MOST_NUMBERED_CATEGORIES)
    if feature.size < 0.9 * present or (feature.levels != feature.levels.round()).any():
        return False
    counts_rows = np.array_equal(feature.levels[feature.codes], np.arange(1, len(feature.codes) + 1))
    return (is_first and counts_rows) or bool(re.search(IDENTIFIER_NAME, feature.name))


def _counts(codes: Codes, values: Sequence[Value]) -> list[int]:
    counts: list[int] = np.bincount(codes + 1, minlength=len(values) + 1)[1:].tolist()
    return counts


def _may_mean_nothing(value: Value) -> bool:
    return isinstance(value, str) and value.casefold() in NOTHING


def _are_truths(said: Sequence[Value], found: Sequence[Value]) -> bool:
    """A lone `n` or `f` may be the initial of something else, and beside yes, `none` or `-` may mean no."""
    words = {shown(value).lower() for value in said[:MOST_NUMBERED_CATEGORIES]}
    if not any(words <= spellings for spellings in TRUTH_WORDS) or len(said) > MOST_NUMBERED_CATEGORIES:
        return False
    if len({TRUTHS[word] for word in words}) == 2:
        return all(shown(value).lower() != "none" for value in found)
    return len(said) == len(found) and all(len(word) > 1 for word in words)


def _truth_as_word(value: Value) -> Value:
    return shown(value) if isinstance(value, bool) else value


def amount(value: Value) -> float:
    """NaN unless it is a date or a number that a float holds. Codes such as 007 and +4420 are not numbers."""
    if isinstance(value, date):
        return value.toordinal()
    if isinstance(value, str):
        if value.isdecimal() and not value.isascii():
            return float(value)
        is_loose_number = value[:1] in "+-.0123456789" and re.fullmatch(
            r"[-+]?(?:\.\d+|(?:0|[1-9]\d*)\.\d*)(?:[eE][-+]?\d\d?)?|-?\d[eE]\d\d?|\+\d{1,3}", value
        )
        return float(value) if is_loose_number else np.nan
    is_inexact = isinstance(value, int) and abs(value) >= LARGEST_EXACT_FLOAT
    return np.nan if isinstance(value, bool | Compound | Temporal) or is_inexact else value
