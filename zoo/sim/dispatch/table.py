"""One of the caller's tables, read a column at a time. Every complaint names a row."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from zoo.arrays import Bools, Floats, Ints
from zoo.errors import ZooError
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.columns import COLUMNS, ID_COLUMNS, positions_of
from zoo.sim.dispatch.scans import filled_amounts, find_ids, hash_ids


class CallerTable:
    """`rows` is a pandas, polars or Arrow table, a list of dicts or a dict of columns. It is never changed."""

    def __init__(self, name: str, rows: Any, most_rows: int) -> None:
        self.name, self.key = name, COLUMNS[name][0]
        if not hasattr(rows, "__len__") or isinstance(rows, str | bytes):
            self._refuse_type(rows)
        if len(rows) <= most_rows:
            rows = self._frame = self._as_frame(rows)
        self._size = len(rows)
        if self._size > most_rows:
            raise ZooError(f"{name} has {len(rows):,} rows; the limit for one call is {most_rows:,}.")
        self._names = tuple(rows.columns.tolist())
        self._positions = positions_of(name, self._names)
        self._ids: Any = None
        self._hashed: Ints | None = None  # for whole-number ids

    def __len__(self) -> int:
        return self._size

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def column(self, name: str) -> Any:
        """A NumPy or pandas array, which is the caller's own. A table without rows need have no columns."""
        if name in self._positions:
            # pandas has no public way round making a Series, which for all columns takes as long as a rule's decision.
            return self._frame._get_column_array(self._positions[name])
        if not len(self):
            return np.zeros(0, dtype=object)
        raise ZooError(f"{self.name} has no column {name}. Its columns: {', '.join(map(str, self._names))}.")

    def id_column(self, name: str) -> Any:
        """As `column`, but refuses floats so large that neighbouring ids have become one."""
        ids = self.column(name)
        if ids.dtype.kind == "f":
            values = pd.Series(ids).to_numpy(getattr(ids.dtype, "numpy_dtype", None), na_value=np.nan)
            cause = f"{name} is a float too large to hold an id exactly; keep ids as text or integers, such as Int64"
            self.refuse(np.spacing(np.abs(values)) > 1, cause)
        return ids

    @property
    def ids(self) -> Any:
        """The key column, which names each row once."""
        if self._ids is None:
            self._ids = self._checked_ids()
        return self._ids

    def rows_of(self, ids: Any) -> Ints:
        """[ids] the row that has each, or -1."""
        own = self.ids
        if self._hashed is not None and _is_whole(ids):
            return find_ids(ids.astype(np.int64), own.astype(np.int64), self._hashed)
        if all(isinstance(x, pd.arrays.ArrowStringArray) for x in (ids, own)):
            return _index_in(ids, own)
        row_of = dict(zip(own.tolist(), range(len(self)), strict=True))
        try:
            return np.fromiter(map(row_of.get, ids.tolist(), repeat(-1)), np.int64, len(ids))
        except TypeError:
            raise ZooError(f"Each {self.key} must be hashable, such as a number or text.") from None

    def rows_named_in(self, table: "CallerTable") -> Ints:
        """[rows] the row of `table` whose id each gives, or -1. An id that differs only in its type is refused."""
        ids = self.id_column(table.key)
        row = table.rows_of(ids)
        if len(row) and row.min() < 0 and not _are_alike(ids, table.ids):
            unknown, known = ids[row < 0].tolist(), set(map(_spelling, table.ids.tolist()))
            mistyped = {key for key in set(unknown) if (_spelling(key)[0], not isinstance(key, str)) in known}
            is_mistyped = np.zeros(len(row), np.bool_)
            is_mistyped[row < 0] = [key in mistyped for key in unknown] if mistyped else False
            self.refuse(is_mistyped, f"its {table.key} is text here and not in {table.name}, or the reverse")
        return row

    def choices(self, name: str, words: tuple[str, ...]) -> Ints:
        """[rows] which of the `words` each cell is, or -1."""
        column = self.column(name)
        is_text = isinstance(column, pd.arrays.ArrowStringArray)
        return _index_in(column if is_text else [str(cell) for cell in column.tolist()], words)

    def numbers(self, name: str) -> Floats:
        """[rows] NaN where empty."""
        column = self.column(name)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column.astype(np.float64)
        values = pd.Series(column)
        if values.dtype.kind not in "iuf":
            try:
                values = pd.to_numeric(values.astype(object), errors="coerce")
            except OverflowError:
                raise ZooError(f"{self.name}: {name} holds a number that is too large.") from None
            self.refuse(
                values.isna().to_numpy() & _is_given(np.asarray(column, dtype=object)), f"{name} is not a number"
            )
        return values.to_numpy(np.float64, copy=True, na_value=np.nan)

    def amounts(self, name: str, default: float, most: float, whole: bool = False) -> Floats:
        """[rows] an optional column of numbers from 0 to `most`."""
        if name not in self:
            return np.full(len(self), float(default))
        values, is_wrong = filled_amounts(self.numbers(name), float(default), float(most), whole)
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
            minutes = self._parsed_minutes(name, np.asarray(column, dtype=object), clock)
        if not optional:
            self.refuse(np.isnan(minutes), f"{name} is missing")
        return minutes

    def refuse(self, is_wrong: Bools, cause: str) -> None:
        """Raise for the first wrong row, if there is one."""
        if count := int(np.count_nonzero(is_wrong)):
            row, others = int(np.argmax(is_wrong)), f" ({count:,} such rows)" * (count > 1)
            label = f" ({self.key} {self.column(self.key)[row : row + 1].tolist()[0]!r})" if self.key in self else ""
            raise ZooError(f"{self.name} row {row}{label}: {cause}{others}.")

    def _checked_ids(self) -> Any:
        ids = self.id_column(self.key)
        if _is_whole(ids):
            self._hashed, is_unique = hash_ids(ids.astype(np.int64))
        else:
            self.refuse(pd.isna(ids), f"{self.key} is missing")
            try:
                is_unique = len(pd.unique(ids)) == len(ids)
            except (TypeError, NotImplementedError):
                raise ZooError(f"{self.name}: each {self.key} must be hashable, such as a number or text.") from None
        if not is_unique:
            self.refuse(pd.Series(ids).duplicated().to_numpy(), f"duplicate {self.key}")
        return ids

    def _parsed_minutes(self, name: str, column: np.ndarray, clock: Clock) -> Floats:
        minutes = clock.minutes_since_each(column)
        if np.count_nonzero(is_unread := np.isnan(minutes)):
            is_unread[is_unread] = _is_given(column[is_unread])
            self.refuse(is_unread, f"{name} is neither a date and time nor ISO 8601 text")
        return minutes

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, pd.DataFrame):
            return rows
        if hasattr(rows, "to_pandas"):
            try:
                return self._as_frame(rows.to_pandas(integer_object_nulls=True))
            except pa.ArrowException as error:
                advice = "Cast such a column, as of Int128 ids, to text"
                raise ZooError(f"{self.name} has a type that pandas cannot read ({error}). {advice}.") from None
        if isinstance(rows, Mapping) or _are_dicts(rows):
            try:
                frame = pd.DataFrame(rows)
            except (ValueError, TypeError, OverflowError) as error:
                raise ZooError(f"{self.name} is not a table: {error}.") from None
            return self._with_exact_ids(frame, rows)
        self._refuse_type(rows)

    def _with_exact_ids(self, frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
        """pandas turns whole numbers into floats beside an empty cell, and so makes large ids alike."""
        for name, at in positions_of(self.name, tuple(frame.columns.tolist())).items():
            if name in ID_COLUMNS and frame._get_column_array(at).dtype.kind == "f":
                key = frame.columns[at]
                given = rows[key] if isinstance(rows, Mapping) else [row.get(key) for row in rows]
                if pd.api.types.infer_dtype(given) != "floating":
                    frame[key] = pd.Series(given, frame.index, dtype=object)
        return frame

    def _refuse_type(self, rows: Any) -> NoReturn:
        kinds = "a pandas, polars or Arrow table, or a list of dicts"
        raise ZooError(f"{self.name} must be {kinds}, not this {type(rows).__name__}.")


def _are_dicts(rows: Any) -> bool:
    return isinstance(rows, Sequence) and all(issubclass(kind, Mapping) for kind in set(map(type, rows)))


def _index_in(texts: Any, known: Any) -> Ints:
    return np.array(
        pc.index_in(pa.array(texts, pa.large_string()), pa.array(known, pa.large_string())).fill_null(-1),
        dtype=np.int64,
    )


def _is_whole(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind == "i"


def _are_alike(*columns: Any) -> bool:
    """Whether their types alone show that all hold numbers, or all text."""
    are_text = all(isinstance(column.dtype, pd.StringDtype) for column in columns)
    return are_text or all(column.dtype.kind in "iuf" for column in columns)


def _spelling(key: Any) -> tuple[str, bool]:
    """What 17, 17.0 and "017" share, as do a UUID and its text; and whether this one is text."""
    return str(key).removesuffix(".0").lstrip("0").casefold(), isinstance(key, str)


def _is_given(column: np.ndarray) -> Bools:
    """Blank text is as empty as None, since that is how a CSV file or a form says it."""
    is_blank = [isinstance(value, str) and not value.strip() for value in column.tolist()]
    return pd.notna(column) & ~np.array(is_blank, dtype=np.bool_)
