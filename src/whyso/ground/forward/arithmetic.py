"""Functions and aggregates over columns of codes.

`language.functions` defines each result, and is called once for each distinct row. The shortcuts here take
only the rows where its tolerances cannot matter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from whyso.ground.forward.codes import FAULTY, NO, NOTHING, Codebook, truths
from whyso.ground.forward.rows import Codes, distinct, stacked
from whyso.language import functions
from whyso.language.errors import Undefined
from whyso.language.values import LARGEST_EXACT_FLOAT, tidy

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_ON_WHOLES: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "negative": np.negative,
    "*": np.multiply,
    "abs": np.abs,
}
_OVER_GROUPS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def apply(book: Codebook, operator: str, operands: Sequence[Codes]) -> Codes:
    if operator in _COMPARISONS:
        return _compare(book, operator, *operands)
    if operator in _ON_WHOLES:
        wholes = [book.small_wholes(operand) for operand in operands]
        if all(numbers is not None for numbers in wholes):
            return book.encode_whole(_ON_WHOLES[operator](*wholes))
    return _by_distinct_rows(book, operator, operands)


def _compare(book: Codebook, operator: str, left: Codes, right: Codes) -> Codes:
    a, b = book.numbers(left), book.numbers(right)
    is_clear = (left == right) & (a == b) | (np.abs(a - b) > 2 * functions.TOLERANCE * (abs(a) + abs(b)))
    if operator in ("=", "!="):
        is_clear |= (np.minimum(left, right) >= NO) & ~(book.are_fractions(left) | book.are_fractions(right))
        result = truths(_COMPARISONS[operator](left, right))
    else:
        result = truths(_COMPARISONS[operator](a, b))
    if len(rest := np.flatnonzero(~is_clear)):
        result[rest] = _by_distinct_rows(book, operator, (left[rest], right[rest]))
    return result


def _by_distinct_rows(book: Codebook, operator: str, operands: Sequence[Codes]) -> Codes:
    rows, places = distinct(stacked(operands, len(operands[0])))
    return book.encode([_call(operator, row) for row in book.decode_rows(rows)])[places]


def _call(operator: str, operands: tuple[Any, ...]) -> Any:
    if FAULTY in operands and None not in operands:
        return FAULTY
    try:
        return functions.call(operator, operands)
    except Undefined:
        return FAULTY


def aggregate(book: Codebook, function: str, groups: Codes, members: Codes, count: int) -> Codes:
    """The result for each of `count` groups, from the group and the value of each member."""
    sizes = np.bincount(groups, minlength=count)
    if function == "count":
        return book.encode_whole(sizes)
    if function == "mean":
        totals = aggregate(book, "sum", groups, members, count)
        return apply(book, "/", (totals, np.where(sizes > 0, book.encode_whole(sizes), np.int32(NOTHING))))
    result = np.full(count, book.code(0) if function == "sum" else NOTHING, np.int32)
    if not len(members):
        return result
    members = members[np.argsort(groups, kind="stable")]
    filled = np.flatnonzero(sizes)
    starts = (np.cumsum(sizes) - sizes)[filled]
    if (wholes := book.small_wholes(members)) is not None:
        result[filled] = book.encode_whole(_OVER_GROUPS[function].reduceat(wholes, starts))
        return result
    rest = np.arange(len(filled))
    if function == "sum":
        # `bincount` adds in order, as `functions.add` does, and numbers of one sign cannot cancel.
        numbers, places = book.numbers(members), np.repeat(rest, sizes[filled])
        sums, magnitudes = np.bincount(places, numbers), np.bincount(places, np.abs(numbers))
        is_plain = (np.abs(sums) == magnitudes) & (magnitudes < LARGEST_EXACT_FLOAT)
        result[filled[is_plain]] = book.encode(list(map(tidy, sums[is_plain].tolist())))
        rest = rest[~is_plain]
    bounds = zip(starts[rest].tolist(), (starts + sizes[filled])[rest].tolist(), strict=True)
    results = [_call(f"{function}_of", tuple(book.decode(members[start:end]))) for start, end in bounds]
    result[filled[rest]] = book.encode(results)
    return result
