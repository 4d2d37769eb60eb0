"""Foresees a runaway join over columns. It samples rows of each frame, where `forecasts` samples loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

import numpy as np

from whyso.ground.forecasts import MARGIN, TRIALS
from whyso.ground.forward.effort import Effort
from whyso.ground.join_order import Body, Do

Frame = dict[Any, Any]
LONG_JOIN = 4_000_000
SAMPLE = 32
SAMPLE_TESTED = 1024
MOST_LISTED = 500_000


class Forecast:
    """Of one join. `extend` takes a frame through the first step of a body."""

    def __init__(
        self, effort: Effort, body: Body, frame: Frame, extend: Callable[[Body, Frame], Iterator[Frame]]
    ) -> None:
        self._effort, self._body, self._frame, self._extend = effort, body, frame, extend
        self._due: float = effort.rows + LONG_JOIN

    def review(self) -> None:
        """Once the join has run long, refuse it if samples show that it would go far past the limit."""
        if self._effort.rows > self._due:
            self._due = inf
            random, least = np.random.default_rng(0), inf
            for _ in range(TRIALS):
                least = min(least, self._rows(self._body, self._frame, random) / MARGIN)
                if least <= self._effort.most_rows:
                    return
            self._effort.foresee(least, self._body.scope)

    def _rows(self, body: Body, frame: Frame, random: np.random.Generator) -> float:
        """About how many are passed along from here on. Of a very long listing, only the start counts."""
        step, size = body.step, len(frame[0])
        if step.do is Do.FINISH or not size:
            return size
        if step.do is Do.BRANCH:
            return size + sum(self._rows(branch, frame, random) for branch in step.then)
        is_loop = step.do not in (Do.TEST, Do.ASSIGN)
        picked = random.choice(size, min(size, SAMPLE if is_loop else SAMPLE_TESTED), replace=False)
        batches, listed = [], 0
        for batch in self._extend(body, {name: column[picked] for name, column in frame.items()}):
            batches.append(batch)
            if (listed := listed + len(batch[0])) > MOST_LISTED:
                break
        if not listed:
            return size
        shared = set(batches[0]).intersection(*batches)
        found = {name: np.concatenate([batch[name] for batch in batches]) for name in shared}
        return size + self._rows(step.then[0], found, random) * size / len(picked)
