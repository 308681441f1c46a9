"""Policies that are made for the street, and how a hailing policy plays there."""

from functools import lru_cache
from typing import Any, Self

import numpy as np

from zoo.arrays import Floats
from zoo.city import DAY_MIN, City
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.hailing.legality import checked_assignment
from zoo.sim.hailing.observation import LOOKAHEAD, HailingObservation
from zoo.sim.hailing.policy import DECLINE, HailingPolicy
from zoo.sim.hailing.scenario import HailingScenario, periods_of
from zoo.sim.pooling.policy import PoolingPolicy, serving_leftovers
from zoo.sim.protocol import Policy
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.observation import StreetObservation

# One rank of an order outweighs the minutes of this many of the longest pick-ups.
RANK_WEIGHT = 100


class StreetPolicy(PoolingPolicy):
    """Scores pairs like a pooling policy, and may then move the vehicles that got no order."""

    task = "street"

    def moves(self, observation: StreetObservation, assignment: Assignment, rng: np.random.Generator) -> Moves | None:
        """None leaves idle vehicles to `scenario.idle`."""
        return None

    def act(self, observation: Any, rng: np.random.Generator) -> Assignment:
        chosen = super().act(observation, rng)
        return Assignment(chosen.vehicle, chosen.order, chosen.score, self.moves(observation, chosen, rng))

    def for_episode(self) -> Self:
        """A policy that learns while it dispatches returns a copy here, so that each episode starts it afresh."""
        return self


class HailingOnStreet(Policy[StreetObservation, Assignment]):
    """The hailing policy's scores say which orders come first when vehicles are short; pick-up time says who goes."""

    task = "street"

    def __init__(self, policy: HailingPolicy) -> None:
        self.policy = policy

    def act(self, observation: StreetObservation, rng: np.random.Generator) -> Assignment:
        pairs = observation.pairs
        if not len(pairs):
            return pairs.assign(np.zeros(0))
        scores = self._scores(in_cells(observation, cells_of(self.policy, observation.city)), rng)
        rank = np.unique(scores, return_inverse=True)[1] + 1.0
        priority = np.where(scores > DECLINE, RANK_WEIGHT * observation.scenario.max_pickup_min * rank, 0)
        chosen = pairs.match(priority[pairs.order] - pairs.pickup_min)
        return Assignment(pairs.vehicle[chosen], pairs.order[chosen], scores[pairs.order[chosen]])

    def _scores(self, seen: HailingObservation, rng: np.random.Generator) -> Floats:
        """[orders]. With an `act` of its own, a policy puts the orders that it would take before the others."""
        if type(self.policy).act is HailingPolicy.act:
            return self.policy.checked_scores(seen, rng)
        scores = np.zeros(len(seen.origin))
        scores[checked_assignment(self.policy.act(seen, rng), seen.origin, seen.idle)[0]] = 1
        return scores


def player_of(policy: Any) -> Policy:
    """What plays one episode on the street for a policy of any task."""
    if isinstance(policy, HailingPolicy):
        return serving_leftovers(HailingOnStreet(policy), policy)
    return serving_leftovers(policy.for_episode() if isinstance(policy, StreetPolicy) else policy, policy)


def cells_of(policy: Policy, city: City) -> HailingScenario:
    """The scenario whose cells and periods a hailing policy sees: its own, or else the city's usual one."""
    return _resolved(policy.scenario if isinstance(policy.scenario, HailingScenario) else None, city)


@lru_cache(maxsize=16)
def _resolved(scenario: HailingScenario | None, city: City) -> HailingScenario:
    return (scenario or load_scenario("hailing")).resolve(city)


def in_cells(seen: StreetObservation, scenario: HailingScenario) -> HailingObservation:
    """The street as a hailing policy sees it. Its orders are the same, in the same order."""
    (cells, cell_of), plan, orders, period_min = scenario.cells(seen.city), seen.plan, seen.orders, scenario.period_min
    # Row 0 counts the idle, and the last row those beyond the policy's sight.
    wait = np.where(seen.free, 0, np.ceil(plan.empty_min / period_min).clip(1, LOOKAHEAD + 1)).astype(np.int64)
    wait[seen.vehicles.capacity == 0] = LOOKAHEAD + 1
    counts = np.bincount(wait * len(cells) + cell_of.take(plan.end_node), minlength=(LOOKAHEAD + 2) * len(cells))
    counts = counts.reshape(-1, len(cells))
    return HailingObservation(
        cells=cells,
        period=(int(np.ceil(min(seen.minute, seen.day_end_min) / period_min)) - 1) % (DAY_MIN // period_min),
        idle=counts[0],
        arriving=counts[1:-1],
        origin=cell_of.take(orders.origin),
        destination=cell_of.take(orders.destination),
        minutes=seen.order_direct_min,
        periods=periods_of(seen.order_direct_min, period_min),
        price=orders.price,
        waited_min=orders.age_min,
        batches=period_min / seen.step_min,
    )
