"""Driving between exact places. A city's nodes give the pace and the detour, and the coordinates the distance."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.fit_travel import STATED_KMH
from zoo.sim.jit import kernel, subroutine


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
    return Measure(city.travel.inbound_min, local_pace(city), city.grid.xy_km)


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
    (start_node, start_xy), (end_node, end_xy), amount = start, end, np.empty(len(to))
    for pair in range(len(to)):
        # An unsigned index spares numba its test for a negative one.
        here, there = np.uint32(from_[pair]), np.uint32(to[pair])
        east, north = start_xy[here, 0] - end_xy[there, 0], start_xy[here, 1] - end_xy[there, 1]
        amount[pair] = _over(measure, np.uint32(start_node[here]), np.uint32(end_node[there]), east, north)
    return amount


@subroutine
def _over(measure: Measure, a: Any, b: Any, east_km: float, north_km: float) -> float:
    """Of a drive that far, from a place at node `a` to one at node `b`."""
    between, within, centre = measure
    squared = east_km**2 + north_km**2
    centres = (centre[a, 0] - centre[b, 0]) ** 2 + (centre[a, 1] - centre[b, 1]) ** 2
    return (within[a] if a == b else between[a, b]) * np.sqrt(squared / (1.0 if a == b else centres))


def after_dropoffs(minutes: Measure, start: Points, vehicle: Ints, dropoffs: Points) -> tuple[Points, Floats]:
    """[vehicles] where each will be empty, and by how much its way there is longer than between the nodes.

    `vehicle` and `dropoffs` are [riders], by vehicle and then in order.
    """
    last, further_min = Points(start.node.copy(), start.xy_km.copy()), np.zeros(len(start.node))
    _follow(minutes, vehicle, *dropoffs, *last, further_min)
    return last, np.maximum(further_min, 0)


@kernel
def _follow(
    minutes: Measure, vehicle: Ints, goal: Ints, goal_xy: Floats, node: Ints, xy: Floats, further_min: Floats
) -> None:
    """Take each vehicle's `node` and `xy` from one of its riders' goals to the next."""
    for rider in range(len(vehicle)):
        v = np.uint32(vehicle[rider])
        a, b = np.uint32(node[v]), np.uint32(goal[rider])
        leg_min = _over(minutes, a, b, xy[v, 0] - goal_xy[rider, 0], xy[v, 1] - goal_xy[rider, 1])
        further_min[v] += leg_min - minutes.between[a, b]
        node[v], xy[v, 0], xy[v, 1] = b, goal_xy[rider, 0], goal_xy[rider, 1]
