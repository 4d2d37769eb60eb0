"""How the rules and facts about one instance make its term: causes, overrides, defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from whyso.ground.graph import FREE, STATED, Claim, Graph, Node, Ranking, Site, Term, identity, may_lack
from whyso.ground.program import Call, Clause, Definition, Program
from whyso.ground.tabling import Table
from whyso.language.expressions import Constant
from whyso.language.graphs import reachable
from whyso.language.model import Fact, Measure
from whyso.language.source import Span
from whyso.language.values import Instance, Kind


class Support(NamedTuple):
    source: Clause | Fact | Claim
    condition: Term
    value: Term


class AttributeTable(Table):
    """The answers to a call of an attribute, by their arguments.

    Where any one support suffices, a support is just its condition. Otherwise it is a Support.
    """

    __slots__ = ("asked", "definition", "is_condition", "is_disjunction", "program", "stated")

    def __init__(self, program: Program, definition: Definition) -> None:
        super().__init__()
        self.program = program
        self.definition = definition
        self.is_condition = definition.is_condition
        attribute = definition.attribute
        is_input = attribute.asking is not None or attribute.in_factor
        self.is_disjunction = definition.is_condition and definition.is_monotone and not is_input
        self.stated: dict[Call, Node] = {}
        """The input that wins over the rules, for each answer that the case may state."""
        self.asked: dict[Call, Term] = {}
        """What holds when no rule applies to an answer that can be asked."""

    @property
    def height(self) -> int:
        declared = self.definition.attribute.type
        return len(declared.values) if declared.kind is Kind.ORDERED else 1

    def describe(self, key: Any) -> tuple[str, Span | None]:
        attribute, groups = self.definition.attribute, self.program.recursion_group
        recursive = (
            clause.source.span
            for clause in self.definition.clauses
            if any(groups[atom.name] == groups[attribute.name] for atom in clause.atoms)
        )
        return str(Instance(attribute.name, key)), next(recursive, attribute.span)

    def conclude(self, graph: Graph, key: Any, supports: list[Any]) -> Term:
        if self.is_disjunction:
            return graph.any_of(supports)
        attribute = self.definition.attribute
        instance = Instance(attribute.name, key)
        defaults = [s for s in supports if isinstance(s.source, Clause) and s.source.is_default]
        claims = [s for s in supports if not (isinstance(s.source, Clause) and s.source.is_default)]
        fallback = self._fallback(graph, instance, claims)
        default = _most_specific(graph, instance, defaults, fallback) if defaults else fallback
        if attribute.measure is Measure.CHANCE and attribute.type.kind is Kind.ORDERED and claims:
            term = self._highest(graph, instance, claims, default)
        elif self.is_condition and default is False and all(claim.value is True for claim in claims):
            term = graph.any_of(claim.condition for claim in claims)
        else:
            ranking, candidates = self._rank(graph, instance, claims)
            term = graph.priority(ranking._replace(has_default=bool(defaults)), candidates, default)
            if self.is_condition and default is False:
                # An undecided denial changes nothing while no rule speaks for it.
                supported = graph.any_of(claim.condition for claim in claims if claim.value is not False)
                term = graph.all_of((supported, term))
        stated = self.stated.get(key)
        if stated is not None and stated is not term:
            node = graph.node(STATED, (stated, term), attribute.asking is not None)
            node.may_lack = may_lack(term)
            term = node
        fuzziness = attribute.fuzziness
        if fuzziness and fuzziness.clamped and fuzziness.range:
            return graph.clamped(term, *fuzziness.range, Site(attribute.name, attribute.span))
        return term

    def _fallback(self, graph: Graph, instance: Instance, claims: Sequence[Support]) -> Term:
        attribute = self.definition.attribute
        if attribute.in_factor and not claims:
            return graph.node(FREE, (), (instance, attribute.type.values))
        if instance.arguments in self.asked and not (attribute.measure is Measure.CHANCE and claims):
            return self.asked[instance.arguments]
        if attribute.measure is Measure.CHANCE and attribute.type.kind is Kind.ORDERED:
            return attribute.type.values[0]
        return False if self.is_condition else None

    def _rank(
        self, graph: Graph, instance: Instance, supports: Sequence[Support]
    ) -> tuple[Ranking, list[tuple[Term, Term]]]:
        """One candidate for each rule and value, those that override coming first."""
        program = self.program
        merged: dict[tuple[int, Any], list[Support]] = {}
        for support in supports:
            merged.setdefault((_number(support.source), identity(support.value)), []).append(support)
        groups = sorted(
            merged.values(), key=lambda group: program.precedence.get(_number(group[0].source), -1)
        )
        places: dict[int, list[int]] = {}
        claims = []
        for place, ((source, _, _), *_) in enumerate(groups):
            number = _number(source)
            above = reachable(
                program.overriders.get(number, ()),
                lambda n: () if n in places else program.overriders.get(n, ()),
            )
            claims.append(claim_of(source, tuple(other for rule in above for other in places.get(rule, ()))))
            places.setdefault(number, []).append(place)
        candidates = [
            (graph.any_of(support.condition for support in group), group[0].value) for group in groups
        ]
        return Ranking(instance, tuple(claims)), candidates

    def _highest(self, graph: Graph, instance: Instance, supports: Sequence[Support], default: Term) -> Term:
        """Noisy-MAX."""
        attribute = self.definition.attribute
        ranking, candidates = self._rank(graph, instance, supports)
        if len(candidates) == 1:
            return graph.priority(ranking, candidates, default)
        site = Site(attribute.name, attribute.span)
        silenced: list[Term] = []
        ranks = []
        for claim, (condition, value) in zip(ranking.claims, candidates, strict=True):
            beaten = graph.any_of(silenced[other] for other in claim.overridden_by)
            silenced.append(graph.any_of((beaten, graph.all_of((condition, graph.has_value(value))))))
            rank = graph.apply("rank", (value, *attribute.type.values), site)
            ranks.append(graph.when(graph.all_of((condition, graph.negation(beaten))), rank))
        top = graph.apply(
            "ranked", (graph.apply("highest", tuple(ranks), site), *attribute.type.values), site
        )
        return graph.priority(ranking._replace(claims=ranking.claims[:1]), [(True, top)], default)


def _number(source: Clause | Fact | Claim) -> int:
    return source.rule.number if isinstance(source, Clause) and source.rule else -id(source)


def claim_of(source: Clause | Fact | Claim, overridden_by: tuple[int, ...] = ()) -> Claim:
    if isinstance(source, Claim):
        return source
    if isinstance(source, Fact):
        return Claim(f"the fact at {source.span.place}", source.span)
    return Claim(source.owner, source.source.span, overridden_by)


def _most_specific(graph: Graph, instance: Instance, defaults: Sequence[Support], fallback: Term) -> Term:
    """`default rate(ann)` wins over `default rate(P)`."""

    def generality(support: Support) -> int:
        assert isinstance(support.source, Clause)
        return sum(not isinstance(argument, Constant) for argument in support.source.head)

    ordered = sorted(defaults, key=generality)
    claims = tuple(
        claim_of(
            s.source, tuple(place for place, other in enumerate(ordered) if generality(other) < generality(s))
        )
        for s in ordered
    )
    return graph.priority(Ranking(instance, claims), [(s.condition, s.value) for s in ordered], fallback)


class Existence(Table):
    """Whether a subquery has any solution."""

    __slots__ = ()


class Members(Table):
    """An aggregate over the solutions of a subquery. A support is (binding, condition, value)."""

    __slots__ = ("function", "site")
    is_condition = False

    def __init__(self, function: str, site: Site) -> None:
        super().__init__()
        self.function = function
        self.site = site

    def conclude(self, graph: Graph, key: Any, supports: list[Any]) -> Term:
        conditions: dict[Any, list[Term]] = {}
        values: dict[Any, Term] = {}
        for binding, condition, value in supports:
            conditions.setdefault(binding, []).append(condition)
            values[binding] = value
        members = [(graph.any_of(conditions[binding]), value) for binding, value in values.items()]

        def over(function: str, terms: Sequence[tuple[Term, Term]]) -> Term:
            return graph.apply(function, tuple(graph.when(*member) for member in terms), self.site)

        if self.function in ("sum", "min", "max"):
            return over(f"{self.function}_of", members)
        count = over(
            "sum_of", [(graph.all_of((holds, graph.has_value(value))), 1) for holds, value in members]
        )
        if self.function == "count":
            return count
        divisor = graph.when(graph.apply(">", (count, 0), self.site), count)
        return graph.apply("/", (over("sum_of", members), divisor), self.site)
