"""Makes the tables for `not`, `some`, `every` and aggregates."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from whyso.ground.calls import Call
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import Node, Site, Term
from whyso.ground.program import Program
from whyso.language.expressions import (
    SORTED,
    Aggregate,
    Variable,
)
from whyso.language.limits import Limits
from whyso.language.repeats import ADDING
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.network.aggregates import Total
from whyso.memory.network.analysis import GROUP_SPAN, reads_tables
from whyso.memory.network.attributes import Attributes
from whyso.memory.network.compiler import Ending
from whyso.memory.network.conclusions import (
    Conclusions,
    Offer,
    yes_if,
)
from whyso.memory.network.expressions import tupled
from whyso.memory.network.stages import Solution
from whyso.memory.network.tables import (
    Bindings,
    Table,
    Token,
    Unfollowable,
)


class Subqueries(Attributes):
    def __init__(
        self, program: Program, told: Mapping[Instance, Value], limits: Limits, unshared: set[str]
    ) -> None:
        super().__init__(program, told, limits, unshared)
        self._repeating = program.repeating
        self._summed: set[str] = set()

    def exists(self, body: Body, bindings: Bindings) -> Term:
        key, outer = self._subquery(body, bindings)
        if (table := self._others.get(key)) is None:
            table = Conclusions(self._agenda, self._others, key, self._order(body), self._any)
            self._start(table, body, outer, lambda: _holds)
        self._agenda.read(table)
        return table.answers.get((), False)

    def aggregate(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Term:
        body = scope.subquery(aggregate)
        key, outer = self._subquery(body, bindings)
        if (table := self._others.get(key)) is None:
            order, site = self._order(body), Site(scope.owner, aggregate.span)
            table = Total(self._agenda, self._others, key, order, self._graph, aggregate, site)
            self._start(table, body, outer, lambda: self._member(aggregate, body))
        self._agenda.read(table)
        return table.answers.get(())

    def _check_repeats(self) -> None:
        """Only a query finds out whether a row that was given twice is among the members of a sum."""
        if not self._summed.isdisjoint(self._repeating):
            raise Unfollowable

    def _order(self, body: Body) -> int:
        """Just above what it reads, since callers at several depths may share it."""
        highest = max(map(self._analysis.order, body.scope.names), default=-GROUP_SPAN)
        return min(highest + GROUP_SPAN * 3 // 4, self._agenda.token.table.order - 1)

    def _subquery(self, body: Body, bindings: Bindings) -> tuple[Hashable, Bindings]:
        outer: Bindings = {name: bindings[name] for name in body.bound}
        context = self._context.in_full
        return (body.scope, context, *outer.values(), *map(type, outer.values())), outer

    def _start(self, table: Table, body: Body, outer: Bindings, solution: Callable[[], Solution]) -> None:
        table.context = self._context.in_full
        if (stage := self._stages.get(body.scope)) is None:
            # Whatever it reads of a recursion may be one that it is part of.
            group = {
                name
                for name in body.scope.names
                if self._analysis.order(name) + GROUP_SPAN // 2 > table.order
            }
            stage = self._stages[body.scope] = self._compiler.stage(
                body, Ending(solution(), body.bound, group, is_pure=not reads_tables(*body.wanted))
            )
        table.queue()
        table.start(stage, outer)

    def _member(self, aggregate: Aggregate, body: Body) -> Solution:
        """The binding of a member, with its condition and its value, or its item and keys."""
        scope, graph, formula = body.scope, self._graph, self._evaluator.formula
        inner = body.own_variables
        if aggregate.function in ADDING:
            self._summed.update(atom.name for atom in self._program.row_sources(body))
            self._check_repeats()
        if aggregate.function in SORTED:
            keys = body.sort_terms(aggregate)
            terms = tupled(
                [_if_bound(key.name) if isinstance(key, Variable) else formula(key, scope) for key in keys]
            )

            def sorted_member(token: Token, holds: Term) -> tuple[Call, Any]:
                found = terms(token.bindings)
                return tuple(map(token.bindings.get, inner)), (holds, found, tuple(map(type, found)))

            return sorted_member
        formulas = [formula(term, scope, aggregate.function != "count") for term in aggregate.terms]

        def member(token: Token, holds: Term) -> tuple[Call, Any] | None:
            value: Term = None
            for each in formulas:
                if isinstance(value, Node):
                    holds = graph.all_of((holds, graph.has_value(value)))
                if (value := each(token.bindings)) is None:
                    return None
            return tuple(map(token.bindings.get, inner)), (holds, value, type(value))

        return member


def _holds(_: Token, condition: Term) -> tuple[Call, Offer]:
    return (), yes_if(condition)


def _if_bound(name: str) -> Callable[[Bindings], Term]:
    return lambda bindings: bindings.get(name)
