"""Reading many files into one set of typed columns, with each file's own faults sifted out."""

import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import ZooError
from zoo.trips import cleaning, neuradp, zones
from zoo.trips.cleaning import Sieve
from zoo.trips.files import Source, is_parquet, list_parts
from zoo.trips.layouts import ENDS, GPS, IDS, TRIP_COLUMNS, ZONES
from zoo.trips.options import Options
from zoo.trips.tables import Table, open_table
from zoo.trips.values import AmbiguousDatesError, Values, needs_timezone

log = logging.getLogger(__name__)

FILTERED = "outside the chosen dates or area"
PICKUP_STANDS_IN = "No request time is recorded: the pick-up time stands in for it."
_FIX_MARGIN = pd.Timedelta(hours=6)  # read past the chosen dates, so that a trip over midnight is seen whole


@dataclass
class Rows:
    """Rows as read, trips or GPS fixes, and what is known about them."""

    name: str
    found: str  # the file's column names, for messages
    columns: dict[str, pd.Series]
    sieve: Sieve
    estimated: list[str] = field(default_factory=list)
    rounded_minutes: int = 0
    date_order: str | None = None  # as the rows show it
    zone: str | None = None  # that times were converted to

    @property
    def is_gps(self) -> bool:
        return "time" in self.columns

    @property
    def has_zones(self) -> bool:
        """Zone numbers stand in for the coordinates for as long as they can, being an eighth of their size."""
        return "origin_zone" in self.columns

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column].to_numpy()

    def places(self) -> list[tuple[np.ndarray, np.ndarray]]:
        if self.is_gps:
            return [(self["lat"], self["lon"])]
        return [(self[f"{end}_lat"], self[f"{end}_lon"]) for end in ENDS]

    def place_zones(self) -> None:
        for zone in set(ZONES) & set(self.columns):
            self.columns |= {
                name: pd.Series(x, copy=False) for name, x in _placed(zone, self.columns.pop(zone)).items()
            }

    def require_some(self, has_some: bool | np.bool_, what: str = "rows") -> None:
        if not has_some:
            raise ZooError(
                f"{self.name} has no usable {what}. Left out: {self._dropped()}. Columns found: {self.found}."
            )

    def to_trips(self) -> pd.DataFrame:
        """The kept rows in time order. Gives up its columns one by one, so that the data is never held twice."""
        for name in ("pickup_time", "dropoff_time", *IDS):
            if name in self.columns and self.columns[name].isna().all():
                del self.columns[name]
        order = cleaning.time_order(self["request_time"], self.sieve.kept)
        names = [name for name in (*TRIP_COLUMNS, *ZONES, "km") if name in self.columns]
        with ThreadPoolExecutor(max_workers=2) as pool:  # gathering waits on memory, and releases the GIL
            ordered: dict[str, Any] = {}
            for columns in pool.map(lambda name: _placed(name, self.columns.pop(name).array.take(order)), names):
                ordered |= columns
        trips = pd.DataFrame({name: ordered[name] for name in (*TRIP_COLUMNS, "km") if name in ordered}, copy=False)
        trips.attrs = {"dropped": dict(self.sieve.dropped), "estimated": list(dict.fromkeys(self.estimated))}
        if self.rounded_minutes:
            trips.attrs["rounded_minutes"] = self.rounded_minutes
        log.info("Read %s trips from %s. Left out: %s.", f"{len(trips):,}", self.name, self._dropped())
        return trips

    def _dropped(self) -> str:
        return ", ".join(f"{count:,} ({reason})" for reason, count in self.sieve.dropped.items()) or "none"


def _placed(name: str, values: Any) -> dict[str, Any]:
    """A column of zones becomes their centres; any other stays."""
    if name not in ZONES:
        return {name: values}
    end, zone = name.removesuffix("_zone"), np.asarray(values)
    lat, lon = zones.zone_table().centre
    return {f"{end}_lat": lat[zone], f"{end}_lon": lon[zone]}


def load(source: Source, options: Options) -> Rows:
    parts = list_parts(source)
    loaded: dict[int, Rows] = {}
    unclear: dict[int, AmbiguousDatesError] = {}
    for number, part in enumerate(parts):
        try:
            loaded[number] = _load_part(part, options)
        except AmbiguousDatesError as error:
            unclear[number] = error
    shown = {rows.date_order for rows in loaded.values()} - {None}
    for number, refusal in unclear.items():
        if len(shown) != 1:
            raise refusal
        loaded[number] = _load_part(parts[number], options, *shown)
    rows = _join([loaded[number] for number in sorted(loaded)])
    if not rows.has_zones:
        cleaning.drop_far_places(rows.sieve, rows.places())
    rows.require_some(rows.sieve.kept.any())
    return rows


def _load_part(part: Path | pd.DataFrame, options: Options, date_order_elsewhere: str | None = None) -> Rows:
    if isinstance(part, Path) and not is_parquet(part) and neuradp.is_neuradp(part, options.encoding):
        rows = _load_part(neuradp.read_requests(part, options.encoding), replace(options, columns={}))
        return replace(rows, name=str(part), estimated=neuradp.ESTIMATED)
    with open_table(part, options) as table:
        values = Values(table, options, date_order_elsewhere)
        selection = _selection(table)
        query = f"from (select {', '.join(f'{sql} as {name}' for name, sql in selection.items())} from typed)"
        fetched = table.db.sql(f"{query} where {_filters(table, options)}").fetchnumpy()
        [(total,)] = table.db.sql("select count(*) from typed").fetchall()
    columns = {name: _series(fetched.pop(name), name) for name in selection}
    count = len(next(iter(columns.values())))
    rows = Rows(table.name, ", ".join(table.header), columns, Sieve(count, +Counter({FILTERED: total - count})))
    rows.date_order, rows.zone, rows.rounded_minutes = values.date_order, values.zone, table.layout.rounded_minutes
    rows.estimated = _estimates(table) + values.notes
    if isinstance(part, pd.DataFrame):  # perhaps one that was read here before
        rows.estimated += part.attrs.get("estimated", [])
        rows.rounded_minutes = part.attrs.get("rounded_minutes", rows.rounded_minutes)
    _sift(rows, table, options)
    return rows


def _series(values: np.ndarray, name: str) -> pd.Series:
    if not isinstance(values, np.ma.MaskedArray):
        return pd.Series(values, copy=False)
    if name in IDS:
        nullable = "string" if values.dtype == object else "Int64"
        return pd.Series(values.data, dtype=nullable).mask(values.mask)
    np.putmask(values.data, values.mask, np.datetime64("NaT") if values.dtype.kind == "M" else np.nan)
    return pd.Series(values.data, copy=False)


def _selection(table: Table) -> dict[str, str]:
    """SQL for each column of the result, over the view `typed`."""
    selection = {role: role for role in table.names}
    if table.layout is GPS:
        return selection
    times = [role for role in ("request_time", "pickup_time") if role in selection]
    selection["request_time"] = times[0] if len(times) == 1 else "least(request_time, pickup_time)"
    if selection.pop("seconds", None):
        selection["dropoff_time"] = "pickup_time + to_seconds(case when abs(seconds) < 1e9 then seconds end)"
    if "price" in selection:
        selection["price"] = "if(price > 0 and isfinite(price), price, 'nan'::double)"
    if "passengers" in selection:
        selection["passengers"] = "if(passengers between 1 and 1000, passengers, 1)::integer"
    for role in set(ZONES) & set(selection):
        selection[role] = f"if({role} between 1 and {len(zones.zone_table().borough) - 1}, {role}, 0)::smallint"
    return selection


def _filters(table: Table, options: Options) -> str:
    """The user's filters as a SQL condition. Those on place leave GPS fixes alone, since they would cut trips up."""
    time, margin = ("time", _FIX_MARGIN) if table.layout is GPS else ("request_time", pd.Timedelta(0))
    conditions = ["true"]
    if options.start is not None:
        conditions.append(f"{time} >= timestamp '{options.start - margin}'")
    if options.stop is not None:
        conditions.append(f"{time} < timestamp '{options.stop + margin}'")
    if table.layout is GPS or not (options.bbox or options.borough):
        return " and ".join(conditions)
    if "origin_zone" in table.names:
        known = zones.zone_table()
        wanted = zones.in_bbox(known.centre[0], known.centre[1], options.bbox or (-180, -90, 180, 90))
        if options.borough:
            wanted &= known.borough == options.borough
        conditions += [f"{role} in {(-1, -2, *np.flatnonzero(wanted).tolist())}" for role in ZONES]
    else:
        boxes = [options.bbox, zones.borough_bbox(options.borough) if options.borough else None]
        for west, south, east, north in filter(None, boxes):
            conditions += [
                f"{end}_lat between {south} and {north} and {end}_lon between {west} and {east}" for end in ENDS
            ]
    return " and ".join(conditions)


def _estimates(table: Table) -> list[str]:
    applies = {
        PICKUP_STANDS_IN: "request_time" not in table.names and table.layout is not GPS,
        "Places are taxi zones: trips stand at zone centres, and are spread over each zone when simulated.": (
            "origin_zone" in table.names
        ),
        "Times are rounded to 15 minutes, and spread either side when simulated; places are census area centres.": (
            table.layout.rounded_minutes
        ),
    }
    return [sentence for sentence, is_true in applies.items() if is_true]


def _sift(rows: Rows, table: Table, options: Options) -> None:
    sieve, columns = rows.sieve, rows.columns
    times = rows["time" if rows.is_gps else "request_time"]
    cleaning.drop_bad_times(sieve, times, [rows[name] for name in ("pickup_time", "dropoff_time") if name in columns])
    cleaning.drop_stray_days(sieve, times, rows.name)
    if "dropoff_time" in columns:
        for start in {"request_time", "pickup_time"} & set(columns):
            sieve.drop("drop-off before pick-up", rows["dropoff_time"] < rows[start])
    if rows.has_zones:
        for name in ZONES:
            sieve.drop("unknown zone", rows[name] == 0)
        return
    for lat, lon in rows.places():
        cleaning.drop_missing_places(sieve, lat, lon)
    if not sieve.kept.any():
        return
    middles = [cleaning.middle_of(sieve, lat, lon) for lat, lon in rows.places()]
    for middle in middles:
        cleaning.refuse_swapped(middle, table.layout.centre or middles[0], rows.name, rows.found)
    if (
        rows.zone
        and not options.timezone
        and table.layout.centre
        and not cleaning.is_near(middles[0], table.layout.centre)
    ):
        raise needs_timezone(rows.name)  # another city's trips under New York's column names
    if options.borough and not rows.is_gps:
        for lat, lon in rows.places():
            sieve.drop(FILTERED, ~zones.in_borough(lat, lon, options.borough))


def _join(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        if part.is_gps != parts[0].is_gps:
            raise ZooError(f"Of {parts[0].name} and {part.name}, one is a GPS log and one is not. Read them apart.")
    if not all(part.has_zones for part in parts):
        for part in parts:
            part.place_zones()
    sieve = Sieve(0, sum((part.sieve.dropped for part in parts), Counter()))
    sieve.kept = np.concatenate([part.sieve.kept for part in parts])
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return Rows(
        f"{parts[0].name} (with {len(parts) - 1} more)",
        parts[0].found,
        {name: _join_column(parts, name) for name in names},
        sieve,
        [sentence for part in parts for sentence in part.estimated],
        max(part.rounded_minutes for part in parts),
        zone=next((part.zone for part in parts if part.zone), None),
    )


def _join_column(parts: list[Rows], name: str) -> pd.Series:
    pieces = {number: part.columns.pop(name) for number, part in enumerate(parts) if name in part.columns}
    dtype = next(iter(pieces.values())).dtype
    if name in IDS and (len(pieces) < len(parts) or any(piece.dtype != dtype for piece in pieces.values())):
        dtype = "Int64" if all(piece.dtype.kind in "iu" for piece in pieces.values()) else "string"
    unknown = 1 if name == "passengers" else None
    filled = [
        pieces[number].astype(dtype) if number in pieces else pd.Series(unknown, range(len(part.sieve.kept)), dtype)
        for number, part in enumerate(parts)
    ]
    return pd.concat(filled, ignore_index=True)
