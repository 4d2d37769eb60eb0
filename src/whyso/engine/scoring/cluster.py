"""Scoring on Dask. A worker is sent the knowledge, and compiles the same plans for itself."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

from whyso.engine.engine import Engine
from whyso.engine.scoring.chunks import Answered, answer
from whyso.engine.scoring.job import TOP_ROWS, Inputs, Job
from whyso.engine.scoring.layout import Layout
from whyso.language.errors import Error
from whyso.language.extras import import_extra
from whyso.tables.conventions import Evidence
from whyso.tables.frames import Frame
from whyso.tables.rows import Cases

Label = TypeVar("Label")

SECONDS_TO_CONNECT = 10
CHUNKS_PER_THREAD = 2
MOST_WAITING_CHUNKS = 32


class Order:
    """All that a worker needs besides the rows. Dask would search a tuple for tasks of its own."""

    def __init__(self, engine: Engine, job: Job) -> None:
        self.job = job
        self._model: bytes = _dask("cloudpickle").dumps((engine.knowledge, engine.limits))

    @property
    def engine(self) -> Engine:
        return _engine(self._model)


@lru_cache(maxsize=2)
def _engine(model: bytes) -> Engine:
    return Engine(*pickle.loads(model))


def _dask(module: str) -> Any:
    return import_extra("cluster", "scoring on a cluster", module)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    distributed = _dask("distributed")
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
        raise Error(f"cannot reach a Dask scheduler at {address}: {error}", hint=hint) from None
    with client:
        _check_workers(client, address)
        try:
            yield client
        except distributed.KilledWorker:
            cause = f"several workers at {address} died on the same rows"
            raise Error(cause, hint="see their logs; they may need more memory") from None
        except distributed.CancelledError:
            raise Error(f"lost the Dask scheduler at {address}", hint="start it again, and rerun") from None


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
    except TimeoutError:
        raise Error(f"the cluster at {address} has no workers", hint=f"run: dask worker {address}") from None
    own = version("whyso")
    for worker, found in client.run(version, "whyso", on_error="return").items():
        if not isinstance(found, OSError) and found != own:
            hint = "install it there from the same wheel or commit as here, with the cluster extra"
            raise Error(f"the worker at {worker} does not have whyso {own}", hint=hint)


def answer_on(
    client: Any, engine: Engine, job: Job, chunks: Iterable[tuple[Label, Cases]]
) -> Generator[tuple[Label, Answered], None, None]:
    """The answers in order, with only a few chunks under way at a time."""
    # As arguments the model and the rows stay with the scheduler, which can then make up for a lost worker.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        order = client.submit(pickle.loads, _dask("cloudpickle").dumps(Order(engine, job)), pure=False)
        window = min(CHUNKS_PER_THREAD * max(sum(client.nthreads().values()), 1), MOST_WAITING_CHUNKS)
        waiting: deque[tuple[Label, Any]] = deque()
        for label, cases in chunks:
            waiting.append((label, client.submit(_answer_cases, order, pickle.dumps(cases), pure=False)))
            if len(waiting) > window:
                label, future = waiting.popleft()
                yield label, future.result()
        for label, future in waiting:
            yield label, future.result()


def _answer_cases(order: Order, cases: bytes) -> Answered:
    return answer(order.engine, order.job, pickle.loads(cases))


class Partition(NamedTuple):
    rows: Any
    """The pandas frame without its columns, for the sake of its index."""
    answers: Answered


def score_partitions(engine: Engine, job: Job, table: Any) -> Any:
    """The answers are worked out at once and kept on the workers, since the columns depend on them all."""
    dask = _dask("dask")
    blank = Frame(table._meta, job.reading)
    first = cache(lambda: Frame(table.partitions[0].compute()))
    job = job.for_columns(engine, blank.names, lambda name: first().cells(name, TOP_ROWS))
    inputs = Inputs(engine, job, blank.names)
    order, partitions = dask.delayed(Order(engine, job)), table.to_delayed()
    evidence = {
        name: Evidence() for name, type in inputs.reader.types.items() if blank.may_need_survey(name, type)
    }
    if evidence:
        for found in dask.compute(
            *(dask.delayed(_survey)(order, part, list(evidence)) for part in partitions)
        ):
            for name in evidence:
                evidence[name].add(found[name])
    parts = dask.persist(*(dask.delayed(_answer_partition)(order, p, evidence) for p in partitions))
    layout, lacking, rows = Layout(job), dict[str, None](), 0
    for outline, own in dask.compute(*(dask.delayed(_outline)(order, part) for part in parts)):
        inputs.check(outline.lacking)
        outline.raise_fault(rows)
        layout.merge(own)
        lacking |= dict.fromkeys(outline.lacking)
        rows += outline.size
    inputs.warn(lacking)
    meta = _laid_out(Partition(table._meta, Answered(0, {}, {}, {}, None, [])), layout)
    shared = dask.delayed(layout)
    # Dask would turn a column of Python's own huge whole numbers into text.
    with dask.config.set({"dataframe.convert-string": False}):
        frames = [dask.delayed(_laid_out)(part, shared) for part in parts]
        divisions = table.divisions if table.known_divisions else None
        return _dask("dask.dataframe").from_delayed(frames, meta, divisions)


def _survey(order: Order, partition: Any, names: list[str]) -> dict[str, Evidence]:
    frame = Frame(partition, order.job.reading)
    types = Inputs(order.engine, order.job, frame.names).reader.types
    return {name: frame.survey(name, types[name]) for name in names}


def _answer_partition(order: Order, partition: Any, evidence: dict[str, Evidence]) -> Partition:
    frame = Frame(partition, order.job.reading, evidence)
    cases = Inputs(order.engine, order.job, frame.names).read(frame)
    return Partition(partition[[]], answer(order.engine, order.job, cases))


def _outline(order: Order, part: Partition) -> tuple[Answered, Layout]:
    return part.answers._replace(figures={}, errors={}), Layout(order.job).show(part.answers)


def _laid_out(part: Partition, layout: Layout) -> Any:
    return Frame(part.rows).like(layout.outputs(part.answers))
