"""The steps of a consultation. Each takes its saved form, so any worker can run it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import whyso
from whyso.apps.web.jobs import display, wording
from whyso.apps.web.refusals import Refusal, RulesRefused
from whyso.apps.web.settings import Settings
from whyso.consult.entries import refuse_namesakes
from whyso.tables import json_text

Saved = dict[str, Any]
MOST_RECENT = 16
EXPLAINING_SECONDS = 2
DATE_HINT = "give the day, the month and all four digits of the year, such as 27 3 2007"


class State(NamedTuple):
    saved: Saved
    question: dict[str, Any] | None
    answers: dict[str, Any]
    conclusions: list[display.Conclusion]
    changes: list[str]
    ending: str
    """Why there is no question."""
    page: list[str]
    """The inputs that are being asked now."""

    @property
    def is_finished(self) -> bool:
        return self.question is None

    @property
    def asked(self) -> set[str]:
        """The inputs that have been answered, and those that are being asked now."""
        return {*(reply["name"] for reply in self.saved["history"]), *self.page}

    def to_dict(self) -> dict[str, Any]:
        progress = {
            "question": self.question,
            "history": self.saved["history"],
            "given": self.saved["supplied"],
        }
        return progress | self.answers


class Asking(NamedTuple):
    """A page of questions."""

    state: State
    rows: list[wording.Row]
    questions: list[dict[str, Any]]
    whys: list[dict[str, Any]]
    """The plain reasons for those that have no answer yet."""
    trees: list[dict[str, Any]]
    """For the author, the rules behind the same."""
    previous: str
    following: str
    """The nearest answers before and after this page, of those that apply."""


class Result(NamedTuple):
    state: State
    rows: list[wording.Row]
    needless: list[wording.Row]
    declined: list[wording.Row]
    reasons: list[wording.Reason]
    trees: list[dict[str, Any]]
    """For the author."""


class _Live(NamedTuple):
    talk: whyso.Consultation
    state: State


# The latest consultations, by saved form. Resuming costs as much as several steps, and most requests go on
# from the step just made.
_recent: WeakKeyDictionary[whyso.KnowledgeBase, dict[str, _Live]] = WeakKeyDictionary()


def start(
    kb: whyso.KnowledgeBase, goals: Sequence[str], given: Mapping[str, Any], settings: Settings
) -> State:
    return _kept(kb, kb.consult(*goals, given=given, ask=settings.ask, confidence=settings.confidence))


def state(kb: whyso.KnowledgeBase, saved: Saved) -> State:
    return _resumed(kb, saved).state


def replay(kb: whyso.KnowledgeBase, saved: Saved) -> State:
    """The saved answers on other knowledge. Those that do not fit it are left out."""
    return _live(kb.resume(saved, replay=True)).state


def resume_whole(kb: whyso.KnowledgeBase, saved: Saved) -> whyso.Consultation:
    """Resume on the consultation's own knowledge with every answer, or raise `RulesRefused`."""
    try:
        # The database has matched the files by their digest, so the saved fingerprint need not be checked.
        talk = kb.resume(saved, replay=True)
        # Choosing the next question can meet a fault too.
        _ = talk.question
    except whyso.Error as error:
        raise RulesRefused.of(error) from None
    if talk.changes and len(talk.history) < len(saved["history"]):
        raise RulesRefused(422, talk.changes[0])
    return talk


def revise(
    kb: whyso.KnowledgeBase,
    saved: Saved,
    answers: Mapping[str, Any],
    withdrawn: Sequence[str],
    renamed: Mapping[str, Any],
) -> State:
    talk = _resumed(kb, saved).talk
    return _kept(kb, (talk.withdraw(*withdrawn) if withdrawn else talk).update(answers, renamed))


def faults(kb: whyso.KnowledgeBase, saved: Saved, answers: Mapping[str, Any]) -> dict[str, Refusal]:
    """What is wrong with each answer by itself, worded to stand beside its question."""
    talk, found = _resumed(kb, saved).talk, {}
    for name, answer in answers.items():
        question = talk.describe(name)
        try:
            refuse_namesakes(question.read(answer), question.attribute)
        except whyso.CaseError as error:
            cause, hint = error.problems[0].cause.removeprefix(f"{name}: "), error.problems[0].hint
            found[name] = Refusal(422, cause, DATE_HINT if question.kind == "date" else hint)
    return found


def asking(kb: whyso.KnowledgeBase, saved: Saved, name: str, is_public: bool) -> Asking | Result:
    """The page of the named question, or else of the next one, or else the result."""
    talk, state = _resumed(kb, saved)
    page = [each for each in talk.page(name) if each.name in state.asked or each.name == name]
    if not page:
        return result(kb, saved, is_public)
    answered, own = [reply.name for reply in talk.history], {question.name for question in page}
    place = next((place for place, each in enumerate(answered) if each in own), len(answered))

    def nearest(names: Iterable[str]) -> str:
        return next(
            (each for each in names if each not in own and talk.describe(each).applies is not False), ""
        )

    fresh = [question for question in page if question.name not in answered]
    return Asking(
        state,
        wording.rows(talk),
        list(map(wording.form_of, page)),
        wording.whys(fresh),
        [] if is_public else [display.tree(question.why) for question in fresh],
        nearest(reversed(answered[:place])),
        nearest(answered[place:]),
    )


def result(kb: whyso.KnowledgeBase, saved: Saved, is_public: bool, full: bool = False) -> Result:
    """With `full`, the author's trees say what would change each conclusion."""
    talk, state = _resumed(kb, saved)
    rows = wording.rows(talk)
    needless, declined = ({reply.name for reply in each} for each in (talk.needless, talk.declined))
    return Result(
        state,
        [row for row in rows if row.name not in needless],
        [row for row in rows if row.name in needless],
        [row for row in rows if row.name in declined],
        wording.reasons(talk, EXPLAINING_SECONDS),
        [] if is_public else display.explanations(talk.answers, EXPLAINING_SECONDS, full),
    )


def _resumed(kb: whyso.KnowledgeBase, saved: Saved) -> _Live:
    return _recent.get(kb, {}).get(json_text.dumps(saved)) or _live(resume_whole(kb, saved))


def _kept(kb: whyso.KnowledgeBase, talk: whyso.Consultation) -> State:
    live, recent = _live(talk), _recent.setdefault(kb, {})
    recent[json_text.dumps(live.state.saved)] = live
    if len(recent) > MOST_RECENT:
        del recent[next(iter(recent))]
    return live.state


def _live(talk: whyso.Consultation) -> _Live:
    question, answers = talk.question.to_dict() if talk.question else None, talk.answers
    return _Live(
        talk,
        State(
            # The home page lists consultations without running them.
            talk.to_dict() | {"outcome": [] if question else wording.sentences(talk)},
            question,
            answers.to_dict(),
            display.conclusions(answers),
            list(talk.changes),
            talk.ending,
            [each.name for each in talk.page()],
        ),
    )
