"""Grounds all that one question involves: the goals, the evidence, the factors and the requirements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from whyso.ground.backward.exemptions import meeting
from whyso.ground.backward.grounder import Grounder
from whyso.ground.backward.solver import Conditions
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Body, Listings, Scope
from whyso.ground.nodes import CERTAIN, CHANCE, Distribution, Node, Spread, Term, has_nodes
from whyso.ground.program import Bindings
from whyso.ground.tabling import Task, run
from whyso.language.checks import mixtures, quantities
from whyso.language.expressions import (
    Atom,
    Constant,
    Expression,
    Variable,
    conjuncts,
    is_apply,
    walk,
)
from whyso.language.model import Factor, Goal, Knowledge, Measure, Requirement, type_of
from whyso.language.source import Span
from whyso.language.types import YES_NO, Ratio, Type, shown
from whyso.language.values import Instance, written_argument


class GroundGoal:
    """Never changed once it is shared. Each answer reads several fields, which is slower from a tuple."""

    __slots__ = ("bindings", "goal", "is_instance", "is_quantity", "key", "measure", "term", "type")

    def __init__(
        self,
        key: str,
        goal: Goal,
        bindings: Bindings,
        term: Term,
        type: Type,
        measure: Measure,
        is_instance: bool,
        is_quantity: bool = False,
    ) -> None:
        self.key = key
        self.goal = goal
        self.bindings = bindings
        self.term = term
        """A `Distribution` under chance, and a `Report` under the other measures."""
        self.type = type
        self.measure = measure
        self.is_instance = is_instance
        """It is one of several that a goal with variables stands for, and is left out where plainly no."""
        self.is_quantity = is_quantity
        """Its term is a `Spread`."""

    def renamed(self, key: str, goal: Goal, bindings: Bindings) -> GroundGoal:
        return GroundGoal(
            key, goal, bindings, self.term, self.type, self.measure, self.is_instance, self.is_quantity
        )


class Observation(NamedTuple):
    """A chance attribute that the case may give evidence for."""

    instance: Instance
    term: Term
    type: Type
    applies: Term


class Finding(NamedTuple):
    """A chance attribute that can be asked where it `applies`."""

    instance: Instance
    term: Node
    applies: Term
    implied: bool


class Assumption(NamedTuple):
    """Evidence that the model itself states: the term is yes."""

    text: str
    term: Term
    span: Span


class Evidence:
    """What bears on chances besides the rules that make them."""

    def __init__(self, parts: Sequence[Evidence] = ()) -> None:
        self.observations: list[Observation] = [item for part in parts for item in part.observations]
        self.assumptions: list[Assumption] = [item for part in parts for item in part.assumptions]
        self.findings: list[Finding] = [item for part in parts for item in part.findings]
        self.factors: list[tuple[Factor, list[Term], list[Type]]] = [f for p in parts for f in p.factors]

    @property
    def can_clash(self) -> bool:
        return bool(self.observations or self.assumptions)

    @property
    def terms(self) -> list[Term]:
        """Those that weigh on the posterior. A finding that nobody has observed does not."""
        weighed = [term for _, terms, _ in self.factors for term in terms]
        return [*(o.term for o in self.observations), *(a.term for a in self.assumptions), *weighed]


def ground_evidence(grounder: Grounder, evidence: Evidence) -> None:
    """Fills `evidence` in place, so that a readout pinned meanwhile sees as much of it as there is."""
    knowledge = grounder.program.knowledge
    if grounder.logic:
        evidence.assumptions += map(Assumption._make, grounder.logic.evidence())
    for instance in grounder.known.shape.stated:
        attribute = knowledge.attributes[instance.name]
        if attribute.measure is Measure.CHANCE:
            if grounder.foresight and grounder.foresight.is_premature(instance):
                continue
            term = run(grounder.instance(*instance))
            applies = run(grounder.applies(attribute, instance.arguments))
            evidence.observations.append(Observation(instance, term, attribute.type, applies))
    for name, members in grounder.lists.items():
        attribute = knowledge.attributes[name]
        if attribute.measure is Measure.CHANCE and attribute.asking and attribute.asking.is_list:
            for key in _candidates(grounder, name, len(attribute.parameters)):
                is_given = key in members or key in attribute.facts or Instance(name, key) in grounder.stated
                if not (is_given or grounder.unlisted(name, key)):
                    absent = grounder.graph.negation(run(grounder.instance(name, key)))
                    evidence.assumptions.append(
                        Assumption(f"{Instance(name, key)} = no", absent, attribute.span)
                    )
    for factor in knowledge.factors:
        scope = Scope(f"the factor at {factor.span.place}", factor.span, factor.atoms, Listings())
        terms = [run(grounder.value(atom, {}, scope)) for atom in factor.atoms]
        evidence.factors.append(
            (factor, terms, [knowledge.attributes[atom.name].type for atom in factor.atoms])
        )


def ground_findings(grounder: Grounder, evidence: Evidence) -> None:
    """Once an author has written which findings to ask, a network's other variables are not asked."""
    attributes = grounder.program.knowledge.attributes.values()
    askable = [(a, a.asking) for a in attributes if a.asking and a.measure is CHANCE]
    grounder.lists_what_was_met = True
    none_written = all(asking.implied for _, asking in askable)
    for attribute, asking in askable:
        name = attribute.name
        if not asking.is_offered(none_written) or (asking.is_list and not grounder.known.unlisted(name)):
            continue
        for key in _candidates(grounder, name, len(attribute.parameters)):
            if grounder.foresight and not grounder.foresight.may_ask(Instance(name, key)):
                continue
            term = run(grounder.instance(name, key))
            if isinstance(term, Node) and term.measure is CHANCE and key not in attribute.facts:
                inputs = grounder.unlisted(name, key) if asking.is_list else [(key, Instance(name, key))]
                applies = run(grounder.applies(attribute, key)) if asking.only_if else True
                for _, asked in inputs:
                    evidence.findings.append(Finding(asked, term, applies, asking.implied))


def _candidates(grounder: Grounder, name: str, arity: int) -> list[Call]:
    if not arity:
        return [()]
    keys: list[Call] = []

    def note(key: Call, _: Term) -> Iterable[Any]:
        if not has_nodes(key):
            keys.append(key)
        return ()

    run(grounder.candidates(name, (ANYTHING,) * arity, note))
    return keys


def requirement_scope(requirement: Requirement) -> Scope:
    span = requirement.span
    return Scope(lambda: f"the requirement at {span.place}", span, [requirement.condition], Listings())


def ground_requirement(grounder: Grounder, requirement: Requirement) -> list[tuple[Bindings, Term]]:
    condition, scope = requirement.condition, requirement_scope(requirement)
    if requirement.shows_proof and grounder.program.guards:
        # Only a proven contradiction counts, or one unsupported axiom could refuse every answer.
        grounder = grounder.twins.unguarded
    is_met = meeting(grounder, condition, scope)
    return [
        (bindings, grounder.certain(is_met(term, bindings)))
        for bindings, term in _instances(grounder, scope, condition, False)
    ]


def ground_goal(grounder: Grounder, goal: Goal) -> list[GroundGoal]:
    if goal.call and grounder.logic:
        return [
            GroundGoal(key, goal._replace(call=call), {}, read, YES_NO, Measure.CHANCE, False)
            for key, call, term in grounder.logic.solutions(goal.call, goal.text)
            for read in [grounder.graph.readout(Distribution, term)]
        ]
    knowledge, expression = grounder.program.knowledge, goal.expression
    declared, measure = type_of(expression, knowledge), measure_of(expression, knowledge)
    scope = goal_scope(grounder, goal)
    has_spread = measure is CHANCE and quantities.is_quantity(knowledge.attributes, expression)
    if goal.over:
        instances = _members(grounder, scope, expression, goal.over)
    elif scope.variables and isinstance(expression, Atom) and expression.name in grounder.program.sequenced:
        found = _instances(grounder, scope, expression, False)
        calls = [(each, run(grounder.arguments(expression, each, scope))) for each, _ in found]
        instances = [(each, run(grounder.instance(expression.name, call))) for each, call in calls]
    elif scope.variables:
        instances = _instances(grounder, scope, expression, declared is YES_NO)
    elif isinstance(expression, Atom) and expression.name in grounder.program.decisions:
        arguments = run(grounder.arguments(expression, {}, scope))
        instances = [({}, run(grounder.instance(expression.name, arguments)))]
    else:
        instances = [({}, run(grounder.value(expression, {}, scope, is_needed=False)))]
    return [
        GroundGoal(
            _key(goal, bindings),
            goal,
            bindings,
            grounder.graph.readout(Spread, term)
            if has_spread
            else _answering(grounder, measure, term, declared, scope),
            declared,
            measure,
            bool(scope.variables),
            has_spread,
        )
        for bindings, term in instances
        if goal.over or not scope.variables or not (term is False or term is None)
    ]


def _answering(grounder: Grounder, measure: Measure, term: Term, declared: Type, scope: Scope) -> Term:
    if measure is CERTAIN:
        return grounder.certain(term)
    if measure is CHANCE:
        return grounder.graph.readout(Distribution, term)
    return grounder.calculus_of(measure).report(grounder, term, declared, scope)


def goal_for(knowledge: Knowledge, instance: Instance) -> Goal:
    span = knowledge.attributes[instance.name].span
    return Goal(
        str(instance), Atom(instance.name, tuple([Constant(a, span) for a in instance.arguments]), span)
    )


def goal_scope(grounder: Grounder, goal: Goal) -> Scope:
    return Scope(f"the goal {goal.text}", goal.expression.span, [goal.expression], grounder.program.closed)


def _instances(
    grounder: Grounder, scope: Scope, expression: Expression, is_condition: bool
) -> list[tuple[Bindings, Term]]:
    """Each binding of the variables, with its term. A condition's plain failures are left out."""
    graph = grounder.graph
    found: dict[Call, tuple[Bindings, list[Term]]] = {}

    def emit(bindings: Bindings, conditions: Conditions) -> Task[None]:
        term = (
            graph.all_of(conditions)
            if is_condition
            else (yield from grounder.value(expression, bindings, scope, is_needed=False))
        )
        named: Bindings = {name: bindings[name] for name in scope.variables if name in bindings}
        found.setdefault(tuple(map(named.get, scope.variables)), (named, []))[1].append(term)

    run(grounder.solve(listing_body(scope, expression, is_condition), {}, (), emit))
    return [
        (bindings, graph.any_of(terms) if is_condition else terms[0]) for bindings, terms in found.values()
    ]


def listing_body(scope: Scope, expression: Expression, is_condition: bool) -> Body:
    """The body whose solutions are the instances of a goal or a requirement."""
    scope.counts_anonymous = True
    scope.concrete.update(scope.variables)
    return Body(scope, conjuncts(expression) if is_condition else [], [expression], frozenset())


def _members(
    grounder: Grounder, scope: Scope, expression: Expression, over: Atom
) -> list[tuple[Bindings, Term]]:
    """The binding for each member of a list, with a term that has no value where it is not on the list."""
    graph, found = grounder.graph, []
    for bindings, is_listed in _instances(grounder, scope, over, True):
        term = run(grounder.value(expression, bindings, scope, is_needed=False))
        found.append((bindings, graph.when(is_listed, term)))
    return found


def _key(goal: Goal, bindings: Bindings) -> str:
    return filled_in(goal.expression, bindings) if bindings else goal.text


def filled_in(expression: Expression, bindings: Bindings) -> str:
    """The expression as it was written, on one line, with each variable that has a plain value replaced."""

    def text(part: Expression) -> str:
        if isinstance(part, Variable):
            value = bindings.get(part.name)
            if value is not None and not isinstance(value, Node):
                return written_argument(value)
            return "_" if part.anonymous else part.name
        return filled_in(part, bindings)

    if isinstance(expression, Variable):
        return text(expression)
    if isinstance(expression, Atom) and expression.arguments:
        return f"{expression.name}({', '.join(map(text, expression.arguments))})"
    span = expression.span
    pieces, at = [], span.start
    for part in sorted(_variables(expression), key=lambda variable: variable.span.start):
        if part.span.source is span.source and at <= part.span.start and part.span.end <= span.end:
            # Among operators, the sign in 1÷3 would read as one more.
            filling = shown(value) if type(value := bindings.get(part.name)) is Ratio else text(part)
            pieces += [span.source.text[at : part.span.start], filling]
            at = part.span.end
    lines = ("".join(pieces) + span.source.text[at : span.end]).splitlines()
    return " ".join(line.strip() for line in lines)


def _variables(expression: Expression) -> Iterable[Variable]:
    """Not those whose field is read: `T.fee` says more than the whole record with `.fee` after it."""
    records = {id(part.operands[0]) for part in walk(expression) if is_apply(part, ".")}
    return (part for part in walk(expression) if isinstance(part, Variable) and id(part) not in records)


def measure_of(expression: Expression, knowledge: Knowledge) -> Measure:
    return mixtures.measure_of(knowledge.attributes, expression)
