"""Fit edge times, an hourly factor and a boarding time to recorded durations."""

from dataclasses import replace

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid
from zoo.city.travel import Travel

STATED_KMH = 20.0
STATED_BOARDING_MIN = 1.0
SLOWEST_KMH, FASTEST_KMH = 2.0, 120.0
ROUNDS = 14
# An edge or an hour moves halfway to what its trips say once it has this many.
PRIOR_TRIPS = 10


def stated_travel(grid: Grid) -> Travel:
    """Neighbours and the shortest links across gaps (the Gabriel graph), driven at `STATED_KMH`."""
    from scipy.spatial import Delaunay

    xy = grid.xy_km
    if len(grid) < 4:
        one, other = np.triu_indices(len(grid), 1)
    else:
        triangles = Delaunay(xy, qhull_options="QJ").simplices
        sides = np.sort(np.concatenate([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [0, 2]]]), axis=1)
        one, other = np.unique(sides, axis=0).T
    km = np.linalg.norm(xy[one] - xy[other], axis=1)
    is_direct = grid.tree.query((xy[one] + xy[other]) / 2)[0] > 0.499 * km
    one, other, km = one[is_direct], other[is_direct], np.tile(km[is_direct], 2)
    tail, head = np.concatenate([one, other]).astype(np.int32), np.concatenate([other, one]).astype(np.int32)
    return Travel(tail, head, km / STATED_KMH * 60, km, np.ones(24), STATED_BOARDING_MIN)


def fit_travel(travel: Travel, origin: Ints, destination: Ints, hour: Ints, minutes: Floats) -> Travel:
    """Each round routes the trips, then scales every edge by the mean log residual of the trips that cross it."""

    def residual_of(travel: Travel) -> Floats:  # [trips]; clipped, so that a meter left running counts little
        return np.clip(np.log(minutes / travel.minutes(origin, destination, hour)), -0.7, 0.7)

    nodes = len(travel.drive_min)
    pairs, pair = np.unique(origin.astype(np.int64) * nodes + destination, return_inverse=True)
    pace = np.median(minutes / travel.minutes(origin, destination, hour))
    travel = replace(travel, edge_min=travel.edge_min * pace)
    for _ in range(ROUNDS):
        residual = residual_of(travel)
        by_hour = np.bincount(hour, residual - residual.mean(), 24) / (np.bincount(hour, minlength=24) + PRIOR_TRIPS)
        residual -= by_hour[hour]
        # One Gauss-Newton step for the boarding time, apart from the overall pace that the edges take up.
        slope = 1 / (travel.boarding_min + travel.drive_min[origin, destination])
        slope -= slope.mean()
        boarding_min = np.clip(travel.boarding_min + slope @ residual / (slope @ slope + 1e-3), 0.5, 15)
        trips, total = _sum_along_paths(travel, pairs, [np.bincount(pair), np.bincount(pair, residual)])
        edge_min = travel.edge_min * np.exp((total + PRIOR_TRIPS * residual.mean()) / (trips + PRIOR_TRIPS))
        travel = replace(
            travel,
            edge_min=np.clip(edge_min, travel.edge_km / FASTEST_KMH * 60, travel.edge_km / SLOWEST_KMH * 60),
            hour_factor=travel.hour_factor * np.exp(by_hour),
            boarding_min=float(boarding_min),
        )
    return travel


def _sum_along_paths(travel: Travel, pairs: Ints, weights: list[Floats | Ints]) -> Floats:
    """[weights, edges] each weight of the node pairs, added to every edge of the pair's fastest path."""
    edge_of = np.zeros(travel.next_hop.shape, dtype=np.int32)
    edge_of[travel.tail, travel.head] = np.arange(len(travel.tail))
    at, goal = np.divmod(pairs, len(edge_of))
    sums = np.zeros((len(weights), len(travel.tail)))
    while len(moving := np.flatnonzero(at != goal)):
        at, goal, weights = at[moving], goal[moving], [weight[moving] for weight in weights]
        hop = travel.next_hop[at, goal]
        edge, at = edge_of[at, hop], hop
        sums += [np.bincount(edge, weight, len(travel.tail)) for weight in weights]
    return sums
