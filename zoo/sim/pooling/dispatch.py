"""A pooling decision on the caller's tables."""

import numpy as np

from zoo.arrays import offsets_of
from zoo.errors import ZooError
from zoo.sim.dispatch.call import Dispatcher
from zoo.sim.dispatch.present import Matches, Present
from zoo.sim.pooling import Orders, PoolingObservation, PoolingScenario, Riders, Vehicles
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
    assignment = policy.act(observation, rng)
    taken = observation.pairs_of(assignment)  # refuses a match that breaks a limit
    score = np.full(len(taken), np.nan) if assignment.score is None else assignment.score
    return Matches(taken.vehicle, taken.order, taken.pickup_min, score, taken.slot)


def observation_of(scenario: PoolingScenario, present: Present) -> PoolingObservation:
    if isinstance(scenario.reward, str):
        raise ZooError(
            f"This policy scores orders by the custom reward {scenario.reward}, and dispatch imports no code. Pass "
            f"the function itself: zoo.load(..., scenario=zoo.load_scenario({scenario.name!r}, reward=FUNCTION))."
        )
    fleet, orders, riders = present.vehicles, present.orders, present.riders
    count = np.bincount(riders.vehicle, minlength=len(fleet.row))
    shape = len(count), max(scenario.capacity, int(count.max()))
    place = riders.vehicle * shape[1] + np.arange(len(riders.vehicle)) - offsets_of(count)[riders.vehicle]
    slots = {name: np.zeros(shape, dtype=getattr(riders, name).dtype) for name in riders._fields[1:]}
    for name, filled in slots.items():
        filled.reshape(-1)[place] = getattr(riders, name)
    # For the one model that reads an episode's clock, the day is tiled with windows as in an evaluation.
    elapsed_min = (present.clock.minute - (scenario.start_minute or 0)) % scenario.minutes or scenario.minutes
    return PoolingObservation(
        present.city,
        scenario,
        present.clock.hour,
        Vehicles(fleet.node, fleet.ready_min, fleet.capacity),
        Riders(**slots),
        Orders(orders.origin, orders.destination, orders.seats, orders.price, orders.age_min),
        elapsed_min=elapsed_min,
        custom_reward=scenario.reward,
    )


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_WAITING_ORDERS, seating, decide, shares_rides=True)
