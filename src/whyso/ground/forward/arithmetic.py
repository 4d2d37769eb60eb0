"""Built-in functions and aggregates over columns of codes.

A function is called once for each distinct row. The shortcuts here take only the rows where its tolerances
cannot matter.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from whyso.ground.forward.codes import FAULTY, NO, Codebook, truths
from whyso.ground.forward.rows import Codes, distinct, stacked
from whyso.language.builtins import BUILTINS, Builtin
from whyso.language.builtins.entry import Relation
from whyso.language.errors import Undefined
from whyso.language.types.notation import LARGEST_EXACT_FLOAT, tidy
from whyso.language.types.numbers import TOLERANCE


def apply(book: Codebook, function: Builtin, operands: Sequence[Codes]) -> Codes:
    if function.relation:
        return _compare(book, function, function.relation, *operands)
    if operation := function.on_wholes:
        wholes = [numbers for operand in operands if (numbers := book.small_wholes(operand)) is not None]
        if len(wholes) == len(operands):
            return book.encode_whole(
                reduce(operation, wholes) if function.is_associative else operation(*wholes)
            )
    return _by_distinct_rows(book, function, operands)


def _compare(book: Codebook, function: Builtin, relation: Relation, left: Codes, right: Codes) -> Codes:
    a, b = book.numbers(left), book.numbers(right)
    is_clear = (left == right) & (a == b) | (np.abs(a - b) > 2 * TOLERANCE * (abs(a) + abs(b)))
    if relation.lean:
        result = truths(relation.test(a, b))
    else:
        # Values other than fractions are equal just if their codes are.
        is_clear |= (np.minimum(left, right) >= NO) & ~(book.are_fractions(left) | book.are_fractions(right))
        result = truths(relation.test(left, right))
    if len(rest := np.flatnonzero(~is_clear)):
        result[rest] = _by_distinct_rows(book, function, (left[rest], right[rest]))
    return result


def _by_distinct_rows(book: Codebook, function: Builtin, operands: Sequence[Codes]) -> Codes:
    rows, places = distinct(stacked(operands, len(operands[0])))
    return book.encode([_call(function, row) for row in book.decode_rows(rows)])[places]


def _call(function: Builtin, operands: Sequence[Any]) -> Any:
    if FAULTY in operands and None not in operands:
        return FAULTY
    try:
        return function(*operands)
    except Undefined:
        return FAULTY


def aggregate(book: Codebook, function: str, groups: Codes, members: Codes, count: int) -> Codes:
    """The result for each of `count` groups, from the group and the value of each member."""
    sizes = np.bincount(groups, minlength=count)
    if function == "count":
        return book.encode_whole(sizes)
    of_members = BUILTINS[f"{function}_of"]
    operation = of_members.step and of_members.step.on_wholes
    result = np.full(count, book.code(of_members()), np.int32)
    if not len(members):
        return result
    members = members[np.argsort(groups, kind="stable")]
    filled = np.flatnonzero(sizes)
    starts = (np.cumsum(sizes) - sizes)[filled]
    if operation and (wholes := book.small_wholes(members)) is not None:
        result[filled] = book.encode_whole(operation.reduceat(wholes, starts))
        return result
    rest = np.arange(len(filled))
    if operation is np.add:
        # `bincount` adds in order, as `functions.add` does, and numbers of one sign cannot cancel.
        numbers, places = book.numbers(members), np.repeat(rest, sizes[filled])
        sums, magnitudes = np.bincount(places, numbers), np.bincount(places, np.abs(numbers))
        is_plain = (np.abs(sums) == magnitudes) & (magnitudes < LARGEST_EXACT_FLOAT)
        result[filled[is_plain]] = book.encode(list(map(tidy, sums[is_plain].tolist())))
        rest = rest[~is_plain]
    bounds = zip(starts[rest].tolist(), (starts + sizes[filled])[rest].tolist(), strict=True)
    results = [_call(of_members, book.decode(members[start:end])) for start, end in bounds]
    result[filled[rest]] = book.encode(results)
    return result
