"""A model over time as two slices: one step in full, and beside it what that step reads of earlier ones."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.language.dependencies import DependencyGraph
from whyso.language.errors import Error
from whyso.language.expressions import Apply, atoms_in
from whyso.language.model import Attribute, Measure
from whyso.language.timeline import Timeline, offset_of
from whyso.language.types import shown
from whyso.pictures.diagram import ARROW, LAG, Box, Diagram, Group, Link, check_size
from whyso.pictures.graphs import Graph
from whyso.pictures.subject import Subject

MOST_UNROLLED = 8
"""Steps that are still drawn one by one, with their probabilities."""


def suits_slices(subject: Subject) -> bool:
    """Whether chances are carried over time, and the goals and the case do not name just a few steps."""
    if subject.knowledge.logic or not any(attribute.parameters for attribute in subject.attributes):
        return False
    timeline = Timeline(DependencyGraph(subject.knowledge))
    if not any(a.name in timeline.lagged and a.measure is Measure.CHANCE for a in subject.attributes):
        return False
    named = [offset for _, offset in timeline.offsets(atoms_in(*(g.expression for g in subject.goals.goals)))]
    if any(offset and offset.variable for offset in named):
        return True
    steps = [*(offset.steps for offset in named if offset), *map(timeline.step_of, subject.case.columns)]
    return max((step for step in steps if step is not None), default=MOST_UNROLLED) >= MOST_UNROLLED


def draw_slices(subject: Subject) -> Graph:
    timeline, attributes = Timeline(DependencyGraph(subject.knowledge)), subject.knowledge.attributes
    names = [*(attribute.name for attribute in subject.attributes), *(e.name for e in subject.case.columns)]
    if timeline.places.keys().isdisjoint(names):
        raise Error("this model has no steps, so there are no slices to draw", hint="draw another kind")
    places = {
        (name, 0): place for place, name in enumerate(dict.fromkeys(timeline.dependencies.behind(names)))
    }
    links: dict[tuple[int, int], Link] = {}
    for name, _ in list(places):
        for source, lag, label in sorted(_arcs(timeline, name), key=lambda arc: bool(arc[2])):
            ends = places.setdefault((source, lag), len(places)), places[name, 0]
            links.setdefault(ends, Link(*ends, LAG if lag else ARROW, label))
    check_size(len(places), len(links), subject.engine.limits)

    def step(lag: int) -> str:
        return timeline.variable + (f" {'-' if lag > 0 else '+'} {abs(lag)}" if lag else "")

    boxes = []
    for name, lag in places:
        attribute, parameters = attributes[name], list(attributes[name].parameters)
        if name in timeline.places:
            parameters[timeline.places[name]] = step(lag)
        is_asked = attribute.asking and not attribute.asking.implied
        tag = ("reading" if attribute.concluded else "input") if is_asked else ""
        is_goal = subject.has_named_goals and not lag and name in subject.sought
        title = f"{name}({', '.join(parameters)})" if parameters else name
        lines = [] if lag else [_kind(attribute)]
        boxes.append(Box(title, measure=attribute.measure, tag=tag, lines=lines, is_goal=is_goal))
    lags = sorted({lag for name, lag in places if name in timeline.places}, reverse=True)
    groups = [
        Group(
            f"step {step(lag)}",
            [at for (name, own), at in places.items() if own == lag and name in timeline.places],
        )
        for lag in lags
    ]
    summary = "One step of a model over time, with what it reads of earlier steps."
    summary += " What stands outside the frames is the same at every step." * (
        sum(len(g.boxes) for g in groups) < len(boxes)
    )
    notes = ["The case is not shown: plot it with track, or draw the kind network."] * subject.has_case
    return Graph("slices", Diagram(subject.page(summary, notes), boxes, list(links.values()), "LR", groups))


def _arcs(timeline: Timeline, name: str) -> Iterator[tuple[str, int, str]]:
    """Each attribute that this one reads, with the lag in steps and a label for the arc."""
    for heads, body in timeline.statements[name]:
        own = next((offset for head, offset in timeline.offsets(heads) if head.name == name), None)
        for atom in body:
            if atom.name not in timeline.places:
                yield atom.name, 0, f"at step {own.steps}" if own and not own.variable else ""
                continue
            read = offset_of(atom.arguments[timeline.places[atom.name]])
            if own and own.variable and read and read.variable == own.variable:
                yield atom.name, own.steps - read.steps, ""
            elif not own or own.variable:
                label = f"step {read.steps}" if read and not read.variable else "many steps"
                yield atom.name, int(bool(own)), label


def _kind(attribute: Attribute) -> str:
    """Its distributions, or else its values."""
    values = (rule.conclusions[0].value for rule in attribute.rules if rule.is_draw)
    families = dict.fromkeys(value.operator for value in values if isinstance(value, Apply))
    return " or ".join(families) or ", ".join(map(shown, attribute.type.values)) or attribute.type.name
