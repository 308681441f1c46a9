"""The tuples of what real drivers did on the street, with no simulator: their rides and their empty moves."""

import numpy as np

from zoo.arrays import Bools, Ints
from zoo.city import City, Day
from zoo.city.drivers import UNSERVED
from zoo.sim.fleet.records import Orders, Riders, Vehicles
from zoo.sim.street.log import MOVE, RIDE, LogWriter, StreetLog
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.rules import StreetRules
from zoo.sim.street.tracks import Track, empty_legs, track_of
from zoo.sim.street.zones import zones_of

MOVE_MIN = 4.0  # a stretch of this length that ends in another zone counts as a move
LONGEST_MOVE_MIN = 32.0  # between two sightings; over a longer time the driver has taken a break
# A driver who is hailed drives to no pick-up. A dispatched fleet needs this many vehicles for each rider aboard.
VEHICLES_PER_RIDE = 1.15


def drivers_log(city: City, scenario: StreetRules, day: Day, supply: float, rng: np.random.Generator) -> StreetLog:
    """An order is on offer in the minute of its pick-up, with the vehicles that were vacant when that minute began.

    A `supply` below 1 hides vehicles, the vacant ones first, so that the same orders meet a smaller fleet.
    """
    shifts, track, zone_of, writer = day.shifts, track_of(day), zones_of(city).of_node, LogWriter()
    assert shifts is not None
    legs = empty_legs(track, MOVE_MIN)
    moves = np.flatnonzero((zone_of[legs.start] != zone_of[legs.end]) & (legs.minutes <= LONGEST_MOVE_MIN))
    is_served, rank = shifts.served_by != UNSERVED, rng.random(len(shifts.vehicle))
    first_min, end_min = scenario.span(day)
    start = int(np.clip(shifts.start_min.min(), first_min, end_min - 1))
    minutes = range(start + 1, int(np.clip(np.ceil(shifts.end_min.max()), start + 1, end_min)) + 1)
    offered = _by_minute(np.where(is_served, shifts.pickup_min, day.minute), minutes)
    for now, order, move in zip(minutes, offered, _by_minute(legs.minute[moves], minutes), strict=True):
        shift = np.flatnonzero((shifts.start_min <= now) & (now <= shifts.end_min))
        node, ride = _whereabouts(track, shifts.vehicle[shift], shifts.node[shift], now - 1)
        is_aboard = (ride >= 0) & (shifts.dropoff_min[ride] > now)
        is_shown = _thinned(is_aboard, rank[shift], supply)
        node, ride, is_aboard = (
            np.where(ride >= 0, day.destination[ride], node)[is_shown],
            ride[is_shown],
            is_aboard[is_shown],
        )
        # A vehicle with a rider stands for the moment when it reaches the destination.
        vehicles = Vehicles(node, np.where(is_aboard, shifts.dropoff_min[ride] - now, 0), np.ones(len(node), int))
        riders = Riders(is_aboard[:, None].astype(int), node[:, None], node[:, None], *np.zeros((2, len(node), 1)))
        trips = day.origin[order], day.destination[order], np.ones(len(order), int), scenario.quotes(day)[order]
        orders, hour = Orders(*trips, np.full(len(order), 0.5)), (now - 1) // 60 % 24
        seen = StreetObservation(city, scenario, hour, vehicles, riders, orders, minute=float(now), step_min=1.0)
        writer.add_moment(seen)
        ridden = is_served[order]
        ride_min = seen.order_direct_min[ridden] + scenario.least_pickup_min + seen.terms.fixed_approach_min
        writer.add_tuples(RIDE, orders.origin[ridden], orders.destination[ridden], ride_min, orders.price[ridden])
        start, end = legs.start[moves[move]], legs.end[moves[move]]
        writer.add_tuples(MOVE, start, end, seen.roads.factor * seen.roads.drive_min[start, end])
    return writer.log()


def _by_minute(times: np.ndarray, minutes: range) -> list[np.ndarray]:
    """For each minute, the positions of the times that lie in the 60 seconds before it."""
    in_time = np.argsort(times)
    return np.split(in_time, np.searchsorted(times[in_time], range(minutes.start - 1, minutes.stop)))[1:-1]


def _whereabouts(track: Track, vehicle: Ints, start_node: Ints, minute: float) -> tuple[Ints, Ints]:
    """[vehicles] where each was last seen before this minute, and the order if that was at a pick-up, else -1."""
    last = track.last_seen(vehicle, minute - 1e-6)
    return np.where(last >= 0, track.node[last], start_node), np.where(last >= 0, track.order[last], -1)


def _thinned(is_aboard: Bools, rank: np.ndarray, supply: float) -> Bools:
    """[vehicles] which to show. `rank` is uniform, and stays with a vehicle, so that it does not flicker."""
    if supply >= 1:
        return np.ones(len(rank), np.bool_)
    fleet, needed = supply * len(rank), VEHICLES_PER_RIDE * int(is_aboard.sum())
    return rank < np.where(is_aboard, fleet / max(needed, 1), (fleet - needed) / max(int((~is_aboard).sum()), 1))
