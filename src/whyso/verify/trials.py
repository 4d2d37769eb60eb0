"""Cases run through the engine's own evaluation, many at a time, on the terms of a world."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random

import numpy as np

from whyso.engine.runs import Run
from whyso.engine.schedule import PlanStep
from whyso.evaluate import logic
from whyso.ground.nodes import Term
from whyso.language.errors import CaseError
from whyso.language.model import Measure
from whyso.language.types import ANY, ListOf, ListValue, Quantity, Record, RecordValue, Type, Value
from whyso.language.values import Instance
from whyso.tables.columns import Column, Mask
from whyso.verify.case_space import Case, CaseSpace
from whyso.verify.population import around
from whyso.verify.world import World

# Much evidence at once is seldom possible in a network with zeros.
USUAL_EVIDENCE = 4
COMPOUNDS = 40
# Two is the length of the typical list, for which the rules that walk one are grounded.
LENGTHS = (0, 1, 2, 2, 2, 3)


class Trial(Run):
    def __init__(self, world: World, cases: Sequence[Case], steps: Iterable[PlanStep] = ()) -> None:
        self.is_rough = len(cases) > 1
        super().__init__(world.batch(cases), steps)
        self.world = world
        self.cases = cases

    def result(self, term: Term) -> Column:
        self.perform(self.world.steps([term], self.columns))
        return self.column(term)

    def showing(self, question: Term) -> Mask:
        """The cases that the model accepts, and in which the answer is yes."""
        shown = logic.holds(self.result(question)) & self._accepted
        for posterior in self.posteriors:
            shown = shown & ~posterior.impossible
        return np.broadcast_to(shown, len(self.cases))

    def first(self, question: Term) -> Case | None:
        shown = self.showing(question)
        return self.cases[int(shown.argmax())] if shown.any() else None

    @cached_property
    def _accepted(self) -> Mask:
        return ~logic.anywhere(logic.fails(self.result(term)) for term in self.world.requirements.values())


class Sampler:
    """Draws cases from round values, and from those that the rules name."""

    def __init__(self, space: CaseSpace) -> None:
        self.space = space
        self.random = Random(0)
        self._choices: dict[str, list[Sequence[Value]]] = {}
        findings = sum(space.attribute(i).measure is Measure.CHANCE for i in space.inputs)
        self._evidence_rate = min(0.7, USUAL_EVIDENCE / max(findings, 1))

    def case(self, inputs: Iterable[Instance], least_rate: float = 0) -> Case:
        space, random = self.space, self.random
        case = {}
        for instance in inputs:
            is_evidence = space.attribute(instance).measure is Measure.CHANCE
            rate = self._evidence_rate if is_evidence else 0.8 if space.may_be_left_out(instance) else 1
            if random.random() < max(rate, least_rate):
                if instance.name not in self._choices:
                    self._choices[instance.name] = list(filter(None, self._values(space.type_of(instance))))
                case[instance] = random.choice(random.choice(self._choices[instance.name] or [[0]]))
        return case

    def variation(self, case: Case, inputs: Sequence[Instance]) -> Case:
        share = self.random.random()
        return case | self.case(instance for instance in inputs if self.random.random() < share)

    def _compound(self, declared: ListOf | Record) -> Value:
        def draw(part: Type) -> Value:
            if isinstance(part, ListOf | Record):
                return self._compound(part)
            return self.random.choice(self.random.choice(list(filter(None, self._values(part))) or [[0]]))

        if isinstance(declared, Record):
            return RecordValue((name, draw(field)) for name, field in declared.pairs)
        return ListValue(draw(declared.item) for _ in range(self.random.choice(LENGTHS)))

    def _values(self, declared: Type) -> list[Sequence[Value]]:
        if isinstance(declared, ListOf | Record):
            return [[self._compound(declared) for _ in range(COMPOUNDS)]]
        if declared.is_timed:
            # A model spells a time as a text that it hands to a function.
            times = [declared.typical]
            for text in self.space.texts:
                with suppress(CaseError):
                    times.append(declared.parse(text))
            return [[near for time in times for near in declared.around(time)]]
        if declared is not ANY and not isinstance(declared, Quantity):
            return [declared.values or self.space.texts]
        named = [near for value in self.space.constants for near in around(value)]
        if not isinstance(declared, Quantity):
            return [named, self.space.texts, [False, True]]
        return [list(filter(declared.admits, values)) for values in (named, declared.round_values())]
