"""What each attribute or predicate mentions, as written and whatever the case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyso.language.expressions import READOUTS, Apply, Atom, Expression, atoms_in, parts
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Goal, Knowledge, Rule
from whyso.language.terms import (
    AGAINST,
    DIRECTIVES,
    LogicProgram,
    LogicTerm,
    Signature,
    arguments_of,
    signature_of,
)


class Use(NamedTuple):
    name: str
    is_negated: bool = False
    readout: str = ""


def uses_in(expression: Expression, is_negated: bool = False, readout: str = "") -> Iterator[Use]:
    if isinstance(expression, Atom):
        yield Use(expression.name, is_negated, readout)
        is_negated = False
    elif isinstance(expression, Apply):
        is_negated ^= expression.operator == "not"
        readout = expression.operator if expression.operator in READOUTS else readout
    for part in parts(expression):
        yield from uses_in(part, is_negated, readout)


def uses_of_rule(rule: Rule) -> list[Use]:
    read = [rule.condition, rule.discount]
    for atom, value, amount, _ in rule.conclusions:
        read += [*atom.arguments, value, amount]
    return list(dict.fromkeys(use for expression in read if expression for use in uses_in(expression)))


def predicate_name(signature: Signature, logic: LogicProgram) -> str:
    name, arity = signature[0].removeprefix(AGAINST), signature[1]
    return logic.attribute_names.get((name, arity), f"{name}/{arity}")


def uses_in_body(body: LogicTerm, logic: LogicProgram) -> list[Use]:
    """The program's own predicates, also inside goals that take goals."""
    found: dict[Use, None] = {}
    stack = [(body, False)]
    while stack:
        term, is_negated = stack.pop()
        signature = signature_of(term)
        if signature is not None and signature in logic.predicates:
            found[Use(predicate_name(signature, logic), is_negated)] = None
        else:
            is_negated ^= signature in (("\\+", 1), ("not", 1))
            stack += [(argument, is_negated) for argument in reversed(arguments_of(term))]
    return list(found)


def shaping(attribute: Attribute) -> list[Atom]:
    """The other attributes that its fuzzy terms are worked out from."""
    terms = attribute.fuzziness.terms if attribute.fuzziness else ()
    atoms = atoms_in(*(parameter for term in terms for parameter in term.parameters))
    return [atom for atom in atoms if atom.name != attribute.name]


class Dependencies:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.sources = {name: _sources(attribute) for name, attribute in knowledge.attributes.items()}
        logic = knowledge.logic
        for signature, clauses in logic.predicates.items() if logic else ():
            if logic and signature not in DIRECTIVES:
                self.sources.setdefault(predicate_name(signature, logic), []).extend(
                    use.name for clause, _ in clauses for use in uses_in_body(clause.body, logic)
                )
        for factor in knowledge.factors:
            for atom in factor.atoms:
                self.sources[atom.name] += [other.name for other in factor.atoms]

    def of(self, name: str) -> list[str]:
        return self.sources.get(name, [])

    def behind(self, names: Iterable[str]) -> list[str]:
        """The names themselves, and all that they rest on."""
        return reachable(names, self.of)

    def beside(self, name: str) -> set[str]:
        """What mentions it, and whatever shares a clause's choice with it or with those."""
        found = {other for other, sources in self.sources.items() if name in sources}
        if logic := self.knowledge.logic:
            heads: dict[int, set[str]] = {}
            for signature, clauses in logic.predicates.items():
                for clause, _ in clauses:
                    if len(clause.heads) > 1:
                        heads.setdefault(id(clause), set()).add(predicate_name(signature, logic))
            found.update(*[names for names in heads.values() if name in names or names & found])
        # A cycle is unrolled, so its members may share choices where no arc joins them.
        return found | {
            other for other in self.behind([name, *found]) if other in self.behind(self.of(other))
        }

    def named_in(self, goals: Iterable[Goal]) -> list[str]:
        names: list[str] = []
        logic = self.knowledge.logic
        for goal in goals:
            names += [atom.name for atom in atoms_in(goal.expression)]
            if goal.call and logic:
                queries = [
                    clause.heads[outcome] for clause, outcome in logic.predicates.get(("query", 1), ())
                ]
                bodies = [goal.call.body] if goal.call.heads else [arguments_of(q)[0] for q in queries]
                names += [use.name for body in bodies for use in uses_in_body(body, logic)]
        return list(dict.fromkeys(names))


def _sources(attribute: Attribute) -> list[str]:
    names = [use.name for rule in (*attribute.rules, *attribute.defaults) for use in uses_of_rule(rule)]
    read: list[Expression] = [*shaping(attribute), *(p for table in attribute.tables for p in table.parents)]
    if attribute.asking and attribute.asking.only_if:
        read.append(attribute.asking.only_if)
    return list(dict.fromkeys([*names, *(atom.name for atom in atoms_in(*read))]))
