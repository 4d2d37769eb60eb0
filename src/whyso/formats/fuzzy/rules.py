"""Rules in words, as `.fll` and `.fcl` files write them: `if a is very low and b is high then c is low`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from whyso.formats.fuzzy.tokens import NAME, Tokens
from whyso.language.draft import Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression
from whyso.language.fuzzy import HEDGES
from whyso.language.model import Conclusion
from whyso.language.source import Span

HINT = "write a rule as: if a is low and b is high then c is medium"
AFTER_TERM = frozenset({"and", "or", "then", "with", "rule", "end_ruleblock"})


class Rule(NamedTuple):
    condition: Expression
    conclusions: tuple[Conclusion, ...]
    span: Span


class Proposition(NamedTuple):
    """`variable is hedge hedge term`."""

    variable: Text
    hedges: Iterable[str]
    term: Text
    span: Span

    def as_condition(self) -> Apply:
        return Apply("is", (self._atom(), *self._words()), self.span)

    def as_conclusion(self, weight: Expression | None) -> Conclusion:
        return Conclusion(self._atom(), Apply("term", self._words(), self.span), weight, self.span)

    def _atom(self) -> Atom:
        return Atom(self.variable.text, (), self.variable.span)

    def _words(self) -> tuple[Constant, ...]:
        return (Constant(*self.term), *(Constant(hedge, self.span) for hedge in self.hedges))


def joined(connective: str, operands: list[Expression], span: Span) -> Expression:
    return operands[0] if len(operands) == 1 else Apply(connective, tuple(operands), span)


def read_number_or_variable(tokens: Tokens) -> Expression:
    if tokens.at_number():
        return tokens.constant()
    name = tokens.name("a number or a variable", "write decimals with a point, as in 0.5")
    return Atom(name.text, (), name.span)


def read_rule(tokens: Tokens) -> Rule:
    first = tokens.span
    tokens.expect("if", HINT)
    condition = _condition(tokens)
    tokens.expect("then", HINT)
    outcomes = [_outcome(tokens)]
    while tokens.accept("and", ","):
        outcomes.append(_outcome(tokens))
    # A single weight, at the end, is that of the whole rule.
    shared = outcomes[-1][1] if all(weight is None for _, weight in outcomes[:-1]) else None
    conclusions = tuple(proposition.as_conclusion(weight or shared) for proposition, weight in outcomes)
    return Rule(condition, conclusions, tokens.since(first))


def _condition(tokens: Tokens, connective: str = "or") -> Expression:
    first = tokens.span
    operands: list[Expression] = []
    while not operands or tokens.accept(connective):
        operands.append(_condition(tokens, "and") if connective == "or" else _operand(tokens))
    return joined(connective, operands, tokens.since(first))


def _operand(tokens: Tokens) -> Expression:
    if tokens.key not in ("not", "("):
        return _proposition(tokens).as_condition()
    opening = tokens.take()
    with tokens.nested():
        if opening.text != "(":
            return Apply("not", (_operand(tokens),), tokens.since(opening.span))
        inside = _condition(tokens)
    tokens.expect(")", "close each bracket that is opened")
    return inside


def _outcome(tokens: Tokens) -> tuple[Proposition, Expression | None]:
    bracketed = tokens.accept("(")
    proposition = _proposition(tokens)
    if bracketed:
        tokens.expect(")", "put each conclusion in brackets of its own, or in none")
    return proposition, read_number_or_variable(tokens) if tokens.accept("with") else None


def _proposition(tokens: Tokens) -> Proposition:
    if tokens.key in AFTER_TERM and tokens.following != "is":
        raise tokens.unexpected("a variable", HINT)
    variable = tokens.name("a variable", HINT)
    if tokens.key in AFTER_TERM or tokens.key in (",", ";", ")"):
        hint = f'give it a term, and write "{variable.text} is" and that term'
        raise ModelError("whyso cannot take a variable alone as a degree", variable.span, hint)
    tokens.expect("is", HINT)
    hedges = []
    while tokens.key in HEDGES and NAME.match(tokens.following) and tokens.following not in AFTER_TERM:
        hedges.append(tokens.take().text.lower())
    if tokens.key in AFTER_TERM:
        raise tokens.unexpected("a term", HINT)
    term = tokens.name("a term", HINT)
    return Proposition(variable, hedges, term, tokens.since(variable.span))
