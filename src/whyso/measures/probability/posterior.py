"""The posterior of a discrete network, read from the marginals of its variables."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Chances, Inference, Posterior, Weights
from whyso.ground.nodes import Expected, Node, Quantile, Term, cone, identity, is_fault
from whyso.language.builtins import BUILTINS
from whyso.language.functions import as_printed
from whyso.language.types import YES_NO, Approximate, Form, Type, Value
from whyso.language.values import Instance, values_in_order
from whyso.measures.probability._labels import Labeller
from whyso.measures.probability.lowering import CaseFault, View
from whyso.tables.columns import FAULT, KNOWN, Column, Mask

# A sum of chances that should just reach the level of a quantile may fall short by rounding.
LEVEL_SLACK = 1e-14


class Solution(NamedTuple):
    marginals: Weights
    log_weight: Weights
    errors: Weights | None = None
    """The standard error of each marginal, from a method that samples."""
    reports: Sequence[NamedTuple] = ()


class FallibleEvidence(NamedTuple):
    """Something observed, assumed or weighed by a factor, with an outcome that can be a fault."""

    term: Term
    view: View
    instance: Instance | None
    """For an observation, which counts only in the rows that give it."""


class Outputs(NamedTuple):
    """Where a network's readouts lie among its marginals."""

    views: Mapping[Node, View]
    slices: Mapping[int, slice]
    """By variable."""
    places: Mapping[Node, tuple[tuple[Term, ...], int]]
    """The outcomes of each readout that has a variable, and where their chances start."""
    fallible: Collection[Node]
    """The readouts with an outcome that can be a fault."""
    fallible_evidence: Sequence[FallibleEvidence]
    causes: Mapping[Node, Node]
    """What a `CaseFault` may stand for, each with the random node in which it arises."""


class Marginals(Posterior):
    def __init__(
        self, inference: Inference, evaluation: Evaluation, outputs: Outputs, solution: Solution
    ) -> None:
        self._views, self._slices, self._places, self._fallible, self._fallible_evidence, self._causes = (
            outputs
        )
        self._marginals, log_weight, self._errors, self.reports = solution
        self._labeller = Labeller(self._marginals)
        super().__init__(inference, evaluation, log_weight)

    def _chances(self, view: View) -> Weights:
        if view.variable is None:
            return np.ones((len(self._marginals), 1))
        return self._marginals[:, self._slices[view.variable]]

    def _outcomes(self, view: View) -> Iterator[tuple[Term, Column, Weights]]:
        for outcome, chance in zip(view.outcomes, self._chances(view).T, strict=True):
            yield outcome, self.evaluation.column(outcome), chance

    def _faults(self, term: Term, view: View) -> Iterator[tuple[Node, Mask]]:
        for outcome, column, chance in self._outcomes(view):
            if isinstance(outcome, Node):
                rows = column.where(FAULT) & (chance > 0)
                if self._causes and rows.any() and any(isinstance(n, CaseFault) for n in cone([outcome])):
                    behind, columns = set(cone([term])), self.evaluation.columns
                    for cause, node in self._causes.items():
                        if node in behind and cause in columns:
                            yield cause, rows & columns[cause].where(FAULT)
                yield outcome, rows

    @property
    def fallible(self) -> Collection[Node]:
        return self._fallible

    def faulty_outcomes(self, readout: Node) -> Iterator[tuple[Node, Mask]]:
        return self._faults(readout, self._views[readout])

    def faulty_evidence(self) -> Iterator[tuple[Node, Mask]]:
        for term, view, instance in self._fallible_evidence:
            counts = logic.EVERYWHERE if instance is None else self.evaluation.batch.given(instance)
            yield from ((outcome, rows & counts) for outcome, rows in self._faults(term, view))

    def possible_values(self, readout: Node) -> list[Value | None]:
        view = self._views[readout]
        chances = self._chances(view)[0].tolist()
        groups = states_by_value(view, self.evaluation)
        return [value for value, states in groups if any(chances[state] for state in states)]

    def number(self, readout: Node) -> Column:
        if isinstance(readout, Quantile):
            return self._where_known(readout, self._quantile(readout))
        total = logic.constant(Approximate(0))
        for _, column, chance in self._outcomes(self._views[readout]):
            if not isinstance(readout, Expected):
                share = Column.approximate(chance * logic.holds(column))
            else:
                share = arithmetic.apply(BUILTINS["*"], (Column.approximate(chance), column))
                share = logic.select(chance > 0, share, logic.constant(0))
            total = arithmetic.apply(BUILTINS["+"], (total, share))
        if not isinstance(readout, Expected):
            total = Column.approximate(np.minimum(total.data, 1))
        return self._where_known(readout, total)

    def moments(self, readout: Node) -> tuple[Column, Column]:
        values, chances, lacks = self._numbers(readout)
        return self._moments(readout, values, np.zeros(1), chances, lacks)

    def cdf(self, readout: Node, points: Weights, row: int) -> Weights:
        values, chances, _ = self._numbers(readout)
        return np.asarray((values[row] <= points[:, None]) @ chances[row])

    def _moments(
        self, readout: Node, means: Weights, sds: Weights, chances: Weights, lacks: Mask
    ) -> tuple[Column, Column]:
        moments = mixture_moments(means, sds, chances)
        first, second = (self._where_known(readout, unless(lacks, each)) for each in moments)
        return first, second

    def _numbers(self, readout: Node) -> tuple[Weights, Weights, Mask]:
        """The value and the chance of each state in each row, and the rows where it may have no value."""
        chances = self._chances(self._views[readout])
        columns = map(self.evaluation.column, self._views[readout].outcomes)
        values = np.stack([np.broadcast_to(floats(column), len(chances)) for column in columns], axis=1)
        return values, chances, np.asarray((np.isnan(values) & (chances > 0)).any(axis=1))

    def _quantile(self, readout: Node) -> Column:
        values, chances, lacks = self._numbers(readout)
        order, level = np.argsort(values, axis=1), self.evaluation.column(readout.children[1])
        so_far = np.take_along_axis(chances, order, axis=1).cumsum(axis=1)
        first = (so_far >= floats(level)[:, None] * (1 - LEVEL_SLACK)).argmax(axis=1)
        rows = np.arange(len(values))
        return unless(lacks, values[rows, order[rows, first]])

    def _where_known(self, readout: Node, total: Column) -> Column:
        state = self.state(readout)
        if state is None:
            return total
        return logic.select(state == KNOWN, total, Column(Form.TRUTH, logic.NOWHERE, state))

    def distribution(self, readout: Node) -> dict[Value, Weights]:
        chances: dict[Value, Weights] = {}
        for outcome, column, chance in self._outcomes(self._views[readout]):
            if not isinstance(outcome, Node):
                if outcome is not None:
                    value = as_printed(outcome)
                    chances[value] = np.minimum(chances[value] + chance, 1) if value in chances else chance
                continue
            values = logic.coded(arithmetic.as_printed(column))
            for code in np.unique(values.data).tolist():
                rows = (values.data == code) & column.where(KNOWN)
                if rows.any():
                    value = values.labels[code]
                    chances[value] = np.minimum(chances.get(value, 0) + chance * rows, 1)
        return chances

    def report(self, readout: Node, declared: Type, row: int) -> Chances | None:
        if self.blocked or (self._fallible and readout in self._fallible):
            state = self.state(readout)
            if state is not None and logic.at(state != KNOWN, row):
                return None
        outcomes, start = self._places.get(readout, (None, 0))
        if outcomes is (values := declared.values):
            chances = self._labeller.chances(values, row, start)
        else:
            found = {value: float(chance[row]) for value, chance in self.distribution(readout).items()}
            chances = {value: found.get(value, 0.0) for value in values_in_order(declared, found)}
        return chances[True] if declared is YES_NO else chances

    def error(self, readout: Node, declared: Type, row: int) -> Chances | None:
        """The errors of states with one value are added up, which is an upper bound."""
        if self._errors is None or self._views[readout].variable is None:
            return None
        errors = copy(self)
        errors._marginals, errors._labeller = self._errors, Labeller(self._errors)
        return errors.report(readout, declared, row)


def mixture_moments(means: Weights, sds: Weights, chances: Weights) -> tuple[Weights, Weights]:
    """The mean and sd in each row of a mixture, whose parts lie along the last axis."""
    means, sds = (np.where(chances > 0, each, 0) for each in (means, sds))
    if chances.shape[1] == 1:
        return means[:, 0], sds[:, 0]
    # Measured from one of its own values, a constant has an sd of exactly 0.
    origin = np.take_along_axis(means, chances.argmax(axis=1)[:, None], axis=1)
    mean = origin[:, 0] + (chances * (means - origin)).sum(axis=1)
    return mean, np.sqrt((chances * (sds**2 + (means - mean[:, None]) ** 2)).sum(axis=1))


def floats(column: Column) -> Weights:
    """NaN where it holds no number."""
    data = column.data
    if column.form is Form.CODED:
        numbers = [label if isinstance(label, int | float) else np.nan for label in column.labels]
        data = np.array(numbers, np.float64)[data]
    return np.where(column.where(KNOWN), data, np.nan)


def unless(lacks: Mask, numbers: Weights) -> Column:
    return logic.select(lacks, logic.constant(None), Column.approximate(np.nan_to_num(numbers)))


def states_by_value(view: View, evaluation: Evaluation) -> list[tuple[Value | None, list[int]]]:
    """For one case: each value of a view, with the states of its variable that give it."""

    def value_of(outcome: Term) -> Value | None:
        if not isinstance(outcome, Node):
            return outcome
        is_evaluated = not is_fault(outcome) and outcome in evaluation.columns
        return evaluation.columns[outcome].value_at(0) if is_evaluated else None

    groups: dict[Hashable, tuple[Value | None, list[int]]] = {}
    for state, value in enumerate(map(value_of, view.outcomes)):
        groups.setdefault(identity(value), (value, []))[1].append(state)
    return list(groups.values())
