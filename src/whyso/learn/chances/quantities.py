"""EM for the marked numbers of distributions, such as `normal(~5, ~1)`.

Each number is an input of the model. The E step gives the chance of each setting of the discrete causes.
The M step then raises the likelihood of the readings, as the exact engine works it out in each setting. So a
parameter may be any expression, and a quantity with an empty cell is integrated out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from math import inf
from typing import NamedTuple

import numpy as np

from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import Input, Node, QuantityDraw, Verdict, cone, is_random
from whyso.language.graphs import components, reachable
from whyso.language.values import Instance
from whyso.learn.chances.counter import Counter, Rows, effects
from whyso.learn.chances.marks import Marks
from whyso.learn.chances.newton import Newton
from whyso.learn.em import Climber, Expect, Point
from whyso.learn.features import Numbers
from whyso.measures.probability.continuous.engine import Quantities
from whyso.measures.probability.continuous.hybrid import FLOOR, Hybrid
from whyso.measures.probability.continuous.linear import Result, Solver
from whyso.measures.probability.continuous.structure import NoClosedForm
from whyso.tables.columns import FAULT, Column, Mask

# A later start moves each number by about this much of what a single case would leave uncertain.
SCATTER = 0.7


class Cases(NamedTuple):
    evaluation: Evaluation
    """At the numbers that were guessed."""
    weights: Numbers
    counted: Mask
    shown: Mapping[Node, Mask]
    """For each draw, the rows that observe it or one of its effects."""


class Block:
    """One cluster of quantities in some cases, as a function of the learned numbers."""

    def __init__(self, hybrid: Hybrid, solver: Solver, cases: Cases, marks: Marks) -> None:
        self._hybrid, self._solver, self._cases = hybrid, solver, cases
        self.rows = cases.evaluation.batch.size
        fixed, cluster = hybrid.structure.fixed, solver.cluster
        ends = [
            end for end in (*(r.term for r in cluster.readings), *cluster.wanted) if isinstance(end, Node)
        ]
        nodes = reachable(ends, lambda node: [child for child in node.below if child not in fixed])
        self._inputs = {
            n: marks.inputs[n.instance] for n in nodes if isinstance(n, Input) and n.instance in marks.inputs
        }
        self.places = list(self._inputs.values())
        changing: dict[Node, None] = dict.fromkeys(self._inputs)
        for node in cone(cases.evaluation.columns):
            if not changing.keys().isdisjoint(node.below):
                changing[node] = None
        self._changing = [node for node in changing if node not in self._inputs]
        own = reachable(ends, hybrid.structure.parents)
        fires = {c.value: c.fires for node in own if isinstance(node, Verdict) for c in node.candidates}
        self._draws = [
            (node, fires.get(node, True), marks.draws[node.noise.site.span])
            for node in own
            if isinstance(node, QuantityDraw) and node.noise.site.span in marks.draws
        ]

    def solve(self, parts: Numbers) -> tuple[Result, list[Numbers]] | None:
        """With the logs of its weights, as `Hybrid.contributions` has them. None if there are none."""
        evaluation = Evaluation(self._cases.evaluation.batch)
        evaluation.columns = self._cases.evaluation.columns | {
            node: Column.approximate(parts[[place]]) for node, place in self._inputs.items()
        }
        for node in self._changing:
            evaluation.evaluate(node)
        with np.errstate(all="ignore"):
            try:
                result = self._solver.solve(evaluation)
            except NoClosedForm:
                return None
            logs = self._hybrid.contributions(self._solver, result)
        for quantity, counts in result.counts:
            is_faulty = (result.lanes.state(quantity) == FAULT) & counts[:, None]
            logs = [np.where(is_faulty[..., None], -inf, each) for each in logs]
        return None if any(np.isnan(each).any() for each in logs) else (result, logs)

    def height(self, parts: Numbers, posteriors: Sequence[Numbers]) -> float:
        """The expected log likelihood."""
        found = self.solve(parts)
        return sum(map(_expected, found[1], posteriors)) if found else -inf

    def supports(self, result: Result, posterior: Numbers) -> dict[Node, tuple[int, float]]:
        """For each marked draw, the place of its first number and the expected cases in which it applied."""
        settings, shown = posterior.sum(axis=2), self._cases.shown
        return {
            draw: (place, float((settings * result.lanes.holds(fires))[shown[draw]].sum()))
            for draw, fires, place in self._draws
        }


def _expected(logs: Numbers, posterior: Numbers) -> float:
    return float((np.where(posterior > 0, logs, 0) * posterior).sum())


class HybridCounter(Counter):
    """The cases that share a model with quantities, and in all of which the same ones are `given`."""

    def __init__(self, step: Quantities, given: frozenset[Instance], marks: Marks) -> None:
        """Raises NoClosedForm."""
        self._hybrid = hybrid = Hybrid(step.model, given)
        self._marks = marks
        self._outlets = [hybrid.outlets(solver) for solver in hybrid.solvers]
        scopes = [scope for outlets in self._outlets for scope, _ in outlets]
        super().__init__(hybrid.network, marks, step.evidence, scopes)
        self._needs = [n for n in cone([*step.needs, *hybrid.needs, *self.conditions]) if not is_random(n)]
        self._draws: list[Node] = [node for node in step.nodes if isinstance(node, QuantityDraw)]
        self._draw_effects = effects(self._draws, step.nodes, step.evidence)
        self._batches: list[tuple[Cases, list[Block]]] = []
        self.posteriors: dict[Block, list[Numbers]] = {}
        """From the last count: for each contribution, a chance by case, setting and state."""
        self.ignores_readings = False

    @property
    def blocks(self) -> list[Block]:
        return [block for _, blocks in self._batches for block in blocks]

    @property
    def reached(self) -> Rows:
        shown = [draw for cases, _ in self._batches for draw, rows in cases.shown.items() if rows.any()]
        firsts = [self._marks.draws.get(d.noise.site.span, -1) for d in shown if isinstance(d, QuantityDraw)]
        return np.array([*super().reached, *(first for first in firsts if first >= 0)], np.intp)

    def add(self, run: Evaluation, rows: Rows) -> None:
        evaluation = Evaluation(run.batch.take(rows))
        for node in self._needs:
            evaluation.evaluate(node)
        given = self._given(evaluation)
        shown = dict(zip(self._draws, (given @ self._draw_effects > 0).T, strict=True))
        counted = self._counted(run, rows)
        cases = Cases(evaluation, self.network.weights(evaluation), counted, shown)
        self._batches.append(
            (cases, [Block(self._hybrid, s, cases, self._marks) for s in self._hybrid.solvers])
        )

    def count(self, chances: Numbers, counts: Numbers) -> float:
        """The support of a distribution is added as the count of its first number."""
        self.posteriors = {}
        return sum(self._count(cases, blocks, chances, counts) for cases, blocks in self._batches)

    def _count(self, cases: Cases, blocks: Sequence[Block], chances: Numbers, counts: Numbers) -> float:
        solved = [found for block in blocks if (found := block.solve(chances))]
        if len(solved) < len(blocks):
            return -inf
        logs = np.zeros_like(cases.weights)
        for outlets, (_, parts) in zip(self._outlets, solved, strict=True):
            for (_, entries), part in zip(outlets, parts, strict=True):
                if entries:
                    logs[:, entries] += part.reshape(len(part), -1)
        weights = cases.weights.copy()
        for entries in self.network.further_inputs:
            # The tree takes floats, so a far worse setting is raised to what those can hold.
            below = logs[:, entries] - np.nan_to_num(logs[:, entries].max(axis=1, keepdims=True), neginf=0)
            below = np.where(below > -inf, 0 if self.ignores_readings else np.maximum(below, FLOOR), -inf)
            logs[:, entries], weights[:, entries] = below, np.exp(below)
        posteriors, likelihood = self._run(
            weights, cases.counted, np.ones(len(weights), np.intp), chances, counts
        )
        # The tree's total has the weights that it was given, and the true ones take their place.
        outputs, replaced = iter(posteriors), set()
        supports: dict[Node, tuple[int, float]] = {}
        for block, outlets, (result, parts) in zip(blocks, self._outlets, solved, strict=True):
            shapes = ((block.rows, result.lanes.extent[1], -1) for _ in outlets)
            self.posteriors[block] = own = [next(outputs).reshape(shape) for shape in shapes]
            likelihood += sum(map(_expected, parts, own))
            for (_, entries), posterior in zip(outlets, own, strict=True):
                if entries and entries.start not in replaced:
                    replaced.add(entries.start)
                    likelihood -= _expected(logs[:, entries], posterior.reshape(block.rows, -1))
            supports |= block.supports(result, own[0]) if own else {}
        for place, support in supports.values():
            counts[place] += support
        return likelihood


class HybridClimber(Climber):
    """The learned numbers of distributions follow the chances in the line."""

    def __init__(
        self,
        marks: Marks,
        prior: Numbers,
        expect: Expect,
        counters: Sequence[HybridCounter],
        least_gain: float,
    ) -> None:
        super().__init__(marks.present, marks.owners, prior, expect)
        self._counters, self._least_gain = counters, least_gain / 1000
        self._is_number = np.isin(np.arange(len(marks.present)), list(marks.inputs.values()))
        self._distributions = marks.distributions
        blocks = [block for counter in counters for block in counter.blocks if block.places]
        self._groups = [
            (
                places,
                [b for b in blocks if b.places[0] in places],
                Newton(self.present[places], self._pairs(places, blocks)),
            )
            for places in _linked(blocks)
        ]

    def _pairs(self, places: Sequence[int], blocks: Sequence[Block]) -> list[tuple[int, int]]:
        """Only one row of a table applies in a case, so the numbers of two rows do not affect each other."""
        sets = {frozenset(block.places) for block in blocks}
        owners = [self._distributions[owner] for owner in self.owners[places]]
        return [
            (a, b)
            for a, b in combinations(range(len(places)), 2)
            if owners[a] is owners[b] or owners[a].subject != owners[b].subject
            if any(places[a] in each and places[b] in each for each in sets)
        ]

    def start(self, random: np.random.Generator, is_first: bool) -> Numbers:
        """A later start fits each distribution to all the readings that it could explain, and scatters."""
        parts = np.where(self._is_number, self.present, super().start(random, is_first))
        if is_first:
            return parts
        for counter in self._counters:
            counter.ignores_readings = True
        point = self._at(parts)
        for counter in self._counters:
            counter.ignores_readings = False
        parts = np.where(self._is_number, self._maximised(point), parts)
        spreads, supports = np.zeros(len(parts)), np.bincount(self.owners, point.counts)[self.owners]
        for places, _, newton in self._groups:
            spreads[places] = SCATTER * newton.errors * np.sqrt(supports[places])
        tries = (parts + spreads * random.normal(size=len(parts)) / (1 + n) for n in range(20))
        return next((each for each in tries if self._at(each).likelihood > -inf), parts)

    def _at(self, parts: Numbers) -> Point:
        point = super()._at(parts)
        return point._replace(posteriors={b: p for c in self._counters for b, p in c.posteriors.items()})

    def _maximised(self, point: Point) -> Numbers:
        """A distribution with fewer cases than numbers keeps its own, as it would shrink to a point."""
        parts = np.where(self._is_number, point.parts, super()._maximised(point))
        is_free = (np.bincount(self.owners, point.counts) >= np.bincount(self.owners) - 1e-9)[self.owners]

        def height(places: list[int], blocks: list[Block], numbers: Numbers) -> float:
            trial = parts.copy()
            trial[places] = np.where(is_free[places], numbers, parts[places])
            return sum(block.height(trial, point.posteriors[block]) for block in blocks)

        for places, blocks, newton in self._groups:
            parts[places] = newton.highest(partial(height, places, blocks), parts[places], self._least_gain)
        return parts

    def _allowed(self, far: Numbers, near: Numbers) -> Numbers | None:
        chances = super()._allowed(np.where(self._is_number, 1, far), np.where(self._is_number, 1, near))
        return None if chances is None else np.where(self._is_number, far, chances)


def _linked(blocks: Sequence[Block]) -> list[list[int]]:
    """The places of the numbers, in groups that no likelihood joins."""
    neighbours: dict[int, set[int]] = {}
    for block in blocks:
        for place in block.places:
            neighbours.setdefault(place, set()).update(block.places)
    return list(map(sorted, components(neighbours, neighbours.__getitem__)))
