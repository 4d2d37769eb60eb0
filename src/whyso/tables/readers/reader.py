"""The one table reader: columns found by their declared names, cells parsed by their declared types."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from whyso.language.errors import CaseError, Error, Problem, listed, suggestion
from whyso.language.limits import Limits
from whyso.language.table_rows import Row, TableRows
from whyso.language.types import ANY, NUMBER, NUMBER_CLASSES, Type, Value
from whyso.language.types.notation import NO_OPTIONS, Reading
from whyso.tables.conventions import (
    NOT_A_FLAG,
    NOTHING,
    USUAL_MARKS,
    ColumnParser,
    Evidence,
    Origin,
    distinct,
    flags_in,
    settle_together,
)
from whyso.tables.readers.grid import Block, Dialect, Grid, folded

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
SAMPLE_ROWS = 200
TRUTH_WORDS = ("yes", "no", "true", "false")


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(
    path: Path, columns: Mapping[str, Type], limits: Limits, reading: Reading = NO_OPTIONS
) -> TableRows:
    """Every row's values in the order of `columns`, with None for an empty cell."""
    table = Table(path, columns, reading, limits, is_knowledge=True)
    table.require(list(columns))
    rows: list[Row] = []
    lines = array("q")
    numbers: dict[str, dict[str, Value | None]] = {name: {} for name in columns if columns[name] is ANY}
    for chunk in table.chunks():
        parsed = {name: chunk.values(name) for name in columns}
        faults = sorted((row, name) for name, (_, errors) in parsed.items() for row in errors)
        if faults:
            errors = (parsed[name][1][row].at(chunk.place(row, name)) for row, name in faults[:MOST_PROBLEMS])
            raise CaseError.of(problem for error in errors for problem in error.problems)
        rows += zip(*(values for values, _ in parsed.values()), strict=True)
        lines.extend(chunk.block.lines)
        for name, by_text in numbers.items():
            pairs = zip(chunk.cells(name), parsed[name][0], strict=True)
            by_text |= {cell: v for cell, v in pairs if type(v) in NUMBER_CLASSES and type(cell) is str}
    names = list(columns)
    for position, declared in enumerate(columns.values()):
        if declared is ANY and (gaps := _gaps({row[position] for row in rows})):
            rows = [
                (*row[:position], None, *row[position + 1 :]) if row[position] in gaps else row
                for row in rows
            ]

    def place(row: int, at: int | None) -> str:
        return table.place(lines[row], None if at is None else names[at])

    merged = {names.index(name): pair for name, each in numbers.items() if (pair := _two_spellings(each))}
    return TableRows(rows, place, tuple(table.notes), table.grid.place, lines, merged)


def _two_spellings(numbers: Mapping[str, Value | None]) -> tuple[str, str] | None:
    first: dict[Value | None, str] = {}
    for text, number in numbers.items() if len(set(numbers.values())) < len(numbers) else ():
        if first.setdefault(number, text.strip()) != text.strip():
            return first[number], text.strip()
    return None


def _gaps(values: set[Value | None]) -> set[str]:
    """The words such as N/A in a column that otherwise has only numbers, dates or truth values."""
    texts = [value for value in values if isinstance(value, str)]
    if not all(text.casefold() in NOTHING or text.casefold() in TRUTH_WORDS for text in texts):
        return set()
    gaps = {text for text in texts if text.casefold() in NOTHING}
    # Beside yes and no, none is more likely a third answer.
    is_third_answer = len(gaps) < len(texts) and "none" in map(str.casefold, gaps)
    return gaps if values - gaps - {None} and not is_third_answer else set()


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
        is_knowledge: bool = False,
    ) -> None:
        if path.is_fifo() or path.is_char_device():
            raise Error(f"{path} can be read only once", hint="save the table to a file first")
        module = import_module(f"whyso.tables.readers.{FORMATS.get(table_suffix(path), 'delimited')}")
        wanted = dict.fromkeys(header_names, False) | dict.fromkeys(columns, True)
        self.grid: Grid = module.open_grid(path, wanted, reading, limits)
        self.path = path
        self.names = self.grid.names
        self._reading, self._is_knowledge = reading, is_knowledge
        self.expect(columns)

    def expect(self, columns: Mapping[str, Type]) -> None:
        """Want these columns instead, for a caller that has to see the header first."""
        self.positions = {name: p for name in columns if (p := self._find(name, columns)) is not None}
        self._parsers = {name: self._new_parser(columns[name]) for name in self.positions}
        self._read: Evidence | None = None
        """What the wanted columns show, once they have been surveyed."""
        self._unread: Evidence | None = None
        self._marks: set[str] = set()
        """The decimal marks of the first fractions that were parsed."""
        self._flags: dict[str, set[int]] = {}

    def keep_empty_rows(self) -> None:
        """For a table in which a row's position has a meaning."""
        self.grid = self.grid._replace(blocks=self.grid.blocks_with_empty or self.grid.blocks)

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
        flagged = [
            f'"{self.names[self.positions[name]]}"' for name, found in self._flags.items() if found == {0, 1}
        ]
        note = f"{self.path}: 0 and 1 were read as no and yes in {listed(flagged)}, and not as certainties."
        return self.grid.notes() + [note] * bool(flagged)

    @property
    def dialect(self) -> Dialect | None:
        """How a delimited file was saved. It is final once every row has been read."""
        if (dialect := self.grid.dialect()) is None:
            return None
        settled = {parser.decimal for parser in self._parsers.values() if parser.decimal}
        marks = (
            self._marks or settled or self._unread_evidence(islice(self.grid.blocks(SAMPLE_ROWS), 1)).marks
        )
        usual = min(marks) if len(marks) == 1 else USUAL_MARKS.get(dialect.delimiter, ".")
        decimal = self._reading.decimal or usual
        delimiter = dialect.delimiter if len(self.names) > 1 else ";" if decimal == "," else ","
        return dialect._replace(delimiter=delimiter, decimal=decimal)

    def place(self, line: int, name: str | None = None) -> str:
        column = "" if name is None else f', column "{self.names[self.positions[name]]}"'
        return f"{self.grid.place}{line}{column}"

    def cell_place(self, name: str) -> tuple[str, str]:
        """What stands before and after the line in the place of a cell. A workbook's is such as B4."""
        if not self.origin.is_workbook:
            return self.grid.place, f', column "{self.names[self.positions[name]]}"'
        from xlsxwriter.utility import xl_col_to_name  # type: ignore[import-untyped]

        letters = xl_col_to_name(self.grid.first_column + self.positions[name])
        return f"{self.grid.place.removesuffix('row ')}cell {letters}", ""

    def parser(self, name: str, cells: Sequence[object]) -> ColumnParser:
        """The column's parser, ready for these cells. Only an ambiguous cell costs a second pass."""
        parser = self._parsers[name]
        if not self._marks and parser.type.notation is NUMBER:
            scout = self._new_parser(parser.type)
            scout.survey(cells)
            self._marks = scout.evidence.marks
        if self._read is None and parser.is_ambiguous(cells):
            self._survey()
        if self._read is not None and self._unread is None and parser.is_open(cells, self._read):
            self._unread = self._unread_evidence(self.grid.blocks(CHUNK_ROWS))
            for each in self._parsers.values():
                each.settle(self._read, self._unread)
        return parser

    def flags(self, name: str) -> set[int]:
        """As `flags_in`, for a whole column."""
        if name not in self._flags:
            found: set[int] = set()
            for block in self.grid.blocks(CHUNK_ROWS):
                found |= flags_in(distinct(block.cells(self.positions[name]))[1])
                if NOT_A_FLAG in found:
                    break
            self._flags[name] = found
        return self._flags[name]

    @property
    def origin(self) -> Origin:
        is_workbook = FORMATS.get(table_suffix(self.path)) == "workbook"
        return Origin(True, self.grid.delimiter, is_workbook, self._is_knowledge)

    def _new_parser(self, type: Type) -> ColumnParser:
        return ColumnParser(type, self._reading, self.origin)

    def _survey(self) -> None:
        for block in self.grid.blocks(CHUNK_ROWS):
            for name, parser in self._parsers.items():
                if parser.has_conventions:
                    parser.survey(block.texts(self.positions[name]))
        self._read = settle_together(self._parsers.values())

    def _unread_evidence(self, blocks: Iterable[Block]) -> Evidence:
        """What the columns that are not wanted show, of those that hold only numbers or dates."""
        unread = set(range(len(self.names))).difference(self.positions.values())
        parsers = {position: self._new_parser(ANY) for position in unread}
        for block in blocks if parsers else ():
            for position, parser in list(parsers.items()):
                if parser.is_uniform(texts := block.texts(position)):
                    parser.survey(texts)
                else:
                    del parsers[position]
            if not parsers:
                break
        found = Evidence()
        for parser in parsers.values():
            found.add(parser.evidence)
        # 1.2 may be a version and 1,2 a list, so these columns cannot outvote the delimiter.
        if found.marks:
            found.marks.update(USUAL_MARKS.get(self.grid.delimiter, ""))
        return found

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

    def place(self, row: int, name: str | None = None) -> str:
        """Such as `claims.csv:14, column "Age"`, for `Error.at`."""
        return self.table.place(self.block.lines[row], name)
