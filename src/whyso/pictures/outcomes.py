"""The value of each attribute and of each rule's condition in one case, to be shown in a picture."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.engine.answers import Answer, held_value
from whyso.graphical.selection import every_instance
from whyso.ground.backward.goals import measure_of
from whyso.language.errors import LimitError, ModelError
from whyso.language.expressions import Apply, Expression, variables_in, walk
from whyso.language.model import Goal, Measure, Rule
from whyso.language.types import shown
from whyso.pictures.diagram import Bar, Box, fewer_bars, figure
from whyso.pictures.subject import Subject

MOST_INSTANCES = 4


class Outcomes:
    """The answers that the boxes show. There are none if the picture has no case."""

    def __init__(self, subject: Subject, rules: Sequence[Rule]) -> None:
        self.subject = subject
        self.notes: list[str] = []
        self._answers: dict[str, list[Answer]] = {}
        if not subject.has_case:
            return
        if subject.goals.goals:
            self._add(subject.goals.goals, is_needed=True)
        self._answers.clear()
        self._add([every_instance(a) for a in subject.attributes if not a.parameters])
        for attribute in subject.attributes:
            if attribute.parameters:
                self._add([every_instance(attribute)])
        conditions = [(rule, rule.condition) for rule in rules if rule.condition]
        self._add(
            [Goal(_key(rule), condition) for rule, condition in conditions if self._is_plain(condition)]
        )

    def shown_in(self, box: Box, name: str) -> Box:
        case = self.subject.case
        if any(i.name == name for i in case.columns) or any(listed == name for listed, _ in case.shape.lists):
            box = box._replace(is_given=True, tag=", ".join(["given", *box.tag.split(", ")[1:]]))
        answers = self._answers.get(name)
        if answers is None:
            return box
        if self.subject.knowledge.attributes[name].parameters:
            lines = [str(answer) for answer in answers[:MOST_INSTANCES]]
            more = [f"and {len(answers) - len(lines):,} more"] if len(answers) > len(lines) else []
            return box._replace(lines=[*lines, *more] or ["none"])
        if shares := answers[0].shares():
            is_chance = box.measure is Measure.CHANCE
            bars, lines = fewer_bars(
                [Bar(label, p, figure(p) if is_chance else text) for label, p, text in shares]
            )
            return box._replace(bars=bars, lines=lines)
        return box._replace(lines=[in_short(answers[0])], histogram=answers[0].histogram())

    def all_fail(self, rules: Sequence[Rule]) -> bool:
        answers = [self._answers.get(_key(rule)) for rule in rules]
        return bool(rules) and all(found and found[0].value is False for found in answers)

    def _is_plain(self, condition: Expression) -> bool:
        is_vague = any(isinstance(part, Apply) and part.operator.startswith("is") for part in walk(condition))
        is_certain = measure_of(condition, self.subject.knowledge) is Measure.CERTAIN
        return is_certain and not is_vague and not variables_in(condition)

    def _add(self, goals: Sequence[Goal], is_needed: bool = False) -> None:
        """A fault in what the goals never need, such as a division that a rule guards, only leaves a gap.

        A fault in a goal is noted and not raised, since a picture may be what it takes to find its cause.
        """
        if not goals:
            return
        try:
            answers = self.subject.answer(goals)
        except (ModelError, LimitError) as error:
            if is_needed:
                self.notes.append(f"Some values are left out, because {error.problems[0].cause}.")
            elif len(goals) > 1:
                self._add(goals[: len(goals) // 2])
                self._add(goals[len(goals) // 2 :])
            return
        self._answers |= {goal.text: [] for goal in goals}
        for key, answer in answers.items():
            self._answers[answers.plan.goals[key].goal.text].append(answer)


def _key(rule: Rule) -> str:
    """The goal text for a rule's condition. Its line break keeps it apart from every attribute's name."""
    return f"condition\n{rule.number}"


def in_short(answer: Answer) -> str:
    """The answer without its name, which the box has already."""
    value = held_value(answer) if "value" in answer.fields else None
    if value is None:
        return str(answer).removeprefix(answer.goal).lstrip(": ").removeprefix("is ").removeprefix("has ")
    if answer.decimals is not None:
        return answer.shown
    return f"{f'{value:.6g}' if isinstance(value, float) else shown(value)} {answer.unit}"
