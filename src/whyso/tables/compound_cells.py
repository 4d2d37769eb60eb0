"""Reads the columns whose cells hold more than one value: lists, objects, certainties and soft evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError
from whyso.language.model import Attribute, Knowledge
from whyso.language.types import ANY, YES_NO, Form, Type, Value
from whyso.language.types.base import quoted
from whyso.language.values import Spellings
from whyso.tables import json_text
from whyso.tables.batch import Members
from whyso.tables.cells import parse_value
from whyso.tables.columns import KNOWN, Column
from whyso.tables.conventions import flag
from whyso.tables.distinct_cells import spread
from whyso.tables.given import UNSTATED, CaseReader
from whyso.tables.nested_values import leaves


class Source(Protocol):
    """Some rows of a data frame or a file. See `Frame`."""

    size: int

    def column(self, name: str, type: Type) -> tuple[Column, dict[int, CaseError]]: ...
    def is_list(self, name: str) -> bool: ...
    def flags(self, name: str) -> set[int]: ...
    def cells(self, name: str) -> list[object]: ...
    def held(self, name: str) -> Any: ...


class Objects:
    """A list whose members are objects. It equals no other, so its row is a batch of its own."""

    def __init__(self, raw: object) -> None:
        self.raw = raw


ListCell = Members | Objects | None


def _decoded(cell: object) -> object:
    """A list or weights, which a table of text holds as JSON."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{"))):
        return cell
    try:
        return json_text.loads(cell)
    except (ValueError, RecursionError):
        raise CaseError(f"{quoted(cell)} is not JSON", hint='write ["ann", "bob"] or {"wet": 0.8}') from None


def _listed(cell: object) -> object:
    if isinstance(members := _decoded(cell), str):
        raise CaseError(f"{quoted(members)} is not a list", hint='write it as ["ann", "bob"], or [] for none')
    return members


def list_cells(
    cells: Sequence[object],
    reader: CaseReader,
    attribute: Attribute,
    newcomers: Spellings,
    bad: dict[int, CaseError],
) -> list[ListCell]:
    found: list[ListCell] = [None] * len(cells)
    for row, cell in enumerate(cells):
        try:
            if cell is not None:
                raw = _listed(cell)
                has_objects = isinstance(raw, list) and any(isinstance(item, Mapping) for item in raw)
                found[row] = Objects(raw) if has_objects else reader.members(attribute, raw, newcomers)
        except CaseError as error:
            bad[row] = error
    return found


def field_cells(
    cells: Sequence[object], attribute: Attribute, knowledge: Knowledge, bad: dict[int, CaseError]
) -> dict[str, list[object]]:
    """A column of objects, as the cells of each field of a structured input."""
    found = {field.name: [raw] * len(cells) for field, raw in leaves(attribute, None, knowledge)}
    for row, cell in enumerate(cells):
        try:
            for field, raw in leaves(attribute, cell, knowledge):
                found[field.name][row] = raw
        except CaseError as error:
            bad[row] = error
    return found


def certainty_column(
    frame: Source, name: str, reader: CaseReader, attribute: Attribute, bad: dict[int, CaseError]
) -> tuple[Column, NDArray[np.float64]]:
    """The plain answers, and the certainties of the rows that give those."""
    declared = attribute.type
    # As a certainty 0 is "no idea", but in a column of nothing but 0 and 1 it is no.
    flags = frame.flags(name) if declared is YES_NO else set()
    if declared is YES_NO and flags != {0} and not frame.is_list(name):
        column, unread = frame.column(name, ANY)
        if column.form is Form.NUMBER and not unread and np.abs(column.data).max() <= 1:
            yes = np.where(column.where(KNOWN), column.data, np.nan)
            yes = 2 * yes - 1 if flags == {0, 1} else yes
            return UNSTATED, np.stack([-yes, yes], axis=1)
    places: dict[str, tuple[int, object]] = {}
    codes = [places.setdefault(repr(cell), (len(places), cell))[0] for cell in frame.cells(name)]
    cells = [cell for _, cell in places.values()]
    values: list[Value | None] = [None] * len(cells)
    certainties = np.full((len(cells), len(declared.values)), np.nan)
    errors: dict[int, CaseError] = {}
    for code, cell in enumerate(cells):
        try:
            if flags == {0} and flag(cell) == 0:
                hint = "write no, or leave the cell empty for no idea"
                raise CaseError(
                    "in a column of nothing but 0, that could be no or a certainty of 0", hint=hint
                )
            if flags == {0, 1} and flag(cell) == 0:
                certainties[code] = 1, -1
            elif (found := reader.certainties(attribute, _decoded(cell))) is None:
                values[code] = parse_value(cell, declared)
            else:
                certainties[code] = found
        except CaseError as error:
            errors[code] = error
    column, by_row = spread(codes, values, errors, declared)
    bad.update(by_row)
    return column, certainties[codes]


def evidence_column(
    cells: Sequence[object], reader: CaseReader, attribute: Attribute, bad: dict[int, CaseError]
) -> tuple[Column, NDArray[np.float64]]:
    """A column of soft evidence, where a plain value weighs as certain."""
    weights = np.full((len(cells), len(attribute.type.values) or 1), np.nan)
    for row, cell in enumerate(cells):
        try:
            if (entry := _decoded(cell)) is not None:
                weights[row] = reader.weights(
                    attribute, entry if isinstance(entry, Mapping) else {str(entry): 1}
                )
        except CaseError as error:
            bad[row] = error
    return UNSTATED, weights
