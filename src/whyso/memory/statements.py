"""What can be told or retracted, as instances and their values: text, tuples, mappings and objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from operator import call
from typing import Any, NamedTuple, TypeAlias

from whyso.formats.references import needs_from, read_argument, read_instance
from whyso.language.checks.vocabulary import usage
from whyso.language.errors import CaseError, Problem, nearest
from whyso.language.functions import as_printed
from whyso.language.model import Attribute, Knowledge
from whyso.language.types import EXACT_TEXT, NUMBER, YES_NO, Compound, Type, Value
from whyso.language.types.notation import is_percentage
from whyso.language.types.numbers import percentage_in
from whyso.language.values import Instance
from whyso.tables.cells import check_currency, parse_value
from whyso.tables.members import Arguments, MemberReader, can_number
from whyso.tables.nested_values import leaves, respelt
from whyso.tables.objects import field_names, fields_of, is_sequence

Entry: TypeAlias = tuple[Instance, object]
"""An instance, and its value as the caller gave it."""

WITH_VALUE = re.compile(r"""((?:[^="]|"(?:[^"\\]|\\.)*+")*+)=(.*)""", re.DOTALL)
SIMPLE = re.compile(r"(\w+)\(([\w ,.-]+)\)(?: = ([\w.-]+))?")
MOST_WORDS = 1 << 12
FORMS = 'give text such as "parent(ann, bob)", a tuple, a mapping, a dataclass or a Pydantic model'


class Statement(NamedTuple):
    entries: list[Entry]
    identity: Instance | None = None
    """That of an object, whose earlier entries these replace."""


Numbering = Callable[[Attribute, Arguments], Value]
"""Gives the number of a member that has no name, from its list and its owner."""


class _Members(MemberReader):
    """A case numbers its members by position, but here they join those who were told earlier."""

    def __init__(
        self,
        knowledge: Knowledge,
        spell: Callable[[Value], Value],
        problems: list[Problem],
        told: Attribute,
        numbering: Numbering,
    ) -> None:
        super().__init__(knowledge, spell, problems)
        self._told, self._numbering = told, numbering

    def _number(self, attribute: Attribute, owner: Arguments, position: int) -> Value:
        if attribute is self._told and can_number(attribute, len(owner)):
            return self._numbering(attribute, owner)
        return super()._number(attribute, owner, position)


def refuse_unnamed(attribute: Attribute, owner: Arguments) -> Value:
    hint = f'give its name or number as "{attribute.parameters[-1].lower()}"'
    raise CaseError("it has no name, so nothing says which one to retract", hint=hint)


class StatementReader:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self._structured = any(attribute.is_structured for attribute in knowledge.attributes.values())
        self._by_letters: dict[str, list[Attribute]] = {}
        for attribute in knowledge.attributes.values():
            self._by_letters.setdefault(_letters(attribute.name), []).append(attribute)
        # A name that is written like a fact, such as `p(a)`, would come first.
        is_plain = not (knowledge.logic or any("(" in name for name in knowledge.attributes))
        self._readers = {
            name: [lru_cache(MOST_WORDS)(partial(self._word, each, at)) for at in range(len(each.parameters))]
            for name, each in knowledge.attributes.items()
            if is_plain and not (each.starts or each.is_structured)
        }

    def read(self, item: object, numbering: Numbering) -> Iterable[Statement]:
        if type(item) is str and (entry := self._simple(item)):
            return (Statement([entry]),)
        if not isinstance(item, tuple) and isinstance(item, Mapping):
            found = (self._statements(str(key), raw, numbering) for key, raw in item.items())
            return map(self._by_field, chain.from_iterable(found))
        return (self._by_field(self._statement(item)),)

    def _simple(self, text: str) -> Entry | None:
        """The commonest form of fact, with words and numbers alone, read as `_statement` would read it."""
        if not (found := SIMPLE.fullmatch(text)) or not (readers := self._readers.get(found[1])):
            return None
        words = found[2].split(",")
        if len(words) != len(readers):
            return None
        try:
            arguments = tuple(map(call, readers, words))
        except CaseError:
            return None
        return Instance(found[1], arguments), found[3] or True

    def _word(self, attribute: Attribute, place: int, word: str) -> Value:
        value = read_argument(word.strip(), False, attribute, place, self.knowledge)
        if value == "_":
            raise CaseError("_ stands for anything")
        return self._spelt(value) if type(value) is str else as_printed(value)

    def _by_field(self, statement: Statement) -> Statement:
        """With an entry for each field in place of one for a structured input."""
        if not self._structured:
            return statement
        entries: list[Entry] = []
        for instance, raw in statement.entries:
            attribute = self.knowledge.attributes[instance.name]
            # The name alone retracts every field, and cannot be told.
            is_bare = raw is True and attribute.is_structured
            try:
                for field, part in leaves(attribute, None if is_bare else raw, self.knowledge):
                    entries.append((instance._replace(name=field.name), True if is_bare else part))
            except CaseError as error:
                raise error.at(str(instance)) from None
        return statement._replace(entries=entries)

    def _statement(self, item: object) -> Statement:
        if isinstance(item, str):
            stated = WITH_VALUE.fullmatch(item)
            key, raw = (stated[1], _unquoted(stated[2].strip())) if stated else (item, True)
            if not stated and item.startswith("not ") and item not in self.knowledge.attributes:
                key, raw = item.removeprefix("not "), False
            return Statement([(self._whole(self._named(key)), raw)])
        if (fields := _fields(item)) is not None:
            return self._object(type(item).__name__, fields)
        if isinstance(item, tuple) and item and isinstance(item[0], str):
            return Statement([(self._instance(self._attribute(item[0]), item[1:]), True)])
        hint = "pass each fact as an argument of its own, as in tell(*facts)" if is_sequence(item) else FORMS
        raise CaseError(f"a value of type {type(item).__name__} is not a fact", hint=hint)

    def value(self, instance: Instance, raw: object) -> Value | None:
        attribute = self.knowledge.attributes[instance.name]
        declared = attribute.type
        if raw is True and declared is YES_NO:
            return True
        if raw is True and not declared.values:
            raise CaseError(f"{instance} needs a value", hint=f'tell "{instance} = ..."')
        try:
            if type(raw) is str and is_percentage(raw) and declared.base is NUMBER and not attribute.asking:
                raw = percentage_in(raw)
            if declared.base is NUMBER:
                check_currency(raw, attribute.unit)
            return self._parsed(raw, declared)
        except CaseError as error:
            raise error.at(str(instance)) from None

    def _parsed(self, raw: object, declared: Type) -> Value | None:
        value = parse_value(raw, declared)
        if isinstance(value, Compound):
            value = respelt(value, declared, self._spelt)
        is_kept = declared.values or declared == EXACT_TEXT
        return self._spelt(value) if isinstance(value, str) and not is_kept else value

    def _spelt(self, text: str) -> str:
        symbols = self.knowledge.symbols
        symbols.add(text := symbols.resolve(text))
        return text

    def _named(self, key: str) -> Instance:
        name, arguments = read_instance(key, self.knowledge, as_fact=True)
        if "_" in arguments and '"_"' not in key:
            hint = "name each one; query the goal to find them"
            raise CaseError(f"{key.strip()} is not one fact, because _ stands for anything", hint=hint)
        return Instance(name, tuple([self._spelt(a) if type(a) is str else as_printed(a) for a in arguments]))

    def _attribute(self, name: str) -> Attribute:
        attributes = self.knowledge.attributes
        return attributes.get(name) or attributes[read_instance(name, self.knowledge, as_fact=True).name]

    def _whole(self, instance: Instance) -> Instance:
        attribute = self.knowledge.attributes[instance.name]
        if attribute.parameters and not instance.arguments:
            raise CaseError(f"{instance} needs arguments", hint=f"write {usage(attribute)}")
        return instance

    def _instance(self, attribute: Attribute, raws: Sequence[object]) -> Instance:
        if attribute.starts:
            raise needs_from(attribute)
        if len(raws) != len(attribute.parameters):
            hint = f"give {len(attribute.parameters)} after the name"
            raise CaseError(f"{list(raws)!r} does not fit {usage(attribute)}", hint=hint)
        arguments = []
        for raw, name, declared in zip(raws, attribute.parameters, attribute.parameter_types, strict=True):
            try:
                if (value := self._parsed(raw, declared)) is None:
                    raise CaseError("it is empty", hint="fill it in")
            except CaseError as error:
                raise error.at(f"the {name} of {attribute.name}") from None
            arguments.append(as_printed(value))
        return Instance(attribute.name, tuple(arguments))

    def _statements(self, key: str, raw: Any, numbering: Numbering) -> Iterator[Statement]:
        instance = self._named(key)
        attribute = self.knowledge.attributes[instance.name]
        if not attribute.parameters or instance.arguments or not is_sequence(raw):
            yield Statement([(self._whole(instance), raw)])
            return
        raw = list(raw)
        if any(fields_of(member) is not None for member in raw):
            yield from self._members(attribute, raw, numbering)
        else:
            rows = (list(member) if is_sequence(member) else [member] for member in raw)
            yield Statement([(self._instance(attribute, row), True) for row in rows])

    def _members(
        self, attribute: Attribute, objects: Sequence[object], numbering: Numbering
    ) -> Iterable[Statement]:
        """Each member is an object, so to tell it again replaces all that it said."""
        problems: list[Problem] = []
        reader = _Members(
            self.knowledge, lambda v: self._spelt(v) if type(v) is str else v, problems, attribute, numbering
        )
        own, *inner = reader.entries(attribute, (), objects)
        if problems:
            raise CaseError.of(problems)
        identities = (Instance(attribute.name, member) for member in own.raw)
        statements = {each.arguments: Statement([(each, True)], each) for each in identities}
        for entry in (entry for entry in inner if entry.raw is not None):
            entries = statements[entry.instance.arguments[: len(attribute.parameters)]].entries
            if entry.is_list:
                entries += [(Instance(entry.instance.name, member), True) for member in entry.raw]
            else:
                entries.append((entry.instance, entry.raw))
        return statements.values()

    def _object(self, kind: str, fields: Mapping[str, Any]) -> Statement:
        relation = self._like(kind)
        if relation is None or relation.type is not YES_NO:
            near = nearest(kind, self.knowledge.attributes)
            name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind).lower()
            hint = f'declare it, as in "ask all {name}(Id)"' + (f'; the nearest is "{near}"' if near else "")
            raise CaseError(f"the model has no relation for objects of class {kind}", hint=hint)
        keys, others = self._split(relation, kind, fields)
        identity = self._instance(relation, [self._key(key) for key in keys])
        entries: list[Entry] = [(identity, True)]
        for field, raw in others.items():
            attribute = self._like(kind + field) or self._like(field)
            if (
                attribute
                and raw is not None
                and (attribute.asking or attribute.is_structured or not attribute.rules)
            ):
                entries += self._field(attribute, identity, f"{kind}.{field}", raw)
        return Statement(entries, identity)

    def _split(
        self, relation: Attribute, kind: str, fields: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The fields that are the relation's arguments, in their order, and the others."""
        names = {_letters(field): field for field in fields}
        for parameter in relation.parameters:
            if _letters(parameter) not in names:
                hint = f"name the arguments of {usage(relation)} after its fields: {', '.join(fields)}"
                raise CaseError(f"{kind} has no field for the {parameter} of {relation.name}", hint=hint)
        keys = [names[_letters(parameter)] for parameter in relation.parameters]
        return [fields[key] for key in keys], {f: raw for f, raw in fields.items() if f not in keys}

    def _key(self, raw: object) -> object:
        """An object inside another stands for its key."""
        fields, kind = _fields(raw), type(raw).__name__
        relation = self._like(kind) if fields is not None else None
        if fields is None or relation is None or len(relation.parameters) != 1:
            return raw
        return self._split(relation, kind, fields)[0][0]

    def _field(self, attribute: Attribute, identity: Instance, field: str, raw: Any) -> list[Entry]:
        extra = len(attribute.parameters) - len(identity.arguments)
        if extra == 0:
            return [(self._instance(attribute, identity.arguments), self._key(raw))]
        if extra == 1 and attribute.type is YES_NO:
            members = raw if is_sequence(raw) and _fields(raw) is None else [raw]
            return [(self._instance(attribute, [*identity.arguments, self._key(m)]), True) for m in members]
        hint = f"give it the arguments of {identity.name}, or rename one of the two"
        raise CaseError(f"{field} does not fit {usage(attribute)}", hint=hint)

    def _like(self, name: str) -> Attribute | None:
        found = self._by_letters.get(_letters(name), [])
        if len(found) > 1:
            found = [attribute for attribute in found if attribute.name == name]
            if not found:
                raise CaseError(
                    f"{name} could be any of several attributes", hint="spell it as the model does"
                )
        return found[0] if found else None


def _letters(name: str) -> str:
    return name.replace("_", "").casefold()


def _unquoted(text: str) -> str:
    if len(text) < 2 or not text[0] == text[-1] == '"':
        return text
    from whyso.formats.kb.lexer import unquote

    return unquote(text)


def _fields(item: Any) -> dict[str, Any] | None:
    """Those of a dataclass, a Pydantic model or a named tuple."""
    names = getattr(item, "_fields", None) if isinstance(item, tuple) else field_names(type(item))
    return None if names is None else {name: getattr(item, name) for name in names}
