"""A rule base as its dependencies: from inputs, through rules, to conclusions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from whyso.graphical.dependencies import (
    Use,
    predicate_name,
    uses_in,
    uses_in_body,
    uses_of_rule,
)
from whyso.language.dependencies import read_by_terms
from whyso.language.errors import counted
from whyso.language.expressions import Apply, Atom, Constant, Expression
from whyso.language.model import Attribute, Conclusion, Measure, Origin, Rule
from whyso.language.terms import AGAINST, DIRECTIVES, LogicProgram
from whyso.language.types import shown
from whyso.pictures.diagram import (
    ARROW,
    GATE,
    NEGATION,
    OVERRIDE,
    TIE,
    Box,
    Diagram,
    Link,
    Shape,
    check_size,
)
from whyso.pictures.graphs import Graph
from whyso.pictures.outcomes import Outcomes
from whyso.pictures.subject import Subject
from whyso.pictures.svg import shortened

# More rules than this between the same attributes, as in a fuzzy controller, share one box.
MOST_ALIKE = 6
SHORT_LINE = 22
AMOUNTS = {
    Measure.CHANCE: "chance",
    Measure.CERTAINTY: "certainty",
    Measure.FUZZY: "weight",
    Measure.MASS: "mass",
}


class RuleBox(NamedTuple):
    """One rule, or several drawn as one."""

    box: Box
    reads: Sequence[Use]
    concludes: Sequence[Use]
    rules: Sequence[Rule] = ()


def draw_rules(subject: Subject) -> Graph:
    knowledge = subject.knowledge
    places = {name: place for place, name in enumerate(subject.names)}
    rules = {rule.number: rule for attribute in subject.attributes for rule in attribute.rules}
    steps = [_step(group) for group in _grouped(rule for rule in rules.values() if _has_box(rule))]
    if knowledge.logic:
        steps += [step for step in _clauses(knowledge.logic) if step.concludes[0].name in places]
    links = [link for attribute in subject.attributes for link in _direct_links(attribute, places)]
    step_of = {rule.number: len(places) + place for place, step in enumerate(steps) for rule in step.rules}
    for place, step in enumerate(steps, len(places)):
        links += [_reading(use, places[use.name], place) for use in step.reads]
        links += [_reading(use, place, places[use.name]) for use in step.concludes if use.name in places]
        beaten = (step_of.get(number, place) for rule in step.rules for number in rule.overrides)
        links += [Link(place, other, OVERRIDE) for other in beaten if other != place]
    factors = [factor for factor in knowledge.factors if factor.atoms[0].name in places]
    for place, factor in enumerate(factors, len(places) + len(steps)):
        links += [Link(places[atom.name], place, TIE) for atom in factor.atoms]
    links = list(dict.fromkeys(links))
    check_size(len(places) + len(steps) + len(factors), len(links), subject.engine.limits)

    outcomes = Outcomes(subject, [rule for step in steps for rule in step.rules])
    boxes = [outcomes.shown_in(_attribute(subject, name), name) for name in places]
    boxes += [step.box._replace(is_idle=outcomes.all_fail(step.rules)) for step in steps]
    boxes += [Box(f"factor at line {factor.span.line}", Shape.FACTOR) for factor in factors]
    summary = (
        "What rests on what, from inputs to conclusions" + ", with the values in this case" * subject.has_case
    )
    return Graph("rules", Diagram(subject.page(f"{summary}.", outcomes.notes), boxes, links, "LR"))


def _has_box(rule: Rule) -> bool:
    """A definition or a table of chances is all there is to its attribute, so it needs no box of its own."""
    return rule.origin is Origin.RULE or (rule.origin is Origin.ROW and rule.measure is not Measure.CHANCE)


def _grouped(rules: Iterable[Rule]) -> Iterator[list[Rule]]:
    alike: dict[Hashable, list[Rule]] = {}
    for rule in rules:
        read = None if rule.origin is Origin.ROW else frozenset(use.name for use in uses_of_rule(rule))
        concluded = frozenset(conclusion.atom.name for conclusion in rule.conclusions)
        alike.setdefault((read, concluded, rule.measure), []).append(rule)
    for group in alike.values():
        if len(group) > MOST_ALIKE or group[0].origin is Origin.ROW:
            yield group
        else:
            yield from ([rule] for rule in group)


def _step(rules: Sequence[Rule]) -> RuleBox:
    first = rules[0]
    reads = [use for rule in rules for use in uses_of_rule(rule)]
    conclusions = [conclusion for rule in rules for conclusion in rule.conclusions]
    concludes = [
        Use(c.atom.name, isinstance(c.value, Constant) and c.value.value is False) for c in conclusions
    ]
    box = Box(first.name or f"line {first.span.line}", Shape.RULE, first.measure, tooltip=first.span.text)
    if first.origin is Origin.ROW:
        box = box._replace(name="table", lines=[counted(len(rules), "row")], tooltip=first.span.place)
        reads, concludes = ([use._replace(is_negated=False) for use in uses] for uses in (reads, concludes))
    elif len(rules) > 1:
        box = box._replace(
            name=counted(len(rules), "rule"), lines=[f"from line {first.span.line}"], tooltip=""
        )
    else:
        box = box._replace(lines=[line for c in conclusions[:4] for line in _conclusion(c, first.measure)])
        box = box._replace(lines=[*box.lines, "…"]) if len(conclusions) > 4 else box
    return RuleBox(box, reads, concludes, rules)


def _conclusion(conclusion: Conclusion, measure: Measure) -> list[str]:
    value, amount = conclusion.value, conclusion.amount
    is_truth = isinstance(value, Constant) and isinstance(value.value, bool)
    words = [] if is_truth else [_value(value)]
    if amount is not None:
        words.append(f"{AMOUNTS[measure]} {_written(amount)}")
    together = ", ".join(words)
    return [together] if 0 < len(together) <= SHORT_LINE else words


def _value(value: Expression) -> str:
    if not isinstance(value, Apply) or value.operator not in ("term", "any_of", "none_of"):
        return f"= {_written(value)}"
    first, *others = map(_written, value.operands)
    if value.operator == "term":
        return " ".join(["is", *others, first])
    sign = {"any_of": ("=", "in"), "none_of": ("≠", "not in")}[value.operator][bool(others)]
    return f"{sign} {{{', '.join([first, *others])}}}" if others else f"{sign} {first}"


def _written(expression: Expression) -> str:
    if isinstance(expression, Atom) and not expression.arguments:
        return expression.name
    return shortened(
        shown(expression.value) if isinstance(expression, Constant) else expression.span.text, 36
    )


def _clauses(logic: LogicProgram) -> Iterator[RuleBox]:
    for signature, clauses in logic.predicates.items():
        head = Use(predicate_name(signature, logic), signature[0].startswith(AGAINST))
        for clause, _ in clauses if signature not in DIRECTIVES else ():
            if clause.body != "true":
                measure = Measure.CHANCE if clause.chances else Measure.CERTAIN
                lines = ["by chance"] if clause.chances else []
                box = Box(
                    f"line {clause.span.line}", Shape.RULE, measure, "", lines, tooltip=clause.span.text
                )
                yield RuleBox(box, uses_in_body(clause.body, logic), [head])


def _reading(use: Use, start: int, end: int) -> Link:
    return Link(start, end, NEGATION if use.is_negated else ARROW, use.readout)


def _direct_links(attribute: Attribute, places: dict[str, int]) -> Iterator[Link]:
    end = places[attribute.name]
    for rule in (*attribute.rules, *attribute.defaults):
        for use in () if _has_box(rule) else uses_of_rule(rule):
            yield _reading(
                use._replace(is_negated=False) if rule.origin is Origin.ROW else use, places[use.name], end
            )
    for table in attribute.tables:
        yield from (Link(places[parent.name], end) for parent in table.parents)
    yield from (Link(places[atom.name], end, label="terms") for atom in read_by_terms(attribute))
    for condition in attribute.asking.conditions if attribute.asking else ():
        yield from (Link(places[use.name], end, GATE) for use in uses_in(condition))


def _attribute(subject: Subject, name: str) -> Box:
    is_goal = subject.has_named_goals and name in subject.sought
    attribute = subject.knowledge.attributes.get(name)
    if attribute is None:
        return Box(name, is_goal=is_goal)
    measure = attribute.by_measure or attribute.measure
    asking = attribute.asking if attribute.asking and not attribute.asking.implied else None
    tags = ["input"] if asking else [counted(len(attribute.facts), "fact")] if attribute.facts else []
    tags += [] if measure is Measure.CERTAIN else [str(measure)]
    lines = [f"default {_written(rule.conclusions[0].value)}" for rule in attribute.defaults[:1]]
    if attribute.parameters:
        name = f"{name}({', '.join(attribute.parameters)})"
    return Box(
        name, Shape.ATTRIBUTE, measure, ", ".join(tags), lines, (), asking.text if asking else "", is_goal
    )
