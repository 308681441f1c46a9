"""The caller's present as an observation of the vehicle engine, with what a service has and a simulator lacks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.dispatch.nearest import CHOICES, NONE, find_nearest, with_nearest
from zoo.sim.dispatch.places import ROAD_KM, minutes_beyond
from zoo.sim.dispatch.present import Present
from zoo.sim.fleet.insertion import ALLOWED, DETOUR, NO_SEATS, UNAVAILABLE
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.records import Riders
from zoo.sim.jit import kernel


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
        km = super().order_km
        return km + (ROAD_KM * self.present.orders.beyond_km).astype(km.dtype) if self.present.goes_beyond else km

    @cached_property
    def order_direct_min(self) -> Floats:
        minutes = super().order_direct_min
        return minutes + self.beyond_min.astype(minutes.dtype) if self.present.goes_beyond else minutes

    @cached_property
    def room(self) -> Ints:
        """[vehicles] the largest party that each could take; 0 if it is not available."""
        openings, taken = self.openings, self.vehicles.capacity - self.openings.free_seats
        return np.where(openings.available, np.maximum(self.present.vehicles.capacity - taken, 0), 0)

    @property
    def opening_xy(self) -> Floats:  # [vehicles, 2] from where each would drive to a pick-up
        return self.present.vehicles.xy_km

    def nearest_with_room(self, order: Ints, is_taker: Bools | np.bool_ = np.True_) -> Ints:
        """[orders, CHOICES] for these orders, the nearest of the [vehicles] takers that have room for their parties."""
        orders, near = self.present.orders, np.full((len(self.orders), CHOICES), NONE, np.int32)
        if not self._some_are_too_small:
            groups = [(self.openings.available, order)]
        else:
            groups = [(self.room >= seats, order[orders.seats[order] == seats]) for seats in set(orders.seats[order])]
        for has_room, own in groups:
            if len(takers := (has_room & is_taker).nonzero()[0]):
                find_nearest(self.opening_xy, takers, orders.origin_xy, own, near)
        return near

    def with_nearest_of(self, is_taker: Bools, orders: Ints, vehicle: Ints, order: Ints) -> tuple[Ints, Ints]:
        return with_nearest(vehicle, order, self.nearest_with_room(orders, is_taker))

    def verdicts(self, vehicle: Ints, order: Ints) -> Ints:
        """[pairs] `ALLOWED`, or the limit that each breaks."""
        return self._insert(*self._positions(vehicle, order))[1]

    def _searched_by_coordinates(self) -> Ints:
        """The orders that a sample of the vehicles could fail: those for which some are too small."""
        is_needed = len(self.vehicles) > self.scenario.prune_above and self._some_are_too_small
        return np.flatnonzero(is_needed & (self.present.orders.seats > 1))

    @cached_property
    def _some_are_too_small(self) -> bool:
        """Whether any available vehicle is, for any party."""
        largest = self.present.orders.seats.max(initial=0)
        return bool(largest > 1 and (self.room[self.openings.available] < largest).any())

    def _candidates(self) -> tuple[Ints, Ints]:
        vehicle, order = super()._candidates()  # type: ignore[safe-super]
        if not len(searched := self._searched_by_coordinates()):
            return vehicle, order
        return with_nearest(vehicle, order, self.nearest_with_room(searched))

    def _insert(self, vehicle: Ints, order: Ints) -> tuple[Any, Ints]:
        columns, verdict = super()._insert(vehicle, order)
        orders = self.present.orders
        if self._some_are_too_small:
            is_small = (orders.seats.take(order) > self.room.take(vehicle)) & (verdict != UNAVAILABLE)
            columns = _kept(columns, ~is_small[verdict == ALLOWED])
            verdict[is_small] = NO_SEATS
        if self.present.goes_beyond:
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
    riders, vehicles = present.riders, len(present.vehicles.row)
    slots = max(least_slots, int(np.bincount(riders.vehicle).max(initial=0)))
    whole_slots, minute_slots = np.zeros((3, vehicles, slots), np.int32), np.zeros((2, vehicles, slots))
    columns = seats, riders.origin, riders.destination, riders.assigned_min, riders.aboard_min
    _fill_slots(riders.vehicle, columns, whole_slots, minute_slots)
    return Riders.adopt(whole_slots[0], whole_slots[1], whole_slots[2], minute_slots[0], minute_slots[1])


@kernel
def _fill_slots(vehicle: Ints, columns: tuple[Ints, Ints, Ints, Floats, Floats], whole: Ints, minutes: Floats) -> None:
    """Fill [fields, vehicles, slots] `whole` and `minutes` from [riders] `columns` that lie by `vehicle`."""
    (seats, origin, destination, assigned_min, aboard_min), slot = columns, 0
    for rider in range(len(vehicle)):
        v = np.uint32(vehicle[rider])
        slot = slot + 1 if rider and vehicle[rider] == vehicle[rider - 1] else 0
        whole[0, v, slot], whole[1, v, slot], whole[2, v, slot] = seats[rider], origin[rider], destination[rider]
        minutes[0, v, slot], minutes[1, v, slot] = assigned_min[rider], aboard_min[rider]
