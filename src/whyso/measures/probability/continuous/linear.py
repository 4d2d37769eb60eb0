"""Works out one cluster of quantities: the likelihood of its readings, and the density of those wanted.

A draw that is not normal enters the filter by its mean and sd. That is exact, because the structure admits
a reading of such a draw only by itself, which leaves it a constant.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Weights
from whyso.ground.backward.goals import Observation
from whyso.ground.nodes import FunctionCall, Node, QuantityDraw, Term, Verdict, When, is_random
from whyso.language.graphs import reachable
from whyso.measures.probability.continuous.densities import MASS_OVER_DENSITY, NORMAL, Density, Scaled
from whyso.measures.probability.continuous.kalman import Filter, sweep_order
from whyso.measures.probability.continuous.lanes import Lanes
from whyso.measures.probability.continuous.structure import (
    SUMS,
    Cluster,
    NoClosedForm,
    Shape,
    Shapes,
    Structure,
)
from whyso.measures.probability.lowering import FactorGraph
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import KNOWN, NO_VALUE, Mask

ZERO, UNIT = np.zeros((1, 1)), np.ones((1, 1))
# The filter's arithmetic for one case: a few seconds.
MOST_WORK = 2e8
MOST_SETTINGS = 1 << 16
LEAST_SD = 1e-150


class Form(NamedTuple):
    """`shift`, plus some variables of the filter with their coefficients, plus noise of its own."""

    shift: Weights
    terms: Mapping[Node, Weights]
    variance: Weights = ZERO
    others: Sequence[Scaled] = ()

    def times(self, factor: NDArray[Any]) -> Form:
        """Where the factor is 0, the form does not count."""
        others = [
            Scaled(lanes & (factor != 0), family, parameters, shift * factor, scale * factor)
            for lanes, family, parameters, shift, scale in self.others
        ]
        terms = {variable: coefficient * factor for variable, coefficient in self.terms.items()}
        return Form(self.shift * factor, terms, self.variance * factor * factor, others)


class Result(NamedTuple):
    lanes: Lanes
    log_likelihood: Weights
    densities: Mapping[Node, Density]
    counts: Sequence[tuple[Node, Mask]]
    """The quantities that must not be at fault, each with the rows in which it is used."""


class Solver:
    def __init__(self, structure: Structure, cluster: Cluster, factors: FactorGraph) -> None:
        self.structure, self.cluster = structure, cluster
        self.switches = {switch: factors.view(switch) for switch in cluster.switches}
        self.scope = tuple(sorted({v.variable for v in self.switches.values() if v.variable is not None}))
        self.sizes = {variable: factors.sizes[variable] for variable in self.scope}
        self.settings = prod(self.sizes.values())
        self._readings: dict[Term, list[Observation]] = {}
        for reading in cluster.readings:
            self._readings.setdefault(reading.term, []).append(reading)
        self._wanted = dict.fromkeys(cluster.wanted)
        targets = [node for node in (*self._readings, *cluster.wanted) if isinstance(node, Node)]
        self._nodes = sorted(reachable(targets, self._computed_parts), key=lambda node: node.number)
        self._quantities = sorted(reachable(targets, structure.parents), key=lambda node: node.number)
        uses = Counter(parent for node in self._quantities for parent in structure.parents(node))
        # A quantity that is used once becomes part of its user, so that the filter has fewer variables.
        variables = {*targets, *(node for node, count in uses.items() if count > 1)}
        self._parts: dict[Node, list[Node]] = {}
        self._parents: dict[Node, list[Node]] = {}
        for variable in filter(variables.__contains__, self._quantities):
            parts = reachable([variable], lambda at: [p for p in structure.parents(at) if p not in variables])
            self._parts[variable] = sorted(parts, key=lambda node: node.number)
            above = (parent for part in parts for parent in structure.parents(part) if parent in variables)
            self._parents[variable] = list(dict.fromkeys(above))
        self._order = sweep_order(self._parents)
        self._last_use = {
            p: step for step, variable in enumerate(self._order) for p in self._parents[variable]
        }
        widths = [live + 1 for live in self._widths()]
        work = self.settings * sum(width**2 for width in widths)
        if self.settings > MOST_SETTINGS or work > MOST_WORK:
            raise NoClosedForm
        self.width = self.settings * (len(self._nodes) + sum(widths) + max(widths) ** 2)
        """About how many numbers one case takes."""

    def _computed_parts(self, node: Node) -> list[Node]:
        structure = self.structure
        return [
            c for c in node.below if is_random(c) and not (structure.is_switch(c) or c in structure.fixed)
        ]

    def _widths(self) -> Iterator[int]:
        ends, live = Counter(self._last_use.values()), 0
        for step, variable in enumerate(self._order):
            live += (variable in self._last_use) - ends[step]
            yield live

    @np.errstate(over="ignore", invalid="ignore")
    def solve(self, evaluation: Evaluation) -> Result:
        """Raises NoClosedForm if a variance overflows or underflows."""
        lanes = Lanes(self.structure, evaluation, self._nodes, self.switches, self.sizes)
        forms: dict[Node, Form] = {}
        kalman, logs, densities = Filter(), ZERO, np.zeros((1, 1), np.intp)
        counts: list[tuple[Node, Mask]] = []
        shapes: dict[Node, tuple[Form, list[tuple[Weights, Mask]]]] = {}
        for step, variable in enumerate(self._order):
            for part in self._parts[variable]:
                forms[part] = form_of(part, forms, lanes, self.structure)
            own, state = forms[variable], lanes.state(variable)
            kalman.add(variable, own.shift, own.terms, np.sqrt(own.variance))
            if variable in self._wanted:
                kalman.want()
                counts.append((variable, logic.EVERYWHERE))
            seen = Form(ZERO, {variable: UNIT}, ZERO, own.others)
            readings = [_reading(each, evaluation) for each in self._readings.get(variable, ())]
            for value, is_given in readings:
                counts.append((variable, is_given[:, 0]))
                found, is_mass = Density(*kalman.newest(), own.others, state).log_at(value)
                weighs = is_given & (state == KNOWN)
                logs = logs + np.where(is_given & (state == NO_VALUE), -np.inf, np.where(weighs, found, 0))
                densities = densities + (weighs & ~is_mass)
                if len(self._order) > 1 or len(readings) > 1:
                    kalman.observe(value, weighs & (found > -np.inf))
                if variable in self._last_use:
                    seen = seen.times(~is_given)
                    seen = seen._replace(shift=seen.shift + value * is_given)
            forms[variable], shapes[variable] = seen, (own, readings)
            kalman.keep(lambda each: self._last_use.get(each, 0) > step)  # noqa: B023
        results = {}
        for variable, (mean, sd) in kalman.smoothed().items():
            if not np.isfinite(mean + sd).all():
                raise NoClosedForm
            own, readings = shapes[variable]
            for value, is_given in readings:
                mean, sd = np.where(is_given, value, mean), np.where(is_given, 0, sd)
            results[variable] = Density(mean, sd, own.others, lanes.state(variable))
        if np.isnan(logs).any():
            raise NoClosedForm
        if densities.shape[1] > 1:
            fewest = np.where(logs > -np.inf, densities, len(counts)).min(axis=1, keepdims=True)
            logs = logs - MASS_OVER_DENSITY * (densities - fewest)
        return Result(lanes, logs, results, counts)


def form_of(node: Node, forms: Mapping[Node, Form], lanes: Lanes, shapes: Shapes) -> Form:
    """From the forms of its parents. It is finite in every lane, even where the node has no value."""
    is_hidden = shapes.is_hidden

    def number(term: Term) -> Weights:
        numbers = lanes.numbers(term)
        return np.where(np.isnan(numbers), 0, numbers)

    def form(term: Term) -> Form:
        return forms[term] if is_hidden(term) else Form(number(term), {})

    def present(term: Term) -> Form:
        lacks = lanes.state(term) == NO_VALUE if is_hidden(term) else None
        return form(term).times(~lacks) if lacks is not None and lacks.any() else form(term)

    match node:
        case QuantityDraw() if node.noise.family is NORMAL:
            mean = form(node.children[0])
            return Form(mean.shift, mean.terms, mean.variance + _variance(number(node.children[1])))
        case QuantityDraw():
            family, parameters = node.noise.family, list(map(lanes.numbers, node.children))
            is_drawn = lanes.state(node) == KNOWN
            middle, sd = (np.where(is_drawn, f(*parameters), 0) for f in (family.mean, family.sd))
            if not np.isfinite(sd**2).all():
                raise NoClosedForm
            return Form(middle, {}, _variance(sd), [Scaled(is_drawn, family, parameters, ZERO, UNIT)])
        case When():
            return form(node.children[1])
        case Verdict():
            parts, is_open = [], np.ones((1, 1), np.bool_)
            for fires, beaten, value in node.candidates:
                stands = is_open & lanes.holds(fires) & ~lanes.holds(beaten)
                parts.append(form(value).times(stands))
                is_open = is_open & ~stands
            parts.append(form(node.otherwise).times(is_open))
        case FunctionCall() if node.function.name in SUMS:
            parts = list(map(present, node.children))
        case FunctionCall() if node.function.name == "*":
            left, right = node.children
            return form(left).times(number(right)) if is_hidden(left) else form(right).times(number(left))
        case FunctionCall() if node.function.name == "/":
            divisor = number(node.children[1])
            return form(node.children[0]).times(1 / np.where(divisor == 0, np.inf, divisor))
        case _:
            return form(node.children[0]).times(-UNIT)
    return _total(parts, shapes.quantities[node] is Shape.SINGLE)


def _variance(sd: Weights) -> Weights:
    """Raises NoClosedForm if it underflows, which would turn the quantity into a constant."""
    if sd.min() < LEAST_SD and ((sd > 0) & (sd < LEAST_SD)).any():
        raise NoClosedForm
    return sd**2


def _total(parts: Sequence[Form], is_single: bool) -> Form:
    shift, variance = ZERO, ZERO
    terms: dict[Node, Weights] = {}
    for part in parts:
        shift, variance = shift + part.shift, variance + part.variance
        for variable, coefficient in part.terms.items():
            terms[variable] = terms[variable] + coefficient if variable in terms else coefficient
    others = [
        other._replace(shift=other.shift + sum((each.shift for each in parts if each is not part), ZERO))
        for part in (parts if is_single else ())
        for other in part.others
        if other.lanes.any()
    ]
    return Form(shift, terms, variance, others)


def _reading(observation: Observation, evaluation: Evaluation) -> tuple[Weights, Mask]:
    """The value in each row, and the rows in which there is one that counts."""
    values = floats(evaluation.batch.columns[observation.instance])
    is_given = ~np.isnan(values) & ~logic.fails(evaluation.column(observation.applies))
    return np.where(is_given, values, 0)[:, None], (is_given[:1] if is_given.all() else is_given)[:, None]
