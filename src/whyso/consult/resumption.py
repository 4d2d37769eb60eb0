"""Saves the state of a consultation, and takes it up again on the same knowledge or on another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from whyso.consult import saved_form
from whyso.consult.entries import Names, Reply
from whyso.consult.interview import Interview
from whyso.consult.saved_form import Saved
from whyso.consult.state import State
from whyso.engine.engine import Engine
from whyso.language.errors import CaseError
from whyso.language.types import NUMBER_CLASSES

REPLAY = "replay the answers on the new knowledge (--replay, or replay=True) to see what differs"


def saved(state: State) -> Saved:
    engine, interview = state.engine, state.interview
    numbers = (key for key, value in state.given.items() if type(value) in NUMBER_CLASSES)
    return Saved(
        saved_form.fingerprint(engine),
        list(state.goals.texts),
        dict(state.supplied),
        [reply._asdict() for reply in state.history],
        interview.confidence,
        None if interview.ask is None else list(interview.ask),
        saved_form.conclusions(state.answers),
        engine.knowledge.title,
        {key: engine.cases.subject(key)[1].unit for key in numbers},
        [reply._asdict() for reply in state.aside],
    )


def resumed(
    engine: Engine, content: Mapping[str, Any], supplied: Mapping[str, object], replay: bool
) -> tuple[State, list[str]]:
    """The state, and how it differs from the record. Changed knowledge is refused, unless it is a replay."""
    with saved_form.record_in_errors(content):
        record = saved_form.read(content)
        if not (replay or record.knowledge == saved_form.fingerprint(engine)):
            raise CaseError("the knowledge has changed since this consultation was saved", hint=REPLAY)
        # No digest can cover a Python function, which may read globals or a database. Its results can tell.
        if engine.knowledge.functions and not replay:
            state, changes = _restored(engine, record, {}, replay)
            if changes:
                cause = (
                    f"a Python function seems to have changed since this consultation was saved: {changes[0]}"
                )
                raise CaseError(cause, hint=REPLAY)
            if not supplied:
                return state, changes
        return _restored(engine, record, supplied, replay)


def _restored(
    engine: Engine, record: Saved, supplied: Mapping[str, object], replay: bool
) -> tuple[State, list[str]]:
    is_same = record.knowledge == saved_form.fingerprint(engine)
    goals = engine.goals(tuple(record.goals))
    supplied = engine.cases.flattened(supplied)
    names = Names(engine.cases, goals.symbols, supplied)
    kept = {key: value for key, value in record.supplied.items() if names.instance(key) not in names.entries}
    units = {} if is_same else record.units
    for key in kept:
        saved_form.check_unit(engine, key, units)
    state = State.start(Interview(engine, goals, record.confidence, record.ask), {**kept, **supplied})
    changes = []
    try:
        state = _replayed(state, record.history, units)
    except CaseError:
        if not (replay or supplied):
            raise
        for entry in record.history:
            try:
                state = _replayed(state, [entry], units)
            except CaseError as error:
                changes.append(f"the answer for {entry['name']} is left out: {error.problems[0].cause}")
    if record.aside and is_same and not supplied:
        state = state.with_history(state.history, _replies(state, record.aside))
    return state, [*changes, *saved_form.differences(record.conclusions, state.answers)]


def _replayed(state: State, entries: list[dict[str, Any]], units: Mapping[str, str]) -> State:
    for entry in entries:
        saved_form.check_unit(state.engine, entry["name"], units, entry["text"])
    return state.with_history({r.name: r for r in (*state.history, *_replies(state, entries))}.values())


def _replies(state: State, entries: list[dict[str, Any]]) -> list[Reply]:
    return [state.reply(entry["name"], entry["value"])._replace(text=entry["text"]) for entry in entries]
