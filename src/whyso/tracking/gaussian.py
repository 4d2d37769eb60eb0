"""Exact tracking of a linear Gaussian slice, whose coefficients may vary by row: the Kalman filter."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from whyso.engine.faults import traced
from whyso.engine.runs import Run
from whyso.evaluate import logic
from whyso.ground.nodes import Node, QuantityDraw, RandomSource, Term, cone, is_random
from whyso.language.errors import Error, ModelError
from whyso.measures.probability.continuous.lanes import Lanes
from whyso.measures.probability.continuous.linear import LEAST_SD, UNIT, ZERO, Form, form_of
from whyso.measures.probability.continuous.structure import NoClosedForm, Shape, Shapes
from whyso.tables.columns import FAULT, Mask
from whyso.tracking import _kalman
from whyso.tracking.figures import normals, outcome_figures, quantity_figures, values_read
from whyso.tracking.quantities import quantities_in, subjects_of
from whyso.tracking.slices import Slice, compiled
from whyso.tracking.transitions import Advance, Estimates, Figures, Floats, Transition, Unsuited


class Gaussian(Transition):
    """A belief has a line for each variable: coefficients on standard normal sources, and the mean."""

    def __init__(self, own: Slice) -> None:
        super().__init__(own)
        self._subjects = subjects_of(own, quantities_in(own))
        self._goals = list(dict.fromkeys(subject.quantity for subject in self._subjects.values()))
        self._readings = own.evidence.observations
        self._terms = [*(each.term for each in self._readings), *own.chances.values(), *self._goals]
        self._check_kinds()
        nodes = cone(self._terms)
        self._nodes = [node for node in nodes if is_random(node) and node not in own.reads]
        self._shapes = self._linear_shapes()
        sources: list[Node] = [*own.reads, *(node for node in self._nodes if isinstance(node, QuantityDraw))]
        self._places = {node: place for place, node in enumerate(sources)}
        self.steps = compiled([*own.conditions, *filterfalse(is_random, nodes)])
        lines, line = len(self._terms) + len(own.reads), len(sources) + len(own.chances) + 1
        self.width = lines * line + len(self.steps)

    def _check_kinds(self) -> None:
        own, attributes = self.slice, self.slice.program.knowledge.attributes
        instances = [*own.chances, *(each.instance for each in self._readings)]
        others = (
            term for readout in own.readouts if readout not in self._subjects for term in readout.children
        )
        are_quantities = all(attributes[each.name].is_quantity for each in instances)
        if own.evidence.factors or any(map(is_random, others)) or not are_quantities:
            raise Unsuited(
                "it has both quantities and discrete chances", list(filter(is_random, own.nodes))[:1]
            )

    def _linear_shapes(self) -> Shapes:
        try:
            shapes = Shapes(self.slice.graph, self._nodes, {}, self.slice.reads)
        except NoClosedForm:
            raise Unsuited("a quantity is not a linear function of the others", self._nodes[-1:]) from None
        for node in self._nodes:
            shape, test = shapes.quantities.get(node, Shape.NORMAL), shapes.tests.get(node)
            if isinstance(node, QuantityDraw):
                if shape is not Shape.NORMAL:
                    raise Unsuited(f"{node.noise.instance} is not a normal with a certain sd", [node])
            elif isinstance(node, RandomSource) or (test and test.threshold is not None):
                raise Unsuited("a quantity depends on a discrete chance, or on a test of a quantity", [node])
            elif shape is not Shape.NORMAL:
                raise Unsuited("a quantity is not a linear function of the others", [node])
        return shapes

    def _forms(self, lanes: Lanes) -> Floats:
        """By row, term and source, with the constant last. There is one row if all are alike."""
        forms: dict[Node, Form] = {node: Form(ZERO, {node: UNIT}) for node in self.slice.reads}
        for node in filter(self._shapes.is_hidden, self._nodes):
            try:
                own = form_of(node, forms, lanes, self._shapes)
            except NoClosedForm:
                cause = f"track cannot use an sd between 0 and {LEAST_SD}"
                _, span = self.slice.span_of([node])
                raise ModelError(cause, span, "write 0, or measure in a smaller unit") from None
            is_draw = node in self._places
            forms[node] = Form(own.shift, {**own.terms, node: np.sqrt(own.variance)}) if is_draw else own
        entries = []
        for line, term in enumerate(self._terms):
            own = (
                forms[term] if self._shapes.is_hidden(term) else Form(np.nan_to_num(lanes.numbers(term)), {})
            )
            entries.append((line, -1, own.shift))
            entries += ((line, self._places[node], each) for node, each in own.terms.items())
        rows = max((len(each) for _, _, each in entries), default=1)
        table = np.zeros((rows, len(self._terms), len(self._places) + 1))
        for line, place, coefficients in entries:
            table[:, line, place] = coefficients[:, 0]
        return table

    def forward(self, run: Run, belief: Floats | None, keeps_trace: bool = False) -> Advance:
        size, seen, after = run.batch.size, len(self._readings), len(self.slice.chances)
        lanes = Lanes(self._shapes, run, [*self.slice.reads, *self._nodes], {}, {})
        readings = np.empty((size, seen))
        for place, reading in enumerate(self._readings):
            readings[:, place] = values_read(run, reading)
        state = np.zeros((0, 1)) if belief is None else belief
        is_used = [*~np.isnan(readings.T), *[logic.EVERYWHERE] * after]
        lacks = [_lacks(lanes, term) & used for term, used in zip(self._terms, is_used, strict=False)]
        if (is_broken := logic.anywhere(lacks)).any():
            row = int(is_broken.argmax())
            term = next(term for term, rows in zip(self._terms, lacks, strict=False) if logic.at(rows, row))
            return Advance(state, row, 0, partial(Estimates, {}), failure=self._broken(run, lanes, term, row))
        forms = self._forms(lanes)
        before, goals, sources = len(state) * keeps_trace, len(self._goals), len(self._places)
        lines, last = np.empty((len(self._terms) + before, sources + 1)), np.empty((after, after + 1))
        kept = np.empty((size, goals + before, after + sources + 1))
        rows, log_density = _kalman.forward(
            forms, readings, state, after, lines, np.empty(len(lines)), kept, last
        )
        if 0 < rows < size:
            _kalman.forward(forms, readings[:rows], state, after, lines, np.empty(len(lines)), kept, last)
        estimates = partial(self._estimates, run, kept, lanes)
        return Advance(last if rows else state, rows, log_density, estimates, (kept, lanes))

    def _broken(self, run: Run, lanes: Lanes, term: Term, row: int) -> Error:
        for cause, rows in _faults(run, lanes, term):
            if rows[row]:
                return traced(run, cause, row)
        hint = "give it a distribution in every case"
        hidden = filter(self._shapes.is_hidden, cone([term]))
        span = self.slice.span_of([node for node in hidden if logic.at(_lacks(lanes, node), row)])[1]
        return ModelError("a quantity that is read or carried on has no value", span, hint)

    def backward(self, run: Run, trace: Any, later: Floats | None) -> tuple[Any, Estimates]:
        kept, lanes = trace
        after, before, goals = len(self.slice.chances), len(self.slice.reads), len(self._goals)
        later = np.eye(after, after + 1) if later is None else later
        earlier, smoothed = np.empty((before, before + 1)), np.empty((len(kept), goals, kept.shape[2]))
        _kalman.backward(kept, goals, later, np.empty((before, kept.shape[2])), earlier, smoothed)
        return earlier, self._estimates(run, smoothed, lanes)

    def _estimates(self, run: Run, lines: Floats, lanes: Lanes) -> Estimates:
        figures: dict[Node, Figures] = {}
        for readout in self.slice.readouts:
            if readout not in self._subjects:
                figures[readout] = outcome_figures(
                    readout, [(run.column(readout.children[0]), np.ones(1))], run
                )
                continue
            subject = self._subjects[readout]
            place = self._goals.index(subject.quantity)
            sources = lines[:, place, :-1]
            mean = np.where(_lacks(lanes, subject.quantity), np.nan, lines[:, place, -1])
            density = normals(mean[:, None], np.sqrt(np.einsum("ij,ij->i", sources, sources))[:, None])
            figures[readout] = quantity_figures(
                readout, subject, density, np.ones((1, 1)), run, self._readings
            )
        return Estimates(figures, [each for goal in self._goals for each in _faults(run, lanes, goal)])


def _lacks(lanes: Lanes, term: Term) -> Mask:
    return np.isnan(lanes.numbers(term)[:, 0])


def _faults(run: Run, lanes: Lanes, term: Term) -> Iterator[tuple[Node, Mask]]:
    """The first row in which the term is at fault, if any, with the cause."""
    if isinstance(term, Node):
        is_faulty = lanes.state(term)[:, 0] == FAULT if is_random(term) else run.column(term).where(FAULT)
        if is_faulty.any() and (cause := lanes.fault(term, row := int(is_faulty.argmax()), 0)):
            yield cause, np.arange(run.batch.size) == row
