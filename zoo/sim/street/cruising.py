"""Idle vehicles that look for riders as the logged drivers did."""

import numpy as np

from zoo.arrays import Ints, offsets_of
from zoo.city import DAY_MIN, City, Day
from zoo.city.drivers import UNSERVED
from zoo.errors import ZooError
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.zones import zones_of

PART_MIN = 240  # drivers' habits are told apart by parts of the day of this length
PARTS = DAY_MIN // PART_MIN
LONGEST_SEARCH_MIN = 180  # a longer gap between two rides is a break


class Cruising:
    """After a ride, a vehicle heads for a place where a driver who dropped off in that zone found the next rider.

    The drivers are the day's own: one is drawn from those of the same part of the day, or else from the whole day.
    """

    def __init__(self, city: City, day: Day, vehicles: int, rng: np.random.Generator) -> None:
        if (log := day.shifts) is None:
            raise ZooError(f"scenario.idle=cruise copies logged drivers, and {day.label} has no vehicle ids.")
        self._zones, self._rng, self._has_had_ride = zones_of(city), rng, np.zeros(vehicles, dtype=np.bool_)
        rides = np.flatnonzero(log.served_by != UNSERVED)
        rides = rides[np.lexsort((log.pickup_min[rides], log.served_by[rides]))]
        before, after = rides[:-1], rides[1:]
        is_search = log.served_by[before] == log.served_by[after]
        is_search &= log.pickup_min[after] - log.dropoff_min[before] <= LONGEST_SEARCH_MIN
        before, after = before[is_search], after[is_search]
        group = self._group(day.destination[before], log.dropoff_min[before])
        self._found_at = day.origin[after][np.argsort(group, kind="stable")]  # [searches] node, by zone and part
        self._first = offsets_of(np.bincount(group, minlength=len(self._zones) * PARTS))

    def moves(self, seen: StreetObservation, assignment: Assignment) -> Moves:
        self._has_had_ride |= seen.plan.riders > 0
        parked = seen.parked(assignment)
        vehicle = parked[self._has_had_ride[parked]]
        self._has_had_ride[vehicle] = False
        group = self._group(seen.plan.end_node[vehicle], seen.minute)
        is_known, morning = self._first[group] < self._first[group + 1], group - group % PARTS
        start = self._first[np.where(is_known, group, morning)]
        count = self._first[np.where(is_known, group + 1, morning + PARTS)] - start
        drawn = start + (self._rng.random(len(vehicle)) * count).astype(np.int64)
        return Moves(vehicle[count > 0], self._found_at[drawn[count > 0]])

    def _group(self, node: Ints, minute: np.ndarray | float) -> Ints:
        return self._zones.of_node[node] * PARTS + np.asarray(minute // PART_MIN % PARTS).astype(np.int64)
