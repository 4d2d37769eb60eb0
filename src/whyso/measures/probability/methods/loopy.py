"""Loopy belief propagation (Pearl, 1988; Murphy, Weiss and Jordan, 1999). It is exact on trees."""

import math

import numpy as np

from whyso.language.errors import ModelError
from whyso.measures.probability.junction.factors import offsets
from whyso.measures.probability.methods._loopy import Messages
from whyso.measures.probability.methods.interface import IMPOSSIBLE, Case, Estimate, Outcome, Report, Settings
from whyso.measures.probability.methods.layout import Layout, lay_out


def solve(case: Case, settings: Settings) -> Estimate:
    if any(len(scope) != 1 for scope in case.outputs):
        cause = "loopy belief propagation gives no joint distributions"
        raise ModelError(cause, hint="ask for one attribute at a time, or use weighting or gibbs")
    layout = lay_out(case.sizes, case.potentials, settings.memory_bytes)
    if layout is None:
        return IMPOSSIBLE
    log_beliefs = np.where(layout.possible, 0, -np.inf)
    messages = Messages(layout, offsets(layout.sizes[layout.variables]), log_beliefs)
    branches, loops = leaves_first(layout)
    inwards, outwards = np.array(branches, np.int64), np.array(branches[::-1], np.int64)
    core = np.array(loops, np.int64)

    # What the branches tell the loops never changes, so they need one pass in and one out, with no damping.
    messages.sweep(inwards, 0)
    sweeps, residual = 0, math.inf
    while sweeps < settings.most_sweeps and residual > settings.tolerance:
        residual = messages.sweep(core[::-1] if sweeps % 2 else core, settings.damping)
        sweeps += 1
    messages.sweep(outwards, 0)

    report = Report(converged=residual <= settings.tolerance, sweeps=sweeps, residual=residual)
    if not report.converged:
        warning = f"messages still changed by {residual:.2g} after {sweeps:,} sweeps; more damping may help"
        report = report._replace(outcome=Outcome.DOUBTFUL, warning=warning)
    first = layout.first_state
    beliefs = np.exp(log_beliefs - np.logaddexp.reduceat(log_beliefs, first[:-1]).repeat(layout.sizes))
    posteriors = [beliefs[first[variable] : first[variable + 1]] for (variable,) in case.outputs]
    return Estimate(np.concatenate([np.empty(0), *posteriors]), math.nan, report)


def leaves_first(layout: Layout) -> tuple[list[int], list[int]]:
    """Peel off factors that touch the rest at one variable at most. Returns those in order, and the rest."""
    choices = layout.choices.tolist()
    # A settled variable passes nothing on, so it closes no loop.
    scopes = [[variable for variable in scope if choices[variable] > 1] for scope, _ in layout.potentials]
    factors_of: list[set[int]] = [set() for _ in choices]
    for factor, scope in enumerate(scopes):
        for variable in scope:
            factors_of[variable].add(factor)
    shared = [sum(len(factors_of[variable]) > 1 for variable in scope) for scope in scopes]
    peeled = [factor for factor, count in enumerate(shared) if count <= 1]
    for factor in peeled:
        for variable in scopes[factor]:
            factors_of[variable].remove(factor)
            if len(factors_of[variable]) == 1:
                (other,) = factors_of[variable]
                shared[other] -= 1
                if shared[other] == 1:
                    peeled.append(other)
    return peeled, [factor for factor, count in enumerate(shared) if count > 1]
