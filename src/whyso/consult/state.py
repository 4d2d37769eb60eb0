"""One point in a consultation: the answers so far, what follows from them, and the next question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from typing import Any

from whyso.consult.chooser import QuestionChooser
from whyso.consult.entries import Names, Reply, folded, in_words, plain, words_in
from whyso.consult.interview import Interview
from whyso.consult.pages import Pages
from whyso.consult.questions import Question
from whyso.consult.reasons import Choice, Ending, requirement_chain, rule_chain
from whyso.engine.answers import Answers
from whyso.explain.tree import Explanation, Role
from whyso.language.errors import CaseError, Error
from whyso.language.types import ANY, TEXT, Value
from whyso.language.values import Instance

MOST_TRIALS = 30
"""The replies that are tried out after a "don't know", to see whether it is any use to go on."""


class State:
    """It is a pure function of the interview and the entries of the case, and is never changed."""

    def __init__(
        self,
        interview: Interview,
        supplied: Mapping[str, Any],
        history: Iterable[Reply] = (),
        aside: Iterable[Reply] = (),
        earlier: State | None = None,
    ) -> None:
        """If the history only adds to that of an `earlier` state, work that still holds is taken over."""
        self.interview, self.engine, self.goals = interview, interview.engine, interview.goals
        self.supplied, self.history, self.aside = supplied, tuple(history), tuple(aside)
        cases = self.engine.cases
        added = self.history[len(earlier.history) :] if earlier else self.history
        entries = {reply.name: reply.value for reply in added}
        names = earlier.names if earlier else Names(cases, self.goals.symbols, supplied)
        self.names: Names = names.extended(entries)
        # For a nullable input None would say that it has no value, where the reply was "don't know".
        stated = {k: v for k, v in entries.items() if v is not None or not cases.subject(k)[1].is_nullable}
        self.given: dict[str, Any] = {**(earlier.given if earlier else supplied), **stated}
        answered, answers = self.names.entries, None
        if earlier and all(map(earlier._only_fills_in, added)):
            answers = interview.answer_again(
                earlier.answers, cases.read(entries, self.goals.symbols), answered
            )
        if earlier and answers is not None:
            self._members: set[Value] = earlier._members
            chooser = earlier._chooser.after(answers, answered, list(map(self.names.instance, entries)))
        else:
            # What was supplied cannot be withdrawn, so it must not bar any answer to a list.
            spared = named([*self.supplied_for, *self.given.values()])
            answers = interview.answer(self.engine.case(self.goals, self.given, spared), answered)
            self._members = {
                value for _, rows in answers.run.batch.shape.lists for row in rows for value in row
            }
            chooser = QuestionChooser(interview, answers, answered)
        self.answers: Answers = answers
        self._chooser: QuestionChooser = chooser

    @classmethod
    def start(cls, interview: Interview, given: Mapping[str, object]) -> State:
        """The first state, with these entries supplied."""
        engine, cases = interview.engine, interview.engine.cases
        if given:
            engine.case(interview.goals, given)
        entries = cases.flattened(given).items()
        return cls(interview, {key: plain(cases, cases.subject(key)[0], raw) for key, raw in entries})

    def with_history(self, history: Iterable[Reply], aside: Iterable[Reply] | None = None) -> State:
        return State(self.interview, self.supplied, history, self.aside if aside is None else aside)

    def with_further(self, replies: Iterable[Reply]) -> State:
        """With answers to inputs that had none."""
        return State(self.interview, self.supplied, (*self.history, *replies), self.aside, self)

    @property
    def supplied_for(self) -> list[Value]:
        """The arguments of the supplied entries."""
        return [each for key in self.supplied for each in self.engine.cases.subject(key)[0].arguments]

    @cached_property
    def question(self) -> Question | None:
        choice = self.choice
        if isinstance(choice, Ending):
            return None
        return Question(self.engine, self.goals, self.answers, *choice, self.names.entries)

    @cached_property
    def declined(self) -> list[Reply]:
        unknown = [reply for reply in self.history if reply.value is None]
        return [reply for reply in unknown if self.names.instance(reply.name) in self.awaited]

    @cached_property
    def choice(self) -> Choice | Ending:
        choice = self._chooser.choose()
        if isinstance(choice, Ending):
            return choice
        has_choices = self.describe(choice.instance).choices
        if has_choices and self.declined and self._leads_nowhere(iter(range(MOST_TRIALS))):
            return Ending.SETTLED
        if (following := self.pages.instead_of(choice.instance)) != choice.instance:
            choice = Choice(following, partial(self._why, following))
        # What a question shows in braces is asked before it. Questions may show each other.
        passed = {choice.instance}
        while needed := [i for i in self.describe(choice.instance).prerequisites if i not in passed]:
            first = next((i for i in needed if self.describe(i).applies), needed[0])
            passed.add(first)
            note = partial(Explanation, Role.NOTE, f"the question about {choice.instance} shows {first}")
            choice = Choice(first, note)
        return choice

    def _leads_nowhere(self, trials: Iterator[int]) -> bool:
        """Whether every goal stays undecided, whatever is chosen from here on. In doubt, no.

        The chooser assumes that each test can come out either way. So it cannot see that, whichever zone
        is chosen, every row of a postage table needs the weight that was declined.
        """
        if not self._chooser.has_no_answer():
            return False
        if isinstance(choice := self._chooser.choose(), Ending):
            return True
        question = self.describe(choice.instance)
        if not question.choices or question.with_certainty:
            return False
        try:
            return all(
                next(trials, None) is not None and self.with_further([reply])._leads_nowhere(trials)
                for reply in (self.reply(question.name, each) for each in question.choices)
            )
        except Error:
            return False

    @cached_property
    def pages(self) -> Pages:
        answered = list(self.names.entries)[-len(self.history) :] if self.history else []
        return Pages(self.engine.knowledge.attributes, self._chooser, self.describe, answered, self.given)

    @cached_property
    def awaited(self) -> set[Instance]:
        """The inputs that a goal or a requirement waits for."""
        answers = self.answers
        goals = (answers.missing_inputs.missing(goal.term) for goal in answers.plan.goals.values())
        return set(chain(*goals, *answers.open_requirements.values()))

    def _only_fills_in(self, reply: Reply) -> bool:
        """Whether a further answer just gives an input of the present plan its value."""
        instance, attribute = self.names.instance(reply.name), self.engine.cases.subject(reply.name)[1]
        # The case may have spelt this word another way.
        is_word = (
            isinstance(reply.value, str) and not attribute.type.values and attribute.type.base in (ANY, TEXT)
        )
        return (
            not (self.is_list(reply) or isinstance(reply.value, list | dict))
            and not (reply.value is None and attribute.is_nullable)
            and not (is_word and self.names.has_met(reply.value))
            and self._members.issuperset(instance.arguments)
            and self.answers.plan.is_same_with(instance)
        )

    def input(self, instance: Instance) -> Instance:
        """The instance, unless it cannot be answered."""
        attribute = self.engine.knowledge.attributes[instance.name]
        if attribute.asking is None or instance.arguments in attribute.facts:
            hint = "only what the knowledge asks for can be answered"
            raise CaseError(f"{instance} is not an input", hint=hint)
        if attribute.asking.is_list and len(instance.arguments) == len(attribute.parameters):
            raise CaseError(f"{instance} is part of a list", hint=f"give the whole list {instance.name}")
        return instance

    def describe(self, instance: Instance) -> Question:
        def why() -> Explanation:
            if self.question and self.question.name == str(instance):
                return self.question.why
            return self._why(instance)

        return Question(self.engine, self.goals, self.answers, instance, why, self.names.entries)

    def _why(self, instance: Instance) -> Explanation:
        missing = self.answers.missing_inputs
        for goal in self.answers.plan.goals.values():
            if instance in missing.missing(goal.term):
                return rule_chain(self.answers, goal, instance)
        if any(instance in inputs for inputs in missing.by_requirement().values()):
            return requirement_chain(self.answers, missing, instance)
        return Explanation(Role.NOTE, f"no goal is waiting for {instance}")

    def key(self, instance: Instance) -> str:
        """The key of the entry that a user may write."""
        names = self.names
        key = names.entries.get(instance, str(instance))
        if key in self.supplied or names.entries.get(Instance(instance.name)) in self.supplied:
            hint = "it cannot be changed in this consultation"
            raise CaseError(f"{instance} was supplied at the start", hint=hint)
        return key

    def reply(self, name: str, raw: object) -> Reply:
        instance = self.input(self.names.instance(name))
        key, question = self.key(instance), self.describe(instance)
        attribute = question.attribute
        if attribute.parameters and not (instance.arguments or question.is_list):
            hint = f"name one, as in {instance}({', '.join(attribute.parameters).lower()})"
            raise CaseError(f"{instance} needs arguments", hint=hint)
        value = question.read(raw)
        return Reply(key, question.text, value, in_words(value, attribute))

    def is_list(self, reply: Reply) -> bool:
        instance, attribute = self.engine.cases.subject(reply.name)
        return len(instance.arguments) < len(attribute.parameters)


def named(values: Iterable[Any]) -> set[str]:
    """The individuals that these values may name, as they are compared."""
    return {folded(word) for value in values for word in words_in(value)}
