"""Facts and examples of a relation, from a table and perhaps a model."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from itertools import filterfalse, product
from random import Random
from typing import TypeAlias

from whyso import formats
from whyso.language.errors import CaseError, listed, suggestion
from whyso.language.graphs import reachable
from whyso.language.limits import Limits
from whyso.language.types import ANY, YES_NO, Value, shown
from whyso.language.types.yes_no import TRUTHS
from whyso.language.values import Instance
from whyso.learn.features import Feature
from whyso.learn.relational.world import SAME, Members, Relation
from whyso.learn.training_table import TableOptions, TrainingTable
from whyso.tables.readers.grid import folded

Statement: TypeAlias = tuple[Instance, bool, str]
"""A fact, whether it holds, and where it is said."""

RELATION_HEADINGS = ("relation", "predicate", "fact")
TRUTH_HEADINGS = ("holds", "label", "truth", "true", "positive", "example", "class")
SIGNS = (
    TRUTHS | dict.fromkeys(("+", "pos", "positive"), True) | dict.fromkeys(("-", "neg", "negative"), False)
)
LAYOUTS = (
    'give each fact a row, with its name under "relation" and then its arguments;'
    " or give each relation a column of yes and no, beside the columns of its arguments"
)
MOST_ARGUMENTS = 4
MOST_CONSTANTS = 12


class Facts:
    def __init__(self, statements: Sequence[Statement], target: str, wanted: Sequence[str] | None) -> None:
        self.individuals: list[Value] = []
        self._is_held: Callable[[Members], bool] | None = None
        tables = self._tabulated(statements)
        self.target = _named(target, tables)
        kept = tables if wanted is None else {_named(name, tables) for name in wanted}
        examples = tables.pop(self.target)
        self.positives = {members for members, holds in examples.items() if holds}
        self.negatives = examples.keys() - self.positives
        """If there are none, whatever is not a positive example is a negative one."""
        if not self.positives:
            raise CaseError(f"there is no example in which {self.target} holds", hint="add some")
        self.arity = len(next(iter(examples)))
        background = {
            name: {members for members, holds in table.items() if holds}
            for name, table in tables.items()
            if name in kept and any(table.values())
        }
        if not background:
            hint = "add facts of other relations to the table, or name a file of them with --model"
            raise CaseError(f"there are no facts to define {self.target} by", hint=hint)
        self._sort(background | {self.target: set(examples)})
        size = len(self.individuals)
        same: set[Members] = {(each, each) for each in range(size)}
        every = background | {self.target: self.positives, SAME: same}
        self.world = {name: Relation(each, len(min(each)), size) for name, each in every.items()}

    def _tabulated(self, statements: Sequence[Statement]) -> dict[str, dict[Members, bool]]:
        numbers: dict[str, int] = {}
        spellings: dict[str, str] = {}
        tables: dict[str, dict[Members, bool]] = {}
        for instance, holds, place in statements:
            for value in instance.arguments:
                if numbers.setdefault(shown(value).casefold(), len(numbers)) == len(self.individuals):
                    self.individuals.append(value)
            members = tuple(numbers[shown(value).casefold()] for value in instance.arguments)
            table = tables.setdefault(spellings.setdefault(folded(instance.name), instance.name), {})
            usual = len(next(iter(table), members))
            if len(members) != usual:
                cause = (
                    f"{instance} does not have {usual} arguments, as the earlier facts of {instance.name} do"
                )
                raise CaseError(cause, hint="fill in or empty a cell").at(place)
            if not 0 < usual <= MOST_ARGUMENTS:
                cause = f"{instance} must have from 1 to {MOST_ARGUMENTS} arguments"
                raise CaseError(cause, hint=LAYOUTS).at(place)
            if table.setdefault(members, holds) != holds:
                raise CaseError(f"{instance} is said both to hold and not to", hint="keep one").at(place)
        return tables

    def _sort(self, tables: Mapping[str, set[Members]]) -> None:
        """Places that share an individual are of one sort. A sort with few members also gives constants."""
        found = {
            (name, place): set(column)
            for name, table in tables.items()
            for place, column in enumerate(zip(*table, strict=True))
        }
        sort_of: dict[tuple[str, int], int] = {}
        self._members: dict[int, list[int]] = {}
        for sort, start in enumerate(found):
            if start not in sort_of:
                alike = reachable([start], lambda a: [b for b in found if not found[a].isdisjoint(found[b])])
                sort_of |= dict.fromkeys(alike, sort)
                self._members[sort] = sorted({each for place in alike for each in found[place]})
        self.sorts = {name: [sort_of[key] for key in found if key[0] == name] for name in tables}
        # Rules that name whom the examples are about would hold for nobody else.
        subjects = {*self.sorts[self.target], *(sorts[0] for sorts in self.sorts.values())}
        self.constants = {
            sort: members
            for sort, members in self._members.items()
            if sort not in subjects and len(members) <= MOST_CONSTANTS
        }

    def without(self, is_held: Callable[[Members], bool]) -> Facts:
        """The same facts, where nothing is known of the target's instances that are held out."""
        rest = copy(self)
        rest._is_held, rest.positives = is_held, set(filterfalse(is_held, self.positives))
        rest.world = self.world | {self.target: Relation(rest.positives, self.arity, len(self.individuals))}
        return rest

    def negatives_in(self, found: set[Members]) -> set[Members]:
        return self._shown(found & self.negatives if self.negatives else found - self.positives)

    def _shown(self, examples: set[Members]) -> set[Members]:
        return set(filterfalse(self._is_held, examples)) if self._is_held else examples

    def some_negatives(self, number: int, random: Random) -> list[Members]:
        ranges = [self._members[sort] for sort in self.sorts[self.target]]
        pool = self.negatives
        if not pool and math.prod(map(len, ranges)) <= 10 * number:
            pool = set(product(*ranges)) - self.positives
        elif not pool:
            pool = {tuple(map(random.choice, ranges)) for _ in range(10 * number)} - self.positives
        pool = self._shown(pool)
        return random.sample(sorted(pool), min(2 * number, len(pool)))


def read_facts(
    table: object, target: str | None, model: str | os.PathLike[str] | None, options: TableOptions
) -> tuple[Facts, TrainingTable]:
    """The facts, and their table."""
    source = TrainingTable(table, [], {**options, "features": None})
    read = source.read(dict.fromkeys(source.headings, ANY))
    columns = dict(zip(source.headings, read, strict=True))
    naming = next(filter(None, map(source.find, RELATION_HEADINGS)), None)
    if naming:
        statements = list(_by_row(source, columns, naming))
    else:
        statements = list(_by_column(source, columns, target))
    if target is None:
        names = dict.fromkeys(instance.name for instance, _, _ in statements)
        denied = dict.fromkeys(instance.name for instance, holds, _ in statements if not holds)
        if len(denied or names) != 1:
            hint = f"name it with --target (target= in Python): one of {listed(names)}"
            raise CaseError("cannot tell which relation to define", hint=hint)
        (target,) = denied or names
    if model is not None:
        statements += _stated(model, options.get("limits", Limits()))
    return Facts(statements, target, options.get("features")), source


def _by_row(source: TrainingTable, columns: dict[str, Feature], naming: str) -> Iterator[Statement]:
    names = columns.pop(naming).cells()
    judging = next(filter(None, map(source.find, TRUTH_HEADINGS)), None)
    judging = judging or next((h for h, column in columns.items() if column.type == YES_NO), None)
    truths = _truths(source, judging, columns.pop(judging)) if judging else [None] * len(names)
    for row, (name, holds, *cells) in enumerate(
        zip(names, truths, *map(Feature.cells, columns.values()), strict=True)
    ):
        arguments = tuple(cell for cell in cells if cell is not None)
        if name is None or None in cells[: len(arguments)]:
            raise CaseError("a fact has an empty cell", hint="only its last arguments may be left out").at(
                source.place(row)
            )
        yield Instance(shown(name), arguments), holds is not False, source.place(row)


def _by_column(source: TrainingTable, columns: dict[str, Feature], target: str | None) -> Iterator[Statement]:
    """With no column for the target, each row is an example in which it holds."""
    sought = source.find(target) if target else None
    relations = [h for h, column in columns.items() if _is_judgement(h, column) or h == sought]
    if not relations and not target:
        raise CaseError(f"cannot tell which relation {source.name} is about", hint=LAYOUTS)
    truths = {columns[h].name: _truths(source, h, columns.pop(h)) for h in relations}
    if target and not sought and len(truths) == 1 and folded(*truths) in TRUTH_HEADINGS:
        truths = {target: truths.popitem()[1]}
    for row, cells in enumerate(zip(*map(Feature.cells, columns.values()), strict=True)):
        arguments = tuple(cell for cell in cells if cell is not None)
        if len(arguments) < len(cells):
            raise CaseError("an argument is empty", hint="fill it in, or drop the row").at(source.place(row))
        said = {name: column[row] for name, column in truths.items()} or {target or "": True}
        for name, holds in said.items():
            if holds is not None:
                yield Instance(name, arguments), holds, source.place(row)


def _is_judgement(heading: str, column: Feature) -> bool:
    is_binary = column.is_measured and set(column.levels.tolist()) <= {0, 1}
    return column.type == YES_NO or is_binary or folded(heading) in TRUTH_HEADINGS


def _truths(source: TrainingTable, heading: str, column: Feature) -> list[bool | None]:
    cells = column.cells()
    for row, cell in enumerate(cells):
        if cell is not None and shown(cell).lower() not in SIGNS:
            error = CaseError(f'"{shown(cell)}" is not yes or no', hint=LAYOUTS)
            raise error.at(source.place(row, heading))
    return [None if cell is None else SIGNS[shown(cell).lower()] for cell in cells]


def _stated(model: str | os.PathLike[str], limits: Limits) -> Iterator[Statement]:
    for name, attribute in formats.read(model, limits).attributes.items():
        if attribute.parameters and attribute.type is YES_NO:
            for arguments, fact in attribute.facts.items():
                yield Instance(name, arguments), bool(fact.value), fact.place


def _named(name: str, tables: Mapping[str, object]) -> str:
    for each in tables:
        if folded(each) == folded(name):
            return each
    hint = suggestion(name, tables) or f"the relations are {listed(tables)}"
    raise CaseError(f'there is no relation "{name}"', hint=hint)
