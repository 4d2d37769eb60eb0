"""From a file, through the reader for its suffix and every file that it uses, to checked knowledge."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

from whyso.language.checks import check
from whyso.language.checks.problems import Problems
from whyso.language.draft import (
    Declaration,
    Draft,
    DraftTest,
    FactFile,
    Ontology,
    Statement,
    Title,
    Use,
)
from whyso.language.errors import Error, LimitError, ModelError, listed
from whyso.language.limits import Limits, past_limit
from whyso.language.model import Functions, Goal, Knowledge
from whyso.language.source import Source, Span
from whyso.language.table_rows import TableRows
from whyso.language.types import Type
from whyso.tables import files
from whyso.tables.sources import recording

FORMATS = {
    ".kb": "whyso.formats.kb",
    ".pl": "whyso.formats.problog",
    ".bif": "whyso.formats.networks.bif",
    **dict.fromkeys((".xml", ".xmlbif", ".bifxml"), "whyso.formats.networks.xmlbif"),
    ".net": "whyso.formats.networks.hugin",
    ".xdsl": "whyso.formats.networks.xdsl",
    ".uai": "whyso.formats.networks.uai",
    ".fll": "whyso.formats.fuzzy.fll",
    ".fis": "whyso.formats.fuzzy.fis",
    ".fcl": "whyso.formats.fuzzy.fcl",
    **dict.fromkeys((".ttl", ".nt", ".owl", ".rdf"), "whyso.formats.owl"),
}
"""The module for each suffix, imported on first use. It has `parse(source, limits) -> Draft`."""


def read(path: str | os.PathLike[str], limits: Limits, functions: Functions | None = None) -> Knowledge:
    """The knowledge in a file and those that it uses. A `ModelError` holds every problem found."""
    top = Path(path)
    with collection_paused(), recording() as paths:
        draft = _gather(_parse_file(top, limits, None), top.parent, {os.path.realpath(top)}, limits)
        return check(draft, limits, _read_rows, functions)._replace(files=frozenset(paths))


def read_text(text: str, name: str, limits: Limits, functions: Functions | None = None) -> Knowledge:
    """As `read`, in the format of the suffix of `name`. Other files are found from the current folder."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    with collection_paused(), recording() as paths:
        draft = _gather(_reader(name, None)(Source(name, text), limits), Path(), set(), limits)
        return check(draft, limits, _read_rows, functions)._replace(files=frozenset(paths))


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


def _parse_file(path: Path, limits: Limits, named_at: Span | None) -> Draft:
    parse = _reader(str(path), named_at)
    try:
        text = files.read_text(path, limits)
    except Error as error:
        raise _located(error, named_at) from None
    return parse(Source(str(path), text), limits)


def _read_rows(file: FactFile, columns: Mapping[str, Type], limits: Limits) -> TableRows:
    return rows_of(file, nullcontext(Path(file.path.text)), columns, limits)


def rows_of(
    file: FactFile, on_disk: AbstractContextManager[Path], columns: Mapping[str, Type], limits: Limits
) -> TableRows:
    from whyso.language.types.notation import Reading, checked
    from whyso.tables.readers import read_rows

    options: dict[str, Any] = {
        name: value if name == "first_year" else str(value) for name, value in file.reading
    }
    try:
        with on_disk as path:
            rows, place, notes = read_rows(path, columns, limits, checked(Reading(**options)))
    except Error as error:
        raise _located(error, file.path.span) from None
    # The file on disk may have been a temporary copy.
    return TableRows(
        rows,
        lambda row, column: place(row, column).replace(str(path), file.path.text, 1),
        tuple(note.replace(str(path), file.path.text, 1) for note in notes),
    )


def _located(error: Error, span: Span | None) -> Error:
    """A fault in a file, as a fault of the model at the place that names the file."""
    kind = LimitError if isinstance(error, LimitError) else ModelError
    return kind.of(problem._replace(span=problem.span or span) for problem in error.problems)


def _gather(top: Draft, folder: Path, seen: set[str], limits: Limits) -> Draft:
    """One draft, in which each `use` has given way to the statements of its file."""
    whole = Draft()
    open_files: list[tuple[Iterator[Statement], Path]] = []
    all_found = True

    def enter(draft: Draft, folder: Path) -> None:
        whole.problems += draft.problems
        whole.quoted += draft.quoted
        whole.doubtful |= draft.doubtful
        open_files.append((iter(draft.statements), folder))

    enter(top, folder)
    while open_files:
        statements, folder = open_files[-1]
        statement = next(statements, None)
        if statement is None:
            open_files.pop()
        elif isinstance(statement, Use):
            path, span = folder / statement.path.text, statement.path.span
            if (identity := os.path.realpath(path)) in seen:
                continue
            seen.add(identity)
            if len(open_files) > limits.use_depth:
                raise past_limit("use_depth", f"files use files more than {limits.use_depth} deep", span)
            try:
                enter(_parse_file(path, limits, span), path.parent)
            except ModelError as error:
                whole.problems += error.problems
                all_found = False
        elif isinstance(statement, FactFile):
            beside = statement.path._replace(text=str(folder / statement.path.text))
            whole.statements.append(statement._replace(path=beside))
        elif len(open_files) == 1 or not isinstance(statement, Title | Goal | DraftTest):
            whole.statements.append(statement)
    if not all_found:
        # Every name that the missing file would have brought would be reported as unknown.
        Problems(whole.problems).raise_if_any()
    _translate_ontologies(whole, limits)
    return whole


def _translate_ontologies(draft: Draft, limits: Limits) -> None:
    """All together, since one may give the axioms for the facts of another."""
    if ontologies := [statement for statement in draft.statements if isinstance(statement, Ontology)]:
        from whyso.formats.owl.translation import translate

        others = [statement for statement in draft.statements if not isinstance(statement, Ontology)]
        translated = translate(ontologies, [each for each in others if isinstance(each, Declaration)], limits)
        draft.statements = [*translated.statements, *others]
        draft.problems += translated.problems
        draft.quoted += translated.quoted
