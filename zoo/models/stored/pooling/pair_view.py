"""From an observation to a network's inputs. Training, evaluation and `dispatch` all pass through `View.frame`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.errors import ZooError
from zoo.features.places import PLACE_FEATURES, nearest_others, place_features, zone_features, zone_of_nodes
from zoo.features.pooling_rows import MINUTES, pair_rows, rider_rows, vehicle_rows, zone_counts
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable

# The shortlist ranks pairs by their reward less these prices on a minute.
PICKUP_PRICE, BUSY_PRICE = 0.2, 0.15


class Frame(NamedTuple):
    """One decision's inputs. Features are float32, of about unit size whatever the city and the fleet."""

    fleet_row: Ints  # [vehicles] position in the observation
    vehicles: Floats  # [vehicles, features]
    riders: Floats  # [vehicles, slots, features]
    rider_count: Ints  # [vehicles]
    vehicle_zones: Ints  # [vehicles, 2] where it is, and where its plan ends
    orders: Floats  # [orders, features]
    order_zones: Ints  # [orders, 2] origin and destination
    zones: Floats  # [zones, features]
    fleet_size: Floats  # [1] with the vehicles that the frame leaves out
    fleet: Floats  # [fleet, features] every vehicle, if the view has neighbours
    neighbours: Ints  # [vehicles, 1 + neighbours] rows of `fleet`: the vehicle itself, then the nearest others
    pair_vehicle: Ints  # [pairs] row of `vehicles`
    pair_order: Ints  # [pairs] row of `orders`
    pairs: Floats  # [pairs, features]
    reward: Floats  # [pairs]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vehicles), len(self.orders)

    def keep_pairs(self, kept: Ints) -> "Frame":
        names = ("pair_vehicle", "pair_order", "pairs", "reward")
        return self._replace(**{name: getattr(self, name).take(kept, axis=0) for name in names})


class Widths(NamedTuple):
    vehicle: int
    rider: int
    order: int
    pair: int
    zone: int


@dataclass(frozen=True)
class View:
    """What a model is shown."""

    published_inputs: bool = False  # only the Triple-BERT authors' inputs, their episode clock among them
    whole_fleet: bool = False  # also the vehicles that cannot take an order now
    shortlist: int | None = 10  # pairs kept for each order and for each vehicle; None keeps all
    zones: int = 0
    neighbours: int = 0
    authors_units: bool = False  # the published inputs with coordinates from 0 to 1, and times in hours

    def __post_init__(self) -> None:
        if self.authors_units and not self.published_inputs:
            raise ZooError("model.policy.view.authors_units needs model.policy.view.published_inputs=true.")

    @property
    def widths(self) -> Widths:
        zone = PLACE_FEATURES + 10
        if self.published_inputs:
            return Widths(6, 5, 5, 0, zone)
        return Widths(2 * PLACE_FEATURES + 11, 5, 2 * PLACE_FEATURES + 3, PLACE_FEATURES + 11, zone)

    def foresight(self, scenario: Any) -> float:
        """How many times as far as usual the model is to look ahead in this scenario."""
        return 1.0

    def show(self, observations: Sequence[FleetObservation]) -> tuple[list[PairTable], list[Frame]]:
        """Each observation's candidate pairs, and its frame."""
        tables = [self.candidates(observation) for observation in observations]
        return tables, [self.frame(observation, pairs) for observation, pairs in zip(observations, tables, strict=True)]

    def candidates(self, observation: FleetObservation) -> PairTable:
        pairs = observation.pairs
        if self.shortlist is None:
            return pairs
        merit = pairs.reward - PICKUP_PRICE * pairs.pickup_min - BUSY_PRICE * pairs.busy_min
        return pairs.best(merit, per_order=self.shortlist, per_vehicle=self.shortlist)

    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame:
        plan, orders = observation.plan, observation.orders
        is_shown = plan.available | self.whole_fleet
        shown = np.flatnonzero(is_shown)
        zone = zone_of_nodes(observation.city, self.zones)
        rider_inputs = riders_of(observation, shown)
        if self.published_inputs:
            vehicle_inputs, order_inputs = _published(observation, shown)
            if self.authors_units:
                _to_authors_units(observation.city.grid.unit_xy, vehicle_inputs, order_inputs, rider_inputs)
            pair_inputs = np.zeros((len(pairs), 0), dtype=np.float32)
        else:
            vehicle_inputs, order_inputs = _vehicles(observation, shown), _orders(observation)
            pair_inputs = _pairs(observation, pairs)
        fleet = vehicle_inputs[:0]
        neighbours: Ints = np.zeros((len(shown), 0), dtype=np.int32)
        if self.neighbours:
            fleet = _vehicles(observation, np.arange(len(is_shown)))
            neighbours = nearest_others(observation.city.grid.xy_km[observation.vehicles.node], shown, self.neighbours)
        zones = np.zeros((0, self.widths.zone), np.float32)
        if self.zones:
            zones = zones_of(observation, self.zones, zone_features(observation.city, observation.hour, self.zones))
        return Frame(
            fleet_row=shown.astype(np.int32),
            vehicles=vehicle_inputs,
            riders=rider_inputs,
            rider_count=plan.riders[shown].astype(np.int8),
            vehicle_zones=zone.take(_side_by_side(observation.vehicles.node, plan.end_node).take(shown, axis=0)),
            orders=order_inputs,
            order_zones=zone.take(_side_by_side(orders.origin, orders.destination)),
            zones=zones,
            fleet_size=np.array([max(len(observation.vehicles), 1)], dtype=np.float32),
            fleet=fleet,
            neighbours=neighbours,
            pair_vehicle=(np.cumsum(is_shown, dtype=np.int32) - 1).take(pairs.vehicle),
            pair_order=pairs.order,
            pairs=pair_inputs,
            reward=pairs.reward,
        )


def _side_by_side(first: Ints, second: Ints) -> Ints:  # [rows, 2]
    return np.array([first, second]).T


def _table(rows: int, *columns: Any) -> Floats:
    """[rows, columns] float32 from arrays and single numbers."""
    table = np.empty((len(columns), rows), dtype=np.float32)
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return table.T


def _published(observation: FleetObservation, shown: Ints) -> tuple[Floats, Floats]:
    xy, plan, orders = observation.city.grid.unit_xy, observation.plan, observation.orders
    state = (plan.free_seats[shown] / 3, plan.pickup_min[shown] / MINUTES, plan.available[shown])
    requested = (observation.elapsed_min - orders.age_min) / 30
    return (
        _table(len(shown), *xy[observation.vehicles.node[shown]].T, *state, observation.elapsed_min / 30),
        _table(len(orders), *xy[orders.origin].T, *xy[orders.destination].T, requested),
    )


def _to_authors_units(xy: Floats, vehicles: Floats, orders: Floats, riders: Floats) -> None:
    """Rescales the published inputs in place. `xy` is [nodes, 2] every place that they can hold."""
    corner, extent = xy.min(axis=0), np.maximum(np.ptp(xy, axis=0), 1e-6)
    for place in (vehicles[:, :2], orders[:, :2], orders[:, 2:4], riders[..., :2]):
        place[:] = (place - corner) / extent
    vehicles[:, 3] *= MINUTES / 60
    vehicles[:, 5] *= 30 / 60
    orders[:, 4] *= 30 / 60
    riders[..., 2:] *= 2 * MINUTES / 60


def _vehicles(observation: FleetObservation, shown: Ints) -> Floats:
    city, vehicles, plan = observation.city, observation.vehicles, observation.plan
    fleet, angle = max(len(vehicles), 1), 2 * np.pi * observation.hour / 24
    new_orders = np.count_nonzero(observation.orders.age_min <= 1)
    shared = [
        np.sin(angle),
        np.cos(angle),
        4 * (city.travel.hour_factor[observation.hour] - 1),
        2 * np.tanh(4 * new_orders / fleet) - 1,
        4 * np.count_nonzero(plan.available) / fleet - 2,
    ]
    return vehicle_rows(
        shown,
        place_features(city, observation.hour),
        (vehicles.node, vehicles.ready_min),
        (plan.end_node, plan.free_seats, plan.riders, plan.pickup_min, plan.empty_min, plan.detour_min),
        np.array(shared, dtype=np.float32),
    )


def riders_of(observation: FleetObservation, shown: Ints) -> Floats:
    xy, riders, plan = observation.city.grid.unit_xy, observation.riders, observation.plan
    return rider_rows(shown, xy, riders.destination, riders.assigned_min, plan.dropoff_min, plan.detour_min)


def _orders(observation: FleetObservation) -> Floats:
    places, orders = place_features(observation.city, observation.hour), observation.orders
    ends = places.take(orders.origin, axis=0), places.take(orders.destination, axis=0)
    trip = (observation.order_direct_min / MINUTES - 1, observation.order_km / 2 - 1, np.tanh(orders.age_min / 3))
    return np.concatenate([*ends, _table(len(orders), *trip)], axis=1)


def _pairs(observation: FleetObservation, pairs: PairTable) -> Floats:
    city, plan, orders = observation.city, observation.plan, observation.orders
    minutes = pairs.pickup_min, pairs.added_min, pairs.busy_min
    return pair_rows(
        place_features(city, observation.hour),
        city.travel.drive_min,
        (plan.end_node, plan.free_seats, plan.riders, plan.empty_min),
        (orders.destination, orders.seats, observation.order_direct_min),
        (pairs.vehicle, pairs.order, pairs.reward, *minutes, pairs.late, pairs.slot),
    )


def zones_of(observation: FleetObservation, zones: int, fixed: Floats) -> Floats:
    """Each zone's `fixed` features, and how the whole fleet and the waiting orders are spread over the zones."""
    plan, orders = observation.plan, observation.orders
    counts = zone_counts(
        zone_of_nodes(observation.city, zones),
        len(fixed),
        observation.vehicles.node,
        (plan.end_node, plan.free_seats, plan.riders, plan.available, plan.pickup_min, plan.empty_min),
        (orders.origin, orders.destination, orders.age_min),
    )
    per_vehicle = counts * len(fixed) / max(len(observation.vehicles), 1)
    return np.concatenate([fixed, np.log1p(np.minimum(4 * per_vehicle, 40)) - 0.5], axis=1, dtype=np.float32)
