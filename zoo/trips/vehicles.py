"""Telling a vehicle's id from one that stands for many vehicles, such as a company's or `0` for unknown."""

import numpy as np
import pandas as pd

from zoo.earth import straight_km
from zoo.trips import zones
from zoo.trips.cleaning import time_order
from zoo.trips.layouts import ZONES
from zoo.trips.rows import Rows

_QUICK_RIDE_KMH = 40.0  # in a straight line, for a ride with no recorded duration
_QUICKEST_KMH, _NEAR_KM = 90.0, 1.0  # from one stop to the next
_LONGEST_RIDE_S = 3 * 3600
_MOST_OVERLAP = 0.05  # of an id's ride time; less comes of a meter left running
_FEWEST_JUMPS, _FEWEST_JUMPS_SHARE = 3, 0.02  # of an id's stops


def under_shared_ids(rows: Rows) -> np.ndarray:
    """[rows] Whether a trip's id has overlapping rides that one vehicle could not have driven, even by pooling them."""
    vehicle, ids = pd.factorize(rows.columns["vehicle_id"])
    pickup = rows["pickup_time" if "pickup_time" in rows.columns else "request_time"]
    rides = np.flatnonzero(rows.sieve.kept & (vehicle >= 0) & ~np.isnat(pickup))
    is_shared = np.zeros(len(ids) + 1, dtype=bool)  # the last stands for no id
    if not len(rides):
        return is_shared[vehicle]
    start = _seconds(pickup[rides])
    duration = _seconds(rows["dropoff_time"][rides]) - start if "dropoff_time" in rows.columns else start * 0
    is_timed = (duration > 0) & (duration <= _LONGEST_RIDE_S)
    origin, destination = _ends(rows, rides[~is_timed])
    duration[~is_timed] = np.minimum(3600 * straight_km(*origin, *destination) / _QUICK_RIDE_KMH, _LONGEST_RIDE_S)
    rounding = 60 * rows.rounded_minutes
    # The vehicles' clocks are laid end to end, so that one sort puts each one's rides in order.
    start += vehicle[rides] * (np.ptp(start) + _LONGEST_RIDE_S + rounding + 1) - start.min()

    order = time_order(start)
    end = (start + duration + rounding)[order]
    covered = end - np.maximum(start[order], np.r_[0, np.maximum.accumulate(end)[:-1]])
    ride_s = np.bincount(vehicle[rides], duration, len(ids))
    overlaps = np.bincount(vehicle[rides[order]], covered.clip(0), len(ids)) < (1 - _MOST_OVERLAP) * ride_s

    suspect = overlaps[vehicle[rides]]
    own = rides[suspect]
    is_stop = np.r_[np.ones(len(own), dtype=bool), is_timed[suspect]]  # [2 * own] pick-ups, then drop-offs
    time = np.r_[start[suspect], (start + duration)[suspect]]
    stops = time_order(time, is_stop)
    lat, lon = (np.concatenate(axis)[stops] for axis in zip(*_ends(rows, own), strict=True))
    stopped = np.tile(vehicle[own], 2)[stops]
    reach_km = np.maximum(_NEAR_KM, _QUICKEST_KMH * np.diff(time[stops]) / 3600)
    is_jump = (straight_km(lat[:-1], lon[:-1], lat[1:], lon[1:]) > reach_km) & (np.diff(stopped) == 0)
    fewest = np.maximum(_FEWEST_JUMPS, _FEWEST_JUMPS_SHARE * np.bincount(stopped, minlength=len(ids)))
    is_shared[:-1] = np.bincount(stopped[1:][is_jump], minlength=len(ids)) >= fewest
    return is_shared[vehicle]


def _seconds(times: np.ndarray) -> np.ndarray:
    return times.view(np.int64) // 1_000_000


def _ends(rows: Rows, which: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Latitudes and longitudes of these trips' origins, and of their destinations."""
    if rows.has_zones:
        lat, lon = zones.zone_table().centre
        return [(lat[rows[name][which]], lon[rows[name][which]]) for name in ZONES]
    return [(lat[which], lon[which]) for lat, lon in rows.places()]
