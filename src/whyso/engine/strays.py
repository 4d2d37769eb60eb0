"""Finds the values that a case gives for someone who is on no list, and that nothing could read."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from whyso.language.checks.problems import MOST_PROBLEMS
from whyso.language.dependencies import DependencyGraph
from whyso.language.errors import CaseError, Problem, listed, suggestion
from whyso.language.list_members import ListedReads
from whyso.language.model import Goal, Measure
from whyso.language.types import Value, shown
from whyso.language.values import Instance
from whyso.tables.batch import Batch, Members
from whyso.tables.columns import Mask


class Stray(NamedTuple):
    entry: Instance
    rows: Mask
    """The rows of the batch that give it a value."""
    individual: Value
    lists: Sequence[str]
    members: Sequence[Members]
    """The members of each of those lists."""

    @property
    def problem(self) -> Problem:
        name, lists = shown(self.individual), self.lists
        where = f"not on the list {lists[0]}" if len(lists) == 1 else f"on none of the lists {listed(lists)}"
        everyone = (value for members in self.members for member in members for value in member)
        near = suggestion(name, [value for value in everyone if isinstance(value, str)])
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
            raise CaseError.of(stray.problem for stray in found[:MOST_PROBLEMS])

    def find(self, batch: Batch, goals: Sequence[Goal]) -> Iterator[Stray]:
        lists = dict(batch.shape.lists)
        if not lists or self._knowledge.logic:
            return
        named = {value for members in lists.values() for member in members for value in member}
        suspects = []
        for entry in batch.shape.stated:
            if not named.issuperset(entry.arguments) and (rows := batch.given(entry)).any():
                suspects.append((entry, rows))
        # An entry such as `member(cy)` or `child(cy)` may bring the individual in.
        brought_in: dict[Value, list[Mask]] = {}
        for entry, rows in suspects:
            for individual in () if self._is_plain_input(entry) else entry.arguments:
                brought_in.setdefault(individual, []).append(rows)
        for entry, rows in suspects:
            for position, individual in enumerate(entry.arguments if self._is_plain_input(entry) else ()):
                if individual in named:
                    continue
                reads = self._reads(frozenset(lists), tuple(goal.expression for goal in goals))
                names = reads.lists_for((entry.name, position))
                if not names or individual in reads.constants or individual in self._in_facts:
                    continue
                for stated in brought_in.get(individual, ()):
                    rows = rows & ~stated
                if rows.any():
                    yield Stray(entry, rows, individual, names, [lists[name] for name in names])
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
