"""Text to tokens, and tokens to statements by their indentation."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator

from whyso.language.source import Source

# Each group is a kind of token. MARKS stands for the combining marks of the text, which \w leaves out.
TOKEN = r"""[^\S\n]*+(?:
    (?P<word>[^\W\d][\wMARKS]*+)
  | (?P<sign>->|<=|>=|!=|==|<>|=>|=<|[-+*/^=<>(){}\[\],:])
  | (?P<line>\n)
  | (?P<date>\d{4}-\d\d?-\d\d?(?![\w.]))
  | (?P<number>(?:\d++(?:_\d++)*+(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?(?!\w)(?:%(?![\w(.]))?)
  | (?P<text>"(?:[^"\\\n]|\\.)*+"|CURLY)
  | (?P<name>`[^`\n]++`)
  | \#.*+ | \Z
  | (?P<stray>\w++|.)
)"""
CURLY_TEXT = '[“”„][^“”"\\n]*+[“”"]'

# What word processors and other keyboards put in place of the plain signs.
PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "÷": "/", "−": "-", "→": "->"}
PLAIN_SIGNS |= {"（": "(", "）": ")", "，": ",", "：": ":"}

ESCAPES = {'"': '"', "\\": "\\", "n": "\n"}
CONTINUATIONS = frozenset(
    {"then", "and", "or", "overrides", "given", "expect", "unit", "cost", "help", "says", "label", "only"}
    | {"term", "with", "using", "discounted", "else", "decimals", "cite", "assume"}
)


class Token:
    """`text` keeps its quotes, so quoted text is never taken for a keyword or a sign.

    There is no `__init__`, since calling one would add a third to the time of `tokenize`.
    """

    __slots__ = ("end", "indent", "kind", "start", "starts_line", "text")
    kind: str
    text: str
    start: int
    end: int
    starts_line: bool
    indent: int
    """Only a token that starts a line has one."""


def end_token(at: int) -> Token:
    token = Token()
    token.kind, token.text, token.starts_line = "end", "", False
    token.start = token.end = at
    return token


def composed(source: Source) -> Source:
    """The source with one spelling for each accented letter."""
    if source.text.isascii():
        return source
    from unicodedata import normalize

    text = normalize("NFC", source.text)
    return source if text == source.text else Source(source.name, text)


def _pattern(text: str) -> re.Pattern[str]:
    # Sets of characters beyond ASCII are slow to compile, so only a text that has some pays for them.
    if text.isascii():
        return re.compile(TOKEN.replace("MARKS", "").replace("|CURLY", ""), re.VERBOSE)
    from unicodedata import category

    marks = "".join(sorted(character for character in set(text) if category(character)[0] == "M"))
    joiners = "\u200c\u200d"
    return re.compile(TOKEN.replace("MARKS", marks + joiners).replace("CURLY", CURLY_TEXT), re.VERBOSE)


def tokenize(text: str) -> list[Token]:
    """This never fails: what fits no kind is a stray token, for the parser to report where it meets it."""
    tokens = []
    line_start: int | None = 0
    for match in _pattern(text).finditer(text):
        kind = match.lastgroup
        if kind == "line":
            line_start = match.end()
        elif kind:
            token = Token()
            token.start, token.end = match.span(kind)
            token.kind, token.text, token.starts_line = kind, match[kind], False
            if kind == "stray" and token.text in PLAIN_SIGNS:
                token.kind, token.text = "sign", PLAIN_SIGNS[token.text]
            if line_start is not None:
                token.starts_line, token.indent, line_start = True, token.start - line_start, None
            tokens.append(token)
    return tokens


def split_statements(
    tokens: list[Token], keywords: Container[str]
) -> Iterator[tuple[list[Token], Token | None]]:
    """The tokens of each statement, and the first of its later lines that should have been indented.

    The margin is that of the least indented line, so text may be indented as a whole.
    """
    lines = [index for index, token in enumerate(tokens) if token.starts_line]
    margin = min((tokens[index].indent for index in lines), default=0)
    start, unindented = 0, None
    for index, end in zip(lines[1:], [*lines[2:], len(tokens)], strict=False):
        first = tokens[index]
        if first.indent > margin or first.text in (")", "}", "]"):
            continue
        is_row = first.text not in keywords and any(token.text == "->" for token in tokens[index:end])
        if (
            is_row
            or first.text in CONTINUATIONS
            # `rule name` is never a whole statement, so a following `if` can only belong to it.
            or (first.text == "if" and _lacks_conclusion(tokens, start, index))
        ):
            unindented = unindented or first
        else:
            yield tokens[start:index], unindented
            start, unindented = index, None
    if tokens:
        yield tokens[start:], unindented


def _lacks_conclusion(tokens: list[Token], start: int, end: int) -> bool:
    return tokens[start + (tokens[start].text == "amend")].text == "rule" and all(
        tokens[at].text not in ("if", "then") for at in range(start, end)
    )


def unquote(quoted: str) -> str:
    """A backslash that starts no escape stands for itself."""
    inside = quoted[1:-1]
    if "\\" not in inside:
        return inside
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), inside)
