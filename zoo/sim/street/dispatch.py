"""A decision on the caller's tables by the street's rules, which hailing policies follow too."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.platform import USUAL
from zoo.sim.dispatch.decision import STOPS, Call, Decision, Dispatcher, Matches, ScoreParts, checked_matches
from zoo.sim.dispatch.insertion import decide_by_insertion
from zoo.sim.dispatch.observation import riders_in_slots
from zoo.sim.dispatch.present import MAX_SEATS, NO_TARGET
from zoo.sim.fleet.pairs import Assignment, Moves, PairTable
from zoo.sim.fleet.records import Orders, Riders, Stops, Vehicles, read_only
from zoo.sim.fleet.routes import MOVE, NO_STOP, stops_of_riders
from zoo.sim.hailing.scenario import MAX_ORDERS_PER_PERIOD, MAX_VEHICLES
from zoo.sim.protocol import Scenario
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.located import SharedRides, SingleRides
from zoo.sim.street.points import Points, after_dropoffs, drive_minutes, local_pace
from zoo.sim.street.policy import cells_of, player_of
from zoo.sim.street.rebalancing import Rebalancing
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.valued import ride_profit


def usual_seats(scenario: Any) -> int:
    """Where rides are not shared, the scenario counts orders and says nothing of seats."""
    return scenario.capacity if routes_key(scenario) else MAX_SEATS


def routes_key(scenario: Scenario) -> str | None:
    return STOPS if isinstance(scenario, StreetScenario) and scenario.is_pooled else None


def decide(call: Call) -> Decision:
    player, fleet = player_of(call.policy), call.present.vehicles
    seen: Any
    if routes_key(call.scenario):
        observe = partial(SharedRides, **_common_fields(call), starts=Points(fleet.node, fleet.xy_km))
        seen, matches, routes, moves, _ = decide_by_insertion(call, player, observe, in_rounds=False)
        taken = seen.pairs_of(Assignment(matches.vehicle, matches.order))
    else:
        assignment = player.act(seen := _single_rides(call), call.rng)
        (matches, taken), routes, moves = checked_matches(seen, assignment), {}, assignment.moves
    if call.wants_moves:
        return Decision(seen, matches, routes, None if moves is None else seen.checked(moves, matches.vehicle))
    return Decision(seen, matches, routes, score_parts=_score_parts(seen, taken, matches.score))


def _score_parts(seen: SingleRides | SharedRides, taken: PairTable, score: Floats) -> ScoreParts | None:
    if not seen.weighed:
        return None
    charges, values = seen.weighed
    pickup_cost, end_value = charges.parts(seen, values, taken)
    fare, profit = seen.orders.price[taken.order], ride_profit(seen)[taken.order]
    return ScoreParts(fare, fare - profit, pickup_cost, end_value, score - (profit - pickup_cost + end_value))


def rebalance(call: Call, matches: Matches) -> Moves:
    if not isinstance(call.scenario, StreetScenario):
        call = call._replace(scenario=_usual_street())
    # A party that no vehicle could seat draws none.
    too_large = np.flatnonzero(call.present.orders.seats > call.present.vehicles.capacity.max())
    rebalancing = Rebalancing(passed_over=tuple(too_large))
    return rebalancing.moves(_single_rides(call), Assignment(matches.vehicle, matches.order))


def _common_fields(call: Call) -> dict[str, Any]:
    scenario, city, clock = call.scenario, call.present.city, call.present.clock
    if isinstance(scenario, StreetScenario):
        grid, own_step_min = city.grid, scenario.step_s / 60
    else:
        cells = cells_of(call.policy, city)
        scenario, grid, own_step_min = _usual_street(), cells.cells(city)[0], cells.period_min
    return {
        "city": city,
        "scenario": _reaching_across(scenario, city, grid.spacing_km, clock.hour),
        "hour": clock.hour,
        "elapsed_min": (clock.minute - scenario.start_minute) % DAY_MIN or DAY_MIN,
        "minute": clock.minute,
        "step_min": call.window_min or own_step_min,
        "wants_moves": call.wants_moves,
    }


def _single_rides(call: Call) -> SingleRides:
    """A vehicle carries one order, so to the policy each has one seat and each party needs one."""
    present, fields = call.present, _common_fields(call)
    fleet, orders = present.vehicles, present.orders
    dropoffs = present.riders.vehicle, Points(present.riders.destination, present.riders.destination_xy)
    free_at, further_min = after_dropoffs(drive_minutes(present.city), Points(fleet.node, fleet.xy_km), *dropoffs)
    ready_min = fleet.ready_min + present.city.travel.hour_factor[present.clock.hour] * further_min
    riders = riders_in_slots(present, fields["scenario"].slots, np.ones(len(present.riders.row), np.int32))
    return SingleRides(
        vehicles=Vehicles(fleet.node, ready_min, np.minimum(fleet.capacity, 1)),
        riders=riders,
        orders=Orders(orders.origin, orders.destination, np.ones(len(orders.row), int), orders.price, orders.age_min),
        stops=_with_moves(riders, fleet.target),
        pickup_times=present.pickup_times,
        excluded=present.excluded,
        present=present,
        starts=free_at,
        lead_min=call.window_min or 0,
        **fields,
    )


def _with_moves(riders: Riders, target: Ints) -> Stops | None:
    if target.max() == NO_TARGET:
        return None
    stops = Stops(*stops_of_riders(riders.seats, riders.origin, riders.destination, riders.aboard_min))
    is_moving = (target != NO_TARGET) & (stops.kind[:, 0] == NO_STOP)
    stops.kind[is_moving, 0], stops.node[is_moving, 0] = MOVE, target[is_moving]
    return read_only(stops)


@lru_cache(maxsize=1)
def _usual_street() -> StreetScenario:
    return load_scenario("street")


@lru_cache(maxsize=256)
def _reaching_across(scenario: StreetScenario, city: City, spacing_km: float, hour: int) -> StreetScenario:
    """Its simulator lets a policy serve any order in a vehicle's own hexagon, so the usual limit spans one."""
    if city.platform is None or city.platform.fixed_pickup_min is None:
        scenario = replace(scenario, fixed_pickup_min=0.0)  # the coordinates measure the way within a cell
    scenario = replace(scenario, pickup_stretch=1.0).resolve(city)  # the vehicle that is matched is the one that comes
    if scenario.max_pickup_min != USUAL["max_pickup_min"]:
        return scenario
    corner_to_corner_km = 2 * spacing_km / 3**0.5
    across_min = float(corner_to_corner_km * np.median(local_pace(city)) * city.travel.hour_factor[hour])
    return replace(scenario, max_pickup_min=min(max(scenario.max_pickup_min, across_min), DAY_MIN))


DISPATCHER = Dispatcher(MAX_VEHICLES, MAX_ORDERS_PER_PERIOD, usual_seats, routes_key, decide, rebalance)
