"""Cases in which a query ends in an error, such as a division by zero or a value outside its type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from whyso.ground.nodes import (
    CONDITIONAL,
    FIRST,
    Fault,
    FunctionCall,
    Node,
    Operation,
    TableGap,
    Term,
    Undecided,
    Verdict,
    cone,
    is_call,
    is_uncertain,
)
from whyso.language.errors import ErrorKind, ModelError
from whyso.language.expressions import atoms_in
from whyso.language.model import Attribute
from whyso.language.source import Span
from whyso.language.values import Instance
from whyso.verify.examples import Example, Examples, Outcome, is_refused
from whyso.verify.findings import Finding, Severity, Topic

Queries = Iterable[tuple[str, Term]]
"""The goals through which an error may reach a user, each with its term."""


class Failures:
    """Each node is examined with the first attribute that needs it."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.search, self.world = examples, examples.search, examples.world
        self._seen: set[Node] = set()
        self._reported: set[Span] = set()
        knowledge = self.world.knowledge
        self._goals = {atom.name for atom in atoms_in(*(goal.expression for goal in knowledge.goals))}

    def findings(self, attribute: Attribute, conflicts: set[Span]) -> Iterator[Finding]:
        for instance in self.world.claims[attribute.name]:
            term = self.world.terms[instance]
            yield from self._under(term, attribute, conflicts, partial(self._sought, instance))

    def outside_rules(self, skipped: set[str]) -> Iterator[Finding]:
        """Those in the goals and the requirements. Any query meets an error in a requirement."""
        world = self.world
        roots = [(goal.expression, goal.text, term) for goal, term in world.goals]
        roots += [(each.condition, "", term) for each, term in world.requirements.items()]
        for expression, text, term in roots:
            names = [atom.name for atom in atoms_in(expression)]
            if names and skipped.isdisjoint(names):
                attribute, query = world.knowledge.attributes[names[0]], (text or names[0], term)
                yield from self._under(term, attribute, set(), partial(_only, query))

    def _under(
        self, term: Term, attribute: Attribute, conflicts: set[Span], queries: Callable[[Node], Queries]
    ) -> Iterator[Finding]:
        nodes = cone([term], self._seen)
        self._seen.update(nodes)
        for node in nodes:
            span = _span_of(node)
            if self._may_fail(node) and span not in self._reported and span not in conflicts:
                found = self._examine(node, attribute, queries(node))
                if found and found.span not in self._reported and found.span not in conflicts:
                    self._reported.update([found.span] if found.severity is Severity.FAULT else [])
                    yield found

    def _may_fail(self, node: Node) -> bool:
        if isinstance(node, Verdict):
            if node.contest.instance in (CONDITIONAL, FIRST):
                return node.contest.instance == FIRST
            # Conflicts among plain rules have a search of their own, which cannot see into a recursion.
            attribute = self.world.attribute(node.contest.instance)
            return (
                attribute.by_measure is not None
                or attribute.name in self.world.program.dependencies.recursive
            )
        if isinstance(node, TableGap):
            # The search for gaps reports it, unless no row is about this instance at all.
            instance = node.problem.values[0]
            return isinstance(instance, Instance) and not self.world.claims.get(instance.name, {}).get(
                instance
            )
        if isinstance(node, Fault):
            return not self.world.is_made_up(node.problem)
        if isinstance(node, Operation):
            return type(node).fault is not Operation.fault
        return isinstance(node, FunctionCall) and node.site is not None

    def _is_sought(self, name: str) -> bool:
        """Whether users ask for it. An intermediate value may fail harmlessly: `total / n` beside `n > 0`."""
        # A reader's own helper, such as the refusal for an ontology's axiom, cannot be written as a goal.
        if " " in name and self.world.knowledge.attributes[name].is_hidden:
            return False
        return (
            not self._goals
            or name in self._goals
            or not set(self.world.program.dependencies.users(name)) - {name}
        )

    def _examine(self, node: Node, attribute: Attribute, queries: Queries) -> Finding | None:
        world, graph = self.world, self.world.graph
        if not isinstance(node, Operation) and not self.search.encoder.can_fail(node):
            return None
        # The formulas know too little of an expected value to tell that a payoff always has one.
        for payoff in (
            each.payoff_gaps[node] for each in world.grounder.suppositions if node in each.payoff_gaps
        ):
            if self.search.cannot_happen(graph.negation(graph.has_value(payoff))):
                return None
        inherited = graph.any_of(map(world.faulty, node.below))
        arises = graph.all_of((world.faulty(node), graph.negation(inherited)))
        # The formulas do not know every way in which a measure can fail, so samples are tried in any case.
        if not isinstance(node, Operation) or self.search.sample(arises) is None:
            if not self.search.encoder.can_fail(node) or self.search.cannot_happen(arises):
                return None
        is_open = False
        for goal, term in queries:
            spoils = graph.all_of((arises, self._is_passed_on(node, term), world.faulty(term)))
            if not self.search.cannot_happen(spoils):
                if example := self._example(node, spoils, goal):
                    return failure(attribute, example)
                is_open = True
        # It is reported once that a list of any length was tried on only some cases.
        if not is_open or any(map(_is_any_item, cone([node]))):
            return None
        span = _span_of(node) or attribute.span
        message = f"could not tell whether {attribute.name} can always be worked out"
        hint = "add a condition or a requirement that keeps this within bounds"
        return Finding(Severity.UNDECIDED, Topic.ERROR, attribute.name, message, span, hint)

    def _is_passed_on(self, node: Node, top: Term) -> Term:
        """A `Fault` is at fault in every case, so it is to blame only where a node that reads it is too."""
        if not isinstance(node, Fault) or node is top:
            return True
        return self.world.graph.any_of(self.world.faulty(each) for each in cone([top]) if node in each.below)

    def _example(self, node: Node, spoils: Term, goal: str) -> Example | None:
        span = None if isinstance(node, Operation) else _span_of(node)
        example = self.examples.find(spoils, goal, partial(_fails_at, span))
        # Another fault may always come first. It is then the one to show.
        return example or (None if is_uncertain(spoils) else self.examples.find(spoils, goal, is_refused))

    def _sought(self, first: Instance, node: Node) -> Queries:
        if self._is_sought(first.name):
            yield str(first), self.world.terms[first]
        above = self.world.program.dependencies.resting_on([first.name])
        for instance, term in self.world.terms.items():
            if instance != first and instance.name in above and self._is_sought(instance.name):
                if node in cone([term]):
                    yield str(instance), term


def _only(query: tuple[str, Term], _: Node) -> Queries:
    return [query]


def _is_any_item(node: Node) -> bool:
    return is_call(node, "item") and isinstance(node.children[1], Undecided)


def _fails_at(span: Span | None, outcome: Outcome) -> bool:
    return isinstance(outcome, ModelError) and span in (None, outcome.problems[0].span)


def _span_of(node: Node) -> Span | None:
    if isinstance(node, Fault):
        return node.problem.span
    if isinstance(node, Verdict) and node.contest.instance == FIRST:
        return node.contest.claims[0].span
    return node.site.span if isinstance(node, FunctionCall) and node.site else None


def failure(attribute: Attribute, example: Example) -> Finding:
    """The engine's own error, with the case that brings it about."""
    assert isinstance(example.outcome, ModelError)
    cause, span, hint, kind, _ = example.outcome.problems[0]
    topic = Topic.TABLE_GAP if kind in (ErrorKind.TABLE_GAP, ErrorKind.MISSING_KEY) else Topic.ERROR
    hint = hint or "add a condition or a requirement that rules this out"
    finding = Finding(Severity.FAULT, topic, attribute.name, cause, span or attribute.span, hint)
    return example.attached_to(finding)
