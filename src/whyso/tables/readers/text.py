"""A text file that may be too large to hold, read a line at a time."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.tables.files import MEGABYTE, blocks, encoding_of, not_text, open_bytes


class TextFile:
    def __init__(self, path: Path, encoding: str | None, limits: Limits | None) -> None:
        self.path = path
        self._stated = encoding
        self.size = self.last_line = 0
        sample = self._first_block_outside_utf8(limits)
        try:
            self._encoding = encoding or encoding_of(sample, path)
        except Error:
            if b"\0" in sample:
                hint = "if it is text, delete them or set the reading option encoding to utf-8"
                raise Error(f"{path} holds NUL characters, so it may not be text", hint=hint) from None
            raise self._undecodable() from None

    def lines(self) -> Iterator[str]:
        with self._open() as text:
            yield from chain([text.readline().lstrip("\ufeff")], text)

    def has(self, pattern: str) -> bool:
        """Whether the pattern is found within any line."""
        with self._open() as text:
            return any(
                map(re.compile(pattern).search, iter(lambda: text.read(MEGABYTE) + text.readline(), ""))
            )

    @contextmanager
    def _open(self) -> Iterator[TextIOWrapper]:
        with open_bytes(self.path) as stream:
            try:
                with TextIOWrapper(cast(BinaryIO, stream), self._encoding) as text:
                    yield text
            except UnicodeError:
                raise self._undecodable() from None
            except LookupError:
                hint = "give a name such as utf-8, cp1250 or shift_jis"
                raise Error(f'"{self._encoding}" is not a text encoding', hint=hint) from None

    def _first_block_outside_utf8(self, limits: Limits | None) -> bytes:
        """The first accent may come after a million plain lines, so the whole file is looked at."""
        decoder = codecs.getincrementaldecoder("utf-8")()
        found = b""
        with open_bytes(self.path) as stream:
            for block in blocks(stream, self.path, limits):
                self.size += len(block)
                self.last_line += block.count(b"\n") or block.count(b"\r")
                try:
                    if not found and "\0" in decoder.decode(block):
                        found = block
                except UnicodeDecodeError:
                    found = block
        return found

    def _undecodable(self) -> Error:
        cause = (
            f"{self.path} is not text in {self._stated}"
            if self._stated
            else not_text(self.path).problems[0].cause
        )
        return Error(cause, hint="save it as UTF-8, or set the reading option encoding")
