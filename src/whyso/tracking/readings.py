"""A table as consecutive steps: which column gives what, and which row is which step."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray

from whyso.engine.engine import Engine
from whyso.engine.scoring.job import MISSPELT, columns_named
from whyso.evaluate import logic
from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.language.limits import past_limit
from whyso.language.model import Attribute, Measure
from whyso.language.timeline import NOW, Timeline
from whyso.language.types import Number
from whyso.language.types.notation import Reading
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, UNKNOWN, Column
from whyso.tables.frames import Frame
from whyso.tables.readers import Table
from whyso.tables.readers.bulk import BulkChunk, Cells, bulk_chunks
from whyso.tables.readers.grid import folded
from whyso.tables.rows import NO_ROW, RowReader, heading_subject, is_input
from whyso.tracking.spacing import Spacing

STEP = Number(whole=True)
MOST_BLANK_ROWS = 1 << 16


class Part(NamedTuple):
    """Consecutive steps. Their entries are about `NOW`."""

    first: int
    batch: Batch
    lines: NDArray[np.intp] | range
    """For each step, the line of the file or the row of the frame, or `NO_ROW`."""
    cells: Sequence[Cells] = ()
    """The columns of a file, to be written again."""

    def cut(self, start: int, end: int) -> Part:
        if end - start == self.batch.size:
            return self
        rows, cells = range(start, end), [column[start:end] for column in self.cells]
        return Part(self.first + start, self.batch.take(rows), self.lines[start:end], cells)


class _Reader(RowReader):
    def __init__(
        self, engine: Engine, timeline: Timeline, headings: Sequence[str], stated: Sequence[str]
    ) -> None:
        self._engine, self._timeline = engine, timeline
        named = [at_any_step(engine, timeline, name) or name for name in stated]
        try:
            super().__init__(engine.cases, headings, {}, (), lambda _: False, named)
        except Error as error:
            raise timeline.spelt(error) from None

    def _subject(self, heading: str) -> tuple[Instance, Attribute] | None:
        with suppress(CaseError):
            if name := at_any_step(self._engine, self._timeline, heading):
                return self._reader.instance(name)
        return None


def at_any_step(engine: Engine, timeline: Timeline, text: str) -> str | None:
    """`gauge`, `gauge(T)`, `gauge(north)` or `gauge(north, T)`, as the name of an instance at `NOW`."""
    name, _, inside = text.strip().removesuffix(")").partition("(")
    found = heading_subject(engine.cases, name.strip())
    if not found or found[0].name not in timeline.places:
        return None
    attribute, place = found[1], timeline.places[found[0].name]
    arguments = [each.strip() for each in re.findall(r'(?:"[^"]*"|[^,])+', inside)]
    if len(arguments) == len(attribute.parameters):
        if arguments.pop(place).casefold() not in (
            timeline.variable.casefold(),
            attribute.parameters[place].casefold(),
        ):
            return None
    if len(arguments) != len(attribute.parameters) - 1:
        return None
    arguments.insert(place, str(NOW))
    return f"{attribute.name}({', '.join(arguments)})"


def _with_index_columns(table: Any, engine: Engine) -> Any:
    """A pandas index may number the steps, date them or name a series, as an unread column may."""
    levels = {}
    for place in range(table.index.nlevels) if is_pandas_dataframe(table) else ():
        level = table.index.get_level_values(place)
        level = level.to_timestamp() if hasattr(level, "to_timestamp") else level
        is_free = isinstance(level.name, str) and not heading_subject(engine.cases, level.name)
        if is_free and level.name not in table.columns:
            levels[level.name] = level
        elif level.dtype.kind == "M":
            levels["(index)"] = level
    # Not `assign`, whose keywords cannot include `self`.
    table = table.copy(deep=False) if levels else table
    for name, level in levels.items():
        table[name] = level
    return table


def _pandas_dates(table: Any) -> dict[str, pl.Series]:
    """Its columns of dates, in UTC. A `Frame` would give them cell by cell, which is 40 times slower."""
    columns = table.items() if is_pandas_dataframe(table) else ()
    dated = ((name, each) for name, each in columns if str(each.dtype).startswith("datetime64"))
    return {name: pl.Series(each.to_numpy("datetime64[us]")) for name, each in dated}


class Readings:
    def __init__(
        self,
        engine: Engine,
        timeline: Timeline,
        table: Any,
        given: Mapping[str, object],
        reading: Reading,
        step: str | None,
        stated: Sequence[str],
    ) -> None:
        """`table` is a file, a frame, or None for no readings at all."""
        self._engine, self._timeline = engine, timeline
        self.file: Table | None = None
        self.frame: Frame | None = None
        if isinstance(table, str | os.PathLike):
            self.file = Table(
                Path(table), {}, reading, header_names=[*timeline.places, *filter(None, [step])]
            )
            self.file.keep_empty_rows()
        elif table is not None:
            table = _with_index_columns(table, engine)
            self.frame = Frame(table, reading)
        self._dates = _pandas_dates(table)
        source = self.file or self.frame
        self.names = source.names if source else []
        self._reader = reader = _Reader(engine, timeline, self.names, stated)
        self.step = self._step_column(step)
        """The heading of the column that numbers the steps."""
        self.types = reader.types | ({self.step: STEP} if self.step else {})
        if self.file:
            self.file.expect(self.types)
        try:
            named = {at_any_step(engine, timeline, key) or key: value for key, value in given.items()}
            self.given = engine.cases.read(named)
        except Error as error:
            raise timeline.spelt(error) from None
        self._usual = [entry for entry in self.given.columns if timeline.step_of(entry) == NOW]
        self.columns = list(reader.sources)
        self.entries = list(dict.fromkeys([*reader.sources, *self._usual]))
        """What any step may give."""
        self._check_columns()

    def _step_column(self, name: str | None) -> str | None:
        names = {folded(name)} if name else {folded(self._timeline.variable), "step"}
        found = [heading for heading in self._reader.unused if folded(heading) in names]
        if name and not found:
            hint = suggestion(name, self._reader.unused) or f"its columns are {listed(self.names)}"
            raise CaseError(f'the table has no column "{name}" to number the steps', hint=hint)
        return next(iter(found), None)

    def _check_columns(self) -> None:
        reader, timeline, attributes = self._reader, self._timeline, self._engine.knowledge.attributes
        for entry in self._usual:
            if entry in reader.sources and attributes[entry.name].measure is not Measure.CERTAIN:
                cause = (
                    f'{entry.name} is given for all steps, and also by the column "{reader.headings[entry]}"'
                )
                raise CaseError(cause, hint="keep one of them")
        readable = [name for name in timeline.places if is_input(attributes[name])]
        if self.names and not (reader.sources or self.step):
            hint = (
                f"its columns are {listed(filter(None, self.names))}; a header should name {listed(readable)}"
            )
            raise CaseError("no column of the table is a reading or an input of the model", hint=hint)
        notes = []
        if reader.concluded:
            notes.append(
                f"the model gives its own values for {columns_named(reader.concluded)}, so it is not read."
                " To read it, name it in the option stated"
            )
        absent = set(readable).difference(entry.name for entry in self.entries)
        for heading in reader.unused:
            found = heading_subject(self._engine.cases, heading)
            if found and heading != self.step:
                notes.append(
                    f'the column "{heading}" is not read, as it has no step; give it once, with --given'
                )
            elif near := suggestion(heading, sorted(absent), MISSPELT):
                notes.append(f'the column "{heading}" is not read; {near}')
        for note in notes:
            warnings.warn(note, stacklevel=5)

    def check_given_within(self, steps: range) -> None:
        """Smoothing goes back from the last step, so it would miss a finding at a later one."""
        for entry in self.given.columns:
            step = self._timeline.step_of(entry)
            is_finding = self._engine.knowledge.attributes[entry.name].measure is Measure.CHANCE
            if is_finding and step is not None and step != NOW and step > steps[-1]:
                hint = f"to smooth with it, go {step - steps[-1]} more steps ahead"
                raise CaseError(f"{entry} is given, but the last step is {steps[-1]}", hint=hint)

    def place(self, line: int) -> str:
        return self.file.place(line) if self.file else f"row {line}"

    def parts(self, start: int, first: int | None, ahead: int) -> Iterator[Part]:
        """`start` is the model's first step, and `first` that of the first row if no column says."""
        if first is not None and self.step:
            raise Error(
                f'the column "{self.step}" numbers the steps already', hint="leave out the first step"
            )
        step = start if first is None else first
        self._check_first(start, step, "the first row")
        is_begun = False
        spacing = Spacing([heading for heading in self._reader.unused if self.names.count(heading) == 1])
        for source in bulk_chunks(self.file) if self.file else filter(None, [self.frame]):
            if not source.size:
                continue
            batch, faults = self._reader.entries(source, {})
            if faults:
                raise faults[min(faults)].at(source.place(min(faults)))
            if isinstance(source, BulkChunk):
                whole = Part(step, batch, np.asarray(source.lines, np.intp), source.originals)
            else:
                whole = Part(step, batch, range(1, source.size + 1))
            if self.step:
                numbers = self._numbers(source, self.step, step - 1 if is_begun else None)
                if not is_begun:
                    self._check_first(start, step := int(numbers[0]), source.place(0))
                yield from map(self._with_usual, self._spread(whole, numbers, step))
                step = int(numbers[-1]) + 1
            else:
                spacing.check(source, self._dates)
                yield self._with_usual(whole)
                step += source.size
            is_begun = True
        for offset in range(0, ahead, MOST_BLANK_ROWS):
            size = min(ahead - offset, MOST_BLANK_ROWS)
            batch = Batch(
                size, self.given.shape, dict.fromkeys(self._reader.sources, logic.BLANK[UNKNOWN]), {}
            )
            cells: list[Cells] = [[None] * size for _ in self.names] if self.file else []
            yield self._with_usual(Part(step + offset, batch, np.full(size, NO_ROW), cells))
        for note in self.file.notes if self.file else ():
            warnings.warn(note, stacklevel=5)

    def _check_first(self, start: int, step: int, place: str) -> None:
        if step < start:
            cause = f"{place} is step {step}, but the model begins at step {start}"
            raise CaseError(cause, hint="number the rows as the model does")
        self._check_gap(step - start, f"{place} is step {step:,}, so the table")

    def _check_gap(self, steps: int, subject: str) -> None:
        if steps > self._engine.limits.grounding:
            cause = f"{subject} leaves out {steps:,} steps at once"
            raise past_limit("grounding", cause, otherwise="number the steps one by one")

    def _numbers(self, source: BulkChunk | Frame, heading: str, last: int | None) -> NDArray[np.int64]:
        column, bad = source.column(heading, STEP)
        numbers = np.broadcast_to(column.data, source.size).astype(np.int64)
        gaps = np.diff(numbers, prepend=numbers[0] - 1 if last is None else last)
        is_blank = ~np.broadcast_to(column.where(KNOWN), source.size)
        for row in np.flatnonzero(is_blank | (gaps < 1))[:1].tolist():
            cause = (
                "the step is blank"
                if is_blank[row]
                else f"step {numbers[row]} comes after step {numbers[row] - gaps[row]}"
            )
            error = bad.get(row) or CaseError(cause, hint="give each row a later step than the row above")
            raise error.at(f'{source.place(row)}, column "{heading}"')
        self._check_gap(int(gaps.max()) - 1, f'the column "{heading}"')
        return numbers

    def _spread(self, whole: Part, numbers: NDArray[np.int64], step: int) -> Iterator[Part]:
        """A step that the table leaves out gets a blank row."""
        if numbers[-1] - step + 1 == len(numbers):
            yield whole._replace(first=step)
            return
        lines = np.asarray(whole.lines)
        for low in range(step, int(numbers[-1]) + 1, MOST_BLANK_ROWS):
            steps = np.arange(low, min(low + MOST_BLANK_ROWS, numbers[-1] + 1))
            rows = numbers.searchsorted(steps)
            has_row = numbers[rows] == steps
            columns = {
                entry: logic.select(has_row, column.take(rows), logic.BLANK[UNKNOWN])
                for entry, column in whole.batch.columns.items()
            }
            weights = {
                entry: np.where(has_row[:, None], each[rows], np.nan)
                for entry, each in whole.batch.weights.items()
            }
            picks = [row if has else None for row, has in zip(rows.tolist(), has_row.tolist(), strict=True)]
            cells = [
                [None if row is None else each[row] for row in picks]
                if isinstance(each, list)
                else each.gather(pl.Series(picks, dtype=pl.Int64))
                for each in whole.cells
            ]
            batch = Batch(len(steps), whole.batch.shape, columns, weights)
            yield Part(low, batch, np.where(has_row, lines[rows], NO_ROW), cells)

    def _with_usual(self, part: Part) -> Part:
        """What is given for all steps fills the blanks of its column."""
        size, _, columns, weights, _ = part.batch
        columns, weights = dict(columns), dict(weights)
        for entry in self._usual:
            own: Column | None = columns.get(entry)
            usual = self.given.columns[entry]
            columns[entry] = logic.select(own.where(KNOWN), own, usual) if own else usual
            if entry in self.given.weights:
                weights[entry] = np.repeat(self.given.weights[entry], size, 0)
        return part._replace(
            batch=Batch(size, self.given.shape._replace(stated=tuple(columns)), columns, weights)
        )
