"""One case under many suppositions, answered as one batch."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.engine.faults import faults
from whyso.engine.plans import Plan, Planner, Rows
from whyso.engine.readings import reader_of
from whyso.engine.runs import Run
from whyso.ground.nodes import identity
from whyso.language.model import Goal, Knowledge
from whyso.language.types import TOLERANCE, Form, Listed, Type, Value
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, UNKNOWN, Column
from whyso.tables.given import UNSTATED

Supposition: TypeAlias = Mapping[Instance, Value]
Figures: TypeAlias = NDArray[np.float64]


def widened(case: Batch, instances: Iterable[Instance]) -> Batch:
    """The same case, with a column for each of these. Cases that differ only there share one plan."""
    columns = dict.fromkeys(instances, UNSTATED)
    if not columns:
        return case
    columns.update(case.columns)
    return Batch(case.size, case.shape._replace(stated=tuple(columns)), columns, case.weights)


def supposing(knowledge: Knowledge, case: Batch, suppositions: Sequence[Supposition]) -> Batch:
    """A row for each supposition, whose entries replace those of the case."""
    size = len(suppositions)
    changes: dict[Instance, dict[int, Value]] = {}
    for row, supposition in enumerate(suppositions):
        for instance, value in supposition.items():
            changes.setdefault(instance, {})[row] = value
    columns = dict(case.columns)
    weights = {instance: np.repeat(own, size, 0) for instance, own in case.weights.items()}
    for instance, by_row in changes.items():
        held = columns.get(instance, UNSTATED).value_at(0)
        values = [by_row.get(row, held) for row in range(size)]
        columns[instance] = _column(values, knowledge.attributes[instance.name].type)
        if instance in weights:
            weights[instance][list(by_row)] = np.nan
    return Batch(size, case.shape._replace(stated=tuple(columns)), columns, weights)


def _column(values: Sequence[Value | None], declared: Type) -> Column:
    if not isinstance(declared, Listed):
        distinct = {identity(value): value for value in values}
        places = {key: place for place, key in enumerate(distinct)}
        return Column.of(list(distinct.values())).take(np.array([places[identity(v)] for v in values]))
    codes = np.array([-1 if value is None else declared.values.index(value) for value in values])
    state = np.where(codes < 0, UNKNOWN, KNOWN).astype(np.uint8)
    return Column(Form.CODED, np.maximum(codes, 0), state if state.any() else None, declared.values)


class Trials:
    """The runs of a batch. `names` is what the planner files the goals under."""

    def __init__(self, planner: Planner, names: Hashable, goals: Sequence[Goal], batch: Batch) -> None:
        self.size = batch.size
        self._knowledge = planner.program.knowledge
        self.is_sound = np.ones(batch.size, np.bool_)
        """The rows that would not be refused."""
        self._runs: list[tuple[Plan, Rows, Run]] = []
        for plan, assigned in planner.assign(names, goals, batch):
            for rows in plan.chunks(assigned):
                run = Run(batch.take(rows), plan.steps)
                for refused, _ in faults(plan, run):
                    self.is_sound[rows[np.broadcast_to(refused, len(rows))]] = False
                if not plan.failure:
                    self._runs.append((plan, rows, run))

    @property
    def is_exact(self) -> bool:
        return all(posterior.exact for *_, run in self._runs for posterior in run.posteriors)

    def chances(self) -> Figures:
        """How probable the evidence of each row is, given that of the first."""
        logs = np.full(self.size, -np.inf)
        for _, rows, run in self._runs:
            logs[rows] = sum(posterior.log_weight for posterior in run.posteriors)
        chances: Figures = np.exp(logs - logs[0])
        return chances

    def payoffs(self, decision: Instance) -> Figures:
        """A column for each option. More is better, so costs are negative, and none is minus infinity."""
        attribute = self._knowledge.attributes[decision.name]
        options, sign = attribute.type.values, -1 if attribute.minimises else 1
        table = np.full((self.size, len(options)), np.nan)
        for plan, rows, run in self._runs:
            for option, payoff in plan.payoffs.get(decision, {}).items():
                table[rows, options.index(option)] = sign * _numbers(run.column(payoff), {})
        return np.where(np.isnan(table), -np.inf, table)

    def values(self, key: str) -> list[tuple[int, Value | None]]:
        """The state and value of a certain goal in each row."""
        found: list[tuple[int, Value | None]] = [(UNKNOWN, None)] * self.size
        for plan, rows, run in self._runs:
            if goal := plan.goals.get(key):
                (column,) = reader_of(goal).columns(run, goal).values()
                for place, row in enumerate(rows.tolist()):
                    found[row] = column.state_at(place), column.value_at(place)
        return found

    def figures(self, keys: Collection[str]) -> Figures:
        """The answers to these goals as numbers, a row a case, which are equal where the answers are."""
        found: dict[Hashable, Figures] = {}
        codes: dict[Hashable, int] = {}
        for rows, name, column in self._columns(keys):
            if name not in found:
                found[name] = np.zeros(self.size)
            states = KNOWN if column.state is None else column.state
            found[name][rows] = np.nan_to_num(_numbers(column, codes))
            found.setdefault((name, "state"), np.zeros(self.size))[rows] = states
        return np.array(list(found.values())).reshape(-1, self.size).T

    def _columns(self, keys: Collection[str]) -> Iterator[tuple[Rows, Hashable, Column]]:
        for plan, rows, run in self._runs:
            for key, goal in plan.goals.items():
                if key in keys or goal.is_instance:
                    for figure, column in reader_of(goal).columns(run, goal).items():
                        yield rows, (key, figure, column.form), column


def differ(one: Figures, other: Figures) -> NDArray[np.bool_]:
    unequal: NDArray[np.bool_] = (np.abs(one - other) > TOLERANCE * (np.abs(one) + np.abs(other))).any(-1)
    return unequal


def _numbers(column: Column, codes: dict[Hashable, int]) -> Figures:
    """NaN where there is no value. A label that is no number gets a code."""
    data = column.data
    if column.form is Form.CODED:
        labels = [
            v if isinstance(v, int | float) else codes.setdefault(v, len(codes)) + np.pi
            for v in column.labels
        ]
        data = np.array(labels, np.float64)[data]
    return np.where(column.where(KNOWN), data, np.nan)
