"""The benchmark's rebalancing: idle vehicles are spread evenly over targets, at the least total travel time."""

import numpy as np

from zoo.arrays import Floats, Ints, offsets_of
from zoo.sim.jit import kernel, subroutine

TICKS_PER_MIN = 600  # the total is the least to within about a tick for each vehicle
LONGEST_TICKS = 2**16
INDEX_BITS = 11  # a target's index rides in the low bits of its cost, so that one minimum finds both
STEP_RATIO = 6


def spread(drive_min: Floats, node: Ints, targets: Ints) -> Ints:
    """[vehicles] where each should go from its `node`. If the numbers do not divide, early `targets` get more."""
    places, shares = np.unique(np.resize(targets, len(node)), return_counts=True)
    cost = np.empty((len(node), len(places)), np.int32)
    _fill_costs(drive_min, node, places, cost)
    return places[_auction(cost, offsets_of(shares))]


@kernel
def _fill_costs(drive_min: Floats, node: Ints, places: Ints, cost: Ints) -> None:
    for v in range(len(node)):
        row = drive_min[node[v]]
        for place in range(len(places)):
            ticks = min(row[np.uint32(places[place])] * np.float32(TICKS_PER_MIN), np.float32(LONGEST_TICKS))
            cost[v, place] = np.int32(ticks + np.float32(0.5)) << INDEX_BITS | place


def _auction(cost: Ints, first_seat: Ints) -> Ints:
    """[vehicles] the place of each, where place p has the seats from `first_seat[p]` to the next one's.

    Bertsekas's auction with shrinking steps. Its time grows with vehicles times places, where an exact assignment's
    grows with the cube of the vehicles.
    """
    (vehicles, places), seats = cost.shape, np.diff(first_seat)
    place_of, price = np.zeros(vehicles, np.int64), np.zeros(places, np.int32)  # of a place's cheapest seat
    step = TICKS_PER_MIN * STEP_RATIO
    while places > 1 and step > 1:
        step = max(step // STEP_RATIO, 1)
        price -= price.min()
        _bid(cost, first_seat, step, price, price.repeat(seats), np.full(vehicles, -1), place_of)
    return place_of


@kernel
def _bid(cost: Ints, first_seat: Ints, step: int, price: Ints, paid: Ints, holder: Ints, place_of: Ints) -> None:
    """One round, until every vehicle holds a seat. `paid` and `holder` are [seats]."""
    for bidder in range(len(cost)):
        while bidder >= 0:
            best, lead = _best_and_lead(cost[bidder], price)
            place = best & (1 << INDEX_BITS) - 1
            seat = _cheapest(paid, first_seat[place], first_seat[place + 1])
            paid[seat] += (lead >> INDEX_BITS) + step << INDEX_BITS
            place_of[bidder], price[place] = place, paid[_cheapest(paid, first_seat[place], first_seat[place + 1])]
            bidder, holder[seat] = holder[seat], bidder


@subroutine
def _cheapest(paid: Ints, start: int, end: int) -> int:
    cheapest, least = start, paid[start]
    for seat in range(start + 1, end):
        if paid[seat] < least:
            cheapest, least = seat, paid[seat]
    return cheapest


@subroutine
def _best_and_lead(cost: Ints, price: Ints) -> tuple[int, int]:
    """The least `cost + price`, and how far the next lies above it. Two plain minima, which vectorise."""
    best, lead = np.int32(2**31 - 1), np.uint32(2**32 - 1)
    for place in range(len(cost)):
        best = min(best, np.int32(cost[place] + price[place]))
    for place in range(len(cost)):
        lead = min(lead, np.uint32(cost[place] + price[place] - best - 1))  # the best itself wraps round to the top
    return int(best), int(lead) + 1
