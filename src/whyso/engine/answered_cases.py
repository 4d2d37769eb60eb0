"""A plan that has been run on one case, and what its answers work out from that on demand."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from whyso.engine.plans import Plan
from whyso.engine.runs import Run
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Term
from whyso.ground.program import Program
from whyso.language.limits import Limits
from whyso.language.model import Requirement
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import UNKNOWN

if TYPE_CHECKING:
    from whyso.engine.inspector import CaseInspector
    from whyso.engine.margins import Margins
    from whyso.engine.missing_inputs import MissingInputs

Deferred: TypeAlias = Mapping[Term, list[Instance]]
"""Requirements that are no only until a consultation has asked these inputs, by their terms."""


def named_goal(goal: GroundGoal, batch: Batch, row: int) -> GroundGoal:
    """With the names of one row in place of slots."""
    if not goal.bindings:
        return goal
    bindings = {name: batch.argument(value, row) for name, value in goal.bindings.items()}
    return goal.renamed(batch.spell(goal.key, row), goal.goal, bindings)


class AnsweredCase:
    def __init__(
        self,
        program: Program,
        limits: Limits,
        plan: Plan,
        run: Run,
        deferred: Deferred,
        case: Batch | None = None,
    ) -> None:
        self.program = program
        self.limits = limits
        self.plan = plan
        self.run = run
        self.deferred = deferred
        self.case = case or run.batch
        """The case as it was given. The run may have its members in another order."""
        self.is_under_way = False
        """Whether a consultation goes on. A policy too large to list is then no error, as it will shrink."""
        self.goals = plan.goals
        """Those of the plan, with the names of this case in their keys and bindings."""
        if run.batch.shape.slots:
            self.goals = {
                goal.key: goal for goal in (named_goal(g, run.batch, 0) for g in plan.goals.values())
            }

    def named(self, instance: Instance) -> Instance:
        """An instance of the plan, with the names of this case."""
        return Instance(instance.name, tuple([self.run.batch.argument(a, 0) for a in instance.arguments]))

    def is_decided(self, term: Term) -> bool:
        """Whether the run alone shows that no further input can change the term."""
        return self.plan.is_final and self.run.state_at(term, 0) != UNKNOWN

    @cached_property
    def missing_inputs(self) -> MissingInputs:
        from whyso.engine.missing_inputs import MissingInputs

        return MissingInputs(self.plan, self.run, 0)

    @cached_property
    def inspector(self) -> CaseInspector:
        """Grounds the case again, for what is worked out only on request."""
        from whyso.engine.inspector import CaseInspector

        goal = next(iter(self.goals.values())).goal
        return CaseInspector(self.program, goal, self.case.case(0), self.limits)

    @cached_property
    def open_requirements(self) -> dict[Requirement, list[Instance]]:
        """The requirements that may yet refuse the case, each with the inputs that it waits for."""
        found = {} if all(map(self.is_decided, self.plan.required)) else self.missing_inputs.by_requirement()
        for requirement, _, term in self.plan.requirements if self.deferred else ():
            if inputs := self.deferred.get(term):
                found[requirement] = list(dict.fromkeys([*found.get(requirement, ()), *inputs]))
        return found

    @cached_property
    def margins(self) -> Margins:
        from whyso.engine.margins import Margins

        return Margins(self.run, self.plan.steps)
