"""The result of one goal as a sentence, and its plain reason."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from whyso.explain.plain.grounds import Grounds
from whyso.explain.plain.layout import Layout, Line, fitted
from whyso.explain.plain.phrasing import Phrasing
from whyso.explain.plain.points import NOTHING, Point
from whyso.explain.plain.policies import policy_sentences
from whyso.explain.plain.reason import PlainReason
from whyso.explain.plain.support import outcomes
from whyso.explain.tree import Claim, Explanation, Role
from whyso.explain.words import as_sentence, goal_words, series, value_words
from whyso.language.expressions import Apply, Atom
from whyso.language.model import type_of
from whyso.language.types import YES_NO
from whyso.language.values import Instance

MOST_QUESTIONS = 6
MOST_SEARCHED = 2000
ORIGINS = {
    Role.GIVEN: "this is as it was given",
    Role.ASSUMED: "this was assumed, as no answer was given",
    Role.FACT: "this does not rest on any answer",
}
REACH = 2
"""How many steps of an amount's arithmetic are spelt out, after the last one. The worksheet has them all."""


class PlainView:
    def __init__(self, phrasing: Phrasing, top: Explanation, key: str, figures: Mapping[str, Any]) -> None:
        """`figures` are the fields of an uncertain answer, and empty for a certain one."""
        self.phrasing = phrasing
        self.top = top
        self._key = key
        self._figures = figures
        self._grounds = Grounds(phrasing)
        if top.claim and isinstance(top.claim.expression, Atom):
            phrasing.attributes.reveal(top.claim.expression.name)

    @cached_property
    def instance(self) -> Instance | None:
        claim = self.top.claim
        return self.phrasing.instance(claim) if claim and not isinstance(claim.expression, Apply) else None

    @property
    def is_open(self) -> bool:
        return self.top.role in (Role.UNDECIDED, Role.UNKNOWN) and not self._figures

    @property
    def subject(self) -> str:
        """What the goal is called in the middle of a sentence."""
        phrasing, claim, instance = self.phrasing, self.top.claim, self.instance
        if claim is None:
            return f"“{goal_words(self._key)}”"
        if type_of(claim.expression, phrasing.explainer.knowledge) is not YES_NO:
            return phrasing.noun(instance) if instance else "the answer"
        return f"“{phrasing.heading(instance)}”" if instance else f"whether {phrasing.proposition(claim)}"

    def sentence(self) -> str:
        had = [f"“{self.phrasing.statement(each)}”" for each in self.phrasing.explainer.knowledge.had]
        return f"what if {series(had)}? {as_sentence(self._result())}" if had else self._result()

    def _result(self) -> str:
        phrasing, claim, instance = self.phrasing, self.top.claim, self.instance
        if self.is_open:
            return f"{self.subject} cannot be decided yet"
        if claim is None:
            return outcomes(self.subject, f"of {self.subject}", None, self._figures or {"probability": None})
        if self._figures and instance:
            attribute, noun = phrasing.attributes[instance.name], phrasing.noun(instance)
            return outcomes(noun, phrasing.topic(claim), attribute, self._figures)
        if self._figures:
            return self._grounds.support.goal(claim, self._figures)
        value = phrasing.value(phrasing.derivations.term(*claim))
        if isinstance(value, str) and re.search(r"\s.*[.!?]$", value) and self.top.role is not Role.GIVEN:
            return value
        if instance:
            return phrasing.statement(instance)
        if isinstance(value, bool):
            return f"it is {'' if value else 'not '}true that {phrasing.proposition(claim)}"
        return f"the answer is {value_words(None, value)}" if value is not None else "there is no answer"

    def points(self) -> Sequence[Point]:
        if self.is_open:
            return ()
        points = self._points(self._grounds)
        if not self._figures and not Layout(points).facts:
            return self._points(Grounds(self.phrasing, states_fixed=True))
        return points

    def _points(self, grounds: Grounds) -> Sequence[Point]:
        top, instance = self.top, self.instance
        if self._figures or (instance and self.phrasing.attributes[instance.name].by_measure):
            return grounds.support.contributions(top)
        if top.claim is None:
            return ()
        if instance and top.role is Role.CONCLUSION:
            return (grounds.settling(instance, REACH) or NOTHING)[0].points
        if instance:
            return [point for line in top.because for point in grounds.line(line)[0].points]
        claim: Claim = top.claim
        if type_of(claim.expression, self.phrasing.explainer.knowledge) is YES_NO:
            return grounds.condition(claim)[0].points
        return grounds.working(claim, REACH)[0].points

    def paragraph(self) -> str:
        """The reason on one line, without the result."""
        lines = fitted(self.points()).top.below or self._origin()
        return " ".join(each.text for line in lines for each in (line, *line.descendants()))

    def _origin(self) -> list[Line]:
        """For an answer that rests on nothing else in the case."""
        text, shape = ORIGINS.get(self.top.role, ""), self.phrasing.explainer.inspector.case.shape
        if not (text or self.is_open or shape.stated or shape.lists):
            text = ORIGINS[Role.FACT]
        claim, derivations = self.top.claim, self.phrasing.derivations
        if claim and not (self._figures or self.is_open or self.phrasing.has_value(derivations.term(*claim))):
            text = "nothing gives it a value in this case"
        return [Line(text, Role.NOTE)] if text else []

    def reason(self, awaited: Sequence[Instance]) -> PlainReason:
        """`awaited` are the inputs that could still change the answer."""
        phrasing, layout = self.phrasing, fitted(self.points())
        top = layout.top
        top.below = top.below or ([] if awaited else self._origin())
        top.below += self._assumptions(layout)
        if self._figures and phrasing.explainer.knowledge.had:
            top.below.insert(0, Line("this is for the same case, given what did happen in it", Role.NOTE))
        questions = [phrasing.question(each) or phrasing.heading(each) for each in awaited[:MOST_QUESTIONS]]
        if self.is_open:
            top.below += [Line(f"not answered yet: {question}", Role.UNKNOWN) for question in questions]
            if more := len(awaited) - len(questions):
                top.below.append(Line(f"and {more:,} more", Role.NOTE))
            for policy in phrasing.explainer.rules.policies(self.instance) if self.instance else ():
                top.below += [Line(each, Role.NOTE) for each in policy_sentences(phrasing, policy)]
        elif awaited:
            quoted = [f"“{question}”" for question in questions] + [""] * (len(awaited) - len(questions))
            top.below.append(
                Line(f"this may change with the answer to {series(quoted, most=3)}", Role.UNKNOWN)
            )
        facts = {str(fact): phrasing.value(phrasing.term(fact)) for fact in sorted(layout.facts, key=str)}
        citations = dict.fromkeys([*self.top.citations, *top.citations])
        return PlainReason(self.sentence(), top.branches(), list(citations), facts)

    def _assumptions(self, layout: Layout) -> Iterator[Line]:
        """One line for the assumed answers that lie under the figures shown."""
        phrasing = self.phrasing
        if self.is_open or not any(a.asking and a.asking.assumption for a in phrasing.attributes.values()):
            return
        stated = {line.head for line in layout.top.descendants() if line.role is Role.ASSUMED}
        queue = [phrasing.explainer.instance(fact) for fact in sorted(layout.facts, key=str)]
        seen, assumed = set[Instance](), dict[str, list[Instance]]()
        for line in queue:
            if line.instance in seen or len(queue) > MOST_SEARCHED:
                continue
            seen.update([line.instance] if line.instance else [])
            if line.role is not Role.ASSUMED:
                queue += line.because
            elif line.instance and phrasing.statement(line.instance) not in stated:
                assumed.setdefault(line.instance.name, []).append(line.instance)
        groups = [phrasing.group(instances) for instances in assumed.values()]
        if groups:
            yield Line(f"assumed, as no answer was given: {series(groups)}", Role.NOTE)
