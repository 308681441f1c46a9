"""Compiled loops that describe a route: as it stands, and as it would be with one more order."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.features.route_rows import Sharing
from zoo.sim.fleet.routes import Roads
from zoo.sim.fleet.schedule import Schedule
from zoo.sim.jit import kernel, subroutine

FOLLOWED_MIN, SUMS = 14, 5  # the chances of sharing are summed along so much of a route, in so many ways
SAMPLED_MIN, SAMPLE_FEATURES = (1, 2, 4, 7), 5
OWN_FEATURES = 16 + SUMS + SAMPLE_FEATURES * len(SAMPLED_MIN)
COMPANION_FEATURES, COMPANION_MIN = 3, 6.0
LONGEST_SLACK_MIN = 10.0
XY, NEAR = 0, 2  # columns of a place


@kernel
def route_rows(
    roads: Roads,
    places: Floats,
    sharing: Sharing,
    schedule: Schedule,
    vehicle: Ints,
    new: tuple[Ints, Ints, Ints, Floats, Ints, Ints],
    limits: tuple[float, float],
    out: Floats,
) -> Ints:
    """Fill the first `2 * places + OWN_FEATURES` columns of [routes, features] `out`. Returns [routes] where each ends.

    `new` is [routes] each new order's origin, destination, seats, pick-up minute and two places in the route; or empty
    arrays, for the routes as they stand. `limits` are the longest pick-up, and the longest delay of a new drop-off.
    """
    stops, all_node, all_arrive, all_leave, all_free, _, all_slack, _, _, _ = schedule
    origin, destination, seats, pickup_min, before_pickup, before_dropoff = new
    size, end = all_node.shape[1] + 2, np.empty(len(vehicle), np.int32)
    node, free, arrive, slack = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), np.empty(size)
    for row, v in enumerate(vehicle):
        i, j = (before_pickup[row], before_dropoff[row]) if len(origin) else (-1, -1)
        n, leave = -1, 0.0
        for k in range(stops[v] + 1):
            delay = 0.0
            if 0 <= i < k:
                delay = leave + roads.factor * roads.drive_min[node[n], all_node[v, k]] - all_arrive[v, k]
            n, leave = n + 1, all_leave[v, k] + delay
            node[n], arrive[n], slack[n] = all_node[v, k], all_arrive[v, k] + delay, all_slack[v, k] - delay
            free[n] = all_free[v, k] - (seats[row] if i < k <= j else 0)
            if k == i:
                n, leave = n + 1, pickup_min[row] + roads.boarding_min
                node[n], arrive[n], slack[n] = origin[row], pickup_min[row], limits[0] - pickup_min[row]
                free[n] = free[n - 1] - seats[row]
            if k == j:
                leave += roads.factor * roads.drive_min[node[n], destination[row]]
                direct = roads.boarding_min + roads.factor * roads.drive_min[origin[row], destination[row]]
                n += 1
                node[n], arrive[n], slack[n] = destination[row], leave, direct + limits[1] - leave
                free[n] = free[n - 1] + seats[row]
        _describe(roads, places, sharing, node, arrive, slack, free, n, min(limits[1], LONGEST_SLACK_MIN), out[row])
        end[row] = node[n]
    return end


@subroutine
def _describe(
    roads: Roads,
    places: Floats,
    sharing: Sharing,
    node: Ints,
    arrive: Floats,
    slack: Floats,
    free: Ints,
    last: int,
    full_slack_min: float,
    row: Floats,
) -> None:
    """The arrays hold where the vehicle is, then its stops up to `last`. `slack` is overwritten."""
    width, start, end = places.shape[1], node[0], node[last]
    riders, pickups, rider_min, fetched_min, spare = 0, 0, 0.0, 0.0, 1.25
    slack[last + 1] = spare
    for k in range(last, 0, -1):
        spare = slack[k] = max(min(spare, slack[k] / full_slack_min), 0.0)
        if free[k] > free[k - 1]:
            riders, rider_min = riders + 1, rider_min + arrive[k]
        else:
            pickups, fetched_min = pickups + 1, max(fetched_min, arrive[k])
    for column in range(width):
        row[column], row[width + column] = places[start, column], places[end, column]
    own, before_last = row[2 * width :], max(last - 1, 0)
    own[0], own[1], own[2] = last == 0, riders / 2 - 1, pickups
    own[3], own[4], own[5] = arrive[last] / 5 - 1.5, np.log1p(arrive[last]) - 2, rider_min / 15 - 1
    own[6], own[7], own[8] = min(arrive[0], 3.0), fetched_min / 2, min(free[0], 4) / 2 - 1
    own[9], own[10] = 2 * slack[1] - 1, 2 * slack[max(last, 1)] - 1
    own[11], own[12] = arrive[min(last, 1)] / 3 - 1, arrive[before_last] / 5 - 1
    own[13] = 5 * (places[end, XY] - places[start, XY])
    own[14] = 5 * (places[end, XY + 1] - places[start, XY + 1])
    own[15] = places[node[before_last], NEAR]

    _sample(roads, places, sharing, node, arrive, slack, free, last, own[16:])


@subroutine
def _sample(
    roads: Roads,
    places: Floats,
    sharing: Sharing,
    node: Ints,
    arrive: Floats,
    spare: Floats,
    free: Ints,
    last: int,
    row: Floats,
) -> None:
    """Follow the route through the coming decisions, and note what the vehicle could offer a new rider at each."""
    requests, district, share = sharing
    k, at, clock, column = 0, node[0], arrive[0], SUMS
    row[:SUMS] = 0
    for ahead in range(1, FOLLOWED_MIN + 1):
        while k < last and arrive[k + 1] <= ahead:
            k, at, clock = k + 1, node[k + 1], arrive[k + 1]
        while k < last and clock < ahead and at != node[k + 1]:
            at = roads.next_hop[at, node[k + 1]]
            clock = arrive[k + 1] - roads.factor * roads.drive_min[at, node[k + 1]]
        fitting = requests[at] * share[district[at], district[node[last]]]
        if k < last and free[k] > 0:
            row[0] += requests[at] * spare[k + 1]
            row[1] += fitting
            row[2] += fitting * spare[k + 1]
            row[3] += fitting * spare[k + 1] ** 2
            row[4] += fitting * spare[k + 1] * (free[k] > 1)
        if ahead in SAMPLED_MIN:
            row[column], row[column + 1] = places[at, NEAR], 2 * spare[k + 1] - 1
            row[column + 2], row[column + 3] = min(free[k], 4) / 2 - 1, np.log(fitting + 0.05)
            row[column + 4] = np.tanh((arrive[last] - ahead) / 3)
            column += SAMPLE_FEATURES
    for column in range(SUMS):
        row[column] = np.sqrt(row[column]) - 1.5


@kernel
def companion_rows(
    roads: Roads,
    first: Ints,
    by_vehicle: Ints,
    order: Ints,
    pickup_min: Floats,
    trips: tuple[Ints, Ints, Ints],
    limits: tuple[float, float],
    out: Floats,
) -> None:
    """Fill [pairs, COMPANION_FEATURES] `out`: how well the vehicle's other orders could ride along with a pair's own.

    A next round may add one, so two long trips can be worth more together than either is alone. Vehicle v's pairs are
    `by_vehicle[first[v] : first[v + 1]]`, and `trips` are [orders] origins, destinations and numbers of pairs.
    """
    drive, factor, (origin, destination, takers) = roads.drive_min, roads.factor, trips
    out[:] = 0
    for v in range(len(first) - 1):
        for early in by_vehicle[first[v] : first[v + 1]]:
            for late in by_vehicle[first[v] : first[v + 1]]:
                a, b = order[early], order[late]
                aboard = pickup_min[early] + roads.boarding_min + factor * drive[origin[a], origin[b]]
                if a == b or aboard > limits[0]:
                    continue
                end = np.inf
                for sooner, later in ((a, b), (b, a)):
                    there = aboard + factor * drive[origin[b], destination[sooner]]
                    done = there + factor * drive[destination[sooner], destination[later]]
                    if done <= factor * drive[origin[later], destination[later]] + limits[1]:
                        end = min(end, done)
                for pair, own, other in ((early, a, b), (late, b, a)):
                    alone = pickup_min[pair] + factor * drive[origin[own], destination[own]]
                    fit = 2 * np.exp(min(alone - end, 0.0) / COMPANION_MIN)
                    out[pair, 0], out[pair, 1] = max(out[pair, 0], fit), max(out[pair, 1], fit / takers[other])
                    out[pair, 2] = min(out[pair, 2] + fit / 4, 3.0)
