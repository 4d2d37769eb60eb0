"""The part of a chat turn that needs the engine. It takes and returns a saved consultation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import whyso
from whyso.apps import results
from whyso.apps.chat import dialogue
from whyso.apps.chat.extraction import Heard
from whyso.apps.chat.rewording import Decision
from whyso.apps.chat.slots import Slot, slots_of
from whyso.apps.web.jobs import wording
from whyso.apps.web.jobs.interview import EXPLAINING_SECONDS, Saved, resume_whole
from whyso.apps.web.refusals import Refusal
from whyso.language.model import Measure

MOST_BUTTONS = 12


class Context(NamedTuple):
    """What a turn rests on, besides the saved consultation."""

    is_public: bool
    is_confirmed: bool
    earlier: Sequence[dialogue.Answers]
    changing: str = ""
    """The fact that the person has tapped, to answer its question again."""


class ChatView(NamedTuple):
    turn: dialogue.Turn
    slots: list[Slot]
    """What a message may answer."""
    choices: list[dict[str, Any]]
    """The value and the label of each button that answers the question."""
    reasons: list[wording.Reason]
    """Empty until the facts are confirmed."""
    changes: list[str]
    """How the conclusions differ from those that were recorded."""


def view(kb: whyso.KnowledgeBase, saved: Saved, context: Context, with_reasons: bool) -> ChatView:
    talk = resume_whole(kb, saved)
    turn = dialogue.opening(talk, context.earlier, context.is_confirmed)
    if any(reply.name == context.changing for reply in talk.history):
        turn = turn._replace(asked=context.changing)
    question = talk.describe(turn.asked) if turn.asked else None
    choices = wording.form_of(question)["choices"] if question else []
    is_explained = with_reasons and turn.stage == "decided"
    return ChatView(
        turn._replace(prompt=dialogue.prompt_for(question)) if question else turn,
        _open_to_the_public(talk) if context.is_public else slots_of(talk),
        (choices[::-1] if question and question.kind == "yes/no" else choices)
        * (len(choices) <= MOST_BUTTONS),
        wording.reasons(talk, EXPLAINING_SECONDS) if is_explained else [],
        list(talk.changes),
    )


def respond(
    kb: whyso.KnowledgeBase, saved: Saved, last: dialogue.Turn, message: str, heard: Heard
) -> tuple[Saved, dialogue.Turn]:
    talk, turn = dialogue.respond(resume_whole(kb, saved), last, message, heard, _advice)
    outcome = wording.sentences(talk) if turn.stage == "decided" else []
    return talk.to_dict() | {"outcome": outcome, "is_chat": True}, turn


def decision(kb: whyso.KnowledgeBase, saved: Saved) -> Decision:
    return Decision.of(results.conclusions(resume_whole(kb, saved)))


def _advice(error: whyso.Error) -> tuple[str, str]:
    problem = Refusal.of(error).for_the_public().problems[0]
    return problem["cause"], problem["hint"]


def _open_to_the_public(talk: whyso.Consultation) -> list[Slot]:
    """As in the interview, and also the plain inputs that the result still waits for.

    So nobody can volunteer a chance variable that the model is there to infer.
    """
    asked = {reply.name for reply in talk.history} | {question.name for question in talk.page()}
    awaited = {name for answer in talk.answers.values() for name in answer.missing}
    plain = {name for name in awaited if talk.attribute(name).measure is Measure.CERTAIN}
    return [slot for slot in slots_of(talk) if slot.is_supplied or slot.name in asked | plain]
