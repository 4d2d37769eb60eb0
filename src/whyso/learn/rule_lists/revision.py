"""Exceptions and additions for the rows that an expert's rules get wrong."""

from __future__ import annotations

import os
from collections.abc import Sequence
from difflib import unified_diff
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from whyso.formats.kb_text import Speller, comment
from whyso.language.errors import CaseError, counted
from whyso.language.functions import equal
from whyso.language.types import ANY, shown
from whyso.learn.examples import check_classes, unlabelled, useful
from whyso.learn.features import MISSING, Feature
from whyso.learn.folds import Folds, Predictor
from whyso.learn.learned import Learned, Progress, asking, percent, refusing, speller_of, unwatched
from whyso.learn.rule_lists.candidates import Candidates, rows_by_class, rows_of
from whyso.learn.rule_lists.expert import Expert, Verdict
from whyso.learn.rule_lists.lists import Rule, RuleList, tidied
from whyso.learn.rule_lists.ripper import Covering
from whyso.learn.rule_lists.rule_text import rule_lines
from whyso.learn.training_table import TableOptions, TrainingTable
from whyso.tables.columns import Mask


class Proposal(NamedTuple):
    rule: Rule
    reason: str = ""


def revise(
    model: str | os.PathLike[str],
    table: object,
    target: str | None,
    seed: int,
    options: TableOptions,
    testing: Folds,
) -> Learned:
    """The expert's file with the learned rules at its end. Each is tried in the engine before it is kept."""
    expert = Expert(model, target, options)
    source = TrainingTable(table, list(expert.types), options)
    columns, features, classes, notes = _read(source, expert)
    revision = _Revision(expert, columns, features, classes)
    start = revision.judge([])
    kept, end, dropped = revision.tried(start, seed, options.get("progress") or unwatched)
    were_right, right = revision.are_right(start), revision.are_right(end)
    notes += dropped

    def predictor(verdict: Verdict) -> Predictor:
        return lambda rows: np.array(
            [[_agree(verdict.answers[row], value) for value in classes.values] for row in rows.tolist()],
            np.float64,
        )

    def learn(rows: Mask) -> Predictor:
        partly = classes._replace(codes=np.where(rows, classes.codes, MISSING))
        return predictor(_Revision(expert, columns, features, partly).tried(start, seed, unwatched)[1])

    held_out = testing.of_classes(classes, predictor(end), learn, "certain")
    if start.errors:
        row = min(start.errors)
        place = source.place(row)
        notes.append(
            f"{expert.name} refuses {counted(len(start.errors), 'row')}, such as {place}: {start.errors[row]}"
        )
    rows = int(classes.counts().sum())
    summary = (
        f"{counted(len(kept), 'rule')} learned from {counted(rows, 'row')} of {source.name}."
        f" Errors in {classes.name}: {int((~were_right).sum()):,} before, {int((~right).sum()):,} now."
    )
    text = revision.text(kept, [summary])
    change = unified_diff(
        expert.text.splitlines(), text.splitlines(), expert.name, "revised", n=1, lineterm=""
    )
    report = [summary, *held_out.report, *held_out.details, *change]
    return Learned(text, report, notes, moved=partial(expert.moved, text), validation=held_out.validation)


def _read(source: TrainingTable, expert: Expert) -> tuple[list[Feature], list[Feature], Feature, list[str]]:
    """Every column that the model may read, those that a new rule may test, the classes, and notes."""
    heading = source.heading(expert.target.name)
    names = {found: name for name in expert.types if (found := source.find(name))}
    names |= {found: found for found in source.headings if found not in names and expert.reads(found)}
    wanted = [each for each in source.chosen() if each != heading and expert.may_test(names.get(each, each))]
    types = {each: expert.types.get(names.get(each, ""), ANY) for each in [*names, *wanted]}
    read = {
        each: column._replace(name=names.get(each, column.name))
        for each, column in zip(types, source.read(types), strict=True)
    }
    classes = read.pop(heading)
    check_classes(classes)
    features, notes = useful(source, wanted, [read[each] for each in wanted])
    if not features:
        raise CaseError(f"{source.name} has no column that a new rule could test", hint=" ".join(notes))
    notes += unlabelled(classes)
    values = classes.as_categories().values
    return list(read.values()), features, classes._replace(values=values), notes


def _proposals(features: Sequence[Feature], classes: Feature, wrong: Mask, seed: int) -> list[Rule]:
    """The widest first. A rule may also cover rows of its class that are right already."""
    candidates = Candidates(features, len(wrong))
    labelled, to_mend, random = rows_of(classes.codes != MISSING), rows_of(wrong), Random(seed)
    found = []
    for code, members in enumerate(rows_by_class(classes)):
        # It takes more evidence to overrule an expert, so each condition costs its full price.
        covering = Covering(candidates, members & to_mend, labelled & ~members, redundancy=1)
        covering.cover()
        covering.revise(random)
        for body in covering.bodies:
            width = candidates.meeting(body, covering.wanted).bit_count()
            found.append((width, Rule(tidied(candidates.conditions(body)), code)))
    return [rule for _, rule in sorted(found, key=lambda pair: -pair[0])]


class _Revision:
    def __init__(
        self, expert: Expert, columns: Sequence[Feature], features: Sequence[Feature], classes: Feature
    ) -> None:
        import polars as pl

        self._expert = expert
        self._list = RuleList(features, classes, (), 0)
        self._labelled = classes.codes != MISSING
        self._frame = pl.DataFrame([pl.Series(each.name, each.cells(), strict=False) for each in columns])

    def tried(
        self, before: Verdict, seed: int, progress: Progress
    ) -> tuple[list[Proposal], Verdict, list[str]]:
        """The rules that mend more than they spoil, the verdict with them, and notes on any dropped."""
        classes, right = self._list.target, self.are_right(before)
        proposals = _proposals(self._list.features, classes, ~right, seed)
        kept: list[Proposal] = []
        notes = []
        for done, rule in enumerate(proposals):
            progress("trying rules", done / len(proposals))
            after = self.judge([Proposal(rule), *kept])
            now_right = self.are_right(after)
            mended, spoilt = int((now_right & ~right).sum()), int((right & ~now_right).sum())
            if objection := after.objection(before):
                notes.append(f"Dropped: {self.in_one_line(rule)}. It {objection}.")
            elif mended > spoilt:
                covered = self.covers(rule)
                accuracy = percent((covered & (classes.codes == rule.outcome)).sum(), covered.sum())
                reason = f"Support {counted(int(covered.sum()), 'row')}, accuracy {accuracy}"
                kept.insert(0, Proposal(rule, f"{reason}; mends {mended:,}, spoils {spoilt:,}"))
                before, right = after, now_right
        return kept, before, notes

    def judge(self, proposals: Sequence[Proposal]) -> Verdict:
        return self._expert.judge(self.text(proposals, []), self._frame)

    def are_right(self, verdict: Verdict) -> Mask:
        """A row with no class cannot be wrong."""
        pairs = zip(verdict.answers, self._list.target.cells(), strict=True)
        return np.array([wanted is None or _agree(answer, wanted) for answer, wanted in pairs], np.bool_)

    def covers(self, rule: Rule) -> Mask:
        alone = self._list._replace(rules=[rule])
        deciders = alone.deciders(len(self._labelled), alone.features.__getitem__)
        covered: Mask = (deciders != MISSING) & self._labelled
        return covered

    def in_one_line(self, rule: Rule) -> str:
        _, *lines = rule_lines(self._list, rule, "", [], "", self._speller([rule])[0])
        return " ".join(line.strip() for line in lines)

    def text(self, proposals: Sequence[Proposal], remarks: Sequence[str]) -> str:
        """An earlier proposal overrides a later one. All override the expert where they disagree."""
        expert, values = self._expert, self._list.target.values
        if not proposals:
            return expert.text
        rules = [proposal.rule for proposal in proposals]
        speller, new_inputs = self._speller(rules)
        names = expert.fresh_names("learned", len(rules))[::-1]
        found, paragraphs = self._list._replace(rules=rules), []
        for place, (rule, reason) in enumerate(proposals):
            beaten = expert.rivals(values[rule.outcome])
            beaten += [names[p] for p in range(place + 1, len(rules)) if rule.may_contradict(rules[p])]
            paragraphs.append(rule_lines(found, rule, names[place], beaten, reason, speller))
        heading = [line for remark in remarks for line in comment(remark)]
        heading += [line for feature in new_inputs for line in asking(feature, speller)]
        declared = (each for each in map(found.features.__getitem__, found.used) if each.name in expert.types)
        heading += [line for each in declared for line in refusing(each, speller) if line not in expert.text]
        added = ["\n".join(lines) for lines in (heading, *paragraphs[::-1]) if lines]
        named = expert.with_names({values[rule.outcome] for rule in rules})
        return "\n\n".join([named.rstrip("\n"), *added]) + "\n"

    def _speller(self, rules: Sequence[Rule]) -> tuple[Speller, list[Feature]]:
        """Also the columns that these rules test and that the expert does not ask for."""
        attributes = self._expert.knowledge.attributes
        used = (self._list.features[place] for place in self._list._replace(rules=rules).used)
        new_inputs = [feature for feature in used if feature.name not in attributes]
        types = {name: attribute.type for name, attribute in attributes.items()}
        return Speller(types | dict(speller_of(new_inputs).types)), new_inputs


def _agree(answer: object, wanted: object) -> bool:
    """A column of scores that mixes kinds of value is text."""
    if isinstance(answer, str) and isinstance(wanted, str | int | float):
        return answer.casefold() == shown(wanted).casefold()
    return equal(answer, wanted)
