"""The error for a sum or a mean that has, as a member, a row that was given more than once.

The search starts from the repeated rows, so its cost follows their number and not the size of the sum.
Where a join picks a group's rows out of many, the search keeps to the rows of that group.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

from whyso.ground.backward.answer_tables import Existence
from whyso.ground.backward.solver import Conditions, Solver
from whyso.ground.calls import Call, Index
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import Term, has_nodes
from whyso.ground.program import Bindings, Clause, Program
from whyso.ground.tabling import Task
from whyso.language.errors import ErrorKind, Problem, listed
from whyso.language.expressions import Aggregate, Apply, Atom, Variable, parts, variables_in
from whyso.language.graphs import reachable
from whyso.language.repeats import ADDING
from whyso.language.types import NUMBER, YES_NO, Value, type_of_value
from whyso.language.values import Instance
from whyso.tables.batch import Members


class Repeat(NamedTuple):
    arguments: Call
    """Those of the repeated row, or of what a rule concludes from it."""
    condition: Term
    row: Instance


class Repeats:
    """The repeated rows of the model's facts and of one case's lists."""

    def __init__(self, program: Program, lists: Sequence[tuple[str, Members]]) -> None:
        self._program = program
        self._entries = {name: _repeated(members) for name, members in lists if _has_repeat(members)}
        self._affected = program.repeating
        if self._entries:
            self._affected = self._affected | program.passing_on(self._entries)
        self._indexes = {name: Index(entries) for name, entries in self._entries.items()}
        self._bodies: dict[tuple[Body, int], Body] = {}

    def absent(self, solver: Solver, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        """Yes where no member of the aggregate is a repeated row, and elsewhere a fault."""
        if not self._affected or aggregate.function not in ADDING:
            return True
        graph, body = solver.graph, scope.subquery(aggregate)
        outer: Bindings = {name: bindings[name] for name in body.bound}
        faults = []
        for atom in self._sources(body):
            for repeat in (yield from self._fitting(solver, atom, body, outer)):
                if (with_row := _bound(atom, repeat.arguments, outer)) is not None:
                    is_member = yield from solver.exists(self._given_row(body, atom), with_row)
                    if (holds := graph.all_of((repeat.condition, is_member))) is not False:
                        fault = graph.fault(self._problem(repeat.row, atom, aggregate))
                        if holds is True:
                            return fault
                        faults.append(graph.all_of((holds, fault)))
        return graph.negation(graph.any_of(faults))

    def _sources(self, body: Body) -> list[Atom]:
        return [atom for atom in self._program.row_sources(body) if atom.name in self._affected]

    def _fitting(self, solver: Solver, atom: Atom, body: Body, bindings: Bindings) -> Task[list[Repeat]]:
        """The repeats that an atom of the body may stand for, its own and those that its rules pass on."""
        call, name = (yield from solver.call(atom, bindings, body)), atom.name
        if None in call or has_nodes(call):
            return []
        indexes = list(filter(None, [self._program.definition(name).repeats, self._indexes.get(name)]))
        found: list[Repeat] = []
        for each in (yield from _narrowed(solver, atom, call, body, bindings)):
            rows = (row for index in indexes for row in index.fitting(each))
            found += [Repeat(row, True, Instance(name, row)) for row in rows]
            found += yield self._passed_on(solver, name, each)
        return found

    def _passed_on(self, solver: Solver, name: str, call: Call) -> Task[list[Repeat]]:
        found: list[Repeat] = []
        for clause in self._program.definition(name).clauses_for(call):
            bindings = clause.bind(call)
            if bindings is None or not clause.passed_on:
                continue
            body = clause.body(bindings)
            for atom in (atom for atom in self._sources(body) if atom in clause.passed_on):
                for repeat in (yield from self._fitting(solver, atom, body, bindings)):
                    if (with_row := _bound(atom, repeat.arguments, bindings)) is not None:
                        emit = partial(_note, solver, found, clause, call, repeat)
                        yield from solver.solve(self._given_row(body, atom), with_row, (), emit)
        return found

    def _given_row(self, body: Body, atom: Atom) -> Body:
        """The body, to be solved with the atom's arguments bound by `_bound`."""
        key = body, id(atom)
        if key not in self._bodies:
            names = _names(atom)
            tests = [
                Apply("=", (Variable(name, argument.span), argument), argument.span)
                for name, argument in zip(names, atom.arguments, strict=True)
                if not isinstance(argument, Variable)
            ]
            scope = copy(body.scope)
            scope.generators = self._program.look_ups.generators(body.conditions)
            self._bodies[key] = Body(scope, [*body.conditions, *tests], body.wanted, body.bound.union(names))
        return self._bodies[key]

    def _problem(self, row: Instance, source: Atom, aggregate: Aggregate) -> Problem:
        attribute = self._program.knowledge.attributes[row.name]
        if entries := self._entries.get(row.name, {}).get(row.arguments):
            times, kind = len(entries), ErrorKind.REPEATED_ENTRY
            places = f"entries {listed(map(str, entries))} of the list {row.name}"
        else:
            stated = attribute.repeats[row.arguments]
            times, kind, places = len(stated), ErrorKind.OTHER, listed(dict.fromkeys(stated))
        # A mean arrives here as the sum that it is rewritten to, so the name comes from the source.
        function = aggregate.span.text.partition("(")[0].strip()
        cause = (
            f"{row} is given {'twice' if times == 2 else f'{times} times'} ({places}), "
            f"and this {function} would count it once"
        )
        has_number = any(type_of_value(value).base is NUMBER for value in row.arguments)
        if attribute.type is not YES_NO or (has_number and _amounts(aggregate) & set(variables_in(source))):
            hint = (
                "delete the repeat or, if each counts, give every row a number or an id as a further "
                f"argument, as in {row.name}({', '.join(['Number', *attribute.parameters])})"
            )
        else:
            # With ids, a person who is listed twice would have their wage counted twice.
            hint = "delete the repeat; if there really are several, ask for a quantity and multiply by it"
        return Problem(cause, aggregate.span, hint, kind)


def _amounts(aggregate: Aggregate) -> set[str]:
    """The variables that are added up, as opposed to those that only look something up."""
    outside_atoms = reachable(aggregate.terms, lambda part: () if isinstance(part, Atom) else parts(part))
    return {part.name for part in outside_atoms if isinstance(part, Variable)}


def _narrowed(solver: Solver, atom: Atom, call: Call, body: Body, bindings: Bindings) -> Task[list[Call]]:
    """The calls that cover the atom's rows in the solutions of the body.

    In `sum(A where shop(C, S) and sale(S, A))` with C bound, `call` alone would cover the sales of every C.
    """
    if bindings.keys() <= set(variables_in(atom)):
        return [call]
    calls = Existence()

    def emit(found: Bindings, _: Conditions) -> tuple[()]:
        row = tuple(found.get(name, given) for name, given in zip(_names(atom), call, strict=True))
        solver.tables.add(calls, call if has_nodes(row) else row, True)
        return ()

    yield solver.tables.evaluate(calls, solver.solve(body, bindings, (), emit))
    # Inside a recursion the solutions are not all known yet.
    return [call] if calls.results is None else list(calls.results)


def _has_repeat(members: Members) -> bool:
    return len(set(members)) < len(members)


def _repeated(members: Members) -> Mapping[tuple[Value, ...], list[int]]:
    """For each member that is listed more than once, its positions from 1."""
    positions: dict[tuple[Value, ...], list[int]] = {}
    for position, member in enumerate(members, 1):
        positions.setdefault(member, []).append(position)
    return {member: found for member, found in positions.items() if len(found) > 1}


def _names(atom: Atom) -> list[str]:
    """A variable for each argument. One that is not a variable gets a name that no author can write."""
    return [a.name if isinstance(a, Variable) else f"_ row {place}" for place, a in enumerate(atom.arguments)]


def _bound(atom: Atom, arguments: Call, bindings: Bindings) -> Bindings | None:
    """The bindings under which the atom has these arguments, if there are any."""
    extended = dict(bindings)
    pairs = zip(_names(atom), arguments, strict=True)
    return extended if all(extended.setdefault(name, value) == value for name, value in pairs) else None


def _note(
    solver: Solver,
    found: list[Repeat],
    clause: Clause,
    call: Call,
    source: Repeat,
    bindings: Bindings,
    conditions: Conditions,
) -> tuple[()]:
    if not has_nodes(arguments := clause.arguments(call, bindings)):
        found.append(Repeat(arguments, solver.graph.all_of((source.condition, *conditions)), source.row))
    return ()
