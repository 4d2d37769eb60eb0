"""The public face of a consultation, which every front end goes through."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

from whyso.consult import resumption, revisions, saved_form
from whyso.consult.entries import Reply, folded
from whyso.consult.interview import Interview
from whyso.consult.needless import needless
from whyso.consult.questions import Question
from whyso.consult.reasons import Ending
from whyso.consult.state import State
from whyso.engine.answers import Answers
from whyso.ground.nodes import Input
from whyso.language.errors import CaseError, Error, listed
from whyso.language.model import Attribute
from whyso.language.values import Instance


class Consultation:
    """An interview, from `KnowledgeBase.consult`: read `question`, and call `answer` until it is None.

    It is immutable: each step gives a new consultation, and a step that is at fault raises an error.
    """

    def __init__(self, state: State, changes: Iterable[str] = ()) -> None:
        self._state = state
        self.supplied: Mapping[str, Any] = MappingProxyType(state.supplied)
        """The entries that the caller gave at the start. No answer can change them."""
        self.history: tuple[Reply, ...] = state.history
        """The answers in order. One that was changed keeps its place."""
        self.aside: tuple[Reply, ...] = state.aside
        """A list that was taken back, and the answers about its members. They return with the members."""
        self.given: MappingProxyType[str, Any] = MappingProxyType(state.given)
        """The whole case so far, as `query` takes it."""
        self.confidence = state.interview.confidence
        """The threshold of `until`, or None."""
        self.ask = state.interview.ask
        """The findings named by `asking`, or None for all."""
        self.changes = tuple(changes)
        """Just after `resume`: the answers that were left out, and the conclusions that now differ."""
        self.answers: Answers = state.answers
        """The conclusions so far."""

    @property
    def goals(self) -> tuple[str, ...]:
        """The goals that it seeks."""
        return tuple(goal.text for goal in self._state.goals.goals)

    @property
    def question(self) -> Question | None:
        """The next question, or None when nothing is left to ask."""
        return self._state.question

    def page(self, name: str = "") -> list[Question]:
        """The named input, or else the next question, with the others of its `page`, in written order.

        If it has an answer, so have they. Otherwise they are those that can be asked now and may matter.
        """
        first = self.describe(name) if name else self.question
        if first is None or not first.page:
            return [first] if first else []
        state = self._state
        return list(map(state.describe, state.pages.of(state.names.instance(first.name))))

    @property
    def ending(self) -> str:
        """Why there is no question; empty while there is one."""
        choice = self._state.choice
        if choice is Ending.SETTLED and self.declined:
            return str(Ending.DECLINED)
        return str(choice) if isinstance(choice, Ending) else ""

    @property
    def declined(self) -> list[Reply]:
        """The answers of "don't know" on which a conclusion still depends."""
        return self._state.declined

    @cached_property
    def needless(self) -> list[Reply]:
        """The answers that would not be asked for now, such as a wage after the job is changed to no."""
        state = self._state
        answered = {state.names.instance(reply.name): reply for reply in self.history}
        found = needless(self.answers, set(map(state.names.instance, self.supplied)), list(answered))
        return [reply for instance, reply in answered.items() if instance in found]

    def describe(self, name: str) -> Question:
        """Any input as a question, whether or not it is next."""
        state = self._state
        return state.describe(state.input(state.names.instance(name)))

    def attribute(self, name: str) -> Attribute:
        """The declaration behind an entry of the case, whether or not it is an input."""
        return self._state.engine.cases.subject(name)[1]

    def inputs(self) -> list[Question]:
        """Every input in written order. One with arguments comes once for each instance met so far."""
        plan = self.answers.plan
        met = [step.instance for step in plan.steps if isinstance(step, Input)]
        met += [*(finding.instance for finding in plan.evidence.findings), *self._state.names.entries]
        in_parts = {part.name for part in self.answers.run.batch.shape.parts}
        instances: dict[str, dict[Instance, None]] = {}
        for instance in met:
            if instance.arguments:
                instances.setdefault(instance.name, {})[instance] = None
        return [
            self._state.describe(instance)
            for name, attribute in self._state.engine.knowledge.attributes.items()
            if attribute.asking
            for instance in (
                instances.get(name, ())
                if attribute.parameters and (name in in_parts or not attribute.asking.is_list)
                else [Instance(name)]
            )
            if instance.arguments not in attribute.facts
        ]

    def answer(self, value: object) -> Consultation:
        """Answer the question; None is "don't know"."""
        if self.question is None:
            raise Error("there is no question left to answer", hint="the conclusions are in .answers")
        return self.update({self.question.name: value})

    def update(
        self, values: Mapping[str, object], renamed: Mapping[Any, object] | None = None
    ) -> Consultation:
        """Answer any inputs, in turn or not, or change earlier answers: all of them, or none.

        Later answers stay, except those about someone whom the case no longer names. `renamed` has
        the new names of members of the lists in `values`, by their old names. Their answers follow them.
        """
        return Consultation(revisions.updated(self._state, values, renamed or {}))

    def rename(self, old: str, new: str) -> Consultation:
        """Give a member of a list another name. The answers about them stay."""
        lists = {
            reply.name: [new if folded(member) == folded(old) else member for member in reply.value]
            for reply in self.history
            if self._state.is_list(reply) and reply.value and not isinstance(reply.value[0], list)
            if folded(old) in map(folded, reply.value)
        }
        if not lists:
            raise CaseError(f"{old} is on no list that was answered", hint="give the name as it stands now")
        return self.update(lists, {old: new})

    def withdraw(self, *names: str) -> Consultation:
        """Take answers back, so that they may be asked for again."""
        return Consultation(revisions.withdrawn(self._state, names))

    def back(self) -> Consultation:
        """Take the last answer back."""
        if not self.history:
            raise CaseError("there is no answer to take back", hint="this is the start")
        return Consultation(self._state.with_history(self.history[:-1]))

    def what_if(self, values: Mapping[str, object]) -> Answers:
        """The conclusions that `update` would lead to."""
        return self.update(values).answers

    def until(self, confidence: float | None) -> Consultation:
        """Stop asking about a goal once its leading value has this probability, certainty or belief."""
        return self._under(confidence, self.ask)

    def asking(self, findings: Iterable[str] | None) -> Consultation:
        """Of the findings under chance, ask only these; None is all. Other inputs are asked as needed."""
        return self._under(self.confidence, findings)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, which `resume` opens in this and every later release."""
        return resumption.saved(self._state).to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict()` to a JSON file, for `KnowledgeBase.resume`."""
        saved_form.write(path, self.to_dict())

    def resume(self, saved: Mapping[str, Any], *, replay: bool = False) -> Consultation:
        """The saved consultation, on this one's knowledge. This one's supplied entries win over its own."""
        return Consultation(*resumption.resumed(self._state.engine, saved, self.supplied, replay))

    def __repr__(self) -> str:
        return f"Consultation({listed(self.goals)!r}, {len(self.history)} answers)"

    def _under(self, confidence: float | None, ask: Iterable[str] | None) -> Consultation:
        state = self._state
        interview = Interview(state.engine, state.goals, confidence, ask)
        return Consultation(State(interview, state.supplied, state.history, state.aside))
