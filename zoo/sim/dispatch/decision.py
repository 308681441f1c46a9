"""What a call asks of a task, and what the task answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.dispatch.observation import ServiceObservation
from zoo.sim.dispatch.present import Present
from zoo.sim.fleet.pairs import Assignment, Moves, PairTable

# The keys of `attrs` that can say where a new order stands in a shared route.
DROPOFF_POSITION, STOPS = "dropoff_position", "stops"


class Call(NamedTuple):
    policy: Any
    scenario: Any
    present: Present  # it has vehicles
    rng: np.random.Generator
    window_min: float | None
    wants_moves: bool


class Matches(NamedTuple):
    vehicle: Ints  # [matches] position in `PlacedVehicles`
    order: Ints  # [matches] position in `Waiting`
    pickup_min: Floats  # [matches]
    score: Floats  # [matches]


class ScoreParts(NamedTuple):
    """[matches] each, in money. A score is `fare - ride_cost - pickup_cost + end_value + other`."""

    fare: Floats
    ride_cost: Floats
    pickup_cost: Floats
    end_value: Floats
    other: Floats


class Decision(NamedTuple):
    seen: ServiceObservation  # before any match
    matches: Matches
    routes: dict[Any, Any]  # the entry of `attrs` that `Dispatcher.routes_key` names
    moves: Moves | None = None  # the policy's own
    score_parts: ScoreParts | None = None  # where the policy scores by values


@dataclass(frozen=True)
class Dispatcher:
    """A task's part in `dispatch` and `reposition`."""

    most_vehicles: int
    most_orders: int
    # From the scenario: the seats of a vehicle that gives none, and `DROPOFF_POSITION` or `STOPS` if rides are shared.
    usual_seats: Callable[[Any], int]
    routes_key: Callable[[Any], str | None]
    decide: Callable[[Call], Decision]
    # Moves for a policy that gives none. A task without this takes the street's.
    rebalance: Callable[[Call, Matches], Moves] | None = None


def checked_matches(seen: ServiceObservation, assignment: Assignment) -> tuple[Matches, PairTable]:
    """Refuses a match that breaks a limit."""
    taken = seen.pairs_of(assignment)
    score = np.full(len(taken), np.nan) if assignment.score is None else assignment.score
    if seen.pickup_times is None:
        pickup_min = np.maximum(taken.pickup_min, seen.terms.least_approach_min)
    else:  # the caller's own figure, not its rounding to float32
        given = seen.pickup_min(taken.vehicle, taken.order)
        pickup_min = np.where(given.astype(np.float32) == taken.pickup_min, given, taken.pickup_min)
    return Matches(taken.vehicle, taken.order, pickup_min, score), taken
