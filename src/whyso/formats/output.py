"""Output files that are either whole or not there."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase

from whyso.language.errors import Error


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_output(path) as stream:
        stream.write(text.encode())


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[BufferedIOBase]:
    """A stream, gzipped if the name ends in .gz, that becomes the file only if the block succeeds."""
    name = os.fspath(path)
    try:
        with ExitStack() as stack:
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
        hint = "name a file in a folder that exists, and that you may write to"
        raise Error(f"cannot write {name}: {error.strerror or error}", hint=hint) from None


@contextmanager
def _replacing(target: str) -> Iterator[BufferedIOBase]:
    partial = os.path.join(os.path.dirname(target), f".whyso-{os.urandom(6).hex()}.part")
    try:
        with open(partial, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.remove(partial)
