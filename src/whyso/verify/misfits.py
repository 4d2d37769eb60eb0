"""Distributions with fixed parameters that contradict the declared range of their quantity."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from whyso.language.checks.constants import constant
from whyso.language.dependencies import DependencyGraph
from whyso.language.distributions import FAMILIES
from whyso.language.expressions import DISTRIBUTIONS, atoms_in, is_apply
from whyso.language.model import Knowledge
from whyso.language.types import Number
from whyso.measures.probability.continuous.ranges import MOST_OUTSIDE, chance_outside, misfit
from whyso.verify.findings import Finding, Severity, Topic


def misfits(knowledge: Knowledge, dependencies: DependencyGraph) -> Iterator[Finding]:
    """One that no goal rests on is only a note, since it may serve just to weigh a reading."""
    asked = dependencies.behind([atom.name for atom in atoms_in(*(g.expression for g in knowledge.goals))])
    for name, attribute in knowledge.attributes.items():
        if not isinstance(declared := attribute.type, Number) or declared.low is declared.high is None:
            continue
        for call in (each.value for rule in attribute.rules for each in rule.conclusions):
            if is_apply(call, *DISTRIBUTIONS) and None not in (fixed := list(map(constant, call.operands))):
                parameters = [np.array([each], np.float64) for each in fixed]
                outside = chance_outside(FAMILIES[call.operator], declared, parameters)
                if outside[0] > MOST_OUTSIDE:
                    cause, _, hint, *_ = misfit(name, declared, outside, call.span)
                    severity = Severity.FAULT if name in asked else Severity.NOTE
                    yield Finding(severity, Topic.OUTSIDE_RANGE, name, cause, call.span, hint)
