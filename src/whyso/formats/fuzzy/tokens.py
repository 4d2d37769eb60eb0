"""Words, numbers and signs, read one at a time from a file or a part of a line."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

from whyso.language.draft import Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Constant
from whyso.language.limits import NESTING
from whyso.language.source import Source, Span
from whyso.language.types import tidy
from whyso.language.types.base import quoted

UNSIGNED = r"(?:[0-9]++(?:_[0-9]++)*+(?:\.(?!\.)[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
NUMBER = re.compile(rf"{UNSIGNED}|inf|infinity|nan")
NAME = re.compile(r"\w++(?:\.\w++)*+")
# A lexicon's first group is a token. What it matches outside that group is passed over.
TOKEN = rf"((?>{UNSIGNED})(?!\w)|{NAME.pattern}|:=|\.\.|\*\*|\S)"
PLAIN = re.compile(TOKEN)


def trimmed(source: Source, start: int, end: int) -> Text:
    """The text between two places, without the blanks around it."""
    text = source.text[start:end].lstrip()
    start, text = end - len(text), text.rstrip()
    return Text(text, Span(source, start, start + len(text)))


def lines(source: Source, content: str) -> Iterator[Text]:
    """The start of each line that the pattern `content` matches, where that is not blank."""
    for match in re.finditer(f"^(?:{content})", source.text, re.MULTILINE):
        if (line := trimmed(source, *match.span())).text:
            yield line


def split(line: Text, sign: str, example: str) -> tuple[Text, Text]:
    """A line's key and value."""
    source, start, end = line.span
    if (at := line.text.find(sign)) < 0:
        raise ModelError(f'this line has no "{sign}"', line.span, f"write a setting such as {example}")
    return trimmed(source, start, start + at), trimmed(source, start + at + 1, end)


def constant(number: float, span: Span) -> Constant:
    if not math.isfinite(number):
        raise ModelError(f"{number} cannot stand here", span, "write a finite number")
    return Constant(tidy(number), span)


class Tokens:
    """A place in a run of tokens. Keywords match in any letter case, and are given here in small letters."""

    def __init__(self, within: Span, lexicon: re.Pattern[str] = PLAIN, whole: str = "line") -> None:
        self.source, start, end = within
        self._matches = [match for match in lexicon.finditer(self.source.text, start, end) if match[1]]
        self._keys = [*(match[1].lower() for match in self._matches), "", ""]
        self._end = self._matches[-1].end() if self._matches else start
        self._whole = whole
        self._index = 0
        self._depth = 0
        self.key = self._keys[0]
        """The current token in small letters; empty at the end."""

    @property
    def following(self) -> str:
        return self._keys[self._index + 1]

    @property
    def span(self) -> Span:
        return Span(self.source, *self._matches[self._index].span() if self.key else (self._end, self._end))

    def since(self, first: Span) -> Span:
        """From there to the last token taken."""
        return Span(self.source, first.start, self._matches[self._index - 1].end())

    def take(self) -> Text:
        """The current token, which must not be the end."""
        token = Text(self._matches[self._index][1], self.span)
        self._index += 1
        self.key = self._keys[self._index]
        return token

    def accept(self, *keys: str) -> bool:
        if self.key not in keys:
            return False
        self._index += 1
        self.key = self._keys[self._index]
        return True

    def expect(self, key: str, hint: str) -> None:
        if not self.accept(key):
            raise self.unexpected(f'"{key}"', hint)

    def finish(self, hint: str) -> None:
        if self.key:
            raise self.unexpected(f"the end of the {self._whole}", hint)

    def name(self, wanted: str, hint: str = "a name has only letters, digits and _") -> Text:
        if not NAME.match(self.key):
            raise self.unexpected(wanted, hint)
        return self.take()

    def at_number(self) -> bool:
        return NUMBER.fullmatch(self.following if self.key in ("-", "+") else self.key) is not None

    def number(self) -> float:
        """It may be infinite or NaN."""
        if not self.at_number():
            raise self.unexpected("a number", "write decimals with a point, as in 0.5")
        sign = -1 if self.key == "-" else 1
        self.accept("-", "+")
        return sign * float(self.take().text)

    def numbers(self) -> list[float]:
        found = []
        while self.at_number():
            found.append(self.number())
        return found

    def constant(self) -> Constant:
        first = self.span
        return constant(self.number(), self.since(first))

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is read inside may go `deeper` without affecting what follows."""
        depth = self._depth
        self.deeper()
        yield
        self._depth = depth

    def deeper(self) -> None:
        self._depth += 1
        if self._depth > NESTING // 2:
            raise ModelError(f"this is nested more than {NESTING // 2} deep", self.span, "simplify it")

    def unexpected(self, wanted: str, hint: str) -> ModelError:
        found = f"found {quoted(self.span.text)}" if self.key else f"the {self._whole} ends here"
        return ModelError(f"expected {wanted}, but {found}", self.span, hint)
