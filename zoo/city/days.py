"""Days of orders on a city's nodes: real trips placed on it, or days drawn from its demand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from zoo.arrays import Bools, Floats, Ints
from zoo.city.city import City
from zoo.city.drivers import Drivers, Shifts
from zoo.city.grid import OUTSIDE, Grid
from zoo.city.service_days import CALENDAR, DAY_MIN, MINUTE, DayHours, Span
from zoo.city.within_cells import km_within_cells
from zoo.errors import ZooError

if TYPE_CHECKING:
    import pandas as pd

FIRST_SIMULATED_DATE = np.datetime64("2000-01-01")
# The first of the simulated days that size a scenario, apart from any that train or test.
SIZING_DAY = 9000
PER_ORDER = (
    "order_id", "minute", "origin", "destination", "price", "passengers", "ride_min", "quote", "cell_km",
    "logged_wait_min", "logged_status", "is_copy",
)  # fmt: skip
# A longer ride is a meter that was left running.
LONGEST_RIDE_MIN = 180


class NoTripInCity(ZooError):
    pass


@dataclass(frozen=True, eq=False)
class Day:
    """One day's orders by request time."""

    date: np.datetime64
    is_simulated: bool
    order_id: NDArray[Any]  # [orders] the user's ids, else row numbers
    minute: Floats  # [orders] since the midnight that begins `date`, ascending; a service day's run past 1440
    origin: Ints  # [orders] node
    destination: Ints  # [orders] node
    price: Floats  # [orders]
    passengers: Ints  # [orders]
    drivers: Drivers | None = None  # what the real fleet did, where a GPS log shows it
    shifts: Shifts | None = None  # where the data names its vehicles
    ride_min: Floats | None = None  # [orders] recorded time aboard, NaN where there is none
    is_benchmark: bool = False  # one of the NeurADP days
    quote: Floats | None = None  # [orders] the fare as it is known at the request, where `price` is a meter's
    cell_km: Floats | None = None  # [orders] the length of a trip within one cell, and 0 for the others
    start_min: int = 0  # a full hour, like the next
    end_min: int = DAY_MIN  # under two days
    logged_wait_min: Floats | None = None  # [orders] from the request to the real pick-up, NaN where there is none
    logged_status: NDArray[np.str_] | None = None  # [orders] completed, cancelled or lost, where some had no ride
    is_copy: Bools | None = None  # [orders] where a scenario has added further ones, which no log holds

    def __len__(self) -> int:
        return len(self.minute)

    @property
    def hour(self) -> Ints:  # [orders] of the clock
        return hour_of(self.minute)

    @property
    def label(self) -> str:
        return (
            f"simulated day {self.number - FIRST_SIMULATED_DATE.astype(int)}" if self.is_simulated else str(self.date)
        )

    @property
    def number(self) -> int:
        """Differs between days, so that seeds can."""
        return int(self.date.astype("datetime64[D]").astype(int)) % 2**31

    def select(self, orders: Ints | Bools | slice) -> "Day":
        own = {name: getattr(self, name)[orders] for name in PER_ORDER if getattr(self, name) is not None}
        return replace(self, drivers=None, shifts=None, **own)


def hour_of(minute: Floats | Ints) -> Ints:
    return (minute // 60).astype(np.int64) % 24


def tariff_price(city: City, minute: Floats, origin: Ints, destination: Ints) -> Floats:
    minutes = city.travel.minutes(origin, destination, hour_of(minute))
    return city.tariff.price(city.travel.km[origin, destination], minutes)


def draw_days(city: City, numbers: Iterable[int], scale: float = 1.0) -> list[Day]:
    """Simulated days. A number always gives the same day; `scale` multiplies the demand."""
    days = []
    for number in numbers:
        minute, origin, destination = city.demand.draw(np.random.default_rng([number, 1]), scale)
        price, ids = tariff_price(city, minute, origin, destination), np.arange(len(minute))
        date = FIRST_SIMULATED_DATE + number
        days.append(Day(date, True, ids, minute, origin, destination, price, np.ones(len(ids), np.int32)))
    return days


def locate_ends(grid: Grid, trips: "pd.DataFrame") -> tuple[Ints, Ints]:
    """[trips] origin and destination nodes, `OUTSIDE` where the city has none near."""
    origin, destination = (
        grid.locate(trips[f"{end}_lat"].to_numpy(np.float64), trips[f"{end}_lon"].to_numpy(np.float64))
        for end in ("origin", "destination")
    )
    return origin, destination


def dates_and_minutes(times: "pd.Series") -> tuple[NDArray[np.datetime64], Floats]:
    moments = times.to_numpy()
    dates = moments.astype("datetime64[D]")
    return dates, (moments - dates) / np.timedelta64(1, "m")


def place_trips(city: City, trips: "pd.DataFrame", hours: DayHours = CALENDAR) -> list[Day]:
    """The days of a `read_trips` table, without the trips that start or end outside the city."""
    if "order_id" in trips and trips["order_id"].hasnans:  # as floats, ids would lose digits
        trips = trips.assign(order_id=trips["order_id"].astype("string"))
    days = [_place_day(city, trips.iloc[span.rows], span) for span in hours.spans(trips["request_time"].to_numpy())]
    if not any(days):
        swapped = city.grid.locate(trips["origin_lon"].to_numpy()[:1000], trips["origin_lat"].to_numpy()[:1000])
        cause = "Latitude and longitude are swapped" if (swapped != OUTSIDE).any() else "They come from another place"
        raise NoTripInCity(f"None of the {len(trips):,} trips starts and ends in the city {city.name!r}. {cause}.")
    return [day for day in days if len(day)]


def _place_day(city: City, trips: "pd.DataFrame", span: Span) -> Day:
    def column(name: str, default: NDArray[Any]) -> NDArray[Any]:
        return (trips[name].to_numpy() if name in trips else default)[inside]

    origin, destination = locate_ends(city.grid, trips)
    inside = (origin != OUTSIDE) & (destination != OUTSIDE)
    minute = (trips["request_time"].to_numpy() - span.date) / MINUTE
    minute, origin, destination = minute[inside], origin[inside], destination[inside]
    recorded = column("price", np.zeros(len(trips))).astype(np.float64)
    quote = tariff_price(city, minute, origin, destination)
    price = np.where(recorded > 0, recorded, quote)
    ids = column("order_id", np.arange(span.rows.start, span.rows.stop))
    passengers = column("passengers", np.ones(len(trips))).astype(np.int32)
    day = Day(span.date, False, ids, minute, origin, destination, price, passengers)
    day = replace(day, start_min=span.start_min, end_min=span.end_min)
    if (recorded > 0).any() and not trips.attrs.get("has_upfront_prices"):
        day = replace(day, quote=quote)
    ride_min = _recorded_min(trips)
    if ride_min is not None:
        day = replace(day, ride_min=ride_min[inside])
    if "pickup_time" in trips:
        wait_min = (trips["pickup_time"].to_numpy() - trips["request_time"].to_numpy())[inside] / MINUTE
        if np.count_nonzero(wait_min > 0) > np.count_nonzero(
            wait_min == 0
        ):  # else the pick-up stands in for the request
            day = replace(day, logged_wait_min=wait_min.astype(np.float32))
    if "status" in trips:
        day = replace(day, logged_status=trips["status"].to_numpy(str)[inside])
    if (is_within := origin == destination).any():
        day = replace(day, cell_km=km_within_cells(trips[inside], is_within, day.ride_min, city.grid.spacing_km))
    return day


def _recorded_min(trips: "pd.DataFrame") -> Floats | None:
    if "pickup_time" not in trips or "dropoff_time" not in trips:
        return None
    ride_min = (trips["dropoff_time"].to_numpy() - trips["pickup_time"].to_numpy()) / MINUTE
    return np.where((ride_min > 0) & (ride_min <= LONGEST_RIDE_MIN), ride_min, np.nan).astype(np.float32)


def training_window(days: Sequence[Day], rng: np.random.Generator, minutes: int | None = None) -> tuple[Day, int]:
    """A random order's day, so that a stray, thin one is seldom drawn; and that order's minute, if `minutes` fit."""
    sizes = np.array([len(day) for day in days])
    if not sizes.any():
        raise ZooError("There are no orders to train on.")
    day = days[rng.choice(len(days), p=sizes / sizes.sum())]
    if minutes is None:
        return day, day.start_min
    return day, max(day.start_min, min(int(rng.choice(day.minute)), day.end_min - minutes))


def hours_with_orders(days: Sequence[Day], start: int = 0, end: int = DAY_MIN) -> tuple[int, int]:
    """The minutes from `start` to `end`, less the empty hours at either end of the days. All, if none would be left.

    Where they pass midnight, an order counts by its time on the clock.
    """
    origin = max(end - DAY_MIN, 0)
    minutes = [(day.minute - origin) % DAY_MIN + origin for day in days if len(day)] or [np.array([start, end - 1])]
    ends = [(own.min(), own.max()) for own in minutes]
    first, last = max(60 * int(np.min(ends) // 60), start), min(60 * int(np.max(ends) // 60 + 1), end)
    return (first, last) if first < last else (start, end)


def busiest_stretch(day: Day, minutes: int) -> slice:
    """Its orders. The day must have some."""
    ends = np.searchsorted(day.minute, day.minute + minutes)
    first = int(np.argmax(ends - np.arange(len(day))))
    return slice(first, ends[first])
