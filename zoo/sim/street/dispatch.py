"""A decision on the caller's tables by the street's rules, which hailing policies follow too."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.sim.dispatch.call import Dispatcher
from zoo.sim.dispatch.fleet import checked_matches, riders_in_slots, waiting_orders
from zoo.sim.dispatch.present import MAX_SEATS, Matches, Present
from zoo.sim.fleet.insertion import Columns
from zoo.sim.fleet.observation import check_pair_count
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.fleet.records import Vehicles
from zoo.sim.hailing.scenario import MAX_ORDERS_PER_PERIOD, MAX_VEHICLES
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.points import Points, drive_min_between, km_between, local_pace, nearest_pairs
from zoo.sim.street.policy import cells_of, player_of
from zoo.sim.street.scenario import StreetScenario

NEAREST_BY_COORDINATES = 2  # vehicles for each order, beside those that the simulator would try
# Below the least pick-up time, this share of a vehicle's lead still counts, so that the nearer one wins.
TIE_BREAK = 1e-3


@dataclass(frozen=True, eq=False)
class LocatedObservation(StreetObservation):
    """The street with the caller's coordinates, which tell apart what a node does not."""

    free_at: Points = field(kw_only=True)  # [vehicles] after the last drop-off
    origins: Points = field(kw_only=True)  # [orders]
    lead_min: float = field(kw_only=True)  # a busy vehicle may be matched this long before it comes free

    def pickup_min(self, vehicle: Ints, order: Ints) -> Floats:
        if self.pickup_times is not None:
            return super().pickup_min(vehicle, order)
        approach = self.roads.factor * drive_min_between(self.city, self.free_at, self.origins, vehicle, order)
        short_of_least = np.maximum(self.terms.least_approach_min - approach, 0)
        return self.plan.empty_min.take(vehicle) + approach + (1 - TIE_BREAK) * short_of_least

    def approach_km(self, vehicle: Ints, order: Ints) -> Floats:
        return km_between(self.city, self.free_at, self.origins, vehicle, order)

    def _has_room(self, riders: Ints, free_seats: Ints, empty_min: Floats) -> Bools:
        return (self.vehicles.capacity > 0) & (empty_min <= self.lead_min) & ((riders == 0) | (self.lead_min > 0))

    def _candidates(self) -> tuple[Ints, Ints]:
        vehicle, order = super()._candidates()
        if not len(takers := np.flatnonzero(self.plan.available)):
            return vehicle, order
        near, near_order = nearest_pairs(self.free_at.xy_km[takers], self.origins.xy_km, NEAREST_BY_COORDINATES)
        check_pair_count(len(order) + len(near), "scenario.candidates")
        keys = np.append(order, near_order) << 32 | np.append(vehicle, takers[near])
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        return keys.astype(np.int32), (keys >> 32).astype(np.int32)

    def _table(self, columns: Columns) -> PairTable:
        cost = self.terms.approach_km_cost * self.approach_km(columns.vehicle, columns.order)
        return super()._table(columns._replace(reward=(self._fares().take(columns.order) - cost).astype(np.float32)))


def seating(scenario: Scenario) -> tuple[int, bool]:
    """No seats are counted: an order takes a whole vehicle."""
    return MAX_SEATS, False


def decide(
    policy: Policy, scenario: Scenario, present: Present, rng: np.random.Generator, window_min: float | None
) -> Matches:
    city = present.city
    if isinstance(scenario, StreetScenario):
        street, grid, own_step_min = scenario, city.grid, scenario.step_s / 60
    else:
        cells = cells_of(policy, city)
        street, grid, own_step_min = _usual_street(), cells.cells(city)[0], cells.period_min
    street = _reaching_across(street, city, grid.spacing_km, present.clock.hour)
    observation = observation_of(street, present, window_min or own_step_min, window_min or 0)
    matches = checked_matches(observation, player_of(policy).act(observation, rng))
    return matches._replace(pickup_min=np.maximum(matches.pickup_min, street.least_pickup_min))


def observation_of(scenario: StreetScenario, present: Present, step_min: float, lead_min: float) -> LocatedObservation:
    fleet, orders, clock = present.vehicles, present.orders, present.clock
    free_at, further_min = _after_dropoffs(present)
    return LocatedObservation(
        present.city,
        scenario,
        clock.hour,
        Vehicles(fleet.node, fleet.ready_min + further_min, np.minimum(fleet.capacity, scenario.capacity)),
        riders_in_slots(present, scenario.slots),
        waiting_orders(present),
        elapsed_min=(clock.minute - scenario.start_minute) % DAY_MIN or DAY_MIN,
        minute=clock.minute,
        step_min=step_min,
        free_at=free_at,
        origins=Points(orders.origin, present.origin_xy()),
        lead_min=lead_min,
    )


def _after_dropoffs(present: Present) -> tuple[Points, Floats]:
    """[vehicles] where each will be empty, and by how much its way there is longer than between the nodes."""
    city, fleet, riders = present.city, present.vehicles, present.riders
    vehicles = len(fleet.row)
    if not len(riders.row):
        return Points(fleet.node, present.vehicle_xy()), np.zeros(vehicles)
    places = Points(np.append(fleet.node, riders.destination), np.vstack([present.vehicle_xy(), present.dropoff_xy()]))
    is_first, dropoff = np.diff(riders.vehicle, prepend=-1) > 0, vehicles + np.arange(len(riders.row))
    before = np.where(is_first, riders.vehicle, dropoff - 1)
    further = drive_min_between(city, places, places, before, dropoff)
    further -= city.travel.drive_min[places.node[before], riders.destination]
    further_min = city.travel.hour_factor[present.clock.hour] * np.bincount(riders.vehicle, further, vehicles)
    last, is_last = np.arange(vehicles), np.roll(is_first, -1)
    last[riders.vehicle[is_last]] = dropoff[is_last]
    return Points(places.node[last], places.xy_km.take(last, axis=0)), np.maximum(further_min, 0)


@lru_cache(maxsize=1)
def _usual_street() -> StreetScenario:
    return load_scenario("street")


@lru_cache(maxsize=256)
def _reaching_across(scenario: StreetScenario, city: City, spacing_km: float, hour: int) -> StreetScenario:
    """Its simulator lets a policy serve any order in a vehicle's own hexagon, so the usual limit spans one."""
    scenario = scenario.resolve(city)
    if scenario.max_pickup_min != _usual_street().max_pickup_min:
        return scenario
    corner_to_corner_km = 2 * spacing_km / 3**0.5
    across_min = float(corner_to_corner_km * np.median(local_pace(city)) * city.travel.hour_factor[hour])
    return replace(scenario, max_pickup_min=min(max(scenario.max_pickup_min, across_min), DAY_MIN))


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_ORDERS_PER_PERIOD, seating, decide, shares_rides=False)
