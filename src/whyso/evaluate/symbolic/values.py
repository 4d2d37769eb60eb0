"""The value of a term when the inputs are left open: like a column, but with formulas for its entries."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from datetime import date
from math import inf
from typing import NamedTuple

from whyso.evaluate.symbolic.dates import exists, is_between, stamp
from whyso.evaluate.symbolic.formulas import BOOL, FALSE, INT, REAL, TRUE, Formula, Formulas, real
from whyso.ground.nodes import identity
from whyso.language.functions import equal
from whyso.language.types import ANY, DATE, NUMBER, Compound, Quantity, Type, Value, type_of_value
from whyso.language.types.compound import Temporal

CODE_OF_YES = 0
Options = tuple[tuple[Value, Formula], ...]


class Inexpressible(Exception):
    """There is no formula for this value, and no free value can stand for it."""


class Symbolic(NamedTuple):
    """Either one of some `options`, or an `amount`. At most one of the three states holds."""

    options: Options = ()
    amount: Formula = ""
    """A number, the stamp of a date, or the code of a value of any type."""
    base: Type = NUMBER
    """The type of the amount: `NUMBER`, `DATE`, or `ANY` for a code."""
    lacks: Formula = FALSE
    unknown: Formula = FALSE
    fault: Formula = FALSE
    limits: tuple[float, float] = (-inf, inf)
    """Bounds on the amount that are known without z3, and spare it a search."""

    @property
    def is_coded(self) -> bool:
        return self.base is ANY

    def having(self, value: Value) -> Formula:
        if self.is_coded and value is True:
            return f"(= {self.amount} {CODE_OF_YES})"
        return next((when for option, when in self.options if identity(option) == identity(value)), FALSE)

    def in_state_of(self, other: Symbolic) -> Symbolic:
        return self._replace(lacks=other.lacks, unknown=other.unknown, fault=other.fault)


NO_VALUE = Symbolic(lacks=TRUE)
UNDECIDED = Symbolic(unknown=TRUE)
AT_FAULT = Symbolic(fault=TRUE)


def constant(value: Value | None) -> Symbolic:
    return NO_VALUE if value is None else Symbolic(((value, TRUE),))


def literal(value: Value) -> Formula:
    if isinstance(value, date):
        return str(stamp(value))
    if isinstance(value, bool | str | Compound | Temporal):
        raise Inexpressible
    return real(value)


class Values(Formulas):
    def __init__(self) -> None:
        super().__init__()
        self.premises: list[Formula] = []
        """Facts about the free values that were made for the node being encoded."""
        self.is_exact = True
        """Whether the formulas of that node allow only values that the engine can give."""
        self.can_fail = False
        """Whether a fault can arise at that node, as opposed to being passed on."""
        self.stand_ins: Container[Value] = ()
        """The texts that stand for all those that the model does not name."""
        self.codes: dict[tuple[type, Value], int] = {(bool, True): CODE_OF_YES}
        """A text or a list that z3 cannot work out is an integer, and so is each value that it may equal."""

    def code(self, value: Value) -> Formula:
        return str(self.codes.setdefault((type(value), value), len(self.codes)))

    def truth(self, holds: Formula) -> Symbolic:
        return Symbolic(((True, holds), (False, self.none(holds))))

    def one_of(self, values: Sequence[Value]) -> Symbolic:
        """A free choice."""
        left, options = TRUE, []
        for value in values[:-1]:
            taken = self.free(BOOL)
            options.append((value, self.all(left, taken)))
            left = self.all(left, self.none(taken))
        return Symbolic((*options, (values[-1], left)))

    def some_number(self, low: float | None = None, high: float | None = None) -> Formula:
        """Stands for a number that cannot be worked out."""
        self.is_exact = False
        return self.bounded(self.free(REAL), low, high)

    def of_type(self, declared: Type) -> tuple[Symbolic, Formula]:
        """A free value, and the premise that it is of the type."""
        if declared.values:
            return self.one_of(declared.values), TRUE
        if declared is DATE:
            day = self.free(INT)
            is_real = self.all(exists(self, day), is_between(self, day, date.min, date.max))
            return Symbolic(amount=day, base=DATE), is_real
        if declared.base is not NUMBER:
            return Symbolic(amount=self.free(INT), base=ANY), TRUE
        number = self.number("to_real", self.free(INT)) if declared.whole else self.free(REAL)
        return Symbolic(amount=number), self.inside(number, declared.low, declared.high)

    def some_date(self) -> Formula:
        day = self.free(INT)
        self.premises.append(exists(self, day))
        return day

    def bounded(self, number: Formula, low: float | None, high: float | None) -> Formula:
        self.premises.append(self.inside(number, low, high))
        return number

    def inside(self, number: Formula, low: float | None, high: float | None) -> Formula:
        bounds = ((">=", low), ("<=", high))
        return self.all(*(self.test(sign, number, real(end)) for sign, end in bounds if end is not None))

    def known(self, value: Symbolic) -> Formula:
        return self.none(value.lacks, value.unknown, value.fault)

    def holds(self, condition: Symbolic) -> Formula:
        return self.all(self.known(condition), condition.having(True))

    def fails(self, condition: Symbolic) -> Formula:
        return self.all(self.known(condition), self.none(condition.having(True)))

    def gathered(self, options: Iterable[tuple[Value, Formula]]) -> Options:
        groups: dict[object, tuple[Value, list[Formula]]] = {}
        for value, when in options:
            if when != FALSE:
                groups.setdefault(identity(value), (value, []))[1].append(when)
        return tuple([(value, self.any(*whens)) for value, whens in groups.values()])

    def amount(self, value: Symbolic, base: Type = NUMBER) -> Formula:
        """The value as one formula. It must be of the type `base`."""
        if value.amount and value.base is base and not value.is_coded:
            return value.amount
        is_mixed = any(type_of_value(option) is not base for option, _ in value.options)
        if value.amount or is_mixed or not isinstance(base, Quantity):
            raise Inexpressible
        amounts = [(when, literal(option)) for option, when in value.options]
        return self._first(base.sort, amounts or [(TRUE, literal(base.at(1)))])

    def _coded(self, value: Symbolic) -> Formula:
        if value.amount and not value.is_coded:
            raise Inexpressible
        return value.amount or self._first(INT, [(when, self.code(option)) for option, when in value.options])

    def _first(self, sort: str, choices: Sequence[tuple[Formula, Formula]]) -> Formula:
        result = choices[-1][1]
        for when, chosen in reversed(choices[:-1]):
            result = self.choose(sort, when, chosen, result)
        return result

    def select(self, choices: Sequence[tuple[Formula, Symbolic]], otherwise: Symbolic) -> Symbolic:
        """The first choice whose condition holds."""
        left, taken = TRUE, []
        for when, value in [*choices, (TRUE, otherwise)]:
            if (here := self.all(left, when)) != FALSE:
                taken.append((here, value))
            left = self.all(left, self.none(when))
        if len(taken) == 1:
            return taken[0][1]
        base = next((value.base for _, value in taken if value.amount), None)
        if base is ANY:
            codes = [(when, self._coded(v)) for when, v in taken if v.amount or v.options]
            result = Symbolic(amount=self._first(INT, codes), base=ANY)
        elif isinstance(base, Quantity):
            amounts = [(when, self.amount(v, base)) for when, v in taken if v.amount or v.options]
            result = Symbolic(amount=self._first(base.sort, amounts), base=base)
        else:
            options = ((v, self.all(when, then)) for when, value in taken for v, then in value.options)
            result = Symbolic(self.gathered(options))
        return result._replace(
            lacks=self.any(*(self.all(when, value.lacks) for when, value in taken)),
            unknown=self.any(*(self.all(when, value.unknown) for when, value in taken)),
            fault=self.any(*(self.all(when, value.fault) for when, value in taken)),
        )

    def equal(self, one: Symbolic, other: Symbolic) -> Formula:
        """It means nothing unless both are known."""
        if one.amount and other.amount:
            if one.is_coded != other.is_coded:
                raise Inexpressible
            return self.test("=", one.amount, other.amount) if one.base is other.base else FALSE
        if other.amount or (not one.amount and len(other.options) > len(one.options)):
            one, other = other, one

        def matches(value: Value) -> Formula:
            if one.is_coded:
                return self.test("=", one.amount, self.code(value))
            if not isinstance(type_of_value(value), Quantity):
                return one.having(value)
            if one.amount:
                return (
                    self.test("=", one.amount, literal(value)) if type_of_value(value) is one.base else FALSE
                )
            return self.any(*(when for option, when in one.options if equal(option, value)))

        return self.any(*(self.all(when, matches(value)) for value, when in other.options))

    def after(self, operands: Sequence[Symbolic], result: Symbolic) -> Symbolic:
        """The result, where all operands are known. Elsewhere it takes the highest of their states."""
        lacks = self.any(*(operand.lacks for operand in operands))
        fault = self.any(*(operand.fault for operand in operands))
        unknown = self.any(*(operand.unknown for operand in operands))
        known = self.none(lacks, fault, unknown)
        self.can_fail |= result.fault != FALSE
        return result._replace(
            lacks=self.any(lacks, self.all(known, result.lacks)),
            fault=self.any(self.all(self.none(lacks), fault), self.all(known, result.fault)),
            unknown=self.all(self.none(lacks, fault), unknown),
        )

    def unless(self, settled: Formula, operands: Sequence[Symbolic], result: Symbolic) -> Symbolic:
        """Kleene's rule: unless `settled`, it is unknown if an operand is, or else at fault if one is."""
        unknown = self.any(*(operand.unknown for operand in operands))
        fault = self.any(*(operand.fault for operand in operands))
        return result._replace(
            unknown=self.all(self.none(settled), unknown),
            fault=self.all(self.none(settled, unknown), fault),
        )
