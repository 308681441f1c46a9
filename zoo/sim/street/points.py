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


class Measure(NamedTuple):
    """Minutes or km of a drive."""

    between: Floats  # [from, to] nodes' centres
    within: Floats  # [nodes] for a straight km
    centre: Floats  # [nodes, 2]


def drive_minutes(city: City) -> Measure:
    """Before the hour's factor."""
    return Measure(city.travel.drive_min, local_pace(city), city.grid.xy_km)


@lru_cache(maxsize=16)
def drive_km(city: City) -> Measure:
    return Measure(city.travel.km, np.ones(len(city.grid)), city.grid.xy_km)


@lru_cache(maxsize=16)
def local_pace(city: City) -> Floats:
    """[nodes] minutes for a straight km, over the edges that leave each."""
    travel, xy, nodes = city.travel, city.grid.xy_km, len(city.grid)
    km = np.bincount(travel.tail, np.hypot(*(xy[travel.tail] - xy[travel.head]).T), nodes)
    minutes = np.bincount(travel.tail, travel.edge_min, nodes)
    return np.divide(minutes, km, out=np.full(nodes, 60 / STATED_KMH), where=km > 0)


@kernel
def measured(measure: Measure, start: Points, end: Points, from_: Ints, to: Ints) -> Floats:
    """[pairs] from `start[from_]` to `end[to]`: the straight km, times what one takes between the two nodes."""
    (between, within, centre), (start_node, start_xy), (end_node, end_xy) = measure, start, end
    amount = np.empty(len(to))
    for pair in range(len(to)):
        # An unsigned index spares numba its test for a negative one.
        here, there = np.uint32(from_[pair]), np.uint32(to[pair])
        a, b = np.uint32(start_node[here]), np.uint32(end_node[there])
        squared = (start_xy[here, 0] - end_xy[there, 0]) ** 2 + (start_xy[here, 1] - end_xy[there, 1]) ** 2
        centres = (centre[a, 0] - centre[b, 0]) ** 2 + (centre[a, 1] - centre[b, 1]) ** 2
        amount[pair] = (within[a] if a == b else between[a, b]) * np.sqrt(squared / (1.0 if a == b else centres))
    return amount


@kernel
def after_dropoffs(minutes: Measure, start: Points, vehicle: Ints, dropoffs: Points) -> tuple[Points, Floats]:
    """[vehicles] where each will be empty, and by how much its way there is longer than between the nodes.

    `vehicle` and `dropoffs` are [riders], by vehicle and then in order.
    """
    vehicles, between = len(start.node), minutes.between
    places = Points(np.concatenate((start.node, dropoffs.node)), np.concatenate((start.xy_km, dropoffs.xy_km)))
    before, dropoff = vehicle.astype(np.int32), np.arange(vehicles, vehicles + len(vehicle), dtype=np.int32)
    for rider in range(1, len(vehicle)):
        if vehicle[rider] == vehicle[rider - 1]:
            before[rider] = dropoff[rider - 1]
    leg_min, further_min = measured(minutes, places, places, before, dropoff), np.zeros(vehicles)
    (node, xy_km), last_node, last_xy = places, start.node.copy(), start.xy_km.copy()
    for rider, v in enumerate(vehicle):
        end = dropoff[rider]
        further_min[v] += leg_min[rider] - between[node[before[rider]], node[end]]
        last_node[v], last_xy[v, 0], last_xy[v, 1] = node[end], xy_km[end, 0], xy_km[end, 1]
    return Points(last_node, last_xy), np.maximum(further_min, 0)
