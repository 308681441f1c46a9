"""Placing a logged fleet's shifts on a city, a day at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from zoo.arrays import Floats, Ints
from zoo.city.city import City
from zoo.city.days import DAY_MIN, LONGEST_RIDE_MIN, Day, locate_ends
from zoo.city.drivers import UNSERVED, Shifts
from zoo.city.grid import OUTSIDE
from zoo.city.service_days import MINUTE

# Where only rides are logged, a longer break between two ends a shift, and a shift begins this long before its first.
SHIFT_BREAK, SHIFT_LEAD = np.timedelta64(3, "h"), np.timedelta64(10, "m")
# With ids on fewer of its rides, a table shows only a part of the fleet that drove them.
LEAST_SHARE_WITH_IDS = 0.9
KEY_SPAN_MIN = 2.0 * DAY_MIN  # keeps the sightings of two vehicles apart

Sightings = tuple[Ints, Floats, Ints]  # vehicle, minute, node


def with_shifts_of_rides(city: City, days: Sequence[Day], trips: pd.DataFrame) -> list[Day]:
    """`days` were placed from `trips`. They stay as they are unless the trips name their vehicles."""
    if "vehicle_id" not in trips:
        return list(days)
    pickup, dropoff = ride_times(city, trips)
    has_id = trips["vehicle_id"].notna()
    was_ridden = has_id | trips["dropoff_time"].notna() if "dropoff_time" in trips else has_id
    if not has_id.any() or has_id.sum() < LEAST_SHARE_WITH_IDS * was_ridden.sum():
        return list(days)
    trips = trips.assign(pickup_time=pickup, dropoff_time=dropoff)
    shifts, placed = _shifts_of(trips[has_id]), []
    for day in days:
        own = trips_of_day(city, trips, day)
        served_by, ids = pd.factorize(own["vehicle_id"])
        placed.append(replace(day, shifts=day_shifts(day, own, served_by, ids, shifts)))
    return placed


def ride_times(city: City, trips: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Pick-ups and drop-offs. Where one is not recorded, the request and the fitted time stand in.

    The fitted time also replaces a duration that no simulator replays, such as that of a meter left running.
    """
    pickup = trips.get("pickup_time", trips["request_time"]).fillna(trips["request_time"])
    dropoff = trips.get("dropoff_time", pickup)
    is_plausible = ((dropoff - pickup) / MINUTE).between(0, LONGEST_RIDE_MIN, inclusive="right")
    origin, destination = (node.clip(0) for node in locate_ends(city.grid, trips))
    fitted = pickup + pd.to_timedelta(city.travel.minutes(origin, destination, pickup.dt.hour.to_numpy()), "min")
    return pickup, dropoff.where(is_plausible, fitted.astype(pickup.dtype))


def trips_of_day(city: City, trips: pd.DataFrame, day: Day) -> pd.DataFrame:
    """The rows that became that day's orders."""
    requested = trips["request_time"].to_numpy()
    own = trips.iloc[slice(*np.searchsorted(requested, ends_of(day).astype(requested.dtype)))]
    return own[np.minimum(*locate_ends(city.grid, own)) != OUTSIDE]


def ends_of(day: Day) -> np.ndarray:
    """[2] the times at which it begins and ends."""
    return day.date + np.array([day.start_min, day.end_min]) * MINUTE


def minutes_into(date: np.datetime64, times: pd.Series) -> Floats:
    return (times.to_numpy() - date) / MINUTE


def day_shifts(
    day: Day,
    trips: pd.DataFrame,
    served_by: Ints,
    vehicle_ids: pd.Index,
    shifts: pd.DataFrame,
    vacant: Sightings | None = None,
    km: tuple[float, float] = (np.nan, np.nan),
) -> Shifts | None:
    """`trips` are the day's orders, `shifts` the whole log's, and `km` what the fleet drove empty and loaded.

    A shift in which the vehicle is never seen in the city is left out. None if that leaves no shift.
    """
    pickup, dropoff = (minutes_into(day.date, trips[name]) for name in ("pickup_time", "dropoff_time"))
    served = np.flatnonzero(served_by != UNSERVED)
    sightings = [
        (served_by[served], pickup[served], day.origin[served]),
        (served_by[served], dropoff[served], day.destination[served]),
        *([vacant] if vacant else []),
    ]
    seen_vehicle, seen_min, seen_node = (np.concatenate(columns) for columns in zip(*sightings, strict=True))
    start, end = (minutes_into(day.date, shifts[name]).clip(day.start_min, day.end_min) for name in ("start", "end"))
    today = np.flatnonzero(start < end)
    vehicle, start, end = vehicle_ids.get_indexer(shifts["vehicle_id"].iloc[today]), start[today], end[today]

    seen_key = seen_vehicle * KEY_SPAN_MIN + seen_min.clip(day.start_min, day.end_min)
    in_time = np.argsort(seen_key)
    seen_key = np.append(seen_key[in_time], np.inf)
    first = np.searchsorted(seen_key, vehicle * KEY_SPAN_MIN + start - 0.01)  # a fix's minute is a float32
    kept = np.flatnonzero((vehicle >= 0) & (seen_key[first] <= vehicle * KEY_SPAN_MIN + end + 0.01))
    if not len(kept):
        return None
    node = seen_node[in_time[first[kept]]].astype(np.int32)
    return Shifts(vehicle_ids.to_numpy(), vehicle[kept], start[kept], end[kept], node, served_by, pickup, dropoff, *km)


def _shifts_of(rides: pd.DataFrame) -> pd.DataFrame:
    """`vehicle_id, start, end`."""
    rides = rides[["vehicle_id", "pickup_time", "dropoff_time"]].sort_values(["vehicle_id", "pickup_time"])
    by_vehicle = rides.groupby("vehicle_id", observed=True, sort=False)
    free_since = by_vehicle["dropoff_time"].cummax().groupby(by_vehicle.ngroup()).shift()
    shift = (~(rides["pickup_time"] - free_since <= SHIFT_BREAK)).cumsum()
    shifts = rides.groupby(shift).agg(
        vehicle_id=("vehicle_id", "first"), start=("pickup_time", "min"), end=("dropoff_time", "max")
    )
    return shifts.assign(start=shifts["start"] - SHIFT_LEAD)
