"""What there is to plot of each fuzzy number: its terms, and what one case makes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from math import isfinite
from typing import NamedTuple

import numpy as np

from whyso.engine.runs import GroundCase
from whyso.ground.backward.goals import ground_goal
from whyso.ground.nodes import Node, Term, has_nodes, is_uncertain
from whyso.ground.tabling import run
from whyso.language.dependencies import read_by_terms
from whyso.language.errors import listed
from whyso.language.expressions import Apply, Atom, Constant, variables_in
from whyso.language.fuzzy import SHAPES
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, FuzzyTerm, Goal, Measure
from whyso.language.types import Number
from whyso.language.values import Instance
from whyso.measures.fuzzy import defuzzifiers, shapes
from whyso.measures.fuzzy.cells import STRAIGHT, cut
from whyso.measures.fuzzy.evaluation import Defuzzified, Weighted
from whyso.measures.fuzzy.shapes import Numbers
from whyso.measures.fuzzy.terms import ground_term
from whyso.pictures.axes import Scale, spanning
from whyso.pictures.subject import Subject
from whyso.pictures.sweeps import sweep

SAMPLES = 681


class Curve(NamedTuple):
    name: str
    degrees: Numbers
    at_value: float | None


class Membership(NamedTuple):
    name: str
    attribute: Attribute
    scale: Scale
    x: Numbers
    curves: Sequence[Curve]
    value: float | None
    is_given: bool
    merged: Numbers | None
    """The shape that is defuzzified."""
    proposals: Sequence[tuple[float, float]]
    """The value and the strength of each conclusion that goes into a weighted result."""


def is_fuzzy_number(attribute: Attribute) -> bool:
    return attribute.fuzziness is not None and isinstance(attribute.type, Number)


class Memberships:
    def __init__(self, subject: Subject) -> None:
        engine, goals = subject.engine, subject.goals.goals
        self.subject = subject
        self.notes: list[str] = []
        if subject.has_case and goals:
            # This reports the faults of the case.
            subject.answer(goals)
        self.ground_case = GroundCase(engine.program, goals, subject.case, engine.limits)
        self.ground_case.ground_evidence()
        for goal in goals if subject.has_case or subject.is_narrowed else ():
            ground_goal(self.ground_case.grounder, goal)

    def __iter__(self) -> Iterator[Membership]:
        """Inputs come first."""
        for attribute in sorted(filter(is_fuzzy_number, self.subject.attributes), key=lambda a: a.concluded):
            for instance in self._instances(attribute):
                found = self._membership(attribute, instance)
                if found.curves or found.proposals:
                    yield found

    def _instances(self, attribute: Attribute) -> list[Instance]:
        """With no arguments, an instance of a relation stands for them all."""
        met = self.ground_case.grounder.grounded_instances()
        own = [each for each in met if each.name == attribute.name and not has_nodes(each.arguments)]
        return own or [Instance(attribute.name)]

    def _membership(self, attribute: Attribute, instance: Instance) -> Membership:
        fuzziness, grounder = attribute.fuzziness, self.ground_case.grounder
        assert fuzziness is not None
        is_generic = len(instance.arguments) < len(attribute.parameters)
        name = f"{attribute.name}({', '.join(attribute.parameters)})" if is_generic else str(instance)
        result = None if is_generic or not self.subject.has_case else run(grounder.instance(*instance))
        value = self._number(result)
        is_given = bool(self.subject.case.given(instance)[0])
        step = None if is_given else _defuzzifying(result, attribute)
        shaped = {t.name: self._ground(instance, t, is_generic) for t in fuzziness.terms if t.shape}
        if waiting := [term for term, found in shaped.items() if found is None]:
            sources = listed(dict.fromkeys(atom.name for atom in read_by_terms(attribute))) or "its arguments"
            self.notes.append(f"Terms of {name} are left out ({listed(waiting)}): they depend on {sources}.")
        terms = {term: found for term, found in shaped.items() if found is not None}
        proposals = self._proposals(step) if isinstance(step, Weighted) else []
        marks = [*(x for x, _ in proposals), *([] if value is None else [value])]
        scale = scale_of(attribute, list(terms.values()), marks)
        x = _samples(scale, list(terms.values()))
        curves = [
            Curve(
                term,
                shapes.membership(found, x),
                None if value is None else float(shapes.membership(found, np.array([value]))[0]),
            )
            for term, found in terms.items()
        ]
        if not (attribute.concluded or attribute.parameters):
            curves += [self._formula(instance, term, x, value) for term in fuzziness.terms if not term.shape]
        merged = self._merged(step, x) if isinstance(step, Defuzzified) else None
        curves = [curve for curve in curves if np.isfinite(curve.degrees).any()]
        return Membership(name, attribute, scale, x, curves, value, is_given, merged, proposals)

    def _number(self, term: Term) -> float | None:
        if is_uncertain(term):
            return None
        value = self.ground_case.pin(term).value if isinstance(term, Node) else term
        return float(value) if isinstance(value, int | float) else None

    def _shaped(self, shape: str, parameters: Sequence[Term]) -> shapes.Term | None:
        numbers = list(map(self._number, parameters))
        if None in numbers or not SHAPES[shape].holds(*numbers):
            return None
        return shapes.Term(shape, tuple(np.array([number]) for number in numbers))

    def _ground(self, instance: Instance, term: FuzzyTerm, is_generic: bool) -> shapes.Term | None:
        if is_generic:
            if variables_in(*term.parameters):
                return None
            instance = instance._replace(
                arguments=("",) * len(self.subject.knowledge.attributes[instance.name].parameters)
            )
        return self._shaped(
            term.shape, run(ground_term(self.ground_case.grounder, instance, term)).parameters
        )

    def _formula(self, instance: Instance, term: FuzzyTerm, x: Numbers, value: float | None) -> Curve:
        test = Apply("is", (Atom(instance.name, (), term.span), Constant(term.name, term.span)), term.span)
        goal = Goal(f"{instance} is {term.name}", test)
        degrees, _ = sweep(self.subject, goal, {instance: np.append(x, x[0] if value is None else value)})
        return Curve(term.name, degrees[:-1], None if value is None or np.isnan(degrees[-1]) else degrees[-1])

    def _proposals(self, step: Weighted) -> list[tuple[float, float]]:
        numbers = list(map(self._number, step.children))
        strengths, values = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        return [
            (x, strength) for x, strength in zip(values, strengths, strict=True) if strength and x is not None
        ]

    def _merged(self, step: Defuzzified, x: Numbers) -> Numbers | None:
        output = step.detail
        operands = iter(step.children)
        strengths = list(map(self._number, islice(operands, len(output.activations))))
        if None in strengths:
            return None
        terms = [
            self._shaped(outline.shape, list(islice(operands, count))) for outline, count in output.terms
        ]
        activations = [
            defuzzifiers.Activation(term, np.array([strength]), implication)
            for strength, (place, implication) in zip(strengths, output.activations, strict=True)
            if (term := terms[place]) is not None
        ]
        return defuzzifiers.merged(activations, output.aggregation, x)


def _defuzzifying(result: Term, attribute: Attribute) -> Defuzzified | Weighted | None:
    """The step in which the attribute's own fuzzy rules make a number."""
    if not isinstance(result, Node) or attribute.by_measure is not Measure.FUZZY or not attribute.fuzziness:
        return None
    own = {rule.span for rule in attribute.rules} | {term.span for term in attribute.fuzziness.terms}
    for node in reachable([result], lambda node: node.below):
        if isinstance(node, Defuzzified | Weighted):
            site = node.detail.site if isinstance(node, Weighted) else node.detail.terms[0][0].site
            if site.span in own:
                return node
    return None


def stated_range(attribute: Attribute) -> Scale | None:
    declared, fuzziness = attribute.type, attribute.fuzziness
    low, high = (fuzziness and fuzziness.range) or (declared.low, declared.high)
    if low is None or high is None or not (isfinite(high - low) and low < high):
        return None
    return Scale(low, high, attribute.unit)


def scale_of(attribute: Attribute, terms: Sequence[shapes.Term], marks: Sequence[float]) -> Scale:
    """The stated range, or else where the terms rise and fall. It is widened to hold the marks."""
    scale = stated_range(attribute)
    if scale and all(scale.low <= mark <= scale.high for mark in marks):
        return scale
    ends = list(scale[:2]) if scale else [end for term in terms for end in _extent(term)]
    if scale is None and ends:
        margin = (max(ends) - min(ends)) / 10
        ends = [min(ends) - margin, max(ends) + margin]
    found = spanning([*ends, *marks], attribute.unit)
    low, high = attribute.type.low, attribute.type.high
    found = found._replace(low=low) if low is not None and found.low < low < found.high else found
    return found._replace(high=high) if high is not None and found.low < high < found.high else found


def _corners(terms: Sequence[shapes.Term], low: float, high: float) -> Numbers:
    upright = [shapes.Term(shape, tuple(p[:, None] for p in given)) for shape, given in terms]
    return cut(upright, low, high).ravel()


def _extent(term: shapes.Term) -> list[float]:
    corners = _corners([term], -1e300, 1e300)
    corners = corners[np.abs(corners) < 1e300]
    if term.shape not in STRAIGHT:
        degrees = shapes.membership(term, corners)
        corners = corners[(degrees > 0.001) & (degrees < 0.999)]
    return [float(corners.min()), float(corners.max())] if len(corners) else []


def _samples(scale: Scale, terms: Sequence[shapes.Term]) -> Numbers:
    """Points just beside each corner keep vertical sides vertical, and narrow terms in sight."""
    corners = _corners(terms, scale.low, scale.high) if terms else np.zeros(0)
    beside = (scale.high - scale.low) * 1e-9
    x = np.concatenate(
        [np.linspace(scale.low, scale.high, SAMPLES), corners - beside, corners, corners + beside]
    )
    return np.unique(np.clip(x, scale.low, scale.high))
