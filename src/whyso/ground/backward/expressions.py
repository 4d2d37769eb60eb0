"""Turns an expression whose variables are bound into a term of the ground graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product

from whyso.ground.backward.pins import Pin, Settler
from whyso.ground.backward.slots import Slots
from whyso.ground.calls import Call
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import (
    Probability,
    Site,
    Term,
    has_nodes,
    is_comparison,
    is_random,
    may_lack,
)
from whyso.ground.parts import SELECTORS, selected
from whyso.ground.program import Bindings, Clause, Program
from whyso.ground.quantities import is_quantity
from whyso.ground.sums import expectation
from whyso.ground.tabling import Tables, Task
from whyso.language.builtins.values import fitting
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    is_apply,
    variables_in,
)
from whyso.language.rewriting import SHORTHAND
from whyso.language.types import YES_NO, Container
from whyso.language.values import Instance
from whyso.tables.slots import Slot

ABOUT_ATTRIBUTES = frozenset({"answered", "is", "is_at_random", "concluded"})


class ExpressionGrounder(ABC):
    """The terms of attributes and of subqueries are left to a subclass."""

    def __init__(self, program: Program, tables: Tables, pin: Pin, slots: Slots | None) -> None:
        self.program = program
        self.tables = tables
        self.graph = tables.graph
        self.settle = Settler(tables, pin, slots)
        self.slots = slots

    @abstractmethod
    def used(self, atom: Atom, arguments: Call, scope: Scope) -> Task[Term]:
        """The term of the one instance that an atom stands for."""

    @abstractmethod
    def required(self, instance: Instance, term: Term, atom: Atom, scope: Scope) -> Task[Term]:
        """The term of a look-up, with a fault where it has no value."""

    @abstractmethod
    def rate(self, expression: Atom | Apply, bindings: Bindings, scope: Scope, is_needed: bool) -> Task[Term]:
        """The term of an attribute with `from` arguments, or of `banded`."""

    @abstractmethod
    def by_open_keys(self, atom: Atom, keys: Sequence[Term], scope: Scope, is_needed: bool) -> Task[Term]:
        """The term of an atom whose arguments depend on the case. None if they must be pinned."""

    @abstractmethod
    def exists(self, body: Body, bindings: Bindings) -> Task[Term]:
        """Whether a subquery has any solution."""

    @abstractmethod
    def aggregate(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]: ...

    @abstractmethod
    def about_attribute(self, test: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        """A condition that needs more of an attribute than its value."""

    @abstractmethod
    def readout(self, name: str, term: Term) -> Term:
        """A readout of certainty, degree or mass."""

    def known_now(self, atom: Atom, term: Term) -> Term:
        """`known(atom)`, of the atom's term."""
        return self.graph.known(term)

    def value(
        self, expression: Expression, bindings: Bindings, scope: Scope, is_needed: bool = True
    ) -> Task[Term]:
        """The term of an expression whose variables are all bound.

        A look-up with no value is a fault, unless it is the whole expression and that is not `is_needed`.
        """
        if type(expression) is Constant:
            return expression.value
        if type(expression) is Variable:
            bound = bindings[expression.name]
            return self.slots.inputs[bound] if self.slots and type(bound) is Slot else bound
        if type(expression) is Atom:
            if id(expression) in bindings:
                return bindings[id(expression)]
            if expression.name in self.program.closed.rates:
                return (yield from self.rate(expression, bindings, scope, is_needed))
            arguments: Call = ()
            if expression.arguments:
                keys: list[Term] = []
                for argument in expression.arguments:
                    keys.append((yield from self.value(argument, bindings, scope)))
                # A catalogue is searched for each row's name when the plan runs.
                if self.slots and expression.name not in self.program.catalogues:
                    keys = [self.slots.by_input.get(key, key) for key in keys]
                if self.program.sequenced and any(map(is_random, keys)):
                    return (yield from self._by_cases(expression, keys, scope, is_needed))
                if has_nodes(keys) and (
                    term := (yield from self.by_open_keys(expression, keys, scope, is_needed))
                ):
                    return term
                arguments = tuple([self.settle.argument(key, scope) for key in keys])
            term = yield from self.used(expression, arguments, scope)
            if is_needed and may_lack(term) and self.program.look_ups.must_exist(expression, scope):
                return (
                    yield from self.required(Instance(expression.name, arguments), term, expression, scope)
                )
            return term
        if type(expression) is Aggregate:
            if expression.function in SHORTHAND:
                return (yield from self.value(scope.in_core(expression), bindings, scope))
            return (yield from self.aggregate(expression, bindings, scope))
        assert isinstance(expression, Apply)
        graph, operator = self.graph, expression.operator
        if operator in SHORTHAND:
            return (yield from self.value(scope.in_core(expression), bindings, scope))
        if operator == "not" and not all(name in bindings for name in variables_in(expression)):
            return graph.negation((yield from self.exists(scope.subquery(expression), bindings)))
        if operator == "if":
            return (yield from self._conditional(expression, bindings, scope))
        if operator == "banded":
            return (yield from self.rate(expression, bindings, scope, is_needed))
        if operator in ABOUT_ATTRIBUTES:
            return (yield from self.about_attribute(expression, bindings, scope))
        if operator == "known" and isinstance(atom := expression.operands[0], Atom):
            term = yield from self.value(atom, bindings, scope, is_needed=False)
            # Whether a look-up has a value stays undecided until its key is known.
            is_look_up = atom.name in self.program.look_ups.fallible
            return graph.apply("has_value", (term,)) if is_look_up else self.known_now(atom, term)
        operands: list[Term] = []
        for operand in expression.operands:
            term = yield from self.value(operand, bindings, scope, operator != "has_value")
            if operator in ("and", "or"):
                term = graph.truth(term)
                if term is (operator == "or"):
                    return term
            operands.append(term)
        term = self._apply(operator, operands, Site(scope.owner, expression.span))
        is_foldable = self.slots and (expression.type is YES_NO or is_comparison(term))
        return self.settle.folded(term) if is_foldable else term

    def _by_cases(self, atom: Atom, keys: Sequence[Term], scope: Scope, is_needed: bool) -> Task[Term]:
        """An argument follows a later decision, so the atom is grounded for each value that it can have."""
        graph, names = self.graph, [f"_ key {place}" for place in range(len(keys))]
        general = atom._replace(arguments=tuple([Variable(name, atom.span) for name in names]))
        result: Term = self.program.knowledge.attributes[atom.name].type.when_unstated
        for case in product(*(self.settle.argument_alternatives(key, scope) for key in keys)):
            values, conditions = zip(*case, strict=True)
            term = yield from self.value(general, dict(zip(names, values, strict=True)), scope, is_needed)
            result = graph.either(graph.all_of(conditions), term, result, Site(scope.owner, atom.span))
        return result

    def _conditional(self, conditional: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        graph, site = self.graph, Site(scope.owner, conditional.span)

        def reached(part: Expression, conditions: Sequence[Term]) -> Task[Term]:
            """A recursion goes on only where the conditions that lead to it are known to hold."""
            if scope.recurses(part) and (bound := self.settle.bound(conditions, scope)) is not True:
                return bound or None
            return (yield from self.value(part, bindings, scope))

        passed: list[Term] = []
        choices: list[tuple[Term, Term]] = []
        for condition, branch in arms(conditional):
            holds = True if condition is None else graph.truth((yield from reached(condition, passed)))
            if holds is not False:
                choices.append((holds, (yield from reached(branch, [*passed, holds]))))
                if holds is True:
                    break
                passed.append(graph.negation(holds))
        result = choices.pop()[1]
        for holds, value in reversed(choices):
            if conditional.type is YES_NO:
                ways = (holds, graph.truth(value)), (graph.negation(holds), graph.truth(result))
                result = value if value is result else graph.any_of(map(graph.all_of, ways))
            else:
                result = graph.either(holds, value, result, site)
        return graph.truth(result) if conditional.type is YES_NO else result

    def concluded(self, clause: Clause, bindings: Bindings, formula: Expression | None = None) -> Task[Term]:
        """The value that a rule proposes. A `formula` stands in for the one that it has written."""
        expression = formula or clause.formula
        value = yield from self.value(expression, bindings, clause.scope, is_needed=False)
        # The type of a list or a record that is made here comes from those of its parts, which were checked.
        if isinstance(expression, Aggregate) or is_apply(expression, "[]", "{}"):
            declared = self.program.knowledge.attributes[clause.atom.name].type
            if isinstance(declared, Container) and expression.type == declared:
                return value
        return value if isinstance(expression, Constant) else self.fitted(value, clause)

    def fitted(self, value: Term, clause: Clause) -> Term:
        attribute = self.program.knowledge.attributes[clause.atom.name]
        declared = attribute.type
        # The tails of a quantity may reach past its bounds, and inference judges by how much.
        if not declared.is_restricted or (attribute.is_quantity and is_quantity(value)):
            return value
        return self.graph.call(fitting(declared), (value,), Site(clause.owner, clause.source.span))

    def arguments(self, atom: Atom, bindings: Bindings, scope: Scope) -> Task[Call]:
        arguments = []
        for argument in atom.arguments:
            arguments.append(self.settle.argument((yield from self.value(argument, bindings, scope)), scope))
        return tuple(arguments)

    def _apply(self, operator: str, operands: list[Term], site: Site) -> Term:
        graph = self.graph
        first, *others = operands or [None]
        match operator:
            case "and":
                return graph.all_of(operands)
            case "or":
                return graph.any_of(operands)
            case "not":
                return graph.negation(graph.truth(first))
            case "no value":
                return None
            case "when":
                return graph.when(first, others[0])
            case "expected":
                if not others:
                    return expectation(graph, first, site)
                holds = graph.truth(others[0])
                within = expectation(graph, graph.either(holds, first, 0, site), site)
                return graph.apply("conditional_mean", (within, graph.readout(Probability, holds)), site)
            case "quantile":
                return graph.quantile(first, graph.apply("level", (others[0],), site))
            case "probability":
                both = graph.readout(Probability, graph.all_of(map(graph.truth, operands)))
                if not others:
                    return both
                return graph.apply(
                    "conditional", (both, graph.readout(Probability, graph.truth(others[0]))), site
                )
            case _ if operator in READOUTS:
                return self.readout(operator, first)
            case _ if operator in SELECTORS:
                return selected(graph, operator, tuple(operands), site)
        return graph.apply(operator, tuple(operands), site)
