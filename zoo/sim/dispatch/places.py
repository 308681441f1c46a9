"""From the coordinates of a table to the city's nodes, telling a stray point from a wrong table."""

import numpy as np

from zoo.arrays import Ints
from zoo.city import City
from zoo.city.grid import OUTSIDE
from zoo.sim.dispatch.table import CallerTable

# A table is from another city if most of its rows, and at least this many, lie this far beyond the city.
FOREIGN_ROWS, FOREIGN_KM = 3, 100


def nodes_of(table: CallerTable, city: City, *prefixes: str) -> list[Ints]:
    """[rows] node of each `<prefix>lat` and `<prefix>lon`, or `OUTSIDE`."""
    grid, nodes = city.grid, []
    for prefix in prefixes:
        lat, lon = table.numbers(prefix + "lat"), table.numbers(prefix + "lon")
        nodes.append(grid.locate(lat, lon))
        if not np.count_nonzero(is_outside := nodes[-1] == OUTSIDE):
            continue
        pair, is_swapped = f"{prefix}lat and {prefix}lon", is_outside.copy()
        table.refuse(np.isnan(lat) | np.isnan(lon), f"one of {pair} is missing or NaN")
        is_swapped[is_outside] = grid.locate(lon[is_outside], lat[is_outside]) != OUTSIDE
        table.refuse(is_swapped, f"{pair} are swapped")
        table.refuse((np.abs(lat) > 90) | (np.abs(lon) > 180), f"{pair} are not a latitude and a longitude")
        if np.count_nonzero(is_outside) >= (many := max(FOREIGN_ROWS, len(table) // 2 + 1)):
            is_far = np.hypot(*grid.project(lat, lon)) > np.hypot(*grid.xy_km.T).max() + FOREIGN_KM
            table.refuse(is_far & (np.count_nonzero(is_far) >= many), another_city(city))
    return nodes


def another_city(city: City) -> str:
    return f"the data is from another city than this policy's, {city.name!r}; `dispatch-zoo fit-city` fits yours"
