"""Shares work among threads, and ends it when nobody waits for it, since Ctrl-C reaches only the main one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextvars import ContextVar
from threading import Event
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")

_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


class Abandoned(BaseException):
    """Unwinds a thread whose result will not be read."""


def stop_if_abandoned() -> None:
    """Any loop that may keep a thread of `in_threads` for long calls this on each turn."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise Abandoned


def awaited(future: Future[Result]) -> Result:
    """Once polars is imported, its signal handler keeps Ctrl-C from ending a wait that has no time limit."""
    from concurrent.futures import wait

    while wait([future], timeout=0.1).not_done:
        pass
    return future.result()


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """The results, in order. No thread outlives the generator."""
    from concurrent.futures import ThreadPoolExecutor

    abandoned = Event()
    pool = ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,))
    try:
        futures = deque(pool.submit(work, item) for item in items)
        while futures:
            yield awaited(futures.popleft())
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
