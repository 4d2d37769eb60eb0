"""The control surface: a goal against one input as a curve, or against two as a map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from whyso.ground.backward.goals import measure_of
from whyso.language.errors import Error, listed
from whyso.language.expressions import variables_in
from whyso.language.model import Attribute, Goal, Measure, type_of
from whyso.language.types import YES_NO, AnyValue, Number, shown
from whyso.language.values import Instance
from whyso.measures.fuzzy.shapes import Numbers
from whyso.pictures import svg
from whyso.pictures.axes import LEFT, WIDTH, Axes, Scale, abreast, number, spanning, without_straights
from whyso.pictures.memberships import stated_range
from whyso.pictures.picture import Plot
from whyso.pictures.subject import Subject
from whyso.pictures.svg import Drawing
from whyso.pictures.sweeps import sweep

CURVE_POINTS, CURVE_HEIGHT = 681, 200
MAP_CELLS, MAP_HEIGHT = 170, 255
MOST_BANDS = 10
# From light to dark, so that the order survives in grey and for the colour-blind.
RAMP = np.array([(250, 243, 200), (170, 216, 180), (72, 168, 190), (36, 100, 166), (22, 42, 98)])
FIGURES = {
    Measure.CHANCE: "probability",
    Measure.CERTAINTY: "certainty",
    Measure.FUZZY: "degree",
    Measure.MASS: "belief",
}


def draw_surface(subject: Subject) -> Plot:
    goals = [goal for goal in subject.goals.goals if _is_one_number(subject, goal)]
    if not goals or (subject.is_narrowed and len(goals) < len(subject.goals.goals)):
        hint = "name a number, or a condition such as x = a, with no variables"
        raise Error("a surface needs a goal whose answer is one number", hint=hint)
    notes: list[str] = []
    plots = []
    varied: set[str] = set()
    for goal in goals:
        inputs = _inputs(subject, goal)
        varied.update(attribute.name for attribute in inputs)
        plots.append(_plot(subject, goal, inputs, notes))
    values = {i: column.value_at(0) for i, column in subject.case.columns.items() if i.name not in varied}
    held = listed(f"{instance} = {shown(value)}" for instance, value in values.items() if value is not None)
    summary = "How the answer changes with the inputs" + (f", where {held}." if held else ".")
    is_marked = any(Instance(name) in subject.case.columns for name in varied)
    key = [svg.key_entry(_spot(7, 7), 14, "this case")] if is_marked else []
    return Plot("surface", subject.page(summary, notes), abreast(plots), key)


def _is_one_number(subject: Subject, goal: Goal) -> bool:
    if goal.call or variables_in(goal.expression):
        return False
    found = type_of(goal.expression, subject.knowledge)
    is_certain = measure_of(goal.expression, subject.knowledge) is Measure.CERTAIN
    return found is YES_NO or (is_certain and isinstance(found, Number | AnyValue))


def _inputs(subject: Subject, goal: Goal) -> list[Attribute]:
    """The inputs that the case leaves open. If it gives them all, the first two, fuzzy ones first."""
    behind = set(subject.dependencies.behind(subject.dependencies.named_in([goal])))
    numbers = [
        a
        for a in subject.attributes
        if a.name in behind and a.asking and isinstance(a.type, Number) and not (a.parameters or a.concluded)
    ]
    unstated = [attribute for attribute in numbers if Instance(attribute.name) not in subject.case.columns]
    if len(unstated) > 2:
        cause = f"{goal.text} depends on {len(unstated)} open numbers, and a surface shows two"
        raise Error(cause, hint=f"give a value to all but one or two of {listed(a.name for a in unstated)}")
    if not numbers:
        raise Error(f"{goal.text} depends on no number that is asked for", hint="draw the kind rules")
    return unstated or sorted(numbers, key=lambda a: (stated_range(a) is None, a.fuzziness is None))[:2]


def _scale(attribute: Attribute) -> Scale:
    scale = stated_range(attribute)
    if scale is None:
        hint = 'bound it, as in "number from 0 to 100", or give it a value and leave another input open'
        raise Error(f"{attribute.name} has no range to plot over", attribute.span, hint)
    return scale._replace(name=f"{attribute.name} ({scale.name})" if scale.name else attribute.name)


def _plot(subject: Subject, goal: Goal, inputs: Sequence[Attribute], notes: list[str]) -> Drawing:
    scales = list(map(_scale, inputs))
    shares = np.linspace(0, 1, CURVE_POINTS) if len(inputs) == 1 else (np.arange(MAP_CELLS) + 0.5) / MAP_CELLS
    grids = np.meshgrid(*(scale.low + shares * (scale.high - scale.low) for scale in scales))
    varied = {
        Instance(attribute.name): grid.ravel().round() if attribute.type.whole else grid.ravel()
        for attribute, grid in zip(inputs, grids, strict=True)
    }
    results, fault = sweep(subject, goal, varied)
    known = results[~np.isnan(results)]
    if not len(known):
        missing = [] if fault else subject.answer([goal])[goal.text].missing
        lacking = listed(name for name in missing if Instance(name) not in varied)
        hint = f"give {lacking}" if lacking else "see why with whyso explain"
        raise fault or Error(f"{goal.text} has no number anywhere on the surface", hint=hint)
    # A gap at the very end of a range cannot be seen.
    if np.isnan(results[1:-1]).any():
        notes.append(
            f"Where {goal.text} is blank it has no value"
            + (f": {fault.problems[0].cause}." if fault else ".")
        )
    figure = FIGURES.get(measure_of(goal.expression, subject.knowledge), "")
    heights = spanning([float(known.min()), float(known.max())])
    given = [column.value_at(0) if (column := subject.case.columns.get(i)) else None for i in varied]
    spot = [float(value) for value in given if isinstance(value, int | float)]
    if spot:
        result, _ = sweep(subject, goal, {i: np.array([x]) for i, x in zip(varied, spot, strict=True)})
        spot += result.tolist()
    if len(inputs) == 1:
        axes = Axes(scales[0], heights, CURVE_HEIGHT)
        shapes, footroom = list(_curve(axes, grids[0], results)), 0
    else:
        axes = Axes(scales[0], scales[1], MAP_HEIGHT)
        shapes, footroom = list(_map(axes, heights, results.reshape(MAP_CELLS, MAP_CELLS))), 40
    if spot and 0 <= axes.x.share(spot[0]) <= 1 and 0 <= axes.y.share(spot[1]) <= 1:
        shapes.append(_spot(*axes.at(spot[0], spot[1])))
    remark = f"{number(spot[-1])} in this case" if spot and not np.isnan(spot[-1]) else ""
    return axes.framed(f"{figure} of {goal.text}" if figure else goal.text, remark, shapes, footroom)


def _curve(axes: Axes, x: Numbers, y: Numbers) -> Iterator[str]:
    for is_gap, points in groupby(zip(x.tolist(), y.tolist(), strict=True), lambda point: np.isnan(point[1])):
        if not is_gap:
            yield svg.line(without_straights([axes.at(*point) for point in points]), svg.BLUE, 2)


def _map(axes: Axes, heights: Scale, results: Numbers) -> Iterator[str]:
    """Bands between round numbers, whose borders are contour lines, and under them their key."""
    step = heights.step(MOST_BANDS)
    first = int(np.floor(heights.low / step + 1e-9))
    count = int(np.ceil(heights.high / step - 1e-9)) - first
    # The nudge keeps a plateau that lies on a border from breaking up with the last bits of its numbers.
    bands = np.nan_to_num(np.clip(np.floor(results / step + 1e-6) - first, 0, count - 1), nan=-1).astype(int)
    paths = [""] * count
    for row, cells in enumerate(bands[::-1]):
        starts = np.flatnonzero(np.diff(cells, prepend=-2)).tolist()
        for start, end in zip(starts, [*starts[1:], MAP_CELLS], strict=True):
            if cells[start] >= 0:
                paths[cells[start]] += f"M{start} {row}H{end}v1H{start}z"
    colours = [_colour(band / max(count - 1, 1)) for band in range(count)]
    yield svg.element(
        "g",
        "".join(svg.element("path", d=d, fill=colour) for d, colour in zip(paths, colours, strict=True) if d),
        transform=f"translate({LEFT} {axes.top}) scale({WIDTH / MAP_CELLS} {axes.height / MAP_CELLS})",
        shape_rendering="crispEdges",
    )
    width, y = WIDTH / count, axes.bottom + 46
    yield from (
        svg.rectangle(LEFT + band * width, y, width, 10, colour) for band, colour in enumerate(colours)
    )
    borders = [number((first + band) * step, 6) for band in range(count + 1)]
    stride = int(max(svg.text_width(border, 10) + 6 for border in borders) // width) + 1
    for band in range(0, count + 1, stride):
        yield svg.text(LEFT + band * width, y + 23, borders[band], 10, svg.MUTED, text_anchor="middle")


def _colour(share: float) -> str:
    stops = np.linspace(0, 1, len(RAMP))
    return "#" + "".join(f"{round(float(np.interp(share, stops, channel))):02x}" for channel in RAMP.T)


def _spot(x: float, y: float) -> str:
    return svg.element("circle", cx=x, cy=y, r=4.5, fill=svg.PAPER, stroke=svg.INK, stroke_width=2)
