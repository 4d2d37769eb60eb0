"""One value for each case of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.types import LARGEST_EXACT_FLOAT, Value, tidy
from whyso.language.types import Form as Form

Mask: TypeAlias = NDArray[np.bool_]
States: TypeAlias = NDArray[np.uint8]

# Arithmetic takes the highest state of its operands.
KNOWN, UNKNOWN, FAULT, NO_VALUE = range(4)


class Column:
    """Values in one array and, unless all are known, their states in another.

    Where the state is not KNOWN the data is meaningless, but still valid for its form.
    An array of length 1 stands for the same entry in every row.
    """

    __slots__ = ("data", "form", "labels", "state")

    def __init__(
        self, form: Form, data: NDArray[Any], state: States | None = None, labels: Sequence[Value] = ()
    ) -> None:
        self.form = form
        self.data = data
        self.state = state
        self.labels = labels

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
        if types <= {int, float} and all(abs(n) < LARGEST_EXACT_FLOAT for n in present if isinstance(n, int)):
            return cls(Form.NUMBER, np.array(present, np.float64), state)
        if types == {date}:
            days = [day.toordinal() for day in present if isinstance(day, date)]
            return cls(Form.DATE, np.array(days, np.int64), state)
        return cls(Form.CODED, np.arange(len(present)), state, present)

    def state_at(self, row: int) -> int:
        return KNOWN if self.state is None else int(self.state[row if len(self.state) > 1 else 0])

    def value_at(self, row: int) -> Value | None:
        if self.state_at(row) != KNOWN:
            return None
        return self.decode(self.data[row if len(self.data) > 1 else 0].item())

    def decode(self, entry: Any) -> Value:
        if self.form is Form.CODED:
            return self.labels[int(entry)]
        return date.fromordinal(entry) if self.form is Form.DATE else tidy(entry)

    def take(self, rows: NDArray[np.intp] | slice) -> Column:
        state = self.state if self.state is None or len(self.state) == 1 else self.state[rows]
        return Column(self.form, self.data if len(self.data) == 1 else self.data[rows], state, self.labels)

    def where(self, state: int) -> Mask:
        return np.array([state == KNOWN]) if self.state is None else np.equal(self.state, state)


class SmallWholes(Column):
    """Numbers that fit 16 bits, which compare several times faster. They become floats only if need be."""

    __slots__ = ("wholes",)
    LIMIT = 2**15 - 1

    def __init__(self, wholes: NDArray[np.int16], state: States | None = None) -> None:
        self.form, self.wholes, self.state, self.labels = Form.NUMBER, wholes, state, ()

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
