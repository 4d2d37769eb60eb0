"""The operations of fuzzy rules as formulas for z3.

A degree is free between 0 and 1, but is exactly 0 and exactly 1 where it should be. That keeps the formulas
linear, and is all that is needed to say whether a rule fires.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from operator import gt, le, ne

from whyso.evaluate.symbolic.formulas import BOOL, FALSE, ONE, REAL, TRUE, ZERO, Formula, real
from whyso.evaluate.symbolic.values import Inexpressible, Symbolic, Values, constant
from whyso.ground.nodes import Operation
from whyso.language.fuzzy import SHAPES
from whyso.measures.fuzzy.evaluation import (
    Conjunction,
    Crisp,
    Defuzzified,
    Disjunction,
    Hedged,
    Inverse,
    Membership,
    Share,
    Weighted,
)
from whyso.measures.grade_formulas import folded, indicator

SIGNS = {le: "<=", gt: ">", ne: "distinct"}


def formula(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    if isinstance(operation, Crisp):
        return indicator(values, operands[0], ZERO)
    numbers = [values.amount(operand) for operand in operands]
    match operation:
        case Membership(detail=outline):
            return values.after(operands, _membership(values, outline.shape, *numbers))
        case Hedged(detail=hedges):
            degree = values.extreme("min", [numbers[0], ONE])
            for hedge in reversed(hedges):
                degree = _hedged(values, hedge, degree)
            return values.after(operands, Symbolic(amount=degree))
        case Conjunction(detail=name):
            least = values.extreme("min", numbers)
            return folded(values, operands, least if name == "min" else _product(values, name, least), ZERO)
        case Disjunction(detail="sum"):
            return values.unless(FALSE, operands, Symbolic(amount=values.number("+", *numbers)))
        case Disjunction(detail=name):
            most = values.extreme("max", numbers)
            return folded(values, operands, most if name == "max" else _union(values, most), ONE)
        case Share():
            return values.after(operands, Symbolic(amount=values.some_number(0, 1)))
        case Inverse(detail=outline):
            # A sigmoid only tends to 1.
            is_beyond = values.test(">=", numbers[0], ONE) if outline.shape == "sigmoid" else FALSE
            fault = values.any(is_beyond, _is_misshapen(values, outline.shape, numbers[1:]))
            return values.after(operands, Symbolic(amount=values.some_number(), fault=fault))
        case Defuzzified(detail=output):
            count = len(output.activations)
            rest = iter(operands[count:])
            terms = [_term(values, outline.shape, list(islice(rest, size))) for outline, size in output.terms]
            concluded = [terms[place] for place, _ in output.activations]
            return _output(values, operands[:count], values.some_number(*output.range), concluded)
        case Weighted(detail=weighting):
            count = len(operands) // 2
            result = values.some_number()
            if not weighting.is_sum:
                ends = [values.extreme(end, numbers[count:]) for end in ("min", "max")]
                values.premises.append(values.test("<=", ends[0], result, ends[1]))
            return _output(values, operands[:count], result, operands[count:])
    raise Inexpressible


def _with_ends(values: Values, is_none: Formula, is_full: Formula) -> Formula:
    between = values.some_number()
    values.premises.append(values.test("<", ZERO, between, ONE))
    return values.choose(REAL, is_full, ONE, values.choose(REAL, is_none, ZERO, between))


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


def _is_misshapen(values: Values, shape: str, parameters: Sequence[Formula]) -> Formula:
    tests = [
        values.test(SIGNS[test], *(real(side) if isinstance(side, int) else side for side in (left, right)))
        for left, test, right in SHAPES[shape].comparisons(*parameters)
    ]
    return values.none(values.all(*tests))


def _term(values: Values, shape: str, parameters: Sequence[Symbolic]) -> Symbolic:
    """A value that has the state of a concluded term."""
    fault = _is_misshapen(values, shape, [values.amount(parameter) for parameter in parameters])
    return values.after(parameters, Symbolic(amount=ZERO, fault=fault))


def _output(
    values: Values, strengths: Sequence[Symbolic], number: Formula, concluded: Sequence[Symbolic]
) -> Symbolic:
    """What a rule concludes matters only where the rule fires."""
    fires = [values.test(">", values.amount(strength), ZERO) for strength in strengths]
    used = [values.select([(fired, each)], constant(0)) for fired, each in zip(fires, concluded, strict=True)]
    return values.after(strengths, values.after(used, Symbolic(amount=number, lacks=values.none(*fires))))


def _membership(values: Values, shape: str, x: Formula, *parameters: Formula) -> Symbolic:
    def at_most(*numbers: Formula) -> Formula:
        return values.test("<=", *numbers)

    first, last = parameters[0], parameters[-1]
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
            rises = at_most(first, last)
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
    return Symbolic(
        amount=_with_ends(values, is_none, is_full), fault=_is_misshapen(values, shape, parameters)
    )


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
