"""The goals and the options of a consultation, and the conclusions that they draw from a case."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine, Goals
from whyso.engine.missing_inputs import MissingInputs
from whyso.engine.plans import FIRST_ROW, Plan
from whyso.engine.runs import Run
from whyso.engine.suppositions import widened
from whyso.evaluate.logic import fails
from whyso.ground.nodes import Term
from whyso.language.errors import CaseError, Error, LimitError
from whyso.language.expressions import atoms_in
from whyso.language.model import Measure, Purpose
from whyso.language.values import Instance
from whyso.tables.batch import Batch


class Interview:
    """What all the steps of a consultation share: the goals, and what may be asked."""

    def __init__(
        self,
        engine: Engine,
        goals: Goals,
        confidence: float | None = None,
        ask: Iterable[str] | None = None,
    ) -> None:
        if confidence is not None and not _is_share(confidence):
            raise Error(f"a confidence of {confidence!r} cannot be met", hint="give one above 0, up to 1")
        self.engine = engine
        self.goals = goals
        self.confidence = confidence
        self.ask = None if ask is None else tuple([ask] if isinstance(ask, str) else ask)
        self.allowed = None if self.ask is None else set(map(self._finding, self.ask))
        self.lists = {n for n, a in engine.knowledge.attributes.items() if a.asking and a.asking.is_list}
        self.columns = self._standing_findings()
        """Findings that every step has a column for, answered or not, so that one plan serves them all."""

    def answer(self, case: Batch, answered: Collection[Instance]) -> Answers:
        try:
            return self._answer(widened(case, self.columns), answered)
        except Error as error:
            if not self.columns:
                raise
            # The trouble may lie with a finding that nobody has given.
            if isinstance(error, LimitError):
                self.columns = ()
        return self._answer(case, answered)

    def answer_again(self, earlier: Answers, more: Batch, answered: Collection[Instance]) -> Answers | None:
        """By the earlier plan, with entries that leave its graph the same. None if they fail a guard."""
        plan, case = earlier.plan, earlier.run.batch
        shape = case.shape._replace(stated=case.shape.stated + more.shape.stated)
        case = case._replace(shape=shape, columns={**case.columns, **more.columns})
        if plan.guards and None not in plan.sort(case, FIRST_ROW):
            return None
        return self._checked(plan, Run(case, plan.steps), answered)

    def _answer(self, case: Batch, answered: Collection[Instance]) -> Answers:
        return self._checked(*self.engine.run(self.goals, case), answered)

    def _checked(self, plan: Plan, run: Run, answered: Collection[Instance]) -> Answers:
        """`require known(email)` is no at the start. It refuses the case only once the email was asked."""
        failing = [] if plan.failure else [term for term in plan.required if fails(run.columns[term])[0]]
        deferred: dict[Term, list[Instance]] = {}
        if failing:
            missing = MissingInputs(plan, run, 0, answered)
            for term in failing:
                certain = missing.read_directly(term).difference(answered)
                if inputs := [i for i in dict.fromkeys(missing.inputs_under([term])) if i in certain]:
                    deferred[term] = inputs
        answers = self.engine.checked(plan, run, deferred)
        answers.is_under_way = True
        return answers

    def _finding(self, name: str) -> Instance:
        instance, attribute = self.engine.cases.instance(name)
        if attribute.asking is None or attribute.measure is not Measure.CHANCE:
            hint = "name only inputs that have a chance; the others are asked whenever they matter"
            raise CaseError(f"{instance} is not a finding", hint=hint)
        return instance

    def _standing_findings(self) -> tuple[Instance, ...]:
        attributes, program = self.engine.knowledge.attributes, self.engine.program
        askable = {n: a.asking for n, a in attributes.items() if a.asking and a.measure is Measure.CHANCE}
        named = [atom.name for atom in atoms_in(*(goal.expression for goal in self.goals.goals))]
        if askable.keys().isdisjoint(named) and not any(
            attributes[name].measure is Measure.CHANCE for name in program.dependencies.behind(named)
        ):
            return ()
        none_written = all(asking.implied for asking in askable.values())
        return tuple(
            Instance(name)
            for name, asking in askable.items()
            if not (attributes[name].parameters or attributes[name].facts)
            if (asking.is_offered(none_written) if self.allowed is None else Instance(name) in self.allowed)
        )


def _is_share(number: object) -> bool:
    return isinstance(number, int | float) and not isinstance(number, bool) and 0 < number <= 1


def usual_goals(engine: Engine) -> tuple[str, ...]:
    """The goals of a bare network are its targets, or else its root causes, which leaves the rest to ask."""
    knowledge = engine.knowledge
    own = {
        name: a.asking.purpose
        for name, a in knowledge.attributes.items()
        if a.measure is Measure.CHANCE and a.asking and a.asking.implied and not a.parameters
    }
    if knowledge.goals or not (knowledge.imported or len(own) == len(knowledge.attributes)):
        return ()
    targets = tuple(name for name, purpose in own.items() if purpose is Purpose.TARGET)
    return targets or tuple(
        name for name in own if own.keys().isdisjoint(engine.program.dependencies.uses(name))
    )
