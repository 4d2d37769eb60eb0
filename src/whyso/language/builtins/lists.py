"""Making lists and records, and taking them apart."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from whyso.language.builtins.comparisons import MAX, MIN
from whyso.language.builtins.entry import WHOLE, Builtin, Signature, aggregate
from whyso.language.errors import ErrorKind, Undefined
from whyso.language.functions import as_printed, equal
from whyso.language.types import (
    ANY,
    LIST,
    NUMBER,
    RECORD,
    TEXT,
    YES_NO,
    ListOf,
    ListValue,
    Number,
    RecordValue,
    Value,
    shown,
    written,
)
from whyso.language.types.base import cut
from whyso.language.types.order import sort_key


def _wrong_type(value: Value, wanted: str) -> Undefined:
    return Undefined(f"{cut(written(value))} is not {wanted}", "", ErrorKind.WRONG_TYPE, (value,))


def items_of(value: Value) -> tuple[Value | None, ...]:
    if not isinstance(value, ListValue):
        raise _wrong_type(value, "a list")
    return value.items


def _field(record: Value, name: str) -> Value | None:
    if not isinstance(record, RecordValue):
        raise _wrong_type(record, "a record")
    return record.fields.get(name)


def index_of(position: Value, length: int) -> int | None:
    """Positions count from 1, or from -1 at the end. None if there is no such item."""
    position = as_printed(position)
    if type(position) is not int:
        raise _wrong_type(position, "a whole number")
    return position - (position > 0) if 0 < abs(position) <= length else None


def _item(whole: Value, position: Value) -> Value | None:
    items = items_of(whole)
    index = index_of(position, len(items))
    return None if index is None else items[index]


def _is_in(value: Value, whole: Value, keeps_case: bool = False) -> bool:
    if isinstance(value, str) and not keeps_case:
        word = value.casefold()
        return any(isinstance(item, str) and item.casefold() == word for item in items_of(whole))
    return any(item is not None and equal(value, item) for item in items_of(whole))


def _listed(whole: Value) -> str:
    *leading, last = [shown(item) for item in items_of(whole) if item is not None] or [""]
    return f"{', '.join(leading)} and {last}" if leading else last


def _concatenated(lists: Value) -> Value:
    return ListValue(item for each in items_of(lists) if each is not None for item in items_of(each))


def _end(name: str, like: Builtin, pick: Any) -> Builtin:
    """`min` or `max` in the order of `sort_key`, so that any two values compare."""

    def meaning(*values: Value) -> Any:
        return like.meaning(*values) if all(map(NUMBER.admits, values)) else pick(values, key=sort_key)

    step = Builtin(
        name,
        like.signature._replace(usage=""),
        meaning,
        kernel=like.kernel,
        formula=like.formula,
        is_associative=True,
    )
    return aggregate(name, step)


class Sorting(Builtin):
    """Its operands are each member's item and then its keys. One whose item has no value is left out."""

    descending: tuple[bool, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return sorting, (self.descending,)


@lru_cache(maxsize=256)
def sorting(descending: tuple[bool, ...]) -> Sorting:
    """The function behind `list(... by ...)`, for keys with these directions."""
    width = 1 + len(descending)

    def meaning(*operands: Value | None) -> Value:
        members = [operands[at : at + width] for at in range(0, len(operands), width)]
        members = [member for member in members if member[0] is not None]
        for place in range(width - 1, 0, -1):
            keyed = [(sort_key(key), member) for member in members if (key := member[place]) is not None]
            keyed.sort(key=lambda pair: pair[0], reverse=descending[place - 1])
            members = [member for _, member in keyed] + [m for m in members if m[place] is None]
        return ListValue(member[0] for member in members)

    made = Sorting(
        "list", Signature((ANY,), LIST, optional=1, repeats=True), meaning, sees_lacking=True, is_total=True
    )
    object.__setattr__(made, "descending", descending)
    return made


ENTRIES = (
    Builtin(
        "[]",
        Signature((ANY,), LIST, optional=1, repeats=True),
        lambda *items: ListValue(items),
        sees_lacking=True,
        is_total=True,
    ),
    # Each name is followed by its value.
    Builtin(
        "{}",
        Signature((TEXT, ANY), RECORD, optional=2, repeats=True),
        lambda *parts: RecordValue(zip(parts[::2], parts[1::2], strict=True)),
        sees_lacking=True,
        is_total=True,
    ),
    Builtin(".", Signature((RECORD, TEXT), ANY), _field, may_lack=True),
    Builtin("item", Signature((LIST, WHOLE), ANY, "item(list, position)"), _item, may_lack=True),
    Builtin(
        "length",
        Signature((ANY,), Number(whole=True, low=0), "length(text), or length(list)"),
        lambda value: len(value if isinstance(value, str) else items_of(value)),
    ),
    Builtin("in list", Signature((ANY, LIST, YES_NO), YES_NO, optional=1), _is_in, is_comparison=True),
    Builtin("listed", Signature((LIST,), TEXT, "listed(list)"), _listed, is_total=True),
    Builtin("concatenated", Signature((ListOf(LIST),), LIST, "concatenated(list_of_lists)"), _concatenated),
    _end("earliest", MIN, min),
    _end("latest", MAX, max),
)
