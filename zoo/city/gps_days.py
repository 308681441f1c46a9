"""Placing a GPS log on a city: each day's drivers, and the fleet's schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from zoo.arrays import Floats, offsets_of
from zoo.city.city import City
from zoo.city.days import DAY_MIN, Day
from zoo.city.drivers import Drivers, Fleet
from zoo.city.grid import OUTSIDE
from zoo.city.logged_days import DAY, MINUTE, day_shifts, minutes_into, trips_of_day
from zoo.trips import GpsLog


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
        placed.append(_with_log(city, day, log, log.idle.iloc[by_day[bounds[own] : bounds[own + 1]]]))
    return placed


def _with_log(city: City, day: Day, log: GpsLog, vacant: pd.DataFrame) -> Day:
    working = on_shift(log.shifts, day.date)
    if np.isnan(working).all():
        return day
    trips = trips_of_day(city, log.trips, day.date)
    node = city.grid.locate(vacant["lat"].to_numpy(), vacant["lon"].to_numpy())
    vacant, node = vacant[node != OUTSIDE], node[node != OUTSIDE]
    vehicle, ids = pd.factorize(pd.concat([vacant["vehicle_id"], trips["vehicle_id"]]))  # null: -1
    drivers = Drivers(
        on_shift=working,
        vehicle=vehicle[len(vacant) :].astype(np.int32),
        pickup_min=minutes_into(day.date, trips["pickup_time"]).astype(np.float32),
        dropoff_min=minutes_into(day.date, trips["dropoff_time"]).astype(np.float32),
        vacant_vehicle=vehicle[: len(vacant)].astype(np.int32),
        vacant_min=minutes_into(day.date, vacant["time"]).astype(np.float32),
        vacant_node=node.astype(np.int16),
    )
    fixes = drivers.vacant_vehicle, drivers.vacant_min, drivers.vacant_node
    km = float(vacant["km"].sum()), float(trips["km"].sum() or np.nan)
    return replace(day, drivers=drivers, shifts=day_shifts(day, trips, drivers.vehicle, ids, log.shifts, fixes, km))
