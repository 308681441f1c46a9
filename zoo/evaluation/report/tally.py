"""What one policy's orders and vehicles did, by time and place, summed over its episodes."""

import numpy as np
from scipy.sparse import csr_array

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.evaluation.report.activity import STATES, Activity, driven_moves
from zoo.sim.protocol import Outcome
from zoo.sim.tasks import TaskView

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

    def cumulative(self, among: int | None = None) -> tuple[Floats, Floats]:
        """[bins] minutes, and the durations that are no longer, as a share of all or of `among`; NaN of none."""
        whole = self.counts.sum() if among is None else among
        return np.arange(len(self.counts)) / BINS_PER_MINUTE, np.cumsum(self.counts) / (whole or np.nan)


class Tally:
    def __init__(self, city: City, task: TaskView) -> None:
        self._task, nodes = task, len(city.grid)
        self.by_minute: Ints = np.zeros((DAY_MIN, 2), dtype=np.int64)  # of the request, by the clock: served, lost
        self.by_origin: Ints = np.zeros((nodes, 2), dtype=np.int64)  # served, lost
        self.by_destination: Ints = np.zeros(nodes, dtype=np.int64)
        self.wait, self.ride = Histogram(), Histogram()
        self.status: Floats = np.zeros((DAY_MIN, len(STATES)))  # vehicles; all 0 in a task that tracks none
        self.moves = csr_array((nodes, nodes), dtype=np.int64)  # from, to

    @property
    def orders(self) -> int:
        return int(self.by_origin.sum())

    def add(self, outcome: Outcome) -> None:
        orders, is_lost = outcome.orders, np.isnan(outcome.assigned_min)
        minute = orders.minute.astype(np.int64) % DAY_MIN
        for counts, row in ((self.by_minute, minute), (self.by_origin, orders.origin)):
            counts += np.bincount(2 * row + is_lost, minlength=counts.size).reshape(-1, 2)
        self.by_destination += np.bincount(orders.destination, minlength=len(self.by_destination))
        self.wait.add(outcome.pickup_min - orders.minute)
        self.ride.add(self._task.ride_min(outcome))
        if outcome.journal is not None:
            moves = driven_moves(outcome.journal)
            self.status += Activity.simulated(outcome, moves).by_clock()
            ones = np.ones(len(moves.origin), np.int64)
            self.moves += csr_array((ones, (moves.origin, moves.destination)), shape=self.moves.shape)
