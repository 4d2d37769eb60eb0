"""Gives one case the shape that it shares with others: slots for its names, and an order for its members."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from typing import Any

from whyso.ground.program import Program
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.tables.batch import Batch, Shape
from whyso.tables.single import Single
from whyso.tables.slots import Slot, slot

# Longer lists seldom come twice with the same entries, in any order.
MOST_SORTED = 32


def with_slots(
    case: Batch, program: Program, named: Collection[str], variables: Collection[str], has_instances: bool
) -> Batch:
    """The case with a slot for each name that is not known to the model or `named` by the goals.

    - A name that is spelt like one of the goals' `variables` gets none, so that planning can refuse it.
    - A number is more often an amount, a year or a position than a name. It gets a slot only if it is on a
      list, is too large for a position there, and is an argument of some entry.
    - A member that is a key of a catalogue (a large table of facts) gets one although the model knows it,
      unless a goal has instances, whose order would then change.
    """
    shape, known = case.shape, program.knowledge.symbols
    ids = {row[-1] for _, rows in shape.lists for row in rows if type(row[-1]) is int and row[-1] > len(rows)}
    if ids:
        ids.intersection_update(argument for entry in shape.stated for argument in entry.arguments)
    catalogued: Collection[Value] = ()
    if program.catalogues and not has_instances:
        catalogued = {row[-1] for _, rows in shape.lists for row in rows if program.is_catalogued(row[-1])}
    names = [
        name
        for name in dict.fromkeys(chain.from_iterable(shape.rows()))
        if name in ids
        or (
            type(name) is str
            and (name in catalogued or not known.matches(name))
            and not (name in named or name.casefold() in variables)
        )
    ]
    if not names:
        return case
    slots = {name: slot(number) for number, name in enumerate(names)}
    return case.renamed(slots).with_names(list(map(Single, names)))


def in_standard_order(case: Batch) -> Batch | None:
    """The case with its members and entries sorted, or None if they are so already.

    Six people with up to three payslips each come in 4,096 shapes, but in only 84 once they are sorted.
    """
    if not 1 < len(case.shape.slots) <= MOST_SORTED or (found := _standard(case.shape)) is None:
        return None
    shape, entries = found
    return Batch(1, shape, {entries[entry]: column for entry, column in case.columns.items()}, {})


@lru_cache(maxsize=256)
def _standard(shape: Shape) -> tuple[Shape, dict[Instance, Instance]] | None:
    """The sorted shape, and what each entry becomes in it."""
    members = [Instance(name, row) for name, rows in shape.lists for row in rows]
    roles: dict[Slot, list[tuple[str, int]]] = {each: [] for each in shape.slots}
    for name, row in (*members, *shape.stated, *shape.parts):
        for place, argument in enumerate(row):
            if type(argument) is Slot:
                roles[argument].append((name, place))
    order = sorted(shape.slots, key=lambda each: sorted(roles[each]))
    if tuple(order) == shape.slots:
        return None
    renaming: dict[Any, Slot] = dict(zip(order, shape.slots, strict=True))

    def renamed(entry: Instance) -> Instance:
        return Instance(entry.name, tuple(map(renaming.get, entry.arguments, entry.arguments)))

    def owner(entry: Instance) -> tuple[int, str]:
        first = entry.arguments[0] if entry.arguments else None
        return first.number if type(first) is Slot else -1, entry.name

    def standard(entries: Collection[Instance]) -> tuple[Instance, ...]:
        return tuple(sorted(map(renamed, entries), key=owner))

    lists = [
        (name, tuple([entry.arguments for entry in standard([Instance(name, row) for row in rows])]))
        for name, rows in shape.lists
    ]
    entries = {entry: renamed(entry) for entry in (*shape.stated, *(each.instance for each in shape.slots))}
    return shape._replace(
        stated=standard(shape.stated), lists=tuple(lists), parts=standard(shape.parts)
    ), entries
