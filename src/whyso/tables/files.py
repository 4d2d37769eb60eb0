"""Files to bytes, and bytes to text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from whyso.language.errors import Error, suggestion
from whyso.language.limits import Limits, past_limit
from whyso.tables.sources import record

MEGABYTE = 2**20

# Short texts fit many code pages equally well, so a wider choice would garble ordinary Western names.
OTHER_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def read_text(path: Path, limits: Limits) -> str:
    """The text of a file, gzipped or not, with lines that end in a line feed."""
    with open_bytes(path) as stream:
        data = b"".join(blocks(stream, path, limits))
    try:
        text = data.decode(encoding_of(data, path))
    except UnicodeError:
        raise not_text(path) from None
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


def encoding_of(data: bytes, path: Path) -> str:
    if is_utf8(data):
        return "utf-8"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=OTHER_ENCODINGS).best()
    if best is None:
        raise not_text(path)
    return best.encoding


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    # No text holds a zero byte, but UTF-16 is full of them.
    return b"\0" not in data


def not_text(path: Path) -> Error:
    return Error(f"{path} is not text in UTF-8, UTF-16 or Windows-1252", hint="save it as UTF-8")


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
