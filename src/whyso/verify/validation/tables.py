"""Scores a table as `score` does, and sets the answers beside the outcomes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whyso.engine.engine import Engine
from whyso.engine.scoring.assembly import NOTHING
from whyso.engine.scoring.chunks import Answered, answer
from whyso.engine.scoring.files import Progress
from whyso.engine.scoring.frames import Frames
from whyso.engine.scoring.job import Inputs, Job, columns_named
from whyso.engine.scoring.lists import Header
from whyso.engine.scoring.table_files import TableFiles
from whyso.formats.frame_file import write_frame
from whyso.formats.output import FileName
from whyso.graphical.evidence import row_likelihoods
from whyso.language.errors import CaseError, Error, counted, listed
from whyso.language.model import Measure
from whyso.language.types import EXACT_TEXT, TEXT, YES_NO, Form, Value, shown
from whyso.tables.columns import KNOWN, Column
from whyso.tables.frame_output import Output, output_of, polars_frame
from whyso.tables.readers.grid import cell_text
from whyso.tables.rows import Cases, Joinable
from whyso.tables.writers.spool import Scratch
from whyso.verify.validation.metrics import (
    NO_ANSWER,
    Codes,
    Forecasts,
    Kind,
    Numbers,
    is_binary,
    require_metrics,
)
from whyso.verify.validation.report import OddRow, Validation
from whyso.verify.validation.target import target_of

BLANK = -1
MOST_CLASSES = 200
MOST_ODD = 5
FIELDS: dict[Measure, tuple[str, Kind]] = {
    Measure.CERTAIN: ("value", "certain"),
    Measure.CHANCE: ("probability", "chance"),
    Measure.MASS: ("pignistic", "chance"),
    Measure.CERTAINTY: ("certainty", "certainty"),
    Measure.FUZZY: ("degree", "degree"),
}


def validate(
    engine: Engine,
    job: Job,
    table: object,
    lists: Sequence[Any],
    actual: str | None,
    threshold: float | None,
    output: FileName | None,
    progress: Progress | None,
) -> Validation:
    require_metrics()
    if not isinstance(table, str | os.PathLike):
        frames = Frames(job, table, lists)
        frame, validator = frames.main, Validator(engine, job, frames.headers, actual, threshold)
        validator.add(frame, np.arange(frame.size), validator.inputs.read(frame, frames.members))
        found, outputs = validator.result(frame.place)
        del outputs["line"]
        found.table = frame.like(outputs)
        return _written(found, outputs, output)
    tell = progress or (lambda stage, rows, share: None)
    files = TableFiles(engine, job, table, lists)
    validator = Validator(engine, job, files.headers, actual, threshold)
    files.expect([validator.inputs], validator.outcome_types)
    done = 0
    with Scratch() as scratch:
        for part in files.parts(scratch, len(validator.target.type.values), partial(tell, "reading")):
            validator.add(part.main, np.array(part.main.lines, np.intp), part.cases(validator.inputs))
            done += part.main.size
            tell("scoring", done, part.share)
    for note in files.notes:
        warnings.warn(note, stacklevel=3)
    found, outputs = validator.result(files.main.place)
    found.table = polars_frame(outputs)
    found.sources |= set(map(os.path.realpath, files.paths))
    return _written(found, outputs, output)


def _written(found: Validation, outputs: Mapping[str, Output], output: FileName | None) -> Validation:
    if output is not None:
        write_frame(polars_frame(outputs), output, found.sources)
    return found


class _Rows(NamedTuple):
    lines: Codes
    actual: Codes
    support: Numbers
    answered: Any
    log_evidence: Numbers


class Validator:
    """Gathers, a part of the table at a time, what the model says and what happened."""

    def __init__(
        self,
        engine: Engine,
        job: Job,
        headers: Mapping[str | None, Header],
        actual: str | None,
        threshold: float | None,
    ) -> None:
        self._engine = engine
        self.target = target = target_of(engine, job, headers[None].names, actual)
        self._field, self._kind = FIELDS[target.measure]
        self._threshold = self._checked(threshold)
        self._job = job._replace(goals=(target.goal,))
        self.inputs = Inputs(engine, self._job, target.readable, headers)
        self._judging = Job((target.goal,), {}, False, (), job.reading)
        self._judged = Inputs(target.judge, self._judging, target.headings) if target.judge else None
        self.outcome_types = self._judged.reader.types if self._judged else {target.headings[0]: target.type}
        self._values: list[Value] = list(target.type.values)
        self._places = {_key(value): place for place, value in enumerate(self._values)}
        self._own = set(self._places.values())
        """The classes that the model has."""
        self._parts: list[_Rows] = []
        self._errors: dict[int, str] = {}
        self._hints: dict[int, str] = {}
        self._lacking: dict[str, None] = {}

    def add(self, part: Joinable, lines: Codes, cases: Cases) -> None:
        answered = answer(self._engine, self._job, cases)
        self.inputs.check(answered.lacking)
        self._lacking |= dict.fromkeys(answered.lacking)
        self._errors |= {int(lines[row]): cause for row, cause in answered.errors.items()}
        self._hints |= {int(lines[row]): fault.error.problems[0].hint for row, fault in answered.faults}
        support, is_known = self._support(answered)
        logs = row_likelihoods(self._engine, cases)
        self._parts.append(_Rows(lines, self._outcomes(part), support, is_known, logs))

    def result(self, place: Callable[[int], str]) -> tuple[Validation, dict[str, Output]]:
        """With the columns of its `table`. `place` says where a line is."""
        classes, rows = self._gathered()
        has = rows.actual != BLANK
        if not has.any():
            cause = f"there are no outcomes in {columns_named(self.target.headings)}"
            raise CaseError(cause, hint="name the column that says what happened in the option actual")
        failed = [line for line in rows.lines[has].tolist() if line in self._errors]
        first_error = f"{place(failed[0])}: {self._errors[failed[0]]}" if failed else ""
        if failed and (hint := self._hints.get(failed[0])):
            first_error += f"; {hint.rstrip('.')}"
        if not rows.answered[has].any():
            needs = (
                f"it waits for {listed(self._lacking)}" if self._lacking else "see what `score` makes of them"
            )
            raise CaseError(f"the model answers {self.target.goal} in no row", hint=first_error or needs)
        self.inputs.warn(self._lacking)
        lacking = len(classes) - len(self._own) if self.target.type.values or self._kind != "certain" else 0
        every = Forecasts(
            classes, rows.actual, rows.support, rows.answered, self._kind, self._threshold, lacking
        )
        found = Validation(
            self.target.goal,
            every._replace(actual=rows.actual[has], support=rows.support[has], answered=rows.answered[has]),
        )
        found.blank, found.sources = int((~has).sum()), self._engine.knowledge.files
        found.evidence = [heading for heading, _ in self.inputs.reader.sources.values()] + list(
            self._job.lists
        )
        if found.blank:
            note = f"Left out: {counted(found.blank, 'row')} with no {listed(self.target.headings)}."
            found.notes.insert(0, f"{note} The others may not be typical.")
        if failed:
            found.notes.append(f"An error in {counted(len(failed), 'row')}. The first is at {first_error}.")
        if not (found.evidence or self._job.given):
            found.notes.append("No column is read as evidence, so every row gets the same answer.")
        outputs, logs = self._outputs(every, rows)
        order = np.argsort(logs, kind="stable")[:MOST_ODD]
        found.oddest = [OddRow(place(int(rows.lines[r])), float(logs[r])) for r in order if logs[r] < 0]
        return found, outputs

    def _outputs(self, every: Forecasts, rows: _Rows) -> tuple[dict[str, Output], Numbers]:
        """The columns of `Validation.table`, and the log-likelihood of each row with its outcome."""
        size, logs = len(rows.lines), rows.log_evidence
        labels = Column.of([*(map(shown, every.classes) if every.lacking else every.classes), None])
        outputs = {"line": Output("int64", rows.lines, None)}
        for name, codes in (("actual", rows.actual), ("predicted", every.predicted())):
            outputs[name] = output_of(labels.take(codes), TEXT if every.lacking else self.target.type, size)
        if self._kind == "chance":
            chance = np.where(rows.answered & (rows.actual != BLANK), every.chance_of_actual(), np.nan)
            outputs["chance_of_actual"] = Output("float64", chance, np.isnan(chance))
            if self.target.measure is Measure.CHANCE:
                with np.errstate(divide="ignore"):
                    logs = logs + np.log(np.where((rows.actual == BLANK) | (logs == -np.inf), 1, chance))
        if self.target.measure is Measure.CHANCE or np.nan_to_num(logs).any():
            outputs["log_likelihood"] = Output("float64", logs, np.isnan(logs))
        if self._errors:
            outputs["error"] = output_of(
                Column.of(list(map(self._errors.get, rows.lines.tolist()))), TEXT, size
            )
        return outputs, logs

    def _gathered(self) -> tuple[list[Value], _Rows]:
        """The model's own classes come first, and the rows are in the order of the table."""
        count = len(self._values)
        order = sorted(range(count), key=lambda place: place not in self._own)
        parts = [
            part._replace(
                support=np.pad(part.support, ((0, 0), (0, count - part.support.shape[1])))[:, order]
            )
            for part in self._parts
        ]
        if not parts:
            raise CaseError("the table has no rows", hint="validation needs cases below the headings")
        rows = _Rows(*map(np.concatenate, zip(*parts, strict=True)))
        rows = rows._replace(actual=np.array([*np.argsort(order), BLANK], np.intp)[rows.actual])
        by_line = np.argsort(rows.lines, kind="stable")
        return [self._values[place] for place in order], _Rows._make(each[by_line] for each in rows)

    def _checked(self, threshold: float | None) -> float | None:
        if threshold is None:
            return None
        if not is_binary(self.target.type.values) or self._kind == "certain":
            cause = f"a threshold is for an uncertain yes/no or 0/1 goal, which {self.target.goal} is not"
            raise Error(cause, hint='leave it out, or name one class in the goal, as in "grade = high"')
        lowest = -1 if self._kind == "certainty" else 0
        if not (isinstance(threshold, int | float) and lowest <= threshold <= 1):
            raise Error(f"the threshold cannot be {threshold!r}", hint=f"give a number from {lowest} to 1")
        return threshold

    def _place(self, value: Value, is_own: bool = False) -> int:
        place = self._places.setdefault(
            _key(value, bool(self.target.type.values) or self.target.type == EXACT_TEXT), len(self._values)
        )
        if place == len(self._values):
            if place >= MOST_CLASSES + len(self.target.type.values):
                cause = f"{self.target.goal} and its outcomes have over {MOST_CLASSES} different values"
                raise CaseError(cause, hint=f'validate a condition, such as "{self.target.goal} > 10"')
            self._values.append(value)
        self._own.update([place] * is_own)
        return place

    def _codes(self, column: Column, size: int, are_own: bool = False) -> Codes:
        known = np.broadcast_to(column.where(KNOWN), size)
        codes, values = column.distinct() if known.any() else (np.zeros(1, np.intp), [])
        codes, places = np.broadcast_to(codes, size), np.full(len(values) + 1, BLANK)
        for code in np.unique(codes[known]).tolist():
            places[code] = self._place(values[code], are_own)
        return np.where(known, places[codes], BLANK)

    def _outcomes(self, part: Joinable) -> Codes:
        """A cell that is none of the goal's values is a class that the model lacks."""
        if self._judged and self.target.judge:
            found = answer(self.target.judge, self._judging, self._judged.read(part))
            if found.first_fault:
                raise found.first_fault[1].at(part.place(found.first_fault[0]))
            return self._codes(found.figures[self.target.goal].get(("value", None), NOTHING), part.size)
        (heading,) = self.target.headings
        column, unread = part.column(heading, self.target.type)
        codes = self._codes(column, part.size)
        cells = part.cells(heading) if unread else []
        for row in unread:
            codes[row] = self._place(cell_text(cells[row]).strip())
        return codes

    def _support(self, part: Answered) -> tuple[Numbers, Any]:
        """A column for each class so far, and the rows that have an answer."""
        if len(part.figures) > 1:
            raise Error(
                f"{self.target.goal} has several answers in a row", hint="validate one instance of it"
            )
        figures = {
            value: column
            for (field, value), column in next(iter(part.figures.values()), {}).items()
            if field == self._field
        }
        is_known = np.full(part.size, bool(figures))
        is_known[list(part.errors)] = False
        if self._kind == "certain":
            column = figures.get(None, NOTHING)
            codes = self._codes(column, part.size, are_own=True)
            is_known &= codes != NO_ANSWER
            return (codes[:, None] == np.arange(len(self._values))).astype(np.float64), is_known
        for column in figures.values():
            is_known &= column.where(KNOWN)
        # Only chance has a figure for each of yes and no.
        if (
            (single := figures.pop(None, None))
            and self.target.type is YES_NO
            and self._field != "probability"
        ):
            yes = single.data.astype(np.float64)
            no = -yes if self._kind == "certainty" else 1 - yes
            figures = {False: Column(Form.NUMBER, no), True: Column(Form.NUMBER, yes)}
        places = {self._place(value, True): column for value, column in figures.items() if value is not None}
        support = np.zeros((part.size, len(self._values)))
        for place, column in places.items():
            support[:, place] = np.where(is_known, column.data, 0)
        return support, is_known


def _key(value: Value, is_exact: bool = True) -> tuple[bool, Value]:
    """True and 1 are equal as keys. Free text matches without regard to case."""
    return isinstance(value, bool), value.casefold() if isinstance(value, str) and not is_exact else value
