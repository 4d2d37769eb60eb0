"""Built-in functions over columns: by their array operation where it applies, or else row by distinct row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import ceil, floor
from typing import Any

import numpy as np

from whyso.evaluate.logic import BLANK, coded, constant, select
from whyso.language import functions
from whyso.language.builtins import Builtin, arrays
from whyso.language.builtins.entry import Relation
from whyso.language.errors import Undefined
from whyso.language.functions import DIGITS
from whyso.language.types import ANY, Form, Value
from whyso.language.types.notation import LARGEST_EXACT_FLOAT
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, Column, SmallWholes, States


def apply(function: Builtin, operands: Sequence[Column]) -> Column:
    relation = function.relation
    if relation and relation.lean and (compared := _against_limit(relation, *operands)):
        return compared
    if function.step:
        return _aggregate(function.step, function(), operands)
    if len(operands) > 2 and function.is_associative:
        return reduce(lambda so_far, operand: apply(function, (so_far, operand)), operands)
    with np.errstate(all="ignore"):
        result = _by_arrays(function, operands) or _by_distinct_rows(function, operands)
    state = _highest([column.state for column in operands])
    if state is None:
        return result
    data = result.data
    if result.state is not None:
        state = np.where(state == KNOWN, result.state, state)
    if function.is_comparison and (absent := state == NO_VALUE).any():
        data, state = data & ~absent, np.where(absent, np.uint8(KNOWN), state)
    return Column(result.form, data, state if state.any() else None, result.labels)


def _against_limit(relation: Relation, column: Column, limit: Column) -> Column | None:
    """`age > 65` is most of what rules do, so it takes the shortest way."""
    if not (column.form is limit.form is Form.NUMBER and limit.state is None and len(limit.data) == 1):
        return None
    bound = limit.data.item()
    if abs(bound) >= arrays.SMALL or (column.state is not None and column.state.max() == NO_VALUE):
        return None
    bound = arrays.eased(relation, bound)
    if isinstance(column, SmallWholes):
        whole = ceil(bound) if relation.lean < 0 else floor(bound)
        return Column(Form.TRUTH, relation.test(column.wholes, whole), column.state)
    return Column(Form.TRUTH, relation.test(column.data, bound), column.state)


def _highest(states: Sequence[States | None]) -> States | None:
    present = [state for state in states if state is not None]
    return reduce(np.maximum, present) if present else None


def _aggregate(step: Builtin, of_nothing: Value | None, members: Sequence[Column]) -> Column:
    if of_nothing is not None:
        neutral = constant(of_nothing)
        return apply(step, [neutral, *(select(m.where(NO_VALUE), neutral, m) for m in members)])
    best = BLANK[NO_VALUE]
    for member in members:
        both = apply(step, (best, member))
        best = select(best.where(NO_VALUE), member, select(member.where(NO_VALUE), best, both))
    return best


def _by_distinct_rows(function: Builtin, operands: Sequence[Column]) -> Column:
    columns = list(map(coded, operands))
    varying = [column for column in columns if len(column.data) > 1]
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
    rows = [next(each) if len(c.data) > 1 else [c.labels[c.data[0]]] * count for c in columns]
    results: list[Value | None] = []
    for row in zip(*rows, strict=True):
        try:
            results.append(function(*row))
        except Undefined:
            results.append(None)
    return Column.of(results, absent=FAULT).take(codes)


def _by_arrays(function: Builtin, operands: Sequence[Column]) -> Column | None:
    if any(column.state is not None and not (column.state == KNOWN).any() for column in operands):
        return constant(False)  # No row has a result, so any data will do.
    signature, form = function.signature, operands[0].form
    data = [column.data for column in operands]
    if function.relation or signature.alike:
        if form is Form.CODED or any(column.form is not form for column in operands):
            return None
    if relation := function.relation:
        holds = arrays.compare(relation, *data) if form is Form.NUMBER else relation.test(*data)
        return Column(Form.TRUTH, holds)
    if function.array is None:
        return None
    for column, wanted in zip(operands, signature.operand_types(len(operands)), strict=True):
        if wanted is not ANY and (column.form is not wanted.form or column.form is Form.CODED):
            return None
    result = function.array(*data)
    if result is None:
        return None
    if result is data[0]:
        return operands[0]
    if signature.result is not ANY:
        form = signature.result.form
    if form is not Form.NUMBER:
        return Column(form, result)
    return _numbers(result.astype(np.float64, copy=False), function.marks_undefined)


def _numbers(result: arrays.Numbers, marks_undefined: bool) -> Column | None:
    """None if some result is too large for a float to hold exactly, or may be."""
    if (np.abs(result) < LARGEST_EXACT_FLOAT).all():
        return Column(Form.NUMBER, result)
    finite = np.isfinite(result)
    result = np.where(finite, result, 1.0)
    if not marks_undefined or (np.abs(result) >= LARGEST_EXACT_FLOAT).any():
        return None
    return Column(Form.NUMBER, result, np.where(finite, np.uint8(KNOWN), np.uint8(FAULT)))


def as_printed(column: Column) -> Column:
    """Fractions cut to twelve significant digits, as `functions.as_printed` does."""
    if column.form is Form.CODED:
        return Column(Form.CODED, column.data, column.state, [functions.as_printed(v) for v in column.labels])
    if column.form is not Form.NUMBER or (whole := arrays.whole(column.data)).all():
        return column
    numbers = column.data
    decimals = np.maximum(DIGITS - 1 - np.floor(np.log10(np.abs(np.where(whole, 1.0, numbers)))), 0)
    # Powers of ten are exact up to the 22nd, and a tie needs the exact digits.
    scaled = numbers * 10.0 ** np.minimum(decimals, 22)
    rounded = np.where(whole, numbers, np.round(scaled) / 10.0 ** np.minimum(decimals, 22))
    for row in np.flatnonzero(~whole & ((decimals > 22) | (np.abs(scaled - np.floor(scaled) - 0.5) < 1e-3))):
        rounded[row] = functions.as_printed(float(numbers[row]))
    return Column(Form.NUMBER, rounded, column.state)
