"""Races a junction tree against other ways to an exact answer.

Nothing short of building tells which will be small. So while a tree is slow to build, each rival gets a share
of its effort, and the first to finish answers. Effort is counted, not timed, so the same one always wins.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from math import inf
from typing import Generic, Protocol, TypeAlias, TypeVar

from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.junction.search import Pause
from whyso.measures.probability.junction.stages import Floats

T = TypeVar("T")
Job: TypeAlias = Generator[int, None, T]
"""Yields the cost of each piece of its work, in steps of about a tenth of a microsecond."""

# A tree has these efforts to itself: about a tenth of a second on logic, and otherwise about one second.
LOGIC_HEAD_START = 2_000_000
HEAD_START = 100_000_000
# Steps for each unit of the tree's effort. That takes longer on logic, whose rows are long, and on tables of
# chances diagrams seldom win.
EVEN_SHARE, LOGIC_SHARE, TABLES_SHARE = 1 / 10, 1 / 2, 1 / 80
# Diagrams give up after some seconds, with the memory far from full, unless its limit has been raised.
MOST_STEPS = 1 << 25
BYTES_PER_STEP = 128
# Two operands and a result, each of which is yes, no or a fault.
MOST_GATE_RESULTS = 3
MOST_GATE_ENTRIES = MOST_GATE_RESULTS**3
# A test of operands with more values, such as `a = b`, is a gate too. Pedigrees have many such beside their
# tables of chances, and suit a tree, so these must be nearly all that there is.
TESTS_SHARE = 0.9


class Exact(Protocol):
    """See `JunctionTree`."""

    rows: int
    nbytes: int

    def run(self, weights: Floats) -> tuple[Floats, Floats]: ...


class Rival(Generic[T]):
    def __init__(
        self, job: Job[T], head_start: int, share: float = EVEN_SHARE, most_steps: float = inf
    ) -> None:
        self._job, self._head_start, self._share, self._most_steps = job, head_start, share, most_steps
        self._steps = 0
        """Those of the pieces that are done, and of the next."""
        self.result: T | None = None

    def advance(self, effort: float) -> None:
        allowed = min(effort * self._share, self._most_steps)
        try:
            while effort >= self._head_start and self._steps <= allowed:
                self._steps += next(self._job)
        except StopIteration as finished:
            self.result = finished.value
        except TooLarge:
            self._most_steps = -1
        if self._steps > self._most_steps:
            self._job.close()


class _Overtaken(Exception):
    pass


def race(tree: Callable[[Pause], T], rivals_of: Callable[[], list[Rival[T]]]) -> T:
    """Raises the tree's TooLarge if no one finishes."""
    rivals: list[Rival[T]] = []

    def pause(effort: float) -> None:
        if effort >= LOGIC_HEAD_START and not rivals:
            rivals.extend(rivals_of())
        for rival in rivals:
            rival.advance(effort)
            if rival.result is not None:
                raise _Overtaken

    try:
        try:
            return tree(pause)
        except TooLarge as refusal:
            # Its traceback would keep the tree's memory.
            needed_bytes = refusal.needed_bytes
        pause(inf)
    except _Overtaken:
        return next(rival.result for rival in rivals if rival.result is not None)
    raise TooLarge(needed_bytes)


def is_logic(potentials: Sequence[Potential]) -> bool:
    """Whether most of what joins the variables is gates, as opposed to tables of chances."""
    from whyso.measures.probability.junction.structure import is_function, once_for_each_table

    joining = [each for each in potentials if len(each.scope) > 1]
    small = [each for each in joining if each.weights.size <= MOST_GATE_ENTRIES]
    tests = [each for each in joining if each.weights.shape[-1] <= MOST_GATE_RESULTS]
    is_gate = once_for_each_table(is_function)

    def has_more_gates(kind: Sequence[Potential], share: float) -> bool:
        least = share * len(joining)
        # Counting comes first, since a test for a gate reads the whole table.
        return len(kind) > least and sum(map(is_gate, kind)) > least

    return has_more_gates(small, 1 / 2) or has_more_gates(tests, TESTS_SHARE)


def with_diagrams(job: Job[T], potentials: Sequence[Potential], memory_bytes: int) -> Rival[T]:
    most_steps = max(memory_bytes / BYTES_PER_STEP, min(MOST_STEPS, 8 * memory_bytes / BYTES_PER_STEP))
    if is_logic(potentials):
        return Rival(job, LOGIC_HEAD_START, LOGIC_SHARE, most_steps)
    return Rival(job, HEAD_START, TABLES_SHARE, most_steps / 8)
