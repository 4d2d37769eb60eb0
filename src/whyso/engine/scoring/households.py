"""Joins the rows of a main table with the rows of their members, as batches of cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyso.engine.scoring.lists import MemberTable
from whyso.engine.scoring.shapes import MemberRows, Shapes
from whyso.language.errors import CaseError
from whyso.language.types import Form, written
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, Column
from whyso.tables.given import CaseReader
from whyso.tables.keys import Keys, repeats
from whyso.tables.letter_case import free_texts, spelt_alike
from whyso.tables.rows import Cases, Joinable, PerMember, RowFault, Rows


def keys_of(part: Joinable, headings: Sequence[str]) -> Keys:
    return Keys({heading: part.held(heading) for heading in headings}, part.title, part.place)


def owners_of(table: MemberTable, own: Keys, theirs: Keys) -> Rows:
    """For each row of a table of members, the row of its owner."""
    return own.rows_in(theirs, hint=f"add it there, or delete this row of {table.attribute.name}")


def refuse_ambiguous(table: MemberTable, theirs: Keys, on: Sequence[str]) -> None:
    """A nested table can do without the main key only if its owners' names are unique."""
    if found := theirs.repeats():
        row = min(found)
        cause = f"{theirs.shown(row)} is also at {theirs.place(found[row])}"
        cause += f", so {table.title} cannot say which it means"
        raise CaseError(cause, hint=f"add a column for {' and '.join(on)} to it").at(theirs.place(row))


def join(
    reader: CaseReader,
    cases: Cases,
    main: Joinable,
    on: Sequence[str],
    tables: Sequence[MemberTable],
    members: Mapping[str, Joinable],
    per: str | None,
) -> Cases:
    """What is wrong with a member is a fault of its household. A row that has no owner is refused."""
    keys = keys_of(main, on)
    faults = key_faults(keys) | cases.faults
    lists: dict[str | None, MemberRows] = {}
    for table in tables:
        part = members[table.attribute.name]
        theirs = keys_of(members[table.owner], list(table.link.values())) if table.owner else keys
        if table.needs_unique_owners(on):
            refuse_ambiguous(table, theirs, on)
        owners = owners_of(table, keys_of(part, list(table.link)), theirs)
        fields, bad = table.reader.entries(part, {})
        names = _read_names(table, part, owners, bad)
        rows = MemberRows(table.attribute, lists.get(table.owner), owners, main.size, fields, names)
        lists[table.attribute.name] = rows
        for row in sorted(bad):
            faults.setdefault(int(rows.homes[row]), bad[row]._replace(place=part.place(row)))
    batches = _spelt_alike(reader, cases.batches, list(lists.values()))
    is_sound = np.ones(main.size, np.bool_)
    is_sound[list(faults)] = False
    shapes = Shapes(reader, list(lists.values()), main.size)
    groups = [group for batch, rows in batches for group in shapes.groups(batch, rows, is_sound)]
    per_member = PerMember(lists[per].homes, [group.slots[per] for group in groups]) if per else None
    return Cases(main.size, [(group.batch, group.rows) for group in groups], faults, per_member)


def _spelt_alike(
    reader: CaseReader, batches: Sequence[tuple[Batch, Rows]], lists: Sequence[MemberRows]
) -> list[tuple[Batch, Rows]]:
    """As in a single case, a household's texts that differ only in letter case take the first spelling."""
    knowledge = reader.knowledge
    batches = [(batch._replace(columns=dict(batch.columns)), rows) for batch, rows in batches]
    holders: list[tuple[Any, Any, Rows]] = [
        (each.names, place, each.homes)
        for each in lists
        for place, column in enumerate(each.names)
        if column and column.form is Form.CODED
    ]
    for batch, homes in [*batches, *((each.fields, each.homes) for each in lists)]:
        holders += [(batch.columns, entry, homes) for entry in free_texts(batch, knowledge)]
    # Within a household, the names of one list are already known to differ by more than letter case.
    if len(holders) > 1 or (holders and holders[0][0] is not lists[0].names):
        columns = spelt_alike([(holder[key], homes) for holder, key, homes in holders], knowledge.symbols)
        for (holder, key, _), column in zip(holders, columns, strict=True):
            holder[key] = column
    return batches


def key_faults(keys: Keys) -> dict[int, RowFault]:
    faults = keys.blanks()
    for row, first in keys.repeats().items():
        for one, other in ((row, first), (first, row)):
            if one not in faults:
                cause = f"{keys.shown(one)} is also at {keys.place(other)}"
                faults[one] = RowFault(CaseError(cause, hint="give each row a key of its own"))
    return faults


def _read_names(
    table: MemberTable, part: Joinable, owners: Rows, bad: dict[int, RowFault]
) -> list[Column | None]:
    (heading, declared), *others = table.names
    if heading and not others and (serial := table.reader.serial_names(part, heading, declared)):
        return [serial]
    names: list[Column | None] = []
    for heading, declared in table.names:
        if heading is None:
            names.append(None)
            continue
        column, errors = table.reader.column(part, heading, declared)
        names.append(column)
        blank = CaseError("the name is blank", hint="fill it in, or delete the row")
        for row in [*errors, *np.flatnonzero(np.broadcast_to(~column.where(KNOWN), part.size)).tolist()]:
            bad.setdefault(row, RowFault(errors.get(row, blank), heading))
    if (last := names[-1]) is not None:
        identities = [_identity(column) for column in names if column is not None]
        for row, first in repeats(pl.DataFrame([*identities, owners])).items():
            if row not in bad and (name := last.value_at(row)) is not None:
                cause = f"the {table.attribute.name} at {part.place(first)} is also called {written(name)}"
                hint = "give each member a name of its own, in any letter case"
                bad[row] = RowFault(CaseError(cause, hint=hint), table.names[-1][0])
    return names


def _identity(names: Column) -> NDArray[Any]:
    """A number for each row, which is equal where the names differ at most in letter case."""
    if names.fractions is not None:
        return names.distinct()[0]
    if names.form is not Form.CODED:
        return names.data
    seen: dict[object, int] = {}
    folded = (label.casefold() if isinstance(label, str) else label for label in names.labels)
    return np.array([seen.setdefault(label, len(seen)) for label in folded], np.intp).take(names.data)
