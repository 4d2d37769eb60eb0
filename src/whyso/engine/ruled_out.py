"""Which instances of a goal may be explained although they came out no."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from whyso.ground.backward.goals import GroundGoal
from whyso.language.expressions import Atom
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Knowledge
from whyso.language.types import Compound, Value


def disclosable(goals: Iterable[GroundGoal], knowledge: Knowledge) -> Iterator[GroundGoal]:
    """One about someone in the facts may be private to that person, unless it has a `says no`."""
    attributes = knowledge.attributes
    on_file = {name for attribute in attributes.values() for name in _named_by_facts(attribute)}
    for goal in goals:
        expression = goal.goal.expression
        is_worded = isinstance(expression, Atom) and False in attributes[expression.name].says
        if is_worded or on_file.isdisjoint(goal.bindings.values()):
            yield goal


def _named_by_facts(attribute: Attribute) -> Iterator[Value | None]:
    """Their arguments, and whatever in their values could be someone's name or id."""
    yield from chain.from_iterable(attribute.facts)
    values: list[Value | None] = [fact.value for fact in attribute.facts.values()]
    for value in reachable(values, lambda each: each.items if isinstance(each, Compound) else ()):
        if isinstance(value, str) or (type(value) is int and attribute.parameters):
            yield value
