"""A pooling decision on the caller's tables."""

from dataclasses import dataclass
from operator import attrgetter

from zoo.errors import ZooError
from zoo.sim.dispatch.decision import DROPOFF_POSITION, Call, Decision, Dispatcher, checked_matches
from zoo.sim.dispatch.observation import ServiceObservation, riders_in_slots
from zoo.sim.dispatch.present import Present
from zoo.sim.fleet.records import Orders, Vehicles
from zoo.sim.pooling import PoolingObservation, PoolingScenario
from zoo.sim.pooling.policy import serving_leftovers
from zoo.sim.pooling.scenario import MAX_VEHICLES
from zoo.sim.pooling.simulator import MAX_WAITING_ORDERS


@dataclass(frozen=True, eq=False)
class PoolingService(ServiceObservation, PoolingObservation):
    pass


def decide(call: Call) -> Decision:
    """`window_min` changes nothing: the policies see each order's age."""
    seen = observation_of(call.scenario, call.present)
    matches, taken = checked_matches(seen, serving_leftovers(call.policy, call.policy).act(seen, call.rng))
    return Decision(seen, matches, dict(zip(call.present.order_ids(taken.order), taken.slot.tolist(), strict=True)))


def observation_of(scenario: PoolingScenario, present: Present) -> PoolingService:
    if isinstance(scenario.reward, str):
        raise ZooError(
            f"This policy scores orders by the custom reward {scenario.reward}, and dispatch imports no code. Pass "
            f"the function itself: zoo.load(..., scenario=zoo.load_scenario({scenario.name!r}, reward=FUNCTION))."
        )
    fleet, orders = present.vehicles, present.orders
    # For the one model that reads an episode's clock, the day is tiled with windows as in an evaluation.
    elapsed_min = (present.clock.minute - (scenario.start_minute or 0)) % scenario.minutes or scenario.minutes
    return PoolingService(
        present.city,
        scenario,
        present.clock.hour,
        Vehicles(fleet.node, fleet.ready_min, fleet.capacity),
        riders_in_slots(present, scenario.capacity, present.riders.seats),
        Orders(orders.origin, orders.destination, orders.seats, orders.price, orders.age_min),
        elapsed_min=elapsed_min,
        pickup_times=present.pickup_times,
        excluded=present.excluded,
        custom_reward=scenario.reward,
        present=present,
    )


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_WAITING_ORDERS, attrgetter("capacity"), lambda _: DROPOFF_POSITION, decide)
