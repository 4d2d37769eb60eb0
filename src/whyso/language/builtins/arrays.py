"""Comparisons of arrays of approximate numbers, with the tolerance of `Number.equal`."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.builtins.entry import Relation
from whyso.language.functions import TOLERANCE

Numbers: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def whole(numbers: Numbers) -> Mask:
    return np.equal(numbers, np.floor(numbers))


def near(a: Numbers, b: Numbers) -> Mask:
    return np.less_equal(np.abs(a - b), TOLERANCE * np.maximum(np.abs(a), np.abs(b)))


def compare(relation: Relation, a: Numbers, b: Numbers) -> Mask:
    return relation.test(np.where(near(a, b), b, a), b)
