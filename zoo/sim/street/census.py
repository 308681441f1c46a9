"""Supply and demand by zone, counted so that they do not depend on how often decisions are made."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.jit import kernel
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.zones import zones_of

# The vehicles that are free within a minute, less the waiting orders: a longer step adds as many of each. Then the
# moves that end in the zone less those now in it, the orders that were passed over for a minute, and the vehicles
# that come free later.
BALANCE, MOVING, OVERDUE, SOON, LATER, LATEST = range(COUNTS := 6)
COUNT_NAMES = ("balance", "moving", "overdue", "soon", "later", "latest")
HORIZONS_MIN = (1.0, 6.0, 12.0, 24.0)


def census(seen: StreetObservation) -> Ints:  # [zones, COUNTS]
    zones, plan, counts = zones_of(seen.city), seen.plan, np.zeros((len(zones_of(seen.city)), COUNTS), np.int32)
    is_overdue = seen.orders.age_min > max(HORIZONS_MIN[0], seen.step_min) + 1e-6
    fleet = seen.vehicles.capacity, plan.end_node, plan.heading, plan.empty_min
    _count(zones.of_node, *fleet, seen.orders.origin, is_overdue, counts)
    return counts


@kernel
def _count(
    zone_of: Ints,
    capacity: Ints,
    end_node: Ints,
    heading: Ints,
    empty_min: Floats,
    origin: Ints,
    is_overdue: Bools,
    counts: Ints,
) -> None:
    for v in range(len(capacity)):
        if capacity[v] == 0:
            continue
        zone = zone_of[end_node[v]]
        if heading[v] != end_node[v] or empty_min[v] <= HORIZONS_MIN[0]:
            counts[zone, BALANCE] += 1
            counts[zone, MOVING] -= 1
            counts[zone_of[heading[v]], MOVING] += 1
        elif empty_min[v] <= HORIZONS_MIN[3]:
            counts[zone, SOON + (empty_min[v] > HORIZONS_MIN[1]) + (empty_min[v] > HORIZONS_MIN[2])] += 1
    for order in range(len(origin)):
        counts[zone_of[origin[order]], BALANCE] -= 1
        counts[zone_of[origin[order]], OVERDUE] += is_overdue[order]
