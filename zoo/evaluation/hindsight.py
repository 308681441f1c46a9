"""The most that a hailing dispatcher could earn if it knew the whole day."""

from typing import Any, NoReturn

import numpy as np

from zoo.arrays import Ints, ranges
from zoo.errors import ZooError
from zoo.sim.hailing.simulator import Episode, outcome_of
from zoo.sim.protocol import Outcome, Policy

# The solver takes whole costs: the dearest order is worth this many.
COST_STEPS = 10**8


class Hindsight(Policy):
    """Stands in a comparison like a policy, but is shown the whole day."""

    task = "hailing"

    def act(self, observation: Any, rng: np.random.Generator) -> NoReturn:
        raise ZooError("hindsight is a bound, not a dispatcher: it needs the whole day's orders in advance.")

    def solve(self, simulator: Any) -> Outcome:
        return hindsight(simulator.episode)


def hindsight(episode: Episode) -> Outcome:
    """A minimum-cost flow of vehicles over (period, cell). It is given the joiners and chooses who leaves."""
    from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

    if episode.patience != 1:
        raise ZooError("hindsight needs scenario.patience=1: an order that can wait is not one arc of a flow.")
    length, cells = episode.joiners.shape
    states, fleet = length * cells, int(episode.joiners.sum())
    # Nodes: the states, the day's end, an exit for each period, then one for each trip that may end in an exit.
    end, exits = states, states + 1 + np.arange(length)
    start = episode.period * cells + episode.origin
    arrival = np.minimum((episode.period + episode.periods) * cells + episode.destination, end)
    state = np.arange(states)
    may_leave = state[episode.leavers[state // cells] > 0]
    trip, due = _leaving_mid_trip(episode)
    forked, fork = np.unique(trip, return_inverse=True)
    forks = exits[-1] + 1 + np.arange(len(forked))
    free_arcs = [
        (state, np.minimum(state + cells, end)),
        (may_leave, exits[may_leave // cells]),
        (forks, arrival[forked]),
        (forks[fork], exits[due]),
    ]
    arrival[forked] = forks

    flow = SimpleMinCostFlow()
    price = episode.day.price
    cost = -np.round(price / price.max(initial=1e-9) * COST_STEPS).astype(np.int64)
    orders = flow.add_arcs_with_capacity_and_unit_cost(start, arrival, np.ones_like(cost), cost)
    for tails, heads in free_arcs:
        flow.add_arcs_with_capacity_and_unit_cost(tails, heads, np.full(len(tails), fleet), np.zeros_like(tails))
    supplies = np.concatenate([episode.joiners.ravel(), [episode.leavers.sum() - fleet], -episode.leavers])
    flow.set_nodes_supplies(np.arange(len(supplies)), supplies)
    if (status := flow.solve()) != flow.OPTIMAL:
        raise RuntimeError(f"The hindsight flow ended with status {status}.")
    return outcome_of(episode, np.where(flow.flows(orders) > 0, episode.period, -1))


def _leaving_mid_trip(episode: Episode) -> tuple[Ints, Ints]:
    """Pairs of an order and a period in which its vehicle, still driving, might count among the leavers.

    The simulator allows that when too few vehicles are idle, so the bound must too. It can only happen in periods
    where the trips under way could outnumber the fleet, and a well-supplied day has none.
    """
    length = len(episode.leavers)
    later = np.minimum(episode.periods, length - episode.period) - 1
    trip, period = np.repeat(np.arange(len(later)), later), ranges(episode.period + 1, later)
    fleet = np.cumsum(episode.joiners.sum(axis=1) - episode.leavers)
    may_run_short = (np.bincount(period, minlength=length) > fleet) & (episode.leavers > 0)
    return trip[may_run_short[period]], period[may_run_short[period]]
