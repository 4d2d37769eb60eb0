"""The files of a model, with an editor's unsaved text in place of what the disk holds."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from whyso.formats import kb
from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.lexer import composed, tokenize
from whyso.formats.kb.paths import file_path
from whyso.formats.loader import Disk, parsed
from whyso.language.draft import Draft
from whyso.language.errors import Error, ModelError, located
from whyso.language.limits import Limits
from whyso.language.source import Source, Span
from whyso.tables import files
from whyso.tables.sources import record

USE = re.compile(r"^[^\S\n]*+use\b(?:\s|#.*)*+(.+)", re.MULTILINE)
Stamp = str | tuple[int, int] | None
"""Changes whenever a file does: its unsaved text, or its time and size, or None if it does not exist."""


def is_kb(name: str) -> bool:
    return name.lower().endswith(".kb")


def as_read(text: str) -> str:
    """The text that spans refer to: no byte order mark, line feeds only, and composed accents (NFC)."""
    return composed(Source("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))).text


class Buffers(Disk):
    """One of these serves one load, and keeps what that read.

    `texts` are by real path. `last_drafts` has the last parse of each `.kb` file, which later loads share.
    """

    def __init__(self, texts: Mapping[str, str], last_drafts: dict[str, Draft], limits: Limits) -> None:
        self.texts = texts
        self.last_drafts = last_drafts
        self.limits = limits
        self.drafts: list[Draft] = []
        self.foreign: dict[str, str] = {}
        """By name, the text of each model file that is not a plain `.kb` file."""
        self.stamps: dict[str, Stamp] = {}
        """From before each model file was read, since it may change while the load goes on."""

    def text(self, name: str) -> str:
        if (real := os.path.realpath(name)) not in self.texts:
            self.stamps.setdefault(real, self.stamp(real))
            return files.read_text(Path(name), self.limits)
        record(real)
        return self.texts[real]

    def stamp(self, real: str) -> Stamp:
        if real in self.texts:
            return self.texts[real]
        with suppress(OSError):
            status = os.stat(real)
            return status.st_mtime_ns, status.st_size
        return None

    def draft(self, name: str, named_at: Span | None, limits: Limits) -> Draft:
        if not is_kb(name):
            return parsed(name, lambda: self.foreign.setdefault(name, self.text(name)), named_at, limits)
        try:
            source = Source(name, as_read(self.text(name)))
        except Error as error:
            raise located(error, named_at) from None
        last = self.last_drafts.get(name)
        if not (last and last.source and last.source.text == source.text):
            source.repeats = {}
            self.last_drafts[name] = kb.parse(source, limits)
        self.drafts.append(self.last_drafts[name])
        return self.drafts[-1]

    def uses(self, name: str) -> list[str]:
        """The real paths that a file names after `use`, whatever faults the rest of it has."""
        found = []
        with suppress(Error):
            for use in USE.finditer(as_read(self.text(name))):
                line = Source(name, use[1])
                with suppress(ModelError):
                    path = file_path(Cursor(line, tokenize(line.text), [], is_spaced=False)).text
                    found.append(self.identity(self.beside(name, path)))
        return found
