"""The edits that rename an attribute or a rule, and the checks that they change nothing else."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from whyso.authoring.analysis import Analysis
from whyso.authoring.files import as_read, is_kb
from whyso.authoring.mentions import Mention
from whyso.formats.kb.cursor import RESERVED
from whyso.formats.kb.expressions import LEVELS
from whyso.formats.kb.lexer import tokenize
from whyso.formats.kb.statements import STATEMENTS
from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.draft import TableFile
from whyso.language.errors import ModelError
from whyso.language.source import Span

KEYWORDS = frozenset({*RESERVED, *TRUTHS, *LEVELS, *STATEMENTS})


class Replacement(NamedTuple):
    """One edit of a rename."""

    span: Span
    """The old name, with any backticks."""
    text: str
    """What takes its place."""


def new_spelling(typed: str) -> str:
    """The new name as it will be written, if the language takes it for a name."""
    written = as_read(typed).strip()
    tokens = tokenize(written)
    if [token.text for token in tokens] != [written] or tokens[0].kind not in ("word", "name"):
        hint = "use letters, digits and _, or put it between backticks"
        raise ModelError(f'"{written}" is not a name', hint=hint)
    if written in KEYWORDS:
        raise ModelError(f'"{written}" is a keyword', hint="choose another name")
    if written[0].isupper() or written[0] == "_":
        raise ModelError(f'"{written}" would be a variable', hint="start it with a small letter")
    return written


def check_renamable(mention: Mention, models: Sequence[Analysis]) -> None:
    """Refuse a name of which some mention could be missed, or could not be edited."""
    name, kind = mention.name, mention.kind
    if not is_kb(mention.span.source.name):
        raise _elsewhere(name, mention.span.source.name)
    loaded = {file for model in models if not model.problems for file in model.stamps}
    for model in models:
        if model.problems and os.path.realpath(model.path) not in loaded:
            first = model.problems[0]
            place = first.span.place if first.span else model.path
            cause = f"{name} cannot be renamed while a model that has it does not load"
            raise ModelError(cause, hint=f"first mend {place}: {first.cause}")
        if kind == "attribute" and model.is_field(name):
            raise ModelError(f"{name} is a field, which cannot be renamed", hint="edit its type and its uses")
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        others = [file for file, text in model.buffers.foreign.items() if word.search(text)]
        others += [each.span.source.name for each in model.mentions_of(name, kind)]
        # The headings of a table's file are the names of its columns.
        statements = (each for draft in model.buffers.drafts for each in draft.statements)
        for table in (each for each in statements if isinstance(each, TableFile)):
            if any(table.span.holds(each.span) for each in model.mentions_of(name, kind)):
                others.append(table.path.text)
        if other := next((file for file in others if not is_kb(file)), None):
            raise _elsewhere(name, other)


def _elsewhere(name: str, file: str) -> ModelError:
    return ModelError(
        f"{name} is also named in {file}", hint="only .kb files are edited, so change it by hand"
    )


def check_free(mention: Mention, new: str, models: Sequence[Analysis]) -> None:
    for model in models:
        for taken in model.mentions_of(new, mention.kind):
            if taken.name != model.spelt(mention.name, mention.kind):
                raise ModelError(
                    f"{taken.name} is already a name, at {taken.span.place}", hint="choose another"
                )


def edit_of(mention: Mention, written: str) -> Replacement:
    source, start, end = mention.span
    if source.text[start - 1 : start] == "`" == source.text[end : end + 1]:
        return Replacement(Span(source, start - 1, end + 1), written)
    return Replacement(mention.span, written)


def applied(edits: Iterable[Replacement]) -> dict[str, str]:
    """By real path, the text of each file after its edits."""
    pieces: dict[str, list[Replacement]] = {}
    real = cache(os.path.realpath)
    for edit in sorted(edits, key=lambda edit: edit.span.start):
        pieces.setdefault(real(edit.span.source.name), []).append(edit)
    texts = {}
    for path, own in pieces.items():
        text, ends = own[0].span.source.text, [0, *(edit.span.end for edit in own)]
        kept = (text[end : edit.span.start] + edit.text for end, edit in zip(ends, own, strict=False))
        texts[path] = "".join(kept) + text[ends[-1] :]
    return texts


def check_same(before: Analysis, after: Analysis, mention: Mention, new: str) -> None:
    """Refuse unless the checks read the same words as names, and each as the same thing.

    A new name can capture a value, a built-in function or plain text in braces, or be captured by one.
    """
    old, hint = before.spelt(mention.name, mention.kind), "choose another name"
    if len(after.problems) > len(before.problems):
        known = {problem.cause for problem in before.problems}
        first = next((each for each in after.problems if each.cause not in known), after.problems[0])
        place = first.span.place if first.span else after.path
        raise ModelError(
            f"with {old} renamed to {new}, the model would not load", hint=f"{place}: {first.cause}"
        )
    if not before.problems and not before.mentions_of(old, mention.kind):
        if any(after.stamps.get(file) != stamp for file, stamp in before.stamps.items()):
            cause = f"{old} is a plain value in the model {before.path}, which shares a file with this one"
            raise ModelError(cause, hint="put the word in quotes where it is a value")
    whole = before.vocabulary.attributes.get(old)

    def renamed(each: Mention) -> str:
        is_field = (
            whole and whole.is_structured and each.kind == "attribute" and each.name.startswith(f"{old}.")
        )
        is_own = each.kind == mention.kind and (each.name == old or is_field)
        return new + each.name[len(old) :] if is_own else each.name

    expected, found = _readings(before, renamed), _readings(after, attrgetter("name"))
    if expected != found:
        file, line = min(key for key in expected | found if expected.get(key) != found.get(key))
        raise ModelError(f"renaming {old} to {new} would change the meaning of {file}:{line}", hint=hint)


def _readings(model: Analysis, name_of: Callable[[Mention], str]) -> dict[tuple[str, int], list[str]]:
    """By file and line, each name there with its kind and role. A rename moves no name to another line."""
    lines: dict[tuple[str, int], list[str]] = {}
    for each in chain(*model.mentions.every):
        place = each.span.source.name, each.span.line
        lines.setdefault(place, []).extend((name_of(each).casefold(), each.kind, each.role))
    return lines
