"""Changes to the text of a `.kb` file that leave the rest of it as it was written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from whyso.formats import kb
from whyso.formats.kb.lexer import split_statements, tokenize
from whyso.formats.kb.statements import STATEMENTS
from whyso.formats.kb_text import quoted
from whyso.language.draft import NamesFile
from whyso.language.errors import ModelError
from whyso.language.limits import Limits
from whyso.language.model import Attribute, KbText, Knowledge, Origin
from whyso.language.source import Source, Span

Edit = tuple[int, int, str]


class _Statement(NamedTuple):
    keyword: str
    span: Span
    """Its whole lines."""
    indent: int


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, at = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[at:start], replacement]
        at = end
    return "".join(pieces) + text[at:]


def seen_from(own: KbText, folder: str) -> str:
    """The text as it must read in another folder, if it names other files."""
    home, edits = os.path.dirname(own.path), []
    if os.path.realpath(home) == os.path.realpath(folder):
        return own.source.text
    for statement in kb.parse(own.source, Limits()).statements:
        if isinstance(statement, NamesFile) and not os.path.isabs(statement.path.text):
            name, span = statement.path
            edits.append((span.start, span.end, quoted(path_from(folder, os.path.join(home, name)))))
    return edited(own.source.text, edits)


def path_from(folder: str, file: str) -> str:
    """Links are followed, since `..` leads out of the folder that a link points to."""
    there = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
    return os.path.relpath(there, os.path.realpath(folder)).replace("\\", "/")


def with_definition(knowledge: Knowledge, source: Source, attribute: Attribute, lines: Sequence[str]) -> str:
    """The top file's text, with a `chance` statement in place of all that gives the attribute a value."""
    name, statements, spans = attribute.name, list(_statements(source)), list(_definitions(attribute))
    way_out = f"give {name} a chance statement of its own there first"
    own = [each for each in statements if any(map(each.span.holds, spans))]
    others = [(each.name, span) for each in knowledge.attributes.values() for span in _definitions(each)]
    for rule in attribute.rules:
        if rule.origin is Origin.LET or (rule.span.source is not source and rule.origin is Origin.RULE):
            raise ModelError(f"a table cannot replace {rule.title}", rule.span, way_out)
    for statement in own:
        if other := next((n for n, span in others if n != name and statement.span.holds(span)), None):
            raise ModelError(f"this statement gives both {name} and {other}", statement.span, way_out)
    amends = any(span.source is not source for span in spans) or any(each.keyword == "amend" for each in own)
    margin = " " * (statements[0].indent if statements else 0)
    first, *rest = lines
    block = "".join(f"{margin}{line}\n" for line in (f"{'amend ' * amends}{first}  # set from Python", *rest))
    if not own:
        return f"{source.text.rstrip()}\n\n{block}"
    return edited(source.text, [(s.span.start, s.span.end, block * (s is own[0])) for s in own])


def _definitions(attribute: Attribute) -> Iterator[Span]:
    yield from (rule.span for rule in (*attribute.rules, *attribute.defaults))
    yield from (table.span for table in attribute.tables)
    yield from {fact.span for fact in attribute.facts.values()}


def _statements(source: Source) -> Iterator[_Statement]:
    text = source.text
    for tokens, _ in split_statements(tokenize(text), STATEMENTS):
        first, end = tokens[0], text.find("\n", tokens[-1].end) + 1 or len(text)
        yield _Statement(first.text, Span(source, first.start - first.indent, end), first.indent)
