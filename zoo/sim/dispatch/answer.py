"""The table that answers a call."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from zoo.sim.dispatch.present import Present


class Listing(dict[Any, Any]):
    """An entry of `attrs`. pandas would copy a plain dict, item by item, each time that the caller takes a column."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class TableWithObjectIds(pd.DataFrame):
    """pandas saves `attrs` as JSON, which cannot hold ids such as UUIDs. This table saves them as text."""

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return TableWithObjectIds

    def to_parquet(self, *arguments: Any, **options: Any) -> Any:
        plain = pd.DataFrame(self)
        plain.attrs = _for_json(self.attrs)
        return plain.to_parquet(*arguments, **options)


def answer_table(present: Present, names: pd.Index, ids: list[Any], figures: list[Any]) -> pd.DataFrame:
    # pandas would guess a new type for ids that are held as objects. It takes numbers as names in half the time.
    kept = (pd.Series(own, dtype=object) if own.dtype == object else own for own in ids)
    columns = *kept, *(np.array(column, dtype=np.float64) for column in figures)
    tables = present.tables.vehicles, present.tables.orders, present.tables.riders
    kind = pd.DataFrame if all(_are_plain(table.ids) for table in tables if len(table)) else TableWithObjectIds
    result = kind(dict(enumerate(columns)), pd.RangeIndex(len(ids[0])), copy=False)
    result.columns = names.view()
    result.attrs["skipped"] = Listing(present.skipped)
    return result


def _are_plain(ids: Any) -> bool:
    ids = getattr(ids, "categories", ids)
    return ids.dtype.kind in "iuf" or pd.api.types.infer_dtype(ids) == "string"


def _for_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
