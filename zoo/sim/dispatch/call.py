"""One call of `dispatch` or `reposition`, from the caller's tables to the table that answers it."""

import logging
from collections import Counter
from collections.abc import Mapping
from functools import cache
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from zoo.arrays import Ints
from zoo.city import DAY_MIN
from zoo.errors import ZooError
from zoo.sim.dispatch.answer import Listing, answer_table
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.decision import STOPS, Call, Decision, Dispatcher, Matches, ScoreParts
from zoo.sim.dispatch.present import LEAVING, WORTH_A_MOVE_MIN, Tables, read_present, rows_of
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.dispatch.unfamiliar import warn_if_unfamiliar
from zoo.sim.dispatch.unmatched import BUSY, REASONS, unmatched
from zoo.sim.tasks import task_named

MAX_RIDERS, MAX_ETA_PAIRS = 1_000_000, 20_000_000
SHORTEST_WINDOW_MIN = 0.001
NO_MATCHES = Matches._make(np.zeros((len(Matches._fields), 0), dtype=np.int64))
NO_RIDERS = CallerTable("riders", [], MAX_RIDERS)
MATCH_COLUMNS = pd.Index(["vehicle_id", "order_id", "pickup_min", "score"])
MOVE_COLUMNS = pd.Index(["vehicle_id", "lat", "lon"])

log = logging.getLogger(__name__)


def dispatch(policy: Any, *arguments: Any) -> pd.DataFrame:
    """The `arguments` are those of `Policy.dispatch`."""
    dispatcher, call = _checked_call(policy, *arguments, wants_moves=False)
    present, tables = call.present, call.present.tables
    routes: dict[Any, Any] = {}
    parts: dict[Any, dict[str, float]] = {}
    left: Ints = np.arange(len(present.orders.row))
    matches, reasons, trip_min = NO_MATCHES, [REASONS[BUSY]] * len(left), {}
    if len(present.vehicles.row) and (len(present.orders.row) or policy.is_learning):
        decision = _decide(dispatcher, call)
        seen, matches, routes = decision.seen, decision.matches, decision.routes
        if decision.score_parts is not None:
            parts = _by_order(present.order_ids(matches.order), decision.score_parts)
        left, reasons = unmatched(seen, matches)
        if present.goes_beyond:
            is_estimated = (present.orders.beyond_km > 0) & np.isnan(present.orders.trip_min)
            beyond = matches.order[is_estimated[matches.order]]
            trip_min = dict(zip(present.order_ids(beyond), seen.order_direct_min[beyond].tolist(), strict=True))
    vehicle_ids = tables.vehicles.ids.take(present.vehicles.row[matches.vehicle])
    order_ids = tables.orders.ids.take(present.orders.row[matches.order])
    result = answer_table(present, MATCH_COLUMNS, [vehicle_ids, order_ids], [matches.pickup_min, matches.score])
    result.attrs["unmatched"] = Listing(zip(present.order_ids(left), reasons, strict=True))
    result.attrs["unmatched"].update(present.skipped["orders"])
    result.attrs["estimated_trip_min"] = Listing(trip_min)
    result.attrs["score_parts"] = Listing(parts)
    if key := dispatcher.routes_key(call.scenario):
        result.attrs[key] = Listing(routes)
    return result


def reposition(policy: Any, *arguments: Any) -> pd.DataFrame:
    """The `arguments` are those of `Policy.reposition`."""
    dispatcher, call = _checked_call(policy, *arguments, wants_moves=True)
    present = call.present
    fleet, stranded = present.vehicles, present.stranded or rows_of(present.vehicles, slice(0))
    row, node = stranded.row, stranded.node
    if len(fleet.row):
        decision = _decide(dispatcher, call)
        matches, moves = decision.matches, decision.moves
        if moves is None:
            rebalance = dispatcher.rebalance or _dispatcher_of("street").rebalance
            assert rebalance is not None
            moves = rebalance(call, matches)
        # A vehicle that is sent to its own node stays, unless that calls off another move.
        heading = np.where(fleet.target < 0, fleet.node, fleet.target)
        is_driven = (moves.node != heading[moves.vehicle]) & (fleet.ready_min[moves.vehicle] == 0)
        if present.has_shifts:
            roads = decision.seen.roads
            drive_min = roads.factor * roads.drive_min[fleet.node[moves.vehicle], moves.node]
            is_driven &= drive_min + WORTH_A_MOVE_MIN <= fleet.shift_min[moves.vehicle]
        row, node = np.append(row, fleet.row[moves.vehicle[is_driven]]), np.append(node, moves.node[is_driven])
    by_row = row.argsort()
    lat, lon = present.city.grid.lat_lon[node[by_row]].T
    return answer_table(present, MOVE_COLUMNS, [present.tables.vehicles.ids.take(row[by_row])], [lat, lon])


def _decide(dispatcher: Dispatcher, call: Call) -> Decision:
    decision = dispatcher.decide(call)
    warn_if_unfamiliar(call.policy)
    return decision


def _by_order(ids: list[Any], parts: ScoreParts) -> dict[Any, dict[str, float]]:
    rows = zip(ids, *(part.tolist() for part in parts), strict=True)
    return {
        key: {"fare": fare, "ride_cost": ride, "pickup_cost": pickup, "end_value": end_value, "other": other}
        for key, fare, ride, pickup, end_value, other in rows
    }


def _checked_call(
    policy: Any,
    vehicles: Any,
    orders: Any,
    now: Any,
    riders: Any,
    seed: int,
    window_min: float | None,
    eta: Any,
    stops: Any,
    exclude: Any,
    *,
    wants_moves: bool,
) -> tuple[Dispatcher, Call]:
    if not isinstance(seed, Integral) or seed < 0:
        raise ZooError(f"seed must be a whole number from 0, not {seed!r}.")
    if window_min is not None and not (isinstance(window_min, Real) and SHORTEST_WINDOW_MIN <= window_min <= DAY_MIN):
        raise ZooError(f"window_min must be a number from {SHORTEST_WINDOW_MIN} to {DAY_MIN}, not {window_min!r}.")
    city, scenario = policy.city_and_scenario()
    scenario = policy.plays_in or scenario
    dispatcher = _dispatcher_of(scenario.task)
    if stops is not None and dispatcher.routes_key(scenario) != STOPS:
        raise ZooError(f"stops is for pooling by general insertion, which the scenario {scenario.name} does not do.")
    fleet = CallerTable("vehicles", vehicles, dispatcher.most_vehicles)
    tables = Tables(
        fleet,
        CallerTable("orders", orders, dispatcher.most_orders),
        NO_RIDERS if riders is None else CallerTable("riders", riders, MAX_RIDERS),
        None if eta is None else CallerTable("eta", eta, MAX_ETA_PAIRS),
        None if stops is None else CallerTable("stops", _stop_rows(stops, fleet), 2 * MAX_RIDERS),
        None if exclude is None else CallerTable("exclude", exclude, MAX_ETA_PAIRS),
    )
    present = read_present(city, Clock(now, city), tables, dispatcher.usual_seats(scenario))
    for name, skipped in present.skipped.items():
        if faults := {key: reason for key, reason in skipped.items() if reason != LEAVING}:
            reasons = ", ".join(f"{reason} ({count:,})" for reason, count in Counter(faults.values()).items())
            log.warning("Skipped %s, such as %r: %s. See attrs['skipped'].", name, next(iter(faults)), reasons)
    return dispatcher, Call(policy, scenario, present, np.random.default_rng(seed), window_min, wants_moves)


def _stop_rows(stops: Any, vehicles: CallerTable) -> Any:
    """A table as it is, or a table of the lists in `attrs["stops"]`."""
    if not isinstance(stops, Mapping) or "order_id" in stops:
        return stops
    if any(isinstance(key, str) for key in stops) and pd.api.types.infer_dtype(vehicles.ids) != "string":
        ids = vehicles.ids.tolist()  # the keys have been through JSON, which makes them text
        id_of = {str(key): key for key in ids} | {key: key for key in ids}
        stops = {id_of.get(key, key): route for key, route in stops.items()}
    try:
        rows = [(vehicle, stop["order_id"], stop["kind"]) for vehicle, route in stops.items() for stop in route]
    except (TypeError, KeyError):
        raise ZooError("stops maps each vehicle_id to a list of its stops, each with an order_id and a kind.") from None
    return pd.DataFrame(rows, columns=["vehicle_id", "order_id", "kind"])


@cache
def _dispatcher_of(task: str) -> Dispatcher:
    return resolve_name(task_named(task).dispatcher)
