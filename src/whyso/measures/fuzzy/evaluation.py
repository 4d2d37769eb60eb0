"""The operations of fuzzy rules, over columns whose rows may be unknown or at fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.logic import highest_state
from whyso.evaluate.operations import (
    Numbers,
    OperationWith,
    checked,
    folded,
    numeric,
    with_state,
)
from whyso.ground.nodes import Operation, Site
from whyso.language.errors import Problem
from whyso.language.fuzzy import SHAPES
from whyso.language.model import Measure
from whyso.language.types import shown
from whyso.measures.fuzzy import defuzzifiers, shapes
from whyso.measures.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS, HEDGES
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, Column, States


class Outline(NamedTuple):
    """The shape of a term, and where to point if its parameters do not make one."""

    shape: str
    site: Site


class Output(NamedTuple):
    """How to defuzzify."""

    method: str
    aggregation: str
    range: tuple[float, float]
    activations: tuple[tuple[int, str], ...]
    """The place of its term, and its implication."""
    terms: tuple[tuple[Outline, int], ...]
    """With the number of its parameters."""


class Weighting(NamedTuple):
    is_sum: bool
    """If not, it is an average."""
    site: Site


def _shaped(outline: Outline, parameters: Sequence[Column]) -> tuple[shapes.Term | None, States | None]:
    """The term and the state of each row. A row that is not known borrows the numbers of one that is."""
    columns = [numeric(parameter) for parameter in parameters]
    numbers = [column.data for column in columns]
    state = with_state(highest_state(columns), ~np.atleast_1d(SHAPES[outline.shape].holds(*numbers)), FAULT)
    if state is not None:
        known = state == KNOWN
        if not known.any():
            return None, state
        numbers = [
            each if len(each) == 1 else np.where(known, each, each[known.argmax()]) for each in numbers
        ]
    return shapes.Term(outline.shape, tuple(numbers)), state


def _misshapen(outline: Outline, parameters: Sequence[Column]) -> Problem | None:
    values = [parameter.value_at(0) for parameter in parameters]
    if None in values or _shaped(outline, parameters)[0] is not None:
        return None
    written = f"{outline.shape}({', '.join(shown(value) for value in values if value is not None)})"
    return Problem(
        f"{outline.site.owner} comes to {written}", outline.site.span, SHAPES[outline.shape].demand
    )


def _along(
    function: Callable[[shapes.Term, Numbers], Numbers],
    outline: Outline,
    parts: Sequence[Column],
) -> Column:
    """A function of a term, at the first operand. The others are the term's parameters."""
    at = numeric(parts[0])
    term, state = _shaped(outline, parts[1:])
    state = highest_state([at, Column.approximate(at.data, state)])
    return checked(np.zeros(1) if term is None else function(term, at.data), state)


def _as_needed(strengths: Sequence[Column], states: Sequence[States | None]) -> States | None:
    """The state of a result. What a rule concludes matters only where the rule fires."""
    needed = [
        Column.approximate(strength.data, np.where(strength.data > 0, state, np.uint8(KNOWN)))
        for strength, state in zip(strengths, states, strict=True)
        if state is not None
    ]
    waiting = highest_state(strengths)
    own = highest_state(needed)
    if waiting is None or own is None:
        return own if waiting is None else waiting
    return np.where(waiting == KNOWN, own, waiting)


def _known_strength(strength: Column) -> Numbers:
    return strength.data if strength.state is None else np.where(strength.state == KNOWN, strength.data, 0.0)


def _terms(output: Output, parts: Sequence[Column]) -> list[tuple[Outline, list[Column]]]:
    parameters = iter(parts[len(output.activations) :])
    return [(outline, list(islice(parameters, count))) for outline, count in output.terms]


class Crisp(Operation):
    """1 for yes and 0 for no."""

    __slots__ = ()
    defined_by = Measure.FUZZY
    settles_as = "operand"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return Column.approximate(logic.truths(parts[0]).astype(np.float64), parts[0].state)


class Membership(OperationWith[Outline]):
    """(number, parameters...): the degree of the number in a term."""

    __slots__ = ()
    defined_by = Measure.FUZZY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return _along(shapes.membership, self.detail, parts)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        return _misshapen(self.detail, parts[1:])


class Inverse(OperationWith[Outline]):
    """(degree, parameters...): the number at which a monotone term has the degree."""

    __slots__ = ()
    defined_by = Measure.FUZZY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return _along(shapes.inverse, self.detail, parts)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        outline = self.detail
        if any(part.state_at(0) != KNOWN for part in parts):
            return None
        degree = shown(parts[0].value_at(0) or 0)
        cause = f"{outline.site.owner} never reaches the degree {degree} of its rule"
        hint = "use a ramp or an s_shape, or give the rule a weight below 1"
        return _misshapen(outline, parts[1:]) or Problem(cause, outline.site.span, hint)


class Hedged(OperationWith[tuple[str, ...]]):
    """A degree under hedges, of which the last is applied first."""

    __slots__ = ()
    defined_by = Measure.FUZZY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        column = numeric(parts[0])
        # A plain sum may pass 1, where hedges mean nothing.
        degree = np.clip(column.data, 0, 1)
        for hedge in reversed(self.detail):
            degree = HEDGES[hedge](degree)
        return Column.approximate(degree, column.state)


class Conjunction(OperationWith[str]):
    """The degree of an `and`, under the named operator."""

    __slots__ = ()
    defined_by = Measure.FUZZY
    settles_as = "and"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(CONJUNCTIONS[self.detail], parts, lambda part: part == 0)


class Disjunction(OperationWith[str]):
    """The degree of an `or`, under the named operator."""

    __slots__ = ()
    defined_by = Measure.FUZZY
    settles_as = "or"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(
            DISJUNCTIONS[self.detail], parts, None if self.detail == "sum" else lambda part: part == 1
        )


class Share(Operation):
    """(level, low, high): how much of the stretch from low to high lies under the level."""

    __slots__ = ()
    defined_by = Measure.FUZZY

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        level, low, high = (numeric(part).data for part in parts)
        share = np.clip((level - low) / np.where(high > low, high - low, 1), 0, 1)
        return Column.approximate(share, highest_state(parts))


class Weighted(OperationWith[Weighting]):
    """(strengths..., values...): the result of Sugeno or Tsukamoto rules."""

    __slots__ = ()
    defined_by = Measure.FUZZY
    obstacle = "fuzzy rules"
    own_lack = True

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        method = defuzzifiers.weighted_sum if self.detail.is_sum else defuzzifiers.weighted_average
        columns = [numeric(part) for part in parts]
        strengths, values = columns[: len(parts) // 2], columns[len(parts) // 2 :]
        result = method(
            [_known_strength(strength) for strength in strengths], [value.data for value in values]
        )
        state = _as_needed(strengths, [value.state for value in values])
        return checked(result, with_state(state, np.isinf(result), FAULT), NO_VALUE)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        site = self.detail.site
        if any(part.state_at(0) == FAULT for part in parts):
            return None
        return Problem(f"{site.owner} gives no finite number", site.span, "check what the rules conclude")


class Defuzzified(OperationWith[Output]):
    """(a strength for each activation..., the parameters of each term...): the result of Mamdani rules."""

    __slots__ = ()
    defined_by = Measure.FUZZY
    obstacle = "fuzzy rules"
    own_lack = True

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        output = self.detail
        terms = [_shaped(outline, parameters) for outline, parameters in _terms(output, parts)]
        strengths = [numeric(part) for part in parts[: len(output.activations)]]
        activations = [
            defuzzifiers.Activation(term, _known_strength(strength), implication)
            for strength, (place, implication) in zip(strengths, output.activations, strict=True)
            if (term := terms[place][0]) is not None
        ]
        values = defuzzifiers.defuzzify(output.method, activations, output.aggregation, *output.range)
        return checked(
            values, _as_needed(strengths, [terms[place][1] for place, _ in output.activations]), NO_VALUE
        )

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        output = self.detail
        terms = _terms(output, parts)
        firing = [
            place
            for strength, (place, _) in zip(parts, output.activations, strict=False)
            if strength.value_at(0)
        ]
        return next(filter(None, (_misshapen(*terms[place]) for place in firing)), None)
