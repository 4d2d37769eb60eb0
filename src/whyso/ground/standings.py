"""Which rule wins. Answers, explanations, measures, forward chaining and `check` all read it from here.

A rule instance *fires* where its condition holds and its value exists. It is *beaten* where something that
overrides it fires, and it *stands* where it fires and is not beaten.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from whyso.ground.graph import Graph
from whyso.ground.nodes import Candidate, Claim, Term, identity
from whyso.ground.precedence import Precedence
from whyso.ground.program import Bindings, Clause
from whyso.language.model import Fact, Origin, Rule
from whyso.language.source import Span
from whyso.language.values import Instance

Source = Clause | Fact | Claim


class Support(NamedTuple):
    """A rule instance or a fact, with the value that it proposes."""

    source: Source
    condition: Term
    value: Term
    bindings: Bindings = {}  # noqa: RUF012  # It is only read.


class Standing(NamedTuple):
    """A support, and how it fares against the others for the same instance."""

    instance: Instance
    source: Source
    condition: Term
    value: Term
    bindings: Bindings
    fires: Term
    beaten: Term
    stands: Term

    @property
    def rule(self) -> Rule | None:
        return rule_of(self.source)

    @property
    def owner(self) -> str:
        return claim_of(self.source).owner

    @property
    def span(self) -> Span:
        return claim_of(self.source).span

    @property
    def is_default(self) -> bool:
        return is_default(self.source)


def rule_of(source: Source | None) -> Rule | None:
    return source.rule if isinstance(source, Clause) else None


def is_default(source: Source | None) -> bool:
    return isinstance(source, Clause) and source.is_default


def claim_of(source: Source) -> Claim:
    if isinstance(source, Claim):
        return source
    if isinstance(source, Fact):
        return Claim(f"the fact at {source.span.place}", source.span)
    return Claim(source.owner, source.source.span, bool(source.rule and source.rule.origin is Origin.RULE))


def merged(graph: Graph, supports: Sequence[Support]) -> list[Support]:
    """One support for each rule and value, whatever the bindings that lead to it."""
    groups: dict[object, list[Support]] = {}
    for support in supports:
        rule = rule_of(support.source)
        origin = rule.number if rule else -id(support.source)
        groups.setdefault((origin, identity(support.value)), []).append(support)
    return [
        first._replace(condition=graph.any_of(each.condition for each in (first, *others)))
        if others
        else first
        for first, *others in groups.values()
    ]


def candidates(graph: Graph, precedence: Precedence, supports: Sequence[Support]) -> list[Candidate]:
    offers = [graph.offer(support.value, support.condition) for support in supports]
    rules = [rule_of(support.source) for support in supports]
    beaten = precedence.beaten(rules, lambda place: offers[place].fires, graph.any_of)
    return [offer._replace(beaten=beaten[p]) if p in beaten else offer for p, offer in enumerate(offers)]


def standings(
    graph: Graph, precedence: Precedence, instance: Instance, supports: Sequence[Support]
) -> list[Standing]:
    return [
        Standing(instance, *support, fires, beaten, graph.all_of((fires, graph.negation(beaten))))
        for support, (fires, beaten, _) in zip(supports, candidates(graph, precedence, supports), strict=True)
    ]
