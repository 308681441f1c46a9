"""The caller's three tables, checked and placed on the city. Each task builds its observation from this."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.days import tariff_price
from zoo.city.grid import OUTSIDE
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.places import another_city, nodes_of
from zoo.sim.dispatch.table import CallerTable

MAX_SEATS = 100
# A rider's times may be this far ahead of `now`, as two machines' clocks can be.
SKEW_MIN = 1.0


class PlacedVehicles(NamedTuple):
    row: Ints  # [vehicles] in the caller's table
    node: Ints  # [vehicles]
    ready_min: Floats  # [vehicles]
    capacity: Ints  # [vehicles]


class Waiting(NamedTuple):
    row: Ints  # [orders] in the caller's table
    origin: Ints  # [orders] node
    destination: Ints  # [orders] node
    seats: Ints  # [orders]
    price: Floats  # [orders]
    age_min: Floats  # [orders]


class Assigned(NamedTuple):
    """By vehicle, and then in drop-off order."""

    row: Ints  # [riders] in the caller's table
    vehicle: Ints  # [riders] position in `PlacedVehicles`
    origin: Ints  # [riders] node
    destination: Ints  # [riders] node
    seats: Ints  # [riders]
    assigned_min: Floats  # [riders] since the assignment
    aboard_min: Floats  # [riders] since the pick-up; NaN while that is pending


class Matches(NamedTuple):
    vehicle: Ints  # [matches] position in `PlacedVehicles`
    order: Ints  # [matches] position in `Waiting`
    pickup_min: Floats  # [matches]
    score: Floats  # [matches]
    slot: Ints  # [matches] riders to drop off before the new one


@dataclass(frozen=True)
class Present:
    """What can take part in the decision. `skipped` maps a table's name to its other rows' ids and reasons."""

    city: City
    clock: Clock
    vehicles: PlacedVehicles
    orders: Waiting
    riders: Assigned
    skipped: dict[str, dict[object, str]]
    tables: dict[str, CallerTable]

    def vehicle_xy(self) -> Floats:  # [vehicles, 2] as in `Grid.xy_km`
        return self._xy("vehicles", "", self.vehicles.row)

    def origin_xy(self) -> Floats:  # [orders, 2]
        return self._xy("orders", "origin_", self.orders.row)

    def dropoff_xy(self) -> Floats:  # [riders, 2]
        return self._xy("riders", "destination_", self.riders.row)

    def _xy(self, table: str, prefix: str, rows: Ints) -> Floats:
        lat, lon = (self.tables[table].numbers(prefix + name).take(rows) for name in ("lat", "lon"))
        return np.column_stack(self.city.grid.project(lat, lon))


def read_present(
    city: City,
    clock: Clock,
    vehicles: CallerTable,
    orders: CallerTable,
    riders: CallerTable,
    capacity: int,
    count_passengers: bool,
) -> Present:
    """`capacity` stands for a vehicle that gives none."""
    vehicle_ids, order_ids = vehicles.ids, orders.ids
    (node,) = nodes_of(vehicles, city, "")
    ready_min = vehicles.amounts("ready_min", 0, 7 * DAY_MIN)
    seats = vehicles.amounts("capacity", capacity, MAX_SEATS, whole=True).astype(np.int32)
    fleet = PlacedVehicles(np.arange(len(vehicles)), node, ready_min, seats)
    waiting = _waiting(city, clock, orders, count_passengers)
    if len(vehicles) and len(orders) and (node == OUTSIDE).all() and (waiting.origin == OUTSIDE).all():
        vehicles.refuse(node == OUTSIDE, another_city(city))
    assigned = _assigned(city, clock, riders, vehicles, orders, count_passengers)
    if len(riders):
        is_over = np.bincount(assigned.vehicle, assigned.seats, len(vehicles)) > seats
        vehicles.refuse(is_over, "it has more riders than seats; give its capacity if that is too low")

    has_stray_rider = np.zeros(len(vehicles), dtype=np.bool_)
    has_stray_rider[assigned.vehicle[np.minimum(assigned.origin, assigned.destination) == OUTSIDE]] = True
    vehicle_faults = {"a rider's trip leaves the city": has_stray_rider, "outside the city": node == OUTSIDE}
    order_faults = {
        "requested after now": waiting.age_min < 0,
        "outside the city": np.minimum(waiting.origin, waiting.destination) == OUTSIDE,
    }
    skipped = {
        name: {key: reason for reason, rows in faults.items() if rows.any() for key in ids[rows].tolist()}
        for name, ids, faults in (("vehicles", vehicle_ids, vehicle_faults), ("orders", order_ids, order_faults))
    }
    if skipped["vehicles"]:
        is_kept = _without(vehicle_faults)
        fleet = PlacedVehicles._make(column[is_kept] for column in fleet)
        assigned = Assigned._make(column[is_kept[assigned.vehicle]] for column in assigned)
        assigned = assigned._replace(vehicle=np.searchsorted(fleet.row, assigned.vehicle))
    if skipped["orders"]:
        is_kept = _without(order_faults)
        waiting = Waiting._make(column[is_kept] for column in waiting)
    return Present(city, clock, fleet, waiting, assigned, skipped, {x.name: x for x in (vehicles, orders, riders)})


def _waiting(city: City, clock: Clock, orders: CallerTable, count_passengers: bool) -> Waiting:
    origin, destination = nodes_of(orders, city, "origin_", "destination_")
    age_min = orders.minutes_since("request_time", clock)
    minute = clock.minute - age_min
    minute = np.minimum(minute - DAY_MIN * np.floor(minute / DAY_MIN), DAY_MIN - 1e-9)  # it can round up to a whole day
    price = orders.numbers("price").copy() if "price" in orders else np.zeros(len(orders))
    orders.refuse(np.isinf(price), "price is infinite")
    if not (is_recorded := price > 0).all():
        price = np.where(is_recorded, price, tariff_price(city, minute, origin, destination))
    seats = _seats(orders, count_passengers)
    return Waiting(np.arange(len(orders)), origin, destination, seats, price, age_min)


def _assigned(
    city: City, clock: Clock, riders: CallerTable, vehicles: CallerTable, orders: CallerTable, count_passengers: bool
) -> Assigned:
    if not len(riders):
        whole, minutes = np.zeros(0, dtype=np.int64), np.zeros(0)
        return Assigned(whole, whole, whole, whole, whole, minutes, minutes)
    riders.refuse(orders.rows_of(riders.ids) >= 0, "duplicate order_id: it is also among the orders")
    vehicle = vehicles.rows_of(riders.column("vehicle_id"))
    riders.refuse(vehicle < 0, "its vehicle_id is not among the vehicles")
    origin, destination = nodes_of(riders, city, "origin_", "destination_")
    assigned_min = riders.minutes_since("assigned_time", clock)
    aboard_min = riders.minutes_since("pickup_time", clock, optional=True)
    riders.refuse(assigned_min < -SKEW_MIN, "assigned_time is after now")
    riders.refuse(aboard_min < -SKEW_MIN, "pickup_time is after now; leave it empty until the pick-up")
    since = np.maximum(assigned_min, 0), np.maximum(aboard_min, 0)
    by_vehicle = np.argsort(vehicle, kind="stable")
    columns = (vehicle, origin, destination, _seats(riders, count_passengers), *since)
    return Assigned._make([by_vehicle, *(column[by_vehicle] for column in columns)])


def _seats(trips: CallerTable, count_passengers: bool) -> Ints:
    if not count_passengers:
        return np.ones(len(trips), dtype=np.int32)
    return np.maximum(trips.amounts("passengers", 1, 10 * MAX_SEATS, whole=True), 1).astype(np.int32)


def _without(faults: dict[str, Bools]) -> Bools:
    return ~np.logical_or.reduce(list(faults.values()))
