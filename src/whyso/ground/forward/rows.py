"""A hash set of rows of codes, filled and searched a whole batch at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.int32]
Rows: TypeAlias = NDArray[np.int32]
"""One line of codes for each column. Its shape says how many rows there are even if there is no column."""
Numbers: TypeAlias = NDArray[np.signedinteger[Any]]

ABSENT = -1
# Enough rows to hide the cost of a call to NumPy, and few enough to stay in the cache.
BATCH = 1 << 16
GOLDEN = 0x9E3779B97F4A7C15
WORD = (1 << 64) - 1


def stacked(columns: Sequence[Numbers], count: int) -> Rows:
    return np.array(columns, np.int32).reshape(len(columns), count)


def distinct(rows: Rows) -> tuple[Rows, Codes]:
    """The different rows in order of appearance, and the place among them of each original row."""
    seen = RowSet(len(rows))
    numbers = seen.add(rows)
    return seen.rows, numbers


def spans(starts: Numbers, lengths: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Every number from each start on, for its length, beside the place of that start. In batches."""
    ends = np.cumsum(lengths, dtype=np.int64)
    total = int(ends[-1]) if len(ends) else 0
    for low in range(0, total, BATCH):
        high = min(low + BATCH, total)
        first, last = np.searchsorted(ends, [low, high - 1], "right")
        part = slice(first, last + 1)
        begins = ends[part] - lengths[part]
        taken = np.minimum(ends[part], high) - np.maximum(begins, low)
        yield (
            np.repeat(np.arange(first, last + 1), taken),
            np.repeat(starts[part] - begins, taken) + np.arange(low, high),
        )


class RowSet:
    """Rows are numbered in order of arrival, and never leave. Open addressing with triangular probing."""

    def __init__(self, width: int) -> None:
        self.size = 0
        self._rows: Rows = np.zeros((width, 1), np.int32)
        self._bits = 3
        self._slots: Codes = np.full(1 << self._bits, ABSENT, np.int32)

    @property
    def rows(self) -> Rows:
        return self._rows[:, : self.size]

    def find(self, rows: Rows) -> Codes:
        """The number of each row, or ABSENT."""
        found = np.full(rows.shape[1], ABSENT, np.int32)
        waiting, slots, step = np.arange(len(found)), self._first_slots(rows), 0
        while len(waiting):
            held = self._slots[slots]
            found[waiting] = held
            onward = np.flatnonzero((held != ABSENT) & self._differ(held, rows))
            step += 1
            waiting, rows, slots = waiting[onward], rows.take(onward, 1), self._next(slots[onward], step)
        return found

    def find_one(self, row: Sequence[int]) -> int:
        mixed = 0
        for code in row:
            mixed = ((mixed ^ code) * GOLDEN) & WORD
        slot, step = mixed >> (64 - self._bits), 0
        while (held := self._slots.item(slot)) != ABSENT and self._rows[:, held].tolist() != list(row):
            step += 1
            slot = (slot + step) % len(self._slots)
        return held

    def add(self, rows: Rows) -> Codes:
        """The number of each row, new or not."""
        batches = range(0, rows.shape[1] or 1, BATCH)
        return np.concatenate([self._add(rows[:, start : start + BATCH]) for start in batches])

    def _add(self, rows: Rows) -> Codes:
        # Every row is stored on trial past the end. Those that win a slot are then closed up.
        size, count = self.size, rows.shape[1]
        self._make_room(size + count)
        self._rows[:, size : size + count] = rows
        trial = np.arange(size, size + count, dtype=np.int32)
        numbers, slots = self._claim(trial, rows)
        won = numbers == trial
        final = np.cumsum(won, dtype=np.int32) + np.int32(size - 1)
        winners, new = np.flatnonzero(won), np.flatnonzero(numbers >= size)
        self._slots[slots[winners]] = final[winners]
        self._rows[:, size : size + len(winners)] = rows.take(winners, 1)
        numbers[new] = final[numbers[new] - size]
        self.size += len(winners)
        return numbers

    def _claim(self, trial: Codes, rows: Rows) -> tuple[Codes, Numbers]:
        """For each stored row, the number of the equal row that holds a slot, and that slot."""
        numbers, ends = np.empty(len(trial), np.int32), np.empty(len(trial), np.intp)
        waiting, slots, step = np.arange(len(trial)), self._first_slots(rows), 0
        while len(waiting):
            # Of several writes to one slot the last stands, so going backwards favours the earliest row.
            free = np.flatnonzero(self._slots[slots] == ABSENT)[::-1]
            self._slots[slots[free]] = trial[waiting[free]]
            held = self._slots[slots]
            numbers[waiting], ends[waiting] = held, slots
            onward = np.flatnonzero(self._differ(held, rows))
            step += 1
            waiting, rows, slots = waiting[onward], rows.take(onward, 1), self._next(slots[onward], step)
        return numbers, ends

    def _make_room(self, size: int) -> None:
        if size > self._rows.shape[1]:
            grown = np.zeros((len(self._rows), max(size, 2 * self.size)), np.int32)
            grown[:, : self.size] = self.rows
            self._rows = grown
        if 2 * size > len(self._slots):
            self._bits = (4 * size - 1).bit_length()
            self._slots = np.full(1 << self._bits, ABSENT, np.int32)
            for start in range(0, self.size, BATCH):
                end = min(start + BATCH, self.size)
                self._claim(np.arange(start, end, dtype=np.int32), self._rows[:, start:end])

    def _first_slots(self, rows: Rows) -> Numbers:
        mixed = np.zeros(rows.shape[1], np.uint64)
        for column in rows:
            mixed ^= column.astype(np.uint64)
            mixed *= np.uint64(GOLDEN)
        return (mixed >> np.uint64(64 - self._bits)).view(np.int64)

    def _next(self, slots: Numbers, step: int) -> Numbers:
        return (slots + step) & (len(self._slots) - 1)

    def _differ(self, held: Codes, rows: Rows) -> NDArray[np.bool_]:
        differ = np.zeros(len(held), np.bool_)
        for stored, column in zip(self._rows, rows, strict=True):
            differ |= stored.take(held) != column
        return differ
