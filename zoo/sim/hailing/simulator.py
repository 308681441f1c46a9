"""The hailing simulator. Vehicles in a cell are alike, so it keeps counts and no identities."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import Day
from zoo.city.grid import Grid
from zoo.sim.hailing.legality import checked_assignment
from zoo.sim.hailing.observation import LOOKAHEAD, HailingObservation
from zoo.sim.protocol import Outcome, Simulator


@dataclass(frozen=True, eq=False)
class Episode:
    """All that no policy can change about a day."""

    cells: Grid
    day: Day
    period: Ints  # [orders] of the request, ascending
    origin: Ints  # [orders] cell
    destination: Ints  # [orders] cell
    minutes: Floats  # [orders]
    periods: Ints  # [orders]
    joiners: Ints  # [periods, cells]
    leavers: Ints  # [periods]
    period_min: int
    patience: int
    reward_scale: float


class HailingSimulator(Simulator):
    def __init__(self, episode: Episode, rng: np.random.Generator) -> None:
        self.episode, self.orders, self._rng = episode, episode.day, rng
        self._length = len(episode.joiners)
        self._first_order = np.searchsorted(episode.period, np.arange(self._length + 1)).tolist()
        self._taken_in = np.full(len(episode.day), -1, dtype=np.int16)  # [orders] period
        self._offered: Ints | slice = slice(0, 0)  # a slice reads quicker, and serves while no order waits on
        horizon = self._length + int(episode.periods.max(initial=1)) + LOOKAHEAD
        self._arrivals = np.zeros((horizon, len(episode.cells)), dtype=np.int64)
        self._idle = np.zeros(len(episode.cells), dtype=np.int64)
        self._due_to_leave = 0
        self._period = 0
        self._begin_period()

    @property
    def done(self) -> bool:
        return self._period == self._length

    @property
    def offered(self) -> Ints:
        """[orders] the position in the day of each order on offer."""
        return np.r_[self._offered]

    def observe(self) -> HailingObservation:
        episode, now, offered = self.episode, self._period, self._offered
        return HailingObservation(
            cells=episode.cells,
            period=now,
            idle=self._idle.copy(),
            arriving=self._arrivals[now + 1 : now + 1 + LOOKAHEAD].copy(),
            origin=episode.origin[offered].copy(),
            destination=episode.destination[offered].copy(),
            minutes=episode.minutes[offered].copy(),
            periods=episode.periods[offered].copy(),
            price=episode.day.price[offered].copy(),
            waited_min=(now + 1) * episode.period_min - episode.day.minute[offered],
        )

    def step(self, assignment: Ints) -> Floats:
        """`assignment` holds the positions, in the observation, of the orders to take."""
        episode, cells, offered = self.episode, len(self._idle), self._offered
        positions, departures = checked_assignment(assignment, episode.origin[offered], self._idle)
        taken = positions + offered.start if isinstance(offered, slice) else offered[positions]
        self._idle -= departures
        self._taken_in[taken] = self._period
        ends = np.bincount(episode.periods[taken] * cells + episode.destination[taken])
        self._arrivals[self._period :].reshape(-1)[: len(ends)] += ends
        self._period += 1
        if not self.done:
            self._begin_period()
        return episode.reward_scale * episode.day.price[taken]

    def finish(self) -> Outcome:
        return outcome_of(self.episode, self._taken_in)

    def _begin_period(self) -> None:
        now = self._period
        self._idle += self._arrivals[now] + self.episode.joiners[now]
        # When too few are idle, the rest leave as they come free.
        self._due_to_leave += int(self.episode.leavers[now])
        if self._due_to_leave and (leaving := min(self._due_to_leave, int(self._idle.sum()))):
            self._idle -= self._rng.multivariate_hypergeometric(self._idle, leaving)
            self._due_to_leave -= leaving
        oldest, end = self._first_order[max(now + 1 - self.episode.patience, 0)], self._first_order[now + 1]
        self._offered = slice(oldest, end)
        if oldest < self._first_order[now]:
            self._offered = oldest + np.flatnonzero(self._taken_in[oldest:end] < 0)


def outcome_of(episode: Episode, taken_in: Ints) -> Outcome:
    """`taken_in` is [orders] the period that served each, or -1. A period's orders are assigned when it ends."""
    served = taken_in >= 0
    metrics = {
        "income": float(np.einsum("i,i", episode.day.price, served)),
        "response_rate": int(np.count_nonzero(served)) / len(served) if len(served) else np.nan,
    }
    period_ends = episode.period_min * np.arange(1.0, len(episode.joiners) + 1)
    assigned_min = np.append(period_ends, np.nan).take(taken_in)
    untracked = np.broadcast_to(-1, len(served))
    return Outcome(metrics, episode.day, untracked, assigned_min, assigned_min, assigned_min + episode.minutes)
