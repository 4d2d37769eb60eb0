"""Grounds the relations of an ontology apart from the guards that refuse its doubtful answers.

The rules mean the same without this (see `formats/owl/doubts.py`). But a guard's fault would travel round
their recursions, which stops forward chaining and makes backward chaining very slow.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from whyso.ground.backward.inputs import InputSolver
from whyso.ground.backward.slots import NamesNeeded
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.nodes import Node, Term, has_nodes, is_uncertain
from whyso.ground.program import Clause, Program
from whyso.ground.tabling import Consumer, Task, run
from whyso.language.dependencies import read_by
from whyso.language.expressions import atoms_in
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Fact, Measure
from whyso.tables.columns import KNOWN, UNKNOWN

G = TypeVar("G", bound=InputSolver)

# With fewer relations in doubt and few facts, one plan for all cases beats forward chaining for each.
MANY_RELATIONS = 20


class Twins(Generic[G]):
    """The grounders that work for one grounder, and add to its graph."""

    def __init__(self, grounder: G, twin_for: Callable[[Program], G]) -> None:
        self.grounder, self._twin_for = grounder, twin_for
        self._unknown: list[Node] = []
        """The conditions that the case leaves unknown, and that the upper bound takes for yes."""
        self._known: dict[str, Attribute] = {}
        """The pinned attributes, without the instances that rest on those conditions."""

    def settle(
        self, name: str, call: Call, clauses: Sequence[Clause], consumer: Consumer
    ) -> Task[Sequence[Clause]]:
        """Hand over what holds without the guards. Returns those of the clauses that may add to it."""
        if name not in self.grounder.program.settled_by_guards:
            if ANYTHING in call or (yield from self.unguarded.instance(name, call)) is not True:
                return clauses
            yield from consumer(call, True)
            return ()
        guards = self.grounder.program.guards.get(name, ())
        # What has no guards of its own is a part of the upper bound.
        twin = self.unguarded if guards else self._with_case_as_facts

        def take(key: Call, term: Term) -> Task[None]:
            if not guards and self._unknown and term is not False:
                # What follows from the known inputs alone does not wait for the others.
                graph, known = twin.graph, (yield from self._with_known_as_facts.instance(name, key))
                term = graph.any_of([known, graph.all_of([term, graph.undecided(self._unknown)])])
            yield from consumer(key, term)

        if ANYTHING in call:
            yield from twin.answers(name, call, take)
            return guards
        term = yield from twin.instance(name, call)
        yield from take(call, term)
        return () if term is True else guards

    @cached_property
    def unguarded(self) -> G:
        """One in which unsupported axioms refuse nothing."""
        program = self.grounder.program
        return self._twin_for(program.unguarded if program.uses_indexes else program.unguarded.spelt_out())

    @cached_property
    def _with_case_as_facts(self) -> G:
        """The same, with what the case adds to the ontology pinned: forward chaining reads only facts."""
        grounder, program = self.grounder, self.grounder.program
        if not (program.uses_indexes and (program.is_large or len(program.guards) >= MANY_RELATIONS)):
            return self.unguarded
        attributes, unguarded = program.unguarded.knowledge.attributes, program.unguarded
        inputs = {name for name, each in attributes.items() if each.asking or name in grounder.entries}
        from_case, changed = unguarded.dependencies.resting_on(inputs), {}

        def read_by_ontology(name: str) -> list[str]:
            rules = filter(program.is_translated, attributes[name].rules)
            return [atom.name for rule in rules for atom in atoms_in(*read_by(rule))]

        for name in reachable(unguarded.upper_bound, read_by_ontology) if inputs else ():
            attribute = attributes[name]
            is_fed = name in inputs or not all(map(program.is_translated, attribute.rules))
            if is_fed and name in from_case and (facts := self._pinned(attribute)) is not None:
                changed[name], self._known[name] = (
                    attribute.having(facts=each, rules=(), defaults=(), asking=None) for each in facts
                )
        return self._twin_with(changed) if changed else self.unguarded

    @cached_property
    def _with_known_as_facts(self) -> G:
        """The same, but taking the unknown conditions for no."""
        return self._twin_with(self._known)

    def _twin_with(self, changed: dict[str, Attribute]) -> G:
        grounder, unguarded = self.grounder, self.grounder.program.unguarded
        attributes = {**unguarded.knowledge.attributes, **changed}
        with_facts = Program(unguarded.knowledge._replace(attributes=attributes))
        with_facts.upper_bound, with_facts.lists_as_facts = unguarded.upper_bound, unguarded.lists_as_facts
        twin = self._twin_for(with_facts)
        twin.entries = {name: keys for name, keys in grounder.entries.items() if name not in changed}
        return twin

    def _pinned(self, attribute: Attribute) -> tuple[dict[Call, Fact], dict[Call, Fact]] | None:
        """The instances that may hold in this case and those that do, unless they cannot be listed."""
        twin, found = self.unguarded, dict[Call, Term]()
        if attribute.measure is not Measure.CERTAIN or attribute.name not in twin.program.closed:
            return None
        if twin.slots:
            raise NamesNeeded

        def note(key: Call, term: Term) -> tuple[()]:
            found[key] = twin.graph.truth(term)
            return ()

        run(twin.answers(attribute.name, (ANYTHING,) * len(attribute.parameters), note))
        if any(has_nodes(key) or is_uncertain(term) for key, term in found.items()):
            return None
        pins = {key: twin.settle.pin(term) for key, term in found.items() if isinstance(term, Node)}
        if any(state not in (KNOWN, UNKNOWN) for state, _ in pins.values()):
            return None
        possible, known, fact = {}, {}, Fact(True, attribute.span)
        for key, term in found.items():
            if isinstance(term, Node) and pins[key].state == UNKNOWN:
                self._unknown.append(term)
                possible[key] = fact
            elif pins[key].value if key in pins else term:
                possible[key] = known[key] = fact
        return possible, known
