"""The fleet of a scenario that is given none: as many vehicles as serve about a set share of the orders."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from zoo.city import City, Day

SERVED_TOLERANCE = 0.01
MOST_SIZES_TRIED = 8
# One day is played for all those that are up to this many times smaller than the largest of them.
ALIKE = 1.25
# The quietest days, up to this share of the orders, count as alike whatever their sizes.
QUIETEST_SHARE = 0.1


def busiest_hours_vehicles(city: City, day: Day) -> int:
    """By Little's law, the busiest hour's rides alone keep this many vehicles busy."""
    hour = (day.minute // 60).astype(np.int64)
    return max(1, round(np.bincount(hour, city.travel.minutes(day.origin, day.destination, day.hour)).max() / 60))


def most_rides_at_once(city: City, day: Day, lead_min: float) -> int:
    """If each order held a vehicle from its request, for `lead_min` and then for its ride."""
    ride_min = city.travel.minutes(day.origin, day.destination, day.hour)
    if day.ride_min is not None:
        ride_min = np.where(np.isnan(day.ride_min), ride_min, day.ride_min)
    ended = np.sort(day.minute + lead_min + ride_min).searchsorted(day.minute, "right")
    return int((np.arange(1, len(day) + 1) - ended).max(initial=0))


def typical_days(days: Sequence[Day]) -> dict[Day, float]:
    """A day of each size, and the share of all the orders that it stands for."""
    left, orders = sorted((day for day in days if len(day)), key=len), sum(map(len, days))
    typical = {}
    while left:
        least = len(left[-1]) / ALIKE if sum(map(len, left)) > QUIETEST_SHARE * orders else 0
        alike = [day for day in left if len(day) >= least]
        typical[alike[len(alike) // 2]] = sum(map(len, alike)) / orders
        left = left[: -len(alike)]
    return typical


def size_that_serves(
    aim: float, share_served: Callable[[int, Day], float], days: Mapping[Day, float], first: int, most: int
) -> int:
    """Searching from the size `first`. If none reaches `aim`, the smallest that serves about as many as any does.

    `days` are those of `typical_days`.
    """
    size, served = min(first, most), dict[int, float]()
    while size not in served and len(served) < MOST_SIZES_TRIED:
        served[size] = sum(weight * share_served(size, day) for day, weight in days.items())
        if abs(served[size] - aim) <= SERVED_TOLERANCE:
            return size
        size = min(_next_size(aim, served), most)
    best = min(abs(share - aim) for share in served.values())
    return min(size for size, share in served.items() if abs(share - aim) <= best + SERVED_TOLERANCE / 2)


def _next_size(aim: float, served: dict[int, float]) -> int:
    """Between the nearest sizes on either side of the aim, or else well beyond the one side that is known."""
    small = max((size for size, share in served.items() if share < aim), default=None)
    large = min((size for size, share in served.items() if share > aim), default=None)
    if large is None:
        assert small is not None
        return int(np.ceil(small * np.clip(1 + 3 * (aim - served[small]), 1.25, 3)))
    if small is None:
        return max(1, int(large * 0.75))
    return round(small + (large - small) * (aim - served[small]) / (served[large] - served[small]))
