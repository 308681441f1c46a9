"""The benchmark's rebalancing: idle vehicles are spread evenly over targets, at the least total travel time."""

import numpy as np

from zoo.arrays import Floats, Ints, offsets_of
from zoo.sim.jit import kernel

TICKS_PER_MIN = 600  # the total is the least to within about a tick for each vehicle
LONGEST_TICKS = 2**16
INDEX_BITS = 11  # a target's index rides in the low bits of its cost, so that one minimum finds both
STEP_RATIO = 6


def spread(drive_min: Floats, node: Ints, targets: Ints) -> Ints:
    """[vehicles] where each should go from its `node`. If the numbers do not divide, early `targets` get more."""
    places, shares = np.unique(np.resize(targets, len(node)), return_counts=True)
    return places[_auction(_costs(drive_min, node, places), offsets_of(shares))]


@kernel
def _costs(drive_min: Floats, node: Ints, places: Ints) -> Ints:  # [vehicles, places]
    cost = np.empty((len(node), len(places)), np.int32)
    for v in range(len(node)):
        row = drive_min[node[v]]
        for place in range(len(places)):
            ticks = min(row[np.uint32(places[place])] * np.float32(TICKS_PER_MIN), np.float32(LONGEST_TICKS))
            cost[v, place] = np.int32(ticks + np.float32(0.5)) << INDEX_BITS | place
    return cost


@kernel
def _auction(cost: Ints, first_seat: Ints) -> Ints:
    """[vehicles] the place of each, where place p has the seats from `first_seat[p]` to the next one's.

    Bertsekas's auction with shrinking steps. Its time grows with vehicles times places, where an exact assignment's
    grows with the cube of the vehicles.
    """
    vehicles, places = cost.shape
    place_of, price = np.zeros(vehicles, np.int64), np.zeros(places, np.int32)  # of a place's cheapest seat
    holder, paid = np.empty(vehicles, np.int64), np.empty(vehicles, np.int32)
    step = TICKS_PER_MIN * STEP_RATIO
    while places > 1 and step > 1:
        step = max(step // STEP_RATIO, 1)
        price -= price.min()
        for place in range(places):
            paid[first_seat[place] : first_seat[place + 1]] = price[place]
        holder[:] = -1
        for bidder in range(vehicles):
            while bidder >= 0:
                best, lead = _best_and_lead(cost[bidder], price)
                place = best & (1 << INDEX_BITS) - 1
                seats = paid[first_seat[place] : first_seat[place + 1]]
                seat = first_seat[place] + seats.argmin()
                paid[seat] += (lead >> INDEX_BITS) + step << INDEX_BITS
                place_of[bidder], price[place] = place, seats.min()
                bidder, holder[seat] = holder[seat], bidder
    return place_of


@kernel
def _best_and_lead(cost: Ints, price: Ints) -> tuple[int, int]:
    """The least `cost + price`, and how far the next lies above it. Two plain minima, which vectorise."""
    best, lead = np.int32(2**31 - 1), np.uint32(2**32 - 1)
    for place in range(len(cost)):
        best = min(best, np.int32(cost[place] + price[place]))
    for place in range(len(cost)):
        lead = min(lead, np.uint32(cost[place] + price[place] - best - 1))  # the best itself wraps round to the top
    return int(best), int(lead) + 1
