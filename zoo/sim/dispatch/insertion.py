"""A decision by general insertion. The vehicle engine holds the caller's routes, and books the matches into them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.city import Day
from zoo.sim.dispatch.decision import Call, Decision, Matches, checked_matches
from zoo.sim.dispatch.present import MOST_RIDERS, Present, rows_of
from zoo.sim.dispatch.stops import KINDS, PresentStops, present_stops
from zoo.sim.fleet.engine import Engine
from zoo.sim.fleet.records import Stops, read_only
from zoo.sim.fleet.routes import DROPOFF, MOVE, NO_STOP, PICKUP
from zoo.sim.fleet.schedule import Schedule, schedule_of

UNKNOWN_ORDER = "the order of its stops is not given"


def decide_by_insertion(call: Call, player: Any, observe: Callable[..., Any], in_rounds: bool) -> Decision:
    """`observe` makes the task's observation from the fields that all of them have, as keywords.

    `in_rounds`, a vehicle that takes an order is offered those that are left. The caller's own pick-up times hold only
    for the routes as they were, so with them there is one round. The engine knows only the city's times, so a vehicle
    that takes a ride with another time goes no further either.
    """
    present = call.present
    stops = present_stops(present)
    engine = _engine_of(present, stops, call.scenario.slots)

    def round_of(waiting: Ints, in_round: Bools | None) -> Any:
        records = engine.snapshot(0.0, present.vehicles.capacity.copy(), waiting)
        left = replace(present, orders=rows_of(present.orders, waiting))
        fields: dict[str, Any] = dict(zip(("vehicles", "riders", "orders", "stops"), records, strict=True))
        fields |= {"present": left, "pickup_times": left.pickup_times, "excluded": left.excluded}
        return observe(**fields, is_simulated=True, in_round=in_round)

    waiting = np.arange(len(present.orders.row))
    first = round_of(waiting, None)
    if stops.is_guessed.any() and (is_doubtful := stops.is_guessed & _breaks_a_limit(first.schedule)).any():
        ids = present.tables.vehicles.ids.take(present.vehicles.row[is_doubtful]).tolist()
        present.skipped["vehicles"].update(dict.fromkeys(ids, UNKNOWN_ORDER))
        first = round_of(waiting, ~is_doubtful)
    seen, assignment, rounds = first, player.act(first, call.rng), []
    moves = assignment.moves
    while True:
        matches, taken = checked_matches(seen, assignment)
        rounds.append(matches._replace(order=waiting[taken.order]))
        engine.book(seen, taken, waiting[taken.order], 0.0)
        waiting, goes_on = np.delete(waiting, taken.order), np.zeros(len(seen.vehicles), np.bool_)
        goes_on[taken.vehicle] = seen.extra_min[taken.order] == 0 if present.has_own_trips else True
        if not (in_rounds and present.pickup_times is None and len(waiting) and goes_on.any()):
            break
        if not len((seen := round_of(waiting, goes_on)).pairs):
            break
        assignment = player.act(seen, call.rng)
    matches = Matches._make(map(np.concatenate, zip(*rounds, strict=True)))
    if call.wants_moves:
        return Decision(first, matches, {}, moves)
    return Decision(first, *_with_routes(first, engine, matches, is_one_round=len(rounds) == 1))


def _engine_of(present: Present, stops: PresentStops, usual_slots: int) -> Engine:
    """Its orders are the waiting ones and then the riders, and its clock stands at 0."""
    fleet, orders, riders = present.vehicles, present.orders, present.riders
    count = np.bincount(riders.vehicle, minlength=len(fleet.row))
    slots = min(max(usual_slots, int(count.max()), 2 * int(fleet.capacity.max())), MOST_RIDERS)
    origin, destination, seats = (
        np.append(getattr(orders, x), getattr(riders, x)) for x in ("origin", "destination", "seats")
    )
    requested, price = -np.append(orders.age_min, riders.assigned_min), np.append(orders.price, 0.0 * riders.seats)
    trips = Day(np.datetime64("NaT"), False, np.arange(len(seats)), requested, origin, destination, price, seats)
    engine = Engine(present.city, trips, seats, fleet.node, slots, slots)
    routes, bookings, first_rider = engine.routes, engine.bookings, len(orders.row)
    bookings.assigned[first_rider:], bookings.pickup[first_rider:] = -riders.assigned_min, -riders.aboard_min
    routes.ready[:] = fleet.ready_min
    routes.kind[fleet.target >= 0, 0], routes.place[:, 0] = MOVE, np.maximum(fleet.target, 0)
    vehicle, order = riders.vehicle[stops.rider], first_rider + stops.rider
    at = vehicle, np.arange(len(vehicle)) - offsets_of(np.bincount(vehicle))[vehicle]
    routes.kind[at], routes.order[at] = np.where(stops.is_pickup, PICKUP, DROPOFF), order
    routes.place[at] = np.where(stops.is_pickup, origin[order], destination[order])
    return engine


def _breaks_a_limit(schedule: Schedule) -> Bools:  # [vehicles]
    is_used = np.arange(schedule.free_seats.shape[1]) <= schedule.stops[:, None]
    return (schedule.spare_min[:, 0] == 0) | (is_used & (schedule.free_seats < 0)).any(axis=1)


def _with_routes(seen: Any, engine: Engine, matches: Matches, is_one_round: bool) -> tuple[Matches, dict[Any, Any]]:
    """The matches with their final pick-up times, and the entry of `attrs` with their vehicles' stops."""
    present, vehicle = seen.present, np.unique(matches.vehicle)
    kind, order = engine.routes.kind[vehicle], engine.routes.order[vehicle]
    is_stop, is_new = kind != NO_STOP, (kind == PICKUP) & (order < len(seen.orders))
    promised_min = np.zeros(len(seen.orders))
    promised_min[matches.order] = matches.pickup_min
    arrive_min = _arrive_min(seen, engine, vehicle)
    if is_one_round:  # the pick-up's time may be the caller's or come from coordinates, and later stops follow it
        arrive_min += is_new.cumsum(axis=1) * (promised_min[order[is_new]] - arrive_min[is_new])[:, None]
        arrive_min[is_new] = promised_min[order[is_new]]
    else:
        promised_min[order[is_new]] = arrive_min[is_new]
    stops = _stops_for_caller(present, order[is_stop], kind[is_stop] == DROPOFF, arrive_min[is_stop])
    ids, ends = present.tables.vehicles.ids.take(present.vehicles.row[vehicle]), offsets_of(is_stop.sum(axis=1))
    routes = {key: stops[start:end] for key, start, end in zip(ids.tolist(), ends[:-1], ends[1:], strict=True)}
    return matches._replace(pickup_min=promised_min[matches.order]), routes


def _arrive_min(seen: Any, engine: Engine, vehicle: Ints) -> Floats:
    """[these vehicles, stops] from now; 0 behind the last."""
    fleet, riders, _, stops = engine.snapshot(0.0, seen.vehicles.capacity, vehicle[:0])
    stops = read_only(Stops(*(column.take(vehicle, axis=0) for column in stops)))
    schedule = schedule_of(seen.roads, seen.terms, fleet.select(vehicle), riders.select(vehicle), stops)
    is_stop = stops.kind != NO_STOP
    arrive_min = np.where(is_stop, schedule.arrive_min[:, 1:], 0)
    if not seen.present.has_own_trips:
        return arrive_min
    order = engine.routes.order[vehicle]
    row, stop = ((stops.kind == DROPOFF) & (order < len(seen.orders))).nonzero()
    # As in the insertion, a ride's last leg takes its extra minutes, and one from another rider's stop at least none.
    leg_min = arrive_min[row, stop] - schedule.leave_min[row, stop]
    leg_min[order[row, stop - 1] == order[row, stop]] = np.inf
    extra_min = np.zeros(arrive_min.shape)
    extra_min[row, stop] = np.maximum(seen.extra_min[order[row, stop]], -leg_min)
    return arrive_min + is_stop * extra_min.cumsum(axis=1)


def _stops_for_caller(present: Present, order: Ints, is_dropoff: Bools, arrive_min: Floats) -> list[dict[str, Any]]:
    """`order` is [stops] among the engine's."""
    ids, lat, lon = np.empty(len(order), object), np.empty(len(order)), np.empty(len(order))
    is_rider, first_rider = order >= len(present.orders.row), len(present.orders.row)
    for table, is_own, rows in (
        (present.tables.orders, ~is_rider, present.orders.row[order[~is_rider]]),
        (present.tables.riders, is_rider, present.riders.row[order[is_rider] - first_rider]),
    ):
        ids[is_own] = np.fromiter(table.ids.take(rows).tolist(), object, len(rows))
        for name, column in (("lat", lat), ("lon", lon)):
            ends = (table.numbers(f"{end}_{name}")[rows] for end in ("destination", "origin"))
            column[is_own] = np.where(is_dropoff[is_own], *ends)
    columns = zip(ids.tolist(), is_dropoff.tolist(), lat.tolist(), lon.tolist(), arrive_min.tolist(), strict=True)
    return [
        {"order_id": key, "kind": KINDS[is_off], "lat": north, "lon": east, "arrival_min": minutes}
        for key, is_off, north, east, minutes in columns
    ]
