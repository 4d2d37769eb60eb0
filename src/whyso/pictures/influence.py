"""A model with decisions as an influence diagram (Howard and Matheson, 1981)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from whyso.engine.answers import Answer
from whyso.engine.engine import goals_for
from whyso.explain.phrases import amount_text
from whyso.language.checks.sequences import causes_in, deciding_rule, is_function
from whyso.language.dependencies import DependencyGraph, read_by
from whyso.language.errors import Error, LimitError, counted
from whyso.language.expressions import Aggregate, Atom, Expression, atoms_in, is_apply, parts
from whyso.language.graphs import components, reachable
from whyso.language.model import Attribute, Measure, written_payoff
from whyso.language.types import shown
from whyso.language.values import Instance
from whyso.pictures import svg
from whyso.pictures.diagram import ARROW, Box, Diagram, Link, Shape, Stroke, check_size
from whyso.pictures.graphs import Graph
from whyso.pictures.subject import Subject

KNOWING = Stroke("is known when deciding", svg.INK, "5 3", "normal")
MOST_OPTIONS = 6


def draw_influence(subject: Subject) -> Graph:
    attributes = {each.name: each for each in subject.attributes}
    decisions = [each for each in attributes.values() if each.is_decision]
    if not decisions:
        cause = "no decision bears on these goals" if subject.is_narrowed else "this model has no decision"
        raise Error(f"{cause}, so there is no influence diagram", hint="draw the kind network or rules")
    payoffs = {
        _label(payoff): payoff for payoff in (written_payoff(deciding_rule(each)) for each in decisions)
    }
    values = {*payoffs, *_terms(subject.knowledge.attributes, payoffs.values())}
    notes: list[str] = []
    boxes = {name: _box(subject, attribute, name in values, notes) for name, attribute in attributes.items()}
    causes = causes_in(DependencyGraph(subject.knowledge))
    loops = {name: group for group in components(attributes, causes) for name in group}
    arcs: dict[tuple[str, str], Stroke] = {}
    for name, attribute in attributes.items():
        for own, atom in _read_by(attribute):
            cause = atom.name
            # A sequence over steps is drawn as one step, after what it takes from the one before.
            if cause in loops[name] and _steps(atom) != _steps(own):
                cause = f"earlier {cause}"
                boxes[cause] = boxes[atom.name]._replace(name=cause)
            if cause in boxes and cause != name:
                arcs[cause, name] = KNOWING if attribute.is_decision else ARROW
    for label, payoff in payoffs.items():
        if label not in boxes:
            boxes[label] = Box(label, Shape.VALUE)
            arcs.update(((atom.name, label), ARROW) for atom in atoms_in(payoff) if atom.name in boxes)
    places = {name: place for place, name in enumerate(boxes)}
    links = [Link(places[start], places[end], stroke) for (start, end), stroke in arcs.items()]
    check_size(len(boxes), len(links), subject.engine.limits)
    page = subject.page(f"An influence diagram of {counted(len(decisions), 'decision')}.", notes)
    return Graph("influence", Diagram(page, list(boxes.values()), links, "LR"))


def _label(payoff: Expression) -> str:
    return payoff.name if isinstance(payoff, Atom) else " ".join(payoff.span.text.split())


def _steps(atom: Atom) -> set[str]:
    return {"".join(each.span.text.split()) for each in atom.arguments}


def _read_by(attribute: Attribute) -> Iterator[tuple[Atom, Atom]]:
    """Each atom that comes before the attribute, after the one of its own that it is read for."""
    for table in attribute.tables:
        yield from ((table.atom, parent) for parent in table.parents)
    for rule in (*attribute.rules, *attribute.defaults):
        read = rule.knowing if attribute.is_decision else read_by(rule)
        yield from ((rule.conclusions[0].atom, atom) for atom in atoms_in(*read))
    if attribute.asking:
        own = Atom(attribute.name, (), attribute.span)
        yield from ((own._replace(arguments=a.arguments), a) for a in atoms_in(*attribute.asking.conditions))


def _terms(attributes: Mapping[str, Attribute], payoffs: Iterable[Expression]) -> list[str]:
    """The amounts that the payoffs add up."""

    def added(expression: Expression) -> Iterator[str]:
        if isinstance(expression, Atom):
            attribute = attributes[expression.name]
            yield from [attribute.name] if attribute.rules and is_function(attribute) else ()
        elif isinstance(expression, Aggregate) and expression.function == "sum":
            yield from added(expression.terms[0])
        elif is_apply(expression, "+", "negative") or len(atoms_in(expression)) == 1:
            yield from (name for part in parts(expression) for name in added(part))

    def inside(name: str) -> list[str]:
        values = (each.value for rule in attributes[name].rules for each in rule.conclusions)
        return [term for value in values if not isinstance(value, Atom) for term in added(value)]

    return reachable((name for payoff in payoffs for name in added(payoff)), inside)


def _box(subject: Subject, attribute: Attribute, is_value: bool, notes: list[str]) -> Box:
    instance = Instance(attribute.name)
    name = attribute.name + "(…)" * bool(attribute.parameters)
    shape = Shape.CERTAIN if is_function(attribute) else Shape.CHANCE
    shape = Shape.DECISION if attribute.is_decision else Shape.VALUE if is_value else shape
    box = Box(name, shape, Measure.CHANCE if shape is Shape.CHANCE else Measure.CERTAIN)
    if subject.case.given(instance)[0]:
        value = subject.case.columns[instance].value_at(0)
        return box._replace(
            is_given=True, lines=["weighted" if value is None else attribute.style.text(value)]
        )
    if not attribute.is_decision or attribute.parameters:
        return box
    try:
        (answer,) = subject.engine.answer(goals_for(subject.knowledge, instance), subject.case).values()
    except LimitError as error:
        notes.append(f"There are no payoffs, because {error.problems[0].cause}.")
        return box
    return box._replace(lines=_options(answer))


def _options(answer: Answer) -> list[str]:
    payoffs = {option: p for option, p in (answer.payoffs or {}).items() if isinstance(p, int | float)}
    ranked = sorted(payoffs, key=payoffs.__getitem__, reverse=not answer.minimises)
    return [
        f"{shown(o)}: {amount_text(payoffs[o])}{' (best)' * (o == answer.value)}"
        for o in ranked[:MOST_OPTIONS]
    ]
