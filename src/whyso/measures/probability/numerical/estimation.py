"""Gets weighted worlds that can be trusted: by adaptive importance sampling, or else by a particle filter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import log2
from typing import NamedTuple

import numpy as np

from whyso.ground.nodes import Term
from whyso.language.distributions import Floats
from whyso.language.types import Form, Value
from whyso.measures.probability.numerical.draws import codes_of
from whyso.measures.probability.numerical.proposals import (
    GROUPS,
    MOST_SCORES,
    Component,
    centred,
    effective,
    fitted,
    normalised,
    propose,
    tempered,
    with_tails,
)
from whyso.measures.probability.numerical.script import Script
from whyso.measures.probability.numerical.worlds import Worlds, independent_scores
from whyso.measures.probability.posterior import floats

# Budgets are counts and never times, so that an answer is the same on every run.
FEWEST_WORLDS, USUAL_WORLDS, MOST_WORLDS = 1 << 11, 1 << 14, 1 << 18
MOST_WORK = 1 << 27
MOST_CELLS = 1 << 24
MOST_ROUNDS = 40
# With a smaller worth than this, the errors are themselves too uncertain to state.
LEAST_WORTH = 400
# A particle filter whose groups are each worth less than this at some step is biased, all of them alike.
LEAST_SURVIVORS = 12
RARE, RARE_VALUE = 0.02, 0.001
MOST_TARGETS = 4
# With more scores under the evidence, the filter goes first. With still more, its answer is kept.
LONG_CHAIN, LONGEST_FIT = 48, 64
FEW_ITEMS = 8


class Sample(NamedTuple):
    worlds: Worlds
    weights: Floats
    """They add up to 1, or are all 0 if no world fits the evidence."""
    log_total: float
    worth: float
    """In worlds of equal weight. It is 0 if the method's own checks failed."""


Sampler = Callable[[int], Sample]
Target = Callable[[Worlds], Floats | float]
"""The log of how much each world matters, besides its weight."""


def cells(script: Script) -> int:
    """How many numbers one world holds at a time."""
    return script.width + 2 * min(script.sources, MOST_SCORES) + 1


def most_worlds(script: Script) -> int:
    affordable = min(MOST_WORK // script.work, MOST_CELLS // cells(script), MOST_WORLDS)
    return 1 << int(log2(max(FEWEST_WORLDS, affordable)))


def samplers(
    script_of: Callable[[bool], Script], seed: int, is_rough: bool
) -> Iterator[tuple[Script, Sampler]]:
    """The more promising first. `script_of` gives the deep script, or the plain one."""
    scripts = [plain := script_of(False)]
    if plain.evidence_sources and (deep := script_of(True)).is_deep:
        scripts.insert(0 if len(plain.evidence) <= FEW_ITEMS else 1, deep)
    makers: list[Callable[[Script, int], Sampler]] = [partial(_importance, is_rough=is_rough)]
    makers += [_particles] if len(plain.evidence) > 2 else []
    for make in makers[:: -1 if plain.evidence_sources > LONG_CHAIN else 1]:
        for script in scripts:
            yield script, make(script, seed)


def _sample(worlds: Worlds) -> Sample:
    logs = worlds.fitting_logs()
    if logs.max() == -np.inf:
        return Sample(worlds, np.zeros(worlds.count), -np.inf, 0)
    weights = normalised(logs)
    log_total = float(logs.max() - np.log(weights.max() * worlds.count))
    # A few heavy worlds among many light ones hardly lower the effective number, but do spoil the error.
    return Sample(worlds, weights, log_total, min(effective(weights), 8 / weights.max()))


class _Adapter:
    """Fits a mixture to the worlds that matter, a step at a time."""

    def __init__(self, script: Script, seed: int) -> None:
        self.script = script
        self.seed = seed
        scores = min(script.sources, MOST_SCORES)
        self.count = min(most_worlds(script), 1 << (12 if scores <= 8 else 13 if scores <= 24 else 14))
        self.rounds = 0

    def safeguards(self, share: float, sd: float = 3) -> list[Component]:
        return [centred(share / 2, 0, 1), centred(share / 2, self.script.sources, sd)]

    def draw(self, mixture: Sequence[Component], count: int, turn: int) -> tuple[Floats, Worlds]:
        scores = propose(mixture, self.script.sources, count, (self.seed, turn))
        return scores.leading, Worlds(self.script, count, scores.columns(), scores.logs).drawn()

    def adapt(
        self, start: Sequence[Component], scores: int, target: Target, modes: int
    ) -> tuple[list[Component], list[Component]]:
        """The best fit to the worlds that matter, and coarser fits that were made on the way to it."""
        mixture, best, most, since, trail = [*start, *self.safeguards(0.5)], [], 0.0, 0, []
        current: list[Component] = []
        affordable = 2 * MOST_WORK // (self.script.work * self.count) - self.rounds
        for turn in range(min(MOST_ROUNDS, max(4, affordable))):
            self.rounds += 1
            leading, worlds = self.draw(mixture, self.count, self.rounds)
            logs = worlds.fitting_logs() + target(worlds)
            if logs.max() == -np.inf:
                if turn >= 3:
                    break
                mixture = [*start, *self.safeguards(0.5), centred(2, scores, 3 * 2**turn)]
                continue
            worth, enough = effective(normalised(logs)), self.count / 16
            since = 0 if worth > 1.15 * most or most < enough / 4 else since + 1
            if worth > most:
                best, most = current or list(start), worth
            if most > 0.55 * self.count or since >= 2:
                break
            weights = tempered(logs, enough)
            current = fitted(leading[:scores], weights, modes)
            if worth < enough:
                trail.append(current)
            mixture = [*with_tails(current, 0.9), *self.safeguards(0.1)]
        return best, trail[len(trail) // 2] if trail else []


def _importance(script: Script, seed: int, is_rough: bool) -> Sampler:
    adapter = _Adapter(script, seed)
    main, mixture = [centred(1, 0, 1)], [centred(0.9, 0, 1), centred(0.1, script.sources, 3)]
    if script.evidence_sources:
        found, coarse = adapter.adapt(main, script.evidence_sources, lambda _: 0, 4)
        if found and found is not main:
            main = found
            mixture = [
                *with_tails(main, 0.85),
                *(c.times(0.05, 1.5) for c in coarse),
                *adapter.safeguards(0.1),
            ]
    if script.sources and not is_rough:
        targets = list(islice(_targets(_sample(adapter.draw(mixture, adapter.count, 0)[1])), MOST_TARGETS))
        for target in targets:
            found, _ = adapter.adapt([c.times(0.5) for c in main], script.sources, target, 2)
            mixture += with_tails(found, 1 / len(targets))
    return lambda count: _sample(adapter.draw(mixture, count, count)[1])


def _targets(sample: Sample) -> Iterator[Target]:
    """Rare events, and numbers whose spread comes from rare worlds; then rare listed values."""
    columns = {term: sample.worlds.column(term) for term in sample.worlds.script.wanted if sample.worth}
    columns = {term: column for term, column in columns.items() if len(column.data) > 1}
    for term, column in columns.items():
        if column.form not in (Form.TRUTH, Form.NUMBER):
            continue
        numbers = np.nan_to_num(floats(column))
        middle = float(numbers[sample.weights.argmax()])
        middle += float(sample.weights @ (numbers - middle))
        middle = round(middle) if column.form is Form.TRUTH else middle
        sizes = np.abs(numbers - middle)
        pulls = sample.weights * sizes
        if not pulls.any() or pulls.sum() ** 2 < RARE * (pulls @ sizes):
            yield partial(_log_distance, term, middle)
    for term, column in columns.items():
        if column.form is Form.CODED:
            chances = np.bincount(column.data, sample.weights, len(column.labels))
            # One that no world has may well be impossible, so it comes last.
            for code in sorted(
                np.flatnonzero(chances < RARE_VALUE).tolist(), key=lambda code: not chances[code]
            ):
                yield partial(_log_has_value, term, column.labels[code])


def _log_has_value(term: Term, value: Value, worlds: Worlds) -> Floats:
    return np.where(codes_of(worlds.column(term), [value]) == 0, 0, -np.inf)


def _log_distance(term: Term, middle: float, worlds: Worlds) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.abs(np.nan_to_num(floats(worlds.column(term)) - middle)))


def _particles(script: Script, seed: int) -> Sampler:
    """Each group is a filter of its own, resampled when its weights grow uneven (Vergé et al., 2015)."""

    def sample(count: int) -> Sample:
        random, size = np.random.default_rng((seed, count)), count // GROUPS
        worlds, survivors = Worlds(script, count, independent_scores(count, random)), float(size)
        for place, _ in enumerate(worlds.stages(), 1):
            logs = worlds.fitting_logs().reshape(GROUPS, size)
            tops = logs.max(axis=1, keepdims=True)
            if tops.min() == -np.inf:
                survivors = 0
                continue
            weights = np.exp(logs - tops)
            totals = weights.sum(axis=1, keepdims=True)
            worth = float(np.median(totals[:, 0] ** 2 / (weights**2).sum(axis=1)))
            survivors = min(survivors, worth)
            if worth < size / 2 and place < len(script.evidence):
                marks = (np.arange(count).reshape(GROUPS, size) + random.random((GROUPS, 1))) / size
                rows = np.searchsorted(np.cumsum(weights / totals), marks.ravel())
                worlds.keep(np.minimum(rows, count - 1), np.repeat(tops + np.log(totals / size), size))
        found = _sample(worlds)
        groups = found.weights.reshape(GROUPS, size).sum(axis=1)
        is_sound = survivors >= LEAST_SURVIVORS and effective(groups) >= GROUPS / 2
        return found if is_sound else found._replace(worth=0)

    return sample
