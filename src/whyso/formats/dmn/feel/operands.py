"""What a FEEL expression is translated to: a core expression, or a structure that exists only while loading.

Operands share their expressions freely. `attributes.py` names the shared parts before a rule is written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from whyso.formats.dmn.feel import syntax
from whyso.formats.dmn.feel.types import PLAIN, FeelType, Kind, common_type, context_of, list_of
from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression, is_apply
from whyso.language.source import Span
from whyso.language.types import ANY, YES_NO, Type, Value

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "between")
# `check` can order the result of one of these only if it is told that it is a number.
OF_ANY_TYPE = ("field", "least", "greatest", "divided")


class Operand:
    kind: Kind
    span: Span

    @property
    def type(self) -> FeelType:
        return PLAIN[self.kind]

    @property
    def core(self) -> Expression | None:
        """None for a function or a range, and for what holds one."""
        return None

    @property
    def expression(self) -> Expression:
        if self.core is None:
            cause = "a function or a range is needed here as a value, which is not supported"
            raise ModelError(cause, self.span, "call the function, or test a value against the range")
        return self.core

    @property
    def constant(self) -> Value | None:
        return None


Scope: TypeAlias = Mapping[str, Operand]


class Computed(Operand):
    """`declared` is the core type, where the expression is an attribute."""

    def __init__(self, expression: Expression, found: FeelType, declared: Type = ANY) -> None:
        self._core, self._type, self.declared = expression, found, declared
        self.kind, self.span = found.kind, expression.span

    @property
    def type(self) -> FeelType:
        return self._type

    @property
    def core(self) -> Expression:
        return self._core

    @property
    def constant(self) -> Value | None:
        return self._core.value if isinstance(self._core, Constant) else None


class UntypedInput(Computed):
    """A case can give a time only as text, and does not tell the text "12345" from that number.

    So a text is read as what it spells, and `operators.beside` spells it again where a text is wanted.
    """

    def __init__(self, given: Atom, expression: Expression | None = None) -> None:
        super().__init__(expression or applied("with_times", given.span, given), PLAIN[Kind.ANY])
        self.given = given


class Truth(Operand):
    """A boolean as two conditions of the core. It is null where neither holds."""

    kind = Kind.BOOLEAN

    def __init__(self, holds: Expression, fails: Expression | None = None) -> None:
        self.holds, self.fails, self.span = holds, fails or negated(holds), holds.span
        self.is_never_null = fails is None

    @cached_property
    def core(self) -> Expression:
        return (
            self.holds if self.is_never_null else applied("three_valued", self.span, self.holds, self.fails)
        )


class Items(Operand):
    """A list that is known item by item."""

    kind = Kind.LIST

    def __init__(self, items: Iterable[Operand], span: Span) -> None:
        self.items, self.span = tuple(items), span
        self._type = list_of(common_type(item.type for item in self.items))
        self._core = applied("[]", span, *self.items) if all(map(is_value, self.items)) else None

    @property
    def type(self) -> FeelType:
        return self._type

    @property
    def core(self) -> Expression | None:
        return self._core


class Record(Operand):
    """A context that is known entry by entry. An entry is not looked up until it is needed."""

    kind = Kind.CONTEXT

    def __init__(self, entries: Scope, span: Span) -> None:
        self.entries, self.span = entries, span

    @cached_property
    def type(self) -> FeelType:
        return context_of({name: entry.type for name, entry in self.entries.items()})

    @cached_property
    def core(self) -> Expression | None:
        if not all(map(is_value, self.entries.values())):
            return None
        pairs = ((Constant(name, self.span), entry) for name, entry in self.entries.items())
        return applied("{}", self.span, *(part for pair in pairs for part in pair))


class Structure(Record):
    """A structured input, which is an attribute both as a whole and field by field."""

    def __init__(self, entries: Scope, whole: Atom, declared: FeelType) -> None:
        super().__init__(entries, whole.span)
        self.type, self.core = declared, whole


class Range(Operand):
    """`[1..5)`, or a comparison such as `< 5`, which has an `operator` and may lack an end."""

    kind = Kind.RANGE

    def __init__(
        self,
        ends: tuple[Operand | None, Operand | None],
        includes: tuple[bool, bool],
        span: Span,
        operator: str = "",
    ) -> None:
        self.ends, self.includes, self.span, self.operator = ends, includes, span, operator

    @property
    def type(self) -> FeelType:
        return FeelType(Kind.RANGE, common_type(end.type for end in self.ends if end))


class Closure(Operand):
    kind = Kind.FUNCTION

    def __init__(self, function: syntax.Function, scope: Scope) -> None:
        self.function, self.scope, self.span = function, scope, function.span


class Native(Operand):
    """A function that Python translates, from its arguments, any names of them, and the place."""

    kind = Kind.FUNCTION

    def __init__(self, call: Callable[[Sequence[Operand], Sequence[str], Span], Operand], span: Span) -> None:
        self.call, self.span = call, span


def is_value(operand: Operand) -> bool:
    return operand.core is not None


def null(span: Span) -> Computed:
    return Computed(Apply("no value", (), span), PLAIN[Kind.NULL])


def literal(value: Value | None, span: Span) -> Operand:
    if value is None:
        return null(span)
    if isinstance(value, bool):
        return Truth(Constant(value, span))
    if not isinstance(value, str):
        return Computed(
            Constant(value, span), PLAIN[Kind.NUMBER if isinstance(value, int | float) else Kind.DATE]
        )
    return Computed(Constant(value, span), PLAIN[Kind.STRING])


def applied(operator: str, span: Span, *operands: Operand | Expression | Value) -> Expression:
    def part(operand: Operand | Expression | Value) -> Expression:
        if isinstance(operand, Operand):
            return operand.expression
        return operand if isinstance(operand, tuple) else Constant(operand, span)

    parts = tuple(map(part, operands))
    # The checker would refuse such a comparison, as an author's slip.
    if operator in COMPARISONS and any(is_apply(each, "no value") for each in parts):
        return Constant(False, span)
    return Apply(operator, parts, span)


def computed(
    operator: str, result: Kind | FeelType, span: Span, *operands: Operand | Expression | Value
) -> Computed:
    found = PLAIN[result] if isinstance(result, Kind) else result
    if found.kind is Kind.NULL:
        return null(span)
    expression = applied(operator, span, *operands)
    if found.kind is Kind.NUMBER and operator in OF_ANY_TYPE:
        expression = applied("of_type", span, expression, Kind.NUMBER.value)
    return Computed(expression, found)


def fixed(condition: Expression) -> bool | None:
    return condition.value is True if isinstance(condition, Constant) else None


def negated(condition: Expression) -> Expression:
    if (truth := fixed(condition)) is not None:
        return Constant(not truth, condition.span)
    return condition.operands[0] if is_apply(condition, "not") else applied("not", condition.span, condition)


def joined(operator: str, conditions: Iterable[Expression], span: Span) -> Expression:
    """`and` or `or`, without the parts that are constant."""
    decisive, parts = operator == "or", list(conditions)
    if any(fixed(part) is decisive for part in parts):
        return Constant(decisive, span)
    parts = [part for part in parts if fixed(part) is None]
    return (
        applied(operator, span, *parts) if parts[1:] else parts[0] if parts else Constant(not decisive, span)
    )


def may_be_null(operand: Operand) -> bool:
    if isinstance(operand, Truth):
        return not operand.is_never_null
    return isinstance(operand, Computed | Structure) and operand.constant is None


def is_present(operand: Operand, span: Span) -> Expression:
    """The condition that it is not null."""
    if operand.kind is Kind.NULL or not may_be_null(operand):
        return Constant(operand.kind is not Kind.NULL, span)
    return applied("has_value", span, operand)


def untyped(operand: Operand) -> Expression:
    """Its expression, of which the core's checker is to assume no type."""
    if operand.kind is Kind.NULL or is_apply(operand.expression, "untyped", "provided", "three_valued"):
        return operand.expression
    if isinstance(operand, Computed) and isinstance(operand.core, Atom) and operand.declared is ANY:
        return operand.core
    return applied("untyped", operand.span, operand)


def truth_of(operand: Operand) -> Truth:
    """What is no boolean counts as null."""
    if isinstance(operand, Truth):
        return operand
    span = operand.span
    if operand.kind not in (Kind.BOOLEAN, Kind.ANY):
        return Truth(Constant(False, span), Constant(False, span))
    if isinstance(operand, UntypedInput):
        return Truth(_spells(operand, True), _spells(operand, False))
    value = operand.expression if operand.kind is Kind.BOOLEAN else untyped(operand)
    holds = (
        value
        if isinstance(operand, Computed) and operand.declared is YES_NO
        else applied("=", span, value, True)
    )
    return Truth(holds, applied("=", span, value, False))


def _spells(operand: UntypedInput, truth: bool) -> Expression:
    """A command line, a CSV file and an interview give a boolean as a word."""
    span = operand.span
    word = applied("lower", span, applied("to_text", span, operand.given))
    words = applied("[]", span, *(each for each, meant in TRUTHS.items() if meant is truth))
    return applied("=", span, applied("is_among", span, word, words), True)


def opposite(truth: Truth, span: Span) -> Truth:
    """`fails` cannot serve as `holds`: an explanation would quote it by the text that it denies."""
    if fixed(truth.holds) is not None and fixed(truth.fails) is not None:
        return Truth(truth.fails, None if truth.is_never_null else truth.holds)
    if truth.is_never_null:
        return Truth(applied("not", span, truth.holds))
    return Truth(applied("=", span, truth, False), applied("=", span, truth, True))


def connected(operator: str, operands: Iterable[Operand], span: Span) -> Truth:
    """FEEL's three-valued `and` or `or`."""
    truths = list(map(truth_of, operands))
    holds = joined(operator, (truth.holds for truth in truths), span)
    if all(truth.is_never_null for truth in truths):
        return Truth(holds)
    return Truth(holds, joined("and" if operator == "or" else "or", (truth.fails for truth in truths), span))
