"""The instances of one attribute in columns, with an index for each way in which they are searched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from whyso.ground.forward.codes import NO, NOTHING, OTHER_BINARY, YES, Codebook
from whyso.ground.forward.effort import Unsuited
from whyso.ground.forward.rows import ABSENT, Codes, Numbers, Rows, RowSet, spans

Places = tuple[int, ...]


class Segment:
    """A stretch of a relation's rows, grouped by some of their arguments."""

    def __init__(self, keys: Rows, start: int) -> None:
        self.start = start
        self.end = start + keys.shape[1]
        self.keys = RowSet(len(keys))
        groups = self.keys.add(keys)
        self.members = np.argsort(groups, kind="stable").astype(np.int32) + np.int32(start)
        # One group more, which is empty, is where ABSENT leads.
        self.sizes = np.bincount(groups, minlength=self.keys.size + 1)
        self.starts = np.cumsum(self.sizes) - self.sizes


class Relation:
    """It holds every instance that a fact or a rule speaks of, even one that comes out as no."""

    def __init__(self, book: Codebook, width: int, is_condition: bool) -> None:
        self._book = book
        self.arguments = RowSet(width)
        self.otherwise = NO if is_condition else NOTHING
        self._values: Codes | None = None
        """Left out while every instance is yes."""
        self._indexes: dict[Places, list[Segment]] = {}
        self._binaries: dict[tuple[int, type], tuple[int, bool]] = {}

    def __len__(self) -> int:
        return self.arguments.size

    def extend(self, rows: Rows, values: Codes) -> None:
        """Add instances that all differ from each other and from those that are there."""
        if self._values is not None or (values != YES).any():
            self._values = np.concatenate([self.values(np.arange(len(self))), values])
        self.arguments.add(rows)

    def values(self, numbers: Numbers) -> Codes:
        return np.full(len(numbers), YES, np.int32) if self._values is None else self._values[numbers]

    def has_binary(self, place: int, kind: type[int]) -> bool:
        """`Codebook.has_binary` of one argument. Each instance is looked at once."""
        start, found = self._binaries.get((place, kind), (0, False))
        if not found and start < len(self):
            found = self._book.has_binary(self.arguments.rows[place, start:], kind)
            self._binaries[place, kind] = len(self), found
        return found

    def _decline_mixtures(self, places: Iterable[int], keys: Rows) -> None:
        for place, column in zip(places, keys, strict=True):
            for kind, other in OTHER_BINARY.items():
                if self.has_binary(place, other) and self._book.has_binary(column, kind):
                    raise Unsuited

    def look_up(self, rows: Rows) -> Codes:
        self._decline_mixtures(range(len(rows)), rows)
        numbers = self.arguments.find(rows)
        values = np.full(len(numbers), self.otherwise, np.int32)
        found = np.flatnonzero(numbers != ABSENT)
        values[found] = self.values(numbers[found])
        return values

    def look_up_one(self, row: Sequence[int]) -> int:
        number = ABSENT if ABSENT in row else self.arguments.find_one(row)
        if number == ABSENT:
            return self.otherwise
        return YES if self._values is None else self._values.item(number)

    def join(self, places: Places, keys: Rows) -> Iterator[tuple[Numbers, Numbers]]:
        """Batches of pairs: the place of a key, and the number of an instance that has it in these places."""
        if not places:
            count = keys.shape[1]
            yield from spans(np.zeros(count, np.intp), np.full(count, len(self)))
            return
        self._decline_mixtures(places, keys)
        for segment in self._index(places):
            groups = segment.keys.find(keys)
            for origins, positions in spans(segment.starts[groups], segment.sizes[groups]):
                yield origins, segment.members[positions]

    def join_one(self, places: Places, key: Sequence[int]) -> Numbers:
        if not places:
            return np.arange(len(self))
        found = [np.zeros(0, np.int32)]
        for segment in () if ABSENT in key else self._index(places):
            group = segment.keys.find_one(key)
            found.append(segment.members[segment.starts[group] :][: segment.sizes[group]])
        return np.concatenate(found)

    def _index(self, places: Places) -> list[Segment]:
        """Each segment is over twice the size of the next, so a growing relation is seldom sorted again."""
        segments = self._indexes.get(places, [])
        start = segments[-1].end if segments else 0
        if start < len(self):
            segments = list(segments)
            while segments and start - segments[-1].start <= 2 * (len(self) - start):
                start = segments.pop().start
            segments.append(Segment(self.arguments.rows[list(places), start:], start))
            self._indexes[places] = segments
        return segments
