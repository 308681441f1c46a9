"""Driving between exact places. A city's nodes give the pace and the detour, and the coordinates the distance."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.fit_travel import STATED_KMH
from zoo.sim.jit import kernel

# Beside its nearest vehicles, orders that vie for the same ones get this many further pairs between them.
CROWD_PAIRS = 20_000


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


def nearest_pairs(vehicle_xy: Floats, order_xy: Floats, count: int) -> tuple[Ints, Ints]:
    """[pairs] vehicles and orders: each order's `count` nearest as the crow flies, and more where orders crowd."""
    from scipy.spatial import KDTree

    # A tree cannot split the vehicles of a depot, so each is shifted by up to a centimetre.
    shifted = vehicle_xy + np.linspace(0, 1e-5, len(vehicle_xy))[:, None]
    tree = KDTree(shifted, balanced_tree=False, compact_nodes=False)

    def nearest_to(order: Ints, most: int) -> tuple[Ints, Ints]:
        most = min(most, len(vehicle_xy))
        return tree.query(order_xy[order], most, eps=1e-3)[1].reshape(-1), order.repeat(most)

    vehicle, order = nearest_to(np.arange(len(order_xy)), count)
    first = vehicle[:: len(vehicle) // len(order_xy)]
    crowded = np.flatnonzero(np.bincount(first)[first] >= count)
    if not len(crowded) or (more := min(count + len(crowded), CROWD_PAIRS // len(crowded))) <= count:
        return vehicle, order
    more_vehicle, more_order = nearest_to(crowded, more)
    return np.append(vehicle, more_vehicle), np.append(order, more_order)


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
