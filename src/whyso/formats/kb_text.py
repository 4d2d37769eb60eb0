"""Names, values and tables as `.kb` text, for whatever writes knowledge."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING
from unicodedata import east_asian_width, is_normalized

from whyso.formats.kb.cursor import RESERVED
from whyso.formats.networks.network import figure
from whyso.language.checks.signatures import ONCE_RESERVED
from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.types import WORD, YES_NO, Listed, Type, Value, shown

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LINE_WIDTH = 100
# With more values than this, a row leaves out those that have no chance.
MOST_ZEROS_SHOWN = 4
# Words that mean something in a cell, a condition or a heading.
KEYWORDS = RESERVED | {"all", "any", "concluded", "in", "is", "mod", "to"}


def cannot_spell(text: str) -> bool:
    """Whether it would be read back otherwise, even between quotes."""
    return bool(re.search(r"[\x00\r\ud800-\udfff]", text)) or not is_normalized("NFC", text)


def cannot_name(text: str) -> bool:
    return cannot_spell(text) or "`" in text or "\n" in text


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def literally(text: str) -> str:
    """A sentence in which no pair of braces shows a value."""
    return re.sub(r"\{(?=.*\})", "{character(123)}", text)


def comment(text: str) -> list[str]:
    return [f"# {line}" for line in _filled(text.split(), LINE_WIDTH - 2)]


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each row's pieces with a space between, padded so that they stand in columns."""
    widths: dict[int, int] = {}
    for row in rows:
        for place, piece in enumerate(row):
            widths[place] = max(widths.get(place, 0), _width(piece))
    for row in rows:
        yield " ".join(
            piece + " " * (widths[place] - _width(piece)) for place, piece in enumerate(row)
        ).rstrip()


class Speller:
    """Writes about the attributes of one file, whose names and types settle what a bare word means there."""

    def __init__(self, types: Mapping[str, Type], shows_zeros: bool = False) -> None:
        """`shows_zeros` names every value in each row, which a type that is not declared needs."""
        self.types = types
        self._shows_zeros = shows_zeros
        self._namesakes = Counter(name.casefold() for name in types)

    def declared_name(self, name: str) -> str:
        """With its own capitals, as it stands after `ask` or `let`."""
        is_plain = WORD.fullmatch(name) and self._namesakes[name.casefold()] <= 1
        word = name.lower()
        return (
            name
            if is_plain and not (word in KEYWORDS or word in TRUTHS or word in ONCE_RESERVED)
            else f"`{name}`"
        )

    def name(self, name: str) -> str:
        """As it stands anywhere else, where a capital would make it a variable."""
        declared = self.declared_name(name)
        if not declared[0].isupper():
            return declared
        small = name.lower() if name.isupper() else name[0].lower() + name[1:]
        fits = small.casefold() == name.casefold() and WORD.fullmatch(small) and not small[0].isupper()
        return small if fits else f"`{name}`"

    def label(self, value: Value) -> str:
        """A value in a type or a row, where a capital does no harm."""
        if not isinstance(value, str):
            return figure(value) if isinstance(value, float) else shown(value)
        is_plain = WORD.fullmatch(value) and value not in KEYWORDS and value.casefold() not in self._namesakes
        return value if is_plain else quoted(value)

    def value(self, value: Value) -> str:
        """A value in a condition or a conclusion."""
        label = self.label(value)
        return quoted(label) if label[0].isupper() else label

    def declaration(self, keyword: str, name: str, question: str = "", parameters: str = "") -> list[str]:
        declared, start = self.types[name], f"{keyword} {self.declared_name(name)}{parameters}:"
        words = [str(declared)]
        if isinstance(declared, Listed):
            first, *others = with_commas(map(self.label, declared.values))
            words = [f"{declared.name} {first}", *others]
        return _statement([f"{start} {words[0]}", *words[1:], *([quoted(question)] if question else [])])

    def exceptions(self, excepted: Sequence[Value]) -> list[str]:
        """The option of an input whose ranges leave out some numbers or dates."""
        return [f"  except {', '.join(map(self.label, excepted))}"] if excepted else []

    def chance_table(self, name: str, parents: Sequence[str], weights: NDArray[np.float64]) -> list[str]:
        """`weights` has an axis for each parent and then one for the attribute, each in its type's order."""
        results = self.distributions(name, self._yes_first(parents, weights))
        if not parents:
            return _statement([f"chance {self.name(name)}: {results[0][0]}", *results[0][1:]])
        return self._table(f"chance {self.name(name)} given", parents, results)

    def distributions(self, name: str, weights: NDArray[np.float64]) -> list[list[str]]:
        """The pieces that stand after the arrow of each row."""
        declared = self.types[name]
        labels = list(map(self.label, declared.values))
        rows = weights.reshape(-1, len(labels)).tolist()
        if declared is YES_NO:
            return [[figure(yes)] for _, yes in rows]
        shows_zeros = self._shows_zeros or len(labels) <= MOST_ZEROS_SHOWN
        return [
            with_commas(
                f"{label} {figure(p)}" for label, p in zip(labels, row, strict=True) if p or shows_zeros
            )
            for row in rows
        ]

    def factor_table(self, names: Sequence[str], weights: NDArray[np.float64]) -> list[str]:
        entries = self._yes_first(names, weights).ravel().tolist()
        return self._table("factor", names, [[figure(weight)] for weight in entries])

    def _table(self, start: str, columns: Sequence[str], results: Sequence[Sequence[str]]) -> list[str]:
        return table_lines(start, list(map(self.name, columns)), list(map(self.cells, columns)), results)

    def cells(self, name: str) -> list[str]:
        declared = self.types[name]
        return ["yes", "no"] if declared is YES_NO else list(map(self.label, declared.values))

    def _yes_first(self, columns: Sequence[str], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        steps = (-1 if self.types[name] is YES_NO else 1 for name in columns)
        return weights[tuple(slice(None, None, step) for step in steps)]


def table_lines(
    start: str, headings: Sequence[str], cells: Sequence[Sequence[str]], results: Sequence[Sequence[str]]
) -> list[str]:
    """A row for each combination of the columns' cells, of which the last varies fastest."""
    first, *others = with_commas(headings)
    rows = [
        [*with_commas(case), "->", *result] for case, result in zip(product(*cells), results, strict=True)
    ]
    return [*_statement([f"{start} {first}", *others]), *(f"  {row}" for row in aligned(rows))]


def with_commas(pieces: Iterable[str]) -> list[str]:
    *leading, last = pieces
    return [*(f"{piece}," for piece in leading), last]


def _statement(pieces: Iterable[str]) -> list[str]:
    first, *others = _filled(pieces, LINE_WIDTH - 4)
    return [first, *(f"    {line}" for line in others)]


def _filled(pieces: Iterable[str], width: int) -> list[str]:
    """Lines that break only between pieces."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(each) in "WF") for each in text)
