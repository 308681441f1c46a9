"""The street's form of `time_priced`, which is tuned for shared rides."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats
from zoo.city import City
from zoo.city.derived import derived
from zoo.rules.planner import minutes_to_orders
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.policy import StreetPolicy
from zoo.sim.street.scales import usual_ride

NEARBY_MIN = 2.0  # the drive over which an order's weight in the demand near a node falls by a factor of e
LEAST_DEMAND = 0.1  # added to that demand, which is 1 at the average order, so that its log stays finite
# A vehicle that has more orders to choose from can ask more for its time, up to this many that wait.
FULL_CHOICE = 500


@dataclass(frozen=True)
class StreetPrices:
    """In minutes of the city's mean fare, or in its mean fares where they say so. They thus suit any currency."""

    route: float  # of a minute added to the route
    delay: float  # of a minute added to any rider's detour, or to another rider's wait
    pickup: float  # of a minute until the pick-up
    remote: float  # of ending a minute farther from the hour's average order
    place: float  # fares, for each unit by which the log of the demand near the route's end rises
    bonus: float  # fares, for serving an order
    urgency: float  # fares more, by the time that the order is about to be lost


# From `benchmarks/tune_shared_rides.py`.
TUNED = StreetPrices(route=0.95, delay=1.0, pickup=0.6, remote=0.3, place=0.15, bonus=0.2, urgency=0.3)


class StreetTimePriced(StreetPolicy):
    """Profit, less a price on the time that an order takes, plus a bonus for ending near demand."""

    knows_one_city = False

    def __init__(self, prices: StreetPrices = TUNED) -> None:
        self.prices = prices

    def score(self, observation: StreetObservation, rng: np.random.Generator) -> Floats:  # type: ignore[override]
        city, pairs, plan, orders = observation.city, observation.pairs, observation.plan, observation.orders
        prices, ride = self.prices, usual_ride(city)
        load = np.count_nonzero(plan.riders) / np.count_nonzero(observation.vehicles.capacity)
        choice = min(np.log1p(len(orders)) / np.log1p(FULL_CHOICE), 1)

        end_worth = prices.place * ride.minutes * log_demand_nearby(city)[observation.hour]
        end_worth -= prices.remote * minutes_to_orders(city)[observation.hour]
        ends_route = pairs.slot == plan.riders[pairs.vehicle]
        rise = ends_route * (end_worth[orders.destination][pairs.order] - end_worth[plan.end_node][pairs.vehicle])
        delay_min = pairs.added_min - pairs.pickup_min - observation.order_direct_min[pairs.order]
        for_fleet = load * (rise - choice * prices.route * pairs.busy_min - prices.delay * delay_min)

        waited = np.minimum(orders.age_min / observation.scenario.max_wait_min, 1)
        bonus = ride.minutes * (prices.bonus + prices.urgency * waited)
        for_rider = bonus[pairs.order] - prices.pickup * pairs.pickup_min
        return pairs.reward + ride.fare_per_min * (for_fleet + for_rider)


@derived
def log_demand_nearby(city: City) -> Floats:
    """[hours, nodes] of the usual orders near each node, as a multiple of those near the hour's average order."""
    rate = city.demand.origin_rate.reshape(24, -1, len(city.grid)).sum(axis=1) + np.float32(1e-9)
    nearby = rate @ np.exp(-city.travel.drive_min.T / np.float32(NEARBY_MIN))
    return np.log(nearby / np.average(nearby, axis=1, weights=rate, keepdims=True) + LEAST_DEMAND)
