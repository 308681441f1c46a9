"""A ride service that calls a dispatcher every 30 seconds. It shares no code with the simulators."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

CALL_MIN, PATIENCE_MIN = 0.5, 5
MIN_PER_KM = 4.5  # as the crow flies
ENDS = ["origin_lat", "origin_lon", "destination_lat", "destination_lon"]


class Service(NamedTuple):
    served: float  # share of the requests
    wait_min: float  # from the request to the pick-up
    idle: float  # share of the cars that are left free by a call, on average


def km(one, other):
    """Between [..., 2] latitudes and longitudes."""
    north, east = np.moveaxis(one - other, -1, 0)
    return 111.2 * np.hypot(north, east * np.cos(np.radians(one[..., 0])))


def nearest_car(vehicles, orders, now, window_min):
    """The least total time to the pick-ups. It has no limit, so no order waits while any car is free."""
    free = vehicles[vehicles["ready_min"] <= window_min]
    distance = km(free[["lat", "lon"]].to_numpy()[:, None], orders[ENDS[:2]].to_numpy())
    car, order = linear_sum_assignment(free["ready_min"].to_numpy()[:, None] + MIN_PER_KM * distance)
    return {"vehicle_id": free["vehicle_id"].to_numpy()[car], "order_id": orders["order_id"].to_numpy()[order]}


def serve(dispatch, requests, cars, seed=0):
    """`requests` has `request_time` and `ENDS`. Cars start at the origins of random ones, and park after each ride."""
    requests = requests[["request_time", *ENDS]].assign(order_id=np.arange(len(requests)))
    start = requests["request_time"].min().floor("min")
    asked = ((requests["request_time"] - start) / pd.Timedelta(minutes=1)).to_numpy()
    origin, destination = requests[ENDS[:2]].to_numpy(), requests[ENDS[2:]].to_numpy()
    place, free_at = origin[np.random.default_rng(seed).integers(len(origin), size=cars)], np.zeros(cars)
    picked_up, idle = np.full(len(requests), np.nan), []
    for minute in np.arange(CALL_MIN, asked.max() + PATIENCE_MIN, CALL_MIN):
        is_open = np.isnan(picked_up) & (asked <= minute) & (minute <= asked + PATIENCE_MIN)
        if not is_open.any():
            continue
        ready_min = np.maximum(free_at - minute, 0)
        vehicles = pd.DataFrame({"vehicle_id": range(cars), "lat": place[:, 0], "lon": place[:, 1]})
        now = start + pd.Timedelta(minutes=minute)
        matches = dispatch(vehicles.assign(ready_min=ready_min), requests[is_open], now, window_min=CALL_MIN)
        car, order = (np.asarray(matches[key], dtype=int) for key in ("vehicle_id", "order_id"))
        assert len(set(car)) == len(set(order)) == len(car)
        assert is_open[order].all() and (ready_min[car] <= CALL_MIN).all()
        picked_up[order] = minute + ready_min[car] + MIN_PER_KM * km(place[car], origin[order])
        free_at[car] = picked_up[order] + 1 + MIN_PER_KM * km(origin[order], destination[order])
        place[car] = destination[order]
        idle.append(np.mean(free_at <= minute))
    return Service(np.isfinite(picked_up).mean(), np.nanmean(picked_up - asked), np.mean(idle))
