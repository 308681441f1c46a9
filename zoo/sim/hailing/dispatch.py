"""A hailing decision on the caller's tables: the policy picks each cell's orders, and each then gets a vehicle."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.city.grid import Grid
from zoo.sim.dispatch.call import Dispatcher
from zoo.sim.dispatch.present import MAX_SEATS, Matches, Present
from zoo.sim.hailing.legality import checked_assignment
from zoo.sim.hailing.observation import LOOKAHEAD, HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.hailing.scenario import MAX_ORDERS_PER_PERIOD, MAX_VEHICLES, HailingScenario, periods_of
from zoo.sim.jit import kernel

_resolved = lru_cache(maxsize=16)(HailingScenario.resolve)


def seating(scenario: HailingScenario) -> tuple[int, bool]:
    """Hailing counts no seats: an order takes a whole vehicle."""
    return MAX_SEATS, False


def decide(
    policy: HailingPolicy,
    scenario: HailingScenario,
    present: Present,
    rng: np.random.Generator,
    window_min: float | None,
) -> Matches:
    city, orders, scenario = present.city, present.orders, _resolved(scenario, present.city)
    observation, idle = observation_of(scenario, present, window_min)
    if type(policy).act is HailingPolicy.act:
        order, scores = policy.choose(observation, rng)
        score = scores[order]
    else:  # an `act` of its own may break the rules
        order, _ = checked_assignment(policy.act(observation, rng), observation.origin, observation.idle)
        order = np.sort(order)
        score = np.full(len(order), np.nan)
    node, origin = present.vehicles.node, orders.origin[order]
    vehicle = idle[_nearby(city, scenario, node[idle], origin)]
    drive_min = city.travel.drive_min.take(node[vehicle] * len(city.grid) + origin)
    pickup_min = city.travel.hour_factor[present.clock.hour] * drive_min
    return Matches(vehicle, order, pickup_min, score, np.zeros(0, dtype=np.int64))


def observation_of(
    scenario: HailingScenario, present: Present, window_min: float | None
) -> tuple[HailingObservation, Ints]:
    """The observation, and the positions of the idle vehicles."""
    city, orders, period_min = present.city, present.orders, scenario.period_min
    cells, cell_of = scenario.cells(city)
    node, free_min = _when_free(present)
    # Row 0 counts the idle, and the last row those beyond the policy's sight.
    wait = np.ceil(free_min / period_min).clip(0.0, LOOKAHEAD + 1.0).astype(np.int32)
    wait[present.vehicles.capacity == 0] = LOOKAHEAD + 1
    counts = np.bincount(wait * len(cells) + cell_of.take(node), minlength=(LOOKAHEAD + 2) * len(cells))
    counts = counts.reshape(-1, len(cells))
    minutes = city.travel.minutes(orders.origin, orders.destination, (orders.minute / 60).astype(np.int64))
    observation = HailingObservation(
        cells=cells,
        period=present.clock.span_ending(period_min),
        idle=counts[0],
        arriving=counts[1:-1],
        origin=cell_of.take(orders.origin),
        destination=cell_of.take(orders.destination),
        minutes=minutes,
        periods=periods_of(minutes, period_min),
        price=orders.price,
        waited_min=orders.age_min,
        batches=period_min / (window_min or period_min),
    )
    return observation, np.flatnonzero(wait == 0)


def _when_free(present: Present) -> tuple[Ints, Floats]:
    """[vehicles] the node where each will be empty, and the minutes until then: above 0 if it has a rider."""
    fleet, riders, travel = present.vehicles, present.riders, present.city.travel
    if not len(riders.vehicle):
        return fleet.node, fleet.ready_min
    is_pending = np.isnan(riders.aboard_min)
    vehicle = np.concatenate([riders.vehicle[is_pending], riders.vehicle])
    by_vehicle = np.argsort(vehicle, kind="stable")  # pick-ups first, then drop-offs
    vehicle, stop = vehicle[by_vehicle], np.concatenate([riders.origin[is_pending], riders.destination])[by_vehicle]
    is_first = np.diff(vehicle, prepend=-1) > 0
    legs = travel.drive_min[np.where(is_first, fleet.node[vehicle], np.roll(stop, 1)), stop]
    legs = legs + travel.boarding_min * (by_vehicle < np.count_nonzero(is_pending)) + 1e-6
    node, is_last = fleet.node.copy(), np.roll(is_first, -1)
    node[vehicle[is_last]] = stop[is_last]
    return node, fleet.ready_min + travel.hour_factor[present.clock.hour] * np.bincount(vehicle, legs, len(node))


def _nearby(city: City, scenario: HailingScenario, vehicle_node: Ints, order_node: Ints) -> Ints:
    """[orders] a vehicle for each: from its own node if one is left, else from ever larger hexagons up to its cell."""
    assert scenario.resolution is not None
    chosen, is_free = np.full(len(order_node), -1), np.ones(len(vehicle_node), dtype=np.bool_)
    for resolution in range(city.grid.resolution, scenario.resolution - 1, -1):
        hexagons, hexagon_of = _cells_at(city, scenario, resolution)
        _pair_up(hexagon_of.take(vehicle_node), hexagon_of.take(order_node), len(hexagons), is_free, chosen)
    return chosen


@lru_cache(maxsize=64)
def _cells_at(city: City, scenario: HailingScenario, resolution: int) -> tuple[Grid, Ints]:
    return replace(scenario, resolution=resolution).cells(city)


@kernel
def _pair_up(vehicle_hexagon: Ints, order_hexagon: Ints, hexagons: int, is_free: Bools, chosen: Ints) -> None:
    """Each order without a vehicle takes the first free one in its hexagon."""
    first, following = np.full(hexagons, -1), np.empty(len(is_free), np.int64)
    for vehicle in range(len(is_free) - 1, -1, -1):
        if is_free[vehicle]:
            following[vehicle], first[vehicle_hexagon[vehicle]] = first[vehicle_hexagon[vehicle]], vehicle
    for order in range(len(chosen)):
        vehicle = first[order_hexagon[order]]
        if chosen[order] < 0 and vehicle >= 0:
            chosen[order], is_free[vehicle], first[order_hexagon[order]] = vehicle, False, following[vehicle]


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_ORDERS_PER_PERIOD, seating, decide, shares_rides=False)
