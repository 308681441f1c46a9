"""The benchmark's forms of `myopic` and `time_priced`."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from zoo.arrays import Floats
from zoo.city import City
from zoo.sim.fleet.approaches import sum_in_reach
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.pooling import Assignment, PoolingPolicy

NEAR_MIN = 1.5  # demand within this drive counts as near
SHORT_TAU_MIN = 3.0


class MostRequests(PoolingPolicy):
    """Serves as many requests as each round allows, and breaks ties at random."""

    def score(self, observation: FleetObservation, rng: np.random.Generator) -> Floats:
        return 1 + rng.random(len(observation.pairs)) / (len(observation.orders) + 1)

    def act(self, observation: FleetObservation, rng: np.random.Generator) -> Assignment:
        chosen = super().act(observation, rng)
        return Assignment(chosen.vehicle, chosen.order, np.ones(len(chosen)))  # the draws say nothing of a match


@dataclass(frozen=True)
class Prices:
    route: float  # of a minute added to the route
    rider: float  # of a minute added to the riders' summed time
    place: float  # for each unit by which the log of the demand near the route's end rises
    full_load: float  # requests a minute for each vehicle; the prices shrink in proportion when there are fewer


# For pick-up limits below and above `SHORT_TAU_MIN`, from `benchmarks/tune_route_priced.py`.
TUNED = Prices(0.1, 0.0, 0.28, 0.5), Prices(0.1, 0.015, 0.12, 0.4)


class RoutePriced(PoolingPolicy):
    """A request is worth 1, less a price on the time that it takes, plus a bonus for ending near demand."""

    def __init__(self, prices: Prices | None = None) -> None:
        self.prices = prices

    def score(self, observation: FleetObservation, rng: np.random.Generator) -> Floats:
        pairs, schedule, hour = observation.pairs, observation.schedule, observation.hour
        prices = self.prices or TUNED[observation.terms.max_pickup_min > SHORT_TAU_MIN]
        log_near, per_minute = usual_demand(observation.city)
        stops = schedule.stops[pairs.vehicle]
        old_end, is_last = schedule.node[pairs.vehicle, stops], observation.places(pairs)[1] == stops
        rise = is_last * (log_near[hour, observation.orders.destination[pairs.order]] - log_near[hour, old_end])
        load = min(per_minute[hour] / len(observation.vehicles) / prices.full_load, 1)
        return 1 + load * (prices.place * rise - prices.route * pairs.busy_min - prices.rider * pairs.added_min)


@lru_cache(maxsize=4)
def usual_demand(city: City) -> tuple[Floats, Floats]:
    """[24, nodes] the log of the requests near each node, and [24] those of the whole city in a minute."""
    rate = city.demand.origin_rate.reshape(24, -1, len(city.grid)).sum(axis=1) / 60
    near = sum_in_reach(city.travel, NEAR_MIN, rate)
    return np.log(near + 0.1 * near.mean(axis=1, keepdims=True) + 1e-9), rate.sum(axis=1)
