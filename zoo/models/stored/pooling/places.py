"""Descriptions of a city's nodes that mean the same in any city, and its division into zones."""

from functools import lru_cache

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City

REACH_MIN = (2.0, 5.0, 12.0)
PLACE_FEATURES = 2 + len(REACH_MIN)


def demand_shares(city: City, hour: int) -> Floats:
    """[nodes] share of the hour's orders that usually start at each node."""
    rate = city.demand.origin_rate.reshape(24, -1, len(city.grid))[hour].sum(axis=0) + 1e-9
    return rate / rate.sum()


@lru_cache(maxsize=96)
def place_features(city: City, hour: int) -> Floats:
    """[nodes, PLACE_FEATURES] position, then the usual demand within each reach, from -1 (none) to 1 (the most)."""
    minutes, shares = city.travel.hour_factor[hour] * city.travel.drive_min, demand_shares(city, hour)
    nearby = np.stack([np.exp(-minutes / reach) @ shares for reach in REACH_MIN], axis=1)
    return np.hstack([city.grid.unit_xy, 2 * nearby / nearby.max(axis=0) - 1]).astype(np.float32)


@lru_cache(maxsize=8)
def zone_of_nodes(city: City, zones: int) -> Ints:
    """[nodes] zone, found by halving the heaviest zone across its longer side. Busy areas get smaller zones."""
    weight = np.sqrt(city.demand.origin_rate.sum(axis=0, dtype=np.float64) + 1e-6)
    zone = np.zeros(len(weight), dtype=np.int16)
    for new in range(1, min(zones, len(weight))):
        members = np.flatnonzero(zone == np.argmax(np.bincount(zone, weight) * (np.bincount(zone) > 1)))
        xy = city.grid.xy_km[members]
        members = members[np.argsort(xy[:, xy.std(axis=0).argmax()], kind="stable")]
        middle = np.searchsorted(np.cumsum(weight[members]), weight[members].sum() / 2)
        zone[members[max(middle, 1) :]] = new
    return zone


@lru_cache(maxsize=96)
def zone_features(city: City, hour: int, zones: int) -> Floats:
    """[zones, PLACE_FEATURES + 1] the mean place, and the usual demand against an even spread."""
    return zone_means(city, hour, zones, place_features(city, hour))


def zone_means(city: City, hour: int, zones: int, places: Floats) -> Floats:
    """The same from other [nodes, features] `places`."""
    zone = zone_of_nodes(city, zones)
    size = np.bincount(zone)
    means = [np.bincount(zone, column) / size for column in places.T]
    return np.stack([*means, np.log1p(len(size) * np.bincount(zone, demand_shares(city, hour)))], axis=1)


def nearest_others(xy: Floats, own: Ints, count: int) -> Ints:
    """[own, 1 + count] for each `own` row of `xy` [points, 2]: itself, then the nearest others, if so many exist."""
    from scipy.spatial import KDTree

    found = KDTree(xy).query(xy[own], k=range(1, min(count + 1, len(xy)) + 1))[1]
    # Among points at one place, any may come first.
    others = np.take_along_axis(found, np.argsort(found == own[:, None], axis=1, kind="stable"), axis=1)[:, :-1]
    return np.column_stack([own, others]).astype(np.int32)
