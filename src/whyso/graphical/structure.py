"""What the arcs alone say: d-separation, Markov blankets, and the number of free parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from whyso.engine.engine import Engine
from whyso.graphical.selection import Selection, every_instance
from whyso.graphical.variables import Variable, ground_model
from whyso.ground.nodes import Node
from whyso.language.errors import LimitError, ModelError, listed
from whyso.language.expressions import Apply, Constant, Expression
from whyso.language.graphs import reachable, shortest_path
from whyso.language.model import Goal, Knowledge, Measure, Origin
from whyso.language.types import YES_NO

Visit = tuple[Variable, bool]
"""A variable, and whether the trail came to it along an arc that points at it."""


class Separation(NamedTuple):
    """Two variables are separated when every path between them is blocked. Then they are independent."""

    separated: bool
    """Whether the two variables are d-separated."""
    path: tuple[str, ...]
    """A shortest open path, if there is one."""
    reason: str
    """Why, in a sentence."""

    def __str__(self) -> str:
        return self.reason

    def __bool__(self) -> bool:
        return self.separated

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {"separated": self.separated, "path": list(self.path), "reason": self.reason}


class Structure:
    """A factor counts as an observed child of the variables that it weighs."""

    def __init__(self, engine: Engine, names: Sequence[str]) -> None:
        self._selection = Selection(engine, tuple(dict.fromkeys(names)), {})
        self._ground([])

    def _ground(self, also: Sequence[Goal]) -> None:
        attributes = list(self._selection.knowledge.attributes.values())
        self._model, _, self._unlisted = ground_model(self._selection, attributes, also)
        self.parents = dict(self._model.parents)
        self._factors = [
            Variable(f"the factor at {factor.span.place}", None) for factor, _ in self._model.factors
        ]
        self.parents.update(zip(self._factors, (scope for _, scope in self._model.factors), strict=True))
        self.children: dict[Variable, list[Variable]] = {variable: [] for variable in self.parents}
        for child, parents in self.parents.items():
            for parent in parents:
                self.children[parent].append(child)

    def variable(self, name: str) -> Variable:
        found = self._model.variables_of.get(name, [])
        # One that is set, or that always has one value, is a variable without arcs.
        if len(found) != 1 or (isinstance(found[0].term, Node) and not found[0].family):
            hint = "name one chance attribute, with values for any arguments"
            raise ModelError(f"{name} is not a variable of the network", hint=hint)
        return found[0]

    def blanket(self, name: str) -> list[str]:
        """Its parents, its children and their other parents: given those, nothing else bears on it."""
        variable = self.variable(name)
        if variable.family and (self._unlisted or self._selection.knowledge.logic):
            self._ground_effects(variable)
            variable = self.variable(name)
        children = self.children[variable]
        around = [*self.parents[variable], *children, *(p for child in children for p in self.parents[child])]
        others = [
            other for other in dict.fromkeys(around) if other != variable and other not in self._factors
        ]
        return [f"the choice at {other.name}" if other.is_choice else other.name for other in others]

    def _ground_effects(self, variable: Variable) -> None:
        """Grounding goes from effects to causes, so it misses any child that nothing has asked for."""
        knowledge, dependencies = self._selection.knowledge, self._selection.dependencies
        names = dependencies.beside(variable.family)
        attributes = [attribute for attribute in knowledge.attributes.values() if attribute.name in names]
        try:
            self._ground([every_instance(a) for a in attributes if a.measure is Measure.CHANCE])
        except (ModelError, LimitError) as error:
            cause = f"not all that depends on {variable.name} can be listed: {error.problems[0].cause}"
            hint = "ask about d-separation instead, which needs only the variables that it names"
            raise ModelError(cause, error.problems[0].span, hint) from None

    def separation(self, one: str, other: str, knowing: Iterable[str]) -> Separation:
        """Shachter's Bayes ball, breadth first."""
        start, end = self.variable(one), self.variable(other)
        named = [self.variable(name) for name in knowing]
        if start == end or {start, end} & set(named):
            raise ModelError("the two variables must differ, and neither may be known", hint="name others")
        known = {*named, *self._factors, *self._model.findings}
        opened = set(reachable(known, self.parents.__getitem__))

        def onward(visit: Visit) -> Iterator[Visit]:
            variable, is_entered = visit
            if variable == end:
                yield end, True
                return
            if variable not in known:
                yield from ((child, True) for child in self.children[variable])
            if variable in opened if is_entered else variable not in known:
                yield from ((parent, False) for parent in self.parents[variable])

        given = f" given {listed(variable.name for variable in named)}" if named else ""
        if (end, True) not in reachable([(start, False)], onward):
            return Separation(
                True, (), f"{start.name} and {end.name} are independent{given}: every path is blocked"
            )
        trail = shortest_path((start, False), (end, True), onward)
        trail = trail[:-1] if trail[-2][0] == end else trail
        arrows = "".join(
            f" {'->' if is_entered else '<-'} {variable.name}" for variable, is_entered in trail[1:]
        )
        colliders = [v for (v, entered), (_, leaves) in pairwise(trail) if entered and not leaves]
        notes = "".join(
            self._why_open(collider, known) for collider in colliders if collider not in self._factors
        )
        verdict = f"{start.name} and {end.name} may depend on each other{given}"
        reason = f"{verdict}: {start.name}{arrows} is open{notes}"
        return Separation(False, tuple(variable.name for variable, _ in trail), reason)

    def _why_open(self, collider: Variable, known: set[Variable]) -> str:
        effect = next(v for v in reachable([collider], self.children.__getitem__) if v in known)
        cause = "it is known" if effect == collider else f"its effect {effect.name} is known"
        return f"; the arcs meet at {collider.name}, and {cause}"


def _constants_in(formula: Expression) -> int:
    """How many constants it has, apart from the arguments of its atoms."""
    return (
        sum(map(_constants_in, formula.operands))
        if isinstance(formula, Apply)
        else isinstance(formula, Constant)
    )


def free_parameters(knowledge: Knowledge) -> int:
    """The numbers that could be chosen independently. A rule with variables counts once."""
    attributes = knowledge.attributes.values()
    tables = [table.weights for attribute in attributes for table in attribute.tables]
    count = sum(weights.size // weights.shape[-1] * (weights.shape[-1] - 1) for weights in tables)
    count += sum(factor.weights.size - 1 for factor in knowledge.factors)
    rules = {rule.number: (rule, attribute) for attribute in attributes for rule in attribute.rules}
    for rule, attribute in rules.values():
        if rule.is_draw:
            count += _constants_in(rule.conclusions[0].value)
        elif rule.measure is Measure.CHANCE and rule.origin is not Origin.GAP:
            is_distribution = rule.origin is not Origin.RULE and attribute.type is not YES_NO
            count += len(rule.conclusions) - is_distribution
    predicates = knowledge.logic.predicates.values() if knowledge.logic else ()
    for clause in {id(clause): clause for clauses in predicates for clause, _ in clauses}.values():
        numbers = [chance for chance in clause.chances if isinstance(chance, int | float)]
        count += len(clause.chances) - (len(numbers) > 1 and abs(sum(numbers) - 1) < 1e-9)
    return count
