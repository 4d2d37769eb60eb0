"""Unification over a list of bindings, in which each variable has a slot."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from whyso.language.errors import ModelError
from whyso.language.source import Span
from whyso.language.terms import Compound, LogicTerm, Var, is_ground, replace_variables, variable

Bindings = list[Any]
"""The term in each slot, or None. A term there may have variables of its own."""
Terms = tuple[LogicTerm, ...]
BIND_EARLIER = "bind it earlier in the clause"


class Misuse(Exception):
    """A built-in was called wrongly. It holds the cause and the way out; the caller knows the place."""

    def at(self, span: Span) -> ModelError:
        cause, hint = self.args
        return ModelError(cause, span, hint)


def value_of(term: LogicTerm, bindings: Bindings) -> LogicTerm:
    """The term with any bound variable at its top followed."""
    while type(term) is Var and bindings[term.slot] is not None:
        term = bindings[term.slot]
    return term


def instantiated(term: LogicTerm, bindings: Bindings) -> LogicTerm:
    term = value_of(term, bindings)
    if type(term) is not Compound or term.ground:
        return term
    return replace_variables(term, lambda inner: value_of(inner, bindings), again=True)


def unify(left: LogicTerm, right: LogicTerm, bindings: Bindings) -> bool:
    """Binds in place, also when it fails."""
    pairs = [(left, right)]
    while pairs:
        left, right = pairs.pop()
        left, right = value_of(left, bindings), value_of(right, bindings)
        if left is right:
            continue
        if type(left) is not Var and type(right) is Var:
            left, right = right, left
        if type(left) is Var:
            if type(right) is Compound and not right.ground and _occurs(left, right, bindings):
                raise Misuse(
                    "a variable would have to contain itself", "look for a unification such as X = f(X)"
                )
            bindings[left.slot] = right
        elif type(left) is Compound and type(right) is Compound and not (left.ground and right.ground):
            if left.name != right.name or len(left.arguments) != len(right.arguments):
                return False
            pairs.extend(zip(left.arguments, right.arguments, strict=True))
        elif type(left) is not type(right) or left != right:
            return False
    return True


def unify_all(lefts: Sequence[LogicTerm], rights: Sequence[LogicTerm], bindings: Bindings) -> bool:
    for left, right in zip(lefts, rights, strict=True):
        if type(left) is Var and bindings[left.slot] is None and type(right) not in (Var, Compound):
            bindings[left.slot] = right
        elif left is not right and not unify(left, right, bindings):
            return False
    return True


def _occurs(wanted: Var, term: Compound, bindings: Bindings) -> bool:
    stack = list(term.arguments)
    while stack:
        part = value_of(stack.pop(), bindings)
        if part is wanted:
            return True
        if type(part) is Compound and not part.ground:
            stack.extend(part.arguments)
    return False


def canonical(terms: Iterable[LogicTerm], bindings: Bindings) -> tuple[Terms, dict[int, Var]]:
    """The terms with their unbound variables renumbered from 0, and the new variable for each old slot."""
    free: dict[int, Var] = {}

    def renumbered(old: Var) -> LogicTerm:
        return free.get(old.slot) or free.setdefault(old.slot, variable(len(free)))

    result = []
    for term in terms:
        while type(term) is Var and bindings[term.slot] is not None:
            term = bindings[term.slot]
        if type(term) is Var:
            term = renumbered(term)
        elif type(term) is Compound and not term.ground:
            term = replace_variables(instantiated(term, bindings), renumbered)
        result.append(term)
    return tuple(result), free


def shifted(terms: Terms, offset: int) -> Terms:
    """The terms with each variable moved `offset` slots on."""
    if not offset:
        return terms

    def moved(old: Var) -> LogicTerm:
        return variable(old.slot + offset)

    return tuple(
        [
            moved(term) if type(term) is Var else term if is_ground(term) else replace_variables(term, moved)
            for term in terms
        ]
    )


def brought_in(terms: Terms, size: int, bindings: Bindings) -> Terms:
    """Terms from elsewhere, with new slots for their `size` variables."""
    if not size:
        return terms
    terms = shifted(terms, len(bindings))
    bindings.extend([None] * size)
    return terms


def fresh(count: int, bindings: Bindings) -> Terms:
    bindings.extend([None] * count)
    return tuple(map(variable, range(len(bindings) - count, len(bindings))))
