"""The `whyso` command."""

from __future__ import annotations

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import whyso
from whyso.apps.cli.arguments import parse_arguments

USER_ERROR = 2
INTERRUPTED = 130


def start() -> int:
    """The installed command, which has the process to itself."""
    # Nothing here multiplies large matrices, and starting those threads slows a small query by a fifth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and grounding make many lasting objects. Searching them for cycles, then and again at exit,
    # would cost a small query another fifth.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            return _run(parse_arguments(sys.argv[1:] if words is None else words))
        except whyso.Error as error:
            print(error, file=sys.stderr)
            # If standard output was the trouble, that has now been said.
            with suppress(OSError):
                _flush()
            return USER_ERROR
        finally:
            _flush()
    except MemoryError:
        print("out of memory\n  give whyso more, or ask about fewer goals at once", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return 0
    except OSError as error:
        from whyso.formats.output import unwritable

        # Files report their own failures, so one that names no file is that of standard output.
        print(error if error.filename else unwritable("standard output", error), file=sys.stderr)
        return USER_ERROR


def _run(arguments: Namespace) -> int:
    options = vars(arguments)
    if options.get("output"):
        from whyso.formats.output import refuse_source

        refuse_source(arguments.output, filter(None, map(options.get, ("case", "table"))))
    status: int = import_module(f"whyso.apps.cli.{arguments.command}").run(arguments)
    return status


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
