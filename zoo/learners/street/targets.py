"""What one more vehicle would have added at a logged moment: its best action, at the prices of the best matching.

An average vehicle's earnings would also count the orders that another vehicle would have served in its place.
"""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.learners.pooling.prices import order_prices
from zoo.learners.street.policy import NOT_OFFERED, WAIT_MIN, StreetState, ValuePolicy
from zoo.sim.street.valued import USUAL_PICKUP_MIN, Charges, Values, advantages

# A vehicle that comes free during a step has about this long to go when it is matched.
FREE_IN_MIN = 0.4


class BestActions(NamedTuple):
    """For a vehicle at each of some nodes, `q = known + discount * value(next_node, ahead_min)`, in money."""

    q: Floats  # [nodes]
    discount: Floats  # [nodes]
    next_node: Ints  # [nodes]
    ahead_min: Floats  # [nodes]


def best_actions(
    policy: ValuePolicy, state: StreetState, nodes: Ints, may_move: bool, is_priced: bool, rng: np.random.Generator
) -> BestActions:
    """The max over a'_sim of equation 10. Without `is_priced`, each vehicle chooses as if it were alone."""
    seen, values, gamma, row = state.seen, policy.values(state, nodes), policy.gamma, np.arange(len(nodes))
    wait_min = np.full(len(nodes), WAIT_MIN)
    options = [BestActions(values.waiting[nodes], gamma**wait_min, nodes, wait_min)]
    if len(seen.orders):
        # What an order would fetch from a later vehicle is no gain of this one.
        net = Charges(patience=policy.charges.patience).applied(seen, policy.filtered(state, values, rng))
        q, order = _best_orders(state, net, nodes, is_priced)
        ride_min = seen.order_direct_min[order]
        options.append(BestActions(q, gamma**ride_min, seen.orders.destination[order], ride_min + USUAL_PICKUP_MIN))
    if may_move:
        offer = policy.moves_on_offer(state, nodes, rng)
        target, minutes, q = (column[row, offer.q.argmax(axis=1)] for column in offer)
        options.append(BestActions(q, gamma**minutes, target, minutes))
    best = np.argmax([option.q for option in options], axis=0)
    return BestActions._make(np.stack(columns)[best, row] for columns in zip(*options, strict=True))


def _best_orders(state: StreetState, values: Values, nodes: Ints, is_priced: bool) -> tuple[Floats, Ints]:
    """[nodes] the Q of the best order in reach, less what the rest of the fleet loses without it; and that order."""
    seen, origin, worth = state.seen, state.seen.orders.origin, values.worth
    if is_priced:
        pairs, weights = seen.pairs, advantages(seen, values)
        useful = np.flatnonzero(weights > 0)
        pairs, weights = pairs.select(useful), weights[useful]
        worth = worth - order_prices(pairs.vehicle, pairs.order, weights, pairs.match(weights), pairs.shape)
    ranked = np.lexsort((worth - USUAL_PICKUP_MIN * values.per_min, origin))
    order = ranked[np.diff(origin[ranked], append=-1) != 0]  # the best of each origin
    drive_min, km = (table[nodes][:, origin[order]] for table in (seen.roads.drive_min, seen.roads.km))
    pickup_min = FREE_IN_MIN + np.maximum(np.float32(seen.roads.factor) * drive_min, seen.terms.least_approach_min)
    pickup_min += seen.terms.fixed_approach_min
    q = worth[order].astype(np.float32) - values.per_min[order].astype(np.float32) * pickup_min
    q -= seen.terms.approach_km_cost * km
    q[pickup_min > seen.terms.max_pickup_min] = NOT_OFFERED
    return q.max(axis=1), order[q.argmax(axis=1)]
