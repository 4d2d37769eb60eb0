"""Conditions about fuzzy terms: as degrees, and beside chances as random sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from whyso.ground.backward.grounder import Grounder
from whyso.ground.graph import Graph
from whyso.ground.join_order import Scope
from whyso.ground.nodes import Choice, ChoiceDraw, Site, Term, may_lack
from whyso.ground.program import Bindings
from whyso.ground.tabling import Task
from whyso.language.expressions import Constant, Expression
from whyso.language.model import FuzzyTerm
from whyso.language.source import Span
from whyso.language.values import Instance
from whyso.measures.fuzzy.evaluation import Hedged, Membership, Outline, Share


class GroundTerm(NamedTuple):
    outline: Outline
    parameters: tuple[Term, ...]


def words(constants: Sequence[Expression]) -> tuple[str, ...]:
    return tuple([str(constant.value) for constant in constants if isinstance(constant, Constant)])


def hedged(graph: Graph, hedges: tuple[str, ...], degree: Term) -> Term:
    return graph.node(Hedged, (degree,), hedges) if hedges else degree


def or_zero(graph: Graph, degree: Term) -> Term:
    """A degree with no value counts as 0, just as a comparison with no value is no."""
    return graph.apply("sum_of", (degree,)) if may_lack(degree) else degree


def term_named(grounder: Grounder, attribute: str, name: str) -> FuzzyTerm | None:
    fuzziness = grounder.program.knowledge.attributes[attribute].fuzziness
    return fuzziness and fuzziness.term(name)


def ground_term(grounder: Grounder, instance: Instance, term: FuzzyTerm) -> Task[GroundTerm]:
    owner = f"the term {term.name} of {instance}"
    parameters: list[Term] = [each.value for each in term.parameters if isinstance(each, Constant)]
    if len(parameters) < len(term.parameters):
        names = grounder.program.knowledge.attributes[instance.name].parameters
        bindings: Bindings = dict(zip(names, instance.arguments, strict=True))
        scope = Scope(owner, term.span, term.parameters, grounder.program.closed, names)
        parameters = []
        for parameter in term.parameters:
            parameters.append((yield from grounder.value(parameter, bindings, scope)))
    return GroundTerm(Outline(term.shape, Site(owner, term.span)), tuple(parameters))


def membership(grounder: Grounder, instance: Instance, name: str, number: Term) -> Task[Term]:
    """The degree of the number in the named term. It has no value if the number or a parameter has none."""
    term = term_named(grounder, instance.name, name)
    if term is None:
        return 1  # `x is any`
    outline, parameters = yield from ground_term(grounder, instance, term)
    if not term.shape:
        return grounder.graph.apply("as_degree", parameters, outline.site)
    return grounder.graph.node(Membership, (number, *parameters), outline)


def at_random(
    grounder: Grounder, instance: Instance, name: str, hedges: tuple[str, ...], degree: Term, span: Span
) -> Term:
    """That the term's one uniform threshold falls under the hedged degree; over it, after a `not`."""
    graph = grounder.graph
    has_degree, is_complement = graph.has_value(degree), hedges.count("not") % 2 == 1
    if is_complement:
        hedges = hedges[1:] if hedges[0] == "not" else ("not", *hedges)
    level = or_zero(graph, hedged(graph, hedges, degree))
    # For each level that has been tested, the condition that the threshold falls under it.
    earlier: dict[Term, Term] = grounder.measure_state.setdefault(("threshold", instance, name), {})
    if level not in earlier:
        earlier[level] = _under(graph, level, earlier, span)
    return graph.all_of((has_degree, graph.negation(earlier[level]) if is_complement else earlier[level]))


def _under(graph: Graph, level: Term, earlier: dict[Term, Term], span: Span) -> Term:
    """Each outcome of the earlier tests leaves the threshold uniform between two of their levels."""
    ways = []
    for outcomes in product((True, False), repeat=len(earlier)):
        tests = list(zip(earlier.items(), outcomes, strict=True))
        low = graph.apply("max", (0, *(other for (other, _), is_under in tests if not is_under)))
        high = graph.apply("min", (1, *(other for (other, _), is_under in tests if is_under)))
        chance = graph.node(Share, (level, low, high)) if earlier else level
        rest = graph.apply("+", (1, graph.apply("negative", (chance,))))
        falls = graph.apply("=", (graph.node(ChoiceDraw, (chance, rest), Choice(span)), 0))
        seen = [test if is_under else graph.negation(test) for (_, test), is_under in tests]
        ways.append(graph.all_of((*seen, falls)))
    return graph.any_of(ways)
