"""What can be added to the answers of each row: the deciding rule, the missing inputs, and why."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from whyso.engine.answered_cases import named_goal
from whyso.engine.plans import FIRST_ROW, Plan
from whyso.engine.readings import reader_of
from whyso.engine.reasons import Reasons
from whyso.engine.runs import Run
from whyso.engine.schedule import schedule
from whyso.engine.scoring.assembly import NOTHING, assemble
from whyso.engine.scoring.deciding_rules import DecidingRules, is_decided_by_rules
from whyso.engine.scoring.missing import missing_inputs
from whyso.engine.scoring.patterns import by_pattern, traits_of
from whyso.engine.scoring.plain_reasons import Template
from whyso.evaluate import arithmetic, logic
from whyso.evaluate.threads import stop_if_abandoned
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.backward.pins import Pinned
from whyso.ground.backward.slots import NamesNeeded
from whyso.ground.graph import EQUALS
from whyso.ground.nodes import has_nodes
from whyso.language.expressions import Atom
from whyso.language.model import Measure
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, UNKNOWN, Column, Form, Mask
from whyso.tables.rows import Rows
from whyso.tables.slots import MARK, Slot


def details(plan: Plan, run: Run, rows: Rows, wanted: Collection[str]) -> Iterator[tuple[str, str, Column]]:
    """A goal, a detail and its column. Only `rows` are filled in, since the others are at fault."""
    for key, detail, column in _details(plan, run, rows, wanted):
        yield key, detail, _with_names(column, run.batch)


def _with_names(texts: Column, batch: Batch) -> Column:
    """Each row's own names, in place of the slots in its text."""
    has_slots = np.array([MARK in str(label) for label in texts.labels])
    if not has_slots.any():
        return texts
    codes, labels = np.broadcast_to(texts.data, batch.size).astype(np.intp), list(texts.labels)
    for row in np.flatnonzero(has_slots[codes] & texts.where(KNOWN)).tolist():
        labels.append(batch.spell(str(labels[codes[row]]), row))
        codes[row] = len(labels) - 1
    return Column(Form.CODED, codes, texts.state, labels)


def _details(plan: Plan, run: Run, rows: Rows, wanted: Collection[str]) -> Iterator[tuple[str, str, Column]]:
    missing = missing_inputs(plan, run, rows) if "missing" in wanted or "why" in wanted else {}
    if "missing" in wanted:
        yield from ((key, "missing", column) for key, column in missing.items())
    for key, goal in plan.goals.items():
        is_ruled = is_decided_by_rules(goal, plan.program.knowledge)
        if "rule" in wanted and is_ruled:
            yield key, "rule", _grounded_again(plan, run, rows, goal, DecidingRules)
        if "why" in wanted and _is_certain(goal, plan):
            undecided = np.broadcast_to(run.column(goal.term).where(UNKNOWN), run.batch.size)
            why = _grounded_again(plan, run, rows[~undecided[rows]], goal, Template)
            yield key, "why", logic.select(undecided, _waiting(missing[key]), why)
        elif "why" in wanted:
            yield key, "why", _explained(plan, run, rows, goal)


def _is_certain(goal: GroundGoal, plan: Plan) -> bool:
    is_formula = not isinstance(goal.goal.expression, Atom) and not has_nodes(goal.bindings.values())
    is_plain = goal.measure is Measure.CERTAIN and not goal.goal.call
    return (is_formula and is_plain) or is_decided_by_rules(goal, plan.program.knowledge)


def _grounded_again(
    plan: Plan, run: Run, rows: Rows, goal: GroundGoal, detail: type[DecidingRules | Template]
) -> Column:
    """A plan keeps no trace of its rules, so they are grounded again beside one row.

    That serves each row that the detail fits, and that agrees with it wherever grounding looked at a value.
    """
    pieces: list[tuple[Rows, Column]] = []
    while len(rows):
        stop_if_abandoned()
        batch = run.batch.take(rows)
        try:
            found = detail(plan, goal, batch.take(FIRST_ROW))
        except NamesNeeded:
            batch = batch.named(0)
            found = detail(plan, named_goal(goal, run.batch, rows[0]), batch)
        inspector, guards = found.inspector, found.inspector.ground_case.guards
        steps = schedule(
            inspector.grounder, [*guards, *found.terms], inspector.evidence, (), checks_evidence=False
        )
        again = Run(batch, steps)
        agrees = np.ones(batch.size, np.bool_)
        for node, pinned in guards.items():
            agrees[1:] &= np.broadcast_to(_agrees(again.columns[node], pinned, batch), batch.size)[1:]
        served = found.fitting(again, agrees)
        pieces += [(rows[some], texts) for some, texts in found.texts(again, served)]
        rows = np.delete(rows, np.flatnonzero(served))
    return assemble(pieces, run.batch.size)


def _agrees(column: Column, pinned: Pinned, batch: Batch) -> Mask:
    if pinned.value is None:
        return column.where(pinned.state)
    values = arithmetic.as_printed(column)
    named = {
        slot: logic.holds(arithmetic.apply(EQUALS, [values, batch.name(slot)]))
        for slot in (() if values.form is Form.TRUTH else batch.shape.slots)
    }
    if type(pinned.value) is Slot:
        return named[pinned.value]
    column = logic.coded(values)
    same: Mask = np.array([label == pinned.value for label in column.labels])[column.data]
    same = same & ~logic.anywhere(named.values())
    return same & column.where(pinned.state)


def _waiting(missing: Column) -> Column:
    if missing is NOTHING:
        return missing
    return Column(Form.CODED, missing.data, missing.state, [f"waits for {names}" for names in missing.labels])


def _explained(plan: Plan, run: Run, rows: Rows, goal: GroundGoal) -> Column:
    """Any value may show in the reason for an uncertain answer, so only equal rows share one."""
    batch = run.batch

    def text(row: int) -> str:
        reasons = Reasons(plan.program, plan.limits, batch.case(row), named_goal(goal, batch, row))
        # The figures show only in the result, which the row already has.
        return reasons.plain(dict.fromkeys(set(reader_of(goal).fields) - {"value"})).paragraph()

    traits = [trait for column in batch.columns.values() for trait in traits_of(column)]
    traits += [weights for table in batch.weights.values() for weights in table.T]
    return assemble([(rows, by_pattern(traits, rows, text))], batch.size)
