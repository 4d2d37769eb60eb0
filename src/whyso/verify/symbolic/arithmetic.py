"""Functions and comparisons as formulas. A result that z3 cannot express is a free number."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from whyso.language import functions
from whyso.language.errors import Undefined
from whyso.language.values import Kind, Type, Value, kind_of
from whyso.verify.symbolic import dates
from whyso.verify.symbolic.formulas import BOOL, FALSE, INT, REAL, TRUE, Formula, real
from whyso.verify.symbolic.values import NO_VALUE, SORTS, Inexpressible, Symbolic, Values, constant

MOST_COMBINATIONS = 256
HIGHEST_POWER = 6
ZERO, ONE = real(0), real(1)
# The range of each function that is left free, and where it is defined.
FREE: dict[str, tuple[float | None, float | None, str]] = {
    "sqrt": (0, None, "(>= {} 0.0)"),
    "exp": (0, None, TRUE),
    "log": (None, None, "(> {} 0.0)"),
    "log10": (None, None, "(> {} 0.0)"),
    "cosh": (1, None, TRUE),
    **dict.fromkeys(("sin", "cos", "tanh"), (-1, 1, TRUE)),
    **dict.fromkeys(("tan", "atan", "sinh"), (None, None, TRUE)),
    **dict.fromkeys(("asin", "acos"), (None, None, "(<= (- 1.0) {} 1.0)")),
}
LEAST_AMOUNTS = {"chance": 0, **{f"as_{noun}": least for noun, least in functions.AMOUNTS.items()}}


def apply(values: Values, operator: str, operands: Sequence[Symbolic], declared: Type | None) -> Symbolic:
    """`declared` is the second operand of `within`."""
    if operator in functions.AGGREGATES:
        return _aggregate(values, operator, operands)
    result = values.after(operands, _of_known(values, operator, operands, declared))
    if operator not in functions.COMPARISONS:
        return result
    holds = values.all(values.none(result.lacks), result.having(True))
    return values.truth(holds).in_state_of(result._replace(lacks=FALSE))


def _aggregate(values: Values, operator: str, members: Sequence[Symbolic]) -> Symbolic:
    if operator == "sum_of":
        present = [values.select([(m.lacks, constant(0))], m._replace(lacks=FALSE)) for m in members]
        return apply(values, "+", present, None)
    best = NO_VALUE
    for member in members:
        both = apply(values, "min" if operator == "min_of" else "max", (best, member), None)
        best = values.select([(best.lacks, member), (member.lacks, best)], both)
    return best


def _of_known(values: Values, operator: str, operands: Sequence[Symbolic], declared: Type | None) -> Symbolic:
    if operator == "has_value":
        return constant(True)
    if operator in ("=", "!="):
        same = values.equal(*operands)
        return values.truth(same if operator == "=" else values.none(same))
    sizes = [len(operand.options) for operand in operands]
    if not any(o.amount for o in operands) and prod(sizes) <= max([MOST_COMBINATIONS, *sizes]):
        return _by_listing(values, operator, operands, declared)
    first = operands[0]
    kind = first.kind if first.amount or not first.options else kind_of(first.options[0][0])
    if operator == "entry":
        # It only words the error of a `gap`.
        return constant("")
    if operator in ("<", "<=", ">", ">="):
        return values.truth(values.test(operator, *(values.amount(each, kind) for each in operands)))
    if operator in ("min", "max"):
        amounts = [values.amount(each, kind) for each in operands]
        return Symbolic(amount=extreme(values, operator, amounts, SORTS[kind]), kind=kind)
    if declared is not None:
        return first.in_state_of(Symbolic(fault=values.none(_fits(values, first, declared))))
    if kind is Kind.DATE:
        return _on_dates(values, operator, *operands)
    if operator == "is_whole":
        return values.truth(values.test("is_int", values.amount(first)))
    number, defined = _on_numbers(values, operator, operands)
    return Symbolic(amount=number, fault=values.none(defined))


def _by_listing(
    values: Values, operator: str, operands: Sequence[Symbolic], declared: Type | None
) -> Symbolic:
    """Over a few values, the function itself says what comes out."""
    results: list[tuple[Value, Formula]] = []
    faults = []
    for chosen in product(*(operand.options for operand in operands)):
        plain: tuple[Any, ...] = (*(value for value, _ in chosen), *([declared] if declared else []))
        when = values.all(*(when for _, when in chosen))
        try:
            if (result := functions.call(operator, plain)) is not None:
                results.append((result, when))
        except Undefined:
            faults.append(when)
    return Symbolic(values.gathered(results), fault=values.any(*faults))


def extreme(values: Values, operator: str, amounts: Sequence[Formula], sort: str = REAL) -> Formula:
    best = amounts[0]
    for amount in amounts[1:]:
        best = values.choose(sort, values.test("<" if operator == "min" else ">", amount, best), amount, best)
    return best


def _fits(values: Values, value: Symbolic, declared: Type) -> Formula:
    if declared.values:
        return values.any(*(values.equal(value, constant(option)) for option in declared.values))
    number = values.amount(value)
    is_whole = values.test("is_int", number) if declared.whole else TRUE
    return values.all(is_whole, values.inside(number, declared.low, declared.high))


def _on_dates(values: Values, operator: str, first: Symbolic, *others: Symbolic) -> Symbolic:
    start = values.amount(first, Kind.DATE)
    if operator in ("years_between", "days_between"):
        end = values.amount(others[0], Kind.DATE)
        if operator == "years_between":
            apart = dates.years_between(values, start, end)
        else:
            apart, is_signed = dates.days_between(values, start, end)
            values.premises.append(
                values.implies(values.all(*map(values.known, (first, *others))), is_signed)
            )
        return Symbolic(amount=values.number("to_real", apart))
    if operator not in ("add_days", "add_months"):
        raise Inexpressible
    number = values.amount(others[0])
    count = values.define(INT, f"(to_int {number})")
    if operator == "add_months":
        later = dates.add_months(values, start, count)
    else:
        later = values.free(INT)
        moved, is_signed = dates.days_between(values, start, later)
        is_later = values.all(values.test("=", moved, count), is_signed)
        values.premises += [dates.exists(values, later), values.implies(values.known(first), is_later)]
    return Symbolic(amount=later, kind=Kind.DATE, fault=values.none(values.test("is_int", number)))


def _floor(values: Values, number: Formula) -> Formula:
    return values.number("to_real", f"(to_int {number})")


def _fixed(operand: Symbolic) -> Value | None:
    return operand.options[0][0] if len(operand.options) == 1 else None


def _on_numbers(values: Values, operator: str, operands: Sequence[Symbolic]) -> tuple[Formula, Formula]:
    """The result, and the condition for there to be one."""
    numbers = [values.amount(operand) for operand in operands]
    x, y = numbers[0], numbers[-1]
    second = _fixed(operands[1]) if len(operands) > 1 else 0
    match operator:
        case "+" | "*":
            return values.number(operator, *numbers), TRUE
        case "negative":
            return values.number("-", x), TRUE
        case "abs":
            return extreme(values, "max", [x, values.number("-", x)]), TRUE
        case "floor":
            return _floor(values, x), TRUE
        case "ceil":
            return values.number("-", _floor(values, f"(- {x})")), TRUE
        case "/" | "mod" | "conditional":
            quotient = values.number("/", x, y)
            result = f"(- {x} (* {y} {_floor(values, quotient)}))" if operator == "mod" else quotient
            return result, TRUE if second else values.test("distinct", y, ZERO)
        case "round" if type(second) is int and abs(second) <= functions.DIGITS:
            scale = real(10.0**second)
            up, down = (_floor(values, f"(+ (* {size} {scale}) 0.5)") for size in (x, f"(- {x})"))
            return values.number("/", f"(ite (>= {x} 0.0) {up} (- {down}))", scale), TRUE
        case "round":
            return values.some_number(), values.test("is_int", y)
        case "^" if type(second) is int and 0 <= second <= HIGHEST_POWER:
            return values.number("*", ONE, ONE, *[x] * second), TRUE
        case "^":
            defined = f"(or (> {x} 0.0) (and (= {x} 0.0) (>= {y} 0.0)) (and (< {x} 0.0) (is_int {y})))"
            power = values.some_number()
            values.premises.append(values.test("=>", f"(> {x} 0.0)", f"(> {power} 0.0)"))
            return power, values.define(BOOL, defined)
        case "chance_of_none" | "mass_left" | "nothing_left":
            left = values.number("-", ONE, *numbers)
            most = functions.CHANCE_SLACK if operator == "nothing_left" else None
            return extreme(values, "max", [left, ZERO]), values.inside(left, -functions.CHANCE_SLACK, most)
        case _ if operator in LEAST_AMOUNTS:
            return x, values.inside(x, LEAST_AMOUNTS[operator], 1)
        case _ if operator in FREE:
            return _left_free(values, operator, x)
    raise Inexpressible


def _left_free(values: Values, operator: str, x: Formula) -> tuple[Formula, Formula]:
    low, high, domain = FREE[operator]
    result = values.some_number(low, high)
    # These few facts spare false doubts about dividing by such a result.
    if operator == "exp":
        values.premises.append(values.test(">", result, ZERO))
    elif operator in ("sqrt", "log", "log10"):
        root = ZERO if operator == "sqrt" else ONE
        signs = [values.test("=", f"({sign} {result} 0.0)", f"({sign} {x} {root})") for sign in (">", "=")]
        values.premises.append(values.implies(values.test(">=", x, ZERO), values.all(*signs)))
    return result, TRUE if domain == TRUE else values.define(BOOL, domain.format(x))
