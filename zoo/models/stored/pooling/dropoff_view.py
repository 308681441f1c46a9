"""What a model is shown where it values routes of drop-offs, for fleets of any size and load."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.features.dropoff_rows import DESCRIBED_PLACES, OWN_FEATURES, dropoff_rows
from zoo.features.places import PLACE_FEATURES, place_features, zone_features, zone_of_nodes
from zoo.features.pooling import Frame, View, Widths, riders_of, zones_of
from zoo.features.routes import surroundings
from zoo.features.shortlist import likely_pairs
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable

SHORT_WINDOW_MIN, LONG_WINDOW_MIN = 30, 120
PLACE_WIDTH, FLEET_FEATURES = PLACE_FEATURES + 1, 12
ROUTE_WIDTH = DESCRIBED_PLACES * PLACE_WIDTH + OWN_FEATURES + FLEET_FEATURES + 1


@dataclass(frozen=True)
class DropoffView(View):
    """A vehicle's row describes its route, and a pair's the route that it would leave, in the same columns.

    A pair's last feature is 1 if its order would end the route, and an order's if it can wait for another minute.
    Outside the city that is its `home`, these rows hold no positions, since what a model knows of that map would
    mislead it. The zones keep theirs, which tell a BERT what lies near what.
    """

    home: str | None = None  # the hash of the city that it was trained in

    @property
    def widths(self) -> Widths:
        usual, order = super().widths, 2 * PLACE_WIDTH + FLEET_FEATURES + 4
        return Widths(ROUTE_WIDTH, usual.rider, order, ROUTE_WIDTH + 1, usual.zone + FLEET_FEATURES)

    def foresight(self, scenario: Any) -> float:
        return min(max(scenario.minutes, SHORT_WINDOW_MIN), LONG_WINDOW_MIN) / SHORT_WINDOW_MIN

    def candidates(self, observation: FleetObservation) -> PairTable:
        if self.shortlist is None:
            return observation.pairs
        return likely_pairs(observation.pairs, self.shortlist, int(observation.plan.available.sum()))

    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame:
        city, plan, orders = observation.city, observation.plan, observation.orders
        is_shown = plan.available | self.whole_fleet
        shown, zone = np.flatnonzero(is_shown), zone_of_nodes(city, self.zones)
        fleet = _fleet(observation, self.foresight(observation.scenario))
        places = _places(city, observation.hour, has_positions=self.home in (None, city.sha256))
        routes = _routes(observation, shown, pairs, places, fleet)
        zones = np.zeros((0, self.widths.zone), np.float32)
        if self.zones:
            zones = zones_of(observation, self.zones, zone_features(city, observation.hour, self.zones))
            zones = np.column_stack([zones, np.tile(fleet, (len(zones), 1))])
        return Frame(
            fleet_row=shown.astype(np.int32),
            vehicles=np.ascontiguousarray(routes[: len(shown), :-1]),
            riders=riders_of(observation, shown),
            rider_count=plan.riders[shown].astype(np.int8),
            vehicle_zones=zone[np.stack([observation.vehicles.node[shown], plan.end_node[shown]], axis=1)],
            orders=_orders(observation, places, fleet),
            order_zones=zone[np.stack([orders.origin, orders.destination], axis=1)],
            zones=zones,
            fleet_size=np.array([max(len(is_shown), 1)], dtype=np.float32),
            fleet=np.zeros((0, ROUTE_WIDTH), np.float32),
            neighbours=np.zeros((len(shown), 0), dtype=np.int32),
            pair_vehicle=(np.cumsum(is_shown, dtype=np.int32) - 1).take(pairs.vehicle),
            pair_order=pairs.order,
            pairs=routes[len(shown) :],
            reward=pairs.reward,
        )


@lru_cache(maxsize=96)
def _places(city: City, hour: int, has_positions: bool) -> Floats:
    """[nodes, PLACE_WIDTH] the usual features, and the nearest demand again on a scale that tells quiet nodes apart."""
    usual = place_features(city, hour)
    return np.column_stack([usual[:, :2] * has_positions, usual[:, 2:], np.log((usual[:, 2] + 1) / 2 + 0.02) + 1])


def _fleet(seen: FleetObservation, foresight: float) -> Floats:
    """[FLEET_FEATURES] the hour, how scarce vehicles are, and what kind of fleet and window this is."""
    plan, orders, capacity = seen.plan, seen.orders, seen.vehicles.capacity
    size, is_new, angle = max(int(np.count_nonzero(capacity)), 1), orders.age_min <= 1, 2 * np.pi * seen.hour / 24
    features = [
        np.sin(angle),
        np.cos(angle),
        np.log(seen.order_direct_min[is_new].sum() / size + 0.05),
        np.log(np.count_nonzero(is_new) / size + 0.01) + 2,
        np.log(len(orders) / size + 0.01) / 1.5 + 1,
        4 * np.count_nonzero(plan.available) / size - 2,
        2 - 3 * np.count_nonzero(plan.riders) / size,
        plan.riders.sum() / size - 1,
        plan.empty_min.sum() / size / 6 - 1.5,
        np.clip(np.log(size / 1000), -1.5, 1.5),
        min(capacity.max(initial=1), 4) - 3,
        np.log2(foresight) - 1,
    ]
    return np.clip(np.array(features, np.float32), -3.5, 3.5)


def _routes(seen: FleetObservation, shown: Ints, pairs: PairTable, places: Floats, fleet: Floats) -> Floats:
    """[shown + pairs, ROUTE_WIDTH + 1] the last column being the pairs' own."""
    vehicles, riders, orders, plan = seen.vehicles, seen.riders, seen.orders, seen.plan
    table = np.empty((len(shown) + len(pairs), ROUTE_WIDTH + 1), np.float32)
    trips = (column.take(pairs.order) for column in (orders.origin, orders.destination, orders.seats))
    passed = seen.places(pairs)[0]
    if seen.fetches_several:  # those stops include pending pick-ups, which the description leaves out
        passed = seen.schedule.dropped[pairs.vehicle, passed]
    new: Any = (pairs.vehicle.copy(), *trips, pairs.pickup_min.copy(), passed.astype(np.int32), pairs.slot.copy())
    dropoff_rows(
        seen.roads,
        places,
        surroundings(seen.city).sharing[seen.hour],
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


def _orders(seen: FleetObservation, places: Floats, fleet: Floats) -> Floats:
    orders = seen.orders
    patience_min = getattr(seen.scenario, "max_wait_min", 0) - orders.age_min  # in `pooling_day`, none can wait
    trip = seen.order_direct_min / 10 - 1, seen.order_km / 2 - 1, np.clip(patience_min, 0, 5) / 2 - 1, patience_min >= 1
    columns = places[orders.origin], places[orders.destination], np.tile(fleet, (len(orders), 1)), *trip
    return np.column_stack(columns).astype(np.float32)
