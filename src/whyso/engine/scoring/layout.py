"""The answer columns of a whole table, whose parts may each have values and instances of their own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from whyso.engine.readings import reader_of
from whyso.engine.scoring.assembly import NOTHING
from whyso.engine.scoring.chunks import ERROR, Answered, Subject
from whyso.engine.scoring.job import Job
from whyso.evaluate import logic
from whyso.evaluate.answers import Figure
from whyso.language.errors import Error
from whyso.language.model import Measure
from whyso.language.types import NUMBER, TEXT, Form, Type, Value
from whyso.tables.columns import KNOWN, NO_VALUE, Column
from whyso.tables.frame_output import Output, output_of, samples_of, widest

ERROR_COLUMN = "error"


class Layout:
    """Show it every part before asking for the columns of any."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._subjects: dict[str, Subject] = {}
        self._values: dict[str, list[Value]] = {}
        """Those that settle the dtype of a certain goal, or that have a column each under another measure."""
        self._estimated: set[str] = set()
        """The subjects that have an error in some row."""

    def show(self, part: Answered) -> Layout:
        for key, subject in part.subjects.items():
            figures = part.figures[key]
            if subject.measure is Measure.CERTAIN:
                values = samples_of(
                    _without_failed_rows(figures.get(("value", None), NOTHING), part), subject.type
                )
            else:
                values = [value for _, value in figures if value is not None]
            self._add(key, subject, values)
            if any(field.endswith(ERROR) for field, _ in figures):
                self._estimated.add(key)
        return self

    def merge(self, other: Layout) -> None:
        self._estimated |= other._estimated
        for key, subject in other._subjects.items():
            self._add(key, subject, other._values[key])

    @property
    def subjects(self) -> list[str]:
        return list(self._subjects)

    @property
    def names(self) -> list[str]:
        return [*self._columns(), *[ERROR_COLUMN] * self._job.keeps_errors]

    @property
    def types(self) -> dict[str, Type]:
        return {name: declared for name, (_, _, declared) in self._columns().items()}

    def outputs(self, part: Answered) -> dict[str, Output]:
        outputs = {}
        for name, (key, figure, declared) in self._columns().items():
            column = _without_failed_rows(self._subjects[key].column(part.figures.get(key, {}), figure), part)
            samples = self._values[key] if figure[0] == "value" else []
            outputs[name] = output_of(column, declared, part.size, samples)
        if self._job.keeps_errors:
            outputs[ERROR_COLUMN] = output_of(error_column(part), TEXT, part.size)
        return outputs

    def _add(self, key: str, subject: Subject, values: list[Value]) -> None:
        self._subjects[key] = subject
        values = [*self._values.get(key, ()), *values]
        self._values[key] = widest(values) if subject.measure is Measure.CERTAIN else list(set(values))

    def _columns(self) -> dict[str, tuple[str, Figure, Type]]:
        columns = {}
        for key in sorted(self._subjects, key=lambda key: self._subjects[key].rank):
            for name, figure, declared in self._columns_of(key):
                if name in columns or (name == ERROR_COLUMN and self._job.keeps_errors):
                    raise Error(f'two columns would be named "{name}"', hint=f"write that goal as ({name})")
                columns[name] = key, figure, declared
        return columns

    def _columns_of(self, key: str) -> Iterator[tuple[str, Figure, Type]]:
        subject = self._subjects[key]
        for name, figure in reader_of(subject).layout(key, subject.type, self._values[key]).items():
            yield name, figure, subject.type if subject.measure is Measure.CERTAIN else NUMBER
            if key in self._estimated:
                yield name + ERROR, (figure[0] + ERROR, figure[1]), NUMBER
        for detail in self._job.details:
            yield f"{key}_{detail}", (detail, None), TEXT


def _without_failed_rows(column: Column, part: Answered) -> Column:
    """A row at fault has no answers."""
    if not part.errors:
        return column
    failed = np.zeros(part.size, np.bool_)
    failed[list(part.errors)] = True
    return logic.select(failed, NOTHING, column)


def error_column(part: Answered) -> Column:
    codes, state = np.zeros(part.size, np.intp), np.full(part.size, NO_VALUE, np.uint8)
    rows = list(part.errors)
    codes[rows], state[rows] = np.arange(len(rows)), KNOWN
    return Column(Form.CODED, codes, state, list(part.errors.values()) or [""])
