"""Output files that are either whole or not there, and that never replace what they were made from."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from typing import NoReturn, TypeAlias

from whyso.language.errors import Error

FileName: TypeAlias = str | os.PathLike[str]


class _Terminated(BaseException):
    """SIGTERM arrived."""


def write_text(path: FileName, text: str, sources: Iterable[FileName] = ()) -> None:
    with atomic_output(path, sources) as stream:
        stream.write(text.encode())


def refuse_source(path: FileName, sources: Iterable[FileName]) -> None:
    """Refuse an output that is one of the files that were read, by any link or spelling."""
    for source in sources:
        with suppress(OSError):
            if os.path.isfile(path) and os.path.samefile(path, source):
                alias = "" if os.path.abspath(path) == os.path.abspath(source) else f" (as {source})"
                cause = f"{path} is read by this job{alias}, and would be overwritten"
                raise Error(cause, hint="write to another file")


@contextmanager
def atomic_output(path: FileName, sources: Iterable[FileName] = ()) -> Iterator[BufferedIOBase]:
    """A stream, gzipped if the name ends in .gz, that becomes the file only if the block succeeds."""
    name = os.fspath(path)
    refuse_source(name, sources)
    try:
        with _unwinding_on_sigterm(), ExitStack() as stack:
            # A pipe or a device cannot be replaced, and keeps nothing that could be spoilt.
            is_special = os.path.exists(name) and not os.path.isfile(name)
            stream: BufferedIOBase = stack.enter_context(
                open(name, "wb") if is_special else _replacing(os.path.realpath(name))  # noqa: SIM115
            )
            if name.lower().endswith(".gz"):
                from gzip import GzipFile

                # With no name or time inside, the same content always gives the same bytes.
                stream = stack.enter_context(GzipFile("", "wb", 6, stream, mtime=0))
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise unwritable(name, error) from None


def unwritable(name: str, error: OSError) -> Error:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        hint = "make room on its disk and in the temporary folder (TMPDIR), or write somewhere else"
    else:
        hint = "name a file in a folder that exists, and that you may write to"
    return Error(f"cannot write {name}: {error.strerror or error}", hint=hint)


@contextmanager
def _replacing(target: str) -> Iterator[BufferedIOBase]:
    partial = os.path.join(os.path.dirname(target), f".whyso-{os.urandom(6).hex()}.part")
    try:
        with open(partial, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
            # Some file systems report a full disk only now.
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.remove(partial)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Let the block remove its temporary files before SIGTERM ends the process.

    A program that has a handler of its own keeps it.
    """
    import signal
    import threading

    def unwind(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise _Terminated

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        # A library may have turned the exception into one of its own.
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) is signal.SIG_IGN:
            signal.raise_signal(signal.SIGTERM)
