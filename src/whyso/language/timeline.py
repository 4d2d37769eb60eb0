"""Which argument of each attribute is the step, and the rules as they read at any one step."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from whyso.language.dependencies import DependencyGraph, read_by
from whyso.language.errors import Error, ModelError
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    is_apply,
    variables_in,
    walk,
)
from whyso.language.model import Attribute, Knowledge, Measure, Origin, Rule, Table
from whyso.language.source import Span
from whyso.language.types import Number
from whyso.language.values import Instance

NOW = 987_654_321_500_000
"""Stands for the step of the slice that repeats. No table reaches it, and no message shows it."""
NEAR_NOW = re.compile(r"\b987654321\d{6}\b")
CLOCK = Instance("the step")
"""The input that holds the number of the step, for rules that compute with it."""
LONGEST_LAG = 1000
STEP_NAMES = ("t", "step", "time")


class Offset(NamedTuple):
    """An argument such as `T - 1`. Without a variable, it is a fixed step."""

    variable: str
    steps: int


def offset_of(argument: Expression) -> Offset | None:
    if isinstance(argument, Variable):
        return Offset(argument.name, 0)
    if isinstance(argument, Constant):
        return Offset("", argument.value) if type(argument.value) is int else None
    if is_apply(argument, "negative"):
        inner = offset_of(argument.operands[0])
        return Offset("", -inner.steps) if inner and not inner.variable else None
    if is_apply(argument, "+"):
        terms = list(filter(None, map(offset_of, argument.operands)))
        names = [term.variable for term in terms if term.variable]
        if len(terms) == len(argument.operands) and len(names) <= 1:
            return Offset("".join(names), sum(term.steps for term in terms))
    return None


class Statement(NamedTuple):
    """A rule, a table of chances or the conditions of a question, as far as time goes."""

    heads: Sequence[Atom]
    body: Sequence[Atom]


def _own_atom(attribute: Attribute) -> Atom:
    span = attribute.span
    return Atom(attribute.name, tuple(Variable(name, span) for name in attribute.parameters), span)


def _statements(attribute: Attribute) -> Iterator[Statement]:
    for table in attribute.tables:
        yield Statement([table.atom], atoms_in(*table.parents))
    for rule in (*attribute.rules, *attribute.defaults):
        yield Statement([each.atom for each in rule.conclusions], atoms_in(*read_by(rule)))
    if attribute.asking:
        yield Statement([_own_atom(attribute)], atoms_in(*attribute.asking.conditions))


class Timeline:
    """An attribute is *timed* if one of its arguments is the step. Any other is *static*."""

    def __init__(self, dependencies: DependencyGraph) -> None:
        self.dependencies = dependencies
        self.knowledge = dependencies.knowledge
        self._attributes = attributes = self.knowledge.attributes
        self.statements = {name: list(_statements(each)) for name, each in attributes.items()}
        self.places: dict[str, int] = {}
        """For each timed attribute, the position of its step."""
        self.variable = "T"
        """What the model calls the step."""
        self.lagged: set[str] = set()
        """The attributes whose earlier steps are read."""
        self._find_steps()

    def _find_steps(self) -> None:
        statements = [each for own in self.statements.values() for each in own]
        for heads, body in statements:
            for atom, place, lagged in _arguments(body):
                for head, own_place, own in _arguments(heads):
                    is_lag = own.variable == lagged.variable and own.steps > lagged.steps
                    if is_lag and self._varies(atom.name) and self._is_uncertain(head.name):
                        self.places.setdefault(head.name, own_place)
                        self.places.setdefault(atom.name, place)
                        self.variable = self.variable if self.lagged else own.variable
                        self.lagged.add(atom.name)
        self._spread(statements)
        # Repeated readings of something static have no lag, so the step is known by its name.
        for heads, _ in statements:
            for head, place, own in _arguments(heads):
                is_named = own.variable == self.variable or own.variable.casefold() in STEP_NAMES
                if is_named and self._varies(head.name):
                    self.places.setdefault(head.name, place)
        for heads, _ in () if self.places else statements:
            for head, place, own in _arguments(heads):
                if len(head.arguments) == 1 and self._attributes[head.name].measure is Measure.CHANCE:
                    self.places[head.name], self.variable = place, own.variable
        self._spread(statements)

    def _spread(self, statements: Sequence[Statement]) -> None:
        """An argument is the step wherever a statement's own step stands in it."""
        count = 0
        while count < (count := len(self.places)):
            for heads, body in statements:
                found = list(_arguments([*heads, *body]))
                own = variables_in(*heads)
                steps = {o.variable for atom, place, o in found if self.places.get(atom.name) == place}
                for atom, place, offset in found:
                    if offset.variable in steps and offset.variable in own and self._varies(atom.name):
                        self.places.setdefault(atom.name, place)

    def _is_uncertain(self, name: str) -> bool:
        """Whether a chance rests on it, or it on one. A factorial is recursive too, but is not about time."""
        related = (*self.dependencies.behind([name]), *self.dependencies.resting_on([name]))
        return any(self._attributes[each].measure is Measure.CHANCE for each in related)

    def _varies(self, name: str) -> bool:
        """A formula or a table of facts is no state: it is read at the number of the step."""
        own = self._attributes[name]
        if own.rules and not own.facts and any(rule.origin is not Origin.LET for rule in own.rules):
            return True
        return any(
            each.asking
            or each.measure is Measure.CHANCE
            or each.name in self.dependencies.recursive
            or not (each.concluded or each.facts)
            for each in map(self._attributes.__getitem__, self.dependencies.behind([name]))
            if each.parameters
        )

    def step_of(self, instance: Instance) -> int | None:
        place = self.places.get(instance.name)
        step = None if place is None else instance.arguments[place]
        return step if type(step) is int else None

    def moved(self, instance: Instance, steps: int) -> Instance:
        """An instance near `NOW`, so many steps later. Any other stays as it is."""
        step = self.step_of(instance)
        return instance if step is None or step < NOW // 2 else self.at(instance, step + steps)

    def at(self, instance: Instance, step: int) -> Instance:
        arguments = list(instance.arguments)
        arguments[self.places[instance.name]] = step
        return Instance(instance.name, tuple(arguments))

    def offsets(self, atoms: Iterable[Atom]) -> list[tuple[Atom, Offset | None]]:
        return [(a, offset_of(a.arguments[self.places[a.name]])) for a in atoms if a.name in self.places]

    def spell(self, text: str, step: int | None = None) -> str:
        """With the steps near `NOW` as numbers, or else as `T - 1`."""

        def spelt(match: re.Match[str]) -> str:
            lag = NOW - int(match[0])
            return str(step - lag) if step is not None else self.variable + f" - {lag}" * (lag > 0)

        return NEAR_NOW.sub(spelt, text)

    def spelt(self, error: Error, step: int | None = None) -> Error:
        return error.of(
            each._replace(cause=self.spell(each.cause, step), hint=self.spell(each.hint, step))
            for each in error.problems
        )

    def extent(self, names: Collection[str], goals: Iterable[Expression]) -> tuple[int, int]:
        """The first step of these attributes, and the first from which all steps are alike."""
        starts: list[int] = []
        named: list[int] = []
        lag = 0
        for name in names:
            attribute = self._attributes[name]
            if attribute.is_decision:
                hint = "give it as an input with ask, and compare the tracks of its options"
                raise ModelError(f"track cannot take the decision {name}", attribute.span, hint)
            if name in self.places:
                stated = [key[self.places[name]] for key in attribute.facts]
                named += [step for step in stated if type(step) is int]
            for heads, body in self.statements[name]:
                fixed = [o.steps for _, o in self.offsets(heads) if o and not o.variable]
                starts += fixed if attribute.measure is Measure.CHANCE else ()
                named += [o.steps for _, o in self.offsets([*heads, *body]) if o and not o.variable]
                lag = max(lag, self._lag(heads, body))
        for goal in goals:
            atoms = atoms_in(goal)
            named += [o.steps for _, o in self.offsets(atoms) if o and not o.variable]
            lag = max(lag, self.lag_of(goal))
        first = min([*starts, *(step for step in named if step >= 0)]) if starts else 0
        return first, max([first, *named]) + lag + 1

    def lag_of(self, expression: Expression) -> int:
        """How far back a goal or a requirement reads."""
        own = self._own_step(expression)
        return self._reach(own, atoms_in(expression)) if own else 0

    def reaches(self, expression: Expression, first: int, step: int) -> bool:
        """Whether a goal or a requirement at a step reads only steps from the first up to that one."""
        fixed = (each.steps for _, each in self.offsets(atoms_in(expression)) if each and not each.variable)
        return step - self.lag_of(expression) >= first and max(fixed, default=step) <= step

    def step_variable(self, expression: Expression) -> str:
        return (self._own_step(expression) or Offset("", 0)).variable

    def _own_step(self, expression: Expression) -> Offset | None:
        return next(
            (Offset(o.variable, 0) for _, o in self.offsets(atoms_in(expression)) if o and o.variable), None
        )

    def _lag(self, heads: Sequence[Atom], body: Sequence[Atom]) -> int:
        found = self.offsets(heads)
        for atom, own in found:
            if own is None or own != found[0][1] or len(found) < len(heads) or (own.variable and own.steps):
                hint = f"conclude {self.variable} itself or a whole number, and read {self.variable} - 1"
                raise ModelError("track cannot tell which step this is about", atom.span, hint)
        own = found[0][1] if found else None
        return self._reach(own, body) if own and own.variable else 0

    def _reach(self, own: Offset, atoms: Sequence[Atom]) -> int:
        lags = [0]
        for atom, offset in self.offsets(atoms):
            if offset is None or offset.variable not in ("", own.variable):
                hint = (
                    f"write the step as {own.variable} or {own.variable} - 1, and keep a running value"
                    f" for what needs all of the past; or use query"
                )
                raise ModelError(
                    "track needs each step to read a fixed number of steps back", atom.span, hint
                )
            lags.append(own.steps - offset.steps if offset.variable else 0)
            if lags[-1] < 0:
                raise reads_ahead(atom.span)
            if lags[-1] > LONGEST_LAG:
                cause = f"track reads at most {LONGEST_LAG:,} steps back"
                raise ModelError(cause, atom.span, "make the steps longer, or use query")
        return max(lags)

    def at_step(self, expression: Expression, step: int) -> Expression:
        """A goal or a requirement, as it reads at one step."""
        own = self._own_step(expression)
        return self._rewritten(expression, own, step) if own else expression

    def repeating(self, names: Collection[str]) -> Knowledge:
        """The knowledge in which the statements of these attributes about any step are about `NOW`."""
        attributes = dict(self._attributes)
        for name in self.places.keys() & names:
            attributes[name] = self._repeating(attributes[name])
        whole = Number(whole=True)
        clock = Attribute(
            CLOCK.name, (), (), whole, Measure.CERTAIN, _anywhere(attributes), None, {}, {}, {}, (), (), ()
        )
        return self.knowledge._replace(attributes={**attributes, CLOCK.name: clock})

    def _repeating(self, attribute: Attribute) -> Attribute:
        def rewritten(expression: Expression, head: Atom) -> Expression:
            own = self.offsets([head])[0][1]
            return self._rewritten(expression, own, NOW) if own and own.variable else expression

        def atom(part: Atom, head: Atom) -> Atom:
            return part._replace(arguments=tuple(_arguments_of(rewritten(part, head))))

        def rule(old: Rule) -> Rule:
            head = old.conclusions[0].atom
            conclusions = tuple(
                each._replace(
                    atom=atom(each.atom, head),
                    value=rewritten(each.value, head),
                    amount=each.amount and rewritten(each.amount, head),
                )
                for each in old.conclusions
            )
            condition = old.condition and rewritten(old.condition, head)
            discount = old.discount and rewritten(old.discount, head)
            return old._replace(condition=condition, conclusions=conclusions, discount=discount)

        def table(old: Table) -> Table:
            parents = tuple(atom(parent, old.atom) for parent in old.parents)
            return old._replace(atom=atom(old.atom, old.atom), parents=parents)

        head, asking, fuzziness = _own_atom(attribute), attribute.asking, attribute.fuzziness
        if asking:
            assumption = asking.assumption
            if assumption and assumption.condition:
                assumption = assumption._replace(condition=rewritten(assumption.condition, head))
            only_if = asking.only_if and rewritten(asking.only_if, head)
            asking = asking._replace(only_if=only_if, assumption=assumption)
        if fuzziness:
            terms = (
                term._replace(parameters=tuple(rewritten(each, head) for each in term.parameters))
                for term in fuzziness.terms
            )
            fuzziness = fuzziness._replace(terms=tuple(terms))
        return attribute._replace(
            rules=tuple(map(rule, attribute.rules)),
            defaults=tuple(map(rule, attribute.defaults)),
            tables=tuple(map(table, attribute.tables)),
            asking=asking,
            fuzziness=fuzziness,
        )

    def _rewritten(self, whole: Expression, own: Offset, step: int) -> Expression:
        """`own` is the argument that stands for `step`. As a number, `NOW` is read from the clock."""

        def argument(atom: Atom, place: int, part: Expression) -> Expression:
            offset = offset_of(part) if self.places.get(atom.name) == place else None
            is_own = offset and offset.variable == own.variable
            return Constant(step + offset.steps, part.span) if offset and is_own else visit(part)

        def visit(part: Expression) -> Expression:
            if not any(isinstance(each, Variable) and each.name == own.variable for each in walk(part)):
                return part
            if isinstance(part, Atom):
                return part._replace(
                    arguments=tuple(argument(part, *each) for each in enumerate(part.arguments))
                )
            if isinstance(part, Apply):
                return part._replace(operands=tuple(map(visit, part.operands)))
            if isinstance(part, Aggregate):
                return part._replace(terms=tuple(map(visit, part.terms)), condition=visit(part.condition))
            return Atom(CLOCK.name, (), part.span) if step == NOW else Constant(step, part.span)

        return visit(whole)


def reads_ahead(span: Span | None) -> ModelError:
    hint = "let each step depend only on itself and on earlier steps, or use query"
    return ModelError("track cannot follow a model in which this reads a later step", span, hint)


def _arguments(atoms: Iterable[Atom]) -> Iterator[tuple[Atom, int, Offset]]:
    """Each argument that is a variable, give or take a whole number."""
    for atom in atoms:
        for place, offset in enumerate(map(offset_of, atom.arguments)):
            if offset and offset.variable:
                yield atom, place, offset


def _arguments_of(atom: Expression) -> tuple[Expression, ...]:
    assert isinstance(atom, Atom)
    return atom.arguments


def _anywhere(attributes: dict[str, Attribute]) -> Span:
    return next(iter(attributes.values())).span
