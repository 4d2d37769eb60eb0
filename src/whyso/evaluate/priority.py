"""Which of several rules decides an attribute, row by row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from whyso.evaluate.arithmetic import apply
from whyso.evaluate.logic import BLANK, NOWHERE, anywhere, fails, holds, select
from whyso.ground.graph import Ranking
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Mask


class Candidate(NamedTuple):
    condition: Column
    value: Column
    may_lack: bool
    """An unknown value might turn out to be none, which would make the rule inapplicable."""


class Standing(NamedTuple):
    """Live is neither ruled out nor overridden. Secure is live, with nothing live to override it."""

    live: Mask
    fires: Mask
    secure: Mask


def standings(ranking: Ranking, candidates: Sequence[Candidate]) -> list[Standing]:
    result: list[Standing] = []
    silences: list[Mask] = []
    threatens: list[Mask] = []
    for claim, (condition, value, may_lack) in zip(ranking.claims, candidates, strict=True):
        beaten = anywhere(silences[other] for other in claim.overridden_by)
        threatened = anywhere(threatens[other] for other in claim.overridden_by)
        live = ~(fails(condition) | value.where(NO_VALUE) | beaten)
        fires = live & holds(condition)
        if may_lack:
            fires = fires & ~value.where(UNKNOWN)
        silences.append(beaten | fires)
        threatens.append(threatened | live)
        result.append(Standing(live, fires, live & ~threatened))
    return result


def resolve(ranking: Ranking, candidates: Sequence[Candidate], default: Column) -> Column:
    ranked = list(zip(candidates, standings(ranking, candidates), strict=True))
    winner, split = _first((c.value, s.fires & c.value.where(KNOWN)) for c, s in ranked)
    live = anywhere(standing.live for _, standing in ranked)
    if not split.any() and all(c.condition.state is None and c.value.state is None for c in candidates):
        return select(live, winner, default)
    _, conflict = _first((c.value, s.fires & s.secure & c.value.where(KNOWN)) for c, s in ranked)
    broken = conflict | anywhere(s.fires & s.secure & c.value.where(FAULT) for c, s in ranked)
    dissent = anywhere(s.live & ~holds(apply("=", (c.value, winner))) for c, s in ranked)
    waiting = anywhere(s.live & (c.condition.where(UNKNOWN) | c.value.where(UNKNOWN)) for c, s in ranked)
    undecided = select(waiting & ~broken, BLANK[UNKNOWN], BLANK[FAULT])
    return select(dissent, undecided, select(live, winner, default))


def _first(offers: Iterable[tuple[Column, Mask]]) -> tuple[Column, Mask]:
    """The first value offered in each row, and the rows where a later one differs from it."""
    first, taken, differs = BLANK[NO_VALUE], NOWHERE, NOWHERE
    for value, offered in offers:
        if not offered.any():
            continue
        if (again := offered & taken).any():
            differs = differs | (again & ~holds(apply("=", (value, first))))
        first = select(offered & ~taken, value, first)
        taken = taken | offered
    return first, differs
