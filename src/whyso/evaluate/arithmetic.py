"""Functions over columns.

`language.functions` defines each result. Applied to each distinct row it serves any column; the
array versions here are shortcuts for plain numbers and dates, and must agree with it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate.logic import BLANK, coded, constant, select
from whyso.language import functions
from whyso.language.errors import Undefined
from whyso.language.functions import DIGITS, MOST_SLACK, TOLERANCE
from whyso.language.values import LARGEST_EXACT_FLOAT, Kind, Type, Value
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, Column, Form, Mask, SmallWholes, States

Numbers = NDArray[np.float64]
EPOCH = 719163  # The ordinal of 1970-01-01, where NumPy's dates begin.
# Below this, two whole numbers are never within the tolerance of each other.
SMALL = 0.1 / TOLERANCE


def apply(op: str, operands: Sequence[Any]) -> Column:
    """Operands are columns, and the constants that are not values, such as a Type."""
    if op in _ORDERINGS and (compared := _against_limit(op, *operands)):
        return compared
    if op in functions.AGGREGATES:
        return _aggregate(op, operands)
    if op == "+" and len(operands) > 2:
        total: Column = reduce(lambda so_far, term: apply("+", (so_far, term)), operands)
        return total
    with np.errstate(all="ignore"):
        result = _shortcut(op, operands) or _by_distinct_rows(op, operands)
    state = _highest([column.state for column in operands if isinstance(column, Column)])
    if state is None:
        return result
    data = result.data
    if result.state is not None:
        state = np.where(state == KNOWN, result.state, state)
    if op in functions.COMPARISONS and (absent := state == NO_VALUE).any():
        data, state = data & ~absent, np.where(absent, np.uint8(KNOWN), state)
    return Column(result.form, data, state if state.any() else None, result.labels)


def _against_limit(op: str, column: Column, limit: Column) -> Column | None:
    """`age > 65` is most of what rules do, so it takes the shortest way."""
    if not (column.form is limit.form is Form.NUMBER and limit.state is None and len(limit.data) == 1):
        return None
    bound = limit.data.item()
    if abs(bound) >= SMALL or (column.state is not None and column.state.max() == NO_VALUE):
        return None
    bound = _eased(op, bound)
    if isinstance(column, SmallWholes):
        whole = ceil(bound) if op in ("<", ">=") else floor(bound)
        return Column(Form.TRUTH, _COMPARISONS[op](column.wholes, whole), column.state)
    return Column(Form.TRUTH, _COMPARISONS[op](column.data, bound), column.state)


def _eased(op: str, limit: float) -> float:
    """The limit, moved so that a number within the tolerance counts as equal to it."""
    slack = TOLERANCE * abs(limit)
    return limit - slack if op in ("<", ">=") else limit + slack


def _highest(states: Sequence[States | None]) -> States | None:
    present = [state for state in states if state is not None]
    return reduce(np.maximum, present) if present else None


def _aggregate(op: str, members: Sequence[Column]) -> Column:
    if op == "sum_of":
        return apply("+", [constant(0), *(select(m.where(NO_VALUE), constant(0), m) for m in members)])
    best = BLANK[NO_VALUE]
    for member in members:
        both = apply("min" if op == "min_of" else "max", (best, member))
        best = select(best.where(NO_VALUE), member, select(member.where(NO_VALUE), best, both))
    return best


def _by_distinct_rows(op: str, operands: Sequence[Any]) -> Column:
    columns = [coded(operand) if isinstance(operand, Column) else None for operand in operands]
    varying = [column for column in columns if column is not None and len(column.data) > 1]
    entries: list[Sequence[Any]]
    if len(varying) == 1 and len(varying[0].labels) <= len(varying[0].data):
        codes, count = varying[0].data, len(varying[0].labels)
        entries = [varying[0].labels]
    else:
        codes, firsts = np.zeros(1, np.intp), np.zeros(1, np.intp)
        for column in varying:
            _, firsts, codes = np.unique(codes * len(column.labels) + column.data, True, True)
        count = len(firsts)
        entries = [[column.labels[code] for code in column.data[firsts].tolist()] for column in varying]
    each = iter(entries)
    rows = [
        [operand] * count
        if column is None
        else next(each)
        if len(column.data) > 1
        else [column.labels[column.data[0]]] * count
        for operand, column in zip(operands, columns, strict=True)
    ]
    results: list[Value | None] = []
    for row in zip(*rows, strict=True):
        try:
            results.append(functions.call(op, row))
        except Undefined:
            results.append(None)
    return Column.of(results, absent=FAULT).take(codes)


def _shortcut(op: str, operands: Sequence[Any]) -> Column | None:
    if op == "has_value":
        return constant(True)
    if op == "within":
        return operands[0] if _fits(*operands) else None
    if any(column.state is not None and not (column.state == KNOWN).any() for column in operands):
        return constant(False)
    forms = {column.form for column in operands}
    arrays = [column.data for column in operands]
    if op in _COMPARISONS and len(forms) == 1 and Form.CODED not in forms:
        return Column(
            Form.TRUTH, _compare(op, *arrays) if Form.NUMBER in forms else _COMPARISONS[op](*arrays)
        )
    if forms == {Form.DATE} and op in _ON_DATES:
        return Column(Form.NUMBER, _ON_DATES[op](*arrays).astype(np.float64))
    if forms != {Form.NUMBER} or op not in _ON_NUMBERS:
        return None
    result = _ON_NUMBERS[op](*arrays)
    if result is None:
        return None
    if (np.abs(result) < LARGEST_EXACT_FLOAT).all():
        return Column(Form.NUMBER, result)
    finite = np.isfinite(result)
    result = np.where(finite, result, 1.0)
    if (np.abs(result) >= LARGEST_EXACT_FLOAT).any() or (op not in _MAY_BE_UNDEFINED):
        return None
    return Column(Form.NUMBER, result, np.where(finite, np.uint8(KNOWN), np.uint8(FAULT)))


def _fits(column: Column, declared: Type) -> bool:
    if column.form is not Form.NUMBER or declared.kind is not Kind.NUMBER:
        return False
    numbers = column.data
    above = declared.low is None or numbers.min() >= declared.low
    below = declared.high is None or numbers.max() <= declared.high
    return bool(above and below and (not declared.whole or _whole(numbers).all()))


def _whole(numbers: Numbers) -> Mask:
    return np.equal(numbers, np.floor(numbers))


def _close(difference: Numbers, a: Numbers, b: Numbers) -> Mask:
    size = np.maximum(np.abs(a), np.abs(b))
    close: Mask = np.abs(difference) <= TOLERANCE * size
    if size.max() >= SMALL:
        close &= ~(_whole(a) & _whole(b) & (size < LARGEST_EXACT_FLOAT)) | (difference == 0)
    return close


def _compare(op: str, a: Numbers, b: Numbers) -> Mask:
    if len(b) == 1 and op in _ORDERINGS and abs(limit := float(b[0])) < SMALL:
        return _COMPARISONS[op](a, _eased(op, limit))
    difference = a - b
    return _COMPARISONS[op](np.where(_close(difference, a, b), 0.0, difference), 0.0)


def _add(a: Numbers, b: Numbers) -> Numbers:
    total = a + b
    return np.where(_close(total, a, b), 0.0, total)


def _floor(x: Numbers) -> Numbers:
    return np.floor(x + np.minimum(TOLERANCE * np.abs(x), MOST_SLACK))


def _round(x: Numbers, decimals: Numbers | None = None) -> Numbers | None:
    if decimals is not None and (len(decimals) > 1 or decimals[0] not in range(16)):
        return None
    scale = 1.0 if decimals is None else 10.0 ** decimals[0]
    return np.where(_whole(x), x, np.copysign(_floor(np.abs(x) * scale + 0.5) / scale, x) + 0.0)


def _modulo(a: Numbers, b: Numbers) -> Numbers:
    return np.where(_whole(a) & _whole(b), np.mod(a, b), _add(a, -b * _floor(a / b)))


def _chance(p: Numbers) -> Numbers:
    return np.where((p < 0) | _compare(">", p, np.ones(1)), np.nan, np.minimum(p, 1))


def _amount(least: float, x: Numbers) -> Numbers:
    outside = _compare("<", x, np.array([least], np.float64)) | _compare(">", x, np.ones(1))
    return np.where(outside, np.nan, np.clip(x, least, 1))


def _years_between(start: NDArray[np.int64], end: NDArray[np.int64]) -> NDArray[np.int64]:
    def as_digits(ordinals: NDArray[np.int64]) -> NDArray[np.int64]:
        days = (ordinals - EPOCH).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        return np.asarray(months.astype(np.int64) * 32 + (days - months).astype(np.int64))

    apart = as_digits(end) - as_digits(start)
    return np.asarray(np.sign(apart) * (np.abs(apart) // (12 * 32)))


def as_printed(column: Column) -> Column:
    """Fractions cut to twelve significant digits, as `functions.as_printed` does."""
    if column.form is Form.CODED:
        return Column(Form.CODED, column.data, column.state, [functions.as_printed(v) for v in column.labels])
    if column.form is not Form.NUMBER or (whole := _whole(column.data)).all():
        return column
    numbers = column.data
    decimals = np.maximum(DIGITS - 1 - np.floor(np.log10(np.abs(np.where(whole, 1.0, numbers)))), 0)
    # Powers of ten are exact up to the 22nd, and a tie needs the exact digits.
    scaled = numbers * 10.0 ** np.minimum(decimals, 22)
    rounded = np.where(whole, numbers, np.round(scaled) / 10.0 ** np.minimum(decimals, 22))
    for row in np.flatnonzero(~whole & ((decimals > 22) | (np.abs(scaled - np.floor(scaled) - 0.5) < 1e-3))):
        rounded[row] = functions.as_printed(float(numbers[row]))
    return Column(Form.NUMBER, rounded, column.state)


_ORDERINGS = frozenset({"<", "<=", ">", ">="})
_COMPARISONS: dict[str, Callable[[Any, Any], Mask]] = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_ON_NUMBERS: dict[str, Callable[..., Numbers | None]] = {
    "+": _add,
    "negative": lambda x: 0.0 - x,
    "*": np.multiply,
    "/": np.divide,
    "mod": _modulo,
    "^": np.power,
    "abs": np.abs,
    "min": lambda *numbers: reduce(np.minimum, numbers),
    "max": lambda *numbers: reduce(np.maximum, numbers),
    "round": _round,
    "floor": _floor,
    "ceil": lambda x: 0.0 - _floor(-x),
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    **{name: getattr(np, f"arc{name[1:]}" if name[0] == "a" else name) for name in functions.TRIGONOMETRY},
    **{f"as_{noun}": partial(_amount, least) for noun, least in functions.AMOUNTS.items()},
    "mass_left": lambda total: np.where(
        total > 1 + functions.CHANCE_SLACK, np.nan, np.maximum(_add(np.ones(1), -total), 0)
    ),
    "chance": _chance,
    "conditional": lambda both, given: np.where(given == 0, np.nan, np.minimum(both / given, 1)),
}
_MAY_BE_UNDEFINED = frozenset(
    {"/", "mod", "sqrt", "log", "log10", "asin", "acos", "chance", "conditional", "mass_left"}
) | {f"as_{noun}" for noun in functions.AMOUNTS}
_ON_DATES: dict[str, Callable[..., NDArray[np.int64]]] = {
    "days_between": lambda start, end: end - start,
    "years_between": _years_between,
}
