"""The caller's present as an observation of the vehicle engine, with what a service has and a simulator lacks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.sim.dispatch.nearest import CHOICES, NONE, find_nearest, with_nearest
from zoo.sim.dispatch.places import ROAD_KM, minutes_beyond
from zoo.sim.dispatch.present import Present
from zoo.sim.fleet.insertion import ALLOWED, DETOUR, NO_SEATS, UNAVAILABLE
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.records import Riders


@dataclass(frozen=True, eq=False)
class ServiceObservation(FleetObservation):
    """It comes before a task's own class, and adds parties that need a large vehicle and trips that leave the city.

    To a policy, such a trip ends at the city's edge, after all its minutes and km.
    """

    present: Present = field(kw_only=True)

    @cached_property
    def beyond_min(self) -> Floats:  # [orders]
        return minutes_beyond(self.city, self.hour, self.present.orders.beyond_km)

    @cached_property
    def order_km(self) -> Floats:
        return super().order_km + (ROAD_KM * self.present.orders.beyond_km).astype(np.float32)

    @cached_property
    def order_direct_min(self) -> Floats:
        inside_min = super().order_direct_min
        return inside_min + self.beyond_min.astype(inside_min.dtype)

    @cached_property
    def room(self) -> Ints:
        """[vehicles] the largest party that each could take; 0 if it is not available."""
        openings, taken = self.openings, self.vehicles.capacity - self.openings.free_seats
        return openings.available * np.maximum(self.present.vehicles.capacity - taken, 0)

    @property
    def opening_xy(self) -> Floats:  # [vehicles, 2] from where each would drive to a pick-up
        return self.present.vehicles.xy_km

    def nearest_with_room(self, order: Ints) -> Ints:
        """[orders, CHOICES] for these orders, the nearest vehicles that have room for their parties."""
        orders, near = self.present.orders, np.full((len(self.orders), CHOICES), NONE, np.int32)
        least_seats = np.maximum(orders.seats[order], self._least_room)  # all smaller parties fit the same vehicles
        for seats in set(least_seats.tolist()):
            if len(takers := np.flatnonzero(self.room >= seats)):
                find_nearest(self.opening_xy, takers, orders.origin_xy, order[least_seats == seats], near)
        return near

    def verdicts(self, vehicle: Ints, order: Ints) -> Ints:
        """[pairs] `ALLOWED`, or the limit that each breaks."""
        return self._insert(*self._positions(vehicle, order))[1]

    def _searched_by_coordinates(self) -> Ints:
        """The orders that a sample of the vehicles could fail: those for which some are too small."""
        is_sampled = len(self.vehicles) > self.scenario.prune_above
        return np.flatnonzero(is_sampled & (self.present.orders.seats > self._least_room))

    @cached_property
    def _least_room(self) -> int:
        return int(self.room.min(where=self.openings.available, initial=np.iinfo(np.int32).max))

    def _candidates(self) -> tuple[Ints, Ints]:
        vehicle, order = super()._candidates()  # type: ignore[safe-super]
        if not len(searched := self._searched_by_coordinates()):
            return vehicle, order
        return with_nearest(vehicle, order, self.nearest_with_room(searched))

    def _insert(self, vehicle: Ints, order: Ints) -> tuple[Any, Ints]:
        columns, verdict = super()._insert(vehicle, order)
        orders = self.present.orders
        if orders.seats.max(initial=0) > self._least_room:
            is_small = (orders.seats.take(order) > self.room.take(vehicle)) & (verdict != UNAVAILABLE)
            columns = _kept(columns, ~is_small[verdict == ALLOWED])
            verdict[is_small] = NO_SEATS
        if orders.beyond_km.any():
            is_alone = self._rides_alone_beyond(columns)
            verdict[np.flatnonzero(verdict == ALLOWED)[~is_alone]] = DETOUR
            columns = self._with_minutes_beyond(_kept(columns, is_alone))
        return columns, verdict

    def _rides_alone_beyond(self, columns: Any) -> Bools:
        """[pairs] false where another rider would be taken out of the city too."""
        orders, riders = self.present.orders, self.plan.riders[columns.vehicle]
        boards_alone = ~orders.starts_beyond[columns.order] | (self.openings.passed[columns.vehicle] == riders)
        return (orders.beyond_km[columns.order] == 0) | ((columns.slot == riders) & boards_alone)

    def _with_minutes_beyond(self, columns: Any) -> Any:
        terms, minutes = self.terms, self.beyond_min.astype(np.float32)[columns.order]
        excess = np.clip(columns.added_min + minutes - terms.excess_after_min, 0, minutes)
        reward = columns.reward - terms.added_cost * minutes - terms.excess_cost * excess
        return columns._replace(
            reward=reward, added_min=columns.added_min + minutes, busy_min=columns.busy_min + minutes
        )


def _kept(columns: Any, is_kept: Bools) -> Any:
    return columns._make(column[is_kept] for column in columns)


def riders_in_slots(present: Present, least_slots: int, seats: Ints) -> Riders:
    riders = present.riders._replace(seats=seats)
    count = np.bincount(riders.vehicle, minlength=len(present.vehicles.row))
    shape = len(count), max(least_slots, int(count.max()))
    place = riders.vehicle * shape[1] + np.arange(len(riders.vehicle)) - offsets_of(count)[riders.vehicle]
    slots = {name: np.zeros(shape, dtype=getattr(riders, name).dtype) for name in Riders.__annotations__}
    for name, filled in slots.items():
        filled.reshape(-1)[place] = getattr(riders, name)
    return Riders.adopt(*slots.values())
