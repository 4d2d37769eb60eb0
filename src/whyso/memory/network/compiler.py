"""Turns the steps of a join order into stages."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from copy import copy
from functools import cache, partial
from typing import Any, NamedTuple

from whyso.ground.calls import Call
from whyso.ground.join_order import Body, Do, JoinStep, Scope
from whyso.ground.nodes import Term
from whyso.ground.tabling import run
from whyso.language.expressions import (
    Atom,
    Expression,
    atoms_in,
    conjuncts,
    is_apply,
    variables_in,
)
from whyso.memory.network.analysis import GROUP_SPAN, Analysis, Equation, mentions, reads_tables
from whyso.memory.network.expressions import PLAIN, Calls, Evaluator, Formula
from whyso.memory.network.hash_join import NOWHERE, JoinIndex, heading
from whyso.memory.network.stages import Branch, Finish, Fork, Join, Merge, Mirror, Solution, Tested
from whyso.memory.network.tables import Agenda, Bindings, Stage, Table, Token

KEY, TERM = "_ key", "_ term"
Source = Callable[[Bindings], Table | None]


class Ending(NamedTuple):
    """What a condition is solved for."""

    solution: Solution
    given: Set[str] = frozenset()
    """The variables that the call binds."""
    group: Collection[str] = ()
    """The attributes of the recursion that it is part of."""
    is_monotone: bool = False
    is_pure: bool = False
    """The solution reads no table."""


class Compiler:
    def __init__(self, agenda: Agenda, evaluator: Evaluator, analysis: Analysis, calls: Calls) -> None:
        self._agenda = agenda
        self._evaluator = evaluator
        self._graph = evaluator.graph
        self._analysis = analysis
        self._calls = calls
        self._join_indexes: dict[Hashable, JoinIndex] = {}

    def stage(self, body: Body, ending: Ending) -> Stage:
        """The stage for the body's leading tests and the next step. Later stages are made when reached."""
        scope, recurses = body.scope, body.step.recurses
        tests: list[Formula] = []
        is_pure = ending.is_pure and not (recurses or reads_tables(*body.conditions))
        while True:
            step = body.step
            if spent := _spent_variables(body, ending):
                rest = Body(scope, body.conditions, body.wanted, body.bound - spent)
                stage: Tested = Merge(self._agenda, self._graph, spent, partial(self.stage, rest, ending))
            elif step.recurses and tests:
                stage = self._branches([body], ending)
            elif step.do is not Do.TEST:
                stage = self._step(body, step, ending)
            else:
                test = step.expressions[0]
                others = [condition for condition in body.conditions if condition is not test]
                if ending.is_monotone and is_apply(test, "or") and mentions([test], ending.group):
                    # A token in a monotone recursion must need all that it reads.
                    branches = ([*conjuncts(branch), *others] for branch in test.operands)
                    stage = self._branches(
                        [Body(scope, b, body.wanted, body.bound) for b in branches], ending
                    )
                else:
                    tests.append(self._test(test, body, ending))
                    body = Body(scope, others, body.wanted, body.bound)
                    continue
            stage.tests, stage.is_pure = tests, is_pure and isinstance(stage, Finish)
            if recurses:
                stage.recursing = partial(self._recursing, scope)
            return stage

    def start(self, body: Body, steps: int, ending: Ending) -> Stage:
        """The stages for the body's first few steps, which list rows. The other steps are left out."""
        if not steps:
            return self.finish(ending.solution)
        return self._join(body, body.step, (), partial(self.start, body.step.then[0], steps - 1, ending))

    def finish(self, solution: Solution) -> Finish:
        return Finish(self._agenda, self._graph, solution)

    def mirror(self, body: Body, solution: Solution) -> Mirror:
        source, free = self._match(body)
        return Mirror(self._agenda, self._graph, source, free, lambda: self.finish(solution))

    def fork(self, ways: Callable[[Token], Iterable[Branch]]) -> Fork:
        return Fork(self._agenda, self._graph, ways)

    def relay(self, source: Source, solution: Solution, free: Sequence[tuple[int, str]] = ()) -> Join:
        """A stage that gives a solution for each answer of a table. Its bindings have `KEY` and `TERM`."""
        join = Join(self._agenda, self._graph, source, free, lambda: self.finish(solution))
        join.is_test, join.key_as, join.term_as = False, KEY, TERM
        return join

    def _test(self, test: Expression, body: Body, ending: Ending) -> Formula:
        """A test that many tokens share gets a table, so that they run again only if its outcome changes."""
        scope, needs = body.scope, frozenset(body.scope.needs(test))
        subject = test.operands[0] if is_apply(test, "not") else test
        is_shared = not (isinstance(subject, Atom) or body.bound <= needs | ending.given) and atoms_in(test)
        if not is_shared or mentions([test], ending.group) or self._may_be_listed(test, scope):
            return self._evaluator.formula(test, scope)
        own = copy(scope)
        own.names = {atom.name for atom in atoms_in(test)}
        return partial(self._calls.exists, Body(own, [test], (), needs))

    def _may_be_listed(self, test: Expression, scope: Scope) -> bool:
        """Whether a token may hold the term of a look-up in it, which is then no error if it has no value."""
        must_exist = self._evaluator.program.look_ups.must_exist
        return any(variables_in(atom) and must_exist(atom, scope) for atom in atoms_in(test))

    def _recursing(self, scope: Scope, token: Token) -> None:
        conditions = () if token.condition is True else (token.condition,)
        token.bindings = self._evaluator.recursing(scope, token.bindings, conditions) or token.bindings

    def _step(self, body: Body, step: JoinStep, ending: Ending) -> Tested:
        if step.do is Do.FINISH:
            return self.finish(ending.solution)
        if step.do is Do.BRANCH:
            return self._branches(step.then, ending)
        then = cache(partial(self.stage, step.then[0], ending))
        if step.do in (Do.ASSIGN, Do.EACH):
            return self._values(body, step, then)
        return self._join(body, step, self._analysis.equations(body, step, ending.group), then)

    def _join(
        self, body: Body, step: JoinStep, equations: Sequence[Equation], then: Callable[[], Stage]
    ) -> Join:
        source, free = self._range(body, step) if step.do is Do.RANGE else self._match(body)
        if equations:
            source = self._filed(source, body, step, free, equations)
        join = Join(self._agenda, self._graph, source, free, then)
        join.needs_decided = bool(body.scope.recursion_variables)
        join.is_test = step.do is not Do.LOOK_UP
        if step.do is Do.LOOK_UP and body.pattern.keeps_term:
            join.term_as = id(body.pattern.atom)
        return join

    def _branches(self, bodies: Sequence[Body], ending: Ending) -> Fork:
        ways = cache(lambda: [(self.stage(body, ending), Bindings(), True) for body in bodies])
        return self.fork(lambda _: ways())

    def _values(self, body: Body, step: JoinStep, then: Callable[[], Stage]) -> Fork:
        evaluator, variable, (source, *_) = self._evaluator, step.variable, step.expressions
        assigned = evaluator.formula(source, body.scope) if step.do is Do.ASSIGN else None

        def ways(token: Token) -> Iterable[Branch]:
            if assigned and type(value := assigned(token.bindings)) in PLAIN:
                return [(then(), {variable: value}, True)]
            found = run(evaluator.values_for(step, token.bindings, body.scope))
            return [(then(), {variable: value}, holds) for value, holds in found]

        return self.fork(ways)

    def _match(self, body: Body) -> tuple[Source, list[tuple[int, str]]]:
        atom, supplied, free, *_ = body.pattern
        caller, table = self._evaluator.caller(atom, body), self._calls.tables(atom.name, supplied)

        def source(bindings: Bindings) -> Table | None:
            call = caller(bindings)
            return None if None in call else table(call)

        return source, free

    def _range(self, body: Body, step: JoinStep) -> tuple[Source, list[tuple[int, str]]]:
        callers = [(a, self._evaluator.caller(a, body)) for a in step.expressions if isinstance(a, Atom)]

        def source(bindings: Bindings) -> Table:
            calls = [(atom, caller(bindings)) for atom, caller in callers]
            return self._calls.individuals(calls, step.variable, body)

        return source, [(0, step.variable)]

    def _filed(
        self,
        whole: Source,
        body: Body,
        step: JoinStep,
        free: list[tuple[int, str]],
        equations: Sequence[Equation],
    ) -> Source:
        """The source, narrowed to the answers that may meet the equations."""
        agenda, analysis, scope = self._agenda, self._analysis, body.scope
        of_rows, sought, folds = zip(*equations, strict=True)
        of_row, wanted = self._evaluator.formulas(of_rows, scope), self._evaluator.formulas(sought, scope)
        places = {name: place for place, name in reversed(free)}
        form = folds, *(analysis.form(each, places, scope) for each in of_rows)
        # Rules of any stratum may share it, so it lies just above what it reads.
        names = [atom.name for atom in atoms_in(*step.expressions, *of_rows)]
        order = max(map(analysis.order, names), default=0) + GROUP_SPAN // 2

        def solution(token: Token, _: Term) -> tuple[Call, Any] | None:
            bindings = token.bindings
            under, term = heading(of_row(bindings), folds, token.table.context.wants_yes), bindings[TERM]
            return None if under is NOWHERE else (bindings[KEY], (under, term, type(term)))

        filing_stage = self.relay(
            lambda bindings: bindings[KEY], solution, [(p, n) for n, p in places.items()]
        )

        def source(bindings: Bindings) -> Table | None:
            context = agenda.token.table.context
            table, under = whole(bindings), heading(wanted(bindings), folds, context.wants_yes)
            if table is None or under is NOWHERE:
                return None
            if under is None:
                return table
            if (filing := self._join_indexes.get(key := (table, form, context))) is None:
                filing = JoinIndex(agenda, self._join_indexes, key, order)
                filing.context = context
                filing.start(filing_stage, {KEY: table})
            agenda.read(filing)
            return filing.index.table(under)

        return source


def _spent_variables(body: Body, ending: Ending) -> frozenset[str]:
    """The bound variables that the rest of a rule has no use for, if that rest reads anything.

    After `works(P, D)`, the sum for D is then read once and not once for each P.
    """
    scope, rest = body.scope, (*body.conditions, *body.wanted)
    if (
        scope.counts_anonymous
        or scope.recursion_variables
        or body.bound <= ending.given
        or not atoms_in(*rest)
    ):
        return frozenset()
    return body.bound.difference(ending.given, variables_in(*rest))
