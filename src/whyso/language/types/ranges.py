"""Values that name ranges, such as `<= 20`, `> 20 and <= 35` and `> 35`, which a number or date selects."""

from __future__ import annotations

from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from whyso.language.types.any_value import type_of_value
from whyso.language.types.base import Type, Value
from whyso.language.types.notation import plain_number


class Ranges(NamedTuple):
    names: tuple[Value, ...]
    limits: tuple[Any, ...]
    """The highest member of each range but the last."""

    @property
    def members(self) -> Type:
        return type_of_value(self.limits[0])

    def holding(self, member: Value) -> Value:
        return self.names[sum(self.members.less(limit, member) for limit in self.limits)]


def range_names(limits: list[str]) -> tuple[str, ...]:
    sides = zip(
        ["", *(f"> {each}" for each in limits)], [*(f"<= {each}" for each in limits), ""], strict=True
    )
    return tuple(" and ".join(filter(None, side)) or "any" for side in sides)


def ranges_named(names: tuple[Value, ...]) -> Ranges | None:
    """None unless the names are of rising ranges that leave nothing out."""
    if not (names and str(names[0]).startswith("<= ")):
        return None
    spelt = [str(name).rpartition("<= ")[2] for name in names[:-1]]
    if range_names(spelt) != names:
        return None
    limits: tuple[Any, ...] = tuple(map(plain_number, spelt))
    if None in limits:
        try:
            limits = tuple(map(date.fromisoformat, spelt))
        except ValueError:
            return None
    return Ranges(names, limits) if all(a < b for a, b in pairwise(limits)) else None
