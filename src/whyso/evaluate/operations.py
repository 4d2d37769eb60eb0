"""What the operations of the measures share: their base class, and arithmetic on the states of columns."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from whyso.ground.nodes import Operation, Terms
from whyso.tables.columns import FAULT, KNOWN, Column, Form, Mask, States

Numbers: TypeAlias = NDArray[np.float64]

Detail = TypeVar("Detail", bound=Hashable)


class OperationWith(Operation, Generic[Detail]):
    """An operation that depends on a constant besides its operands."""

    __slots__ = ("detail",)

    def __init__(self, children: Terms, detail: Detail) -> None:
        super().__init__(children)
        self.detail = detail

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.detail,)


def numeric(column: Column) -> Column:
    """The column as floats. A value that is not a number becomes a fault."""
    if column.form is Form.NUMBER:
        return column
    state = np.zeros(1, np.uint8) if column.state is None else column.state
    if column.form is not Form.CODED:
        return Column(Form.NUMBER, np.zeros(1), np.where(state == KNOWN, np.uint8(FAULT), state))
    numbers = [
        float(v) if isinstance(v, int | float) and type(v) is not bool else np.nan for v in column.labels
    ]
    return checked(np.array(numbers)[column.data], column.state)


def with_state(state: States | None, rows: Mask, new: int) -> States | None:
    """Those of the rows that were known take the new state."""
    if not rows.any():
        return state
    return np.where(
        rows & (True if state is None else state == KNOWN), np.uint8(new), 0 if state is None else state
    ).astype(np.uint8)


def checked(numbers: Numbers, state: States | None, otherwise: int = FAULT) -> Column:
    """A column whose rows take the state `otherwise` where the number is not finite."""
    finite = np.isfinite(numbers)
    if finite.all():
        return Column.approximate(numbers, state)
    filler = numbers[finite.argmax()] if finite.any() else 0.0
    return Column.approximate(np.where(finite, numbers, filler), with_state(state, ~finite, otherwise))


def folded(
    function: Callable[[Numbers, Numbers], Numbers],
    operands: Sequence[Column],
    decides: Callable[[Numbers], Mask] | None,
) -> Column:
    """A known operand that `decides` is the result, whatever the others turn out to be: Kleene's rule."""
    columns = [numeric(operand) for operand in operands]
    result = reduce(function, [column.data for column in columns])
    doubtful = [column.state for column in columns if column.state is not None]
    if not doubtful:
        return Column.approximate(result)
    # As in certain rules, a fault counts as unknown until nothing else could settle the matter.
    state = reduce(lambda a, b: np.where((a == KNOWN) | ((b != KNOWN) & (b < a)), b, a), doubtful)
    if decides is not None:
        for column in columns:
            decisive = decides(column.data) & column.where(KNOWN)
            result, state = (
                np.where(decisive, column.data, result),
                np.where(decisive, np.uint8(KNOWN), state),
            )
    return Column.approximate(result, state if state.any() else None)
