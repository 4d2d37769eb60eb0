"""The answers of two models for the rows of one part of a table, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from whyso.engine.readings import reader_of
from whyso.engine.scoring.chunks import Answered, Subject
from whyso.evaluate import arithmetic, logic
from whyso.evaluate.answers import Figure
from whyso.language.builtins import BUILTINS
from whyso.language.functions import add, multiply
from whyso.language.model import Measure
from whyso.language.types import Approximate, Form, shown
from whyso.language.types.exact import quotient
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import DECIMAL, FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Mask
from whyso.tables.rows import Rows
from whyso.verify.diff.outcomes import quantity_tolerance, share_tolerance

STATES = {UNKNOWN: "undecided", NO_VALUE: "no value", FAULT: "error"}
# A decimal of up to 15 digits is the shortest decimal of its float, so these scale to integers exactly.
SCALE, LARGEST_SCALED = 10**6, 1e9


class Key(NamedTuple):
    """One column of answers."""

    name: str
    subject: str
    figure: Figure


def column_of(part: Answered, key: Key, subject: Subject) -> Column:
    """The answers, with a fault in each row that ends in an error."""
    own = part.subjects.get(key.subject, subject)
    column = own.column(part.figures.get(key.subject, {}), key.figure)
    failed = np.zeros(part.size, np.bool_)
    failed[list(part.errors)] = True
    return logic.select(failed, logic.BLANK[FAULT], column)


class Series:
    def __init__(self, key: Key, subject: Subject, old: Answered, new: Answered) -> None:
        self.key, self.subject, self.size = key, subject, old.size
        self.old, self.new = column_of(old, key, subject), column_of(new, key, subject)
        self.types = [part.subjects.get(key.subject, subject).type for part in (old, new)]
        self._old_part = old
        self.changed = self.differ(self.old, self.new)

    def differ(self, one: Column, other: Column) -> Mask:
        states = [np.uint8(KNOWN) if column.state is None else column.state for column in (one, other)]
        if self.subject.measure is not Measure.CERTAIN and one.form is other.form is Form.NUMBER:
            is_unequal = np.abs(one.data - other.data) > self._tolerance(one)
        else:
            is_unequal = logic.holds(arithmetic.apply(BUILTINS["!="], [one, other]))
        return np.broadcast_to((states[0] != states[1]) | (is_unequal & (states[0] == KNOWN)), self.size)

    def _tolerance(self, column: Column) -> NDArray[np.float64]:
        if not self.subject.is_quantity:
            return share_tolerance(floats(column))
        keys = (self.key._replace(figure=(field, None)) for field in ("mean", "sd"))
        mean, sd = (np.nan_to_num(floats(column_of(self._old_part, key, self.subject))) for key in keys)
        return quantity_tolerance(mean, sd)

    @cached_property
    def signs(self) -> NDArray[np.int8]:
        """1 where a number has risen, -1 where it has fallen, and otherwise 0."""
        if not (self.old.form is self.new.form is Form.NUMBER):
            return np.zeros(self.size, np.int8)
        rises, falls = (logic.holds(arithmetic.apply(BUILTINS[sign], [self.old, self.new])) for sign in "<>")
        return np.asarray((rises.astype(np.int8) - falls) * self.changed)

    @cached_property
    def steps(self) -> NDArray[np.float64]:
        """New minus old, in floats."""
        return np.broadcast_to(self.new.data - self.old.data, self.size)

    def total(self, rows: Rows) -> float:
        """The exact sum of new minus old."""
        found = add(_sum(self.new.take(rows), len(rows)), -_sum(self.old.take(rows), len(rows)))
        return found if self.subject.measure is Measure.CERTAIN else Approximate(found)

    def text_at(self, column: Column, row: int) -> str:
        value = column.value_at(row)
        if isinstance(value, float) and self.subject.measure is not Measure.CERTAIN:
            return f"{value:.12g}"
        return STATES[column.state_at(row)] if value is None else shown(value)

    def moves(self, rows: Rows) -> Iterator[tuple[tuple[str, str], int]]:
        """Each pair of an old and a new value, with its count. Beside an error, all numbers are one value."""
        is_mixed = self.subject.type.form is Form.NUMBER or self.subject.measure is not Measure.CERTAIN
        (before, olds), (after, news) = (
            _words(c.take(rows), len(rows), is_mixed) for c in (self.old, self.new)
        )
        for code, count in zip(*np.unique(before * len(news) + after, return_counts=True), strict=True):
            yield (olds[code // len(news)], news[code % len(news)]), int(count)


def all_series(old: Answered, new: Answered) -> Iterator[Series]:
    """One for each column that `score` would write."""
    for key, subject in sorted((old.subjects | new.subjects).items(), key=lambda item: item[1].rank):
        types = [part.subjects[key].type for part in (old, new) if key in part.subjects]
        values = {v for part in (old, new) for _, v in part.figures.get(key, ()) if v is not None}
        layouts = (reader_of(subject).layout(key, declared, values) for declared in types)
        for name, figure in reduce(or_, layouts).items():
            yield Series(Key(name, key, figure), subject, old, new)


def _words(column: Column, size: int, merges_numbers: bool) -> tuple[Rows, Sequence[str]]:
    if merges_numbers and column.form is Form.NUMBER:
        codes, words = np.zeros(size, np.intp), ["a number"]
    else:
        coded = logic.coded(column)
        codes, words = np.broadcast_to(coded.data, size).astype(np.intp), list(map(shown, coded.labels))
    for place, state in enumerate(STATES):
        codes[np.broadcast_to(column.where(state), size)] = len(words) + place
    return codes, [*words, *STATES.values()]


def _sum(column: Column, size: int) -> float:
    data = np.broadcast_to(column.data, size)
    scaled = np.round(np.clip(data, -LARGEST_SCALED, LARGEST_SCALED) * SCALE)
    is_short = scaled / SCALE == data
    if column.fractions is not None:
        # A fraction may be close to a short decimal without being one.
        low, high = column.fractions[:, 2], column.fractions[:, 3]
        is_short &= (high == 0) & ((low == DECIMAL) | ((low > 0) & (SCALE % np.maximum(low, 1) == 0)))
    total = quotient(sum(scaled[is_short].astype(np.int64).tolist()), SCALE)
    if is_short.all():
        return total
    rest = np.flatnonzero(~is_short)
    codes, numbers = column.take(rest).distinct()
    counts = np.bincount(np.broadcast_to(codes, len(rest))).tolist()
    return reduce(add, map(multiply, cast(list[float], numbers), counts), total)
