"""One call of `dispatch`, from the caller's tables to the table of matches."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from zoo.city import DAY_MIN
from zoo.errors import ZooError
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.present import Matches, Present, read_present
from zoo.sim.dispatch.table import CallerTable
from zoo.sim.tasks import task_named

MAX_RIDERS = 1_000_000
SHORTEST_WINDOW_MIN = 0.001
NO_MATCHES = Matches._make(np.zeros((len(Matches._fields), 0), dtype=np.int64))
COLUMNS = pd.Index(["vehicle_id", "order_id", "pickup_min", "score"])
NO_RIDERS = CallerTable("riders", [], "order_id", MAX_RIDERS)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dispatcher:
    """A task's part in `dispatch`."""

    most_vehicles: int
    most_orders: int
    # From the scenario: the seats of a vehicle that gives none, and whether each passenger takes one.
    seating: Callable[[Any], tuple[int, bool]]
    # (policy, scenario, present, generator, window_min). It is asked only if there are vehicles and orders.
    decide: Callable[[Any, Any, Present, np.random.Generator, float | None], Matches]
    shares_rides: bool  # so that a match has a position among its vehicle's drop-offs


def dispatch(
    policy: Any, vehicles: Any, orders: Any, now: Any, riders: Any, seed: int, window_min: float | None
) -> pd.DataFrame:
    if not isinstance(seed, Integral) or seed < 0:
        raise ZooError(f"seed must be a whole number from 0, not {seed!r}.")
    if window_min is not None and not (isinstance(window_min, Real) and SHORTEST_WINDOW_MIN <= window_min <= DAY_MIN):
        raise ZooError(f"window_min must be a number from {SHORTEST_WINDOW_MIN} to {DAY_MIN}, not {window_min!r}.")
    city, scenario = policy.city_and_scenario()
    scenario = policy.plays_in or scenario
    dispatcher = _dispatcher_of(scenario.task)
    vehicles = CallerTable("vehicles", vehicles, "vehicle_id", dispatcher.most_vehicles)
    orders = CallerTable("orders", orders, "order_id", dispatcher.most_orders)
    riders = NO_RIDERS if riders is None else CallerTable("riders", riders, "order_id", MAX_RIDERS)
    present = read_present(city, Clock(now, city), vehicles, orders, riders, *dispatcher.seating(scenario))
    for name, skipped in present.skipped.items():
        if skipped:
            reasons = ", ".join(f"{reason} ({count:,})" for reason, count in Counter(skipped.values()).items())
            log.warning("Skipped %s, such as %r: %s. See attrs['skipped'].", name, next(iter(skipped)), reasons)

    chosen = NO_MATCHES
    if len(present.vehicles.row) and len(present.orders.row):
        chosen = dispatcher.decide(policy, scenario, present, np.random.default_rng(seed), window_min)
    order_ids = orders.ids.take(present.orders.row[chosen.order])
    ids = [vehicles.ids.take(present.vehicles.row[chosen.vehicle]), order_ids]
    figures = [np.array(column, dtype=np.float64) for column in (chosen.pickup_min, chosen.score)]
    # Ids held as objects keep their type only in a Series. Numbered columns are quicker to make than named ones.
    ids = [pd.Series(column, dtype=object, copy=False) if column.dtype == object else column for column in ids]
    matches = pd.DataFrame(dict(enumerate(ids + figures)), copy=False)
    matches.columns = COLUMNS.view()
    matches.attrs["skipped"] = present.skipped
    if dispatcher.shares_rides:
        matches.attrs["dropoff_position"] = dict(zip(order_ids.tolist(), chosen.slot.tolist(), strict=True))
    return matches


@cache
def _dispatcher_of(task: str) -> Dispatcher:
    return resolve_name(task_named(task).dispatcher)
