"""What logged drivers did between their rides."""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN, Day
from zoo.city.drivers import UNSERVED

LONGEST_SEARCH_MIN = 180  # a longer gap between two sightings is a break
KEY_SPAN_MIN = 4.0 * DAY_MIN  # keeps the sightings of two vehicles far apart


class Track(NamedTuple):
    """Every moment at which the log shows where a vehicle is, by vehicle and then by time."""

    vehicle: Ints  # [sightings]
    minute: Floats  # [sightings]
    node: Ints  # [sightings]
    is_pickup: Bools  # [sightings] the others are drop-offs and vacant fixes
    order: Ints  # [sightings] at a pick-up, its position in the day
    key: Floats  # [sightings] vehicle and time as one ascending number

    def last_seen(self, vehicle: Ints, minute: float) -> Ints:
        """[vehicles] the position of each one's last sighting up to that minute, or -1."""
        last = np.searchsorted(self.key, vehicle * KEY_SPAN_MIN + minute, "right") - 1
        return np.where(self.vehicle[last] == vehicle, last, -1)


class Legs(NamedTuple):
    """Stretches of driving or standing without a rider."""

    minute: Floats  # [legs] of the start
    start: Ints  # [legs] node
    end: Ints  # [legs] node
    minutes: Floats  # [legs]


def track_of(day: Day) -> Track:
    log, fixes = day.shifts, day.drivers
    assert log is not None
    rides = np.flatnonzero(log.served_by != UNSERVED)
    parts = [
        (log.served_by[rides], log.pickup_min[rides], day.origin[rides]),
        (log.served_by[rides], log.dropoff_min[rides], day.destination[rides]),
        *([(fixes.vacant_vehicle, fixes.vacant_min, fixes.vacant_node)] if fixes else []),
    ]
    vehicle, minute, node = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    order = np.append(rides, np.full(len(node) - len(rides), -1))
    in_time = np.lexsort((order >= 0, minute, vehicle))
    columns = vehicle, minute, node, order >= 0, order, vehicle * KEY_SPAN_MIN + minute
    return Track._make(column[in_time] for column in columns)


def empty_legs(track: Track, leg_min: float) -> Legs:
    """From each sighting of a free vehicle to its first one `leg_min` later, or to its next pick-up if sooner."""
    key, last = track.key, len(track.node) - 1
    start = np.flatnonzero(~track.is_pickup)
    pickups = np.append(np.flatnonzero(track.is_pickup), last)
    end = np.minimum(np.searchsorted(key, key[start] + leg_min), pickups[np.searchsorted(pickups, start)])
    minutes = key[end] - key[start]
    kept = (minutes > 0) & (minutes <= LONGEST_SEARCH_MIN)
    return Legs(track.minute[start[kept]], track.node[start[kept]], track.node[end[kept]], minutes[kept])
