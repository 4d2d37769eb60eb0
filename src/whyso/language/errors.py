"""Errors that give the place, the cause and a way out."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple, Self

from whyso.language.source import Span

EXCERPT_WIDTH = 120
MOST_COMPARED = 200
"""The most words, and the most letters of each, that are compared to find a near one."""


class ErrorKind(Enum):
    """The kinds of problem that code can tell apart. The text of a message is for people only."""

    OTHER = auto()
    CYCLE = auto()
    WRONG_TYPE = auto()
    TABLE_GAP = auto()
    MISSING_KEY = auto()
    REPEATED_ENTRY = auto()
    REFUSAL = auto()
    """A rule called `refuse`, and the cause is in its author's words."""
    UNTRANSLATED = auto()
    """The answer needs a part of a DMN model or an ontology that could not be applied."""
    SEVERAL_SHEETS = auto()
    IMPOSSIBLE = auto()
    """The evidence has no chance under the model."""
    BROKEN_AXIOM = auto()
    """The facts contradict an axiom of an ontology. The cause ends with the proof."""
    IMPRECISE = auto()
    """Simulation cannot reach a useful error."""
    RECORD = auto()
    """Not a fault: what a saved consultation recorded, added to the error that stops it from resuming."""


class Problem(NamedTuple):
    """One thing that is wrong."""

    cause: str
    """What is wrong, in a sentence."""
    span: Span | None = None
    """Where it is, if it has a place in a file or a goal."""
    hint: str = ""
    """How to mend it, or empty text."""
    kind: ErrorKind = ErrorKind.OTHER
    """What kind of problem it is. Test this, and not the words of `cause`."""
    values: tuple[object, ...] = ()
    """The operands of the wrong type, the instance whose table has the gap, or a cause without its proof."""

    def __str__(self) -> str:
        span = self.span
        if span is None:
            return f"{self.cause}\n  {self.hint}" if self.hint else self.cause
        start = max(span.start - span.column + 1, span.start - EXCERPT_WIDTH // 2)
        line = span.source.text[start : start + EXCERPT_WIDTH].partition("\n")[0]
        line = "".join(character if character.isprintable() else " " for character in line)
        offset = span.start - start
        carets = "^" * max(1, min(span.end - span.start, len(line) - offset))
        pointer = f"{' ' * offset}{carets} {self.hint}"
        place = span.source.place(span, with_column=True)
        return f"{place}: {self.cause}\n  {line.rstrip()}\n  {pointer.rstrip()}"


class Error(Exception):
    """Something is wrong with a model, a case or a call. It may hold several problems."""

    def __init__(
        self, cause: str, span: Span | None = None, hint: str = "", kind: ErrorKind = ErrorKind.OTHER
    ) -> None:
        super().__init__(cause, span, hint)
        self.problems: tuple[Problem, ...] = (Problem(cause, span, hint, kind),)
        """Everything that was found wrong, each with its place, cause and way out."""

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        found = tuple(problems)
        error = cls(found[0].cause, found[0].span, found[0].hint)
        error.problems = found
        return error

    def at(self, place: str) -> Self:
        """The same error, said of a place that has no span, such as a row of a table."""
        return self.of(problem._replace(cause=f"{place}: {problem.cause}") for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ModelError(Error):
    """The knowledge or a goal is at fault."""


class CaseError(Error):
    """The case is at fault: an unknown name, a bad value, an unmet requirement or impossible evidence."""


class LimitError(Error):
    """The job is larger than a stated limit allows."""


class MissingExtra(Error, ImportError):
    """A feature needs a package that the base install leaves out."""


class Undefined(Exception):
    """A function has no result for its operands. The caller knows the place, and makes a problem of it."""

    def __init__(
        self, cause: str, hint: str = "", kind: ErrorKind = ErrorKind.OTHER, values: tuple[object, ...] = ()
    ) -> None:
        super().__init__(cause)
        self.problem = Problem(cause, None, hint, kind, values)


def located(error: Error, span: Span | None) -> Error:
    """A fault in a file, as a fault of the model at the place that names the file."""
    kind = LimitError if isinstance(error, LimitError) else ModelError
    return kind.of(problem._replace(span=problem.span or span) for problem in error.problems)


def nearest(word: str, choices: Iterable[str], least: float = 0.6) -> str | None:
    """The choice that is most like the word, if any has at least this similarity (from 0 to 1)."""
    from difflib import get_close_matches
    from heapq import nlargest

    folded = word.casefold()[:MOST_COMPARED]
    spelt = {choice.casefold()[:MOST_COMPARED]: choice for choice in choices}
    candidates = list(spelt)
    if len(candidates) > MOST_COMPARED:
        # A full comparison with each of many thousand names would take seconds.
        pairs = {folded[at : at + 2] for at in range(len(folded))}
        candidates = nlargest(
            MOST_COMPARED, spelt, key=lambda choice: 2 * sum(pair in choice for pair in pairs) - len(choice)
        )
    near = get_close_matches(folded, candidates, n=1, cutoff=least)
    return spelt[near[0]] if near else None


def suggestion(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """`did you mean "high"?` if one of the choices is near the word, and otherwise nothing."""
    near = nearest(word, choices, cutoff)
    return f'did you mean "{near}"?' if near else ""


def counted(number: int, noun: str) -> str:
    """`1 row` or `2,000 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Iterable[str], most: int = 12) -> str:
    """`a, b, c`, cut short when there are many."""
    words = list(items)
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if len(words) > most else "")
