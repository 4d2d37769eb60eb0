"""Solves conditions and evaluates expressions under bindings, giving terms of the ground graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product, repeat
from typing import Any

from whyso.ground.backward.answer_tables import Existence, Members
from whyso.ground.backward.orderings import Ordering
from whyso.ground.backward.pins import Pin, Settler
from whyso.ground.backward.slots import Slots
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.forecasts import Join, Probe
from whyso.ground.join_order import Body, Do, JoinStep, Scope
from whyso.ground.nodes import (
    Node,
    Probability,
    Site,
    Term,
    Undecided,
    has_nodes,
    identity,
    is_comparison,
    is_fault,
    is_random,
    is_uncertain,
    may_lack,
)
from whyso.ground.parts import SELECTORS, selected
from whyso.ground.program import Bindings, Clause, Program
from whyso.ground.quantities import is_quantity
from whyso.ground.sums import expectation
from whyso.ground.tabling import Consumer, Table, Tables, Task
from whyso.language import functions
from whyso.language.builtins.values import fitting
from whyso.language.checks.mixtures import GRADED
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    READOUTS,
    SORTED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    is_apply,
    is_walk,
    variables_in,
)
from whyso.language.limits import past_limit
from whyso.language.rewriting import SHORTHAND
from whyso.language.types import YES_NO, Container, Value, shown
from whyso.language.values import Instance
from whyso.tables.slots import Slot

Conditions = tuple[Term, ...]
Emit = Callable[[Bindings, Conditions], Iterable[Any]]
ABOUT_ATTRIBUTES = frozenset({"answered", "is", "is_at_random", "concluded"})


class Looping:
    """Takes the place of `emit` from the first loop of a body on."""

    __slots__ = ("emit", "join")

    def __init__(self, emit: Emit, join: Join | Probe) -> None:
        self.emit, self.join = emit, join

    def __call__(self, bindings: Bindings, conditions: Conditions) -> Iterable[Any]:
        return self.emit(bindings, conditions)


class WholeNumbers:
    """Those of a range, each with the same condition. A probe picks some without listing the others."""

    def __init__(self, numbers: Sequence[Term], condition: Term) -> None:
        self._numbers, self._condition = numbers, condition

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, place: int) -> tuple[Term, Term]:
        return self._numbers[place], self._condition

    def __iter__(self) -> Iterator[tuple[Term, Term]]:
        return zip(self._numbers, repeat(self._condition))


def _probe_of(emit: Emit) -> Probe | None:
    return emit.join if type(emit) is Looping and type(emit.join) is Probe else None


def _feed(source: Callable[[Consumer], Task[None]], consumer: Consumer, emit: Emit) -> Task[None]:
    """Hand the consumer all that the source has, or in a probe a sample of what it has so far."""
    probe = _probe_of(emit)
    return probe.among(source, consumer) if probe else source(consumer)


class Solver(ABC):
    """Knows expressions. What an attribute comes to is left to a subclass."""

    def __init__(self, program: Program, tables: Tables, pin: Pin, slots: Slots | None) -> None:
        self.program = program
        self.copied_gaps: dict[Instance, Term] = {}
        self.payoff_gaps: dict[Node, Term] = {}
        """The error for a payoff that may have no value, and the term of that payoff."""
        self.tables = tables
        self.graph = tables.graph
        self.settle = Settler(tables, pin, slots)
        self.slots = slots
        self._aggregates: dict[Hashable, Term] = {}
        self.applied: dict[Hashable, Term] = {}
        """The terms of definitions at arguments that depend on the case."""
        self._recursions: Counter[str] = Counter()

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
    def answers(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        """Hand the consumer the arguments and term of each instance of a closed attribute that fits."""

    @abstractmethod
    def individuals(
        self, atoms: list[tuple[Atom, Call]], variable: str, body: Body, consumer: Consumer
    ) -> Task[None]:
        """Hand the consumer each individual that a variable of these atoms may stand for."""

    @abstractmethod
    def has_no_repeat(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        """Yes, but a fault where the aggregate would count once a row that was given twice."""

    @abstractmethod
    def forward_aggregate(self, aggregate: Aggregate, scope: Scope) -> tuple[Value | None] | None:
        """The value of the aggregate, if forward chaining computes it."""

    @abstractmethod
    def about_attribute(self, test: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        """A condition that needs more of an attribute than its value."""

    @abstractmethod
    def readout(self, name: str, term: Term) -> Term:
        """A readout of certainty, degree or mass."""

    def known_now(self, atom: Atom, term: Term) -> Term:
        """`known(atom)`, of the atom's term."""
        return self.graph.known(term)

    def solve(self, body: Body, bindings: Bindings, conditions: Conditions, emit: Emit) -> Task[None]:
        """Emit each way in which the body may hold, with the conditions that are still open."""
        scope, tables = body.scope, self.tables
        if (
            type(emit) is Looping
            and type(join := emit.join) is Join
            and tables.work + tables.misses > join.due
        ):
            yield from join.review(tables, scope.span)
        while True:
            step = body.step
            if step.recurses:
                if _probe_of(emit):
                    return
                if (going_on := self.recursing(scope, bindings, conditions)) is None:
                    return
                bindings = going_on
            if step.do is not Do.TEST:
                break
            for test in step.expressions:
                holds = self.graph.truth((yield from self.value(test, bindings, scope)))
                if holds is False:
                    tables.misses += 1
                    return
                if holds is not True:
                    conditions = (*conditions, holds)
            body = step.then[0]
        tables.spend(scope.span)
        if type(emit) is Looping:
            emit = emit.emit if step.do is Do.FINISH else emit
        elif step.do not in (Do.FINISH, Do.ASSIGN):
            emit = Looping(emit, Join(tables, partial(self._probed, body, bindings, conditions)))
        if step.do is Do.FINISH:
            yield from emit(bindings, conditions)
        elif step.do is Do.BRANCH:
            for branch in step.then:
                yield from self.solve(branch, bindings, conditions, emit)
        elif step.do in (Do.MATCH, Do.LOOK_UP):
            yield from self._match(step, body, bindings, conditions, emit)
        else:

            def go_on(value: Term, condition: Term) -> Iterable[Any]:
                if condition is False:
                    return ()
                if self.slots:
                    self.slots.reserve((value,))
                so_far = conditions if condition is True else (*conditions, condition)
                return self.solve(step.then[0], bindings | {step.variable: value}, so_far, emit)

            if step.do is Do.RANGE:
                calls = []
                for atom in step.expressions:
                    assert isinstance(atom, Atom)
                    calls.append((atom, (yield from self.call(atom, bindings, body))))
                yield from _feed(partial(self.individuals, calls, step.variable, body), go_on, emit)
                return
            options = yield from self.values_for(step, bindings, scope)
            if probe := _probe_of(emit):
                yield from probe.each(options, go_on, lambda option: option[:1])
                return
            for value, condition in options:
                yield from go_on(value, condition)

    def _probed(self, body: Body, bindings: Bindings, conditions: Conditions, probe: Probe) -> Task[None]:
        return self.solve(body, bindings, conditions, Looping(lambda *_: (), probe))

    def recursing(self, scope: Scope, bindings: Bindings, conditions: Conditions) -> Bindings | None:
        """The bindings for one more step of a recursion, unless its conditions end it here."""
        self._count_recursion(scope)
        # Once it is undecided how far the recursion goes, a further step adds nothing.
        earlier = (t for t in bindings.values() if isinstance(t, Undecided))
        bound = next(earlier, None) or self.settle.bound(conditions, scope)
        if isinstance(bound, bool):
            return bindings if bound else None
        return bindings | {name: bound for name in scope.recursion_variables if name in bindings}

    def _count_recursion(self, scope: Scope) -> None:
        self._recursions[scope.owner] += 1
        most = self.tables.limits.recursion
        if self._recursions[scope.owner] > most:
            cause = f"{scope.owner} has recursed {most:,} times and shows no sign of stopping"
            raise past_limit(
                "recursion", cause, scope.span, 'add a condition that ends it, such as "N < 100"'
            )

    def call(self, atom: Atom, bindings: Bindings, body: Body) -> Task[Call]:
        call: list[Any] = []
        for argument in atom.arguments:
            if body.supplies(argument):
                call.append(
                    self.settle.argument((yield from self.value(argument, bindings, body.scope)), body.scope)
                )
            else:
                call.append(ANYTHING)
        return tuple(call)

    def _match(
        self, step: JoinStep, body: Body, bindings: Bindings, conditions: Conditions, emit: Emit
    ) -> Task[None]:
        (atom, _, free, distinct, keeps_term), then = body.pattern, step.then[0]
        call = yield from self.call(atom, bindings, body)
        proved: set[Call] = set()

        def consume(arguments: Call, term: Term) -> Iterable[Any]:
            if isinstance(term, Node) and term.pending and has_nodes(arguments):
                term = self.graph.undecided(argument for argument in arguments if isinstance(argument, Node))
            extended = dict(bindings)
            for place, name in free:
                value = arguments[place]
                earlier = extended.setdefault(name, value)
                if earlier != value and not has_nodes((earlier, value)):
                    return ()
            if step.do is Do.LOOK_UP:
                if keeps_term:
                    extended[id(atom)] = term
                return self.solve(then, extended, conditions, emit)
            holds = self.graph.truth(term)
            if len(distinct) < len(free):
                key = tuple([arguments[place] for place in distinct])
                if key in proved:
                    return ()
                if holds is True:
                    proved.add(key)
            if holds is False:
                return ()
            return self.solve(then, extended, conditions if holds is True else (*conditions, holds), emit)

        if None not in call:
            yield from _feed(partial(self.answers, atom.name, call), consume, emit)

    def values_for(
        self, step: JoinStep, bindings: Bindings, scope: Scope
    ) -> Task[Iterable[tuple[Term, Term]]]:
        """Each value that an `ASSIGN` or an `EACH` gives its variable, with the condition for it."""
        source = step.expressions[0]
        if step.do is Do.ASSIGN:
            term = yield from self.value(source, bindings, scope)
            # An item is pinned only by an atom that needs it plain, which a table of facts does not.
            if is_walk(source) and not is_uncertain(term):
                return [(term, term is not None and self.graph.has_value(term))]
            return self._assigned(step.variable, term, scope)
        assert isinstance(source, Apply)
        if source.operator == "in list":
            whole = yield from self.value(source.operands[1], bindings, scope)
            return self._items(step.variable, whole, Site(scope.owner, source.span), scope)
        options = []
        for operand in source.operands[1:]:
            settled = (
                self.settle.argument_alternatives if source.operator == "in" else self.settle.alternatives
            )
            options.append(settled((yield from self.value(operand, bindings, scope)), scope))
        if source.operator == "in":
            return [alternative for alternatives in options for alternative in alternatives]
        if len(options[0]) == len(options[1]) == 1:
            ((low, at_least),), ((high, at_most),) = options
            if numbers := self._whole_numbers(low, high, source):
                return WholeNumbers(numbers, self.graph.all_of((at_least, at_most)))
        return (
            (number, self.graph.all_of((at_least, at_most)))
            for low, at_least in options[0]
            for high, at_most in options[1]
            for number in self._whole_numbers(low, high, source)
        )

    def _assigned(self, variable: str, term: Term, scope: Scope) -> list[tuple[Term, Term]]:
        # Under certainty and degree, a variable takes one value at a time, with that value's number.
        is_split = isinstance(term, Node) and term.measure in GRADED
        if is_split or variable in scope.concrete or (is_uncertain(term) and variable in scope.in_amounts):
            return self.settle.argument_alternatives(term, scope)
        return [(term, term is not None and self.graph.has_value(term))]

    def _items(self, variable: str, whole: Term, site: Site, scope: Scope) -> Iterable[tuple[Term, Term]]:
        """Only the length is pinned, unless the variable needs a plain value."""
        graph = self.graph
        for length, is_so_long in self.settle.alternatives(selected(graph, "length", (whole,), site), scope):
            for position in range(1, length + 1) if isinstance(length, int) else [length]:
                item = selected(graph, "item", (whole, position), site)
                for value, holds in self._assigned(variable, item, scope):
                    yield value, graph.all_of((is_so_long, holds))

    def _whole_numbers(self, low: Term, high: Term, source: Apply) -> Sequence[Term]:
        if undecided := [end for end in (low, high) if isinstance(end, Node)]:
            return [self.graph.undecided(undecided)]
        if not isinstance(low, int | float) or not isinstance(high, int | float):
            raise ModelError(
                "only numbers can be counted through", source.span, "write a range such as 1 to 10"
            )
        first, last = -functions.floor(-low), functions.floor(high)
        if last - first > self.tables.limits.grounding:
            raise past_limit("grounding", f"the range {shown(low)} to {shown(high)} is too long", source.span)
        return range(first, last + 1)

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

    def exists(self, body: Body, bindings: Bindings) -> Task[Term]:
        table = Existence()

        def emit(_: Bindings, conditions: Conditions) -> Iterable[Any]:
            self.tables.add(table, (), self.graph.all_of(conditions))
            return ()

        return (yield from self._subquery(table, body, bindings, emit))

    def aggregate(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        body = scope.subquery(aggregate)
        # A rule that compares each member with the group's total meets the same aggregate for each of them.
        key = (body, *(identity(bindings[name]) for name in body.bound))
        if key in self._aggregates:
            return self._aggregates[key]
        has_no_repeat = yield from self.tables.kept((), self.has_no_repeat(aggregate, bindings, scope))
        if is_fault(has_no_repeat):
            self._aggregates[key] = has_no_repeat
            return has_no_repeat
        if found := self.forward_aggregate(aggregate, scope):
            self._aggregates[key] = found[0]
            return found[0]
        site, is_sorted = Site(scope.owner, aggregate.span), aggregate.function in SORTED
        table = Ordering(aggregate, site) if is_sorted else Members(aggregate.function, site)
        inner = body.own_variables

        def emit(member: Bindings, conditions: Conditions) -> Task[None]:
            value: Term = None
            for term in aggregate.terms:
                conditions = (*conditions, self.graph.has_value(value)) if value is not None else conditions
                value = yield from self.value(term, member, body.scope, aggregate.function != "count")
                if value is None:
                    return
            self.tables.add(table, (), (tuple(map(member.get, inner)), self.graph.all_of(conditions), value))

        keys = body.sort_terms(aggregate) if is_sorted else ()

        def emit_sorted(member: Bindings, conditions: Conditions) -> Task[None]:
            terms: list[Term] = []
            for key in keys:
                is_unbound = type(key) is Variable and key.name not in member
                terms.append(None if is_unbound else (yield from self.value(key, member, body.scope)))
            binding = tuple(map(member.get, inner))
            self.tables.add(table, (), (binding, self.graph.all_of(conditions), tuple(terms)))

        search = self._subquery(table, body, bindings, emit_sorted if is_sorted else emit)
        members = yield from self.tables.kept(map(bindings.get, body.bound), search)
        term = self.graph.when(has_no_repeat, members)
        if table.results is not None:
            self._aggregates[key] = term
        return term

    def _subquery(self, table: Table, body: Body, bindings: Bindings, emit: Emit) -> Task[Term]:
        table.supports[()] = []
        outer: Bindings = {name: bindings[name] for name in body.bound}
        yield self.tables.evaluate(table, self.solve(body, outer, (), emit))
        return self.tables.term(table, ())
