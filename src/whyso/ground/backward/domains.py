"""Tries a variable on each individual that it may stand for, where no relation lists them exactly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from whyso.ground.backward.answer_tables import Existence
from whyso.ground.backward.individuals import Mention
from whyso.ground.backward.solver import Conditions
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import Node, Term
from whyso.ground.program import ANYTHING, Bindings, Call, Clause, Index
from whyso.ground.tabling import Consumer, Table, Task
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom, Variable, variables_in
from whyso.language.values import Instance

if TYPE_CHECKING:
    from whyso.ground.backward.grounder import Grounder


def individuals(
    grounder: Grounder, atoms: list[tuple[Atom, Call]], variable: str, body: Body, consumer: Consumer
) -> Task[None]:
    seen: set[Term] = set()

    def once(value: Term) -> Iterable[Any]:
        if value in seen:
            return ()
        seen.add(value)
        return consumer(value, value if isinstance(value, Node) else True)

    for atom, call in atoms:
        place = _place_of(variable, atom.arguments)
        attribute = grounder.program.knowledge.attributes[atom.name]
        if attribute.asking and not attribute.asking.is_list:
            for value in _present(grounder, grounder.known.named_at((atom.name, place))):
                yield from once(value)
        if None not in call:
            yield from candidates(grounder, atom.name, call, partial(_at, place, once))
    clause = grounder.clause_of.get(body.scope)
    if not atoms:
        for value in _any_individual(grounder, variable, body.scope, clause):
            yield from once(value)


def _any_individual(grounder: Grounder, variable: str, scope: Scope, clause: Clause | None) -> list[Term]:
    """For a variable that only a conclusion mentions."""
    if clause is not None and (place := _place_of(variable, clause.head)) >= 0:
        found = _present(grounder, grounder.known.linked_to((clause.atom.name, place)))
        # One that the rule computes with, as in `f(N - 1)`, can stand for more than anything names.
        is_named = bool(found) and variable not in variables_in(*clause.conditions, *clause.atoms)
        if is_named or clause.is_default or grounder.program.knowledge.attributes[clause.atom.name].asking:
            return found
    name = "_" if variable.startswith("_") else variable
    hint = f"name one in the goal, or add a condition that lists them, such as person({name})"
    raise ModelError(f"nothing says what {name} can stand for in {scope.owner}", scope.span, hint)


def _present(grounder: Grounder, mentions: list[Mention]) -> list[Term]:
    pin = grounder.settle.pin
    return [value for value, entry in mentions if entry is None or pin(grounder.graph.given(entry)).value]


def candidates(grounder: Grounder, name: str, call: Call, consumer: Consumer) -> Task[None]:
    """Hand the consumer the arguments of every instance that anything speaks of, whatever its value."""
    if name in grounder.program.closed or any(isinstance(argument, Node) for argument in call):
        yield from grounder.answers(name, call, consumer)
        return
    table = grounder.tables.by_call.get((name, call, "candidates"))
    if table is None:
        table = grounder.tables.by_call[name, call, "candidates"] = Existence()
        yield grounder.tables.evaluate(table, _produce_candidates(grounder, table, name, call))
    yield from grounder.tables.subscribe(table, consumer)


def _produce_candidates(grounder: Grounder, table: Table, name: str, call: Call) -> Task[None]:
    definition = grounder.program.definition(name)
    for number in definition.facts.find(call):
        grounder.tables.add(table, definition.facts.tuples[number], True)
    entries = grounder.entries.get(name, Index(()))
    for key in map(entries.tuples.__getitem__, entries.find(call)):
        entry = Instance(name, key)
        if _present(grounder, [(True, entry if entry in grounder.stated else None)]):
            grounder.tables.add(table, key, True)
    asking = definition.attribute.asking
    if asking and asking.is_list and name not in grounder.lists:
        unlisted = grounder.graph.undecided([grounder.graph.input(Instance(name))])
        grounder.tables.add(table, tuple(unlisted if a is ANYTHING else a for a in call), True)
    for clause in definition.clauses_for(call):
        bindings = clause.bind(call)
        if bindings is not None and not (definition.is_condition and clause.value is False):

            def emit(found: Bindings, _: Conditions, clause: Clause = clause) -> Iterable[Any]:
                grounder.tables.add(table, clause.arguments(call, found), True)
                return ()

            grounder.clause_of[clause.scope] = clause
            yield from grounder.solve(clause.body(bindings), bindings, (), emit)


def _at(place: int, consumer: Callable[[Term], Iterable[Any]], key: Call, _: Term) -> Iterable[Any]:
    return consumer(key[place])


def _place_of(variable: str, arguments: Sequence[Any]) -> int:
    return next((i for i, a in enumerate(arguments) if isinstance(a, Variable) and a.name == variable), -1)
