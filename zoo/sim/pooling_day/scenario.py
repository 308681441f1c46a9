"""The benchmark's scenarios, and the episodes that they make of a day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from zoo.city import JUNCTIONS, City, Day
from zoo.city.days import training_window
from zoo.sim.pooling_day.rules import PoolingDayRules
from zoo.sim.pooling_day.simulator import PoolingDaySimulator


@dataclass(frozen=True)
class PoolingDayScenario(PoolingDayRules):
    """`configs/scenario/pooling_day.yaml` holds the values and says what each means."""

    task = "pooling_day"
    also_accepts = ("pooling",)
    objective = "reward"
    bundled_city = JUNCTIONS
    rules = ("myopic", "time_priced")

    def resolve(self, city: City) -> Self:
        return self

    def simulators(self, city: City, day: Day, seed: int) -> Iterator[PoolingDaySimulator]:
        yield self.simulator(city, day, seed)

    def simulator(self, city: City, day: Day, seed: int) -> PoolingDaySimulator:
        """As in the benchmark's files, every request of a minute is made at that minute's start."""
        rng = np.random.default_rng([seed, day.number])
        orders = day.select(slice(*np.searchsorted(day.minute, [self.start_minute, self.end_minute])))
        orders = orders.select(orders.origin != orders.destination)
        orders = replace(orders, minute=np.floor(orders.minute))
        return PoolingDaySimulator(city, self, orders, rng.integers(len(city.grid), size=self.vehicles), rng)

    def training_simulator(
        self, city: City, days: Sequence[Day], rng: np.random.Generator, minutes: int | None = None
    ) -> PoolingDaySimulator:
        """A random day, or `minutes` of it that start with a random one of its orders."""
        day, start = training_window(days, rng, minutes)
        scenario = self if minutes is None else replace(self, start_minute=start, minutes=minutes)
        return scenario.simulator(city, day, int(rng.integers(2**31)))
