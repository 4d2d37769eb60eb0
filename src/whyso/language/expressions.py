"""Conditions and expressions. A condition is an expression whose value is yes or no."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, TypeGuard

from whyso.language.source import Span
from whyso.language.types import ANY, Type, Value


class Constant(NamedTuple):
    value: Value
    span: Span


class Variable(NamedTuple):
    """Each `_` is a variable of its own, named `_` and a number."""

    name: str
    span: Span

    @property
    def anonymous(self) -> bool:
        return self.name.startswith("_")


class Atom(NamedTuple):
    """An attribute with its arguments. Until names are checked, so is any bare word or call."""

    name: str
    arguments: tuple[Expression, ...]
    span: Span


class Apply(NamedTuple):
    """An operator or a function with its operands.

    Logic: `and`, `or` (two or more operands), `not`, `known`, and `answered`, which is `known` of an input
    that has a measure: whether the case gives it.
    Comparisons: `=`, `!=`, `<`, `<=`, `>`, `>=`, `in` (x, members...), `between` (x, low, high),
    and `same_text`, which is `=` without regard to case.
    Arithmetic: `+` (two or more operands; what is subtracted is wrapped in `negative`), `negative`,
    `*`, `/`, `mod`, `^`, `rank` (x, the values of its ordered type...), and the functions by their names.
    `gap` is the error for a case that a table does not cover, with an `entry` (name, x) for each column.
    `if` (condition, x, condition, x..., otherwise) is the x of the first condition that holds.
    Lists and records: `[]` (items...), `{}` (name, x, name, x...), `.` (record, name), `in list` (x, list,
    and yes if letter case counts), and `no value`, which has no operands.
    `when` (condition, x) has no value where the condition is no.
    `python` (the caller's function as a constant, its arguments...).
    Readouts: `probability` (condition) and `expected` (x), each perhaps with what is given; `quantile`
    (x, level); `certainty`, `degree`, `belief`, `plausibility`, `pignistic`, and `conflict` among the sources
    behind a condition or attribute.

    Fuzzy: `is` (atom, term, hedges...), with names as constants and hedges in reading order; the term `any`
    holds fully. `concluded` (an `is`) has the strength that the rules give that term, whatever value results.
    The checks turn an `is` beside chances into `is_at_random`.

    Only as the value of a conclusion: `term` (term, hedges...), or a set that is given a mass, `any_of` or
    `none_of` (values...); or one of `DISTRIBUTIONS` (its parameters...).
    """

    operator: str
    operands: tuple[Expression, ...]
    span: Span
    type: Type = ANY
    """Of the result. The checks fill it in."""


class Aggregate(NamedTuple):
    """`count`, `sum`, `min`, `max`, `mean`, `list` or `first` of `(terms where condition)`.

    `count` may have several terms. Those of `list` and `first` are the item, and then the keys after `by`.
    """

    function: str
    terms: tuple[Expression, ...]
    condition: Expression
    span: Span
    type: Type = ANY
    """Of the result. The checks fill it in."""
    descending: frozenset[int] = frozenset()
    """The places among the terms of the keys that sort from high to low."""


Expression: TypeAlias = Constant | Variable | Atom | Apply | Aggregate

BINDERS = ("=", "in", "between", "in list")
"""The tests that can also give a variable its values."""
SORTED = ("list", "first")
WALKED = "_list for"
"""Starts the name of the variable that the checks add to hold a list while an aggregate walks it."""
BEST = "the best for"
"""The operator of a decision. Its operand is the expected payoff."""
GIVEN = "given"
"""The operator of `a given b` inside a call. Only drafts have it."""
READOUTS = {
    **dict.fromkeys(("probability", "expected", "quantile"), "chance"),
    "certainty": "certainty",
    "degree": "fuzzy",
    **dict.fromkeys(("belief", "plausibility", "pignistic", "conflict"), "mass"),
}
"""Each readout, and the measure that it turns into a plain number."""
DISTRIBUTIONS = frozenset(
    "normal lognormal uniform triangular exponential weibull gamma beta poisson binomial".split()  # noqa: SIM905
)
"""The names in `language.distributions`, which only a model that uses one imports."""


def is_apply(expression: Expression, *operators: str) -> TypeGuard[Apply]:
    return isinstance(expression, Apply) and expression.operator in operators


def is_bare(expression: Expression) -> TypeGuard[Atom]:
    """Whether it is an attribute without arguments."""
    return type(expression) is Atom and not expression.arguments


def parts(expression: Expression) -> tuple[Expression, ...]:
    if isinstance(expression, Atom):
        return expression.arguments
    if isinstance(expression, Apply):
        return expression.operands
    if isinstance(expression, Aggregate):
        return (*expression.terms, expression.condition)
    return ()


def branches(conditional: Apply) -> tuple[Expression, ...]:
    """The values that an `if` chooses from."""
    return (*conditional.operands[1::2], conditional.operands[-1])


def arms(conditional: Apply) -> list[tuple[Expression | None, Expression]]:
    """Each condition of an `if` with its value. The last value has no condition."""
    return list(zip((*conditional.operands[:-1:2], None), branches(conditional), strict=True))


def walk(*expressions: Expression) -> Iterator[Expression]:
    """The expressions and everything inside them, in reading order."""
    stack = list(expressions[::-1])
    while stack:
        expression = stack.pop()
        yield expression
        stack += parts(expression)[::-1]


def atoms_in(*expressions: Expression) -> list[Atom]:
    """In reading order. Most expressions are so small that starting a `walk` would double the cost."""
    found, stack = [], list(expressions[::-1])
    while stack:
        if type(part := stack.pop()) is Atom:
            found.append(part)
            stack += part.arguments[::-1]
        else:
            stack += parts(part)[::-1]
    return found


def variables_in(*expressions: Expression) -> list[str]:
    """The names of the variables, each once, in reading order."""
    return list({part.name: None for part in walk(*expressions) if type(part) is Variable})


def exposed_variables(expression: Expression, negated: bool = False) -> Iterator[str]:
    """The variables that are not local to an aggregate or, like `_`, to a negation."""
    if isinstance(expression, Variable):
        if not (negated and expression.anonymous):
            yield expression.name
    elif not isinstance(expression, Aggregate):
        negated = negated or (isinstance(expression, Apply) and expression.operator == "not")
        for part in parts(expression):
            yield from exposed_variables(part, negated)


def is_walk(expression: Expression) -> bool:
    """Whether it is one of the steps that the checks write for `X in list` inside an aggregate."""
    return any(name.startswith(WALKED) for name in exposed_variables(expression))


def conjuncts(condition: Expression | None) -> list[Expression]:
    if condition is None:
        return []
    if isinstance(condition, Apply) and condition.operator == "and":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition]
