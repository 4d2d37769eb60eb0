"""What each operator and function gives for plain values: numbers as they behave on paper."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial, reduce
from typing import Any

from whyso.language.errors import ErrorKind, Undefined
from whyso.language.values import Type, Value, kind_of, shown, tidy, written

TOLERANCE = 1e-12
DIGITS = 12
# Rounding forgives float noise, but never so much that it would move a large amount by a visible fraction.
MOST_SLACK = 1e-4
LARGEST = 10**308
CHANCE_SLACK = 1e-3
AMOUNTS = {"certainty": -1, "weight": 0, "degree": 0, "mass": 0, "discount": 0}
"""The least that each may be. The most is 1."""
TRIGONOMETRY = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")


def call(operator: str, operands: tuple[Any, ...]) -> Value | None:
    """Apply a function. None stands for no value, in the operands and in the result."""
    if None in operands and operator not in AGGREGATES:
        return False if operator in COMPARISONS else None
    if operator in ON_NUMBERS:
        for operand in operands:
            if operand is not None and type(operand) not in (int, float):
                raise Undefined(f"{written(operand)} is not a number", "", ErrorKind.WRONG_TYPE, (operand,))
    try:
        result: Value | None = FUNCTIONS[operator](*operands)
    except ZeroDivisionError:
        raise Undefined(
            "division by zero", 'add a condition that rules this out, such as "n > 0 and ..."'
        ) from None
    except OverflowError:
        raise Undefined("the result is too large") from None
    except (ValueError, TypeError, AttributeError):
        cause = f"{operator} is not defined for {', '.join(map(written, operands))}"
        raise Undefined(cause, "", ErrorKind.WRONG_TYPE, operands) from None
    if type(result) is int or type(result) is float:
        if not abs(result) < LARGEST:
            raise Undefined("the result is too large")
        return tidy(result)
    return result


def as_printed(value: Value) -> Value:
    """A fraction cut to twelve significant digits, which drops float noise."""
    if type(value) is not float:
        return value
    return tidy(float(f"{value:.{DIGITS}g}") if abs(value) < 10**DIGITS else float(round(value)))


def equal(a: Any, b: Any) -> bool:
    if type(a) is float or type(b) is float:
        numbers = type(a) in (int, float) and type(b) in (int, float)
        return numbers and bool(abs(a - b) <= TOLERANCE * max(abs(a), abs(b)))
    return type(a) is type(b) and bool(a == b)


def less(a: Any, b: Any) -> bool:
    if kind_of(a) is not kind_of(b):
        raise Undefined(
            f"{written(a)} cannot be compared with {written(b)}", "", ErrorKind.WRONG_TYPE, (a, b)
        )
    return bool(a < b) and not equal(a, b)


def add(a: float, b: float) -> float:
    total = a + b
    cancels = type(total) is float and abs(total) <= TOLERANCE * max(abs(a), abs(b))
    return 0 if cancels else tidy(total)


def divide(a: float, b: float) -> float:
    return a // b if type(a) is type(b) is int and a % b == 0 else a / b


def modulo(a: float, b: float) -> float:
    return a % b if type(a) is type(b) is int else add(a, -b * floor(a / b))


def power(base: float, exponent: float) -> float:
    approximate = math.pow(base, exponent)  # Overflows before the exact power could fill the memory.
    return base**exponent if type(base) is type(exponent) is int and exponent >= 0 else approximate


def floor(x: float) -> int:
    return x if isinstance(x, int) else math.floor(x + min(TOLERANCE * abs(x), MOST_SLACK))


def round_half_away(x: float, decimals: int = 0) -> float:
    if type(decimals) is not int or abs(decimals) > 308:
        raise Undefined(f"round needs a whole number of decimals, not {shown(decimals)}")
    scale: int = 10 ** abs(decimals)
    if isinstance(x, int):
        size: float = abs(x) if decimals >= 0 else (abs(x) + scale // 2) // scale * scale
    elif decimals >= 0:
        size = floor(abs(x) * scale + 0.5) / scale
    else:
        size = floor(abs(x) / scale + 0.5) * scale
    return size if x >= 0 else -size


def years_between(start: date, end: date) -> int:
    if end < start:
        return -years_between(end, start)
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


def add_days(day: date, days: int) -> date:
    if type(days) is not int:
        raise Undefined(f"add_days needs a whole number of days, not {shown(days)}")
    return day + timedelta(days)


def add_months(day: date, months: int) -> date:
    """The same day of a later month, or that month's last day if it is shorter."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    length = 31 if month == 11 else (date(year, month + 2, 1) - timedelta(1)).day
    return date(year, month + 1, min(day.day, length))


def within(value: Value, declared: Type) -> Value:
    for candidate in (value, as_printed(value)):
        if declared.admits(candidate):
            return candidate
    raise Undefined(f"{written(value)} does not fit the type ({declared})")


def chance(p: float) -> float:
    if not math.isfinite(p) or less(p, 0) or less(1, p):
        raise Undefined(f"a chance must be from 0 to 1, but this is {shown(p)}")
    return min(p, 1)


def chance_of_none(*chances: float) -> float:
    """What the outcomes of one rule leave over."""
    total = math.fsum(chances)
    if total > 1 + CHANCE_SLACK:
        raise Undefined(f"the chances add up to {shown(total)}, which is more than 1")
    return max(0, add(1, -total))


def nothing_left(*chances: float) -> float:
    """The same for a distribution, which must leave nothing over."""
    total = math.fsum(chances)
    if less(CHANCE_SLACK, abs(total - 1)):
        raise Undefined(f"the chances add up to {shown(total)}, not 1")
    return 0


def amount(noun: str, number: float) -> float:
    """A certainty, a weight, a degree, a mass or a discount."""
    least = AMOUNTS[noun]
    if less(number, least) or less(1, number):
        raise Undefined(f"a {noun} must be from {least} to 1, but this is {shown(number)}")
    return max(least, min(number, 1))


def mass_left(total: float) -> float:
    """What a source leaves to the whole frame."""
    if total > 1 + CHANCE_SLACK:
        raise Undefined(f"the masses add up to {shown(total)}, which is more than 1")
    return max(0, add(1, -total))


def gap(*entries: str) -> float:
    raise Undefined(
        f"no row covers {' and '.join(entries) or 'this case'}",
        "add a row for that case",
        ErrorKind.TABLE_GAP,
    )


def conditional(both: float, given: float) -> float:
    if given == 0:
        raise Undefined('the condition after "given" is impossible')
    return min(1, both / given)


def _least(*values: Any) -> Any:
    return reduce(lambda a, b: b if less(b, a) else a, values)


def _most(*values: Any) -> Any:
    return reduce(lambda a, b: b if less(a, b) else a, values)


def _of_present(function: Callable[..., Any], of_nothing: Value | None) -> Callable[..., Any]:
    def aggregate(*members: Any) -> Any:
        present = [member for member in members if member is not None]
        return function(*present) if present else of_nothing

    return aggregate


COMPARISONS: dict[str, Callable[..., bool]] = {
    "=": equal,
    "!=": lambda a, b: not equal(a, b),
    "<": less,
    ">": lambda a, b: less(b, a),
    "<=": lambda a, b: not less(b, a),
    ">=": lambda a, b: not less(a, b),
    "same_text": lambda a, b: shown(a).casefold() == shown(b).casefold(),
    "has_value": lambda _: True,
    "is_whole": lambda x: type(as_printed(x)) is int,
}
ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(add, terms),
    "negative": lambda x: -x,
    "*": lambda a, b: a * b,
    "/": divide,
    "mod": modulo,
    "^": power,
    "abs": abs,
    "round": round_half_away,
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "log10": math.log10,
    **{name: getattr(math, name) for name in TRIGONOMETRY},
    "chance": chance,
    "chance_of_none": chance_of_none,
    "nothing_left": nothing_left,
    "conditional": conditional,
    **{f"as_{noun}": partial(amount, noun) for noun in AMOUNTS},
    "mass_left": mass_left,
    "sum_of": _of_present(lambda *terms: reduce(add, terms), 0),
}
AGGREGATES = frozenset({"sum_of", "min_of", "max_of", "highest"})
"""These skip operands with no value. `highest` is the max of noisy-MAX, which may stand in a cycle."""
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    **ON_NUMBERS,
    "min": _least,
    "max": _most,
    "min_of": _of_present(_least, None),
    "max_of": _of_present(_most, None),
    "highest": _of_present(_most, None),
    "years_between": years_between,
    "days_between": lambda start, end: (end - start).days,
    "add_days": add_days,
    "add_months": add_months,
    "rank": lambda value, *values: values.index(value),
    "ranked": lambda rank, *values: values[rank],
    "text": lambda *pieces: "".join(map(shown, pieces)),
    "indicator": int,
    "entry": lambda name, value: f"{name} = {written(value)}",
    "gap": gap,
    "within": within,
    "python": lambda function, *values: function(*values),
}
