"""Rules with variables that define one relation by others, and by itself."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import islice
from string import ascii_uppercase
from typing import Unpack

import numpy as np

from whyso.formats.kb_text import Speller, quoted
from whyso.language.errors import CaseError, Error, counted
from whyso.language.types import WORD, YES_NO
from whyso.learn.features import NO_CODES, Feature
from whyso.learn.folds import USUAL_FOLDS, Folds
from whyso.learn.learned import (
    Learned,
    document,
    in_words,
    percent,
    sentence,
    speller_of,
    unwatched,
    with_sources,
    wrapped,
)
from whyso.learn.relational.facts import Facts, read_facts
from whyso.learn.relational.foil import Foil
from whyso.learn.relational.world import SAME, Body, Literal, Members
from whyso.learn.training_table import TableOptions

MOST_CONDITIONS = 7


@with_sources
def relations(
    table: object,
    target: str | None = None,
    *,
    model: str | os.PathLike[str] | None = None,
    max_conditions: int = 4,
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Learned:
    """A definition of the relation `target` by the other facts of the table and of the `model`, if any.

    The `features` are the relations that it may use.
    """
    testing = Folds(folds, seed, options)
    if max_conditions not in range(1, MOST_CONDITIONS + 1):
        raise Error(f"a rule cannot have {max_conditions!r} conditions", hint=f"allow 1 to {MOST_CONDITIONS}")
    facts, source = read_facts(table, target, model, options)
    learner = Foil(facts, max_conditions, seed)
    clauses = learner.learn(options.get("progress") or unwatched)
    if not clauses:
        hint = (
            "add facts or examples, or allow longer rules with --max-conditions (max_conditions= in Python)"
        )
        raise CaseError(
            f"no rule of up to {counted(max_conditions, 'condition')} fits {facts.target}", hint=hint
        )
    found = learner.derived(clauses)
    right, wrong = len(found & facts.positives), len(facts.negatives_in(found))
    report = [
        f"{counted(len(clauses), 'rule')} for {facts.target}, learned from {source.name}.",
        f"Derived: {right:,} of {counted(len(facts.positives), 'positive example')}, and {wrong:,} negative.",
        *_held_out(facts, max_conditions, seed, testing),
    ]
    notes = source.notes + (
        []
        if facts.negatives
        else [f"No example is negative, so {facts.target} is taken to be listed in full."]
    )
    used = [name for name in facts.sorts if any(each.relation == name for body in clauses for each in body)]
    speller = speller_of([Feature(name, YES_NO, NO_CODES) for name in (*used, facts.target)])
    return Learned(
        document(
            report + notes,
            [f"title {sentence(f'A definition of {in_words(facts.target)}')}"],
            [_asking(name, facts, speller) for name in used if name != facts.target],
            *(_rule(place, clauses, learner, speller) for place in range(len(clauses))),
            [f"goal {_atom(Literal(facts.target, tuple(range(facts.arity))), facts, speller)}"],
        ),
        report,
        notes,
    )


def _held_out(facts: Facts, max_conditions: int, seed: int, testing: Folds) -> list[str]:
    """The search is slow, so unless folds are asked for only one is learned."""
    positives, count = sorted(facts.positives), testing.asked or USUAL_FOLDS
    right = wrong = tested = 0
    for number, fold in enumerate(
        islice(testing.split(np.zeros(len(positives), np.intp)), testing.asked or 1)
    ):
        held = dict(zip(positives, fold.tolist(), strict=True))

        def is_held(members: Members, held: dict[Members, bool] = held, number: int = number) -> bool:
            # Where the target is listed in full, the negative examples are too many to deal out.
            return held.get(members, hash((seed, *members)) % count == number)

        learner = Foil(facts.without(is_held), max_conditions, seed)
        found = set(filter(is_held, learner.derived(learner.learn(unwatched))))
        right, wrong = right + len(found & facts.positives), wrong + len(facts.negatives_in(found))
        tested += int(fold.sum())
    line = f"Held out, and derived all the same: {right:,} of {counted(tested, 'positive example')}"
    return [f"{line}, and {wrong:,} negative."] if tested else []


def _asking(name: str, facts: Facts, speller: Speller) -> str:
    parameters = ", ".join(ascii_uppercase[: len(facts.sorts[name])])
    question = sentence(f"For which {parameters} does {in_words(name)} hold?")
    return f"ask all {speller.declared_name(name)}({parameters}) {question}"


def _rule(place: int, clauses: Sequence[Body], learner: Foil, speller: Speller) -> list[str]:
    """Its support is the examples that it derives beyond what the rules before it do."""
    facts, body = learner.facts, clauses[place]
    new = learner.derived(clauses[: place + 1]) - learner.derived(clauses[:place])
    right, wrong = len(new & facts.positives), len(facts.negatives_in(new))
    reason = f"Support {counted(right + wrong, 'example')}, accuracy {percent(right, right + wrong)}"
    terms = [*range(facts.arity), *(term for literal in body for term in literal.terms)]
    lone = [term for term in terms if terms.count(term) == 1]
    first, *others = (_atom(each, facts, speller, lone) for each in sorted(body, key=_reading_order))
    stem = facts.target.lower() if WORD.fullmatch(facts.target.lower()) else "rule"
    return [
        f"rule {stem}_{place + 1} {quoted(reason)}",
        *wrapped([f"if {first}", *(f"and {other}" for other in others)], "  ", "    "),
        f"  then {_atom(Literal(facts.target, tuple(range(facts.arity))), facts, speller)}",
    ]


def _reading_order(literal: Literal) -> tuple[bool, bool, bool]:
    """From the head's first argument to its second, and then the exclusions."""
    return literal.is_negated, 0 not in literal.terms, 1 in literal.terms


def _atom(literal: Literal, facts: Facts, speller: Speller, lone: Sequence[int] = ()) -> str:
    def spelt(term: int) -> str:
        if term >= 0:
            return "_" if term in lone else ascii_uppercase[term]
        value = facts.individuals[~term]
        return quoted(value) if isinstance(value, str) else speller.value(value)

    terms = list(map(spelt, literal.terms))
    if literal.relation == SAME:
        return " != ".join(terms)
    return f"{'not ' * literal.is_negated}{speller.name(literal.relation)}({', '.join(terms)})"
