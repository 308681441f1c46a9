"""Compiled route arithmetic: what a vehicle will do, and what taking an order would change."""

from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city.travel import Travel
from zoo.sim.jit import kernel

Columns = tuple[Ints, Ints, Floats, Floats, Floats, Floats, Ints, Ints]  # as in `PairTable`

# Sums of the same minutes in another order differ by rounding, which must not decide a tie.
TIE_MIN = 1e-9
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


class Roads(NamedTuple):
    drive_min: Floats  # [from, to] before the factor
    factor: float
    boarding_min: float  # after the factor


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
    node: Ints  # [vehicles]
    ready_min: Floats  # [vehicles]
    riders: Ints  # [vehicles]
    free_seats: Ints  # [vehicles]
    empty_min: Floats  # [vehicles]
    destination: Ints  # [vehicles, slots]
    assigned_min: Floats  # [vehicles, slots]
    dropoff_min: Floats  # [vehicles, slots]
    detour_min: Floats  # [vehicles, slots]


class Trips(NamedTuple):
    origin: Ints  # [orders]
    destination: Ints  # [orders]
    seats: Ints  # [orders]
    km: Floats  # [orders]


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


@kernel
def list_pairs(roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, available: Bools, nearest: int) -> Columns:
    """All allowed pairs, or with `nearest` > 0 those of a sample of each order's vehicles."""
    takers = np.flatnonzero(available).astype(np.int32)
    node, ready_min = fleet.node[takers], fleet.ready_min[takers]
    by_origin = np.argsort(trips.origin, kind="mergesort")
    reach, sample, pickup_min = np.empty_like(takers), np.empty_like(takers), np.empty(len(takers))
    # Room that is never written costs no memory.
    sample_size = nearest * int(np.log2(len(takers) / nearest + 1) + 1) if nearest else len(takers)
    out = _empty_columns(sample_size * len(by_origin))
    count, in_reach, origin = 0, 0, -1
    for rank, order in enumerate(by_origin):
        if trips.origin[order] != origin:  # orders from one node share their vehicles
            origin, in_reach = trips.origin[order], 0
            for i in range(len(takers)):
                minutes = ready_min[i] + roads.factor * roads.drive_min[node[i], origin]
                reach[in_reach], pickup_min[in_reach] = takers[i], minutes
                in_reach += minutes <= terms.max_pickup_min
            if nearest:
                _sort_by_pickup(reach[:in_reach], pickup_min, terms.max_pickup_min)
        candidates = _thin_outwards(reach[:in_reach], nearest, rank, sample) if nearest else reach[:in_reach]
        count = _append_allowed(roads, terms, fleet, trips, candidates, order, out, count)
    vehicle, order_of, reward, pickup, added, busy, late, slot = out
    n = count
    return vehicle[:n], order_of[:n], reward[:n], pickup[:n], added[:n], busy[:n], late[:n], slot[:n]


@kernel
def check_pairs(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, available: Bools, vehicle: Ints, order: Ints
) -> tuple[int, int, Columns]:
    """The first fault (a key of `FAULTS`, else 0), the pair that has it, and the table of the pairs."""
    out = _empty_columns(len(vehicle))
    is_used, is_served = np.zeros(len(available), np.bool_), np.zeros(len(trips.origin), np.bool_)
    for i in range(len(vehicle)):
        v, o = vehicle[i], order[i]
        if is_used[v] or is_served[o]:
            return VEHICLE_TWICE if is_used[v] else ORDER_TWICE, i, out
        if not available[v] or fleet.free_seats[v] < trips.seats[o]:
            return NO_SEATS if available[v] else UNAVAILABLE, i, out
        if fleet.ready_min[v] + roads.factor * roads.drive_min[fleet.node[v], trips.origin[o]] > terms.max_pickup_min:
            return TOO_FAR, i, out
        if _append_allowed(roads, terms, fleet, trips, vehicle[i : i + 1], np.int64(o), out, i) == i:
            return DETOUR, i, out
        is_used[v] = is_served[o] = True
    return 0, 0, out


@kernel
def _append_allowed(
    roads: Roads, terms: Terms, fleet: Fleet, trips: Trips, candidates: Ints, order: Any, out: Columns, count: int
) -> int:
    """Write the pairs of one order with these available vehicles in reach, if seats and detours allow."""
    drive, factor, boarding = roads
    node, ready_min, riders_of, free_seats, empty_min, stop, assigned_min, dropoff_min, detour_min = fleet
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
                if cost < added - TIE_MIN:
                    slot, arrival, after, added = place, there, delay, cost
            detour = arrival - pickup - boarding - direct if slot else 0.0
            for rider in range(riders):
                delay = before if rider < slot else after
                detour = max(detour, detour_min[v, rider] + delay)
                late += assigned_min[v, rider] + dropoff_min[v, rider] + delay > terms.late_after_min
            if detour > terms.max_detour_min:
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
def _empty_columns(size: int) -> Columns:
    index, minutes, small = np.empty((2, size), np.int32), np.empty((4, size), np.float32), np.empty((2, size), np.int8)
    return index[0], index[1], minutes[0], minutes[1], minutes[2], minutes[3], small[0], small[1]


@kernel
def _sort_by_pickup(vehicles: Ints, pickup_min: Floats, longest_min: float) -> None:
    """In place and in linear time, to within a bucket."""
    per_min = PICKUP_BUCKETS / max(longest_min, TIE_MIN)
    start, unsorted = np.zeros(PICKUP_BUCKETS + 2, np.int64), vehicles.copy()
    for i in range(len(vehicles)):
        start[int(pickup_min[i] * per_min) + 1] += 1
    start = np.cumsum(start)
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
