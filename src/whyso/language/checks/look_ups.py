"""Which attributes are look-ups: those that get their values only from facts or from one decision table."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from whyso.language.checks.resolver import Resolver
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary
from whyso.language.draft import DraftFact, DraftRule, FactFile, Heading, Statement
from whyso.language.errors import ModelError
from whyso.language.model import Attribute, LookUp, Measure
from whyso.language.source import Span
from whyso.language.types import YES_NO


def mark_look_ups(statements: list[Statement], vocabulary: GrowingVocabulary) -> None:
    first_facts: dict[str, Span] = {}
    headings: dict[str, list[Heading]] = defaultdict(list)
    for statement in statements:
        if isinstance(statement, DraftFact | FactFile):
            first_facts.setdefault(vocabulary.names.respell(statement.atom.name), statement.span)
        elif isinstance(statement, DraftRule) and statement.heading:
            headings[vocabulary.names.respell(statement.heading.atom.name)].append(statement.heading)
    for name in (first_facts.keys() | headings.keys()) & vocabulary.attributes.keys():
        attribute, rows = vocabulary.attributes[name], headings[name]
        if _is_look_up(attribute, rows):
            look_up = _of_table(rows[0], attribute, vocabulary) if rows else LookUp(first_facts[name])
            vocabulary.attributes[name] = attribute._replace(look_up=look_up)


def _is_look_up(attribute: Attribute, rows: list[Heading]) -> bool:
    """`rows` has the heading of each table row that concludes the attribute."""
    if attribute.type is YES_NO or attribute.asking or attribute.defaults:
        return False
    if attribute.tables or attribute.in_factor or attribute.predicate:
        return False
    if attribute.by_measure or attribute.measure not in (Measure.CERTAIN, Measure.CHANCE):
        return False
    return len(rows) == len(attribute.rules) and all(heading is rows[0] for heading in rows)


def _of_table(heading: Heading, attribute: Attribute, vocabulary: Vocabulary) -> LookUp:
    resolver = Resolver(vocabulary, [heading.atom, *heading.columns])
    columns = []
    for column in heading.columns:
        # A column can be a bare value, which only its cells give a meaning. It tells a reader nothing.
        with suppress(ModelError):
            columns.append((" ".join(column.span.text.split()), resolver.value(column)[0]))
    return LookUp(heading.span, resolver.atom(heading.atom, attribute), tuple(columns))
