"""What can be added to the answers of each row: the deciding rule, the missing inputs, and why."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from whyso.engine.inspector import CaseInspector
from whyso.engine.plans import Plan
from whyso.engine.reasons import Reasons
from whyso.engine.runs import Run
from whyso.engine.schedule import schedule
from whyso.engine.scoring.assembly import NOTHING, assemble
from whyso.engine.scoring.deciding_rules import DecidingRules, is_decided_by_rules
from whyso.engine.scoring.missing import missing_inputs
from whyso.engine.scoring.patterns import by_pattern, traits_of
from whyso.evaluate import arithmetic, logic
from whyso.explain.derivations import Derivations
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.backward.pins import Pinned
from whyso.tables.columns import UNKNOWN, Column, Form, Mask
from whyso.tables.rows import Rows

MOST_REASONS = 3


def details(plan: Plan, run: Run, rows: Rows, wanted: Collection[str]) -> Iterator[tuple[str, str, Column]]:
    """A goal, a detail and its column. Only `rows` are filled in, since the others are at fault."""
    missing = missing_inputs(plan, run, rows) if "missing" in wanted or "why" in wanted else {}
    if "missing" in wanted:
        yield from ((key, "missing", column) for key, column in missing.items())
    if "rule" not in wanted and "why" not in wanted:
        return
    ruled: dict[str, list[GroundGoal]] = {}
    for key, goal in plan.goals.items():
        if is_decided_by_rules(goal, plan.program.knowledge):
            ruled.setdefault(goal.goal.text, []).append(goal)
        elif "why" in wanted:
            yield key, "why", _explained(plan, run, rows, goal)
    for instances in ruled.values():
        for goal, (rule, why) in zip(instances, _decided(plan, run, rows, instances), strict=True):
            if "rule" in wanted:
                yield goal.key, "rule", rule
            if "why" in wanted:
                undecided = run.column(goal.term).where(UNKNOWN)
                yield goal.key, "why", logic.select(undecided, _waiting(missing[goal.key]), why)


def _decided(plan: Plan, run: Run, rows: Rows, goals: Sequence[GroundGoal]) -> list[tuple[Column, Column]]:
    """The deciding rule and the reason, for each instance of one goal.

    A plan keeps no trace of its rules, so they are grounded again beside one row. That serves all rows
    that agree with it wherever grounding looked at a value, which is nearly always all of them.
    """
    found: list[list[tuple[Rows, Column, Column]]] = [[] for _ in goals]
    while len(rows):
        batch = run.batch.take(rows)
        inspector = CaseInspector(plan.program, goals[0].goal, run.batch.take(rows[:1]), plan.limits)
        derivations = Derivations(inspector)
        decisions = [DecidingRules(derivations, goal) for goal in goals]
        guards = inspector.ground_case.guards
        terms = [*guards, *(term for decision in decisions for term in decision.terms)]
        again = Run(batch, schedule(inspector.grounder, terms, inspector.evidence, (), checks_evidence=False))
        differs = np.zeros(batch.size, np.bool_)
        for node, pinned in guards.items():
            differs[1:] |= ~np.broadcast_to(_agrees(again.columns[node], pinned), batch.size)[1:]
        for pieces, decision in zip(found, decisions, strict=True):
            pieces += [(rows[some], rule, why) for some, rule, why in decision.reasons(again, ~differs, plan)]
        rows = rows[differs]
    size = run.batch.size
    return [
        (assemble([(some, rule) for some, rule, _ in own], size), assemble([(s, w) for s, _, w in own], size))
        for own in found
    ]


def _agrees(column: Column, pinned: Pinned) -> Mask:
    if pinned.value is None:
        return column.where(pinned.state)
    column = logic.coded(arithmetic.as_printed(column))
    same: Mask = np.array([label == pinned.value for label in column.labels])[column.data]
    return same & column.where(pinned.state)


def _waiting(missing: Column) -> Column:
    if missing is NOTHING:
        return missing
    return Column(Form.CODED, missing.data, missing.state, [f"waits for {names}" for names in missing.labels])


def _explained(plan: Plan, run: Run, rows: Rows, goal: GroundGoal) -> Column:
    """The top of the full explanation. Any value may show in it, so only equal rows share one."""
    batch = run.batch

    def text(row: int) -> str:
        tree = Reasons(plan.program, plan.limits, batch.case(row), goal).explain(full=False)
        return " | ".join(" ".join(branch.text.split()) for branch in tree.because[:MOST_REASONS] or [tree])

    traits = [trait for column in batch.columns.values() for trait in traits_of(column)]
    traits += [weights for table in batch.weights.values() for weights in table.T]
    return assemble([(rows, by_pattern(traits, rows, text))], batch.size)
