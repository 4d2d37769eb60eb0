"""How the rules and facts about one instance make its term, with their overrides and defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from whyso.ground.calls import Call
from whyso.ground.graph import Graph
from whyso.ground.nodes import Candidate, Contest, FreeVariable, Node, Site, Stated, Term, may_lack
from whyso.ground.program import Definition, Program
from whyso.ground.standings import Support, candidates, claim_of, is_default, merged, rule_of, standings
from whyso.ground.tabling import Table
from whyso.language.model import Measure
from whyso.language.source import Span
from whyso.language.types import Ordered
from whyso.language.values import Instance

if TYPE_CHECKING:
    from whyso.ground.ground_rows import GroundRows


class AttributeTable(Table):
    """The answers to a call of an attribute, by their arguments.

    Where any one support suffices, a support is just its condition. Otherwise it is a Support.
    """

    __slots__ = ("asked", "definition", "is_condition", "is_disjunction", "program", "rows", "stated")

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
        self.rows: GroundRows | None = None
        """A large decision table, whose rows are not among the supports. The call then has one answer."""

    @property
    def height(self) -> int:
        declared = self.definition.attribute.type
        return len(declared.values) if isinstance(declared, Ordered) else 1

    def describe(self, key: Any) -> tuple[str, Span | None]:
        attribute = self.definition.attribute
        recursive = (clause.source.span for clause in self.definition.clauses if clause.is_recursive)
        return str(Instance(attribute.name, key)), next(recursive, attribute.span)

    def conclude(self, graph: Graph, key: Any, supports: list[Any]) -> Term:
        if self.is_disjunction:
            return graph.any_of(supports)
        attribute = self.definition.attribute
        if len(supports) == 1 and self._is_unopposed(supports[0]):
            term: Term = supports[0].value
        else:
            term = self._winner(graph, Instance(attribute.name, key), supports)
        stated = self.stated.get(key)
        if stated is not None and stated is not term:
            term = graph.node(Stated, (stated, term), attribute.asking is not None)
        fuzziness = attribute.fuzziness
        if fuzziness and fuzziness.clamped and fuzziness.range:
            return graph.clamped(term, *fuzziness.range, Site(attribute.name, attribute.span))
        return term

    def _is_unopposed(self, only: Support) -> bool:
        """It always fires, so it needs no verdict."""
        return only.condition is True and not (may_lack(only.value) or self.rows or self.is_condition)

    def _winner(self, graph: Graph, instance: Instance, supports: list[Support]) -> Term:
        rows = self.rows
        defaults = [support for support in supports if is_default(support.source)]
        claims = [support for support in supports if not is_default(support.source)]
        default = self._fallback(graph, instance, claims)
        if defaults:
            # Defaults have a verdict of their own, so an undecided rule is not settled by one that agrees.
            default = graph.verdict(*self._contest(graph, instance, defaults), default)
        if self.definition.is_noisy_max and claims:
            term = self._highest(graph, instance, claims, default)
        elif self.is_condition and default is False and not rows and all(c.value is True for c in claims):
            term = graph.any_of(claim.condition for claim in claims)
        else:
            contest, offers = self._contest(graph, instance, claims)
            if rows:
                places = self._places(rows, self._ranked(graph, claims))
                term = rows.verdict(graph, contest, list(zip(offers, places, strict=True)), default)
            else:
                term = graph.verdict(contest._replace(has_default=bool(defaults)), offers, default)
            if self.is_condition and default is False:
                # An undecided denial changes nothing while no rule speaks for it.
                supports = [claim for claim in claims if claim.value is not False]
                supported = [claim.condition for claim in supports]
                if rows:
                    supported.insert(self._places(rows, supports).count(0), rows.support(graph))
                term = graph.all_of((graph.any_of(supported), term))
        return term

    def _fallback(self, graph: Graph, instance: Instance, claims: Sequence[Support]) -> Term:
        attribute = self.definition.attribute
        if attribute.in_factor and not claims:
            return graph.node(FreeVariable, (), instance, attribute.type.values)
        if instance.arguments in self.asked and not (attribute.measure is Measure.CHANCE and claims):
            return self.asked[instance.arguments]
        if self.definition.is_noisy_max:
            return attribute.type.values[0]
        return self.definition.attribute.type.when_unstated

    def _contest(
        self, graph: Graph, instance: Instance, supports: Sequence[Support]
    ) -> tuple[Contest, list[Candidate]]:
        supports = self._ranked(graph, supports)
        claims = tuple([claim_of(support.source) for support in supports])
        return Contest(instance, claims), candidates(graph, self.program.precedence, supports)

    def _places(self, rows: GroundRows, supports: Sequence[Support]) -> list[int]:
        return [rows.place(self.program.precedence, rule_of(support.source)) for support in supports]

    def _ranked(self, graph: Graph, supports: Sequence[Support]) -> Sequence[Support]:
        if len(supports) < 2:
            return supports
        rank = self.program.precedence.rank
        return sorted(merged(graph, supports), key=lambda each: rank(rule_of(each.source)))

    def _highest(self, graph: Graph, instance: Instance, supports: Sequence[Support], default: Term) -> Term:
        """Noisy-MAX: of the rules that stand, the one with the highest value."""
        attribute, supports = self.definition.attribute, merged(graph, supports)
        if len(supports) == 1:
            return graph.verdict(*self._contest(graph, instance, supports), default)
        site, values = Site(attribute.name, attribute.span), attribute.type.values
        ranks = [
            graph.when(each.stands, graph.apply("rank", (each.value, *values), site))
            for each in standings(graph, self.program.precedence, instance, supports)
        ]
        top = graph.apply("ranked", (graph.apply("highest", tuple(ranks), site), *values), site)
        return graph.or_else(top, default, instance, claim_of(supports[0].source))


class Existence(Table):
    """Whether a subquery has any solution."""

    __slots__ = ()


class Members(Table):
    """An aggregate over the solutions of a subquery. A support is (binding, condition, value)."""

    __slots__ = ("builtin", "function", "site")
    is_condition = False

    def __init__(self, function: str, site: Site) -> None:
        super().__init__()
        self.function = function
        self.builtin = "sum_of" if function == "count" else f"{function}_of"
        self.site = site

    def conclude(self, graph: Graph, key: Any, supports: list[Any]) -> Term:
        conditions: dict[Any, list[Term]] = {}
        values: dict[Any, Term] = {}
        for binding, condition, value in supports:
            conditions.setdefault(binding, []).append(condition)
            values[binding] = value
        members = [(graph.any_of(conditions[binding]), value) for binding, value in values.items()]
        if self.function == "count":
            members = [(graph.all_of((holds, graph.has_value(value))), 1) for holds, value in members]
        return graph.apply(self.builtin, tuple(graph.when(*member) for member in members), self.site)
