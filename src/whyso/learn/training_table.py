"""A table file or a data frame as the typed columns that every learner starts from."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from itertools import count
from pathlib import Path
from typing import TypedDict
from unicodedata import normalize

import numpy as np

from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.language.limits import Limits
from whyso.language.types import ANY, DATE, NUMBER, TEXT, Form, Listed, Type, Value, shown
from whyso.language.types.base import quoted
from whyso.language.types.notation import NO_OPTIONS, Reading, date_readings, number_readings, plain_number
from whyso.learn.features import (
    MISSING,
    NO_CODES,
    Codes,
    Feature,
    Stray,
    amount,
    categories,
    declared_categories,
    inferred,
    measured,
    of_type,
    tally,
)
from whyso.learn.learned import Progress, unwatched
from whyso.tables.cells import parse_value
from whyso.tables.columns import KNOWN, UNKNOWN, Column
from whyso.tables.compound_cells import Source
from whyso.tables.conventions import NOTHING, distinct
from whyso.tables.readers.grid import folded

# Few enough to stay in the processor's cache while each column is picked out.
CHUNK_CELLS = 60_000


class TableOptions(TypedDict, total=False):
    """The keywords that every learner takes."""

    features: Sequence[str] | None
    """The columns to learn from. By default all, less those that are constant or name the rows."""
    categorical: Sequence[str]
    """Columns whose numbers are only labels."""
    missing: Sequence[str]
    """What the table writes for an unknown cell, besides nothing."""
    reading: Reading
    """How to read a table file."""
    limits: Limits
    """The sizes past which the job is refused."""
    progress: Progress | None
    """A function that is called with the name of the stage and the share of it that is done."""


def check_options(options: TableOptions) -> None:
    for keyword, value in options.items():
        if keyword not in TableOptions.__annotations__:
            hint = suggestion(keyword, TableOptions.__annotations__) or "leave it out"
            raise Error(f"this learner has no option {keyword}", hint=hint)
        if isinstance(value, str) and keyword in ("features", "categorical", "missing"):
            raise Error(f"{keyword} is a list, not one text", hint=f"write {keyword}=[{value!r}]")


class Markers:
    """The words and numbers that the option `missing` says stand for an empty cell."""

    def __init__(self, markers: Sequence[str]) -> None:
        self._folded = {str(marker).strip().casefold() for marker in markers}

    def __bool__(self) -> bool:
        return bool(self._folded)

    def __contains__(self, cell: object) -> bool:
        return isinstance(cell, str | int | float | date) and shown(cell).strip().casefold() in self._folded

    def mistakable(self, feature: Feature) -> tuple[Value, ...]:
        """The numbers or dates that they may be read as in this column, less any that it really has."""
        kind = feature.type
        if isinstance(kind, Listed):
            kind = kind.ranges.members if kind.ranges else ANY
        if kind.base not in (NUMBER, DATE):
            return ()
        readings = date_readings if kind.base is DATE else number_readings
        found: set[Value] = {each for marker in self._folded for each in readings(marker).values()}
        return tuple(sorted((each for each in found if amount(each) not in feature.levels), key=amount))


class TrainingTable:
    """The columns of a file or a frame, by their headings."""

    def __init__(self, table: object, expected: Sequence[str], options: TableOptions) -> None:
        check_options(options)
        self.options = options
        self.path = Path(table) if isinstance(table, str | os.PathLike) else None
        self.name = self.path.name if self.path else "a data frame"
        reading = options.get("reading", NO_OPTIONS)
        self._lines: list[int] = []
        self._markers = Markers(options.get("missing") or ())
        if self.path is None:
            from whyso.tables.frames import Frame

            self._frame = Frame(table, reading)
            names = self._frame.names
        else:
            from whyso.tables.readers import Table

            wanted = dict.fromkeys([*expected, *(options.get("features") or ())], ANY)
            self._table = Table(self.path, wanted, reading, options.get("limits", Limits()))
            names = self._table.names
        self.headings = [name for name in names if name.strip()]
        if not self.headings:
            raise CaseError(f"{self.name} has no columns", hint="give a table with a heading on each column")

    @property
    def notes(self) -> list[str]:
        """What the reader left out of a file or assumed, once its columns have been read."""
        return [note.replace(str(self.path), self.name, 1) for note in self._table.notes] if self.path else []

    def find(self, name: str) -> str | None:
        """The heading that stands for a name."""
        if name in self.headings:
            return name
        found = [heading for heading in self.headings if folded(heading) == folded(name)]
        return found[0] if len(found) == 1 else None

    def heading(self, name: str) -> str:
        if (found := self.find(str(name))) is None:
            hint = suggestion(str(name), self.headings) or f"its columns are {listed(self.headings)}"
            raise CaseError(f'{self.name} has no column "{name}"', hint=hint)
        return found

    def target(self, name: str | None) -> tuple[str, list[str]]:
        """Its heading, which is the last if there is no name, and a note if so."""
        if name is None:
            return self.headings[-1], [f'The target is the last column, "{self.headings[-1].strip()}".']
        return self.heading(name), []

    def chosen(self) -> list[str]:
        """The headings to learn from."""
        names = self.options.get("features")
        return self.headings if names is None else list(dict.fromkeys(map(self.heading, names)))

    def place(self, row: int, heading: str | None = None) -> str:
        if self.path is None:
            return f"row {row + 1}" + ("" if heading is None else f', column "{heading}"')
        return self._table.place(self._lines[row], heading)

    def read(self, types: Mapping[str, Type], as_spelt: Collection[str] = ()) -> list[Feature]:
        """These columns, named by their headings. The type of one that is ANY is inferred.

        Those wanted `as_spelt` keep words such as Yes and No as categories.
        """
        from_file = self._file_columns(types) if self.path else {}
        categorical = set(map(self.heading, self.options.get("categorical", ())))
        features = []
        for heading, declared in types.items():
            name = normalize("NFC", heading.strip())
            column = from_file[heading] if self.path else self._frame_column(heading, declared, as_spelt)
            if isinstance(column, Feature):
                feature = column._replace(name=name)
            elif declared is not ANY:
                feature = of_type(name, declared, *self._without_markers(*column))
            elif heading in categorical:
                feature = categories(name, *self._without_markers(*column))
            else:
                feature = self._inferred(name, heading, *self._without_markers(*column), heading in as_spelt)
            feature = feature.as_categories() if heading in categorical else feature
            features.append(feature._replace(markers=self._markers.mistakable(feature)))
        if not len(features[0].codes):
            raise CaseError(f"{self.name} has no rows", hint="give at least one below the headings")
        if len({feature.name for feature in features}) < len(features):
            raise CaseError(f"{self.name} has two columns of the same name", hint="rename or drop one")
        return features

    def _inferred(
        self, name: str, heading: str, codes: Codes, values: list[Value], as_spelt: bool
    ) -> Feature:
        try:
            return inferred(name, codes, values, is_saved=bool(self.path), allows_truth=not as_spelt)
        except Stray as stray:
            cause = f"{quoted(stray.cell)} is not a {stray.expected}, as the rest of its column is"
            hint = "mend or empty the cell, or name the column in --categorical (categorical= in Python)"
            raise CaseError(cause, hint=hint).at(self.place(stray.row, heading)) from None

    def _without_markers(self, codes: Codes, values: list[Value]) -> tuple[Codes, list[Value]]:
        if not self._markers:
            return codes, values
        is_marker = np.array([*map(self._markers.__contains__, values), True])
        return np.where(is_marker[codes], MISSING, codes), values

    def _frame_column(
        self, heading: str, declared: Type, as_spelt: Collection[str]
    ) -> Feature | tuple[Codes, list[Value]]:
        is_open = declared is ANY
        if is_open and (stated := self._frame.categories(heading)):
            cells, is_ordered = stated
            kind = TEXT if heading in as_spelt and {str} == set(map(type, cells)) else ANY
            codes, values = tally(self._checked_column(heading, kind))
            own = [value for cell in cells if (value := parse_value(cell, kind)) is not None]
            codes = np.append(codes, len(values) + np.arange(len(own)))
            codes, values = self._without_markers(codes, [*values, *own])
            return declared_categories(heading, codes, values, len(own), is_ordered, heading not in as_spelt)
        if (
            is_open
            and heading in as_spelt
            and {str} == set(map(type, self._frame.cells(heading))) - {type(None)}
        ):
            # A class "1" is to be predicted as that text, and not as a number.
            codes, values = tally(self._checked_column(heading, TEXT))
            return categories(heading, *self._without_markers(codes, values))
        column = self._checked_column(heading, declared)
        if is_open and column.form is Form.NUMBER and not self._markers:
            amounts = (
                column.data if column.state is None else np.where(column.state == KNOWN, column.data, np.nan)
            )
            return measured(heading, NUMBER, amounts)
        return tally(column)

    def _checked_column(self, heading: str, declared: Type) -> Column:
        rows: Source = Blanked(self._frame, self._markers) if self._markers else self._frame
        column, errors = rows.column(heading, declared)
        if errors:
            raise errors[min(errors)].at(self.place(min(errors), heading))
        return column

    def _file_columns(self, types: Mapping[str, Type]) -> dict[str, tuple[Codes, list[Value]]]:
        progress = self.options.get("progress") or unwatched
        self._table.expect(types)
        self._lines = []
        columns = {heading: _Cells(are_text=bool(self._table.grid.delimiter)) for heading in types}
        for chunk in self._table.chunks(CHUNK_CELLS // len(self._table.names) + 1):
            self._lines += chunk.block.lines
            for heading, column in columns.items():
                column.add(chunk.cells(heading))
            progress("reading", min(self._lines[-1] / max(self._table.grid.last_line, 1), 1))
        return {heading: self._parsed(heading, *column.gathered()) for heading, column in columns.items()}

    def _parsed(self, heading: str, codes: Codes, cells: list[object]) -> tuple[Codes, list[Value]]:
        cells = [None if cell in self._markers else cell for cell in cells] if self._markers else cells
        values, errors = self._table.parser(heading, cells).parse(cells)
        if errors:
            row = int(np.isin(codes, list(errors)).argmax())
            raise errors[int(codes[row])].at(self.place(row, heading))
        if any(isinstance(value, str) and value.casefold() not in NOTHING for value in values):
            values = _codes_apart(cells, values)
        # True and 1 are equal as keys, so each value is filed with whether it is a truth value.
        places: dict[tuple[bool, Value], int] = {}
        recoded = [
            MISSING if value is None else places.setdefault((isinstance(value, bool), value), len(places))
            for value in values
        ]
        return np.array(recoded, np.intp)[codes], [value for _, value in places]


def _codes_apart(cells: Sequence[object], values: list[Value | None]) -> list[Value | None]:
    """Beside text such as A.1, the cells 1.1 and 1.10 are two codes and not one number."""
    texts = [cell.strip() if isinstance(cell, str) else "" for cell in cells]
    shortest = {
        value for text, value in zip(texts, values, strict=True) if value is not None and text == shown(value)
    }
    return [
        text
        if value is not None and value in shortest and plain_number(text) is not None and text != shown(value)
        else value
        for text, value in zip(texts, values, strict=True)
    ]


class _Cells:
    """A column of a file, gathered so that a cell that repeats is parsed only once."""

    def __init__(self, are_text: bool) -> None:
        self._are_text = are_text
        self._texts: defaultdict[object, int] = defaultdict(count().__next__)
        self._others: list[object] = []
        self._codes = [NO_CODES]

    def add(self, cells: Sequence[object]) -> None:
        if self._are_text:
            self._codes.append(np.fromiter(map(self._texts.__getitem__, cells), np.intp, len(cells)))
        else:
            codes, found = distinct(cells)
            self._codes.append(np.array(codes, np.intp) + len(self._others))
            self._others += found

    def gathered(self) -> tuple[Codes, list[object]]:
        return np.concatenate(self._codes), [*self._texts, *self._others]


class Blanked:
    """Rows in which some words stand for an empty cell."""

    def __init__(self, rows: Source, markers: Markers) -> None:
        self._rows = rows
        self._markers = markers
        self.size = rows.size

    def column(self, name: str, type: Type) -> tuple[Column, dict[int, CaseError]]:
        column, errors = self._rows.column(name, type)
        is_blank = np.array([cell is None for cell in self.cells(name)], np.bool_)
        state = np.where(is_blank, UNKNOWN, KNOWN if column.state is None else column.state).astype(np.uint8)
        errors = {row: error for row, error in errors.items() if not is_blank[row]}
        return column.with_state(state), errors

    def is_list(self, name: str) -> bool:
        return self._rows.is_list(name)

    def held(self, name: str) -> list[object]:
        return self.cells(name)

    def flags(self, name: str) -> set[int]:
        return self._rows.flags(name)

    def cells(self, name: str) -> list[object]:
        return [None if cell in self._markers else cell for cell in self._rows.cells(name)]
