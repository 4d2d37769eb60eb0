"""The one table reader: columns found by their declared names, cells parsed by their declared types."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from whyso.language.errors import CaseError, Error, Problem, listed, suggestion
from whyso.language.limits import Limits
from whyso.language.table_rows import Row, TableRows
from whyso.language.types import Type, Value
from whyso.language.types.notation import NO_OPTIONS, Reading
from whyso.tables.conventions import ColumnParser, Evidence, Origin, distinct
from whyso.tables.readers.grid import Block, Dialect, Grid, cell_text, folded

if TYPE_CHECKING:
    from whyso.tables.columns import Column

# The module that reads each suffix. Any other is delimited text.
FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json_lines"),
}
CHUNK_ROWS = 20_000
MOST_PROBLEMS = 10


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(
    path: Path, columns: Mapping[str, Type], limits: Limits, reading: Reading = NO_OPTIONS
) -> TableRows:
    """Every row's values in the order of `columns`, with None for an empty cell."""
    table = Table(path, columns, reading, limits)
    table.require(list(columns))
    rows: list[Row] = []
    lines = array("q")
    for chunk in table.chunks():
        parsed = {name: chunk.values(name) for name in columns}
        faults = sorted((row, name) for name, (_, errors) in parsed.items() for row in errors)
        if faults:
            errors = (parsed[name][1][row].at(chunk.place(row, name)) for row, name in faults[:MOST_PROBLEMS])
            raise CaseError.of(problem for error in errors for problem in error.problems)
        rows += zip(*(values for values, _ in parsed.values()), strict=True)
        lines.extend(chunk.block.lines)
    names = list(columns)
    return TableRows(rows, lambda row, at: table.place(lines[row], None if at is None else names[at]))


class Table:
    """A table file, read in chunks. The chunk size never changes what a cell means.

    `names` is the header as the file spells it. `positions` gives the place in it of each wanted column
    that is there. With no `limits`, the file may be of any size. `header_names` only help to find the header.
    """

    def __init__(
        self,
        path: Path,
        columns: Mapping[str, Type],
        reading: Reading = NO_OPTIONS,
        limits: Limits | None = None,
        header_names: Sequence[str] = (),
    ) -> None:
        if path.is_fifo() or path.is_char_device():
            raise Error(f"{path} can be read only once", hint="save the table to a file first")
        module = import_module(f"whyso.tables.readers.{FORMATS.get(table_suffix(path), 'delimited')}")
        wanted = dict.fromkeys(header_names, False) | dict.fromkeys(columns, True)
        self.grid: Grid = module.open_grid(path, wanted, reading, limits)
        self.path = path
        self.names = self.grid.names
        self._reading = reading
        self.expect(columns)

    def expect(self, columns: Mapping[str, Type]) -> None:
        """Want these columns instead, for a caller that has to see the header first."""
        self.positions = {name: p for name in columns if (p := self._find(name, columns)) is not None}
        origin = Origin(saved=True, semicolons=self.grid.delimiter == ";")
        self._parsers = {name: ColumnParser(columns[name], self._reading, origin) for name in self.positions}
        self._surveyed = False

    def require(self, names: Sequence[str]) -> None:
        """Refuse the table unless it has all these columns."""
        taken = set(self.positions.values())
        spare = [name for position, name in enumerate(self.names) if name and position not in taken]
        present = f"its columns are {listed(filter(None, self.names))}" if self.names else "it is empty"
        problems = [
            Problem(f'{self.path} has no column "{name}"', hint=suggestion(name, spare) or present)
            for name in names
            if name not in self.positions
        ]
        if problems:
            raise CaseError.of(problems)

    def chunks(self, size: int = CHUNK_ROWS, keeps_ragged: bool = False) -> Iterator[Chunk]:
        """The rows that are not empty, at most `size` at a time. A ragged row is refused unless kept."""
        for block in self.grid.blocks(size):
            if block.faults and not keeps_ragged:
                row = min(block.faults)
                raise block.faults[row].at(self.place(block.lines[row]))
            yield Chunk(self, block)

    @property
    def notes(self) -> list[str]:
        """What was left out or assumed. It is complete once every row has been read."""
        return self.grid.notes()

    @property
    def dialect(self) -> Dialect | None:
        """How a delimited file was saved. It is final once every row has been read."""
        return self.grid.dialect()

    def place(self, line: int, name: str | None = None) -> str:
        column = "" if name is None else f', column "{self.names[self.positions[name]]}"'
        return f"{self.grid.place}{line}{column}"

    def parser(self, name: str, cells: Sequence[object]) -> ColumnParser:
        """The column's parser, ready for these cells. Only an ambiguous cell costs a second pass."""
        if not self._surveyed and self._parsers[name].is_ambiguous(cells):
            self._survey()
        return self._parsers[name]

    def _survey(self) -> None:
        for block in self.grid.blocks(CHUNK_ROWS):
            for name, parser in self._parsers.items():
                parser.survey({cell for cell in block.cells(self.positions[name]) if isinstance(cell, str)})
        everywhere = Evidence()
        for parser in self._parsers.values():
            everywhere.add(parser.evidence)
        for parser in self._parsers.values():
            parser.settle(everywhere)
        self._surveyed = True

    def _find(self, name: str, wanted: Mapping[str, Type]) -> int | None:
        # A heading that is exactly another wanted name belongs to that one.
        found = [
            position
            for position, heading in enumerate(self.names)
            if heading == name or (heading not in wanted and folded(heading) == folded(name))
        ]
        if len(found) > 1:
            headings = listed(f'"{self.names[position]}"' for position in found)
            raise CaseError(
                f'{self.path} has several columns for "{name}": {headings}', hint="rename all but one"
            )
        return found[0] if found else None


class Chunk:
    """Consecutive rows of a table. Errors are listed by row within the chunk; `place` says where that is."""

    def __init__(self, table: Table, block: Block) -> None:
        self.table = table
        self.block = block
        self.size = len(block.lines)

    def values(self, name: str) -> tuple[list[Value | None], dict[int, CaseError]]:
        """A wanted column as Python values, with None for an empty or bad cell."""
        codes, cells = distinct(self.cells(name))
        values, errors = self.table.parser(name, cells).parse(cells)
        by_row = {row: errors[code] for row, code in enumerate(codes) if code in errors} if errors else {}
        return list(map(values.__getitem__, codes)), by_row

    def column(self, name: str) -> tuple[Column, dict[int, CaseError]]:
        """A wanted column in the form that `Frame.column` gives."""
        from whyso.tables.distinct_cells import spread

        codes, cells = distinct(self.cells(name))
        parser = self.table.parser(name, cells)
        return spread(codes, *parser.parse(cells), parser.type)

    def cells(self, name: str) -> Sequence[object]:
        """A wanted column as the file holds it: text, or in a typed format also numbers, dates and lists."""
        return self.block.cells(self.table.positions[name])

    def text(self, position: int) -> list[str]:
        """Any column, by its position in the header, as text to pass through."""
        return [cell if isinstance(cell, str) else cell_text(cell) for cell in self.block.cells(position)]

    def place(self, row: int, name: str | None = None) -> str:
        """Such as `claims.csv:14, column "Age"`, for `Error.at`."""
        return self.table.place(self.block.lines[row], name)
