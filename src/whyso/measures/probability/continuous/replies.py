"""What the findings of a model with quantities may turn out to be, and how much each would tell.

A measurement is weighed by supposing each of a grid of readings that covers its predictive distribution.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import cast

import numpy as np

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Posterior, Weights
from whyso.ground.nodes import Distribution, Node, Quantile, Spread, Term, is_random
from whyso.ground.quantities import is_quantity
from whyso.language.functions import as_printed
from whyso.language.types import Number, Type, Value
from whyso.language.values import Instance
from whyso.measures.probability.continuous.densities import NORMAL
from whyso.measures.probability.continuous.engine import Quantities
from whyso.measures.probability.continuous.mixtures import Mixtures
from whyso.measures.probability.posterior import floats
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, UNKNOWN, Column

# Even steps of the normal score reach far into the tails, where the readings of a rare cause lie.
FINE_SCORES = np.linspace(-5, 5, 81)
# Each of these costs a simulation.
COARSE_LEVELS = {0.01: 0.03, 0.1: 0.15, 0.3: 0.21, 0.5: 0.22, 0.7: 0.21, 0.9: 0.15, 0.99: 0.03}
# A finding that settles a quantity would otherwise be worth infinitely many bits.
LEAST_VARIANCE = 1e-6

Replies = dict[Value, float]


def reply_chances(posterior: Posterior) -> dict[Instance, Replies]:
    """For one case: each finding that it leaves open, with the chance of each reply."""
    batch = posterior.evaluation.batch
    findings = [
        each
        for each in posterior.inference.evidence.observations
        if is_random(each.term) and not batch.given(each.instance)[0]
    ]
    found = outcomes(posterior, [each.term for each in findings])
    return {each.instance: _within(own, each.type) for each, own in zip(findings, found, strict=True)}


def _within(replies: Replies, declared: Type) -> Replies:
    """No case can give a reading outside the declared range, so the nearest bound stands for it."""
    if not isinstance(declared, Number):
        return replies
    found: Replies = {}
    for value, chance in replies.items():
        for bound, limited in ((declared.low, max), (declared.high, min)):
            value = value if bound is None else limited(cast(float, value), bound)
        found[value] = found.get(value, 0) + chance
    return found


def outcomes(posterior: Posterior, terms: Sequence[Term]) -> list[Replies]:
    """For one case: the values of each term with their chances. For a quantity they are a grid."""
    step = _step(posterior)
    graph, evaluation = step.model.graph, posterior.evaluation
    readouts = [
        [graph.node(Quantile, (term, level)) for level in COARSE_LEVELS]
        if is_quantity(term)
        else [_readout(step, term)]
        for term in terms
    ]
    together = step.reading([readout for own in readouts for readout in own])
    if len(terms) < 2 or together.is_exact(evaluation):
        found = together.run(evaluation)
        return [_outcomes(found, own) for own in readouts]
    return [_outcomes(step.reading(own).run(evaluation), own) for own in readouts]


def _outcomes(posterior: Posterior, readouts: Sequence[Node]) -> Replies:
    first = readouts[0]
    if not isinstance(first, Quantile):
        return {value: float(p[0]) for value, p in posterior.distribution(first).items() if p[0] > 0}
    if isinstance(posterior, Mixtures) and first not in posterior.hybrid.network.views:
        points = np.unique(posterior.quantiles(first, NORMAL.cdf(FINE_SCORES, 0, 1)))
        edges = np.concatenate([[-inf], (points[1:] + points[:-1]) / 2, points[-1:] + abs(points[-1:]) + 1])
        chances = np.diff(posterior.cdf(first, edges, 0))
        return {as_printed(x): p for x, p in zip(points.tolist(), chances.tolist(), strict=True) if p > 0}
    found: Replies = {}
    for readout, share in zip(readouts, COARSE_LEVELS.values(), strict=True):
        if (value := posterior.number(readout).value_at(0)) is not None:
            found[as_printed(value)] = found.get(as_printed(value), 0) + share
    return found


def information(
    posterior: Posterior, readouts: Sequence[Node], replies: Mapping[Instance, Replies]
) -> tuple[dict[Instance, float], float]:
    """The bits that each finding gives, added up over the readouts; and those in doubt, if they are finite.

    For a quantity they come from the share of its variance that is explained, which is exact if it is normal.
    """
    step = _step(posterior)
    observed = {observation.instance for observation in step.evidence.observations}
    replies = {finding: own for finding, own in replies.items() if own and finding in observed}
    wanted = list(dict.fromkeys(_readout(step, readout.children[0]) for readout in readouts))
    rows = [(finding, value) for finding, own in replies.items() for value in own]
    if not rows:
        return {}, 0
    runs = list(_supposing(step, step.reading(wanted), posterior.evaluation, rows))
    ends = np.cumsum([len(own) for own in replies.values()])
    bits, entropy = dict.fromkeys(replies, 0.0), 0.0
    for readout in wanted:
        table, doubt = _table(readout, runs, len(rows)), 0.0
        for (finding, own), figures in zip(replies.items(), np.split(table, ends[:-1]), strict=True):
            is_sound = ~np.isnan(figures).any(axis=1)
            if is_sound.any():
                chances = np.array(list(own.values()))[is_sound]
                gain = _explained if isinstance(readout, Spread) else _divergence
                found, doubt = gain(chances / chances.sum(), figures[is_sound])
                bits[finding] += found
        entropy += doubt
    return bits, entropy


def _step(posterior: Posterior) -> Quantities:
    assert isinstance(posterior.inference, Quantities)
    return posterior.inference


def _readout(step: Quantities, term: Term) -> Node:
    return step.model.graph.node(Spread if is_quantity(term) else Distribution, (term,))


def _supposing(
    step: Quantities, probe: Quantities, evaluation: Evaluation, rows: Sequence[tuple[Instance, Value]]
) -> Iterator[tuple[np.ndarray, Posterior]]:
    """Runs the probe on the one case, with one more finding in each row."""
    case, places = evaluation.batch, dict[Instance, list[int]]()
    for place, (finding, _) in enumerate(rows):
        places.setdefault(finding, []).append(place)
    types = {observation.instance: observation.type for observation in step.evidence.observations}
    columns = dict(case.columns)
    for finding, own in places.items():
        column = types[finding].values and _listed([rows[place][1] for place in own], types[finding].values)
        picks, state = np.zeros(len(rows), np.intp), np.full(len(rows), UNKNOWN, np.uint8)
        picks[own], state[own] = np.arange(len(own)), KNOWN
        columns[finding] = (
            (column or Column.of([rows[place][1] for place in own])).take(picks).with_state(state)
        )
    weights = {instance: np.repeat(own, len(rows), 0) for instance, own in case.weights.items()}
    batch = Batch(len(rows), case.shape, columns, weights)
    for group in probe.groups(batch, np.arange(len(rows))):
        supposed = Evaluation(batch.take(group))
        supposed.columns = {node: evaluation.columns[node] for node in step.needs}
        yield group, probe.run(supposed)


def _listed(values: Sequence[Value], listing: Sequence[Value]) -> Column:
    return Column.of(listing).take(np.array([listing.index(value) for value in values]))


def _table(readout: Node, runs: Sequence[tuple[np.ndarray, Posterior]], size: int) -> Weights:
    """A row for each supposition: the mean and sd, or the chance of each value. NaN where there is none."""
    columns: dict[object, Weights] = {}
    is_sound = np.zeros(size, np.bool_)
    for rows, posterior in runs:
        state = posterior.state(readout)
        is_sound[rows] = ~posterior.impossible & (state is None or state == KNOWN)
        if isinstance(readout, Spread):
            figures: Mapping[object, Weights] = dict(enumerate(map(floats, posterior.moments(readout))))
        else:
            figures = dict(posterior.distribution(readout).items())
        for key, own in figures.items():
            columns.setdefault(key, np.zeros(size))[rows] = own
    return np.where(is_sound[:, None], np.stack([*columns.values(), np.zeros(size)], axis=1), np.nan)


def _explained(chances: Weights, figures: Weights) -> tuple[float, float]:
    means, sds = figures[:, 0], figures[:, 1]
    between, within = chances @ (means - chances @ means) ** 2, chances @ sds**2
    if not between > 1e-24 * (chances @ means**2):
        return 0, inf
    return float(np.log2(1 + between / max(within, LEAST_VARIANCE * between)) / 2), inf


def _divergence(chances: Weights, given: Weights) -> tuple[float, float]:
    prior = chances @ given
    after, before = (np.log2(np.where(each > 0, each, 1)) for each in (given, prior))
    return float(chances @ (given * (after - before)).sum(axis=1)), float(-prior @ before)
