"""Static analysis for the network: strata, monotone recursions, join keys, and where inputs stay open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from whyso.ground.join_order import Body, Do, JoinStep, Listing, Listings, Scope, assigned_variables
from whyso.ground.program import Clause, Program
from whyso.language.builtins import BUILTINS
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    is_apply,
    parts,
    variables_in,
    walk,
)
from whyso.language.model import Attribute, Measure
from whyso.language.types import YES_NO

# Heights within a recursion lie between the orders of two groups.
GROUP_SPAN = 1 << 40
# To file rows by a value costs about as much as testing them for this many rules.
MANY_RULES = 4


class Equation(NamedTuple):
    """A test that picks, from the rows that a step lists, those for one value that is known beforehand."""

    of_row: Expression
    sought: Expression
    ignores_case: bool


def is_entered(attribute: Attribute) -> bool:
    """Whether what is told of it goes into the case. Otherwise it is a fact."""
    return bool(attribute.asking) or attribute.measure is not Measure.CERTAIN


def is_followable(attribute: Attribute) -> bool:
    asking = attribute.asking
    is_weighed = attribute.by_measure or attribute.in_factor or attribute.fuzziness or attribute.is_decision
    is_mixed_list = asking and asking.is_list and (attribute.concluded or attribute.facts)
    is_special = attribute.predicate or attribute.forced or is_mixed_list
    return attribute.measure is Measure.CERTAIN and not (is_weighed or is_special)


class Analysis:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._attributes = program.knowledge.attributes
        self._dependencies = program.dependencies
        self._monotone: dict[int, bool] = {}
        self._hiding: dict[int, bool] = {}

    def order(self, name: str) -> int:
        return self._dependencies.group_of[name] * GROUP_SPAN

    @property
    def top(self) -> int:
        """The order of a goal."""
        return len(self._dependencies.groups) * GROUP_SPAN

    def group(self, name: str) -> Collection[str]:
        """The attributes of its recursion, if it is in one."""
        return self._dependencies.recursive.get(name, ())

    def is_monotone(self, name: str) -> bool:
        """Whether it is in a recursion in which no answer can take another back."""
        if not (group := self.group(name)):
            return False
        if (number := self._dependencies.group_of[name]) not in self._monotone:
            self._monotone[number] = all(self._only_adds(each, set(group)) for each in group)
        return self._monotone[number]

    def _only_adds(self, name: str, group: Container[str]) -> bool:
        attribute = self._attributes[name]
        if attribute.defaults or attribute.asking or name in self._program.look_ups.fallible:
            return False
        definition = self._program.definition(name)
        return all(
            clause.rule is not None
            and not clause.rule.overrides
            and (clause.value is True or not definition.is_condition)
            and all(self._affirms(each, group) for each in clause.conditions)
            and all(self._needs(each, group) for each in clause.wanted)
            for clause in definition.clauses
            if clause.is_recursive
        )

    def _affirms(self, condition: Expression, group: Container[str]) -> bool:
        if is_apply(condition, "and", "or"):
            return all(self._affirms(part, group) for part in condition.operands)
        is_comparison = isinstance(condition, Apply) and (
            condition.operator == "between"
            or (condition.operator in BUILTINS and BUILTINS[condition.operator].is_comparison)
        )
        if isinstance(condition, Atom) or is_comparison:
            return all(self._needs(part, group) for part in parts(condition))
        if is_apply(condition, "in"):
            return self._needs(condition.operands[0], group) and not mentions(condition.operands[1:], group)
        return not mentions([condition], group)

    def _needs(self, expression: Expression, group: Container[str]) -> bool:
        """Whether it has no value unless each of the group's atoms in it has one."""
        if not mentions([expression], group):
            return True
        if isinstance(expression, Atom):
            attribute = self._attributes[expression.name]
            is_strict = attribute.type is not YES_NO
        else:
            function = (
                isinstance(expression, Apply) and expression.operator in BUILTINS and expression.operator
            )
            is_strict = bool(
                function and BUILTINS[function].is_strict and not BUILTINS[function].is_comparison
            )
        return is_strict and all(self._needs(part, group) for part in parts(expression))

    def common_start(self, rows: Sequence[Clause], bound: Iterable[str]) -> int:
        """How many steps find the arguments of the conclusion, if they are the same steps in every row."""
        starts, names = set(), frozenset(bound)
        for row in rows:
            body, steps = row.body(names), []
            while not body.bound.issuperset(variables_in(*row.head)):
                step = body.step
                if step.do not in (Do.MATCH, Do.LOOK_UP, Do.RANGE) or not step.expressions:
                    return 0
                steps.append((step.do, step.variable, frozenset(each.span.text for each in step.expressions)))
                body = step.then[0]
            starts.add((row.atom.span.text, *steps))
        return len(starts.pop()) - 1 if len(starts) == 1 else 0

    def equations(self, body: Body, step: JoinStep, group: Container[str]) -> list[Equation]:
        """The equations by which the step's rows can be indexed, which makes `owner(X) = P` a hash join."""
        after, scope = step.then[0], body.scope
        listed = after.bound - body.bound

        def fits(of_row: Expression, sought: Expression) -> bool:
            names = set(variables_in(of_row))
            is_own = bool(names) and names <= listed and not any(map(_has_subquery, walk(of_row)))
            is_shared = isinstance(of_row, Atom) and self._rules_reading[of_row.name] >= MANY_RULES
            return is_own and body.supplies(sought) and (bool(scope.needs(sought)) or is_shared)

        if mentions(step.expressions, group):
            return []
        return [
            Equation(of_row, sought, test.operator != "=")
            for test in after.conditions
            if is_apply(test, "=", "same_text") and not mentions([test], group)
            for of_row, sought in (test.operands, test.operands[::-1])
            if fits(of_row, sought)
        ]

    def form(self, expression: Expression, places: dict[str, int], scope: Scope) -> Any:
        """A key that is equal for expressions that compute the same of a row, so they share an index."""
        if isinstance(expression, Variable):
            return places[expression.name]
        if isinstance(expression, Constant):
            return type(expression.value), expression.value
        inside = tuple([self.form(part, places, scope) for part in parts(expression)])
        if isinstance(expression, Atom):
            return expression.name, self._program.look_ups.must_exist(expression, scope), inside
        assert isinstance(expression, Apply)
        return expression.operator, inside

    @cached_property
    def _rules_reading(self) -> Counter[str]:
        return Counter(name for clause in self._clauses() for name in {atom.name for atom in clause.atoms})

    def _clauses(self) -> Iterator[Clause]:
        for name, attribute in self._attributes.items():
            yield from self._program.definition(name).clauses if is_followable(attribute) else ()

    def lists_failures(self, body: Body, atoms: Sequence[Atom]) -> bool:
        """Whether a range over these atoms must include the instances whose rules fail only on an input.

        A query grounds with its inputs open, so it lists them, and `hold(Id) = no` then holds of them.
        They can be left out where the body gives no solution for an instance that does not hold.
        """
        if not mentions(atoms, self._may_fail):
            return False
        if not all(self._fails_for_good(atom.name) for atom in atoms):
            return True
        absent = set(map(id, atoms))
        conditions, wanted = (
            [self._without(each, absent, body.scope) for each in expressions]
            for expressions in (body.conditions, body.wanted)
        )
        if wanted and not body.scope.closed:
            # Of a requirement, only the instances that fail matter.
            return wanted[0] is not True
        return not (False in conditions or None in conditions or None in wanted)

    def may_hide_cycle(self, name: str) -> bool:
        """Whether an input may cut a cycle that a query refuses, since it grounds with the input open."""
        if not (group := self.group(name)) or self.is_monotone(name):
            return False
        if (number := self._dependencies.group_of[name]) not in self._hiding:
            clauses = [c for each in group for c in self._program.definition(each).clauses if c.is_recursive]
            tests = [test for clause in clauses for test in clause.conditions]
            for part in walk(*(each for clause in clauses for each in clause.wanted)):
                tests += [part.condition] if isinstance(part, Aggregate) else []
                tests += part.operands[:-1:2] if is_apply(part, "if") else []
            self._hiding[number] = mentions(tests, self.input_dependent - set(group))
        return self._hiding[number]

    @cached_property
    def input_dependent(self) -> set[str]:
        """The inputs, and all that rests on them."""
        return self._dependencies.resting_on(name for name, each in self._attributes.items() if each.asking)

    @cached_property
    def joined_on_inputs(self) -> set[str]:
        """The monotone relations that rest on a join by the value of an input, such as `buyer(I) = C`."""
        joining = (clause.atom.name for clause in self._clauses() if self.joins_inputs(clause.conditions))
        definitions = map(self._program.definition, self._dependencies.resting_on(joining))
        return {
            each.attribute.name
            for each in definitions
            if each.is_condition and each.is_monotone and not each.attribute.asking
        }

    def joins_inputs(self, conditions: Sequence[Expression]) -> bool:
        equations = [part for part in walk(*conditions) if is_apply(part, "=", "same_text")]
        return any(variables_in(each) and mentions([each], self.input_dependent) for each in equations)

    @cached_property
    def _may_fail(self) -> set[str]:
        names = (
            clause.atom.name
            for clause in self._clauses()
            if mentions(clause.conditions, self.input_dependent)
        )
        return self._dependencies.resting_on(names)

    def _fails_for_good(self, name: str) -> bool:
        """Whether an instance that only failing rules name is either listed anyway, or does not hold."""
        attribute, clauses = self._attributes[name], self._affirming(name)
        if attribute.defaults:
            return not any(map(_makes_up_arguments, clauses))
        is_alone = len(clauses) + bool(attribute.asking) <= 1
        return (
            name in self._listed or is_alone or (not attribute.asking and self.common_start(clauses, ()) > 0)
        )

    @cached_property
    def _listed(self) -> Listings:
        """The attributes that hold of no one whom they do not list. A default lists all who are named."""
        listed = Listings(self._program.closed.rates)
        listed |= self._program.closed
        for name in self._dependencies.order:
            attribute = self._attributes[name]
            if name not in listed and is_followable(attribute) and not (attribute.asking or attribute.starts):
                listed[name] = Listing.RULES
                if not (
                    attribute.defaults or all(c.lists_its_instances(listed) for c in self._affirming(name))
                ):
                    del listed[name]
        return listed

    def _affirming(self, name: str) -> list[Clause]:
        return [clause for clause in self._program.definition(name).clauses if not clause.is_denial]

    def _without(self, expression: Expression, absent: Container[int], scope: Scope) -> object:
        """Yes, no or None, if that is what the expression comes to where these atoms do not hold."""
        if isinstance(expression, Atom) and id(expression) in absent:
            return self._attributes[expression.name].type.when_unstated
        if isinstance(expression, Aggregate):
            return ...
        if is_apply(expression, "in", "between"):
            expression = scope.in_core(expression)
        operands = [self._without(part, absent, scope) for part in parts(expression)]
        if isinstance(expression, Atom) and None in operands:
            return self._attributes[expression.name].type.when_unstated
        if not isinstance(expression, Apply):
            return ...
        operator, truths = expression.operator, [each or False for each in operands]
        if operator in ("and", "or"):
            decisive = operator == "or"
            return decisive if decisive in truths else ... if ... in truths else not decisive
        if operator == "not":
            return ... if truths[0] is ... else not truths[0]
        if None in operands and operator == "known":
            return False
        if None in operands and operator in BUILTINS and BUILTINS[operator].is_strict:
            return BUILTINS[operator](None)
        return ...


def _makes_up_arguments(clause: Clause) -> bool:
    """Whether it may conclude something of a value that no relation names, as with `C = buyer(I)`."""
    named = variables_in(*(a for c in clause.conditions if isinstance(c, Atom) for a in c.arguments))
    assigned = assigned_variables(clause.conditions)
    return any(name in assigned and name not in named for name in variables_in(*clause.head))


def reads_tables(*expressions: Expression) -> bool:
    return any(isinstance(part, Atom) or _has_subquery(part) for part in walk(*expressions))


def mentions(expressions: Sequence[Expression], names: Container[str]) -> bool:
    return any(atom.name in names for atom in atoms_in(*expressions))


def _has_subquery(expression: Expression) -> bool:
    return isinstance(expression, Aggregate) or is_apply(expression, "not")
