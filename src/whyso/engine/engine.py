"""The one pipeline: read the goals and the cases, find their plans, run them."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from whyso.engine.answered_cases import Deferred
from whyso.engine.answers import Answers
from whyso.engine.faults import faults
from whyso.engine.plans import FIRST_ROW, Plan, Planner, Rows
from whyso.engine.runs import Run
from whyso.formats import read_goal, read_instance
from whyso.ground.backward.goals import goal_for
from whyso.ground.program import Program
from whyso.language.checks.individuals import doubtful_variables
from whyso.language.errors import Error, ModelError, Problem
from whyso.language.expressions import Constant, atoms_in, exposed_variables, is_bare
from whyso.language.limits import Limits
from whyso.language.model import Goal, Knowledge, Measure
from whyso.language.terms import LogicClause
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import UNKNOWN
from whyso.tables.given import CaseReader

if TYPE_CHECKING:
    from whyso.engine.strays import Strays
    from whyso.evaluate.inference import Solver

ARGUMENTS = attrgetter("arguments")


class Goals(NamedTuple):
    texts: tuple[str, ...]
    goals: Sequence[Goal]
    symbols: Sequence[str]
    """The individuals that they name, whose spelling the case follows."""
    variables: Collection[str] = ()
    """Their variables that could be mistaken for names, in lower case."""
    has_instances: bool = True
    """Whether some goal has a free variable, and so an answer for each of its values."""


def goals_for(knowledge: Knowledge, instance: Instance) -> Goals:
    """The goals of a query that asks about one instance."""
    symbols = [each for each in instance.arguments if isinstance(each, str)]
    return Goals((str(instance),), [goal_for(knowledge, instance)], symbols, has_instances=False)


class Engine:
    def __init__(self, knowledge: Knowledge, limits: Limits) -> None:
        self.knowledge = knowledge
        self.limits = limits
        self.program = Program(knowledge)
        self.planner = Planner(self.program, limits)
        self._approximate_planner = lru_cache(maxsize=2)(partial(Planner, self.program, limits))
        self.cases = CaseReader(knowledge, partial(read_instance, knowledge=knowledge))
        self.goals = lru_cache(maxsize=256)(self._goals)
        self._not_assuming = lru_cache(maxsize=8)(self._without_assumptions)

    def not_assuming(self, names: Container[str] | None = None) -> Engine:
        """An engine in which these inputs, or all, are unknown unless given, whatever they `assume`."""
        assumed = (n for n, a in self.knowledge.attributes.items() if a.asking and a.asking.assumption)
        chosen = frozenset(name for name in assumed if names is None or name in names)
        return self._not_assuming(chosen) if chosen else self

    def _without_assumptions(self, names: frozenset[str]) -> Engine:
        attributes = {
            name: each._replace(asking=each.asking._replace(assumption=None))
            if each.asking and name in names
            else each
            for name, each in self.knowledge.attributes.items()
        }
        return Engine(self.knowledge._replace(attributes=attributes), self.limits)

    def read(self, texts: tuple[str, ...], given: object) -> tuple[Goals, Batch]:
        goals = self.goals(texts)
        return goals, self.case(goals, given)

    def case(self, goals: Goals, given: object, spared: Collection[str] = ()) -> Batch:
        """The case, unless it gives a value for someone who is on no list. See `Strays.refuse`."""
        case = self.cases.read(given, goals.symbols)
        if case.shape.lists:
            self.strays.refuse(case, goals.goals, spared)
        return case

    @cached_property
    def strays(self) -> Strays:
        from whyso.engine.strays import Strays

        return Strays(self.program.dependencies)

    def query(
        self, texts: tuple[str, ...], given: Mapping[str, object], solver: Solver | None = None
    ) -> Answers:
        goals = self.goals(texts)
        case = self.case(goals, given)
        if case.shape.lists or any(map(ARGUMENTS, case.shape.stated)):
            from whyso.engine.case_slots import in_standard_order, with_slots

            case = with_slots(case, self.program, goals.symbols, goals.variables, goals.has_instances)
            if self._is_certain and not goals.has_instances and (standard := in_standard_order(case)):
                if (answers := self._if_decided(goals, standard, case)) is not None:
                    return answers
        plan, run = self.run(goals, case, solver)
        return self.checked(plan, run, {})

    def _if_decided(self, goals: Goals, standard: Batch, case: Batch) -> Answers | None:
        """The answers from the case with its members sorted, or None if any is undecided or an error.

        The order of members changes no value, but errors and `missing` must follow the order of the case.
        """
        try:
            plan, run = self.run(goals, standard)
        except Error:
            return None
        if plan.failure or not plan.is_final or next(faults(plan, run), None):
            return None
        if any(run.state_at(term, 0) == UNKNOWN for term in (*plan.certain_goals, *plan.required)):
            return None
        return Answers(self.program, self.limits, plan, run, {}, case)

    @cached_property
    def _is_certain(self) -> bool:
        return all(each.measure is Measure.CERTAIN for each in self.knowledge.attributes.values())

    def plans(self, goals: Goals, batch: Batch) -> Iterator[tuple[Plan, Batch, Rows]]:
        """Each plan with its rows, and the batch to take them from, in which some slots may be replaced."""
        from whyso.engine.namesakes import merged

        for renaming, rows in merged(batch) if batch.shape.slots else [({}, np.arange(batch.size))]:
            own = batch.renamed(renaming) if renaming else batch
            yield from self.planner.assign_slots(goals.texts, goals.goals, own, rows)

    def answer(self, goals: Goals, case: Batch, solver: Solver | None = None) -> Answers:
        return self.checked(*self.run(goals, case, solver), {})

    def run(self, goals: Goals, case: Batch, solver: Solver | None = None) -> tuple[Plan, Run]:
        planner = self.planner if solver is None or solver.exact else self._approximate_planner(solver)
        if case.shape.slots:
            ((plan, case, _),) = planner.assign_slots(goals.texts, goals.goals, case, FIRST_ROW)
        else:
            ((plan, _),) = planner.assign(goals.texts, goals.goals, case)
        return plan, Run(case, plan.steps, solver)

    def checked(self, plan: Plan, run: Run, deferred: Deferred) -> Answers:
        """The answers of a run of one case, or else its first fault."""
        for _, error in faults(plan, run, deferred):
            raise error(0)
        return Answers(self.program, self.limits, plan, run, deferred)

    def _goals(self, texts: tuple[str, ...]) -> Goals:
        goals: list[Goal] = []
        problems: list[Problem] = []
        for text in texts:
            try:
                goals.append(read_goal(text, self.knowledge))
            except ModelError as error:
                problems += error.problems
        if problems:
            raise ModelError.of(problems)
        goals = goals or self._usual_goals()
        # A bare name has no individual and no variable, and a network may have thousands of such goals.
        compound = [goal.expression for goal in goals if not is_bare(goal.expression)]
        arguments = [a for atom in atoms_in(*compound) for a in atom.arguments]
        symbols = [a.value for a in arguments if isinstance(a, Constant) and isinstance(a.value, str)]
        has_instances = any(name for each in compound for name in exposed_variables(each))
        return Goals(texts, goals, symbols, doubtful_variables(compound), has_instances)

    def _usual_goals(self) -> list[Goal]:
        knowledge = self.knowledge
        if knowledge.goals:
            return list(knowledge.goals)
        if knowledge.logic and (queries := knowledge.logic.predicates.get(("query", 1))):
            span = queries[0][0].span
            return [Goal("query", Constant(True, span), LogicClause((), (), "true", 0, span))]
        names = [
            a.name for a in knowledge.attributes.values() if not a.parameters and (a.concluded or a.facts)
        ]
        if knowledge.imported:
            # The helpers that its reader made are no nodes of the file.
            names = [name for name in names if not knowledge.attributes[name].is_hidden]
        if not names:
            hint = 'name a goal after the model, or add a line such as "goal eligible(Person)"'
            raise ModelError("there is nothing to answer: the model has no goal", hint=hint)
        return [read_goal(name, knowledge) for name in names]
