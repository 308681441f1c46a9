"""The first view, in which a vehicle, an order and a pair each have features of their own. Two others build on it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.city.derived import derived
from zoo.features.places import nearest_others, zone_of_nodes
from zoo.features.pooling import Frame, View, Widths
from zoo.models.stored.pooling.places import PLACE_FEATURES, demand_shares, place_features
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable

MINUTES = np.float32(10)  # unit of the time features


@dataclass(frozen=True)
class PairView(View):
    whole_fleet: bool = False  # also the vehicles that cannot take an order now
    shortlist: int | None = 10  # pairs kept for each order and for each vehicle; None keeps all
    zones: int = 0
    neighbours: int = 0

    @property
    def widths(self) -> Widths:
        return Widths(2 * PLACE_FEATURES + 11, 5, 2 * PLACE_FEATURES + 3, PLACE_FEATURES + 11, PLACE_FEATURES + 10)

    def candidates(self, observation: FleetObservation) -> PairTable:
        return observation.pairs if self.shortlist is None else self.best_pairs(observation, self.shortlist)

    def best_pairs(self, observation: FleetObservation, count: int) -> PairTable:
        pairs = observation.pairs
        return pairs.best(pairs.reward - 0.2 * pairs.pickup_min - 0.15 * pairs.busy_min, count, count)

    def is_shown(self, observation: FleetObservation, pairs: PairTable) -> Bools:  # [fleet]
        return observation.plan.available | self.whole_fleet

    def rows(self, observation: FleetObservation, shown: Ints, pairs: PairTable) -> tuple[Floats, Floats, Floats]:
        """The features of the [shown] vehicles, of the orders and of the pairs."""
        return _vehicles(observation)[shown], _orders(observation), _pairs(observation, pairs)

    @staticmethod
    def zone_places(city: City, hour: int) -> Floats:
        """[nodes, PLACE_FEATURES] of which each zone shows the mean."""
        return place_features(city, hour)

    def zone_rows(self, observation: FleetObservation) -> Floats:
        usual = _usual_zones(observation.city, observation.hour, self.zones, self.zone_places)
        counts = _zone_counts(observation, zone_of_nodes(observation.city, self.zones), len(usual))
        per_vehicle = counts * len(usual) / max(len(observation.vehicles), 1)
        return _table(usual, np.log1p(np.minimum(4 * per_vehicle, 40)) - 0.5)

    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame:
        city, plan, node = observation.city, observation.plan, observation.vehicles.node
        is_shown = self.is_shown(observation, pairs)
        shown, zone = np.flatnonzero(is_shown), zone_of_nodes(city, self.zones)
        vehicle_rows, order_rows, pair_rows = self.rows(observation, shown, pairs)
        fleet = vehicle_rows[:0]
        neighbours: Ints = np.zeros((len(shown), 0), np.int32)
        if self.neighbours:
            fleet = _vehicles(observation)
            neighbours = nearest_others(city.grid.xy_km[node], shown, self.neighbours)
        return Frame(
            fleet_row=shown.astype(np.int32),
            vehicles=vehicle_rows,
            riders=_riders(observation, shown),
            rider_count=plan.riders[shown].astype(np.int8),
            vehicle_zones=zone[np.stack([node[shown], plan.end_node[shown]], axis=1)],
            orders=order_rows,
            order_zones=zone[np.stack([observation.orders.origin, observation.orders.destination], axis=1)],
            zones=self.zone_rows(observation) if self.zones else np.zeros((0, self.widths.zone), np.float32),
            fleet_size=np.array([max(len(is_shown), 1)], np.float32),
            fleet=fleet,
            neighbours=neighbours,
            pair_vehicle=(np.cumsum(is_shown, dtype=np.int32) - 1).take(pairs.vehicle),
            pair_order=pairs.order,
            pairs=pair_rows,
            reward=pairs.reward,
        )


def _table(*columns: np.ndarray) -> Floats:
    """[rows, features] from some [rows] and [rows, features]."""
    return np.concatenate([x if x.ndim == 2 else x[:, None] for x in columns], axis=1, dtype=np.float32)


def _vehicles(observation: FleetObservation) -> Floats:
    city, vehicles, plan = observation.city, observation.vehicles, observation.plan
    places, fleet, angle = (
        place_features(city, observation.hour),
        max(len(vehicles), 1),
        2 * np.pi * observation.hour / 24,
    )
    shared = [
        np.sin(angle),
        np.cos(angle),
        4 * (city.travel.hour_factor[observation.hour] - 1),
        2 * np.tanh(4 * np.count_nonzero(observation.orders.age_min <= 1) / fleet) - 1,
        4 * np.count_nonzero(plan.available) / fleet - 2,
    ]
    return _table(
        places[vehicles.node],
        places[plan.end_node],
        np.minimum(plan.free_seats, 4) - 2,
        plan.riders == 0,
        plan.pickup_min / MINUTES,
        np.minimum(vehicles.ready_min, MINUTES) / 2,
        plan.empty_min / MINUTES - 1,
        plan.detour_min.max(axis=1, initial=0) / MINUTES,
        np.tile(shared, (len(vehicles), 1)),
    )


def _riders(observation: FleetObservation, shown: Ints) -> Floats:
    """[shown, slots, 5] a rider's destination, minutes left, minutes in all, and detour."""
    riders, plan = observation.riders, observation.plan
    left_min = plan.dropoff_min[shown]
    minutes = np.stack([left_min, left_min + riders.assigned_min[shown], plan.detour_min[shown]], axis=2)
    xy = observation.city.grid.unit_xy[riders.destination[shown]]
    return np.concatenate([xy, minutes / (2 * MINUTES)], axis=2, dtype=np.float32)


def _orders(observation: FleetObservation) -> Floats:
    places, orders = place_features(observation.city, observation.hour), observation.orders
    trip = observation.order_direct_min / MINUTES - 1, observation.order_km / 2 - 1, np.tanh(orders.age_min / 3)
    return _table(places[orders.origin], places[orders.destination], *trip)


def _pairs(observation: FleetObservation, pairs: PairTable) -> Floats:
    """Where the vehicle would end, what the pair brings now, and the plan that it leaves."""
    city, plan, orders = observation.city, observation.plan, observation.orders
    end, destination = plan.end_node[pairs.vehicle], orders.destination[pairs.order]
    is_last = pairs.slot == plan.riders[pairs.vehicle]
    return _table(
        place_features(city, observation.hour).take(np.where(is_last, destination, end), axis=0),
        pairs.reward / 5 - 1,
        2 * (pairs.pickup_min / MINUTES) - 1,
        pairs.added_min / MINUTES - 2,
        pairs.busy_min / MINUTES - 1,
        (pairs.added_min - pairs.pickup_min - observation.order_direct_min[pairs.order]) / MINUTES,
        (plan.empty_min[pairs.vehicle] + pairs.busy_min) / MINUTES - 2,
        city.travel.drive_min[end, destination] / MINUTES - 1,
        pairs.late,
        is_last,
        pairs.slot == 0,
        plan.free_seats[pairs.vehicle] == orders.seats[pairs.order],
    )


@derived
def _usual_zones(city: City, hour: int, zones: int, places_of: Callable[[City, int], Floats]) -> Floats:
    """[zones, PLACE_FEATURES + 1] the mean place, and the usual demand against an even spread."""
    zone = zone_of_nodes(city, zones)
    size = np.bincount(zone)
    means = [np.bincount(zone, column) / size for column in places_of(city, hour).T]
    return np.stack([*means, np.log1p(len(size) * np.bincount(zone, demand_shares(city, hour)))], axis=1)


def _zone_counts(observation: FleetObservation, zone: Ints, zones: int) -> Floats:
    """[zones, 9] weighted counts of the vehicles that are or will end in a zone, and of the orders from and to it."""
    plan, orders = observation.plan, observation.orders
    here, end, origin = zone[observation.vehicles.node], zone[plan.end_node], zone[orders.origin]
    is_idle, is_soon, is_new = plan.riders == 0, plan.empty_min < 15, orders.age_min <= 1
    counted = [
        (here, is_idle),
        (here, plan.available & ~is_idle),
        (here, np.maximum(plan.free_seats, 0) / 2),  # a route may hold more riders than seats
        (here, plan.pickup_min.astype(np.float64) / 5),
        (end, is_soon & ~is_idle),
        (end, ~is_soon),
        (origin, 4 * is_new),
        (origin, 2 * ~is_new),
        (zone[orders.destination], np.full(len(orders), 2)),
    ]
    return np.stack([np.bincount(where, weight, zones) for where, weight in counted], axis=1)
