"""Scores a table with both models, and with those in between to find which change alters which row."""

from __future__ import annotations

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from whyso.engine.engine import Engine
from whyso.engine.scoring.chunks import Answered, Subject, answer
from whyso.engine.scoring.files import FileScoring, Progress
from whyso.engine.scoring.frames import Frames
from whyso.engine.scoring.job import Inputs, Job
from whyso.engine.scoring.layout import Layout, error_column
from whyso.engine.scoring.lists import Header
from whyso.engine.scoring.table_files import Part, TableFiles
from whyso.evaluate import arithmetic, logic
from whyso.evaluate.answers import Figure
from whyso.formats.output import FileName, refuse_source
from whyso.ground.backward.goals import measure_of
from whyso.language.builtins import BUILTINS
from whyso.language.checks.quantities import is_quantity
from whyso.language.errors import CaseError, Error
from whyso.language.figures import PLAIN
from whyso.language.model import Goal, Measure
from whyso.language.types import NUMBER, TEXT, Form
from whyso.tables.columns import KNOWN, NO_VALUE, UNKNOWN, Column, Mask
from whyso.tables.readers.grid import cell_text
from whyso.tables.rows import Cases, Rows
from whyso.tables.shuffle import Numbered, numbered
from whyso.tables.writers.spool import Scratch
from whyso.verify.diff.changes import Changes
from whyso.verify.diff.effects import ExampleRow, cause_text
from whyso.verify.diff.impact import Impact
from whyso.verify.diff.pair import SIDES, Pair
from whyso.verify.diff.series import Series, all_series, column_of
from whyso.verify.diff.tallies import Tally, causes_in

VALUE: Figure = "value", None


class Model(NamedTuple):
    engine: Engine
    job: Job


def _measure_text(goal: Goal, engine: Engine) -> str:
    if is_quantity(engine.knowledge.attributes, goal.expression):
        return "a continuous distribution"
    return str(measure_of(goal.expression, engine.knowledge))


class Comparison:
    """Compares the two models' answers on each part of a table in turn, and adds up the changes."""

    def __init__(self, pair: Pair, job: Job, join: Callable[[Job, Engine], Job]) -> None:
        goals = (engine.goals(pair.goals).goals for engine in pair.engines)
        for both in zip(*goals, strict=True):
            old, new = map(_measure_text, both, pair.engines)
            if old != new:
                cause = f"the measure of {both[0].text} is {old} in the old model and {new} in the new"
                raise Error(cause, hint="compare a goal that is a plain number in both")
        self.pair, self._changes = pair, Changes(pair)
        self._job, self._join = job, join
        self.models = [self._model(engine) for engine in pair.engines]
        self._between = cache(lambda made: self._model(self._changes.between(made)))
        self._tallies: dict[str, Tally] = {}
        self._rows = self._changed = self._unanswered = 0
        self._first_error = ""
        self._lacking: list[dict[str, None]] = [{}, {}]

    @property
    def job(self) -> Job:
        """The new model's. It has no goals if none was named, so that the table's columns decide them."""
        job = self.models[1].job
        return job if self.pair.has_named_goals else job._replace(goals=())

    def narrowed(self, goals: Sequence[str]) -> Comparison:
        """To the goals that `job` came to have. Left as goals, a network's findings would not be read."""
        kept = tuple(goal for goal in self.pair.goals if goal in goals or not goals)
        if not kept:
            cause = "there is nothing to compare: the table has a column for all that both models conclude"
            raise CaseError(cause, hint="name a goal (--goal on the command line)")
        if kept == self.pair.goals:
            return self
        return Comparison(Pair(*self.pair.engines, kept), self._job._replace(goals=kept), self._join)

    def layout(self) -> Layout:
        return Layout(self.models[1].job._replace(keeps_errors=False))

    def _model(self, engine: Engine) -> Model:
        """A model's job leaves out the given and stated names that only the other model has."""

        def is_for(engine: Engine, name: str) -> bool:
            try:
                return bool(engine.cases.instance(name))
            except CaseError:
                return False

        def is_kept(name: str) -> bool:
            return is_for(engine, name) or not any(is_for(each, name) for each in self.pair.engines)

        given = {name: entry for name, entry in self._job.given.items() if is_kept(name)}
        job = self._job._replace(given=given, stated=tuple(filter(is_kept, self._job.stated)))
        return Model(engine, self._join(job, engine))

    def readers(self, headers: Mapping[str | None, Header]) -> list[Inputs]:
        """For the old and the new model; and then for those in between, with the old inputs and the new."""
        ends = (
            [frozenset(), frozenset(range(len(self._changes.edits)))] if len(self._changes.edits) > 1 else []
        )
        models = [*self.models, *map(self._between, ends)]
        self._inputs = [Inputs(*model, headers[None].names, headers) for model in models]
        self._first_heading = headers[self.models[1].job.per].names[0]
        return self._inputs

    def add(self, read: Callable[[int], Cases], rows: Any, lines: Sequence[int]) -> tuple[Mask, Answered]:
        """`read` gives the cases for one of the `readers`. The result is which rows change, and how."""
        read = cache(read)
        parts = [answer(*model, read(side)) for side, model in enumerate(self.models)]
        for inputs, part, lacking in zip(self._inputs, parts, self._lacking, strict=False):
            inputs.check(part.lacking)
            lacking.update(dict.fromkeys(part.lacking))
        old, new = parts
        series = list(all_series(old, new))
        changed = np.zeros(old.size, np.bool_)
        changed[list(old.errors.keys() ^ new.errors.keys())] = True
        changed |= logic.anywhere(each.changed for each in series)
        causes = self._causes(series, read) if changed.any() else [np.zeros(old.size, np.intp)] * len(series)

        def example(each: Series, row: int) -> ExampleRow:
            key = cell_text(rows.held(self._first_heading)[row])
            key += f", {each.key.subject}" * (each.key.subject not in self.pair.goals)
            words = (part.errors.get(row) for part in parts)
            pairs = zip(words, (each.old, each.new), strict=True)
            shown = (f"error: {error}" if error else each.text_at(column, row) for error, column in pairs)
            return ExampleRow(int(lines[row]), rows.place(row), key, *shown)

        for each, own in zip(series, causes, strict=True):
            self._tally(each).add(each, own, example)
        self._count(series, changed, old, rows)
        return changed, self._columns(
            series, np.bitwise_or.reduce(causes, initial=0) * changed, changed, parts
        )

    def _causes(self, series: list[Series], read: Callable[[int], Cases]) -> list[Rows]:
        """A change bears on an answer if making it alone alters the old one, or undoing it the new one."""
        every = frozenset(range(len(self._changes.edits)))
        if len(every) <= 1:
            return [each.changed * np.intp(len(every)) for each in series]
        trials: dict[frozenset[int], list[tuple[int, int]]] = {}
        for place in every:
            trials.setdefault(frozenset([place]), []).append((place, 0))
            trials.setdefault(every - {place}, []).append((place, 1))
        causes = [np.zeros(each.size, np.intp) for each in series]
        for made, uses in trials.items():
            try:
                part = answer(*self._between(made), read(2 + self._changes.has_new_inputs(made)))
            except Error:
                # Without the other changes the rules may run in a circle, so every answer needs these.
                part = None
            for each, own in zip(series, causes, strict=True):
                for place, side in uses:
                    column = part and column_of(part, each.key, each.subject)
                    moved = not column or each.differ((each.old, each.new)[side], column)
                    own |= (each.changed & moved).astype(np.intp) << place
        return causes

    def _tally(self, series: Series) -> Tally:
        """The instances of a goal with variables share one."""
        goal = self.pair.new.goals(self.pair.goals).goals[series.subject.rank[0]]
        name = series.key.name.replace(series.key.subject, goal.text, 1)
        if name not in self._tallies:
            attribute = self.pair.new.knowledge.attributes.get(getattr(goal.expression, "name", ""))
            style = attribute.style if attribute and series.key.figure == VALUE else PLAIN
            self._tallies[name] = Tally(name, style, self._changes.edits)
        return self._tallies[name]

    def _count(self, series: list[Series], changed: Mask, old: Answered, rows: Any) -> None:
        failed = [row for row in sorted(old.errors) if not changed[row]]
        waits = logic.anywhere(each.old.where(UNKNOWN) for each in series)
        unanswered = np.broadcast_to(waits, old.size) & ~changed
        unanswered[failed] = True
        if failed and not self._first_error:
            self._first_error = f"At {rows.place(failed[0])}: {old.errors[failed[0]]}"
        self._rows += old.size
        self._changed += int(changed.sum())
        self._unanswered += int(unanswered.sum())

    def _columns(self, series: list[Series], causes: Rows, changed: Mask, parts: list[Answered]) -> Answered:
        """`GOAL_old`, `GOAL_new` and `GOAL_change` for each answer, then the cause and the errors."""
        found: dict[str, tuple[Subject, Column]] = {}
        for each in series:
            name, subject = each.key.name, each.subject
            types = each.types if subject.measure is Measure.CERTAIN else [NUMBER, NUMBER]
            columns = list(zip(SIDES, types, (each.old, each.new), strict=True))
            if all(declared.base is NUMBER for declared in types):
                less = arithmetic.apply(BUILTINS["negative"], [each.old])
                columns.append(("change", NUMBER, arithmetic.apply(BUILTINS["+"], [each.new, less])))
            for place, (suffix, declared, column) in enumerate(columns):
                rank = (subject.rank[0], subject.rank[1:], name, place)
                found[f"{name}_{suffix}"] = Subject(rank, declared.base, Measure.CERTAIN), column
        masks, codes = np.unique(np.broadcast_to(causes, len(changed)), return_inverse=True)
        labels = [cause_text(causes_in(mask, self._changes.edits)) for mask in masks.tolist()] or [""]
        texts = {
            "cause": Column(Form.CODED, codes, np.where(changed, KNOWN, NO_VALUE).astype(np.uint8), labels)
        }
        texts |= {f"error_{side}": error_column(part) for side, part in zip(SIDES, parts, strict=True)}
        for place, (name, column) in enumerate(texts.items(), len(self.pair.goals)):
            found[name] = Subject((place,), TEXT, Measure.CERTAIN), column
        subjects = {name: subject for name, (subject, _) in found.items()}
        return Answered(len(changed), subjects, {n: {VALUE: c} for n, (_, c) in found.items()}, {}, None, [])

    def impact(self, table: Any = None, paths: Sequence[FileName] = ()) -> Impact:
        for inputs, lacking in zip(self._inputs, self._lacking, strict=False):
            inputs.warn(lacking)
        goals = tuple(tally.impact() for tally in self._tallies.values())
        files = {
            *self.pair.old.knowledge.files,
            *self.pair.new.knowledge.files,
            *map(os.path.realpath, paths),
        }
        counts = self._rows, self._changed, self._unanswered
        return Impact(*counts, goals, tuple(self._changes.edits), self._first_error, table, frozenset(files))


def impact_on(
    comparison: Comparison,
    table: object,
    lists: Sequence[Any],
    output: FileName | None,
    progress: Progress | None,
) -> Impact:
    if isinstance(table, str | os.PathLike):
        return FileComparison(comparison, table, progress, lists).compare(output)
    if output is not None:
        raise Error("output is for a table file", hint="for a data frame, read the result's .table")
    return _on_frame(comparison, table, lists)


def _on_frame(comparison: Comparison, table: object, lists: Sequence[object]) -> Impact:
    job = comparison.job
    frames = Frames(job, table, lists)
    comparison = comparison.narrowed(
        job.for_columns(comparison.pair.new, frames.main.names, frames.top).goals
    )
    readers, rows = comparison.readers(frames.headers), frames.answered
    lines = range(1, rows.size + 1)
    _, part = comparison.add(lambda place: readers[place].read(frames.main, frames.members), rows, lines)
    return comparison.impact(rows.like(comparison.layout().show(part).outputs(part)))


class FileComparison(FileScoring):
    """What it writes is the rows that change."""

    def __init__(
        self, comparison: Comparison, path: FileName, progress: Progress | None, lists: Sequence[FileName]
    ) -> None:
        super().__init__(comparison.pair.new, comparison.job, path, progress, lists)
        self._comparison = comparison = comparison.narrowed(self._job.goals)
        (old, new), self._layout = comparison.models, comparison.layout()
        self._job = new.job
        self._readers = comparison.readers(self._files.headers)
        # A column is parsed by one type, so the old model reads the files again if it has another.
        self._again = TableFiles(*old, path, lists) if comparison.pair.retyped else None
        if self._again:
            self._again.expect(self._readers[::2])
        self._files.expect(self._readers[1::2] if self._again else self._readers)

    def compare(self, output: FileName | None) -> Impact:
        if output is None:
            with Scratch() as scratch:
                deque(self._answered(None, scratch), maxlen=0)
            for note in self._files.notes:
                warnings.warn(note, stacklevel=3)
        else:
            refuse_source(output, self._comparison.pair.old.knowledge.files)
            self.write(output, None, True)
        return self._comparison.impact(paths=self._files.paths)

    def _answered(self, cluster: str | None, scratch: Scratch) -> Iterator[tuple[Numbered, Answered]]:
        width, done = 4 * len(self._job.goals) + 3, 0
        parts = self._files.parts(scratch, width, partial(self._progress, "reading"))
        again = self._again.parts(scratch, width, lambda *_: None) if self._again else None
        for part in parts:
            by_side = next(again) if again else part, part
            rows = part.members[self._job.per] if self._job.per else part.main

            def read(place: int, by_side: Sequence[Part] = by_side) -> Cases:
                return by_side[place % 2].cases(self._readers[place])

            changed, found = self._comparison.add(read, rows, rows.lines)
            kept = np.flatnonzero(changed)
            figures = {key: {VALUE: own[VALUE].take(kept)} for key, own in found.figures.items()}
            yield numbered(rows).take(kept), found._replace(size=len(kept), figures=figures)
            done += found.size
            self._progress("scoring", done, part.share)
