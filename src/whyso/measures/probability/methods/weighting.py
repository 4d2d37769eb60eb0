"""Likelihood weighting (Fung and Chang, 1989; Shachter and Peot, 1989), for any factor graph."""

import math

import numpy as np

from whyso.measures.probability.methods._forward import Forward
from whyso.measures.probability.methods.interface import (
    IMPOSSIBLE,
    Case,
    Estimate,
    Outcome,
    Report,
    Settings,
    no_sample,
)
from whyso.measures.probability.methods.layout import Layout, lay_out, streams

# With fewer effective samples than this, the errors are themselves too uncertain to rely on.
FEWEST_EFFECTIVE = 100
# An entry that no sample hit may well deserve a few, so no error is less than so many samples' worth.
UNSEEN_SAMPLES = 2
SAMPLES_PER_SCOUT = 4
MOST_MISSED = 0.05


def solve(case: Case, settings: Settings) -> Estimate:
    layout = lay_out(case.sizes, case.potentials, settings.memory_bytes)
    if layout is None:
        return IMPOSSIBLE
    forward = Forward(layout, np.arange(len(case.sizes), dtype=np.int64), *streams(1, settings.seed))
    # The empty scope has one entry, which takes every world.
    tally = layout.tally([*case.outputs, ()])
    sums, squares = np.zeros((2, tally.entries))
    heaviest = -math.inf
    for worlds in layout.blocks(settings.samples):
        logs = np.empty(len(worlds))
        forward.draw(worlds, logs)
        if logs.max() > heaviest:
            shrink, heaviest = math.exp(heaviest - logs.max()), float(logs.max())
            sums *= shrink
            squares *= shrink**2
        if heaviest > -math.inf:
            weights = np.exp(logs - heaviest)
            tally.add(worlds, weights, sums)
            tally.add(worlds, weights**2, squares)
    if heaviest == -math.inf:
        return no_sample(settings.samples)

    total, total_square = float(sums[-1]), float(squares[-1])
    posteriors, effective = sums[:-1] / total, total**2 / total_square
    log_mean = heaviest + math.log(total / settings.samples)
    log_missed = log_weight_above(heaviest, forward, layout, settings.samples // SAMPLES_PER_SCOUT + 1)
    log_shortfall = float(np.logaddexp(0, log_missed - log_mean))
    missed = -math.expm1(-log_shortfall)

    # The delta method (Owen, 2013, 9.9) is sharper, but too hopeful for an entry that few heavy worlds hit.
    by_delta = (squares[:-1] * (1 - 2 * posteriors) + total_square * posteriors**2) / total**2
    variances = np.maximum(by_delta, posteriors * (1 - posteriors) / effective)
    errors = np.minimum(np.sqrt(variances + (UNSEEN_SAMPLES / effective) ** 2 + missed**2), 1)
    warning = ""
    if effective < FEWEST_EFFECTIVE:
        warning = f"{settings.samples:,} samples were worth only {effective:.0f} of equal weight"
    elif missed > MOST_MISSED:
        warning = f"the samples missed rare worlds that hold about {missed:.0%} of the weight"
    report = Report(
        Outcome.DOUBTFUL if warning else Outcome.ANSWERED,
        warning,
        samples=settings.samples,
        effective_samples=effective,
        log_total_error=math.sqrt(max(0, 1 / effective - 1 / settings.samples) + log_shortfall**2),
    )
    return Estimate(
        posteriors, log_mean + layout.log_constant, report, errors * layout.in_doubt(case.outputs)
    )


def log_weight_above(heaviest: float, forward: Forward, layout: Layout, scouts: int) -> float:
    """Estimate the part of the total that lies in worlds heavier than any sample.

    A rare cause that would explain the evidence leaves no trace in the weights until it is drawn. Scouts take
    every state equally often, and so come upon it.
    """
    # The same factors in another order may round differently.
    threshold = heaviest + 1e-9 * (1 + abs(heaviest))
    log_sum = -math.inf
    for worlds in layout.blocks(scouts):
        logs, log_odds = np.empty((2, len(worlds)))
        forward.scout(worlds, logs, log_odds)
        log_sum = np.logaddexp.reduce((logs + log_odds)[logs > threshold], initial=log_sum)
    return float(log_sum) - math.log(scouts)
