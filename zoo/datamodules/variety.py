"""The range of fleets that a pooling model trains on, so that one set of weights learns when vehicles are scarce."""

from dataclasses import dataclass, replace

import numpy as np

from zoo.city import DAY_MIN
from zoo.errors import ZooError
from zoo.sim.pooling.rules import MAX_CAPACITY
from zoo.sim.pooling.scenario import MAX_VEHICLES, SIZING_MINUTES, PoolingScenario
from zoo.sim.pooling.simulator import MAX_WAITING_ORDERS


@dataclass(frozen=True)
class Variety:
    """Each episode draws one of `minutes`. A `share` of them also draw a fleet, a load and one of `seats`.

    `fleet` and `load` are the least and the most, as multiples of the scenario's vehicles and of its orders for each.
    A load is reached by thinning the day's orders, so it is never more than that hour holds.
    """

    share: float
    fleet: list[float]
    load: list[float]
    seats: list[int]
    minutes: list[int]

    def __post_init__(self) -> None:
        if not all(len(ends) == 2 and 0 < ends[0] <= ends[1] for ends in (self.fleet, self.load)):
            raise ZooError("datamodule.variety.fleet and .load are each two positive numbers, the least and the most.")
        if not 0 <= self.share <= 1:
            raise ZooError("datamodule.variety.share must lie from 0 to 1.")
        for name, listed, least, most in (
            ("seats", self.seats, 1, MAX_CAPACITY),
            ("minutes", self.minutes, 2, DAY_MIN),
        ):
            if not listed or not all(least <= number <= most for number in listed):
                raise ZooError(f"datamodule.variety.{name} must list numbers from {least} to {most}.")

    def draw(self, usual: PoolingScenario, rng: np.random.Generator) -> tuple[PoolingScenario, int]:
        """A scenario like the resolved `usual`, and the minutes to play it for."""
        minutes = int(rng.choice(self.minutes))
        if rng.random() >= self.share:
            return usual, minutes
        assert usual.vehicles is not None
        fleet, load = (float(np.exp(rng.uniform(*np.log(ends)))) for ends in (self.fleet, self.load))
        vehicles = min(max(round(fleet * usual.vehicles), 1), MAX_VEHICLES)
        rate = min(load * vehicles * usual.orders_per_vehicle / SIZING_MINUTES, MAX_WAITING_ORDERS)
        return replace(usual, vehicles=vehicles, orders_per_minute=rate, capacity=int(rng.choice(self.seats))), minutes
