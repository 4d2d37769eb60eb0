"""Which answers a front end shows and explains."""

from __future__ import annotations

from typing import Any

import whyso


def conclusions(talk: whyso.Consultation) -> list[whyso.Answer]:
    """An input may be a goal only so that it is asked, as a name is. It is not repeated as a conclusion."""
    answers = list((talk.answers or talk.answers.ruled_out).values())
    return [answer for answer in answers if answer.goal not in talk.given] or answers


def explanations(answers: whyso.Answers, full: bool, plain: bool) -> dict[str, whyso.Explanation]:
    """By goal. If a goal with variables holds for nobody, plain reasons say why each was ruled out."""
    explained = (answers or answers.ruled_out) if plain else answers
    return {goal: answer.explain(full, plain=plain) for goal, answer in explained.items()}


def worksheets(answers: whyso.Answers) -> dict[str, whyso.Worksheet]:
    return {goal: sheet for goal, answer in answers.items() if (sheet := answer.worksheet())}


def explained(
    answers: whyso.Answers, depth: int | None, full: bool, plain: bool, worksheet: bool
) -> dict[str, Any]:
    """The JSON of `whyso explain` and of `/api/explain`."""
    trees = {goal: tree.to_dict(depth) for goal, tree in explanations(answers, full, plain).items()}
    content = answers.to_dict() | {"explanations": trees}
    if worksheet:
        content["worksheets"] = {goal: sheet.to_dict() for goal, sheet in worksheets(answers).items()}
    return content
