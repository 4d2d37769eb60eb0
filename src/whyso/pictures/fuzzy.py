"""Fuzzy numbers as plots: their terms and, for a case, the clipped output with its centroid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from whyso.language.errors import Error
from whyso.measures.fuzzy.shapes import Numbers
from whyso.pictures import svg
from whyso.pictures.axes import HEADING, LEFT, RIGHT, WIDTH, Axes, Scale, abreast, number, without_straights
from whyso.pictures.memberships import Curve, Membership, Memberships
from whyso.pictures.picture import Plot
from whyso.pictures.subject import Subject
from whyso.pictures.svg import Drawing, Point

HEIGHT = 110
LANE = 14
MOST_PLOTS = 24
# Each term is labelled over its peak, so the colours need not be told apart.
TERM_COLOURS = (svg.BLUE, svg.ORANGE, svg.GREEN, svg.PURPLE, svg.RED, svg.OLIVE)
SHADE = "#c5d2de"


def draw_fuzzy(subject: Subject) -> Plot:
    memberships = Memberships(subject)
    found = list(islice(memberships, MOST_PLOTS + 1))
    if not found:
        cause = memberships.notes[0].rstrip(".") if memberships.notes else "nothing here has fuzzy terms"
        hint = "give a case" if memberships.notes else "draw the kind rules"
        raise Error(f"there are no terms to draw: {cause[0].lower()}{cause[1:]}", hint=hint)
    if found[MOST_PLOTS:]:
        memberships.notes.append(f"Only the first {MOST_PLOTS} plots are drawn. Name a goal to see others.")
    summary = "The degree of each term" + ", and what this case makes of them" * subject.has_case
    plots = abreast([_plot(membership, subject.has_case) for membership in found[:MOST_PLOTS]])
    return Plot("fuzzy", subject.page(f"{summary}.", memberships.notes), plots, list(_key(found)))


def _plot(membership: Membership, has_case: bool) -> Drawing:
    x, merged, value = membership.x, membership.merged, membership.value
    is_result = membership.attribute.concluded and not membership.is_given
    # A plain sum of conclusions may pass 1.
    tallest = max([1, *(s for _, s in membership.proposals), 0 if merged is None else float(merged.max())])
    curves = list(zip(membership.curves, cycle(TERM_COLOURS)))
    labels, lanes = _labels(membership, curves, shows_degrees=not is_result)
    axes = Axes(membership.scale, Scale(0, tallest), HEIGHT, max(lanes, 1) * LANE)
    shapes = []
    if merged is not None:
        outline = [axes.at(x[0], 0), *_outline(axes, x, merged), axes.at(x[-1], 0)]
        shapes.append(svg.polygon(outline, SHADE))
    for curve, colour in curves:
        shapes.append(svg.line(_above_zero(_outline(axes, x, curve.degrees), axes.bottom), colour, 1.6))
    for proposed, strength in membership.proposals:
        shapes.append(_stem(axes.at(proposed, 0), axes.at(proposed, strength)))
    if value is not None:
        shapes.append(_marker(axes.at(value, 0), axes.top, is_result))
        for curve, colour in () if is_result else curves:
            if curve.at_value:
                cx, cy = axes.at(value, curve.at_value)
                shapes.append(svg.element("circle", cx=cx, cy=cy, r=3.5, fill=colour, stroke=svg.PAPER))
    shapes.append(svg.moved("".join(labels), 0, HEADING + axes.headroom))
    return axes.framed(membership.name, _remark(membership, is_result) if has_case else "", shapes)


def _remark(membership: Membership, is_result: bool) -> str:
    value, merged, fuzziness = membership.value, membership.merged, membership.attribute.fuzziness
    fires = bool(membership.proposals) or (merged is not None and bool(merged.any()))
    if value is None:
        return "no rule fires" if merged is not None and not fires else "no value"
    how = fuzziness.defuzzifier.replace("_", " ") if is_result and fires and fuzziness else ""
    return f"{'given' if membership.is_given else how or 'value'} {number(value)} {membership.scale.name}"


def _outline(axes: Axes, x: Numbers, degrees: Numbers) -> list[Point]:
    heights = np.nan_to_num(degrees).tolist()
    return without_straights([axes.at(*point) for point in zip(x.tolist(), heights, strict=True)])


def _above_zero(points: list[Point], floor: float) -> list[Point]:
    """Tails along the axis would only cover each other."""
    raised = [place for place, (_, y) in enumerate(points) if y < floor - 0.1]
    return points[max(raised[0] - 1, 0) : raised[-1] + 2] if raised else []


def _labels(
    membership: Membership, curves: Sequence[tuple[Curve, str]], shows_degrees: bool
) -> tuple[list[str], int]:
    """Each term's name over its peak, in the lowest lane that has room; and the number of lanes."""
    labels = []
    ends: list[float] = []
    peaks = [_peak(membership.x, curve.degrees) for curve, _ in curves]
    for peak, (curve, colour) in sorted(zip(peaks, curves, strict=True), key=lambda pair: pair[0]):
        words = svg.shortened(curve.name, 24)
        words += f" {number(curve.at_value, 2)}" if shows_degrees and curve.at_value else ""
        half = svg.text_width(words, 11) / 2
        middle = min(
            max(LEFT + WIDTH * membership.scale.share(peak), LEFT + half), LEFT + WIDTH + RIGHT / 2 - half
        )
        lane = next((lane for lane, end in enumerate(ends) if end + 6 <= middle - half), len(ends))
        ends[lane : lane + 1] = [middle + half]
        labels.append(svg.text(middle, -lane * LANE, words, 11, colour, text_anchor="middle"))
    return labels, len(ends)


def _peak(x: Numbers, degrees: Numbers) -> float:
    highest = x[degrees >= np.nanmax(degrees) - 0.01]
    return float(highest[np.abs(highest - (highest[0] + highest[-1]) / 2).argmin()])


def _stem(foot: Point, head: Point) -> str:
    return svg.line([foot, head], svg.MUTED, 2) + svg.element(
        "circle", cx=head[0], cy=head[1], r=3.5, fill=svg.MUTED
    )


def _marker(foot: Point, top: float, is_result: bool) -> str:
    x, y = foot
    line = svg.line([foot, (x, top)], svg.INK, 1.4 if is_result else 1, "" if is_result else "4 3")
    return line + (svg.polygon([(x, y - 8), (x - 5, y), (x + 5, y)], svg.INK) if is_result else "")


def _key(found: Sequence[Membership]) -> Iterator[Drawing]:
    marked = {m.attribute.concluded and not m.is_given for m in found if m.value is not None}
    for is_result in sorted(marked):
        yield svg.key_entry(_marker((5, 14), 0, is_result), 10, "result" if is_result else "input")
    if any(m.merged is not None and m.merged.any() for m in found):
        yield svg.key_entry(svg.rectangle(0, 0, 24, 14, SHADE), 24, "what the rules conclude, merged")
    if any(m.proposals for m in found):
        yield svg.key_entry(_stem((5, 14), (5, 3)), 10, "a proposed value, at its rule's strength")
