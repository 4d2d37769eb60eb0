"""The order in which a condition's parts are solved, which depends on the variables already bound."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from whyso.language.expressions import (
    BINDERS,
    READOUTS,
    WALKED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    conjuncts,
    exposed_variables,
    is_walk,
    parts,
    variables_in,
    walk,
)
from whyso.language.rewriting import in_core
from whyso.language.source import Span


class Listing(IntEnum):
    """What it takes to list the instances of an attribute. A condition starts from the lowest."""

    FACTS = auto()
    RULES = auto()
    LOOK_UP = auto()
    """Rules that range over the keys of a look-up. Called last, they cannot pass over a missing key."""


class Listings(dict[str, Listing]):
    """The attributes whose instances can be listed exactly."""

    def __init__(self, rates: Container[str] = ()) -> None:
        self.rates = rates
        """Those with `from` arguments. They hold at more keys than can be listed, and need no plain key."""


class Do(Enum):
    TEST = auto()
    ASSIGN = auto()
    MATCH = auto()  # Each answer of a relation.
    EACH = auto()  # Each member of a set or a range of whole numbers.
    LOOK_UP = auto()  # Each instance that has a value, for a part that is then solved as any other.
    BRANCH = auto()
    RANGE = auto()  # Each individual that some atoms could be about.
    FINISH = auto()


class JoinStep(NamedTuple):
    do: Do
    expressions: Sequence[Expression] = ()
    variable: str = ""
    then: Sequence[Body] = ()
    recurses: bool = False
    """It goes on to arguments that were computed, so the conditions before it must be known to hold."""


class Pattern(NamedTuple):
    """How the atom of a `MATCH` or a `LOOK_UP` meets the answers of its relation."""

    atom: Atom
    supplied: tuple[int, ...]
    """The places of the arguments that have a value beforehand."""
    free: list[tuple[int, str]]
    """The place and the name of each variable that an answer binds."""
    distinct: list[int]
    """The places that tell answers apart. Those that differ only where `_` stands lead to the same work."""
    keeps_term: bool
    """The answer's term is the atom's value, and is kept in the bindings under the atom's `id`."""


NOTHING_LEFT = JoinStep(Do.FINISH)


class Scope:
    """A rule, a goal or a subquery: whose variables these are, and which must have plain values."""

    in_amounts: Container[str] = ()
    recursive_atoms: Container[int] = ()
    generators: Container[int] = ()
    """By `id`, the look-ups for which a missing key is no error."""
    recursion_variables: Sequence[str] = ()
    recurses_in_conclusion = False
    counts_anonymous = False

    def __init__(
        self,
        owner: str | Callable[[], str],
        span: Span,
        expressions: Sequence[Expression],
        closed: Listings,
        outer: Iterable[str] = (),
    ) -> None:
        self._owner = owner
        self.span = span
        self.closed = closed
        self.variables = dict.fromkeys(outer)
        self.names: set[str] = set()
        self.concrete: set[str] = set()
        for expression in expressions:
            if type(expression) is Atom and not expression.arguments:
                self.names.add(expression.name)
            elif type(expression) is not Constant:
                self.variables.update(dict.fromkeys(exposed_variables(expression)))
                for name, arguments, _ in atoms_in(expression):
                    self.names.add(name)
                    if arguments and name not in closed.rates:
                        self.concrete.update([a.name for a in arguments if isinstance(a, Variable)])
        self._subqueries: dict[int, Body] = {}
        self._cores: dict[int, Apply] = {}

    @cached_property
    def owner(self) -> str:
        """What errors call it. That may take a line number, which is not looked up until it is needed."""
        return self._owner if isinstance(self._owner, str) else self._owner()

    def needs(self, expression: Expression) -> set[str]:
        return {name for name in variables_in(expression) if name in self.variables}

    def in_core(self, shorthand: Apply | Aggregate) -> Apply:
        """It is kept, since the subqueries inside it are known by their `id`."""
        if id(shorthand) not in self._cores:
            self._cores[id(shorthand)] = in_core(shorthand, self.variables)
        return self._cores[id(shorthand)]

    def subquery(self, expression: Aggregate | Apply) -> Body:
        """The inside of an aggregate or a negation."""
        if id(expression) not in self._subqueries:
            inside = parts(expression)
            bound = frozenset(self.needs(expression))
            scope = Scope(self.owner, self.span, inside, self.closed, bound)
            scope.recursive_atoms = self.recursive_atoms
            scope.counts_anonymous = isinstance(expression, Aggregate)
            self._subqueries[id(expression)] = Body(scope, conjuncts(inside[-1]), inside[:-1], bound)
        return self._subqueries[id(expression)]

    def recurses(self, expression: Expression) -> bool:
        return bool(self.recursive_atoms) and any(
            id(part) in self.recursive_atoms for part in walk(expression)
        )


class Body:
    """What is left to solve: conditions, and expressions whose variables must end up bound."""

    def __init__(
        self,
        scope: Scope,
        conditions: Sequence[Expression],
        wanted: Sequence[Expression],
        bound: frozenset[str],
    ) -> None:
        self.scope = scope
        self.conditions = conditions
        self.wanted = wanted
        self.bound = bound
        if not (conditions or scope.variables):
            self.step = NOTHING_LEFT

    @cached_property
    def step(self) -> JoinStep:
        scope = self.scope
        ready = [c for c in self.conditions if self._is_ready(c)] if scope.variables else self.conditions
        tests = [condition for condition in ready if not scope.recurses(condition)]
        if tests and len(ready) < len(self.conditions):
            tests = self._in_written_order(tests)
        if tests:
            return JoinStep(Do.TEST, tests, then=[self._after(tests)])
        options = [
            JoinStep(Do.TEST, [test], then=[self._after([test])], recurses=True)
            for test in ready
            if scope.recurses(test)
        ]
        for condition in self.conditions:
            if not self._is_ready(condition):
                options.extend(self._ways_to_bind(condition))
        for expression in self.wanted:
            options.extend(self._look_ups(expression))
        if options:
            return min(options, key=self._cost)
        return self._range() or JoinStep(Do.FINISH, recurses=scope.recurses_in_conclusion)

    @cached_property
    def pattern(self) -> Pattern:
        do, (atom,) = self.step.do, self.step.expressions
        assert isinstance(atom, Atom)
        supplied = tuple([place for place, each in enumerate(atom.arguments) if self.supplies(each)])
        unbound = [(place, each) for place, each in enumerate(atom.arguments) if place not in supplied]
        free = [(place, each.name) for place, each in unbound if isinstance(each, Variable)]
        merges = do is Do.MATCH and not self.scope.counts_anonymous
        distinct = [place for place, name in free if not (merges and name.startswith("_"))]
        return Pattern(atom, supplied, free, distinct, do is Do.LOOK_UP and len(free) == len(unbound))

    @cached_property
    def own_variables(self) -> list[str]:
        """Those that are not bound yet. Inside an aggregate, each binding of them is one member."""
        return [name for name in self.scope.variables if name not in self.bound]

    def sort_terms(self, aggregate: Aggregate) -> tuple[Expression, ...]:
        """Inside a `list` or a `first`: the item, and then the keys that put the members in order.

        A `list` breaks ties by its own variables, in the order in which its condition first has them.
        """
        found = {
            part.name: part
            for part in walk(aggregate.condition, *aggregate.terms)
            if isinstance(part, Variable) and part.name in self.own_variables
        }
        keys = [variable for name, variable in found.items() if not name.startswith(WALKED)]
        return (*aggregate.terms, *keys) if aggregate.function == "list" else aggregate.terms

    def supplies(self, argument: Expression) -> bool:
        """Whether it has a value here. Inside an aggregate or a negation it may have local variables."""
        if isinstance(argument, Variable):
            return argument.name in self.bound
        return self._is_ready(argument) and self.bound.issuperset(exposed_variables(argument))

    def _in_written_order(self, tests: list[Expression]) -> list[Expression]:
        """Questions follow the order of solving, so a test of attributes waits for a relation before it."""
        for place, condition in enumerate(self.conditions):
            ways = () if self._is_ready(condition) else self._ways_to_bind(condition)
            if any(way.do is Do.MATCH and not way.recurses for way in ways):
                earlier = set(map(id, self.conditions[:place]))
                return [test for test in tests if id(test) in earlier or not atoms_in(test)]
        return tests

    def _is_ready(self, expression: Expression) -> bool:
        return self.scope.needs(expression) <= self.bound

    def _is_free(self, expression: Expression) -> bool:
        return isinstance(expression, Variable) and expression.name not in self.bound

    def _after(self, solved: Sequence[Expression], binds: Iterable[str] = ()) -> Body:
        gone = set(map(id, solved))
        left = [condition for condition in self.conditions if id(condition) not in gone]
        return Body(self.scope, left, self.wanted, self.bound.union(binds))

    def _cost(self, step: JoinStep) -> tuple[bool, int, bool, int, bool]:
        first = step.expressions[0]
        if step.do is Do.BRANCH and all(
            isinstance(p, Atom) and p.name in self.scope.closed for p in parts(first)
        ):
            # A choice of relations lists a variable as one relation does, so it goes before any look-up.
            return step.recurses, Do.EACH.value, False, 1, False
        if step.do is Do.EACH and is_walk(first):
            # The items of a list are few beside the rows of a relation, which would each be tried on all.
            return step.recurses, Do.ASSIGN.value, False, 1, False
        if not isinstance(first, Atom):
            return step.recurses, step.do.value, False, 0, False
        given, listing = sum(map(self._is_ready, first.arguments)), self.scope.closed.get(first.name)
        return (
            step.recurses,
            step.do.value,
            listing is Listing.LOOK_UP,
            -given,
            given > 0 and listing is Listing.RULES,
        )

    def _ways_to_bind(self, condition: Expression) -> Iterator[JoinStep]:
        recurses = self.scope.recurses(condition)
        if isinstance(condition, Atom) and condition.name in self.scope.closed:
            if all(self._is_free(argument) or self._is_ready(argument) for argument in condition.arguments):
                after = self._after([condition], self._free_arguments(condition))
                yield JoinStep(Do.MATCH, [condition], then=[after], recurses=recurses)
        elif isinstance(condition, Apply) and condition.operator == "or":
            rest = self._after([condition]).conditions
            branches = [[*conjuncts(branch), *rest] for branch in condition.operands]
            bodies = [Body(self.scope, branch, self.wanted, self.bound) for branch in branches]
            yield JoinStep(Do.BRANCH, [condition], then=bodies)
        elif isinstance(condition, Apply) and condition.operator in BINDERS:
            operands = condition.operands
            for target, *others in (operands, operands[::-1]) if condition.operator == "=" else (operands,):
                if (
                    isinstance(target, Variable)
                    and self._is_free(target)
                    and all(map(self._is_ready, others))
                ):
                    after = self._after([condition], [target.name])
                    if condition.operator == "=":
                        yield JoinStep(Do.ASSIGN, others, target.name, [after], recurses)
                    else:
                        yield JoinStep(Do.EACH, [condition], target.name, [after], recurses)
        yield from self._look_ups(condition)

    def _look_ups(self, expression: Expression) -> Iterator[JoinStep]:
        """Only an atom without which the expression has no value can supply its variables."""
        if isinstance(expression, Atom) and expression.name in self.scope.closed:
            if free := self._free_arguments(expression):
                after = self._after([], free)
                yield JoinStep(
                    Do.LOOK_UP, [expression], then=[after], recurses=self.scope.recurses(expression)
                )
        if isinstance(expression, Atom) or (
            isinstance(expression, Apply) and expression.operator not in _LOOSE
        ):
            for part in parts(expression)[: 1 if _is_membership(expression) else None]:
                yield from self._look_ups(part)

    def _free_arguments(self, atom: Atom) -> list[str]:
        return [a.name for a in atom.arguments if isinstance(a, Variable) and a.name not in self.bound]

    def _range(self) -> JoinStep | None:
        expressions = [*self.conditions, *self.wanted]
        free = [name for name in variables_in(*expressions) if name in self.scope.variables]
        free = [name for name in free if name not in self.bound]
        if not free:
            return None
        atoms = atoms_in(*expressions)
        about = {name: [atom for atom in atoms if name in self._free_arguments(atom)] for name in free}
        assigned = assigned_variables(self.conditions)
        name = min(free, key=lambda name: (name in assigned, not about[name]))
        return JoinStep(Do.RANGE, about[name], name, [self._after([], [name])])


_LOOSE = frozenset(
    {
        "if",
        "and",
        "or",
        "not",
        "known",
        "answered",
        "concluded",
        "[]",
        "{}",
        *READOUTS.keys() - {"expected", "quantile"},
    }
)


def _is_membership(expression: Expression) -> bool:
    return isinstance(expression, Apply) and expression.operator == "in"


def place_of(variable: str, arguments: Sequence[Expression]) -> int:
    """That of the first argument which is the variable, or -1."""
    return next((p for p, a in enumerate(arguments) if isinstance(a, Variable) and a.name == variable), -1)


def assigned_variables(expressions: Sequence[Expression]) -> dict[str, Expression]:
    """Each N of an `N = expression`, with that expression."""
    return {
        target.name: source
        for part in walk(*expressions)
        if isinstance(part, Apply) and part.operator == "="
        for target, source in (part.operands, part.operands[::-1])
        if isinstance(target, Variable) and not isinstance(source, Variable | Constant)
    }
