"""One value for each case of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.types import LARGEST_EXACT_FLOAT, NUMBER_CLASSES, Approximate, Ratio, Value, tidy
from whyso.language.types import Form as Form
from whyso.language.types.exact import quotient, ratio_of

Mask: TypeAlias = NDArray[np.bool_]
States: TypeAlias = NDArray[np.uint8]
Fractions: TypeAlias = NDArray[np.int64]
"""Shape (rows, 4): a signed 128-bit numerator and denominator, low word first, which need not be reduced."""

# Arithmetic takes the highest state of its operands.
KNOWN, UNKNOWN, FAULT, NO_VALUE = range(4)

# Two denominators that are marks: the entry is the shortest decimal of its float, or it is approximate.
DECIMAL, APPROXIMATE = 0, -1
ALL_DECIMAL: Fractions = np.zeros((1, 4), np.int64)
ALL_APPROXIMATE: Fractions = np.array([[0, 0, APPROXIMATE, APPROXIMATE]], np.int64)
WIDEST = 2**127


class Column:
    """Values in one array and, unless all are known, their states in another.

    Where the state is not KNOWN the data is meaningless, but still valid for its form.
    An array of length 1 stands for the same entry in every row.

    The data of numbers is the nearest float to each. Without `fractions`, each is its shortest decimal.
    """

    __slots__ = ("data", "form", "fractions", "labels", "state")

    def __init__(
        self,
        form: Form,
        data: NDArray[Any],
        state: States | None = None,
        labels: Sequence[Value] = (),
        fractions: Fractions | None = None,
    ) -> None:
        self.form = form
        self.data = data
        self.state = state
        self.labels = labels
        self.fractions = fractions

    @classmethod
    def approximate(cls, numbers: NDArray[Any], state: States | None = None) -> Column:
        return cls(Form.NUMBER, numbers, state, (), ALL_APPROXIMATE)

    @classmethod
    def of(cls, values: Sequence[Value | None], absent: int = UNKNOWN) -> Column:
        """The most compact column for these values; None takes the state `absent`."""
        present = [value for value in values if value is not None]
        state = None
        if len(present) < len(values):
            state = np.array([absent if value is None else KNOWN for value in values], np.uint8)
            filler = present[0] if present else False
            present = [filler if value is None else value for value in values]
        types = set(map(type, present))
        if types <= {bool}:
            return cls(Form.TRUTH, np.array(present, np.bool_), state)
        if types == {Approximate}:
            return cls.approximate(np.array(present, np.float64), state)
        if types <= NUMBER_CLASSES:
            largest = max([abs(n) for n in present if isinstance(n, int)], default=0)
            if largest < LARGEST_EXACT_FLOAT and types <= {int, float}:
                return cls(Form.NUMBER, np.array(present, np.float64), state)
            if largest < WIDEST:
                fractions = np.array(list(map(_words, present)), np.uint64).view(np.int64)
                return cls(Form.NUMBER, np.array(present, np.float64), state, (), fractions)
        if types == {date}:
            days = [day.toordinal() for day in present if isinstance(day, date)]
            return cls(Form.DATE, np.array(days, np.int64), state)
        return cls(Form.CODED, np.arange(len(present)), state, present)

    def state_at(self, row: int) -> int:
        return KNOWN if self.state is None else int(self.state[row if len(self.state) > 1 else 0])

    def value_at(self, row: int) -> Value | None:
        if self.state_at(row) != KNOWN:
            return None
        entry = self.data[row if len(self.data) > 1 else 0].item()
        if self.fractions is None:
            return self.decode(entry)
        return _number(entry, *self.fractions[row if len(self.fractions) > 1 else 0].tolist())

    def decode(self, entry: Any) -> Value:
        """The value of an entry of `data`, in a column without `fractions`."""
        if self.form is Form.CODED:
            return self.labels[int(entry)]
        return date.fromordinal(entry) if self.form is Form.DATE else tidy(entry)

    def distinct(self) -> tuple[NDArray[np.intp], list[Value]]:
        """For each row, the place of its entry in a list of the different ones."""
        if self.fractions is None or self.is_approximate:
            entries, codes = np.unique(self.data, return_inverse=True)
            return codes, list(map(Approximate if self.is_approximate else self.decode, entries.tolist()))
        rows = np.empty((max(len(self.data), len(self.fractions)), 5), np.int64)
        rows[:, 0], rows[:, 1:] = self.data.view(np.int64), self.fractions
        # One value may be written as several fractions, so rows are told apart by value in the end.
        _, firsts, codes = np.unique(rows.view("V40").ravel(), True, True)
        found = map(_number, rows[firsts, 0].view(np.float64).tolist(), *rows[firsts, 1:].T.tolist())
        places: dict[tuple[type, Value], int] = {}
        merged = [places.setdefault((type(number), number), len(places)) for number in found]
        return np.array(merged, np.intp)[codes], [number for _, number in places]

    @property
    def is_approximate(self) -> bool:
        """Whether it is marked so as a whole. Single rows may be approximate in a column that is not."""
        return self.fractions is not None and len(self.fractions) == 1 and self.fractions.item(3) < 0

    def take(self, rows: NDArray[np.intp] | slice) -> Column:
        state = self.state if self.state is None or len(self.state) == 1 else self.state[rows]
        fractions = (
            self.fractions if self.fractions is None or len(self.fractions) == 1 else self.fractions[rows]
        )
        return Column(
            self.form, self.data if len(self.data) == 1 else self.data[rows], state, self.labels, fractions
        )

    def with_state(self, state: States | None) -> Column:
        return Column(self.form, self.data, state, self.labels, self.fractions)

    def where(self, state: int) -> Mask:
        return np.array([state == KNOWN]) if self.state is None else np.equal(self.state, state)


def _words(number: Any) -> tuple[int, int, int, int]:
    """A row of `fractions`, as unsigned words."""
    if type(number) is Ratio or (type(number) is int and abs(number) >= LARGEST_EXACT_FLOAT):
        numerator, denominator = ratio_of(number)
    else:
        numerator, denominator = 0, APPROXIMATE if type(number) is Approximate else DECIMAL
    return numerator % 2**64, (numerator >> 64) % 2**64, denominator % 2**64, (denominator >> 64) % 2**64


def _number(nearest: float, low: int, high: int, low_below: int, high_below: int) -> float:
    denominator = (high_below << 64) + low_below % 2**64
    if denominator > 0:
        return quotient((high << 64) + low % 2**64, denominator)
    return tidy(nearest) if denominator == DECIMAL else Approximate(nearest)


class SmallWholes(Column):
    """Numbers that fit 16 bits, which compare several times faster. They become floats only if need be."""

    __slots__ = ("wholes",)
    LIMIT = 2**15 - 1

    def __init__(self, wholes: NDArray[np.int16], state: States | None = None) -> None:
        self.form, self.wholes, self.state, self.labels = Form.NUMBER, wholes, state, ()
        self.fractions = None

    def __getattr__(self, name: str) -> NDArray[np.float64]:
        if name != "data":
            raise AttributeError(name)
        self.data = self.wholes.astype(np.float64)
        return self.data

    def __reduce__(self) -> tuple[Any, ...]:
        return SmallWholes, (self.wholes, self.state)

    def take(self, rows: NDArray[np.intp] | slice) -> Column:
        if len(self.wholes) == 1:
            return self
        return SmallWholes(self.wholes[rows], None if self.state is None else self.state[rows])
