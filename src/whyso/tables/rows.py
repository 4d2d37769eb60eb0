"""The rows of a table as batches of cases. Rows share a batch unless their lists differ."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError, Error, listed
from whyso.language.model import Attribute, Measure
from whyso.language.types import ANY, EXACT_TEXT, TEXT, YES_NO, Form, Number, Type, Value
from whyso.language.types.notation import CURRENCY, NO_OPTIONS
from whyso.language.values import Instance, Spellings
from whyso.tables.batch import Batch
from whyso.tables.cells import check_currency, sign_of
from whyso.tables.columns import KNOWN, Column
from whyso.tables.compound_cells import (
    ListCell,
    Objects,
    Source,
    certainty_column,
    evidence_column,
    field_cells,
    list_cells,
)
from whyso.tables.conventions import ColumnParser, Origin, distinct
from whyso.tables.distinct_cells import spread
from whyso.tables.given import CaseReader, keeps_text, takes_certainties
from whyso.tables.letter_case import free_texts, spelt_alike
from whyso.tables.members import is_field
from whyso.tables.nested_values import leaves, respelt
from whyso.tables.readers.grid import folded

Rows = NDArray[np.intp]
Slots = Mapping[tuple[Value, ...], Rows]
"""For each place on a list, the member who fills it in each row of a batch, or `NO_ROW`."""
NO_ROW = -1
SERIAL_NAME = r"^([A-Za-z][A-Za-z_' .-]*)?[A-Za-z0-9]+([_-]+[A-Za-z0-9]+)*$"
DATE_PART = r"([0-9_]+(st|nd|rd|th)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
# In lower case, the serial names that may be read as a number, or as a date with its weekday or not.
NUMBER_OR_DATE = rf"^[0-9_]+(e-?[0-9]+)?$|^([a-z]+\.? +)?{DATE_PART}([ .-]+{DATE_PART}){{2}}$"


class Joinable(Source, Protocol):
    """Rows that can be joined with those of another table."""

    title: str
    """What messages call the table."""

    def place(self, row: int) -> str: ...


class RowFault(NamedTuple):
    error: Error
    column: str | None = None
    place: str | None = None
    """The row of a member, if the fault is there."""

    def at(self, row: str) -> Error:
        return self.error.at(self._where(self.place or row))

    @property
    def summary(self) -> str:
        causes = "; ".join(problem.cause for problem in self.error.problems)
        return f"{where}: {causes}" if (where := self._where(self.place)) else causes

    def _where(self, row: str | None) -> str:
        return ", ".join(filter(None, [row, None if self.column is None else f'column "{self.column}"']))


class PerMember(NamedTuple):
    """Where the answers go, if they are wanted in a row for each member of a list."""

    homes: Rows
    """For each member, the row of its case."""
    slots: Sequence[Slots]
    """Those of each batch."""


class Cases(NamedTuple):
    size: int
    batches: list[tuple[Batch, Rows]]
    faults: dict[int, RowFault]
    per_member: PerMember | None = None


class RowReader:
    """Knows what each column of a table gives. The entries of `given` join every row.

    A column gives only an input or a finding, unless it is named in `stated`.
    If each row is a `member` of a list, the columns are about that member, and their arguments are left out.
    """

    def __init__(
        self,
        reader: CaseReader,
        headings: Sequence[str],
        given: Mapping[str, object],
        goal_symbols: Sequence[str],
        is_withheld: Callable[[Instance], bool],
        stated: Sequence[str] = (),
        member: Attribute | None = None,
    ) -> None:
        self._reader = reader
        self._member = member
        self._shared = reader.read(given, goal_symbols)
        self.given = {reader.subject(name)[0] for name in given}
        self.sources: dict[Instance, tuple[str, Attribute]] = {}
        self.headings: dict[Instance, str] = {}
        """The column that gives each entry. One column of objects gives all the fields of an input."""
        self.withheld: list[str] = []
        self.unused: list[str] = []
        self.concluded: list[str] = []
        """The headings that are not read because the model gives that value itself."""
        members = [member for _, members in self._shared.shape.lists for member in members]
        named = [value for key in [*members, *(i.arguments for i in self._shared.columns)] for value in key]
        self._symbols = [*goal_symbols, *(value for value in named if isinstance(value, str))]
        newcomers = Spellings(self._symbols)
        subjects = [(heading, self._subject(heading)) for heading in headings]
        overriding = {heading for name in stated for heading in self._stating(name, subjects)}
        for heading, found in subjects:
            if found is None:
                self.unused.append(heading)
                continue
            instance, attribute = reader.respelt(found[0], newcomers), found[1]
            if heading not in overriding and is_withheld(instance):
                self.withheld.append(heading)
            elif heading in overriding or is_input(attribute):
                self._add_source(instance, heading, attribute)
            else:
                self.concluded.append(heading)

    @property
    def symbols(self) -> list[str]:
        """The individuals that the goals, the entries for all rows and the headings name."""
        in_headings = (value for instance in self.sources for value in instance.arguments)
        return [*self._symbols, *(value for value in in_headings if isinstance(value, str))]

    @property
    def types(self) -> dict[str, Type]:
        """What the plain cells of each column are parsed as."""
        return {
            name: TEXT if self._is_list(instance, attribute) else _cell_type(attribute)
            for instance, (name, attribute) in self.sources.items()
        }

    def read(self, part: Source) -> Cases:
        lists: dict[str, list[ListCell]] = {}
        whole, faults = self.entries(part, lists)
        whole = self._spelt_alike(whole, lists)
        if lists:
            return Cases(part.size, self._by_lists(whole, lists, faults), faults)
        return Cases(part.size, [(whole, np.arange(part.size))] if part.size else [], faults)

    def entries(self, part: Source, lists: dict[str, list[ListCell]]) -> tuple[Batch, dict[int, RowFault]]:
        """All the rows as one batch, but for the columns of lists, which join `lists`."""
        reader, shared = self._reader, self._shared
        newcomers = Spellings(self.symbols)
        columns = dict(shared.columns)
        weights = {instance: np.repeat(row, part.size, 0) for instance, row in shared.weights.items()}
        faults: dict[int, RowFault] = {}
        for instance, (name, attribute) in self.sources.items():
            bad: dict[int, CaseError] = {}
            if self._is_list(instance, attribute):
                lists[instance.name] = list_cells(part.cells(name), reader, attribute, newcomers, bad)
            elif attribute.is_split:
                for field, cells in field_cells(part.cells(name), attribute, reader.knowledge, bad).items():
                    leaf = reader.knowledge.attributes[field]
                    declared = leaf.type
                    codes, different = distinct(cells)
                    values, errors = ColumnParser(declared, NO_OPTIONS, Origin()).parse(different)
                    column, errors = spread(codes, values, errors, declared)
                    errors |= _other_currencies(cells, leaf) if _is_money(leaf) else {}
                    bad |= {row: error.at(field) for row, error in errors.items()}
                    is_kept = keeps_text(leaf)
                    columns[instance._replace(name=field)] = (
                        column if is_kept else self._respelt(column, declared, bad)
                    )
            elif takes_certainties(attribute):
                columns[instance], weights[instance] = certainty_column(part, name, reader, attribute, bad)
            elif attribute.measure is Measure.CHANCE and attribute.type.values and part.is_list(name):
                columns[instance], weights[instance] = evidence_column(
                    part.cells(name), reader, attribute, bad
                )
            elif keeps_text(attribute):
                columns[instance], bad = part.column(name, attribute.type)
            else:
                columns[instance], bad = self.column(part, name, attribute.type)
                bad |= _other_currencies(part.held(name), attribute) if _is_money(attribute) else {}
            for row, error in bad.items():
                faults.setdefault(row, RowFault(error, name))
        return Batch(part.size, shared.shape._replace(stated=tuple(columns)), columns, weights), faults

    def column(self, part: Source, heading: str, declared: Type) -> tuple[Column, dict[int, CaseError]]:
        column, bad = part.column(heading, declared)
        return self._respelt(column, declared, bad), bad

    def serial_names(self, part: Joinable, heading: str, declared: Type) -> Column | None:
        """The column, if its texts, such as `P0042` or `17-2`, all differ and parsing would change none.

        Such names are the usual ones in a large table, and parsing each takes ten times as long as scoring.
        """
        texts = part.held(heading)
        is_free = declared is ANY or (declared.base is TEXT and not (declared.values or declared.pattern))
        if not is_free or isinstance(texts, list) or texts.dtype.to_python() is not str or texts.has_nulls():
            return None
        texts = texts.cast(str)
        if not (len(texts) and texts.str.contains(SERIAL_NAME).all()):
            return None
        lower = texts.str.to_lowercase()
        if lower.str.contains(NUMBER_OR_DATE).any():
            return None
        known = [*self._reader.knowledge.symbols.folded, *Spellings(self.symbols).folded]
        if lower.hash().n_unique() < len(texts) or (known and lower.is_in(known).any()):
            return None
        return Column(Form.CODED, np.arange(len(texts)), None, texts.to_list())

    def _subject(self, heading: str) -> tuple[Instance, Attribute] | None:
        found, member = heading_subject(self._reader, heading), self._member
        if found is None or member is None:
            return found
        instance, attribute = found
        if instance.arguments or not is_field(attribute, member):
            return None
        if len(attribute.parameters) == len(member.parameters):
            return found
        if attribute.asking:
            last = attribute.parameters[-1]
            cause = f'the table of {member.name} has a column "{heading}", but that also needs a {last}'
            raise CaseError(
                cause, hint=f"move it to a table with a row for each {last.lower()}, or rename it"
            )
        return None

    def _is_list(self, instance: Instance, attribute: Attribute) -> bool:
        return self._member is None and bool(attribute.parameters) and not instance.arguments

    def _stating(
        self, name: str, subjects: Sequence[tuple[str, tuple[Instance, Attribute] | None]]
    ) -> list[str]:
        """The headings that a name in `stated` means. `owes` covers `owes(ann)` and `owes(bob)`."""
        wanted, _ = heading_subject(self._reader, name) or self._reader.instance(name)
        headings = [
            heading for heading, found in subjects if found and wanted in (found[0], Instance(found[0].name))
        ]
        if not headings:
            hint = f"its columns are {listed(heading for heading, _ in subjects if heading)}"
            raise CaseError(f"the table has no column that states {wanted}", hint=hint)
        return headings

    def _add_source(self, instance: Instance, heading: str, attribute: Attribute) -> None:
        for field, _ in leaves(attribute, None, self._reader.knowledge):
            self._claim(instance._replace(name=field.name), heading)
        self.sources[instance] = heading, attribute

    def _claim(self, instance: Instance, heading: str) -> None:
        if instance in self.headings:
            cause = f'the columns "{self.headings[instance]}" and "{heading}" both give {instance}'
            raise CaseError(cause, hint="rename or drop one of them")
        if instance in self.given or instance in self._shared.columns:
            cause = f'{instance} is given for all rows, and also by the column "{heading}"'
            raise CaseError(cause, hint="leave out that entry, or rename the column")
        self.headings[instance] = heading

    def _respelt(self, column: Column, declared: Type, bad: dict[int, CaseError]) -> Column:
        """The texts as the model spells them, or else the goals and headings. Ambiguous rows join `bad`."""
        if column.form is not Form.CODED or declared.values or declared == EXACT_TEXT:
            return column
        symbols, known = Spellings(self.symbols), self._reader.knowledge.symbols
        labels = list(column.labels)
        errors: dict[int, CaseError] = {}

        def spell(text: str) -> str:
            return (known if known.matches(text) else symbols).resolve(text)

        for code, label in enumerate(labels):
            try:
                labels[code] = spell(label) if isinstance(label, str) else respelt(label, declared, spell)
            except CaseError as error:
                errors[code] = error
        if errors:
            rows = np.flatnonzero(np.isin(column.data, list(errors)) & column.where(KNOWN))
            bad.update((row, errors[column.data[row]]) for row in rows.tolist())
        return Column(Form.CODED, column.data, column.state, labels)

    def _spelt_alike(self, whole: Batch, lists: Mapping[str, list[ListCell]]) -> Batch:
        """A row's texts take the spelling of its lists, or else of its first column that has them."""
        entries = free_texts(whole, self._reader.knowledge)
        if not (whole.size and entries and (lists or entries[1:])):
            return whole
        members = [
            (row, name)
            for cells in lists.values()
            for row, cell in enumerate(cells)
            if isinstance(cell, tuple)
            for member in cell
            for name in member
        ]
        columns = [(whole.columns[entry], np.arange(whole.size)) for entry in entries]
        if members:
            rows, names = zip(*members, strict=True)
            columns.insert(0, (Column(Form.CODED, np.arange(len(names)), None, names), np.array(rows)))
        alike = spelt_alike(columns, self._reader.knowledge.symbols)[-len(entries) :]
        return whole._replace(columns={**whole.columns, **dict(zip(entries, alike, strict=True))})

    def _by_lists(
        self, whole: Batch, lists: Mapping[str, list[ListCell]], faults: dict[int, RowFault]
    ) -> list[tuple[Batch, Rows]]:
        groups: dict[tuple[ListCell, ...], list[int]] = {}
        for row, key in enumerate(zip(*lists.values(), strict=True)):
            groups.setdefault(key, []).append(row)
        batches = []
        for key, rows in groups.items():
            cells, batch = dict(zip(lists, key, strict=True)), whole.take(np.array(rows))
            try:
                if objects := {name: cell.raw for name, cell in cells.items() if isinstance(cell, Objects)}:
                    beside = [name for name, cell in cells.items() if isinstance(cell, tuple)]
                    batch = self._with_objects(batch, objects, beside)
                given = dict(batch.shape.lists)
                given.update((name, cell) for name, cell in cells.items() if isinstance(cell, tuple))
                batches.append(
                    (self._reader.extended(batch, dict(batch.columns), batch.weights, given), np.array(rows))
                )
            except CaseError as error:
                for row in rows:
                    faults.setdefault(row, RowFault(error))
        return batches

    def _with_objects(self, row: Batch, lists: Mapping[str, object], others: Sequence[str]) -> Batch:
        """`others` are the lists that further cells of the row give."""
        texts = (column.value_at(0) for column in row.columns.values())
        case = self._reader.read(lists, [*self.symbols, *(text for text in texts if isinstance(text, str))])
        twice = [str(entry) for entry in case.columns if row.given(entry).any()]
        beside = {*dict(row.shape.lists), *others}
        if twice := twice + [name for name, _ in case.shape.lists if name in beside]:
            raise CaseError(
                f"{twice[0]} is given inside a member, and also beside it", hint="keep one of them"
            )
        shape = row.shape._replace(
            lists=row.shape.lists + case.shape.lists, parts=row.shape.parts + case.shape.parts
        )
        return Batch(1, shape, {**row.columns, **case.columns}, {**row.weights, **case.weights})


def heading_subject(reader: CaseReader, heading: str) -> tuple[Instance, Attribute] | None:
    """`Birth Date` and `BirthDate` give `birth_date`."""
    for name in (heading, "_".join(heading.split())):
        with suppress(CaseError):
            return reader.instance(name)
    wanted = folded(heading)
    alike = [name for name in reader.knowledge.attributes if folded(name) == wanted]
    return reader.instance(alike[0]) if len(alike) == 1 else None


def is_input(attribute: Attribute) -> bool:
    """Whether a value for it informs the model, where any other would override a rule or a fact."""
    # What has no chances of its own is only worked out from what has. ProbLog takes evidence on any atom.
    is_finding = attribute.measure is Measure.CHANCE and (
        bool(attribute.tables or attribute.in_factor or attribute.predicate)
        or any(rule.measure is Measure.CHANCE for rule in attribute.rules)
    )
    is_asked = bool(attribute.asking) or attribute.is_structured
    return is_asked or is_finding or not (attribute.concluded or attribute.facts)


def _is_money(attribute: Attribute) -> bool:
    return isinstance(attribute.type, Number) and sign_of(attribute.unit) is not None


def _other_currencies(cells: Any, attribute: Attribute) -> dict[int, CaseError]:
    """The cells are a list or a Polars series."""
    bad = {}
    if not isinstance(cells, list):
        is_text = cells.dtype.to_python() is str
        cells = cells.to_list() if is_text and cells.cast(str).str.contains(CURRENCY).any() else []
    for row, cell in enumerate(cells):
        try:
            check_currency(cell, attribute.unit)
        except CaseError as error:
            bad[row] = error
    return bad


def _cell_type(attribute: Attribute) -> Type:
    return ANY if takes_certainties(attribute) and attribute.type is YES_NO else attribute.type
