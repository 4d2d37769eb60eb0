"""What may be written next. The statement is unfinished, so this goes by its last tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from whyso.authoring.analysis import Analysis
from whyso.formats.kb.expressions import COMPARISONS
from whyso.formats.kb.lexer import Token, split_statements, tokenize
from whyso.formats.kb.statements import STATEMENTS
from whyso.language.checks.signatures import AGGREGATES, BUILT_IN, SIGNATURES
from whyso.language.checks.vocabulary import usage
from whyso.language.fuzzy import HEDGES
from whyso.language.model import Attribute
from whyso.language.types import WORD, Type, written

OPENING, CLOSING = ("(", "{", "["), (")", "}", "]")
STATEMENT_START = re.compile(rf"^(?:{'|'.join(STATEMENTS)}) ", re.MULTILINE)
CompletionKind = Literal["value", "attribute", "rule", "function", "keyword"]
Candidate = tuple[str, CompletionKind, str]


class Completion(NamedTuple):
    """Something to write at a position."""

    text: str
    """With any quotes or backticks that it needs."""
    kind: CompletionKind
    """`value`, `attribute`, `rule`, `function` or `keyword`."""
    detail: str
    """A few words to show beside it, such as an attribute's type."""
    typed: int
    """How many characters before the position it replaces."""


def completions(before: str, model: Analysis) -> list[Completion]:
    """For the position that follows the text `before`. The values that fit there come first."""
    line = before.rpartition("\n")[2]
    tokens = tokenize(line)
    if "#" in line[tokens[-1].end if tokens else 0 :]:
        return []
    strays = [token for token in tokens if token.kind == "stray"]
    if quote := next((token for token in strays if token.text in '"“”„'), None):
        # Inside a sentence, only what stands in braces is an expression.
        opened = line[quote.end :].rpartition("}")[2]
        if "{" not in opened:
            return []
        before = f"goal {opened.partition('{')[2]}"
    tick = next((token for token in strays if token.text == "`"), None)
    started = line[tick.start :] if tick else re.split(r"[^\w.]", line)[-1]
    if started[:1].isdigit():
        return []
    before = before.removesuffix(started)
    # Earlier statements need not be read.
    starts = [match.start() for match in STATEMENT_START.finditer(before)]
    before = before[starts[-1] if starts else 0 :]
    # A stand-in for the word, whose indentation says whether it starts a statement.
    *_, (statement, _) = split_statements(tokenize(f"{before}`x`"), STATEMENTS)
    found = _candidates(statement, model)
    # In `then band = hi`, the half-typed word has itself become a value.
    own = started if started and _is_written_once(started, model) else None
    return [
        Completion(text, kind, detail, len(started))
        for text, kind, detail in found
        if text != own or kind in ("function", "keyword")
    ]


def _is_written_once(word: str, model: Analysis) -> bool:
    text = "\n".join([*(source.text for source in model.sources), *model.buffers.foreign.values()])
    matches = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
    return len(list(islice(matches, 2))) == 1


def _candidates(statement: list[Token], model: Analysis) -> Iterator[Candidate]:
    *tokens, word = statement
    if not tokens:
        yield from ((keyword, "keyword", "") for keyword in STATEMENTS)
        return
    listing = tokens
    while len(listing) > 2 and listing[-1].text == ",":
        listing = listing[:-2]
    if listing[-1].text == "overrides":
        yield from (
            (name if WORD.fullmatch(name) else f"`{name}`", "rule", "") for name in sorted(model.rules)
        )
        return
    if tokens[0].text == "amend" and len(tokens) > 1:
        tokens = tokens[1:]
    if attribute := _compared(tokens, model) or _column(tokens, word, model):
        yield from _values(attribute.type, attribute.name)
        for term in attribute.fuzziness.terms if attribute.fuzziness else ():
            yield written(term.name), "value", f"a term of {attribute.name}"
    elif (opening := _unclosed(tokens)) and tokens[opening].text == "(":
        place = len(_split(tokens[opening + 1 :])) - 1
        if (attribute := _ending(tokens[:opening], model)) and place < len(attribute.parameters):
            yield from _values(attribute.parameter_types[place], attribute.parameters[place])
    for name, attribute in model.vocabulary.attributes.items():
        text = ".".join(map(model.vocabulary.typed_name, name.split(".") if model.is_field(name) else [name]))
        yield text, "attribute", f"{usage(attribute)}: {attribute.type}"
    for name in sorted(BUILT_IN - model.vocabulary.attributes.keys()):
        yield name, "function", (AGGREGATES.get(name) or SIGNATURES[name]).usage


def _values(declared: Type, owner: str) -> Iterator[Candidate]:
    return ((written(value), "value", f"a value of {owner}") for value in declared.values)


def _unclosed(tokens: Sequence[Token]) -> int:
    """The position of the innermost bracket that is still open, or 0."""
    depth = 0
    for at in reversed(range(len(tokens))):
        depth += (tokens[at].text in CLOSING) - (tokens[at].text in OPENING)
        if depth < 0:
            return at
    return 0


def _split(tokens: Sequence[Token]) -> list[list[Token]]:
    """At the commas outside brackets."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in OPENING) - (token.text in CLOSING)
        if token.text == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return items


def _ending(tokens: Sequence[Token], model: Analysis) -> Attribute | None:
    """The attribute with which the tokens end, with any arguments and fields."""
    names: list[str] = []
    while tokens:
        if tokens[-1].text == ")":
            tokens = tokens[: _unclosed(tokens[:-1])]
            continue
        names.insert(0, tokens[-1].text.strip("`"))
        if len(tokens) < 2 or tokens[-2].text != ".":
            break
        tokens = tokens[:-2]
    return model.vocabulary.attributes.get(model.spelt(".".join(names), "attribute"))


def _compared(tokens: Sequence[Token], model: Analysis) -> Attribute | None:
    """The `x` of `x = `, `x is not very ` or `x not in {a, `."""
    if (opening := _unclosed(tokens)) and tokens[opening].text == "{":
        tokens = tokens[:opening]
    end = len(tokens)
    while end and tokens[end - 1].text in (*COMPARISONS, *HEDGES, "is", "in", "not"):
        end -= 1
    is_comparison = any(token.text not in HEDGES for token in tokens[end:])
    return _ending(tokens[:end], model) if is_comparison else None


def _column(tokens: Sequence[Token], word: Token, model: Analysis) -> Attribute | None:
    """In a row of a table, the attribute of the cell or of the result."""
    starts = [at for at, token in enumerate([*tokens, word]) if token.starts_line]
    if tokens[0].text not in ("table", "chance", "factor") or len(starts) < 2:
        return None
    heading = [token for token in tokens[1 : starts[1]] if token.text != ":"]
    row = tokens[starts[-1] :]
    given = next((at for at, token in enumerate(heading) if token.text == "given"), -1)
    columns = _split(heading[given + 1 : -1 if heading[-1:] and heading[-1].text == "first" else None])
    if arrows := [at for at, token in enumerate(row) if token.text == "->"]:
        columns = _split(heading[: max(given, 0)])
        row = row[arrows[0] + 1 :] if tokens[0].text == "table" else []
    place = len(_split(row)) - 1
    return _ending(columns[place], model) if place < len(columns) else None
