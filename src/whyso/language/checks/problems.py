"""Gathering the problems of one load, so that they are reported together."""

from __future__ import annotations

from collections.abc import Iterable

from whyso.language.errors import ModelError, Problem
from whyso.language.source import Span

MOST_PROBLEMS = 20


class Excused(ModelError):
    """A statement cannot be checked because of a fault elsewhere, which has been reported."""

    def __init__(self) -> None:
        super().__init__("")
        self.problems = ()


class Problems:
    """`with problems:` notes a `ModelError` and carries on after the block, until there are too many."""

    def __init__(self, found: Iterable[Problem] = ()) -> None:
        # Each row of a table would repeat a fault in its heading, so each problem is kept once.
        self._found = dict.fromkeys(found)
        self._failed = False

    def add(self, cause: str, span: Span, hint: str) -> None:
        self._note([Problem(cause, span, hint)])

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None or not isinstance(error, ModelError):
            return False
        self.note(error)
        return True

    def note(self, error: ModelError) -> None:
        self._failed = True
        self._note(error.problems)

    def _note(self, problems: Iterable[Problem]) -> None:
        self._found.update(dict.fromkeys(problems))
        if len(self._found) >= MOST_PROBLEMS:
            self.raise_if_any()

    def raise_if_any(self) -> None:
        if self._found:
            raise ModelError.of(sorted(self._found, key=_place)[:MOST_PROBLEMS]) from None
        if self._failed:
            raise Excused


def _place(problem: Problem) -> tuple[str, int]:
    return (problem.span.source.name, problem.span.start) if problem.span else ("", 0)
