"""A goal as a function of independent basic events, which is what a fault tree is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial, reduce
from typing import NamedTuple

from whyso.engine.inspector import CaseInspector
from whyso.explain.phrases import statement
from whyso.graphical.decision_diagrams import Diagrams
from whyso.ground.nodes import (
    ChoiceDraw,
    FunctionCall,
    Gate,
    Node,
    QuantityDraw,
    RandomSource,
    TableDraw,
    Term,
    cone,
    is_comparison,
    is_random,
)
from whyso.ground.tabling import run
from whyso.language.errors import CaseError, ModelError, listed
from whyso.language.graphs import components
from whyso.language.limits import past_limit
from whyso.language.source import Span
from whyso.language.types import Value, written
from whyso.measures.probability.proofs import choice_text

# A step of the diagrams takes about as much time and memory as this many of grounding.
STEP = 4


class Event(NamedTuple):
    node: Node
    outcomes: dict[Value, float]
    """Those that can happen, with their chances in the case."""


class BasicEvents:
    def __init__(self, inspector: CaseInspector, goal: Term) -> None:
        self._inspector = inspector
        self._graph, limits = inspector.grounder.graph, inspector.grounder.tables.limits
        self._names = inspector.grounder.named_terms()
        sources = _in_order(goal)
        self._refuse_dependence(sources)
        readouts = list(map(inspector.readout, sources))
        inspector.ground_case.evaluate(readouts)
        self.events = [
            Event(node, self._outcomes(readout)) for node, readout in zip(sources, readouts, strict=True)
        ]
        refusal = past_limit(
            "grounding", "the fault tree is too large to analyse", None, "analyse one of its gates"
        )
        chances = [list(event.outcomes.values()) for event in self.events]
        self.diagrams = diagrams = Diagrams(chances, limits.grounding // STEP, refusal)
        self._built = {
            node: diagrams.function(level, tuple(map(diagrams.leaf, outcomes)))
            for level, (node, outcomes) in enumerate(self.events)
        }
        self._operation = cache(self._operation_of)
        for node in cone([goal], self._built):
            if is_random(node):
                self._built[node] = self._build(node)
        self.function = run(diagrams.apply(_truth, (self._of(goal),)))

    def _outcomes(self, readout: Node) -> dict[Value, float]:
        chances = self._inspector.ground_case.run.posterior_of(readout).distribution(readout)
        return {value: float(chance[0]) for value, chance in chances.items() if chance[0] > 0}

    def _of(self, term: Term) -> int:
        if not isinstance(term, Node):
            return self.diagrams.leaf(term)
        if is_random(term):
            return self._built[term]
        # The goal has an answer, so whatever is undecided or at fault has no bearing on it.
        return self.diagrams.leaf(self._inspector.column(term).value_at(0))

    def _build(self, node: Node) -> int:
        diagrams, operation = self.diagrams, self._operation(node)
        operands = list(map(self._of, node.children))
        if isinstance(node, Gate) or (isinstance(node, FunctionCall) and node.function.skips_lacking):
            # Two at a time and from the last event up, so that each step adds only to the top.
            operands.sort(key=diagrams.levels.__getitem__, reverse=True)
            if isinstance(node, Gate):
                operands = [
                    run(diagrams.apply(_truth, (o,))) if o in diagrams.values else o for o in operands
                ]
                return reduce(lambda a, b: run(diagrams.gate(node.decisive, a, b, operation)), operands)
            if len(operands) > 1:
                return reduce(lambda a, b: run(diagrams.apply(operation, (a, b))), operands)
        return run(diagrams.apply(operation, tuple(operands)))

    def _operation_of(self, node: Node) -> Callable[..., Term]:
        if isinstance(node, TableDraw):
            return partial(self._sure_outcome, node)
        return lambda *values: self._graph.rebuild(node, values)

    def _sure_outcome(self, node: TableDraw, *parents: Term) -> Term:
        table = node.table
        if not all(value in axis for axis, value in zip(table.parent_values, parents, strict=True)):
            return None
        (possible,) = table.weights[
            tuple(a.index(v) for a, v in zip(table.parent_values, parents, strict=True))
        ].nonzero()
        if len(possible) > 1:
            attribute = self._inspector.grounder.program.knowledge.attributes[table.instance.name]
            raise ModelError(
                f"the table of chances for {table.instance} is neither a gate nor a basic event",
                attribute.tables[0].span,
                'give it only chances of 0 and 1, or write causal rules, as in "if a then b with chance 0.2"',
            )
        return table.values[int(possible[0])]

    def _refuse_dependence(self, events: Sequence[Node]) -> None:
        """Evidence on one event only changes its chances. Evidence on several ties them together."""
        evidence = self._inspector.evidence
        groups: list[tuple[int | str, Sequence[Term]]] = [
            (str(o.instance), [o.term]) for o in evidence.observations
        ]
        groups += [(each.text, [each.term]) for each in evidence.assumptions]
        groups += [(f"the factor at {factor.span.place}", terms) for factor, terms, _ in evidence.factors]
        groups += [(level, [event]) for level, event in enumerate(events)]
        links: dict[Node | int | str, list[Node | int | str]] = {}
        for owner, terms in groups:
            for node in cone(terms):
                if isinstance(node, RandomSource):
                    links.setdefault(owner, []).append(node)
                    links.setdefault(node, []).append(owner)
        for tied in components(list(links), links.__getitem__):
            if sum(isinstance(member, int) for member in tied) > 1:
                names = [member for member in tied if isinstance(member, str)]
                hint = "give only basic events, or set a gate with --do"
                if not names:
                    names = [str(node.noise.instance) for node in tied if isinstance(node, QuantityDraw)]
                    hint = "let each quantity bear on only one basic event"
                cause = f"{names[0]} ties basic events together, and cut sets need them to be independent"
                raise CaseError(cause, hint=hint)

    def name(self, level: int, outcome: int) -> str:
        node, outcomes = self.events[level]
        value = list(outcomes)[outcome]
        if isinstance(node, FunctionCall) and node not in self._names:
            test = f" {node.function.name} ".join(map(self._operand, node.children))
            return test if value else f"not {test}"
        if not isinstance(node, ChoiceDraw):
            instance = node.table.instance if isinstance(node, TableDraw) else self._names[node]
            return str(instance) if value is True else statement(instance, value)
        assert isinstance(value, int)
        text, span = choice_text(node, frozenset([value])), node.choice.span
        return f"{text} (by the rule at {span.place})" if span in self._conditional else text

    def _operand(self, term: Term) -> str:
        if isinstance(term, Node) and (term in self._names or is_random(term)):
            draws = (str(node.noise.instance) for node in cone([term]) if isinstance(node, QuantityDraw))
            return str(self._names.get(term) or f"a function of {listed(draws)}")
        value = self._inspector.column(term).value_at(0)
        return "no value" if value is None else written(value)

    @cached_property
    def _conditional(self) -> set[Span]:
        """The rules whose choice is not an event by itself, but whether a cause has its effect."""
        knowledge = self._inspector.grounder.program.knowledge
        spans = {rule.span for each in knowledge.attributes.values() for rule in each.rules if rule.condition}
        predicates = knowledge.logic.predicates.values() if knowledge.logic else ()
        return spans | {
            clause.span for clauses in predicates for clause, _ in clauses if clause.body != "true"
        }


def _truth(value: Term) -> Term:
    return value is True


def _in_order(goal: Term) -> list[Node]:
    """The basic events as a depth-first walk meets them, which keeps those of one gate together."""
    quantities: set[Term] = set()
    for node in cone([goal]):
        if isinstance(node, QuantityDraw) or any(
            c in quantities and not is_comparison(c) for c in node.below
        ):
            quantities.add(node)
    seen, events, stack = set(), [], [goal]
    while stack:
        term = stack.pop()
        if isinstance(term, Node) and is_random(term) and term not in seen:
            seen.add(term)
            is_threshold = is_comparison(term) and term in quantities
            if is_threshold or (isinstance(term, RandomSource) and not any(map(is_random, term.children))):
                events.append(term)
            else:
                stack += reversed(term.children)
    return events
