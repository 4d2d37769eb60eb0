"""The chance part of a plan: a factor graph, with the places where each case enters it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from math import prod

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.backward.goals import Evidence, Observation
from whyso.ground.graph import Graph
from whyso.ground.nodes import Distribution, Node, Term, Verdict, When, identity, is_fault, is_random
from whyso.language.limits import Limits
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.lowering import FactorGraph, Switch, View
from whyso.measures.probability.posterior import Posterior, Solution, Solver, Weights
from whyso.measures.probability.relevance import UNSETTLED, Relevance
from whyso.measures.probability.trees import Trees, too_large
from whyso.tables.columns import FAULT, KNOWN, UNKNOWN, Form
from whyso.tables.given import UNSTATED


class Likelihood:
    """Turns what a case says of an attribute into a weight for each state of its variable."""

    def __init__(self, observation: Observation, view: View) -> None:
        self.instance = observation.instance
        self.applies = observation.applies
        self.values = observation.type.values
        self.places = {identity(value): place for place, value in enumerate(self.values)}
        # A fault is ruled out by no evidence, so that it is reported. The last row is for "not given".
        self.by_value = np.ones((len(self.values) + 1, len(view.outcomes)))
        for state, outcome in enumerate(view.outcomes):
            if not is_fault(outcome):
                self.by_value[:-1, state] = [identity(outcome) == value for value in self.places]

    def fill(self, evaluation: Evaluation, weights: Weights) -> None:
        batch = evaluation.batch
        column = batch.columns[self.instance]
        if column is UNSTATED and self.instance not in batch.weights:
            weights[:] = 1
            return
        codes = column.data.astype(np.intp) if column.form is Form.TRUTH else column.data
        if column.state is not None:
            codes = np.where(column.state == KNOWN, codes, len(self.values))
        weights[:] = self.by_value.take(codes, axis=0)
        soft = batch.weights.get(self.instance)
        if soft is not None:
            given = ~np.isnan(soft[:, 0])
            weights[given] = soft[given] / soft[given].max(axis=1, keepdims=True) @ self.by_value[:-1]
        if self.applies is not True:
            weights[np.broadcast_to(logic.fails(evaluation.column(self.applies)), batch.size)] = 1


class Network:
    def __init__(
        self,
        graph: Graph,
        nodes: Sequence[Node],
        readouts: Sequence[Node],
        evidence: Evidence,
        limits: Limits,
        atoms: Mapping[Node, Hashable],
    ) -> None:
        """`nodes` are all the random nodes that it is about, in order, the barren ones too."""
        self.nodes = nodes
        self.evidence = evidence
        self.numeric_readouts = [readout for readout in readouts if not isinstance(readout, Distribution)]
        self.factors = factors = FactorGraph(graph, limits.memory_mb << 20)
        ends = [*(readout.children[0] for readout in readouts), *evidence.terms]
        try:
            factors.lower(ends, atoms)
            for factor, terms, types in evidence.factors:
                factors.weigh(terms, [declared.values for declared in types], factor.weights)
        except TooLarge as refusal:
            raise too_large(refusal, limits) from None
        self.views = {readout: factors.view(readout.children[0]) for readout in readouts}
        self.lowered = factors.views
        self.likelihoods: list[Likelihood] = []
        self.fragile_evidence: list[View] = []
        self._numeric_evidence: list[int] = []
        assumed = [factors.assume(assumption.term) for assumption in evidence.assumptions]
        inputs: list[tuple[int, ...]] = [
            scope for o in evidence.observations if (scope := self._observe(factors, o))
        ]
        self.switches = factors.switches
        inputs += [switch.scope for switch in self.switches]
        self._input_slices = _slices(inputs, factors.sizes)
        self.width = sum(factors.sizes[v] for scope in inputs for v in scope) + sum(
            len(view.outcomes) for view in self.views.values()
        )
        """About how many numbers one case takes."""
        self._widths = [factors.sizes[switch.scope[-1]] for switch in self.switches]
        views = [*self.views.values(), *self.fragile_evidence]
        outputs = list(dict.fromkeys((view.variable,) for view in views if view.variable is not None))
        self.output_slices = dict(zip([v for (v,) in outputs], _slices(outputs, factors.sizes), strict=True))
        self.fragile = {
            r: None for r, view in self.views.items() if any(isinstance(o, Node) for o in view.outcomes)
        }
        self.trees = Trees(
            factors.sizes, factors.potentials, assumed, inputs, self._input_slices, outputs, limits
        )
        # A fault under a verdict or a `when` is one of its outcomes, and counts only where it has a chance.
        offered = {c for n in nodes if isinstance(n, Verdict | When) for c in n.below if is_fault(c)}
        below = [
            *(child for node in nodes for child in node.below if child not in offered),
            *ends,
            *(o.applies for o in evidence.observations),
        ]
        self.conditions = list(dict.fromkeys(t for t in below if isinstance(t, Node) and not is_random(t)))
        """The certain nodes that the chances depend on."""
        entries = [
            *(e for s in self.switches for e in s.entries),
            *(o for view in views for o in view.outcomes),
        ]
        self.needs = [*self.conditions, *offered, *(entry for entry in entries if isinstance(entry, Node))]

    def _observe(self, factors: FactorGraph, observation: Observation) -> tuple[int] | None:
        graph, values = factors.graph, observation.type.values
        view = factors.view(observation.term)
        view = factors.with_variable(factors.definite(view, values) if values else view)
        assert view.variable is not None
        if any(map(is_fault, view.outcomes)):
            self.fragile_evidence.append(view)
        if values:
            self.likelihoods.append(Likelihood(observation, view))
            return (view.variable,)
        silent = graph.negation(graph.given(observation.instance))
        inapplicable = graph.all_of((graph.known(observation.applies), graph.negation(observation.applies)))
        silent = graph.any_of((silent, inapplicable))
        stated = graph.input(observation.instance)
        fits = [is_fault(o) or graph.any_of((silent, graph.apply("=", (stated, o)))) for o in view.outcomes]
        self._numeric_evidence.append(len(factors.switches))
        factors.switches.append(Switch((view.variable,), fits))
        return None

    @property
    def evidence_slices(self) -> list[slice]:
        """Where the observations lie among the weights."""
        count = len(self.likelihoods)
        return [*self._input_slices[:count], *(self._input_slices[count + s] for s in self._numeric_evidence)]

    def run(self, evaluation: Evaluation, solver: Solver | None) -> Posterior:
        weights = self.weights(evaluation)
        return Posterior(
            self, evaluation, solver.solve(self, weights) if solver else Solution(*self.trees.run(weights))
        )

    def weights(self, evaluation: Evaluation) -> Weights:
        batch = evaluation.batch
        weights = np.empty((batch.size, self._input_slices[-1].stop if self._input_slices else 0))
        slices = iter(self._input_slices)
        for likelihood, entries in zip(self.likelihoods, slices, strict=False):
            likelihood.fill(evaluation, weights[:, entries])
        for switch, width, entries in zip(self.switches, self._widths, slices, strict=True):
            weights[:, entries] = _switch_weights(evaluation, switch, width)
        return weights

    def relevance(self, evaluation: Evaluation, row: int) -> Relevance:
        def certain(node: Node) -> object:
            column = evaluation.columns[node]
            return UNSETTLED if column.state_at(row) in (UNKNOWN, FAULT) else column.value_at(row)

        batch = evaluation.batch
        observed: dict[Term, object] = {assumption.term: True for assumption in self.evidence.assumptions}
        weighed = [terms for _, terms, _ in self.evidence.factors]
        for instance, term, _, applies in self.evidence.observations:
            if evaluation.column(applies).value_at(row) is False:
                continue
            if batch.columns[instance].state_at(row) == KNOWN:
                value = batch.columns[instance].value_at(row)
                observed[term] = value if isinstance(value, bool) else UNSETTLED
            elif instance in batch.weights and not np.isnan(batch.weights[instance][row, 0]):
                weighed.append([term])
        return Relevance(self.nodes, certain, observed, weighed)

    def undecided_conditions(self, evaluation: Evaluation, row: int) -> list[Node]:
        return [
            node for node in self.conditions if evaluation.columns[node].state_at(row) in (UNKNOWN, FAULT)
        ]


def _slices(scopes: Sequence[tuple[int, ...]], sizes: Sequence[int]) -> list[slice]:
    slices, start = [], 0
    for scope in scopes:
        slices.append(slice(start, start := start + prod(sizes[variable] for variable in scope)))
    return slices


def _switch_weights(evaluation: Evaluation, switch: Switch, width: int) -> Weights:
    """An undecided row is made uniform. No answer that could tell the difference is given."""
    weights = np.empty((evaluation.batch.size, len(switch.entries)))
    for place, entry in enumerate(switch.entries):
        column = evaluation.column(entry)
        weights[:, place] = (
            column.data if column.state is None else np.where(column.where(KNOWN), column.data, np.nan)
        )
    rows = weights.reshape(-1, width)
    rows[np.isnan(rows).any(axis=1)] = 1 / width
    return weights
