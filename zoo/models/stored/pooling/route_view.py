"""What a model is shown where it values routes: each vehicle's own, and the one that each of its pairs would leave."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from zoo.arrays import Floats
from zoo.city import City
from zoo.features.places import PLACE_FEATURES, zone_means, zone_of_nodes
from zoo.features.pooling import Frame, View, Widths, riders_of, zones_of
from zoo.features.pooling_rows import MINUTES
from zoo.features.routes import ROUTE_FEATURES, ROUTE_PLACE_FEATURES, route_tables, surroundings
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable

RIDER_PRICE = 0.1  # of a rider's minute, in minutes of route; it ranks the shortlist


@dataclass(frozen=True)
class RouteView(View):
    """Only the vehicles that have a pair are shown. A pair's last feature is 1 if its order would end the route."""

    @property
    def widths(self) -> Widths:
        usual = super().widths
        return usual._replace(vehicle=ROUTE_FEATURES, order=2 * ROUTE_PLACE_FEATURES + 1, pair=ROUTE_FEATURES + 1)

    def candidates(self, observation: FleetObservation) -> PairTable:
        pairs = observation.pairs
        if self.shortlist is None:
            return pairs
        return pairs.best(-pairs.busy_min - RIDER_PRICE * pairs.added_min, self.shortlist, self.shortlist // 2)

    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame:
        city, plan, orders, hour = observation.city, observation.plan, observation.orders, observation.hour
        is_shown = np.bincount(pairs.vehicle, minlength=len(observation.vehicles)) > 0
        shown, zone = np.flatnonzero(is_shown), zone_of_nodes(city, self.zones)
        own, after = route_tables(observation, shown.astype(np.int32), pairs)
        ends_route = observation.places(pairs)[1] == observation.schedule.stops[pairs.vehicle]
        ends, places = np.stack([orders.origin, orders.destination], axis=1), surroundings(city).places[hour]
        trips = places[ends].reshape(len(ends), 2 * ROUTE_PLACE_FEATURES), observation.order_direct_min / MINUTES - 1
        zones = np.zeros((0, self.widths.zone), np.float32)
        if self.zones:
            zones = zones_of(observation, self.zones, _usual_zones(city, hour, self.zones))
        return Frame(
            fleet_row=shown.astype(np.int32),
            vehicles=own,
            riders=riders_of(observation, shown),
            rider_count=plan.riders[shown].astype(np.int8),
            vehicle_zones=zone[np.stack([observation.vehicles.node[shown], plan.end_node[shown]], axis=1)],
            orders=np.column_stack(trips).astype(np.float32),
            order_zones=zone[ends],
            zones=zones,
            fleet_size=np.array([max(len(is_shown), 1)], dtype=np.float32),
            fleet=own[:0],
            neighbours=np.zeros((len(shown), 0), dtype=np.int32),
            pair_vehicle=(np.cumsum(is_shown, dtype=np.int32) - 1).take(pairs.vehicle),
            pair_order=pairs.order,
            pairs=np.column_stack([after, ends_route]),
            reward=pairs.reward,
        )


@lru_cache(maxsize=96)
def _usual_zones(city: City, hour: int, zones: int) -> Floats:
    return zone_means(city, hour, zones, surroundings(city).places[hour, :, :PLACE_FEATURES])
