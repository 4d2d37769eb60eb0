"""A user's data frame as typed columns, and typed columns as a frame of the same library."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from types import NoneType
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.language.types import ANY, LARGEST_EXACT_FLOAT, Form, Listed, Type
from whyso.language.types.notation import NO_OPTIONS, Reading
from whyso.language.types.ranges import Ranges
from whyso.tables.columns import UNKNOWN, Column, Mask, SmallWholes, States
from whyso.tables.conventions import ColumnParser, Evidence, Origin, distinct, flags_in
from whyso.tables.distinct_cells import Codes, spread
from whyso.tables.frame_output import BUILDERS, EPOCH, Output

# Integers that span no more than this are their own codes, with no hashing.
NARROW_RANGE = 64
FEW_TEXTS = 8


class Frame:
    """A Polars, pandas or Arrow table. Each cell means what `parse_value` makes of it.

    A part of a larger table is given the `evidence` that `survey` finds in all the parts.
    """

    def __init__(
        self,
        table: object,
        reading: Reading = NO_OPTIONS,
        evidence: Mapping[str, Evidence] | None = None,
        list_name: str = "",
    ) -> None:
        self.title = f"the table of {list_name}" if list_name else "the table"
        self._prefix = list_name and f"{list_name}: "
        self._evidence = evidence or {}
        self._frame = _wrapped(table)
        self.library = self._frame.implementation
        self._reading = reading
        # pandas allows labels that are not text.
        self._labels = {str(label): label for label in self._frame.columns}
        self.names: list[str] = list(self._labels)
        self.size: int = len(self._frame)

    def column(self, name: str, type: Type) -> tuple[Column, dict[int, CaseError]]:
        """The column, and by row the errors of its bad cells. Those and the empty ones are UNKNOWN."""
        series = self._series(name)
        dtype = series.dtype
        if dtype == nw.Float32:
            series = self._widened(series)
        elif dtype in (nw.Int128, nw.UInt128):
            # NumPy has no such integers.
            series, dtype = series.cast(nw.String), nw.String()
        column = None
        if (
            self.size
            and (dtype.is_integer() or dtype.is_float())
            and (type.form is Form.NUMBER or type is ANY)
        ):
            column = _numbers(series, type)
        elif self.size and (dtype.is_integer() or dtype.is_float()) and isinstance(type, Listed):
            column = _in_ranges(series, type)
        elif self.size and dtype == nw.Decimal and type.form is Form.NUMBER and not self.library.is_pandas():
            # A direct cast need not give the nearest float. Fifteen digits and a point always fit one.
            texts = series.cast(nw.String)
            if (texts.str.len_chars().max() or 0) <= 16:
                column = _numbers(texts.cast(nw.Float64), type)
        elif self.size and type.form is Form.DATE and dtype in (nw.Date, nw.Datetime):
            column = _dates(series)
        if column is not None:
            return column, {}
        codes, cells = self._distinct(series)
        parser = ColumnParser(type, self._reading, Origin(saved=False))
        if name in self._evidence:
            parser.evidence = self._evidence[name]
            parser.settle()
        elif parser.is_ambiguous(cells):
            parser.survey(cells)
            parser.settle()
        return spread(codes, *parser.parse(cells), type)

    def may_need_survey(self, name: str, type: Type) -> bool:
        """Whether the column may hold numbers or dates as text, or else certainties, which have no type."""
        is_text = self._series(name).dtype in (nw.String, nw.Object, nw.Categorical, nw.Enum, nw.Unknown)
        return type is ANY or (is_text and ColumnParser(type, self._reading, Origin()).has_conventions)

    def survey(self, name: str, type: Type) -> Evidence:
        parser = ColumnParser(type, self._reading, Origin())
        if type is ANY:
            parser.evidence.flags = self.flags(name)
        else:
            parser.survey(self._distinct(self._series(name))[1])
        return parser.evidence

    def flags(self, name: str) -> set[int]:
        """As `flags_in`, for the whole of the table that this may be a part of."""
        if name in self._evidence:
            return self._evidence[name].flags
        series = self._series(name)
        return flags_in(series.unique().to_list() if series.dtype.is_numeric() else self.cells(name))

    def categories(self, name: str) -> tuple[list[object], bool] | None:
        """Those that the column declares, whether they occur or not, and whether they are ordered."""
        series = self._series(name)
        if series.dtype not in (nw.Categorical, nw.Enum):
            return None
        if series.implementation.is_pandas() and hasattr(dtype := series.to_native().dtype, "categories"):
            return dtype.categories.tolist(), dtype.ordered
        # The other kinds list whatever they have met, and Polars shares that list between columns.
        return (list(series.dtype.categories), True) if isinstance(series.dtype, nw.Enum) else None

    def is_list(self, name: str) -> bool:
        """Whether the cells are lists or records rather than single values."""
        series = self._series(name)
        if series.dtype.is_nested():
            return True
        if series.dtype not in (nw.Object, nw.Unknown):
            return False
        return any(isinstance(cell, list | tuple | set | dict | np.ndarray) for cell in series.to_list())

    def cells(self, name: str, most: int | None = None) -> list[object]:
        """The cells as Python's own lists, dicts and scalars, with None for an empty one."""
        series = self._series(name) if most is None else self._series(name).head(most)
        pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
        return [None if empty else _without_arrays(cell) for cell, empty in pairs]

    def place(self, row: int) -> str:
        return f"{self._prefix}row {row + 1}"

    def held(self, name: str) -> Any:
        """The column as a Polars series, or else as a list."""
        import polars as pl

        series = self._series(name)
        if self.library.is_polars():
            return series.to_native()
        if (series.dtype.is_integer() and not series.null_count()) or series.dtype.is_float():
            return pl.Series(series.to_numpy())
        # Text that Arrow holds, in pandas too, can be shared as it is. Python objects may be of any kind.
        native = series.to_native()
        is_arrow = self.library.is_pyarrow() or getattr(native.dtype, "storage", "") == "pyarrow"
        if series.dtype == nw.String and is_arrow:
            return pl.Series(series.to_arrow())
        cells = self.cells(name)
        return pl.Series(cells, dtype=pl.String) if set(map(type, cells)) <= {str, NoneType} else cells

    def like(self, outputs: Mapping[str, Output]) -> Any:
        """These columns as a frame of the same library and length."""
        return BUILDERS[self.library](outputs, self._frame.to_native())

    def _series(self, name: str) -> nw.Series[Any]:
        if name not in self._labels:
            hint = suggestion(name, self.names) or f"the columns are {listed(self.names)}"
            raise CaseError(f'the table has no column "{name}"', hint=hint)
        return self._frame.get_column(self._labels[name])

    def _widened(self, series: nw.Series[Any]) -> nw.Series[Any]:
        """Through the shortest digits, so that a float32 0.1 stays 0.1."""
        found, codes = np.unique(np.asarray(series.to_numpy(), np.float32), return_inverse=True)
        return nw.new_series("", found.astype(str).astype(np.float64)[codes], backend=self.library)

    def _distinct(self, series: nw.Series[Any]) -> tuple[Codes, list[object]]:
        """For each row a place in a list of cells, in which a cell that repeats is seldom listed twice."""
        dtype = series.dtype
        if self.size and (dtype.is_integer() or dtype == nw.Boolean) and not series.null_count():
            data = series.to_numpy()
            if data.dtype == np.bool_:
                return data.astype(np.intp), [False, True]
            low, high = int(data.min()), int(data.max())
            if high - low < NARROW_RANGE:
                return data - low, list(range(low, high + 1))
        if dtype in (nw.Categorical, nw.Enum) and not self.library.is_pandas():
            series = series.cast(nw.String) if self.library.is_polars() else _decoded(series)
            dtype = series.dtype
        native = series.to_native()
        if self.library.is_pandas():
            # Hashing an object column would take True for 1.
            if native.dtype != object and not dtype.is_nested():
                codes, found = native.factorize()
                return codes, [*found.tolist(), None]
        elif self.library.is_pyarrow():
            if dtype == nw.String or dtype.is_integer() or dtype.is_float():
                return _arrow_distinct(native)
        elif dtype == nw.String:
            return _polars_distinct(native)
        if self.library.is_polars():
            from whyso.tables.polars_cells import python_cells

            places, cells = distinct(python_cells(native, series.name))
        else:
            places, cells = distinct(series.to_list())
        return np.array(places, np.intp), cells


def _wrapped(table: Any) -> nw.DataFrame[Any]:
    try:
        frame = nw.from_native(table, eager_only=True, pass_through=True)
    except DuplicateError:
        raise Error("the table has two columns of the same name", hint="rename or drop one") from None
    if isinstance(frame, nw.DataFrame) and frame.implementation in BUILDERS:
        return frame
    if hasattr(table, "collect"):
        hint = "call .collect() on it first"
    else:
        hint = "make one with polars.DataFrame(...), or read a file with polars.read_csv(...)"
    raise Error(f"expected a Polars, pandas or Arrow table, not {type(table).__name__}", hint=hint)


def _numbers(series: nw.Series[Any], type: Type) -> Column | None:
    """The numbers as they stand, or None if some cell needs a closer look: a bad one, or a huge one."""
    data = series.to_numpy()
    if data.dtype == object:
        return None
    low, high = data.min(), data.max()
    state = None
    if low != low:
        empty = np.isnan(data)
        if empty.all():
            return None
        low, high = np.nanmin(data), np.nanmax(data)
        data, state = np.where(empty, low, data), _states(empty)
    low, high = low.item(), high.item()
    if max(-low, high) >= LARGEST_EXACT_FLOAT:
        return None
    if (type.low is not None and low < type.low) or (type.high is not None and high > type.high):
        return None
    if series.dtype.is_integer() and max(-low, high) <= SmallWholes.LIMIT:
        return SmallWholes(data.astype(np.int16), state)
    if type.whole and data.dtype.kind == "f" and (data != np.floor(data)).any():
        return None
    return Column(Form.NUMBER, np.ascontiguousarray(data, np.float64), state)


def _in_ranges(series: nw.Series[Any], type: Listed) -> Column | None:
    """If the values name ranges of numbers, the range of each cell."""
    ranges = type.ranges
    if not (
        isinstance(ranges, Ranges)
        and ranges.members.form is Form.NUMBER
        and (numbers := _numbers(series, ANY))
        and not np.isin(numbers.data, np.array(type.excepted, np.float64)).any()
    ):
        return None
    return Column(
        Form.CODED,
        np.searchsorted(np.array(ranges.limits, np.float64), numbers.data),
        numbers.state,
        type.values,
    )


def _dates(series: nw.Series[Any]) -> Column:
    if getattr(series.dtype, "time_zone", None):
        # The day on the wall clock, as `datetime.date` gives it.
        series = series.dt.replace_time_zone(None)
    empty = series.is_null().to_numpy()
    days = np.ones(len(empty), np.int64)
    days[~empty] = series.drop_nulls().to_numpy().astype("datetime64[D]").view(np.int64) + EPOCH
    if days.min() < 1 or days.max() > date.max.toordinal():
        raise CaseError(
            f'the column "{series.name}" has a date outside the years 1 to 9999', hint="make it null"
        )
    return Column(Form.DATE, days, _states(empty) if empty.any() else None)


def _states(empty: Mask) -> States:
    return empty.astype(np.uint8) * np.uint8(UNKNOWN)


def _polars_distinct(texts: Any) -> tuple[Codes, list[object]]:
    import polars as pl

    # The first rows nearly always show every text, and a few comparisons cost less than hashing.
    found = texts.head(200).unique().drop_nulls().to_list()
    if len(found) <= FEW_TEXTS:
        codes = np.zeros(len(texts), np.uint8)
        for code, text in enumerate(found, 1):
            codes += texts.eq_missing(text).to_numpy().view(np.uint8) * np.uint8(code)
        if np.count_nonzero(codes) + texts.null_count() == len(texts):
            return codes, [None, *found]
    every = texts.unique().drop_nulls()
    coded = texts.cast(pl.Enum(every)).to_physical().cast(pl.Int64)
    return coded.fill_null(-1).to_numpy(), [*every.to_list(), None]


def _arrow_distinct(cells: Any) -> tuple[Codes, list[object]]:
    coded = cells.combine_chunks().dictionary_encode()
    return coded.indices.fill_null(-1).to_numpy(), [*coded.dictionary.to_pylist(), None]


def _decoded(series: nw.Series[Any]) -> nw.Series[Any]:
    native = series.to_native()
    decoded: nw.Series[Any] = nw.from_native(native.cast(native.type.value_type), series_only=True)
    return decoded


def _without_arrays(cell: object) -> object:
    if type(cell) is str:
        return cell
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, list | tuple | set):
        return [_without_arrays(item) for item in cell]
    if isinstance(cell, dict):
        return {key: _without_arrays(item) for key, item in cell.items()}
    return cell
