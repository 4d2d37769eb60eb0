"""Answers and explanations, laid out for a page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from time import process_time
from typing import Any, NamedTuple

import whyso
from whyso.explain.phrases import payoffs_text
from whyso.explain.words import capitalised
from whyso.pictures import densities

MOST_CONCLUSIONS = 60
MOST_BARS = 12
MOST_ROWS = 24
DEPTHS = (3, 6, 12, 24)
ENOUGH_STEPS = 300
MEASURES = {"belief": "belief to plausibility"}


class Bar(NamedTuple):
    label: str
    share: float
    """Below 0 for a certainty that speaks against."""
    reach: float
    """The far end of an interval, and otherwise the share again."""
    figure: str


class Conclusion(NamedTuple):
    goal: str
    text: str
    value: str
    """In words, or empty if there are bars or it is not decided."""
    measure: str
    bars: list[Bar]
    more_bars: int
    missing: list[str]
    payoffs: str = ""
    policy: Sequence[list[str]] = ()
    """The headings, and then the first rows."""
    more_rows: int = 0
    density: str = ""
    """Markup, which holds no text but numbers."""


def conclusions(answers: whyso.Answers) -> list[Conclusion]:
    return [_conclusion(answers[goal]) for goal in list(answers)[:MOST_CONCLUSIONS]]


def explanations(answers: whyso.Answers, seconds: float, full: bool = False) -> list[dict[str, Any]]:
    """Explain goals until `seconds` have passed, so that a model with many goals still gets its page."""
    trees: list[dict[str, Any]] = []
    deadline = process_time() + seconds
    for goal in list(answers)[:MOST_CONCLUSIONS]:
        if process_time() > deadline:
            break
        trees.append(tree(answers[goal].explain(full)))
    if rest := len(answers) - len(trees):
        trees.append(
            {"role": "note", "text": f"and {rest:,} more, each of which can be asked about in Explore"}
        )
    return trees


def tree(explanation: whyso.Explanation) -> dict[str, Any]:
    """The explanation, cut off at the first of DEPTHS at which it has more than ENOUGH_STEPS steps."""
    for depth in DEPTHS:
        found = explanation.to_dict(depth)
        if _size(found) > ENOUGH_STEPS:
            break
    return found


def _size(step: Mapping[str, Any]) -> int:
    return 1 + sum(map(_size, step.get("because", ())))


def _conclusion(answer: whyso.Answer) -> Conclusion:
    fields, measure = answer.to_dict(), answer.fields[0]
    bars = []
    for label, share, figure in answer.shares():
        signed = _entry(fields.get("certainty"), label, share)
        bars.append(Bar(label, signed, _entry(fields.get("plausibility"), label, signed), figure))
    shown = bars if len(bars) <= MOST_BARS else sorted(bars, key=lambda bar: -bar.share)[:MOST_BARS]
    value = answer.shown
    if measure == "mean" and answer.mean is not None:
        value = str(answer).removeprefix(f"{answer.goal}: ")
    if "error" in fields and not bars:
        is_close = fields["error"] and "±" not in answer.shown
        value = f"{answer.shown}{' (too close to call)' if is_close else ''}"
    kind = MEASURES.get(measure, measure) if bars else ""
    found = Conclusion(
        answer.goal, str(answer), value, kind, shown, len(bars) - len(shown), fields["missing"]
    )
    cells = [] if (policy := answer.policy) is None else policy.cells()
    histogram = answer.histogram()
    return found._replace(
        payoffs=capitalised(payoffs_text(answer.payoffs or {}, answer.minimises, answer.payoff_errors or {})),
        density=densities.inline(histogram) if histogram else "",
        policy=cells[: MOST_ROWS + 1],
        more_rows=max(0, len(cells) - MOST_ROWS - 1),
    )


def _entry(measure: dict[str, float] | float | None, label: str, otherwise: float) -> float:
    """The measure of one value, or of the goal itself if the label is empty."""
    found = measure.get(label) if isinstance(measure, dict) else None if label else measure
    return otherwise if found is None else float(found)
