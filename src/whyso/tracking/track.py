"""The answers for every step of a table, to be read, saved, plotted or explained."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from functools import cached_property, partial, reduce
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast
from weakref import finalize

import numpy as np
import polars as pl
from narwhals import Implementation

from whyso.engine.engine import Engine
from whyso.explain.tree import Explanation
from whyso.formats.output import atomic_output
from whyso.language.errors import Error, listed, suggestion
from whyso.language.types import Number
from whyso.language.types.notation import NO_OPTIONS, Reading, checked
from whyso.tables.frame_output import BUILDERS, Output, cells_in_full, polars_frame
from whyso.tables.readers.bulk import Cells
from whyso.tables.writers import Field, writer_for
from whyso.tables.writers.fields import types_in
from whyso.tables.writers.spool import Scratch
from whyso.tracking.answers import Answers, Layout, joined
from whyso.tracking.goals import goals_of, timeline_of
from whyso.tracking.readings import Readings
from whyso.tracking.tracker import BlankReading, Leg, Tracker

if TYPE_CHECKING:
    from whyso.pictures.picture import Picture

# Smoothing fills at most a sixteenth of the limit of memory with floats from the forward pass.
KEPT_CELLS_PER_MB = 2**20 // 8 // 16
# What a `Leg` takes besides its rows, counted in rows.
LEG_ROWS = 100


class _MemoryStore:
    """The `put` and `get` of a `Scratch` file, in memory."""

    def __init__(self) -> None:
        self._items: list[Any] = []

    def put(self, item: object) -> int:
        self._items.append(item)
        return len(self._items) - 1

    def get(self, place: int) -> Any:
        return self._items[place]


class Track:
    """The answers at every step in time, from `KnowledgeBase.track`.

    The answers for a file wait in a temporary file, so that its length costs no memory.
    """

    def __init__(
        self,
        engine: Engine,
        table: Any,
        texts: Sequence[str],
        given: Mapping[str, object],
        smooth: bool,
        ahead: int,
        step: str | None,
        first: int | None,
        reading: Reading | None,
        stated: Sequence[str],
    ) -> None:
        if type(ahead) is not int or ahead < 0 or not (first is None or type(first) is int):
            raise Error("ahead and first count steps", hint="give whole numbers, and for ahead 0 or more")
        self._engine, self.smoothed, self.ahead = engine, bool(smooth), ahead
        self._timeline = timeline = timeline_of(engine)
        self._readings = readings = Readings(
            engine, timeline, table, given, checked(reading or NO_OPTIONS), step, stated
        )
        self._tracker = tracker = Tracker(
            engine, timeline, goals_of(engine, timeline, texts, readings.entries), readings, self.smoothed
        )
        self._store: Scratch | _MemoryStore = _MemoryStore()
        if readings.file:
            stack = ExitStack()
            self._store = stack.enter_context(Scratch())
            finalize(self, stack.close)
        try:
            self._run(first, may_have_blanks=ahead > 0)
        except BlankReading:
            self._run(first, may_have_blanks=True)
        if not self.goals:
            cause = f"no goal has an answer at steps {self.steps[0]} to {self.steps[-1]}"
            raise Error(cause, hint="name a goal at one of those steps, or go more steps ahead")
        self.exact = tracker.method.exact
        """Whether the answers are exact. If not, each has a column with its standard error."""
        self.log_likelihood: float = tracker.log_weight
        """The log of the probability, or the density, of all the readings together."""

    def _run(self, first: int | None, may_have_blanks: bool) -> None:
        tracker, store = self._tracker, self._store
        parts = self._readings.parts(tracker.slices.first, first, self.ahead)
        if (top := next(parts, None)) is None:
            raise Error("there is no step to answer", hint="give a table with rows, or some steps ahead")
        tracker.begin(top, may_have_blanks)
        self._layout = Layout()
        self._cell_types = [frozenset[type]()] * len(self._readings.names)
        self._starts: list[int] = []
        self._chunks: list[int] = []
        self._answers: list[int] = []
        kept: list[list[Leg] | None] = []
        # Smoothing keeps what it can of the forward pass, and runs the rest of it again.
        room = self._engine.limits.memory_mb * KEPT_CELLS_PER_MB
        for chunk, legs in tracker.filtered(chain([top], parts)):
            part = chunk.part
            self._starts.append(part.first)
            self._chunks.append(store.put(chunk))
            self.steps = range(self._starts[0], part.first + part.batch.size)
            for place, cells in enumerate(part.cells):
                self._cell_types[place] |= types_in(cells) if isinstance(cells, list) else frozenset()
            if self.smoothed:
                room -= (part.batch.size + LEG_ROWS * len(legs)) * tracker.width
                kept.append(legs if room > 0 else None)
            else:
                self._keep(tracker.answers(legs))
        if self.smoothed:
            self._readings.check_given_within(self.steps)
        later = None
        while kept:
            legs = kept.pop() or tracker.forward(store.get(self._chunks[len(kept)]))
            answers, later = tracker.smoothed(legs, later)
            self._keep(answers)
        if self.smoothed:
            self._answers.reverse()

    def _keep(self, answers: Answers) -> None:
        self._layout.show(answers)
        self._answers.append(self._store.put(answers))

    def _parts(self) -> Iterator[tuple[range, Answers]]:
        for start, end, place in zip(
            self._starts, [*self._starts[1:], self.steps.stop], self._answers, strict=True
        ):
            yield range(start, end), self._store.get(place)

    def _outputs(self, steps: range, answers: Answers) -> dict[str, Output]:
        numbers = Output("int64", np.arange(steps.start, steps.stop), None)
        outputs = self._layout.outputs(answers, len(steps))
        name = self._readings.step or self._timeline.variable
        return {name + "_step" * (name in outputs): numbers, **outputs}

    @cached_property
    def table(self) -> Any:
        """Each step with its answers: in Polars, or in the library of the frame that was given."""
        frame = self._readings.frame
        if frame is None or frame.library is Implementation.POLARS:
            # Unlike `concat`, this does not wake Polars' threads.
            stacked = partial(pl.DataFrame.vstack, in_place=True)
            return reduce(stacked, (polars_frame(self._outputs(*part)) for part in self._parts()))
        outputs = self._outputs(
            self.steps, joined([(len(steps), answers) for steps, answers in self._parts()])
        )
        if frame.size == len(self.steps):
            return frame.like(outputs)
        index = None
        if frame.library is Implementation.PANDAS:
            index = frame.library.to_native_namespace().DataFrame(index=self.steps)
        return BUILDERS[frame.library](outputs, index)

    def save(self, output: str | os.PathLike[str] | IO[bytes], *, escape_formulas: bool = True) -> None:
        """Write the steps, the columns of the file if there was one, and the answers. A stream gets CSV."""
        file, readings = self._readings.file, self._readings
        path = Path(output) if isinstance(output, str | os.PathLike) else None
        dialect = file.dialect if file else None
        writer = writer_for(path or Path(), file.path if file else None, dialect)
        number, *answers = self._outputs(range(0), {})
        passed = [place for place, name in enumerate(readings.names if file else ()) if name != readings.step]
        fields = [Field(number)]
        for place in passed:
            name = heading = readings.names[place]
            while name in (number, *answers) or (name != heading and name in readings.names):
                name += "_given"
            mark = dialect.decimal if dialect and isinstance(readings.types.get(heading), Number) else ""
            fields.append(Field(name, self._cell_types[place], mark))
        fields = [each._replace(escapes_formulas=escape_formulas) for each in (*fields, *map(Field, answers))]
        writer.check([field.name for field in fields], len(self.steps))

        def parts() -> Iterator[list[Cells]]:
            for (steps, own), place in zip(self._parts(), self._chunks, strict=True):
                outputs = self._outputs(steps, own)
                first, *rest = (
                    polars_frame(outputs).get_columns() if writer.has_floats else cells_in_full(outputs)
                )
                cells = self._store.get(place).part.cells
                yield [first, *(cells[each] for each in passed), *rest]

        sources = [*self._engine.knowledge.files, *([str(file.path)] if file else [])]
        with atomic_output(path, sources) if path else nullcontext(output) as stream:
            writer.write(cast("IO[bytes]", stream), fields, parts())

    def plot(self) -> Picture:
        """Each goal against the steps, and the readings below."""
        from whyso.pictures.tracks import plot
        from whyso.tracking.curves import curves

        chunks = (self._store.get(place).part for place in self._chunks)
        found = curves(self._tracker, self._layout, self.steps, zip(chunks, self._parts(), strict=True))
        picture = plot(
            self._engine.knowledge,
            found,
            self.steps,
            self._timeline.variable,
            self.smoothed,
            self.ahead,
            self.exact,
        )
        picture.sources = self._engine.knowledge.files
        return picture

    def explain(self, step: int, goal: str | None = None) -> Explanation:
        """How one answer came about at a step. By default, that of the first goal."""
        from whyso.tracking.explanation import explanation

        if type(step) is not int or step not in self.steps:
            hint = f"the steps run from {self.steps[0]} to {self.steps[-1]}"
            raise Error(f"there is no step {step} to explain", hint=hint)
        keys, suffix = self.goals, f"({self._timeline.variable})"
        text = keys[0] if goal is None else str(goal)
        alike = (key for key in keys if key.removesuffix(suffix) == text.removesuffix(suffix))
        if (key := text if text in keys else next(alike, None)) is None:
            hint = suggestion(text, keys) or f"the goals are {listed(keys)}"
            raise Error(f"{text} was not tracked", hint=hint)
        place = bisect_right(self._starts, step) - 1
        chunks = [self._store.get(each) for each in self._chunks[max(place - 1, 0) : place + 1]]
        final = self._store.get(self._answers[place]) if self.smoothed else None
        return explanation(self._tracker, chunks, step, key, final)

    @property
    def goals(self) -> list[str]:
        """The goals that were followed."""
        return self._layout.keys

    def __repr__(self) -> str:
        kind = "smoothed" if self.smoothed else "filtered"
        return f"Track({listed(self.goals)}; steps {self.steps[0]} to {self.steps[-1]}, {kind})"

    def _repr_svg_(self) -> str:
        return self.plot().svg
