"""The types of lists and of records."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from whyso.language.errors import CaseError
from whyso.language.types.any_value import ANY, TYPES, shown, type_of_value, written, written_alone
from whyso.language.types.base import Type, Value, cut
from whyso.language.types.compound import Compound, ListValue, RecordValue
from whyso.language.types.notation import Reading
from whyso.language.types.text import WORD

NO_VALUE_TEXT = "no value"


class Container(Type):
    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        """`tables.cells` has read the items by their own types."""
        if not self.admits(value):
            raise CaseError(f"{cut(written(value))} is not {self.description}", hint=f"give {self.expects}")
        return value

    def equal(self, a: Any, b: Any) -> bool:
        """Item by item. Two that have no value are alike."""
        if len(a.items) != len(b.items) or set(a.names) != set(b.names):
            return False
        others = [b.fields[name] for name in a.names] if a.names else b.items
        return all(
            x is y or ((base := type_of_value(x)) is type_of_value(y) and base.equal(x, y))
            for x, y in zip(a.items, others, strict=True)
        )

    def show(self, value: Compound) -> str:
        return text_of(value, shown)

    def write(self, value: Compound) -> str:
        return text_of(value, written_alone)

    def to_json(self, value: Compound) -> Any:
        return value.to_python(lambda item: type_of_value(item).to_json(item))

    def to_entry(self, value: Compound) -> Any:
        return value.to_python(lambda item: type_of_value(item).to_entry(item))


class ListOf(Container):
    name = "list of"
    item: Type

    def __new__(cls, item: Type = ANY) -> ListOf:
        return cls._with(item=item)

    @property
    def base(self) -> Type:
        return LIST

    @property
    def is_restricted(self) -> bool:
        return self.item.is_restricted

    def admits(self, value: Value) -> bool:
        return isinstance(value, ListValue) and all(_fits(item, self.item) for item in value.items)

    @property
    def typical(self) -> Value:
        return ListValue([self.item.typical] * 2)

    def __str__(self) -> str:
        return f"list of {self.item}"

    @property
    def description(self) -> str:
        return "a list" if self.item is ANY else f"a {cut(str(self))}"

    @property
    def expects(self) -> str:
        if isinstance(self.item, Container):
            return f"a {self}, as a JSON array"
        each = "" if self.item is ANY else f" of {self.item.expects}"
        return f"a list{each}, with commas between the items, or [] for none"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "array", "items": _or_null(self.item)}


class Record(Container):
    """With no fields, it is the type of any record."""

    name = "record"
    pairs: tuple[tuple[str, Type], ...]

    def __new__(cls, pairs: Iterable[tuple[str, Type]] = ()) -> Record:
        return cls._with(pairs=tuple(pairs))

    @cached_property
    def fields(self) -> Mapping[str, Type]:
        return dict(self.pairs)

    @property
    def base(self) -> Type:
        return RECORD

    @cached_property
    def is_restricted(self) -> bool:
        return any(field.is_restricted for field in self.fields.values())

    def admits(self, value: Value) -> bool:
        return isinstance(value, RecordValue) and all(
            _fits(value.fields.get(name), field) for name, field in self.pairs
        )

    @property
    def typical(self) -> Value:
        return RecordValue((name, field.typical) for name, field in self.pairs)

    def __str__(self) -> str:
        return "{" + ", ".join(f"{field_name(name)}: {field}" for name, field in self.pairs) + "}"

    @property
    def description(self) -> str:
        return "a record"

    @property
    def expects(self) -> str:
        return f"a JSON object with the fields {self}" if self.pairs else "a JSON object"

    def json_schema(self) -> dict[str, Any]:
        if not self.pairs:
            return {"type": "object"}
        properties = {name: _or_null(field) for name, field in self.pairs}
        return {"type": "object", "properties": properties, "additionalProperties": False}


LIST, RECORD = ListOf(), Record()
TYPES.update({ListValue: LIST, RecordValue: RECORD})


def common_type(types: Sequence[Type]) -> Type:
    """The narrowest that admits the values of all."""
    if not types or any(each.base is not types[0].base for each in types):
        return ANY
    if all(each == types[0] for each in types):
        return types[0]
    if types[0].base is LIST:
        return ListOf(common_type([each.item for each in types if isinstance(each, ListOf)]))
    records = [each.fields for each in types if isinstance(each, Record)]
    if records and all(records):
        names = dict.fromkeys(name for fields in records for name in fields)
        return Record((name, common_type([f[name] for f in records if name in f])) for name in names)
    return types[0].base


def field_name(name: str) -> str:
    """As it is written in a `.kb` file."""
    return name if WORD.fullmatch(name) else f"`{name}`"


def _fits(item: Value | None, declared: Type) -> bool:
    return item is None or declared.admits(item)


def _or_null(declared: Type) -> dict[str, Any]:
    return {"anyOf": [declared.json_schema(), {"type": "null"}]}


def text_of(value: Compound, item_text: Callable[[Value], str]) -> str:
    texts = [NO_VALUE_TEXT if item is None else item_text(item) for item in value.items]
    if isinstance(value, ListValue):
        return f"[{', '.join(texts)}]"
    return "{" + ", ".join(f"{field_name(n)}: {t}" for n, t in zip(value.names, texts, strict=True)) + "}"
