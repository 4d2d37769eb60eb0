"""Telling bare words apart, and putting expressions and types into the words of a message."""

from __future__ import annotations

from typing import TypeGuard

from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.errors import listed
from whyso.language.expressions import Atom, Expression
from whyso.language.values import Kind, Type, written

DESCRIPTIONS = {Kind.YES_NO: "yes or no", Kind.NUMBER: "a number", Kind.DATE: "a date", Kind.TEXT: "text"}
LONGEST_QUOTE = 50


def is_word(expression: Expression) -> TypeGuard[Atom]:
    return isinstance(expression, Atom) and not expression.arguments


def is_truth(atom: Atom) -> bool:
    return atom.name in TRUTHS and not atom.arguments and "`" not in atom.span.text


def quote(expression: Expression) -> str:
    """An expression as the author wrote it, on one line and cut short."""
    source, start, end = expression.span
    text = " ".join(source.text[start : min(end, start + LONGEST_QUOTE)].split())
    return text + "..." * (end - start > LONGEST_QUOTE)


def describe(found: Type) -> str:
    if found.kind in (Kind.ONE_OF, Kind.ORDERED):
        return f"one of {listed(map(written, found.values), most=6)}" if found.values else "a word"
    return DESCRIPTIONS.get(found.kind, "of no declared type")
