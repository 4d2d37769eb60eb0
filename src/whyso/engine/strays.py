"""Finds the values that a case gives for someone who is on no list, and that nothing could read."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from whyso.language.dependencies import DependencyGraph
from whyso.language.errors import CaseError, Problem, listed, suggestion
from whyso.language.list_members import ListedReads
from whyso.language.model import Goal, Measure
from whyso.language.types import Value, shown
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import Mask


class Stray(NamedTuple):
    entry: Instance
    rows: Mask
    """The rows of the batch that give it a value."""
    individual: Value
    lists: Sequence[str]
    members: Sequence[Value]
    """Everyone on those lists."""

    @property
    def problem(self) -> Problem:
        name, lists = shown(self.individual), self.lists
        where = f"not on the list {lists[0]}" if len(lists) == 1 else f"on none of the lists {listed(lists)}"
        near = suggestion(name, [member for member in self.members if isinstance(member, str)])
        hint = f"add {name} to {' or '.join(lists)}, or leave this value out"
        return Problem(
            f"{self.entry} is given, but {name} is {where}, so it would be ignored",
            hint=f"{near} Otherwise {hint}" if near else hint,
        )


class Strays:
    def __init__(self, dependencies: DependencyGraph) -> None:
        self._knowledge = dependencies.knowledge
        self._reads = lru_cache(maxsize=64)(partial(ListedReads, dependencies))

    def refuse(self, case: Batch, goals: Sequence[Goal], spared: Collection[str] = ()) -> None:
        """`spared` names further individuals that may have values, in lower case."""
        found = [s for s in self.find(case, goals) if shown(s.individual).casefold() not in spared]
        if found:
            raise CaseError.of(stray.problem for stray in found)

    def find(self, batch: Batch, goals: Sequence[Goal]) -> Iterator[Stray]:
        lists = dict(batch.shape.lists)
        if not lists or self._knowledge.logic:
            return
        named = {value for members in lists.values() for member in members for value in member}
        suspects = []
        for entry in batch.shape.stated:
            if not named.issuperset(entry.arguments) and (rows := batch.given(entry)).any():
                suspects.append((entry, rows))
        for entry, rows in suspects:
            for position, individual in enumerate(entry.arguments if self._is_plain_input(entry) else ()):
                if individual in named:
                    continue
                reads = self._reads(frozenset(lists), tuple(goal.expression for goal in goals))
                names = reads.lists_for((entry.name, position))
                if not names or individual in reads.constants or individual in self._in_facts:
                    continue
                # An entry such as `member(cy)` or `child(cy)` may bring the individual in.
                for other, stated in suspects:
                    if individual in other.arguments and not self._is_plain_input(other):
                        rows = rows & ~stated
                if rows.any():
                    members = [value for name in names for member in lists[name] for value in member]
                    yield Stray(entry, rows, individual, names, members)
                    break

    def _is_plain_input(self, entry: Instance) -> bool:
        attribute = self._knowledge.attributes[entry.name]
        is_input = attribute.asking is not None and not attribute.asking.is_list
        return is_input and attribute.measure is not Measure.CHANCE

    @cached_property
    def _in_facts(self) -> set[Value]:
        found: set[Value] = set()
        for attribute in self._knowledge.attributes.values():
            found.update(*attribute.facts)
            found.update(fact.value for fact in attribute.facts.values() if isinstance(fact.value, str))
        return found
