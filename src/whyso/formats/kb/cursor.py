"""A place in the tokens of one statement, and what to say when the next token does not fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from whyso.formats.kb.figures import check_not_date, has_thousands, is_padded, run_of_numbers, thousands_error
from whyso.formats.kb.lexer import Token, end_token, unquote
from whyso.language.draft import Text
from whyso.language.errors import ModelError
from whyso.language.source import Source, Span, new
from whyso.language.worded_bounds import comparison_hint

T = TypeVar("T")

RESERVED = frozenset({"and", "or", "not", "if", "then", "where", "given", "with"})
LONGEST_SHOWN = 40

HABITS = {
    "==": 'write "="',
    "<>": 'write "!="',
    "=>": 'write ">=" to compare, or "->" in a row',
    "=<": 'write "<="',
    "&": 'write "and"',
    "|": 'write "or"',
    "!": 'write "not"',
    "%": 'write a percentage with no space, such as 15%, and a remainder with "mod"',
    ";": "a statement ends with its last line, and needs no sign",
    ".": "a statement ends with its last line, and needs no sign",
    "~": 'write "not"; only a whole chance, or a number in a distribution, is marked like ~0.3 to be learned',
    "[": "use round brackets to group, and item(list, 1) for an item of a list",
    "else": "say what holds otherwise with default name = value, or write let name = if c then a else b",
    **dict.fromkeys("'‘’«»", "put text between double quotes"),
    **dict.fromkeys("$£€¥", 'write the number alone; an "ask" may name its unit'),
    **dict.fromkeys("–—", 'this is a long dash; write "-"'),
}


class Cursor:
    """`quoted` gathers the quoted values of the whole file. `is_spaced` says if it spaces its commas."""

    __slots__ = (
        "depth",
        "grouped",
        "index",
        "is_spaced",
        "last_end",
        "may_mark",
        "quoted",
        "source",
        "token",
        "tokens",
        "whole",
    )

    def __init__(
        self,
        source: Source,
        tokens: list[Token],
        quoted: list[str],
        is_spaced: bool,
        whole: str = "statement",
    ) -> None:
        self.source = source
        self.tokens = [*tokens, end_token(tokens[-1].end if tokens else 0)]
        self.quoted = quoted
        self.whole = whole
        self.index = 0
        self.token = self.tokens[0]
        self.last_end = self.token.start
        self.depth = 0
        # Inside a distribution, any number may be marked as one to be learned.
        self.may_mark = False
        self.is_spaced = is_spaced
        # The last figure like 12,570 that was read as several numbers.
        self.grouped: Span | None = None

    def over(self, tokens: list[Token], whole: str) -> Cursor:
        """A cursor over some other tokens of the same file."""
        return Cursor(self.source, tokens, self.quoted, self.is_spaced, whole)

    def take_number(self) -> Token:
        """The current token, a number, unless it starts a figure that would be misread."""
        if self.tokens[self.index + 1].text in (",", "-", "/") and self.peek(2).start == self.token.end + 1:
            if run := run_of_numbers(self.source, self.tokens, self.index, "-/"):
                check_not_date(run)
            elif run := run_of_numbers(self.source, self.tokens, self.index, ","):
                is_grouped = has_thousands(run)
                if is_padded(run) or (is_grouped and self.is_spaced):
                    raise thousands_error(run)
                self.grouped = run if is_grouped else None
        return self.take()

    def take(self) -> Token:
        """The current token, which must not be the end."""
        token = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        self.last_end = token.end
        return token

    def skip_to(self, index: int) -> None:
        self.index, self.token, self.last_end = index, self.tokens[index], self.tokens[index - 1].end

    def peek(self, ahead: int = 1) -> Token:
        at = self.index + ahead
        return self.tokens[at if at < len(self.tokens) else -1]

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.take()
        return True

    def expect(self, text: str, hint: str = "") -> None:
        if self.token.text != text:
            raise self.unexpected(f'"{text}"', hint)
        self.take()

    def finish(self, hint: str = "") -> None:
        if self.token.kind != "end":
            raise self.unexpected(f"the end of the {self.whole}", hint)

    def separated(self, read: Callable[[Cursor], T]) -> tuple[T, ...]:
        """One or more, with commas between."""
        items = [read(self)]
        while self.token.text == ",":
            self.take()
            items.append(read(self))
        return tuple(items)

    def span_of(self, token: Token) -> Span:
        return new(Span, (self.source, token.start, token.end))

    def span_from(self, start: int) -> Span:
        return new(Span, (self.source, start, self.last_end))

    def word(self, wanted: str = "a name") -> str:
        """A name: a plain word, or anything between backticks."""
        token = self.token
        if token.kind == "name":
            return self.take().text[1:-1]
        if token.kind != "word" or token.text[0] == "_":
            raise self.unexpected(wanted, "a name starts with a letter")
        if token.text in RESERVED:
            raise self.unexpected(wanted, f"to use this word as a name, write `{token.text}`")
        return self.take().text

    def name(self, wanted: str = "a name") -> Text:
        """The same, with its place."""
        span = self.span_of(self.token)
        return Text(self.word(wanted), span)

    def sentence(self, wanted: str) -> Text:
        """Quoted text. Several pieces in a row are one, so a long sentence can span lines."""
        start = self.token.start
        pieces = []
        while self.token.kind == "text":
            pieces.append(unquote(self.take().text))
        if not pieces:
            raise self.unexpected(f"{wanted} in double quotes")
        return Text(" ".join(pieces), self.span_from(start))

    def unexpected(self, wanted: str, hint: str = "") -> ModelError:
        token = self.token
        span = self.span_of(token)
        if self.grouped and token.start < self.grouped.end:
            return thousands_error(self.grouped)
        if token.kind == "end":
            return ModelError(f"expected {wanted}, but the {self.whole} ends here", span, hint)
        if token.kind == "stray" and (fault := _stray(token.text)):
            return ModelError(fault[0], span, fault[1])
        if token.text != token.text.lower() and token.text.lower() in RESERVED:
            hint = f'write "{token.text.lower()}" in small letters'
        hint = comparison_hint(span) or HABITS.get(token.text, hint)
        found = token.text if token.kind == "text" else f'"{token.text}"'
        if len(found) > LONGEST_SHOWN:
            found = found[:LONGEST_SHOWN] + '..."'
        return ModelError(f"expected {wanted}, but found {found}", span, hint)


def _stray(text: str) -> tuple[str, str] | None:
    """The cause and the way out, for stray tokens that are wrong wherever they stand."""
    if text in '"“”„':
        return "this quotation mark is never closed", 'end the text with " on the same line'
    if text == "`":
        return "this backtick is never closed", "write a name between two backticks, on one line"
    if text[0].isdigit():
        hint = "write a number without its unit, and put a value that starts with a digit in double quotes"
        return "this is neither a number nor a name", hint
    if not text.isprintable():
        return f"there is an invisible character here (U+{ord(text[0]):04X})", "delete it"
    return None
