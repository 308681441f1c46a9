"""A hailing rule that sends vehicles where the usual demand will exceed the supply."""

import numpy as np

from zoo.arrays import Floats
from zoo.sim.hailing.observation import LOOKAHEAD, HailingObservation
from zoo.sim.hailing.policy import HailingPolicy, top_n

# From `benchmarks/tune_supply_gap.py`.
FARE_WEIGHT, ROUNDS = 0.2, 8


class SupplyGap(HailingPolicy):
    """Scores `(demand - supply) / (demand + supply + 1)` at the destination, plus a little for the fare per period.

    Both count from the next period to that of the arrival, and `usual_orders` [periods, cells] gives the demand. Each
    round assigns a share of each cell's vehicles, and adds them to the supply where they are going.
    """

    def __init__(self, usual_orders: Floats, fare_weight: float = FARE_WEIGHT, rounds: int = ROUNDS) -> None:
        self.usual_orders, self.fare_weight, self.rounds = usual_orders, fare_weight, rounds

    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        """As an order's last round saw it. The orders that got a vehicle are lifted above all the others."""
        origin, idle, cells = observation.origin, observation.idle, len(observation.idle)
        if not len(origin):
            return np.zeros(0)
        arrival = (np.minimum(observation.periods, LOOKAHEAD) - 1) * cells + observation.destination
        fare = observation.price / observation.periods
        fare_bonus = self.fare_weight * fare / (fare.mean() or 1)
        coming = observation.period + 1 + np.arange(LOOKAHEAD)
        demand = self.usual_orders.take(coming, axis=0, mode="wrap").cumsum(axis=0)  # [LOOKAHEAD, cells]
        vehicles_now, orders_now = observation.period_counts()
        supply = np.maximum(vehicles_now - orders_now, 0) + observation.arriving.cumsum(axis=0)

        # A cell with a vehicle for every order has no choice to make, so its vehicles count from the start.
        is_taken = (np.bincount(origin, minlength=cells) <= idle)[origin]
        scores, sent, waiting = np.zeros(len(origin)), np.flatnonzero(is_taken), np.arange(len(origin))
        for rounds_left in reversed(range(self.rounds)):
            supply += np.bincount(arrival[sent], minlength=supply.size).reshape(supply.shape).cumsum(axis=0)
            gap = (demand - supply) / (demand + supply + 1)
            scores[waiting] = gap.take(arrival[waiting]) + fare_bonus[waiting]
            waiting = waiting[~is_taken[waiting]]
            picked = top_n(scores[waiting], origin[waiting], (idle + rounds_left) // self.rounds)
            sent, waiting = waiting[picked], np.delete(waiting, picked)
            is_taken[sent] = True
        return scores + is_taken * (np.ptp(scores) + 1)
