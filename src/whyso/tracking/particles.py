"""Numerical tracking of any slice: a bootstrap particle filter (Gordon, Salmond and Smith, 1993).

Several filters, the *islands*, run side by side and share nothing. An answer is their mean, and its
standard error comes from their spread. Where too few particles are left for that to be honest, it refuses.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whyso.engine.faults import traced
from whyso.engine.runs import Run
from whyso.engine.scoring.chunks import ERROR
from whyso.evaluate import arithmetic, logic
from whyso.evaluate.answers import Figure
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import (
    Distribution,
    Node,
    Probability,
    Quantile,
    Spread,
    Term,
    identity,
    is_random,
)
from whyso.language.errors import Error, listed
from whyso.language.limits import past_limit
from whyso.language.timeline import CLOCK
from whyso.measures.probability.numerical.evidence import evidence_items
from whyso.measures.probability.numerical.script import Script, Stage
from whyso.measures.probability.numerical.worlds import Worlds, independent_scores
from whyso.measures.probability.posterior import floats, mixture_moments
from whyso.tables.columns import FAULT, KNOWN, Column, Form, Mask
from whyso.tracking.figures import numbers
from whyso.tracking.slices import Slice, compiled
from whyso.tracking.transitions import MEAN, SD, VALUE, Advance, Estimates, Figures, Floats, Transition

ISLANDS = 20
FEWEST_EFFECTIVE = 10
"""The least effective sample size that the median island may have."""
RETRIES = (1, 8, 64)
"""How many draws each particle makes, where fewer left too few effective."""


class Swarm(NamedTuple):
    values: Sequence[Column]
    weights: Floats
    """A line for each island, which adds up to 1."""


class Particles(Transition):
    def __init__(self, own: Slice) -> None:
        super().__init__(own)
        self._size = max(own.limits.particles // ISLANDS, 4 * FEWEST_EFFECTIVE)
        self._wanted = [*own.chances.values(), *own.reads, *(readout.children[0] for readout in own.readouts)]
        self.steps = compiled(own.conditions)
        # Short chunks keep the explanation of a step quick, since it runs its chunk again.
        self.width = 1 << 15

    def forward(self, run: Run, belief: Swarm | None, keeps_trace: bool = False) -> Advance:
        swarm = belief or Swarm((), np.full((ISLANDS, self._size), 1 / self._size))
        rows: list[dict[Node, dict[Figure, float]]] = []
        log_weight = 0.0
        for row in range(run.batch.size):
            step = int(run.batch.columns[CLOCK].data[row])
            random, script = np.random.default_rng([abs(step), step < 0]), self._script(run, row)
            for draws in RETRIES:
                worlds = self._worlds(script, swarm, draws, random)
                weights, gained = _weighed(worlds, np.repeat(swarm.weights, draws, axis=1) / draws)
                # In the prologue a particle has no past, so each of its draws counts.
                if is_enough := _is_enough(
                    weights.reshape(ISLANDS, -1, draws if swarm.values else 1).sum(axis=2)
                ):
                    break
            fault = worlds.fault(self._wanted, weights.ravel() > 0)
            failure = fault or (self._collapse(worlds, weights) if is_enough else _misfit(script, gained))
            if failure:
                return Advance(swarm, row, 0, partial(Estimates, {}), failure=failure)
            log_weight += gained
            rows.append({readout: _estimated(readout, worlds, weights) for readout in self.slice.readouts})
            swarm = _resampled(
                [worlds.column(term) for term in self.slice.chances.values()], weights, self._size, random
            )
        figures: dict[Node, Figures] = {}
        for readout in self.slice.readouts:
            found = {figure: None for each in rows for figure in each[readout]}
            figures[readout] = {
                (field, value): numbers(
                    np.array([e[readout].get((field, value), e[readout].get((field, None))) for e in rows])
                )
                for field, value in found
            }
        return Advance(swarm, run.batch.size, log_weight, partial(Estimates, figures))

    def backward(self, run: Run, trace: Any, later: Any) -> tuple[Any, Estimates]:
        raise NotImplementedError("a model that needs particles is not smoothed")

    def _script(self, run: Run, row: int) -> Script:
        certain = Evaluation(run.batch.take(np.array([row])))
        certain.columns.update(
            (node, run.columns[node].take(slice(row, row + 1))) for node in self.slice.conditions
        )
        script = Script(certain, evidence_items(self.slice.evidence, certain, 0), self._wanted)
        # What a particle brings with it is not drawn again to fit a reading.
        script.stages = [
            stage._replace(
                tried={node: after for node, after in stage.tried.items() if node not in self.slice.reads}
            )
            for stage in script.stages
        ]
        return script

    def _worlds(self, script: Script, swarm: Swarm, draws: int, random: np.random.Generator) -> _Worlds:
        count = swarm.weights.size * draws
        worlds = _Worlds(script, count, independent_scores(count, random))
        parents = np.arange(count) // draws if draws > 1 else slice(None)
        worlds.carried = {
            node: column.take(parents) for node, column in zip(self.slice.reads, swarm.values, strict=True)
        }
        worlds.drawn()
        return worlds

    def _collapse(self, worlds: _Worlds, weights: Floats) -> Error | None:
        """A static unknown is never drawn again, so in time each island keeps only a few of its values."""
        for node in self.slice.reads:
            if self.slice.chances.get(node.instance) is node and not node.values:
                means, sds = _moments(floats(worlds.column(node)), weights)
                if means.var() * FEWEST_EFFECTIVE > (sds**2).mean() + 1e-24 * (means**2).mean():
                    cause = "too few particles are left to estimate a static quantity"
                    advice = "let it drift a little from step to step, or use query"
                    return past_limit("particles", cause, otherwise=advice)
        return None


def _misfit(script: Script, gained: float) -> Error:
    readings = listed(item.text for item in script.evidence)
    share = "no particle fits" if gained == -np.inf else "too few particles fit"
    cause = f"{share} {readings}, which is impossible or far from what the model expects"
    return past_limit("particles", cause, otherwise="check the reading, or widen its distribution")


class _Worlds(Worlds):
    """One row of a slice, with a world for each draw of each particle."""

    carried: Mapping[Node, Column]

    def _make(self, node: Node, stage: Stage) -> None:
        if node in self.carried:
            self.columns[node] = self.carried[node]
        else:
            super()._make(node, stage)

    def fault(self, terms: Sequence[Term], is_alive: Mask) -> Error | None:
        found = [
            (self.causes.get(t, t), self.columns[t].where(FAULT))
            for t in terms
            if isinstance(t, Node) and is_random(t)
        ]
        for cause, rows in (*self.spoilt.items(), *found):
            if (rows & is_alive).any():
                return traced(self, cause, 0)  # type: ignore[arg-type]
        return None


def _weighed(worlds: Worlds, weights: Floats) -> tuple[Floats, float]:
    """The new weights in each island, and the log of what they gained in the mean."""
    worlds.logs[weights.ravel() == 0] = -np.inf
    logs = worlds.fitting_logs().reshape(weights.shape)
    top = logs.max(axis=1, keepdims=True)
    if not np.isfinite(top).all():
        return np.zeros_like(logs), float(top.max())
    weights = weights * np.exp(logs - top)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, float(top.max() + np.log((totals * np.exp(top - top.max())).mean()))


def _effective(weights: Floats) -> Floats:
    squares: Floats = (weights**2).sum(axis=1)
    return (squares > 0) / np.where(squares > 0, squares, 1)


def _is_enough(weights: Floats) -> bool:
    return bool(np.median(_effective(weights)) >= FEWEST_EFFECTIVE)


def _resampled(columns: Sequence[Column], weights: Floats, size: int, random: np.random.Generator) -> Swarm:
    """Systematic resampling, if the effective sample size of some island has fallen below half."""
    if weights.shape[1] == size and _effective(weights).min() >= size / 2:
        return Swarm(list(map(_compact, columns)), weights)
    islands = np.arange(ISLANDS)[:, None]
    marks = (np.arange(size) + random.random((ISLANDS, 1))) / size
    so_far = weights.cumsum(axis=1)
    picks = np.concatenate(
        [own.searchsorted(at * own[-1], "right") for own, at in zip(so_far, marks, strict=True)]
    )
    picks = (picks.reshape(ISLANDS, size) + islands * weights.shape[1]).ravel()
    return Swarm([_compact(column.take(picks)) for column in columns], np.full((ISLANDS, size), 1 / size))


def _compact(column: Column) -> Column:
    """Each verdict adds labels, which would pile up from step to step."""
    if column.form is not Form.CODED:
        return column
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(identity(label), len(places)) for label in column.labels])
    return Column(Form.CODED, codes[column.data], column.state, [label for _, label in places])


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and sd of each island. They are NaN where there may be no value."""
    values = np.broadcast_to(values, weights.size).reshape(weights.shape)
    return mixture_moments(values, np.zeros((1, 1)), weights)


def _estimated(readout: Node, worlds: _Worlds, weights: Floats) -> dict[Figure, float]:
    column = worlds.column(readout.children[0])

    def pooled(figure: Figure, by_island: Floats, least: float = 0) -> dict[Figure, float]:
        error = max(float(by_island.std(ddof=1)) / ISLANDS**0.5, least)
        return {figure: float(by_island.mean()), (figure[0] + ERROR, figure[1]): error}

    def share(rows: Mask) -> Floats:
        shares: Floats = (weights * np.broadcast_to(rows, weights.size).reshape(weights.shape)).sum(axis=1)
        return shares.clip(0, 1)

    # What no particle shows may still have about this chance.
    unseen = 1 / float(_effective(weights).sum())
    if isinstance(readout, Probability):
        return pooled(VALUE, share(logic.holds(column)), unseen)
    if isinstance(readout, Quantile):
        values = np.broadcast_to(floats(column), weights.size).reshape(weights.shape)
        order, level = values.argsort(axis=1), floats(worlds.column(readout.children[1]))[0]
        first = (np.take_along_axis(weights, order, axis=1).cumsum(axis=1) >= level).argmax(axis=1)
        found = values[np.arange(ISLANDS), order[np.arange(ISLANDS), first]]
        return pooled(VALUE, np.where(np.isnan(_moments(floats(column), weights)[0]), np.nan, found))
    if isinstance(readout, Spread):
        means, sds = _moments(floats(column), weights)
        return pooled(MEAN, means) | pooled(SD, np.sqrt(sds**2 + (means - means.mean()) ** 2))
    if not isinstance(readout, Distribution):
        return pooled(VALUE, _moments(floats(column), weights)[0])
    coded = _compact(logic.coded(arithmetic.as_printed(column)))
    figures = pooled(("probability", None), np.zeros(ISLANDS), unseen)
    for code, value in enumerate(coded.labels):
        if (rows := (coded.data == code) & column.where(KNOWN)).any():
            figures |= pooled(("probability", value), share(rows), unseen)
    return figures
