"""How an answer that is a numerical estimate is worded, and how the method behind it fared."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any, NamedTuple

from whyso.evaluate.inference import Posterior
from whyso.explain.phrases import estimate_text
from whyso.language.errors import listed
from whyso.language.figures import Style
from whyso.language.types import NUMBER

CLOSE = "too close to call"


class Estimate(NamedTuple):
    figures: dict[str, Any]
    """The fields of the answer."""
    error: Any
    style: Style

    @property
    def amount_text(self) -> str:
        """A number, or a mean and an sd, with its error. Empty for any other answer."""
        figures, error, style = self
        if "mean" in figures:
            return ", ".join(f"{name} {estimate_text(x, error[name], style)}" for name, x in figures.items())
        is_number = "value" in figures and NUMBER.admits(figures["value"])
        return estimate_text(figures["value"], error, style) if is_number else ""

    def answer_text(self, key: str, exact_text: str) -> str:
        """`exact_text` is how the answer to the goal `key` would read if it had no error."""
        figures, error, _ = self
        if text := self.amount_text:
            return f"{key}{':' if 'mean' in figures else ' ='} {text}"
        if "value" in figures:
            return f"{exact_text} ({CLOSE})" if error else exact_text
        return exact_text + (f" ({_at_most(error)})" if isinstance(error, dict) else f" ± {error:.2g}")

    @property
    def caveat(self) -> str:
        if (text := self.amount_text) or "value" not in self.figures:
            return f"this is a numerical estimate: {text or _at_most(self.error)}"
        verdict = f"is {CLOSE}" if self.error else "holds within its error"
        return f"this rests on a numerical estimate, and {verdict}"


def method_report(posteriors: Iterable[Posterior], close_calls: Sequence[str]) -> dict[str, Any]:
    """The first report that has a warning, or else the first, without its empty fields."""
    reports = [report._asdict() for posterior in posteriors for report in posterior.reports]
    if close_calls:
        warning = f"{listed(close_calls)} is {CLOSE}: within the error it may be otherwise"
        reports.append(reports[0] | {"outcome": "doubtful", "warning": warning})
    worst = max(reports, key=lambda report: bool(report["warning"]))
    return {
        name: value
        for name, value in worst.items()
        if value not in (None, "") and (not isinstance(value, float) or isfinite(value))
    }


def _largest(error: Any) -> float:
    return max(map(_largest, error.values()), default=0) if isinstance(error, dict) else float(error)


def _at_most(error: Any) -> str:
    return f"standard error {'at most ' * isinstance(error, dict)}{_largest(error):.2g}"
