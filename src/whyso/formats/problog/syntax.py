"""Prolog text as terms: a tokeniser and an operator-precedence parser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from whyso.language.errors import ModelError, Problem
from whyso.language.limits import NESTING
from whyso.language.source import Source, Span
from whyso.language.term_text import INFIX, PREFIX, Operators
from whyso.language.terms import NIL, STRING, Compound, LogicTerm, make_list, real, variable

WORD, PUNCTUATION, NUMBER, END, SYMBOL, QUOTED, TEXT, OTHER, EOF = range(1, 10)
SYMBOLIC = r"[-+*/\\^<>=~:.?@#&$]"
# One group for each kind of token, in the order above.
TOKEN = re.compile(
    rf"""(?:\s++|%[^\n]*+|/\*.*?\*/)*+(?:
    ([^\W\d]\w*+)
    |([()\[\]{{}},|])
    |(0x[0-9a-fA-F]++|0o[0-7]++|0b[01]++|0'(?:\\.|''|.)|(?:[0-9]*+\.)?[0-9]++(?:[eE][+-]?[0-9]++)?)
    |(\.(?!{SYMBOLIC}|\(|(?<=[0-9]\.)\w))
    |(::|:-|(?!/\*)(?:(?!\\\+|::){SYMBOLIC})++|\\\+|[!;])
    |('(?:[^'\\\n]|''|\\.)*+')
    |("(?:[^"\\\n]|""|\\.)*+")
    |(/\*.*+|.)
    |(\Z))""",
    re.VERBOSE | re.DOTALL,
)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", **{same: same for same in "\\'\"`"}}
DECLARATIONS: Operators = dict.fromkeys(("dynamic", "discontiguous", "table"), (1150, "fx"))
"""Operators only at the start of a directive, since programs use these words as atoms too."""
NO_OPERATOR = 10_000, ""
MOST_DIGITS = 4000
AGGREGATE = "$aggregate"
"""The functor of `sum<X>` in a head."""


class Sentence(NamedTuple):
    term: LogicTerm
    size: int
    span: Span


class Waiting(NamedTuple):
    """An operator whose right operand is still being read. A prefix operator has no left one."""

    name: str
    priority: int
    kind: str
    left: LogicTerm | None

    @property
    def room(self) -> int:
        """The highest priority that its right operand may have."""
        return self.priority - (self.kind[-1] == "x")


class Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.infix: Operators = dict(INFIX)
        self.prefix: Operators = dict(PREFIX)
        self.problems: list[Problem] = []
        self._kinds: list[int] = []
        self._texts: list[str] = []
        self._starts: list[int] = []
        for match in TOKEN.finditer(source.text):
            kind = match.lastindex or EOF
            self._kinds.append(kind)
            self._texts.append(match[kind])
            self._starts.append(match.start(kind))
        self._at = 0
        self._slots: dict[str, int] = {}

    def sentences(self) -> Iterator[Sentence]:
        """One that cannot be read is noted as a problem, and reading goes on after its full stop."""
        while self._kinds[self._at] != EOF:
            try:
                yield self._sentence((END,))
            except ModelError as error:
                self.problems += error.problems
                while self._kinds[self._at] not in (END, EOF):
                    self._at += 1
            self._at += self._kinds[self._at] == END

    def spellings(self) -> dict[str, str]:
        """The atoms that are only ever written in quotes, each as it is written."""
        quoted = {_unquoted(text): text for text in dict.fromkeys(self._texts) if text.startswith("'")}
        bare = set(self._texts) if quoted else ()
        return {name: text for name, text in quoted.items() if name not in bare}

    def only_term(self) -> Sentence:
        sentence = self._sentence((END, EOF))
        if EOF not in self._kinds[self._at : self._at + 2]:
            raise self._unexpected("nothing more", "give one goal at a time")
        return sentence

    def _sentence(self, closers: tuple[int, ...]) -> Sentence:
        self._slots = {}
        first = self._at
        term = self._expression(False, 0)
        if self._kinds[self._at] not in closers:
            raise self._unexpected(
                "an operator or a full stop", "look for a missing comma or full stop before this"
            )
        end = self._starts[self._at - 1] + len(self._texts[self._at - 1])
        return Sentence(term, len(self._slots), Span(self.source, self._starts[first], end))

    def _expression(self, is_argument: bool, depth: int) -> LogicTerm:
        """Dijkstra's shunting yard, so that a long chain of operators needs no recursion."""
        if depth > NESTING:
            raise ModelError(f"this is nested more than {NESTING} deep", self._span(), "split it into parts")
        waiting: list[Waiting] = []
        while True:
            while operator := self._prefix_operator():
                waiting.append(Waiting(self._texts[self._at], *operator, None))
                self._at += 1
            term = self._primary(depth)
            name = self._texts[self._at]
            if self._kinds[self._at] == SYMBOL and name not in self.infix:
                name = self._split_symbol()
            ends = is_argument and name in (",", "|")
            priority, kind = NO_OPERATOR if ends else self.infix.get(name, NO_OPERATOR)
            while waiting and waiting[-1].room < priority:
                last = waiting.pop()
                if last.priority == priority and last.kind == kind == "xfx":
                    hint = "add brackets, or look for a missing comma or full stop before this"
                    raise ModelError(f'"{name}" cannot follow "{last.name}"', self._span(), hint)
                term = Compound(last.name, (term,) if last.left is None else (last.left, term))
            if not kind:
                return term
            waiting.append(Waiting(";" if name == "|" else name, priority, kind, term))
            self._at += 1

    def _split_symbol(self) -> str:
        """`X is 2*-1` has two operators in one run of symbols."""
        at, text = self._at, self._texts[self._at]
        if text[:-1] in self.infix and text[-1] in "+-":
            self._kinds.insert(at, SYMBOL)
            self._texts[at : at + 1] = [text[:-1], text[-1]]
            self._starts.insert(at + 1, self._starts[at] + len(text) - 1)
        return self._texts[at]

    def _prefix_operator(self) -> tuple[int, str] | None:
        """The priority and kind of the next token, if it is a prefix operator here and not an atom."""
        at, texts = self._at, self._texts
        name = texts[at]
        operator = self.prefix.get(name)
        if name in DECLARATIONS and texts[at - 1] == ":-" and (at == 1 or self._kinds[at - 2] == END):
            operator = DECLARATIONS[name]
        if operator is None:
            return None
        kind, text = self._kinds[at + 1], texts[at + 1]
        if text == "(":
            applies = name in ("\\+", ":-") or self._starts[at + 1] > self._starts[at] + len(name)
        elif kind == NUMBER:
            # A minus sign is part of its number, except that ProbLog reads -2**2 as -(2**2).
            applies = name != "-" or texts[at + 2] == "**"
        elif text in self.infix and text not in self.prefix:
            applies = text not in (",", "|") and texts[at + 2] == "("
        else:
            applies = kind not in (END, EOF) and text not in (")", "]", "}")
        return operator if applies else None

    def _primary(self, depth: int) -> LogicTerm:
        at = self._at
        kind, text = self._kinds[at], self._texts[at]
        if kind == WORD and (text[0].isupper() or text[0] == "_"):
            self._at += 1
            return variable(self._slots.setdefault(f"_ {at}" if text == "_" else text, len(self._slots)))
        if kind == NUMBER:
            return self._number(1)
        if kind in (WORD, SYMBOL, QUOTED):
            if text == "-" and self._kinds[at + 1] == NUMBER:
                self._at += 1
                return self._number(-1)
            return self._structure(_unquoted(text) if kind == QUOTED else text, depth)
        if kind == TEXT:
            self._at += 1
            return Compound(STRING, (_unquoted(text),))
        if text not in ("(", "[", "{"):
            if text.startswith("/*"):
                start = self._starts[at]
                span = Span(self.source, start, start + 2)
                raise ModelError("this comment is never closed", span, "end it with */")
            if text in ("'", '"'):
                raise ModelError("this quotation is never closed", self._span(), "close it on the same line")
            raise self._unexpected("a term", "write an atom, a number or a variable")
        self._at += 1
        if text == "[":
            return self._list(depth)
        inside = self._expression(False, depth + 1)
        self._close(")" if text == "(" else "}")
        return inside if text == "(" else Compound("{}", (inside,))

    def _structure(self, name: str, depth: int) -> LogicTerm:
        at, texts = self._at, self._texts
        self._at += 1
        if texts[at + 1] == "(":
            self._at += 1
            arguments = self._arguments(depth)
            self._close(")")
            return Compound(name, tuple(arguments))
        if texts[at + 1] == "<" and texts[at + 3 : at + 5] in ([">", ","], [">", ")"]):
            self._at += 1
            collected = self._primary(depth)
            self._at += 1
            return Compound(AGGREGATE, (name, collected))
        return name

    def _arguments(self, depth: int) -> list[LogicTerm]:
        arguments = [self._expression(True, depth + 1)]
        while self._texts[self._at] == ",":
            self._at += 1
            arguments.append(self._expression(True, depth + 1))
        return arguments

    def _list(self, depth: int) -> LogicTerm:
        items = [] if self._texts[self._at] == "]" else self._arguments(depth)
        tail: LogicTerm = NIL
        if self._texts[self._at] == "|":
            self._at += 1
            tail = self._expression(True, depth + 1)
        self._close("]")
        return make_list(items, tail)

    def _number(self, sign: int) -> LogicTerm:
        text = self._texts[self._at]
        if len(text) > MOST_DIGITS:
            raise ModelError("this number is too long", self._span(), f"use at most {MOST_DIGITS} digits")
        self._at += 1
        if text.isdigit():
            return sign * int(text)
        if text.startswith("0'"):
            return sign * ord(text[-1] if text[2] != "\\" else ESCAPES.get(text[-1]) or text[-1])
        return sign * int(text, 0) if text[:2] in ("0x", "0o", "0b") else real(sign * float(text))

    def _close(self, bracket: str) -> None:
        if self._texts[self._at] != bracket:
            raise self._unexpected(f'"{bracket}"', "look for a missing comma or bracket before this")
        self._at += 1

    def _span(self) -> Span:
        start = self._starts[self._at]
        return Span(self.source, start, start + len(self._texts[self._at]))

    def _unexpected(self, wanted: str, hint: str) -> ModelError:
        found = "the end" if self._kinds[self._at] == EOF else f'"{self._texts[self._at][:40]}"'
        return ModelError(f"expected {wanted}, but found {found}", self._span(), hint)


def _unquoted(text: str) -> str:
    """A backslash before any other character stays, as in the name of a Windows file."""
    quote = text[0]
    return re.sub(
        rf"\\(.)|{quote}{quote}",
        lambda found: quote if found[1] is None else ESCAPES.get(found[1], found[0]),
        text[1:-1],
        flags=re.DOTALL,
    )
