"""What the kernel writes for a node, a tag and a float for each row, as a column."""

from __future__ import annotations

from datetime import date

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import logic
from whyso.evaluate.compiled._kernel import TAGS, Texts
from whyso.language.types import Form
from whyso.tables.columns import ALL_APPROXIMATE, APPROXIMATE, FAULT, NO_VALUE, UNKNOWN, Column, Fractions

Tags = NDArray[np.uint8]
Floats = NDArray[np.float64]


def _bits(*names: str) -> int:
    return sum(1 << TAGS[name] for name in names)


STATE_BITS = 1 << UNKNOWN | 1 << FAULT | 1 << NO_VALUE
FORM_BITS = {
    Form.TRUTH: _bits("no", "yes"),
    Form.NUMBER: _bits("decimal", "fraction", "approximate"),
    Form.DATE: _bits("date"),
    Form.CODED: _bits("text"),
}


def gather(tags: Tags, near: Floats, fractions: Fractions | None, seen: int, texts: Texts) -> Column:
    """`seen` has a bit for each tag that may occur."""
    state = tags * (tags <= NO_VALUE) if seen & STATE_BITS else None
    if state is not None and not state.any():
        state = None
    forms = [form for form, bits in FORM_BITS.items() if seen & bits] or [Form.TRUTH]
    column = _in_form(forms[0], tags, near, fractions, seen, texts)
    for form in forms[1:]:
        other = _in_form(form, tags, near, fractions, seen, texts)
        column = logic.select(FORM_BITS[form] >> tags.astype(np.int32) & 1 > 0, other, column)
    return column.with_state(state)


def _in_form(
    form: Form, tags: Tags, near: Floats, fractions: Fractions | None, seen: int, texts: Texts
) -> Column:
    """Right in the rows that have this form, and valid in the others."""
    if form is Form.TRUTH:
        return Column(form, tags == TAGS["yes"])
    if form is Form.DATE:
        return Column(form, near.clip(1, date.max.toordinal()).astype(np.int64))
    if form is Form.CODED:
        is_text = tags == TAGS["text"]
        numbers = np.where(is_text, near, near[is_text.argmax()]).astype(np.intp)
        is_used = np.bincount(numbers) > 0
        labels = [texts[number] for number in np.flatnonzero(is_used).tolist()]
        return Column(form, (is_used.cumsum() - 1)[numbers], None, labels)
    if seen & FORM_BITS[form] == _bits("approximate"):
        fractions = ALL_APPROXIMATE
    elif seen & _bits("approximate"):
        fractions = np.zeros((len(tags), 4), np.int64) if fractions is None else fractions
        fractions[tags == TAGS["approximate"], 2:] = APPROXIMATE
    return Column(form, near, None, (), fractions)
