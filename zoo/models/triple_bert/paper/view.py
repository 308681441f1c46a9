"""The published inputs: places, seats and times. A pair has no features, and its reward is not shown."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.features.pooling import Frame, View, Widths
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable

VEHICLE_FEATURES = 6  # x, y, free seats, time until its last pick-up, whether it can take an order, the clock
RIDER_FEATURES = 5  # the destination's x and y, time left, time in all, detour
ORDER_FEATURES = 5  # the origin's x and y, the destination's x and y, the clock at the request

# Minutes in a unit, unless all times are in hours.
PICKUP_UNIT, RIDE_UNIT, CLOCK_UNIT = 10, 20, 30


@dataclass(frozen=True)
class PublishedView(View):
    """The clock counts from the start of the episode."""

    authors_units: bool
    whole_fleet: bool = False  # also the vehicles that cannot take an order now, which only a BERT reads

    @property
    def widths(self) -> Widths:
        return Widths(VEHICLE_FEATURES, RIDER_FEATURES, ORDER_FEATURES, pair=0, zone=0)

    def candidates(self, observation: FleetObservation) -> PairTable:
        return observation.pairs

    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame:
        xy, plan, clock = observation.city.grid.unit_xy, observation.plan, observation.elapsed_min
        is_shown = plan.available | self.whole_fleet
        shown = np.flatnonzero(is_shown)
        vehicles = _rows(
            xy[observation.vehicles.node],
            plan.free_seats / 3,
            plan.pickup_min / PICKUP_UNIT,
            plan.available,
            np.full(len(is_shown), clock / CLOCK_UNIT),
        )[shown]
        riders = _rows(
            xy[observation.riders.destination[shown]],
            plan.dropoff_min[shown] / RIDE_UNIT,
            (plan.dropoff_min + observation.riders.assigned_min)[shown] / RIDE_UNIT,
            plan.detour_min[shown] / RIDE_UNIT,
        )
        waiting = observation.orders
        orders = _rows(np.hstack([xy[waiting.origin], xy[waiting.destination]]), (clock - waiting.age_min) / CLOCK_UNIT)
        if self.authors_units:
            _to_authors_units(xy, vehicles, riders, orders)
        pair_vehicle = (np.cumsum(is_shown, dtype=np.int32) - 1).take(pairs.vehicle)
        frame = frame_of(vehicles, riders, plan.riders[shown], orders, pair_vehicle, pairs.order, pairs.reward)
        fleet_size = np.array([max(len(is_shown), 1)], np.float32)
        return frame._replace(fleet_row=shown.astype(np.int32), fleet_size=fleet_size)


def frame_of(
    vehicles: Floats,
    riders: Floats,
    rider_count: Ints,
    orders: Floats,
    pair_vehicle: Ints,
    pair_order: Ints,
    reward: Floats,
) -> Frame:
    """The fields for zones, neighbours and features of pairs are left empty."""
    return Frame(
        fleet_row=np.arange(len(vehicles)),
        vehicles=vehicles,
        riders=riders,
        rider_count=rider_count.astype(np.int8),
        vehicle_zones=np.zeros((len(vehicles), 2), np.int32),
        orders=orders,
        order_zones=np.zeros((len(orders), 2), np.int32),
        zones=np.zeros((0, 0), np.float32),
        fleet_size=np.ones(1, np.float32),
        fleet=np.zeros((0, 0), np.float32),
        neighbours=np.zeros((len(vehicles), 0), np.int32),
        pair_vehicle=pair_vehicle,
        pair_order=pair_order,
        pairs=np.zeros((len(reward), 0), np.float32),
        reward=reward,
    )


def _rows(places: Floats, *columns: np.ndarray) -> Floats:
    """[..., coordinates + columns] from [..., coordinates] and some [...]."""
    return np.concatenate([places, np.stack(columns, axis=-1)], axis=-1, dtype=np.float32)


def _to_authors_units(xy: Floats, vehicles: Floats, riders: Floats, orders: Floats) -> None:
    """In place. `xy` is [nodes, 2] every place that the rows can hold."""
    corner, extent = xy.min(axis=0), np.maximum(np.ptp(xy, axis=0), 1e-6)
    for place in (vehicles[:, :2], riders[..., :2], orders[:, :2], orders[:, 2:4]):
        place[:] = (place - corner) / extent
    vehicles[:, 3] *= PICKUP_UNIT / 60
    riders[..., 2:] *= RIDE_UNIT / 60
    vehicles[:, -1] *= CLOCK_UNIT / 60
    orders[:, -1] *= CLOCK_UNIT / 60
