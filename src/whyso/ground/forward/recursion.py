"""The variants of a recursive clause that semi-naive evaluation runs (Bancilhon, 1986)."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from whyso.ground.forward.effort import Unsuited
from whyso.ground.join_order import Body
from whyso.ground.program import Clause
from whyso.language.expressions import (
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    conjuncts,
    variables_in,
)


class Variant(NamedTuple):
    """A clause, started from the newest instances of one of its atoms."""

    clause: Clause
    atom: Atom
    rest: Body


def variants(clause: Clause, stratum: Container[str]) -> list[Variant]:
    """Declines unless every atom of the stratum stands under nothing but `and` and `or`."""
    found = [
        Variant(clause, atom, Body(clause.scope, rest, clause.wanted, frozenset(variables_in(atom))))
        for atom, rest in _positive(clause.conditions, stratum)
    ]
    if len(found) < sum(atom.name in stratum for atom in clause.atoms):
        raise Unsuited
    return found


def can_start(clause: Clause, stratum: Container[str]) -> bool:
    """Whether it may hold while the stratum has no instance."""
    return not any(isinstance(part, Atom) and part.name in stratum for part in clause.conditions)


def _positive(
    conditions: Sequence[Expression], stratum: Container[str]
) -> Iterator[tuple[Atom, list[Expression]]]:
    """Each such atom with plain arguments, and what else must hold for a solution that uses it."""
    for place, condition in enumerate(conditions):
        if not any(atom.name in stratum for atom in atoms_in(condition)):
            continue
        others = [*conditions[:place], *conditions[place + 1 :]]
        if isinstance(condition, Atom):
            if all(isinstance(argument, Variable | Constant) for argument in condition.arguments):
                yield condition, others
        elif isinstance(condition, Apply) and condition.operator == "or":
            for branch in condition.operands:
                for atom, rest in _positive(conjuncts(branch), stratum):
                    yield atom, [*rest, *others]
