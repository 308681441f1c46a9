"""A city's nodes in hexagons about a kilometre wide, between which idle vehicles are moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.demand import SLOT_MIN
from zoo.city.derived import derived
from zoo.city.grid import Grid

RESOLUTION = 8
MOST_ZONES = 400  # a city with more takes larger hexagons


@dataclass(frozen=True, eq=False)
class Zones:
    city: City
    grid: Grid
    of_node: Ints  # [nodes] zone

    def __len__(self) -> int:
        return len(self.grid)

    @cached_property
    def hub(self) -> Ints:
        """[zones] the node from which the zone's orders are reached soonest."""
        weight = self.city.demand.origin_rate.sum(axis=0, dtype=np.float64) + 1e-9
        members = (np.flatnonzero(self.of_node == zone) for zone in range(len(self)))
        drive_min = self.city.travel.drive_min
        return np.array([own[(drive_min[np.ix_(own, own)] @ weight[own]).argmin()] for own in members], np.int32)

    @cached_property
    def drive_min(self) -> Floats:  # [zones, zones] between hubs, before the hour's factor
        return self.city.travel.drive_min[np.ix_(self.hub, self.hub)]

    @cached_property
    def km(self) -> Floats:  # [zones, zones] between hubs
        return self.city.travel.km[np.ix_(self.hub, self.hub)]

    @cached_property
    def neighbours(self) -> Ints:
        """[zones, up to 6] the other zones that are reached soonest."""
        return np.argsort(self.drive_min, axis=1, kind="stable")[:, 1:7]

    def count(self, node: Ints) -> Ints:
        """[zones] how many of these nodes lie in each."""
        return np.bincount(self.of_node.take(node), minlength=len(self))

    def expected(self, minute: float, ahead_min: int) -> Floats:
        """[zones] the orders of an average day in the next `ahead_min` minutes."""
        start = int(minute) % DAY_MIN
        return self._orders_before[start + ahead_min] - self._orders_before[start]

    @cached_property
    def _orders_before(self) -> Floats:  # [minutes of two days + 1, zones]
        by_slot = np.stack([np.bincount(self.of_node, rate, len(self)) for rate in self.city.demand.origin_rate])
        by_minute = np.tile(np.repeat(by_slot / SLOT_MIN, SLOT_MIN, axis=0), (2, 1))
        return np.vstack([np.zeros(len(self)), by_minute.cumsum(axis=0)])


@derived
def zones_of(city: City, most: int = MOST_ZONES) -> Zones:
    resolution = min(city.grid.resolution, RESOLUTION)
    while len((coarse := city.grid.coarsen(resolution))[0]) > most:
        resolution -= 1
    return Zones(city, *coarse)
