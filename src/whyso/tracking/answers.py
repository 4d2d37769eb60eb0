"""The answers for consecutive steps, and their columns in a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whyso.engine.scoring.assembly import NOTHING, assemble
from whyso.engine.scoring.chunks import ERROR
from whyso.evaluate.answers import Figure
from whyso.language.errors import Error
from whyso.language.types import NUMBER, Type, Value
from whyso.measures.probability.answers import READER, QuantityReader
from whyso.tables.columns import Column
from whyso.tables.frame_output import Output, output_of, samples_of, widest
from whyso.tracking.transitions import MEAN, VALUE, Figures

VALUE_ERROR: Figure = ("value" + ERROR, None)


class Series(NamedTuple):
    type: Type
    rank: int
    """The place of its goal."""
    figures: Figures

    def column(self, figure: Figure) -> Column:
        """A value that does not occur in these rows gets the column that is kept under None."""
        return self.figures.get(figure) or self.figures.get((figure[0], None), NOTHING)


Answers = dict[str, Series]


def joined(parts: Sequence[tuple[int, Answers]]) -> Answers:
    """The answers of consecutive parts, each given with its number of rows, as one."""
    if len(parts) == 1:
        return parts[0][1]
    edges = np.cumsum([0, *(size for size, _ in parts)])
    whole = {}
    for key, sample in {key: series for _, answers in parts for key, series in answers.items()}.items():
        own = [
            (np.arange(*edges[at : at + 2]), each[key]) for at, (_, each) in enumerate(parts) if key in each
        ]
        figures = {
            figure: assemble([(rows, series.column(figure)) for rows, series in own], edges[-1])
            for figure in {figure: None for _, series in own for figure in series.figures}
        }
        whole[key] = sample._replace(figures=figures)
    return whole


class Layout:
    """The columns are named as `score` names them. Show it every part before asking for those of any."""

    def __init__(self) -> None:
        self._series: dict[str, Series] = {}
        self._samples: dict[str, list[Value]] = {}

    def show(self, answers: Answers) -> None:
        for key, series in answers.items():
            known = self._series.setdefault(key, series._replace(figures={}))
            known.figures.update(dict.fromkeys(series.figures, NOTHING))
            if VALUE in series.figures:
                found = samples_of(series.figures[VALUE], series.type)
                self._samples[key] = widest([*self._samples.get(key, ()), *found])

    @property
    def keys(self) -> list[str]:
        return sorted(self._series, key=lambda key: self._series[key].rank)

    def columns(self, key: str) -> dict[str, Figure]:
        """The columns of one goal, without those of its standard errors."""
        declared, _, figures = self._series[key]
        if VALUE in figures:
            return {key: VALUE}
        values = {value for _, value in figures if value is not None}
        return (QuantityReader() if MEAN in figures else READER).layout(key, declared, values)

    def _named(self) -> Iterator[tuple[str, str, Figure]]:
        for key in self.keys:
            fields = {field for field, _ in self._series[key].figures}
            for name, (field, value) in self.columns(key).items():
                yield name, key, (field, value)
                if field + ERROR in fields:
                    yield name + ERROR, key, (field + ERROR, value)

    @property
    def names(self) -> list[str]:
        return [name for name, _, _ in self._named()]

    def outputs(self, answers: Answers, size: int) -> dict[str, Output]:
        outputs = {}
        for name, key, figure in self._named():
            if name in outputs:
                raise Error(f'two columns would be named "{name}"', hint=f"write that goal as ({name})")
            column = answers[key].column(figure) if key in answers else NOTHING
            if figure == VALUE:
                outputs[name] = output_of(column, self._series[key].type, size, self._samples[key])
            elif column.state is None and len(column.data) == size:
                outputs[name] = Output("float64", column.data, None)
            else:
                outputs[name] = output_of(column, NUMBER, size, [])
        return outputs
