"""Finds the values and rows that a case gives for someone who is on no list, and that nothing could read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np

from whyso.language.checks.problems import MOST_PROBLEMS
from whyso.language.dependencies import DependencyGraph
from whyso.language.errors import CaseError, Problem, listed, suggestion
from whyso.language.expressions import Expression
from whyso.language.list_members import ListedReads
from whyso.language.model import Attribute, Goal, Measure, Place
from whyso.language.types import Value, shown
from whyso.language.values import Instance
from whyso.tables.batch import Batch, Members
from whyso.tables.columns import Mask

Lists: TypeAlias = Mapping[str, Members]


class Stray(NamedTuple):
    entry: Instance
    """The input, or the list that has the row."""
    rows: Mask
    """The rows of the batch that give it a value."""
    individual: Value
    lists: Sequence[str]
    members: Sequence[Members]
    """The members of each of those lists."""
    row: tuple[Value, ...] = ()
    """The row of a list, if that is what is given."""

    @property
    def problem(self) -> Problem:
        name, lists = shown(self.individual), self.lists
        where = f"not on the list {lists[0]}" if len(lists) == 1 else f"on none of the lists {listed(lists)}"
        everyone = (value for members in self.members for member in members for value in member)
        near = suggestion(name, [value for value in everyone if isinstance(value, str)])
        given, kind = (Instance(self.entry.name, self.row), "row") if self.row else (self.entry, "value")
        hint = f"add {name} to {' or '.join(lists)}, or leave this {kind} out"
        return Problem(
            f"{given} is given, but {name} is {where}, so it would be ignored",
            hint=f"{near} Otherwise {hint}" if near else hint,
        )


class Strays:
    def __init__(self, dependencies: DependencyGraph) -> None:
        self._knowledge = dependencies.knowledge
        self._reads = lru_cache(maxsize=64)(partial(ListedReads, dependencies))

    def refuse(self, case: Batch, goals: Sequence[Goal], spared: Collection[str] = ()) -> None:
        """`spared` names further individuals that may have values, in lower case."""
        _refuse(stray for stray in self.find(case, goals) if shown(stray.individual).casefold() not in spared)

    def refuse_rows(self, case: Batch, goals: Sequence[Goal], lists: Collection[str]) -> None:
        """Refuse only the stray rows of some lists."""
        _refuse(stray for stray in self.find(case, goals) if stray.row and stray.entry.name in lists)

    def find(self, batch: Batch, goals: Sequence[Goal]) -> Iterator[Stray]:
        lists = dict(batch.shape.lists)
        if not lists or self._knowledge.logic:
            return
        expressions = tuple(goal.expression for goal in goals)
        dependent = self._dependent_columns(lists, expressions)
        named = {
            value
            for name, members in lists.items()
            for member in members
            for position, value in enumerate(member)
            if (name, position) not in dependent
        }
        stated = []
        for entry in batch.shape.stated:
            if not named.issuperset(entry.arguments) and (rows := batch.given(entry)).any():
                stated.append((entry, rows))
        # An entry such as `member(cy)` or `child(cy)` may bring the individual in.
        brought_in: dict[Value, list[Mask]] = {}
        for entry, rows in stated:
            for individual in () if self._is_plain_input(entry) else entry.arguments:
                brought_in.setdefault(individual, []).append(rows)
        if not (stated or dependent):
            return
        reads = self._reads(frozenset(lists), expressions)
        suspects = chain(
            _unlisted_rows(lists, dependent, named), self._unlisted_values(lists, stated, reads, named)
        )
        reported = set()
        for stray in suspects:
            key, individual = (stray.entry, stray.row), stray.individual
            if key in reported or individual in reads.constants or individual in self._in_facts:
                continue
            rows = stray.rows
            for bringing in brought_in.get(individual, ()):
                rows = rows & ~bringing
            if rows.any():
                reported.add(key)
                yield stray._replace(rows=rows)

    def _unlisted_values(
        self, lists: Lists, stated: Iterable[tuple[Instance, Mask]], reads: ListedReads, named: set[Value]
    ) -> Iterator[Stray]:
        on_list = cache(lambda name: {value for member in lists[name] for value in member})
        for entry, rows in stated:
            for position, individual in enumerate(entry.arguments if self._is_plain_input(entry) else ()):
                names = [] if individual in named else reads.lists_for((entry.name, position))
                if names and not any(individual in on_list(name) for name in names):
                    yield Stray(entry, rows, individual, names, [lists[name] for name in names])

    def _dependent_columns(self, lists: Lists, goals: tuple[Expression, ...]) -> dict[Place, list[str]]:
        """The columns of lists that are read only for the members of earlier lists, with those lists.

        An earlier list counts if its one parameter has the same name as the column.
        """
        found: dict[Place, list[str]] = {}
        earlier: dict[str, frozenset[str]] = {}
        for attribute in (each for each in self._lists if each.name in lists):
            for position, parameter in enumerate(attribute.parameters):
                place = attribute.name, position
                if parameter in earlier and (
                    names := self._reads(earlier[parameter], goals).lists_for(place)
                ):
                    found[place] = names
            if len(attribute.parameters) == 1 and (attribute.name, 0) not in found:
                (parameter,) = attribute.parameters
                earlier[parameter] = earlier.get(parameter, frozenset()) | {attribute.name}
        return found

    @cached_property
    def _lists(self) -> list[Attribute]:
        """In the order in which they are declared."""
        return [each for each in self._knowledge.attributes.values() if each.asking and each.asking.is_list]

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


def _refuse(strays: Iterable[Stray]) -> None:
    if found := list(islice(strays, MOST_PROBLEMS)):
        raise CaseError.of(stray.problem for stray in found)


def _unlisted_rows(lists: Lists, dependent: Mapping[Place, list[str]], named: set[Value]) -> Iterator[Stray]:
    """The rows of lists that are about someone who is on none of the earlier lists.

    A list with one column, such as `banned(Person)`, may rightly name non-members. A name there is a stray
    only if it differs just in its accents from that of a member whom the list leaves out.
    """
    everywhere = np.ones(1, np.bool_)
    for (name, position), names in dependent.items():
        members = [lists[each] for each in names]
        rows = [row for row in lists[name] if row[position] not in named]
        if rows and len(rows[0]) == 1:
            left_off = {_unaccented(value) for (value,) in set(chain(*members)).difference(lists[name])}
            rows = [row for row in rows if _unaccented(row[0]) in left_off]
        for row in rows:
            yield Stray(Instance(name), everywhere, row[position], names, members, row)


def _unaccented(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", value)).casefold()
