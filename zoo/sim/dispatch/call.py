"""One call of `dispatch`, from the caller's tables to the table of matches."""

import logging
from collections import Counter
from functools import lru_cache
from importlib import import_module
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from zoo.city import BUNDLED, DAY_MIN, City, load_city
from zoo.errors import ZooError
from zoo.sim.dispatch.clock import Clock
from zoo.sim.dispatch.present import Matches, read_present
from zoo.sim.dispatch.table import Table
from zoo.sim.protocol import Policy
from zoo.sim.scenarios import load_scenario

MAX_RIDERS = 1_000_000
SHORTEST_WINDOW_MIN = 0.001
NO_MATCHES = Matches._make(np.zeros((len(Matches._fields), 0), dtype=np.int64))
COLUMNS = pd.Index(["vehicle_id", "order_id", "pickup_min", "score"])
NO_RIDERS = Table("riders", [], "order_id", MAX_RIDERS)

log = logging.getLogger(__name__)


def home_of(policy: Policy) -> tuple[City, Any]:
    """A policy's city and scenario; by default the bundled Manhattan and its task's own."""
    city = policy.city or load_city(BUNDLED)
    return city, policy.scenario or _default_scenario(policy.task, city)


def dispatch(
    policy: Policy, vehicles: Any, orders: Any, now: Any, riders: Any, seed: int, window_min: float | None
) -> pd.DataFrame:
    if not isinstance(seed, Integral) or seed < 0:
        raise ZooError(f"seed must be a whole number from 0, not {seed!r}.")
    if window_min is not None and not (isinstance(window_min, Real) and SHORTEST_WINDOW_MIN <= window_min <= DAY_MIN):
        raise ZooError(f"window_min must be a number from {SHORTEST_WINDOW_MIN} to {DAY_MIN}, not {window_min!r}.")
    city, scenario = home_of(policy)
    task = import_module(f"zoo.sim.dispatch.{policy.task}")  # on use: each brings its own compiled kernels
    vehicles = Table("vehicles", vehicles, "vehicle_id", task.LIMITS[0])
    orders = Table("orders", orders, "order_id", task.LIMITS[1])
    riders = NO_RIDERS if riders is None else Table("riders", riders, "order_id", MAX_RIDERS)
    present = read_present(city, Clock(now, city), vehicles, orders, riders, *task.seating(scenario))
    for name, skipped in present.skipped.items():
        if skipped:
            reasons = ", ".join(f"{reason} ({count:,})" for reason, count in Counter(skipped.values()).items())
            log.warning("Skipped %s, such as %r: %s. See attrs['skipped'].", name, next(iter(skipped)), reasons)

    chosen = NO_MATCHES
    if len(present.fleet.row) and len(present.orders.row):
        chosen = task.decide(policy, scenario, present, np.random.default_rng(seed), window_min)
    order_ids = orders.ids.take(present.orders.row[chosen.order])
    ids = [vehicles.ids.take(present.fleet.row[chosen.vehicle]), order_ids]
    figures = [np.array(column, dtype=np.float64) for column in (chosen.pickup_min, chosen.score)]
    # Ids held as objects keep their type only in a Series. Numbered columns are quicker to make than named ones.
    ids = [pd.Series(column, dtype=object, copy=False) if column.dtype == object else column for column in ids]
    matches = pd.DataFrame(dict(enumerate(ids + figures)), copy=False)
    matches.columns = COLUMNS.view()
    matches.attrs["skipped"] = present.skipped
    if policy.task == "pooling":
        matches.attrs["dropoff_position"] = dict(zip(order_ids.tolist(), chosen.slot.tolist(), strict=True))
    return matches


@lru_cache(maxsize=16)
def _default_scenario(task: str, city: City) -> Any:
    return load_scenario(task).resolve(city)
