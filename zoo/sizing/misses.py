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

    def __init__(self, orders: Day) -> None:
        self.minute, self.offered = orders.minute, 0
        self.age_min, self.soonest_min = np.zeros(len(orders)), np.full(len(orders), np.inf)
        self.has_vehicles = np.zeros(len(orders), np.bool_)

    def __call__(self, seen: StreetObservation, assignment: Assignment, rewards: Floats) -> None:
        new = slice(self.offered, int(self.minute.searchsorted(seen.minute)))
        self.offered, self.age_min[new] = new.stop, seen.minute - self.minute[new]
        self.has_vehicles[new] = seen.vehicles.capacity.any()
        order = seen.pairs.order + new.stop - len(seen.orders)  # the new ones are the last of those that wait
        is_new = seen.pairs.order >= len(seen.orders) - (new.stop - new.start)
        np.minimum.at(self.soonest_min, order[is_new], seen.pairs.pickup_min[is_new])


def causes_of_misses(
    policy: Policy, scenario: StreetScenario, city: City, days: Sequence[Day], seed: int, within_min: float
) -> dict[str, float]:
    """The share of all requests that each cause makes late or loses, the greatest first. The first that fits counts."""
    counts: Counter[str] = Counter()
    requests, quickest_min = 0, scenario.least_pickup_min + scenario.terms.fixed_approach_min
    for day in days:
        simulator = scenario.simulator(city, day, seed)
        first = _FirstChance(simulator.orders)
        outcome = rollout(simulator, policy, np.random.default_rng([seed, day.number, 2]), first)
        causes = {
            "cancelled": outcome.cancelled,
            "party_too_large": scenario.seats_needed(outcome.orders) > scenario.capacity,
            "between_decisions": first.age_min + quickest_min > within_min,
            "nobody_on_shift": ~first.has_vehicles,
            "passed_over": first.age_min + first.soonest_min <= within_min,
            "out_of_reach": np.True_,
        }
        is_missed = ~is_on_time(outcome, within_min)
        for cause, applies in causes.items():
            counts[cause] += int(np.count_nonzero(is_missed & applies))
            is_missed &= np.logical_not(applies)
        requests += len(outcome.orders)
    return {cause: count / requests for cause, count in counts.most_common() if count}
