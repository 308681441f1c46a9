"""Counts of one policy's orders by time, place and wait, summed over its episodes."""

from collections.abc import Callable

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.sim.protocol import Outcome

BINS_PER_MINUTE = 10


class Histogram:
    """Bin i counts the durations that round up to i tenths of a minute; the last also holds those over a day."""

    def __init__(self) -> None:
        self.counts: Ints = np.zeros(DAY_MIN * BINS_PER_MINUTE + 1, dtype=np.int64)

    def add(self, minutes: Floats) -> None:
        """NaN, an unserved order, is left out."""
        # A direct trip's detour is a rounding error either side of 0.
        bins = np.ceil(minutes[np.isfinite(minutes)] * BINS_PER_MINUTE - 1e-3).clip(0, len(self.counts) - 1)
        self.counts += np.bincount(bins.astype(np.int64), minlength=len(self.counts))

    def cumulative(self) -> tuple[Floats, Floats]:
        """[bins] minutes, and the share of durations that are no longer; NaN if there are none."""
        return np.arange(len(self.counts)) / BINS_PER_MINUTE, np.cumsum(self.counts) / (self.counts.sum() or np.nan)


class Tally:
    def __init__(self, city: City, ride_min: Callable[[Outcome], Floats]) -> None:
        self._ride_min = ride_min
        self.by_minute: Ints = np.zeros((DAY_MIN, 2), dtype=np.int64)  # of the request: served, lost
        self.by_origin: Ints = np.zeros((len(city.grid), 2), dtype=np.int64)  # served, lost
        self.wait, self.ride = Histogram(), Histogram()

    def add(self, outcome: Outcome) -> None:
        orders, is_lost = outcome.orders, np.isnan(outcome.assigned_min)
        for counts, row in ((self.by_minute, orders.minute.astype(np.int64)), (self.by_origin, orders.origin)):
            counts += np.bincount(2 * row + is_lost, minlength=counts.size).reshape(-1, 2)
        self.wait.add(outcome.pickup_min - orders.minute)
        self.ride.add(self._ride_min(outcome))
