"""The rules and facts that bear on one instance, with the terms that say where each has its way."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from whyso.ground.backward.answer_tables import claim_of
from whyso.ground.backward.grounder import Grounder
from whyso.ground.graph import Graph, Term, identity
from whyso.ground.program import Clause
from whyso.ground.tabling import run
from whyso.language.expressions import Constant
from whyso.language.graphs import reachable
from whyso.language.model import Fact, Rule
from whyso.language.source import Span
from whyso.language.values import Instance
from whyso.measures import calculus_of


class Claim(NamedTuple):
    instance: Instance
    source: Clause | Fact
    value: Term
    """None under certainty, degree and mass, where claims are weighed and never compared."""
    fires: Term
    beaten: Term = False
    """That a rule which overrides it fires, or for a default, that any rule does."""
    stands: Term = False
    """That it fires and is not beaten."""
    above: int = 0
    """A bit for the number of each rule that overrides it."""

    @property
    def rule(self) -> Rule | None:
        return self.source.rule if isinstance(self.source, Clause) else None

    @property
    def is_default(self) -> bool:
        return isinstance(self.source, Clause) and self.source.is_default

    @property
    def owner(self) -> str:
        return claim_of(self.source).owner

    @property
    def span(self) -> Span:
        return self.source.source.span if isinstance(self.source, Clause) else self.source.span

    def beaten_by(self, graph: Graph, beaten: Term) -> Claim:
        return self._replace(beaten=beaten, stands=graph.all_of((self.fires, graph.negation(beaten))))


def claims_on(grounder: Grounder, instance: Instance) -> list[Claim]:
    """One for each rule and value, those that override coming first. Rules that plainly fail have none."""
    run(grounder.instance(*instance))
    definition = grounder.program.definition(instance.name)
    if definition.attribute.by_measure:
        return _weighed(grounder, instance)
    graph = grounder.graph
    ways: dict[tuple[Clause, Any], list[Term]] = {}

    def note(_: object, clause: Clause, __: object, condition: Term, value: Term) -> None:
        ways.setdefault((clause, identity(value)), []).append(condition)

    for clause in definition.clauses_for(instance.arguments):
        is_cut_short = (clause, instance.arguments) in grounder.cut_short
        if clause.rule and not (is_cut_short or instance.arguments in definition.attribute.forced):
            run(grounder.derive(clause, instance.arguments, note))
    claims = [
        Claim(instance, clause, value, graph.all_of((graph.any_of(conditions), graph.has_value(value))))
        for (clause, (_, value)), conditions in ways.items()
    ]
    if fact := definition.attribute.facts.get(instance.arguments):
        claims.insert(0, Claim(instance, fact, fact.value, True))
    return _ranked(grounder, [claim for claim in claims if claim.fires is not False])


def _ranked(grounder: Grounder, claims: list[Claim]) -> list[Claim]:
    graph, overriders = grounder.graph, grounder.program.overriders
    silences: dict[int, Term] = {}
    bits: dict[int, int] = {}
    ranked = []
    for claim in claims:
        rivals: Iterable[Term] = ()
        if claim.is_default:
            rivals = (other.fires for other in claims if _generality(other) < _generality(claim))
        elif claim.rule:
            number = claim.rule.number
            nearest = reachable(
                overriders.get(number, ()), lambda n: () if n in bits else overriders.get(n, ())
            )
            rivals = [silences.get(other, False) for other in nearest]
            claim = claim._replace(above=reduce(or_, (bits.get(other, 0) for other in nearest), 0))
            silences[number] = graph.any_of((silences.get(number, False), claim.fires, *rivals))
            bits[number] = claim.above | 1 << number
        ranked.append(claim.beaten_by(graph, graph.any_of(rivals)))
    return ranked


def _generality(claim: Claim) -> int:
    head = claim.source.head if isinstance(claim.source, Clause) else ()
    return sum(not isinstance(argument, Constant) for argument in head) if claim.is_default else -1


def _weighed(grounder: Grounder, instance: Instance) -> list[Claim]:
    graph, measure = grounder.graph, grounder.program.knowledge.attributes[instance.name].by_measure
    assert measure is not None
    return [
        Claim(
            instance,
            firing.source,
            None,
            calculus_of(measure).fires(graph, firing._replace(allowed=True)),
        ).beaten_by(graph, graph.negation(firing.allowed))
        for firing in grounder.firings(instance)
        if firing.source
    ]
