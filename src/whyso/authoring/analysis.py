"""One load of a model, with what could be learned of its names even if it failed."""

from __future__ import annotations

from functools import cached_property

from whyso.authoring.files import Buffers
from whyso.authoring.mentions import (
    Kind,
    Mention,
    Mentions,
    rule_names,
    structured_root,
)
from whyso.formats.gathering import gather
from whyso.formats.loader import collection_paused, rows_on_disk
from whyso.language.checks import check
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.draft import (
    Draft,
    DraftTest,
    Statement,
)
from whyso.language.errors import Error, Problem
from whyso.language.model import Goal
from whyso.language.source import Source
from whyso.language.values import Spellings
from whyso.tables.sources import recording


class Analysis:
    def __init__(self, path: str, buffers: Buffers) -> None:
        self.path = path
        self.buffers = buffers
        self.problems: tuple[Problem, ...] = ()
        self.vocabulary = GrowingVocabulary()
        self.vocabulary.looked_up = []
        self.statements: list[Statement] = []
        self.is_whole = True
        """Every file was read, and every amendment made."""
        with collection_paused(), recording() as paths:
            self._load()
        self.stamps = {each: buffers.stamps.get(each, buffers.stamp(each)) for each in paths}

    def _load(self) -> None:
        try:
            top = self.buffers.draft(self.path, None, self.buffers.limits)
            whole = gather(top, self.path, self.buffers, self.buffers.limits)
        except Error as error:
            # A file is missing or an amendment has failed. The files that were read still have names.
            self.problems, self.is_whole, whole = error.problems, False, Draft()
            for draft in self.buffers.drafts:
                whole.statements += draft.statements
                whole.braced |= draft.braced
        self.statements = list(whole.statements)
        try:
            check(whole, self.buffers.limits, rows_on_disk, vocabulary=self.vocabulary)
        except Error as error:
            self.problems = self.problems or error.problems

    @property
    def is_current(self) -> bool:
        return all(self.buffers.stamp(path) == stamp for path, stamp in self.stamps.items())

    @property
    def stands_alone(self) -> bool:
        """Whether its top file has goals or tests, and so is not just a part of other models."""
        return any(isinstance(statement, Goal | DraftTest) for statement in self.statements)

    @property
    def sources(self) -> list[Source]:
        """The text of each `.kb` file that was read."""
        return [draft.source for draft in self.buffers.drafts if draft.source]

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.statements, self.vocabulary)

    @cached_property
    def rules(self) -> Spellings:
        return rule_names(self.statements)

    def spelt(self, name: str, kind: Kind) -> str:
        return (self.vocabulary.names if kind == "attribute" else self.rules).respell(name)

    def mentions_of(self, name: str, kind: Kind) -> list[Mention]:
        return self.mentions.of(self.spelt(name, kind), kind)

    def is_field(self, name: str) -> bool:
        return structured_root(name, self.vocabulary) is not None
