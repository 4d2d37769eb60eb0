"""Which rows of a sheet or a delimited file are data, and which are titles, headers and totals."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from math import isfinite

from whyso.language.errors import Error, listed
from whyso.language.types.base import quoted
from whyso.language.types.notation import date_readings, number_readings, pattern
from whyso.tables.readers.grid import HEADER_WITHIN, Numbered, Row, cell_text, folded, is_blank, names_in

TOTAL_WORDS = (
    *("total", "totals", "grand total", "subtotal", "sub-total", "sum"),
    *("summe", "gesamt", "totale", "totaal", "suma", "summa", "celkem", "razem", "итого", "合計", "合计"),
    *("gesamtergebnis", "gesamtsumme", "zwischensumme", "total général", "sous-total", "total general"),
    *("totale complessivo", "eindtotaal", "celkový součet", "общий итог", "総計", "小計", "总计", "小计"),
)
TOTALS = frozenset(
    spelt + end
    for word in TOTAL_WORDS
    for spelt in (word, word.upper(), word.title(), word.capitalize())
    for end in ("", " ", ":", ": ")
)
MOST_PLACES = 5


class Body:
    """The rows of data. `below` gives afresh the rows under the header that are not empty, at its width.

    `summed` gives the same rows as a spreadsheet adds them up, where that differs.
    """

    def __init__(
        self,
        above: Sequence[Numbered],
        header: Numbered,
        below: Callable[[], Iterator[Numbered]],
        wanted: Collection[str],
        place: str,
        summed: Callable[[], Iterator[Numbered]] | None = None,
    ) -> None:
        self._header = header[1]
        self._below = below
        self._summed = summed or below
        self._place = place
        self._names = _names(self._header)
        self._values: set[str] = set()
        headings = [cell for cell in self._header if isinstance(cell, str) and not is_blank(cell)]
        # Headings such as A, B or 0, 1 may also be values, and then they are no sign of a header.
        short = {name for name in self._names if len(name) == 1 or name.isdecimal()}
        top = (_names(row) for _, row in islice(below(), HEADER_WITHIN)) if short else ()
        if any(not short.isdisjoint(names) and sorted(names) != sorted(self._names) for names in top):
            headings = [cell for cell in headings if folded(cell) not in short]
            self._values = short
        self._markers = TOTALS.union(*((cell, cell.strip(), "\ufeff" + cell) for cell in headings))
        self._titles = [(line, row) for line, row in above if any(map(_is_worded, row))]
        self._later_titles: dict[int, None] = {}
        self._repeats: dict[int, None] = {}
        self._totals: dict[int, None] = {}
        self._kept: dict[int, None] = {}
        for (line, row), (_, under) in zip(self._titles, self._titles[1:], strict=False):
            if _heads(row, under, wanted) or (self._is_like_header(row) and not self._shared(under)):
                raise self._second_header(header[0], f"line {line}")

    def rows(self, below: Iterator[Numbered] | None = None) -> Iterator[Numbered]:
        """`below` stands in for the usual rows, and may have empty ones."""
        is_ordinary = self._markers.isdisjoint
        sums = _Sums(self._summed())
        above: Row | None = None
        # A row labelled as a total waits until the next one shows whether it ends a block of rows.
        held: Numbered | None = None
        below = below or self._below()
        below = self._untitled(below) if self._titles else below
        for numbered in chain(below, [(0, ())]):
            line, row = numbered
            if held is None and is_ordinary(row) and line:
                above = row
                yield numbered
                continue
            is_header = self._is_header(line, row)
            if held is not None and above is not None:
                ends_block = line != held[0] + 1 or is_header or _is_lone(row) or _figures(row) is not None
                if not self._is_total(held, above, ends_block, sums):
                    yield held
                held = None
            if is_header or not line:
                continue
            if above is not None and _figures(row) is not None:
                held = numbered
            else:
                above = row
                yield numbered

    def notes(self) -> list[str]:
        titles = [line for line, row in self._titles if not cell_text(row[0]).startswith("sep=")]
        kinds = {
            "left out, as it is above the header": [*titles, *self._later_titles],
            "left out, as it repeats the header": self._repeats,
            "left out, as it is the total of the rows above": self._totals,
            "read as data, as it is not the total of the rows above": self._kept,
        }
        return [self._note(list(lines), what) for what, lines in kinds.items() if lines]

    def _untitled(self, rows: Iterator[Numbered]) -> Iterator[Numbered]:
        """Files that were joined end to end bring their titles, each a lone cell, along with their header."""
        titles = [_words(row[0]) for _, row in self._titles if _is_lone(row)]
        most, words = len(titles), set().union(*titles)
        held: deque[Numbered] = deque()
        for numbered in rows:
            # A lone cell with no word of the first titles is more likely a case of which little is known.
            if _is_lone(numbered[1]) and not words.isdisjoint(_words(numbered[1][0])):
                held.append(numbered)
                if len(held) > most:
                    yield held.popleft()
                continue
            if held:
                if self._is_header(*numbered):
                    self._later_titles |= dict.fromkeys(line for line, _ in held)
                else:
                    yield from held
                held.clear()
            yield numbered
        yield from held

    def _note(self, lines: list[int], what: str) -> str:
        others = f" The same goes for {listed(map(str, lines[1:]), MOST_PLACES)}." if lines[1:] else ""
        return f"{self._place}{lines[0]} was {what}.{others}"

    def _is_header(self, line: int, row: Row) -> bool:
        """Files that were joined end to end repeat their header, or else bring another."""
        if not self._is_like_header(row):
            return False
        if _names(row) != self._names:
            raise self._second_header(line, "the one above")
        self._repeats[line] = None
        return True

    def _is_like_header(self, row: Row) -> bool:
        shared = self._shared(row)
        return shared > 1 and 2 * shared > sum(name not in self._values for name in _names(row) if name)

    def _shared(self, row: Row) -> int:
        return len(set(_names(row)).intersection(self._names) - {"", *self._values})

    def _second_header(self, line: int, first: str) -> Error:
        hint = "give each table a file of its own, or put all the rows under one header"
        return Error(f"{self._place}{line}: this is a second header, which differs from {first}", hint=hint)

    def _is_total(self, numbered: Numbered, above: Row, ends_block: bool, sums: _Sums) -> bool:
        line, row = numbered
        label = next(cell_text(cell).strip() for cell in row if not is_blank(cell))
        has_gaps = any(is_blank(cell) and not is_blank(over) for cell, over in zip(row, above, strict=True))
        # A label that is merged over several columns has filled their gaps.
        has_gaps |= sum(cell in TOTALS for cell in row) > 1
        # Among rows just like it, Total is a name, even if it happens to add up.
        if not (ends_block or has_gaps or label.casefold().startswith("sub")):
            return False
        sums.advance(line, self._repeats)
        agreeing = [sums.agree(position, text) for position, text in (_figures(row) or {}).items()]
        if all(agreeing) and (has_gaps or sums.count > 1):
            self._totals[line] = None
            sums.pass_total()
            return True
        if any(agreeing) and ends_block:
            hint = "delete it if it is a total, or else move it up among the other rows"
            cause = f"the row {quoted(label)} could be data or a sum of the others"
            raise Error(f"{self._place}{line}: {cause}", hint=hint)
        if ends_block:
            self._kept[line] = None
        return False


class _Sums:
    """The sums of each column under each decimal mark. Rows are added only when a total is to be tested."""

    def __init__(self, rows: Iterator[Numbered]) -> None:
        self._rows = rows
        self._waiting: Numbered | None = None
        self.count = 0
        self._whole: dict[tuple[int, str], Decimal] = defaultdict(Decimal)
        self._at_last_total: dict[tuple[int, str], Decimal] = {}

    def advance(self, end: int, skipped: Collection[int]) -> None:
        """Add the rows above a line."""
        for line, row in chain(filter(None, [self._waiting]), self._rows):
            if line >= end:
                self._waiting = line, row
                return
            if line not in skipped:
                self.count += 1
                for position, cell in enumerate(row):
                    for mark, number in _readings(cell).items():
                        self._whole[position, mark] += number

    def pass_total(self) -> None:
        self._waiting = None
        self._at_last_total = dict(self._whole)

    def agree(self, position: int, cell: object) -> bool:
        """Whether the cell is the sum of all the rows above it, or of those since the last total."""
        for mark, number in _readings(cell).items():
            if (whole := self._whole.get((position, mark))) is not None:
                # A spreadsheet adds unrounded amounts and shows each rounded, so the last digit may be off.
                fraction = pattern(rf"[{mark}](\d+)").search(cell_text(cell))
                slack = Decimal(self.count + 1).sqrt() / 10 ** len(fraction[1]) / 2 if fraction else 0
                part = whole - self._at_last_total.get((position, mark), 0)
                if min(abs(whole - number), abs(part - number)) <= max(slack, abs(number) / 10**12):
                    return True
        return False


def _names(row: Row) -> list[str]:
    return [folded(cell_text(cell)) for cell in row]


def _is_lone(row: Row) -> bool:
    return all(map(is_blank, row[1:]))


def _words(cell: object) -> set[str]:
    return set(pattern(r"[^\W\d]{2,}").findall(cell_text(cell)))


def _readings(cell: object) -> dict[str, Decimal]:
    text = cell_text(cell).strip()
    if text.isdecimal() or (isinstance(cell, float) and isfinite(cell)):
        return dict.fromkeys(".,", Decimal(text))
    if text.isidentifier():
        return {}
    return {mark: Decimal(str(number)) for mark, number in number_readings(text).items()}


def _figures(row: Row) -> dict[int, object] | None:
    """By position, the numbers of a row that has the label of a total and nothing else but numbers."""
    filled = {position: cell for position, cell in enumerate(row) if not is_blank(cell)}
    if next(iter(filled.values()), None) not in TOTALS:
        return None
    figures = {position: cell for position, cell in filled.items() if cell not in TOTALS and _is_worded(cell)}
    return figures if figures and all(map(_readings, figures.values())) else None


def _is_worded(cell: object) -> bool:
    return bool(pattern(r"\w").search(cell_text(cell)))


def _heads(row: Row, under: Row, wanted: Collection[str]) -> bool:
    """Whether a row above the header is a header with data under it, and not just a label."""
    for position, (heading, cell) in enumerate(zip(row, under, strict=False)):
        if names_in([heading], wanted) and not is_blank(cell):
            if position or _readings(cell) or date_readings(cell_text(cell)):
                return True
    return False
