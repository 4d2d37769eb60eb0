"""Grounding for a proof. It looks at no value of any case, so that its terms hold for all of them.

What cannot be grounded in that way becomes an `Opaque` node. That is known by its fingerprint, so both models
share it if they define it alike.
"""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any, NoReturn

from whyso.ground.backward.answer_tables import Existence
from whyso.ground.backward.expressions import ABOUT_ATTRIBUTES
from whyso.ground.backward.grounder import Derived
from whyso.ground.backward.orderings import Ordering
from whyso.ground.backward.pins import Pinned, Settler
from whyso.ground.backward.solver import Conditions, Emit
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.graph import Graph
from whyso.ground.join_order import Body, Do, JoinStep, Scope
from whyso.ground.nodes import (
    Candidate,
    Claim,
    Contest,
    Input,
    Node,
    Operation,
    Site,
    Term,
    Terms,
    Undecided,
    cone,
    is_call,
)
from whyso.ground.program import Bindings, Clause, Program
from whyso.ground.tabling import Consumer, Table, Task
from whyso.language.errors import Error
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    is_apply,
    variables_in,
)
from whyso.language.limits import Limits
from whyso.language.model import Attribute, Measure, type_of
from whyso.language.types import ANY, YES_NO, Number, Quantity, Type
from whyso.language.values import Instance
from whyso.measures import calculus_of
from whyso.tables.batch import Shape
from whyso.tables.columns import KNOWN
from whyso.verify.diff.forms import Fingerprints
from whyso.verify.diff.pair import null_flag
from whyso.verify.open_grounder import MOST_ALTERNATIVES, OpenGrounder
from whyso.verify.reach import Reach

MOST_ITEMS = 12


@dataclass(frozen=True)
class Argument:
    """An argument that depends on the case. Grounding takes it for a value that no rule or fact names."""

    term: Node


class Opaque(Operation):
    """(arguments...): some function of these, of which only the type is known."""

    __slots__ = ("key", "type")

    def __init__(self, children: Terms, key: Hashable, type: Type) -> None:
        super().__init__(children)
        self.key, self.type, self.may_lack = key, type, type is not YES_NO


class Member(Operation):
    """An arbitrary individual. It may be the same as any other, or as one that the rules name."""

    __slots__ = ("index", "type")

    def __init__(self, children: Terms, index: int, type: Type) -> None:
        super().__init__(children)
        self.index, self.type = index, type


class OverMembers(Operation):
    """(what one arbitrary member adds...): `some`, or an aggregate, over all that the `members` can be."""

    __slots__ = ("function", "members")

    def __init__(self, children: Terms, function: Hashable, members: tuple[Member, ...]) -> None:
        super().__init__(children)
        self.function, self.members = function, members
        self.may_lack = function not in ("some", "sum")


class Unsupported(Error):
    """The attribute that is being grounded must be left opaque."""


def _refuse(*_: object) -> NoReturn:
    raise Unsupported("which instances it needs depends on the case")


def unwrapped(arguments: Iterable[Any]) -> Terms:
    return tuple([each.term if isinstance(each, Argument) else each for each in arguments])


def _has_arguments(call: Iterable[object]) -> bool:
    return any(isinstance(each, Argument) for each in call)


class _ArgumentSettler(Settler):
    def value(self, term: Term, scope: Scope) -> Any:
        if isinstance(term, Undecided):
            _refuse()
        return Argument(term) if isinstance(term, Node) and not term.pending else super().value(term, scope)

    def alternatives(self, term: Term, scope: Scope) -> list[tuple[Term, Term]]:
        return [] if term is None else [(self.value(term, scope), self.graph.has_value(term))]

    def bound(self, conditions: Sequence[Term], scope: Scope) -> Term:
        if any(isinstance(condition, Node) and not condition.pending for condition in conditions):
            _refuse()
        return super().bound(conditions, scope)


class ListedGrounder(OpenGrounder):
    """Its lists have at most the individuals of its shape."""

    def __init__(
        self, fingerprints: Fingerprints, shape: Shape, limits: Limits, opaque: Container[str]
    ) -> None:
        super().__init__(fingerprints.program.spelt_out(), shape, limits, self._pin, (), None, calculus_of)
        self.fingerprints, self.opaque = fingerprints, opaque
        self.settle = _ArgumentSettler(self.tables, self._pin)
        self.may_skip_tables, self.longest = False, self._longest
        self.grounding: list[str] = []
        """The attributes that are being grounded, the innermost last."""
        self.helpers: dict[Instance, Node] = {}
        """The term of each concluded instance, after those that it rests on."""
        self.too_long: list[Term] = []
        """Where a range or a list value has more items than were grounded."""

    def _longest(self, length: Node) -> int:
        self.too_long.append(self.graph.apply(">", (length, MOST_ITEMS)))
        return MOST_ITEMS

    def _pin(self, node: Node) -> Pinned:
        """Only whether the case names an individual is asked, and it names all of the shape."""
        return Pinned(KNOWN, True)

    def is_opaque(self, attribute: Attribute) -> bool:
        is_measured = attribute.measure is not Measure.CERTAIN or attribute.by_measure
        return bool(
            attribute.name in self.opaque or is_measured or attribute.is_decision or attribute.predicate
        )

    def opaque_term(self, expression: Expression, bindings: Bindings) -> Term:
        names = [name for name in variables_in(expression) if name in bindings]
        key = "expression", self.fingerprints.of(expression, names), len(names)
        declared = type_of(expression, self.program.knowledge)
        return self.graph.node(Opaque, unwrapped(bindings[name] for name in names), key, declared)

    def value(
        self, expression: Expression, bindings: Bindings, scope: Scope, is_needed: bool = True
    ) -> Task[Term]:
        if isinstance(expression, Variable):
            return unwrapped([bindings[expression.name]])[0]
        if is_apply(expression, *READOUTS, *ABOUT_ATTRIBUTES):
            return self.opaque_term(expression, bindings)
        return (yield from super().value(expression, bindings, scope, is_needed))

    def used(self, atom: Atom, arguments: Call, scope: Scope) -> Task[Term]:
        return self.instance(atom.name, arguments)

    def _keys(self, attribute: Attribute, arguments: Sequence[Term]) -> None:
        return None

    def instance(self, name: str, arguments: Call) -> Task[Term]:
        attribute = self.program.knowledge.attributes[name]
        if None in arguments:
            return attribute.type.when_unstated
        if self.is_opaque(attribute):
            key = "attribute", self.fingerprints.by_name[name]
            return self.graph.node(Opaque, unwrapped(arguments), key, attribute.type)
        self.grounding.append(name)
        if attribute.starts or not _has_arguments(arguments):
            term = yield from self._plain(attribute, unwrapped(arguments))
        else:
            heads = (clause.head for clause in self.program.definition(name).clauses)
            if name in self.program.dependencies.recursive or any(map(_repeats_variable, heads)):
                _refuse()
            term = yield from self._split(attribute, arguments, 0)
            term = self._once_known(attribute, arguments, term)
        self.grounding.pop()
        if attribute.concluded and isinstance(term, Node) and not term.pending:
            self.helpers[Instance(name, arguments)] = term
        if attribute.is_nullable and attribute.asking:
            return self.graph.when(self.graph.negation(self.graph.input(null_flag(name))), term)
        return term

    def _plain(self, attribute: Attribute, arguments: Call) -> Task[Term]:
        return super().instance(attribute.name, arguments)

    def _split(self, attribute: Attribute, call: Call, start: int) -> Task[Term]:
        """An open argument is either one of the values that the heads and the facts name there, or none."""
        place = next((p for p in range(start, len(call)) if isinstance(call[p], Argument)), None)
        if place is None:
            return (yield from self._plain(attribute, call))
        definition, graph = self.program.definition(attribute.name), self.graph
        pattern = tuple(ANYTHING if p >= place and isinstance(a, Argument) else a for p, a in enumerate(call))
        indexes = filter(None, [definition.facts, definition.heads, self.entries.get(attribute.name)])
        named = dict.fromkeys(index.tuples[row][place] for index in indexes for row in index.find(pattern))
        named.pop(ANYTHING, None)
        if len(named) > MOST_ALTERNATIVES:
            raise Unsupported("it has too many facts to try one by one")
        rest = yield from self._split(attribute, call, place + 1)
        tests, offers = [], []
        for value in named:
            tests.append(graph.apply("=", (call[place].term, value)))
            term = yield from self._split(attribute, (*call[:place], value, *call[place + 1 :]), place + 1)
            offers.append(graph.offer(term, tests[-1]))
        offers.append(graph.offer(rest, graph.negation(graph.any_of(tests))))
        return _verdict(graph, attribute, offers, attribute.type.when_unstated)

    def _once_known(self, attribute: Attribute, call: Call, term: Term) -> Term:
        """An instance waits for its arguments, and has their faults, even if its rules do not read them."""
        graph = self.graph
        has_key = graph.all_of(graph.apply("has_value", (a.term,)) for a in call if isinstance(a, Argument))
        waits = Candidate(graph.all_of((has_key, graph.negation(has_key))), False, term)
        return _verdict(graph, attribute, [graph.offer(term, has_key), waits], attribute.type.when_unstated)

    def required(self, instance: Instance, term: Term, atom: Atom, scope: Scope) -> Task[Term]:
        attribute = self.program.knowledge.attributes[instance.name]
        if self.is_opaque(attribute) and None not in instance.arguments:
            key = "needed", self.fingerprints.by_name[instance.name]
            return self.graph.node(Opaque, unwrapped(instance.arguments), key, attribute.type)
        if not _has_arguments(instance.arguments) or None in instance.arguments:
            return (yield from super().required(instance, term, atom, scope))
        # What a copy lacks depends on which of its rules fit the arguments.
        clauses = self.program.definition(instance.name).clauses
        if not attribute.look_up and any(isinstance(a, Constant) for clause in clauses for a in clause.head):
            _refuse()
        needed = yield from super().required(instance, term, atom, scope)
        return self._once_known(attribute, instance.arguments, needed)

    def answers(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        if ANYTHING not in call:
            yield from consumer(call, (yield from self.instance(name, call)))
            return
        if _has_arguments(call) or self.is_opaque(self.program.knowledge.attributes[name]):
            _refuse()
        yield from super().answers(name, call, consumer)

    def candidates(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        if _has_arguments(call):
            _refuse()
        return super().candidates(name, call, consumer)

    def derive(self, clause: Clause, call: Call, derived: Derived) -> Task[None]:
        def checked(key: Call, clause: Clause, bindings: Bindings, condition: Term, value: Any) -> None:
            if _has_arguments(found for found, given in zip(key, call, strict=True) if given is ANYTHING):
                _refuse()
            derived(key, clause, bindings, condition, value)

        return super().derive(clause, call, checked)

    def _subquery(self, table: Table, body: Body, bindings: Bindings, emit: Emit) -> Task[Term]:
        supports: list[Any] = []

        def noted(member: Bindings, conditions: Conditions) -> Task[None]:
            nonlocal supports
            supports = table.supports[()]
            yield from emit(member, conditions)

        term = yield from super()._subquery(table, body, bindings, noted)
        if not isinstance(table, Existence):
            keys = list(dict.fromkeys(binding for binding, *_ in supports))
            if any(map(_has_arguments, keys)) and not all(_are_apart(*two) for two in combinations(keys, 2)):
                raise Unsupported("two of its members may be the same")
        return self._closed(table, term, supports, [bindings[name] for name in body.bound])

    def _closed(self, table: Table, term: Term, supports: list[Any], outer: Sequence[Any]) -> Term:
        return term


def _repeats_variable(head: Sequence[Expression]) -> bool:
    return len(variables_in(*head)) < sum(isinstance(each, Variable) for each in head)


def _are_apart(one: Call, other: Call) -> bool:
    return any(
        a != b and not isinstance(a, Argument) and not isinstance(b, Argument)
        for a, b in zip(one, other, strict=True)
    )


def _verdict(graph: Graph, attribute: Attribute, offers: list[Candidate], otherwise: Term) -> Term:
    claims = (Claim(attribute.name, attribute.span),) * len(offers)
    return graph.verdict(Contest(Instance(attribute.name), claims), offers, otherwise)


class GenericGrounder(ListedGrounder):
    """Its lists have any length: each variable that a list would bind stands for one arbitrary `Member`."""

    def __init__(self, fingerprints: Fingerprints, limits: Limits, opaque: Container[str]) -> None:
        program: Program = fingerprints.program
        lists = [name for name, a in program.knowledge.attributes.items() if a.asking and a.asking.is_list]
        super().__init__(fingerprints, Shape(lists=tuple((name, ()) for name in lists)), limits, opaque)
        self._open = Reach(program).open
        self._free: dict[Node, frozenset[Member]] = {}
        self._bindings: Bindings = {}

    def is_opaque(self, attribute: Attribute) -> bool:
        is_mixed = attribute.name in self.lists and bool(attribute.concluded or attribute.facts)
        return is_mixed or super().is_opaque(attribute)

    def free(self, terms: Iterable[Any]) -> frozenset[Member]:
        """The members that the terms are about, other than those that they range over."""
        nodes = [term for term in unwrapped(terms) if isinstance(term, Node)]
        for node in cone(nodes, self._free):
            found = self.free(node.instance.arguments if isinstance(node, Input) else node.children)
            if isinstance(node, OverMembers):
                found = found.difference(node.members)
            self._free[node] = frozenset([node]) if isinstance(node, Member) else found
        return frozenset().union(*map(self._free.__getitem__, nodes))

    def new_member(self, bindings: Bindings, declared: Type) -> Member:
        """It has the lowest free number, so that two models which range alike name their members alike."""
        taken = {member.index for member in self.free(bindings.values())}
        return self.graph.node(Member, (), next(index for index in count() if index not in taken), declared)

    def _plain(self, attribute: Attribute, arguments: Call) -> Task[Term]:
        return (self.applies if attribute.name in self.lists else super()._plain)(attribute, arguments)

    def _match(
        self, step: JoinStep, body: Body, bindings: Bindings, conditions: Conditions, emit: Emit
    ) -> Task[None]:
        atom = step.expressions[0]
        assert isinstance(atom, Atom)
        call = yield from self.call(atom, bindings, body)
        attribute = self.program.knowledge.attributes[atom.name]
        if not (atom.name in self._open or _has_arguments(call) or self.is_opaque(attribute)):
            yield from super()._match(step, body, bindings, conditions, emit)
            return
        # Listing the instances must come to the same as asking for each individual in turn.
        is_look_up = step.do is Do.LOOK_UP
        if atom.name in self.program.look_ups.key_sensitive or (is_look_up and attribute.type is YES_NO):
            _refuse()
        for argument, given, declared in zip(atom.arguments, call, attribute.parameter_types, strict=True):
            if given is ANYTHING and not isinstance(argument, Variable):
                _refuse()
            if isinstance(argument, Variable) and argument.name not in bindings:
                is_typed = atom.name in self.lists and isinstance(declared, Quantity)
                member: Any = Argument(self.new_member(bindings, declared.base if is_typed else ANY))
                bindings = bindings | {argument.name: member}
        term = yield from self.instance(atom.name, (yield from self.arguments(atom, bindings, body.scope)))
        holds = self.graph.has_value(term) if is_look_up else self.graph.truth(term)
        if holds is not False and term is not None:
            bindings = bindings | {id(atom): term} if is_look_up else bindings
            yield from self.solve(step.then[0], bindings, (*conditions, holds), emit)

    def call(self, atom: Atom, bindings: Bindings, body: Body) -> Task[Call]:
        found = yield from super().call(atom, bindings, body)
        # `individuals` follows at once, and is not told the bindings.
        self._bindings = bindings
        return found

    def individuals(
        self, atoms: list[tuple[Atom, Call]], variable: str, body: Body, consumer: Consumer
    ) -> Task[None]:
        """Whom the case names in these atoms is unknown, but the same wherever they are defined alike."""
        if not atoms:
            _refuse()
        member = self.new_member(self._bindings, ANY)
        names = []
        for atom, call in atoms:
            is_own = [isinstance(a, Variable) and a.name == variable for a in atom.arguments]
            key = (
                "named",
                self.fingerprints.by_name[atom.name],
                tuple(is_own),
                tuple(a is ANYTHING for a in call),
            )
            known = unwrapped(a for a in call if a is not ANYTHING)
            names.append(self.graph.node(Opaque, (member, *known), key, YES_NO))
        individual: Any = Argument(member)
        yield from consumer(individual, self.graph.any_of(names))

    def _apply(self, operator: str, operands: list[Term], site: Site) -> Term:
        if (
            operator == "item"
            and is_call(months := operands[0], "months")
            and isinstance(operands[1], Member)
        ):
            first = self.graph.apply("start_of_month", months.children[:1], site)
            return self.graph.apply("add_months", (first, self.graph.apply("+", (operands[1], -1))), site)
        return super()._apply(operator, operands, site)

    def positions(self, length: Node, bindings: Bindings) -> list[tuple[Term, Term]]:
        member = self.new_member(bindings, Number(whole=True))
        ends = (self.graph.apply("<=", two) for two in ((1, member), (member, length)))
        return [(member, self.graph.all_of(ends))]

    def has_no_repeat(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        if any(atom.name in self.program.repeating for atom in atoms_in(aggregate)):
            raise Unsupported("some of its facts are stated twice")
        return super().has_no_repeat(aggregate, bindings, scope)

    def derive(self, clause: Clause, call: Call, derived: Derived) -> Task[None]:
        if not clause.scope.variables or clause.is_recursive:
            yield from super().derive(clause, call, self._without_members(call, derived))
            return
        ways: dict[tuple[Call, type, Term], list[Term]] = {}

        def note(key: Call, _: Clause, __: Bindings, condition: Term, value: Term) -> None:
            ways.setdefault((key, type(value), value), []).append(condition)

        yield from super().derive(clause, call, note)
        for (key, _, value), conditions in ways.items():
            closed = self._some(self.graph.any_of(conditions), call)
            self._without_members(call, derived)(key, clause, {}, closed, value)

    def _without_members(self, call: Call, derived: Derived) -> Derived:
        def checked(key: Call, clause: Clause, bindings: Bindings, condition: Term, value: Any) -> None:
            if self.free([condition, value]) - self.free(call):
                raise Unsupported("which member gives it its value depends on the case")
            derived(key, clause, bindings, condition, value)

        return checked

    def _bound_in(self, terms: Iterable[Any], outer: Iterable[Any]) -> tuple[Member, ...]:
        return tuple(sorted(self.free(terms) - self.free(outer), key=lambda member: member.index))

    def _some(self, condition: Term, outer: Iterable[Any]) -> Term:
        members = self._bound_in([condition], outer)
        return self.graph.node(OverMembers, (condition,), "some", members) if members else condition

    def _closed(self, table: Any, term: Term, supports: list[Any], outer: Sequence[Any]) -> Term:
        if isinstance(table, Existence):
            return self._some(term, outer)
        graph = self.graph
        found = {self._bound_in([*binding, condition], outer) for binding, condition, _ in supports}
        if not any(found):
            return term
        members = found.pop()
        # Each choice of the members must be a different member of the aggregate.
        if found or any(self._bound_in(binding, outer) != members for binding, *_ in supports):
            raise Unsupported("its members come from several places")
        if isinstance(table, Ordering):
            parts = [graph.when(holds, each) for _, holds, terms in supports for each in (*terms, True)]
            order = table.aggregate.function, table.aggregate.descending, len(supports)
            return graph.node(OverMembers, tuple(parts), order, members)
        if table.function in ("sum", "count"):
            return graph.node(OverMembers, (term,), "sum", members)
        return graph.node(OverMembers, (term,), table.function, members)
