"""Certainty factors over columns (Shortliffe, 1976; van Melle, 1980)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.logic import highest_state
from whyso.evaluate.operations import Numbers, OperationWith, checked, folded, numeric
from whyso.ground.nodes import Claim, Operation
from whyso.language.builtins import BUILTINS
from whyso.language.errors import Problem
from whyso.language.model import Measure
from whyso.language.types import TOLERANCE, Value
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, Column, Mask

THRESHOLD = 0.2


class Tally(NamedTuple):
    """What is concluded, and the source of each factor, for the error if they contradict each other."""

    subject: str
    claims: tuple[Claim, ...]


def combine(factors: Sequence[Numbers]) -> Numbers:
    """Merge the certainty factors for one conclusion. 1 against -1 gives NaN.

    The doubt that is left on each side is a product, here a sum of logarithms. Unlike the pairwise formula,
    to which it is equal, this does not round many strong factors to a certain one.

    >>> float(combine([np.array([0.5]), np.array([0.5])])[0])
    0.75
    """
    balance = np.zeros(1)
    with np.errstate(divide="ignore", invalid="ignore"):
        for factor in factors:
            balance = balance - np.copysign(np.log1p(-np.abs(factor)), -factor)
    # Sides that cancel on paper may differ by rounding.
    return np.where(np.abs(balance) < TOLERANCE, 0.0, np.copysign(np.expm1(-np.abs(balance)), balance))


def _sign(condition: Column) -> Column:
    return Column.approximate(np.where(logic.truths(condition), 1.0, -1.0), condition.state)


def _is_weak(certainty: Numbers) -> Mask:
    return certainty <= THRESHOLD + TOLERANCE


class Sign(Operation):
    """1 for yes and -1 for no."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY
    settles_as = "operand"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return _sign(parts[0])


class Least(Operation):
    """The certainty of an `and`."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY
    settles_as = "and"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(np.minimum, parts, lambda part: part == -1)


class Greatest(Operation):
    """The certainty of an `or`."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY
    settles_as = "or"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(np.maximum, parts, lambda part: part == 1)


class Premise(Operation):
    """The least certainty among a rule's conditions, or 0 unless that is above the threshold."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY
    settles_as = "and"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        least = folded(np.minimum, parts, _is_weak)
        return Column.approximate(np.where(_is_weak(least.data), 0.0, least.data), least.state)


class Product(Operation):
    """(premise, the certainty of the rule)."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY
    settles_as = "and"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(np.multiply, parts, lambda part: part == 0)


class Combination(OperationWith[Tally]):
    """The certainty that several rules give together."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        columns = [numeric(part) for part in parts]
        total = combine([np.where(column.where(KNOWN), column.data, 0.0) for column in columns])
        state = highest_state(columns)
        if state is not None:
            # A known factor of 1 or -1 decides the result, so the unknown ones do not matter.
            is_open = np.isfinite(total) & ~logic.anywhere(
                c.where(KNOWN) & (np.abs(c.data) == 1) for c in columns
            )
            state = np.where(is_open | (state == FAULT), state, np.uint8(KNOWN))
        return checked(total, state)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        tally = self.detail
        by_certainty = {part.value_at(0): claim for part, claim in zip(parts, tally.claims, strict=True)}
        if 1 not in by_certainty or -1 not in by_certainty:
            return None
        proves, refutes = by_certainty[1], by_certainty[-1]
        hint = 'make one less than certain, or say which wins with "rule NAME overrides OTHER"'
        return Problem(
            f"{proves.owner} makes {tally.subject} certain, but {refutes.owner} rules it out",
            refutes.span,
            hint,
        )


class Reply(OperationWith[tuple[Instance, int, Value]]):
    """(input): the certainty that the case gives one value. A plain answer gives 1 to its own, else -1."""

    __slots__ = ()
    defined_by = Measure.CERTAINTY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        instance, place, value = self.detail
        plain = _sign(arithmetic.apply(BUILTINS["="], (parts[0], logic.constant(value))))
        if instance not in batch.weights:
            return plain
        certainties = batch.weights[instance][:, place]
        return logic.select(np.isnan(certainties), plain, Column.approximate(np.nan_to_num(certainties)))
