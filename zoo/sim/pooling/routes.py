"""Compiled route arithmetic: when each vehicle will reach its stops."""

from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.travel import Travel
from zoo.sim.jit import kernel


class Roads(NamedTuple):
    drive_min: Floats  # [from, to] before the factor
    factor: float
    boarding_min: float  # after the factor


def roads_of(travel: Travel, hour: int) -> Roads:
    factor = float(travel.hour_factor[hour])
    return Roads(travel.drive_min, factor, factor * travel.boarding_min)


@kernel
def plan(
    roads: Roads,
    node: Ints,
    ready_min: Floats,
    capacity: Ints,
    seats: Ints,
    origin: Ints,
    destination: Ints,
    aboard_min: Floats,
) -> tuple[Any, ...]:
    """The fields of `Plan`. A vehicle makes its pending pick-ups first, then its drop-offs."""
    drive, factor, boarding = roads
    vehicles, slots = seats.shape
    available, riders = np.empty(vehicles, np.bool_), np.zeros(vehicles, np.int32)
    free_seats, end_node = capacity.copy(), node.copy()
    pickup_min, empty_min = np.zeros(vehicles), np.zeros(vehicles)
    dropoff_min, detour_min = np.zeros((vehicles, slots)), np.zeros((vehicles, slots))
    for v in range(vehicles):
        at, clock, count, is_pending = node[v], ready_min[v], 0, False
        while count < slots and seats[v, count]:
            free_seats[v] -= seats[v, count]
            detour_min[v, count] = aboard_min[v, count]
            if np.isnan(aboard_min[v, count]):
                clock += factor * drive[at, origin[v, count]]
                pickup_min[v], detour_min[v, count] = clock, -clock
                at, clock, is_pending = origin[v, count], clock + boarding, True
            count += 1
        for slot in range(count):
            clock += factor * drive[at, destination[v, slot]]
            at, dropoff_min[v, slot] = destination[v, slot], clock
            direct = boarding + factor * drive[origin[v, slot], at]
            detour_min[v, slot] = max(0.0, detour_min[v, slot] + clock - direct)
        available[v], riders[v] = free_seats[v] > 0 and not is_pending, count
        empty_min[v], end_node[v] = clock, at
    return available, riders, free_seats, pickup_min, empty_min, end_node, dropoff_min, detour_min
