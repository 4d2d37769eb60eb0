"""Values that name ranges, such as `<= 20`, `> 20 and <= 35` and `> 35`, which a number or date selects."""

from __future__ import annotations

from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from whyso.language.functions import less
from whyso.language.values import DATE, NUMBER, Type, Value
from whyso.tables.notation import plain_number


class Ranges(NamedTuple):
    names: tuple[Value, ...]
    limits: tuple[Any, ...]
    """The highest member of each range but the last."""

    @property
    def members(self) -> Type:
        return DATE if isinstance(self.limits[0], date) else NUMBER

    def holding(self, member: Value) -> Value:
        return self.names[sum(less(limit, member) for limit in self.limits)]


def range_names(limits: list[str]) -> tuple[str, ...]:
    sides = zip(
        ["", *(f"> {each}" for each in limits)], [*(f"<= {each}" for each in limits), ""], strict=True
    )
    return tuple(" and ".join(filter(None, side)) or "any" for side in sides)


def ranges_of(type: Type) -> Ranges | None:
    """None unless the values are rising ranges that leave nothing out."""
    first = type.values[0] if type.values else None
    return _ranges(type.values) if isinstance(first, str) and first.startswith("<= ") else None


@lru_cache(maxsize=1024)
def _ranges(names: tuple[Value, ...]) -> Ranges | None:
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
