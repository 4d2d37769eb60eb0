"""The risk profile of an option: the distribution of its payoff, with later decisions taken at their best."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from whyso.engine.inspector import CaseInspector
from whyso.engine.suppositions import supposing
from whyso.ground.backward.decisions import payoff_of
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Node, RandomSource, Spread, Term, is_random
from whyso.ground.tabling import run
from whyso.language.graphs import reachable
from whyso.language.types import NUMBER, TOLERANCE, Value, shown
from whyso.language.values import Instance
from whyso.measures.probability.posterior import floats
from whyso.measures.probability.sequences.quantities import quantities_in, substituted
from whyso.measures.probability.sequences.stages import clause_of

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


class RiskProfile(NamedTuple):
    """The distribution of one option's payoff, from `Answer.risk_profiles`."""

    mean: float
    """The expected payoff."""
    sd: float
    """The standard deviation of the payoff."""
    chances: Mapping[float, float]
    """The chance of each payoff, from the lowest. Empty if the payoff is continuous."""
    quantiles: Mapping[float, float]
    """For some chances, the least payoff that is not exceeded with that chance."""

    def to_dict(self) -> dict[str, Any]:
        """The profile as JSON values."""
        chances = [{"payoff": payoff, "probability": p} for payoff, p in self.chances.items()]
        quantiles = {shown(level): payoff for level, payoff in self.quantiles.items()}
        return {"mean": self.mean, "sd": self.sd, "chances": chances, "quantiles": quantiles}


def quantiles_of(inspector: CaseInspector, term: Term, levels: Sequence[float]) -> list[float]:
    """NaN for one that lies beyond what simulation can reach."""
    readouts = [inspector.grounder.graph.quantile(term, level) for level in levels]
    inspector.ground_case.evaluate(readouts)
    return [float(floats(inspector.ground_case.run.column(readout))[0]) for readout in readouts]


def _with_amounts(inspector: CaseInspector, payoff: Term) -> Term:
    """With this case's numbers in place of certain nodes, so that equal sums become one outcome."""

    def below(node: Node) -> list[Node]:
        return node.below if is_random(node) and not isinstance(node, RandomSource) else []

    nodes = reachable([payoff], below) if isinstance(payoff, Node) else []
    values = {node: inspector.column(node).value_at(0) for node in nodes if not is_random(node)}
    amounts: dict[Term, Term] = {node: value for node, value in values.items() if value is not None}
    formulas = sorted(filter(below, nodes), key=lambda node: node.number)
    return substituted(inspector.grounder.graph, formulas, amounts).get(payoff, payoff)


def risk_profiles(inspector: CaseInspector, goal: GroundGoal, decision: Instance) -> dict[Value, RiskProfile]:
    program, limits = inspector.grounder.program, inspector.grounder.tables.limits
    profiles = {}
    for option in goal.type.values:
        case = supposing(program.knowledge, inspector.case, [{decision: option}])
        profiles[option] = _profile(CaseInspector(program, goal.goal, case, limits), decision)
    return profiles


def _profile(inspector: CaseInspector, decision: Instance) -> RiskProfile:
    """For a case in which the decision is taken."""
    clause, _, bindings = clause_of(inspector.grounder, decision)
    payoff = run(payoff_of(inspector.grounder, clause, bindings))
    if payoff.term in quantities_in([payoff.term]):
        inspector.ground_case.evaluate([spread := inspector.grounder.graph.node(Spread, (payoff.term,))])
        moments = inspector.ground_case.run.posterior_of(spread).moments(spread)
        mean, sd = (float(column.data[0]) for column in moments)
        return RiskProfile(
            mean, sd, {}, dict(zip(LEVELS, quantiles_of(inspector, payoff.term, LEVELS), strict=True))
        )
    readout = inspector.readout(_with_amounts(inspector, payoff.term))
    inspector.ground_case.evaluate([readout])
    found: Any = inspector.ground_case.run.posterior_of(readout).report(readout, NUMBER, 0)
    chances: dict[float, float] = {}
    for payoff, chance in found.items():
        if chance > 0:
            key = payoff if isinstance(payoff, int) else float(payoff)
            chances[key] = chances.get(key, 0) + chance
    mean = sum(payoff * chance for payoff, chance in chances.items())
    variance = sum((payoff - mean) ** 2 * chance for payoff, chance in chances.items())
    payoffs, below = list(chances), list(accumulate(chances.values()))
    quantiles = {level: payoffs[bisect_left(below, level - TOLERANCE)] for level in LEVELS}
    return RiskProfile(mean, variance**0.5, chances, quantiles)
