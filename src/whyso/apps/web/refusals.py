"""Why a request is not answered, in a form that crosses processes and suits both a page and JSON."""

from __future__ import annotations

from typing import Any, Self

import whyso
from whyso.language.errors import ErrorKind, Problem

NOT_WORKED_OUT = (
    "the result cannot be worked out from these answers",
    "check them; if they are right, tell whoever runs this service",
)
NOT_AVAILABLE = ("this service is not available just now", "try again later")
NOT_FOUND = (
    "there is nothing here for you to open",
    "a consultation opens only in the browser that began it, until it expires or is deleted",
)
PUBLIC_WORDS = {
    403: ("the request comes from a page of another site", "go to the start, and use the pages there"),
    404: NOT_FOUND,
    405: NOT_FOUND,
    413: ("there is more here than can be kept", "go back, and give a shorter answer"),
    500: NOT_AVAILABLE,
    503: NOT_AVAILABLE,
}
"""By status, for refusals whose own words are meant for whoever runs the server."""


class Refusal(Exception):
    def __init__(
        self, status: int, cause: str, hint: str = "", problems: list[dict[str, str]] | None = None
    ) -> None:
        super().__init__(status, cause, hint, problems)
        self.status = status
        self.problems = problems or [{"cause": cause, "hint": hint, "place": "", "text": ""}]
        self.headers: dict[str, str] = {}

    @classmethod
    def of(cls, error: whyso.Error) -> Self:
        problems = [
            {"cause": p.cause, "hint": p.hint, "place": p.span.place if p.span else "", "text": str(p)}
            | dict(zip(("public_cause", "public_hint"), _public_words(error, p), strict=True))
            for p in error.problems
            # The pages show a stored consultation's record themselves, and the public may not see all of it.
            if p.kind is not ErrorKind.RECORD
        ]
        return cls(422, problems[0]["cause"], problems[0]["hint"], problems)

    def for_the_public(self) -> Refusal:
        """The same refusal with no file place, source text, rule name or advice for the operator."""
        words = [(p.get("public_cause", p["cause"]), p.get("public_hint", p["hint"])) for p in self.problems]
        if self.status in PUBLIC_WORDS:
            words = [PUBLIC_WORDS[self.status]]
        problems = [{"cause": c, "hint": h, "place": "", "text": ""} for c, h in dict.fromkeys(words)]
        return Refusal(self.status, *words[0], problems)

    def to_dict(self) -> dict[str, Any]:
        problems = [{name: p[name] for name in ("cause", "hint", "place")} for p in self.problems]
        return {"error": "; ".join(problem["cause"] for problem in problems), "problems": problems}

    def __str__(self) -> str:
        return "\n".join(p["text"] or f"{p['cause']}\n  {p['hint']}".rstrip() for p in self.problems)


class RulesRefused(Refusal):
    """A model does not load, or a stored consultation cannot be resumed on its own model."""


def out_of_memory() -> Refusal:
    hint = "ask for less, or start the server with a larger --limit memory_mb=N"
    return Refusal.of(whyso.LimitError("the work stopped short, most likely for want of memory", hint=hint))


def no_consultation() -> Refusal:
    return Refusal(404, "there is no such consultation", "it may have been deleted; check the link")


def _public_words(error: whyso.Error, problem: Problem) -> tuple[str, str]:
    if problem.kind is ErrorKind.REFUSAL:
        return problem.cause, problem.hint
    if problem.kind is ErrorKind.IMPOSSIBLE:
        return "this answer cannot be true together with your earlier ones", "check them"
    if not isinstance(error, whyso.CaseError):
        return NOT_WORKED_OUT
    # A requirement's message is written for the visitor. Its hint, or an axiom's proof, quotes the model.
    if problem.kind is ErrorKind.BROKEN_AXIOM:
        return str(problem.values[0]), ""
    return problem.cause, "" if problem.span else problem.hint
