"""Built-in functions over columns: by their array operation where it applies, or else row by distinct row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import ceil, floor
from typing import Any, cast

import numpy as np

from whyso.evaluate.logic import BLANK, coded, constant, highest_state, select
from whyso.language import functions
from whyso.language.builtins import Builtin, arrays
from whyso.language.builtins.entry import Floats, Relation
from whyso.language.errors import Undefined
from whyso.language.types import ANY, Approximate, Form, Value
from whyso.language.types.exact import DIGITS, LARGEST_EXACT_FLOAT
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, SmallWholes


def apply(function: Builtin, operands: Sequence[Column]) -> Column:
    relation = function.relation
    if relation and relation.lean and (compared := _against_limit(relation, *operands)):
        return compared
    if function.step:
        return _aggregate(function.step, function(), operands)
    if function.sees_lacking:
        return _with_lacking(function, operands)
    if len(operands) > 2 and function.is_associative:
        return reduce(lambda so_far, operand: apply(function, (so_far, operand)), operands)
    with np.errstate(all="ignore"):
        result = _by_arrays(function, operands) or _by_distinct_rows(function, operands)
    state = highest_state(operands)
    if state is None:
        return result
    data = result.data
    if result.state is not None:
        state = np.where(state == KNOWN, result.state, state)
    if function.is_comparison and (absent := state == NO_VALUE).any():
        data, state = data & ~absent, np.where(absent, np.uint8(KNOWN), state)
    return Column(result.form, data, state if state.any() else None, result.labels, result.fractions)


def _against_limit(relation: Relation, column: Column, limit: Column) -> Column | None:
    """`age > 65` is most of what rules do, so it takes the shortest way."""
    if not (column.form is limit.form is Form.NUMBER and limit.state is None and len(limit.data) == 1):
        return None
    bound = limit.data.item()
    if column.fractions is not None or limit.fractions is not None:
        return None
    if abs(bound) >= LARGEST_EXACT_FLOAT or (column.state is not None and column.state.max() == NO_VALUE):
        return None
    if isinstance(column, SmallWholes):
        whole = ceil(bound) if relation.lean < 0 else floor(bound)
        return Column(Form.TRUTH, relation.test(column.wholes, whole), column.state)
    return Column(Form.TRUTH, relation.test(column.data, bound), column.state)


def _aggregate(step: Builtin, of_nothing: Value | None, members: Sequence[Column]) -> Column:
    if of_nothing is not None:
        neutral = constant(of_nothing)
        return apply(step, [select(m.where(NO_VALUE), neutral, m) for m in members] or [neutral])
    best = BLANK[NO_VALUE]
    for member in members:
        both = apply(step, (best, member))
        best = select(best.where(NO_VALUE), member, select(member.where(NO_VALUE), best, both))
    return best


def _with_lacking(function: Builtin, operands: Sequence[Column]) -> Column:
    """No value is passed to the function like any value, as the label None."""
    lacking = Column(Form.CODED, np.zeros(1, np.intp), None, cast(list[Value], [None]))
    columns = [select(column.where(NO_VALUE), lacking, column) for column in operands]
    state = highest_state(columns)
    if state is not None and state.all():
        return BLANK[UNKNOWN].with_state(state)
    result = _by_distinct_rows(function, columns)
    if state is None or not state.any():
        return result
    return result.with_state(state if result.state is None else np.where(state, state, result.state))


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
    faults = []
    for row in zip(*rows, strict=True):
        try:
            results.append(function(*row))
        except Undefined:
            faults.append(len(results))
            results.append(None)
    found = Column.of(results, absent=NO_VALUE)
    if found.state is not None:
        found.state[faults] = FAULT
    return found.take(codes)


def _by_arrays(function: Builtin, operands: Sequence[Column]) -> Column | None:
    if any(column.state is not None and not (column.state == KNOWN).any() for column in operands):
        return constant(False)  # No row has a result, so any data will do.
    signature, form = function.signature, operands[0].form
    data = [column.data for column in operands]
    if function.relation or signature.alike:
        if form is Form.CODED or any(column.form is not form for column in operands):
            return None
    if relation := function.relation:
        return _compared(function, relation, *operands)
    is_approximate = function.floats is Floats.APPROXIMATE or any(c.is_approximate for c in operands)
    if function.array is None or (is_approximate and signature.result.whole):
        return None
    if not (is_approximate or _are_floats_exact(function, operands)):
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
    result = result.astype(np.float64, copy=False)
    if is_approximate:
        return _approximate(result, function.marks_undefined)
    if function.marks_undefined and not np.isfinite(result).all():
        return None
    return Column(Form.NUMBER, result) if (np.abs(result) < LARGEST_EXACT_FLOAT).all() else None


def _are_floats_exact(function: Builtin, operands: Sequence[Column]) -> bool:
    if any(column.fractions is not None for column in operands):
        return False
    if function.floats is Floats.EXACT:
        return True
    return function.on_wholes is not None and all(
        (arrays.whole(column.data) & (np.abs(column.data) < LARGEST_EXACT_FLOAT)).all() for column in operands
    )


def _compared(function: Builtin, relation: Relation, a: Column, b: Column) -> Column:
    if a.is_approximate or b.is_approximate:
        return Column(Form.TRUTH, arrays.compare(relation, a.data, b.data))
    holds = relation.test(a.data, b.data)
    if a.fractions is not None or b.fractions is not None:
        close = np.flatnonzero(arrays.near(a.data, b.data))
        if len(close):
            holds[close] = _by_distinct_rows(function, (a.take(close), b.take(close))).data
    return Column(Form.TRUTH, holds)


def _approximate(result: arrays.Numbers, marks_undefined: bool) -> Column | None:
    """None if only the meaning can tell where there is no result."""
    is_defined = np.abs(result) < float(functions.LARGEST)
    if is_defined.all():
        return Column.approximate(result)
    state = np.where(is_defined, np.uint8(KNOWN), np.uint8(FAULT))
    return Column.approximate(np.where(is_defined, result, 1.0), state) if marks_undefined else None


def as_printed(column: Column) -> Column:
    """Approximate numbers cut to twelve significant digits, as `functions.as_printed` does."""
    if column.form is Form.CODED:
        return Column(Form.CODED, column.data, column.state, [functions.as_printed(v) for v in column.labels])
    if column.fractions is None or not (is_approximate := column.fractions[:, 3] < 0).any():
        return column
    is_large = (np.abs(column.data) >= LARGEST_EXACT_FLOAT) & is_approximate
    whole = arrays.whole(column.data) | ~is_approximate
    numbers = column.data
    decimals = np.maximum(DIGITS - 1 - np.floor(np.log10(np.abs(np.where(whole, 1.0, numbers)))), 0)
    # Powers of ten are exact up to the 22nd, and a tie needs the exact digits.
    scaled = numbers * 10.0 ** np.minimum(decimals, 22)
    rounded = np.where(whole, numbers, np.round(scaled) / 10.0 ** np.minimum(decimals, 22))
    for row in np.flatnonzero(
        is_large | ~whole & ((decimals > 22) | (np.abs(scaled - np.floor(scaled) - 0.5) < 1e-3))
    ):
        rounded[row] = functions.as_printed(Approximate(numbers[row]))
    fractions = None if is_approximate.all() else column.fractions * ~is_approximate[:, None]
    return Column(Form.NUMBER, rounded, column.state, (), fractions)
