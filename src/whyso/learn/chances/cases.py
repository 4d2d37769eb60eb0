"""A table, or a ProbLog file of evidence, as batches of cases in the model's own terms."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.engine.engine import Engine
from whyso.formats.loader import suffix_of
from whyso.formats.problog.marks import read_examples
from whyso.language.errors import CaseError, listed, suggestion
from whyso.language.model import Measure
from whyso.language.source import Source as Text
from whyso.language.types.notation import NO_OPTIONS
from whyso.language.values import Instance
from whyso.learn.learned import unwatched
from whyso.learn.training_table import Blanked, Markers, TableOptions
from whyso.tables import files
from whyso.tables.batch import Batch, Shape
from whyso.tables.columns import Column
from whyso.tables.compound_cells import Source
from whyso.tables.frames import Frame
from whyso.tables.readers import Table
from whyso.tables.readers.bulk import bulk_chunks
from whyso.tables.readers.grid import folded
from whyso.tables.rows import RowReader, heading_subject

# Examples share one grounding unless it would be this many times larger than that of a usual one.
MOST_SPARSE = 4


class Part(NamedTuple):
    batch: Batch
    place: Callable[[int], str]
    """Where a row of the batch came from."""

    def take(self, rows: NDArray[np.intp]) -> Part:
        return _part(self.batch.take(rows), rows.tolist(), self.place)


def read_cases(table: object, engine: Engine, options: TableOptions, notes: list[str]) -> Iterator[Part]:
    reading = options.get("reading", NO_OPTIONS)
    if not isinstance(table, str | os.PathLike):
        frame = Frame(table, reading)
        reader = _reader(frame.names, engine, options, notes)
        yield from _parts(reader, frame, lambda row: f"row {row + 1}", options)
    elif re.fullmatch(r"\.(pl|ev)", suffix_of(os.fspath(table))):
        yield from _examples(Path(table), engine)
    else:
        file = Table(Path(table), {}, reading, header_names=list(engine.knowledge.attributes))
        reader = _reader(file.names, engine, options, notes)
        file.expect(reader.types)
        for chunk in bulk_chunks(file):
            lines = chunk.lines
            yield from _parts(reader, chunk, lambda row: file.place(lines[row]), options)  # noqa: B023
            (options.get("progress") or unwatched)("reading", min(lines[-1] / max(file.grid.last_line, 1), 1))
        notes += file.notes


def _reader(headings: Sequence[str], engine: Engine, options: TableOptions, notes: list[str]) -> RowReader:
    chosen = options.get("features")
    for name in chosen or ():
        if folded(name) not in map(folded, headings):
            hint = suggestion(name, headings) or f"its columns are {listed(headings)}"
            raise CaseError(f'the table has no column "{name}"', hint=hint)
    wanted = set(map(folded, headings if chosen is None else chosen))
    used = [heading for heading in headings if heading.strip() and folded(heading) in wanted]
    # Whatever depends on chance is an observation, and may be the only trace of a hidden cause.
    stated = [
        heading
        for heading in used
        if (found := heading_subject(engine.cases, heading))
        if chosen or (found[1].measure is Measure.CHANCE and not found[1].is_decision)
    ]
    reader = RowReader(engine.cases, used, {}, (), lambda _: False, stated)
    given = {instance.name for instance in reader.sources}
    others = [name for name in engine.knowledge.attributes if name not in given]
    if not given:
        raise CaseError(
            "no column of the table is in the model", hint=f"a heading should name {listed(others)}"
        )
    if reader.unused:
        near = next(filter(None, (suggestion(name, others, 0.75) for name in reader.unused)), "")
        notes.append(f"Left out, as not in the model: {listed(reader.unused)}{f'; {near}' if near else '.'}")
    if reader.concluded:
        notes.append(
            f"Left out, as the model concludes them: {listed(reader.concluded)}."
            " A column that is named among the features overrides the model."
        )
    return reader


def _parts(reader: RowReader, rows: Source, place: Callable[[int], str], options: TableOptions) -> list[Part]:
    markers = Markers(options.get("missing") or ())
    cases = reader.read(Blanked(rows, markers) if markers else rows)
    if cases.faults:
        raise cases.faults[min(cases.faults)].at(place(min(cases.faults)))
    return [_part(batch, own.tolist(), place) for batch, own in cases.batches]


def _part(batch: Batch, rows: Sequence[int], place: Callable[[int], str]) -> Part:
    return Part(batch, lambda row: place(rows[row]))


def _examples(path: Path, engine: Engine) -> Iterator[Part]:
    logic = engine.knowledge.logic
    if logic is None:
        raise CaseError(f"{path} is evidence for a ProbLog program", hint="give a table for this model")
    examples = read_examples(Text(str(path), files.read_text(path, engine.limits)), logic)
    every = {instance for _, findings in examples for instance in findings}
    is_dense = len(every) * len(examples) <= MOST_SPARSE * sum(len(findings) for _, findings in examples)
    groups: dict[frozenset[Instance], list[int]] = {}
    for number, (_, findings) in enumerate(examples):
        groups.setdefault(frozenset(() if is_dense else findings), []).append(number)
    for group in groups.values():
        stated = tuple({instance: None for number in group for instance in examples[number][1]})
        columns = {each: Column.of([examples[number][1].get(each) for number in group]) for each in stated}
        yield _part(Batch(len(group), Shape(stated), columns, {}), group, lambda n: examples[n][0].place)
