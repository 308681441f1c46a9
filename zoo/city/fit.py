"""Fit a city to a table of trips."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.arrays import Bools, Floats, Ints
from zoo.city.city import City
from zoo.city.days import dates_and_minutes, locate_ends
from zoo.city.demand import Demand, fit_demand
from zoo.city.fit_platform import fit_platform
from zoo.city.fit_travel import STATED_KMH, fit_travel, stated_travel
from zoo.city.gps_days import fit_fleet
from zoo.city.grid import FINEST_RESOLUTION, OUTSIDE, Grid, cells_at, parents_of
from zoo.city.roads import RoadNetwork, road_travel
from zoo.city.service_days import own_dates
from zoo.city.tariff import MIN_PRICES, Tariff, fit_tariff
from zoo.city.travel import Travel
from zoo.earth import straight_km
from zoo.errors import ZooError
from zoo.trips.layouts import COORDINATES

USUAL_MOST_NODES = 2500
MAX_NODES = 8000
# The rarest cells, holding this share of trip ends together, get no node of their own.
STRAY_SHARE = 0.002
# If more trip ends than this are alone in their neighbourhood, about as many of another day's would miss the city.
LONE_SHARE = 0.05
SPARSE_RESOLUTION = 7  # the coarsest that this leads to
# More trips than this add time to the fit and no accuracy.
MOST_TRIPS_FITTED = 500_000
MIN_DURATIONS = 50
HELD_OUT_SHARE = 0.2
# A trip that ends this near its start, or takes this many times the usual for its length, went elsewhere first.
ROUND_TRIP_KM, ROUND_TRIP_SLOWNESS = 0.2, 4.0
NOTED_ROUND_SHARE = 0.05


def fit_city(
    trips: pd.DataFrame,
    name: str,
    resolution: int | None = None,
    roads: RoadNetwork | None = None,
    shifts: pd.DataFrame | None = None,
) -> City:
    """`trips` is a `read_trips` table after `spread`. Without a resolution, the finest that keeps the graph small.

    `shifts`, from a GPS log, give the fleet's schedule; only those on the dates of `trips` count.
    """
    grid = choose_grid(_sample(trips), resolution)
    travel, tariff, facts = fit_travel_and_tariff(grid, trips, roads)
    facts["dates"] = [str(date) for date in own_dates(trips["request_time"].to_numpy())[[0, -1]]]
    fleet = None if shifts is None else fit_fleet(shifts, np.unique(trips["request_time"].to_numpy().astype("M8[D]")))
    city = City(name, grid, travel, tariff, fit_demand_of(grid, trips), facts, fleet, trips.attrs.get("timezone"))
    return replace(city, platform=fit_platform(city, trips))


def choose_grid(trips: pd.DataFrame, resolution: int | None) -> Grid:
    if resolution is not None and (not isinstance(resolution, int) or not 4 <= resolution <= 11):
        raise ZooError(f"resolution must be an H3 resolution from 4 to 11, not {resolution}.")
    lat, lon = (np.concatenate([trips[f"origin_{x}"], trips[f"destination_{x}"]]) for x in ("lat", "lon"))
    level = resolution or FINEST_RESOLUTION
    cells, ends = np.unique(cells_at(lat, lon, level), return_counts=True)
    while True:
        rarest_first = np.argsort(ends, kind="stable")
        used = np.sort(cells[rarest_first][np.cumsum(ends[rarest_first]) > STRAY_SHARE * ends.sum()])
        parents, parent = np.unique(parents_of(cells, level - 1), return_inverse=True)
        parent_ends = np.bincount(parent, ends).astype(np.int64)
        is_patchy = level > SPARSE_RESOLUTION and np.sum(parent_ends == 1) > LONE_SHARE * ends.sum()
        if resolution is not None or (len(used) <= USUAL_MOST_NODES and not is_patchy):
            break
        level, cells, ends = level - 1, parents, parent_ends
    if len(used) > MAX_NODES:
        raise ZooError(f"Resolution {level} gives {len(used):,} cells and the limit is {MAX_NODES:,}. Use a lower one.")
    return Grid(used)


def are_round_trips(trips: pd.DataFrame) -> Bools:
    """[trips] Whether a trip's duration and price say nothing of the way from one of its ends to the other."""
    km = straight_km(*(trips[name].to_numpy(np.float64) for name in COORDINATES))
    minutes, is_round = _recorded_min(trips), km < ROUND_TRIP_KM
    timed = np.flatnonzero(~is_round & (minutes > 0))
    if len(timed) >= MIN_DURATIONS:
        # The usual time is a line through the medians of the shorter and of the longer half.
        halves = np.array_split(timed[np.argsort(km[timed])], 2)
        near_km, far_km = (float(np.median(km[half])) for half in halves)
        near_min, far_min = (float(np.median(minutes[half])) for half in halves)
        min_per_km = max(far_min - near_min, 0) / max(far_km - near_km, ROUND_TRIP_KM)
        usual_min = np.maximum(near_min + min_per_km * (km - near_km), near_min * np.minimum(km / near_km, 1))
        is_round |= minutes > ROUND_TRIP_SLOWNESS * usual_min
    return is_round


def fit_travel_and_tariff(
    grid: Grid, trips: pd.DataFrame, roads: RoadNetwork | None = None, fits_round_trips: bool = False
) -> tuple[Travel, Tariff, dict[str, Any]]:
    """Also returns the facts of the fit. The travel error is measured on trips that the fit never saw, round or not."""
    trips, origin, destination = _inside(grid, _sample(trips))
    hour = _start(trips).dt.hour.to_numpy(np.int64)
    travel, tariff = stated_travel(grid), Tariff()
    facts: dict[str, Any] = {"nodes": len(grid), "resolution": grid.resolution, "travel_error": None, "estimated": []}
    if roads is not None:
        travel, share = road_travel(grid, roads)
        facts["cells_with_roads"] = round(share, 3)

    is_direct = fits_round_trips | ~are_round_trips(trips)
    if np.count_nonzero(~is_direct) > NOTED_ROUND_SHARE * len(trips):
        facts["estimated"].append(
            f"{1 - is_direct.mean():.0%} of the trips end where they began, or took far longer than others of their "
            "length. Travel times and the tariff are fitted to the rest."
        )

    minutes = _recorded_min(trips)
    timed = np.random.default_rng(0).permutation(np.flatnonzero((minutes >= 1) & (minutes <= 180)))
    if np.count_nonzero(is_direct[timed]) >= MIN_DURATIONS:
        held, seen = np.split(timed, [int(HELD_OUT_SHARE * len(timed))])
        seen = seen[is_direct[seen]]
        travel = fit_travel(travel, origin[seen], destination[seen], hour[seen], minutes[seen])
        misses = travel.minutes(origin[held], destination[held], hour[held]) / minutes[held] - 1
        facts |= {"travel_error": round(float(np.median(np.abs(misses))), 4), "held_out_trips": len(held)}
    else:
        basis = f"assume {STATED_KMH:.0f} km/h" if roads is None else "are the road graph's own, at every hour"
        if roads is not None and not roads.is_measured and (slowing := _slowing(travel, grid, origin, destination)) > 1:
            travel = replace(travel, edge_min=slowing * travel.edge_min)
            basis = f"are {slowing:.2f} times the road graph's. If those were measured, set roads.measured=true"
        facts["estimated"].append(f"Too few recorded durations: travel times {basis}.")

    price = trips["price"].to_numpy(np.float64) if "price" in trips else np.zeros(len(trips))
    if (priced := (price > 0) & is_direct).sum() >= MIN_PRICES:
        km, fitted_min = travel.km[origin, destination], travel.minutes(origin, destination, hour)
        tariff = fit_tariff(km[priced], fitted_min[priced], price[priced])
    else:
        stated = f"{tariff.base} + {tariff.per_km} per km + {tariff.per_min} per minute"
        facts["estimated"].append(f"Too few recorded prices: the tariff is {stated}.")
    facts["tariff"] = {term: round(rate, 3) for term, rate in asdict(tariff).items()}
    return travel, tariff, facts


def fit_demand_of(grid: Grid, trips: pd.DataFrame) -> Demand:
    origin, destination = locate_ends(grid, trips)
    inside = (origin != OUTSIDE) & (destination != OUTSIDE)
    _, minute = dates_and_minutes(trips["request_time"])
    days = len(own_dates(trips["request_time"].to_numpy()))
    return fit_demand(grid, minute[inside], origin[inside], destination[inside], days)


def _slowing(by_road: Travel, grid: Grid, origin: Ints, destination: Ints) -> float:
    """The factor that makes the typical trip as slow by road as it is taken to be with no graph.

    Speed limits show which ways are the quicker, but not how long a drive takes among lights and traffic.
    """
    moved = origin != destination
    pairs = origin[moved], destination[moved]
    return float(np.median(stated_travel(grid).drive_min[pairs] / by_road.drive_min[pairs])) if moved.any() else 1.0


def _start(trips: pd.DataFrame) -> pd.Series:
    return trips.get("pickup_time", trips["request_time"]).fillna(trips["request_time"])


def _recorded_min(trips: pd.DataFrame) -> Floats:
    """[trips] NaN where there is no drop-off time."""
    if "dropoff_time" not in trips:
        return np.full(len(trips), np.nan)
    return (trips["dropoff_time"] - _start(trips)).dt.total_seconds().to_numpy() / 60


def _inside(grid: Grid, trips: pd.DataFrame) -> tuple[pd.DataFrame, Ints, Ints]:
    origin, destination = locate_ends(grid, trips)
    inside = (origin != OUTSIDE) & (destination != OUTSIDE)
    return trips[inside], origin[inside], destination[inside]


def _sample(trips: pd.DataFrame) -> pd.DataFrame:
    return trips.iloc[:: -(-len(trips) // MOST_TRIPS_FITTED)]
