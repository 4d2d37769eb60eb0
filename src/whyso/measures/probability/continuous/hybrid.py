"""Exact inference on discrete chances and quantities together, for one set of observations.

Each cluster of quantities is worked out for every setting of its switches. Its likelihood and the chances
of its tests then enter the junction tree as weights, and the tree says how likely each setting is.
"""

from __future__ import annotations

from collections.abc import Collection
from copy import copy

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Weights
from whyso.ground.backward.goals import Evidence
from whyso.ground.nodes import Node
from whyso.language.values import Instance
from whyso.measures.probability.continuous.densities import comparable
from whyso.measures.probability.continuous.linear import Result, Solver
from whyso.measures.probability.continuous.ranges import Ranges
from whyso.measures.probability.continuous.structure import NoClosedForm, Structure, Test
from whyso.measures.probability.continuous.thresholds import Thresholds
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.lowering import FactorGraph, View
from whyso.measures.probability.network import Network
from whyso.measures.probability.posterior import FallibleEvidence, Solution
from whyso.measures.probability.trees import Trees

# The tree takes weights as floats, so a likelihood is raised to this far below the best, in logs.
FLOOR = -600.0
# Raising them has changed nothing as long as the settings concerned have no more chance than this.
NEGLIGIBLE = 1e-200


class Hybrid:
    def __init__(self, model: ChanceModel, given: Collection[Instance]) -> None:
        """Raises NoClosedForm."""
        self.structure = structure = Structure(model, given)
        self.ranges = Ranges(model.readouts, model.evidence)
        factors = FactorGraph(model.graph, model.limits.memory_mb << 20)
        factors.views.update(
            (node, View(None, (value,)))
            for node, value in structure.fixed.items()
            if node in structure.quantities
        )
        tests: dict[Node, dict[Node, Test]] = {}
        for node, test in structure.tests.items():
            tests.setdefault(test.quantity, {})[node] = test
        self._thresholds = {quantity: Thresholds(own, factors) for quantity, own in tests.items()}
        evidence = Evidence([model.evidence])
        evidence.observations = [o for o in evidence.observations if o.term not in structure.quantities]
        readouts = [readout for readout in model.readouts if not structure.is_hidden(readout.children[0])]
        switches = list(dict.fromkeys(each for cluster in structure.clusters for each in cluster.switches))
        try:
            factors.lower([*switches, *(r.children[0] for r in readouts), *evidence.terms], model.families)
        except TooLarge:
            raise NoClosedForm from None
        self.solvers = solvers = [Solver(structure, cluster, factors) for cluster in structure.clusters]
        self._weighed = list(dict.fromkeys(s.scope for s in solvers if s.cluster.weighs and s.scope))
        self._tested = [
            (place, quantity)
            for place, solver in enumerate(solvers)
            for quantity in solver.cluster.wanted
            if quantity in tests
        ]
        inputs = [self._thresholds[q].scope(solvers[place].sizes) for place, q in self._tested]
        scopes = list(dict.fromkeys(solver.scope for solver in solvers if solver.scope))
        views = {switch: factors.view(switch) for switch in switches}
        self.network = Network(
            model._replace(readouts=readouts, evidence=evidence),
            factors,
            [*self._weighed, *inputs],
            scopes,
            [
                FallibleEvidence(switch, view, None)
                for switch, view in views.items()
                if factors.can_fail(view)
            ],
        )
        self._scopes = dict(zip(scopes, self.network.further_outputs, strict=True))
        outcomes = (outcome for view in views.values() for outcome in view.outcomes)
        read = (term for term in (*outcomes, *structure.fixed.values()) if isinstance(term, Node))
        self.needs = [*self.network.needs, *read]
        self.width = self.network.width + sum(solver.width for solver in solvers)

    def weighed(self, evaluation: Evaluation) -> Network | None:
        """The discrete side, with these cases' likelihoods. None unless that alone gives joint answers."""
        if not self.structure.is_separable:
            return None
        _, _, weights, is_in_logs = self._solve(evaluation, self.network.trees)
        network = copy(self.network)
        network.further_weights = [weights[:, entries] for entries in network.further_inputs]
        return None if is_in_logs else network

    def solve(self, evaluation: Evaluation, trees: Trees) -> tuple[list[Result], Solution]:
        return self._solve(evaluation, trees)[:2]

    def _solve(self, evaluation: Evaluation, trees: Trees) -> tuple[list[Result], Solution, Weights, bool]:
        """Also the weights, and whether they proved too far apart for the tree."""
        size, slices = evaluation.batch.size, self.network.further_inputs
        results = [solver.solve(evaluation) for solver in self.solvers]
        logs: dict[tuple[int, ...], Weights] = {(): np.zeros((size, 1))}
        for solver, result in zip(self.solvers, results, strict=True):
            if solver.cluster.weighs:
                logs[solver.scope] = logs.get(solver.scope, 0) + result.log_likelihood
        weights, offset = self.network.weights(evaluation), logs[()][:, 0]
        for (place, quantity), entries in zip(self._tested, slices[len(self._weighed) :], strict=True):
            lanes, densities = results[place].lanes, results[place].densities
            weights[:, entries] = self._thresholds[quantity].weights(
                densities[quantity], lanes, self.solvers[place].sizes
            )
        raised, rows = {}, np.zeros(0, np.intp)
        for scope, entries in zip(self._weighed, slices, strict=False):
            logs[scope] = comparable(logs[scope], 1)
            top = np.nan_to_num(logs[scope].max(axis=1, keepdims=True), neginf=0)
            own = logs[scope] = logs[scope] - top
            weights[:, entries] = np.exp(np.maximum(own, FLOOR)) * (own > -np.inf)
            offset = offset + top[:, 0]
            if (is_raised := (own < FLOOR) & (own > -np.inf)).any():
                raised[scope] = is_raised
        marginals, log_weight = trees.run(weights)
        if raised and trees.outputs:
            shares = sum(
                (marginals[:, self._scopes[scope]] * mask).sum(axis=1) for scope, mask in raised.items()
            )
            is_touched = logic.anywhere(mask.any(axis=1) for mask in raised.values())
            marginals[(marginals <= NEGLIGIBLE) & is_touched[:, None]] = 0
            if len(rows := np.flatnonzero(shares > NEGLIGIBLE)):
                from whyso.measures.probability.continuous.log_tree import propagate

                with np.errstate(divide="ignore"):
                    true = np.log(weights[rows])
                for scope, entries in zip(self._weighed, slices, strict=False):
                    true[:, entries] = logs[scope][rows % len(logs[scope])]
                marginals[rows], log_weight[rows] = propagate(trees, true)
        return results, Solution(marginals, log_weight + offset), weights, bool(len(rows))

    def outlets(self, solver: Solver) -> list[tuple[tuple[int, ...], slice | None]]:
        """For learning: the variables of each weight that a solver gives, and any place of it in the tree."""
        keys = [*self._weighed, *self._tested]
        slices = dict(zip(keys, self.network.further_inputs, strict=True))
        tests = [
            (self._thresholds[quantity].scope(solver.sizes), slices[place, quantity])
            for place, quantity in self._tested
            if self.solvers[place] is solver
        ]
        return [(solver.scope, slices.get(solver.scope))] * solver.cluster.weighs + tests

    def contributions(self, solver: Solver, result: Result) -> list[Weights]:
        """The logs of those weights, by case, setting and state of the test."""
        lanes, (rows, settings) = result.lanes, result.lanes.extent
        tests = [
            np.log(self._thresholds[quantity].weights(result.densities[quantity], lanes, solver.sizes))
            for quantity in solver.cluster.wanted
            if quantity in self._thresholds
        ]
        logs = [result.log_likelihood[..., None]] * solver.cluster.weighs
        logs += [each.reshape(len(each), settings, -1) for each in tests]
        return [np.broadcast_to(each, (rows, settings, each.shape[2])) for each in logs]

    def chances(self, solver: Solver, marginals: Weights) -> Weights:
        """Of each setting of its switches."""
        return marginals[:, self._scopes[solver.scope]] if solver.scope else np.ones((len(marginals), 1))
