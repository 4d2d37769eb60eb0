"""Separate cases at once, each with exactly the JSON that it would get alone.

A run costs about the same for one row as for fifty. So cases that state the same inputs share one, where
the rules are plain and decide them. Any other case is answered by itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from whyso.engine.answers import as_json
from whyso.engine.engine import Engine, Goals
from whyso.engine.faults import faults
from whyso.engine.plans import Plan
from whyso.engine.runs import Run
from whyso.language.errors import Error
from whyso.language.functions import as_printed
from whyso.language.model import Measure
from whyso.language.types import Form
from whyso.tables.batch import Batch, Shape
from whyso.tables.columns import UNKNOWN, Column

Reply = dict[str, Any]
MOST_ROWS = 256


def query_many(
    engine: Engine, texts: tuple[str, ...], cases: Iterable[Mapping[str, object]]
) -> list[Reply | Error]:
    goals = engine.goals(texts)
    read = [_read(engine, goals, case) for case in cases]
    alike: dict[Shape, dict[int, Batch]] = {}
    for place, case in enumerate(read):
        if isinstance(case, Batch) and not (case.weights or case.shape.lists):
            alike.setdefault(case.shape, {})[place] = case
    decided: dict[int, Reply] = {}
    for group in alike.values():
        places = list(group)
        for start in range(0, len(places), MOST_ROWS):
            part = places[start : start + MOST_ROWS]
            # After an error each case is answered alone, which words the error for that case.
            with suppress(Error):
                decided |= {
                    part[row]: reply for row, reply in _decided(engine, goals, [group[p] for p in part])
                }
    return [decided.get(place) or _alone(engine, goals, case) for place, case in enumerate(read)]


def _read(engine: Engine, goals: Goals, case: Mapping[str, object]) -> Batch | Error:
    try:
        return engine.case(goals, case)
    except Error as error:
        return error


def _alone(engine: Engine, goals: Goals, case: Batch | Error) -> Reply | Error:
    try:
        return case if isinstance(case, Error) else engine.answer(goals, case).to_dict()
    except Error as error:
        return error


def _decided(engine: Engine, goals: Goals, cases: Sequence[Batch]) -> Iterator[tuple[int, Reply]]:
    first = cases[0]
    plan, _ = next(engine.planner.assign(goals.texts, goals.goals, first))
    if not _is_plain(plan):
        return
    columns = {name: _stacked([case.columns[name] for case in cases]) for name in first.columns}
    run = Run(Batch(len(cases), first.shape, columns, {}), plan.steps)
    needs_own_run = np.zeros(len(cases), np.bool_)
    for rows, _ in faults(plan, run):
        needs_own_run |= rows
    for term in plan.required:
        needs_own_run |= run.columns[term].where(UNKNOWN)
    results = {key: run.column(goal.term) for key, goal in plan.goals.items()}
    for row in np.flatnonzero(~needs_own_run).tolist():
        values = ((key, column.value_at(row)) for key, column in results.items())
        answers = {
            key: {"value": as_json(as_printed(v)), "missing": []} for key, v in values if v is not None
        }
        if len(answers) == len(results):
            yield row, {"answers": answers, "exact": True}


def _is_plain(plan: Plan) -> bool:
    """It serves every case of its shape, and no further input can change a value that it gives."""
    return not (plan.guards or plan.inferences or plan.may_be_silent or plan.payoffs) and all(
        goal.measure is Measure.CERTAIN and not goal.is_instance for goal in plan.goals.values()
    )


def _stacked(columns: Sequence[Column]) -> Column:
    first = columns[0]
    if len(columns) == 1:
        return first
    if all(
        c.form is first.form
        and c.fractions is None
        and (c.form is not Form.CODED or c.labels is first.labels)
        for c in columns
    ):
        return Column(first.form, np.concatenate([column.data for column in columns]), None, first.labels)
    return Column.of([column.value_at(0) for column in columns])
