"""Why a request is not answered, in a form that crosses processes and suits both a page and JSON."""

from __future__ import annotations

from typing import Any, Self

import whyso


class Refusal(Exception):
    def __init__(
        self, status: int, cause: str, hint: str = "", problems: list[dict[str, str]] | None = None
    ) -> None:
        super().__init__(status, cause, hint, problems)
        self.status = status
        self.problems = problems or [{"cause": cause, "hint": hint, "place": "", "text": ""}]

    @classmethod
    def of(cls, error: whyso.Error) -> Self:
        problems = [
            {"cause": p.cause, "hint": p.hint, "place": p.span.place if p.span else "", "text": str(p)}
            for p in error.problems
        ]
        return cls(422, problems[0]["cause"], problems[0]["hint"], problems)

    def to_dict(self) -> dict[str, Any]:
        problems = [{name: p[name] for name in ("cause", "hint", "place")} for p in self.problems]
        return {"error": "; ".join(problem["cause"] for problem in problems), "problems": problems}

    def __str__(self) -> str:
        return "\n".join(p["text"] or f"{p['cause']}\n  {p['hint']}".rstrip() for p in self.problems)


class RulesRefused(Refusal):
    """A model does not load, or a stored consultation cannot be resumed on its own model."""


def out_of_memory() -> Refusal:
    hint = "ask for less, or start the server with a larger --limit memory_mb=N"
    return Refusal(422, "the work stopped short, most likely for want of memory", hint)


def no_consultation() -> Refusal:
    return Refusal(404, "there is no such consultation", "it may have been deleted; check the link")
