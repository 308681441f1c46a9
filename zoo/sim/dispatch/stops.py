"""The order of each vehicle's present stops: as the caller gives it, or else as it can be guessed."""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.sim.dispatch.eta import positions_among
from zoo.sim.dispatch.present import Present
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.jit import kernel

KINDS = ("pickup", "dropoff")
UNLISTED = -1


class PresentStops(NamedTuple):
    """By vehicle, and then in driving order."""

    rider: Ints  # [stops] position in `Assigned`
    is_pickup: Bools  # [stops]
    is_guessed: Bools  # [vehicles] the caller did not list all its stops, and they could come in another order


def present_stops(present: Present) -> PresentStops:
    riders, fleet = present.riders, present.vehicles
    is_pending, vehicles = np.isnan(riders.aboard_min), len(fleet.row)
    is_due = np.stack([is_pending, np.ones(len(is_pending), np.bool_)])  # [KINDS, riders]
    rank = np.full(is_due.shape, UNLISTED)
    if present.tables.stops is not None and len(riders.row):
        _read_ranks(present, present.tables.stops, is_due, rank)
    lacks_some = np.bincount(riders.vehicle, (is_due & (rank == UNLISTED)).any(axis=0), vehicles) > 0
    count = np.bincount(riders.vehicle, minlength=vehicles)
    if lacks_some.any():
        trips = riders.origin, riders.destination, riders.seats, is_pending.copy()
        own = np.flatnonzero(lacks_some), offsets_of(count), fleet.node, fleet.capacity
        _nearest_first(present.city.travel.drive_min, *own, trips, rank)
    kind, rider = is_due.nonzero()
    in_order = np.lexsort((rank[kind, rider], riders.vehicle[rider]))
    has_choice = (count > 1) & (np.bincount(riders.vehicle, is_pending, vehicles) > 0)
    return PresentStops(rider[in_order], kind[in_order] == 0, lacks_some & has_choice)


def _read_ranks(present: Present, stops: CallerTable, is_due: Bools, rank: Ints) -> None:
    """Write each stop's row. Those that have been made, or whose rider has gone to another vehicle, are passed over."""
    tables, riders, kind = present.tables, present.riders, stops.choices("kind", KINDS)
    stops.refuse(kind < 0, f"kind must be {KINDS[0]} or {KINDS[1]}")
    position = np.append(positions_among(riders.row, len(tables.riders)), -1)
    rider = position[stops.rows_named_in(tables.riders)]
    is_own = stops.rows_named_in(tables.vehicles) == present.vehicles.row[riders.vehicle[rider]]
    is_open = (rider >= 0) & is_own & is_due[kind, rider]
    row = np.arange(len(stops))
    rank[kind[is_open], rider[is_open]] = row[is_open]
    stops.refuse(is_open & (rank[kind, rider] != row), "this stop is listed twice")
    stops.refuse(is_open & (row < rank[0, rider]), "the drop-off comes before its pick-up")


@kernel
def _nearest_first(
    drive_min: Floats,
    vehicles: Ints,
    first_rider: Ints,
    node: Ints,
    capacity: Ints,
    trips: tuple[Ints, Ints, Ints, Bools],
    rank: Ints,
) -> None:
    """Rank these vehicles' stops. Drop-offs keep their order, and a pick-up comes first if it is nearer and fits."""
    origin, destination, seats, is_waiting = trips
    for v in vehicles:
        here, next_off, end, turn = node[v], first_rider[v], first_rider[v + 1], 0
        free = capacity[v]
        for rider in range(next_off, end):
            free -= 0 if is_waiting[rider] else seats[rider]
        while next_off < end:
            fetched, least = (
                next_off,
                drive_min[here, origin[next_off] if is_waiting[next_off] else destination[next_off]],
            )
            needed = seats[next_off] * is_waiting[next_off]
            for later in range(next_off + 1, end):
                if is_waiting[later] and seats[later] + needed <= free and drive_min[here, origin[later]] < least:
                    fetched, least = later, drive_min[here, origin[later]]
            if is_waiting[fetched]:
                rank[0, fetched], here, free, is_waiting[fetched] = turn, origin[fetched], free - seats[fetched], False
            else:
                rank[1, next_off], here, free = turn, destination[next_off], free + seats[next_off]
                next_off += 1
            turn += 1
