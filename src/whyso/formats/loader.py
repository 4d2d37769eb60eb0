"""From a file, through the reader for its suffix and every file that it uses, to checked knowledge."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path

from whyso.formats.gathering import gather
from whyso.language.checks import check
from whyso.language.draft import Draft, FactFile
from whyso.language.errors import Error, ModelError, listed, located
from whyso.language.limits import Limits
from whyso.language.model import Functions, KbText, Knowledge
from whyso.language.source import Source, Span
from whyso.language.table_rows import TableRows
from whyso.language.types import Type
from whyso.tables import files
from whyso.tables.sources import recording

FORMATS = {
    ".kb": "whyso.formats.kb",
    ".dmn": "whyso.formats.dmn",
    ".pl": "whyso.formats.problog",
    ".bif": "whyso.formats.networks.bif",
    **dict.fromkeys((".xml", ".xmlbif", ".bifxml"), "whyso.formats.networks.xmlbif"),
    ".net": "whyso.formats.networks.hugin",
    ".xdsl": "whyso.formats.networks.xdsl",
    **dict.fromkeys((".dne", ".dnet"), "whyso.formats.networks.netica"),
    ".dsc": "whyso.formats.networks.dsc",
    ".uai": "whyso.formats.networks.uai",
    ".fll": "whyso.formats.fuzzy.fll",
    ".fis": "whyso.formats.fuzzy.fis",
    ".fcl": "whyso.formats.fuzzy.fcl",
    **dict.fromkeys((".ttl", ".nt", ".owl", ".rdf"), "whyso.formats.owl"),
}
"""The module for each suffix, imported on first use. It has `parse(source, limits) -> Draft`."""


def read(path: str | os.PathLike[str], limits: Limits, functions: Functions | None = None) -> Knowledge:
    """The knowledge in a file and those that it uses. A `ModelError` holds every problem found."""
    name = str(Path(path))
    return _checked(lambda: Disk().draft(name, None, limits), name, limits, functions)


def read_text(text: str, name: str, limits: Limits, functions: Functions | None = None) -> Knowledge:
    """As `read`, in the format of the suffix of `name`. Other files are found from the current folder."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _checked(lambda: parsed(name, lambda: text, None, limits), "", limits, functions)


def read_edited(
    text: str, path: str, limits: Limits, functions: Functions | None, files: frozenset[str]
) -> Knowledge:
    """As `read`, with other text for a `.kb` file. `files` are those that the text was made from."""
    name = f"edited {os.path.basename(path)}"
    knowledge = _checked(lambda: parsed(name, lambda: text, None, limits), path, limits, functions)
    assert knowledge.text is not None
    return knowledge._replace(files=knowledge.files | files, text=knowledge.text._replace(is_edited=True))


def _checked(
    top_of: Callable[[], Draft], name: str, limits: Limits, functions: Functions | None
) -> Knowledge:
    with collection_paused(), recording() as paths:
        top = top_of()
        text = KbText(top.source, os.path.abspath(name or "model.kb")) if top.source else None
        knowledge = check(gather(top, name, Disk(), limits), limits, rows_on_disk, functions)
        return knowledge._replace(files=frozenset(paths), text=text)


def suffix_of(name: str) -> str:
    """The suffix that says a file's format: in small letters, and from before any `.gz`."""
    return "." + os.path.basename(name).lower().removesuffix(".gz").rpartition(".")[2]


@contextmanager
def collection_paused() -> Iterator[None]:
    """Loading and grounding make many lasting objects. Searching them would add half to their time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _reader(name: str, named_at: Span | None) -> Callable[[Source, Limits], Draft]:
    suffix = suffix_of(name)
    if suffix not in FORMATS:
        hint = f"its name must end in one of {listed(FORMATS, len(FORMATS))}, perhaps followed by .gz"
        raise ModelError(f'cannot tell what kind of model "{name}" is', named_at, hint)
    parse: Callable[[Source, Limits], Draft] = import_module(FORMATS[suffix]).parse
    return parse


class Disk:
    """The files of a model, by their paths. A model that was given as text has the empty name."""

    def beside(self, model: str, path: str) -> str:
        return str(Path(model).parent / path)

    def neighbours(self, model: str) -> list[str]:
        with suppress(OSError):
            return sorted(str(path) for path in Path(model).parent.iterdir() if path.is_file())
        return []

    def on_disk(self, name: str) -> AbstractContextManager[Path]:
        return nullcontext(Path(name))

    def identity(self, name: str) -> str:
        return os.path.realpath(name)

    def draft(self, name: str, named_at: Span | None, limits: Limits) -> Draft:
        return parsed(name, lambda: files.read_text(Path(name), limits), named_at, limits)


def parsed(name: str, text_of: Callable[[], str], named_at: Span | None, limits: Limits) -> Draft:
    parse = _reader(name, named_at)
    try:
        text = text_of()
    except Error as error:
        raise located(error, named_at) from None
    return parse(Source(name, text), limits)


def rows_on_disk(file: FactFile, columns: Mapping[str, Type], limits: Limits) -> TableRows:
    return rows_of(file, nullcontext(Path(file.path.text)), columns, limits)


def rows_of(
    file: FactFile, on_disk: AbstractContextManager[Path], columns: Mapping[str, Type], limits: Limits
) -> TableRows:
    from whyso.language.types.notation import reading_of
    from whyso.tables.readers import read_rows

    try:
        with on_disk as path:
            rows, place, notes, before_line, lines, merged = read_rows(
                path, columns, limits, reading_of(file.reading)
            )
    except Error as error:
        raise located(error, file.path.span) from None
    # The file on disk may have been a temporary copy.
    return TableRows(
        rows,
        lambda row, column: place(row, column).replace(str(path), file.path.text, 1),
        tuple(note.replace(str(path), file.path.text, 1) for note in notes),
        before_line.replace(str(path), file.path.text, 1),
        lines,
        merged,
    )
