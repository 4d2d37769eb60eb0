"""What forward chaining has worked out for one set of facts, kept for every later question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy
from threading import RLock
from typing import Any, NamedTuple

from whyso.ground.calls import ANYTHING, Call
from whyso.ground.forward.codes import Codebook
from whyso.ground.forward.relations import Relation
from whyso.ground.forward.rows import BATCH
from whyso.ground.forward.strata import Strata
from whyso.ground.program import Program
from whyso.language.types import Value

SPARE_CODES = 100_000
MOST_AGGREGATES = 1000


class Total(NamedTuple):
    value: Value | None
    reads: set[str]


class Store:
    def __init__(self, program: Program) -> None:
        self.strata = Strata(program)
        self.book = Codebook()
        self.lock = RLock()
        """Held while working anything out. A finished relation can be read without it."""
        self.stated: dict[str, Relation] = {}
        self.concluded: dict[str, Relation] = {}
        """Each with all its instances."""
        self.aggregates: dict[str, Total] = {}
        """Those with no outer variable, by their text."""
        self.unsuited: set[str] = set()
        self.exceeded: dict[str, int] = {}
        """The largest allowance that has proved too small for each attribute."""

    def after(self, changed: Iterable[str]) -> Store:
        """The store for the same rules, once the facts of these attributes have changed."""
        names = set(changed)
        stale, successor = self.strata.dependencies.resting_on(names), copy(self)
        with self.lock:
            held = (*self.stated.values(), *self.concluded.values())
            if len(self.book.values) > SPARE_CODES + 4 * sum(len(r) + r.arguments.rows.size for r in held):
                # Codes are never taken back, so values that have come and gone would pile up.
                successor.book = Codebook()
                names = stale = set(self.strata.dependencies.names)
            successor.stated = {name: r for name, r in self.stated.items() if name not in names}
            successor.concluded = {name: r for name, r in self.concluded.items() if name not in stale}
            successor.aggregates = {
                t: kept for t, kept in self.aggregates.items() if stale.isdisjoint(kept.reads)
            }
            successor.unsuited = self.unsuited - stale
            successor.exceeded = {name: rows for name, rows in self.exceeded.items() if name not in stale}
        return successor

    def trim(self, most: int) -> None:
        """Forget the oldest conclusions, until no more than this many instances are held."""
        if len(self.aggregates) > MOST_AGGREGATES:
            self.aggregates.clear()
        held = sum(map(len, self.concluded.values()))
        while held > most:
            held -= len(self.concluded.pop(next(iter(self.concluded))))

    def value(self, relation: Relation, arguments: Call) -> Value | None:
        value: Value | None = self.book.values[relation.look_up_one(list(map(self.book.find, arguments)))]
        return value

    def instances(self, relation: Relation, call: Call) -> Iterator[tuple[Call, Any]]:
        """The arguments and the value of each instance that fits the call."""
        places = tuple(place for place, argument in enumerate(call) if argument is not ANYTHING)
        numbers = relation.join_one(places, [self.book.find(call[place]) for place in places])
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            arguments = self.book.decode_rows(relation.arguments.rows[:, batch])
            yield from zip(arguments, self.book.decode(relation.values(batch)), strict=True)


def store_of(program: Program) -> Store:
    if not isinstance(program.store, Store):
        program.store = Store(program)
    return program.store
