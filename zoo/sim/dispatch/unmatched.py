"""Why each order that was left waiting got no vehicle."""

import numpy as np

from zoo.arrays import Ints
from zoo.sim.dispatch.decision import Matches
from zoo.sim.dispatch.nearest import NONE
from zoo.sim.dispatch.observation import EXCLUDED, OFF_SHIFT, ServiceObservation
from zoo.sim.fleet.insertion import ALLOWED, DETOUR, NO_SEATS, TOO_FAR, UNAVAILABLE

# From the first hurdle to the last. An order's reason is the one that stopped the vehicle which got furthest.
REASONS = (
    "eta lists no vehicle for it",
    "no vehicle is free",
    "no free vehicle has enough seats",
    "no vehicle is in reach",
    "its vehicles are excluded",
    "it would delay other riders too much",
    "it would outlast the shift",
    "its vehicles went to other orders",
    "the policy declined it",
)
UNLISTED, BUSY, SMALL, FAR, BARRED, DELAYING, OUTLASTING, OUTBID, DECLINED = range(len(REASONS))
HURDLES = {UNAVAILABLE: BUSY, NO_SEATS: SMALL, TOO_FAR: FAR, DETOUR: DELAYING, ALLOWED: OUTBID}
HURDLES |= {EXCLUDED: BARRED, OFF_SHIFT: OUTLASTING}
HURDLE_OF_VERDICT = np.array([HURDLES[verdict] for verdict in sorted(HURDLES)])


def unmatched(seen: ServiceObservation, matches: Matches) -> tuple[Ints, list[str]]:
    """Their positions among the orders, and their reasons."""
    if len(matches.order) == len(seen.orders):
        return matches.order[:0], []
    is_left, is_free = np.ones(len(seen.orders), np.bool_), np.ones(len(seen.vehicles), np.bool_)
    is_left[matches.order] = is_free[matches.vehicle] = False
    pairs, hurdle = seen.pairs, np.full(len(seen.orders), UNLISTED)
    own = np.flatnonzero(is_left.take(pairs.order))
    order = pairs.order.take(own)
    hurdle[order] = OUTBID
    hurdle[order[is_free.take(pairs.vehicle.take(own))]] = DECLINED
    if len(without_pair := np.flatnonzero(is_left & (hurdle == UNLISTED))):
        _try_again(seen, without_pair, hurdle)
    left = np.flatnonzero(is_left)
    return left, [REASONS[each] for each in hurdle[left].tolist()]


def _try_again(seen: ServiceObservation, orders: Ints, hurdle: Ints) -> None:
    """Fill in the `hurdle` of these orders, from the pairs that `eta` lists or else from their nearest vehicles."""
    if (given := seen.pickup_times) is not None:
        is_own = np.isin(given.order, orders)
        vehicle, order = given.vehicle[is_own], given.order[is_own]
    else:
        fits = seen.present.orders.seats[orders] <= seen.room.max()
        hurdle[orders] = np.where(fits, FAR, SMALL if seen.openings.available.any() else BUSY)
        if seen.terms.max_detour_min == np.inf and not seen.present.is_restricted:
            return
        near = seen.nearest_with_room(orders)
        vehicle, order = near[near != NONE], (near != NONE).nonzero()[0]
    np.maximum.at(hurdle, order, HURDLE_OF_VERDICT[seen.verdicts(vehicle, order)])
