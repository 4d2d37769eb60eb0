"""Which input to ask for next."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache, cached_property, partial

from whyso.consult import reasons
from whyso.consult.agenda import Agenda
from whyso.consult.interview import Interview
from whyso.consult.reasons import Choice, Ending
from whyso.consult.sufficient_inputs import SufficientInputs
from whyso.engine.answers import Answer, Answers
from whyso.engine.engine import goals_for
from whyso.engine.missing_inputs import MissingInputs, variables_read
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Distribution, Input, Known, Node, Silent, Term, cone, is_random
from whyso.language.errors import LimitError
from whyso.language.expressions import atoms_in, conjuncts
from whyso.language.graphs import reachable
from whyso.language.model import Asking, Measure
from whyso.language.values import Instance
from whyso.tables.columns import UNKNOWN

MANY_INPUTS = 64
"""From this many on, the choice of a question is carried forward from one answer to the next."""


def _confidence(answer: Answer) -> float:
    """The support for the leading value: its probability, certainty or belief."""
    field = answer.fields[0]
    figure = getattr(answer, field)
    if field not in ("probability", "certainty", "belief") or figure is None:
        return 0
    if isinstance(figure, dict):
        return float(max(figure.values(), default=0))
    against = -figure if field == "certainty" else 1 - getattr(answer, "plausibility", figure)
    return float(max(figure, against))


class QuestionChooser:
    def __init__(self, interview: Interview, answers: Answers, answered: Collection[Instance]) -> None:
        self._interview = interview
        self._answers = answers
        self._plan = answers.plan
        self._answered = answered
        self._attributes = interview.engine.knowledge.attributes
        self._inherited: tuple[Agenda, Sequence[Instance]] | None = None
        """An earlier agenda, and the inputs that have been answered since."""

    def after(
        self, answers: Answers, answered: Collection[Instance], news: Sequence[Instance]
    ) -> QuestionChooser:
        """For answers by the same plan, with these further inputs."""
        later = QuestionChooser(self._interview, answers, answered)
        if agenda := vars(self).get("_agenda"):
            later._inherited = agenda, news
        elif self._inherited:
            later._inherited = self._inherited[0], (*self._inherited[1], *news)
        return later

    @cached_property
    def _agenda(self) -> Agenda | None:
        plan, answered = self._plan, self._answered
        if self._inherited:
            agenda, news = self._inherited
            return agenda.after(self._answers, answered, news)
        if plan.inferences or len(plan.inputs) < MANY_INPUTS:
            return None
        askable = (
            each for each in plan.inputs if each not in answered and self._attributes[each.name].asking
        )
        return Agenda(
            self._answers, answered, {i: self._asking(i).cost for i in askable}, self._interview.lists
        )

    def choose(self) -> Choice | Ending:
        """The certain inputs goal by goal, then those of the requirements, and then the findings.

        A deferred requirement comes first, since it would refuse the case as it stands.
        """
        if deferred := self._answers.deferred:
            inputs = [instance for own in deferred.values() for instance in own]
            return self._for_requirements(list(deferred)) or self._required(inputs[0])
        if choice := self._in_sequence():
            return choice
        goals = self._open_goals
        has_inputs = len(self._plan.steps) > len(self._plan.inferences)
        for goal in goals if has_inputs else ():
            if choice := self._for_goal(goal, goals):
                return choice
        required = self._open_requirements
        # While no goal has an answer, there is nothing for a requirement to refuse.
        if required and not self.has_no_answer() and (choice := self._for_requirements(required)):
            return choice
        if self._plan.goals and not goals:
            return Ending.CONFIDENT
        found = self._finding(goals)
        if found is Ending.SETTLED and required:
            askable = self._askable()
            if findings := [i for i in self._missing.inputs_under(required) if i in askable]:
                return self._required(min(findings, key=lambda finding: self._asking(finding).cost))
        return found

    def _in_sequence(self) -> Choice | None:
        """The earliest thing that a later decision waits for. A decision is advised on before it is asked."""
        case = self._answers.run.batch
        awaited = (
            node.instance for term in self._plan.agenda for node in cone([term]) if type(node) is Input
        )
        for instance in awaited:
            attribute = self._attributes[instance.name]
            if case.given(instance)[0] or not attribute.asking:
                continue
            if instance in self._answered:
                return None
            itself = Choice(instance, partial(reasons.seen_first, self._answers, instance))
            if not attribute.is_decision:
                return itself
            engine, ask = self._interview.engine, self._interview.ask
            own = Interview(engine, goals_for(engine.knowledge, instance), ask=ask)
            answers = own.answer(case, self._answered)
            # A decision that is overdue waits only for itself.
            first = QuestionChooser(own, answers, {*self._answered, instance}).choose()
            return first if isinstance(first, Choice) else itself
        return None

    def useful(self) -> list[Instance]:
        """Every input that may be asked and can still matter, whether or not it is the best to ask next."""
        roots = [*self._missing.open_guards, *(goal.term for goal in self._open_goals)]
        roots += self._open_requirements
        return self._sufficient(roots, self._askable()).useful(roots)

    @cached_property
    def _open_goals(self) -> list[GroundGoal]:
        enough = self._interview.confidence
        return [
            goal
            for goal in self._plan.goals.values()
            if enough is None or _confidence(Answer(self._answers, goal)) < enough * (1 - 1e-12)
        ]

    @property
    def _open_requirements(self) -> list[Term]:
        if self._plan.is_final:
            return [term for term in self._plan.required if self._answers.run.state_at(term, 0) == UNKNOWN]
        return [term for term in self._plan.required if self._answers.missing_inputs.is_undecided(term)]

    def has_no_answer(self) -> bool:
        """Whether every goal is undecided."""
        states = [self._answers.run.state_at(goal.term, 0) for goal in self._plan.goals.values()]
        return set(states) == {UNKNOWN}

    @cached_property
    def _missing(self) -> MissingInputs:
        if self._agenda:
            return self._agenda.missing
        return MissingInputs(self._plan, self._answers.run, 0, self._answered)

    def _sufficient(self, terms: list[Term], findings: Collection[Instance] = ()) -> SufficientInputs:
        """Among the unanswered inputs that rules read directly, and these findings."""
        if self._agenda:
            return self._agenda
        askable = self._missing.read_directly(*terms).union(findings).difference(self._answered)
        costs = {i: self._asking(i).cost for i in self._missing.inputs_under(terms) if i in askable}
        return SufficientInputs(self._missing, terms, costs, self._interview.lists)

    def _asking(self, instance: Instance) -> Asking:
        asking = self._attributes[instance.name].asking
        assert asking is not None
        return asking

    def _for_goal(self, goal: GroundGoal, goals: Sequence[GroundGoal]) -> Choice | None:
        if self._rests_on_findings(goal):
            return None
        for root in (*self._missing.open_guards, goal.term):
            findings: set[Instance] = set()
            if self._plan.inferences:
                missing = set(self._missing.inputs_under([root])).difference(self._answered)
                findings = missing - self._missing.read_directly(root)
                if findings == missing:
                    continue
            sufficient = self._sufficient([root], findings)
            if findings and (cheapest := sufficient.cheapest([root])) and findings.issuperset(cheapest):
                if isinstance(choice := self._finding(goals), Choice):
                    return choice
            if first := sufficient.first([root], besides=findings):
                first = self._after_its_condition(first, sufficient, [root])
                return Choice(first, partial(reasons.rule_chain, self._answers, goal, first))
        return None

    def _for_requirements(self, terms: list[Term]) -> Choice | None:
        """They are taken together, so that an input which could meet several of them is preferred."""
        sufficient = self._sufficient(terms)
        first = sufficient.first(terms, expects_yes=True)
        return first and self._required(self._after_its_condition(first, sufficient, terms))

    def _required(self, instance: Instance) -> Choice:
        return Choice(instance, lambda: reasons.requirement_chain(self._answers, self._missing, instance))

    def _rests_on_findings(self, goal: GroundGoal) -> bool:
        """Whether a certain goal has a value that no other input can change, until a finding does."""
        plan, run = self._plan, self._answers.run
        return (
            bool(plan.inferences)
            and goal.measure is Measure.CERTAIN
            and not any(isinstance(step, Known | Silent) for step in plan.steps)
            and UNKNOWN
            not in (
                run.state_at(term, 0) for term in (goal.term, *(f.applies for f in plan.evidence.findings))
            )
        )

    def _after_its_condition(
        self, instance: Instance, sufficient: SufficientInputs, terms: list[Term]
    ) -> Instance:
        """The inputs of a list's `only if` come before the list, although either could settle the goal."""
        asking = self._asking(instance)
        if not asking.is_list:
            return instance
        named = (atom.name for atom in atoms_in(*conjuncts(asking.only_if)))
        behind = set(self._interview.engine.program.dependencies.behind(named))
        return next((other for other in sufficient.useful(terms) if other.name in behind), instance)

    def _finding(self, goals: Sequence[GroundGoal]) -> Choice | Ending:
        if not self._plan.inferences:
            return Ending.SETTLED
        from whyso.consult.findings import FindingChooser, OpenGoals

        has_conditions = self._plan.guards or any(inference.conditions for inference in self._plan.inferences)
        read = {
            goal.key: [goal.term]
            if isinstance(goal.term, Distribution) and not has_conditions
            else self._missing.readouts(goal.term)
            for goal in goals
        }
        readouts = list(dict.fromkeys(readout for own in read.values() for readout in own))
        findings = self._askable() if readouts else {}
        open_goals = OpenGoals(
            [key for key, own in read.items() if own],
            readouts,
            cache(partial(self._connected, readouts, findings)),
        )
        # A list has too many possible replies to weigh, and tells of many findings at once.
        if lists := [finding for finding in findings if self._asking(finding).is_list]:
            for finding in filter(open_goals.connected().__contains__, lists):
                return Choice(finding, partial(reasons.bearing, finding, open_goals.keys))
        rest = [finding for finding in findings if finding not in lists] if lists else list(findings)
        engine, count = self._interview.engine, len(rest)
        while rest:
            try:
                choice = FindingChooser(engine, self._interview.goals, self._answers, rest).choose(open_goals)
            except LimitError:
                nearest = self._by_distance(readouts, findings, set(rest) & set(open_goals.connected()))
                if len(nearest) == 1:
                    return Choice(nearest[0], partial(reasons.bearing, nearest[0], open_goals.keys))
                rest = nearest[: (len(nearest) + 3) // 4]
                continue
            if len(rest) == count:
                return choice
            if isinstance(choice, Ending):
                return Ending.TOO_LARGE
            return choice._replace(why=partial(reasons.among_nearest, choice.why, len(rest)))
        return Ending.SETTLED

    def _askable(self) -> dict[Instance, list[Node]]:
        """The findings left to ask, with their variables. A goal's own variable is not one."""
        allowed, run, evidence = self._interview.allowed, self._answers.run, self._plan.evidence
        named = {
            n for inference in self._plan.inferences for r in inference.readouts for n in variables_read(r)
        }
        found: dict[Instance, list[Node]] = {}
        for instance, term, applies, implied in evidence.findings:
            if instance in self._answered or (
                applies is not True and run.column(applies).value_at(0) is False
            ):
                continue
            # To ask for the only goal itself would be no consultation at all.
            is_sought = list(self._plan.goals) == [str(instance)] and len(evidence.findings) > 1
            if (
                not (is_sought or (implied and term in named))
                if allowed is None
                else not allowed.isdisjoint((instance, Instance(instance.name)))
            ):
                found.setdefault(instance, []).append(term)
        # Beside written findings, a network's own variables are asked only if they are named.
        for instance, observed, *_ in evidence.observations if allowed else ():
            if (
                isinstance(observed, Node)
                and self._asking_implied(instance)
                and instance not in self._answered
            ):
                found.setdefault(instance, [observed])
        return found

    def _asking_implied(self, instance: Instance) -> bool:
        asking = self._attributes[instance.name].asking
        return bool(asking and asking.implied)

    def _connected(self, readouts: Sequence[Node], findings: dict[Instance, list[Node]]) -> set[Instance]:
        return {
            finding
            for finding, terms in findings.items()
            if any(self._missing.connects(readout, term) for readout in readouts for term in terms)
        }

    def _by_distance(
        self, readouts: Sequence[Node], findings: dict[Instance, list[Node]], among: Collection[Instance]
    ) -> list[Instance]:
        neighbours: dict[Node, list[Node]] = {}
        for inference in self._plan.inferences:
            for node in inference.nodes:
                for parent in filter(is_random, node.below):
                    neighbours.setdefault(node, []).append(parent)
                    neighbours.setdefault(parent, []).append(node)
        starts = [node for readout in readouts for node in readout.below]
        order = {node: place for place, node in enumerate(reachable(starts, lambda n: neighbours.get(n, ())))}
        return sorted(
            (f for f in findings if f in among), key=lambda f: order.get(findings[f][0], len(order))
        )
