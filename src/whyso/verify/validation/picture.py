"""The picture of a validation: the confusion matrix, the ROC curves and the calibration."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.language.errors import counted
from whyso.language.types import shown
from whyso.pictures import svg
from whyso.pictures.axes import LEFT, RIGHT, WIDTH, Axes, Scale, abreast, without_straights
from whyso.pictures.picture import Picture, Plot
from whyso.verify.validation.metrics import Bin, Curve, Forecasts, Scores

HEIGHT = 260
LABELS = 96
MOST_CLASSES = 12
PENS = [
    (colour, dashes)
    for colour, dashes in zip(
        (svg.BLUE, svg.ORANGE, svg.GREEN, svg.PURPLE, svg.RED, svg.OLIVE),
        ("", "8 3", "2 2", "10 3 2 3", "5 5", "14 3"),
        strict=True,
    )
]


def picture_of(goal: str, found: Forecasts, remarks: Sequence[str]) -> Picture:
    curves, bins = found.curves(), found.calibration()
    scores, notes, plots = found.scores(curves), list(remarks), []
    if len(found.classes) <= MOST_CLASSES:
        plots.append(_matrix(found))
    else:
        notes.append(f"A matrix of {len(found.classes)} classes is too large to draw.")
    if len(curves) > len(PENS):
        curves = sorted(curves, key=lambda curve: curve.auc)[: len(PENS)]
        notes.append(f"Only the {len(PENS)} classes with the lowest AUC have curves.")
    plots += [_roc(scores, curves)] if curves else []
    plots += [_calibration(scores, bins, found.calibrated)] if bins else []
    key = [
        _key(f"{svg.shortened(shown(curve.value), 24)}: AUC {curve.auc:.3f}", *pen)
        for curve, pen in zip(curves, PENS, strict=False)
    ]
    key.append(_key("guessing" + ", and perfect calibration" * bool(bins), svg.LINE, "4 4"))
    summary = (
        f"Right on {scores.accuracy:.1%} of {counted(len(found.actual), 'row')},"
        f" against {found.baseline().accuracy:.1%} for the commonest class."
    )
    return Plot("validation", svg.Page(f"Validation of {goal}", summary, notes), abreast(plots), key)


def _key(meaning: str, colour: str, dashes: str) -> svg.Drawing:
    return svg.key_entry(svg.line([(0, 7), (26, 7)], colour, 2, dashes), 26, meaning)


def _diagonal(axes: Axes) -> str:
    return svg.line([axes.at(0, 0), axes.at(1, 1)], svg.LINE, 1, "4 4")


def _matrix(found: Forecasts) -> svg.Drawing:
    confusion = found.confusion()
    names = [*map(shown, found.classes), *["no answer"] * bool(confusion[:, -1].any())]
    width = min(90, max(38, (LEFT + WIDTH - LABELS) / len(names)))
    height = min(56, max(22, HEIGHT / len(names)))
    is_slanted = max(svg.text_width(name, 11) for name in names) > width - 4
    top: float = 110 if is_slanted else 62
    shapes = [
        svg.text(0, 12, "Confusion matrix", 13, font_weight="bold"),
        svg.text(LABELS + width * len(names) / 2, 36, "predicted", 11, svg.MUTED, text_anchor="middle"),
        svg.text(LABELS - 8, top - 6, "actual", 11, svg.MUTED, text_anchor="end"),
    ]
    for place, name in enumerate(names):
        x, y = LABELS + width * (place + 0.5), top - 6
        style = {"transform": f"rotate(-45 {x:.1f} {y})"} if is_slanted else {"text_anchor": "middle"}
        shapes.append(svg.text(x, y, svg.shortened(name, 13), 11, svg.INK, **style))
    for line, counts in enumerate(confusion.tolist()):
        y, total = top + line * height, sum(counts) or 1
        name = svg.shortened(names[line], 13)
        shapes.append(svg.text(LABELS - 8, y + height / 2 + 4, name, 11, text_anchor="end"))
        for place, count in enumerate(counts[: len(names)]):
            x, colour = LABELS + place * width, svg.BLUE if place == line else svg.RED
            shade = 0.08 + 0.45 * count / total if count else 0
            shapes.append(svg.rectangle(x, y, width, height, colour, fill_opacity=shade, stroke=svg.FAINT))
            shapes.append(svg.text(x + width / 2, y + height / 2 + 4, f"{count:,}", 11, text_anchor="middle"))
    right = max(LEFT + WIDTH + RIGHT, LABELS + width * len(names) + 40 * is_slanted)
    return svg.Drawing("\n".join(shapes), right, top + height * len(found.classes))


def _roc(scores: Scores, curves: Sequence[Curve]) -> svg.Drawing:
    axes = Axes(Scale(0, 1, "false-positive rate"), Scale(0, 1, "true-positive rate"), HEIGHT)
    lines = [_diagonal(axes)]
    for curve, (colour, dashes) in zip(curves, PENS, strict=False):
        points = list(map(axes.at, curve.false_positives.tolist(), curve.true_positives.tolist()))
        lines.append(svg.line(without_straights(points), colour, 2, dashes))
    return axes.framed("ROC curve", f"{'mean ' * (len(curves) > 1)}AUC {scores.auc:.3f}", lines)


def _calibration(scores: Scores, bins: Sequence[Bin], subject: str) -> svg.Drawing:
    axes = Axes(Scale(0, 1, f"stated chance of {subject}"), Scale(0, 1, "observed share"), HEIGHT, 10)
    points = [axes.at(each.stated, each.observed) for each in bins]
    shapes = [_diagonal(axes), svg.line(points, svg.INK)]
    most = max(each.rows for each in bins)
    for (x, y), each in zip(points, bins, strict=True):
        radius = 2 + 5 * (each.rows / most) ** 0.5
        shapes.append(svg.element("circle", cx=x, cy=y, r=radius, fill=svg.INK))
        shapes.append(svg.text(x, y - radius - 3, f"{each.rows:,}", 10, svg.MUTED, text_anchor="middle"))
    return axes.framed("Calibration", f"rows at each point; Brier score {scores.brier:.3f}", shapes)
