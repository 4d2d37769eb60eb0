"""The code that runs in a worker process, and how such a process is started."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import synchronize
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import TypeVar

import whyso
from whyso.apps.web.refusals import Refusal, RulesRefused, out_of_memory

Result = TypeVar("Result")

EDITIONS_KEPT = 3
# Memory beyond the limit on one plan: for Python itself, the other plans, and the table readers' threads.
SPARE_MB = 3072
THREADS = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"}

_loaded: dict[str, whyso.KnowledgeBase] = {}
_start_lock = threading.Lock()


class NotLoaded(Exception):
    """This worker does not hold the knowledge that a job names. Send it with `load`, and try again."""


def initialize(memory_mb: int) -> None:
    os.environ.pop("WHYSO_TOKEN", None)
    os.environ.update(THREADS | dict(os.environ))
    os.dup2(2, 1)
    # Pebble's own handler is Python code, which cannot run while a compiled kernel is busy.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        # Ctrl-C then reaches only the server, which lets requests finish.
        os.setsid()
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY and memory_mb + SPARE_MB < 2**40:
            resource.setrlimit(resource.RLIMIT_DATA, ((memory_mb + SPARE_MB) << 20, hard))


def load(seconds: float, bundle: whyso.Bundle, limits: whyso.Limits) -> None:
    while len(_loaded) >= EDITIONS_KEPT:
        del _loaded[next(iter(_loaded))]
    with _guarded(seconds, RulesRefused):
        _loaded[bundle.digest] = whyso.load_bundle(bundle, limits=limits)


def run(seconds: float, digest: str, job: Callable[..., Result], *arguments: object) -> Result:
    if digest not in _loaded:
        raise NotLoaded
    with _guarded(seconds, Refusal):
        return job(_loaded[digest], *arguments)


@contextmanager
def _guarded(seconds: float, refusal: type[Refusal]) -> Iterator[None]:
    """Turn errors into ones that can be pickled, and exit if the server is no longer there to stop a job."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds + 5, exit=True, file=nowhere)
        try:
            yield
        except whyso.Error as error:
            raise refusal.of(error) from None
        except Refusal:
            raise
        except MemoryError:
            raise out_of_memory() from None
        except Exception:
            # A defect, which the server logs. As it stands it might not survive pickling, and a TimeoutError
            # would be taken for the end of the job's time.
            raise RuntimeError(f"a job failed in its worker:\n{traceback.format_exc()}") from None
        finally:
            faulthandler.cancel_dump_traceback_later()


@contextmanager
def _isolated() -> Iterator[None]:
    """Keep a Python that is spawned here from running the main script or importing from the current folder.

    `multiprocessing` does both, and has no option against either.
    """
    with _start_lock:
        main, was_set = sys.modules["__main__"], "PYTHONSAFEPATH" in os.environ
        sys.modules["__main__"] = ModuleType("__main__")
        os.environ.setdefault("PYTHONSAFEPATH", "1")
        try:
            yield
        finally:
            sys.modules["__main__"] = main
            if not was_set:
                del os.environ["PYTHONSAFEPATH"]


class _IsolatedProcess(SpawnProcess):
    def start(self) -> None:
        with _isolated():
            super().start()


class IsolatedContext(SpawnContext):
    Process = _IsolatedProcess

    def RLock(self) -> synchronize.RLock:
        # The first lock spawns multiprocessing's resource tracker.
        with _isolated():
            return super().RLock()
