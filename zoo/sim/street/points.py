"""Driving between exact places. A city's nodes give the pace and the detour, and the coordinates the distance."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.fit_travel import STATED_KMH
from zoo.sim.jit import kernel


class Points(NamedTuple):
    node: Ints  # [points] int32
    xy_km: Floats  # [points, 2] as in `Grid.xy_km`


def drive_min_between(city: City, start: Points, end: Points, from_: Ints, to: Ints) -> Floats:
    """[pairs] from `start[from_]` to `end[to]`, before the hour's factor. Between nodes' centres it is the city's."""
    return _scaled(city.travel.drive_min, local_pace(city), city.grid.xy_km, start, end, from_, to)


def km_between(city: City, start: Points, end: Points, from_: Ints, to: Ints) -> Floats:
    return _scaled(city.travel.km, np.ones(len(city.grid)), city.grid.xy_km, start, end, from_, to)


@lru_cache(maxsize=16)
def local_pace(city: City) -> Floats:
    """[nodes] minutes for a straight km, over the edges that leave each."""
    travel, xy, nodes = city.travel, city.grid.xy_km, len(city.grid)
    km = np.bincount(travel.tail, np.hypot(*(xy[travel.tail] - xy[travel.head]).T), nodes)
    minutes = np.bincount(travel.tail, travel.edge_min, nodes)
    return np.divide(minutes, km, out=np.full(nodes, 60 / STATED_KMH), where=km > 0)


@kernel
def _scaled(
    between: Floats, within: Floats, centre: Floats, start: Points, end: Points, from_: Ints, to: Ints
) -> Floats:
    """[pairs] the straight km, times what a straight km takes `between` the two nodes or `within` the one."""
    amount = np.empty(len(to))
    for pair in range(len(to)):
        here, there = from_[pair], to[pair]
        a, b = start.node[here], end.node[there]
        squared = (start.xy_km[here, 0] - end.xy_km[there, 0]) ** 2 + (start.xy_km[here, 1] - end.xy_km[there, 1]) ** 2
        if a == b:
            amount[pair] = within[a] * np.sqrt(squared)
        else:
            centres = (centre[a, 0] - centre[b, 0]) ** 2 + (centre[a, 1] - centre[b, 1]) ** 2
            amount[pair] = between[a, b] * np.sqrt(squared / centres)
    return amount
