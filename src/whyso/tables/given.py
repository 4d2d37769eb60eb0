"""One case, given as a mapping from names to values, as a batch of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError, Problem, listed
from whyso.language.model import Attribute, Knowledge, Measure
from whyso.language.types import (
    ANY,
    EXACT_TEXT,
    Compound,
    Container,
    Form,
    Listed,
    Number,
    Type,
    Value,
    shown,
    written,
)
from whyso.language.values import Instance, Spellings
from whyso.tables.batch import Batch, Members, Shape
from whyso.tables.cells import check_currency, entered, parse_value
from whyso.tables.columns import KNOWN, UNKNOWN, Column
from whyso.tables.members import MemberReader, rows_of
from whyso.tables.objects import fields_of, is_sequence
from whyso.tables.single import Single

UNSTATED = Column(Form.TRUTH, np.zeros(1, np.bool_), np.array([UNKNOWN], np.uint8))
CERTAINTY = Measure.CERTAINTY
WEIGHT = Number(low=0)


class CaseReader:
    def __init__(self, knowledge: Knowledge, read_instance: Callable[..., Instance]) -> None:
        self.knowledge = knowledge
        self._read_instance = read_instance
        self.instance = lru_cache(maxsize=1 << 16)(self._instance)
        self.subject = lru_cache(maxsize=1 << 16)(partial(self._instance, may_be_part=True))
        """As `instance`, but it may also be one owner's part of a list, such as `payslip(ann)`."""
        self._listed_value = lru_cache(maxsize=1 << 16, typed=True)(self._column)

    def read(self, given: object, goal_symbols: Sequence[str] = ()) -> Batch:
        columns: dict[Instance, Column] = {}
        weights: dict[Instance, NDArray[np.float64]] = {}
        lists: dict[Instance, Members] = {}
        problems: list[Problem] = []
        nulls: list[str] = []
        newcomers, nested = Spellings(goal_symbols), None
        for key, raw in as_mapping(given).items():
            try:
                instance, attribute = self.subject(key)
            except CaseError as error:
                problems += error.problems
                continue
            try:
                if not attribute.parameters:
                    self._enter(instance, attribute, raw, newcomers, columns, weights)
                    if attribute.is_nullable and (raw is None or attribute.is_structured):
                        nulls += self._nulls(attribute, raw)
                    continue
                instance = self.respelt(instance, newcomers) if instance.arguments else instance
                if len(instance.arguments) == len(attribute.parameters):
                    self._enter(instance, attribute, raw, newcomers, columns, weights)
                    continue
                nested = nested or self._member_reader(newcomers, problems)
                entries = nested.entries(attribute, instance.arguments, raw)
            except CaseError as error:
                problems += error.at(str(instance)).problems
                continue
            for entry in entries:
                try:
                    if not entry.is_list:
                        self._enter(entry.instance, entry.attribute, entry.raw, newcomers, columns, weights)
                    elif entry.raw is not None and lists.setdefault(entry.instance, entry.raw) != entry.raw:
                        raise _given_twice()
                except CaseError as error:
                    problems += error.at(entry.place).problems
        if problems:
            raise CaseError.of(problems)
        if lists:
            parts = tuple([each for each in lists if each.arguments])
            case = self.with_lists(1, columns, weights, _joined(lists), parts)
        else:
            case = Batch(1, Shape(tuple(columns)), columns, weights)
        if twice := [name for name in nulls if Instance(name) in columns]:
            raise _given_twice().at(twice[0])
        return case._replace(shape=case.shape._replace(nulls=frozenset(nulls))) if nulls else case

    def _nulls(self, attribute: Attribute, raw: object) -> list[str]:
        if not attribute.is_structured:
            return [attribute.name]
        from whyso.tables.nested_values import parts_of

        return [part.name for part, value in parts_of(attribute, raw, self.knowledge) if value is None]

    def flattened(self, given: object) -> dict[str, object]:
        """The same case with an entry for each field of a member or of an input, in place of objects."""
        flat: dict[str, object] = {}
        problems: list[Problem] = []
        nested = self._member_reader(Spellings(), problems)
        for key, raw in as_mapping(given).items():
            raw = list(raw) if isinstance(raw, Iterator) else raw
            found = [(key, raw)]
            if is_sequence(raw) and any(fields_of(item) is not None for item in raw):
                try:
                    found = self._flat_entries(nested, key, raw)
                except CaseError as error:
                    problems += error.problems
            try:
                found = [pair for each in found for pair in self._flat_fields(*each)]
            except CaseError as error:
                problems += error.problems
            for name, value in found:
                if name in flat and flat[name] != value:
                    problems += _given_twice().at(name).problems
                flat[name] = value
        if problems:
            raise CaseError.of(problems)
        return flat

    def _flat_entries(self, nested: MemberReader, key: str, raw: object) -> list[tuple[str, object]]:
        instance, attribute = self.subject(key)
        if len(instance.arguments) == len(attribute.parameters):
            return [(key, raw)]
        try:
            entries = nested.entries(attribute, instance.arguments, raw)
        except CaseError as error:
            raise error.at(str(instance)) from None
        return [(str(e.instance), rows_of(e) if e.is_list and e.raw is not None else e.raw) for e in entries]

    def _flat_fields(self, key: str, raw: object) -> list[tuple[str, object]]:
        if not self._has_structures:
            return [(key, raw)]
        instance, attribute = self.subject(key)
        if not attribute.is_structured or (raw is None and attribute.is_nullable):
            return [(key, raw)]
        try:
            return [(str(instance._replace(name=f.name)), part) for f, part in self._leaves(attribute, raw)]
        except CaseError as error:
            raise error.at(key) from None

    @cached_property
    def _has_structures(self) -> bool:
        return any(attribute.is_structured for attribute in self.knowledge.attributes.values())

    def _leaves(self, attribute: Attribute, raw: object) -> Iterator[tuple[Attribute, object]]:
        from whyso.tables.nested_values import leaves

        return leaves(attribute, raw, self.knowledge)

    def _member_reader(self, newcomers: Spellings | None, problems: list[Problem]) -> MemberReader:
        return MemberReader(self.knowledge, partial(self.spelling, newcomers=newcomers), problems)

    def _enter(
        self,
        instance: Instance,
        attribute: Attribute,
        raw: object,
        newcomers: Spellings,
        columns: dict[Instance, Column],
        weights: dict[Instance, NDArray[np.float64]],
    ) -> None:
        column: Column | None
        declared = attribute.type
        if type(declared) is Number and type(raw) in (int, float) and instance not in columns:
            # The commonest entry needs none of the tests below.
            if (number := parse_value(raw, declared)) is not None:
                columns[instance] = Single(number)
            return
        if attribute.is_split:
            for field, part in self._leaves(attribute, raw):
                try:
                    self._enter(instance._replace(name=field.name), field, part, newcomers, columns, weights)
                except CaseError as error:
                    raise error.at(field.name.removeprefix(f"{attribute.name}.")) from None
            return
        if attribute.measure is CERTAINTY and (certainties := self.certainties(attribute, raw)) is not None:
            column = _weighted(instance, certainties, weights)
        elif declared.values and type(raw) in (str, bool):
            column = self._listed_value(instance.name, raw)
        elif isinstance(raw, Mapping) and not holds_records(attribute):
            column = _weighted(instance, self.weights(attribute, raw), weights)
        else:
            column = self._column(instance.name, raw, newcomers)
        if column is not None:
            earlier = columns.setdefault(instance, column)
            if earlier is not column and earlier.value_at(0) != column.value_at(0):
                raise _given_twice()

    def with_lists(
        self,
        size: int,
        columns: dict[Instance, Column],
        weights: Mapping[Instance, NDArray[np.float64]],
        lists: Mapping[str, Members],
        parts: tuple[Instance, ...] = (),
    ) -> Batch:
        for name, members in lists.items():
            self._reconcile(self.knowledge.attributes[name], members, columns, weights)
        kept = tuple((name, members) for name, members in lists.items() if self._is_closed(name))
        return Batch(size, Shape(tuple(columns), kept, parts), columns, weights)

    def extended(
        self,
        batch: Batch,
        columns: dict[Instance, Column],
        weights: Mapping[Instance, NDArray[np.float64]],
        lists: Mapping[str, Members],
    ) -> Batch:
        """The batch with these in place of its own, and the rest of its shape."""
        found = self.with_lists(batch.size, columns, weights, lists, batch.shape.parts)
        return found._replace(shape=found.shape._replace(nulls=batch.shape.nulls))

    def _is_closed(self, name: str) -> bool:
        """Under a measure, a list says more than its members do only if it was asked for as a whole."""
        attribute = self.knowledge.attributes[name]
        return attribute.measure is Measure.CERTAIN or bool(attribute.asking and attribute.asking.is_list)

    def _instance(self, key: object, may_be_part: bool = False) -> tuple[Instance, Attribute]:
        """A relation's bare name, which takes a list, has no arguments."""
        name, attributes = str(key), self.knowledge.attributes
        attribute = attributes.get(self.knowledge.names.respell(name.strip()))
        if attribute is not None and attribute.parameters and not attribute.starts:
            return Instance(attribute.name), attribute
        instance = self._read_instance(name, may_be_part=may_be_part)
        return instance, attributes[instance.name]

    def respelt(self, instance: Instance, newcomers: Spellings) -> Instance:
        return Instance(instance.name, tuple(self.spelling(value, newcomers) for value in instance.arguments))

    def spelling(self, value: Value, newcomers: Spellings | None) -> Value:
        """The knowledge's own spelling of a text, or else the one that this case used first."""
        if not isinstance(value, str):
            return value
        if newcomers is None or self.knowledge.symbols.matches(value):
            return self.knowledge.symbols.resolve(value)
        return newcomers.adopt(value)

    def _column(self, name: str, raw: object, newcomers: Spellings | None = None) -> Column | None:
        declared = self.knowledge.attributes[name].type
        value = parse_value(raw, declared)
        if value is None:
            return None
        if type(raw) is str and isinstance(declared, Number):
            check_currency(raw, self.knowledge.attributes[name].unit)
        if isinstance(declared, Listed):
            return Single.among(declared, value, entered(raw, declared))
        if isinstance(value, Compound):
            from whyso.tables.nested_values import respelt

            return Single(respelt(value, declared, partial(self.spelling, newcomers=newcomers)))
        is_word = isinstance(value, str) and not keeps_text(self.knowledge.attributes[name])
        return Single(self.spelling(value, newcomers) if is_word else value)

    def certainties(self, attribute: Attribute, raw: object) -> NDArray[np.float64] | None:
        if not takes_certainties(attribute):
            return None
        from whyso.tables.certainties import read_certainties

        return read_certainties(raw, attribute.type)

    def weights(self, attribute: Attribute, raw: Mapping[Any, object]) -> NDArray[np.float64]:
        """Soft evidence. A value that is left out has no weight."""
        values = attribute.type.values
        if attribute.measure is not Measure.CHANCE or not values:
            hint = "only a chance attribute that lists its values takes a weight for each"
            raise CaseError("it takes one value", hint=hint)
        weights = np.zeros(len(values))
        for key, weight in raw.items():
            value = _present(key, attribute.type)
            weights[values.index(value)] = cast(float, _present(0 if weight is None else weight, WEIGHT))
        if not weights.any():
            raise CaseError("all its weights are 0", hint="give some value a weight above 0")
        if len(raw) == 1 and weights.max() != 1:
            hint = f"weights count only against each other: give one for each of {listed(map(shown, values))}"
            raise CaseError("one weight alone says nothing", hint=hint)
        return weights

    def members(
        self, attribute: Attribute, raw: object, newcomers: Spellings | None, owner: tuple[Value, ...] = ()
    ) -> Members:
        """Those of a list that has only names, or of one owner's part of it."""
        problems: list[Problem] = []
        own, *inner = self._member_reader(newcomers, problems).entries(attribute, owner, raw)
        if problems:
            raise CaseError.of(problems)
        if inner:
            raise CaseError("its members cannot have fields here", hint="give only their names")
        return cast(Members, own.raw)

    def _reconcile(
        self,
        attribute: Attribute,
        members: Members,
        columns: dict[Instance, Column],
        weights: Mapping[Instance, Any],
    ) -> None:
        """A list must not contradict an entry; under chance, each member is evidence."""
        for member in members:
            if attribute.measure is Measure.CERTAIN and (attribute.name, member) not in columns:
                continue
            instance = Instance(attribute.name, member)
            if instance in weights or (
                instance in columns and (columns[instance].where(KNOWN) & ~columns[instance].data).any()
            ):
                cause = f"{instance} is in the list {attribute.name}, and is also given otherwise"
                raise CaseError(
                    cause, hint=f"drop that entry, or take {listed(map(written, member))} off the list"
                )
            if attribute.measure is not Measure.CERTAIN:
                columns[instance] = Column.of([True])


def keeps_text(attribute: Attribute) -> bool:
    """Whether a text stays as it was given. Otherwise it is spelt as the model spells the same letters."""
    return attribute.type == EXACT_TEXT or (attribute.type is ANY and attribute.is_nullable)


def holds_records(attribute: Attribute) -> bool:
    """Whether an object is a value for it, rather than a weight for each value."""
    return attribute.type is ANY or isinstance(attribute.type, Container)


def takes_certainties(attribute: Attribute) -> bool:
    return attribute.measure is CERTAINTY and bool(attribute.type.values)


def as_mapping(given: object) -> Mapping[str, Any]:
    fields = fields_of(given)
    if fields is None:
        hint = 'write it as {"name": value, ...}'
        raise CaseError(f"a case maps names to values, but this is a {type(given).__name__}", hint=hint)
    return fields


def _weighted(instance: Instance, row: NDArray[np.float64], weights: dict[Instance, Any]) -> Column:
    if (weights.setdefault(instance, row[None]) != row).any():
        raise _given_twice()
    return UNSTATED


def _given_twice() -> CaseError:
    return CaseError("it is given twice, with different values", hint="keep one of them")


def _joined(parts: Mapping[Instance, Members]) -> dict[str, Members]:
    """Each list, from the parts that were given for its owners."""
    lists: dict[str, list[tuple[Value, ...]]] = {}
    for (name, owner), members in parts.items():
        for size in range(len(owner)):
            if (name, owner[:size]) in parts:
                cause = f"{Instance(name, owner)} is given, and so is all of {Instance(name, owner[:size])}"
                raise CaseError(cause, hint="keep one of them")
        lists.setdefault(name, []).extend(members)
    return {name: tuple(members) for name, members in lists.items()}


def _present(raw: object, declared: Type) -> Value:
    value = parse_value(raw, declared)
    if value is None:
        raise CaseError("an entry is empty", hint="fill it in, or leave it out")
    return value
