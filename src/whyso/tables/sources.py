"""The files that a job reads, so that its output can be kept from replacing one of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_records: ContextVar[tuple[set[str], ...]] = ContextVar("records", default=())


@contextmanager
def recording() -> Iterator[set[str]]:
    """The real path of every file that is read within the block."""
    paths: set[str] = set()
    token = _records.set((*_records.get(), paths))
    try:
        yield paths
    finally:
        _records.reset(token)


def record(*paths: str | os.PathLike[str]) -> None:
    for found in _records.get():
        found.update(map(os.path.realpath, paths))
