"""Every value as a small whole number, so that joins and sets need only arrays."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.ground.forward.rows import ABSENT, Codes, Numbers, distinct
from whyso.language.types import ListValue, RecordValue
from whyso.language.types.compound import Temporal
from whyso.language.types.exact import (
    NUMBER_CLASSES,
    OUTGROWN,
    Approximate,
    Ratio,
    as_printed,
    quotient,
    ratio_of,
    tidy,
)

NOTHING, FAULT, NO, YES = range(4)
SMALL = 1 << 31
OTHER, DECIMAL, RATIO, APPROXIMATE = range(4)
# A list or a record may hold an approximate number, and so equal one that has another code.
CLASSES = {float: DECIMAL, Ratio: RATIO} | dict.fromkeys((Approximate, ListValue, RecordValue), APPROXIMATE)
# A decimal of at most 15 digits is the shortest decimal of its float.
MOST_PLACES = 15
SHORT = 10**15
# Those that a float holds exactly.
POWERS_OF_TEN = frozenset(10**places for places in range(23))
FAULTY = object()
"""The value whose code is FAULT."""
OTHER_BINARY: dict[type[int], type[int]] = {bool: int, int: bool}
"""As arguments, yes matches 1 and no matches 0. Their codes differ, so only backward chaining joins them."""
# Python takes yes for 1 and no for 0, so as keys they have stand-ins.
_TRUTH_KEYS = {False: object(), True: object()}


class Codebook:
    """Codes are handed out in order and never change."""

    def __init__(self) -> None:
        self.values: list[Any] = [None, FAULTY, False, True]
        self._codes = {_key(value): code for code, value in enumerate(self.values)}
        self._numbers: NDArray[np.float64] = np.zeros(0)
        self._classes: NDArray[np.uint8] = np.zeros(0, np.uint8)
        self._described = 0
        self._any_fraction = False

    @property
    def known(self) -> Collection[Any]:
        return self._codes.keys()

    def code(self, value: Any) -> int:
        key = _key(value)
        if key not in self._codes:
            self.values.append(value)
            self._codes[key] = len(self.values) - 1
        return self._codes[key]

    def find(self, value: Any) -> int:
        """The code, or ABSENT if it has none yet."""
        return self._codes.get(_key(value), ABSENT)

    def encode(self, values: Sequence[Any]) -> Codes:
        are_keys = {bool, Approximate}.isdisjoint(map(type, values))
        keys = values if are_keys else list(map(_key, values))
        codes, start = self._codes, len(self.values)
        new = [key for key in dict.fromkeys(keys) if key not in codes]
        self.values += new if are_keys else [key[1] if type(key) is tuple else key for key in new]
        codes.update(zip(new, range(start, start + len(new)), strict=True))
        return np.fromiter(map(codes.__getitem__, keys), np.int32, len(keys))

    def encode_whole(self, numbers: Numbers, scale: int = 1) -> Codes:
        """The codes of the numbers divided by `scale`."""
        different, places = np.unique(numbers, return_inverse=True)
        if scale == 1:
            return self.encode(different.tolist())[places]
        if scale in POWERS_OF_TEN and (np.abs(different) < SHORT).all():
            return self.encode(list(map(tidy, (different / float(scale)).tolist())))[places]
        return self.encode([quotient(number, scale) for number in different.tolist()])[places]

    def decode(self, codes: Numbers) -> list[Any]:
        return list(map(self.values.__getitem__, codes.tolist()))

    def decode_rows(self, rows: NDArray[np.int32]) -> Iterable[tuple[Any, ...]]:
        return zip(*map(self.decode, rows), strict=True) if len(rows) else [()] * rows.shape[1]

    @property
    def has_fractions(self) -> bool:
        self._describe()
        return self._any_fraction

    def are_fractions(self, codes: Numbers) -> NDArray[np.bool_]:
        return np.not_equal(self.classes(codes), OTHER)

    def classes(self, codes: Numbers) -> NDArray[np.uint8]:
        self._describe()
        return self._classes[codes]

    def numbers(self, codes: Numbers) -> NDArray[np.float64]:
        """NaN for whatever is not a number of moderate size."""
        self._describe()
        return self._numbers[codes]

    def small_wholes(self, codes: Numbers) -> Numbers | None:
        """The numbers, if all are whole and small."""
        numbers = self.numbers(codes)
        are_small = (np.abs(numbers) < SMALL).all() and not self.are_fractions(codes).any()
        return numbers.astype(np.int64) if are_small else None

    def scaled(self, codes: Codes) -> tuple[Numbers, int] | None:
        """Exact numbers as whole numbers over one denominator. None for other values, or if it is too large.

        They are int64 where all are decimals of at most 15 digits, and otherwise Python's integers.
        """
        numbers, classes = self.numbers(codes), self.classes(codes)
        largest = np.abs(numbers).max(initial=0)
        if np.isnan(largest) or (highest := classes.max(initial=OTHER)) == APPROXIMATE:
            return None
        longer = numbers[classes == DECIMAL]
        for scale in (10**places for places in range(MOST_PLACES + 1)):
            if highest == RATIO or largest * scale >= SHORT:
                break
            longer = longer[np.rint(longer * scale) / scale != longer]
            if not len(longer):
                return np.rint(numbers * scale).astype(np.int64), scale
        (different,), places = distinct(codes[None])
        ratios = list(map(ratio_of, self.decode(different)))
        scale = 1
        for denominator in {denominator for _, denominator in ratios}:
            if (scale := lcm(scale, denominator)) >= OUTGROWN:
                return None
        return np.array([n * (scale // d) for n, d in ratios], object)[places], scale

    def has_binary(self, codes: Codes, kind: type[int]) -> bool:
        """Whether any is yes or no, if the kind is `bool`; or 1 or 0, if it is `int`."""
        return bool((codes == self.find(kind(0))).any() or (codes == self.find(kind(1))).any())

    def printed(self, codes: Codes) -> Codes:
        """With approximate numbers cut to their printed digits, as every argument is."""
        if not self.has_fractions or not (self.classes(codes) == APPROXIMATE).any():
            return codes
        (different,), places = distinct(codes[None])
        return self.encode(list(map(as_printed, self.decode(different))))[places]

    def _describe(self) -> None:
        start, end = self._described, len(self.values)
        if start == end:
            return
        if end > len(self._numbers):
            self._numbers = np.resize(self._numbers, 2 * end)
            self._classes = np.resize(self._classes, 2 * end)
        new = self.values[start:]
        self._numbers[start:end] = [
            value
            if type(value) is Ratio or (type(value) in NUMBER_CLASSES and -1e100 < value < 1e100)
            else np.nan
            for value in new
        ]
        self._classes[start:end] = [
            APPROXIMATE if isinstance(value, Temporal) else CLASSES.get(type(value), OTHER) for value in new
        ]
        self._any_fraction |= bool(self._classes[start:end].any())
        self._described = end


def binary_twin(value: Any) -> type[int] | None:
    """The kind of the other value that this one matches as an argument, if there is one."""
    return OTHER_BINARY.get(type(value)) if value in (0, 1) else None


def truths(holds: NDArray[np.bool_]) -> Codes:
    return holds.astype(np.int32) + np.int32(NO)


def _key(value: Any) -> Any:
    if type(value) is Approximate:
        return Approximate, value
    return _TRUTH_KEYS[value] if type(value) is bool else value
