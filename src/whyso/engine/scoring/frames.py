"""Scores a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from narwhals.dependencies import is_dask_dataframe

from whyso.engine.engine import Engine
from whyso.engine.scoring.chunks import answer
from whyso.engine.scoring.job import TOP_ROWS, Inputs, Job
from whyso.engine.scoring.layout import Layout
from whyso.engine.scoring.lists import Header
from whyso.language.errors import Error
from whyso.tables.frames import Frame


class Frames:
    """The main frame of a job, and one for each of its lists."""

    def __init__(self, job: Job, table: object, lists: Sequence[object]) -> None:
        self.main = Frame(table, job.reading)
        self.members = {n: Frame(t, job.reading, list_name=n) for n, t in zip(job.lists, lists, strict=True)}
        self.answered = self.members[job.per] if job.per else self.main
        """The one whose rows get answers."""
        named = [(None, self.main), *self.members.items()]
        self.headers = {name: Header(each.title, each.names) for name, each in named}

    def top(self, name: str) -> Sequence[object]:
        return self.main.cells(name, TOP_ROWS)


def score_frame(engine: Engine, job: Job, table: object, lists: Sequence[object] = ()) -> Any:
    """`lists` are the tables of the job's lists."""
    if any(map(is_dask_dataframe, (table, *lists))):
        if lists:
            hint = "call .compute() on them, or save them and use score_file, which takes a cluster"
            raise Error("Dask frames cannot be joined with tables of members", hint=hint)
        from whyso.engine.scoring.cluster import score_partitions

        return score_partitions(engine, job, table)
    frames = Frames(job, table, lists)
    job = job.for_columns(engine, frames.main.names, frames.top)
    inputs = Inputs(engine, job, frames.main.names, frames.headers)
    part = answer(engine, job, inputs.read(frames.main, frames.members))
    inputs.check(part.lacking)
    part.raise_fault(rows_before=0)
    inputs.warn(part.lacking)
    return frames.answered.like(Layout(job).show(part).outputs(part))
