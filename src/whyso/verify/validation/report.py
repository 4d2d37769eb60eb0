"""The result of a validation, as figures, text and JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from whyso.language.errors import counted, listed
from whyso.language.types import Value, shown
from whyso.verify.validation.metrics import Codes, Forecasts, Kind, Numbers, require_metrics

if TYPE_CHECKING:
    from whyso.pictures.picture import Picture

TITLES = ("accuracy", "AUC", "Brier score", "log-loss")
WIDEST_MATRIX = 12


class OddRow(NamedTuple):
    """A row that the model finds unlikely."""

    place: str
    """Where it is in the table."""
    log_likelihood: float
    """The natural logarithm of the probability of its findings and its outcome together."""


class Validation:
    """How well a model predicts one goal, beside the `baseline` of always naming the commonest class."""

    def __init__(self, goal: str, forecasts: Forecasts) -> None:
        require_metrics()
        self.goal = goal
        """The goal that was judged."""
        self.classes = list(forecasts.classes)
        """The values that the outcome can have."""
        self.judged = len(forecasts.actual)
        """How many rows have an outcome."""
        self.curves = forecasts.curves()
        """The ROC curves."""
        self.scores = forecasts.scores(self.curves)
        """The accuracy, AUC, Brier score and log-loss. Each is also an attribute, as in `validation.auc`."""
        self.accuracy, self.auc, self.brier, self.log_loss = self.scores
        self.baseline = forecasts.baseline()
        """The same four figures for always naming the commonest class."""
        self.calibration = forecasts.calibration()
        """For each tenth of the scale, the stated chance beside the share that came true."""
        self.confusion: dict[Value, dict[Value | None, int]] = {
            value: dict(zip([*self.classes, None], row, strict=True))
            for value, row in zip(self.classes, forecasts.confusion().tolist(), strict=True)
        }
        """The confusion matrix: counts by actual class, and then by predicted class. None is no answer."""
        self.unanswered = sum(row[None] for row in self.confusion.values())
        """How many rows got no answer."""
        self.ruled_out = int((forecasts.chance_of_actual() == 0).sum()) if forecasts.kind == "chance" else 0
        """How many rows have an outcome to which the model gave a chance of 0."""
        self.notes = list(self._notes(forecasts))
        """What the figures leave out or assume, in sentences."""
        self.blank = 0
        """How many rows were left out for having no outcome."""
        self.evidence: Sequence[str] = ()
        """The columns that were read."""
        self.oddest: Sequence[OddRow] = ()
        """The rows that the model finds least likely."""
        self.table: Any = None
        """A frame with a row for each of the table's."""
        self.sources: frozenset[str] = frozenset()
        self._forecasts = forecasts

    @classmethod
    def of(
        cls, goal: str, classes: Sequence[Value], actual: Codes, chances: Numbers, kind: Kind = "chance"
    ) -> Validation:
        """From each row's place among the classes, and its chances. A row of zeros has no answer."""
        return cls(goal, Forecasts(classes, actual, chances, chances.sum(axis=1) > 0, kind))

    @property
    def recall(self) -> dict[Value, float | None]:
        """The recall of each class. That of yes is the sensitivity, and that of no the specificity."""
        return {value: _share(row[value], sum(row.values())) for value, row in self.confusion.items()}

    @property
    def precision(self) -> dict[Value, float | None]:
        """For each class, the share of its predictions that were right. None if it was never predicted."""
        rows = self.confusion
        return {value: _share(rows[value][value], sum(row[value] for row in rows.values())) for value in rows}

    def draw(self) -> Picture:
        """The confusion matrix, the ROC curves and the calibration."""
        from whyso.verify.validation.picture import picture_of

        picture = picture_of(self.goal, self._forecasts, self.notes)
        picture.sources = self.sources
        return picture

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values, as `whyso validate --json` prints them."""
        return {
            "goal": self.goal,
            "judged": self.judged,
            "blank": self.blank,
            "unanswered": self.unanswered,
            "ruled_out": self.ruled_out,
            "evidence": list(self.evidence),
            **_as_json(self.scores),
            "baseline": _as_json(self.baseline),
            "classes": list(map(shown, self.classes)),
            "confusion": [list(row.values()) for row in self.confusion.values()],
            "recall": list(self.recall.values()),
            "precision": list(self.precision.values()),
            "calibration": list(map(_as_json, self.calibration)),
            "oddest": list(map(_as_json, self.oddest)),
            "notes": self.notes,
        }

    def lines(self) -> list[str]:
        source = f", from {listed(self.evidence)}" if self.evidence else ""
        figures = zip(TITLES, self.scores, self.baseline, strict=True)
        scores = [[title, _figure(own), _figure(usual)] for title, own, usual in figures if own is not None]
        commonest = shown(self.classes[int(self._forecasts.counts.argmax())])
        bins = [[_figure(each.stated), _figure(each.observed), f"{each.rows:,}"] for each in self.calibration]
        odd = [[row.place, f"{row.log_likelihood:.2f}"] for row in self.oddest]
        paragraphs = [
            [f"{self.goal} in {counted(self.judged, 'row')}{source}"],
            self.notes,
            _aligned(["", "model", f"always {commonest}"], scores),
            self._matrix(),
            _aligned([f"stated chance of {self._forecasts.calibrated}", "observed", "rows"], bins),
            _aligned(["least likely rows", "log-likelihood"], odd),
        ]
        return [line for lines in paragraphs if lines for line in ("", *lines)][1:]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        figures = (f"{name}={_figure(own)}" for name, own in self.scores._asdict().items() if own is not None)
        return f"Validation({self.goal!r}, {', '.join(figures)})"

    def _repr_html_(self) -> str:
        return f'<pre>{escape(str(self))}</pre><div style="overflow-x:auto">{self.draw().svg}</div>'

    def _matrix(self) -> list[str]:
        said: list[Value | None] = [*self.classes] if len(self.classes) <= WIDEST_MATRIX else []
        said += [None] * bool(self.unanswered)
        recall, precision = self.recall, self.precision
        rows = [
            [
                shown(value),
                *(f"{row[each]:,}" for each in said),
                *map(_figure, (recall[value], precision[value])),
            ]
            for value, row in self.confusion.items()
        ]
        headings = ["no answer" if each is None else f"said {shown(each)}" for each in said]
        return _aligned(["actual", *headings, "recall", "precision"], rows)

    def _notes(self, forecasts: Forecasts) -> Iterator[str]:
        if self.unanswered:
            even = forecasts.kind == "chance" and not forecasts.answered.all()
            yield (
                f"No answer for {counted(self.unanswered, 'row')}, counted as wrong"
                + (", and as even chances in the Brier score and log-loss." if even else ".")
            )
        if forecasts.lacking:
            names = listed(f'"{shown(value)}"' for value in self.classes[-forecasts.lacking :])
            rows = counted(int(forecasts.counts[-forecasts.lacking :].sum()), "row")
            yield f"The model has no value {names}, the outcome of {rows}, counted as wrong."
        if self.ruled_out:
            rest = forecasts.chance_of_actual()
            rest = np.log(rest[rest > 0])
            yield (
                f"What happened had a chance of 0 in {counted(self.ruled_out, 'row')},"
                " so the log-loss is infinite."
                + (f" In the others it is {_figure(abs(rest.mean()))}." if len(rest) else "")
            )
        if not self.curves:
            yield "Every row has the same outcome, so there is no AUC."
        if forecasts.threshold is not None:
            positive = shown(self.classes[1]).capitalize()
            yield f"{positive} is predicted from a {forecasts.kind} of {forecasts.threshold:g} upwards."


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _figure(number: float | None) -> str:
    """Only a perfect figure is shown as 0 or 1."""
    if number is None or number == inf:
        return "-" if number is None else "infinite"
    if 0 < number < 0.0005:
        return f"{number:.1g}"
    return f"{min(number, 0.999) if number < 1 - 1e-12 else number:.3f}"


def _as_json(record: Any) -> dict[str, Any]:
    """JSON has no infinity, and null already says that a figure has no meaning."""
    words = {inf: "Infinity", -inf: "-Infinity"}
    return {name: words.get(value, value) for name, value in record._asdict().items()}


def _aligned(headings: list[str], rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(headings, *rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in (headings, *rows)]
    return lines if rows else []
