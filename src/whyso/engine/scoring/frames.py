"""Scores a data frame."""

from __future__ import annotations

from typing import Any

from narwhals.dependencies import is_dask_dataframe

from whyso.engine.engine import Engine
from whyso.engine.scoring.chunks import answer
from whyso.engine.scoring.job import TOP_ROWS, Inputs, Job
from whyso.engine.scoring.layout import Layout
from whyso.tables.frames import Frame


def score_frame(engine: Engine, job: Job, table: object) -> Any:
    if is_dask_dataframe(table):
        from whyso.engine.scoring.cluster import score_partitions

        return score_partitions(engine, job, table)
    frame = Frame(table, job.reading)
    job = job.for_columns(engine, frame.names, lambda name: frame.cells(name, TOP_ROWS))
    inputs = Inputs(engine, job, frame.names)
    part = answer(engine, job, inputs.read(frame))
    inputs.check(part.lacking)
    part.raise_fault(rows_before=0)
    inputs.warn(part.lacking)
    return frame.like(Layout(job).show(part).outputs(part))
