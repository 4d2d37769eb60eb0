"""Decides whether some case meets a condition. Running a case proves that one does; z3, that none does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from time import monotonic
from typing import NamedTuple

from whyso.evaluate.symbolic.formulas import TRUE, Formula
from whyso.ground.nodes import Node, QuantityDraw, Readout, Term, cone, is_uncertain
from whyso.language.errors import Error
from whyso.language.model import Measure
from whyso.language.values import Instance
from whyso.verify.case_space import Case
from whyso.verify.symbolic.encoding import Encoder
from whyso.verify.symbolic.solver import Solution, Solver
from whyso.verify.trials import Sampler, Trial
from whyso.verify.world import World

SAMPLES = 256
# Where answers have no closed form, each case costs a simulation.
SIMULATED_SAMPLES = 16
SECONDS_EACH = 3.0
# z3 counts its time limit in 32 bits of milliseconds.
LONGEST_SEARCH = 4_000_000


class OutOfTime(Exception):
    pass


def deadline_after(seconds: float) -> float:
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise Error(f"a search cannot take {seconds!r} seconds", hint="give a number above 0")
    return monotonic() + min(seconds, LONGEST_SEARCH)


class _Constraints(NamedTuple):
    always: Formula
    """The requirements that hold of any case."""
    here: Formula
    """Those about groups. A case with more individuals than this world has may meet them in other ways."""
    wishes: Formula


class Search:
    """A question is a condition, as a term of the world. Only cases that the model accepts count."""

    def __init__(self, world: World, deadline: float) -> None:
        self.world = world
        self.deadline = deadline
        self.encoder = Encoder(world)
        self.sampler = Sampler(world)
        self._verdicts: dict[Term, bool | None] = {}

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self.encoder.values)

    @cached_property
    def _samples(self) -> Trial:
        world = self.world
        cases = [self.sampler.case(world.inputs) for _ in range(SAMPLES)]
        if any(isinstance(node, QuantityDraw) for node in cone(world.terms.values())):
            few = self._tried(cases[:SIMULATED_SAMPLES])
            if not all(posterior.exact for posterior in few.posteriors):
                return few
        return self._tried(cases)

    def _tried(self, cases: Sequence[Case]) -> Trial:
        world = self.world
        samples = Trial(world, cases)
        # Together, all readouts need only one junction tree.
        readouts = [node for node in cone(world.terms.values()) if isinstance(node, Readout)]
        samples.perform(world.steps(readouts, samples.columns))
        return samples

    @cached_property
    def _constraints(self) -> _Constraints:
        world, encoder, values = self.world, self.encoder, self.encoder.values
        always: list[Formula] = []
        here: list[Formula] = []
        wishes: list[Formula] = []
        for requirement, term in world.requirements.items():
            encoded = encoder.encoded(term)
            is_met = values.all(encoded.premises, values.none(values.fails(encoded.value)))
            (here if requirement in world.reach.group_requirements else always).append(is_met)
            wishes.append(encoded.wishes)
        for node, (_, value) in world.settled.items():
            if value is not None:
                encoded = encoder.encoded(world.graph.apply("=", (node, value)))
                always += [encoded.premises, values.none(values.fails(encoded.value))]
        return _Constraints(values.all(*always), values.all(*here), values.all(*wishes))

    def _solve(self, formula: Formula, wanted: Sequence[Term] = ()) -> Solution:
        left = self.deadline - monotonic()
        if left <= 0:
            raise OutOfTime
        values = [self.encoder.encoded(term).value for term in wanted]
        solution = self._solver.solve(formula, min(SECONDS_EACH, left), values)
        if solution.exists is None and left < SECONDS_EACH:
            raise OutOfTime
        return solution

    def _may_hold(self, question: Term) -> Formula:
        encoded, values = self.encoder.encoded(question), self.encoder.values
        holds = values.holds(encoded.value)
        may = values.any(holds, encoded.value.unknown) if encoded.is_vague else holds
        return values.all(may, encoded.premises, self._constraints.always)

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise OutOfTime

    def sample(self, question: Term) -> Case | None:
        self.check_time()
        return None if question is False or is_uncertain(question) else self._samples.first(question)

    def _verdict(self, question: Term) -> bool | None:
        if question not in self._verdicts:
            self._verdicts[question] = self._solve(self._may_hold(question)).exists
        return self._verdicts[question]

    def is_ruled_out(self, question: Term) -> bool:
        return question is False or (self.sample(question) is None and self._verdict(question) is False)

    def cannot_happen(self, fault: Term) -> bool:
        """As `is_ruled_out`, but it also assumes the requirements about groups, for this world's individuals.

        Use it to dismiss a possible fault. It is no proof that a rule never fires, as a larger group may do.
        """
        if fault is False or not self._accepts_groups:
            return self.is_ruled_out(fault)
        formula = self.encoder.values.all(self._may_hold(fault), self._constraints.here)
        return self.sample(fault) is None and self._solve(formula).exists is False

    @cached_property
    def _accepts_groups(self) -> bool:
        """Whether there are requirements about groups, and so few individuals can meet them."""
        always, here, _ = self._constraints
        return here != TRUE and bool(self._solve(self.encoder.values.all(always, here)).exists)

    def is_possible(self, question: Term) -> bool | None:
        """Under chance and mass, whether some combination of outcomes would do it."""
        if self.is_ruled_out(question):
            return False
        encoded = self.encoder.encoded(question) if self.sample(question) is None else None
        if encoded is None:
            return True
        if encoded.is_exact or (is_uncertain(question) and not encoded.is_vague):
            return self._verdict(question)
        return True if not is_uncertain(question) and next(self.cases(question), None) is not None else None

    def cases(self, question: Term, outcomes: Mapping[Instance, Term] = {}) -> Iterator[Case]:
        """A few cases in which the answer is yes; under chance and mass, in which it may be.

        They also give the `outcomes` that it takes.
        """
        world, values = self.world, self.encoder.values
        if (sampled := self.sample(question)) is not None:
            yield sampled
        inputs = world.inputs_under([question, *world.requirements.values()])
        wanted = {instance: world.grounder.graph.input(instance) for instance in inputs} | dict(outcomes)
        formula = self._may_hold(question)
        types = [self.encoder.encoded(term).premises for term in wanted.values()]
        wishes = values.all(
            self.encoder.encoded(question).wishes, self._constraints.here, self._constraints.wishes
        )
        for attempt in dict.fromkeys([values.all(formula, *types, wishes), values.all(formula, *types)]):
            solution = self._solve(attempt, list(wanted.values()))
            if solution.exists:
                case = {
                    i: value for i, value in zip(wanted, solution.values, strict=True) if value is not None
                }
                # A list, a record, a time or a value of any type is only a code to z3.
                coded = [i for i in case if self.encoder.encoded(wanted[i]).value.is_coded]
                case |= self.sampler.case(coded, 1)
                found = case if is_uncertain(question) else self._near(case, inputs, question)
                if found is not None:
                    yield found

    def _near(self, case: Case, inputs: list[Instance], question: Term) -> Case | None:
        """The case itself, unless z3 took a free value that the engine does not give there."""
        world = self.world
        if Trial(world, [case]).first(question) is not None:
            return case
        if isinstance(question, Node) and any(isinstance(node, Readout) for node in cone([question])):
            inputs = [*inputs, *(i for i in world.inputs if world.attribute(i).measure is Measure.CHANCE)]
        return Trial(world, [self.sampler.variation(case, inputs) for _ in range(SAMPLES)]).first(question)
