"""Takes a belief along the steps of a table, forwards to filter and then backwards to smooth."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from whyso.engine.engine import Engine
from whyso.engine.faults import irreducible, traced, unmet
from whyso.engine.runs import Run
from whyso.evaluate import logic
from whyso.explain.phrases import entry_text
from whyso.ground.nodes import Distribution, Input, Node, Readout, Term, cone, is_random
from whyso.language.errors import CaseError, Error, ErrorKind, listed
from whyso.language.graphs import components
from whyso.language.model import Goal, Measure
from whyso.language.timeline import CLOCK, NOW, Timeline
from whyso.language.values import Instance
from whyso.measures.probability.posterior import floats
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, UNKNOWN, Column, Form, Mask
from whyso.tables.rows import NO_ROW
from whyso.tracking.answers import VALUE_ERROR, Answers, Series, joined
from whyso.tracking.figures import numbers
from whyso.tracking.methods import Method, changed_method, exact_method, numerical_method
from whyso.tracking.readings import Part, Readings
from whyso.tracking.slices import Slice, Slices
from whyso.tracking.transitions import VALUE, Advance, Estimates, Figures, Transition, Unsuited
from whyso.tracking.undecided import UndecidedRows

# Enough numbers at a time to hide the cost of Python, and for NumPy to ask for huge pages.
CHUNK_CELLS = 4_000_000
MOST_ROWS = 1 << 17
LEG_CELLS = 1000
"""About how many numbers a `Leg` takes besides its rows. Under guards, each row may be one."""
Values = dict[Instance, Column]
Refusal = tuple[Mask, Callable[[int], Error]]


MOST_KEPT = 16
_KEPT: WeakKeyDictionary[Engine, dict[Hashable, tuple[Slices, Method]]] = WeakKeyDictionary()
"""Slices are grounded on first use and kept, as plans are."""


class BlankReading(Exception):
    """The method takes a quantity to be read at every step, but a cell is blank. Tracking must start over."""


class Chunk(NamedTuple):
    """One early step, or consecutive later ones. It holds all that is needed to run them again."""

    part: Part
    """Its batch names the entries as the slice of these steps does."""
    belief: Any
    """The belief that the step before passed on."""


class Leg(NamedTuple):
    """Rows of a chunk that share a slice, after the forward pass."""

    transition: Transition
    part: Part
    run: Run
    undecided: UndecidedRows
    advance: Advance


class Tracker:
    def __init__(
        self, engine: Engine, timeline: Timeline, goals: Sequence[Goal], readings: Readings, smooths: bool
    ) -> None:
        self.timeline, self.readings, self.smooths = timeline, readings, smooths
        self._engine, self._texts = engine, tuple(goal.text for goal in goals)
        self.slices = self._fresh = Slices(
            engine, timeline, goals, [*readings.entries, *readings.given.columns]
        )
        self.log_weight = 0.0
        self._attributes = engine.knowledge.attributes

    def begin(self, part: Part, may_have_blanks: bool) -> None:
        """Ground the slices, with the first rows of the table as their sample, and choose the method."""
        self._sample, self.log_weight, readings = part.cut(0, 1), 0.0, self.readings
        early = min(part.first, self.slices.alike_from)
        key = (self._texts, *readings.entries, readings.given.shape, early, may_have_blanks, self.smooths)
        kept = _KEPT.setdefault(self._engine, {})
        if found := kept.get(key):
            self.slices, self.method = found
        else:
            self.slices = copy(self._fresh)
            self.slices.first_shown = early
            try:
                self.method = self._method(may_have_blanks)
            except Error as error:
                raise self.timeline.spelt(error) from None
            # Under guards, what the slices pass on may depend on their sample.
            if len(kept) < MOST_KEPT and not any(each.guards for each in self.slices.samples):
                kept[key] = self.slices, self.method
        repeating = self.slices.samples[-1]
        self.width = self._transition(repeating).width
        self._rows = max(1, min(MOST_ROWS, CHUNK_CELLS // (self.width + LEG_CELLS * bool(repeating.guards))))

    def _method(self, may_have_blanks: bool) -> Method:
        try:
            return self._exact_method(set())
        except Unsuited as unsuited:
            return self._other_method(unsuited, may_have_blanks)

    def _exact_method(self, always_read: set[Instance]) -> Method:
        self._survey(always_read)
        return exact_method(self.slices.samples)

    def _other_method(self, unsuited: Unsuited, may_have_blanks: bool) -> Method:
        """A quantity that is read at every step is as good as an input to whatever depends on it."""
        read = {entry for entry in self.readings.entries if self._attributes[entry.name].is_quantity}
        if read and not may_have_blanks and self._sample.first == self.slices.first:
            with suppress(Unsuited):
                return self._exact_method(read)
            self._survey(set())
        return numerical_method(self.smooths, unsuited)

    def _survey(self, always_read: set[Instance]) -> None:
        slices = self.slices
        slices.always_read = always_read
        slices.survey(lambda step: self._case(self._at(slices.alike_from if step == NOW else step)).batch)

    def _at(self, step: int) -> Part:
        return self._sample._replace(first=step)

    def filtered(self, parts: Iterable[Part]) -> Iterator[tuple[Chunk, list[Leg]]]:
        """Every chunk from the table's first row on."""
        slices, belief = self.slices, None
        values: Values = {}
        for part in self._cut(parts):
            is_read = (part.batch.given(entry).all() for entry in slices.always_read)
            if part.first >= slices.first_shown and not all(is_read):
                raise BlankReading
            part, values = self._completed(self._case(part), values)
            chunk = Chunk(part, belief)
            legs = self.forward(chunk)
            belief = legs[-1].advance.belief
            self.log_weight += sum(leg.advance.log_weight for leg in legs if part.first >= slices.first)
            if part.first >= self._sample.first:
                yield chunk, legs
            else:
                self.answers(legs)

    def _cut(self, parts: Iterable[Part]) -> Iterator[Part]:
        """The prologue, the steps before the table's first row, and its rows, in chunks."""
        slices = self.slices
        size = self._sample.first - slices.first + 1
        blank = dict.fromkeys(self.readings.entries, logic.BLANK[UNKNOWN])
        usual = self.readings.given
        blank |= {
            entry: usual.columns[entry]
            for entry in blank
            if entry in usual.columns and self._is_certain(entry)
        }
        lead = Part(
            slices.first - 1, Batch(size, usual.shape, blank, {}), np.broadcast_to(np.intp(NO_ROW), size)
        )
        for part in chain([lead], parts):
            start = 0
            while start < part.batch.size:
                end = min(
                    start + (1 if part.first + start < slices.alike_from else self._rows), part.batch.size
                )
                yield part.cut(start, end)
                start = end

    def _is_certain(self, entry: Instance) -> bool:
        return self._attributes[entry.name].measure is not Measure.CHANCE

    def step_of(self, part: Part) -> int:
        return NOW if part.first >= self.slices.alike_from else part.first

    def _case(self, part: Part) -> Part:
        """With the entries that the slice of these steps reads, under its names for them."""
        slices, timeline, given, step = self.slices, self.timeline, self.readings.given, self.step_of(part)
        is_prologue = step < slices.first
        batch = part.batch
        own = (
            []
            if is_prologue
            else [e for e in batch.columns if step >= slices.first_shown or self._is_certain(e)]
        )
        columns = {timeline.at(entry, step): batch.columns[entry] for entry in own}
        weights = {timeline.at(entry, step): batch.weights[entry] for entry in own if entry in batch.weights}
        for entry, column in given.columns.items():
            when = timeline.step_of(entry)
            if when is None:
                is_here = is_prologue or self._is_certain(entry)
            else:
                is_here = when != NOW and (when < slices.first if is_prologue else when == step)
            if is_here:
                columns[entry] = column
                weights.pop(entry, None)
                if entry in given.weights:
                    weights[entry] = np.repeat(given.weights[entry], batch.size, 0)
        shape = given.shape._replace(stated=tuple(columns))
        columns[CLOCK] = Column(Form.NUMBER, np.arange(part.first, part.first + batch.size, dtype=np.float64))
        return part._replace(batch=Batch(batch.size, shape, columns, weights))

    def _completed(self, part: Part, values: Values) -> tuple[Part, Values]:
        """With a column for each certain value that is carried, and those that the last row passes on."""
        sample = self.slices.sample(self.step_of(part))
        if not (values or sample.values):
            return part, {}
        order = _lag_order(sample, values)
        if order is None or sample.guards or part.batch.size == 1:
            return self._carried_by_row(part, values)
        batch = part.batch
        columns = {**batch.columns, **values}
        earlier, is_first = np.maximum(np.arange(batch.size) - 1, 0), np.arange(batch.size) == 0
        run = Run(batch._replace(columns=columns))
        for instance in order:
            term = sample.values[instance]
            run.perform(cone([term], run.columns))
            if not _is_steady(instance, term):
                columns[instance] = logic.select(is_first, values[instance], run.column(term).take(earlier))
        part = part._replace(batch=run.batch)
        return part, self._passed(sample, part, run, batch.size - 1)

    def _carried_by_row(self, part: Part, values: Values) -> tuple[Part, Values]:
        batch, history = part.batch, []
        for row in range(batch.size):
            history.append(values)
            one = batch.take(np.array([row]))
            one = one._replace(columns={**one.columns, **values})
            ((own, _, _),) = self._runs(part, one)
            values = self._passed(
                own, part._replace(first=part.first + row, lines=part.lines[row:]), Run(one, own.steps), 0
            )
        columns = {i: _stacked([each[i] for each in history]) for i in history[0]}
        return part._replace(batch=batch._replace(columns={**batch.columns, **columns})), values

    def _passed(self, own: Slice, part: Part, run: Run, row: int) -> Values:
        columns = {instance: run.column(term) for instance, term in own.values.items()}
        for term, column in zip(own.values.values(), columns.values(), strict=True):
            if column.state is not None and isinstance(term, Node):
                self._refuse(part, [(column.where(FAULT), partial(traced, run, term))])
        return {instance: column.take(slice(row, row + 1)) for instance, column in columns.items()}

    def _runs(self, part: Part, batch: Batch) -> list[tuple[Slice, int, int]]:
        try:
            return list(self.slices.runs(self.step_of(part), batch))
        except Error as error:
            raise self.timeline.spelt(error) from None

    def forward(self, chunk: Chunk) -> list[Leg]:
        legs: list[Leg] = []
        whole, belief = chunk
        for own, start, end in self._runs(whole, whole.batch):
            part, transition = whole.cut(start, end), self._transition(own)
            run = Run(part.batch, transition.steps)
            undecided = UndecidedRows(own, run)
            self._refuse(part, self._unmet(own, part, run, undecided))
            advance = transition.forward(run, belief, self.smooths)
            if advance.rows < part.batch.size:
                raise self._located(
                    part, advance.rows, advance.failure or self._impossible(transition, part, advance)
                )
            legs.append(Leg(transition, part, run, undecided, advance))
            belief = advance.belief
        return legs

    def _transition(self, own: Slice) -> Transition:
        if own.transition is None:
            try:
                own.transition = self.method.transition(own)
            except Unsuited as unsuited:
                raise self.timeline.spelt(changed_method(own, unsuited)) from None
        transition: Transition = own.transition
        return transition

    def _unmet(self, own: Slice, part: Part, run: Run, undecided: UndecidedRows) -> Iterator[Refusal]:
        yield from self._requirements(own, part, run, is_before=True)
        for fault, rows in own.ranges.faults(run):
            yield rows, partial(traced, run, fault)
        for term in own.chances.values():
            if isinstance(term, Node):
                yield undecided.rows(term), partial(undecided.error, term)
        for instance, term, _, applies in own.evidence.observations:
            counts = (
                run.batch.given(instance) & ~logic.fails(run.column(applies))
                if undecided.rows(term).any()
                else logic.NOWHERE
            )
            if isinstance(term, Node):
                yield undecided.rows(term) & counts, partial(undecided.error, term)

    def _requirements(self, own: Slice, part: Part, run: Run, is_before: bool) -> Iterator[Refusal]:
        """Requirements on readouts can be tested only after inference, and the others before it."""
        for requirement, bindings, term in own.requirements:
            if is_before == (term not in own.conclusions):

                def error(row: int, requirement: Any = requirement, bindings: Any = bindings) -> Error:
                    step, one = part.first + row, run.batch.take(np.array([row]))
                    named = {self.timeline.step_variable(requirement.condition): step, **bindings}
                    return unmet(own, Run(one.renamed({NOW: step})), requirement, named, 0)

                yield logic.fails(run.column(term)), error
                if isinstance(term, Node):
                    yield run.column(term).where(FAULT), partial(traced, run, term)

    def _refuse(self, part: Part, refusals: Iterable[Refusal]) -> None:
        """Raise the error of the first row that has one."""
        found = [(int(rows.argmax()), error) for rows, error in refusals if rows.any()]
        if found:
            row, error = min(found, key=lambda each: each[0])
            raise self._located(part, row, error(row))

    def _located(self, part: Part, row: int, error: Error) -> Error:
        step, line = part.first + row, int(part.lines[row])
        error = self.timeline.spelt(error, step)
        if step < self.slices.first:
            return error
        return error.at(f"step {step}" if line == NO_ROW else f"{self.readings.place(line)} (step {step})")

    def _impossible(self, transition: Transition, part: Part, advance: Advance) -> Error:
        batch, row = part.batch, advance.rows
        observed = (observation.instance for observation in transition.slice.evidence.observations)
        given: list[Any] = [entry for entry in observed if logic.at(batch.given(entry), row)]

        def clash(kept: Sequence[Any]) -> bool:
            trial = Run(batch.variations(row, [set(given) - set(kept)]), transition.steps)
            return transition.forward(trial, advance.belief).rows == 0

        culprits: list[Any] = irreducible([], given, clash) if given else []
        texts = listed(entry_text(batch, entry, row) for entry in culprits)
        past = " after the steps before" * (part.first + row > self.slices.first)
        hint = "correct or blank a cell, or give the model a chance of it above 0"
        cause = f"the evidence is impossible: there is no chance of {texts or 'any case'}{past}"
        return CaseError(cause, hint=hint, kind=ErrorKind.IMPOSSIBLE)

    def answers(self, legs: Sequence[Leg], estimates: Sequence[Estimates] = ()) -> Answers:
        """The filtered answers, unless smoothed `estimates` are given."""
        found = estimates or [leg.advance.estimates() for leg in legs]
        parts = [
            (leg.part.batch.size, self._answers(leg, each)) for leg, each in zip(legs, found, strict=True)
        ]
        return joined(parts)

    def smoothed(self, legs: Sequence[Leg], later: Any) -> tuple[Answers, Any]:
        estimates = []
        for leg in reversed(legs):
            later, found = leg.transition.backward(leg.run, leg.advance.trace, later)
            estimates.append(found)
        return self.answers(legs, estimates[::-1]), later

    def _answers(self, leg: Leg, estimates: Estimates) -> Answers:
        transition, part, run, undecided, _ = leg
        own = transition.slice
        refusals: list[Refusal] = [(rows, partial(traced, run, node)) for node, rows in estimates.faults]
        figures = dict(estimates.figures)
        for readout in own.readouts:
            for node in readout.below:
                if (waits := undecided.rows(node)).any():
                    figures[readout] = {
                        f: logic.select(waits, logic.BLANK[UNKNOWN], c) for f, c in figures[readout].items()
                    }
                    refusals.append(
                        (UndecidedRows(own, run, (FAULT,)).rows(node), partial(undecided.error, node))
                    )
            if not isinstance(readout, Distribution):
                run.columns[readout] = figures[readout][VALUE]
        self._refuse(part, refusals)
        run.perform(own.conclusions)
        refusals = list(self._requirements(own, part, run, is_before=False))
        answers = {}
        for key, goal in own.goals.items():
            term = goal.term
            if isinstance(term, Node) and term in figures:
                found = figures[term]
            else:
                found = {VALUE: run.column(term)}
                if isinstance(term, Node):
                    refusals.append((found[VALUE].where(FAULT), partial(traced, run, term)))
                    if not self.method.exact and found[VALUE].form is Form.NUMBER:
                        found |= _propagated_error(term, run, figures)
            answers[key] = Series(goal.type, self.slices.goals.index(goal.goal), found)
        self._refuse(part, refusals)
        return answers


def _is_steady(instance: Instance, term: Term) -> bool:
    """Whether the value is passed on just as it came in."""
    return isinstance(term, Input) and term.instance == instance


def _lag_order(own: Slice, carried: Values) -> list[Instance] | None:
    """An order in which each carried value can be found for all rows at once, by shifting a column down.

    There is none if one is made from its own earlier value, as a running total is.
    """
    reads = {
        instance: [n.instance for n in cone([term]) if isinstance(n, Input) and n.instance in carried]
        for instance, term in own.values.items()
    }
    order = []
    for instance, *others in components(reads, lambda instance: reads.get(instance, ())):
        if others or (instance in reads.get(instance, ()) and not _is_steady(instance, own.values[instance])):
            return None
        order.append(instance)
    return order


def _propagated_error(term: Node, run: Run, figures: Mapping[Node, Figures]) -> Figures:
    """For a number that is worked out from estimates: the sum of how far each one's error moves it."""
    nodes, shifts = cone([term]), []
    for readout in filter(figures.__contains__, nodes):
        trial = Run(run.batch)
        value, error = (floats(figures[readout][figure]) for figure in (VALUE, VALUE_ERROR))
        # A probability is moved towards the middle, so that it stays one.
        trial.columns[readout] = numbers(value + np.where(value < 0.5, error, -error))
        for node in nodes:
            if node is not readout and not is_random(node):
                if isinstance(node, Readout) or readout not in cone([node]):
                    trial.columns[node] = run.columns[node]
                else:
                    trial.evaluate(node)
        shifts.append(np.abs(floats(trial.column(term)) - floats(run.column(term))))
    return {VALUE_ERROR: numbers(np.atleast_1d(sum(shifts)))} if shifts else {}


def _stacked(cells: Sequence[Column]) -> Column:
    states = np.array([cell.state_at(0) for cell in cells], np.uint8)
    return Column.of([cell.value_at(0) for cell in cells]).with_state(states if states.any() else None)
