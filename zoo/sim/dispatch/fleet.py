"""Between the caller's present and the vehicle engine: its records going in, and its assignment coming out."""

import numpy as np

from zoo.arrays import offsets_of
from zoo.sim.dispatch.present import Matches, Present
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.fleet.records import Orders, Riders


def riders_in_slots(present: Present, least_slots: int) -> Riders:
    riders = present.riders
    count = np.bincount(riders.vehicle, minlength=len(present.vehicles.row))
    shape = len(count), max(least_slots, int(count.max()))
    place = riders.vehicle * shape[1] + np.arange(len(riders.vehicle)) - offsets_of(count)[riders.vehicle]
    slots = {name: np.zeros(shape, dtype=getattr(riders, name).dtype) for name in Riders.__annotations__}
    for name, filled in slots.items():
        filled.reshape(-1)[place] = getattr(riders, name)
    return Riders(**slots)


def waiting_orders(present: Present) -> Orders:
    orders = present.orders
    return Orders(orders.origin, orders.destination, orders.seats, orders.price, orders.age_min)


def checked_matches(observation: FleetObservation, assignment: Assignment) -> Matches:
    """Refuses a match that breaks a limit."""
    taken = observation.pairs_of(assignment)
    score = np.full(len(taken), np.nan) if assignment.score is None else assignment.score
    return Matches(taken.vehicle, taken.order, taken.pickup_min, score, taken.slot)
