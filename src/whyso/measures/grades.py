"""Conditions under the two measures that give each one a number: certainty factors and fuzzy degrees."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from itertools import product

from whyso.ground.backward.grounder import Grounder
from whyso.ground.graph import Graph
from whyso.ground.join_order import Scope
from whyso.ground.nodes import (
    And,
    Gate,
    Measured,
    Node,
    Not,
    Or,
    Term,
    Terms,
    is_call,
    is_condition,
    is_uncertain,
)
from whyso.language.model import Attribute, Measure
from whyso.language.types import YES_NO, Type, Value
from whyso.language.values import values_in_order
from whyso.measures.calculus import Firing


class Graded(Measured):
    """A number for each value, or one number if it is a condition."""

    __slots__ = ("origin",)

    def __init__(self, children: Terms, measure: Measure, values: Terms, origin: Hashable) -> None:
        super().__init__(children, measure, values)
        self.origin = origin
        """Keeps two attributes with equal numbers distinct, or the graph would fold `a and b` to `a`."""

    @property
    def details(self) -> tuple[Hashable, ...]:
        return self.measure, self.values, self.origin


def graded(graph: Graph, measure: Measure, origin: Hashable, grades: Term | Mapping[Term, Term]) -> Node:
    if isinstance(grades, Mapping):
        return graph.node(Graded, tuple(grades.values()), measure, tuple(grades), origin)
    return graph.node(Graded, (grades,), measure, (), origin)


def by_value(firings: Sequence[Firing], attribute: Attribute) -> dict[Term, list[Firing]]:
    """A firing whose value is not decided may turn out to be about any of them."""
    groups: dict[Term, list[Firing]] = {}
    for firing in firings:
        is_about_all = isinstance(firing.value, Node) and attribute.type.values
        for value in attribute.type.values if is_about_all else (firing.value,):
            groups.setdefault(value, []).append(firing)
    return groups


class Grading(ABC):
    """Turns a condition into the term of its number. A subclass gives the algebra."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @abstractmethod
    def of_certain(self, condition: Term) -> Term: ...

    @abstractmethod
    def all_of(self, grades: Sequence[Term]) -> Term: ...

    @abstractmethod
    def any_of(self, grades: Sequence[Term]) -> Term: ...

    @abstractmethod
    def negation(self, grade: Term) -> Term: ...

    def settled(self, term: Term, otherwise: Value = 0) -> Term:
        """What to make of a term that waits for an unknown input."""
        return term

    def grade(self, term: Term) -> Term:
        if not (isinstance(term, Node) and is_uncertain(term)):
            return self.of_certain(self.graph.truth(term))
        if isinstance(term, Measured):
            # A term has a degree even in a certainty rule, and unlike a certainty that may be unknown.
            return self.settled(term.children[0]) if term.measure is Measure.FUZZY else term.children[0]
        if isinstance(term, Gate):
            return (self.all_of if isinstance(term, And) else self.any_of)(self.parts(term, type(term)))
        if isinstance(term, Not):
            return self.negation(self.grade(term.children[0]))
        if is_call(term, "!="):
            return self.negation(self.grade(self.graph.apply("=", term.children)))
        return self._best(self._results(term))

    def parts(self, term: Term, gate: type[And | Or]) -> list[Term]:
        """The grades of what the gate joins."""
        joined = term.children if isinstance(term, gate) else (term,)
        return [self.grade(part) for part in joined]

    def _best(self, results: Sequence[tuple[Term, Term]]) -> Term:
        """The highest grade among the values for which a comparison holds, or 0 if there are none."""
        graph = self.graph
        possible = [(holds, grade) for holds, grade in results if holds is not False]
        if len(possible) == 1 and possible[0][0] is True:
            return possible[0][1]
        counted = [graph.when(self.settled(holds, False), grade) for holds, grade in possible]
        return graph.apply("sum_of", (graph.apply("max_of", tuple(counted)),))

    def _results(self, node: Node) -> list[tuple[Term, Term]]:
        """The node's result for each combination of its operands' values, with the grade of that."""
        each = [self._values(child) for child in node.children]
        return [
            (
                self.graph.rebuild(node, tuple([value for value, _ in chosen])),
                self.all_of([grade for _, grade in chosen if grade is not None]),
            )
            for chosen in product(*each)
        ]

    def _values(self, term: Term) -> Sequence[tuple[Term, Term]]:
        if not (isinstance(term, Node) and is_uncertain(term)):
            return [(term, None)]
        if isinstance(term, Measured) and len(term.children) == len(term.values):
            return list(zip(term.values, term.children, strict=True))
        if isinstance(term, Measured) or is_condition(term):
            return [(True, grade := self.grade(term)), (False, self.negation(grade))]
        return self._results(term)

    def of_goal(self, grounder: Grounder, term: Term, declared: Type, scope: Scope) -> dict[Term, Term]:
        """The grade of each value of a goal, or under None that of a condition."""
        if declared is YES_NO:
            return {None: self.grade(term)}
        grades: dict[Term, Term]
        if isinstance(term, Measured):
            grades = dict(zip(term.values, term.children, strict=True))
        else:
            grades = {value: self.grade(holds) for value, holds in grounder.settle.alternatives(term, scope)}
        values = values_in_order(declared, [value for value in grades if isinstance(value, Value)])
        return {value: grades.get(value, 0) for value in (*values, *grades)}
