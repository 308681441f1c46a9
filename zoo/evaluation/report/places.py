"""Names to find one's way by. `tools/derive_places.py` writes the table of towns, districts and airports."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid
from zoo.earth import straight_km

TABLE = Path(__file__).with_name("places.parquet")
UNITS_PER_DEGREE = 1000
NEW_YORK, NEW_YORK_REACH_KM = (40.72, -73.93), 25
NEW_YORK_LANDMARKS = {43: "Central Park", 161: "Midtown"}  # by the TLC's taxi zone; the table lacks them


class NamedPlaces(NamedTuple):
    name: NDArray[Any]  # [places] text
    xy_km: Floats  # [places, 2]
    people: Ints  # [places] 0 for a landmark, such as an airport


def places_within(grid: Grid, low: Floats, high: Floats) -> NamedPlaces:
    """`low` and `high` are opposite corners, in km east and north of the grid's middle."""
    name, lat, lon, people = _table()
    if is_in_new_york(grid):
        from zoo.trips.zones import zone_table  # brings pandas

        zone_lat, zone_lon = zone_table().centre[:, list(NEW_YORK_LANDMARKS)]
        added = list(NEW_YORK_LANDMARKS.values()), zone_lat, zone_lon, np.zeros(len(zone_lat), np.int32)
        name, lat, lon, people = map(np.append, (name, lat, lon, people), added)
    xy_km = np.stack(grid.project(lat, lon), axis=1)
    is_inside = ((xy_km >= low) & (xy_km <= high)).all(axis=1)
    return NamedPlaces(name[is_inside], xy_km[is_inside], people[is_inside])


def is_in_new_york(grid: Grid) -> bool:
    return bool(straight_km(*NEW_YORK, [grid.middle[0]], [grid.middle[1]]).item() < NEW_YORK_REACH_KM)


@cache
def _table() -> tuple[NDArray[Any], Floats, Floats, Ints]:
    name, lat, lon, people = (column.to_numpy() for column in pq.ParquetFile(TABLE).read().columns)
    return name, lat / UNITS_PER_DEGREE, lon / UNITS_PER_DEGREE, people
