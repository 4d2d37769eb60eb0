"""What each word of an expression means, and whether the types fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

from whyso.language.checks.comparisons import resolve_comparison
from whyso.language.checks.fuzzy import term_test
from whyso.language.checks.problems import MOST_PROBLEMS, Excused
from whyso.language.checks.signatures import ARITHMETIC, COUNT, EXTREMES, ON_CONDITIONS, SIGNATURES
from whyso.language.checks.vocabulary import TRUTHS, Vocabulary, not_a_value
from whyso.language.checks.words import DESCRIPTIONS, describe, is_truth, is_word, quote
from whyso.language.errors import ModelError, Problem
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    walk,
)
from whyso.language.model import Attribute
from whyso.language.source import Span
from whyso.language.values import ANY, DATE, NUMBER, YES_NO, Kind, Type, Value, kind_of, shown, written

Typed: TypeAlias = tuple[Expression, Type]

SYMBOL = Type(Kind.ONE_OF)
"""Of a word or quoted text that belongs to no list of values."""
CONSTANT_TYPES = {Kind.YES_NO: YES_NO, Kind.NUMBER: NUMBER, Kind.DATE: DATE, Kind.TEXT: SYMBOL}


class Resolver:
    """Resolves the expressions of one statement, `whole`, which share their variables."""

    def __init__(self, vocabulary: Vocabulary, whole: Sequence[Expression] = ()) -> None:
        self.vocabulary = vocabulary
        self.whole = whole
        self.variables: dict[str, Type] = {}
        self.equated: set[str] = set()
        self.note_typed_arguments(whole)

    def value(self, expression: Expression) -> Typed:
        """An expression in which a bare word must be an attribute, yes or no."""
        if isinstance(expression, Atom):
            if is_truth(expression):
                return Constant(TRUTHS[expression.name], expression.span), YES_NO
            if expression.arguments and expression.name in self.vocabulary.functions:
                return self._python_call(expression)
            attribute = self.vocabulary.used(expression)
            return self.atom(expression, attribute), attribute.type
        if isinstance(expression, Constant):
            return self._constant(expression.value, expression.span)
        if isinstance(expression, Variable):
            return expression, self.variables.get(expression.name, ANY)
        if isinstance(expression, Aggregate):
            return self._aggregate(expression)
        operator, operands, span = expression
        if operator in ("and", "or", "not"):
            return Apply(operator, self._conditions(operator, operands), span), YES_NO
        if operator == "text":
            pieces = [piece if isinstance(piece, Constant) else self.value(piece)[0] for piece in operands]
            return Apply(operator, tuple(pieces), span), Type(Kind.TEXT)
        if operator in ARITHMETIC:
            return Apply(
                operator, tuple([self.operand(operand, NUMBER) for operand in operands]), span
            ), NUMBER
        if operator in SIGNATURES or operator in EXTREMES or operator in ON_CONDITIONS or operator == "known":
            return self._call(expression)
        return term_test(expression, self) or resolve_comparison(expression, self), YES_NO

    def atom(self, atom: Atom, attribute: Attribute) -> Atom:
        arguments = [
            self._argument(argument, attribute, place) for place, argument in enumerate(atom.arguments)
        ]
        return Atom(attribute.name, tuple(arguments), atom.span)

    def condition(self, expression: Expression) -> Expression:
        if isinstance(expression, Atom) and (function := self.vocabulary.functions.get(expression.name)):
            if function.result == ANY:
                return self._python_call(expression, YES_NO)[0]
        resolved, found = self.value(expression)
        if found.kind is Kind.YES_NO:
            return resolved
        if (state := self.vocabulary.state_for_yes(found)) is not None:
            return Apply("=", (resolved, Constant(state, resolved.span)), resolved.span)
        if isinstance(resolved, Variable) and found is ANY:
            raise self.misplaced_variable(resolved, f"write {resolved.name} = yes to test it")
        example = (
            f"= {written(found.values[0])}"
            if found.values
            else "> 0"
            if found.kind is Kind.NUMBER
            else "= ..."
        )
        cause = f"{quote(expression)} is {describe(found)}, but a condition must be yes or no"
        raise ModelError(cause, expression.span, f"compare it, as in {quote(expression)} {example}")

    def operand(self, expression: Expression, wanted: Type) -> Expression:
        """An operand that must be a number, or must be a date."""
        resolved, found = self.value(expression)
        kind = self.vocabulary.kind(found)
        if kind is wanted.kind or kind is Kind.ANY:
            if wanted.whole and isinstance(resolved, Constant) and not isinstance(resolved.value, int):
                raise ModelError(f"{quote(resolved)} is not a whole number", resolved.span, "round it")
            return resolved
        hints = {
            Kind.DATE: "for dates, use days_between, years_between, add_days or add_months",
            Kind.YES_NO: "give each case its number with rules, or use count(...)",
        }
        hint = "give a date, such as 2026-04-06" if wanted is DATE else hints.get(kind)
        cause = f"{quote(expression)} is {describe(found)}, but {DESCRIPTIONS[wanted.kind]} is needed here"
        raise ModelError(cause, expression.span, hint or "give each value its number with a table")

    def beside(self, expression: Expression, wanted: Type, owner: str) -> Typed:
        """An expression that is compared with, or given to, something of a known type."""
        if isinstance(expression, Constant):
            return self._as_value(expression.value, expression.span, wanted, owner)
        if is_word(expression):
            word, _, span = expression
            if wanted.values and (found := self.vocabulary.listing(wanted).find(word)) is not None:
                return Constant(found, span), wanted
            kind = self.vocabulary.kind(wanted)
            if is_truth(expression):
                return self._as_value(word if kind is Kind.TEXT else TRUTHS[word], span, wanted, owner)
            if kind in (Kind.TEXT, Kind.ANY) and not self.vocabulary.is_name(word) and "`" not in span.text:
                return self._as_value(word, span, wanted, owner)
        elif isinstance(expression, Variable) and wanted.values:
            self._check_not_meant_as_value(expression, wanted, owner)
        resolved, found_type = self.value(expression)
        if not self._compatible(wanted, found_type):
            hint = "they can never be the same; change one"
            if is_word(expression) and self.vocabulary.kind(wanted) is Kind.TEXT:
                hint = f'write "{expression.name}" in quotes if it is a value'
            cause = f"{quote(expression)} is {describe(found_type)}, but {owner} is {describe(wanted)}"
            raise ModelError(cause, expression.span, hint)
        return resolved, found_type

    def fitting(self, expression: Expression, wanted: Type, owner: str) -> Expression:
        """A value that is given to something of this type, and so must be within its bounds."""
        if wanted is YES_NO and is_word(expression) and self.vocabulary.is_name(expression.name):
            return self.condition(expression)
        resolved, _ = self.beside(expression, wanted, owner)
        if (
            wanted.kind is Kind.NUMBER
            and isinstance(resolved, Constant)
            and not wanted.admits(resolved.value)
        ):
            cause = f"{shown(resolved.value)} is not a value of {owner}"
            raise ModelError(cause, resolved.span, f"it must be a {wanted}")
        return resolved

    def note_typed_arguments(self, conditions: Iterable[Expression]) -> None:
        for condition in conditions:
            for name, declared in self.vocabulary.typed_arguments(condition):
                self.variables.setdefault(name, declared)

    def misplaced_variable(self, variable: Variable, otherwise: str) -> ModelError:
        names = self.vocabulary.names.matches(variable.name)
        hint = f"write {self.vocabulary.typed_name(names[0])} for the attribute" if names else otherwise
        return ModelError(f"{variable.name} starts with a capital, so it is a variable", variable.span, hint)

    def _constant(self, value: Value, span: Span) -> Typed:
        value = self.vocabulary.symbol(value) if isinstance(value, str) else value
        return Constant(value, span), CONSTANT_TYPES[kind_of(value)]

    def _as_value(self, value: Value, span: Span, wanted: Type, owner: str) -> Typed:
        if wanted.values:
            listing = self.vocabulary.listing(wanted)
            found = listing.find(value)
            if found is None and (found := listing.find(span.text)) is None:
                raise not_a_value(value, owner, wanted, span)
            return Constant(found, span), wanted
        kind = self.vocabulary.kind(wanted)
        if kind is Kind.ANY or kind is kind_of(value):
            return self._constant(value, span)
        hints = {
            Kind.TEXT: "put it in double quotes",
            Kind.DATE: "write a date without quotes, as in 2026-04-06",
        }
        cause = f"{written(value)} is {DESCRIPTIONS[kind_of(value)]}, but {owner} is {describe(wanted)}"
        raise ModelError(cause, span, hints.get(kind, "write a number, without quotes"))

    def _argument(self, argument: Expression, attribute: Attribute, place: int) -> Expression:
        declared = attribute.parameter_types[place]
        if (
            is_word(argument)
            and not declared.values
            and self.vocabulary.kind(declared) in (Kind.ANY, Kind.TEXT)
        ):
            word = argument.name
            names = self.vocabulary.names.matches(word)
            # In `kind(tweety, bird)` the word cannot be the relation `bird`, which has arguments.
            is_relation = bool(names and self.vocabulary.attributes[names[0]].parameters)
            if is_relation or (
                (names or word in TRUTHS) and self.vocabulary.is_stated(word, attribute, place)
            ):
                return self._constant(word, argument.span)[0]
        if isinstance(argument, Variable) and not declared.values:
            return argument
        return self.fitting(argument, declared, f"the {attribute.parameters[place]} of {attribute.name}")

    def _compatible(self, one: Type, other: Type) -> bool:
        kinds = {self.vocabulary.kind(one), self.vocabulary.kind(other)}
        if one.values and other.values and one.values is not other.values:
            shared = not self.vocabulary.listing(one).positions.keys().isdisjoint(other.values)
            return shared and (len(kinds) == 1 or Kind.YES_NO not in kinds)
        return len(kinds) == 1 or Kind.ANY in kinds

    def _check_not_meant_as_value(self, variable: Variable, wanted: Type, owner: str) -> None:
        """`colour = Red` would hold for every colour, so a lone variable that spells a value is refused."""
        if self.vocabulary.listing(wanted).find(variable.name.lower()) is None:
            return
        if sum(isinstance(part, Variable) and part.name == variable.name for part in walk(*self.whole)) <= 1:
            cause = f"{variable.name} starts with a capital, so it is a variable that matches any value"
            raise ModelError(cause, variable.span, f"write {variable.name.lower()} for that value of {owner}")

    def _conditions(self, operator: str, operands: tuple[Expression, ...]) -> tuple[Expression, ...]:
        """Each operand is checked even if another is at fault."""
        outside = self.variables, self.equated
        resolved = list(operands)
        faults: list[Problem] = []
        failed = False
        # What binds a variable comes first, so that its type is known wherever it is used.
        for place in sorted(range(len(operands)), key=lambda place: not _may_bind(operands[place])):
            if operator != "and":
                self.variables, self.equated = dict(outside[0]), set(outside[1])
            try:
                resolved[place] = self.condition(operands[place])
            except ModelError as error:
                failed = True
                faults += error.problems
                if len(faults) >= MOST_PROBLEMS:
                    break
        self.variables, self.equated = outside
        if failed:
            raise ModelError.of(faults) if faults else Excused()
        return tuple(resolved)

    def _call(self, call: Apply) -> Typed:
        operator, operands, span = call
        if operator == "conflict":
            return Apply(operator, (self.value(operands[0])[0],), span), ON_CONDITIONS[operator]
        if operator in ON_CONDITIONS:
            conditions = self._conditions(operator, operands)
            if operator == "concluded" and getattr(conditions[0], "operator", "") != "is":
                raise ModelError("concluded takes one term", span, "write concluded(power is low)")
            return Apply(operator, conditions, span), ON_CONDITIONS[operator]
        if operator == "known":
            resolved = self.value(operands[0])[0]
            if len(operands) > 1 or not isinstance(resolved, Atom):
                raise ModelError("known takes one attribute", span, "write known(age)")
            return Apply(operator, (resolved,), span), YES_NO
        if operator in EXTREMES:
            if len(operands) < 2:
                hint = f"write {operator}(a, b), or {operator}(amount(X) where condition)"
                raise ModelError(f"{operator} needs at least two values", span, hint)
            comparable, result = self._comparable(operands)
            return Apply(operator, comparable, span), result
        wanted, result, written_as = SIGNATURES[operator]
        if len(operands) != len(wanted) and (operator, len(operands)) != ("round", 1):
            cause = f"{operator} cannot take {len(operands)} value{'s' * (len(operands) > 1)}"
            raise ModelError(cause, span, f"write {written_as}")
        return Apply(operator, tuple(map(self.operand, operands, wanted)), span), result

    def _python_call(self, call: Atom, result: Type | None = None) -> Typed:
        function = self.vocabulary.functions[call.name]
        if misfit := function.misfit(len(call.arguments)):
            raise ModelError(f"this does not fit the Python function {call.name}", call.span, misfit)
        function = function.giving(result) if result else function
        operands = [self.beside(argument, ANY, call.name)[0] for argument in call.arguments]
        return Apply(
            "python", (Constant(cast(Value, function), call.span), *operands), call.span
        ), function.result

    def _comparable(self, operands: tuple[Expression, ...]) -> tuple[tuple[Expression, ...], Type]:
        """Operands that are all numbers or all dates."""
        typed = [self.value(operand) for operand in operands]
        kinds = [self.vocabulary.kind(found) for _, found in typed]
        wanted = DATE if Kind.DATE in kinds else NUMBER
        for operand, kind in zip(operands, kinds, strict=True):
            if kind is not wanted.kind and kind is not Kind.ANY:
                self.operand(operand, wanted)
        return tuple(resolved for resolved, _ in typed), wanted if wanted.kind in kinds else ANY

    def _aggregate(self, aggregate: Aggregate) -> Typed:
        function, terms, condition, span = aggregate
        if function != "count" and len(terms) > 1:
            raise ModelError(
                f"{function} takes one amount", terms[1].span, f"write {function}(a + b where ...)"
            )
        outside = self.variables, self.equated
        self.variables, self.equated = dict(self.variables), set(self.equated)
        try:
            self.note_typed_arguments([condition])
            condition = self.condition(condition)
            if function == "count":
                terms, result = tuple([self.value(term)[0] for term in terms]), COUNT
            elif function in EXTREMES:
                terms, result = self._comparable(terms)
            else:
                terms, result = (self.operand(terms[0], NUMBER),), NUMBER
        finally:
            self.variables, self.equated = outside
        return Aggregate(function, terms, condition, span), result


def _may_bind(condition: Expression) -> bool:
    if not isinstance(condition, Apply) or condition.operator not in ("=", "in", "between"):
        return False
    left, right, *_ = condition.operands
    return isinstance(left, Variable) or (condition.operator == "=" and isinstance(right, Variable))
