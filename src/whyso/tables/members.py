"""Lists whose members are objects, read as the flat entries that they stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Protocol

from whyso.language.checks.vocabulary import usage
from whyso.language.errors import CaseError, Problem, listed, nearest
from whyso.language.model import Attribute, Knowledge
from whyso.language.types import ANY, NUMBER, TEXT, YES_NO, Compound, Value, shown, written
from whyso.language.values import Instance
from whyso.tables.batch import Members
from whyso.tables.cells import parse_value
from whyso.tables.objects import fields_of, is_sequence

Arguments = tuple[Value, ...]


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class PydanticModel(Protocol):
    def model_dump(self) -> dict[str, Any]: ...


class Path(NamedTuple):
    """Where a member stands in the nesting."""

    outer: Path | None
    list_name: str
    position: int
    name: Value | None = None

    def __str__(self) -> str:
        own = f"{self.list_name} {self.position}" + ("" if self.name is None else f" ({shown(self.name)})")
        return f"{self.outer}, {own}" if self.outer else own


class Entry(NamedTuple):
    instance: Instance
    """With too few arguments, it is a list, or the part of a list that begins with them."""
    attribute: Attribute
    raw: Any
    """The value as it was given. For a list it is the `Members`, or None for "don't know"."""
    path: Path | None

    @property
    def is_list(self) -> bool:
        return len(self.instance.arguments) < len(self.attribute.parameters)

    @property
    def place(self) -> str:
        return f"{self.path}, {self.instance.name}" if self.path else str(self.instance)


class MemberReader:
    """Reads the lists of one case. A fault in an object joins `problems`, so that all are reported."""

    def __init__(
        self, knowledge: Knowledge, spell: Callable[[Value], Value], problems: list[Problem]
    ) -> None:
        self._knowledge = knowledge
        self._spell = spell
        self._problems = problems
        self._numbered: dict[tuple[Arguments, str], str] = {}
        """The list that has numbered members, by their owner and the list's last parameter."""

    def entries(
        self, attribute: Attribute, owner: Arguments, raw: object, path: Path | None = None
    ) -> list[Entry]:
        """The list, or its part for one owner, and then what the objects in it say."""
        instance = Instance(attribute.name, owner)
        if raw is None:
            return [Entry(instance, attribute, None, path)]
        if attribute.type is not YES_NO:
            raise CaseError("it needs arguments", hint=f'give each value as "{usage(attribute)}": value')
        if not is_sequence(raw):
            hint = f'give a list of its members, or one at a time as "{usage(attribute)}": true'
            raise CaseError(f"it needs arguments or a list, not {raw!r}", hint=hint)
        members: list[Arguments] = []
        inner: list[Entry] = []
        positions: dict[Arguments, int] = {}
        objects: set[Arguments] = set()
        for position, item in enumerate(raw, 1):  # type: ignore[var-annotated,arg-type]
            fields = fields_of(item)
            try:
                if fields is None:
                    member, name = self._row(attribute, owner, item), None
                else:
                    member, name, fields = self._identity(attribute, owner, fields, position)
                    objects.add(member)
                if (first := positions.setdefault(member, position)) != position and member in objects:
                    cause = f"{attribute.name} {first} is also called {written(member[-1])}"
                    raise CaseError(cause, hint="give each member a name of its own, in any letter case")
            except CaseError as error:
                if fields is None and not objects:
                    raise
                self._problems += error.at(str(Path(path, attribute.name, position))).problems
                continue
            members.append(member)
            if fields:
                self._read_fields(
                    attribute, member, fields, Path(path, attribute.name, position, name), inner
                )
        return [Entry(instance, attribute, tuple(members), path), *inner]

    def _row(self, attribute: Attribute, owner: Arguments, item: Any) -> Arguments:
        parts = list(item) if is_sequence(item) else [item]
        if len(parts) != (wanted := len(attribute.parameters) - len(owner)):
            raise CaseError(
                f"{parts!r} does not fit {usage(attribute)}", hint=f"give {wanted} to each member"
            )
        for part in parts:
            owner += (self._argument(attribute, len(owner), part),)
        return owner

    def _argument(self, attribute: Attribute, place: int, raw: object) -> Value:
        value = parse_value(raw, attribute.parameter_types[place])
        if value is None:
            raise CaseError("an entry is empty", hint="fill it in, or leave it out")
        if isinstance(value, Compound) and attribute.parameter_types[place] is ANY:
            raise CaseError(f"{shown(value)} cannot name a member", hint="give a word, a number or a date")
        return self._spell(value)

    def _identity(
        self, attribute: Attribute, owner: Arguments, fields: Mapping[Any, object], position: int
    ) -> tuple[Arguments, Value | None, Mapping[Any, object]]:
        """The member's arguments, its name unless it is numbered, and its other fields."""
        others, name = dict(fields), None
        for place in range(len(owner), len(attribute.parameters)):
            key = attribute.parameters[place].casefold()
            found = [others.pop(each) for each in _spelt_like(key, tuple(others))]
            if len(found) > 1:
                raise CaseError(f'"{key}" is given twice', hint="keep one of them")
            try:
                name = self._argument(attribute, place, found[0]) if found and found[0] is not None else None
            except CaseError as error:
                raise error.at(key) from None
            owner += (self._number(attribute, owner, position) if name is None else name,)
        return owner, name, others

    def _number(self, attribute: Attribute, owner: Arguments, position: int) -> Value:
        place = len(owner)
        key = attribute.parameters[place].casefold()
        if not can_number(attribute, place):
            raise CaseError(f'it has no "{key}"', hint=f"give one to each member of {usage(attribute)}")
        if (other := self._numbered.setdefault((owner, key), attribute.name)) != attribute.name:
            cause = f"it has no name, so it would be the same {key} as {other} {position}"
            raise CaseError(cause, hint=f'name the members of both lists with "{key}"')
        return self._argument(attribute, place, position)

    def _read_fields(
        self,
        owner: Attribute,
        member: Arguments,
        fields: Mapping[Any, object],
        path: Path,
        found: list[Entry],
    ) -> None:
        for key, raw in fields.items():
            try:
                attribute = self._attribute(owner, str(key))
            except CaseError as error:
                self._problems += error.at(str(path)).problems
                continue
            if len(attribute.parameters) == len(member):
                found.append(Entry(Instance(attribute.name, member), attribute, raw, path))
                continue
            try:
                found += self._longer(attribute, member, raw, path)
            except CaseError as error:
                self._problems += error.at(f"{path}, {attribute.name}").problems

    def _longer(self, attribute: Attribute, owner: Arguments, raw: object, path: Path) -> Iterator[Entry]:
        """The entries of an attribute that has more arguments than its owner."""
        if len(owner) == len(attribute.parameters):
            yield Entry(Instance(attribute.name, owner), attribute, raw, path)
        elif is_list(attribute):
            yield from self.entries(attribute, owner, raw, path)
        elif isinstance(raw, Mapping):
            for key, value in raw.items():
                yield from self._longer(
                    attribute, (*owner, self._argument(attribute, len(owner), key)), value, path
                )
        elif attribute.type is YES_NO and is_sequence(raw):
            own, *inner = self.entries(attribute, owner, raw, path)
            yield from (Entry(Instance(attribute.name, each), attribute, True, path) for each in own.raw)
            yield from inner
        elif raw is not None:
            parameter = attribute.parameters[len(owner)]
            hint = f'put it inside each {parameter.lower()}, or write {{"{parameter}": value, ...}}'
            raise CaseError(f"{usage(attribute)} has a value for each {parameter}", hint=hint)

    def _attribute(self, owner: Attribute, key: str) -> Attribute:
        knowledge = self._knowledge
        attribute = knowledge.attributes.get(key) or knowledge.attributes.get(knowledge.names.respell(key))
        if attribute is owner:
            raise CaseError(f"{key} cannot stand inside itself", hint="list all its members side by side")
        if attribute and is_field(attribute, owner):
            return attribute
        if attribute:
            cause = f"{usage(attribute)} is not about a member of {usage(owner)}"
            raise CaseError(cause, hint=f"move it out of {owner.name}")
        keys = [owner.parameters[-1].lower(), *(each.name for each in inputs_of(owner, knowledge))]
        fitting = [
            a.name for a in knowledge.attributes.values() if len(a.parameters) >= len(owner.parameters)
        ]
        near = nearest(key, keys) or nearest(key, fitting)
        hint = f'did you mean "{near}"?' if near else f"a member of {owner.name} may have {listed(keys)}"
        raise CaseError(f'the model has nothing called "{key}"', hint=hint)


@lru_cache(maxsize=256)
def _spelt_like(key: str, keys: tuple[object, ...]) -> list[object]:
    return [each for each in keys if str(each).casefold() == key]


def is_list(attribute: Attribute) -> bool:
    return bool(attribute.asking and attribute.asking.is_list)


def is_field(attribute: Attribute, owner: Attribute) -> bool:
    """Whether a key of a member of the list, or a column of its table, may stand for the attribute."""
    return (
        attribute is not owner and len(attribute.parameters) >= len(owner.parameters) and not attribute.starts
    )


def can_number(attribute: Attribute, place: int) -> bool:
    """Whether members that leave out this argument are numbered from 1."""
    declared = attribute.parameter_types[place]
    can_count = declared is ANY or declared.base is TEXT or (declared.base is NUMBER and declared.whole)
    return can_count and place == len(attribute.parameters) - 1 and not declared.values


def inputs_of(owner: Attribute, knowledge: Knowledge) -> list[Attribute]:
    """The inputs that a member of the list is expected to have, going by the names of their parameters.

    One that names a parameter after another list is that list's, and a deeper list takes its own.
    """
    size = len(owner.parameters)
    lists = [each for each in knowledge.attributes.values() if is_list(each)]
    foreign = {each.parameters[-1] for each in lists}.difference(owner.parameters)
    deeper = [each.parameters for each in lists if len(each.parameters) > size]
    return [
        each
        for each in knowledge.attributes.values()
        if each.asking and each is not owner and len(each.parameters) >= size
        if foreign.isdisjoint(each.parameters[:size])
        if not (is_list(each) and len(each.parameters) == size)
        if not any(_begins(each.parameters[: -1 if is_list(each) else None], inner) for inner in deeper)
    ]


def _begins(parameters: Sequence[str], start: Sequence[str]) -> bool:
    return parameters[: len(start)] == start


def rows_of(entry: Entry) -> list[list[Value]]:
    """The members of a list as a case gives them: without the arguments of their owner."""
    members: Members = entry.raw
    return [list(member[len(entry.instance.arguments) :]) for member in members]
