"""All the rules grounded over the facts and a few invented individuals, with every input left open."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from whyso.engine.engine import Engine
from whyso.engine.runs import Run, predicates_of
from whyso.engine.schedule import schedule
from whyso.ground.backward.goals import Evidence, ground_evidence, ground_goal, ground_requirement
from whyso.ground.backward.grounder import Grounder
from whyso.ground.backward.pins import Pinned
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Listings, Scope
from whyso.ground.nodes import (
    AtFault,
    Given,
    Input,
    Known,
    Node,
    Silent,
    Surely,
    Term,
    cone,
    has_nodes,
    is_uncertain,
)
from whyso.ground.standings import Standing
from whyso.ground.tabling import run
from whyso.language.errors import Error
from whyso.language.expressions import Atom, atoms_in, variables_in
from whyso.language.limits import Limits
from whyso.language.model import Attribute, Fact, Goal, Measure, Requirement
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.measures import calculus_of
from whyso.tables import columns
from whyso.tables.batch import Batch
from whyso.tables.distinct_cells import spread
from whyso.tables.given import UNSTATED
from whyso.verify.case_space import Case, CaseSpace
from whyso.verify.lengths import Lengths
from whyso.verify.open_grounder import OpenGrounder
from whyso.verify.reach import Reach

MOST_INSTANCES = 2000
MOST_STEPS = 1_000_000
DEEPEST_RECURSION = 5000


def for_search(limits: Limits) -> Limits:
    return limits._replace(
        grounding=min(limits.grounding, MOST_STEPS), recursion=min(limits.recursion, DEEPEST_RECURSION)
    )


def claims_on(grounder: Grounder, instance: Instance) -> list[Standing]:
    """One for each fact, or rule and value, that can fire. Tables of chances make no claims."""
    found = grounder.standings(instance, by_binding=False)
    return [s for s in found if s.fires is not False and (s.rule or isinstance(s.source, Fact))]


class Ungroundable(Exception):
    """Grounding stopped, which leaves its tables unfit for further use."""

    def __init__(self, subject: str, error: Error, is_listing: bool) -> None:
        self.subject = subject
        self.error = error
        self.is_listing = is_listing
        """Whether it was listing all instances of an attribute. That can fail in a correct model too."""


class World(CaseSpace):
    """A value that decides which instances exist, such as `pay` in `tax(pay)`, is left undecided.

    With `settles`, it is given a typical value instead.
    """

    def __init__(self, engine: Engine, reach: Reach, size: int, settles: bool) -> None:
        self.program, self.knowledge, self.reach = engine.program, engine.knowledge, reach
        attributes = self.knowledge.attributes.items()
        asked = {name: a for name, a in attributes if a.is_decision or (a.asking and not a.predicate)}
        # The steps of a sequence have arguments that no invented individual fits.
        asked = {
            n: a
            for n, a in asked.items()
            if a.is_decision or not (a.parameters and a.asking and a.asking.implied)
        }
        super().__init__([self.program], asked, size)
        self.evidence = Evidence()
        self.requirements: dict[Requirement, Term] = {}
        self.goals: list[tuple[Goal, Term]] = []
        """The instances of those that are certain."""
        self.claims: dict[str, dict[Instance, list[Standing]]] = {}
        self.terms: dict[Instance, Term] = {}
        """For each instance, a term that is at fault in the cases where a query of it ends in an error."""
        self.partial: set[str] = set()
        """The attributes that have more instances than were grounded."""
        self.settled: dict[Node, Pinned] = {}
        self._settles = settles
        limits = for_search(engine.limits)
        goal_atoms = [atoms_in(goal.expression) for goal in self.knowledge.goals]
        logic = predicates_of(self.program, limits)
        self.grounder = OpenGrounder(
            self.program.spelt_out(), self.shape, limits, self._pin, goal_atoms, logic, calculus_of
        )
        self.grounder.leave_open(self.texts, Lengths(self).longest)
        self.graph = self.grounder.graph

    def _pin(self, node: Node) -> Pinned:
        if isinstance(node, Given):
            return Pinned(columns.KNOWN, True)
        if node not in self.settled:
            self.settled[node] = Pinned(columns.UNKNOWN, None)
            if self._settles:
                self._typical.perform(self.steps([node], self._typical.columns))
                self.settled[node] = self._typical.pinned(node, 0)
        return self.settled[node]

    @cached_property
    def _typical(self) -> Run:
        return Run(self.batch([self.typical_case()]))

    def typical_case(self, with_findings: bool = False) -> Case:
        return {
            i: self.typical_value(i)
            for i in self.inputs
            if with_findings or not self.attribute(i).concluded or self.attribute(i).is_decision
        }

    def ground(self, skipped: Collection[str], unlisted: Collection[str]) -> None:
        """The `unlisted` attributes are grounded only for the arguments that others call them with."""
        attributes, grounder = self.knowledge.attributes, self.grounder
        names = [
            n
            for n in self.program.dependencies.order
            if n not in skipped and (attributes[n].rules or attributes[n].defaults)
        ]
        keys: dict[str, dict[Call, None]] = {name: {} for name in names}
        name, is_listing = "", False
        try:
            for name in names:
                is_listing = bool(attributes[name].parameters)
                if not is_listing:
                    run(grounder.instance(name, ()))
                elif name not in unlisted:
                    self._list(name, keys[name])
            name, is_listing = "", False
            self._ground_surroundings(skipped)
            for instance in grounder.grounded_instances():
                keys.get(instance.name, {}).setdefault(instance.arguments)
            for name in names:
                self._ground_claims(attributes[name], keys[name])
        except Error as error:
            raise Ungroundable(name, error, is_listing) from None
        self.partial.update(unlisted, self.populations[0].partial)

    def _list(self, name: str, keys: dict[Call, None]) -> None:
        definition = self.program.definition(name)
        anything = (ANYTHING,) * len(definition.attribute.parameters)
        for clause in definition.clauses:
            run(self.grounder.derive(clause, anything, lambda key, *_: keys.setdefault(key)))

    def _ground_surroundings(self, skipped: Collection[str]) -> None:
        def is_sound(atoms: Iterable[Atom]) -> bool:
            return not any(atom.name in skipped for atom in atoms)

        if not any(self.knowledge.attributes[name].measure is Measure.CHANCE for name in skipped):
            ground_evidence(self.grounder, self.evidence)
        for requirement in self.knowledge.requirements:
            if is_sound(atoms_in(requirement.condition)):
                terms = [term for _, term in ground_requirement(self.grounder, requirement)]
                self.requirements[requirement] = self.graph.all_of(terms)
        for goal in self.knowledge.goals:
            is_listed = isinstance(goal.expression, Atom) and variables_in(goal.expression)
            if not is_listed and is_sound(atoms_in(goal.expression)):
                found = ground_goal(self.grounder, goal)
                self.goals += ((goal, each.term) for each in found if each.measure is Measure.CERTAIN)

    def _ground_claims(self, attribute: Attribute, keys: Iterable[Call]) -> None:
        name, grounder = attribute.name, self.grounder
        listed = list(keys)
        instances = [Instance(name, key) for key in listed if not has_nodes(key)][:MOST_INSTANCES]
        if len(instances) < len(listed):
            self.partial.add(name)
        self.claims[name] = {instance: claims_on(grounder, instance) for instance in instances}
        for instance in instances:
            term = run(grounder.instance(*instance))
            if attribute.measure not in (Measure.CERTAIN, Measure.CHANCE) and is_uncertain(term):
                scope = Scope(name, attribute.span, (), Listings())
                term = calculus_of(attribute.measure).report(grounder, term, attribute.type, scope)
            self.terms[instance] = term

    def may_be_left_out(self, instance: Instance) -> bool:
        attribute = self.attribute(instance)
        if instance.name in self.grounder.lists or attribute.is_decision:
            return False
        return attribute.concluded or attribute.measure is not Measure.CERTAIN or instance in self._watched

    @cached_property
    def _nodes(self) -> list[Node]:
        claims = (claim for found in self.claims.values() for each in found.values() for claim in each)
        terms = [*self.terms.values(), *self.requirements.values(), *(term for _, term in self.goals)]
        return cone([*terms, *(claim.fires for claim in claims)])

    @cached_property
    def _watched(self) -> set[Instance]:
        return set(self.inputs_under([node for node in self._nodes if isinstance(node, Known | Silent)]))

    def inputs_under(self, terms: Iterable[Term]) -> list[Instance]:
        found = (node.instance for node in cone(terms) if isinstance(node, Input | Given))
        return [instance for instance in dict.fromkeys(found) if self.can_give(instance)]

    def faulty(self, term: Term) -> Term:
        if not isinstance(term, Node):
            return False
        return self.graph.node(AtFault, (term,))

    def surely(self, term: Term) -> Term:
        return self.graph.node(Surely, (term,)) if isinstance(term, Node) else term

    def batch(self, cases: Sequence[Mapping[Instance, Value]]) -> Batch:
        rows = range(len(cases))
        given = dict.fromkeys(instance for case in cases for instance in case)
        entries = {i: spread(rows, [case.get(i) for case in cases], {}, self.type_of(i))[0] for i in given}
        return Batch(len(cases), self.shape, dict.fromkeys(self.shape.stated, UNSTATED) | entries, {})

    def steps(self, terms: Sequence[Term], done: Collection[Node]) -> list[Any]:
        return schedule(self.grounder, terms, self.evidence, done, checks_evidence=False)
