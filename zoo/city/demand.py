"""Smoothed order rates by time of day, origin and destination."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid, parents_of

SLOT_MIN = 10
SLOTS = 24 * 60 // SLOT_MIN
MAX_DISTRICTS = 144


@dataclass(frozen=True, eq=False)
class Demand:
    """An order picks its destination's district by hour and own district, then a node inside that district."""

    origin_rate: Floats  # [slots, nodes] orders in ten minutes
    district: Ints  # [nodes]
    flow: Floats  # [24, districts, districts] weight of each destination district
    arrival: Floats  # [24, nodes] weight of each node within its district

    @property
    def orders_per_day(self) -> float:
        return float(self.origin_rate.sum(dtype=np.float64))

    def draw(self, rng: np.random.Generator, scale: float = 1.0) -> tuple[Floats, Ints, Ints]:
        """A day's [orders] request minutes (ascending), origins and destinations."""
        nodes, districts = len(self.district), self.flow.shape[1]
        counts = rng.poisson(scale * self.origin_rate.astype(np.float64)).ravel()
        slot, origin = np.divmod(np.repeat(np.arange(len(counts)), counts), nodes)
        hour = slot * SLOT_MIN // 60
        rows = np.repeat(np.arange(24 * districts), districts)
        to_district = _pick(self.flow.ravel(), rows, hour * districts + self.district[origin], rng) % districts
        by_district = np.argsort(self.district, kind="stable")
        rows = (np.arange(24)[:, None] * districts + self.district[by_district]).ravel()
        picked = _pick(self.arrival[:, by_district].ravel(), rows, hour * districts + to_district, rng)
        minute = (slot + rng.random(len(slot))) * SLOT_MIN
        by_time = np.argsort(minute)
        return minute[by_time], origin[by_time].astype(np.int32), by_district[picked % nodes][by_time].astype(np.int32)


def _pick(weights: Floats, group: Ints, wanted: Ints, rng: np.random.Generator) -> Ints:
    """For each `wanted` group, the position of one member drawn by weight. `group` is ascending and has no gaps."""
    shares = weights / np.bincount(group, weights)[group]
    picked = np.searchsorted(np.cumsum(shares), wanted + rng.random(len(wanted)))
    return np.minimum(picked, len(weights) - 1)


def fit_demand(grid: Grid, minute: Floats, origin: Ints, destination: Ints, days: int) -> Demand:
    from scipy.ndimage import gaussian_filter1d

    def smooth_counts(time: Ints, column: Ints, shape: tuple[int, ...], width: float) -> Floats:
        counts = np.bincount(time * int(np.prod(shape[1:])) + column, minlength=int(np.prod(shape)))
        return gaussian_filter1d(counts.reshape(shape).astype(np.float64), width, axis=0, mode="wrap")

    def shares(counts: Floats) -> Floats:
        """Rows that sum to 1. One imagined order, spread as over the whole day, fills the empty ones."""
        whole_day = counts.sum(axis=0) + 1e-3
        counts = counts + whole_day / whole_day.sum(axis=-1, keepdims=True)
        return counts / counts.sum(axis=-1, keepdims=True)

    nodes = len(grid)
    slot, hour = (minute // SLOT_MIN).astype(np.int64), (minute // 60).astype(np.int64)
    district = _districts(grid, np.bincount(origin, minlength=nodes) + np.bincount(destination, minlength=nodes))
    count = int(district.max()) + 1
    per_slot = np.bincount(slot, minlength=SLOTS) / days
    origin_rate = per_slot[:, None] * shares(smooth_counts(slot, origin, (SLOTS, nodes), 1.5))
    flow = shares(smooth_counts(hour, district[origin] * count + district[destination], (24, count, count), 0.5))
    arrival = shares(smooth_counts(hour, destination, (24, nodes), 0.5))
    return Demand(origin_rate.astype(np.float32), district, flow.astype(np.float16), arrival.astype(np.float32))


def _districts(grid: Grid, trip_ends: Ints) -> Ints:
    """[nodes] district of each node: H3 cells, split where most trips are while they number at most `MAX_DISTRICTS`."""
    ancestors = np.stack([parents_of(grid.cells, level) for level in range(grid.resolution + 1)])  # [levels, nodes]
    level, nodes = np.zeros(len(grid), dtype=int), np.arange(len(grid))
    while True:
        district = np.unique(ancestors[level, nodes], return_inverse=True)[1]
        # Coarse districts go first at equal load, because they blur trip lengths most.
        urgency = np.bincount(district, (trip_ends + 1) * (7.0 ** (grid.resolution - level) - 1))
        deeper = level + (district == urgency.argmax())
        if urgency.max() == 0 or len(np.unique(ancestors[deeper, nodes])) > MAX_DISTRICTS:
            return district
        level = deeper
