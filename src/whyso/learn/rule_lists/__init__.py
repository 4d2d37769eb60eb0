"""If-then rules that predict one column of a table."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Unpack

import numpy as np

from whyso.language.errors import counted
from whyso.language.types import TEXT, OneOf
from whyso.learn.examples import Examples, read_labelled
from whyso.learn.features import MISSING, Codes, Feature, Numbers
from whyso.learn.folds import Folds, HeldOut, Predictor
from whyso.learn.learned import (
    Learned,
    Progress,
    check_choice,
    percent,
    unwatched,
    with_sources,
)
from whyso.learn.rule_lists.drools import drl_text
from whyso.learn.rule_lists.lists import RuleList
from whyso.learn.rule_lists.oner import OneR
from whyso.learn.rule_lists.ripper import learn_list
from whyso.learn.rule_lists.rule_text import kb_text
from whyso.learn.training_table import TableOptions
from whyso.tables.columns import Mask

METHODS = {"ripper": "RIPPER", "oner": "Revised OneR"}
MOST_ROWS_SEARCHED = 100_000
# In a smaller table, that a value occurs only once does not suggest that there are others.
FEWEST_ROWS_FOR_RARITY = 50


@with_sources
def rules(
    table: object,
    target: str | None = None,
    *,
    method: str = "ripper",
    model: str | os.PathLike[str] | None = None,
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Learned:
    """Rules that predict the column `target` of a file or a data frame, by default its last.

    With a `model`, a `.kb` file, they are only the exceptions and additions that it needs.
    """
    check_choice("method", method, METHODS if model is None else ["ripper"])
    testing = Folds(folds, seed, options)
    if model is not None:
        from whyso.learn.rule_lists.revision import revise

        return revise(model, table, target, seed, options, testing)
    examples, classes = read_labelled(table, target, options)
    if not options.get("missing"):
        examples = with_open_vocabularies(examples)
    return fit(examples, classes, method, seed, options.get("progress") or unwatched, testing).learned()


class Fit(NamedTuple):
    found: RuleList
    counts: Codes
    """See `RuleList.class_counts`."""
    report: list[str]
    notes: list[str]
    held_out: HeldOut

    def learned(self) -> Learned:
        parts = self.found, self.counts, self.report + self.notes
        report, drools = [*self.report, *self.held_out.details], partial(drl_text, *parts)
        return Learned(kb_text(*parts), report, self.notes, drools, validation=self.held_out.validation)


def fit(
    examples: Examples, target: Feature, method: str, seed: int, progress: Progress, testing: Folds
) -> Fit:
    features, notes, size = examples.features, list(examples.notes), len(target.codes)
    if size > MOST_ROWS_SEARCHED:
        notes.append(f"The rules were sought in a sample of {MOST_ROWS_SEARCHED:,} rows.")
    lists = _steps(features, target, method, seed, progress)
    counts = [found.class_counts() for found in lists]
    found = lists[-1]
    report = [
        f"{counted(len(found.rules), 'rule')} for {target.name}, learned by {METHODS[method]}"
        f" from {counted(size, 'row')} of {examples.source}."
    ]
    for step, (each, tallies) in enumerate(zip(lists, counts, strict=True), 1):
        covered = int(tallies[:-1].sum())
        if len(lists) > 1:
            report.append(
                f"Step {step}: {counted(len(each.rules), 'rule')}, coverage {percent(covered, size)},"
                f" {counted(_errors(each, tallies), 'error')} in {counted(size, 'row')}."
            )

    def predictor(rules: RuleList) -> Predictor:
        def chances(rows: Codes) -> Numbers:
            column = {place: features[place].take(rows) for place in rules.used}.__getitem__
            deciders = rules.deciders(len(rows), column)
            found: Numbers = np.eye(target.size)[rules.outcomes()[deciders]]
            found[rules.undecided(deciders, column)] = 0
            return found

        return chances

    def learn(rows: Mask) -> Predictor:
        part = [feature.take(rows).compacted() for feature in features]
        return predictor(_steps(part, target.take(rows), method, seed, unwatched)[-1])

    held_out = testing.of_classes(target, predictor(found), learn, "certain")
    report += held_out.report
    if undecided := size - int(counts[-1].sum()):
        notes.append(f"An empty cell leaves {counted(undecided, 'row')} undecided. Such rows count as wrong.")
    if not found.rules and target.size > 1:
        notes.append("No rule does better than chance would explain. Try more rows, other columns, or oner.")
    return Fit(found, counts[-1], report, notes, held_out)


def _steps(
    features: Sequence[Feature], target: Feature, method: str, seed: int, progress: Progress
) -> list[RuleList]:
    searched, classes, size = features, target, len(target.codes)
    if size > MOST_ROWS_SEARCHED:
        sample = np.random.default_rng(seed).choice(size, MOST_ROWS_SEARCHED, replace=False)
        searched, classes = [feature.take(sample) for feature in features], target.take(sample)
    if method != "oner":
        return [RuleList(features, target, *learn_list(searched, classes, seed, progress))]
    learner, commonest = OneR(searched, classes), int(target.counts().argmax())
    first = learner.first_step()
    steps = [[rule for rule, _ in first], learner.second_step(first, progress)]
    return [RuleList(features, target, step, commonest) for step in steps]


def with_open_vocabularies(examples: Examples) -> Examples:
    """A column with only one word, or a word that occurs once (Good, 1953), will have new ones.

    `one of` would refuse those.
    """
    features = [f._replace(type=TEXT) if _has_rare_word(f) else f for f in examples.features]
    return examples._replace(features=features)


def _has_rare_word(feature: Feature) -> bool:
    if not isinstance(feature.type, OneOf) or not all(isinstance(value, str) for value in feature.values):
        return False
    rows = np.count_nonzero(feature.codes != MISSING)
    return feature.size == 1 or bool(rows >= FEWEST_ROWS_FOR_RARITY and feature.counts().min() == 1)


def _errors(found: RuleList, counts: Codes) -> int:
    return int(counts.sum() - counts[np.arange(len(counts)), found.outcomes()].sum())
