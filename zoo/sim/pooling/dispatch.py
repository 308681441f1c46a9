"""A pooling decision on the caller's tables."""

import numpy as np

from zoo.errors import ZooError
from zoo.sim.dispatch.call import Dispatcher
from zoo.sim.dispatch.fleet import checked_matches, riders_in_slots, waiting_orders
from zoo.sim.dispatch.present import Matches, Present
from zoo.sim.pooling import PoolingObservation, PoolingScenario, Vehicles
from zoo.sim.pooling.scenario import MAX_VEHICLES
from zoo.sim.pooling.simulator import MAX_WAITING_ORDERS
from zoo.sim.protocol import Policy


def seating(scenario: PoolingScenario) -> tuple[int, bool]:
    return scenario.capacity, scenario.count_passengers


def decide(
    policy: Policy, scenario: PoolingScenario, present: Present, rng: np.random.Generator, window_min: float | None
) -> Matches:
    """`window_min` changes nothing: the policies see each order's age."""
    observation = observation_of(scenario, present)
    return checked_matches(observation, policy.act(observation, rng))


def observation_of(scenario: PoolingScenario, present: Present) -> PoolingObservation:
    if isinstance(scenario.reward, str):
        raise ZooError(
            f"This policy scores orders by the custom reward {scenario.reward}, and dispatch imports no code. Pass "
            f"the function itself: zoo.load(..., scenario=zoo.load_scenario({scenario.name!r}, reward=FUNCTION))."
        )
    fleet = present.vehicles
    # For the one model that reads an episode's clock, the day is tiled with windows as in an evaluation.
    elapsed_min = (present.clock.minute - (scenario.start_minute or 0)) % scenario.minutes or scenario.minutes
    return PoolingObservation(
        present.city,
        scenario,
        present.clock.hour,
        Vehicles(fleet.node, fleet.ready_min, fleet.capacity),
        riders_in_slots(present, scenario.capacity),
        waiting_orders(present),
        elapsed_min=elapsed_min,
        custom_reward=scenario.reward,
    )


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_WAITING_ORDERS, seating, decide, shares_rides=True)
