"""Who a variable can stand for when no relation lists them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from whyso.ground.join_order import place_of
from whyso.ground.program import Clause, Program
from whyso.language.expressions import Atom, Constant, Variable, variables_in
from whyso.language.graphs import reachable
from whyso.language.model import Place
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.tables.batch import Members, Shape

Mention = tuple[Value, Instance | None]
"""An individual, and the entry of the case that names it unless that entry is null."""


def may_name_nobody(clause: Clause) -> bool:
    """A default, or a rule about an input, is no error if its variable has nobody to stand for."""
    return clause.is_default or bool(clause.program.knowledge.attributes[clause.atom.name].asking)


def anyone_at(clause: Clause, variable: str) -> Place | None:
    """The place in the conclusion of a variable that nothing lists, if it stands for whoever is named.

    One that the rule computes with, as in `f(N - 1)`, could stand for more than anything names.
    """
    position = place_of(variable, clause.head)
    is_computed_with = variable in variables_in(*clause.conditions, *clause.atoms)
    if position < 0 or (is_computed_with and not may_name_nobody(clause)):
        return None
    return clause.atom.name, position


class Individuals:
    def __init__(self, program: Program, shape: Shape, goal_atoms: Sequence[Sequence[Atom]]) -> None:
        self.program = program
        self.shape = shape
        self.goal_atoms = goal_atoms
        self.enumerated: set[str] = set()
        """The attributes whose entries grounding has gone through, so that it would notice one more."""
        self._linked: dict[Place, list[Mention]] = {}
        self._unlisted: dict[str, dict[tuple[Value, ...], Instance]] = {}

    def named_at(self, place: Place) -> list[Mention]:
        """Those that the parameter's type, the facts and the case name in this very place."""
        name, position = place
        self.enumerated.add(name)
        attribute = self.program.knowledge.attributes[name]
        tuples = [*attribute.facts, *dict(self.shape.lists).get(name, ())]
        sure = dict.fromkeys([*attribute.parameter_types[position].values, *(t[position] for t in tuples)])
        stated = [(entry.arguments[position], entry) for entry in self.shape.stated if entry.name == name]
        return [*((value, None) for value in sure), *stated]

    def linked_to(self, place: Place) -> list[Mention]:
        """Those named anywhere that shares a variable with this place, in rules and goals too."""
        if place not in self._linked:
            mentions: list[Mention] = []
            for linked, constants in self.linked_places(place):
                mentions += [*self.named_at(linked), *((value, None) for value in constants)]
            self._linked[place] = list(dict.fromkeys(mentions))
        return self._linked[place]

    def linked_places(self, place: Place) -> list[tuple[Place, Sequence[Value]]]:
        """Each that shares a variable with this one, and the constants that rules and goals have there."""
        links, constants = self._links
        return [(at, constants.get(at, ())) for at in reachable([place], lambda at: links.get(at, ()))]

    def unlisted(self, name: str) -> dict[tuple[Value, ...], Instance]:
        """For each owner whose part of a list is not given, the input that would give it.

        The owner of a whole list is the empty tuple.
        """
        if name not in self._unlisted:
            self._unlisted[name] = self._find_unlisted(name)
        return self._unlisted[name]

    def _find_unlisted(self, name: str) -> dict[tuple[Value, ...], Instance]:
        lists = dict(self.shape.lists)
        given = {owner for listed, owner in self.shape.parts if listed == name}
        if name in lists and not given:
            return {}
        owning = [other for other in lists if self._owns(other, lists[other], name, given)]
        if not owning:
            return {(): Instance(name)}
        found = {owner: Instance(name, owner) for other in owning for owner in lists[other]}
        found.update(each for other in owning for each in self.unlisted(other).items())
        begun = {owner[:size] for owner in given for size in range(1, len(owner))}
        return {
            owner: entry
            for owner, entry in found.items()
            if owner not in begun and not any(owner[:size] in given for size in range(len(owner) + 1))
        }

    def _owns(self, other: str, members: Members, name: str, given: set[tuple[Value, ...]]) -> bool:
        """Whether the members of another list are of the kind that have parts of this one."""
        attributes, (links, _) = self.program.knowledge.attributes, self._links
        parameters = attributes[other].parameters
        if len(parameters) not in map(len, given):
            return False
        return (
            parameters == attributes[name].parameters[: len(parameters)]
            or not given.isdisjoint(members)
            or all(
                (other, position) in reachable([(name, position)], lambda at: links.get(at, ()))
                for position in range(len(parameters))
            )
        )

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

        for atoms in self.goal_atoms:
            note(atoms)
        for name in self.program.knowledge.attributes:
            for clause in self.program.definition(name).clauses:
                note([clause.atom, *clause.atoms])
        return links, constants
