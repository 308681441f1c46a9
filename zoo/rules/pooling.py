"""Pooling policies that do not learn."""

import numpy as np

from zoo.arrays import Floats
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.pooling import PoolingPolicy, PoolingScenario
from zoo.sim.pooling.policy import Nearest
from zoo.sim.protocol import Scenario

__all__ = ["Myopic", "Nearest", "RandomPairs", "TimePriced"]

# What a minute of pick-up and a minute of vehicle time cost, from `benchmarks/tune_time_priced.py`.
PRICES = {"short": (0.075, 0.075), "long": (-0.05, 0.15), "rush": (0.075, 0.125)}
LONG_WINDOW_MIN = 60


class RandomPairs(PoolingPolicy):
    """Declines nothing, and is blind to everything else."""

    def score(self, observation: FleetObservation, rng: np.random.Generator) -> Floats:
        return 1 + rng.random(len(observation.pairs))


class Myopic(PoolingPolicy):
    """Earns the most that this step allows."""

    def score(self, observation: FleetObservation, rng: np.random.Generator) -> Floats:
        return observation.pairs.reward


class TimePriced(PoolingPolicy):
    """Scores `reward - pickup_price * pickup_min - busy_price * busy_min`. A price left out is the tuned one."""

    def __init__(self, pickup_price: float | None = None, busy_price: float | None = None) -> None:
        self.pickup_price, self.busy_price = pickup_price, busy_price

    def score(self, observation: FleetObservation, rng: np.random.Generator) -> Floats:
        pairs, tuned = observation.pairs, tuned_prices(observation.scenario)
        pickup_price = tuned[0] if self.pickup_price is None else self.pickup_price
        busy_price = tuned[1] if self.busy_price is None else self.busy_price
        return pairs.reward - pickup_price * pairs.pickup_min - busy_price * pairs.busy_min


def tuned_prices(scenario: Scenario) -> tuple[float, float]:
    """The prices of the most similar benchmark scenario."""
    if not (isinstance(scenario, PoolingScenario) and scenario.thin):
        return PRICES["rush"]
    return PRICES["long" if scenario.minutes > LONG_WINDOW_MIN else "short"]
