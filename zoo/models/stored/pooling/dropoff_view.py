"""The view of release 0.2's `pooling`: a route is where its vehicle can next turn to a pick-up, and its drop-offs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.derived import derived
from zoo.features.pooling import Widths
from zoo.features.route_rows import Sharing
from zoo.features.shortlist import priorities
from zoo.models.stored.pooling.pair_view import PairView
from zoo.models.stored.pooling.places import PLACE_FEATURES, place_features, surroundings
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.fleet.routes import Roads
from zoo.sim.jit import kernel

SHORT_WINDOW_MIN, LONG_WINDOW_MIN = 30, 120
PLACE_WIDTH, DESCRIBED_PLACES, OWN_FEATURES, FLEET_FEATURES = PLACE_FEATURES + 1, 3, 19, 12
ROUTE_WIDTH = DESCRIBED_PLACES * PLACE_WIDTH + OWN_FEATURES + FLEET_FEATURES + 1
OLD_RIDER_MIN = 20.0  # a rider who arrives sooner than this after the assignment is in no danger of being late


@dataclass(frozen=True)
class DropoffView(PairView):
    """A pair's last feature is 1 if its order would end the route, and an order's if it can wait for another minute."""

    home: str | None = None  # the hash of the one city in which places have positions

    @property
    def widths(self) -> Widths:
        usual, order = super().widths, 2 * PLACE_WIDTH + FLEET_FEATURES + 4
        return Widths(ROUTE_WIDTH, usual.rider, order, ROUTE_WIDTH + 1, usual.zone + FLEET_FEATURES)

    def discount_min(self, city: City, scenario: Any) -> float:
        return _foresight(scenario)

    def best_pairs(self, observation: FleetObservation, count: int) -> PairTable:
        pairs, vehicles, orders = observation.pairs, int(observation.plan.available.sum()), len(observation.orders)
        if not len(pairs):
            return pairs
        merit = pairs.reward - 0.03 * pairs.pickup_min - 0.05 * pairs.busy_min
        temperature = 0.1 * max(float(np.abs(merit).mean()), 1.0)
        priority = priorities(pairs.vehicle, pairs.order, np.exp(np.clip(merit / temperature, -80, 80)), *pairs.shape)
        fewer = int(np.ceil(count * min(orders / vehicles, vehicles / orders, 0.4)))
        return pairs.best(priority, count, fewer) if orders < vehicles else pairs.best(priority, fewer, count)

    def rows(self, observation: FleetObservation, shown: Ints, pairs: PairTable) -> tuple[Floats, Floats, Floats]:
        city, fleet = observation.city, _fleet(observation)
        places = _places(city, observation.hour, self.home in (None, city.sha256))
        routes = _routes(observation, shown, pairs, places, fleet)
        return routes[: len(shown), :-1].copy(), _orders(observation, places, fleet), routes[len(shown) :]

    def zone_rows(self, observation: FleetObservation) -> Floats:
        zones = super().zone_rows(observation)
        return np.column_stack([zones, np.tile(_fleet(observation), (len(zones), 1))])


def _foresight(scenario: Any) -> float:
    return min(max(scenario.minutes, SHORT_WINDOW_MIN), LONG_WINDOW_MIN) / SHORT_WINDOW_MIN


@derived
def _places(city: City, hour: int, has_positions: bool) -> Floats:
    """[nodes, PLACE_WIDTH] the usual features, and the nearest demand again on a scale that tells quiet nodes apart."""
    usual = place_features(city, hour)
    return np.column_stack([usual[:, :2] * has_positions, usual[:, 2:], np.log((usual[:, 2] + 1) / 2 + 0.02) + 1])


def _fleet(observation: FleetObservation) -> Floats:
    """[FLEET_FEATURES] the hour, how scarce vehicles are, and what kind of fleet and window this is."""
    plan, orders, capacity = observation.plan, observation.orders, observation.vehicles.capacity
    size, is_new, angle = (
        max(int(np.count_nonzero(capacity)), 1),
        orders.age_min <= 1,
        2 * np.pi * observation.hour / 24,
    )
    features = [
        np.sin(angle),
        np.cos(angle),
        np.log(observation.order_direct_min[is_new].sum() / size + 0.05),
        np.log(np.count_nonzero(is_new) / size + 0.01) + 2,
        np.log(len(orders) / size + 0.01) / 1.5 + 1,
        4 * np.count_nonzero(plan.available) / size - 2,
        2 - 3 * np.count_nonzero(plan.riders) / size,
        plan.riders.sum() / size - 1,
        plan.empty_min.sum() / size / 6 - 1.5,
        np.clip(np.log(size / 1000), -1.5, 1.5),
        min(capacity.max(initial=1), 4) - 3,
        np.log2(_foresight(observation.scenario)) - 1,
    ]
    return np.clip(np.array(features, np.float32), -3.5, 3.5)


def _routes(observation: FleetObservation, shown: Ints, pairs: PairTable, places: Floats, fleet: Floats) -> Floats:
    """[shown + pairs, ROUTE_WIDTH + 1] the last column being the pairs' own."""
    vehicles, riders, orders, plan = observation.vehicles, observation.riders, observation.orders, observation.plan
    table = np.empty((len(shown) + len(pairs), ROUTE_WIDTH + 1), np.float32)
    trips = (column.take(pairs.order) for column in (orders.origin, orders.destination, orders.seats))
    passed = observation.places(pairs)[0]
    if observation.fetches_several:  # those stops include pending pick-ups, which the description leaves out
        passed = observation.schedule.dropped[pairs.vehicle, passed]
    new: Any = (pairs.vehicle.copy(), *trips, pairs.pickup_min.copy(), passed.astype(np.int32), pairs.slot.copy())
    _describe(
        observation.roads,
        places,
        surroundings(observation.city).sharing[observation.hour],
        (vehicles.node, vehicles.ready_min, plan.free_seats, plan.riders),
        (riders.seats, riders.destination, plan.dropoff_min, plan.detour_min, riders.assigned_min),
        shown,
        new,
        table,
    )
    table[:, -2 - FLEET_FEATURES : -2] = fleet
    table[: len(shown), -2:], table[len(shown) :, -2] = 0, 1  # whether the route has just taken an order
    table[len(shown) :, -1] = pairs.slot == plan.riders.take(pairs.vehicle)
    return table


def _orders(observation: FleetObservation, places: Floats, fleet: Floats) -> Floats:
    orders = observation.orders
    patience_min = getattr(observation.scenario, "max_wait_min", 0) - orders.age_min  # in `pooling_day`, none can wait
    trip = (
        observation.order_direct_min / 10 - 1,
        observation.order_km / 2 - 1,
        np.clip(patience_min, 0, 5) / 2 - 1,
        patience_min >= 1,
    )
    columns = places[orders.origin], places[orders.destination], np.tile(fleet, (len(orders), 1)), *trip
    return np.column_stack(columns).astype(np.float32)


@kernel
def _describe(
    roads: Roads,
    places: Floats,
    sharing: Sharing,
    vehicles: tuple[Ints, Floats, Ints, Ints],
    riders: tuple[Ints, Ints, Floats, Floats, Floats],
    shown: Ints,
    pairs: tuple[Ints, Ints, Ints, Ints, Floats, Ints, Ints],
    out: Floats,
) -> None:
    """Fill the first columns of [shown + pairs, features] `out`: these vehicles' routes, then those that pairs leave.

    `vehicles` are their nodes, ready minutes, free seats and numbers of riders. `riders` are [vehicles, slots] seats,
    destinations, minutes to the drop-off, detours, and minutes since the assignment. `pairs` are each one's vehicle,
    origin, destination, seats, pick-up minute, and the drop-offs before its pick-up and before its own.
    """
    drive, factor, boarding = roads.drive_min, roads.factor, roads.boarding_min
    node, ready_min, free_seats, count = vehicles
    rider_seats, destination, dropoff_min, detour_min, assigned_min = riders
    vehicle, origin, goal, seats, pickup_min, passed, slot = pairs
    stop = np.empty(destination.shape[1] + 1, np.int32)
    arrive = np.empty(len(stop))
    for row in range(len(out)):
        pair, longest_detour, oldest = row - len(shown), 0.0, 0.0
        if pair < 0:
            v = shown[row]
            start, start_min, free, stops = node[v], ready_min[v], free_seats[v], count[v]
            for rider in range(stops):
                stop[rider], arrive[rider] = destination[v, rider], dropoff_min[v, rider]
                longest_detour = max(longest_detour, detour_min[v, rider])
                oldest = max(oldest, assigned_min[v, rider] + dropoff_min[v, rider])
        else:
            v = vehicle[pair]
            start, start_min, free = origin[pair], np.float64(pickup_min[pair]), free_seats[v] - seats[pair]
            for rider in range(passed[pair]):
                free += rider_seats[v, rider]
            here, clock, stops = start, start_min + boarding, count[v] - passed[pair] + 1
            for k in range(stops):
                place = passed[pair] + k
                rider = place - (place > slot[pair])
                stop[k] = goal[pair] if place == slot[pair] else destination[v, rider]
                clock += factor * drive[here, stop[k]]
                here, arrive[k] = stop[k], clock
                if place == slot[pair]:
                    detour, age = clock - start_min - boarding - factor * drive[start, here], clock
                else:
                    detour, age = detour_min[v, rider] + clock - dropoff_min[v, rider], assigned_min[v, rider] + clock
                longest_detour, oldest = max(longest_detour, detour), max(oldest, age)

        first, first_min = (stop[0], arrive[0]) if stops else (start, start_min)
        end, end_min = (stop[stops - 1], arrive[stops - 1]) if stops else (start, start_min)
        width = places.shape[1]
        for column in range(width):
            out[row, column], out[row, width + column] = places[start, column], places[first, column]
            out[row, 2 * width + column] = places[end, column]

        # The usual requests along the legs that have a free seat, and those of them that suit the route's direction.
        requests, district, share = sharing
        here, clock, rider_min, met, fitting = start, start_min, 0.0, 0.0, 0.0
        for k in range(stops):
            if free + k > 0:
                minutes = max(arrive[k] - clock, 0.0) / 2 / (stops - k)  # a new rider delays all those aboard
                for at in (here, stop[k]):
                    met += minutes * requests[at]
                    fitting += minutes * requests[at] * share[district[at], district[end]]
            here, clock, rider_min = stop[k], arrive[k], rider_min + arrive[k] - start_min

        own = out[row, DESCRIBED_PLACES * width :]
        own[0], own[1], own[2] = stops == 0, stops == 1, min(stops, 4) - 1
        own[3], own[4] = free <= 0, min(free, 3) - 1.5
        own[5], own[6] = start_min / 3 - 0.5, (start_min if free > 0 else first_min) / 4 - 1
        own[7], own[8] = end_min / 7 - 1.5, np.sqrt(max(end_min - start_min, 0.0)) - 2.5
        own[9], own[10] = (first_min - start_min) / 5 - 1, rider_min / 15 - 1
        own[11], own[12] = longest_detour / 6 - 0.5, max(oldest - OLD_RIDER_MIN, 0.0) / 10
        own[13], own[14] = np.sqrt(met) / 1.5 - 1, np.sqrt(fitting) / 1.5 - 1
        own[15], own[16] = 3 * (places[end, 0] - places[start, 0]), 3 * (places[end, 1] - places[start, 1])
        own[17] = (arrive[stops - 2] - start_min if stops > 1 else 0.0) / 5 - 0.5
        own[18] = (end_min - start_min - factor * drive[start, end]) / 4
