"""Dempster's rule of combination (Dempster, 1967). A set of values is an integer with a bit for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate.operations import Numbers
from whyso.language.types import TOLERANCE

Masses: TypeAlias = Sequence[tuple[int, Numbers]]
"""One source: each set that it names, and that set's mass in each row."""


class TooManySets(Exception):
    pass


class Combined(NamedTuple):
    sets: list[int]
    masses: Numbers
    """A row for each set and a column for each case. A case in total conflict has only zeros."""
    conflict: Numbers


def combine(sources: Sequence[Masses], size: int, rows: int, most: int) -> Combined:
    """Independent sources over a frame of `size` values. Only sets that hold mass in some row are kept."""
    whole = (1 << size) - 1
    heard = [completed for source in sources if len(completed := _completed(source, whole, rows)) > 1]
    try:
        with np.errstate(under="raise"):
            return _combine(heard, whole, np.ones((1, rows)), most)
    except FloatingPointError:
        # A mass too small for a float can still win, once later sources contradict all the others.
        from decimal import Decimal

        widened: Any = np.frompyfunc(Decimal, 1, 1)
        wide = [[(members, widened(mass)) for members, mass in source] for source in heard]
        return _combine(wide, whole, widened(np.ones((1, rows))), most)


def _completed(source: Masses, whole: int, rows: int) -> Masses:
    """With the rest given to the whole frame. Masses that pass 1 by rounding are scaled down."""
    named = [(members, np.broadcast_to(mass, rows)) for members, mass in source if mass.any()]
    total = sum((mass for _, mass in named), np.zeros(rows))
    rest = np.where(1 - total > TOLERANCE, 1 - total, 0.0)
    return [*((members, mass / np.maximum(total, 1)) for members, mass in named), (whole, rest)]


def _combine(sources: Sequence[Masses], whole: int, masses: NDArray[Any], most: int) -> Combined:
    sets, conflict = [whole], np.zeros(masses.shape[1])
    for source in sources:
        places = {0: 0}
        targets = []
        for members, mass in source:
            if mass.any():
                targets.append(([places.setdefault(old & members, len(places)) for old in sets], mass))
            if len(places) > most + 1:
                raise TooManySets
        gathered = np.zeros((len(places), masses.shape[1]), masses.dtype)
        for target, mass in targets:
            _scatter(gathered, target, masses * mass)
        kept = gathered[1:].sum(axis=0)
        with np.errstate(under="ignore"):
            conflict += (1 - conflict) * gathered[0].astype(np.float64)
        holding = np.flatnonzero((gathered[1:] != 0).any(axis=1))
        found = list(places)[1:]
        sets, masses = [found[at] for at in holding], gathered[1:][holding] / np.where(kept == 0, 1, kept)
    return Combined(sets, masses.astype(np.float64), conflict)


def _scatter(total: NDArray[Any], places: list[int], parts: NDArray[Any]) -> None:
    if parts.shape[1] < 16:
        np.add.at(total, np.array(places, np.intp), parts)
    else:
        for place, part in zip(places, parts, strict=True):
            total[place] += part


def memberships(sets: Sequence[int], size: int) -> Numbers:
    """A row for each set, with 1 for each value in it."""
    width = (size + 7) // 8
    packed = np.frombuffer(b"".join(members.to_bytes(width, "little") for members in sets), np.uint8)
    bits = np.unpackbits(packed.reshape(len(sets), width), axis=1, count=size, bitorder="little")
    return bits.astype(np.float64)
