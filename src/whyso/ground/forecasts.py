"""Foresees a join that would run far past the grounding limit, so that it is refused in seconds.

A join that has run long is solved again on a random sample of each of its loops, and each sample is scaled up
to the whole loop (Knuth, 1975). Work that two samples could share does not count, so the estimate errs low.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf, isqrt
from typing import Any, Protocol, runtime_checkable

from whyso.ground.limits import foresee
from whyso.ground.nodes import Term
from whyso.ground.tabling import Consumer, Tables, Task
from whyso.language.source import Span

LONG_JOIN = 30_000
"""The effort after which a join is first reviewed. The next review waits for `GROWTH` times as much."""
GROWTH = 4
# A rare and costly item can inflate one estimate, so all of several must be well past the limit.
TRIALS = 6
MARGIN = 2
# For one trial: the ways through the join that it follows, its effort, and the items that it lists.
PATHS = 600
MOST_EFFORT = 20_000
MOST_LISTED = 300_000


@runtime_checkable
class Items(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, place: int, /) -> Any: ...


class Probe:
    """One trial. A solver hands it each loop, and drops the solutions."""

    def __init__(self, tables: Tables, seed: int) -> None:
        from random import Random

        self.steps = 0.0
        """The estimate."""
        self._tables, self._random = tables, Random(seed)
        self._paths, self._listed = PATHS, 0
        self._end = tables.effort + MOST_EFFORT
        self._mark = tables.unshared

    def among(self, source: Callable[[Consumer], Task[None]], consumer: Consumer) -> Task[None]:
        """As `each`, for a source that hands over its answers one by one."""
        found: list[tuple[Any, Term]] = []

        def note(key: Any, term: Term) -> Iterable[Any]:
            found.append((key, term))
            return ()

        yield from source(note)
        yield from self.each(
            iter(found), consumer, lambda item: item[0] if type(item[0]) is tuple else item[:1]
        )

    def each(
        self,
        options: Iterable[Any],
        visit: Callable[..., Iterable[Any]],
        picked: Callable[[Any], Iterable[Any]],
    ) -> Task[None]:
        """Visit a sample of the options, each a tuple of arguments. `picked` gives the values in one."""
        items = options if isinstance(options, Items) else list(options)
        self._listed += 0 if items is options else len(items)
        self._count()
        tables, before, paths = self._tables, self.steps, self._paths
        picks = tables.picks or ()
        places = self._random.sample(range(len(items)), min(len(items), isqrt(paths)))
        self.steps, self._paths, done = 0, paths // max(1, len(places)), 0
        for place in places:
            tables.picks = (*picks, *picked(items[place])) if len(items) > 1 else picks
            yield from visit(*items[place])
            self._count()
            done += 1
            if tables.effort > self._end or self._listed > MOST_LISTED:
                break
        self.steps, self._paths, tables.picks = before + self.steps * len(items) / max(1, done), paths, picks

    def _count(self) -> None:
        self.steps += self._tables.unshared - self._mark
        self._mark = self._tables.unshared


class Join:
    """One run of the loops of a body."""

    __slots__ = ("began", "due", "restart")

    def __init__(self, tables: Tables, restart: Callable[[Probe], Iterable[Any]]) -> None:
        self.restart = restart
        self.began = tables.effort
        self.due: float = self.began + LONG_JOIN
        """When `tables.effort` passes this, the solver calls `review`."""

    def review(self, tables: Tables, span: Span) -> Task[None]:
        self.due, least, start = inf, inf, tables.effort
        # In a deep recursion every caller has run long, so reviews are held to a share of all the work.
        if GROWTH * tables.effort_of_reviews < start:
            picks = tables.picks
            for trial in range(TRIALS):
                tables.picks = None
                yield from self.restart(probe := Probe(tables, start + trial))
                least = min(least, probe.steps)
                if least <= MARGIN * tables.limits.grounding:
                    break
            else:
                foresee(least, tables.limits, span)
            tables.picks = picks
            tables.effort_of_reviews += tables.effort - start
        self.due = self.began + GROWTH * (tables.effort - self.began)
