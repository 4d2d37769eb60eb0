"""Refuses to answer from a distribution that contradicts the declared range of its quantity.

A distribution is never truncated, so an answer that sums over its values would count those that the type
forbids. A value that the case gives is inside the range, and is weighed by the density as written.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from math import inf

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Weights
from whyso.ground.backward.goals import Evidence
from whyso.ground.nodes import (
    And,
    Fault,
    Node,
    QuantityDraw,
    RandomSource,
    Readout,
    Term,
    Verdict,
    cone,
    is_random,
)
from whyso.language.distributions import Family
from whyso.language.errors import Problem
from whyso.language.source import Span
from whyso.language.types import Number
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import Mask

MOST_OUTSIDE = 0.01
"""A normal always reaches past a bound, so this much of its chance may."""


class Ranges:
    """Checks the draws that have a declared range and certain parameters, where something reads them."""

    def __init__(self, asked: Collection[Term], evidence: Evidence) -> None:
        """`asked` is what needs values besides the evidence: readouts, or what a step passes to the next."""
        self._observed = {each.instance: each.term for each in evidence.observations}
        self._findings = {
            each.term: each.instance
            for each in evidence.observations
            if each.applies is True and isinstance(each.term, Node)
        }
        self._conditions: dict[QuantityDraw, list[Term]] = {}
        """For each such draw, the cells of its row in a table."""
        nodes = cone([*asked, *evidence.terms])
        draws = [node for node in nodes if isinstance(node, QuantityDraw) and _can_be_checked(node)]
        if not draws:
            return
        read = {*asked, *(child for node in nodes for child in node.below)}
        rows = {
            row.value: row.fires for node in nodes if isinstance(node, Verdict) for row in node.candidates
        }
        for draw in draws:
            if self._observed.get(draw.noise.instance, draw) in read and not _always_fits(draw):
                row = rows.get(draw, True)
                self._conditions[draw] = list(row.children) if isinstance(row, And) else [row]

    def faults(self, evaluation: Evaluation) -> Iterator[tuple[Fault, Mask]]:
        """The error for each draw, with the cases in which it has too much chance outside its range."""
        for draw, conditions in self._conditions.items():
            noise, parameters = draw.noise, [floats(evaluation.column(each)) for each in draw.children]
            outside = chance_outside(noise.family, noise.type, parameters)
            rows = outside > MOST_OUTSIDE
            for condition in conditions:
                rows = rows & self._may_hold(condition, evaluation) if rows.any() else rows
            if noise.instance in self._observed:
                rows = rows & ~evaluation.batch.given(noise.instance)
            if rows.any():
                yield Fault((), misfit(str(noise.instance), noise.type, outside, noise.site.span)), rows

    def _may_hold(self, cell: Term, evaluation: Evaluation) -> Mask:
        """A cell about a chance may hold, unless the values that the case gives settle that it does not."""
        if not is_random(cell):
            return logic.holds(evaluation.column(cell))
        nodes = cone([cell], self._findings)
        if any(isinstance(node, RandomSource | Readout) for node in nodes):
            return logic.EVERYWHERE
        trial = Evaluation(evaluation.batch)
        trial.columns = {term: trial.batch.columns[instance] for term, instance in self._findings.items()}
        for node in nodes:
            trial.evaluate(node)
        return ~logic.fails(trial.column(cell))


def _can_be_checked(draw: QuantityDraw) -> bool:
    declared = draw.noise.type
    return (declared.low, declared.high) != (None, None) and not any(map(is_random, draw.children))


def _always_fits(draw: QuantityDraw) -> bool:
    fixed = [np.array([each], np.float64) for each in draw.children if isinstance(each, int | float)]
    if len(fixed) < len(draw.children):
        return False
    return bool(chance_outside(draw.noise.family, draw.noise.type, fixed)[0] <= MOST_OUTSIDE)


def chance_outside(family: Family, declared: Number, parameters: Sequence[Weights]) -> Weights:
    """NaN where a parameter is not known."""
    low = -inf if declared.low is None else np.nextafter(float(declared.low), -inf)
    high = inf if declared.high is None else float(declared.high)
    return np.asarray(family.cdf(low, *parameters) + family.sf(high, *parameters))


def misfit(name: str, declared: Number, outside: Weights, span: Span) -> Problem:
    share = f"{outside[0]:.1%}" if len(outside) == 1 else f"over {MOST_OUTSIDE:.0%}"
    cause = f"{name} is a {declared}, but this distribution has {share} of its chance outside that range"
    hint = "widen the range, or use a distribution that fits it, such as gamma, lognormal or beta"
    return Problem(cause, span, hint)
