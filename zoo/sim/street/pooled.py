"""The street with several seats: any vehicle on shift may take an order, by general insertion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.fleet.insertion import ROUNDING_MIN
from zoo.sim.fleet.pooled import PooledObservation
from zoo.sim.fleet.reach import candidates
from zoo.sim.fleet.records import read_only
from zoo.sim.fleet.schedule import Schedule
from zoo.sim.jit import kernel
from zoo.sim.street.observation import StreetObservation

# A vehicle with riders suits few orders, so more of them are tried.
BUSY_PER_FREE = 3


@dataclass(frozen=True, eq=False)
class PooledStreetObservation(PooledObservation, StreetObservation):
    """A pair's `reward` is the fare less the cost of the km that it adds to the route."""

    unavailable = "the vehicle is off shift, or has no room in its route"

    @cached_property
    def free(self) -> Bools:
        plan = self.plan
        return self.movable | (plan.available & (plan.empty_min <= self.step_min))

    def _candidates(self) -> tuple[Ints, Ints]:
        """The free vehicles and the busy ones are sampled apart, so that neither crowds the other out."""
        node, in_min = np.empty(len(self.vehicles), np.int32), np.empty(len(self.vehicles))
        _first_room(self.schedule, self.roads.boarding_min - ROUNDING_MIN, node, in_min)
        read_only([node, in_min])  # like the openings of a street with one seat, whose kernels then serve
        openings, nearest = self.openings._replace(node=node, in_min=in_min), self.scenario.candidates
        is_in_time = in_min + self.terms.least_approach_min <= self.terms.max_pickup_min + ROUNDING_MIN
        groups = (self.free, nearest), (openings.available & is_in_time & ~self.free, BUSY_PER_FREE * nearest)
        turn = round(60 * self.minute)
        samples = [candidates(self, openings._replace(available=own), count, turn) for own, count in groups]
        vehicle, order = (np.concatenate(both) for both in zip(*samples, strict=True))
        by_order = np.argsort(order.astype(np.min_scalar_type(len(self.orders))), kind="stable")
        return vehicle[by_order], order[by_order]


@kernel
def _first_room(schedule: Schedule, boarding_min: float, node: Ints, in_min: Floats) -> None:
    """[vehicles] the first node of each route with a free seat and time for a rider to board, and when it is left."""
    for v in range(len(node)):
        k = 0
        while k < schedule.stops[v] and (schedule.free_seats[v, k] < 1 or schedule.spare_min[v, k + 1] < boarding_min):
            k += 1
        node[v], in_min[v] = schedule.node[v, k], schedule.leave_min[v, k]
