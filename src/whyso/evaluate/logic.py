"""Kleene's logic over columns. A fault counts as unknown until nothing else could settle the matter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.language.types import Form, Value
from whyso.tables.columns import ALL_DECIMAL, FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Mask, States

NOWHERE: Mask = np.zeros(1, np.bool_)
EVERYWHERE: Mask = ~NOWHERE


def blank(state: int) -> Column:
    return Column(Form.TRUTH, NOWHERE, np.array([state], np.uint8))


BLANK = {state: blank(state) for state in (UNKNOWN, FAULT, NO_VALUE)}


@lru_cache(maxsize=4096, typed=True)
def constant(value: Value | None) -> Column:
    return BLANK[NO_VALUE] if value is None else Column.of([value])


def anywhere(masks: Iterable[Mask]) -> Mask:
    return reduce(np.logical_or, masks, NOWHERE)


def at(mask: Mask, row: int) -> bool:
    return bool(mask[row if len(mask) > 1 else 0])


def states(*cases: tuple[Mask, int]) -> States | None:
    """The state of the first mask that holds in each row, or None if all rows are known."""
    result: NDArray[Any] = np.zeros(1, np.uint8)
    for mask, state in reversed(cases):
        if mask.any():
            result = np.where(mask, np.uint8(state), result)
    return result if result.any() else None


def highest_state(columns: Sequence[Column]) -> States | None:
    """In each row, no value comes before a fault, and that before unknown. None if all are known."""
    present = [column.state for column in columns if column.state is not None]
    return reduce(np.maximum, present) if present else None


def truths(column: Column) -> Mask:
    if column.form is Form.TRUTH:
        return column.data
    if column.form is Form.CODED:
        return np.array([label is True for label in column.labels], np.bool_).take(column.data)
    return NOWHERE


def holds(column: Column) -> Mask:
    return truths(column) if column.state is None else truths(column) & (column.state == KNOWN)


def fails(column: Column) -> Mask:
    return ~truths(column) if column.state is None else ~truths(column) & (column.state == KNOWN)


def gate(parts: Sequence[Column], decisive: bool) -> Column:
    """`or` if one yes decides, and `and` if one no does."""
    doubtful = [part for part in parts if part.state is not None]
    if not doubtful:
        return Column(Form.TRUTH, reduce(np.logical_or if decisive else np.logical_and, map(truths, parts)))
    decided = anywhere(map(holds if decisive else fails, parts))
    unknown, fault = (anywhere(part.where(state) for part in doubtful) for state in (UNKNOWN, FAULT))
    state = states((decided, KNOWN), (unknown, UNKNOWN), (fault, FAULT))
    return Column(Form.TRUTH, decided if decisive else ~decided, state)


def negation(column: Column) -> Column:
    return Column(Form.TRUTH, ~truths(column), column.state)


def coded(column: Column) -> Column:
    if column.form is Form.CODED:
        return column
    codes, labels = column.distinct()
    return Column(Form.CODED, codes, column.state, labels)


def select(mask: Mask, chosen: Column, otherwise: Column) -> Column:
    if not mask.any():
        return otherwise
    if mask.all():
        return chosen
    state = None
    if chosen.state is not None or otherwise.state is not None:
        state = np.where(
            mask, *(np.uint8(KNOWN) if c.state is None else c.state for c in (chosen, otherwise))
        )
    for this, other in ((chosen, otherwise), (otherwise, chosen)):
        if not other.where(KNOWN).any():
            return this.with_state(state)
    if chosen.form is otherwise.form and chosen.form is not Form.CODED:
        fractions = chosen.fractions
        if fractions is not otherwise.fractions:
            sides = (ALL_DECIMAL if c.fractions is None else c.fractions for c in (chosen, otherwise))
            fractions = np.where(mask[:, None], *sides)
        return Column(chosen.form, np.where(mask, chosen.data, otherwise.data), state, (), fractions)
    chosen, otherwise = coded(chosen), coded(otherwise)
    codes = np.where(mask, chosen.data.astype(np.intp) + len(otherwise.labels), otherwise.data)
    return Column(Form.CODED, codes, state, [*otherwise.labels, *chosen.labels])


def when(condition: Column, value: Column) -> Column:
    absent = fails(condition) | value.where(NO_VALUE)
    undecided = Column(Form.TRUTH, NOWHERE, condition.state)
    return select(absent, BLANK[NO_VALUE], select(condition.where(KNOWN), value, undecided))
