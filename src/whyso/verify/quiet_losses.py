"""Two ways in which rules lose data without an error. Either may be meant, so they are notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from whyso.language.dependencies import DependencyGraph, read_by
from whyso.language.expressions import (
    Aggregate,
    Atom,
    Expression,
    Variable,
    atoms_in,
    conjuncts,
    is_apply,
    variables_in,
    walk,
)
from whyso.language.model import Attribute, Knowledge, Measure
from whyso.language.types import YES_NO
from whyso.verify.findings import Finding, Severity, Topic


def quiet_losses(knowledge: Knowledge, dependencies: DependencyGraph) -> Iterator[Finding]:
    attributes = knowledge.attributes
    statements = [read_by(rule) for each in attributes.values() for rule in (*each.rules, *each.defaults)]
    statements += ([goal.expression] for goal in knowledge.goals)
    statements += ([requirement.condition] for requirement in knowledge.requirements)
    statements += (list(each.asking.conditions) for each in attributes.values() if each.asking)
    for expressions in statements:
        for part in walk(*expressions):
            if isinstance(part, Aggregate) and part.function in ("sum", "mean"):
                yield from _merged_rows(part, attributes)
            elif isinstance(part, Atom) and _has_facts_and_rules(attribute := attributes[part.name]):
                if part.name not in dependencies.uses(part.name) and _is_keyed(part, expressions):
                    message = f"{part.name} has rules beside its facts, so a key that both lack is no error"
                    hint = "keep the facts in a look-up of their own, which the rules read, or add a default"
                    yield Finding(
                        Severity.NOTE, Topic.UNCHECKED_KEY, part.name, message, attribute.span, hint
                    )


def _has_facts_and_rules(attribute: Attribute) -> bool:
    is_plain = attribute.measure is Measure.CERTAIN and not (attribute.asking or attribute.defaults)
    return is_plain and attribute.type is not YES_NO and bool(attribute.facts and attribute.rules)


def _is_keyed(atom: Atom, statement: Sequence[Expression]) -> bool:
    """Whether another attribute supplies its key, as in `limit(size)` or `price(I) where basket(I)`."""
    others = [each for each in atoms_in(*statement) if each.name != atom.name]
    keys = _with_definitions(atom.arguments, list(walk(*statement)))
    return bool(atoms_in(*keys)) or not set(variables_in(*keys)).isdisjoint(variables_in(*others))


def _bare_variables(*expressions: Expression) -> set[str]:
    """Those that are amounts themselves. In `wage(P)`, P is only a key."""
    return set(variables_in(*expressions)).difference(variables_in(*atoms_in(*expressions)))


def _with_definitions(values: Sequence[Expression], conditions: Sequence[Expression]) -> list[Expression]:
    """The values, and `amount(I)` too if they use A and some condition is `A = amount(I)`."""
    equations = [each.operands for each in conditions if is_apply(each, "=")]
    found = list(values)
    for value in found:
        for one, other in (pair for sides in equations for pair in (sides, sides[::-1])):
            if isinstance(one, Variable) and one.name in _bare_variables(value) and other not in found:
                found.append(other)
    return found


def _places(amounts: Sequence[Expression], conditions: Sequence[Expression]) -> Iterator[tuple[Atom, int]]:
    """The atoms that are matched to find these amounts, each with the position of the argument."""
    names = _bare_variables(*amounts)
    for atom in (each for each in conditions if isinstance(each, Atom)):
        for position, argument in enumerate(atom.arguments):
            if isinstance(argument, Variable) and argument.name in names:
                yield atom, position


def _merged_rows(total: Aggregate, attributes: Mapping[str, Attribute]) -> Iterator[Finding]:
    """Follows each argument that is an amount back through the rules that pass it on."""
    places = [(atom.name, at) for atom, at in _places(total.terms, conjuncts(total.condition))]
    for name, position in places:
        for rule in attributes[name].rules:
            head, conditions = rule.conclusions[0].atom, conjuncts(rule.condition)
            amounts = _with_definitions([head.arguments[position]], conditions)
            kept = {
                v for each in _with_definitions(head.arguments, conditions) for v in _bare_variables(each)
            }
            matched = list(_places(amounts, conditions))
            places += {(atom.name, at) for atom, at in matched}.difference(places)
            for source in (*(atom for atom, _ in matched), *atoms_in(*amounts)):
                if not kept.issuperset(variables_in(source)):
                    message = (
                        f"{name} drops an argument of {source.name}, so rows that differ only there"
                        f" count once in the {total.function} at {total.span.place}"
                    )
                    hint = f"if each should count, keep that argument, or sum over {source.name}"
                    yield Finding(
                        Severity.NOTE, Topic.MERGED_ROWS, name, message, rule.span, hint, (total.span,)
                    )
