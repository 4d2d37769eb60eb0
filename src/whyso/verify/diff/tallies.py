"""Adds up the changes of one goal, a part of the table at a time, in memory that does not grow with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from whyso.language.figures import Style
from whyso.tables.rows import Rows
from whyso.verify.diff.changes import Edit
from whyso.verify.diff.effects import OTHER_MOVES, Amounts, Effect, ExampleRow, GoalImpact
from whyso.verify.diff.series import Series

MOST_EXAMPLES, MOST_MOVES = 3, 200
EDGES = np.array([0, *(float(f"{digit}e{power}") for power in range(-6, 16) for digit in (1, 2, 5)), np.inf])


def causes_in(mask: int, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    return tuple(edit for place, edit in enumerate(edits) if mask >> place & 1)


class Tally:
    def __init__(self, goal: str, style: Style, edits: Sequence[Edit]) -> None:
        self._goal, self._style, self._edits = goal, style, edits
        self._effects: dict[int, Effect] = {}
        self._sizes: Counter[int] = Counter()

    def add(self, series: Series, causes: Rows, example: Callable[[Series, int], ExampleRow]) -> None:
        """`causes` has, for each row, a bit for each edit that bears on it."""
        changed = np.flatnonzero(series.changed)
        for mask in np.unique(causes[changed]).tolist():
            rows = changed[causes[changed] == mask]
            gains, losses, others = (rows[series.signs[rows] == sign] for sign in (1, -1, 0))
            moves: Counter[tuple[str, str]] = Counter()
            for move, count in series.moves(others) if len(others) else ():
                moves[move] += count
            examples = tuple(example(series, row) for row in rows[:MOST_EXAMPLES].tolist())
            gain, loss = (self._amounts(series, each) for each in (gains, losses))
            found = Effect(causes_in(mask, self._edits), len(rows), gain, loss, moves, examples)
            self._effects[mask] = _sum(self._effects.get(mask, _nothing(found.causes)), found)

    def _amounts(self, series: Series, rows: Rows) -> Amounts:
        if not len(rows):
            return Amounts()
        steps = np.abs(series.steps[rows])
        # A difference of floats may fall just short of the round number that it stands for.
        bins, counts = np.unique(np.searchsorted(EDGES, steps * (1 + 1e-9), "right"), return_counts=True)
        self._sizes.update(dict(zip((bins * series.signs[rows[0]]).tolist(), counts.tolist(), strict=True)))
        largest = series.total(rows[steps.argmax()][None])
        return Amounts(len(rows), abs(series.total(rows)), abs(largest))

    def impact(self) -> GoalImpact:
        effects = tuple(sorted(self._effects.values(), key=lambda each: (-each.changed, each.examples)))
        sizes = {}
        for sign in (-1, 1):
            bins = [each for each in self._sizes if each * sign > 0]
            for each in range(min(bins), max(bins) + 1) if bins else ():
                sizes[sign * float(EDGES[abs(each) - 1]), sign * float(EDGES[abs(each)])] = self._sizes[each]
        return GoalImpact(self._goal, self._style, reduce(_sum, effects, _nothing(())), effects, sizes)


def _nothing(causes: tuple[Edit, ...]) -> Effect:
    return Effect(causes, 0, Amounts(), Amounts(), {}, ())


def _sum(one: Effect, other: Effect) -> Effect:
    """Past `MOST_MOVES` different moves, new ones are counted together as `OTHER_MOVES`."""
    moves = Counter(one.moves)
    for move, count in other.moves.items():
        moves[move if move in moves or len(moves) < MOST_MOVES else OTHER_MOVES] += count
    return Effect(
        one.causes,
        one.changed + other.changed,
        one.gain.plus(other.gain),
        one.loss.plus(other.loss),
        dict(moves.most_common()),
        tuple(sorted([*one.examples, *other.examples])[:MOST_EXAMPLES]),
    )
