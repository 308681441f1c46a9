"""Compiled pair table: which vehicle may take which order, and what inserting it into the route would change."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.errors import ZooError
from zoo.sim.jit import kernel
from zoo.sim.pooling.routes import Roads

# Travel times are float32, so two routes of equal length can differ by rounding. That must decide nothing.
ROUNDING_MIN = 1e-3
MAX_PAIRS = 150_000_000
PICKUP_BUCKETS = 256
VEHICLE_TWICE, ORDER_TWICE, UNAVAILABLE, NO_SEATS, TOO_FAR, DETOUR = range(1, 7)
FAULTS = {
    VEHICLE_TWICE: "a vehicle may take one order a step",
    ORDER_TWICE: "the order is given to two vehicles",
    UNAVAILABLE: "the vehicle is full or has a pick-up pending",
    NO_SEATS: "the vehicle has too few free seats",
    TOO_FAR: "the pick-up is over {scenario.max_pickup_min} minutes away",
    DETOUR: "a rider's detour would be over {scenario.max_detour_min} minutes",
}


class Terms(NamedTuple):
    """The scenario's fields of the same names."""

    max_pickup_min: float
    max_detour_min: float
    base_reward: float
    km_reward: float
    pickup_cost: float
    late_cost: float
    late_after_min: float
    added_cost: float
    excess_cost: float
    excess_after_min: float


class Fleet(NamedTuple):
    available: Bools  # [vehicles]
    node: Ints  # [vehicles]
    ready_min: Floats  # [vehicles]
    riders: Ints  # [vehicles]
    free_seats: Ints  # [vehicles]
    empty_min: Floats  # [vehicles]
    destination: Ints  # [vehicles, slots]
    assigned_min: Floats  # [vehicles, slots]
    dropoff_min: Floats  # [vehicles, slots]
    detour_min: Floats  # [vehicles, slots]


class Takers(NamedTuple):
    """The available vehicles, grouped by node."""

    node: Ints  # [groups]
    start: Ints  # [groups + 1]
    vehicle: Ints  # [takers]
    ready_min: Floats  # [takers]
    first_stop: Ints  # [takers]
    deadline_min: Floats  # [takers] to reach that stop any later puts a rider over the detour limit


class Trips(NamedTuple):
    origin: Ints  # [orders]
    destination: Ints  # [orders]
    seats: Ints  # [orders]
    km: Floats  # [orders]


class Columns(NamedTuple):
    """The [pairs] fields of `PairTable`."""

    vehicle: Ints
    order: Ints
    reward: Floats
    pickup_min: Floats
    added_min: Floats
    busy_min: Floats
    late: Ints
    slot: Ints


COLUMN_TYPES = (np.int32, np.int32, np.float32, np.float32, np.float32, np.float32, np.int8, np.int8)


def list_pairs(roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, nearest: int) -> Columns:
    """All allowed pairs, or with `nearest` > 0 those of a sample of each order's vehicles."""
    takers = _takers_of(fleet, terms)
    most = len(takers.vehicle)
    if nearest:
        most = min(most, nearest * (most // nearest + 1).bit_length())
    if (room := most * len(trips.origin)) > MAX_PAIRS:
        raise ZooError(
            f"This step has up to {room:,} pairs, and the limit is {MAX_PAIRS:,}. "
            "Lower scenario.prune_above or scenario.candidates."
        )
    out = _empty_columns(room)  # room that is never written costs no memory
    count = _list_pairs(roads, terms, fleet, trips, takers, np.argsort(trips.origin, kind="stable"), nearest, out)
    return Columns._make(column[:count].copy() for column in out)


def check_pairs(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, vehicle: Ints, order: Ints
) -> tuple[int, int, Columns]:
    """The first fault (a key of `FAULTS`, else 0), the pair that has it, and the table of the pairs."""
    out = _empty_columns(len(vehicle))
    return *_check_pairs(roads, terms, fleet, trips, vehicle, order, out), out


def _takers_of(fleet: Fleet, terms: Terms) -> Takers:
    vehicle = np.flatnonzero(fleet.available)
    vehicle = vehicle[np.argsort(fleet.node[vehicle].astype(np.int16), kind="stable")]  # a radix sort
    size = np.bincount(fleet.node[vehicle])
    slack = terms.max_detour_min + ROUNDING_MIN - reduce(np.maximum, fleet.detour_min.T)
    deadline = np.where(fleet.riders > 0, fleet.dropoff_min[:, 0] + slack, np.inf)
    own = fleet.ready_min[vehicle], fleet.destination[vehicle, 0], deadline[vehicle]
    return Takers(np.flatnonzero(size), offsets_of(size[size > 0]), vehicle, *own)


def _empty_columns(size: int) -> Columns:
    return Columns._make(np.empty(size, dtype) for dtype in COLUMN_TYPES)


@kernel
def _list_pairs(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, takers: Takers, by_origin: Ints, nearest: int, out: Columns
) -> int:
    size = len(takers.vehicle)
    reach, sample, pickup_min = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    count, in_reach, origin = 0, 0, -1
    for rank in range(len(by_origin)):
        order = by_origin[rank]
        if trips.origin[order] != origin:  # orders from one node share their vehicles
            origin = trips.origin[order]
            in_reach = _find_in_reach(roads, takers, trips.origin[order], terms.max_pickup_min, reach, pickup_min)
            if nearest:
                _sort_by_pickup(reach[:in_reach], pickup_min, terms.max_pickup_min)
        candidates = _thin_outwards(reach[:in_reach], nearest, rank, sample) if nearest else reach[:in_reach]
        count = _append_allowed(roads, terms, fleet, trips, candidates, order, out, count)
    return count


@kernel
def _find_in_reach(roads: Roads, takers: Takers, origin: int, longest_min: float, reach: Ints, pickup: Floats) -> int:
    """Write the vehicles that can get to `origin` and on to their first stop in time, and their pick-up minutes."""
    drive, factor, boarding = roads
    node, start, vehicle, ready_min, first_stop, deadline_min = takers
    count = 0
    for group in range(len(node)):
        approach = factor * drive[node[group], origin]
        if approach <= longest_min:
            for i in range(start[group], start[group + 1]):
                minutes = ready_min[i] + approach
                reach[count], pickup[count] = vehicle[i], minutes
                is_in_time = minutes + boarding + factor * drive[origin, first_stop[i]] <= deadline_min[i]
                count += (minutes <= longest_min) & is_in_time
    return count


@kernel
def _check_pairs(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, vehicle: Ints, order: Ints, out: Columns
) -> tuple[int, int]:
    is_used, is_served = np.zeros(len(fleet.node), np.bool_), np.zeros(len(trips.origin), np.bool_)
    for i in range(len(vehicle)):
        v, o = vehicle[i], order[i]
        if is_used[v] or is_served[o]:
            return VEHICLE_TWICE if is_used[v] else ORDER_TWICE, i
        if not fleet.available[v] or fleet.free_seats[v] < trips.seats[o]:
            return NO_SEATS if fleet.available[v] else UNAVAILABLE, i
        if fleet.ready_min[v] + roads.factor * roads.drive_min[fleet.node[v], trips.origin[o]] > terms.max_pickup_min:
            return TOO_FAR, i
        if _append_allowed(roads, terms, fleet, trips, vehicle[i : i + 1], np.int64(o), out, i) == i:
            return DETOUR, i
        is_used[v] = is_served[o] = True
    return 0, 0


@kernel
def _append_allowed(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, candidates: Ints, order: Any, out: Columns, count: int
) -> int:
    """Write the pairs of one order with these available vehicles in reach, if seats and detours allow."""
    drive, factor, boarding = roads
    _, node, ready_min, riders_of, free_seats, empty_min, stop, assigned_min, dropoff_min, detour_min = fleet
    vehicle_out, order_out, reward_out, pickup_out, added_out, busy_out, late_out, slot_out = out
    origin, goal, seats = trips.origin[order], trips.destination[order], trips.seats[order]
    direct, fare = factor * drive[origin, goal], terms.base_reward + terms.km_reward * trips.km[order]
    for v in candidates:
        if free_seats[v] < seats:
            continue
        pickup, riders = ready_min[v] + factor * drive[node[v], origin], riders_of[v]
        # Dropping the new rider off first is the only choice of an empty vehicle.
        slot, arrival = 0, pickup + boarding + direct
        added, end, late = arrival, arrival, 0
        if riders:
            # The pick-up delays every rider by `before`; the new drop-off delays those behind it by `after` in all.
            before = pickup + boarding + factor * drive[origin, stop[v, 0]] - dropoff_min[v, 0]
            after = arrival + factor * drive[goal, stop[v, 0]] - dropoff_min[v, 0]
            added += riders * after
            for place in range(1, riders + 1):
                there = dropoff_min[v, place - 1] + before + factor * drive[stop[v, place - 1], goal]
                delay = there + factor * drive[goal, stop[v, place]] - dropoff_min[v, place] if place < riders else 0.0
                cost = there + place * before + (riders - place) * delay
                if cost < added - ROUNDING_MIN:
                    slot, arrival, after, added = place, there, delay, cost
            detour = arrival - pickup - boarding - direct if slot else 0.0
            for rider in range(riders):
                delay = before if rider < slot else after
                detour = max(detour, detour_min[v, rider] + delay)
                late += assigned_min[v, rider] + dropoff_min[v, rider] + delay > terms.late_after_min
            if detour > terms.max_detour_min + ROUNDING_MIN / 2:
                continue
            end = arrival if slot == riders else empty_min[v] + after
        late += arrival > terms.late_after_min
        cost = terms.pickup_cost * pickup + terms.late_cost * late + terms.added_cost * added
        reward_out[count] = fare - cost - terms.excess_cost * max(0.0, added - terms.excess_after_min)
        vehicle_out[count], order_out[count], late_out[count], slot_out[count] = v, order, late, slot
        pickup_out[count], added_out[count], busy_out[count] = pickup, added, end - empty_min[v]
        count += 1
    return count


@kernel
def _sort_by_pickup(vehicles: Ints, pickup_min: Floats, longest_min: float) -> None:
    """In place and in linear time, to within a bucket."""
    per_min = PICKUP_BUCKETS / max(longest_min, ROUNDING_MIN)
    start, unsorted = np.zeros(PICKUP_BUCKETS + 2, np.int64), vehicles.copy()
    for i in range(len(vehicles)):
        start[int(pickup_min[i] * per_min) + 1] += 1
    for bucket in range(PICKUP_BUCKETS):
        start[bucket + 1] += start[bucket]
    for i in range(len(vehicles)):
        bucket = int(pickup_min[i] * per_min)
        vehicles[start[bucket]] = unsorted[i]
        start[bucket] += 1


@kernel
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
