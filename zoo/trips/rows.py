"""Rows as they were read, and the table of trips that they end as."""

import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import ZooError
from zoo.trips import cleaning, zones
from zoo.trips.cleaning import Sieve
from zoo.trips.layouts import ENDS, IDS, MILESTONES, OWN, STATUSES, TRIP_COLUMNS, ZONES, Layout

log = logging.getLogger(__name__)

FILTERED = "outside the chosen dates or area"
PICKUP_STANDS_IN = "No request time is recorded: the pick-up time stands in for it."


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
    timezone: str | None = None  # the city's, whether or not they were
    layout: Layout = OWN  # of a single file
    file_sizes: list[int] = field(default_factory=list)  # the rows of each file, if there are several
    unread: list[str] = field(default_factory=list)  # the files, folders and sheets beside them
    used: set[str] = field(default_factory=set)  # see `refuse_unused`
    has_upfront_prices: bool = False  # fixed at the request, and not by a meter
    repairs: Counter[str] = field(default_factory=Counter)  # a sentence with {} for its count -> the count

    @property
    def is_gps(self) -> bool:
        return "time" in self.columns

    @property
    def has_zones(self) -> bool:
        """Zone numbers stand in for the coordinates for as long as they can, being an eighth of their size."""
        return "origin_zone" in self.columns

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column].to_numpy()

    @property
    def times(self) -> np.ndarray:
        return self["time" if self.is_gps else "request_time"]

    def overwrite(self, column: str, where: np.ndarray, value: Any) -> None:
        self.columns[column] = self.columns[column].mask(where, value)

    def note_count(self, where: np.ndarray, sentence: str) -> bool:
        """Count a repair of the kept rows in the notes, if it applies to any. The count fills the sentence's {}."""
        if count := int(np.count_nonzero(where & self.sieve.kept)):
            self.repairs[sentence] += count
        return bool(count)

    def places(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Latitudes and longitudes, of fixes or of each end of trips; none while zones stand in for them."""
        if self.has_zones:
            return []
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
        for name in ("pickup_time", "dropoff_time", *MILESTONES, *IDS):
            if name in self.columns and self.columns[name].isna().all():
                del self.columns[name]
        order = cleaning.time_order(self["request_time"], self.sieve.kept)
        names = [name for name in (*TRIP_COLUMNS, *ZONES, "km") if name in self.columns]
        with ThreadPoolExecutor(max_workers=2) as pool:  # gathering waits on memory, and releases the GIL
            ordered: dict[str, Any] = {}
            for columns in pool.map(lambda name: _placed(name, self.columns.pop(name).array.take(order)), names):
                ordered |= columns
        trips = pd.DataFrame({name: ordered[name] for name in (*TRIP_COLUMNS, "km") if name in ordered}, copy=False)
        notes = [*self.estimated, *(sentence.format(f"{count:,}") for sentence, count in self.repairs.items())]
        trips.attrs = {"dropped": dict(self.sieve.dropped), "estimated": list(dict.fromkeys(notes))}
        if self.has_upfront_prices:
            trips.attrs["has_upfront_prices"] = True
        if self.timezone:
            trips.attrs["timezone"] = self.timezone
        if self.rounded_minutes:
            trips.attrs["rounded_minutes"] = self.rounded_minutes
        log.info("Read %s trips from %s. Left out: %s.", f"{len(trips):,}", self.name, self._dropped())
        return trips

    def _dropped(self) -> str:
        return ", ".join(f"{count:,} ({reason})" for reason, count in self.sieve.dropped.items()) or "none"


def _placed(name: str, values: Any) -> dict[str, Any]:
    """A column of zones becomes their centres, and one of statuses their words; any other stays."""
    if name == "status":  # a file without one holds rides
        return {name: pd.Categorical.from_codes(np.nan_to_num(np.asarray(values)).astype(np.int8), list(STATUSES))}
    if name not in ZONES:
        return {name: values}
    end, zone = name.removesuffix("_zone"), np.asarray(values)
    lat, lon = zones.zone_table().centre
    return {f"{end}_lat": lat[zone], f"{end}_lon": lon[zone]}
