"""Expressions, as the backward solver evaluates them, over the tables of the network."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from datetime import date
from operator import eq, ge, gt, itemgetter, le, lt, ne
from typing import Any, NoReturn, Protocol

from whyso.ground.backward import open_calls
from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.grounder import Grounder
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import FactLookUp, FactTable, Node, Site, Term, Undecided, has_nodes
from whyso.ground.parts import SELECTORS
from whyso.ground.program import Bindings, Definition, Program
from whyso.ground.tabling import Consumer, Task, run
from whyso.language.builtins import BUILTINS
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    branches,
    variables_in,
)
from whyso.language.limits import Limits
from whyso.language.rewriting import SHORTHAND
from whyso.language.values import Instance
from whyso.memory.network.analysis import mentions
from whyso.memory.network.tables import Table, Unfollowable
from whyso.memory.network.terms import MISSING, DecidedGraph, is_carrier, pinned
from whyso.tables.batch import Shape

Formula = Callable[[Bindings], Term]
PLAIN = frozenset({str, int, float, bool, date})
"""The classes of the values that serve as arguments just as they are."""
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
"""Python's own agree with the built-ins on exact decimals, and its `==` on texts and dates too."""
NO_FACTS = FactTable({})
NOT_FUNCTIONS = frozenset({"has_value", "banded", *SELECTORS})


class Calls(Protocol):
    """What expressions ask of the network. Whatever they read, the running token is run again for."""

    def reader(self, name: str) -> Callable[[Call], Term]: ...

    def told(self, instance: Instance) -> Term: ...

    def has_facts(self, name: str) -> bool: ...

    def exists(self, body: Body, bindings: Bindings) -> Term: ...

    def aggregate(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Term: ...

    def table(self, name: str, call: Call) -> Table: ...

    def tables(self, name: str, places: tuple[int, ...]) -> Callable[[Call], Table]: ...

    def individuals(self, atoms: Sequence[tuple[Atom, Call]], variable: str, body: Body) -> Table: ...

    def answers(self, table: Table) -> list[tuple[Call, Term]]: ...


def _refuse(*_: object) -> NoReturn:
    raise Unfollowable


class Evaluator(Grounder):
    graph: DecidedGraph

    def __init__(
        self, program: Program, limits: Limits, calls: Calls, input_dependent: Container[str]
    ) -> None:
        """`input_dependent` has the inputs, and all that rests on them."""
        super().__init__(program, Shape(), limits, pinned, (), None, _refuse, DecidedGraph(calls.told))
        self._calls = calls
        self._input_dependent = input_dependent
        self._agreeing: dict[int, bool] = {}

    def begin(self) -> None:
        """The limits hold for each change by itself."""
        self.tables.work = 0
        if self._recursions:
            self._recursions.clear()

    def instance(self, name: str, arguments: Call) -> Task[Term]:
        if None in arguments or has_nodes(arguments):
            return (yield from super().instance(name, arguments))
        return self._calls.reader(name)(arguments)

    def answers(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        for arguments, term in self._calls.answers(self._calls.table(name, call)):
            yield from consumer(arguments, term)

    def individuals(
        self, atoms: list[tuple[Atom, Call]], variable: str, body: Body, consumer: Consumer
    ) -> Task[None]:
        for (value,), term in self._calls.answers(self._calls.individuals(atoms, variable, body)):
            yield from consumer(value, term)

    def exists(self, body: Body, bindings: Bindings) -> Task[Term]:
        yield from ()
        return self._calls.exists(body, bindings)

    def aggregate(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        yield from ()
        return self._calls.aggregate(aggregate, bindings, scope)

    def required(self, instance: Instance, term: Term, atom: Atom, scope: Scope) -> Task[Term]:
        self.copied_gaps.clear()
        return super().required(instance, term, atom, scope)

    def by_open_keys(self, atom: Atom, keys: Sequence[Term], scope: Scope, is_needed: bool) -> Task[Term]:
        self.applied.clear()
        attribute = self.program.knowledge.attributes[atom.name]
        if not self._calls.has_facts(atom.name):
            return (yield from open_calls.applied(self, atom.name, keys, scope))
        unknown = [key for key in keys if isinstance(key, Node) and not is_carrier(key)]
        if attribute.asking or attribute.rules or None in keys or Undecided in map(type, unknown):
            return None
        # Whichever fact is meant, it is not decided. Unlike an open argument, it can be passed to a formula.
        has_value = attribute.defaults or (is_needed and self.program.look_ups.must_exist(atom, scope))
        absent = False if has_value else attribute.type.when_unstated
        return self.graph.node(FactLookUp, tuple(unknown), NO_FACTS, absent) if unknown else None

    def _conditional(self, conditional: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        """Branches that agree settle it only if they would whatever the inputs were."""
        term = yield from super()._conditional(conditional, bindings, scope)
        if term is False or term is None or (isinstance(term, Node) and not is_carrier(term)):
            return term
        for condition in conditional.operands[:-1:2] if self._may_agree(conditional) else ():
            holds = self.graph.truth((yield from self.value(condition, bindings, scope)))
            if is_carrier(holds):
                holds = holds.children[1]
            if holds is not False:
                return term if holds is True else holds
        return term

    def _may_agree(self, conditional: Apply) -> bool:
        """Whether its branches may come to one value by the chance of what was told."""
        if id(conditional) not in self._agreeing:
            texts = {branch.span.text for branch in branches(conditional)}
            self._agreeing[id(conditional)] = len(texts) > 1 and mentions(
                conditional.operands[1:], self._input_dependent
            )
        return self._agreeing[id(conditional)]

    def _unlisted_inputs(self, name: str) -> list[Instance]:
        return []

    def entry(self, definition: Definition, call: Call) -> tuple[Term, Term]:
        """Of an input: what wins over its rules and facts, and what holds where none of those applies."""
        table = AttributeTable(self.program, definition)
        table.stated[call] = self.graph.input(Instance(definition.attribute.name, call))
        if call not in definition.attribute.facts:
            run(self.ask(table, call))
        return table.stated.get(call, MISSING), table.asked.get(call)

    def formula(self, expression: Expression, scope: Scope, is_needed: bool = True) -> Formula:
        """`value` of the expression. For plain operands the commonest forms skip its generators."""

        def in_full(bindings: Bindings) -> Term:
            return run(self.value(expression, bindings, scope, is_needed))

        if isinstance(expression, Constant):
            constant = expression.value
            return lambda _: constant
        if isinstance(expression, Variable):
            return itemgetter(expression.name)
        if isinstance(expression, Atom):
            is_rate = expression.name in self.program.closed.rates
            return in_full if is_rate else self._atom(expression, scope, is_needed, in_full)
        if (expression.operator if isinstance(expression, Apply) else expression.function) in SHORTHAND:
            return self.formula(scope.in_core(expression), scope)
        if isinstance(expression, Aggregate):
            aggregate = expression
            return lambda bindings: self._calls.aggregate(aggregate, bindings, scope)
        operator = expression.operator
        if operator == "not":
            return self._negation(expression, scope)
        if operator in ("and", "or"):
            return self._gate(expression, scope)
        if operator not in BUILTINS or operator in NOT_FUNCTIONS:
            return in_full
        function, site, call = BUILTINS[operator], Site(scope.owner, expression.span), self.graph.call
        if (compare := COMPARISONS.get(operator)) is None:
            operands = self.formulas(expression.operands, scope)
            return lambda bindings: call(function, operands(bindings), site)
        left, right = (self.formula(each, scope) for each in expression.operands)
        kinds = PLAIN - {bool} if operator in ("=", "!=") else {int, float}

        def compared(bindings: Bindings) -> Term:
            a, b = left(bindings), right(bindings)
            return compare(a, b) if type(a) in kinds and type(b) in kinds else call(function, (a, b), site)

        return compared

    def formulas(self, expressions: Sequence[Expression], scope: Scope) -> Callable[[Bindings], Any]:
        """A function that gives the terms of all the expressions, as a tuple."""
        if len(expressions) > 1 and all(isinstance(each, Variable) for each in expressions):
            return itemgetter(*[each.name for each in expressions if isinstance(each, Variable)])
        return tupled([self.formula(each, scope) for each in expressions])

    def caller(self, atom: Atom, body: Body) -> Callable[[Bindings], Call]:
        """`Grounder.call` for this atom, with the same short cut for plain arguments."""
        parts = [self.formula(a, body.scope) if body.supplies(a) else _anything for a in atom.arguments]
        terms, kinds = tupled(parts), PLAIN | {type(ANYTHING)}

        def call(bindings: Bindings) -> Call:
            arguments = terms(bindings)
            for argument in arguments:
                if type(argument) not in kinds:
                    return run(self.call(atom, bindings, body))
            return arguments

        return call

    def _atom(self, atom: Atom, scope: Scope, is_needed: bool, in_full: Formula) -> Formula:
        keys, read, found = self.formulas(atom.arguments, scope), self._calls.reader(atom.name), id(atom)
        must_exist = is_needed and self.program.look_ups.must_exist(atom, scope)

        def term_of(bindings: Bindings) -> Term:
            if found in bindings:
                return bindings[found]
            arguments = keys(bindings)
            for argument in arguments:
                if type(argument) not in PLAIN:
                    return in_full(bindings)
            term = read(arguments)
            return in_full(bindings) if must_exist and (term is None or isinstance(term, Node)) else term

        return term_of

    def _negation(self, negation: Apply, scope: Scope) -> Formula:
        graph, names = self.graph, set(variables_in(negation))
        operand = self.formula(negation.operands[0], scope)

        def negated(bindings: Bindings) -> Term:
            if names <= bindings.keys():
                term = operand(bindings)
            else:
                term = self._calls.exists(scope.subquery(negation), bindings)
            return graph.negation(graph.truth(term)) if isinstance(term, Node) else term is not True

        return negated

    def _gate(self, gate: Apply, scope: Scope) -> Formula:
        graph, decisive = self.graph, gate.operator == "or"
        operands = [self.formula(each, scope) for each in gate.operands]

        def joined(bindings: Bindings) -> Term:
            terms = []
            for operand in operands:
                if (term := graph.truth(operand(bindings))) is decisive:
                    return term
                terms.append(term)
            return graph.any_of(terms) if decisive else graph.all_of(terms)

        return joined


def _anything(_: Bindings) -> Any:
    return ANYTHING


def tupled(parts: Sequence[Callable[[Bindings], Any]]) -> Callable[[Bindings], tuple[Any, ...]]:
    if len(parts) == 1:
        (only,) = parts
        return lambda bindings: (only(bindings),)
    if len(parts) == 2:
        first, second = parts
        return lambda bindings: (first(bindings), second(bindings))
    return lambda bindings: tuple([part(bindings) for part in parts])
