"""The value that the rules about one instance agree on, row by row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate.arithmetic import apply
from whyso.evaluate.logic import BLANK, NOWHERE, anywhere, constant, fails, holds, select
from whyso.ground.nodes import Term, Terms
from whyso.language.builtins import BUILTINS
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Mask

NO = constant(False)


class Offer(NamedTuple):
    """The columns of one candidate."""

    fires: Column
    beaten: Column
    value: Column

    @property
    def live(self) -> Mask:
        """The rows in which it may yet stand."""
        return ~fails(self.fires) if self.beaten is NO else ~(fails(self.fires) | holds(self.beaten))


class Contender(NamedTuple):
    """A candidate of a verdict, or the row that stands for some of a large table's in each case."""

    tests: Terms
    """Whether it fires is undecided while these are."""
    beaten: Term
    value: Term
    offer: Offer
    place: int
    """Among the candidates; or for a row, the least of `rows`."""
    rows: NDArray[np.intp] | None = None
    """The place of the row in each case, or -1."""


def resolve(offers: Sequence[Offer], otherwise: Column) -> Column:
    rows = [(offer, offer.live) for offer in offers]
    winner, split = _first((o.value, live & holds(o.fires) & o.value.where(KNOWN)) for o, live in rows)
    any_live = anywhere(live for _, live in rows)
    if not split.any() and all(o.fires.state is None and o.value.state is None for o in offers):
        return select(any_live, winner, otherwise)

    # A conflict or a fault is final only among candidates that no undecided rule could still beat.
    standing = [(o.value, holds(o.fires) & fails(o.beaten)) for o in offers]
    _, conflict = _first((value, stands & value.where(KNOWN)) for value, stands in standing)
    broken = conflict | anywhere(stands & value.where(FAULT) for value, stands in standing)
    dissent = anywhere(live & ~holds(apply(BUILTINS["="], (o.value, winner))) for o, live in rows)
    waiting = anywhere(live & (o.fires.where(UNKNOWN) | o.value.where(UNKNOWN)) for o, live in rows)
    undecided = select(waiting & ~broken, BLANK[UNKNOWN], BLANK[FAULT])
    return select(dissent, undecided, select(any_live, winner, otherwise))


def _first(offers: Iterable[tuple[Column, Mask]]) -> tuple[Column, Mask]:
    """The first value offered in each row, and the rows where a later one differs from it."""
    first, taken, differs = BLANK[NO_VALUE], NOWHERE, NOWHERE
    for value, offered in offers:
        if not offered.any():
            continue
        if (again := offered & taken).any():
            differs = differs | (again & ~holds(apply(BUILTINS["="], (value, first))))
        first = select(offered & ~taken, value, first)
        taken = taken | offered
    return first, differs
