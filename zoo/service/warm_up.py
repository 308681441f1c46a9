"""Calls of every form on made-up tables, so that no real one waits for the compiler or a cache."""

import logging
from copy import copy, deepcopy
from typing import Any

import numpy as np
import pandas as pd

from zoo.city import City
from zoo.sim.protocol import Policy

NOW = pd.Timestamp("2024-07-01 18:30")
# Vehicles and orders. Large fleets are searched in another way, and a crowd of orders is matched in another.
SIZES = ((3, 2), (40, 120), (3000, 100))


def warm_up(policy: Policy) -> None:
    """A policy that cannot dispatch raises its error here."""
    city, _ = policy.city_and_scenario()
    if policy.is_learning:
        policy = deepcopy(policy)
    elif policy.model is not None:
        policy = copy(policy)  # so that `unfamiliar_share` is never that of these tables
    log = logging.getLogger("zoo.sim.dispatch")
    level = log.level
    log.setLevel(logging.ERROR)  # its warnings would be about our own tables
    try:
        for vehicles, orders in SIZES:
            for arguments in made_up_calls(city, vehicles, orders, np.random.default_rng(0)):
                policy.dispatch(**arguments)
                policy.reposition(**arguments)
    finally:
        log.setLevel(level)


def made_up_calls(city: City, vehicle_count: int, order_count: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """The arguments of a plain call, of one with every option but `eta`, and of one with that too."""

    def places(count: int, prefix: str = "") -> dict[str, Any]:
        lat, lon = rng.choice(city.grid.lat_lon, count).T
        return {f"{prefix}lat": lat, f"{prefix}lon": lon}

    def trips(ids: Any) -> pd.DataFrame:
        return pd.DataFrame({"order_id": ids, **places(len(ids), "origin_"), **places(len(ids), "destination_")})

    vehicles = pd.DataFrame({"vehicle_id": range(vehicle_count), **places(vehicle_count)})
    orders = trips(range(order_count)).assign(request_time=NOW)
    plain = {"vehicles": vehicles, "orders": orders, "now": NOW}

    shift_end = NOW + pd.to_timedelta(rng.choice([1, 2, 600], vehicle_count), "min")
    vehicles = vehicles.assign(capacity=rng.integers(2, 5, vehicle_count), shift_end=shift_end)
    vehicles = vehicles.assign(ready_min=rng.integers(0, 2, vehicle_count), **places(vehicle_count, "target_"))
    orders = orders.assign(passengers=rng.integers(1, 6, order_count), trip_min=10.0, price=10.0)
    orders.loc[0, "destination_lat"] = city.grid.lat_lon[:, 0].max() + 0.1  # beyond the city
    riders = trips([-1, -2]).assign(vehicle_id=0, assigned_time=NOW, pickup_time=[NOW, None])
    pairs = pd.DataFrame({"vehicle_id": rng.integers(0, vehicle_count, order_count), "order_id": range(order_count)})
    full = plain | {"vehicles": vehicles, "orders": orders, "riders": riders, "window_min": 1, "exclude": pairs[::2]}
    return [plain, full, full | {"eta": pairs.assign(pickup_min=2.0)}]
