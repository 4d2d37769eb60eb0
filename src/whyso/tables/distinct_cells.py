"""The parsed values of a column's distinct cells, spread over its rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError
from whyso.language.types import Form, Listed, Type, Value
from whyso.tables.columns import KNOWN, UNKNOWN, Column

Codes: TypeAlias = NDArray[np.integer[Any]]

DTYPES: dict[Form, type] = {Form.TRUTH: np.bool_, Form.NUMBER: np.float64, Form.DATE: np.int64}


def spread(
    codes: Codes | Sequence[int], values: Sequence[Value | None], errors: dict[int, CaseError], type: Type
) -> tuple[Column, dict[int, CaseError]]:
    """The column whose row `i` holds `values[codes[i]]`, and the errors by row."""
    rows = np.asarray(codes, np.intp)
    column = _column_of(values, type)
    state = None if column.state is None else column.state.take(rows)
    if state is not None and not state.any():
        state = None
    by_row = {}
    if errors:
        failed = np.zeros(len(values), np.bool_)
        failed[list(errors)] = True
        bad_rows = np.flatnonzero(failed[rows])
        bad_codes = rows[bad_rows] % len(values)
        by_row = {row: errors[code] for row, code in zip(bad_rows.tolist(), bad_codes.tolist(), strict=True)}
    fractions = column.take(rows).fractions if column.fractions is not None else None
    return Column(column.form, column.data.take(rows), state, column.labels, fractions), by_row


def _column_of(values: Sequence[Value | None], type: Type) -> Column:
    """Like `Column.of`, but the form follows the type even where no value is known."""
    state = np.array([UNKNOWN if value is None else KNOWN for value in values], np.uint8)
    if isinstance(type, Listed):
        data = np.array([0 if value is None else type.positions[value] for value in values], np.intp)
        return Column(Form.CODED, data, state, type.values)
    if state.all():
        form = type.form
        if form is Form.CODED:
            return Column(Form.CODED, np.zeros(len(values), np.intp), state, ("",))
        # Day 1 is the first valid date.
        return Column(form, np.full(len(values), form is Form.DATE, DTYPES[form]), state)
    return Column.of(values)
