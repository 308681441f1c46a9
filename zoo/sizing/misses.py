"""Why requests are missed even by a fleet that is far larger than they could keep busy."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from zoo.arrays import Floats
from zoo.city import City, Day
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.protocol import Policy
from zoo.sim.rollout import rollout
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.scenario import StreetScenario
from zoo.sizing.trials import is_on_time


class _FirstChance:
    """Records how each order stood at the first decision after its request."""

    def __init__(self, orders: Day, patience_min: Floats) -> None:
        self.minute, self.patience_min, self.offered = orders.minute, patience_min, 0
        self.age_min, self.soonest_min = np.zeros(len(orders)), np.full(len(orders), np.inf)
        self.has_vehicles = np.zeros(len(orders), np.bool_)

    def __call__(self, seen: StreetObservation, assignment: Assignment, rewards: Floats) -> None:
        new = slice(self.offered, int(self.minute.searchsorted(seen.minute)))
        self.offered, self.age_min[new] = new.stop, seen.minute - self.minute[new]
        self.has_vehicles[new] = seen.vehicles.capacity.any()
        stayed = new.start + np.flatnonzero(self.age_min[new] <= self.patience_min[new])
        among_new = seen.pairs.order - (len(seen.orders) - len(stayed))  # they are the last of those that wait
        is_new = among_new >= 0
        np.minimum.at(self.soonest_min, stayed[among_new[is_new]], seen.pairs.pickup_min[is_new])


def causes_of_misses(
    policy: Policy, scenario: StreetScenario, city: City, days: Sequence[Day], seed: int, within_min: float
) -> dict[str, float]:
    """The share of all requests that each cause makes late or loses, the greatest first. The first that fits counts."""
    counts: Counter[str] = Counter()
    scenario = scenario.resolve(city)
    requests, quickest_min = 0, scenario.least_pickup_min + scenario.terms.fixed_approach_min
    for day in days:
        simulator = scenario.simulator(city, day, seed)
        luck = simulator.luck
        patience_min = np.full(len(simulator.orders), np.inf) if luck.patience_min is None else luck.patience_min
        first = _FirstChance(simulator.orders, patience_min)
        outcome = rollout(simulator, policy, np.random.default_rng([seed, day.number, 2]), first)
        is_near = first.age_min + first.soonest_min <= within_min
        causes = {
            "cancelled": outcome.cancelled,
            "party_too_large": scenario.seats_needed(outcome.orders) > scenario.capacity,
            "unanswered": patience_min == 0,
            "gave_up": patience_min < first.age_min,
            "slow_pickup": (quickest_min > within_min)
            | (is_near & (luck.pickup_pace > 1) & (scenario.pickup_noise > 0)),
            "between_decisions": first.age_min + quickest_min > within_min,
            "nobody_on_shift": ~first.has_vehicles,
            "passed_over": is_near,
            "out_of_reach": np.True_,
        }
        is_missed = ~is_on_time(outcome, within_min)
        for cause, applies in causes.items():
            counts[cause] += int(np.count_nonzero(is_missed & applies))
            is_missed &= np.logical_not(applies)
        requests += len(outcome.orders)
    return {cause: count / requests for cause, count in counts.most_common() if count}
