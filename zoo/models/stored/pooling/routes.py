"""Inputs for general insertion. A vehicle's route and the route that a pair would leave have the same columns."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.demand import SLOT_MIN, SLOTS
from zoo.features.places import zone_of_nodes
from zoo.features.route_rows import COMPANION_FEATURES, OWN_FEATURES, Sharing, companion_rows, route_rows
from zoo.sim.fleet.approaches import sum_in_reach
from zoo.sim.fleet.insertion import ROUNDING_MIN
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.fleet.routes import group_by_node

REACH_MIN = (1.5, 0.75, 3.0, 5.0)  # the first is the one that a route is sampled for
SHORT_TRIP_MIN, SMALL_DETOUR_MIN = 6.0, 2.0
ROUTE_PLACE_FEATURES = 2 + len(REACH_MIN) + 1
SUPPLY_ZONES, SUPPLY_REACH_MIN, SOON_MIN = 128, 3.0, 6.0
COMPETITION, HOUR_AND_FLEET, TAKES_ORDER = slice(0, 3), slice(3, 12), 12  # among the live features
LIVE_FEATURES = TAKES_ORDER + 1 + COMPANION_FEATURES
ROUTE_FEATURES = 2 * ROUTE_PLACE_FEATURES + OWN_FEATURES + LIVE_FEATURES


class Surroundings(NamedTuple):
    """What is usual in a city."""

    places: Floats  # [24, nodes, ROUTE_PLACE_FEATURES]
    sharing: list[Sharing]  # [24]
    per_minute: Floats  # [slots] requests in the whole city
    zone: Ints  # [nodes]
    closeness: Floats  # [zones, zones] 1 for a zone and itself, and falling with the drive between two
    demand: Floats  # [24, zones] requests a minute, weighed by that closeness


@lru_cache(maxsize=4)
def surroundings(city: City) -> Surroundings:
    travel, demand = city.travel, city.demand
    rate = demand.origin_rate.reshape(24, -1, len(city.grid)).sum(axis=1) / 60  # [24, nodes]
    near = [sum_in_reach(travel, reach, rate) for reach in REACH_MIN]
    short, fitting = _trip_shares(city)
    near.append(sum_in_reach(travel, REACH_MIN[0], rate * short[:, demand.district]))
    # Each is measured against what a typical request has round it, so that the units suit any city.
    typical = [(own * rate).sum() / rate.sum() for own in near]
    columns = [np.log(own / usual + 0.05) + 0.5 for own, usual in zip(near, typical, strict=True)]
    xy = np.broadcast_to(city.grid.unit_xy, (24, len(city.grid), 2))
    zone = zone_of_nodes(city, SUPPLY_ZONES).astype(np.intp)
    hub = _central_nodes(city, zone)
    closeness = np.exp(-(travel.drive_min[hub][:, hub] + travel.drive_min[hub][:, hub].T) / (2 * SUPPLY_REACH_MIN))
    zone_rate = np.stack([np.bincount(zone, own) for own in rate]).astype(np.float64)
    return Surroundings(
        np.concatenate([xy, np.stack(columns, axis=2)], axis=2, dtype=np.float32),
        [Sharing(own / typical[0], demand.district, share) for own, share in zip(near[0].copy(), fitting, strict=True)],
        demand.origin_rate.sum(axis=1) / SLOT_MIN,
        zone,
        closeness,
        zone_rate @ closeness,
    )


def _central_nodes(city: City, group: Ints) -> Ints:
    """[groups] the node of each that lies nearest to its middle."""
    xy = city.grid.xy_km
    middle = np.stack([np.bincount(group, column) for column in xy.T], axis=1) / np.bincount(group)[:, None]
    ranked = np.lexsort((np.square(xy - middle[group]).sum(axis=1), group))
    return ranked[np.diff(group[ranked], prepend=-1) != 0]


def _trip_shares(city: City) -> tuple[Floats, Floats]:
    """Of a district's requests: [24, districts] the short ones, and [24, districts, districts] those that suit a
    vehicle on its way from there to another district. Both count a request the more, the less time it would cost."""
    hub, flow = _central_nodes(city, city.demand.district), city.demand.flow.astype(np.float32)
    flow, minutes = flow / flow.sum(axis=2, keepdims=True), city.travel.drive_min[hub][:, hub]
    is_short = np.exp(-minutes / SHORT_TRIP_MIN)
    # [start, second, third] how nearly the second lies on the way from the start to the third.
    is_on_way = np.exp((minutes[:, None] - minutes[:, :, None] - minutes) / SMALL_DETOUR_MIN)
    suits = np.maximum(is_on_way.transpose(0, 2, 1), is_on_way * is_short)  # [start, route's end, destination]
    fitting = np.einsum("hsd,sed->hse", flow, suits, optimize=True)
    return (flow * is_short).sum(axis=2), np.ascontiguousarray(fitting / (fitting * flow).sum(axis=2).mean())


def route_tables(seen: FleetObservation, shown: Ints, pairs: PairTable) -> tuple[Floats, Floats]:
    """[shown, ROUTE_FEATURES] these vehicles' routes, and [pairs, ROUTE_FEATURES] the route that each pair leaves."""
    usual, schedule, orders, terms = surroundings(seen.city), seen.schedule, seen.orders, seen.terms
    table = np.empty((len(shown) + len(pairs), ROUTE_FEATURES), np.float32)
    own, after = table[: len(shown)], table[len(shown) :]
    trips = (column.take(pairs.order) for column in (orders.origin, orders.destination, orders.seats))
    new: Any = (*trips, pairs.pickup_min.copy(), *(place.astype(np.int8) for place in seen.places(pairs)))
    longest_delay_min = min(terms.max_delay_min, terms.max_detour_min + terms.max_pickup_min)
    limits = float(terms.max_pickup_min), float(max(longest_delay_min, ROUNDING_MIN))  # slack is a share of the second
    vehicle = np.concatenate([shown, pairs.vehicle])
    common = seen.roads, usual.places[seen.hour], usual.sharing[seen.hour], schedule
    none: Any = tuple(column[:0] for column in new)
    end = np.concatenate(
        [
            route_rows(*common, vehicle[: len(shown)], none, limits, own),
            route_rows(*common, vehicle[len(shown) :], new, limits, after),
        ]
    )
    live = table[:, -LIVE_FEATURES:]
    live[:, COMPETITION] = _competition(seen, usual, vehicle, end)
    live[:, HOUR_AND_FLEET] = _hour_and_fleet(seen, usual)
    # Only a vehicle that takes an order is offered the next round.
    live[: len(own), TAKES_ORDER:], live[len(own) :, TAKES_ORDER] = 0, 1
    by_vehicle = group_by_node(np.arange(len(pairs)), pairs.vehicle.copy(), len(seen.vehicles))
    ends = orders.origin, orders.destination, np.bincount(pairs.order, minlength=len(orders))
    companion_rows(seen.roads, *by_vehicle, pairs.order.copy(), new[3], ends, limits, after[:, -COMPANION_FEATURES:])
    return own, after


def _competition(seen: FleetObservation, usual: Surroundings, vehicle: Ints, end: Ints) -> Floats:
    """[routes, 3] other vehicles for each usual request: those that end near a route's end, soon and at any time, and
    those with a free seat near its vehicle."""
    plan, zone, zones = seen.plan, usual.zone, len(usual.closeness)
    now, ending, demand = zone[seen.vehicles.node], zone[plan.end_node], usual.demand[seen.hour] + 0.1
    is_working = seen.vehicles.capacity > 0
    kinds = (
        (ending, np.exp(-plan.empty_min / SOON_MIN) * is_working, zone[end]),
        (ending, is_working, zone[end]),
        (now, seen.schedule.free_seats[:, 0] > 0, now[vehicle]),
    )
    columns = []
    for counted_in, weight, asked in kinds:
        supply = np.bincount(counted_in, weight, zones) @ usual.closeness
        others = supply[asked] - weight[vehicle] * usual.closeness[counted_in[vehicle], asked]
        columns.append((others + 0.5) / demand[asked])
    return 1.5 * np.log(np.stack(columns, axis=1)).clip(-3, 3)


def _hour_and_fleet(seen: FleetObservation, usual: Surroundings) -> list[float]:
    plan, fleet = seen.plan, max(int(np.count_nonzero(seen.vehicles.capacity)), 1)
    minute = getattr(seen, "minute", 60 * seen.hour + 30)  # a window of `pooling` knows only its hour
    angle, slot = 2 * np.pi * minute / (24 * 60), int(minute) // SLOT_MIN
    load = (np.log(usual.per_minute[(slot + ahead) % SLOTS] / fleet + 0.01) + 1 for ahead in (0, 3))
    idle_share, riders = 1 - np.count_nonzero(plan.riders) / fleet, plan.riders.sum() / fleet
    clock = np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)
    return [*clock, *load, 3 * idle_share, riders - 2, plan.empty_min.sum() / fleet / 4 - 2]
