"""Makes the tables of whom a variable may stand for, where no relation lists them exactly."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial

from whyso.ground.backward.individuals import Individuals, anyone_at, may_name_nobody
from whyso.ground.calls import ANYTHING, Call, matches
from whyso.ground.join_order import Body, Scope, place_of
from whyso.ground.nodes import Node, Term, has_nodes
from whyso.ground.program import Program
from whyso.language.expressions import (
    Atom,
)
from whyso.language.limits import Limits
from whyso.language.model import Place
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.network.analysis import GROUP_SPAN, is_entered
from whyso.memory.network.compiler import KEY
from whyso.memory.network.conclusions import (
    SURE,
    Conclusions,
    Offer,
    Recursion,
)
from whyso.memory.network.subqueries import Subqueries
from whyso.memory.network.tables import (
    Table,
    Token,
    Unfollowable,
)


class Ranges(Subqueries):
    """`goal_specific` has the attributes whose instances depend on whom a goal names.

    On finding another, it adds that to the set and raises `Unfollowable`, so that the caller starts again.
    """

    def __init__(
        self, program: Program, told: Mapping[Instance, Value], limits: Limits, goal_specific: set[str]
    ) -> None:
        super().__init__(program, told, limits, program.dependencies.resting_on(goal_specific))
        self._goal_specific = goal_specific
        self._named_by_goals: dict[Table, Individuals] = {}
        self._ranged: set[Place] = set()
        """The places that have stood for anyone who is named."""
        self._lists_failures = cache(lambda body: self._analysis.lists_failures(body, body.step.expressions))

    def individuals(self, atoms: Sequence[tuple[Atom, Call]], variable: str, body: Body) -> Table:
        """Whom a variable may stand for, as in `DomainSolver.individuals`."""
        caller = self._agenda.token.table
        key = body, caller.context, *(call for _, call in atoms)
        table = self._others.get(key) or self._listing(key, atoms, variable, body)
        clause = self._evaluator.clause_of.get(body.scope)
        if not atoms and clause and not may_name_nobody(clause):
            self._agenda.read(table)
            if not table.answers:
                raise Unfollowable
        return table

    def _listing(self, key: Hashable, atoms: Sequence[tuple[Atom, Call]], variable: str, body: Body) -> Table:
        caller = self._agenda.token.table
        order = max((self._analysis.order(atom.name) for atom, _ in atoms), default=-GROUP_SPAN)
        if caller.is_circular and order == caller.order:
            table: Table = Recursion(self._rederivations[order], self._others, key, self._any)
        else:
            order = min(order + GROUP_SPAN // 4, caller.order - 1)
            table = Conclusions(self._agenda, self._others, key, order, self._any)
        table.context = caller.context.in_full
        if self._lists_failures(body):
            table.context = table.context._replace(is_open=True)
        for atom, call in atoms:
            place = place_of(variable, atom.arguments)
            attribute = self._attributes[atom.name]
            if is_asked := attribute.asking and not attribute.asking.is_list:
                self._start_asked(table, atom.name, call, place)
            if None not in call and (not is_asked or attribute.concluded or has_nodes(call)):
                self._start_listing(table, partial(self._candidates, atom.name, call), place)
        if not atoms:
            self._start_anyone(table, variable, body.scope)
        return table

    def _candidates(self, name: str, call: Call) -> Table:
        if name in self._program.closed or has_nodes(call):
            return self.table(name, call)
        definition = self._program.definition(name)
        if not definition.attribute.starts:
            return self._derived(name, call, True)
        if (table := self._others.get(key := (name, call))) is None:
            table = Table(self._agenda, self._others, key)
            table.answers = dict.fromkeys(definition.rate_table.keys_for(call), True)
        return table

    def _start_listing(self, table: Table, source: Callable[[], Table], place: int) -> None:
        """Add the argument in this place of each answer of the source."""

        def solution(token: Token, _: Term) -> tuple[Call, Offer]:
            value = token.bindings[KEY][place]
            return (value,), (None, value, True, bool) if isinstance(value, Node) else SURE

        stage = self._stage(place, lambda: self._compiler.relay(lambda bindings: bindings[KEY](), solution))
        table.start(stage, {KEY: source})

    def _start_named(self, table: Table, place: Place, others: Iterable[Value] = ()) -> None:
        """Add those that the parameter's type, the facts and what is told name in this very place."""
        name, position = place
        attribute = self._attributes[name]
        fixed = (key[position] for key in attribute.facts) if is_entered(attribute) else ()
        for value in (*attribute.parameter_types[position].values, *fixed, *others):
            table.add((value,), SURE, 0, 1)
        whole = (ANYTHING,) * len(attribute.parameters)
        self._start_listing(table, partial(self._rows[name].table, whole), position)

    def _start_asked(self, table: Table, name: str, call: Call, place: int) -> None:
        beside = self._program.list_beside(name, self._program.asked_lists)
        if beside is None or None in call:
            self._start_named(table, (name, place))
        else:
            for each in (beside, name):
                self._start_listing(table, partial(self._rows[each].table, call), place)
            for key in self._attributes[name].facts:
                if matches(call, key):
                    table.add((key[place],), SURE, 0, 1)

    def _start_anyone(self, table: Table, variable: str, scope: Scope) -> None:
        """For a variable that only the conclusion of a default mentions, say."""
        clause = self._evaluator.clause_of.get(scope)
        if not (place := clause and anyone_at(clause, variable)):
            raise Unfollowable
        self._ranged.add(place)
        self._check_sharing([place], self._named_by_goals.values())
        for linked, constants in (table.context.known or self._evaluator.known).linked_places(place):
            self._start_named(table, linked, constants)

    def _check_sharing(self, places: Iterable[Place], goals: Collection[Individuals]) -> None:
        for place in places:
            if place[0] not in self._goal_specific:
                common = self._evaluator.known.linked_places(place)
                if any(known.linked_places(place) != common for known in goals):
                    self._goal_specific.add(place[0])
                    raise Unfollowable
