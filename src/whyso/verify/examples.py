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
from whyso.verify.findings import Entry
from whyso.verify.search import Search
from whyso.verify.trials import Trial, rounder
from whyso.verify.world import Case

Outcome = Answers | Error
Shows = Callable[[Outcome], bool]
Judge = Callable[[Sequence[Case]], Iterable[bool]]
"""Says of each case whether it still shows the finding."""


class Example(NamedTuple):
    goal: str
    case: Case
    given: dict[str, Entry]
    outcome: Outcome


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
        small = self._rounded(self._shrunk(case, judge), case, judge)
        renamed = self._renamed(small)
        for candidate in (renamed if all(judge([renamed])) else small, case):
            if shows((example := self._run(goal, candidate)).outcome):
                return example
        return None

    def _run(self, goal: str, case: Case) -> Example:
        given = self.world.given(case)
        if self.world.grounder.lists:
            given = self._without_strays(goal, given)
        return Example(goal, case, given, outcome_of(self.engine, goal, given))

    def _without_strays(self, goal: str, given: dict[str, Entry]) -> dict[str, Entry]:
        """The search gives values to individuals that it leaves off the lists, which a query would refuse."""
        engine = self.engine
        try:
            goals = engine.goals((goal,))
            strays = list(engine.strays.find(engine.cases.read(given, goals.symbols), goals.goals))
        except Error:
            return given
        kept = dict(given)
        for stray in strays:
            if isinstance(rows := kept.get(key := str(stray.entry)), list):
                kept[key] = [row for row in rows if tuple(row) != stray.row]
            else:
                kept.pop(key, None)
        return kept

    def _shrunk(self, case: Case, judge: Judge) -> Case:
        """Lists lose members first, since that frees whatever is said of those members."""
        members = [i for i in reversed(case) if i.name in self.world.grounder.lists and case[i]]
        case = _longest(case, members, lambda kept, gone: kept | dict.fromkeys(gone, False), judge)
        entries = sorted(case, key=lambda instance: instance.name not in self.world.grounder.lists)[::-1]
        return _longest(
            case, entries, lambda kept, gone: {i: kept[i] for i in kept.keys() - set(gone)}, judge
        )

    def _rounded(self, small: Case, whole: Case, judge: Judge) -> Case:
        """The entries that were left out must still be able to meet the requirements."""
        for instance in sorted(small, key=str):
            if options := rounder(small[instance], self.world.type_of(instance)):
                tried = [case | {instance: value} for value in options for case in (small, whole | small)]
                verdicts = iter(judge(tried))
                pairs = zip(options, verdicts, verdicts, strict=False)
                small = small | {instance: next((v for v, *both in pairs if all(both)), small[instance])}
        return small

    def _renamed(self, case: Case) -> Case:
        """The strangers that it names become the first ones."""
        world = self.world
        strangers = world.population.strangers
        named = {
            a for i, value in case.items() if value or i.name not in world.grounder.lists for a in i.arguments
        }
        order = sorted(strangers, key=lambda stranger: stranger not in named)
        new: dict[Value, Value] = dict(zip(order, strangers, strict=True))
        return {
            Instance(i.name, tuple(new.get(a, a) for a in i.arguments)): new.get(value, value)
            for i, value in case.items()
        }

    def value(self, term: Term, example: Example) -> Value | None:
        if not isinstance(term, Node):
            return term
        value = None if is_uncertain(term) else Trial(self.world, [example.case]).result(term).value_at(0)
        return None if value is None else as_printed(value)


def _longest(
    case: Case, entries: list[Instance], without: Callable[[Case, Sequence[Instance]], Case], judge: Judge
) -> Case:
    """Does without each entry in turn that can be spared. One batch tries many at once."""
    while entries:
        tried = [without(case, entries[: count + 1]) for count in range(min(len(entries), 64))]
        spared = next((count for count, shown in enumerate(judge(tried)) if not shown), None)
        case = tried[-1] if spared is None else tried[spared - 1] if spared else case
        entries = entries[len(tried) if spared is None else spared + 1 :]
    return case
