"""The most that a hailing dispatcher could earn if it knew the whole day."""

from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints, ranges
from zoo.errors import ZooError
from zoo.sim.hailing.simulator import Episode, HailingSimulator, outcome_of
from zoo.sim.protocol import Bound, Outcome


class Hindsight(Bound):
    task = "hailing"

    def solve(self, simulator: HailingSimulator) -> Outcome:
        return hindsight(simulator.episode)


def hindsight(episode: Episode) -> Outcome:
    """A minimum-cost flow of vehicles over (period, cell). It is given the joiners and chooses who leaves."""
    from zoo.sim.hailing.flow import UNLIMITED, Network, best_flow  # brings numba

    if episode.patience != 1:
        raise ZooError("hindsight needs scenario.patience=1: an order that can wait is not one arc of a flow.")
    length, cells = episode.joiners.shape
    start = episode.origin, episode.period
    arrival = episode.destination, np.minimum(episode.period + episode.periods, length)
    # Only the states in which something happens are nodes. In a wide city that is a third of them.
    is_eventful = np.column_stack([episode.joiners.T > 0, np.zeros(cells, np.bool_)])
    is_eventful[start] = is_eventful[arrival] = True
    cell, period = np.nonzero(is_eventful[:, :length])
    state, end = np.arange(len(cell)), len(cell)
    node = np.full(is_eventful.shape, end)
    node[cell, period] = state
    later = np.where(np.diff(cell, append=-1) == 0, state + 1, end)

    # After the day's end come two nodes for each period with leavers: idle vehicles park, then take that or a later
    # exit. Then the forks: trips that may end in an exit share one if they start and end alike. Last comes a node for
    # each period whose joiners may leave in the place of a vehicle that is overdue.
    leaving = np.flatnonzero(episode.leavers)
    trip, due, overdue_since = _leaving_mid_trip(episode)
    trip_end = node[arrival]
    _, first, fork = np.unique(trip_end[trip] * length + episode.period[trip], return_index=True, return_inverse=True)
    forked = trip[first]
    exit_fork, exit_due = np.divmod(np.unique(fork * length + due), length)
    first_owed, last_owed = np.searchsorted(leaving, [overdue_since, np.arange(length)])
    joiners = episode.joiners[period, cell]
    standing_in = np.flatnonzero((joiners > 0) & (first_owed < last_owed)[period])
    late, late_of = np.unique(period[standing_in], return_inverse=True)
    owed = (last_owed - first_owed)[late]
    sizes = np.cumsum([len(leaving), len(leaving), len(forked), len(late)])
    parked, exits, forks, stand_ins = np.split(end + 1 + np.arange(sizes[-1]), sizes[:-1])
    next_exit = np.searchsorted(leaving, period)
    may_leave = np.append(leaving, length)[next_exit] < np.append(period, length)[later]
    free_arcs: list[tuple[Any, Any]] = [
        (state, later),
        (state[may_leave], parked[next_exit[may_leave]]),
        (parked[:-1], parked[1:]),
        (parked, exits),
        (forks, trip_end[forked]),
        (forks[exit_fork], exits[np.searchsorted(leaving, exit_due)]),
        (stand_ins.repeat(owed), exits[ranges(first_owed[late], owed)]),
    ]
    trip_end[trip] = forks[fork]

    limited_arcs: list[tuple[Ints, Ints]] = [(node[start], trip_end), (standing_in, stand_ins[late_of])]
    tail, head = (np.concatenate(ends) for ends in zip(*limited_arcs, *free_arcs, strict=True))
    orders = len(trip_end)
    price, capacity = np.zeros(len(tail)), np.full(len(tail), UNLIMITED)
    price[:orders], capacity[:orders] = episode.day.price, 1
    capacity[orders : orders + len(standing_in)] = joiners[standing_in]
    times: list[Any] = [period, [length], leaving, leaving, episode.period[forked] + 1, leaving[first_owed[late]]]
    guess = _rough_values(episode)[np.concatenate(times)]
    supply = np.zeros(len(guess), np.int64)
    supply[state], supply[exits] = joiners, -episode.leavers[leaving]
    supply[end] = -supply.sum()
    is_served = best_flow(Network(tail, head, price, capacity, supply), guess)[:orders] > 0
    return outcome_of(episode, np.where(is_served, episode.period, -1))


def _rough_values(episode: Episode) -> Floats:
    """[periods + 1] what one more vehicle would earn from then on, if the fleet could take orders from any cell."""
    rate, marginal = episode.day.price / episode.periods, np.zeros(len(episode.leavers) + 1)
    first = np.searchsorted(episode.period, np.arange(len(marginal)))
    for now, fleet in enumerate(_fleet(episode)):
        best_first = first[now] + np.argsort(-rate[first[now] : first[now + 1]])
        marginal[now] = rate[best_first[episode.periods[best_first].cumsum() > fleet]].max(initial=0)
    return marginal[::-1].cumsum()[::-1]


def _fleet(episode: Episode) -> Ints:  # [periods]
    return np.cumsum(episode.joiners.sum(axis=1) - episode.leavers)


def _leaving_mid_trip(episode: Episode) -> tuple[Ints, Ints, Ints]:
    """Pairs of an order and a period in which its vehicle, still driving, might count among the leavers; and [periods]
    the earliest period whose leavers might still be owed as each begins.

    The simulator allows that when too few vehicles are idle, so the bound must too. It can only happen in periods
    where the trips under way could outnumber the fleet, and a well-supplied day has none.
    """
    length = len(episode.leavers)
    later = np.minimum(episode.periods, length - episode.period) - 1
    trip, period = np.repeat(np.arange(len(later)), later), ranges(episode.period + 1, later)
    # [now, s] trips under way now that began by s. Nobody sets off while leavers are owed, so one stays owed only as
    # long as the trips that began before it was due outnumber the fleet.
    under_way = np.bincount(period * length + episode.period[trip], minlength=length**2).reshape(length, -1).cumsum(1)
    outnumber = under_way > _fleet(episode)[:, None]
    may_run_short = outnumber[:, -1]
    earliest = 1 + np.where(may_run_short, outnumber.argmax(axis=1), np.arange(length))
    overdue_since = np.maximum.accumulate(np.append(0, earliest[:-1]))
    is_due = (may_run_short & (episode.leavers > 0))[period]
    return trip[is_due], period[is_due], overdue_since
