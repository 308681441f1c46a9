"""One of the caller's tables, read a column at a time. Every complaint names a row."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from zoo.arrays import Bools, Floats, Ints
from zoo.errors import ZooError
from zoo.sim.dispatch.clock import Clock, timestamp
from zoo.sim.dispatch.columns import COLUMNS, positions_of

# Whole-number ids are looked up in an array if that is at most this many times as long as the tables.
SPARSEST_IDS = 16


class CallerTable:
    """`rows` is a pandas, polars or Arrow table, a list of dicts or a dict of columns. It is never changed."""

    def __init__(self, name: str, rows: Any, most_rows: int) -> None:
        self.name, self.key = name, COLUMNS[name][0]
        if not hasattr(rows, "__len__") or isinstance(rows, str | bytes):
            self._refuse_type(rows)
        if len(rows) <= most_rows:
            rows = self._frame = self._as_frame(rows)
        if len(rows) > most_rows:
            raise ZooError(f"{name} has {len(rows):,} rows; the limit for one call is {most_rows:,}.")
        self._size, self._names = len(rows), tuple(rows.columns.tolist())
        self._positions = positions_of(name, self._names)
        self._read: dict[str, Any] = {}

    def __len__(self) -> int:
        return self._size

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def column(self, name: str) -> Any:
        """A NumPy or pandas array. A table without rows need have no columns."""
        if name in self._read:
            return self._read[name]
        if name in self:
            series = self._frame[self._names[self._positions[name]]]
            is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM"
            # A copy, as pandas hands out read-only views, for which the kernels would be compiled again.
            return self._read.setdefault(name, series.values.copy() if is_plain else series.array)
        if not len(self):
            return np.zeros(0, dtype=object)
        raise ZooError(f"{self.name} has no column {name}. Its columns: {', '.join(map(str, self._names))}.")

    @cached_property
    def ids(self) -> Any:
        """The key column, which names each row once."""
        ids = self.column(self.key)
        self.refuse(pd.isna(ids), f"{self.key} is missing")
        is_ascending = isinstance(ids, np.ndarray) and ids.dtype.kind in "iu" and (ids[1:] > ids[:-1]).all()
        try:
            if not is_ascending and len(pd.unique(ids)) < len(ids):
                self.refuse(pd.Series(ids).duplicated().to_numpy(), f"duplicate {self.key}")
        except (TypeError, NotImplementedError):
            raise ZooError(f"{self.name}: each {self.key} must be hashable, such as a number or text.") from None
        return ids

    def rows_of(self, ids: Any) -> Ints:
        """[ids] the row that has each, or -1."""
        own = self.ids
        if len(own) and len(ids) and all(isinstance(x, np.ndarray) and x.dtype == np.int64 for x in (ids, own)):
            least, most = int(min(own.min(), ids.min())), int(max(own.max(), ids.max()))
            if most - least > SPARSEST_IDS * (len(own) + len(ids)):
                return pd.Index(own).get_indexer(ids)
            row = np.full(most - least + 1, -1)
            row[own - least] = np.arange(len(own))
            return row.take(ids - least)
        if all(isinstance(x, pd.arrays.ArrowStringArray) for x in (ids, own)):
            return np.array(pc.index_in(pa.array(ids), pa.array(own)).fill_null(-1), dtype=np.int64)
        row_of = dict(zip(own.tolist(), range(len(self)), strict=True))
        try:
            return np.fromiter(map(row_of.get, ids.tolist(), repeat(-1)), np.int64, len(ids))
        except TypeError:
            raise ZooError(f"Each {self.key} must be hashable, such as a number or text.") from None

    def numbers(self, name: str) -> Floats:
        """[rows] NaN where empty."""
        column = self.column(name)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column.astype(np.float64, copy=False)
        values = pd.Series(column)
        if values.dtype.kind not in "iuf":
            values = pd.to_numeric(values.astype(object), errors="coerce")
            self.refuse(values.isna().to_numpy() & _is_given(pd.Series(column)), f"{name} is not a number")
        return values.to_numpy(np.float64, na_value=np.nan)

    def amounts(self, name: str, default: float, most: float, whole: bool = False) -> Floats:
        """[rows] an optional column of numbers from 0 to `most`."""
        if name not in self:
            return np.full(len(self), float(default))
        values = self.numbers(name)
        if not whole and values.min(initial=0) >= 0 and values.max(initial=0) <= most:  # a NaN fails this too
            return values
        values = np.where(np.isnan(values), default, values)
        is_wrong = (values < 0) | (values > most) | (whole and values != np.floor(values))
        self.refuse(is_wrong, f"{name} must be a {'whole ' * whole}number from 0 to {most:,}")
        return values

    def minutes_since(self, name: str, clock: Clock, optional: bool = False) -> Floats:
        """[rows] minutes from each time to now; NaN where an `optional` one is empty or left out."""
        if optional and name not in self:
            return np.full(len(self), np.nan)
        column = self.column(name)
        if isinstance(column, pd.arrays.DatetimeArray):
            minutes = clock.minutes_since(column)
        else:
            minutes = self._parsed_minutes(name, pd.Series(column), clock)
        if not optional:
            self.refuse(np.isnan(minutes), f"{name} is missing")
        return minutes

    def refuse(self, is_wrong: Bools, cause: str) -> None:
        """Raise for the first wrong row, if there is one."""
        if count := int(np.count_nonzero(is_wrong)):
            row, others = int(np.argmax(is_wrong)), f" ({count:,} such rows)" * (count > 1)
            label = f" ({self.key} {self.column(self.key)[row : row + 1].tolist()[0]!r})" if self.key in self else ""
            raise ZooError(f"{self.name} row {row}{label}: {cause}{others}.")

    def _parsed_minutes(self, name: str, column: pd.Series, clock: Clock) -> Floats:
        is_given, minutes = _is_given(column), np.full(len(self), np.nan)
        if not is_given.any():
            return minutes
        given = column[is_given].astype(object)
        try:
            if pd.api.types.infer_dtype(given) not in ("string", "datetime", "datetime64"):
                raise ValueError
            minutes[is_given] = clock.minutes_since(pd.to_datetime(given, format="ISO8601").array)
        except ValueError:  # a faulty row, or offsets that differ, as on the night the clocks change
            times = [timestamp(value) for value in given]
            minutes[is_given] = [np.nan if x is pd.NaT else clock.minutes_since(pd.array([x]))[0] for x in times]
        self.refuse(np.isnan(minutes) & is_given, f"{name} is neither a date and time nor ISO 8601 text")
        return minutes

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, pd.DataFrame):
            return rows
        if hasattr(rows, "to_pandas"):
            return self._as_frame(rows.to_pandas())
        if isinstance(rows, Mapping) or (isinstance(rows, Sequence) and all(isinstance(x, Mapping) for x in rows)):
            try:
                return pd.DataFrame(rows)
            except ValueError as error:
                raise ZooError(f"{self.name} is not a table: {error}.") from None
        self._refuse_type(rows)

    def _refuse_type(self, rows: Any) -> NoReturn:
        kinds = "a pandas, polars or Arrow table, or a list of dicts"
        raise ZooError(f"{self.name} must be {kinds}, not this {type(rows).__name__}.")


def _is_given(column: pd.Series) -> Bools:
    """Blank text is as empty as None, since that is how a CSV file or a form says it."""
    is_blank = [isinstance(value, str) and not value.strip() for value in column.tolist()]
    return column.notna().to_numpy() & ~np.array(is_blank, dtype=np.bool_)
