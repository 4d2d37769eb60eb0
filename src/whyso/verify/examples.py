"""The case that goes with a finding: small, round, and confirmed by an ordinary query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine
from whyso.ground.nodes import Node, Term, is_uncertain
from whyso.language.errors import Error, ModelError
from whyso.language.functions import as_printed
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.verify.case_space import Case, without_strays
from whyso.verify.findings import Entry, Finding
from whyso.verify.search import Search
from whyso.verify.small_cases import simplified
from whyso.verify.trials import Trial

Outcome = Answers | Error
Shows = Callable[[Outcome], bool]


class Example(NamedTuple):
    goal: str
    case: Case
    given: dict[str, Entry]
    outcome: Outcome

    def attached_to(self, finding: Finding) -> Finding:
        return finding._replace(goal=self.goal, case=self.given)


def is_refused(outcome: Outcome) -> bool:
    return isinstance(outcome, ModelError)


def is_answered(outcome: Outcome) -> bool:
    return isinstance(outcome, Answers)


def outcome_of(engine: Engine, goal: str, given: Mapping[str, object]) -> Outcome:
    try:
        return engine.query((goal,), given)
    except Error as error:
        return error


class Examples:
    def __init__(self, engine: Engine, search: Search) -> None:
        self.engine = engine
        self.search = search
        self.world = search.world

    def find(
        self, question: Term, goal: str, shows: Shows, outcomes: Mapping[Instance, Term] = {}
    ) -> Example | None:
        """A case in which the question's answer is yes, and the outcome of asking for the goal `shows` it."""
        for case in self.search.cases(question, outcomes):
            if found := self.confirmed(case, question, goal, shows):
                return found
        return None

    def confirmed(self, case: Case, question: Term, goal: str, shows: Shows) -> Example | None:
        def by_query(cases: Sequence[Case]) -> Iterable[bool]:
            return (shows(self._run(goal, each).outcome) for each in cases)

        def by_trial(cases: Sequence[Case]) -> Iterable[bool]:
            return map(bool, Trial(self.world, cases).showing(question))

        judge = by_query if is_uncertain(question) else by_trial
        if not all(judge([case])):
            return None
        small = simplified(self.world, case, judge)
        if shows((example := self._run(goal, small)).outcome):
            return example
        # A trial knows every list, so a query may need more of the case than the trial does.
        listed = {instance: False for instance in case if instance.name in self.world.lists} | small
        start = next((each for each in (listed, case) if all(by_query([each]))), None)
        if start is None:
            return None
        example = self._run(goal, simplified(self.world, start, by_query))
        return example if shows(example.outcome) else self._run(goal, start)

    def _run(self, goal: str, case: Case) -> Example:
        given = without_strays(self.engine, goal, self.world.given(case))
        return Example(goal, case, given, outcome_of(self.engine, goal, given))

    def value(self, term: Term, example: Example) -> Value | None:
        if not isinstance(term, Node):
            return term
        value = None if is_uncertain(term) else Trial(self.world, [example.case]).result(term).value_at(0)
        return None if value is None else as_printed(value)
