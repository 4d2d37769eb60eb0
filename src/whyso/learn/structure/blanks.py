"""What decides whether a cell is filled in, as a test decides whether a diagnosis is confirmed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from whyso.language.errors import CaseError, listed
from whyso.language.types import YES_NO, shown
from whyso.learn.features import MISSING, Codes, Feature
from whyso.learn.structure.scores import Scores, members
from whyso.learn.structure.search import NOISE

FEWEST_VERIFIED = 20
# How many times fewer of a value's rows must have a class than the share among the other rows would give.
SHORTFALL = 20
# The most that one verified row may change the size of a class, as a share of it.
MOST_SWAY = 0.25


def blankness(column: Feature) -> Feature:
    return Feature("", YES_NO, (column.codes == MISSING).astype(np.intp), YES_NO.values)


def behind_blanks(codes: Codes, column: Feature) -> list[int]:
    """The variables that predict where the column is empty. `codes` has a row for each, and no gaps."""
    if not column.blanks:
        return []
    every = np.vstack([codes, blankness(column).codes])
    scores, chosen = Scores(every, (every.max(axis=1) + 1).tolist(), "bic"), 0
    while (gains := scores.changes(len(codes), chosen, True)).max() > NOISE:
        chosen ^= 1 << int(gains.argmax())
    return list(members(chosen))


def unverified(feature: Feature, classes: Feature) -> list[str]:
    """The values whose rows have a class too seldom to show its chances, although other rows often do."""
    rows, verified = feature.counts(), feature.take(classes.codes != MISSING).counts()
    share_elsewhere = (verified.sum() - verified) / np.maximum(rows.sum() - rows, 1)
    is_selective = rows * share_elsewhere >= SHORTFALL * (verified + 1)
    # Each verified row stands for many others, which one chance result would add to a class or take from it.
    rarest = min(classes.counts()[classes.counts() > 0], default=0)
    is_unstable = rows / (verified + 2) * share_elsewhere > MOST_SWAY * rarest
    scarce = np.flatnonzero(is_selective & ((verified < FEWEST_VERIFIED) | is_unstable))
    return [f"{feature.name} is {shown(feature.values[place])}" for place in scarce]


def unidentified(classes: Feature, cases: Sequence[str], otherwise: str = "") -> CaseError:
    cause = f"{classes.name} is hardly ever filled in where {listed(cases)}, so its chances there are unknown"
    return CaseError(cause, hint=f"fill it in for a larger sample of such rows{otherwise}")
