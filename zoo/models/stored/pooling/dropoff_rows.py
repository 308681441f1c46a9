"""The compiled loop that describes a route by where its vehicle can next turn to a pick-up, and by its drop-offs."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.features.route_rows import Sharing
from zoo.sim.fleet.routes import Roads
from zoo.sim.jit import kernel

DESCRIBED_PLACES, OWN_FEATURES = 3, 19
OLD_RIDER_MIN = 20.0  # a rider who arrives sooner than this after the assignment is in no danger of being late


@kernel
def dropoff_rows(
    roads: Roads,
    places: Floats,
    sharing: Sharing,
    vehicles: tuple[Ints, Floats, Ints, Ints],
    riders: tuple[Ints, Ints, Floats, Floats, Floats],
    shown: Ints,
    pairs: tuple[Ints, Ints, Ints, Ints, Floats, Ints, Ints],
    out: Floats,
) -> None:
    """Fill the first columns of [shown + pairs, features] `out`: these vehicles' routes, then those that pairs leave.

    `vehicles` are their nodes, ready minutes, free seats and numbers of riders. `riders` are [vehicles, slots] seats,
    destinations, minutes to the drop-off, detours, and minutes since the assignment. `pairs` are each one's vehicle,
    origin, destination, seats, pick-up minute, and the drop-offs before its pick-up and before its own.
    """
    drive, factor, boarding = roads.drive_min, roads.factor, roads.boarding_min
    node, ready_min, free_seats, count = vehicles
    rider_seats, destination, dropoff_min, detour_min, assigned_min = riders
    vehicle, origin, goal, seats, pickup_min, passed, slot = pairs
    stop = np.empty(destination.shape[1] + 1, np.int32)
    arrive = np.empty(len(stop))
    for row in range(len(out)):
        pair, longest_detour, oldest = row - len(shown), 0.0, 0.0
        if pair < 0:
            v = shown[row]
            start, start_min, free, stops = node[v], ready_min[v], free_seats[v], count[v]
            for rider in range(stops):
                stop[rider], arrive[rider] = destination[v, rider], dropoff_min[v, rider]
                longest_detour = max(longest_detour, detour_min[v, rider])
                oldest = max(oldest, assigned_min[v, rider] + dropoff_min[v, rider])
        else:
            v = vehicle[pair]
            start, start_min, free = origin[pair], np.float64(pickup_min[pair]), free_seats[v] - seats[pair]
            for rider in range(passed[pair]):
                free += rider_seats[v, rider]
            here, clock, stops = start, start_min + boarding, count[v] - passed[pair] + 1
            for k in range(stops):
                place = passed[pair] + k
                rider = place - (place > slot[pair])
                stop[k] = goal[pair] if place == slot[pair] else destination[v, rider]
                clock += factor * drive[here, stop[k]]
                here, arrive[k] = stop[k], clock
                if place == slot[pair]:
                    detour, age = clock - start_min - boarding - factor * drive[start, here], clock
                else:
                    detour, age = detour_min[v, rider] + clock - dropoff_min[v, rider], assigned_min[v, rider] + clock
                longest_detour, oldest = max(longest_detour, detour), max(oldest, age)

        first, first_min = (stop[0], arrive[0]) if stops else (start, start_min)
        end, end_min = (stop[stops - 1], arrive[stops - 1]) if stops else (start, start_min)
        width = places.shape[1]
        for column in range(width):
            out[row, column], out[row, width + column] = places[start, column], places[first, column]
            out[row, 2 * width + column] = places[end, column]

        # The usual requests along the legs that have a free seat, and those of them that suit the route's direction.
        requests, district, share = sharing
        here, clock, rider_min, met, fitting = start, start_min, 0.0, 0.0, 0.0
        for k in range(stops):
            if free + k > 0:
                minutes = max(arrive[k] - clock, 0.0) / 2 / (stops - k)  # a new rider delays all those aboard
                for at in (here, stop[k]):
                    met += minutes * requests[at]
                    fitting += minutes * requests[at] * share[district[at], district[end]]
            here, clock, rider_min = stop[k], arrive[k], rider_min + arrive[k] - start_min

        own = out[row, DESCRIBED_PLACES * width :]
        own[0], own[1], own[2] = stops == 0, stops == 1, min(stops, 4) - 1
        own[3], own[4] = free <= 0, min(free, 3) - 1.5
        own[5], own[6] = start_min / 3 - 0.5, (start_min if free > 0 else first_min) / 4 - 1
        own[7], own[8] = end_min / 7 - 1.5, np.sqrt(max(end_min - start_min, 0.0)) - 2.5
        own[9], own[10] = (first_min - start_min) / 5 - 1, rider_min / 15 - 1
        own[11], own[12] = longest_detour / 6 - 0.5, max(oldest - OLD_RIDER_MIN, 0.0) / 10
        own[13], own[14] = np.sqrt(met) / 1.5 - 1, np.sqrt(fitting) / 1.5 - 1
        own[15], own[16] = 3 * (places[end, 0] - places[start, 0]), 3 * (places[end, 1] - places[start, 1])
        own[17] = (arrive[stops - 2] - start_min if stops > 1 else 0.0) / 5 - 0.5
        own[18] = (end_min - start_min - factor * drive[start, end]) / 4
