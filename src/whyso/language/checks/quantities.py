"""Chances that are numbers with a distribution, such as `chance lab: normal(5, 1)`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from whyso.language.checks.constants import constant
from whyso.language.checks.signatures import applied
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary
from whyso.language.draft import ChanceTable, DraftRule, Statement
from whyso.language.errors import ModelError, Undefined, listed, suggestion
from whyso.language.expressions import (
    DISTRIBUTIONS,
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    branches,
    is_apply,
    parts,
    walk,
)
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Conclusion, Origin
from whyso.language.types import NUMBER, YES_NO

if TYPE_CHECKING:
    from whyso.language.checks.resolver import Resolver


def with_distributions(statement: Statement, vocabulary: Vocabulary) -> Statement:
    """The parser takes `normal(5, 1)` for a chance of yes. It is a value, unless the model has that name."""

    def read(outcomes: tuple[Conclusion, ...]) -> tuple[Conclusion, ...]:
        atom, value, amount, span = outcomes[0]
        is_call = isinstance(amount, Atom) and amount.name in DISTRIBUTIONS and value.span == amount.span
        if is_call and amount and isinstance(call := vocabulary.as_call(amount, DISTRIBUTIONS), Apply):
            return (Conclusion(atom, call, None, span),)
        return outcomes

    if isinstance(statement, DraftRule):
        if statement.origin is Origin.CHANCE and type(statement.conclusions[0].amount) is Atom:
            return statement._replace(conclusions=read(statement.conclusions))
    elif isinstance(statement, ChanceTable):
        if any(type(row.outcomes[0].amount) is Atom for row in statement.rows):
            rows = (row._replace(outcomes=read(row.outcomes)) for row in statement.rows)
            return statement._replace(rows=tuple(rows))
    return statement


def check_not_misnamed(amount: Expression, vocabulary: Vocabulary) -> None:
    """An unknown call in place of a chance may be meant as a distribution."""
    call = vocabulary.as_call(amount)
    if not isinstance(call, Atom) or call.name in (*DISTRIBUTIONS, *vocabulary.functions):
        return
    if not call.arguments or vocabulary.is_name(call.name) or suggestion(call.name, vocabulary.attributes):
        return
    hint = suggestion(call.name.lower(), DISTRIBUTIONS)
    if hint or all(isinstance(each, Constant) for each in call.arguments):
        cause = f'"{call.name}" is no distribution, and is never asked, stated or concluded'
        raise ModelError(
            cause, call.span, hint or f"the distributions are {listed(sorted(DISTRIBUTIONS), most=10)}"
        )


def checked_distribution(call: Apply, attribute: Attribute, resolver: Resolver) -> Apply:
    from whyso.language.distributions import FAMILIES

    name, operands, span, _ = call
    family = FAMILIES[name]
    if attribute.type.base is not NUMBER or attribute.type.values:
        cause = f"{attribute.name} is {attribute.type.description}, so it cannot have a {name} distribution"
        raise ModelError(cause, span, "declare it as a number, and give every row a distribution")
    if (count := len(operands)) != len(family.parameters):
        raise ModelError(
            f"{name} cannot take {count} value{'s' * (count > 1)}", span, f"write {family.usage}"
        )
    operands = tuple([resolver.operand(operand, NUMBER) for operand in operands])
    limited = [constant(operand) for operand in operands[family.first_limited :]]
    if None not in limited:
        try:
            family.check(*limited)
        except Undefined as undefined:
            raise ModelError(str(undefined), span, "correct the parameters, or their order") from None
    return applied(name, operands, span)


def mark_quantities(vocabulary: GrowingVocabulary) -> None:
    """Those with a distribution, and the numbers that are worked out from them."""
    attributes = vocabulary.attributes
    drawn = [name for name, each in attributes.items() if any(rule.is_draw for rule in each.rules)]
    if not drawn:
        return
    readers: dict[str, list[str]] = defaultdict(list)
    for name, attribute in attributes.items():
        for rule in (*attribute.rules, *attribute.defaults) if attribute.type.base is NUMBER else ():
            for conclusion in rule.conclusions:
                if conclusion.atom.name == name:
                    for atom in _numbers_in(conclusion.value, rule.condition):
                        readers[atom.name].append(name)
    for name in reachable(drawn, readers.__getitem__):
        attributes[name] = attributes[name]._replace(is_quantity=True)


def is_quantity(attributes: Mapping[str, Attribute], expression: Expression) -> bool:
    """Whether a checked expression is answered with a mean and an sd."""
    if isinstance(expression, Atom):
        return attributes[expression.name].is_quantity
    if isinstance(expression, Apply | Aggregate) and expression.type.base is not NUMBER:
        return False
    return any(attributes[atom.name].is_quantity for atom in _numbers_in(expression, None))


def _numbers_in(value: Expression, condition: Expression | None) -> Iterator[Atom]:
    """The atoms whose values go into a number, as opposed to those that only choose among numbers."""
    pending, followed = [value], set()
    context = [value, condition] if condition else [value]
    for part in pending:
        if isinstance(part, Atom):
            yield part
        elif isinstance(part, Variable) and part.name not in followed:
            followed.add(part.name)
            for equation in walk(*context):
                if is_apply(equation, "=") and any(
                    isinstance(side, Variable) and side.name == part.name for side in equation.operands
                ):
                    pending += equation.operands
        elif isinstance(part, Aggregate):
            pending += part.terms[:1] if part.function != "count" else ()
        elif is_apply(part, "if"):
            pending += branches(part)
        elif not (isinstance(part, Constant | Variable) or part.type is YES_NO or part.operator in READOUTS):
            pending += parts(part)
