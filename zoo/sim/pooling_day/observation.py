"""One round of matching in one minute of the benchmark."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.sim.fleet.pooled import PooledObservation
from zoo.sim.fleet.routes import Roads, roads_of
from zoo.sim.pooling_day.rules import PoolingDayRules


@dataclass(frozen=True, eq=False)
class PoolingDayObservation(PooledObservation):
    """Every pair's `reward` is 1. After a minute's first round, `orders` are those that are left."""

    scenario: PoolingDayRules
    minute: float = field(kw_only=True)  # since midnight

    @cached_property
    def roads(self) -> Roads:
        return static_roads(self.city)

    @cached_property
    def order_direct_min(self) -> Floats:
        return static_direct_min(self.city, self.orders.origin, self.orders.destination)

    def is_due(self, every_min: float) -> bool:
        """True in one minute of each stretch of this length. The report's value map samples the day by it."""
        return self.minute % every_min < 1

    def _fares(self) -> Floats:
        return np.ones(len(self.orders))


@lru_cache(maxsize=4)
def static_roads(city: City) -> Roads:
    """Those of the hour whose traffic is the day's median, so that no promise is broken when the hour changes."""
    return roads_of(city.travel, int(np.argsort(city.travel.hour_factor, kind="stable")[12]))


def static_direct_min(city: City, origin: Ints, destination: Ints) -> Floats:
    """[trips] on those roads, boarding included."""
    roads = static_roads(city)
    return roads.boarding_min + roads.factor * roads.drive_min[origin, destination]
