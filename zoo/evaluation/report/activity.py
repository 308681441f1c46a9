"""What each vehicle was doing when, worked out from a finished episode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN, Day
from zoo.city.drivers import UNSERVED
from zoo.sim.journal import Journal
from zoo.sim.protocol import Outcome

# A vehicle is in the first of these that fits: one that has a rider and is fetching the next counts as with a rider.
STATES = ("With a rider", "Fetching", "Moving empty", "Idle")
OFF_SHIFT = len(STATES)
# A key is a vehicle and a minute as one ascending number. This keeps the keys of two vehicles apart.
KEY_SPAN_MIN = 4.0 * DAY_MIN


class Spans(NamedTuple):
    """Stretches of time, which may overlap."""

    vehicle: Ints  # [spans]
    start_min: Floats  # [spans]
    end_min: Floats  # [spans]


class DrivenMoves(NamedTuple):
    spans: Spans
    origin: Ints  # [moves] node
    destination: Ints  # [moves] the node that it reached, which is short of its aim if an order came first


def driven_moves(journal: Journal) -> DrivenMoves:
    """A vehicle that is sent elsewhere while on its way is still on the same move."""
    lines = np.argsort(journal.vehicle, kind="stable")
    is_move, is_on_its_way = journal.is_move[lines], (journal.ready_min >= journal.told_min)[lines]
    lines = lines[~(is_move & np.roll(is_move, 1) & is_on_its_way)]
    at = np.flatnonzero(journal.is_move[lines])
    line, following = lines[at], lines[at + 1]
    start_min = np.maximum(journal.ready_min[line], journal.told_min[line])
    went = start_min < journal.ready_min[following]
    line, following = line[went], following[went]
    spans = Spans(journal.vehicle[line], start_min[went], journal.ready_min[following])
    return DrivenMoves(spans, journal.node[line], journal.node[following])


class Activity:
    def __init__(self, by_state: Sequence[Spans], first_min: float, last_min: float) -> None:
        """`by_state` follows `STATES`. Only the time between the two minutes counts."""
        starts, ends = (
            [own.vehicle * KEY_SPAN_MIN + getattr(own, side).clip(first_min, last_min) for own in by_state]
            for side in ("start_min", "end_min")
        )
        # For each state, the keys at which a vehicle enters and leaves it or an earlier one.
        self._up_to = [
            _union(np.concatenate(starts[:count]), np.concatenate(ends[:count])) for count in range(1, len(STATES) + 1)
        ]

    @classmethod
    def simulated(cls, outcome: Outcome, moves: DrivenMoves) -> "Activity":
        journal, served = outcome.journal, outcome.vehicle >= 0
        assert journal is not None
        vehicle, pickup_min = outcome.vehicle[served], outcome.pickup_min[served]
        start_min, end_min = journal.shift_start_min, journal.shift_end_min
        by_state = (
            Spans(vehicle, pickup_min, outcome.dropoff_min[served]),
            Spans(vehicle, outcome.assigned_min[served], pickup_min),
            moves.spans,
            Spans(np.arange(len(start_min)), start_min, end_min),
        )
        return cls(by_state, start_min.min(initial=np.inf), end_min.max(initial=0))

    @classmethod
    def logged(cls, day: Day) -> "Activity":
        """A log does not say why a vehicle is empty, so all such time counts as idle."""
        log = day.shifts
        assert log is not None
        rode = (log.served_by != UNSERVED) & np.isfinite(log.dropoff_min - log.pickup_min)
        rides = Spans(log.served_by[rode], log.pickup_min[rode].astype(float), log.dropoff_min[rode].astype(float))
        return cls((rides, rides, rides, Spans(log.vehicle, log.start_min, log.end_min)), day.start_min, day.end_min)

    def by_minute(self) -> Floats:
        """[minutes of two days, states] the time spent in each state, in vehicles."""
        up_to = [_passed(starts % KEY_SPAN_MIN) - _passed(ends % KEY_SPAN_MIN) for starts, ends in self._up_to]
        return np.diff(np.stack(up_to, axis=1), axis=1, prepend=0).round(6)

    def by_clock(self) -> Floats:
        """[minutes of the day, states] the same, with the hours after a second midnight added to the first's."""
        return self.by_minute().reshape(2, DAY_MIN, -1).sum(axis=0)

    def state_at(self, vehicle: Ints, minute: Floats) -> Ints:
        """Positions in `STATES`, or `OFF_SHIFT`. The arguments broadcast."""
        key = vehicle * KEY_SPAN_MIN + minute
        return OFF_SHIFT - np.sum([_is_within(key, *spans) for spans in self._up_to], axis=0)


def _union(starts: Floats, ends: Floats) -> tuple[Floats, Floats]:
    """Sorted on their own, starts and ends still show every gap between the spans."""
    starts, ends = (np.sort(keys[starts < ends]) for keys in (starts, ends))
    is_gap = starts[1:] > ends[:-1]
    return np.append(starts[:1], starts[1:][is_gap]), np.append(ends[:-1][is_gap], ends[-1:])


def _is_within(key: Floats, starts: Floats, ends: Floats) -> Bools:
    return starts.searchsorted(key, "right") > ends.searchsorted(key, "right")


def _passed(times: Floats) -> Floats:
    """[minutes of two days] how many of the times have passed, on average over each minute."""
    minute = times.astype(np.int64)
    counts, lateness = (np.bincount(minute, weights, 2 * DAY_MIN)[: 2 * DAY_MIN] for weights in (None, times - minute))
    return np.cumsum(counts, dtype=np.float64) - lateness
