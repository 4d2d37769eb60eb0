"""The problems and the names of one model, for the public API."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from whyso.authoring.analysis import Analysis
from whyso.authoring.mentions import Kind, Mention
from whyso.language.checks.vocabulary import usage
from whyso.language.draft import (
    ChanceTable,
    DraftFact,
    DraftRule,
    DraftTest,
    FactFile,
    FactorTable,
    subjects,
)
from whyso.language.errors import Error, Problem
from whyso.language.model import Factor, Table
from whyso.language.source import Span

_GIVING_VALUES = (DraftRule, DraftFact, FactFile, ChanceTable, FactorTable, Table, Factor)


class Definition(NamedTuple):
    """What a model says about one attribute or rule."""

    heading: str
    """Such as `age(Person): whole number from 0`, or `rule senior`."""
    question: str
    """As the author worded it, or empty."""
    unit: str
    """Empty if it has none."""
    places: tuple[Span, ...]
    """Where it is declared or, if it never is, each place that gives it a value."""
    statements: tuple[Span, ...]
    """The rules, facts and chances that give it a value, and the heading of each table that does."""


class Index:
    """The problems and the names of one model. A statement that is at fault may lack some of its mentions."""

    def __init__(self, model: Analysis) -> None:
        self._model = model

    @property
    def path(self) -> str:
        """That of the model's top file."""
        return self._model.path

    @property
    def files(self) -> frozenset[str]:
        """The real path of each file that the model reads."""
        return frozenset(self._model.stamps)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Those of the error that `load` would raise."""
        return self._model.problems

    @property
    def has_tests(self) -> bool:
        """Whether the top file has any. Those of a used file do not count."""
        return any(isinstance(each, DraftTest) for each in self._model.statements)

    @property
    def mentions(self) -> tuple[Mention, ...]:
        """Every place at which an attribute or a rule is named, by file and position."""
        return self._model.mentions.every.written

    def mention_at(self, path: str | os.PathLike[str], line: int, column: int) -> Mention | None:
        """The name that holds this position of a file, or ends at it. Lines and columns count from 1."""
        real = os.path.realpath(path)
        for source in self._model.sources:
            if os.path.realpath(source.name) == real and 0 < line <= len(source.line_starts):
                at = Span(source, offset := source.line_starts[line - 1] + column - 1, offset)
                return self._model.mentions.at(source, offset) if at.line == line else None
        return None

    def definition(self, name: str, kind: Kind = "attribute") -> Definition:
        """What the model says about a name. One that it lacks is an error."""
        name, mentions = self._model.spelt(name, kind), self._model.mentions_of(name, kind)
        places = tuple(each.span for each in mentions if each.role == "declaration")
        statements = tuple(dict.fromkeys(self._statements_of(name, kind)))
        if kind == "rule" and mentions:
            return Definition(f"rule {name}", "", "", places, statements)
        if kind == "rule" or (attribute := self._model.vocabulary.attributes.get(name)) is None:
            raise Error(f'the model has no {kind} "{name}"', hint="take a name from its mentions")
        places = places or tuple(each.span for each in mentions if each.role == "conclusion")
        question = attribute.asking.text if attribute.asking and attribute.has_question else ""
        heading = f"{usage(attribute)}: {attribute.type}"
        return Definition(heading, str(question), attribute.unit, places or (attribute.span,), statements)

    def _statements_of(self, name: str, kind: Kind) -> Iterator[Span]:
        respell = self._model.vocabulary.names.respell
        for each in self._model.statements:
            if kind == "rule":
                if isinstance(each, DraftRule) and each.name and each.name.text == name:
                    yield each.span
            elif isinstance(each, _GIVING_VALUES) and any(respell(a.name) == name for a in subjects(each)):
                yield each.heading.span if isinstance(each, DraftRule) and each.heading else each.span
