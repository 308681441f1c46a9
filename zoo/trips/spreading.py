"""Undoing the rounding of published trips, at random, so that a simulation sees no artificial crowds."""

import numpy as np
import pandas as pd

from zoo.trips import zones
from zoo.trips.cleaning import time_order
from zoo.trips.layouts import ENDS


def spread(trips: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Trips ready to simulate; `trips` itself if nothing in it was rounded.

    An end that stands at a TLC zone's centre moves to one of the zone's cells. Times rounded to
    `attrs["rounded_minutes"]` move later within that span, a trip's times all by the same amount.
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
    seconds = trips["request_time"].to_numpy().astype("datetime64[s]").view(np.int64)
    is_rounded = seconds % (60 * minutes) == 0
    delay = (random.integers(60 * minutes, size=len(trips)) * is_rounded).astype("timedelta64[s]")
    return {
        name: trips[name].to_numpy() + delay
        for name in ("request_time", "pickup_time", "dropoff_time")
        if name in trips
    }
