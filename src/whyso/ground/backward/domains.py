"""Tries a variable on each individual that it may stand for, where no relation lists them exactly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from whyso.ground.backward.answer_tables import AttributeTable, Existence
from whyso.ground.backward.individuals import Individuals, Mention, anyone_at, may_name_nobody
from whyso.ground.backward.pins import Pin
from whyso.ground.backward.slots import Slots
from whyso.ground.backward.solver import Conditions, Solver
from whyso.ground.calls import ANYTHING, Call, Index
from whyso.ground.join_order import Body, Scope, place_of
from whyso.ground.nodes import Node, Term
from whyso.ground.program import Bindings, Clause, Program
from whyso.ground.tabling import Consumer, Table, Tables, Task
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom
from whyso.language.values import Instance
from whyso.tables.batch import Shape


class DomainSolver(Solver):
    """Lists the individuals that the case, the facts and the rules name."""

    def __init__(
        self, program: Program, tables: Tables, pin: Pin, shape: Shape, goal_atoms: Sequence[Sequence[Atom]]
    ) -> None:
        slots = Slots(tables.graph, shape, bool(program.dependencies.recursive)) if shape.slots else None
        super().__init__(program, tables, pin, slots)
        self.known = Individuals(program, shape, goal_atoms)
        self.stated, self.parts = set(shape.stated), set(shape.parts)
        self.nulls = shape.nulls
        self.lists = {name: set(members) for name, members in shape.lists}
        entries: dict[str, list[Call]] = {name: list(members) for name, members in shape.lists}
        for name, arguments in shape.stated:
            entries.setdefault(name, []).append(arguments)
        self.entries = {name: Index(dict.fromkeys(tuples)) for name, tuples in entries.items()}
        self.clause_of: dict[Scope, Clause] = {}
        self.cut_short: set[tuple[Clause, Call]] = set()
        """The calls at which a recursive clause was left out, because a base case overrides it."""
        self.lists_what_was_met = False
        """A variable that nothing lists, such as a time step, stands for the values grounded so far."""

    def unlisted(self, name: str, call: Call) -> list[tuple[Call, Instance]]:
        """Where a call of a list reaches beyond what is given: the call, narrowed, and the input to give."""
        unlisted = self.known.unlisted(name)
        if not unlisted or any((name, call[:size]) in self.parts for size in range(1, len(call))):
            return []
        if found := [(call, unlisted[call[:n]]) for n in range(len(call)) if call[:n] in unlisted]:
            return found[:1]
        if ANYTHING not in call[:-1]:
            return []
        return [
            ((*owner, *call[len(owner) :]), entry)
            for owner, entry in unlisted.items()
            if all(wanted is ANYTHING or wanted == own for wanted, own in zip(call, owner, strict=False))
        ]

    def individuals(
        self, atoms: list[tuple[Atom, Call]], variable: str, body: Body, consumer: Consumer
    ) -> Task[None]:
        seen: set[Term] = set()

        def once(value: Term) -> Iterable[Any]:
            if value in seen:
                return ()
            seen.add(value)
            return consumer(value, value if isinstance(value, Node) else True)

        for atom, call in atoms:
            place = place_of(variable, atom.arguments)
            attribute = self.program.knowledge.attributes[atom.name]
            if attribute.asking and not attribute.asking.is_list:
                for value in self._present(self._asked_about(atom.name, call, place)):
                    yield from once(value)
            if None not in call:
                yield from self.candidates(atom.name, call, partial(_at, place, once))
        if not atoms:
            for value in self._any_individual(variable, body.scope):
                yield from once(value)

    def _asked_about(self, name: str, call: Call, place: int) -> list[Mention]:
        """Those for whom an input may be given, in one place of the call."""
        beside = self.program.list_beside(name, self.lists)
        if beside is None or None in call:
            return self.known.named_at((name, place))
        if beside not in self.lists:
            return [(row[place], None) for row in self.program.definition(beside).facts.fitting(call)]
        rows, members = self.entries[beside].fitting(call), self.lists[beside]
        return [(row[place], None if row in members else Instance(beside, row)) for row in rows]

    def _any_individual(self, variable: str, scope: Scope) -> list[Term]:
        """For a variable that only a conclusion mentions."""
        clause = self.clause_of.get(scope)
        if clause and (place := anyone_at(clause, variable)):
            found = self._present(self.known.linked_to(place))
            if found or may_name_nobody(clause):
                return found
        if self.lists_what_was_met and clause and (position := place_of(variable, clause.head)) >= 0:
            return self._met(clause, position)
        name = "_" if variable.startswith("_") else variable
        hint = f"name one in the goal, or add a condition that lists them, such as person({name})"
        raise ModelError(f"nothing says what {name} can stand for in {scope.owner}", scope.span, hint)

    def _present(self, mentions: list[Mention]) -> list[Term]:
        pin = self.settle.pin
        return [value for value, entry in mentions if entry is None or pin(self.graph.given(entry)).value]

    def candidates(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        """Hand the consumer the arguments of every instance that anything speaks of, whatever its value."""
        if name in self.program.closed or any(isinstance(argument, Node) for argument in call):
            yield from self.answers(name, call, consumer)
            return
        table = self.tables.by_call.get((name, call, "candidates"))
        if table is None:
            table = self.tables.by_call[name, call, "candidates"] = Existence()
            search = self.tables.evaluate(table, self._produce_candidates(table, name, call))
            yield self.tables.kept(call, search)
        yield from self.tables.subscribe(table, consumer)

    def _produce_candidates(self, table: Table, name: str, call: Call) -> Task[None]:
        definition = self.program.definition(name)
        if self.slots:
            self.slots.note_call(definition, call)
        if definition.attribute.starts:
            for key in definition.rate_table.keys_for(call):
                self.tables.add(table, key, True)
            return
        for key in definition.facts.fitting(call):
            self.tables.add(table, key, True)
        entries = self.entries.get(name, Index(()))
        self.known.enumerated.add(name)
        for key in entries.fitting(call):
            entry = Instance(name, key)
            if self._present([(True, entry if entry in self.stated else None)]):
                self.tables.add(table, key, True)
        asking = definition.attribute.asking
        for narrowed, entry in self.unlisted(name, call) if asking and asking.is_list else ():
            unlisted = self.graph.undecided([self.graph.input(entry)])
            self.tables.add(table, tuple(unlisted if a is ANYTHING else a for a in narrowed), True)
        for clause in definition.clauses_for(call):
            bindings = clause.bind(call)
            if bindings is not None and not clause.is_denial:

                def emit(found: Bindings, _: Conditions, clause: Clause = clause) -> Iterable[Any]:
                    self.tables.add(table, clause.arguments(call, found), True)
                    return ()

                self.clause_of[clause.scope] = clause
                yield from self.solve(clause.body(bindings), bindings, (), emit)

    def _met(self, clause: Clause, place: int) -> list[Term]:
        calls = [
            key
            for table in self.tables.by_call.values()
            if isinstance(table, AttributeTable) and table.definition.attribute.name == clause.atom.name
            for key in table.results or ()
        ]
        return list(dict.fromkeys(call[place] for call in calls if (clause, call) not in self.cut_short))


def _at(place: int, consumer: Callable[[Term], Iterable[Any]], key: Call, _: Term) -> Iterable[Any]:
    return consumer(key[place])
