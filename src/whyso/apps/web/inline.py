"""Runs the job of a small query in the server's own process: the trip to a worker costs ten times as much."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from math import inf
from time import thread_time
from typing import Any

import whyso
from whyso.apps.web.jobs import queries

# Under these the engine gives up within moments, and a worker takes over with the real limits.
TIGHT = {"recursion": 100, "grounding": 2000, "memory_mb": 1, "focal_sets": 64}
MOST_MODEL_BYTES = 32_000
MOST_REQUEST_BYTES = 2000
SLOW_SECONDS = 0.05
MOST_SLOW = 5
QUICK_FOR_EACH_SLOW = 200


class InlineRunner:
    """A query blocks the event loop while it runs, so this stops for good once too many have been slow."""

    def __init__(self, kb: whyso.KnowledgeBase) -> None:
        self._kb = kb
        self._credit = float(MOST_SLOW)

    @classmethod
    def of(cls, bundle: whyso.Bundle, limits: whyso.Limits) -> InlineRunner | None:
        # No limit counts the work inside Prolog's arithmetic, and a compressed file hides its size.
        is_plain = not any(name.lower().endswith((".pl", ".gz")) for name in bundle.contents)
        if not is_plain or sum(map(len, bundle.contents.values())) > MOST_MODEL_BYTES:
            return None
        tight = limits._replace(**{name: min(most, getattr(limits, name)) for name, most in TIGHT.items()})
        try:
            return cls(whyso.load_bundle(bundle, limits=tight))
        except whyso.LimitError:
            return None

    async def query(self, goals: Sequence[str], given: Mapping[str, Any]) -> dict[str, Any] | None:
        """None leaves it to a worker, as after an error or an estimate, which may be due to `TIGHT`."""
        # Requests that arrive together are then all read first, which keeps the processor's caches warm.
        await asyncio.sleep(0)
        if self._credit < 0:
            return None
        start = thread_time()
        try:
            reply = queries.query(self._kb, goals, given)
        except whyso.Error:
            return None
        finally:
            is_slow = thread_time() - start > SLOW_SECONDS
            self._credit = min(self._credit + (-1 if is_slow else 1 / QUICK_FOR_EACH_SLOW), MOST_SLOW)
        if reply["exact"]:
            return reply
        self._credit = -inf
        return None
