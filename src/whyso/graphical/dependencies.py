"""Dependencies as pictures and the analysis of networks need them: with negation, predicates and factors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyso.language.dependencies import DependencyGraph, read_by
from whyso.language.expressions import READOUTS, Apply, Atom, Expression, atoms_in, parts
from whyso.language.model import Goal, Knowledge, Rule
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
    return list(dict.fromkeys(use for expression in read_by(rule) for use in uses_in(expression)))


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


class Influences(DependencyGraph):
    """The dependency graph, with the predicates of a logic program, and edges among the atoms of a factor.

    Those edges run both ways, so a cycle here need not be a recursion.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self._added: dict[str, list[str]] = {name: [] for name in knowledge.attributes}
        if logic := knowledge.logic:
            for signature, clauses in logic.predicates.items():
                if signature not in DIRECTIVES:
                    self._added.setdefault(predicate_name(signature, logic), []).extend(
                        use.name for clause, _ in clauses for use in uses_in_body(clause.body, logic)
                    )
        for factor in knowledge.factors:
            for atom in factor.atoms:
                self._added[atom.name] += [other.name for other in factor.atoms]

    @property
    def names(self) -> Iterable[str]:
        return self._added

    def _read_by(self, name: str) -> list[str]:
        own = super()._read_by(name) if name in self.knowledge.attributes else []
        return own + self._added.get(name, [])

    def beside(self, name: str) -> set[str]:
        """What uses it, and whatever shares a clause's choice with it or with those."""
        found = set(self.users(name))
        if logic := self.knowledge.logic:
            heads: dict[int, set[str]] = {}
            for signature, clauses in logic.predicates.items():
                for clause, _ in clauses:
                    if len(clause.heads) > 1:
                        heads.setdefault(id(clause), set()).add(predicate_name(signature, logic))
            found.update(*[names for names in heads.values() if name in names or names & found])
        # A cycle is unrolled, so its members may share choices where no arc joins them.
        return found | (self.recursive.keys() & self.behind([name, *found]))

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
