"""The street's rules with one seat: one order at a time, for vehicles that are free or come free within the step."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN
from zoo.errors import ZooError
from zoo.sim.fleet.insertion import Columns, Openings
from zoo.sim.fleet.observation import FleetObservation, checked_positions, first_repeat
from zoo.sim.fleet.pairs import Assignment, Moves, PairTable
from zoo.sim.fleet.reach import candidates
from zoo.sim.fleet.records import read_only
from zoo.sim.street.rules import StreetRules


class StreetPairs(PairTable):
    any_ties = True


@dataclass(frozen=True, eq=False)
class StreetObservation(FleetObservation):
    """A pair's `reward` is its profit at the quoted fare, if the match holds."""

    unavailable = "the vehicle is off shift, has a pick-up pending, or does not come free within the step"

    scenario: StreetRules
    minute: float = field(kw_only=True)  # since the day's first midnight, so over 1440 late in a service day
    step_min: float = field(kw_only=True)  # until the next decision
    day_end_min: int = field(default=DAY_MIN, kw_only=True)  # counted like `minute`
    cell_km: Floats | None = field(default=None, kw_only=True)  # [orders] the length of a trip within one cell
    wants_moves: bool = field(default=False, kw_only=True)  # in a call of `reposition`, whose matches are not made

    def __post_init__(self, is_simulated: bool) -> None:
        super().__post_init__(is_simulated)
        if not is_simulated:
            object.__setattr__(self, "scenario", self.scenario.with_figures_of(self.city))

    @cached_property
    def order_km(self) -> Floats:
        km = super().order_km
        return km if self.cell_km is None else km + self.cell_km

    @cached_property
    def openings(self) -> Openings:
        plan = self.plan
        return Openings(plan.available, plan.end_node, plan.empty_min, self.vehicles.capacity, plan.riders)

    @cached_property
    def free(self) -> Bools:  # [vehicles] on shift, and without a rider by the next decision
        return self.plan.available

    @cached_property
    def movable(self) -> Bools:  # [vehicles] on shift and without a rider
        return self.plan.available & (self.plan.riders == 0)

    def is_due(self, every_min: float) -> bool:
        """True at one decision in each stretch of this length, however often decisions are made."""
        return (self.minute + 1e-6) % every_min < self.step_min

    def approach_km(self, vehicle: Ints, order: Ints) -> Floats:  # [pairs]
        return self.city.travel.km[self.openings.node[vehicle], self.orders.origin[order]]

    def parked(self, assignment: Assignment) -> Ints:
        """The vehicles that would stand still after this assignment."""
        is_parked = self.movable & (self.plan.heading == self.plan.end_node)
        is_parked[np.asarray(assignment.vehicle, dtype=np.int64)] = False
        return is_parked.nonzero()[0]

    def checked(self, moves: Moves, assigned: Ints) -> Moves:
        """An illegal move is a `ZooError`. `assigned` are the vehicles that take an order in the same step."""
        vehicle = checked_positions(moves.vehicle, len(self.vehicles), "move", "vehicle")
        node = checked_positions(moves.node, len(self.city.grid), "move", "node")
        if len(vehicle) != len(node):
            raise ZooError(f"Illegal move: {len(vehicle)} vehicles for {len(node)} nodes.")
        if not (is_movable := self.movable[vehicle]).all():
            raise ZooError(f"Illegal move of vehicle {vehicle[is_movable.argmin()]}: it is off shift or has a rider.")
        both = np.concatenate([assigned, vehicle])
        if (at := first_repeat(both, len(self.vehicles))) >= 0:
            raise ZooError(f"Illegal move of vehicle {both[at]}: it already has an order or a move in this step.")
        return Moves(vehicle, node)

    def note_weighing(self, charges: Any, values: Any) -> None:
        """Is told the `Charges` and `Values` that weigh its pairs. `dispatch` gives each score's parts from them."""

    def _has_room(self, riders: Ints, free_seats: Ints, empty_min: Floats) -> Bools:
        return (self.vehicles.capacity > 0) & ((riders == 0) | (empty_min <= self.step_min))

    def _candidates(self) -> tuple[Ints, Ints]:
        return candidates(self, self.openings, self.scenario.candidates, turn=round(60 * self.minute))

    def _table(self, columns: Columns) -> PairTable:
        return StreetPairs((len(self.vehicles), len(self.orders)), *read_only(columns))

    def _fares(self) -> Floats:
        return self.orders.price - self.terms.approach_km_cost * self.order_km.astype(np.float64)
