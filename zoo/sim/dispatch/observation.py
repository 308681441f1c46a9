"""The caller's present as an observation of the vehicle engine, with what a service has and a simulator lacks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.dispatch.nearest import CHOICES, NONE, find_nearest, with_nearest
from zoo.sim.dispatch.places import ROAD_KM, minutes_beyond
from zoo.sim.dispatch.present import Present
from zoo.sim.fleet.insertion import ALLOWED, DETOUR, NO_SEATS, TOO_FAR, UNAVAILABLE, Requests
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.records import Riders
from zoo.sim.jit import kernel
from zoo.sim.matching import best_in_groups

EXCLUDED, OFF_SHIFT = DETOUR + 1, DETOUR + 2  # verdicts beside the engine's own
FLOAT32_MIN = 2e-5  # by so much a time in the table of pairs may be off
NEAREST_ALLOWED, PAIRS_AT_ONCE = 8, 1_000_000


@dataclass(frozen=True, eq=False)
class ServiceObservation(FleetObservation):
    """It comes before a task's own class, and adds large parties, shifts that end, and rides that the city cannot time.

    To a policy, a trip that leaves the city ends at the city's edge, after all its minutes and km.
    """

    present: Present = field(kw_only=True)

    @cached_property
    def extra_min(self) -> Floats:
        """[orders] by how much each ride outlasts the city's time between its nodes."""
        orders, roads = self.present.orders, self.roads
        city_min = roads.boarding_min + roads.factor * roads.drive_min[orders.origin, orders.destination].astype(float)
        beyond_min = minutes_beyond(self.city, self.hour, orders.beyond_km)
        return np.where(np.isnan(orders.trip_min), beyond_min, orders.trip_min - city_min)

    @cached_property
    def order_km(self) -> Floats:
        km = super().order_km
        return km + (ROAD_KM * self.present.orders.beyond_km).astype(km.dtype) if self.present.goes_beyond else km

    @cached_property
    def order_direct_min(self) -> Floats:
        minutes = super().order_direct_min
        return (minutes + self.extra_min).astype(minutes.dtype) if self.present.has_own_trips else minutes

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
        pairs = with_nearest(vehicle, order, self.nearest_with_room(orders, is_taker))
        return self._past_restrictions(*pairs, is_taker)

    def verdicts(self, vehicle: Ints, order: Ints) -> Ints:
        """[pairs] `ALLOWED`, or the limit that each breaks."""
        vehicle, order = self._positions(vehicle, order)
        verdict = self._insert(vehicle, order)[1]
        if self.excluded is not None:  # such a pair seems infinitely far
            is_excluded = np.isinf(self.pickup_min(vehicle, order)) & (verdict == TOO_FAR)
            verdict[is_excluded & (self._pickup_min(vehicle, order) <= self.terms.max_pickup_min)] = EXCLUDED
        return verdict

    @cached_property
    def requests(self) -> Requests:
        requests = super().requests
        return requests._replace(extra_min=self.extra_min) if self.present.has_own_trips else requests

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
        if len(searched := self._searched_by_coordinates()):
            vehicle, order = with_nearest(vehicle, order, self.nearest_with_room(searched))
        return self._past_restrictions(vehicle, order, self.openings.available)

    def _insert(self, vehicle: Ints, order: Ints) -> tuple[Any, Ints]:
        columns, verdict = super()._insert(vehicle, order)
        orders = self.present.orders
        if self._some_are_too_small:
            is_small = (orders.seats.take(order) > self.room.take(vehicle)) & (verdict != UNAVAILABLE)
            columns = _kept(columns, ~is_small[verdict == ALLOWED])
            verdict[is_small] = NO_SEATS
        if self.present.goes_beyond:
            columns = _passing(columns, self._rides_alone_beyond(columns), verdict, DETOUR)
        if self.present.has_shifts:
            columns = _passing(columns, self._ends_within_shift(columns), verdict, OFF_SHIFT)
        return columns, verdict

    def _rides_alone_beyond(self, columns: Any) -> Bools:
        """[pairs] false where another rider would be taken out of the city too."""
        orders, riders = self.present.orders, self.plan.riders[columns.vehicle]
        boards_alone = ~orders.starts_beyond[columns.order] | (self.openings.passed[columns.vehicle] == riders)
        return (orders.beyond_km[columns.order] == 0) | ((columns.slot == riders) & boards_alone)

    def _ends_within_shift(self, columns: Any) -> Bools:
        """[pairs] whether the vehicle would make its last drop-off by then."""
        vehicle = columns.vehicle
        if self.fetches_several:
            empty_min = self.schedule.leave_min[vehicle, self.schedule.stops[vehicle]]
        else:
            empty_min = self.plan.empty_min[vehicle]
        end_min = empty_min + columns.busy_min
        if self.pickup_times is None:  # the answer gives no pick-up less than this
            end_min += np.maximum(self.terms.least_approach_min - columns.pickup_min, 0)
        return end_min <= self.present.vehicles.shift_min[vehicle] + FLOAT32_MIN

    def _limit_in_words(self, verdict: int) -> str:
        return "the ride would outlast the shift" if verdict == OFF_SHIFT else super()._limit_in_words(verdict)

    def _past_restrictions(self, vehicle: Ints, order: Ints, is_taker: Bools) -> tuple[Ints, Ints]:
        """These [pairs] and, for an order most of whose pairs `exclude` or `shift_end` rules out, the nearest of all
        the [vehicles] takers that may have it."""
        if not self.present.is_restricted:
            return vehicle, order
        verdict, count = self.verdicts(vehicle, order), len(self.orders)
        ruled_out = np.bincount(order, (verdict == EXCLUDED) | (verdict == OFF_SHIFT), count)
        stuck = np.flatnonzero(ruled_out > np.bincount(order, verdict == ALLOWED, count))
        if not len(stuck):
            return vehicle, order
        takers, size = is_taker.nonzero()[0], np.int64(len(self.vehicles))
        shift_min, keys = self.present.vehicles.shift_min[takers], [order * size + vehicle]
        for own in np.array_split(stuck, 1 + len(stuck) * len(takers) // PAIRS_AT_ONCE):
            row, column = (self.order_direct_min[own, None] <= shift_min + FLOAT32_MIN).nonzero()
            allowed, _ = self._insert(takers[column].astype(np.int32), own[row].astype(np.int32))
            is_near = best_in_groups(allowed.order, count, -allowed.pickup_min, NEAREST_ALLOWED)
            keys.append(allowed.order[is_near] * size + allowed.vehicle[is_near])
        order, vehicle = np.divmod(np.unique(np.concatenate(keys)), size)
        return vehicle.astype(np.int32), order.astype(np.int32)


def _passing(columns: Any, passes: Bools, verdict: Ints, limit: int) -> Any:
    """The allowed [pairs] that pass one more test. The [tried] `verdict` of the others becomes `limit`."""
    verdict[np.flatnonzero(verdict == ALLOWED)[~passes]] = limit
    return _kept(columns, passes)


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
