"""Which rules a few invented individuals can test in full, and which may need a larger group."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from whyso.ground.program import Clause, Program
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Expression,
    Variable,
    atoms_in,
    exposed_variables,
    parts,
    variables_in,
    walk,
)


class Reach:
    def __init__(self, program: Program) -> None:
        self.program = program
        attributes = program.knowledge.attributes
        resting_on = program.dependencies.resting_on
        related = [attribute for attribute in attributes.values() if attribute.parameters]
        self.open = resting_on(a.name for a in related if a.asking)
        """These rest on inputs about individuals, of whom a case may name any number."""
        self.on_relations = resting_on(a.name for a in related if a.predicate or (a.facts and not a.asking))
        """These rest on relations that are stated, and that a case may add to."""
        self.ranging = resting_on(name for name in self.open if self._ranges(name))
        """These may depend on how many individuals there are, as a `count` does, or on who they are."""
        self.group_requirements = [
            each
            for each in program.knowledge.requirements
            if not self.is_local([each.condition], exposed_variables(each.condition))
        ]

    def reads_chances(self, name: str) -> bool:
        clauses = self.program.definition(name).clauses
        inside = walk(*(part for clause in clauses for part in (*clause.conditions, *clause.wanted)))
        return any(isinstance(part, Apply) and READOUTS.get(part.operator) == "chance" for part in inside)

    def _ranges(self, name: str) -> bool:
        definition = self.program.definition(name)
        asking, parameters = definition.attribute.asking, definition.attribute.parameters
        if asking and not self.is_about(asking.conditions, parameters):
            return True
        return any(
            not self.is_about([*clause.conditions, *clause.wanted], variables_in(*clause.head))
            for clause in definition.clauses
        )

    def is_about(self, expressions: Sequence[Expression], variables: Iterable[str]) -> bool:
        """Whether they speak only of what the variables stand for, and treat all individuals alike."""
        atoms = [atom for atom in atoms_in(*expressions) if atom.name in self.open]
        arguments = [argument for atom in atoms for argument in atom.arguments]
        individuals = set(variables_in(*arguments))
        if not individuals <= set(variables) or any(
            isinstance(a, Apply | Aggregate | Atom) for a in arguments
        ):
            return False
        for part in walk(*expressions):
            if isinstance(part, Apply) and any(_is_among(each, individuals) for each in parts(part)):
                if part.operator not in ("=", "!=") or not all(
                    isinstance(o, Variable) for o in part.operands
                ):
                    return False
        return True

    def is_local(self, expressions: Sequence[Expression], variables: Iterable[str]) -> bool:
        names = (atom.name for atom in atoms_in(*expressions))
        return self.is_about(expressions, variables) and self.ranging.isdisjoint(names)

    def is_shown_by(self, clause: Clause, individuals: int) -> bool:
        """Whether, if the rule can fire at all, it can with so many individuals."""
        if self.open.isdisjoint(atom.name for atom in clause.atoms):
            return True
        variables = clause.scope.variables
        return len(variables) <= individuals and self.is_local(
            [*clause.conditions, *clause.wanted], variables
        )


def _is_among(expression: Expression, names: set[str]) -> bool:
    return isinstance(expression, Variable) and expression.name in names
