"""Decisions as in an influence diagram: what each knows, and their payoff as a sum of utility tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise

import numpy as np

from whyso.engine.case_tables import certain_values, free, only
from whyso.engine.engine import Engine
from whyso.formats.networks.network import Variable
from whyso.formats.networks.nodes import Kind
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Apply, Atom, Constant, Expression, atoms_in, is_apply, parts
from whyso.language.graphs import components, reachable
from whyso.language.model import Attribute, Conclusion, Measure, Origin, Rule, written_payoff
from whyso.language.types import NUMBER

Summand = tuple[float, Expression]
"""A weight, and what it multiplies."""


class Payoff:
    """`sources` has what each attribute that varies is worked out from. For a decision, what it knows."""

    def __init__(
        self, engine: Engine, decisions: Sequence[Attribute], sources: Mapping[str, Sequence[str]]
    ) -> None:
        self._engine = engine
        self._sources = sources
        self._attributes = engine.knowledge.attributes
        self.information = _information(decisions, sources)
        self.parts: list[str] = []
        """The numbers that serve only the payoff. They go into the utilities, and become no variables."""
        self._summands: list[Summand] = []
        if not decisions:
            return
        first, *others = (_aim(decision) for decision in decisions)
        for decision, other in zip(decisions[1:], others, strict=True):
            if (other[0], _form(other[1])) != (first[0], _form(first[1])):
                cause = (
                    f"a network cannot hold {decision.name}, whose payoff is not that of {decisions[0].name}"
                )
                raise ModelError(cause, decision.span, "give every decision the same payoff")
        numbers = {name for name in self._behind(first[1]) if _is_worked_number(self._attributes[name])}
        needed = set(reachable(sources.keys() - numbers, sources.__getitem__))
        self.parts = [name for name in sources if name not in needed]
        self._summands = list(self._split(*first))

    def utilities(
        self, variables: Mapping[str, Variable], constants: Mapping[str, Attribute]
    ) -> Iterator[Variable]:
        """One for each summand. One that is a whole attribute has its name."""
        taken = {name.casefold() for name in self._attributes}
        unnamed = (name for number in count(1) if (name := f"utility_{number}") not in taken)
        unused = set(self.parts)
        for weight, term in self._summands:
            behind = reachable(self._named(term), lambda n: () if n in variables else self._sources[n])
            parents = [variables[name] for name in behind if name in variables]
            rule = Rule(-1, Origin.LET, None, (), Measure.CERTAIN, term.span)
            bare = Attribute(
                next(unnamed), (), (), NUMBER, Measure.CERTAIN, term.span, None, {}, {}, {}, (), (), ()
            )
            conclusion = Conclusion(Atom(bare.name, (), term.span), term, None, term.span)
            summand = Variable(bare._replace(rules=(rule._replace(conclusions=(conclusion,)),)), ())
            # With every parent given, no chance is left.
            local = {n: self._attributes[n]._replace(measure=Measure.CERTAIN) for n in behind}
            local |= {p.name: free(p._replace(attribute=local[p.name])) for p in parents}
            knowledge = only(self._engine.knowledge, {**constants, **local, bare.name: summand.attribute})
            values = certain_values(summand, parents, Engine(knowledge, self._engine.limits))
            if None in values:
                cause = (
                    f"this part of the payoff has no value in some case of {listed(p.name for p in parents)}"
                )
                raise ModelError(cause, term.span, "a utility needs a number for every case; add a default")
            if weight == 1 and isinstance(term, Atom) and term.name in unused:
                unused.remove(term.name)
                bare = self._attributes[term.name]
            table = weight * np.array(values, float).reshape(*(len(p.values) for p in parents), 1)
            yield Variable(bare, (), tuple(p.name for p in parents), table, Kind.UTILITY)

    def _named(self, expression: Expression) -> list[str]:
        return [atom.name for atom in atoms_in(expression) if atom.name in self._sources]

    def _behind(self, expression: Expression) -> list[str]:
        return reachable(self._named(expression), self._sources.__getitem__)

    def _split(self, weight: float, term: Expression) -> Iterator[Summand]:
        pending = [(weight, term)]
        while pending:
            weight, term = pending.pop()
            match term:
                case Apply("+", operands):
                    pending += [(weight, each) for each in reversed(operands)]
                case Apply("negative", (inner,)):
                    pending.append((-weight, inner))
                case Apply(
                    "*", (Constant(int() | float() as by), inner) | (inner, Constant(int() | float() as by))
                ):
                    pending.append((weight * by, inner))
                case Atom(name) if name in self.parts and (definition := _sum_in(self._attributes[name])):
                    pending.append((weight, definition))
                case _:
                    yield weight, term


def _aim(decision: Attribute) -> Summand:
    rule = decision.rules[0]
    return -1 if rule.minimises else 1, written_payoff(rule)


def _form(expression: Expression) -> object:
    """The same for two expressions that differ only in where they are written."""
    return expression[0], tuple(map(_form, parts(expression)))


def _is_worked_number(attribute: Attribute) -> bool:
    is_number = attribute.type.base is NUMBER and not attribute.type.values
    return is_number and all(rule.measure is Measure.CERTAIN for rule in attribute.rules)


def _sum_in(attribute: Attribute) -> Expression | None:
    first, *others = attribute.rules or (None,)
    if first is None or others or first.condition:
        return None
    return first.conclusions[0].value if is_apply(first.conclusions[0].value, "+") else None


def _information(
    decisions: Sequence[Attribute], sources: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """All that each knows, since Hugin and aGrUM do not assume that earlier knowledge is remembered."""
    named = {decision.name: decision for decision in decisions}
    known = {}
    for name in named:
        before = [each for each in reachable(sources[name], sources.__getitem__) if each in named]
        known[name] = reachable([*sources[name], *before], lambda n: sources[n] if n in named else ())
    place = {name: at for at, group in enumerate(components(sources, sources.__getitem__)) for name in group}
    for earlier, later in pairwise(
        sorted(named, key=lambda n: (len(set(known[n]) - named.keys()), place[n]))
    ):
        # To tell it the choice alone adds nothing, if it knows all that the choice was made from.
        if not set(known[earlier]) - named.keys() <= set(known[later]):
            cause = f"a network cannot hold {later}, which does not know all that {earlier} knows"
            raise ModelError(cause, named[later].span, f"add {earlier} to what follows its knowing")
        known[later] = list(dict.fromkeys([*known[earlier], earlier, *known[later]]))
    return known
