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
from zoo.city.logged_days import day_shifts, ends_of, minutes_into, trips_of_day
from zoo.city.service_days import MINUTE
from zoo.trips import GpsLog


def fit_fleet(shifts: pd.DataFrame, dates: Iterable[np.datetime64]) -> Fleet | None:
    """Each minute's mean over the dates on which the log covers it. None if it covers none of them."""
    days = np.array([on_shift(shifts, date) for date in dates])  # [dates, minutes]
    if np.isnan(days).all():
        return None
    return Fleet(np.nansum(days, axis=0) / np.isfinite(days).sum(axis=0).clip(1))


def on_shift(shifts: pd.DataFrame, date: np.datetime64, start_min: int = 0, end_min: int = DAY_MIN) -> Floats:
    """[end_min] the time worked in each minute, in vehicles. NaN where the day or the log does not reach."""
    start, end = (shifts[name].to_numpy() for name in ("start", "end"))
    today = (start < date + end_min * MINUTE) & (end > date + start_min * MINUTE)
    if not today.any():
        return np.full(end_min, np.nan)
    marks = np.arange(end_min + 1)

    def minutes_since(times: np.ndarray) -> Floats:  # [marks] summed over the times that lie before each mark
        minutes = np.sort((times[today] - date) / MINUTE)
        passed = np.searchsorted(minutes, marks)
        return passed * marks - np.append(0, np.cumsum(minutes))[passed]

    vehicles = np.diff(minutes_since(start) - minutes_since(end)).round(6)
    is_covered = (date + marks[1:] * MINUTE > start.min()) & (date + marks[:-1] * MINUTE < end.max())
    return np.where(is_covered & (marks[:-1] >= start_min), vehicles, np.nan)


def with_drivers(city: City, days: Sequence[Day], log: GpsLog) -> list[Day]:
    """`days` were placed from `log.trips`. Those that the log's shifts do not reach stay as they are."""
    times = log.idle["time"].to_numpy()
    marks = np.concatenate([ends_of(day) for day in days]).astype(times.dtype)
    # The odd groups are the days. The even ones hold the fixes before, between and after them.
    group = marks.searchsorted(times, "right").astype(np.min_scalar_type(len(marks)))
    by_group, bounds = np.argsort(group, kind="stable"), offsets_of(np.bincount(group, minlength=len(marks) + 1))
    rows = (by_group[first:stop] for first, stop in zip(bounds[1:-1:2], bounds[2::2], strict=True))
    return [_with_log(city, day, log, log.idle.iloc[own]) for day, own in zip(days, rows, strict=True)]


def _with_log(city: City, day: Day, log: GpsLog, vacant: pd.DataFrame) -> Day:
    working = on_shift(log.shifts, day.date, day.start_min, day.end_min)
    if np.isnan(working).all():
        return day
    trips = trips_of_day(city, log.trips, day)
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
