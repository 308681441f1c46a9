"""The caller's own pick-up times, which also list the only pairs that may be matched."""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.fleet.records import PickupTimes
from zoo.sim.jit import kernel


class Eta(NamedTuple):
    vehicle: Ints  # [pairs] row in the caller's table
    order: Ints  # [pairs] likewise
    minutes: Floats  # [pairs]

    def among(self, vehicle_rows: Ints, order_rows: Ints, vehicles: int, orders: int) -> PickupTimes:
        """For an observation that holds only these rows of the tables, which have so many."""
        vehicle, order, minutes = self
        if len(vehicle_rows) < vehicles or len(order_rows) < orders:
            vehicle = positions_among(vehicle_rows, vehicles)[vehicle]
            order = positions_among(order_rows, orders)[order]
            is_kept = (vehicle >= 0) & (order >= 0)
            vehicle, order, minutes = vehicle[is_kept], order[is_kept], minutes[is_kept]
        return PickupTimes(vehicle, order, minutes)


def read_eta(eta: CallerTable, vehicles: CallerTable, orders: CallerTable) -> Eta:
    """A row is left out if it has no time, as where a router found no way, or if its vehicle or order has gone."""
    vehicle, order, minutes = eta.rows_named_in(vehicles), eta.rows_named_in(orders), eta.numbers("pickup_min")
    eta.refuse(minutes < 0, "pickup_min is below 0")
    listed, repeat = _listed(vehicle, order, minutes, len(vehicles), len(orders))
    if repeat >= 0:
        eta.refuse(np.arange(len(eta)) == repeat, "its pair of a vehicle and an order is listed twice")
    return Eta(*listed)


def positions_among(rows: Ints, count: int) -> Ints:
    """[count] where each stands among `rows`, or -1."""
    position = np.full(count, -1)
    position[rows] = np.arange(len(rows))
    return position


@kernel
def _listed(
    vehicle: Ints, order: Ints, minutes: Floats, vehicles: int, orders: int
) -> tuple[tuple[Ints, Ints, Floats], int]:
    """The rows that have all three, by order, and one that repeats an earlier row's pair, or -1."""
    is_kept, place = (vehicle >= 0) & (order >= 0) & (minutes < np.inf), np.zeros(orders + 1, np.int64)
    for row in range(len(order)):
        place[order[row] + 1] += is_kept[row]
    place = np.cumsum(place)
    rows = np.empty(place[-1], np.int32)
    for row in range(len(order)):
        if is_kept[row]:
            rows[place[order[row]]] = row
            place[order[row]] += 1
    own_vehicle, own_order, own_minutes = np.empty_like(rows), np.empty_like(rows), np.empty(len(rows))
    last_order, repeat = np.full(vehicles, -1), -1
    for at, row in enumerate(rows):
        own_vehicle[at], own_order[at], own_minutes[at] = vehicle[row], order[row], minutes[row]
        if last_order[vehicle[row]] == order[row]:
            repeat = row
        last_order[vehicle[row]] = order[row]
    return (own_vehicle, own_order, own_minutes), repeat
