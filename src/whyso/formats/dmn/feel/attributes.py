"""Attributes for the parts of expressions, so that no rule repeats a large part or nests too deep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from whyso.formats.dmn.feel.operands import Computed, Operand, Truth, UntypedInput, is_value
from whyso.formats.dmn.feel.types import FeelType, Kind
from whyso.language.draft import Declaration, DraftRule, Statement
from whyso.language.expressions import Aggregate, Apply, Atom, Constant, Expression, Variable, is_apply, parts
from whyso.language.model import Conclusion, Measure, Origin
from whyso.language.source import Source, Span
from whyso.language.types import ANY, DATE, EXACT_TEXT, NUMBER, YES_NO, Type
from whyso.language.types.times import TEMPORAL_TYPES

# A part of more nodes than this is not written twice.
LARGEST_COPY = 8
DEEPEST = 24
CONDITIONS = ("and", "or", "not", "=", "!=", "<", "<=", ">", ">=", "in", "between", "has_value", "identical")
SCALARS: dict[Kind, Type] = {Kind.NUMBER: NUMBER, Kind.STRING: EXACT_TEXT, Kind.DATE: DATE} | {
    Kind(name): found for name, found in TEMPORAL_TYPES.items()
}


def declared_type(found: FeelType) -> Type:
    """For an attribute that rules conclude. A yes/no attribute could not be null."""
    return SCALARS.get(found.kind, ANY)


def core_type(found: FeelType) -> Type:
    """For an input that is neither a list nor a context."""
    return YES_NO if found.kind is Kind.BOOLEAN else declared_type(found)


def unwritten(name: str, place: Span) -> Variable:
    """An explanation puts a variable's value where its text stands, so it has a text of its own."""
    source = Source(place.source.name, f"item {name}")
    source.line_starts = range(1 - place.line, 1)
    return Variable(name, Span(source, len("item "), len(source.text)))


class Written(NamedTuple):
    """An expression as it will stand in a rule. The `original` is kept so that its `id` stays its own."""

    original: Expression
    expression: Expression
    size: int
    depth: int
    variables: frozenset[str]


class Attributes:
    def __init__(self, fresh: Callable[[str], str]) -> None:
        self.fresh = fresh
        self.owner = ""
        self.statements: list[Statement] = []
        self.texts: list[str] = []
        """Every text in the rules, for `Draft.quoted`, so that each keeps its letter case."""
        self._written: dict[int, Written] = {}
        self.columns: set[int] = set()
        """The `id` of each expression that a table's cells test."""
        self._parts: Counter[str] = Counter()

    def helper_name(self, hint: str) -> str:
        return self.fresh(f"{self.owner}: {hint}" if self.owner else hint)

    def expression(self, operand: Operand) -> Expression:
        return self.written(operand.expression)

    def define(self, name: str, operand: Operand, span: Span) -> Operand:
        """Conclude the attribute, whose arguments are the variables that the operand depends on."""
        is_truth = isinstance(operand, Truth) and operand.is_never_null
        declared = YES_NO if is_truth else declared_type(operand.type)
        atom = self._conclude(name, self._write(operand.expression), declared, span)
        if isinstance(operand, UntypedInput):
            return UntypedInput(operand.given, atom)
        return Truth(atom) if is_truth else Computed(atom, operand.type, declared)

    def named(self, operand: Operand, hint: str, span: Span) -> Operand:
        if not is_value(operand) or operand.kind is Kind.NULL or isinstance(operand.core, Atom | Constant):
            return operand
        return self.define(self.helper_name(hint), operand, span)

    def conclude(self, atom: Atom, value: Expression, declared: Type) -> None:
        """`let atom: declared = value`, where the atom's arguments are variables."""
        self.declare(atom, declared)
        conclusions = (Conclusion(atom, value, None, value.span),)
        self.statements.append(DraftRule(Origin.LET, None, conclusions, Measure.CERTAIN, value.span))

    def declare(self, atom: Atom, declared: Type) -> None:
        names = tuple([each.name for each in atom.arguments if isinstance(each, Variable)])
        self.statements.append(Declaration(atom.name, atom.span, declared, names, (ANY,) * len(names)))

    def written(self, expression: Expression) -> Expression:
        return self._write(expression).expression

    def _conclude(self, name: str, part: Written, declared: Type, span: Span) -> Atom:
        atom = Atom(name, tuple(unwritten(each, span) for each in sorted(part.variables)), span)
        self.conclude(atom, part.expression, declared)
        return atom

    def _write(self, whole: Expression) -> Written:
        uses: Counter[int] = Counter()
        order: list[Expression] = []
        pending = [(whole, False)]
        while pending:
            part, is_ready = pending.pop()
            if is_ready:
                order.append(part)
                continue
            uses[id(part)] += 1
            if id(part) in self._written:
                self._share(part, is_repeated=True)
            elif uses[id(part)] == 1:
                pending += [(part, True), *((inner, False) for inner in reversed(parts(part)))]
        for part in order:
            self._written[id(part)] = self._rebuilt(part)
            if part is not whole:
                self._share(part, is_repeated=uses[id(part)] > 1)
        return self._written[id(whole)]

    def _rebuilt(self, part: Expression) -> Written:
        inner = [self._written[id(each)] for each in parts(part)]
        operands = tuple(each.expression for each in inner)
        variables = frozenset[str]().union(*(each.variables for each in inner))
        if isinstance(part, Apply) and inner and id(part.operands[0]) not in self.columns:
            operands = (_apart(operands[0], part.span), *operands[1:])
        rebuilt = part
        match part:
            case Constant(str() as text):
                self.texts.append(text)
            case Variable():
                variables = frozenset({part.name})
            case Atom():
                rebuilt = part._replace(arguments=operands)
            case Apply():
                rebuilt = part._replace(operands=operands)
            case Aggregate():
                rebuilt = part._replace(terms=operands[:-1], condition=operands[-1])
                variables -= self._written[id(parts(part.condition)[0])].variables
        depth = 1 + max((each.depth for each in inner), default=0)
        return Written(part, rebuilt, 1 + sum(each.size for each in inner), depth, variables)

    def _share(self, part: Expression, is_repeated: bool) -> None:
        found = self._written[id(part)]
        gives_positions = is_apply(part, "between") and isinstance(part.operands[0], Variable)
        is_large = found.depth > DEEPEST or (is_repeated and found.size > LARGEST_COPY)
        if is_large and not gives_positions and not isinstance(found.expression, Atom):
            is_test = isinstance(part, Aggregate) and part.function in ("every", "some")
            self._parts[self.owner] += 1
            name = self.helper_name(f"part {self._parts[self.owner]}")
            atom = self._conclude(
                name, found, YES_NO if is_test or is_apply(part, *CONDITIONS) else ANY, part.span
            )
            self._written[id(part)] = found._replace(expression=atom, size=1, depth=1)


def _apart(first: Expression, whole: Span) -> Expression:
    """Explanations take an operand that is written earlier in the file for the column of a table's cell."""
    if first.span.source is not whole.source or first.span.end > whole.start:
        return first
    return first._replace(span=first.span._replace(source=copy(whole.source)))
