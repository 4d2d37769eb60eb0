"""Who a variable can stand for when no relation lists them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from whyso.ground.program import Program
from whyso.language.expressions import Atom, Constant, Variable
from whyso.language.graphs import reachable
from whyso.language.model import Place
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.tables.batch import Shape

Mention = tuple[Value, Instance | None]
"""An individual, and the entry of the case that names it unless that entry is null."""


class Individuals:
    def __init__(self, program: Program, shape: Shape, goal_atoms: Sequence[Atom]) -> None:
        self.program = program
        self.shape = shape
        self.goal_atoms = goal_atoms
        self._linked: dict[Place, list[Mention]] = {}

    def named_at(self, place: Place) -> list[Mention]:
        """Those that the parameter's type, the facts and the case name in this very place."""
        name, position = place
        attribute = self.program.knowledge.attributes[name]
        tuples = [*attribute.facts, *dict(self.shape.lists).get(name, ())]
        sure = dict.fromkeys([*attribute.parameter_types[position].values, *(t[position] for t in tuples)])
        stated = [(entry.arguments[position], entry) for entry in self.shape.stated if entry.name == name]
        return [*((value, None) for value in sure), *stated]

    def linked_to(self, place: Place) -> list[Mention]:
        """Those named anywhere that shares a variable with this place, in rules and goals too."""
        if place not in self._linked:
            links, constants = self._links
            mentions: list[Mention] = []
            for linked in reachable([place], lambda at: links.get(at, ())):
                mentions += [*self.named_at(linked), *((value, None) for value in constants.get(linked, ()))]
            self._linked[place] = list(dict.fromkeys(mentions))
        return self._linked[place]

    @cached_property
    def _links(self) -> tuple[dict[Place, list[Place]], dict[Place, list[Value]]]:
        links: dict[Place, list[Place]] = {}
        constants: dict[Place, list[Value]] = {}

        def note(atoms: Iterable[Atom]) -> None:
            first: dict[str, Place] = {}
            for atom in atoms:
                for position, argument in enumerate(atom.arguments):
                    place = atom.name, position
                    if isinstance(argument, Constant):
                        constants.setdefault(place, []).append(argument.value)
                    elif isinstance(argument, Variable):
                        other = first.setdefault(argument.name, place)
                        links.setdefault(place, []).append(other)
                        links.setdefault(other, []).append(place)

        note(self.goal_atoms)
        for name in self.program.knowledge.attributes:
            for clause in self.program.definition(name).clauses:
                note([clause.atom, *clause.atoms])
        return links, constants
