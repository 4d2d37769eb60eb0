"""An expert's `.kb` file: which of its rules a new one must override, and whether it accepts a change."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterable
from itertools import count, islice
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple
from unicodedata import normalize

from whyso import formats
from whyso.api import KnowledgeBase
from whyso.formats.kb_edits import seen_from
from whyso.formats.loader import suffix_of
from whyso.language.errors import Error, ModelError, counted, listed, suggestion
from whyso.language.expressions import Atom, Constant
from whyso.language.limits import Limits
from whyso.language.model import Attribute, KbText, Knowledge, Measure, Origin, Rule, Test
from whyso.language.source import Source
from whyso.language.types import Value
from whyso.learn.training_table import TableOptions
from whyso.tables import files
from whyso.tables.readers.grid import folded


class Verdict(NamedTuple):
    answers: list[object]
    errors: dict[int, str]
    """By row: why the model refuses it."""
    failed_tests: list[str]

    def objection(self, before: Verdict) -> str:
        """What is wrong now that was not before, if anything."""
        if refused := [why for row, why in self.errors.items() if row not in before.errors]:
            return f"breaks a requirement in {counted(len(refused), 'row')} ({refused[0]})"
        if failed := [f'"{name}"' for name in self.failed_tests if name not in before.failed_tests]:
            return f"fails the test {listed(failed)}"
        return ""


class Expert:
    def __init__(self, path: str | os.PathLike[str], target: str | None, options: TableOptions) -> None:
        if not isinstance(path, str | os.PathLike) or suffix_of(os.fspath(path)) != ".kb":
            raise Error("only a .kb file can be given more rules", hint="give the path of one as the model")
        self.name = os.fspath(path)
        self._limits = options.get("limits", Limits())
        formats.read(path, self._limits)
        self.text = normalize("NFC", dedent(files.read_text(Path(path), self._limits)))
        self.knowledge = self._checked(self.text)
        self.types = {name: a.type for name, a in self.knowledge.attributes.items() if not a.parameters}
        self.target = self._target(target)
        unnamed = dict.fromkeys(rule.span.line for rule in self.target.rules if not rule.name)
        self._new_names = dict(zip(unnamed, self.fresh_names("expert", len(unnamed)), strict=True))

    def _target(self, name: str | None) -> Attribute:
        attributes = self.knowledge.attributes
        choices = [each for each in self.types if attributes[each].concluded]
        if name is None:
            goals = (goal.expression for goal in self.knowledge.goals)
            found = [
                goal.name for goal in goals if isinstance(goal, Atom) and goal.name in choices
            ] or choices
        else:
            found = [name] if name in choices else [each for each in choices if folded(each) == folded(name)]
        if len(found) != 1:
            hint = (
                suggestion(name or "", choices)
                or f"name one with --target: {listed(choices) or 'it has none'}"
            )
            cause = f'does not conclude "{name}"' if name else "does not have just one goal"
            raise ModelError(f"{self.name} {cause}", hint=hint)
        target = attributes[found[0]]
        if target.measure is not Measure.CERTAIN or target.by_measure:
            hint = "exceptions are for certain rules; for chances, see whyso learn parameters"
            raise ModelError(f"{target.name} is not decided by certain rules", target.span, hint)
        for rule in target.rules:
            if not rule.name and (rule.origin is not Origin.RULE or rule.span.source.name != self.name):
                hint = "write it as `rule name if ... then ...`"
                raise ModelError(
                    f"no exception can override {rule.title}, as it has no name", rule.span, hint
                )
        return target

    def reads(self, heading: str) -> bool:
        """Whether a heading such as `age(ann)` gives an attribute of the model."""
        return "(" in heading and bool(self.knowledge.names.matches(heading.partition("(")[0].strip()))

    def may_test(self, name: str) -> bool:
        """A plain input or a new column. What the model concludes may itself depend on the target."""
        if name not in self.types:
            return not self.reads(name) and not self.knowledge.names.matches(name)
        attribute = self.knowledge.attributes[name]
        return bool(attribute.asking) and not attribute.concluded and attribute.measure is Measure.CERTAIN

    def fresh_names(self, stem: str, number: int) -> list[str]:
        taken = {rule.name.casefold() for each in self.knowledge.attributes.values() for rule in each.rules}
        return list(islice((name for n in count(1) if (name := f"{stem}_{n}") not in taken), number))

    def rivals(self, value: Value) -> list[str]:
        """The names of the rules that may conclude something else."""
        names = (rule.name or self._new_names[rule.span.line] for rule in self._against([value]))
        return [name if name.isidentifier() else f"`{name}`" for name in dict.fromkeys(names)]

    def with_names(self, values: Collection[Value]) -> str:
        """The text, with a name on each rule that a rule for one of these values must override."""
        lines = self.text.split("\n")
        for line in {rule.span.line for rule in self._against(values) if not rule.name}:
            lines[line - 1] = f"rule {self._new_names[line]} {lines[line - 1]}"
        return "\n".join(lines)

    def _against(self, values: Collection[Value]) -> Iterable[Rule]:
        for rule in self.target.rules:
            concluded = rule.conclusions[0].value
            if not isinstance(concluded, Constant) or any(concluded.value != value for value in values):
                yield rule

    def moved(self, text: str, folder: str) -> str:
        """The text with its relative paths as they must read from another folder."""
        return seen_from(KbText(Source(self.name, text), os.path.abspath(self.name)), folder)

    def judge(self, text: str, frame: Any) -> Verdict:
        knowledge = self._checked(text)
        model = KnowledgeBase(knowledge, self._limits)
        with warnings.catch_warnings():
            # An input that has no column is unknown, and the rows that need it count as wrong.
            warnings.simplefilter("ignore", UserWarning)
            answers, errors = model.score(frame, self.target.name, errors="column").get_columns()
        refusals = {row: why for row, why in enumerate(errors) if why is not None}
        return Verdict(
            answers.to_list(), refusals, [t.name for t in knowledge.tests if not _passes(t, model)]
        )

    def _checked(self, text: str) -> Knowledge:
        return formats.read_text(self.moved(text, "."), self.name, self._limits)


def _passes(test: Test, model: KnowledgeBase) -> bool:
    try:
        answers = model.query(*(condition.span.text for condition in test.expect), given=test.given)
        return all(answer.value is True for answer in answers.values())
    except Error:
        return False
