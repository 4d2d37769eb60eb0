"""Finds the rows of a batch in which a slot must be replaced: its name is reserved, or is another slot's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import logic
from whyso.language.types import Form, Value
from whyso.tables.batch import Batch
from whyso.tables.columns import Column
from whyso.tables.slots import Slot

Rows = NDArray[np.intp]
Keys = NDArray[np.int64]
Renaming = dict[Slot, Value]


def merged(batch: Batch) -> Iterator[tuple[Renaming, Rows]]:
    """The rows in groups. In each, a slot that shares its name with an earlier one becomes that one."""
    slots, rows = batch.shape.slots, np.arange(batch.size)
    if any(len(members) == len(slots) and members == tuple(zip(slots)) for _, members in batch.shape.lists):
        # The members of one list have different names.
        yield {}, rows
        return
    keys = np.stack([_keys(batch.name(slot), batch.size) for slot in slots], axis=1)
    order = np.argsort(keys, axis=1, kind="stable")
    ranked = np.take_along_axis(keys, order, axis=1)
    starts = np.where(np.diff(ranked, axis=1, prepend=~ranked[:, :1]) != 0, np.arange(len(slots)), 0)
    firsts = np.empty_like(order)
    np.put_along_axis(firsts, order, np.take_along_axis(order, np.maximum.accumulate(starts, axis=1), 1), 1)
    for group in _groups(firsts, (firsts != np.arange(len(slots))).any(axis=1)):
        yield (
            {slot: slots[at] for slot, at in zip(slots, firsts[group[0]], strict=True) if slots[at] != slot},
            group,
        )


def spelt_out(
    batch: Batch, rows: Rows, reserved: Sequence[Collection[Any]] | None
) -> Iterator[tuple[Renaming, Rows]]:
    """The rows in groups. In each, a slot whose name is reserved becomes that name. None reserves all."""

    def renaming(row: int) -> Renaming:
        names = {slot: batch.argument(slot, row) for slot in batch.shape.slots}
        return {s: name for s, name in names.items() if reserved is None or any(name in r for r in reserved)}

    if len(rows) == 1:
        yield renaming(rows[0]), rows
        return
    keys = np.stack([_keys(batch.name(slot).take(rows), len(rows)) for slot in batch.shape.slots], axis=1)
    is_reserved = np.ones(keys.shape, np.bool_)
    if reserved is not None:
        is_reserved = np.isin(keys, _keys_of(list(chain(*map(list, reserved)))))
    for group in _groups(np.hstack([is_reserved, keys * is_reserved]), is_reserved.sum(axis=1) > 0):
        yield renaming(rows[group[0]]), rows[group]


def _groups(patterns: NDArray[Any], is_affected: NDArray[np.bool_]) -> Iterator[Rows]:
    """The rows that are not affected, and then the others by their pattern."""
    if not is_affected.all():
        yield np.flatnonzero(~is_affected)
    if len(rows := np.flatnonzero(is_affected)):
        whole = np.ascontiguousarray(patterns[rows])
        _, codes = np.unique(whole.view(f"V{whole[0].nbytes}").ravel(), return_inverse=True)
        order = np.argsort(codes, kind="stable")
        yield from np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)


def _keys(column: Column, size: int) -> Keys:
    """A number for each name, which is the same in every column."""
    if column.form is Form.NUMBER and column.fractions is None and (column.data % 1 == 0).all():
        return np.broadcast_to(column.data.astype(np.int64), size)
    column = logic.coded(column)
    return np.broadcast_to(_keys_of(column.labels)[column.data], size)


def _keys_of(names: Sequence[Any]) -> Keys:
    """A whole number is its own key. Any other name has a 64-bit hash."""
    if set(map(type, names)) <= {str}:
        return np.fromiter(map(hash, names), np.int64, len(names))
    keys = (n if type(n) is int and abs(n) < 2**63 else hash(n if type(n) is str else repr(n)) for n in names)
    return np.fromiter(keys, np.int64, len(names))
