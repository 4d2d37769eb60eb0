"""A diagram as SVG."""

from __future__ import annotations

from collections.abc import Iterator
from math import hypot

from whyso.pictures import densities, svg
from whyso.pictures.diagram import OUTLINES, Box, Diagram, Shape, Stroke
from whyso.pictures.dot import as_dot
from whyso.pictures.layout import Route, lay_out
from whyso.pictures.picture import Picture
from whyso.pictures.svg import Drawing, Point, text_width

PADDING = 8
NAME_SIZE, ROW_SIZE, TAG_SIZE = 12, 11, 10
ROW_HEIGHT = 15
WIDEST_TEXT = 190
SHORTEST_TRACK = 44
FACTOR_SIDE = 14
# Room for the outlines of the outermost boxes.
BORDER = 2


class Graph(Picture):
    def __init__(self, kind: str, diagram: Diagram) -> None:
        super().__init__(kind, diagram.page)
        self._diagram = diagram

    @property
    def dot(self) -> str:
        return as_dot(self._diagram)

    def _svg(self) -> str:
        diagram = self._diagram
        boxes = [DRAWERS[box.shape](box) for box in diagram.boxes]
        labels = [
            (text_width(link.label, TAG_SIZE) + 4, 14) if link.label else None for link in diagram.links
        ]
        layout = lay_out(diagram, [(box.width, box.height) for box in boxes], labels)
        shapes = []
        for group, ((left, top), (right, bottom)) in zip(diagram.groups, layout.frames, strict=True):
            shapes.append(svg.rectangle(left, top, right - left, bottom - top, svg.WASH, rx=8))
            shapes.append(svg.text(left + 14, top + 19, group.label, NAME_SIZE, svg.MUTED))
        for link, route in zip(diagram.links, layout.routes, strict=True):
            shapes.append(_link(route, link.stroke))
            if route.label:
                x, y = route.label
                shapes.append(svg.text(x, y + 3, link.label, TAG_SIZE, svg.MUTED, text_anchor="middle"))
        for box, drawn, (x, y) in zip(diagram.boxes, boxes, layout.centres, strict=True):
            tooltip = svg.element("title", svg.escaped(box.tooltip or box.name))
            shapes.append(svg.moved(tooltip + drawn.shapes, x - drawn.width / 2, y - drawn.height / 2))
        body = svg.moved("\n".join(shapes), BORDER, BORDER)
        drawing = Drawing(body, layout.width + 2 * BORDER, layout.height + 2 * BORDER)
        return svg.document(diagram.page, drawing, list(_key(diagram)))


def _name_lines(box: Box) -> list[str]:
    return svg.wrapped(svg.shortened(box.name, 120), WIDEST_TEXT, NAME_SIZE)


def _detail_lines(box: Box) -> list[str]:
    return [
        part for line in box.lines for part in svg.wrapped(svg.shortened(line, 80), WIDEST_TEXT, ROW_SIZE)
    ]


def _attribute(box: Box) -> Drawing:
    names, lines = _name_lines(box), _detail_lines(box)
    labels = [svg.shortened(bar.label, 24) for bar in box.bars]
    label_width = max((text_width(label, ROW_SIZE) + 6 for label in labels if label), default=0)
    figure_width = max((text_width(bar.figure, ROW_SIZE) + 6 for bar in box.bars), default=0)
    inner = max(
        max(text_width(name, NAME_SIZE, bold=True) for name in names)
        + (text_width(box.tag, TAG_SIZE) + 10 if box.tag else 0),
        label_width + SHORTEST_TRACK + figure_width if box.bars else 0,
        *(text_width(line, ROW_SIZE) for line in lines),
        densities.SMALL_WIDTH if box.histogram else 0,
    )
    rows = len(box.bars) + len(lines)
    curve = densities.small(box.histogram, inner) if box.histogram else Drawing("", 0, 0)
    width, head = inner + 2 * PADDING, len(names) * ROW_HEIGHT + 9
    height = head + (rows * ROW_HEIGHT + 8 if rows else 0) + (curve.height and curve.height + 6)
    shapes = [svg.rectangle(0, 0, width, height, box.tint, rx=4)]
    if rows:
        shapes.append(svg.rectangle(0.5, head, width - 1, height - head - 1, svg.PAPER))
    for place, name in enumerate(names):
        shapes.append(svg.text(PADDING, 16 + place * ROW_HEIGHT, name, NAME_SIZE, font_weight="bold"))
    shapes.append(svg.text(width - PADDING, 16, box.tag, TAG_SIZE, svg.MUTED, text_anchor="end"))
    y, start, track = head + ROW_HEIGHT, PADDING + label_width, inner - label_width - figure_width
    if box.histogram:
        shapes.append(svg.moved(curve.shapes, PADDING, head + 6))
        y += round(curve.height) + 6
    for label, bar in zip(labels, box.bars, strict=True):
        length = track * min(bar.share, 1)
        shapes += [svg.text(PADDING, y, label, ROW_SIZE), svg.rectangle(start, y - 8.5, track, 9, svg.WASH)]
        if bar.share > 0:
            shapes.append(svg.rectangle(start, y - 8.5, length, 9, box.colour))
        shapes.append(svg.text(width - PADDING, y, bar.figure, ROW_SIZE, text_anchor="end"))
        y += ROW_HEIGHT
    shapes += [svg.text(PADDING, y + place * ROW_HEIGHT, line, ROW_SIZE) for place, line in enumerate(lines)]
    return Drawing("".join(shapes) + _outline(box, width, height, 4), width, height)


def _rule(box: Box) -> Drawing:
    rows = [(name, NAME_SIZE, svg.MUTED if box.is_idle else svg.INK) for name in _name_lines(box)]
    rows += [(line, TAG_SIZE, svg.MUTED if box.is_idle else box.colour) for line in _detail_lines(box)]
    width = max(text_width(words, size) for words, size, _ in rows) + 3 * PADDING
    height = len(rows) * 14 + 10
    shapes = [svg.rectangle(0, 0, width, height, svg.PAPER, rx=14), _outline(box, width, height, 14)]
    for place, (words, size, colour) in enumerate(rows):
        shapes.append(svg.text(width / 2, 16 + place * 14, words, size, colour, text_anchor="middle"))
    return Drawing("".join(shapes), width, height)


def _factor(_: Box) -> Drawing:
    return Drawing(svg.rectangle(0, 0, FACTOR_SIDE, FACTOR_SIDE, svg.INK), FACTOR_SIDE, FACTOR_SIDE)


def _influence(box: Box) -> Drawing:
    rows = [(name, NAME_SIZE, "bold") for name in _name_lines(box)]
    rows += [(line, ROW_SIZE, "") for line in _detail_lines(box)]
    inner = max(text_width(words, size, bold=bool(weight)) for words, size, weight in rows)
    stretch = STRETCHES[OUTLINES[box.shape]]
    width, height = (inner + PADDING) * stretch + PADDING, (len(rows) * ROW_HEIGHT + 4) * stretch + PADDING
    shapes, top = [_influence_outline(box, width, height)], (height - len(rows) * ROW_HEIGHT) / 2 + 11
    for place, (words, size, weight) in enumerate(rows):
        y = top + place * ROW_HEIGHT
        shapes.append(svg.text(width / 2, y, words, size, text_anchor="middle", font_weight=weight))
    return Drawing("".join(shapes), width, height)


def _influence_outline(box: Box, width: float, height: float) -> str:
    x, y = width / 2, height / 2
    if box.shape is Shape.DECISION:
        return svg.rectangle(0, 0, width, height, box.tint, stroke=box.colour, stroke_width=1.5)
    if box.shape is Shape.VALUE:
        return svg.polygon([(0, y), (x, 0), (width, y), (x, height)], box.tint, stroke=box.colour)
    return "".join(
        svg.element("ellipse", cx=x, cy=y, rx=x - inset, ry=y - inset, fill=box.tint, stroke=box.colour)
        for inset in ((0, 3) if box.shape is Shape.CERTAIN else (0,))
    )


STRETCHES = {"box": 1.05, "ellipse": 1.35, "diamond": 1.8}
"""How much larger than its text each outline must be."""
ROUNDED = (Shape.RULE, Shape.FUNCTION, Shape.CHOICE)
DRAWERS = {Shape.ATTRIBUTE: _attribute, **dict.fromkeys(ROUNDED, _rule), Shape.FACTOR: _factor}
DRAWERS |= dict.fromkeys(OUTLINES, _influence)


def _outline(box: Box, width: float, height: float, radius: float) -> str:
    return svg.rectangle(
        0,
        0,
        width,
        height,
        "none",
        rx=min(radius, height / 2),
        stroke=svg.INK if box.is_goal else box.colour,
        stroke_width=2.5 if box.is_goal else 1,
        stroke_dasharray="3 3" if box.is_idle else "",
    )


def _link(route: Route, stroke: Stroke) -> str:
    curve = svg.element(
        "path",
        d=f"M{svg.coordinates(route.curve[:1])}C{svg.coordinates(route.curve[1:])}",
        fill="none",
        stroke=stroke.colour,
        stroke_width=1.2,
        stroke_dasharray=stroke.dashes,
    )
    return curve + (_head(route.curve[-1], route.tip, stroke) if route.tip else "")


def _head(base: Point, tip: Point, stroke: Stroke) -> str:
    (x, y), colour = base, stroke.colour
    dx, dy = tip[0] - x, tip[1] - y
    length = hypot(dx, dy) or 1

    def across(along: float, reach: float) -> list[Point]:
        sides = (reach / length, -reach / length)
        return [(x + dx * along - dy * side, y + dy * along + dx * side) for side in sides]

    if stroke.head == "odot":
        return svg.element("circle", cx=x + dx / 2, cy=y + dy / 2, r=3.8, fill=svg.PAPER, stroke=colour)
    if stroke.head == "tee":
        return svg.line([base, across(0.6, 0)[0]], colour) + svg.line(across(0.6, 5.5), colour, 2.2)
    return svg.polygon([tip, *across(0, 3)], svg.PAPER if stroke.head == "empty" else colour, stroke=colour)


def _key(diagram: Diagram) -> Iterator[Drawing]:
    """An entry for each mark that the diagram uses."""
    samples = {
        "given": next((b._replace(is_goal=False) for b in diagram.boxes if b.is_given), None),
        "goal": next((b._replace(is_given=False) for b in diagram.boxes if b.is_goal), None),
    }
    for meaning, box in samples.items():
        if box:
            fill = svg.rectangle(0, 0, 24, 14, svg.AMBER if box.is_given else svg.PAPER, rx=3)
            yield svg.key_entry(fill + _outline(box, 24, 14, 3), 24, meaning)
    rounded = ((box.shape, box.is_idle) for box in diagram.boxes if box.shape in ROUNDED)
    for shape, is_idle in dict.fromkeys(rounded):
        meaning = shape.value + " whose condition fails" * is_idle
        yield svg.key_entry(_outline(Box("", is_idle=is_idle), 28, 14, 7), 28, meaning)
    for shape, box in {
        b.shape: b._replace(is_given=False) for b in diagram.boxes if b.shape in OUTLINES
    }.items():
        yield svg.key_entry(_influence_outline(box, 24, 14), 24, shape.value)
    if factor := next((box for box in diagram.boxes if box.shape is Shape.FACTOR), None):
        yield svg.key_entry(_factor(factor).shapes, FACTOR_SIDE, "factor")
    for stroke in dict.fromkeys(link.stroke for link in diagram.links if link.stroke.meaning):
        yield svg.key_entry(
            _link(Route([(0, 7), (8, 7), (16, 7), (24, 7)], (32, 7), None), stroke), 32, stroke.meaning
        )
