"""The fleet of a scenario that is given none: as many vehicles as serve about a set share of the orders."""

from collections.abc import Callable

import numpy as np

from zoo.city import City, Day

SERVED_TOLERANCE = 0.01
MOST_SIZES_TRIED = 8


def busiest_hours_vehicles(city: City, day: Day) -> int:
    """By Little's law, the busiest hour's rides alone keep this many vehicles busy."""
    hour = (day.minute // 60).astype(np.int64)
    return max(1, round(np.bincount(hour, city.travel.minutes(day.origin, day.destination, hour)).max() / 60))


def size_that_serves(aim: float, share_served: Callable[[int], float], first: int, most: int) -> int:
    """Searching from the size `first`. If none reaches `aim`, the smallest that serves about as many as any does."""
    size, served = min(first, most), dict[int, float]()
    while size not in served and len(served) < MOST_SIZES_TRIED:
        served[size] = share_served(size)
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
