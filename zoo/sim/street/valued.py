"""Matching on what a vehicle is worth with an order and without it, wherever those values come from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.scales import usual_ride

# While more than this share of the fleet would stand idle, no order is declined, whatever the values say.
SPARE_SHARE = 0.3


class OrderValues(NamedTuple):
    worth: Floats  # [orders] the ride's profit and the vehicle's value after it, if the pick-up took no time
    per_min: Floats  # [orders] what each minute until the pick-up takes off that


@dataclass(frozen=True)
class Charges:
    """Terms of a pair's weight beside its values, each in minutes of the city's mean fare."""

    pickup: float = 0.0  # for each minute until the pick-up: a nearer vehicle may soon come free
    wait: float = 0.0  # for each minute that the rider will have waited by then
    bonus: float = 0.0  # for serving an order, which offsets the two

    def gains(
        self, seen: StreetObservation, values: OrderValues, order: Ints, pickup_min: Floats, approach_km: Floats
    ) -> Floats:
        """What taking an order is worth, before the vehicle's value without it. The last three arguments broadcast."""
        unit = usual_ride(seen.city).fare_per_min
        worth = values.worth + unit * (self.bonus - self.wait * seen.orders.age_min)
        per_min = values.per_min + unit * (self.pickup + self.wait)
        return worth[order] - per_min[order] * pickup_min - seen.terms.approach_km_cost * approach_km

    def weights(self, seen: StreetObservation, values: OrderValues, without: Floats) -> Floats:
        """[pairs] for the matching. `without` is [pairs] the value of the pair's vehicle if it gets no order."""
        pairs = seen.pairs
        km = seen.approach_km(pairs.vehicle, pairs.order)
        weights = self.gains(seen, values, pairs.order, pairs.pickup_min, km) - without
        if seen.scenario.cancellation:
            weights *= 1 - seen.scenario.cancel_probability(km)
        spare = np.count_nonzero(seen.plan.available) - len(seen.orders)
        if spare > SPARE_SHARE * np.count_nonzero(seen.vehicles.capacity):
            nearness = seen.terms.max_pickup_min + 1 - pairs.pickup_min
            weights = np.maximum(weights, 1e-3 * usual_ride(seen.city).fare_per_min * nearness)
        return weights


def ride_profit(seen: StreetObservation) -> Floats:
    """[orders] the fare less the cost of the ride's own km."""
    return seen.orders.price - seen.terms.approach_km_cost * seen.order_km
