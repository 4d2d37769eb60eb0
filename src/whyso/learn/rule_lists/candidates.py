"""Every condition that a rule may use, with the rows that meet it as the bits of an integer."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from whyso.language.types import YES_NO
from whyso.learn.cuts import gaps, quantile_cuts, threshold
from whyso.learn.features import MISSING, Codes, Feature, Numbers
from whyso.learn.rule_lists.lists import Condition, Test
from whyso.tables.columns import Mask

Rows: TypeAlias = int

# A column with more thresholds than this is searched coarsely, and the best is then moved to its exact place.
COARSE_PARTS = 24
MOST_VALUES = 1000
# Below this many words, picking out those that hold a row costs more than it saves.
FEW_WORDS = 24


class Candidates:
    """Conditions are known by their numbers. The search over all of them is one count of bits."""

    def __init__(self, features: Sequence[Feature], size: int) -> None:
        self.features = features
        self.size = size
        self.everything: Rows = (1 << size) - 1
        self.tests: list[tuple[int, Test, int]] = []
        """The feature's place, the test, and the code of the value or of the level below the threshold."""
        self.bits: list[float] = []
        """What it takes to name each."""
        self._words = -(-size // 64)
        self._nearby: dict[int, Codes] = {}
        self._exact: dict[tuple[int, Test, int], int] = {}
        packed = [self._add(place, feature) for place, feature in enumerate(features)]
        matrix = np.zeros((len(self.tests), self._words * 8), np.uint8)
        if self.tests:
            matrix[:, : -(-size // 8)] = np.concatenate(packed)
        self.rows: list[Rows] = [int.from_bytes(row.tobytes(), "little") for row in matrix]
        self._matrix = np.ascontiguousarray(matrix.view(np.uint64).T)

    def _add(self, place: int, feature: Feature) -> np.typing.NDArray[np.uint8]:
        codes, known = feature.codes, feature.codes != MISSING
        tests: list[tuple[Test, int]]
        if feature.is_measured:
            cuts = quantile_cuts(feature, COARSE_PARTS)
            if len(allowed := gaps(feature)) > len(cuts):
                ends = [0, *allowed.searchsorted(cuts).tolist(), len(allowed)]
                nearby = [allowed[low : high + 1] for low, high in zip(ends, ends[2:], strict=False)]
                self._nearby.update(enumerate(nearby * 2, len(self.tests)))
            above = codes > cuts[:, None]
            masks, choices = [known & ~above, above], 2 * len(allowed)
            tests = [(test, cut) for test in (Test.AT_MOST, Test.ABOVE) for cut in cuts.tolist()]
        else:
            values = np.arange(feature.size)
            if feature.size > MOST_VALUES:
                values = np.argsort(-feature.counts(), kind="stable")[:MOST_VALUES]
            masks = [codes == values[:, None]]
            tests = [(Test.IS, value) for value in values.tolist()]
            if feature.size > 2 and feature.type is not YES_NO:
                masks.append(known & ~masks[0])
                tests += [(Test.IS_NOT, value) for value in values.tolist()]
            choices = len(tests)
        if not known.all():
            masks.append(np.array([~known, known]))
            tests += [(Test.UNKNOWN, 0), (Test.KNOWN, 0)]
        self.tests += [(place, test, code) for test, code in tests]
        self.bits += [math.log2(len(self.features) * max(choices, 2))] * len(tests)
        return np.packbits(np.concatenate(masks), axis=1, bitorder="little")

    def counts(self, rows: Rows) -> Numbers:
        """How many of these rows meet each of the conditions that are searched."""
        words = np.frombuffer(rows.to_bytes(self._words * 8, "little"), np.uint64)
        if self._words > FEW_WORDS:
            filled = words.nonzero()[0]
            met = self._matrix[filled]
            met &= words[filled, None]
        else:
            met = self._matrix & words[:, None]
        counts: Numbers = np.add.reduce(np.bitwise_count(met), axis=0, dtype=np.uint32).astype(np.float64)
        return counts

    def meeting(self, numbers: Iterable[int], rows: Rows) -> Rows:
        for number in numbers:
            rows &= self.rows[number]
        return rows

    def is_coarse(self, number: int) -> bool:
        return number in self._nearby

    def exact_counts(self, number: int, rows: Rows) -> Numbers:
        """As `counts`, for every threshold from the coarse one below this condition's to the one above."""
        place, test, _ = self.tests[number]
        nearby, codes = self._nearby[number], self.features[place].codes[self.mask_of(rows)]
        codes = codes[codes != MISSING].clip(nearby[0], nearby[-1] + 1) - nearby[0]
        below = np.bincount(codes, minlength=nearby[-1] - nearby[0] + 1).cumsum()
        at_most: Numbers = below[nearby - nearby[0]].astype(np.float64)
        return at_most if test is Test.AT_MOST else len(codes) - at_most

    def moved(self, number: int, choice: int) -> int:
        """The same condition with the threshold at this place in `exact_counts`."""
        place, test, _ = self.tests[number]
        key = place, test, int(self._nearby[number][choice])
        if key not in self._exact:
            codes = self.features[place].codes
            self._exact[key] = len(self.tests)
            self.tests.append(key)
            self.bits.append(self.bits[number])
            self.rows.append(rows_of(((codes > key[2]) == (test is Test.ABOVE)) & (codes != MISSING)))
        return self._exact[key]

    def conditions(self, numbers: Iterable[int]) -> tuple[Condition, ...]:
        found = []
        for place, test, code in map(self.tests.__getitem__, numbers):
            feature = self.features[place]
            if test in (Test.KNOWN, Test.UNKNOWN):
                found.append(Condition(place, test))
            else:
                value = threshold(feature, code) if feature.is_measured else feature.values[code]
                found.append(Condition(place, test, value))
        return tuple(found)

    def mask_of(self, rows: Rows) -> Mask:
        packed = np.frombuffer(rows.to_bytes(self._words * 8, "little"), np.uint8)
        return np.unpackbits(packed, count=self.size, bitorder="little").view(np.bool_)


def rows_of(mask: Mask) -> Rows:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def rows_by_class(target: Feature) -> list[Rows]:
    return [rows_of(target.codes == code) for code in range(target.size)]
