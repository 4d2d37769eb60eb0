"""Between whyso's places and the protocol's.

whyso counts characters from 1, in text whose accents are composed (NFC). A client counts from 0, in its own
text and in the units that it chose: UTF-16 unless it says otherwise.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import Workspace as Documents

import whyso
from whyso.authoring.files import as_read
from whyso.language.source import Source, Span


class Positions:
    """For one request, during which no text changes."""

    def __init__(self, workspace: whyso.Workspace, documents: Documents) -> None:
        self._workspace = workspace
        self._units = documents.position_codec.client_num_units
        self._open = {os.path.realpath(each.path): each.uri for each in documents.text_documents.values()}
        self._lines: dict[str, list[str]] = {}
        self._uris: dict[str, str] = {}

    def uri(self, path: str) -> str:
        """As the client spells it, if the file is open."""
        if path not in self._uris:
            real, plain = os.path.realpath(path), os.path.abspath(path)
            named = from_fs_path(plain if os.path.realpath(plain) == real else real)
            self._uris[path] = self._open.get(real) or named or ""
        return self._uris[path]

    def is_open(self, path: str) -> bool:
        return self.uri(path) in self._open.values()

    def _line(self, path: str, line: int) -> str:
        if path not in self._lines:
            self._lines[path] = []
            # A workbook has places, but no text.
            with suppress(whyso.Error):
                self._lines[path] = re.split(r"\r\n|\r|\n", self._workspace.text(path))
        lines = self._lines[path]
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def line_as_read(self, path: str, line: int) -> str:
        return as_read(self._line(path, line))

    def place(self, path: str, position: types.Position) -> tuple[int, int]:
        """The line and the column."""
        text = self._line(path, position.line + 1)
        count = (
            bisect_right(range(len(text) + 1), position.character, key=lambda n: self._units(text[:n])) - 1
        )
        return position.line + 1, len(as_read(text[:count])) + 1

    def position(self, path: str, line: int, column: int) -> types.Position:
        text = self._line(path, line)
        if text.isascii():
            return types.Position(line - 1, min(column - 1, len(text)))
        count = bisect_right(range(len(text) + 1), column - 1, key=lambda n: len(as_read(text[:n]))) - 1
        return types.Position(line - 1, self._units(text[:count]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self._at(span.source, span.start), self._at(span.source, span.end))

    def _at(self, source: Source, offset: int) -> types.Position:
        line = bisect_right(source.line_starts, offset)
        return self.position(source.name, line, offset - source.line_starts[line - 1] + 1)

    def locations(self, spans: Iterable[Span]) -> list[types.Location]:
        """Without those in text that whyso made, such as the rules that an ontology stands for."""
        exists = cache(lambda path: self.is_open(path) or os.path.isfile(path))
        return [
            types.Location(self.uri(span.source.name), self.range(span))
            for span in spans
            if exists(span.source.name)
        ]
