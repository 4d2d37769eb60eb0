"""The operations on certainty factors as formulas for z3."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.evaluate.symbolic.formulas import ONE, REAL, ZERO, Formula, real
from whyso.evaluate.symbolic.values import Inexpressible, Symbolic, Values, constant
from whyso.ground.nodes import Operation
from whyso.measures.certainty.evaluation import (
    THRESHOLD,
    Combination,
    Greatest,
    Least,
    Premise,
    Product,
    Reply,
    Sign,
)
from whyso.measures.grade_formulas import folded, indicator, settled

MINUS_ONE = real(-1)


def formula(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    first = operands[0]
    if isinstance(operation, Sign):
        return indicator(values, first, MINUS_ONE)
    if isinstance(operation, Reply):
        # An answer that is not plain may come with any certainty.
        plain = values.choose(REAL, values.equal(first, constant(operation.detail[2])), ONE, MINUS_ONE)
        return Symbolic(
            amount=values.choose(REAL, first.unknown, values.bounded(values.free(REAL), -1, 1), plain)
        )
    numbers = [values.amount(operand) for operand in operands]
    match operation:
        case Least():
            return folded(values, operands, values.extreme("min", numbers), MINUS_ONE)
        case Greatest():
            return folded(values, operands, values.extreme("max", numbers), ONE)
        case Product():
            product = folded(values, operands, values.number("*", *numbers), ZERO)
            amounts = [amount for amount, _ in operands[1].options if isinstance(amount, int | float)]
            # The other factor is a premise, which is from 0 to 1.
            return product._replace(limits=(min(0, *amounts), max(0, *amounts))) if amounts else product
        case Premise():
            is_weak = settled(values, operands, "<=", real(THRESHOLD))
            least = values.choose(REAL, is_weak, ZERO, values.extreme("min", numbers))
            return values.unless(is_weak, operands, Symbolic(amount=least))
        case Combination():
            return values.after(operands, _combined(values, operands))
    raise Inexpressible


def _combined(values: Values, operands: Sequence[Symbolic]) -> Symbolic:
    factors = [values.amount(operand) for operand in operands]
    total = values.some_number(-1, 1)
    proved = _some(values, "=", [values.amount(o) for o in operands if o.limits[1] >= 1], ONE)
    refuted = _some(values, "=", [values.amount(o) for o in operands if o.limits[0] <= -1], MINUS_ONE)
    fault = values.all(proved, refuted)
    # Each side counts for no more than the sum of its factors, and for no less if nothing opposes it.
    most = values.number("+", ZERO, *(values.extreme("max", [factor, ZERO]) for factor in factors))
    least = values.number("+", ZERO, *(values.extreme("min", [factor, ZERO]) for factor in factors))
    known = values.all(
        values.test("<=", least, total, most),
        values.test("=", proved, values.test("=", total, ONE)),
        values.test("=", refuted, values.test("=", total, MINUS_ONE)),
        values.implies(values.test("=", least, ZERO), values.none(_some(values, ">", factors, total))),
        values.implies(values.test("=", most, ZERO), values.none(_some(values, "<", factors, total))),
    )
    values.premises.append(values.any(fault, known))
    return Symbolic(amount=total, fault=fault)


def _some(values: Values, sign: str, numbers: Sequence[Formula], limit: Formula) -> Formula:
    return values.any(*(values.test(sign, number, limit) for number in numbers))
