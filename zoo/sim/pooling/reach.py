"""Which vehicles are worth trying with each order, when a pick-up comes before the drop-offs."""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.fleet.approaches import room_for_sample
from zoo.sim.fleet.insertion import ROUNDING_MIN
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.routes import Roads, group_by_node
from zoo.sim.jit import kernel, subroutine

PICKUP_BUCKETS = 256


class Takers(NamedTuple):
    """The available vehicles, grouped by node."""

    node: Ints  # [groups]
    start: Ints  # [groups] position among the takers
    end: Ints  # [groups]
    vehicle: Ints  # [takers]
    ready_min: Floats  # [takers]
    first_stop: Ints  # [takers]
    deadline_min: Floats  # [takers] to reach that stop any later puts a rider over the detour limit


def candidates(seen: FleetObservation, nearest: int) -> tuple[Ints, Ints]:
    """[pairs] vehicles and orders: all that are in reach, or with `nearest` > 0 a sample of each order's vehicles."""
    takers, origin = _takers_of(seen), seen.orders.origin
    vehicle, order = room_for_sample(len(takers.vehicle), nearest or max(len(takers.vehicle), 1), len(origin))
    by_origin, longest_min = np.argsort(origin, kind="stable"), seen.terms.max_pickup_min
    count = _list_pairs(seen.roads, takers, origin, by_origin, longest_min, nearest, vehicle, order)
    return vehicle[:count], order[:count]


def _takers_of(seen: FleetObservation) -> Takers:
    plan, vehicles, slack_min = seen.plan, seen.vehicles, seen.terms.max_detour_min + ROUNDING_MIN
    start, vehicle = group_by_node(plan.available.nonzero()[0], vehicles.node, len(seen.city.grid))
    deadline = np.empty(len(vehicle))
    _find_deadlines(vehicle, plan.riders, plan.dropoff_min, plan.detour_min, slack_min, deadline)
    occupied = (start[1:] > start[:-1]).nonzero()[0]
    own = vehicles.ready_min[vehicle], seen.riders.destination[vehicle, 0], deadline
    return Takers(occupied, start[occupied], start[occupied + 1], vehicle, *own)


@kernel
def _find_deadlines(
    vehicle: Ints, riders: Ints, dropoff_min: Floats, detour_min: Floats, slack_min: float, deadline: Floats
) -> None:
    for i in range(len(vehicle)):
        v, deadline[i] = vehicle[i], np.inf
        for slot in range(riders[v]):
            deadline[i] = min(deadline[i], dropoff_min[v, 0] + (slack_min - detour_min[v, slot]))


@kernel
def _list_pairs(
    roads: Roads,
    takers: Takers,
    origins: Ints,
    by_origin: Ints,
    longest_min: float,
    nearest: int,
    vehicle_out: Ints,
    order_out: Ints,
) -> int:
    size = len(takers.vehicle)
    reach, sample, pickup_min = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    count, in_reach, origin = 0, 0, -1
    for rank in range(len(by_origin)):
        order = by_origin[rank]
        if origins[order] != origin:  # orders from one node share their vehicles
            origin = origins[order]
            in_reach = _find_in_reach(roads, takers, origins[order], longest_min, reach, pickup_min)
            if nearest:
                _sort_by_pickup(reach[:in_reach], pickup_min, longest_min)
        for vehicle in _thin_outwards(reach[:in_reach], nearest, rank, sample) if nearest else reach[:in_reach]:
            vehicle_out[count], order_out[count] = vehicle, order
            count += 1
    return count


@subroutine
def _find_in_reach(roads: Roads, takers: Takers, origin: int, longest_min: float, reach: Ints, pickup: Floats) -> int:
    """Write the vehicles that can get to `origin` and on to their first stop in time, and their pick-up minutes."""
    drive, inbound, _, _, factor, boarding = roads
    node, start, end, vehicle, ready_min, first_stop, deadline_min = takers
    count = 0
    for group in range(len(node)):
        approach = factor * inbound[np.uint32(node[group]), np.uint32(origin)]
        if approach <= longest_min:
            for i in range(np.uint32(start[group]), np.uint32(end[group])):
                minutes = ready_min[i] + approach
                reach[count], pickup[count] = vehicle[i], minutes
                is_in_time = (
                    minutes + boarding + factor * drive[np.uint32(origin), np.uint32(first_stop[i])] <= deadline_min[i]
                )
                count += (minutes <= longest_min) & is_in_time
    return count


@subroutine
def _sort_by_pickup(vehicles: Ints, pickup_min: Floats, longest_min: float) -> None:
    """In place and in linear time, to within a bucket."""
    per_min = PICKUP_BUCKETS / max(longest_min, 1e-3)
    start, unsorted = np.empty(PICKUP_BUCKETS + 2, np.int32), np.empty(len(vehicles), np.int32)
    for bucket in range(len(start)):
        start[bucket] = 0
    for i in range(len(vehicles)):
        unsorted[i] = vehicles[i]
        start[int(pickup_min[i] * per_min) + 1] += 1
    for bucket in range(PICKUP_BUCKETS):
        start[bucket + 1] += start[bucket]
    for i in range(len(vehicles)):
        bucket = int(pickup_min[i] * per_min)
        vehicles[start[bucket]] = unsorted[i]
        start[bucket] += 1


@subroutine
def _thin_outwards(vehicles: Ints, nearest: int, phase: int, sample: Ints) -> Ints:
    """The first `nearest`, then as many of every second, of every fourth, and so on.

    The nearest alone would starve a busy node, whose orders all want the same few. With `phase` differing between
    them, they reach all the vehicles farther out together.
    """
    start, stride, count = 0, 1, 0
    while start < len(vehicles):
        for i in range(start + phase % stride, min(start + nearest * stride, len(vehicles)), stride):
            sample[count] = vehicles[i]
            count += 1
        start, stride = start + nearest * stride, 2 * stride
    return sample[:count]
