"""Grounds decisions in sequence for one case.

A decision is *taken* if the case gives it, and *due* if the case gives all that it knows. A due one is
weighed like any other, option by option, and the later decisions stay *open* in each option's payoff. One
that is not due has no value. Under chance it stands for its policy, a table over what it will know.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.decisions import Payoff, taken
from whyso.ground.backward.goals import Evidence, ground_evidence
from whyso.ground.backward.grounder import Grounder
from whyso.ground.graph import EQUALS
from whyso.ground.join_order import Scope
from whyso.ground.nodes import (
    Claim,
    FunctionCall,
    GroundTable,
    Input,
    Known,
    Node,
    Probability,
    RandomSource,
    Readout,
    TableDraw,
    Term,
    cone,
    is_random,
    may_lack,
)
from whyso.ground.tabling import Task, run
from whyso.language.checks.sequences import is_function
from whyso.language.errors import CaseError, ModelError
from whyso.language.graphs import reachable
from whyso.language.model import Measure
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.measures.probability.sequences.diagram import Diagram
from whyso.measures.probability.sequences.quantities import quantities_in
from whyso.measures.probability.sequences.solutions import BestPayoff, Policies
from whyso.measures.probability.sequences.stages import (
    Options,
    Seen,
    Stages,
    clause_of,
    open_decisions,
    seen_term,
)
from whyso.measures.probability.sequences.tables import Array
from whyso.tables.columns import KNOWN, UNKNOWN

NOTHING = "\0no value"
"""Stands in a policy's table for a thing that has no value, since a table has no row for that."""


class Followed(GroundTable):
    """The policy of a decision that is not due, as a table whose chances are 0 and 1."""

    __slots__ = ()


class GroundPolicy(NamedTuple):
    solution: Policies
    choices: Array | None
    """The place of the best option, with an axis for each column. None until the case says more."""
    columns: Sequence[tuple[Instance, Sequence[Term]]]
    """What the decision must know, each with its outcome along its axis."""


class Foresight:
    def __init__(self, grounder: Grounder) -> None:
        self._grounder = grounder
        self._graph = grounder.graph
        self._attributes = attributes = grounder.program.knowledge.attributes
        self._known_names = {a.name for each in attributes.values() for r in each.rules for a in r.knowing}
        self._after = grounder.program.dependencies.resting_on(
            name for name, each in attributes.items() if each.is_in_sequence
        )
        self._options: dict[Instance, Node] = {}
        self._awaited: dict[Instance, list[Node]] = {}
        self._settled: set[Instance] = set()
        self._followed: dict[Instance, Term] = {}
        self._solutions: dict[Instance, Policies] = {}

    def used(self, grounder: Grounder, decision: Instance) -> Task[Term]:
        """The term of a decision where a rule reads it."""
        attribute = self._attributes[decision.name]
        if decision in grounder.supposed:
            return grounder.supposed[decision]
        if fact := attribute.facts.get(decision.arguments):
            if decision.arguments in attribute.forced or not self.is_given(decision):
                return fact.value
        if self.is_given(decision):
            return grounder.settle.pin(self._graph.input(decision)).value
        if grounder.is_branch and not grounder.supposed:
            return self._option(decision)
        if decision in self._overdue:
            return self._graph.undecided([self._graph.input(decision)])
        if grounder.supposed:
            return self._option(decision)
        if not self.awaited(decision):
            term = yield from grounder.instance(*decision)
            return taken(grounder, term, clause_of(grounder, decision)[0].scope)
        if decision not in self._followed:
            self._followed[decision] = yield self._follow(decision)
        return self._followed[decision]

    def unweighed(self, decision: Instance) -> Term:
        """The term of a decision that is taken or not yet due. It has no payoffs."""
        graph = self._graph
        if self.is_taken(decision) or decision in self._overdue:
            return graph.undecided([graph.input(decision)])
        if not (awaited := self.awaited(decision)):
            return None
        if (option := self._regardless(decision)) is not None:
            self._settled.add(decision)
            return option
        inputs = (node for node in cone([self._open.payoff(decision).term]) if type(node) is Input)
        return graph.undecided([*awaited, *(node for node in inputs if self._is_needed(node.instance))])

    def _is_needed(self, instance: Instance) -> bool:
        asking = self._attributes[instance.name].asking
        return bool(asking and not (asking.assumption or self._attributes[instance.name].concluded))

    def _regardless(self, decision: Instance) -> Value | None:
        """Its option, if the case gives all that it is written to know and the rest cannot matter."""
        written = self._open.named(decision)
        if any(type(node) is not Input or node.instance in written for node in self.awaited(decision)):
            return None
        choices = self.policy(decision).choices if self.has_policy(decision) else None
        return (
            None
            if choices is None or choices.ndim
            else self._attributes[decision.name].type.values[int(choices)]
        )

    def best_payoff(self, grounder: Grounder, payoff: Payoff) -> Node | None:
        """What it comes to if the decisions that are open in it are taken at their best. None if none is."""
        if not (decisions := open_decisions([payoff.term])):
            _refuse_readouts([payoff])
            return None
        diagram = self._diagram(Stages(grounder, self.is_taken), decisions, [payoff])
        return self._graph.fresh(
            BestPayoff(self._children(grounder, diagram), diagram, (diagram.mean(payoff.term),))
        )

    def certain(self, term: Term) -> Term:
        """Where a certain value is wanted, whatever follows a policy waits for what that will know."""
        if not is_random(term):
            return term
        if decisions := open_decisions([term]):
            cause = f"the payoff needs a certain value from {decisions[0]}, which is decided later"
            hint = "let only certain rules and chances come between a later decision and the payoff"
            raise ModelError(cause, self._attributes[decisions[0].name].span, hint)
        tables = (node.table for node in cone([term]) if isinstance(node, TableDraw))
        decisions = [table.instance for table in tables if type(table) is Followed]
        return self._graph.undecided(node for each in decisions for node in self.awaited(each))

    def is_premature(self, finding: Instance) -> bool:
        """Whether the case leaves it out, and it can only be seen after a decision that is not taken."""
        return bool(self._open_behind(finding)) and not self.is_given(finding)

    def may_ask(self, finding: Instance) -> bool:
        """What a decision knows is seen in its turn, and is not on offer before an earlier one."""
        is_weighing = any(self._attributes[each.name].is_in_sequence for each in self._grounder.payoffs)
        return not (is_weighing and finding.name in self._known_names) and not self._open_behind(finding)

    def is_given(self, instance: Instance) -> bool:
        grounder = self._grounder
        return instance in grounder.stated and grounder.settle.pin(self._graph.given(instance)).value is True

    def is_taken(self, decision: Instance) -> bool:
        return decision.arguments in self._attributes[decision.name].facts or self.is_given(decision)

    def has_policy(self, decision: Instance) -> bool:
        """Whether it is still to come, and waits for things whose values can be listed."""
        if self.is_taken(decision) or decision in self._overdue or not self.awaited(decision):
            return False
        unseen = [each.term for each in self._open.known(decision) if not self.is_given(each.instance)]
        return quantities_in(unseen).isdisjoint(unseen)

    def known(self, decision: Instance) -> list[Instance]:
        return [each.instance for each in self._open.known(decision)]

    def following(self, decision: Instance) -> list[Instance]:
        known = {each: self.known(each) for each in self._open.connected([decision])}
        return sorted((each for each in known if decision in known[each]), key=lambda each: len(known[each]))

    def agenda(self) -> list[Node]:
        waiting = (own for decision, own in self._awaited.items() if decision not in self._settled)
        return list(dict.fromkeys(node for own in sorted(waiting, key=len) for node in own))

    def awaited(self, decision: Instance) -> list[Node]:
        """What it knows and the case does not give, the earliest first."""
        if self._grounder.actual:
            cause = f"a counterfactual must say how {decision} was decided"
            raise CaseError(cause, hint='give it in the case, or add it to "had"')
        if decision not in self._awaited:
            found = self._awaited[decision] = []
            for instance, term, _ in self._open.known(decision):
                attribute = self._attributes[instance.name]
                if not isinstance(term, Node):
                    continue
                if attribute.is_decision or attribute.measure is Measure.CHANCE:
                    if not (self.is_given(instance) or self._is_settled(term)):
                        found.append(self._graph.input(instance))
                elif not is_random(term):
                    has_value = self._graph.apply("has_value", (term,))
                    if isinstance(has_value, Node) and self._grounder.settle.pin(has_value).state == UNKNOWN:
                        found.append(term)
        return self._awaited[decision]

    def solution(self, decision: Instance) -> Policies:
        """The node that gives the policy of a decision that is not taken, whatever the earlier ones are."""
        if decision not in self._solutions:
            diagram = self._diagram(self._open, [decision], [])
            # Readouts would wait for an overdue decision, which is just one more column of a policy.
            children = diagram.needs if self._overdue else self._children(self._open.grounder, diagram)
            solution = Policies(children, diagram, tuple(diagram.policies.values()))
            self._solutions.update(dict.fromkeys(diagram.policies, self._graph.fresh(solution)))
        return self._solutions[decision]

    def policy(self, decision: Instance) -> GroundPolicy:
        solution = self.solution(decision)
        state, text = self._grounder.settle.pin(solution)
        table = solution.diagram.policies[decision]
        columns = [solution.diagram.seen[variable] for variable in table.scope]
        return GroundPolicy(solution, solution.choices(str(text), table) if state == KNOWN else None, columns)

    @cached_property
    def _open(self) -> Stages:
        """Every decision that is not taken is open here."""
        return Stages(self._grounder.branch({}), self.is_taken)

    @cached_property
    def _overdue(self) -> set[Instance]:
        """The decisions that the case leaves out, although it gives something that comes after them."""
        stated = [i for i in self._grounder.stated if self._attributes[i.name].measure is Measure.CHANCE]
        found = {d for i in stated if (behind := self._open_behind(i)) and self.is_given(i) for d in behind}
        found.update(open_decisions(each.term for each in self._open_evidence.assumptions))
        return found.union(open_decisions(seen.term for each in found for seen in self._open.known(each)))

    @cached_property
    def _open_evidence(self) -> Evidence:
        evidence = self._evidence(self._open.grounder)
        for factor, terms, _ in evidence.factors:
            if decisions := open_decisions(terms):
                cause = f"this factor weighs an effect of {decisions[0]}, which is decided in a sequence"
                raise ModelError(cause, factor.span, "give what follows a decision a table of chances")
        return evidence

    def _evidence(self, grounder: Grounder) -> Evidence:
        ground_evidence(grounder, evidence := Evidence())
        return evidence

    def _open_behind(self, finding: Instance) -> list[Instance]:
        if finding.name not in self._after:
            return []
        return open_decisions([run(seen_term(self._open.grounder, finding))])

    def _option(self, decision: Instance) -> Node:
        if decision not in self._options:
            attribute = self._attributes[decision.name]
            options = attribute.type.values
            table = Options(decision, (), options, np.full(len(options), 1 / len(options)), attribute.span)
            self._options[decision] = self._graph.node(TableDraw, (), table)
        return self._options[decision]

    def _is_settled(self, term: Node) -> bool:
        """Whether it can have only one value: it follows from what is given, or its row has one outcome."""
        observed = {each.term: each.instance for each in self._open_evidence.observations}

        def is_observed(node: Node) -> bool:
            return node in observed and self.is_given(observed[node])

        def parts(node: Node) -> list[Node]:
            is_end = is_observed(node) or isinstance(node, RandomSource)
            return [] if is_end else [child for child in node.below if is_random(child)]

        sources = (n for n in reachable([term], parts) if isinstance(n, RandomSource) and not is_observed(n))
        return all(isinstance(node, TableDraw) and _has_one_outcome(node) for node in sources)

    def _follow(self, decision: Instance) -> Task[Term]:
        graph, attribute = self._graph, self._attributes[decision.name]
        solution, choices, columns = self.policy(decision)
        if choices is None:
            return taken(self._grounder, solution, clause_of(self._grounder, decision)[0].scope)
        parents: list[Term] = []
        axes: list[list[Value]] = []
        place: list[int | slice] = []
        for instance, outcomes in columns:
            term = yield seen_term(self._grounder, instance)
            if may_lack(term):
                term = graph.or_else(term, NOTHING, instance, Claim(instance.name, attribute.span))
            values = [_label(outcome) for outcome in outcomes]
            if isinstance(term, Value) and term in values:
                place.append(values.index(term))
            else:
                place.append(slice(None))
                parents.append(term)
                axes.append(values)
        choices, options = np.asarray(choices[tuple(place)]), attribute.type.values
        if choices.min() == choices.max():
            return options[int(choices.min())]
        weights = (choices[..., None] == np.arange(len(options))) * 1.0
        return graph.node(
            TableDraw, tuple(parents), Followed(decision, axes, options, weights, attribute.span)
        )

    def _diagram(self, stages: Stages, decisions: Sequence[Instance], payoffs: Sequence[Payoff]) -> Diagram:
        grounder = stages.grounder
        members = list(map(stages.stage, stages.connected(decisions)))
        payoffs = list({each.term: each for each in (*(s.payoff for s in members), *payoffs)}.values())
        _refuse_readouts(payoffs)
        evidence = self._evidence(grounder)
        if self._overdue and quantities_in(evidence.terms):
            decision = min(self._overdue, key=str)
            raise CaseError(f"the case gives an effect of {decision}", hint=f"give {decision} too")
        given = [
            Seen(instance, term, self._attributes[instance.name].span)
            for instance, term, _, applies in evidence.observations
            if instance.name in self._known_names and applies is True and is_random(term)
            if self.is_given(instance) and not quantities_in([term])
            if grounder.settle.pin(self._graph.node(Known, (self._graph.input(instance),))).value
        ]
        # Soft evidence has been seen, but leaves the thing itself in doubt. An overdue decision is past.
        members = [
            stage._replace(
                known=[s for s in stage.known if is_random(s.term) and not self.is_given(s.instance)]
            )
            for stage in members
            if stage.instance not in self._overdue
        ]
        seen = {each.term: each for each in (*(s for stage in members for s in stage.known), *given)}
        values = {term: self._values(grounder, each) for term, each in seen.items()}
        return Diagram(grounder, members, payoffs, evidence, given, values)

    def _values(self, grounder: Grounder, seen: Seen) -> Sequence[Value]:
        if values := self._attributes[seen.instance.name].type.values:
            return values
        if seen.term in quantities_in([seen.term]):
            cause = f"a policy cannot list every value of {seen.instance}"
            hint = f'know a test of it instead, as in "let high = {seen.instance} > 7" and "knowing high"'
            raise ModelError(cause, seen.span, hint)
        scope = Scope(f'"knowing {seen.instance}"', seen.span, [], grounder.program.closed)
        return [
            value for value, _ in grounder.settle.alternatives(seen.term, scope) if isinstance(value, Value)
        ]

    def _children(self, grounder: Grounder, diagram: Diagram) -> tuple[Term, ...]:
        """With a readout for each of the nearest chance attributes that no open decision affects."""
        graph, later = self._graph, set(self._options.values())
        for node in cone(diagram.roots):
            if not later.isdisjoint(node.below):
                later.add(node)
        answers = [
            (t.definition.attribute, n)
            for t, _, n in grounder.tables.answers()
            if isinstance(t, AttributeTable)
        ]
        formulas = {
            name for name, attribute in {a.name: a for a, _ in answers}.items() if is_function(attribute)
        }
        drawn = {node for attribute, node in answers if attribute.name not in formulas}

        def is_end(node: Node) -> bool:
            return node not in later and (node in drawn or isinstance(node, RandomSource))

        roots = [term for term in diagram.roots if isinstance(term, Node) and is_random(term)]
        nearest = reachable(roots, lambda node: () if is_end(node) else filter(is_random, node.below))
        # The test never holds, so inference has nothing to work out.
        tests = (
            graph.node(FunctionCall, (n, NOTHING), EQUALS, None)
            for n in nearest
            if is_end(n) and is_random(n)
        )
        return (*diagram.needs, *(graph.node(Probability, (test,)) for test in tests))


def _refuse_readouts(payoffs: Iterable[Payoff]) -> None:
    """A readout is a plain number, so it cannot vary with a decision that is still open."""
    for term, site, _ in payoffs:
        for node in cone([term]):
            if isinstance(node, Readout) and (inside := open_decisions(node.children)):
                cause = f"{site.owner} takes a probability or an expected value that rests on {inside[0]}"
                hint = "write the payoff of each outcome: the decision takes the expected value itself"
                raise ModelError(cause, site.span, hint)


def _label(outcome: Term) -> Value:
    return outcome if isinstance(outcome, Value) else NOTHING if outcome is None else f"\0{outcome}"


def _has_one_outcome(node: TableDraw) -> bool:
    table = node.table
    rows = tuple(
        values.index(parent) if isinstance(parent, Value) and parent in values else slice(None)
        for parent, values in zip(node.children, table.parent_values, strict=True)
    )
    return int(table.weights[rows].reshape(-1, len(table.values)).any(axis=0).sum()) == 1
