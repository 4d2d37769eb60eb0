"""When a backward grounder hands a call over to forward chaining."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from whyso.ground.calls import ANYTHING, Call
from whyso.ground.forward.chaining import Chaining
from whyso.ground.forward.codes import binary_twin
from whyso.ground.forward.effort import Declined, Effort
from whyso.ground.forward.relations import Relation
from whyso.ground.forward.solver import frame_of, sound
from whyso.ground.forward.store import Total, store_of
from whyso.ground.join_order import Scope
from whyso.ground.program import MANY_FACTS, Program
from whyso.ground.tabling import Tables
from whyso.language.expressions import Aggregate, atoms_in
from whyso.language.types import Value

T = TypeVar("T")

# A goal-directed search earns this many rows of forward work with each step: a small share of its own time.
ROWS_PER_STEP = 10
# How often an attribute must be called before that credit is spent on it.
MANY_CALLS = 50
# After a failure, the next try waits for this many times the allowance, so little is wasted in all.
GROWTH = 4
LEAST_ALLOWANCE = 20_000


class Handover:
    """Serves one grounder, whose case speaks of the attributes in `entered`."""

    def __init__(self, program: Program, tables: Tables, entered: Iterable[str]) -> None:
        self.program = program
        self.tables = tables
        self.store = store_of(program)
        self.strata = self.store.strata
        self._open = self.strata.dependencies.resting_on(entered)
        self._calls: Counter[str] = Counter()
        self._credit_used = 0
        self._declined: set[str] = set()

    def relation(self, name: str, call: Call) -> Relation | None:
        """All the attribute's instances, if they answer the call and are at hand or worth working out."""
        relation = self._relation(name, call)
        for place, argument in enumerate(call):
            if relation and (other := binary_twin(argument)) and relation.has_binary(place, other):
                return None
        return relation

    def _relation(self, name: str, call: Call) -> Relation | None:
        strata, store = self.strata, self.store
        if name not in strata.listable or name in self._open or name in store.unsuited:
            return None
        if name in strata.counted and any(isinstance(argument, float) for argument in call):
            return None
        is_open = all(argument is ANYTHING for argument in call)
        if not is_open and name in self.program.look_ups.key_sensitive:
            return None
        if (relation := store.concluded.get(name)) is not None:
            return relation
        if name in self.program.upper_bound and not self.program.is_large:
            # Its recursion is so dense that a search costs far more than working it all out.
            return self._attempt(lambda chaining: chaining.whole_within(name, chaining.effort.most_rows))
        if is_open:
            has_variables = any(clause.scope.variables for clause in self.program.definition(name).clauses)
            return (
                self._attempt(lambda c: c.whole(name)) if has_variables and self._is_large([name]) else None
            )
        self._calls[name] += 1
        credit = ROWS_PER_STEP * self.tables.work - self._credit_used
        if self._calls[name] < MANY_CALLS or credit < max(
            LEAST_ALLOWANCE, GROWTH * store.exceeded.get(name, 0)
        ):
            return None
        return self._attempt(lambda chaining: chaining.whole_within(name, credit), on_credit=True)

    def aggregate(self, aggregate: Aggregate, scope: Scope) -> tuple[Value | None] | None:
        """The value, unless it is left to the grounder, as one with an outer variable always is."""
        if scope.subquery(aggregate).bound:
            return None
        names = {atom.name for atom in atoms_in(aggregate)}
        text = f"{aggregate.function} {aggregate.span.text}"
        if not names <= self.strata.plain or not names.isdisjoint(self._open) or text in self._declined:
            return None
        if kept := self.store.aggregates.get(text):
            return (kept.value,)

        def work_out(chaining: Chaining) -> tuple[Value | None]:
            value = self.store.book.values[sound(chaining.value(aggregate, frame_of(1), scope)).item()]
            self.store.aggregates[text] = Total(value, names)
            return (value,)

        found = self._attempt(work_out) if self._is_large(names) else None
        if found is None:
            self._declined.add(text)
        return found

    def _is_large(self, names: Iterable[str]) -> bool:
        size = 0.0
        for name in self.strata.dependencies.behind(names):
            size += self.program.definition(name).breadth
            if size >= MANY_FACTS:
                return True
        return False

    def _attempt(self, work: Callable[[Chaining], T], on_credit: bool = False) -> T | None:
        limits = self.tables.limits
        effort = Effort(limits)
        with self.store.lock:
            self.store.trim(limits.grounding)
            try:
                return work(Chaining(self.program, self.store, effort))
            # Forward chaining uses Python's stack for each attribute that needs another. A chain too long
            # for that is left to backward chaining, which keeps its own stack.
            except (Declined, RecursionError):
                return None
            finally:
                self._credit_used += effort.rows * on_credit
