"""The value of information: what knowing something first adds to a decision's payoff (Howard, 1966)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from math import isnan, log, prod
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from whyso.engine.inspector import CaseInspector
from whyso.engine.plans import Planner
from whyso.engine.risk import quantiles_of
from whyso.engine.suppositions import Figures, Supposition, Trials, supposing
from whyso.explain.phrases import amount_text
from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.goals import Finding, goal_for
from whyso.ground.nodes import Node, Term, is_random
from whyso.ground.tabling import run
from whyso.language.checks.sequences import is_function
from whyso.language.errors import listed
from whyso.language.graphs import reachable
from whyso.language.types import TOLERANCE, Value, shown, tidy
from whyso.language.values import Instance
from whyso.measures.probability.sequences.stages import open_decisions
from whyso.tables.given import UNSTATED

MOST_COMBINATIONS = 1 << 16
"""Of the outcomes that perfect information could reveal."""
MOST_SIMULATIONS = 1 << 8
"""The same where each takes a simulation."""
POINTS, SIMULATED_POINTS = (0, 128, 48), (0, 32, 14)
"""How many values stand for each quantity, by the number of quantities."""


class Information(NamedTuple):
    """What it is worth to know one thing before deciding."""

    name: str
    """What would be known."""
    value: float | None
    """The gain in expected payoff. None if it has too many outcomes to weigh."""
    cost: float | None
    """The `cost` of its question, if it has one."""

    @property
    def is_worth_it(self) -> bool:
        """Whether its value exceeds its cost."""
        return self.value is not None and self.cost is not None and self.value > self.cost


class ValueOfInformation(NamedTuple):
    """Each value is the most that it is worth paying, in units of the payoff, to know something first."""

    decision: str
    """The name of the decision."""
    perfect: float | None
    """The value of perfect information: of knowing all the `unknowns` at once."""
    unknowns: list[Information]
    """The chances that the payoff reads and that no decision still to be taken affects."""
    findings: list[Information]
    """What can be asked now."""

    def to_dict(self) -> dict[str, Any]:
        """The values as JSON."""
        return {
            "perfect": self.perfect,
            "unknowns": {each.name: each.value for each in self.unknowns},
            "findings": {each.name: {"value": each.value, "cost": each.cost} for each in self.findings},
        }

    def __str__(self) -> str:
        if not (self.unknowns or self.findings):
            return f"nothing that could be known before {self.decision} bears on it"
        lines = [f"perfect information on {listed(u.name for u in self.unknowns)} {_worth(self.perfect)}"]
        lines += [f"  {each.name} alone {_worth(each.value)}" for each in self.unknowns if self.unknowns[1:]]
        for name, value, cost in self.findings:
            lines.append(f"{name} {_worth(value)}" + ("" if cost is None else f", and costs {shown(cost)}"))
        priced = [each for each in self.findings if each.cost is not None]
        if priced and not any(each.is_worth_it for each in priced):
            lines.append("no finding by itself is worth its cost")
        return "\n".join(lines[not self.unknowns :])


def _worth(value: float | None) -> str:
    return "has too many outcomes to weigh" if value is None else f"is worth {amount_text(value)}"


def value_of_information(
    inspector: CaseInspector, decision: Instance, findings: Sequence[Finding]
) -> ValueOfInformation:
    attributes, worth = inspector.grounder.program.knowledge.attributes, _Worth(inspector, decision)

    def information(instance: Instance) -> Information:
        asking = attributes[instance.name].asking
        return Information(
            str(instance), worth.of([instance]), asking.cost if asking and not asking.implied else None
        )

    unknowns = _unknowns(inspector, decision)
    asked = dict.fromkeys(
        each.instance
        for each in findings
        if not inspector.case.given(each.instance)[0]
        if not (asking := attributes[each.instance.name].asking) or not asking.is_list
    )
    return ValueOfInformation(
        str(decision),
        worth.of(unknowns),
        list(map(information, unknowns)),
        sorted(map(information, asked), key=lambda each: (each.cost or 0) - (each.value or 0)),
    )


class _Worth:
    """Answers the case again for each outcome. A grid of quantiles stands for a quantity's outcomes."""

    def __init__(self, inspector: CaseInspector, decision: Instance) -> None:
        self._inspector, self._decision = inspector, decision
        self._knowledge = inspector.grounder.program.knowledge
        self._planner = Planner(inspector.grounder.program, inspector.grounder.tables.limits)

    def of(self, instances: Sequence[Instance]) -> float | None:
        quantities = [each for each in instances if self._knowledge.attributes[each.name].is_quantity]
        if len(quantities) >= len(POINTS):
            return None
        outcomes = self._revealed(instances, SIMULATED_POINTS[len(quantities)])
        middle = {
            each: list(own)[len(own) // 2] for each, own in zip(instances, outcomes, strict=True) if own
        }
        is_simulated = bool(quantities) and not self._trials([middle]).is_exact
        if quantities and not is_simulated:
            outcomes = self._revealed(instances, POINTS[len(quantities)])
        if prod(map(len, outcomes)) > (MOST_SIMULATIONS if is_simulated else MOST_COMBINATIONS):
            return None
        trials = self._trials([dict(zip(instances, each, strict=True)) for each in product(*outcomes)])
        scales = list(map(prod, product(*(own.values() for own in outcomes))))
        payoffs = trials.payoffs(self._decision)
        best = payoffs.max(axis=1)
        rows = np.flatnonzero(np.isfinite(best[1:]))
        chances, informed = (trials.chances()[1:] * scales)[rows], best[1:][rows]
        if quantities:
            gain = _gain_on_grid(chances / chances.sum(), payoffs[1:][rows], payoffs[0])
        else:
            gain = float(chances @ (informed - best[0]))
        if not quantities and (rest := 1 - chances.sum()) > TOLERANCE:
            # No case can say that a finding has no value. Its payoffs then are what the other outcomes leave.
            gain += float((payoffs[0] - chances @ payoffs[1:][rows]).max() - rest * best[0])
        return gain if gain > TOLERANCE * np.abs(informed[chances > 0]).max(initial=0) else 0.0

    def _trials(self, suppositions: Sequence[Supposition]) -> Trials:
        cases = supposing(self._knowledge, self._inspector.case, [{}, *suppositions])
        return Trials(self._planner, (), [goal_for(self._knowledge, self._decision)], cases)

    def _revealed(self, instances: Sequence[Instance], count: int) -> list[dict[Value, float]]:
        """The values to suppose for each, with `count` points for a quantity."""
        attributes = self._knowledge.attributes
        return [
            self._points(i, count) if attributes[i.name].is_quantity else self._values(i) for i in instances
        ]

    def _values(self, instance: Instance) -> dict[Value, float]:
        term = run(self._inspector.grounder.instance(*instance))
        return {value: 1 for value in _outcomes(self._inspector, term) if value is not None}

    def _points(self, instance: Instance, count: int) -> dict[Value, float]:
        """Some quantiles, each with the factor that turns its density into its share of the probability.

        They lie at even steps of the normal score, so they reach the rare values that may change a decision.
        """
        term, normal = run(self._inspector.grounder.instance(*instance)), NormalDist()
        scores = np.linspace(-log(count), log(count), count).tolist()
        points: dict[Value, float] = defaultdict(float)
        for x, z in zip(
            quantiles_of(self._inspector, term, list(map(normal.cdf, scores))), scores, strict=True
        ):
            if not isnan(x):
                points[tidy(x)] += normal.pdf(z)
        cases = supposing(self._knowledge, self._inspector.case, [{}, *({instance: x} for x in points)])
        densities = Trials(self._planner, "", (), cases).chances()[1:].tolist()
        return {x: share / d for (x, share), d in zip(points.items(), densities, strict=True) if d > 0}


def _gain_on_grid(chances: Figures, payoffs: Figures, expected: Figures) -> float:
    """From the payoff of each option at each point, and its `expected` value, which is known without a grid.

    The grid sums only the regret of one option: that whose regret varies least (a control variate).
    """
    options = np.isfinite(payoffs).all(axis=0) & np.isfinite(expected)
    regrets = payoffs.max(axis=1, keepdims=True) - payoffs[:, options]
    means = chances @ regrets
    gains = means + expected[options] - expected.max()
    return float(gains[(chances @ (regrets - means) ** 2).argmin()]) if gains.size else 0.0


def _outcomes(inspector: CaseInspector, term: Term) -> Iterable[Value | None]:
    ground_case = inspector.ground_case
    ground_case.evaluate([readout := inspector.readout(term)])
    return ground_case.run.posterior_of(readout).possible_values(readout)


def _unknowns(inspector: CaseInspector, decision: Instance) -> list[Instance]:
    """The nearest chance attributes under the payoffs that are the same whichever option is taken."""
    grounder = inspector.grounder
    run(grounder.instance(*decision))
    worlds = [each for each in grounder.suppositions if each.supposed.keys() == {decision}]
    attributes = grounder.program.knowledge.attributes
    names: dict[Node, dict[Instance, None]] = {}
    for table, arguments, term in (answer for world in worlds for answer in world.tables.answers()):
        if isinstance(table, AttributeTable) and is_random(term):
            names.setdefault(term, {})[Instance(table.definition.attribute.name, arguments)] = None

    def can_be_given(instance: Instance, node: Node) -> bool:
        """A case cannot give a quantity's formula, a finding that does not apply, or the lack of a value."""
        attribute = attributes[instance.name]
        conditions = (run(world.applies(attribute, instance.arguments)) for world in worlds)
        if any(is_random(each) or inspector.see(each).value is not True for each in conditions):
            return False
        return not is_function(attribute) if attribute.is_quantity else None not in _outcomes(inspector, node)

    @cache
    def unaffected(node: Node) -> Instance | None:
        """The instance that the node is under every option, if there is one and a case could give it."""
        for instance in () if node not in names or open_decisions([node]) else names[node]:
            if all(run(world.instance(*instance)) is node for world in worlds) and can_be_given(
                instance, node
            ):
                return instance
        return None

    payoffs: list[Term] = list(grounder.payoffs[decision].values())
    roots = [term for term in payoffs if isinstance(term, Node)]
    nearest = reachable(roots, lambda node: () if unaffected(node) else node.below)
    found = filter(None, map(unaffected, sorted(nearest, key=lambda node: node.number)))
    return [
        instance for instance in found if inspector.case.columns.get(instance, UNSTATED).value_at(0) is None
    ]
