"""Every value as a small whole number, so that joins and sets need only arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.ground.forward.rows import ABSENT, Codes, Numbers, distinct
from whyso.language.functions import as_printed

NOTHING, FAULT, NO, YES = range(4)
# The sum of any number of these that fits in memory, and the product of two, is exact in 64 bits.
SMALL = 1 << 31
FAULTY = object()
"""The value whose code is FAULT."""
# Python takes yes for 1 and no for 0, so as keys they have stand-ins.
_TRUTH_KEYS = {False: object(), True: object()}


class Codebook:
    """Codes are handed out in order and never change."""

    def __init__(self) -> None:
        self.values: list[Any] = [None, FAULTY, False, True]
        self._codes = {_key(value): code for code, value in enumerate(self.values)}
        self._numbers: NDArray[np.float64] = np.zeros(0)
        self._fractions: NDArray[np.bool_] = np.zeros(0, np.bool_)
        self._described = 0
        self._any_fraction = False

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
        keys = list(map(_key, values)) if bool in set(map(type, values)) else values
        codes, start = self._codes, len(self.values)
        new = [key for key in dict.fromkeys(keys) if key not in codes]
        self.values += new
        codes.update(zip(new, range(start, start + len(new)), strict=True))
        return np.fromiter(map(codes.__getitem__, keys), np.int32, len(keys))

    def encode_whole(self, numbers: Numbers) -> Codes:
        different, places = np.unique(numbers, return_inverse=True)
        return self.encode(different.tolist())[places]

    def decode(self, codes: Numbers) -> list[Any]:
        return list(map(self.values.__getitem__, codes.tolist()))

    def decode_rows(self, rows: NDArray[np.int32]) -> Iterable[tuple[Any, ...]]:
        return zip(*map(self.decode, rows), strict=True) if len(rows) else [()] * rows.shape[1]

    @property
    def has_fractions(self) -> bool:
        self._describe()
        return self._any_fraction

    def are_fractions(self, codes: Numbers) -> NDArray[np.bool_]:
        self._describe()
        return self._fractions[codes]

    def numbers(self, codes: Numbers) -> NDArray[np.float64]:
        """NaN for whatever is not a number of moderate size."""
        self._describe()
        return self._numbers[codes]

    def small_wholes(self, codes: Numbers) -> Numbers | None:
        """The numbers, if all are whole and small."""
        numbers = self.numbers(codes)
        are_small = (np.abs(numbers) < SMALL).all() and not self.are_fractions(codes).any()
        return numbers.astype(np.int64) if are_small else None

    def printed(self, codes: Codes) -> Codes:
        """With fractions cut to their printed digits, as every argument is."""
        if not self.has_fractions or not self.are_fractions(codes).any():
            return codes
        (different,), places = distinct(codes[None])
        return self.encode(list(map(as_printed, self.decode(different))))[places]

    def _describe(self) -> None:
        start, end = self._described, len(self.values)
        if start == end:
            return
        if end > len(self._numbers):
            self._numbers = np.resize(self._numbers, 2 * end)
            self._fractions = np.resize(self._fractions, 2 * end)
        new = self.values[start:]
        self._numbers[start:end] = [
            value if type(value) in (int, float) and -1e100 < value < 1e100 else np.nan for value in new
        ]
        self._fractions[start:end] = [type(value) is float for value in new]
        self._any_fraction |= bool(self._fractions[start:end].any())
        self._described = end


def truths(holds: NDArray[np.bool_]) -> Codes:
    return holds.astype(np.int32) + np.int32(NO)


def _key(value: Any) -> Any:
    return _TRUTH_KEYS[value] if type(value) is bool else value
