"""The size of a city's usual ride, in which settings are given so that they suit any currency."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from zoo.city import City, Day, draw_days
from zoo.city.days import SIZING_DAY

ORDERS_AVERAGED = 100_000


class UsualRide(NamedTuple):
    fare: float
    km: float
    minutes: float

    @property
    def fare_per_min(self) -> float:
        return self.fare / self.minutes


@lru_cache(maxsize=4)
def average_day(city: City) -> tuple[Day, float]:
    """About `ORDERS_AVERAGED` drawn orders, and how many of an average day's orders each stands for."""
    weight = max(city.demand.orders_per_day, 1) / ORDERS_AVERAGED
    return draw_days(city, [SIZING_DAY], 1 / weight)[0], weight


@lru_cache(maxsize=16)
def usual_ride(city: City) -> UsualRide:
    day, _ = average_day(city)
    minutes = city.travel.minutes(day.origin, day.destination, (day.minute // 60).astype(np.int64))
    km = city.travel.km[day.origin, day.destination].mean(dtype=np.float64)
    return UsualRide(float(day.price.mean()), max(float(km), 0.1), float(minutes.mean()))
