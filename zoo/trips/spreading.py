"""Undoing the rounding of published trips, at random, so that a simulation sees no artificial crowds."""

import numpy as np
import pandas as pd

from zoo.trips import zones
from zoo.trips.cleaning import time_order
from zoo.trips.layouts import ENDS, TIMES


def spread(trips: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Trips ready to simulate; `trips` itself if nothing in it was rounded.

    An end that stands at a TLC zone's centre moves to one of the zone's cells. Times rounded to
    `attrs["rounded_minutes"]` move by up to half that span either way, a trip's times all by the same amount, and a
    vehicle's trips stay clear of each other where the rounding allows.
    """
    random = np.random.default_rng(seed)
    moved: dict[str, np.ndarray] = {}
    for end in ENDS:
        moved |= _spread_places(trips, end, random)
    minutes = trips.attrs.get("rounded_minutes", 0)
    if minutes:
        moved |= _spread_times(trips, minutes, random)
    if not moved:
        return trips
    result = trips.assign(**moved)
    if minutes:
        result = result.take(time_order(moved["request_time"])).reset_index(drop=True)
    result.attrs = {key: value for key, value in trips.attrs.items() if key != "rounded_minutes"}
    return result


def _spread_places(trips: pd.DataFrame, end: str, random: np.random.Generator) -> dict[str, np.ndarray]:
    names = f"{end}_lat", f"{end}_lon"
    zone = zones.zone_centred_at(*(trips[name].to_numpy() for name in names))
    if not zone.any():
        return {}
    table = zones.zone_table()
    cell = table.first_cell[zone] + (random.random(len(zone)) * np.diff(table.first_cell)[zone]).astype(np.int64)
    return {
        name: np.where(zone > 0, centres[cell], trips[name].to_numpy())
        for name, centres in zip(names, table.cell_centre, strict=True)
    }


def _spread_times(trips: pd.DataFrame, minutes: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    day, second = np.divmod(_seconds(trips["request_time"]), 86400)
    is_rounded = second % (60 * minutes) == 0
    earliest, latest = -30 * minutes * is_rounded, (30 * minutes - 1) * is_rounded  # [trips] seconds to move by
    at_midnight = np.flatnonzero(second == 0)
    earliest[at_midnight[~np.isin(day[at_midnight] - 1, day)]] = 0  # no trip moves to a day that the data lacks
    shift = random.integers(earliest, latest, endpoint=True)
    if "vehicle_id" in trips and "dropoff_time" in trips:
        vehicle = pd.factorize(trips["vehicle_id"])[0]
        pickup = trips.get("pickup_time", trips["request_time"])
        start, duration = _seconds(pickup), _seconds(trips["dropoff_time"]) - _seconds(pickup)
        rows = np.flatnonzero((vehicle >= 0) & pickup.notna() & trips["dropoff_time"].notna())
        # Of trips rounded to one time, the longest goes last, which leaves the most room for the others.
        rows = rows[np.lexsort((duration[rows], start[rows], vehicle[rows]))]
        window = start[rows] + earliest[rows], start[rows] + latest[rows]
        shift[rows] = _starts_in_turn(vehicle[rows], *window, duration[rows], random) - start[rows]
    return {name: trips[name].to_numpy() + shift.astype("timedelta64[s]") for name in TIMES if name in trips}


def _seconds(times: pd.Series) -> np.ndarray:
    return times.to_numpy().astype("datetime64[s]").view(np.int64)


def _starts_in_turn(
    vehicle: np.ndarray, earliest: np.ndarray, latest: np.ndarray, duration: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """[trips] A start in each trip's window, after the end of its vehicle's trip before wherever the windows allow."""
    must_overlap = earliest[:-1] + duration[:-1] > latest[1:]
    chain = np.cumsum(np.r_[True, (np.diff(vehicle) != 0) | must_overlap][: len(vehicle)])

    def raised(times: np.ndarray) -> np.ndarray:
        return pd.Series(times).groupby(chain).cummax().to_numpy()

    def lowered(times: np.ndarray) -> np.ndarray:
        return pd.Series(times[::-1]).groupby(chain[::-1]).cummin().to_numpy()[::-1]

    # On a clock that stops during trips, trips do not overlap exactly if their starts never go down.
    driven = np.cumsum(duration) - duration
    low, high = raised(earliest - driven), lowered(latest - driven)
    drawn = random.integers(np.minimum(low, high), np.maximum(low, high), endpoint=True)
    in_turn = (raised(drawn) + lowered(drawn)) // 2  # either alone would make trips late, or early
    return np.clip(in_turn + driven, earliest, latest)
