"""A user's frame of chances, checked and written as a `chance` statement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from numpy.typing import NDArray

from whyso.formats.kb.lexer import tokenize
from whyso.formats.kb_text import Speller, aligned
from whyso.language.errors import CaseError, Error, ModelError, listed
from whyso.language.functions import CHANCE_SLACK
from whyso.language.types import NUMBER, TOLERANCE, YES_NO, Type, Value, shown
from whyso.tables.cells import parse_value
from whyso.tables.frames import Frame


class Cpt(NamedTuple):
    """A row for each case of the parents, and a column of chances for each value."""

    name: str
    columns: Mapping[str, Sequence[object]]

    @classmethod
    def of(cls, name: str, table: Any) -> Cpt:
        """A prior may also be a mapping or a Series from value to chance, or the chance of yes."""
        if isinstance(table, int | float):
            table = {name: table}
        if is_pandas_series(table) or isinstance(table, Mapping):
            columns = {str(key): list(own) if np.ndim(own) else [own] for key, own in table.items()}
            if len(set(map(len, columns.values()))) > 1:
                raise ModelError(
                    f"the columns for {name} differ in length", hint="give each a cell for every row"
                )
            return cls(name, columns)
        if is_pandas_dataframe(table):
            # A crosstab has its parents in the index, and its categorical headings take no new ones.
            table = table.set_axis(list(map(str, table.columns)), axis=1)
            table = table.reset_index(
                [each for each in table.index.names if each and each not in table.columns]
            )
        frame = Frame(table)
        return cls(name, {heading: frame.cells(heading) for heading in frame.names})

    def label(self, heading: str) -> str:
        """`sky=clear` and `clear` head the chances of clear, and `rain` alone those of yes."""
        subject, rest = heading[: len(self.name)], heading[len(self.name) :].strip()
        if subject.casefold() != self.name.casefold() or rest[:1] not in ("", "="):
            return heading
        return rest[1:].strip() if rest else "yes"

    def statement(self, subject: str, parents: Mapping[str, str | None], speller: Speller) -> list[str]:
        """`parents` has the attribute that each such heading names, or None if it is an expression."""
        weights = self._chances(
            [each for each in self.columns if each not in parents], speller.types[self.name]
        )
        types = {h: speller.types[name] for h, name in parents.items() if name and speller.types[name].values}
        if len(types) == len(parents):
            names = [name for name in parents.values() if name]
            weights = weights[self._order(types)].reshape(*(len(t.values) for t in types.values()), -1)
            first, *others = speller.chance_table(self.name, names, weights)
            return [f"chance {subject}" + first.removeprefix(f"chance {speller.name(self.name)}"), *others]
        headings = [speller.name(name) if name else self._phrase(h, "heading") for h, name in parents.items()]
        cells = zip(*(self._cells(h, types.get(h), speller) for h in parents), strict=True)
        rows = [
            [*(f"{cell}," for cell in case[:-1]), case[-1], "->", *result]
            for case, result in zip(cells, speller.distributions(self.name, weights), strict=True)
        ]
        return [f"chance {subject} given {', '.join(headings)}", *(f"  {row}" for row in aligned(rows))]

    def _fault(self, cause: str, hint: str, row: int | None = None) -> ModelError:
        place = f"the table of {self.name}" + ("" if row is None else f", row {row + 1}")
        return ModelError(f"{place}: {cause}", hint=hint)

    def _parsed(self, heading: str, declared: Type) -> Iterator[Any]:
        for row, cell in enumerate(self.columns[heading]):
            try:
                value = parse_value(cell, declared)
            except Error as error:
                problem = error.problems[0]
                raise self._fault(f'in "{heading}", {problem.cause}', problem.hint, row) from None
            if value is None:
                raise self._fault(f'"{heading}" is empty', "fill it in", row)
            yield value

    def _chances(self, headings: Sequence[str], declared: Type) -> NDArray[np.float64]:
        """One value may be left out, and then takes the rest."""
        values, found = declared.values, {}
        expected = listed(f'"{self.name}={shown(value)}"' for value in values)
        for heading in headings:
            try:
                value = declared.parse(self.label(heading))
            except CaseError:
                cause = f'the column "{heading}" is neither a parent nor a value'
                raise self._fault(cause, f"the columns of chances are {expected}") from None
            if value in found:
                raise self._fault(f"two columns give the chance of {shown(value)}", "drop one")
            found[value] = np.array(list(self._parsed(heading, NUMBER)), np.float64)
        absent = [value for value in values if value not in found]
        if len(absent) > 1 or not found:
            raise self._fault(f"no column has the chance of {shown(absent[0])}", f"give {expected}")
        totals = np.sum(list(found.values()), axis=0)
        if not len(totals):
            raise self._fault("it has no rows", "give a row for each combination of the parents")
        found |= {value: (1 - totals).round(15).clip(0) for value in absent}
        weights = np.stack([found[value] for value in values], axis=1)
        for row, place in np.argwhere((weights < 0) | (weights > 1 + TOLERANCE))[:1].tolist():
            cause = (
                f"a chance must be from 0 to 1, but that of {shown(values[place])} is {weights[row, place]:g}"
            )
            raise self._fault(cause, "give shares, not counts or percentages", row)
        totals = weights.sum(axis=1)
        for row in np.flatnonzero(abs(totals - 1) > CHANCE_SLACK + TOLERANCE)[:1].tolist():
            hint = "change another to match, or drop one column of chances, which then takes the rest"
            raise self._fault(f"the chances add up to {totals[row]:.6g}, not 1", hint, row)
        # Loading normalises a row, but not a yes/no one, since only the chance of yes is written.
        return (
            weights / totals[:, None]
            if declared is YES_NO and (abs(totals - 1) > TOLERANCE).any()
            else weights
        )

    def _order(self, types: Mapping[str, Type]) -> list[int]:
        """The row for each case of the parents, of which the last varies fastest."""
        size = len(next(iter(self.columns.values())))
        columns = [list(self._parsed(heading, declared)) for heading, declared in types.items()]
        rows: dict[tuple[Value, ...], int] = {}

        def worded(case: Sequence[Value]) -> str:
            return ", ".join(
                f"{heading} = {shown(value)}" for heading, value in zip(types, case, strict=True)
            )

        for row in range(size):
            if rows.setdefault(case := tuple(column[row] for column in columns), row) != row:
                cause = f"row {rows[case] + 1} is also for {worded(case)}" if case else "it has no parents"
                raise self._fault(
                    cause, "keep one row, or add a column for the parent that tells them apart", row
                )
        cases = product(*(declared.values for declared in types.values()))
        if size < prod(len(declared.values) for declared in types.values()):
            lacking = next(case for case in cases if case not in rows)
            raise self._fault(
                f"no row is for {worded(lacking)}", "give one for each combination of the parents"
            )
        return [rows[case] for case in cases]

    def _cells(self, heading: str, declared: Type | None, speller: Speller) -> Iterator[str]:
        """Beside a parent that lists no values, a cell is written as in the language: `< 50`, or `any`."""
        for row, cell in enumerate(self.columns[heading]):
            value = None
            with suppress(CaseError):
                value = parse_value(cell, declared) if declared else cell if isinstance(cell, bool) else None
            if value is None:
                yield self._phrase("" if cell is None else str(cell), "cell", row)
            else:
                yield speller.label(value)

    def _phrase(self, text: str, noun: str, row: int | None = None) -> str:
        # A comment sign would swallow the arrow that follows.
        arrows = [token.start for token in tokenize(f"{text} ->") if token.text == "->"]
        if "\n" in text or not text.strip() or arrows != [len(text) + 1]:
            raise self._fault(f"{text!r} cannot be a {noun}", 'write a value or a test, such as "< 50"', row)
        return text
