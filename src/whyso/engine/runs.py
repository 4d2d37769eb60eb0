"""Carries out a schedule on a batch of cases."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from whyso.engine.schedule import PlanStep, Schedule, schedule
from whyso.evaluate.compiled.stages import Columns
from whyso.evaluate.compiled.stretches import Stretch
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.threads import stop_if_abandoned
from whyso.ground.backward.goals import Evidence, ground_evidence
from whyso.ground.backward.grounder import Grounder
from whyso.ground.backward.pins import Pinned
from whyso.ground.graph import Graph
from whyso.ground.nodes import Distribution, Node, Probability, Term, cone
from whyso.ground.program import Program
from whyso.ground.tabling import Tables
from whyso.language.expressions import atoms_in
from whyso.language.functions import as_printed
from whyso.language.limits import Limits
from whyso.language.model import Goal
from whyso.language.types import Value
from whyso.measures import calculus_of
from whyso.tables.batch import Batch, Shape
from whyso.tables.columns import KNOWN
from whyso.tables.slots import Slot

if TYPE_CHECKING:
    from whyso.evaluate.inference import InexactSolver, Posterior, Solver
    from whyso.ground.prolog.predicates import Predicates


class Run(Evaluation):
    def __init__(self, batch: Batch, steps: Iterable[PlanStep] = (), solver: Solver | None = None) -> None:
        super().__init__(batch)
        self.solver = solver
        self.posteriors: list[Posterior] = []
        if type(steps) is not Schedule:
            self.perform(steps)
            return
        stages = steps.stages
        self.columns = columns = Columns()
        columns.batch, columns.sources = batch, stages.sources
        self.perform(stages.order)

    def perform(self, steps: Iterable[PlanStep | Stretch]) -> None:
        for step in steps:
            stop_if_abandoned()
            if isinstance(step, Stretch):
                step.run(self.batch, self.columns)
            elif isinstance(step, Node):
                self.evaluate(step)
            else:
                posterior = self.solver.solve(step, self) if self.solver else step.run(self)
                self.posteriors.append(posterior)
                for readout in step.numeric_readouts:
                    self.columns[readout] = posterior.number(readout)

    def posterior_of(self, readout: Node) -> Posterior:
        for posterior in self.posteriors:
            if readout in posterior.inference.readouts:
                return posterior
        raise KeyError(readout)

    def state_at(self, term: Term, row: int) -> int:
        if isinstance(term, Distribution):
            state = self.posterior_of(term).state(term)
            return KNOWN if state is None else int(state[row if len(state) > 1 else 0])
        return self.column(term).state_at(row)

    def pinned(self, node: Node, row: int) -> Pinned:
        column = self.columns[node]
        value = column.value_at(row)
        if value is not None and type(value) is not bool:
            value = as_printed(value)
            if self.batch.shape.slots:
                value = (self._first_slots if row == 0 else self._slots_in(row)).get(value, value)
        return Pinned(column.state_at(row), value)

    def _slots_in(self, row: int) -> dict[Value, Slot]:
        return {self.batch.argument(slot, row): slot for slot in self.batch.shape.slots}

    @cached_property
    def _first_slots(self) -> dict[Value, Slot]:
        return self._slots_in(0)


def predicates_of(program: Program, limits: Limits, shared: Graph | None = None) -> Predicates | None:
    if program.knowledge.logic is None:
        return None
    from whyso.evaluate.inference import ChanceModel
    from whyso.ground.prolog.predicates import Predicates
    from whyso.measures.probability.engines import inference_for

    graph = shared or Graph()

    def prior(term: Node) -> float:
        readout = graph.node(Probability, (term,))
        step = inference_for(ChanceModel(graph, cone([term]), [readout], Evidence(), {}, limits))
        return float(Run(Batch(1, Shape(), {}, {}), [step]).columns[readout].data[0])

    return Predicates(program.knowledge.logic, Tables(graph, limits), prior)


class GroundCase:
    """A grounder with one case, on which it evaluates the values that grounding needs and records guards."""

    def __init__(
        self,
        program: Program,
        goals: Sequence[Goal],
        case: Batch,
        limits: Limits,
        logic: Predicates | None = None,
        solver: InexactSolver | None = None,
    ) -> None:
        self.run = Run(case, solver=solver)
        self.solver = solver
        self.guards: dict[Node, Pinned] = {}
        self.evidence = Evidence()
        goal_atoms = [atoms_in(goal.expression) for goal in goals]
        logic = logic or predicates_of(program, limits)
        self.grounder = Grounder(program, case.shape, limits, self.pin, goal_atoms, logic, calculus_of)
        if actual := program.actual:
            from whyso.ground.backward.twin import join_worlds

            graph = self.grounder.graph
            logic = predicates_of(actual, limits, graph)
            other = Grounder(actual, case.shape, limits, self.pin, goal_atoms, logic, calculus_of, graph)
            join_worlds(self.grounder, other, self.evidence)
        if program.sequenced:
            from whyso.measures.probability.sequences.foresight import Foresight

            for grounder in filter(None, (self.grounder, self.grounder.actual)):
                grounder.foresight = Foresight(grounder)

    def ground_evidence(self) -> None:
        ground_evidence(self.grounder.actual or self.grounder, self.evidence)

    def evaluate(self, terms: Sequence[Term]) -> None:
        done = self.run.columns
        steps = schedule(self.grounder, terms, self.evidence, done, checks_evidence=False, solver=self.solver)
        self.run.perform(steps)

    def pin(self, node: Node) -> Pinned:
        if node not in self.guards:
            self.evaluate([node])
            self.guards[node] = self.run.pinned(node, 0)
        return self.guards[node]
