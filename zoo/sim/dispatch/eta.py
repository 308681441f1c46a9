"""The caller's own pick-up times, which also list the only pairs that may be matched."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.arrays import Floats, Ints
from zoo.sim.dispatch.scans import hash_ids
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.fleet.records import PickupTimes


class Eta(NamedTuple):
    vehicle: Ints  # [pairs] row in the caller's table
    order: Ints  # [pairs] likewise
    minutes: Floats  # [pairs]

    def among(self, vehicle_rows: Ints, order_rows: Ints, vehicles: int, orders: int) -> PickupTimes:
        """For an observation that holds only these rows of the tables, which have so many."""
        vehicle, order, minutes = self
        if len(vehicle_rows) < vehicles or len(order_rows) < orders:
            vehicle, order = positions(vehicle_rows, vehicles)[vehicle], positions(order_rows, orders)[order]
            is_kept = (vehicle >= 0) & (order >= 0)
            vehicle, order, minutes = vehicle[is_kept], order[is_kept], minutes[is_kept]
        return PickupTimes(vehicle, order, minutes)


def read_eta(eta: CallerTable, vehicles: CallerTable, orders: CallerTable) -> Eta:
    """A row is left out if it has no time, as where a router found no way, or if its vehicle or order has gone."""
    vehicle, order, minutes = _rows(eta, vehicles), _rows(eta, orders), eta.numbers("pickup_min")
    eta.refuse(minutes < 0, "pickup_min is below 0")
    rows = ((np.minimum(vehicle, order) >= 0) & (minutes < np.inf)).nonzero()[0]
    key = order * len(vehicles) + vehicle
    if not hash_ids(key.take(rows))[1]:
        is_repeat = np.zeros(len(eta), np.bool_)
        is_repeat[rows] = pd.Series(key[rows]).duplicated()
        eta.refuse(is_repeat, "its pair of a vehicle and an order is listed twice")
    return Eta(vehicle.take(rows), order.take(rows), minutes.take(rows))


def positions(rows: Ints, count: int) -> Ints:
    """[count] where each stands among `rows`, or -1."""
    position = np.full(count, -1)
    position[rows] = np.arange(len(rows))
    return position


def _rows(eta: CallerTable, table: CallerTable) -> Ints:
    ids = eta.column(table.key)
    row = table.rows_of(ids)
    if len(row) and row[at := int(row.argmin())] < 0 and str(ids[at]) in map(str, table.ids.tolist()):
        eta.refuse(np.arange(len(row)) == at, f"its {table.key} is text here and not in {table.name}, or the reverse")
    return row
