"""The `missing` inputs of each row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.engine.missing_inputs import MissingInputs
from whyso.engine.plans import Plan
from whyso.engine.runs import Run
from whyso.engine.scoring.assembly import assemble
from whyso.engine.scoring.patterns import by_pattern, patterns, text_column, traits_of
from whyso.evaluate import causes, logic
from whyso.ground.nodes import Input, Node, Operation, TableVerdict, Term, Verdict
from whyso.language.values import Instance
from whyso.tables.columns import UNKNOWN, Column, Mask
from whyso.tables.rows import Rows

SEPARATOR = "; "


def missing_inputs(plan: Plan, run: Run, rows: Rows) -> dict[str, Column]:
    """For each goal, the names of what these rows of the run are missing."""
    if not (plan.inferences or plan.may_be_silent):
        required = waiting_rows(plan, run, plan.required) if plan.required else {}
        columns = {}
        for key, goal in plan.goals.items():
            waiting = [*waiting_rows(plan, run, [goal.term]).items(), *required.items()]
            columns[key] = assemble([(rows, _named(waiting, rows))], run.batch.size)
        return columns
    if not plan.inferences:
        gaps = logic.anywhere(c.where(UNKNOWN) for node, c in run.columns.items() if isinstance(node, Input))
        rows = rows[np.broadcast_to(gaps, run.batch.size)[rows]]
    firsts, codes = patterns(_traits(plan, run), rows)
    texts: dict[str, list[str]] = {key: [] for key in plan.goals}
    for row in firsts:
        found = MissingInputs(plan, run, row)
        by_requirement = found.by_requirement().values()
        for key, goal in plan.goals.items():
            texts[key].append(_joined(chain(found.missing(goal.term), *by_requirement)))
    return {key: assemble([(rows, text_column(codes, own))], run.batch.size) for key, own in texts.items()}


def waiting_rows(plan: Plan, run: Run, terms: Sequence[Term]) -> dict[Instance, Mask]:
    """The rows in which undecided terms lead down to each input, in a plan of certain rules alone."""
    reached = {term: logic.EVERYWHERE for term in terms if isinstance(term, Node)}
    waiting = {}
    for node in reversed(plan.steps):
        if isinstance(node, Node) and node in reached:
            rows = reached.pop(node) & run.columns[node].where(UNKNOWN)
            if not rows.any():
                continue
            if isinstance(node, Input):
                waiting[node.instance] = rows
            for part, counts in causes.contributions(run, node):
                if isinstance(part, Node):
                    reached[part] = reached.get(part, logic.NOWHERE) | (rows & counts)
    return dict(reversed(waiting.items()))


def _named(waiting: Sequence[tuple[Instance, Mask]], rows: Rows) -> Column:
    def text(row: int) -> str:
        return _joined(name for name, mask in waiting if logic.at(mask, row))

    return by_pattern((mask for _, mask in waiting), rows, text)


def _joined(names: Iterable[Instance]) -> str:
    return SEPARATOR.join(map(str, dict.fromkeys(names)))


def _traits(plan: Plan, run: Run) -> Iterator[NDArray[Any]]:
    """All that `MissingInputs` reads, so rows that are alike in these have the same missing inputs."""
    for column in (*run.columns.values(), *run.batch.columns.values()):
        yield logic.holds(column)
        if column.state is not None:
            yield column.state
    for weights in run.batch.weights.values():
        yield np.isnan(weights[:, 0])
    settling = [
        part
        for node in run.columns
        if isinstance(node, Verdict | TableVerdict | Operation)
        for part in node.below
    ]
    for node in {*settling, *(node for inference in plan.inferences for node in inference.conditions)}:
        yield from traits_of(run.columns[node])
