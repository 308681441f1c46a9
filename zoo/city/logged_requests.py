"""A platform's requests as arrays: when each was answered, and from where its driver came."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from zoo.arrays import Bools, Floats, Ints
from zoo.city.city import City
from zoo.city.days import hour_of, locate_ends
from zoo.city.grid import OUTSIDE
from zoo.city.service_days import MINUTE
from zoo.trips.layouts import PLATFORM_COLUMNS

# Where no assignment is logged, it is taken to come as on the street: half a step after the request.
USUAL_ANSWER_MIN = 0.5


@dataclass(frozen=True, eq=False)
class Requests:
    """All are [requests]. Times are minutes since the log's first midnight, and NaN where unknown."""

    requested: Floats
    assigned: Floats  # NaN for the lost ones
    arrived: Floats
    picked_up: Floats
    dropped_off: Floats
    gave_up: Floats  # for those without a ride
    origin: Ints  # node, or `OUTSIDE`, like the next
    destination: Ints
    is_cancelled: Bools
    is_lost: Bools
    vehicle: Ints  # -1 where none is named
    previous: Ints  # the last ride that the same vehicle was given before this request, or -1
    knows_assignments: bool

    def __len__(self) -> int:
        return len(self.requested)

    @property
    def is_served(self) -> Bools:
        return ~(self.is_cancelled | self.is_lost)

    @property
    def free_since(self) -> Floats:
        """The previous drop-off of the request's vehicle. It may come after the assignment."""
        return np.where(self.previous >= 0, self.dropped_off[self.previous], np.nan)

    @property
    def set_off(self) -> Floats:
        return np.maximum(self.assigned, np.nan_to_num(self.free_since, nan=-np.inf))


def is_platform_log(trips: pd.DataFrame) -> bool:
    return any(name in trips for name in PLATFORM_COLUMNS)


def logged_requests(city: City, trips: pd.DataFrame) -> Requests:
    midnight = trips["request_time"].to_numpy().min().astype("datetime64[D]")

    def minutes(name: str) -> Floats:
        return (trips[name].to_numpy() - midnight) / MINUTE if name in trips else np.full(len(trips), np.nan)

    def has_status(status: str) -> Bools:
        return (trips["status"] == status).to_numpy() if "status" in trips else np.zeros(len(trips), np.bool_)

    requested, picked_up, is_lost = minutes("request_time"), minutes("pickup_time"), has_status("lost")
    assigned = np.maximum(minutes("assigned_time"), requested)
    if "assigned_time" not in trips:
        assigned = np.where(is_lost, np.nan, np.fmin(requested + USUAL_ANSWER_MIN, picked_up))
    vehicle = pd.factorize(trips["vehicle_id"])[0] if "vehicle_id" in trips else np.full(len(trips), -1)
    origin, destination = locate_ends(city.grid, trips)
    return Requests(
        requested=requested,
        assigned=assigned,
        arrived=np.minimum(minutes("arrival_time"), picked_up),
        picked_up=picked_up,
        dropped_off=minutes("dropoff_time"),
        gave_up=minutes("cancel_time"),
        origin=origin,
        destination=destination,
        is_cancelled=has_status("cancelled"),
        is_lost=is_lost,
        vehicle=vehicle,
        previous=_previous_rides(vehicle, np.where(np.isnan(picked_up), assigned, picked_up), np.isfinite(picked_up)),
        knows_assignments="assigned_time" in trips,
    )


def approaches(city: City, log: Requests, fewest: int) -> tuple[Ints, Ints]:
    """The requests whose drivers set off from a known place, and that node: where their last ride had just ended.

    The longer a driver was free, the farther from there they may have been, so the shortest gap that gives `fewest`
    requests is taken.
    """
    start = np.where(log.previous >= 0, log.destination[log.previous], OUTSIDE)
    is_placed = (start != OUTSIDE) & (log.origin != OUTSIDE) & ~(log.picked_up < log.free_since)
    gap_min = np.where(is_placed, log.assigned - log.free_since, np.nan)
    for longest_min in (1, 2, 5, 15):
        if len(known := np.flatnonzero(gap_min <= longest_min)) >= fewest:
            break
    return known, start[known]


def road_min(city: City, start: Ints, end: Ints, minute: Floats) -> Floats:
    return city.travel.hour_factor[hour_of(minute)] * city.travel.drive_min[start, end]


def _previous_rides(vehicle: Ints, minute: Floats, is_ride: Bools) -> Ints:
    order = np.lexsort((minute, vehicle))
    last_ride = np.maximum.accumulate(np.where(is_ride[order], np.arange(len(order)), -1))
    before = np.append(-1, last_ride[:-1])
    is_own = (before >= 0) & (vehicle[order[before]] == vehicle[order]) & (vehicle[order] >= 0)
    previous = np.empty(len(order), np.int64)
    previous[order] = np.where(is_own, order[before], -1)
    return previous
