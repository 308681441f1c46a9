"""The view of release 0.2's `pooling_day`: whole routes, with their pick-ups and their slack."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.city.demand import SLOT_MIN, SLOTS
from zoo.features.pooling import Widths
from zoo.models.stored.pooling.pair_view import MINUTES, PairView
from zoo.models.stored.pooling.places import PLACE_FEATURES, ROUTE_PLACE_FEATURES, Surroundings, surroundings
from zoo.models.stored.pooling.route_rows import COMPANION_FEATURES, OWN_FEATURES, companion_rows, route_rows
from zoo.sim.fleet.insertion import ROUNDING_MIN
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.fleet.routes import group_by_node

SOON_MIN = 6.0
COMPETITION, HOUR_AND_FLEET, TAKES_ORDER = slice(0, 3), slice(3, 12), 12  # among the live features
LIVE_FEATURES = TAKES_ORDER + 1 + COMPANION_FEATURES
ROUTE_FEATURES = 2 * ROUTE_PLACE_FEATURES + OWN_FEATURES + LIVE_FEATURES


@dataclass(frozen=True)
class WholeRouteView(PairView):
    """A pair's last feature is 1 if its order would end the route."""

    @property
    def widths(self) -> Widths:
        usual = super().widths
        return usual._replace(vehicle=ROUTE_FEATURES, order=2 * ROUTE_PLACE_FEATURES + 1, pair=ROUTE_FEATURES + 1)

    def best_pairs(self, observation: FleetObservation, count: int) -> PairTable:
        pairs = observation.pairs
        return pairs.best(-pairs.busy_min - 0.1 * pairs.added_min, count, count // 2)

    def is_shown(self, observation: FleetObservation, pairs: PairTable) -> Bools:
        return np.bincount(pairs.vehicle, minlength=len(observation.vehicles)) > 0

    def rows(self, observation: FleetObservation, shown: Ints, pairs: PairTable) -> tuple[Floats, Floats, Floats]:
        places, orders = surroundings(observation.city).places[observation.hour], observation.orders
        before, after = _routes(observation, shown.astype(np.int32), pairs)
        ends_route = observation.places(pairs)[1] == observation.schedule.stops[pairs.vehicle]
        trips = places[orders.origin], places[orders.destination], observation.order_direct_min / MINUTES - 1
        return before, np.column_stack(trips).astype(np.float32), np.column_stack([after, ends_route])

    @staticmethod
    def zone_places(city: City, hour: int) -> Floats:
        return surroundings(city).places[hour, :, :PLACE_FEATURES]


def _routes(observation: FleetObservation, shown: Ints, pairs: PairTable) -> tuple[Floats, Floats]:
    """[shown, ROUTE_FEATURES] these vehicles' routes, and [pairs, ROUTE_FEATURES] the route that each pair leaves."""
    usual, orders, terms = surroundings(observation.city), observation.orders, observation.terms
    table = np.empty((len(shown) + len(pairs), ROUTE_FEATURES), np.float32)
    own, after = table[: len(shown)], table[len(shown) :]
    trips = (column.take(pairs.order) for column in (orders.origin, orders.destination, orders.seats))
    new: Any = (*trips, pairs.pickup_min.copy(), *(place.astype(np.int8) for place in observation.places(pairs)))
    longest_delay_min = min(terms.max_delay_min, terms.max_detour_min + terms.max_pickup_min)
    limits = float(terms.max_pickup_min), float(max(longest_delay_min, ROUNDING_MIN))  # slack is a share of the second
    vehicle = np.concatenate([shown, pairs.vehicle])
    common = observation.roads, usual.places[observation.hour], usual.sharing[observation.hour], observation.schedule
    none: Any = tuple(column[:0] for column in new)
    end = np.concatenate(
        [
            route_rows(*common, vehicle[: len(shown)], none, limits, own),
            route_rows(*common, vehicle[len(shown) :], new, limits, after),
        ]
    )
    live = table[:, -LIVE_FEATURES:]
    live[:, COMPETITION] = _competition(observation, usual, vehicle, end)
    live[:, HOUR_AND_FLEET] = _hour_and_fleet(observation)
    # Only a vehicle that takes an order is offered the next round.
    live[: len(own), TAKES_ORDER:], live[len(own) :, TAKES_ORDER] = 0, 1
    by_vehicle = group_by_node(np.arange(len(pairs)), pairs.vehicle.copy(), len(observation.vehicles))
    ends = orders.origin, orders.destination, np.bincount(pairs.order, minlength=len(orders))
    companion_rows(
        observation.roads, *by_vehicle, pairs.order.copy(), new[3], ends, limits, after[:, -COMPANION_FEATURES:]
    )
    return own, after


def _competition(observation: FleetObservation, usual: Surroundings, vehicle: Ints, end: Ints) -> Floats:
    """[routes, 3] other vehicles for each usual request: those that end near a route's end, soon and at any time, and
    those with a free seat near its vehicle."""
    plan, zone, zones = observation.plan, usual.zone, len(usual.closeness)
    now, ending, demand = zone[observation.vehicles.node], zone[plan.end_node], usual.demand[observation.hour] + 0.1
    is_working = observation.vehicles.capacity > 0
    kinds = (
        (ending, np.exp(-plan.empty_min / SOON_MIN) * is_working, zone[end]),
        (ending, is_working, zone[end]),
        (now, observation.schedule.free_seats[:, 0] > 0, now[vehicle]),
    )
    columns = []
    for counted_in, weight, asked in kinds:
        supply = np.bincount(counted_in, weight, zones) @ usual.closeness
        others = supply[asked] - weight[vehicle] * usual.closeness[counted_in[vehicle], asked]
        columns.append((others + 0.5) / demand[asked])
    return 1.5 * np.log(np.stack(columns, axis=1)).clip(-3, 3)


def _hour_and_fleet(observation: FleetObservation) -> list[float]:
    plan, fleet = observation.plan, max(int(np.count_nonzero(observation.vehicles.capacity)), 1)
    minute = getattr(observation, "minute", 60 * observation.hour + 30)  # a window of `pooling` knows only its hour
    angle, slot = 2 * np.pi * minute / (24 * 60), int(minute) // SLOT_MIN
    requests = (observation.city.demand.origin_rate[(slot + ahead) % SLOTS].sum() / SLOT_MIN for ahead in (0, 3))
    load = (np.log(per_minute / fleet + 0.01) + 1 for per_minute in requests)
    idle_share, riders = 1 - np.count_nonzero(plan.riders) / fleet, plan.riders.sum() / fleet
    clock = np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)
    return [*clock, *load, 3 * idle_share, riders - 2, plan.empty_min.sum() / fleet / 4 - 2]
