"""Finds the bindings under which a condition may hold, one at a time, for rules and for subqueries."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from whyso.ground.backward.answer_tables import Existence, Members
from whyso.ground.backward.expressions import ExpressionGrounder
from whyso.ground.backward.orderings import Ordering
from whyso.ground.backward.pins import Pin
from whyso.ground.backward.slots import Slots
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.forecasts import Join, Probe
from whyso.ground.join_order import Body, Do, JoinStep, Scope
from whyso.ground.nodes import (
    Node,
    Site,
    Term,
    Undecided,
    has_nodes,
    identity,
    is_fault,
    is_uncertain,
)
from whyso.ground.parts import selected
from whyso.ground.program import Bindings, Program
from whyso.ground.tabling import Consumer, Table, Tables, Task
from whyso.language import functions
from whyso.language.checks.mixtures import GRADED
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    SORTED,
    Aggregate,
    Apply,
    Atom,
    Variable,
    is_walk,
)
from whyso.language.limits import past_limit
from whyso.language.types import Value, shown
from whyso.language.values import Instance

Conditions = tuple[Term, ...]
Emit = Callable[[Bindings, Conditions], Iterable[Any]]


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


class Solver(ExpressionGrounder):
    """Joins the parts of a condition. Which instances an attribute has is left to a subclass."""

    def __init__(self, program: Program, tables: Tables, pin: Pin, slots: Slots | None) -> None:
        super().__init__(program, tables, pin, slots)
        self.copied_gaps: dict[Instance, Term] = {}
        self.payoff_gaps: dict[Node, Term] = {}
        """The error for a payoff that may have no value, and the term of that payoff."""
        self.applied: dict[Hashable, Term] = {}
        """The terms of definitions at arguments that depend on the case."""
        self._aggregates: dict[Hashable, Term] = {}
        self._recursions: Counter[str] = Counter()

    @abstractmethod
    def instance(self, name: str, arguments: Call) -> Task[Term]:
        """The term of one instance."""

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
