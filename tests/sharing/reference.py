"""Shared rides in plain Python: every insertion is tried and timed in full, and vehicles drive one edge at a time.

It takes only the edges and the next hops from the city.
"""

import math
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

TOLERANCE_MIN = 5e-4


@dataclass(eq=False)
class Stop:
    kind: str
    node: int
    order: int | None = None
    recorded_min: float | None = None  # what is left of a recorded ride that ends here


@dataclass
class Cab:
    node: int
    ready: float = 0.0
    stops: list = field(default_factory=list)
    km: float = 0.0
    loaded_km: float = 0.0

    @property
    def route(self):
        return [stop for stop in self.stops if stop.kind != "move"]


class Offer(NamedTuple):
    """The first five fields are those of the pair table."""

    pickup_min: float
    added_min: float
    busy_min: float
    before_pickup: int
    before_dropoff: int
    added_km: float
    route: list


class Fleet:
    """Its caller sets `now` and `factor`."""

    fixed_min, loaded_pace = 0.0, 1.0

    def __init__(self, city, orders, seats, nodes, capacity, slots, pickup_min, detour_min, delay_min, least_min):
        self.travel, self.orders, self.seats, self.capacity, self.slots = city.travel, orders, seats, capacity, slots
        self.limits, self.least_min, self.cabs = (pickup_min, detour_min, delay_min), least_min, list(map(Cab, nodes))
        ends = zip(city.travel.tail, city.travel.head, strict=True)
        self.edges = dict(zip(ends, zip(city.travel.edge_min, city.travel.edge_km, strict=True), strict=True))
        self.cab_of, self.assigned, self.pickup, self.dropoff = {}, {}, {}, {}
        self.now, self.factor, self.length = 0.0, 1.0, cache(self._length)

    def _length(self, node, goal):
        """Minutes before the hour's factor, and km."""
        minutes = km = 0.0
        while node != goal:
            hop = self.travel.next_hop[node, goal]
            minutes, km, node = minutes + self.edges[node, hop][0], km + self.edges[node, hop][1], hop
        return minutes, km

    def aboard(self, cab):
        return [stop.order for stop in cab.route if stop.order in self.pickup]

    def times(self, cab, route):
        """Each order's pick-up and drop-off on that route, and the route's end; None if the seats do not suffice."""
        pickup, dropoff = {order: self.pickup[order] for order in self.aboard(cab)}, {}
        node, clock, taken = cab.node, max(cab.ready, self.now), sum(self.seats[order] for order in pickup)
        for before, stop in pairwise([None, *route]):
            minutes, node = self.factor * self.length(node, stop.node)[0], stop.node
            if stop.kind == "pickup":
                clock += self.fixed_min * (before.kind == "dropoff" if before else not cab.route)
                is_under_way = stop is route[0] and stop in cab.stops
                pickup[stop.order] = clock = clock + (minutes if is_under_way else max(minutes, self.least_min))
                clock, taken = clock + self.factor * self.travel.boarding_min, taken + self.seats[stop.order]
            else:
                dropoff[stop.order] = clock = clock + minutes
                taken -= self.seats[stop.order]
            if taken > self.capacity:
                return None
        return pickup, dropoff, clock

    def lateness(self, order, pickup, dropoff):
        """Minutes beyond each of the three limits."""
        trip = self.length(self.orders.origin[order], self.orders.destination[order])[0]
        direct, assigned = self.factor * (self.travel.boarding_min + trip), self.assigned.get(order, self.now)
        spent = pickup[order] - assigned, dropoff[order] - pickup[order] - direct, dropoff[order] - assigned - direct
        return [max(minutes - limit, 0) for minutes, limit in zip(spent, self.limits, strict=True)]

    def route_km(self, cab, route):
        return sum(self.length(*leg)[1] for leg in pairwise([cab.node, *(stop.node for stop in route)]))

    def offer(self, cab, order):
        """The insertion that ends soonest, and then costs the riders least. Nobody who is late may get later."""
        old, offers = cab.route, []
        if sum(stop.kind == "dropoff" for stop in old) == self.slots:
            return None
        old_pickup, old_dropoff, old_end = self.times(cab, old)
        allowed = {order: [0, 0, 0]} | {rider: self.lateness(rider, old_pickup, old_dropoff) for rider in old_dropoff}
        ends = Stop("pickup", self.orders.origin[order], order), Stop("dropoff", self.orders.destination[order], order)
        for i, j in combinations_with_replacement(range(len(old) + 1), 2):
            route = [*old[:i], ends[0], *old[i:j], ends[1], *old[j:]]
            if (timed := self.times(cab, route)) is None:
                continue
            pickup, dropoff, end = timed
            late = ((self.lateness(rider, pickup, dropoff), allowed[rider]) for rider in dropoff)
            if all(x <= (most + 1e-9 if most else TOLERANCE_MIN) for own in late for x, most in zip(*own, strict=True)):
                added_min = sum(dropoff.values()) - sum(old_dropoff.values()) - self.now
                added_km = self.route_km(cab, route) - self.route_km(cab, old)
                offers.append(Offer(pickup[order] - self.now, added_min, end - old_end, i, j, added_km, route))
        return min(offers, key=lambda x: (round(x.busy_min, 6), round(x.added_min, 6)), default=None)

    def assign(self, number, order, ride_min=math.nan):
        cab = self.cabs[number]
        route = self.offer(cab, order).route
        first, last = (at for at, stop in enumerate(route) if stop.order == order)
        for stop in route[first : last + 2]:
            stop.recorded_min = None
        is_alone = len(self.aboard(cab)) + sum(1 if x.kind == "pickup" else -1 for x in route[:first]) == 0
        if is_alone and last == first + 1 and not math.isnan(ride_min):
            route[last].recorded_min = max(ride_min - self.factor * self.travel.boarding_min, 0)
        cab.stops, cab.ready = route, max(cab.ready, self.now) + self.fixed_min * (not cab.route)
        self.cab_of[order], self.assigned[order] = number, self.now
        if first == 0:
            self.stand_before_pickup(cab)

    def send(self, number, node):
        cab = self.cabs[number]
        cab.stops, cab.ready = [Stop("move", node)], max(cab.ready, self.now)

    def stand_before_pickup(self, cab):
        cab.ready += max(self.least_min - self.factor * self.length(cab.node, cab.stops[0].node)[0], 0)

    def drive(self, cab, until):
        while cab.stops and cab.ready <= until:
            stop = cab.stops[0]
            if cab.node != stop.node:
                if cab.ready == until:
                    return
                hop = self.travel.next_hop[cab.node, stop.node]
                minutes, km = self.edges[cab.node, hop]
                if stop.recorded_min is None:
                    minutes *= self.factor * (self.loaded_pace if self.aboard(cab) else 1)
                else:
                    minutes *= stop.recorded_min / self.length(cab.node, stop.node)[0]
                    stop.recorded_min = None if hop == stop.node else stop.recorded_min - minutes
                cab.node, cab.ready = hop, cab.ready + minutes
                cab.km, cab.loaded_km = cab.km + km, cab.loaded_km + km * bool(self.aboard(cab))
            elif stop.recorded_min:
                cab.ready, stop.recorded_min = cab.ready + stop.recorded_min, None
            else:
                cab.stops.pop(0)
                if stop.kind == "pickup":
                    self.pickup[stop.order] = cab.ready
                    cab.ready += self.factor * self.travel.boarding_min
                elif stop.kind == "dropoff":
                    self.dropoff[stop.order] = cab.ready
                if cab.stops and cab.stops[0].kind == "pickup":
                    cab.ready += self.fixed_min * (stop.kind == "dropoff")
                    self.stand_before_pickup(cab)
