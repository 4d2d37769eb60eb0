"""The facts of one attribute, arranged for a look-up by keys that come from the case."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from whyso.language.model import Fact
from whyso.language.types import Value

if TYPE_CHECKING:
    from whyso.ground.row_index import RowIndex


class FactTable:
    def __init__(self, facts: Mapping[tuple[Value, ...], Fact]) -> None:
        self.by_key = facts

    @cached_property
    def constants(self) -> list[Value]:
        """The value of each outcome."""
        return [fact.value for fact in self.by_key.values()]

    @cached_property
    def index(self) -> RowIndex:
        """Each fact is a row whose cells admit one value."""
        import numpy as np

        from whyso.ground.row_index import ANY_CELL, Axis, RowIndex, kind_of

        axes, cells = [], []
        for keys in zip(*self.by_key, strict=True):
            kinds = set(map(kind_of, keys))
            axes.append(Axis(kinds.pop() if len(kinds) == 1 else "label", keys))
            cells.append(list(map(axes[-1].class_of, keys)))
        # A cell has the number of its class, which is never 0.
        edges = [ANY_CELL, *((at, at + 1) for at in range(1, max(axis.size for axis in axes)))]
        return RowIndex(axes, edges, np.array(cells).T, np.arange(len(self.by_key)))
