"""The decision requirements graph of a DMN model: its inputs, decisions and knowledge models."""

from __future__ import annotations

from whyso.language.errors import Error, counted
from whyso.language.graphs import reachable
from whyso.language.model import GraphElement
from whyso.pictures import svg
from whyso.pictures.diagram import ARROW, Box, Diagram, Link, Shape, Stroke, check_size
from whyso.pictures.graphs import Graph
from whyso.pictures.outcomes import Outcomes
from whyso.pictures.subject import Subject

INVOCATION = Stroke("is invoked by", svg.LINE, "5 3", "vee")


def draw_requirements(subject: Subject) -> Graph:
    every = subject.knowledge.requirements_graph
    if not every:
        raise Error("only a DMN model has a requirements graph", hint="draw its rules instead")
    sought = (at for at, each in enumerate(every) if each.name in subject.sought or not subject.is_narrowed)
    places = {at: place for place, at in enumerate(sorted(reachable(sought, lambda at: every[at].requires)))}
    links = [
        Link(places[required], place, INVOCATION if every[required].is_function else ARROW)
        for at, place in places.items()
        for required in every[at].requires
    ]
    check_size(len(places), len(links), subject.engine.limits)
    outcomes = Outcomes(subject, ())
    boxes = [_box(every[at], subject, outcomes) for at in places]
    summary = "What each decision requires" + ", with the values in this case" * subject.has_case
    return Graph("requirements", Diagram(subject.page(f"{summary}.", outcomes.notes), boxes, links, "LR"))


def _box(element: GraphElement, subject: Subject, outcomes: Outcomes) -> Box:
    if element.is_function:
        return Box(element.name, Shape.FUNCTION, lines=[element.logic])
    is_goal = subject.has_named_goals and element.name in subject.sought
    box = Box(element.name, tag=element.logic or "input", is_goal=is_goal)
    fields = [each.name for each in subject.case.columns if each.name.startswith(f"{element.name}.")]
    if fields:
        return box._replace(is_given=True, tag="given", lines=[counted(len(fields), "field")])
    return outcomes.shown_in(box, element.name)
