"""A chance model as a network or as a factor graph, with the posterior of each variable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from whyso.evaluate.inference import Posterior
from whyso.explain.phrases import spread_text
from whyso.graphical.variables import GroundModel, Variable, ground_model
from whyso.ground.nodes import Distribution, Input, Node, Spread, cone, is_random
from whyso.language.arc_notes import noted_confidences
from whyso.language.checks.quantities import is_quantity
from whyso.language.errors import Error, LimitError, counted, listed
from whyso.language.figures import PLAIN
from whyso.language.model import Attribute, Goal, Measure
from whyso.language.types import Value, shown
from whyso.language.values import Instance
from whyso.measures.probability.histograms import histogram
from whyso.pictures.diagram import (
    ARROW,
    DOUBTFUL,
    TIE,
    Bar,
    Box,
    Diagram,
    Link,
    Shape,
    check_size,
    fewer_bars,
    figure,
)
from whyso.pictures.graphs import Graph
from whyso.pictures.subject import Subject


def draw_network(subject: Subject) -> Graph:
    model, goals, notes = _ground(subject)
    places = {variable: place for place, variable in enumerate(model.parents)}
    links = [link for child in model.parents for link in _arcs(model, child, places)]
    key = " Beside each arc is its confidence." if any(link.label for link in links) else ""
    direction = "TB" if links or not model.factors else ""
    pairs = (
        pair for _, scope in model.factors for pair in combinations(sorted(map(places.__getitem__, scope)), 2)
    )
    links += [Link(*pair, TIE) for pair in dict.fromkeys(pairs)]
    check_size(len(places), len(links), subject.engine.limits)
    boxes = _boxes(model, goals, notes)
    page = subject.page(f"A network of {_summary(model, boxes)}{key}", notes)
    return Graph("network", Diagram(page, boxes, links, direction))


def _arcs(model: GroundModel, child: Variable, places: Mapping[Variable, int]) -> Iterator[Link]:
    attribute = model.subject.knowledge.attributes.get(child.family)
    noted = noted_confidences(attribute.tables[0]) if attribute and attribute.tables else {}
    for parent in model.parents[child]:
        link, share = Link(places[parent], places[child]), noted.get(parent.family.casefold())
        yield (
            link
            if share is None
            else link._replace(stroke=ARROW if share >= 0.5 else DOUBTFUL, label=f"{share:.0%}")
        )


def draw_factors(subject: Subject) -> Graph:
    model, goals, notes = _ground(subject)
    places = {variable: place for place, variable in enumerate(model.parents)}
    weighed = {variable for _, scope in model.factors for variable in scope}
    factors: list[Box] = []
    links: list[Link] = []

    def add(name: str, above: Sequence[Variable], below: Sequence[Variable]) -> None:
        place = len(places) + len(factors)
        factors.append(Box(name, Shape.FACTOR))
        links.extend(Link(places[variable], place, TIE) for variable in above)
        links.extend(Link(place, places[variable], TIE) for variable in below)

    for child, parents in model.parents.items():
        attribute = subject.knowledge.attributes.get(child.family)
        is_free = child in weighed and not (attribute and (attribute.rules or attribute.tables))
        if is_random(child.term) and not (is_free or child in model.severed):
            given = f" | {', '.join(parent.name for parent in parents)}" if parents else ""
            add(f"P({child.name}{given})", parents, [child])
    direction = "TB" if factors else ""
    for _, scope in model.factors:
        add(f"factor {', '.join(variable.name for variable in scope)}", scope[:1], scope[1:])
    check_size(len(places) + len(factors), len(links), subject.engine.limits)
    boxes = _boxes(model, goals, notes)
    page = subject.page(
        f"A factor graph of {counted(len(factors), 'factor')} over {_summary(model, boxes)}", notes
    )
    return Graph("factors", Diagram(page, [*boxes, *factors], links, direction))


def _ground(subject: Subject) -> tuple[GroundModel, list[Goal], list[str]]:
    if not (subject.knowledge.logic or any(a.measure is Measure.CHANCE for a in subject.attributes)):
        raise _no_network(subject)
    model, goals, unlisted = ground_model(subject, [] if subject.is_narrowed else subject.attributes)
    notes = [f"Not every instance of {listed(unlisted)} can be listed."] if unlisted else []
    if subject.is_narrowed:
        model.narrow()
    if not model.parents:
        raise _no_network(subject)
    _link_settings(model)
    return model, goals, notes


def _settings(model: GroundModel) -> dict[str, Value]:
    """What interventions have set, by name."""
    attributes = model.subject.knowledge.attributes.values()
    return {str(Instance(a.name, key)): a.facts[key].value for a in attributes for key in a.forced}


def _link_settings(model: GroundModel) -> None:
    """Grounding folds a set value into its effects, but an intervention cuts only the arcs that lead in."""
    settings = _settings(model)
    variables = {variable.name: variable for variable in model.parents if variable.name in settings}
    for child, parents in model.parents.items() if variables else ():
        sources = model.subject.dependencies.uses(child.family or child.name)
        parents += [
            variables[name] for name in sources if name in variables and variables[name] not in parents
        ]


def _no_network(subject: Subject) -> Error:
    cause = "no chance bears on these goals" if subject.is_narrowed else "this model has no chance variables"
    hint = "draw the kind rules, or name a goal that has a probability"
    return Error(f"{cause}, so there is no network to draw", hint=hint)


def _summary(model: GroundModel, boxes: Sequence[Box]) -> str:
    settings = _settings(model)
    variables = counted(sum(is_random(v.term) or v.name in settings for v in model.parents), "variable")
    marks = ["bars are probabilities"] * any(box.bars for box in boxes)
    marks += ["shapes are densities,"] * any(box.histogram for box in boxes)
    if not marks:
        return f"{variables}."
    when = "given the" if model.findings else "before any"
    return f"{variables}. {' and '.join(marks).capitalize()} {when} evidence."


def _boxes(model: GroundModel, goals: Sequence[Goal], notes: list[str]) -> list[Box]:
    subject, ground_case = model.subject, model.ground_case
    attributes = subject.knowledge.attributes
    certain = {
        v
        for v in model.parents
        if v.family in attributes and attributes[v.family].measure is not Measure.CHANCE
    }
    asked = {goal.text for goal in goals if is_quantity(attributes, goal.expression)}
    quantities = {
        v
        for v in model.parents
        if (attributes[v.family].is_quantity if v.family in attributes else v.name in asked)
    }
    readouts = {
        variable: ground_case.grounder.graph.node(
            Spread if variable in quantities else Distribution, (variable.term,)
        )
        for variable in model.parents
        if variable not in certain and not variable.is_choice
    }
    try:
        # Only the engine's own answer reports impossible evidence and other faults of the case.
        subject.answer(goals)
        ground_case.evaluate(list(readouts.values()))
    except LimitError as error:
        notes.append(f"There are no probabilities, because {error.problems[0].cause}.")
        readouts = {}
    boxes, settings = [], _settings(model)
    blocked: list[Node] = []
    for variable in model.parents:
        box = Box(
            variable.name, measure=Measure.CHANCE, is_goal=subject.has_named_goals and variable in model.goals
        )
        if variable.is_choice:
            box = box._replace(shape=Shape.CHOICE)
        elif variable in certain:
            box = _certain(model, variable)
        elif (readout := readouts.get(variable)) and variable in quantities:
            box = _with_density(
                box, ground_case.run.posterior_of(readout), readout, attributes.get(variable.family)
            )
            blocked += [] if box.lines else [readout]
        elif readout:
            chances = ground_case.run.posterior_of(readout).report(readout, variable.type, 0)
            if chances is None:
                blocked.append(readout)
            else:
                shares = chances if isinstance(chances, dict) else {True: chances}
                bars, lines = fewer_bars([Bar(shown(value), p, figure(p)) for value, p in shares.items()])
                box = box._replace(bars=bars, lines=lines)
        if variable in model.findings:
            box = box._replace(
                is_given=True, tag="given" if model.findings[variable] is not None else "weighted"
            )
        if (value := model.findings.get(variable)) is not None:
            box = box._replace(bars=(), lines=[shown(value)])
        if variable.name in settings:
            box = box._replace(is_given=True, tag="set", bars=(), lines=[shown(settings[variable.name])])
        boxes.append(box)
    if blocked:
        inputs = [node.instance for node in cone(blocked) if isinstance(node, Input)]
        lacking = listed(str(instance) for instance in inputs if not subject.case.given(instance)[0])
        notes.append(f"Some probabilities wait for an input: give {lacking}.")
    return boxes


def _with_density(box: Box, posterior: Posterior, spread: Node, attribute: Attribute | None) -> Box:
    mean, sd = (column.value_at(0) for column in posterior.moments(spread))
    if not (isinstance(mean, int | float) and isinstance(sd, int | float)):
        state = posterior.state(spread)
        return box._replace(lines=["may have no value"] if state is None or not state.any() else [])
    words = spread_text(mean, sd, attribute.style if attribute else PLAIN)
    return box._replace(lines=[words], histogram=histogram(posterior, spread))


def _certain(model: GroundModel, variable: Variable) -> Box:
    """An input that chances depend on, or something concluded from such inputs."""
    subject = model.subject
    attribute = subject.knowledge.attributes[variable.family]
    is_given = any(str(instance) == variable.name for instance in subject.case.columns)
    lines = []
    if attribute.measure is Measure.CERTAIN and isinstance(variable.term, Node):
        value = model.ground_case.pin(variable.term).value
        lines = ["not known" if value is None else attribute.style.text(value)]
    tag = "given" if is_given else "input" if attribute.asking else str(attribute.measure)
    return Box(variable.name, measure=attribute.measure, tag=tag, lines=lines, is_given=is_given)
