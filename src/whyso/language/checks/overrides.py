"""Rule names are unique, and what a rule overrides exists, competes with it and does not override it back."""

from __future__ import annotations

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.draft import DraftRule, Text
from whyso.language.errors import ModelError, listed, nearest
from whyso.language.graphs import components, shortest_path
from whyso.language.model import Rule
from whyso.language.values import Spellings


class Named:
    """One `rule` statement, which may stand for several rules."""

    def __init__(self, name: Text, overrides: tuple[Text, ...]) -> None:
        self.name = name
        self.overrides = overrides
        self.numbers: list[int] = []
        self.concluded: set[str] = set()
        self.beaten: list[str] = []


def resolve_overrides(
    numbered: list[tuple[DraftRule, int | None]],
    rules: list[Rule],
    vocabulary: Vocabulary,
    problems: Problems,
) -> None:
    """Fill in the `overrides` of the rules. A draft has no number if it was at fault."""
    named = _by_name(numbered, vocabulary, problems)
    spellings = Spellings(named)
    for winner in named.values():
        for loser in winner.overrides:
            with problems:
                if spellings.matches(loser.text) or loser.text.casefold() not in vocabulary.doubtful:
                    winner.beaten.append(_overridden(winner, loser, named, spellings))
        if winner.beaten:
            beaten = tuple(dict.fromkeys(number for name in winner.beaten for number in named[name].numbers))
            for number in winner.numbers:
                rules[number] = rules[number]._replace(overrides=beaten)

    def beaten_by(name: str) -> list[str]:
        return named[name].beaten

    for component in components(named, beaten_by):
        first = component[0]
        if len(component) > 1:
            circle = listed(shortest_path(first, first, beaten_by)).replace(", ", " overrides ")
            hint = 'remove one "overrides", so that one rule wins'
            problems.add(f"these rules override each other: {circle}", named[first].name.span, hint)


def _by_name(
    numbered: list[tuple[DraftRule, int | None]], vocabulary: Vocabulary, problems: Problems
) -> dict[str, Named]:
    named: dict[str, Named] = {}
    for draft, number in numbered:
        if draft.name is None:
            continue
        name, span = draft.name
        entry = named.setdefault(name, Named(draft.name, draft.overrides))
        if entry.name.span != span:
            problems.add(
                f"there is already a rule called {name}, at {entry.name.span.place}", span, "rename one"
            )
        entry.concluded.update(vocabulary.names.respell(each.atom.name) for each in draft.conclusions)
        if number is not None:
            entry.numbers.append(number)
    return named


def _overridden(winner: Named, loser: Text, named: dict[str, Named], spellings: Spellings) -> str:
    name = spellings.respell(loser.text)
    if name not in named:
        near = nearest(name, named.keys() - {winner.name.text})
        hint = f'did you mean "{near}"?' if near else "name the other rule, as in: rule usual if ... then ..."
        raise ModelError(f'there is no rule called "{name}"', loser.span, hint)
    if named[name] is winner:
        raise ModelError(
            "a rule cannot override itself", loser.span, "name the rule that it is an exception to"
        )
    if winner.concluded.isdisjoint(named[name].concluded):
        theirs, ours = listed(sorted(named[name].concluded)), listed(sorted(winner.concluded))
        cause = f"rule {name} concludes {theirs}, but rule {winner.name.text} concludes {ours}"
        raise ModelError(cause, loser.span, "a rule can override only one about the same attribute")
    return name
