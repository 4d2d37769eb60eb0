"""A text file that may be too large to hold, read a line at a time."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain
from pathlib import Path

from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.tables.files import blocks, check_size, encoding_of, open_bytes

WAY_OUT = "save it as UTF-8, or set the reading option encoding"


class TextFile:
    """Unless it is stated, the encoding stays open until the reading meets a byte outside ASCII."""

    def __init__(self, path: Path, encoding: str | None, limits: Limits | None) -> None:
        self.path = path
        self._is_stated = encoding is not None
        self._encoding = encoding and _codec(encoding)
        check_size(path, limits)
        with open_bytes(path) as stream:
            self._start = next(blocks(stream, path, None), b"")
            # The rest of the file, compressed or not, is taken to be like its first block.
            position = os.lseek(stream.fileno(), 0, os.SEEK_CUR)
            scale = os.fstat(stream.fileno()).st_size / max(position, 1)
        self.size = int(len(self._start) * scale)
        self.last_line = int((self._start.count(b"\n") or self._start.count(b"\r")) * scale)
        self.head = next(self._texts())
        """The whole lines of the first megabyte."""

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(StringIO(text, newline="") for text in self._texts())

    def has(self, pattern: str) -> bool:
        """Whether the pattern is found within any line."""
        return any(map(re.compile(pattern).search, self._texts()))

    def saved_as(self) -> tuple[str, bool, str]:
        """A codec that writes no byte-order mark, whether the file has a mark, and its first line end."""
        encoding = (self._encoding or "utf-8").removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if self._start.startswith(codecs.BOM_LE) else "-be"
        text = self._start.decode(encoding, "replace")
        # A quoted heading may hold a line break of another kind.
        end = re.match(r'(?:"[^"]*+"|[^\r\n])*+(\r\n?|\n)', text)
        return encoding, text.startswith("\ufeff"), end[1] if end else "\n"

    def notes(self) -> list[str]:
        if self._is_stated or self._encoding is None or self._encoding.startswith("utf"):
            return []
        return [f"{self.path} was read as {self._encoding}. If its accents look wrong, {WAY_OUT}."]

    def _texts(self) -> Iterator[str]:
        """The text in pieces of whole lines, with their own line ends, since a quoted cell may hold one."""
        newlines = IncrementalNewlineDecoder(None, translate=False)
        pending: list[str] = []
        for number, piece in enumerate(self._decoded()):
            text = newlines.decode(piece if number else piece.lstrip("\ufeff"))
            cut = max(text.rfind("\n"), text.rfind("\r")) + 1
            if cut:
                yield "".join([*pending, text[:cut]])
                pending.clear()
            pending.append(text[cut:])
        yield "".join([*pending, newlines.decode("", final=True)])

    def _decoded(self) -> Iterator[str]:
        decoder, line = None, 1
        with open_bytes(self.path) as stream:
            for block in chain(blocks(stream, self.path, None), [b""]):
                if self._encoding is None and (b"\0" in block or not block.isascii()):
                    block += stream.readline(1000)
                    self._encoding = _codec(encoding_of(block, self.path, WAY_OUT))
                if decoder is None and self._encoding:
                    decoder = codecs.getincrementaldecoder(self._encoding)()
                try:
                    yield decoder.decode(block, final=not block) if decoder else block.decode()
                except UnicodeError as error:
                    line += block.count(b"\n", 0, getattr(error, "start", 0))
                    cause = f"{self.path} is not text in {self._encoding}, at line {line}"
                    raise Error(cause, hint=WAY_OUT) from None
                line += block.count(b"\n")


def _codec(name: str) -> str:
    """Python's own name for an encoding."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        hint = "give a name such as utf-8, cp1250 or shift_jis"
        raise Error(f'"{name}" is not a text encoding', hint=hint) from None
    return codecs.lookup(name).name
