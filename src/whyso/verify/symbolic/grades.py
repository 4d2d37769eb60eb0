"""Certainties and degrees as formulas.

A degree is free between 0 and 1, but is exactly 0 and exactly 1 where it should be. That keeps the formulas
linear, and is all that is needed to say whether a rule fires.
"""

from __future__ import annotations

from collections.abc import Sequence

from whyso.ground.nodes import Operation
from whyso.language.fuzzy import IN_ORDER, SHAPES, WEIGHTED
from whyso.language.model import Measure
from whyso.measures.certainty.evaluation import THRESHOLD
from whyso.verify.symbolic.arithmetic import ONE, ZERO, extreme
from whyso.verify.symbolic.formulas import BOOL, FALSE, REAL, TRUE, Formula, real
from whyso.verify.symbolic.values import Inexpressible, Symbolic, Values, constant

MINUS_ONE = real(-1)


def operate(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    if operation.measure is Measure.CERTAINTY:
        return _certainty(values, operation, operands)
    if operation.measure is Measure.FUZZY:
        return _degree(values, operation, operands)
    if operation.measure is Measure.MASS:
        fault = values.any(*(operand.fault for operand in operands))
        return Symbolic(amount=values.some_number(0, 1), fault=fault)
    raise Inexpressible


def _some(values: Values, sign: str, numbers: Sequence[Formula], limit: Formula) -> Formula:
    return values.any(*(values.test(sign, number, limit) for number in numbers))


def _settled(values: Values, operands: Sequence[Symbolic], sign: str, limit: Formula) -> Formula:
    return values.any(
        *(values.all(values.known(o), values.test(sign, values.amount(o), limit)) for o in operands)
    )


def _folded(values: Values, operands: Sequence[Symbolic], number: Formula, decisive: Formula) -> Symbolic:
    settled = _settled(values, operands, "=", decisive)
    return values.unless(settled, operands, Symbolic(amount=values.choose(REAL, settled, decisive, number)))


def _indicator(values: Values, condition: Symbolic, no: Formula) -> Symbolic:
    return Symbolic(amount=values.choose(REAL, condition.having(True), ONE, no)).in_state_of(condition)


def _certainty(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    name, first = operation.name, operands[0]
    if name == "sign":
        return _indicator(values, first, MINUS_ONE)
    if name == "said":
        # An answer that is not plain may come with any certainty.
        plain = values.choose(REAL, values.equal(first, constant(operation.detail[2])), ONE, MINUS_ONE)
        return Symbolic(
            amount=values.choose(REAL, first.unknown, values.bounded(values.free(REAL), -1, 1), plain)
        )
    numbers = [values.amount(operand) for operand in operands]
    match name:
        case "and":
            return _folded(values, operands, extreme(values, "min", numbers), MINUS_ONE)
        case "or":
            return _folded(values, operands, extreme(values, "max", numbers), ONE)
        case "times":
            product = _folded(values, operands, values.number("*", *numbers), ZERO)
            amounts = [amount for amount, _ in operands[1].options if isinstance(amount, int | float)]
            # The other factor is a premise, which is from 0 to 1.
            return product._replace(limits=(min(0, *amounts), max(0, *amounts))) if amounts else product
        case "premise":
            is_weak = _settled(values, operands, "<=", real(THRESHOLD))
            least = values.choose(REAL, is_weak, ZERO, extreme(values, "min", numbers))
            return values.unless(is_weak, operands, Symbolic(amount=least))
        case "combine":
            return values.after(operands, _combined(values, operands))
    raise Inexpressible


def _combined(values: Values, operands: Sequence[Symbolic]) -> Symbolic:
    factors = [values.amount(operand) for operand in operands]
    total = values.some_number(-1, 1)
    proved = _some(values, "=", [values.amount(o) for o in operands if o.limits[1] >= 1], ONE)
    refuted = _some(values, "=", [values.amount(o) for o in operands if o.limits[0] <= -1], MINUS_ONE)
    fault = values.all(proved, refuted)
    # Each side counts for no more than the sum of its factors, and for no less if nothing opposes it.
    most = values.number("+", ZERO, *(extreme(values, "max", [factor, ZERO]) for factor in factors))
    least = values.number("+", ZERO, *(extreme(values, "min", [factor, ZERO]) for factor in factors))
    known = values.all(
        values.test("<=", least, total, most),
        values.test("=", proved, values.test("=", total, ONE)),
        values.test("=", refuted, values.test("=", total, MINUS_ONE)),
        values.implies(values.test("=", least, ZERO), values.none(_some(values, ">", factors, total))),
        values.implies(values.test("=", most, ZERO), values.none(_some(values, "<", factors, total))),
    )
    values.premises.append(values.any(fault, known))
    return Symbolic(amount=total, fault=fault)


def _with_ends(values: Values, is_none: Formula, is_full: Formula) -> Formula:
    between = values.some_number()
    values.premises.append(values.test("<", ZERO, between, ONE))
    return values.choose(REAL, is_full, ONE, values.choose(REAL, is_none, ZERO, between))


def _degree(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    name, detail = operation.name, operation.detail
    if name == "crisp":
        return _indicator(values, operands[0], ZERO)
    numbers = [values.amount(operand) for operand in operands]
    match name:
        case "membership":
            return values.after(operands, _membership(values, detail.shape, *numbers))
        case "hedge":
            degree = extreme(values, "min", [numbers[0], ONE])
            for hedge in reversed(detail):
                degree = _hedged(values, hedge, degree)
            return values.after(operands, Symbolic(amount=degree))
        case "and":
            least = extreme(values, "min", numbers)
            return _folded(
                values, operands, least if detail == "min" else _product(values, detail, least), ZERO
            )
        case "or" if detail == "sum":
            return values.unless(FALSE, operands, Symbolic(amount=values.number("+", *numbers)))
        case "or":
            most = extreme(values, "max", numbers)
            return _folded(values, operands, most if detail == "max" else _union(values, most), ONE)
        case "share":
            return values.after(operands, Symbolic(amount=values.some_number(0, 1)))
        case "inverse":
            return values.after(operands, Symbolic(amount=values.some_number()))
        case "defuzzify":
            count = len(detail.activations)
            return _output(values, operands[:count], values.some_number(*detail.range), operands[count:])
        case _ if name in WEIGHTED:
            count = len(operands) // 2
            result = values.some_number()
            if name == "weighted_average":
                ends = [extreme(values, end, numbers[count:]) for end in ("min", "max")]
                values.premises.append(values.test("<=", ends[0], result, ends[1]))
            return _output(values, operands[:count], result, operands[count:], is_paired=True)
    raise Inexpressible


def _hedged(values: Values, hedge: str, degree: Formula) -> Formula:
    if hedge in ("any", "not"):
        return ONE if hedge == "any" else values.number("-", ONE, degree)
    return _with_ends(values, values.test("=", degree, ZERO), values.test("=", degree, ONE))


def _product(values: Values, operator: str, least: Formula) -> Formula:
    """No conjunction is above `min`, and only `bounded` makes 0 of degrees above 0."""
    is_none = values.test("=", least, ZERO)
    if operator == "bounded":
        is_none = values.any(is_none, values.free(BOOL))
    return _with_ends(values, is_none, values.test(">=", least, ONE))


def _union(values: Values, most: Formula) -> Formula:
    degree = values.some_number(0, 1)
    values.premises.append(values.test("=", f"(> {degree} 0.0)", f"(> {most} 0.0)"))
    return degree


def _output(
    values: Values,
    strengths: Sequence[Symbolic],
    number: Formula,
    needed: Sequence[Symbolic],
    is_paired: bool = False,
) -> Symbolic:
    """With `is_paired`, each strength has one of the needed values. That matters only where it fires."""
    fires = [values.test(">", values.amount(strength), ZERO) for strength in strengths]
    when = fires if is_paired else [values.any(*fires)] * len(needed)
    used = [values.select([(fired, value)], constant(0)) for fired, value in zip(when, needed, strict=True)]
    return values.after(strengths, values.after(used, Symbolic(amount=number, lacks=values.none(*fires))))


def _membership(values: Values, shape: str, x: Formula, *parameters: Formula) -> Symbolic:
    def at_most(*numbers: Formula) -> Formula:
        return values.test("<=", *numbers)

    first, last = parameters[0], parameters[-1]
    is_sound = at_most(*parameters) if SHAPES[shape].demand == IN_ORDER else TRUE
    match shape:
        case "triangle" | "trapezoid" | "rectangle" | "pi_shape":
            top = parameters if shape == "rectangle" else (parameters[1], parameters[-2])
            is_full = at_most(top[0], x, top[1])
            is_none = values.any(
                values.all(at_most(x, first), values.test("<", x, top[0])),
                values.all(at_most(last, x), values.test(">", x, top[1])),
            )
        case "s_shape":
            is_none, is_full = at_most(x, first), at_most(last, x)
        case "z_shape":
            is_none, is_full = at_most(last, x), at_most(x, first)
        case "ramp":
            is_sound, rises = values.test("distinct", first, last), at_most(first, last)
            is_none = values.choose(BOOL, rises, at_most(x, first), at_most(first, x))
            is_full = values.choose(BOOL, rises, at_most(last, x), at_most(x, last))
        case "cosine":
            reach = f"(/ {last} 2.0)"
            is_none = values.none(values.test("<", f"(- {first} {reach})", x, f"(+ {first} {reach})"))
            is_full = values.test("=", x, first)
        case "points":
            is_none = values.none(_is_above_zero(values, x, parameters[::2], parameters[1::2]))
            is_full = values.all(values.none(is_none), values.free(BOOL))
        case _:
            is_none, is_full = FALSE, values.free(BOOL)
    return Symbolic(amount=_with_ends(values, is_none, is_full), fault=values.none(is_sound))


def _is_above_zero(
    values: Values, x: Formula, places: Sequence[Formula], degrees: Sequence[Formula]
) -> Formula:
    """A point whose degree is above 0 lifts the line as far as its two neighbours."""
    lifts = []
    for index, (place, degree) in enumerate(zip(places, degrees, strict=True)):
        left = values.test(">", x, places[index - 1]) if index else TRUE
        right = values.test("<", x, places[index + 1]) if index + 1 < len(places) else TRUE
        is_near = values.any(values.test("=", x, place), values.all(left, right))
        lifts.append(values.all(values.test(">", degree, ZERO), is_near))
    return values.any(*lifts)
