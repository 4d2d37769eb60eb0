"""Figures as documents write them, which would otherwise be read as something else.

`12,570` would be two numbers, `06/04/2026` a division and `18-64` a subtraction.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from whyso.formats.kb.lexer import Token
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Constant, Expression
from whyso.language.source import Source, Span

# Groups of three digits, or of two before the last, as in India.
GROUPED = r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?"
DAY_OR_MONTH = r"(?:[12]\d|3[01]|0?[1-9])"
YEAR = r"(?:19|20)\d\d"
DATES = (
    rf"{DAY_OR_MONTH}([-/]){DAY_OR_MONTH}\1{YEAR}",
    rf"{YEAR}/{DAY_OR_MONTH}/{DAY_OR_MONTH}",
    rf"{YEAR}-(?:1[0-2]|[1-9])",
    # Nobody pads a number that they subtract or divide.
    r"(?:\d+[-/])*0\d+(?:[-/]\d+)*",
)


def spaces_commas(source: Source, tokens: Sequence[Token]) -> bool:
    """Whether some comma has a space after it, or is of the full-width kind that includes one."""
    return any(
        token.text == "," and not following.starts_line and source.text[token.start : following.start] != ","
        for token, following in pairwise(tokens)
    )


def run_of_numbers(source: Source, tokens: Sequence[Token], index: int, signs: str) -> Span | None:
    """The run that starts at `index`, if there is one, of numbers that the signs join without spaces."""

    def is_joined(at: int) -> bool:
        if at < 0 or at + 2 >= len(tokens):
            return False
        left, right = tokens[at], tokens[at + 2]
        is_tight = right.start == left.end + 1 and source.text[left.end] in signs
        return is_tight and left.kind == right.kind == "number"

    if not is_joined(index) or is_joined(index - 2):
        return None
    last = index + 2
    while is_joined(last):
        last += 2
    return Span(source, tokens[index].start, tokens[last].end)


def has_thousands(run: Span) -> bool:
    return bool(re.fullmatch(GROUPED, run.text))


def is_padded(run: Span) -> bool:
    """Whether a group starts with 0, as in 1,000, so that it cannot be meant as a number of its own."""
    return bool(re.search(r"\b[1-9]\d{0,2},0\d\d\b", run.text))


def thousands_error(run: Span) -> ModelError:
    hint = f"write {run.text.replace(',', '_')} for one number, or {run.text.replace(',', ', ')} for several"
    return ModelError(f"a comma separates numbers, so {run.text} is not one number", run, hint)


def check_not_date(run: Span) -> None:
    text = run.text
    years = re.fullmatch(rf"({YEAR})[-/](\d\d)", text)
    is_tax_year = years and str(int(years[1]) + 1).endswith(years[2])
    if is_tax_year or any(re.fullmatch(pattern, text) for pattern in DATES):
        spaced = re.sub(r"([-/])", r" \1 ", text)
        hint = (
            f'write a date as year-month-day, as in 2026-04-06, a code as "{text}", or arithmetic as {spaced}'
        )
        raise ModelError(f"{text} would be worked out as arithmetic", run, hint)


class Dashed(NamedTuple):
    """Two plain numbers with a minus sign between, such as `18-64`."""

    low: Constant
    high: Constant
    span: Span
    rises: bool

    @property
    def is_tight(self) -> bool:
        return self.high.span.start == self.low.span.end + 1

    def error(self) -> ModelError:
        low, high = self.low.span.text, self.high.span.text
        ends = f"{low} to {high}" if self.rises else f"{high} to {low}"
        hint = f'for a range write {ends}, after "in" unless it is a cell; to subtract write ({low} - {high})'
        return ModelError(f"{self.span.text} would be a subtraction", self.span, hint)


def dashed(expression: Expression) -> Dashed | None:
    """The expression as two dashed numbers, unless it is something else or stands in brackets."""
    match expression:
        case Apply(
            "+", (Constant(int() | float() as first) as low, Apply("negative", (Constant() as high,)) as rest)
        ) if isinstance(high.value, int | float) and expression.span.start == low.span.start:
            return Dashed(low, high, low.span.through(rest.span), first < high.value)
    return None


def not_dashed(value: Expression) -> Expression:
    """A value that something is compared with, which must not look like a range."""
    if type(value) is Apply and (pair := dashed(value)) and pair.rises and pair.is_tight:
        raise pair.error()
    return value
