"""The `pattern` of a text input. RE2 matches it, in time that is linear in the length of the text."""

from __future__ import annotations

import re
from functools import lru_cache

import re2

from whyso.language.errors import ModelError

SYNTAX = r"use characters, [A-Z], \d, \w, \s, dots, brackets, |, ?, *, + and counts up to 1000, as in {1,4}"
MOST_BYTES = 32 * 2**20

# RE2's own classes are ASCII. These have Python's meaning, and are written to stand inside square brackets.
CLASSES = {
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\w": r"_\p{L}\p{N}",
    r"\W": r"‿⁀⁔︳︴﹍-﹏＿\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{M}\p{S}\p{Z}\p{C}",
    r"\s": r"\t-\r\x1c-\x1f\x85\p{Z}",
    r"\S": r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}",
}
ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
BRACKETS = r"\[\^?\]?(?:\\.|[^]\\])*+\]"
NO_COUNT = r"\{(?!\d+(?:,\d*)?\})"
# In any letter case, the Turkish dotted and dotless i are the letter i. RE2 keeps them apart.
TURKISH_I = str.maketrans("İı", "ii")


class TextPattern:
    """Matches the whole of a text, without regard to case."""

    def __init__(self, source: str) -> None:
        options = re2.Options()
        options.case_sensitive, options.log_errors = False, False
        options.never_capture, options.max_mem = True, MOST_BYTES
        try:
            self._compiled = re2.compile(
                _encoded(re.sub(f"{BRACKETS}|{ESCAPE}|{NO_COUNT}", _part, source)), options
            )
        except re2.error as error:
            # What follows the colon quotes the translated pattern, which the author did not write.
            cause = error.args[0].partition(b":")[0].decode().removesuffix(" - compile failed")
            cause = cause.replace("invalid perl operator", "look-around is not possible")
            raise ModelError(f"the pattern cannot be used: {cause}", hint=SYNTAX) from None

    def matches(self, text: str) -> bool:
        return self._compiled.fullmatch(_encoded(text)) is not None


def _encoded(text: str) -> bytes:
    return (text if text.isascii() else text.translate(TURKISH_I)).encode(errors="surrogatepass")


def _part(match: re.Match[str]) -> str:
    """A set of characters or an escape, in RE2's syntax."""
    part = match[0]
    if part.startswith("["):
        return re.sub(ESCAPE, lambda escape: CLASSES.get(escape[0]) or _character(escape[0]), part)
    if part in CLASSES:
        return f"[{'^' * part[1].isupper()}{CLASSES[part.lower()]}]"
    return _character(part)


def _character(escape: str) -> str:
    if len(escape) > 2:
        return rf"\x{{{escape[2:]}}}"
    if escape == "{" or (escape[1].isascii() and escape[1].isalnum() and escape[1] not in "0afnrtvx"):
        raise ModelError(f'the pattern cannot have "{escape}" where it stands', hint=SYNTAX)
    return escape if escape.isascii() else escape[1]


@lru_cache(maxsize=256)
def text_pattern(source: str) -> TextPattern:
    return TextPattern(source)
