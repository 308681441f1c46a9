"""The street's observations with the caller's coordinates, which tell apart what a node does not."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.dispatch.observation import ServiceObservation
from zoo.sim.dispatch.present import WORTH_A_MOVE_MIN
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.jit import kernel
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.points import Points, drive_km, drive_minutes, measured
from zoo.sim.street.pooled import PooledStreetObservation
from zoo.sim.street.scales import usual_ride

# Below the least pick-up time, this share of a vehicle's lead still counts, so that the nearer one wins.
TIE_BREAK = 1e-3


@dataclass(frozen=True, eq=False)
class Located(ServiceObservation):
    starts: Points = field(kw_only=True)  # [vehicles] from where each would drive to a pick-up
    wants_moves: bool = field(kw_only=True)
    weighed: list[Any] = field(default_factory=list, kw_only=True)  # the policy's `Charges` and `Values`, if it has any

    @property
    def opening_xy(self) -> Floats:
        return self.starts.xy_km

    @cached_property
    def movable(self) -> Bools:
        """A vehicle that is busy by `ready_min` may have a rider of whom the caller says nothing."""
        return self.idle & (self.present.vehicles.shift_min >= WORTH_A_MOVE_MIN)

    def note_weighing(self, charges: Any, values: Any) -> None:
        self.weighed[:] = charges, values

    def is_due(self, every_min: float) -> bool:
        """The caller chooses when vehicles are moved."""
        return self.wants_moves

    def approach_km(self, vehicle: Ints, order: Ints) -> Floats:
        if self.pickup_times is None:
            return measured(drive_km(self.city), self.starts, self._origins, vehicle, order)
        # The caller's times decide, so a vehicle across a river must not win on its km.
        ride = usual_ride(self.city)
        driving_min = np.maximum(self.pickup_min(vehicle, order) - self.openings.in_min.take(vehicle), 0)
        return driving_min * ride.km / ride.minutes

    @property
    def _origins(self) -> Points:
        return Points(self.present.orders.origin, self.present.orders.origin_xy)

    def _road_pickup_min(self, vehicle: Ints, order: Ints) -> Floats:
        drive_min = measured(drive_minutes(self.city), self.starts, self._origins, vehicle, order)
        return _pickup_min(
            self.openings.in_min, vehicle, drive_min, self.approach_factor, self.terms.least_approach_min
        )

    def _searched_by_coordinates(self) -> Ints:
        return np.arange(len(self.orders))


@dataclass(frozen=True, eq=False)
class SingleRides(Located, StreetObservation):
    lead_min: float = field(kw_only=True)  # a busy vehicle may be matched this long before it comes free

    def _has_room(self, riders: Ints, free_seats: Ints, empty_min: Floats) -> Bools:
        return (self.vehicles.capacity > 0) & (empty_min <= self.lead_min) & ((riders == 0) | (self.lead_min > 0))

    def _table(self, columns: Any) -> PairTable:
        cost = self.terms.approach_km_cost * self.approach_km(columns.vehicle, columns.order)
        return super()._table(columns._replace(reward=(self._fares().take(columns.order) - cost).astype(np.float32)))


@dataclass(frozen=True, eq=False)
class SharedRides(Located, PooledStreetObservation):
    """Coordinates time the way to a pick-up that comes first. The rest of a route runs between nodes."""

    def _table(self, columns: Any) -> PairTable:
        pairs = columns.vehicle, columns.order
        further_km = self.approach_km(*pairs) - PooledStreetObservation.approach_km(self, *pairs)
        cost = self.terms.approach_km_cost * further_km * (columns.before_pickup == 0)
        return super()._table(columns._replace(reward=(columns.reward - cost).astype(np.float32)))


@kernel
def _pickup_min(in_min: Floats, vehicle: Ints, drive_min: Floats, factor: float, least_min: float) -> Floats:
    minutes = np.empty(len(vehicle))
    for pair in range(len(vehicle)):
        approach = factor * drive_min[pair]
        minutes[pair] = in_min[np.uint32(vehicle[pair])] + approach + (1 - TIE_BREAK) * max(least_min - approach, 0)
    return minutes
