"""Measures meet only at readouts, except that a fuzzy term may stand beside chances and certainties."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from whyso.language.checks.words import quote
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    is_apply,
    is_bare,
    parts,
    walk,
)
from whyso.language.model import Attribute, Measure
from whyso.language.source import new
from whyso.language.types import YES_NO, Number

READ_AS = {
    Measure.CERTAIN: ("is certain", ""),
    Measure.CHANCE: ("is a matter of chance", "probability"),
    Measure.CERTAINTY: ("is a matter of certainty", "certainty"),
    Measure.FUZZY: ("is a matter of degree", "degree"),
    Measure.MASS: ("is a matter of belief", "belief"),
}
"""How each measure is spoken of, and its first readout."""
GRADED = (Measure.CERTAINTY, Measure.FUZZY)
"""These give each condition a number and have no worlds, so nothing can be counted under them."""
TERM_TESTS = ("is", "concluded")
CERTAIN = Measure.CERTAIN


def outside_readouts(attributes: Mapping[str, Attribute], *expressions: Expression) -> Iterator[Expression]:
    """The attributes and the tests of terms that may give the expressions a measure."""
    pending = list(reversed(expressions))
    while pending:
        part = pending.pop()
        if type(part) is Atom:
            yield part
            if attributes[part.name].starts:
                pending += reversed(part.arguments)
        elif type(part) is Apply:
            if part.operator in TERM_TESTS or part.operator == "is_at_random":
                yield part
            elif part.operator not in READOUTS and not _asks_if_answered(part, attributes):
                pending += reversed(part.operands)
        elif type(part) is Aggregate:
            pending += reversed(parts(part))


def _asks_if_answered(part: Apply, attributes: Mapping[str, Attribute]) -> bool:
    """Whether a case gives an input is certain, whatever the measure of the input."""
    if part.operator not in ("known", "answered"):
        return False
    (atom,) = part.operands
    return isinstance(atom, Atom) and attributes[atom.name].asking is not None


def measure_of(attributes: Mapping[str, Attribute], *expressions: Expression) -> Measure:
    if len(expressions) == 1 and is_bare(only := expressions[0]):
        return attributes[only.name].measure
    found = Measure.CERTAIN
    for part in outside_readouts(attributes, *expressions):
        measure = _own_measure(part, attributes)
        if measure is Measure.FUZZY:
            found = measure
        elif measure is not Measure.CERTAIN:
            return measure
    return found


def _own_measure(part: Expression, attributes: Mapping[str, Attribute]) -> Measure:
    if isinstance(part, Atom):
        return attributes[part.name].measure
    return Measure.CHANCE if is_apply(part, "is_at_random") else Measure.FUZZY


class Mixing:
    """Each method refuses what does not fit, and gives the expression with its terms read as they must be."""

    def __init__(self, attributes: Mapping[str, Attribute]) -> None:
        self.attributes = attributes

    def goal(self, expression: Expression) -> Expression:
        measure = measure_of(self.attributes, expression)
        return self.under(measure, expression, f"the rest {READ_AS[measure][0]}")

    def certain(self, expression: Expression, role: str) -> Expression:
        return self.under(CERTAIN, expression, f"{role} must be certain")

    def check_arguments(self, atom: Atom) -> Atom:
        if not atom.arguments:
            return atom
        return atom._replace(arguments=tuple([self.certain(each, "an argument") for each in atom.arguments]))

    def under(self, measure: Measure, expression: Expression, demand: str) -> Expression:
        if type(expression) is Constant:
            return expression
        if type(expression) is Atom:
            attribute = self.attributes[expression.name]
            if attribute.measure is not measure and attribute.measure is not CERTAIN:
                raise self._misfit(expression, measure, demand)
            if attribute.starts and measure is Measure.CHANCE:
                keys = (self.under(measure, each, demand) for each in expression.arguments)
                return expression._replace(arguments=tuple(keys))
            return self.check_arguments(expression) if expression.arguments else expression
        if type(expression) is Aggregate:
            if measure in GRADED:
                measure, demand = Measure.CERTAIN, f"what {expression.function} ranges over must be certain"
            *terms, condition = (self.under(measure, part, demand) for part in parts(expression))
            return expression._replace(terms=tuple(terms), condition=condition)
        if not isinstance(expression, Apply):
            return expression
        operator, operands, span, declared = expression
        if operator == "gap":
            # The error for a gap in a table shows only the columns that have one value in a case.
            operands = tuple(
                [each for each in operands if measure_of(self.attributes, each) is Measure.CERTAIN]
            )
        if operator in TERM_TESTS:
            return self._term_test(measure, expression, demand)
        if _asks_if_answered(expression, self.attributes) and isinstance(atom := operands[0], Atom):
            is_certain = self.attributes[atom.name].measure is Measure.CERTAIN
            return Apply("known" if is_certain else "answered", (self.check_arguments(atom),), span, declared)
        if operator == "quantile":
            self.certain(operands[1], "the level of a quantile")
        if operator in READOUTS:
            measure = Measure(READOUTS[operator])
            demand = f"{operator}(...) reads what {READ_AS[measure][0]}"
        elif operator == "known" and measure in GRADED:
            measure, demand = Measure.CERTAIN, "what known(...) tests must be certain"
        elif operator == "if" and measure is not Measure.CHANCE and measure is not Measure.CERTAIN:
            measure, demand = Measure.CERTAIN, 'the parts of "if ... else" must be certain, or left to chance'
        elif operator == "not" and measure is Measure.CERTAINTY:
            self._check_not_open(expression)
        operands = tuple([self.under(measure, each, demand) for each in operands])
        return new(Apply, (operator, operands, span, declared))

    def _term_test(self, measure: Measure, test: Apply, demand: str) -> Apply:
        operator, (subject, *words), span, declared = test
        if measure is not Measure.FUZZY and (
            operator == "concluded" or measure in (Measure.CERTAIN, Measure.MASS)
        ):
            raise self._misfit(test, measure, demand)
        if operator == "concluded":
            return Apply(operator, (self.under(measure, subject, demand),), span, declared)
        subject = self.certain(subject, "a number that is given a term")
        return Apply(
            "is_at_random" if measure is Measure.CHANCE else operator, (subject, *words), span, declared
        )

    def _check_not_open(self, negation: Apply) -> None:
        """An instance that no rule speaks of has certainty 0, so "there is none" is never established."""
        for atom in outside_readouts(self.attributes, negation):
            if isinstance(atom, Atom) and self.attributes[atom.name].measure is Measure.CERTAINTY:
                if any(isinstance(part, Variable) and part.anonymous for part in walk(atom)):
                    cause = f'{quote(atom)} is a matter of certainty, so "there is none" has no certainty'
                    hint = f"write count(X where certainty({atom.name}(X)) > 0.2) = 0"
                    raise ModelError(cause, atom.span, hint)

    def _misfit(self, part: Atom | Apply, wanted: Measure, demand: str) -> ModelError:
        measure, text = _own_measure(part, self.attributes), quote(part)
        described, readout = READ_AS[measure]
        declared = self.attributes[part.name].type if isinstance(part, Atom) else YES_NO
        if measure is Measure.CHANCE and isinstance(declared, Number):
            reading = f"expected({text})"
        else:
            reading = f"{readout}({text}{' = ...' * (declared is not YES_NO)})"
        if measure is Measure.CHANCE and wanted is CERTAIN:
            is_quantity = isinstance(part, Atom) and self.attributes[part.name].is_quantity
            other = f"quantile({text}, 0.5)" if is_quantity else "write a rule for each value"
            hint = f"use {reading}, or {other}"
        else:
            hint = f"turn it into a plain number with {reading}, as in {reading} > 0.5"
        return ModelError(f"{text} {described}, but {demand}", part.span, hint)
