"""Files to bytes, and bytes to text."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from math import inf
from pathlib import Path

from whyso.language.errors import Error, suggestion
from whyso.language.limits import Limits, past_limit
from whyso.tables.sources import record

MEGABYTE = 2**20

USUAL_CODE_PAGE = "cp1252"
# Another code page must score this many times as well as the usual one, or Håkon would be read as Hĺkon.
# chardet has no option for a preference. Of 343 short Western tables it garbles 88 without this, and 1 with.
LEAD = 3.0


def read_text(path: Path, limits: Limits) -> str:
    """The text of a file, gzipped or not."""
    with open_bytes(path) as stream:
        return text_of(b"".join(blocks(stream, path, limits)), path)


def text_of(data: bytes, path: Path) -> str:
    """The whole of a file as text, with lines that end in a line feed."""
    # No note or option could put a wrong guess right here, so the usual code page wins wherever it fits.
    encoding = encoding_of(data, path, "save it as UTF-8", lead=inf)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise Error(f"{path} is not text in {encoding}", hint="save it as UTF-8") from None
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """Open a file, through gzip if its name says so. A failure to read it becomes an `Error`."""
    record(path)
    try:
        with path.open("rb") as stream:
            if path.suffix.lower() == ".gz":
                with _gunzipped(stream, path) as inner:
                    yield inner
            else:
                yield stream
    except OSError as error:
        raise _unreadable(path, error) from None


def blocks(stream: BufferedIOBase, path: Path, limits: Limits | None) -> Iterator[bytes]:
    """The bytes a megabyte at a time, so that a file past the limit is refused before it fills memory."""
    size = 0
    while block := stream.read(MEGABYTE):
        size += len(block)
        if limits is not None and size > limits.file_mb * MEGABYTE:
            raise past_limit("file_mb", f"{path} holds more than {limits.file_mb} MB")
        yield block


def check_size(path: Path, limits: Limits | None) -> None:
    """Refuse a file that is past the limit before any work is spent on its rows."""
    if limits is not None:
        with open_bytes(path) as stream:
            if path.suffix.lower() == ".gz" or path.stat().st_size > limits.file_mb * MEGABYTE:
                for _ in blocks(stream, path, limits):
                    pass


def encoding_of(data: bytes, path: Path, way_out: str, lead: float = LEAD) -> str:
    """The encoding of a file, from all its bytes or from a block of over a megabyte."""
    # UTF-8 does without chardet, which takes 0.1 s to start, longer than a small query. UTF-16 holds zeros.
    if b"\0" not in data:
        with suppress(UnicodeError):
            codecs.utf_8_decode(data, "strict", len(data) <= MEGABYTE)
            return "utf-8"
        # A few hundred plain rows would outvote the accents, and make any code page look Western.
        data = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        data,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    best = guesses[0]
    if best["encoding"] is None or (b"\0" in data and not best["encoding"].startswith(("utf-16", "utf-32"))):
        raise Error(f"{path} is not text" + ", as it holds NUL characters" * (b"\0" in data), hint=way_out)
    # One sign alone, such as §, is a letter in many code pages and so speaks for none of them.
    least = best["confidence"] / lead if sum(byte > 127 for byte in set(data)) > 1 else 0
    close = [guess["encoding"] for guess in guesses if guess["confidence"] >= least]
    return USUAL_CODE_PAGE if USUAL_CODE_PAGE in close else best["encoding"]


@contextmanager
def _gunzipped(stream: BufferedIOBase, path: Path) -> Iterator[BufferedIOBase]:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=stream) as inner:
            yield inner
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        hint = "copy it again, or drop .gz from its name if it is not compressed"
        raise Error(f"{path} is not a whole gzip file: {error}", hint=hint) from None


def _unreadable(path: Path, error: OSError) -> Error:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Error(f"there is no file {path}", hint=_near_name(path))
    if isinstance(error, IsADirectoryError | PermissionError) and _is_folder(path):
        return Error(f"{path} is a folder", hint="name a file in it")
    return Error(f"cannot read {path}: {error.strerror or error}")


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _near_name(path: Path) -> str:
    try:
        names = [entry.name for entry in path.parent.iterdir()]
    except OSError:
        return f"there is no folder {path.parent}"
    return suggestion(path.name, (name for name in names if name != path.name))
