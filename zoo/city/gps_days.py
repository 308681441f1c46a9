"""Placing a GPS log on a city: each day's drivers, and the fleet's schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from zoo.arrays import Floats, offsets_of
from zoo.city.city import City
from zoo.city.days import DAY_MIN, Day, locate_ends
from zoo.city.drivers import Drivers, Fleet
from zoo.city.grid import OUTSIDE
from zoo.trips import GpsLog

MINUTE, DAY = np.timedelta64(1, "m"), np.timedelta64(1, "D")


def fit_fleet(shifts: pd.DataFrame, dates: Iterable[np.datetime64]) -> Fleet | None:
    """Each minute's mean over the dates on which the log covers it. None if it covers none of them."""
    days = np.array([on_shift(shifts, date) for date in dates])  # [dates, minutes]
    if np.isnan(days).all():
        return None
    return Fleet(np.nansum(days, axis=0) / np.isfinite(days).sum(axis=0).clip(1))


def on_shift(shifts: pd.DataFrame, date: np.datetime64) -> Floats:
    """[minutes of the day] the time worked in each minute, in vehicles. NaN where the log does not reach."""
    start, end = (shifts[name].to_numpy() for name in ("start", "end"))
    today = (start < date + DAY) & (end > date)
    if not today.any():
        return np.full(DAY_MIN, np.nan)
    marks = np.arange(DAY_MIN + 1)

    def minutes_since(times: np.ndarray) -> Floats:  # [marks] summed over the times that lie before each mark
        minutes = np.sort((times[today] - date) / MINUTE)
        passed = np.searchsorted(minutes, marks)
        return passed * marks - np.append(0, np.cumsum(minutes))[passed]

    vehicles = np.diff(minutes_since(start) - minutes_since(end)).round(6)
    is_covered = (date + marks[1:] * MINUTE > start.min()) & (date + marks[:-1] * MINUTE < end.max())
    return np.where(is_covered, vehicles, np.nan)


def with_drivers(city: City, days: Sequence[Day], log: GpsLog) -> list[Day]:
    """`days` were placed from `log.trips`. Those that the log's shifts do not reach stay as they are."""
    first = days[0].date
    span = int((days[-1].date - first) / DAY) + 1
    # Group 0 holds the fixes before the first day, and the last group those after the last.
    group = ((log.idle["time"].to_numpy() - first) // DAY + 1).clip(0, span + 1).astype(np.min_scalar_type(span + 1))
    by_day, bounds = np.argsort(group, kind="stable"), offsets_of(np.bincount(group, minlength=span + 2))
    placed = []
    for day in days:
        own = int((day.date - first) / DAY) + 1
        drivers = _drivers(city, day.date, log, log.idle.iloc[by_day[bounds[own] : bounds[own + 1]]])
        placed.append(day if np.isnan(drivers.on_shift).all() else replace(day, drivers=drivers))
    return placed


def _drivers(city: City, date: np.datetime64, log: GpsLog, vacant: pd.DataFrame) -> Drivers:
    def minutes(times: pd.Series) -> Floats:
        return (times.to_numpy() - date) / MINUTE

    requested = log.trips["request_time"].to_numpy()
    trips = log.trips.iloc[slice(*np.searchsorted(requested, np.array([date, date + DAY], requested.dtype)))]
    origin, destination = locate_ends(city.grid, trips)
    trips = trips[(origin != OUTSIDE) & (destination != OUTSIDE)]
    node = city.grid.locate(vacant["lat"].to_numpy(), vacant["lon"].to_numpy())
    vacant, node = vacant[node != OUTSIDE], node[node != OUTSIDE]
    vehicle = pd.factorize(pd.concat([vacant["vehicle_id"], trips["vehicle_id"]]))[0].astype(np.int32)  # null: -1
    return Drivers(
        on_shift=on_shift(log.shifts, date),
        vehicle=vehicle[len(vacant) :],
        pickup_min=minutes(trips["pickup_time"]).astype(np.float32),
        dropoff_min=minutes(trips["dropoff_time"]).astype(np.float32),
        vacant_vehicle=vehicle[: len(vacant)],
        vacant_min=minutes(vacant["time"]).astype(np.float32),
        vacant_node=node.astype(np.int16),
    )
