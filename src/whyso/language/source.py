"""Where a piece of knowledge was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

new = tuple.__new__
"""`new(Span, (source, start, end))` takes a third of the time of `Span(...)`. It fills in no defaults.

The parser and the checks use it for the records that they make for each token.
"""


class Citation(NamedTuple):
    """The law or other authority that a statement rests on."""

    text: str
    """Its name, such as `7 CFR 273.9(a)`."""
    address: str = ""
    """Its web address, or empty text."""


class Source:
    """The text of one file, or of a goal as it was typed. Lines end in a line feed."""

    repeats: dict[tuple[int, int], list[int]] | None = None
    """A long table reads each distinct cell once. A dict here gets its two ends, and each repeat's start."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.cited: list[tuple[int, int, Citation]] = []
        """Each citation, after the start and the end of the text that it covers."""

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return [0, *map(re.Match.end, re.finditer("\n", self.text))]

    def place(self, span: Span, with_column: bool = False) -> str:
        return f"{self.name}:{span.line}" + (f":{span.column}" if with_column else "")

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


class Span(NamedTuple):
    """A place in a model: the characters `start` to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """The characters themselves."""
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The line of the first character, from 1."""
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        """The column of the first character, from 1."""
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def place(self) -> str:
        """The file and line, such as `refund.kb:8`."""
        return self.source.place(self)

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(citation for start, end, citation in self.source.cited if start <= self.start < end)

    def holds(self, inner: Span) -> bool:
        return inner.source is self.source and self.start <= inner.start < self.end

    def through(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)
