"""A chance model as ground variables with their parents, read off the ground graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from whyso.engine.runs import GroundCase
from whyso.graphical.dependencies import predicate_name
from whyso.graphical.selection import Selection, every_instance
from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.goals import ground_goal
from whyso.ground.nodes import Choice, ChoiceDraw, Logic, Node, Term, is_random
from whyso.ground.prolog.resolution import CallTable
from whyso.language.errors import LimitError, ModelError
from whyso.language.expressions import Atom
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Factor, Goal, Measure
from whyso.language.terms import AGAINST
from whyso.language.types import YES_NO, Type, Value
from whyso.language.values import Instance


class Variable(NamedTuple):
    """An instance of an attribute or a predicate, a goal, or a choice that several of those share."""

    name: str
    term: Term
    family: str = ""
    """The attribute or the predicate."""
    type: Type = YES_NO

    @property
    def is_choice(self) -> bool:
        return isinstance(self.term, ChoiceDraw)


class GroundModel:
    """What the goals, the evidence and the factors rest on."""

    def __init__(self, subject: Selection, goals: Sequence[Goal]) -> None:
        engine, dependencies = subject.engine, subject.dependencies
        self.subject = subject
        self.ground_case = GroundCase(engine.program, goals, subject.case, engine.limits)
        self.ground_case.ground_evidence()
        grounded = [
            (goal, ground) for goal in goals for ground in ground_goal(self.ground_case.grounder, goal)
        ]
        self._behind = cache(lambda family: set(dependencies.behind(dependencies.uses(family))))
        self._named = self._name_nodes()
        self.goals: dict[Variable, None] = {}
        """Those that the subject seeks, or that its certain goals read."""
        self.variables_of: dict[str, list[Variable]] = {}
        """The variables of each of those goals, by its text."""
        roots: list[Variable] = []
        for goal, ground in grounded:
            if ground.measure is Measure.CHANCE and isinstance(ground.term, Node):
                is_atom = bool(ground.goal.call) or isinstance(ground.goal.expression, Atom)
                term = ground.term.children[0]
                found = [
                    (is_atom and self._variable(term, ground.key))
                    or Variable(ground.key, term, "", ground.type)
                ]
            else:
                found = self._read_by(ground.term)
            roots += found
            if any(goal is sought for sought in subject.goals.goals):
                self.goals.update(dict.fromkeys(found))
                if ground.measure is Measure.CHANCE:
                    self.variables_of.setdefault(goal.text, []).extend(found)
        self.findings = dict(self._findings())
        """The value of each, or None if the evidence is soft."""
        self.factors: list[tuple[Factor, list[Variable]]] = []
        for factor, terms, _ in self.ground_case.evidence.factors:
            scope = map(self._variable, terms, (atom.name for atom in factor.atoms))
            self.factors.append((factor, list(filter(None, scope))))
        self.parents: dict[Variable, list[Variable]] = {}
        weighed = [variable for _, scope in self.factors for variable in scope]
        reachable([*roots, *self.findings, *weighed], lambda v: self.parents.setdefault(v, self._parents(v)))
        self._hide_private_choices()
        self.severed: set[Variable] = set()
        """Findings whose own causes have been left out."""

    def narrow(self) -> None:
        """Keep what the findings do not d-separate from the goals (Lauritzen et al., 1990)."""
        scopes = [[child, *parents] for child, parents in self.parents.items()]
        neighbours: dict[Variable, list[Variable]] = {}
        for scope in (*scopes, *(scope for _, scope in self.factors)):
            for variable in scope:
                is_open = is_random(variable.term) and self.findings.get(variable) is None
                if is_open or variable in self.goals:
                    neighbours.setdefault(variable, []).extend(scope)
        kept = set(reachable(self.goals, lambda variable: neighbours.get(variable, ())))
        self.severed = {variable for variable in kept if not kept.issuperset(self.parents[variable])}
        self.parents = {
            v: [p for p in parents if p in kept] for v, parents in self.parents.items() if v in kept
        }
        self.factors = [(factor, scope) for factor, scope in self.factors if kept.issuperset(scope)]

    def _name_nodes(self) -> dict[Node, list[Variable]]:
        """Instances that always agree share a node. Those that the others are derived from come first."""
        logic, dependencies = self.subject.knowledge.logic, self.subject.dependencies
        named: dict[Node, dict[Variable, None]] = {}
        for table, key, term in self.ground_case.grounder.tables.answers():
            if isinstance(table, AttributeTable):
                attribute = table.definition.attribute
                variable = Variable(str(Instance(attribute.name, key)), term, attribute.name, attribute.type)
            elif logic and isinstance(table, CallTable) and _is_own(table):
                family = predicate_name(table.predicate.signature, logic)
                variable = Variable(table.describe(key)[0], term, family)
            else:
                continue
            named.setdefault(term, {})[variable] = None
        rank = {name: place for place, name in enumerate(dependencies.order)}
        return {node: sorted(found, key=lambda v: rank.get(v.family, 0)) for node, found in named.items()}

    def _variable(self, term: Term, spelling: str) -> Variable | None:
        found = self._named.get(term, []) if isinstance(term, Node) else []
        alike = [variable for variable in found if _bare(variable.name) == _bare(spelling)]
        return next(iter(alike or found), None)

    def _findings(self) -> Iterator[tuple[Variable, Value | None]]:
        case, evidence = self.subject.case, self.ground_case.evidence
        for instance, term, declared, applies in evidence.observations:
            is_moot = isinstance(applies, Node) and self.ground_case.pin(applies).value is False
            if case.given(instance)[0] and not (applies is False or is_moot):
                variable = self._variable(term, str(instance)) or Variable(str(instance), term, "", declared)
                yield variable, case.columns[instance].value_at(0)
        for text, term, _ in evidence.assumptions:
            name = text.removeprefix("\\+").removesuffix(" = no")
            atom = term if name == text else self.ground_case.grounder.graph.negation(term)
            if is_random(atom):
                yield self._variable(atom, name) or Variable(name, atom), name == text

    def _read_by(self, term: Term) -> list[Variable]:
        def is_variable(node: Node) -> bool:
            return is_random(node) and node in self._named

        nodes = reachable(
            [term] if isinstance(term, Node) else [], lambda n: () if is_variable(n) else n.below
        )
        return [self._named[node][-1] for node in nodes if is_variable(node)]

    def _parents(self, variable: Variable) -> list[Variable]:
        term = variable.term
        if not isinstance(term, Node) or not is_random(term):
            return []
        namesakes = self._named.get(term, [])
        earlier = namesakes[: namesakes.index(variable)] if variable in namesakes else namesakes
        if source := self._mentioned(variable, earlier):
            return [source]
        parents: list[Variable] = []

        def look_below(node: Node) -> Iterable[Node]:
            named = self._named.get(node, [])
            # Nodes are shared, so a gate may also be the term of an instance that is no parent.
            parent = self._mentioned(variable, named) or (
                named[0] if named and not isinstance(node, Logic) else None
            )
            if parent is None and isinstance(node, ChoiceDraw):
                parent = Variable(_choice_name(node.choice), node)
            if parent is None:
                return node.below
            parents.append(parent)
            return ()

        reachable(term.below, look_below)
        return parents

    def _mentioned(self, variable: Variable, candidates: Sequence[Variable]) -> Variable | None:
        if not variable.family:
            return next(iter(candidates), None)
        direct = self.subject.dependencies.uses(variable.family)
        found = [candidate for candidate in candidates if candidate.family in direct]
        found = found or [other for other in candidates if other.family in self._behind(variable.family)]
        return next(iter(found), None)

    def _hide_private_choices(self) -> None:
        """A choice that affects only one variable is part of that variable's table."""
        children: dict[Variable, list[Variable]] = {}
        for child, parents in self.parents.items():
            for parent in parents:
                if parent.is_choice:
                    children.setdefault(parent, []).append(child)
        for choice, (child, *others) in children.items():
            if not others:
                joined = dict.fromkeys([*self.parents[child], *self.parents.pop(choice)])
                self.parents[child] = [parent for parent in joined if parent != choice]


def ground_model(
    subject: Selection, others: Sequence[Attribute], also: Sequence[Goal] = ()
) -> tuple[GroundModel, list[Goal], list[str]]:
    """The model of the goals and the other chance attributes, its goals, and the relations left out."""
    goals = list(subject.goals.goals) if subject.has_named_goals else []
    goals += also
    is_program = bool(subject.knowledge.logic and goals)
    rest = [] if is_program else [attribute for attribute in others if attribute.measure is Measure.CHANCE]
    goals += [every_instance(attribute) for attribute in rest if not attribute.parameters]
    relations = [every_instance(attribute) for attribute in rest if attribute.parameters]
    try:
        return GroundModel(subject, [*goals, *relations]), [*goals, *relations], []
    except (ModelError, LimitError):
        # A relation may have no end of instances, such as one for each step in time.
        if not (goals and relations):
            raise
    return GroundModel(subject, goals), goals, [goal.text for goal in relations]


def _choice_name(choice: Choice) -> str:
    """A choice with no outcomes of its own decides whether a fuzzy term holds."""
    return f"line {choice.span.line}" if choice.outcomes else choice.span.text


def _is_own(table: CallTable) -> bool:
    return not (table.predicate.in_library or table.predicate.signature[0].startswith(AGAINST))


def _bare(name: str) -> str:
    return "".join(name.split()).casefold()
