"""What a term comes to in an open case: the counterpart of a column, with formulas for its entries."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date
from math import inf
from typing import NamedTuple

from whyso.ground.nodes import identity
from whyso.language.functions import equal
from whyso.language.values import Kind, Value, kind_of
from whyso.verify.symbolic.dates import exists, stamp
from whyso.verify.symbolic.formulas import BOOL, FALSE, INT, REAL, TRUE, Formula, Formulas, real

SORTS = {Kind.NUMBER: REAL, Kind.DATE: INT}
Options = tuple[tuple[Value, Formula], ...]


class Inexpressible(Exception):
    """No formula says what this comes to, nor even of what kind it is."""


class Symbolic(NamedTuple):
    """Either one of some `options`, or an `amount`. At most one of the three states holds."""

    options: Options = ()
    amount: Formula = ""
    """A number, or the stamp of a date."""
    kind: Kind = Kind.NUMBER
    lacks: Formula = FALSE
    unknown: Formula = FALSE
    fault: Formula = FALSE
    limits: tuple[float, float] = (-inf, inf)
    """What the amount plainly lies between. It spares z3 a search."""

    def having(self, value: Value) -> Formula:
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
    if isinstance(value, bool | str):
        raise Inexpressible
    return real(value)


class Values(Formulas):
    def __init__(self) -> None:
        super().__init__()
        self.premises: list[Formula] = []
        """What is known of the free values that were made for the node in hand."""
        self.is_exact = True
        """Whether the node in hand has no free value that the engine would not be free to take."""
        self.can_fail = False
        """Whether a fault can arise at the node in hand, as opposed to being passed on."""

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

    def amount(self, value: Symbolic, kind: Kind = Kind.NUMBER) -> Formula:
        if value.amount and value.kind is kind:
            return value.amount
        if value.amount or kind not in SORTS or any(kind_of(v) is not kind for v, _ in value.options):
            raise Inexpressible
        amounts = [(when, literal(option)) for option, when in value.options]
        return self._first(SORTS[kind], amounts or [(TRUE, literal(0 if kind is Kind.NUMBER else date.min))])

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
        if kind := next((value.kind for _, value in taken if value.amount), None):
            amounts = [(when, self.amount(v, kind)) for when, v in taken if v.amount or v.options]
            result = Symbolic(amount=self._first(SORTS[kind], amounts), kind=kind)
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
            return self.test("=", one.amount, other.amount) if one.kind is other.kind else FALSE
        if other.amount or (not one.amount and len(other.options) > len(one.options)):
            one, other = other, one

        def matches(value: Value) -> Formula:
            if kind_of(value) not in SORTS:
                return one.having(value)
            if one.amount:
                return self.test("=", one.amount, literal(value)) if kind_of(value) is one.kind else FALSE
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
        """Kleene's rule: unless it is settled, it waits for its operands, and only then is at fault."""
        unknown = self.any(*(operand.unknown for operand in operands))
        fault = self.any(*(operand.fault for operand in operands))
        return result._replace(
            unknown=self.all(self.none(settled), unknown),
            fault=self.all(self.none(settled, unknown), fault),
        )
