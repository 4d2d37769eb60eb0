"""Compile once, answer many: a plan serves every case of one shape that meets its guards."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from whyso.engine.runs import GroundCase, Run, predicates_of
from whyso.engine.schedule import Schedule, groups_of, schedule
from whyso.evaluate import arithmetic, logic
from whyso.formats.loader import collection_paused
from whyso.ground.backward.goals import Evidence, GroundGoal, ground_findings, ground_goal
from whyso.ground.backward.pins import Pinned
from whyso.ground.backward.slots import NamesNeeded, Slots
from whyso.ground.graph import EQUALS
from whyso.ground.nodes import Distribution, Input, Node, Operation, Readout, Silent, Term, cone, is_uncertain
from whyso.ground.program import Program
from whyso.language.checks.individuals import check_not_individuals
from whyso.language.errors import Error, ErrorKind, ModelError
from whyso.language.limits import Limits
from whyso.language.model import Goal, Measure
from whyso.language.types import Form, Value
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN

if TYPE_CHECKING:
    from whyso.engine.requirements import GroundRequirement
    from whyso.evaluate.inference import InexactSolver
    from whyso.ground.prolog.predicates import Predicates

Rows = NDArray[np.intp]
FIRST_ROW: Rows = np.zeros(1, np.intp)
MOST_PLANS = 1024
BYTES_PER_NODE = 400
# Enough rows to hide the cost of a call to NumPy, and few enough that the columns stay in the cache.
CHUNK_ROWS = 1 << 16
CHUNK_CELLS = 1 << 25


class Plan:
    """The steps that answer some goals, for every case of one shape that meets its guards."""

    def __init__(self, ground_case: GroundCase, goals: Sequence[Goal]) -> None:
        grounder = ground_case.grounder
        self.program = program = grounder.program
        self.limits = grounder.tables.limits
        self._solver = solver = ground_case.solver
        self.goals: dict[str, GroundGoal] = {}
        self.requirements: list[GroundRequirement] = []
        self.failure: Error | None = None
        """Why the cases that meet the guards cannot be grounded."""
        self.reserved: list[Collection[object]] | None = []
        """The names that no slot may have. None if the plan needs every slot replaced by its name."""
        try:
            if grounder.slots and (grounder.logic or (grounder.actual and program.has_chances)):
                raise NamesNeeded
            ground_case.ground_evidence()
            for goal in goals:
                self.goals.update((ground.key, ground) for ground in ground_goal(grounder, goal))
            if program.knowledge.requirements:
                from whyso.engine.requirements import ground_requirements

                self.requirements += ground_requirements(grounder, [g.term for g in self.goals.values()])
            ground_findings(grounder.actual or grounder, ground_case.evidence)
            if grounder.slots and self._weighs_names(grounder.slots, ground_case.evidence, grounder.payoffs):
                raise NamesNeeded
        except NamesNeeded:
            self.reserved = None
        except Error as error:
            if not (ground_case.guards or grounder.slots):
                raise
            self.failure = error
        if grounder.slots and self.reserved is not None:
            self.reserved = grounder.slots.reserved
        self.guards = list(ground_case.guards.items())
        self.evidence = ground_case.evidence
        self.payoffs = grounder.payoffs
        self.agenda = grounder.foresight.agenda() if grounder.foresight else []
        """What decisions in sequence wait for, the earliest first: inputs, and terms that rest on some."""
        guarded = list(ground_case.guards)
        self.guard_steps = Schedule(
            schedule(grounder, guarded, self.evidence, (), checks_evidence=False, solver=solver), guarded
        )
        terms = [goal.term for goal in self.goals.values()]
        self.required = [each.term for each in self.requirements if isinstance(each.term, Node)]
        """The terms of the requirements that depend on the case."""
        targets = [*terms, *self.required, *guarded]
        targets += [payoff for options in self.payoffs.values() for payoff in options.values()]
        is_void = self.failure or self.reserved is None
        steps = (
            []
            if is_void
            else schedule(grounder, targets, self.evidence, (), checks_evidence=True, solver=solver)
        )
        applies = [each.applies for each in self.evidence.findings]
        self.steps = Schedule(steps, [*targets, *applies])
        self.certain_goals = [t for t in terms if isinstance(t, Node) and not isinstance(t, Distribution)]
        self.inferences = [step for step in self.steps if not isinstance(step, Node)]
        self.may_be_silent = Silent in map(type, self.steps)
        """Some rule may be silent for want of an input, so an answer that has a value can still change."""
        self.is_final = not (self.inferences or self.may_be_silent)
        """No further input can change an answer that is not unknown."""
        self._size = grounder.graph.size
        self._enumerated = grounder.known.enumerated

    @cached_property
    def inputs(self) -> dict[Instance, Input]:
        """Those that it reads, in the order in which they were grounded."""
        found = (step for step in self.steps if type(step) is Input)
        return {node.instance: node for node in sorted(found, key=lambda node: node.number)}

    def is_same_with(self, entry: Instance) -> bool:
        """Whether one more entry in the case would leave the graph as it is, if the guards still hold.

        Its arguments must be individuals that the case already has on its lists.
        """
        program, attribute = self.program, self.program.knowledge.attributes[entry.name]
        return (
            entry in self.inputs
            and not (self.inferences or self.payoffs or program.sequenced or program.actual)
            and attribute.measure is Measure.CERTAIN
            and not (attribute.concluded or attribute.facts or attribute.by_measure or attribute.fuzziness)
            and not (entry.arguments and entry.name in self._enumerated)
        )

    def _weighs_names(
        self, slots: Slots, evidence: Evidence, payoffs: Mapping[Instance, Mapping[Value, Term]]
    ) -> bool:
        """Whether a slot's name could be a value under a measure, which must know its values in advance."""
        terms = [goal.term for goal in self.goals.values()]
        terms += [*(each.term for each in self.requirements), *(each.term for each in evidence.findings)]
        terms += [*evidence.terms, *(payoff for options in payoffs.values() for payoff in options.values())]
        nodes = cone(terms)
        is_weighed = any(isinstance(node, Readout | Operation) or is_uncertain(node) for node in nodes)
        return is_weighed and not slots.by_input.keys().isdisjoint(nodes)

    @property
    def nbytes(self) -> int:
        return self._size * BYTES_PER_NODE + sum(step.nbytes for step in self.inferences)

    def chunks(self, rows: Rows) -> Iterator[Rows]:
        width = len(self.steps) + sum(step.width for step in self.inferences) + 1
        size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // width))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def sort(self, batch: Batch, rows: Rows) -> dict[tuple[int, Pinned] | None, list[Rows]]:
        """The rows by the first guard that they fail and their value there. Under None, those that pass."""
        if len(rows) == 1:
            run = Run(batch.take(rows), self.guard_steps, self._solver)
            for place, (node, expected) in enumerate(self.guards):
                if (found := run.pinned(node, 0)) != expected:
                    return {(place, found): [rows]}
            return {None: [rows]}
        groups: dict[tuple[int, Pinned] | None, list[Rows]] = {}
        for chunk in self.chunks(rows):
            run = Run(batch.take(chunk), self.guard_steps, self._solver)
            passing = np.ones(len(chunk), np.bool_)
            for place, (node, expected) in enumerate(self.guards):
                members = _departures(run, node, expected, passing)
                for found, failing in members:
                    groups.setdefault((place, found), []).append(chunk[failing])
                    passing[failing] = False
                if members and not passing.any():
                    break
            else:
                groups.setdefault(None, []).append(chunk[passing])
        return groups


def _departures(
    run: Run, node: Node, expected: Pinned, passing: NDArray[np.bool_]
) -> list[tuple[Pinned, Rows]]:
    """Among the `passing` rows, those where a guard is not as `expected`, grouped by its value."""
    values = arithmetic.as_printed(run.columns[node])
    column = logic.coded(values)
    codes = (
        column.data
        if column.state is None
        else np.where(column.state == KNOWN, column.data, -1 - column.state.astype(np.intp))
    )
    for slot in () if values.form is Form.TRUTH else run.batch.shape.slots:
        is_named = logic.holds(arithmetic.apply(EQUALS, [values, run.batch.name(slot)]))
        codes = np.where(is_named, len(column.labels) + slot.number, codes)
    rows = np.flatnonzero(passing)
    codes = np.broadcast_to(codes, len(passing))[rows]
    order = np.argsort(codes, kind="stable")
    groups = np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
    found = [(run.pinned(node, int(group[0])), group) for group in groups]
    return [(pinned, group) for pinned, group in found if pinned != expected]


class Planner:
    """Finds the plans for a batch, in a cache that is bounded by count and by size."""

    def __init__(self, program: Program, limits: Limits, solver: InexactSolver | None = None) -> None:
        """`solver` stands in for the junction tree where grounding needs the value of a readout."""
        self.program = program
        self.limits = limits
        self._solver = solver
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        self._logic: Predicates | None = None
        self._lock = Lock()

    def assign(
        self, names: Hashable, goals: Sequence[Goal], batch: Batch, rows: Rows | None = None
    ) -> Iterator[tuple[Plan, Rows]]:
        """Each plan, with the rows that it serves.

        A plan is cached under `names`, which stands for the goals, the shape of the case, and the values
        that grounding has pinned so far, since those determine how it goes on.
        """
        if rows is None:
            rows = FIRST_ROW if batch.size == 1 else np.arange(batch.size)
        waiting: list[tuple[tuple[Pinned, ...], Rows]] = [((), rows)]
        while waiting:
            pinned, rows = waiting.pop()
            plan, is_new = self._plan((names, batch.shape, pinned), goals, batch, rows)
            if not plan.guards:
                for part in groups_of(plan.inferences, batch, rows):
                    yield plan, part
                continue
            for departure, parts in plan.sort(batch, rows).items():
                group = parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts))
                if departure is None:
                    yield from ((plan, part) for part in groups_of(plan.inferences, batch, group))
                elif departure[0] < len(pinned) or (is_new and group[0] == rows[0]):
                    cause = "a cycle through a readout: it decides which evidence there is for it"
                    raise ModelError(
                        cause,
                        hint="do not use a readout as an argument of what it reads",
                        kind=ErrorKind.CYCLE,
                    )
                else:
                    agreed = [value for _, value in plan.guards[: departure[0]]]
                    waiting.append(((*agreed, departure[1]), group))

    def assign_slots(
        self, names: Hashable, goals: Sequence[Goal], batch: Batch, rows: Rows
    ) -> Iterator[tuple[Plan, Batch, Rows]]:
        """As `assign`, with the batch that each plan runs on. It has names in place of some slots."""
        for plan, group in self.assign(names, goals, batch, rows):
            if plan.reserved == []:
                yield plan, batch, group
                continue
            from whyso.engine.namesakes import spelt_out

            for renaming, own in spelt_out(batch, group, plan.reserved):
                if renaming:
                    yield from self.assign_slots(names, goals, batch.renamed(renaming), own)
                else:
                    yield plan, batch, own

    def _plan(self, key: Hashable, goals: Sequence[Goal], batch: Batch, rows: Rows) -> tuple[Plan, bool]:
        with self._lock:
            if (plan := self._plans.get(key)) is not None:
                self._plans.move_to_end(key)
                return plan, False
            # Room is made first, so that the old trees and the new one are not all held at once.
            size = sum(kept.nbytes for kept in self._plans.values())
            while self._plans and (len(self._plans) >= MOST_PLANS or size > self.limits.memory_mb << 18):
                size -= self._plans.popitem(last=False)[1].nbytes
        with collection_paused():
            plan = self._build(goals, batch.take(rows[:1]))
        with self._lock:
            self._plans[key] = plan
        return plan, True

    def _build(self, goals: Sequence[Goal], case: Batch) -> Plan:
        program = self.program
        if program.actual or not (program.knowledge.logic and program.knowledge.logic.stands_alone):
            named = ([case.argument(each, 0) for each in row] for row in case.shape.rows())
            check_not_individuals([goal.expression for goal in goals], program.knowledge, named)
            return Plan(GroundCase(program, goals, case, self.limits, solver=self._solver), goals)
        # No case can change what a logic program grounds to, so its tables serve every plan. They are
        # taken out while in use, and are not put back after an error, which may leave them incomplete.
        with self._lock:
            logic, self._logic = self._logic or predicates_of(program, self.limits), None
        plan = Plan(GroundCase(program, goals, case, self.limits, logic), goals)
        if logic and logic.tables.spent < self.limits.grounding // 10:
            self._logic = logic
        return plan
