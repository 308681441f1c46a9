"""From the coordinates of a table to the city's nodes, telling a stray point from a wrong table."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.grid import OUTSIDE, REACH, Grid
from zoo.earth import KM_PER_DEGREE
from zoo.sim.dispatch.nearest import Tree, nearest_within, tree_of
from zoo.sim.dispatch.scans import look_up_places
from zoo.sim.dispatch.table import CallerTable

# No trip goes further beyond the city. A table is from another one if most of its rows do, and at least this many.
FOREIGN_KM, FOREIGN_ROWS = 100, 3
# For each straight km beyond the city: the km by road, and the minutes over the first `SLOW_KM` and over the rest.
# They were chosen on trips out of Manhattan, on which `benchmarks/trips_beyond.py` measures the error.
ROAD_KM, SLOW_KM, SLOW_MIN, FAST_MIN = 1.3, 2.5, 4.5, 1.1


class Places(NamedTuple):
    """A place beyond the city stands at the nearest node."""

    node: Ints  # [rows]
    xy_km: Floats  # [rows, 2] as in `Grid.xy_km`
    beyond_km: Floats  # [rows] straight from that node: 0 in the city, infinite past `FOREIGN_KM`, NaN if not given
    are_inside: bool  # all of them


def places_of(table: CallerTable, city: City, prefix: str = "", optional: bool = False) -> Places:
    """Those of `<prefix>lat` and `<prefix>lon`. An `optional` one may be empty, or 0, 0 as from a GPS without a fix."""
    grid, lat, lon = city.grid, table.numbers(prefix + "lat"), table.numbers(prefix + "lon")
    km_per_degree = KM_PER_DEGREE, grid.km_per_degree_east
    node, xy_km, unplaced = look_up_places(lat, lon, grid.middle, km_per_degree, grid.raster)
    if grid.marks_points:  # its raster stays empty, and `locate` would take as long as a decision
        node = nearest_within(_tree_of_points(grid), REACH * grid.spacing_km, xy_km)
    elif unplaced:
        is_new = node < 0
        node[is_new] = grid.locate(lat[is_new], lon[is_new])
    if not unplaced or not np.count_nonzero(is_outside := node == OUTSIDE):
        return Places(node, xy_km, np.zeros(len(node)), True)
    places = Places(node, xy_km, np.zeros(len(node)), False)
    pair, is_missing = f"{prefix}lat and {prefix}lon", np.isnan(lat) | np.isnan(lon)
    if optional:
        is_missing |= (lat == 0) & (lon == 0) & is_outside
        node[is_missing], xy_km[is_missing], places.beyond_km[is_missing] = 0, grid.xy_km[0], np.nan
        if not np.count_nonzero(is_outside := is_outside & ~is_missing):
            return places
    else:
        table.refuse(is_missing, f"one of {pair} is missing or NaN")
    is_swapped = is_outside.copy()
    is_swapped[is_outside] = grid.locate(lon[is_outside], lat[is_outside]) != OUTSIDE
    table.refuse(is_swapped, f"{pair} are swapped")
    table.refuse((np.abs(lat) > 90) | (np.abs(lon) > 180), f"{pair} are not a latitude and a longitude")
    km, node[is_outside] = grid.tree.query(xy_km[is_outside])
    xy_km[is_outside], places.beyond_km[is_outside] = (
        grid.xy_km[node[is_outside]],
        np.where(km > FOREIGN_KM, np.inf, km),
    )
    if np.count_nonzero(km > FOREIGN_KM) >= max(FOREIGN_ROWS, len(table) // 2 + 1):
        table.refuse(np.isinf(places.beyond_km), another_city(city))
    return places


@lru_cache(maxsize=4)
def _tree_of_points(grid: Grid) -> Tree:
    return tree_of(grid.xy_km, np.arange(len(grid)))


def minutes_beyond(city: City, hour: Ints | int, beyond_km: Floats) -> Floats:
    """The estimated drive over so many straight km outside the city, whose traffic it follows through the day."""
    factor, slow_km = city.travel.hour_factor, np.minimum(beyond_km, SLOW_KM)
    return factor[hour] / factor.mean() * (FAST_MIN * beyond_km + (SLOW_MIN - FAST_MIN) * slow_km)


def another_city(city: City) -> str:
    return f"the data is from another city than this policy's, {city.name!r}; `dispatch-zoo fit-city` fits yours"
