"""The caller's tables, checked and placed on the city. Each task builds its observation from this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.columns import ID_COLUMNS
from zoo.sim.dispatch.eta import Eta, positions_among, read_eta
from zoo.sim.dispatch.places import ROAD_KM, Places, another_city, minutes_beyond, places_of
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.fleet.records import Excluded, PickupTimes

MAX_SEATS = 100
MOST_RIDERS = 60  # in one route, whose stops the engine counts in a byte
# A rider's times may be this far ahead of `now`, as two machines' clocks can be.
SKEW_MIN = 1.0
NO_TARGET = -1
WORTH_A_MOVE_MIN = 15.0  # of its shift, that a vehicle must have left when it arrives
NO_FIX, OUTSIDE_CITY, TOO_EARLY = "no GPS fix", "outside the city", "requested after now"
LEAVING = "a rider's trip leaves the city"


class Tables(NamedTuple):
    vehicles: CallerTable
    orders: CallerTable
    riders: CallerTable
    eta: CallerTable | None
    stops: CallerTable | None
    exclude: CallerTable | None


class PlacedVehicles(NamedTuple):
    row: Ints  # [vehicles] in the caller's table
    node: Ints  # [vehicles]
    xy_km: Floats  # [vehicles, 2]
    ready_min: Floats  # [vehicles]
    capacity: Ints  # [vehicles] seats
    target: Ints  # [vehicles] the node that it is driving to empty, or `NO_TARGET`
    shift_min: Floats  # [vehicles] until its shift ends; infinite if that is not given


class Waiting(NamedTuple):
    row: Ints  # [orders] in the caller's table
    origin: Ints  # [orders] node
    origin_xy: Floats  # [orders, 2]
    destination: Ints  # [orders] node
    seats: Ints  # [orders]
    price: Floats  # [orders]
    age_min: Floats  # [orders]
    beyond_km: Floats  # [orders] straight km of the trip that lie outside the city
    starts_beyond: Bools  # [orders]
    trip_min: Floats  # [orders] the caller's own time from the pick-up to the drop-off, or NaN


class Assigned(NamedTuple):
    """By vehicle, and then in the caller's order."""

    row: Ints  # [riders] in the caller's table
    vehicle: Ints  # [riders] position in `PlacedVehicles`
    origin: Ints  # [riders] node
    destination: Ints  # [riders] node
    destination_xy: Floats  # [riders, 2]
    seats: Ints  # [riders]
    assigned_min: Floats  # [riders] since the assignment
    aboard_min: Floats  # [riders] since the pick-up; NaN while that is pending


Rows = TypeVar("Rows", PlacedVehicles, Waiting, Assigned)


@dataclass(frozen=True)
class Present:
    """What can take part in the decision. `skipped` maps a table's name to its other rows' ids and reasons."""

    city: City
    clock: Clock
    tables: Tables
    vehicles: PlacedVehicles
    orders: Waiting
    riders: Assigned
    pickup_times: PickupTimes | None
    goes_beyond: bool  # false if no order does
    stranded: PlacedVehicles | None  # the idle ones that were skipped for standing outside the city
    skipped: dict[str, dict[object, str]]
    excluded_rows: tuple[Ints, Ints] | None  # [pairs] in the caller's vehicles and orders

    @property
    def has_shifts(self) -> bool:
        return "shift_end" in self.tables.vehicles

    @property
    def is_restricted(self) -> bool:
        """Whether a vehicle that is free and in reach may be barred from an order."""
        return self.has_shifts or self.excluded_rows is not None

    @property
    def has_own_trips(self) -> bool:
        """False if the city times every ride."""
        return self.goes_beyond or "trip_min" in self.tables.orders

    @cached_property
    def excluded(self) -> Excluded | None:
        if self.excluded_rows is None:
            return None
        vehicle = positions_among(self.vehicles.row, len(self.tables.vehicles))[self.excluded_rows[0]]
        order = positions_among(self.orders.row, len(self.tables.orders))[self.excluded_rows[1]]
        takes_part = (vehicle >= 0) & (order >= 0)
        return Excluded(vehicle[takes_part], order[takes_part])

    def order_ids(self, order: Ints) -> list[Any]:
        """The caller's ids of these positions in `orders`."""
        return self.tables.orders.ids.take(self.orders.row[order]).tolist()


def read_present(city: City, clock: Clock, tables: Tables, usual_seats: int) -> Present:
    """`usual_seats` stands for a vehicle that gives no capacity."""
    vehicles, orders = tables.vehicles, tables.orders
    vehicle_ids, order_ids = vehicles.ids, orders.ids
    fleet, at = _fleet(city, clock, vehicles, usual_seats)
    waiting, origin = _waiting(city, clock, orders)
    assigned, leaving = _assigned(city, clock, tables)
    fleet = _with_room_for(assigned, fleet, vehicles)
    if "shift_end" in vehicles:  # one that has gone home is no supply
        has_riders = np.bincount(assigned.vehicle, minlength=len(vehicles)) > 0
        fleet.capacity[(fleet.shift_min <= 0) & ~has_riders] = 0
    excluded_rows = None if tables.exclude is None else _excluded_rows(tables.exclude, vehicles, orders)
    eta = None if tables.eta is None else read_eta(tables.eta, vehicles, orders)

    vehicle_faults = {} if leaving is None else {LEAVING: leaving}
    order_faults, stranded = {TOO_EARLY: waiting.age_min < 0}, None
    goes_beyond = bool(np.count_nonzero(waiting.beyond_km))
    if goes_beyond or not at.are_inside:
        is_empty = np.bincount(assigned.vehicle, minlength=len(vehicles)) == 0
        vehicle_is_out, order_is_out = _left_outside(at, origin, waiting, is_empty, eta)
        if len(orders) and order_is_out.all() and (origin.beyond_km > 0).all() and not (at.beyond_km == 0).any():
            vehicles.refuse(vehicle_is_out, another_city(city))
        vehicle_faults |= {OUTSIDE_CITY: vehicle_is_out, NO_FIX: np.isnan(at.beyond_km)}
        order_faults |= {OUTSIDE_CITY: order_is_out}
        is_idle = is_empty & (fleet.ready_min == 0) & (fleet.capacity > 0) & (fleet.target == NO_TARGET)
        is_idle &= vehicle_is_out & np.isfinite(at.beyond_km)
        back_min = minutes_beyond(city, clock.hour, np.where(is_idle, at.beyond_km, 0))
        stranded = rows_of(fleet, is_idle & (fleet.shift_min >= back_min + WORTH_A_MOVE_MIN))

    skipped = {"vehicles": _reasons(vehicle_ids, vehicle_faults), "orders": _reasons(order_ids, order_faults)}
    if skipped["vehicles"]:
        fleet = rows_of(fleet, _without(vehicle_faults))
        assigned = assigned._replace(vehicle=positions_among(fleet.row, len(vehicles))[assigned.vehicle])
        assigned = rows_of(assigned, assigned.vehicle >= 0)
    if skipped["orders"]:
        waiting = rows_of(waiting, _without(order_faults))
    pickup_times = None if eta is None else eta.among(fleet.row, waiting.row, len(vehicles), len(orders))
    placed = fleet, waiting, assigned
    return Present(city, clock, tables, *placed, pickup_times, goes_beyond, stranded, skipped, excluded_rows)


def _excluded_rows(exclude: CallerTable, vehicles: CallerTable, orders: CallerTable) -> tuple[Ints, Ints]:
    """A pair whose vehicle or order has gone is left out. One that lacks an id would rule out less than was meant."""
    for name in ID_COLUMNS:
        exclude.refuse(pd.isna(exclude.column(name)), f"{name} is missing")
    vehicle, order = exclude.rows_named_in(vehicles), exclude.rows_named_in(orders)
    is_known = (vehicle >= 0) & (order >= 0)
    return vehicle[is_known], order[is_known]


def _fleet(city: City, clock: Clock, vehicles: CallerTable, usual_seats: int) -> tuple[PlacedVehicles, Places]:
    at, target = places_of(vehicles, city, optional=True), np.full(len(vehicles), NO_TARGET, np.int32)
    if "target_lat" in vehicles or "target_lon" in vehicles:
        goal = places_of(vehicles, city, "target_", optional=True)
        target = np.where(np.isfinite(goal.beyond_km), goal.node, target)
    ready_min = vehicles.amounts("ready_min", 0, 7 * DAY_MIN)
    target[ready_min > 0] = NO_TARGET  # it is busy, and its target is left over from an earlier move
    capacity = vehicles.amounts("capacity", usual_seats, MAX_SEATS, whole=True).astype(np.int32)
    shift_min = np.full(len(vehicles), np.inf)
    if "shift_end" in vehicles:
        since_end = vehicles.minutes_since("shift_end", clock, optional=True)
        shift_min = np.where(np.isnan(since_end), np.inf, -since_end)
    return PlacedVehicles(np.arange(len(vehicles)), at.node, at.xy_km, ready_min, capacity, target, shift_min), at


def _waiting(city: City, clock: Clock, orders: CallerTable) -> tuple[Waiting, Places]:
    origin, destination = places_of(orders, city, "origin_"), places_of(orders, city, "destination_")
    age_min, beyond_km = orders.minutes_since("request_time", clock), origin.beyond_km + destination.beyond_km
    price = orders.numbers("price") if "price" in orders else np.zeros(len(orders))
    orders.refuse(np.isinf(price), "price is infinite")
    trip_min = orders.amounts("trip_min", np.nan, DAY_MIN)
    trip_min[trip_min == 0] = np.nan  # as a router gives where it found no way
    if np.count_nonzero(is_recorded := price > 0) < len(orders):
        minute = np.minimum((clock.minute - age_min) % DAY_MIN, DAY_MIN - 1e-9)  # it can round up to a whole day
        km = city.travel.km[origin.node, destination.node]
        minutes = city.travel.minutes(origin.node, destination.node, (minute // 60).astype(np.int64))
        if not (origin.are_inside and destination.are_inside):
            outside_km = np.nan_to_num(beyond_km, posinf=0)
            km = km + ROAD_KM * outside_km
            minutes = minutes + minutes_beyond(city, clock.hour, outside_km)
        if "trip_min" in orders:
            minutes = np.where(np.isnan(trip_min), minutes, trip_min)
        price = np.where(is_recorded, price, city.tariff.price(km, minutes))
    trip = origin.node, origin.xy_km, destination.node, _party(orders)
    return Waiting(np.arange(len(orders)), *trip, price, age_min, beyond_km, origin.beyond_km > 0, trip_min), origin


def _assigned(city: City, clock: Clock, tables: Tables) -> tuple[Assigned, Bools | None]:
    """Also [vehicles] which have a stop outside the city, unless all riders keep within it."""
    riders, leaving = tables.riders, None
    if not len(riders):
        rows, whole, minutes = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0)
        return Assigned(rows, rows, whole, whole, np.zeros((0, 2)), whole, minutes, minutes), leaving
    riders.refuse(tables.orders.rows_of(riders.ids) >= 0, "duplicate order_id: it is also among the orders")
    vehicle = riders.rows_named_in(tables.vehicles)
    riders.refuse(vehicle < 0, "its vehicle_id is not among the vehicles")
    origin, destination = places_of(riders, city, "origin_"), places_of(riders, city, "destination_")
    assigned_min = riders.minutes_since("assigned_time", clock)
    aboard_min = riders.minutes_since("pickup_time", clock, optional=True)
    riders.refuse(assigned_min < -SKEW_MIN, "assigned_time is after now")
    riders.refuse(aboard_min < -SKEW_MIN, "pickup_time is after now; leave it empty until the pick-up")
    if not (origin.are_inside and destination.are_inside):
        leaving = np.zeros(len(tables.vehicles), np.bool_)
        leaving[vehicle[(destination.beyond_km > 0) | ((origin.beyond_km > 0) & np.isnan(aboard_min))]] = True
        # The drive into the city is no detour.
        outside_min = minutes_beyond(city, clock.hour, origin.beyond_km)
        assigned_min, aboard_min = assigned_min - outside_min, aboard_min - outside_min
    trip = origin.node, destination.node, destination.xy_km, _party(riders)
    assigned = Assigned(np.arange(len(riders)), vehicle, *trip, np.maximum(assigned_min, 0), np.maximum(aboard_min, 0))
    if np.count_nonzero(vehicle[1:] < vehicle[:-1]):
        assigned = rows_of(assigned, np.argsort(vehicle, kind="stable"))
    return assigned, leaving


def _with_room_for(riders: Assigned, fleet: PlacedVehicles, vehicles: CallerTable) -> PlacedVehicles:
    """A vehicle that carries more passengers than it has seats counts as full."""
    if not len(riders.row):
        return fleet
    vehicles.refuse(
        np.bincount(riders.vehicle, minlength=len(vehicles)) > MOST_RIDERS, f"it has over {MOST_RIDERS} riders"
    )
    is_aboard = ~np.isnan(riders.aboard_min)
    is_over = np.bincount(riders.vehicle, is_aboard, len(vehicles)) > fleet.capacity
    vehicles.refuse(is_over, "it has more riders than seats; give its capacity if that is too low")
    passengers = np.bincount(riders.vehicle, is_aboard * riders.seats, len(vehicles))
    return fleet._replace(capacity=np.maximum(fleet.capacity, passengers.astype(np.int32)))


def _left_outside(
    at: Places, origin: Places, waiting: Waiting, is_empty: Bools, eta: Eta | None
) -> tuple[Bools, Bools]:
    """[vehicles] and [orders]. Only the caller can time a pick-up that is not from and to a place in the city."""
    vehicle_is_out, order_is_out = at.beyond_km > 0, origin.beyond_km > 0
    if eta is not None:
        vehicle_is_out[eta.vehicle[(is_empty & np.isfinite(at.beyond_km))[eta.vehicle]]] = False
        order_is_out[eta.order] = False
    return vehicle_is_out, order_is_out | np.isinf(waiting.beyond_km)


def _party(trips: CallerTable) -> Ints:
    return np.maximum(trips.amounts("passengers", 1, 10 * MAX_SEATS, whole=True), 1).astype(np.int32)


def _reasons(ids: Any, faults: dict[str, Bools]) -> dict[object, str]:
    """Of several, the last counts."""
    return {key: reason for reason, rows in faults.items() if np.count_nonzero(rows) for key in ids[rows].tolist()}


def _without(faults: dict[str, Bools]) -> Bools:
    return ~np.logical_or.reduce(list(faults.values()))


def rows_of(record: Rows, rows: Any) -> Rows:
    return type(record)(*(column[rows] for column in record))
