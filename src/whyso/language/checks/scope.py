"""The variables of one statement, and how a word or a value is read beside something of a known type."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from whyso.language.checks.variables import has_variables
from whyso.language.checks.vocabulary import TRUTHS, Vocabulary, not_a_value
from whyso.language.checks.words import Owner, is_truth, quote, quoted
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable, is_bare, walk
from whyso.language.source import Span, new
from whyso.language.types import (
    ANY,
    DATE,
    LIST,
    NUMBER,
    RECORD,
    TEXT,
    YES_NO,
    Compound,
    ListOf,
    OneOf,
    Record,
    Text,
    Type,
    Value,
    type_of_value,
    written,
)
from whyso.language.types.base import cut

Typed: TypeAlias = tuple[Expression, Type]

SYMBOL = OneOf()
"""The type of a word or quoted text that belongs to no list of values."""


class Scope(ABC):
    """`whole` has the expressions of the statement, which share their variables."""

    def __init__(self, vocabulary: Vocabulary, whole: Sequence[Expression] = ()) -> None:
        self.vocabulary = vocabulary
        self.whole = whole
        self.variables: dict[str, Type] = {}
        # The variables that an earlier `=`, `in` or parameter has given their values.
        self.equated: set[str] = set()
        self.has_variables = has_variables(whole)
        if self.has_variables:
            self.note_typed_arguments(whole)

    @abstractmethod
    def value(self, expression: Expression) -> Typed:
        """An expression in which a bare word must be an attribute, yes or no."""

    @abstractmethod
    def condition(self, expression: Expression) -> Expression:
        """An expression that must be yes or no."""

    @abstractmethod
    def compound(self, expression: Apply | Atom, wanted: Type, owner: Owner) -> Apply | None:
        """An `if`, a list, a record or a Python call that takes on the wanted type. None for any other."""

    def note_typed_arguments(self, conditions: Iterable[Expression]) -> None:
        for condition in conditions:
            for name, declared in self.vocabulary.typed_arguments(condition):
                self.variables.setdefault(name, declared)

    def beside(self, expression: Expression, wanted: Type, owner: Owner) -> Typed:
        """An expression that is compared with, or given to, something of a known type."""
        if type(expression) is Constant:
            return self._as_value(expression.value, expression.span, wanted, owner)
        if type(expression) is Apply or (type(expression) is Atom and expression.arguments):
            if compound := self.compound(expression, wanted, owner):
                return compound, compound.type
        elif type(expression) is Atom:
            word, span = expression.name, expression.span
            if wanted.values and (found := self.vocabulary.listing(wanted).find(word)) is not None:
                return new(Constant, (found, span)), wanted
            if word in TRUTHS and is_truth(expression):
                return self._as_value(word if wanted.base is TEXT else TRUTHS[word], span, wanted, owner)
            if not self.vocabulary.is_name(word) and wanted.base in (TEXT, ANY) and "`" not in span.text:
                return self._as_value(word, span, wanted, owner)
        elif isinstance(expression, Variable) and wanted.values:
            self._check_not_meant_as_value(expression, wanted, owner)
        resolved, found_type = self.value(expression)
        if found_type is not wanted and not self._compatible(wanted, found_type):
            hint = "they can never be the same; change one"
            if is_bare(expression) and wanted.base is TEXT:
                hint = f'write "{expression.name}" in quotes if it is a value'
            cause = f"{quote(expression)} is {found_type.description}, but {quoted(owner)} is"
            raise ModelError(f"{cause} {wanted.description}", expression.span, hint)
        return resolved, found_type

    def compared(self, expression: Expression, wanted: Type, owner: Owner) -> Typed:
        """As `beside`. Text is compared without regard to case, so a word may match several spellings."""
        if isinstance(wanted, Text):
            word = expression.value if isinstance(expression, Constant) else None
            if is_bare(expression) and not self.vocabulary.is_name(expression.name):
                word = expression.name
            if isinstance(word, str) and self.vocabulary.symbols.ambiguity(word):
                return Constant(word, expression.span), SYMBOL
        return self.beside(expression, wanted, owner)

    def constant(self, value: Value, span: Span) -> Typed:
        if isinstance(value, str):
            return new(Constant, (self.vocabulary.symbol(value, span), span)), SYMBOL
        return new(Constant, (value, span)), type_of_value(value)

    def _as_value(self, value: Value, span: Span, wanted: Type, owner: Owner) -> Typed:
        if wanted.values:
            listing = self.vocabulary.listing(wanted)
            found = listing.find(value)
            if found is None and (found := listing.find(span.text)) is None:
                raise not_a_value(value, quoted(owner), wanted, span)
            return new(Constant, (found, span)), wanted
        own = type_of_value(value)
        if own is NUMBER and wanted.base is NUMBER:
            return new(Constant, (value, span)), own
        if isinstance(value, Compound) and wanted.base is own and not wanted.admits(value):
            raise ModelError(
                f"{cut(written(value))} is not a value of {quoted(owner)}", span, f"its type is {wanted}"
            )
        if wanted.base is ANY or wanted.base is own:
            return self.constant(value, span)
        hints = {
            LIST: "write a list as [a, b]",
            RECORD: "write a record as {name: value}",
            TEXT: "put it in double quotes",
            DATE: "write a date without quotes, as in 2026-04-06",
        }
        # The code 01234 has lost its zero as a number.
        figure = span.text if span.text.isdecimal() else written(value)
        cause = f"{figure} is {own.description}, but {quoted(owner)} is {wanted.description}"
        if wanted.is_timed:
            raise ModelError(cause, span, f"write it as {wanted.write(wanted.typical)}")
        raise ModelError(cause, span, hints.get(wanted.base, "write a number, without quotes"))

    def _compatible(self, one: Type, other: Type) -> bool:
        """Whether the two types can have a value in common."""
        is_same_base = one.base is other.base
        if isinstance(one, ListOf) and isinstance(other, ListOf):
            return self._compatible(one.item, other.item)
        if isinstance(one, Record) and isinstance(other, Record):
            return all(self._compatible(each, other.fields.get(name, ANY)) for name, each in one.pairs)
        if one.values and other.values and one.values is not other.values:
            shared = not self.vocabulary.listing(one).positions.keys().isdisjoint(other.values)
            # Python takes yes for 1 and no for 0.
            return shared and (is_same_base or YES_NO not in (one.base, other.base))
        return is_same_base or ANY in (one.base, other.base)

    def _check_not_meant_as_value(self, variable: Variable, wanted: Type, owner: Owner) -> None:
        """`colour = Red` would hold for every colour, so a lone variable that spells a value is refused."""
        if self.vocabulary.listing(wanted).find(variable.name.lower()) is None:
            return
        if sum(isinstance(part, Variable) and part.name == variable.name for part in walk(*self.whole)) <= 1:
            cause = f"{variable.name} starts with a capital, so it is a variable that matches any value"
            raise ModelError(
                cause, variable.span, f"write {variable.name.lower()} for that value of {quoted(owner)}"
            )
