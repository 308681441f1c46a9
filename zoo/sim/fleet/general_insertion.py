"""General insertion: an order's pick-up and drop-off may go anywhere in a route, if every rider's deadlines hold."""

from collections import namedtuple
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.fleet.insertion import (
    ALLOWED,
    COLUMN_TYPES,
    DETOUR,
    NO_SEATS,
    ROUNDING_MIN,
    TOO_FAR,
    UNAVAILABLE,
    Columns,
    Requests,
    Terms,
)
from zoo.sim.fleet.routes import Roads
from zoo.sim.fleet.schedule import Schedule
from zoo.sim.jit import kernel, subroutine

VERDICTS = ALLOWED, UNAVAILABLE, NO_SEATS, TOO_FAR, DETOUR
# The [pairs] fields of `RoutePairs`.
RouteColumns = namedtuple("RouteColumns", [*Columns._fields, "before_pickup", "before_dropoff"])  # type: ignore[misc]


def insert_anywhere(
    roads: Roads,
    terms: Terms,
    schedule: Schedule,
    available: Bools,
    requests: Requests,
    vehicle: Ints,
    order: Ints,
    earliest_min: Floats,
) -> tuple[RouteColumns, Ints]:
    """The table of those of the [tried] pairs that are allowed, and [tried] `ALLOWED` or the limit that each breaks.

    `earliest_min` is [tried] the pick-up if the vehicle went there first. Of the costs in `terms`, only km count.
    """
    out: Any = RouteColumns._make([np.empty(len(order), dtype) for dtype in (*COLUMN_TYPES, np.int8, np.int8)])
    verdict, tried = np.empty(len(order), np.int8), (vehicle, order, earliest_min)
    count = _insert(roads, terms, schedule, available, requests, tried, ROUNDING_MIN, VERDICTS, out, verdict)
    return RouteColumns._make(column[:count] for column in out), verdict


@kernel
def _insert(
    roads: Roads,
    terms: Terms,
    schedule: Schedule,
    available: Bools,
    requests: Requests,
    tried: tuple[Ints, Ints, Floats],
    rounding_min: float,
    verdicts: tuple[int, int, int, int, int],
    out: Any,
    verdict: Ints,
) -> int:
    """The two stops go where the route ends soonest; among equals, where the riders' summed time rises least."""
    drive, inbound, km, _, factor, boarding = roads
    stops, node, arrive, leave, free, dropped, _, spare, fetched_at, stretch = schedule
    origins, destinations, seats, fare, extra_min = requests
    vehicle, order, earliest_min = tried
    vehicle_out, order_out, reward_out, pickup_out, added_out, busy_out, late_out, slot_out, first_out, last_out = out
    allowed, unavailable, no_seats, too_far, too_late = verdicts
    latest_pickup, least, count = terms.max_pickup_min + rounding_min / 2, terms.least_approach_min, 0
    for pair in range(len(order)):
        # An unsigned index spares numba its test for a negative one.
        v, o = np.uint32(vehicle[pair]), np.uint32(order[pair])
        if not (available[v] and earliest_min[pair] <= latest_pickup):
            verdict[pair] = too_far if available[v] else unavailable
            continue
        origin, goal, last = np.uint32(origins[o]), np.uint32(destinations[o]), stops[v]
        extra = extra_min[o] if len(extra_min) else 0.0
        direct, cause = boarding + factor * drive[origin, goal] + extra, no_seats
        best_end, best_added, best_pickup, best_i, best_j = np.inf, np.inf, 0.0, 0, 0
        # The pick-up follows column i, and the drop-off column j. Both times only grow along the route.
        for i in range(last + 1):
            if free[v, i] < seats[o]:
                continue
            pickup = earliest_min[pair]
            if i:
                sets_off = leave[v, i] + terms.fixed_approach_min * (dropped[v, i] > dropped[v, i - 1])
                pickup = max(pickup, sets_off + max(factor * inbound[np.uint32(node[v, i]), origin], least))
            if pickup > latest_pickup:
                break
            # The pick-up delays the stops behind it by `before`; with the drop-off, by `after` in all.
            cause, before = too_late, 0.0
            if i < last:
                onward = factor * drive[origin, np.uint32(node[v, i + 1])]
                if onward < least and dropped[v, i + 1] == dropped[v, i]:  # to another pick-up
                    onward = least
                before = pickup + boarding + onward - arrive[v, i + 1]
                if before > spare[v, i + 1]:
                    continue
            latest_arrival = direct + min(terms.max_delay_min, pickup + terms.max_detour_min) + rounding_min / 2
            for j in range(i, last + 1):
                arrival = pickup + direct
                if j > i:
                    arrival = leave[v, j] + before + max(factor * inbound[np.uint32(node[v, j]), goal] + extra, 0.0)
                if free[v, j] < seats[o] or arrival > latest_arrival:
                    break
                after, end = 0.0, arrival
                if j < last:
                    onward = factor * drive[goal, np.uint32(node[v, j + 1])]
                    if dropped[v, j + 1] == dropped[v, j]:
                        onward = max(onward, least) + terms.fixed_approach_min
                    after = arrival + onward - arrive[v, j + 1]
                    end = leave[v, last] + after
                if after > spare[v, j + 1] or end > best_end + rounding_min:
                    continue
                added = arrival + before * (dropped[v, j] - dropped[v, i]) + after * (dropped[v, last] - dropped[v, j])
                is_better = end < best_end - rounding_min or added < best_added - rounding_min
                for k in range(i + 1, last + 1):  # a rider who has yet to board may be delayed at both ends
                    if is_better and fetched_at[v, k]:
                        at_pickup = 0.0 if fetched_at[v, k] <= i else before if fetched_at[v, k] <= j else after
                        is_better = (before if k <= j else after) - at_pickup <= stretch[v, k]
                if is_better:
                    best_end, best_added, best_pickup, best_i, best_j = end, added, pickup, i, j
        if best_end == np.inf:
            verdict[pair] = cause
            continue
        reward_out[count] = fare[o]
        if terms.approach_km_cost:
            extra_km = _extra_km(km, node[v, : last + 1], best_i, best_j, origins[o], destinations[o])
            reward_out[count] -= terms.approach_km_cost * extra_km
        vehicle_out[count], order_out[count], pickup_out[count], added_out[count] = v, o, best_pickup, best_added
        busy_out[count], late_out[count], slot_out[count] = best_end - leave[v, last], 0, dropped[v, best_j]
        first_out[count], last_out[count], verdict[pair] = best_i, best_j, allowed
        count += 1
    return count


@subroutine
def _extra_km(km: Floats, route: Ints, i: int, j: int, origin: int, goal: int) -> float:
    """What the route grows by, less the order's own direct trip."""
    extra = float(km[route[i], origin])
    if j > i:
        extra += km[origin, route[i + 1]] - km[route[i], route[i + 1]] + km[route[j], goal] - km[origin, goal]
    if j + 1 < len(route):
        extra += km[goal, route[j + 1]] - km[route[j], route[j + 1]]
    return extra
