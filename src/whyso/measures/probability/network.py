"""Inference on a discrete factor graph. What varies from case to case enters it as weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Inference, Posterior, Weights
from whyso.ground.backward.goals import Observation
from whyso.ground.nodes import (
    AtFault,
    ChoiceDraw,
    Distribution,
    Node,
    QuantityDraw,
    TableDraw,
    Term,
    has_nodes,
    identity,
    is_fault,
)
from whyso.ground.sums import is_sum
from whyso.language.errors import ModelError
from whyso.language.source import Span
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.lowering import FactorGraph, Switch, View
from whyso.measures.probability.posterior import FallibleEvidence, Marginals, Outputs, Solution
from whyso.measures.probability.trees import Trees, too_large
from whyso.tables.columns import KNOWN
from whyso.tables.given import UNSTATED


class Likelihood:
    """Turns what a case says of an attribute into a weight for each state of its variable."""

    def __init__(self, observation: Observation, view: View) -> None:
        self.instance = observation.instance
        self.applies = observation.applies
        self.values = observation.type.values
        self.places = {identity(value): place for place, value in enumerate(self.values)}
        # Evidence never rules out a fault, so that it is reported. The last row is for "not given".
        self.by_value = np.ones((len(self.values) + 1, len(view.outcomes)))
        for state, outcome in enumerate(view.outcomes):
            if not is_fault(outcome):
                self.by_value[:-1, state] = [identity(outcome) == value for value in self.places]

    def weights(self, evaluation: Evaluation) -> Weights:
        """A line for each case."""
        batch = evaluation.batch
        column = batch.columns[self.instance]
        soft = batch.weights.get(self.instance) if batch.weights else None
        if column is UNSTATED:
            codes = np.array([len(self.values)])
        elif column.state is None:
            codes = column.data
        else:
            codes = np.where(column.state == KNOWN, column.data.astype(np.intp), len(self.values))
        weights = self.by_value.take(codes, 0, None, "wrap")
        if len(weights) != batch.size:
            weights = weights.repeat(batch.size, 0)
        if soft is not None:
            given = ~np.isnan(soft[:, 0])
            weights[given] = soft[given] / soft[given].max(axis=1, keepdims=True) @ self.by_value[:-1]
        if self.applies is not True:
            weights[np.broadcast_to(logic.fails(evaluation.column(self.applies)), batch.size)] = 1
        return weights


def observed(factors: FactorGraph, observation: Observation) -> tuple[View, Likelihood | Switch]:
    """The variable of an observation, and what weighs its states: a switch, unless it lists its values."""
    graph, values = factors.graph, observation.type.values
    view = factors.view(observation.term)
    view = factors.with_variable(factors.definite(view, values) if values else view)
    assert view.variable is not None
    if values:
        return view, Likelihood(observation, view)
    silent = graph.negation(graph.given(observation.instance))
    inapplicable = graph.all_of((graph.known(observation.applies), graph.negation(observation.applies)))
    silent = graph.any_of((silent, inapplicable))
    stated = graph.input(observation.instance)

    def fit(outcome: Term) -> Term:
        fails = outcome in factors.fallible and graph.node(AtFault, (outcome,))
        return is_fault(outcome) or graph.any_of((silent, fails, graph.apply("=", (stated, outcome))))

    return view, Switch((view.variable,), list(map(fit, view.outcomes)))


class Network(Inference):
    def __init__(
        self,
        model: ChanceModel,
        factors: FactorGraph | None = None,
        further_inputs: Sequence[tuple[int, ...]] = (),
        further_outputs: Sequence[tuple[int, ...]] = (),
        used: Sequence[FallibleEvidence] = (),
    ) -> None:
        """An engine that builds on this one brings its own factors, scopes, and terms that must not fail."""
        super().__init__(model)
        graph, _, readouts, evidence, families, limits = model
        self.factors = factors = factors or FactorGraph(graph, limits.memory_mb << 20)
        ends = [*(readout.children[0] for readout in readouts), *evidence.terms]
        try:
            factors.lower(ends, families)
            for factor, terms, types in evidence.factors:
                factors.weigh(terms, [declared.values for declared in types], factor.weights)
        except TooLarge as refusal:
            # The other methods would need the same table.
            advice = "accept an approximate answer from a plain query with --method weighting"
            if any(isinstance(each, Distribution) and is_sum(each.children[0]) for each in readouts):
                advice = f"ask for the mean of the sum with expected(...), or {advice}"
            raise too_large(refusal, limits, advice, busiest_line(model)) from None
        self.views = {readout: factors.view(readout.children[0]) for readout in readouts}
        self.lowered = factors.views
        self.likelihoods: list[Likelihood] = []
        self._numeric_evidence: list[int] = []
        assumed = [factors.assume(assumption.term) for assumption in evidence.assumptions]
        self._fallible_evidence = [
            FallibleEvidence(term, view, None) for term, view in factors.weighed if factors.can_fail(view)
        ]
        self._fallible_evidence += used
        inputs: list[tuple[int, ...]] = [
            scope for o in evidence.observations if (scope := self._observe(factors, o))
        ]
        self.switches = factors.switches
        inputs += [switch.scope for switch in self.switches]
        inputs += further_inputs
        self._input_slices = _slices(inputs, factors.sizes)
        self.further_inputs = self._input_slices[len(inputs) - len(further_inputs) :]
        self.further_weights: Sequence[Weights] = ()
        """Without these, `weights` leaves the further inputs to the caller."""
        self.width = sum(factors.sizes[v] for scope in inputs for v in scope) + sum(
            [len(view.outcomes) for view in self.views.values()]
        )
        self._widths = [factors.sizes[switch.scope[-1]] for switch in self.switches]
        views = [*self.views.values(), *(each.view for each in self._fallible_evidence)]
        outputs = list({(view.variable,): None for view in views if view.variable is not None})
        self.output_slices = dict(zip([v for (v,) in outputs], _slices(outputs, factors.sizes), strict=True))
        wanted = [*outputs, *further_outputs]
        self.further_outputs = _slices(wanted, factors.sizes)[len(outputs) :] if further_outputs else []
        fallible = {r: None for r, view in self.views.items() if has_nodes(view.outcomes)}
        places = {
            readout: (view.outcomes, self.output_slices[view.variable].start)
            for readout, view in self.views.items()
            if view.variable is not None
        }
        self.outputs = Outputs(
            self.views, self.output_slices, places, fallible, self._fallible_evidence, factors.fallible
        )
        self.trees = Trees(
            factors.sizes,
            factors.potentials,
            assumed,
            inputs,
            self._input_slices,
            wanted,
            limits,
            partial(busiest_line, model),
        )
        entries = [
            *[e for s in self.switches for e in s.entries],
            *[o for view in views for o in view.outcomes],
        ]
        self.needs = [*self.needs, *[entry for entry in entries if isinstance(entry, Node)]]

    def _observe(self, factors: FactorGraph, observation: Observation) -> tuple[int] | None:
        view, weighing = observed(factors, observation)
        assert view.variable is not None
        if factors.can_fail(view):
            self._fallible_evidence.append(FallibleEvidence(observation.term, view, observation.instance))
        if isinstance(weighing, Likelihood):
            self.likelihoods.append(weighing)
            return (view.variable,)
        self._numeric_evidence.append(len(factors.switches))
        factors.switches.append(weighing)
        return None

    @property
    def evidence_slices(self) -> list[slice]:
        """Where the observations lie among the weights."""
        count = len(self.likelihoods)
        return [*self._input_slices[:count], *(self._input_slices[count + s] for s in self._numeric_evidence)]

    @property
    def nbytes(self) -> int:
        return self.trees.nbytes

    def run(self, evaluation: Evaluation) -> Posterior:
        return self.posterior(evaluation, Solution(*self.trees.run(self.weights(evaluation))))

    def posterior(self, evaluation: Evaluation, solution: Solution) -> Posterior:
        return Marginals(self, evaluation, self.outputs, solution)

    def weights(self, evaluation: Evaluation) -> Weights:
        """A line for each case: a weight for each state of what is observed, then each switch's entries."""
        count, size = len(self.likelihoods), evaluation.batch.size
        observed = [likelihood.weights(evaluation) for likelihood in self.likelihoods]
        if 0 < count == len(self._input_slices):
            return np.concatenate(observed, 1)
        weights = np.empty((size, self._input_slices[-1].stop if self._input_slices else 0))
        if count:
            np.concatenate(observed, 1, weights[:, : self._input_slices[count - 1].stop])
        slices = iter(self._input_slices[count:])
        for switch, width, entries in zip(self.switches, self._widths, slices, strict=False):
            weights[:, entries] = switch_weights(evaluation, switch, width)
        for own, entries in zip(self.further_weights, slices, strict=False):
            weights[:, entries] = own
        return weights

    def rules_out(self, evaluation: Evaluation, assumptions: Sequence[int]) -> bool:
        return bool(self.trees.assuming_only(assumptions).run(self.weights(evaluation))[1][0] == -np.inf)


def discrete(inference: Inference, evaluation: Evaluation | None = None) -> Network:
    """The step's factor graph, for work on its tables: learning, joint questions, sensitivity, methods.

    With the cases, readings of quantities may be among its weights.
    """
    inference = (evaluation and inference.tables(evaluation)) or inference
    if not isinstance(inference, Network):
        draws = (node.noise for node in inference.nodes if isinstance(node, QuantityDraw))
        if noise := next(draws, None):
            cause = (
                f"this needs discrete chances, but {noise.instance} has a {noise.family.name} distribution"
            )
            raise ModelError(
                cause, noise.site.span, "ask for means, quantiles or thresholds with a plain query"
            )
        raise TypeError(f"{type(inference).__name__} has no discrete factor graph")
    return inference


def busiest_line(model: ChanceModel) -> Span | None:
    """The statement with the most instances among the chances. Of equals, a late table is preferred."""
    spans = [factor.span for factor, _, _ in model.evidence.factors]
    spans += [node.choice.span for node in model.nodes if isinstance(node, ChoiceDraw)]
    spans += [node.table.span for node in model.nodes if isinstance(node, TableDraw)]
    return next((span for span, _ in Counter(reversed(spans)).most_common(1)), None)


def _slices(scopes: Sequence[tuple[int, ...]], sizes: Sequence[int]) -> list[slice]:
    slices, start = [], 0
    for scope in scopes:
        slices.append(slice(start, start := start + prod(map(sizes.__getitem__, scope))))
    return slices


def switch_weights(evaluation: Evaluation, switch: Switch, width: int) -> Weights:
    """A row with an undecided entry is made uniform where it is not 0. What depends on it is blocked."""
    weights = np.empty((evaluation.batch.size, len(switch.entries)))
    for place, entry in enumerate(switch.entries):
        column = evaluation.column(entry)
        weights[:, place] = (
            column.data if column.state is None else np.where(column.where(KNOWN), column.data, np.nan)
        )
    rows = weights.reshape(-1, width)
    undecided = np.isnan(rows).any(axis=1)
    if undecided.any():
        possible = rows[undecided] != 0
        rows[undecided] = possible / possible.sum(axis=1, keepdims=True)
    if switch.is_choice:
        rows /= rows.sum(axis=1, keepdims=True)
    return weights
