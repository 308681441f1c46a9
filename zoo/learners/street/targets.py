"""What one more vehicle would have added at a logged moment: its best action, at the prices of the best matching.

An average vehicle's earnings would also count the orders that another vehicle would have served in its place.
"""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.features.street import StreetStates
from zoo.learners.pooling.prices import order_prices
from zoo.learners.street.policy import NOT_OFFERED, WAIT_MIN, ValuePolicy
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.valued import USUAL_PICKUP_MIN, Charges, Values, advantages

# A vehicle that comes free during a step has about this long to go when it is matched.
FREE_IN_MIN = 0.4
# Nearer the lowest dual prices than the highest, as a tuple's vehicle is usually among those that the moment holds.
PRICE_HEIGHT = 0.25


class BestActions(NamedTuple):
    """For each of some vehicles, `q = known + discount * value(next_node, ahead_min)`, in money."""

    q: Floats  # [vehicles]
    discount: Floats  # [vehicles]
    next_node: Ints  # [vehicles]
    ahead_min: Floats  # [vehicles]

    def improve(self, rows: Ints, other: "BestActions") -> None:
        """Take the [rows] `other` actions where they are better."""
        is_better = other.q > self.q[rows]
        for column, alternative in zip(self, other, strict=True):
            column[rows[is_better]] = alternative[is_better]


def best_actions(
    policy: ValuePolicy,
    states: StreetStates,
    observations: dict[int, StreetObservation],
    moment: Ints,
    node: Ints,
    may_move: Bools,
    is_priced: bool,
    served_anyway: float,
    rng: np.random.Generator,
) -> BestActions:
    """The max over a'_sim of equation 10, for vehicles at these ascending moments and these nodes.

    `observations` has the moments at which orders waited. `StreetQConfig` explains the two settings.
    """
    gamma, wait_min = policy.gamma_in(states.city), np.full(len(node), WAIT_MIN)
    waiting = gamma**WAIT_MIN * policy.value_after(states, moment, node, wait_min).astype(np.float64)
    best = BestActions(waiting, gamma**wait_min, node.copy(), wait_min)

    all_values = (
        policy.values(states, np.array(list(observations)), list(observations.values())) if observations else []
    )
    for (now, observation), values in zip(observations.items(), all_values, strict=True):
        rows = np.arange(*moment.searchsorted([now, now + 1]))
        values = policy.filtered(states, now, observation, values, rng)
        # What an order would fetch from a later vehicle is no gain of this one.
        values = Charges(patience=served_anyway).applied(observation, values)
        q, order = _best_orders(observation, values, node[rows], is_priced)
        ride_min, destination = observation.order_direct_min[order], observation.orders.destination[order]
        best.improve(rows, BestActions(q, gamma**ride_min, destination, ride_min + USUAL_PICKUP_MIN))

    if len(rows := may_move.nonzero()[0]):
        offer = policy.moves_on_offer(states, moment[rows], node[rows], rng)
        target, minutes, q = (column[np.arange(len(rows)), offer.q.argmax(axis=1)] for column in offer)
        best.improve(rows, BestActions(q, gamma**minutes, target, minutes))
    return best


def _best_orders(observation: StreetObservation, values: Values, nodes: Ints, is_priced: bool) -> tuple[Floats, Ints]:
    """[nodes] the Q of the best order in reach, less what the rest of the fleet loses without it; and that order."""
    origin, worth, roads, terms = observation.orders.origin, values.worth, observation.roads, observation.terms
    if is_priced and len(pairs := observation.pairs):
        weights = advantages(observation, values)
        useful = np.flatnonzero(weights > 0)
        pairs, weights = pairs.select(useful), weights[useful]
        best = pairs.match(weights)
        worth = worth - order_prices(pairs.vehicle, pairs.order, weights, best, pairs.shape, PRICE_HEIGHT)
    ranked = np.lexsort((worth - USUAL_PICKUP_MIN * values.per_min, origin))
    order = ranked[np.diff(origin[ranked], append=-1) != 0]  # the best of each origin
    drive_min, km = (table[np.ix_(nodes, origin[order])] for table in (roads.drive_min, roads.km))
    pickup_min = np.maximum(np.float32(observation.approach_factor) * drive_min, terms.least_approach_min)
    pickup_min += FREE_IN_MIN + terms.fixed_approach_min
    q = worth[order].astype(np.float32) - values.per_min[order].astype(np.float32) * pickup_min
    q -= terms.approach_km_cost * km
    q[pickup_min > terms.max_pickup_min] = NOT_OFFERED
    return q.max(axis=1), order[q.argmax(axis=1)]
