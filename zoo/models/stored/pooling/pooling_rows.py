"""Compiled loops that write the pooling feature tables, a row at a time.

The published models were trained on these exact roundings, which is why the units are float32.
"""

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.jit import kernel

MINUTES = np.float32(10)  # unit of the time features
REWARD = np.float32(5)  # unit of the reward feature


@kernel
def vehicle_rows(
    shown: Ints,
    places: Floats,
    vehicles: tuple[Ints, Floats],
    plan: tuple[Ints, Ints, Ints, Floats, Floats, Floats],
    shared: Floats,
) -> Floats:
    """[shown, features] where a vehicle is and will end, its plan, and then the features that all have `shared`."""
    node, ready_min = vehicles
    end_node, free_seats, riders, pickup_min, empty_min, detour_min = plan
    width = places.shape[1]
    table = np.empty((len(shown), 2 * width + 6 + len(shared)), np.float32)
    own = table[:, 2 * width :]
    for row, v in enumerate(shown):
        for column in range(width):
            table[row, column], table[row, width + column] = places[node[v], column], places[end_node[v], column]
        longest_detour_min = 0.0
        for slot in range(detour_min.shape[1]):
            longest_detour_min = max(longest_detour_min, detour_min[v, slot])
        own[row, 0] = min(free_seats[v], 4) - 2
        own[row, 1] = riders[v] == 0
        own[row, 2] = pickup_min[v] / MINUTES
        own[row, 3] = min(ready_min[v], MINUTES) / 2
        own[row, 4] = empty_min[v] / MINUTES - 1
        own[row, 5] = longest_detour_min / MINUTES
        for column in range(len(shared)):
            own[row, 6 + column] = shared[column]
    return table


@kernel
def rider_rows(
    shown: Ints, xy: Floats, destination: Ints, assigned_min: Floats, dropoff_min: Floats, detour_min: Floats
) -> Floats:
    """[shown, slots, 5] a rider's destination, minutes left, minutes in all, and detour."""
    table = np.empty((len(shown), destination.shape[1], 5), np.float32)
    for row, v in enumerate(shown):
        for slot in range(destination.shape[1]):
            table[row, slot, 0], table[row, slot, 1] = xy[destination[v, slot], 0], xy[destination[v, slot], 1]
            table[row, slot, 2] = dropoff_min[v, slot] / (2 * MINUTES)
            table[row, slot, 3] = (dropoff_min[v, slot] + assigned_min[v, slot]) / (2 * MINUTES)
            table[row, slot, 4] = detour_min[v, slot] / (2 * MINUTES)
    return table


@kernel
def pair_rows(
    places: Floats,
    drive_min: Floats,
    plan: tuple[Ints, Ints, Ints, Floats],
    orders: tuple[Ints, Ints, Floats],
    pairs: tuple[Ints, Ints, Floats, Floats, Floats, Floats, Ints, Ints],
) -> Floats:
    """[pairs, features] where the vehicle would end, what the pair brings now, and the plan that it leaves."""
    end_node, free_seats, riders, empty_min = plan
    destination, seats, direct_min = orders
    vehicle, order, reward, pickup_min, added_min, busy_min, late, slot = pairs
    width = places.shape[1]
    table = np.empty((len(order), width + 11), np.float32)
    own = table[:, width:]
    for pair in range(len(order)):
        # An unsigned index spares numba its test for a negative one.
        v, o = np.uint32(vehicle[pair]), np.uint32(order[pair])
        old_end, goal, is_last = np.uint32(end_node[v]), np.uint32(destination[o]), slot[pair] == riders[v]
        new_end = goal if is_last else old_end
        for column in range(width):
            table[pair, column] = places[new_end, column]
        own[pair, 0] = reward[pair] / REWARD - 1
        own[pair, 1] = 2 * (pickup_min[pair] / MINUTES) - 1
        own[pair, 2] = added_min[pair] / MINUTES - 2
        own[pair, 3] = busy_min[pair] / MINUTES - 1
        own[pair, 4] = (added_min[pair] - pickup_min[pair] - direct_min[o]) / MINUTES
        own[pair, 5] = (empty_min[v] + busy_min[pair]) / MINUTES - 2
        own[pair, 6] = drive_min[old_end, goal] / MINUTES - 1
        own[pair, 7] = late[pair]
        own[pair, 8] = is_last
        own[pair, 9] = slot[pair] == 0
        own[pair, 10] = free_seats[v] == seats[o]
    return table


@kernel
def zone_counts(
    zone: Ints,
    zones: int,
    node: Ints,
    plan: tuple[Ints, Ints, Ints, Bools, Floats, Floats],
    orders: tuple[Ints, Ints, Floats],
) -> Floats:
    """[zones, 9] weighted counts of the vehicles that are or will end in a zone, and of the orders from and to it."""
    end_node, free_seats, riders, available, pickup_min, empty_min = plan
    origin, destination, age_min = orders
    counts = np.zeros((zones, 9))
    for v in range(len(node)):
        here, end, is_idle, is_soon = zone[node[v]], zone[end_node[v]], riders[v] == 0, empty_min[v] < 15
        counts[here, 0] += is_idle
        counts[here, 1] += available[v] & ~is_idle
        counts[here, 2] += max(free_seats[v], 0) / 2  # a route may hold more riders than seats
        counts[here, 3] += pickup_min[v] / 5
        counts[end, 4] += is_soon & ~is_idle
        counts[end, 5] += ~is_soon
    for o in range(len(origin)):
        is_new = age_min[o] <= 1
        counts[zone[origin[o]], 6] += 4 * is_new
        counts[zone[origin[o]], 7] += 2 * ~is_new
        counts[zone[destination[o]], 8] += 2
    return counts
