"""The arithmetic of `language.functions`, with the same tolerances, on arrays of floats."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.builtins.entry import Relation
from whyso.language.functions import MOST_SLACK, TOLERANCE
from whyso.language.types.notation import LARGEST_EXACT_FLOAT

Numbers: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

# Below this, two whole numbers are never within the tolerance of each other.
SMALL = 0.1 / TOLERANCE


def whole(numbers: Numbers) -> Mask:
    return np.equal(numbers, np.floor(numbers))


def eased(relation: Relation, limit: float) -> float:
    """The limit, moved so that a number within the tolerance counts as equal to it."""
    return limit + relation.lean * TOLERANCE * abs(limit)


def compare(relation: Relation, a: Numbers, b: Numbers) -> Mask:
    if len(b) == 1 and relation.lean and abs(limit := float(b[0])) < SMALL:
        return relation.test(a, eased(relation, limit))
    return relation.test(_cancelled(a - b, a, b), 0.0)


def add(a: Numbers, b: Numbers) -> Numbers:
    return _cancelled(a + b, a, b)


def floor(x: Numbers) -> Numbers:
    return np.floor(x + np.minimum(TOLERANCE * np.abs(x), MOST_SLACK))


def _cancelled(result: Numbers, a: Numbers, b: Numbers) -> Numbers:
    """The sum or difference of a and b, with 0 where it is only float noise."""
    size = np.maximum(np.abs(a), np.abs(b))
    is_noise = np.abs(result) <= TOLERANCE * size
    if size.max() >= SMALL:
        is_noise &= ~(whole(a) & whole(b) & (size < LARGEST_EXACT_FLOAT)) | (result == 0)
    return np.where(is_noise, 0.0, result)
