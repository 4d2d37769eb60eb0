"""Telling yes and no from other words, and quoting expressions in messages."""

from __future__ import annotations

from typing import TypeAlias

from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.expressions import Atom, Expression

LONGEST_QUOTE = 50

Owner: TypeAlias = str | Expression
"""What a value is given to or compared with, for a message. An expression is quoted only if one is needed."""


def is_truth(atom: Atom) -> bool:
    return atom.name in TRUTHS and not atom.arguments and "`" not in atom.span.text


def quote(expression: Expression) -> str:
    """An expression as the author wrote it, on one line and cut short."""
    source, start, end = expression.span
    text = " ".join(source.text[start : min(end, start + LONGEST_QUOTE)].split())
    return text + "..." * (end - start > LONGEST_QUOTE)


def quoted(owner: Owner) -> str:
    return owner if isinstance(owner, str) else quote(owner)
