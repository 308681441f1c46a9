"""Idle vehicles that look for riders as the logged drivers did."""

import numpy as np

from zoo.arrays import Ints, offsets_of
from zoo.city import DAY_MIN, City, Day
from zoo.errors import ZooError
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.tracks import Legs, empty_legs, track_of
from zoo.sim.street.zones import zones_of

PART_MIN = 240  # drivers' habits are told apart by parts of the day of this length
PARTS = DAY_MIN // PART_MIN
LEG_MIN = 20.0  # shorter legs follow every turn of a search, and pick-ups then add km on top of it


class Cruising:
    """A free vehicle does for a while what a driver of that day did who was free in the same zone, then draws again.

    From a GPS log that is the next `LEG_MIN` minutes of a track; from rides alone, the way to the next pick-up. The
    driver is drawn from the same part of the day, or else from the whole day.
    """

    def __init__(self, city: City, day: Day, vehicles: int, rng: np.random.Generator) -> None:
        if day.shifts is None:
            raise ZooError(f"scenario.idle=cruise copies logged drivers, and {day.label} has no vehicle ids.")
        self._zones, self._rng, self._busy_until = zones_of(city), rng, np.zeros(vehicles)
        legs = empty_legs(track_of(day), LEG_MIN)
        group = self._group(legs.start, legs.minute)
        self._legs = Legs._make(column[np.argsort(group, kind="stable")] for column in legs)
        self._first = offsets_of(np.bincount(group, minlength=len(self._zones) * PARTS))

    def moves(self, seen: StreetObservation, assignment: Assignment) -> Moves:
        self._busy_until[np.asarray(assignment.vehicle, np.int64)] = 0
        parked = seen.parked(assignment)
        vehicle = parked[self._busy_until[parked] <= seen.minute]
        group = self._group(seen.plan.end_node[vehicle], seen.minute)
        is_known, morning = self._first[group] < self._first[group + 1], group - group % PARTS
        start = self._first[np.where(is_known, group, morning)]
        count = self._first[np.where(is_known, group + 1, morning + PARTS)] - start
        leg = (start + (self._rng.random(len(vehicle)) * count).astype(np.int64))[count > 0]
        vehicle = vehicle[count > 0]
        self._busy_until[vehicle] = seen.minute + self._legs.minutes[leg]
        is_driven = self._legs.start[leg] != self._legs.end[leg]
        return Moves(vehicle[is_driven], self._legs.end[leg[is_driven]])

    def _group(self, node: Ints, minute: np.ndarray | float) -> Ints:
        return self._zones.of_node[node] * PARTS + np.asarray(minute // PART_MIN % PARTS).astype(np.int64)
