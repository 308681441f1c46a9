"""From the coordinates of a table to the city's nodes, telling a stray point from a wrong table."""

import numpy as np

from zoo.arrays import Ints
from zoo.city import City
from zoo.city.grid import OUTSIDE
from zoo.sim.dispatch.table import Table

# A table is from another city if most of its rows, and at least this many, lie this far beyond the city.
FOREIGN_ROWS, FOREIGN_KM = 3, 100


def nodes_of(table: Table, city: City, *prefixes: str) -> Ints:
    """[prefixes, rows] node of each `<prefix>lat` and `<prefix>lon`, or `OUTSIDE`."""
    lat, lon = (np.stack([table.numbers(prefix + axis) for prefix in prefixes]) for axis in ("lat", "lon"))
    grid = city.grid
    nodes = grid.locate(lat.ravel(), lon.ravel()).reshape(lat.shape)
    for prefix, own_lat, own_lon, is_outside in zip(prefixes, lat, lon, nodes == OUTSIDE, strict=True):
        if not is_outside.any():
            continue
        pair, is_swapped = f"{prefix}lat and {prefix}lon", is_outside.copy()
        table.refuse(np.isnan(own_lat) | np.isnan(own_lon), f"one of {pair} is missing or NaN")
        is_swapped[is_outside] = grid.locate(own_lon[is_outside], own_lat[is_outside]) != OUTSIDE
        table.refuse(is_swapped, f"{pair} are swapped")
        table.refuse((np.abs(own_lat) > 90) | (np.abs(own_lon) > 180), f"{pair} are not a latitude and a longitude")
        if np.count_nonzero(is_outside) >= (many := max(FOREIGN_ROWS, len(table) // 2 + 1)):
            is_far = np.hypot(*grid.project(own_lat, own_lon)) > np.hypot(*grid.xy_km.T).max() + FOREIGN_KM
            table.refuse(is_far & (np.count_nonzero(is_far) >= many), another_city(city))
    return nodes


def another_city(city: City) -> str:
    return f"the data is from another city than this policy's, {city.name!r}; `dispatch-zoo fit-city` fits yours"
