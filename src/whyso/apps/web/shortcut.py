"""Runs the job of a small query on the event loop, since the trip to a worker costs ten times as much."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping, Sequence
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


class Shortcut:
    """Only for the model's own goals and plain names. One that often proves slow closes for good."""

    def __init__(self, kb: whyso.KnowledgeBase, goals: Collection[str]) -> None:
        self._kb = kb
        self._goals = frozenset(goals)
        self._credit = float(MOST_SLOW)

    @classmethod
    def to(cls, bundle: whyso.Bundle, limits: whyso.Limits, goals: Collection[str]) -> Shortcut | None:
        # No limit counts the work inside Prolog's arithmetic, and a compressed file hides its size.
        is_plain = not any(name.lower().endswith((".pl", ".gz")) for name in bundle.contents)
        if not is_plain or sum(map(len, bundle.contents.values())) > MOST_MODEL_BYTES:
            return None
        tight = limits._replace(**{name: min(most, getattr(limits, name)) for name, most in TIGHT.items()})
        try:
            return cls(whyso.load_bundle(bundle, limits=tight), goals)
        except whyso.LimitError:
            return None

    async def query(self, goals: Sequence[str], given: Mapping[str, Any], size: int) -> dict[str, Any] | None:
        """None if the query is for a worker. That meets any error again under the real limits."""
        if self._credit < 0 or size > MOST_REQUEST_BYTES or not self._goals.issuperset(goals):
            return None
        # Requests that arrive together are then answered back to back, while the processor's caches are warm.
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[dict[str, Any] | None] = loop.create_future()

        def answer() -> None:
            if not reply.cancelled():
                reply.set_result(self._answer(goals, given))

        loop.call_soon(answer)
        return await reply

    def _answer(self, goals: Sequence[str], given: Mapping[str, Any]) -> dict[str, Any] | None:
        if self._credit < 0:
            return None
        start = thread_time()
        try:
            return queries.query(self._kb, goals, given)
        except Exception:
            return None
        finally:
            is_slow = thread_time() - start > SLOW_SECONDS
            self._credit = min(self._credit + (-1 if is_slow else 1 / QUICK_FOR_EACH_SLOW), MOST_SLOW)
