"""Gives, changes and withdraws answers. Those about a member of a list follow that member."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from whyso.consult.entries import Reply, refuse_namesakes, words_in
from whyso.consult.members import Renaming, named_by, subjects_of
from whyso.consult.state import State, named
from whyso.language.errors import CaseError, Problem, listed


def updated(state: State, values: Mapping[str, object], renamed: Mapping[Any, object]) -> State:
    engine, names = state.engine, state.names.extended({})
    replies: dict[str, Reply] = {}
    problems: list[Problem] = []
    for name, raw in engine.cases.flattened(values).items():
        try:
            reply = state.reply(str(names.adopt(name)), raw)
            refuse_namesakes(reply.value, engine.cases.subject(reply.name)[1])
            if replies.setdefault(reply.name, reply).value != reply.value:
                raise CaseError(f"{name} is given twice, with different values", hint="keep one of them")
        except CaseError as error:
            problems += error.problems
    if problems:
        raise CaseError.of(problems)
    if renamed or state.aside or any(names.instance(key) in state.names.entries for key in replies):
        revised = _revised(state, replies, renamed)
    else:
        revised = state.with_further(replies.values())
    # Only new rows are refused: earlier ones must not bar a change to the members.
    if lists := {names.instance(key).name for key, reply in replies.items() if isinstance(reply.value, list)}:
        case = engine.cases.read(revised.given, state.goals.symbols)
        engine.strays.refuse_rows(case, state.goals.goals, lists)
    return revised


def withdrawn(state: State, names: Iterable[str]) -> State:
    answered, keys = [reply.name for reply in state.history], set()
    for name in names:
        keys.add(key := state.key(state.names.instance(name)))
        if key not in answered:
            hint = f"the answers so far are for {listed(answered) or 'nothing'}"
            raise CaseError(f"{name} has not been answered", hint=hint)
    kept = [reply for reply in state.history if reply.name not in keys]
    return _without_departed(state, state.history, kept, state.aside)


def _revised(state: State, replies: Mapping[str, Reply], renamed: Mapping[Any, object]) -> State:
    history, aside = ({reply.name: reply for reply in each} for each in (state.history, state.aside))
    for name, reply in replies.items() if renamed else ():
        if state.is_list(reply) and reply.value and (earlier := aside.get(name) or history.get(name)):
            renaming = Renaming(state.engine.cases, earlier, renamed)
            history, aside = renaming.applied(history.values()), renaming.applied(aside.values())
    before, after = list(history.values()), list({**history, **replies}.values())
    revised = _without_departed(state, before, after, aside.values())
    if not renamed:
        return revised
    # The questions and the answers were put in words with the old names.
    unchanged = {(r.name, repr(r.value)) for r in state.history}
    return revised.with_history(
        r if (r.name, repr(r.value)) in unchanged else revised.reply(r.name, r.value) for r in revised.history
    )


def _without_departed(
    state: State, before: Sequence[Reply], after: Sequence[Reply], aside: Iterable[Reply]
) -> State:
    """Drops the answers about anyone who is no longer named, as they would make the case name them again.

    Where a list is not known any more, they are set aside instead.
    """
    cases, earlier = state.engine.cases, {id(reply) for reply in before}
    was_named, kept, stale = _everyone(state, before), list(after), list[Reply]()
    while gone := was_named - _everyone(state, kept):
        found = [reply for reply in kept if id(reply) in earlier and gone & subjects_of(cases, reply)]
        if not found:
            break
        kept, stale = [reply for reply in kept if reply not in found], stale + found
    known = {reply.name for reply in after if reply.value is not None}
    aside = [reply for reply in aside if reply.name not in known]
    if forgotten := [r for r in before if r.name not in known and words_in(r.value) and state.is_list(r)]:
        aside += [*forgotten, *stale]
    later = state.with_history(kept, aside)
    # A rule may name the individual too.
    while wanted := [r for r in stale if r not in kept and later.names.instance(r.name) in later.awaited]:
        kept = [reply for reply in after if reply in kept or reply in wanted]
        later = state.with_history(kept, [reply for reply in aside if reply not in kept])
    return _with_returning(later, was_named) if aside else later


def _with_returning(state: State, was_named: set[Hashable]) -> State:
    """With the answers set aside about anyone who is now named again, unless the case refuses them."""
    cases, now_named = state.engine.cases, _everyone(state, state.history)
    arrived, answered = now_named - was_named, {reply.name for reply in state.history}
    back = [r for r in state.aside if r.name not in answered and arrived & subjects_of(cases, r)]
    if not back:
        return state
    rest = [reply for reply in state.aside if reply not in back]
    place = max(n for n, reply in enumerate(state.history, 1) if arrived & named_by(cases, [reply]))
    history = [*state.history[:place], *back, *state.history[place:]]
    try:
        return _with_returning(state.with_history(history, rest), now_named)
    except CaseError:
        return state.with_history(state.history, rest)


def _everyone(state: State, replies: Iterable[Reply]) -> set[Hashable]:
    """Everyone whom these answers, the goals or the supplied entries name."""
    anchors = named([*state.goals.symbols, *state.supplied.values(), *state.supplied_for])
    return named_by(state.engine.cases, replies) | anchors
