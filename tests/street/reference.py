"""The street's rules in plain Python, one edge at a time. It takes only the edges and the next hops from the city."""

import math
from dataclasses import dataclass, field


@dataclass
class Stop:
    kind: str
    node: int
    order: int | None = None
    pace: float | None = None  # times the edges' own minutes; None follows the clock
    standing_min: float = 0.0  # of a leg that stays within one node


@dataclass
class Cab:
    node: int
    start: float
    end: float
    ready: float = 0.0
    stops: list = field(default_factory=list)
    km: float = 0.0
    loaded_km: float = 0.0


class Reference:
    def __init__(self, city, rules, orders, roster, luck):
        self.travel, self.rules, self.orders, self.luck, self.steps = city.travel, rules, orders, luck, 1
        ends = zip(city.travel.tail, city.travel.head, strict=True)
        self.edges = dict(zip(ends, zip(city.travel.edge_min, city.travel.edge_km, strict=True), strict=True))
        self.cabs = [Cab(*own) for own in zip(roster.node, roster.start_min, roster.end_min, strict=True)]
        self.cab_of, self.assigned, self.pickup, self.dropoff, self.cancelled = {}, {}, {}, {}, set()

    @property
    def now(self):
        return self.rules.start_minute + self.steps * self.rules.step_s / 60

    @property
    def factor(self):
        return self.travel.hour_factor[(math.ceil(self.now / 60) - 1) % 24]

    def length(self, node, goal):
        """Minutes before the hour's factor, and km."""
        minutes = km = 0.0
        while node != goal:
            hop = self.travel.next_hop[node, goal]
            minutes, km, node = minutes + self.edges[node, hop][0], km + self.edges[node, hop][1], hop
        return minutes, km

    def waiting(self):
        ages = {order: self.now - minute for order, minute in enumerate(self.orders.minute)}
        is_open = set(ages) - set(self.assigned) - self.cancelled
        return [order for order in sorted(is_open) if 0 < ages[order] <= self.rules.max_wait_min]

    def comes_free(self, cab):
        """Where and in how many minutes, or None if it may take no order."""
        kinds, in_min = [stop.kind for stop in cab.stops], max(cab.ready - self.now, 0)
        if "pickup" in kinds or not cab.start <= self.now or min(self.now, self.rules.end_minute) > cab.end:
            return None
        if "dropoff" not in kinds:
            return cab.node, in_min
        in_min += self.factor * self.length(cab.node, cab.stops[0].node)[0]
        return (cab.stops[0].node, in_min) if in_min <= self.rules.step_s / 60 else None

    def offers(self):
        """{(cab, position of the order): (minutes to the pick-up, profit)}"""
        offers = {}
        for number, cab in enumerate(self.cabs):
            for position, order in enumerate(self.waiting() if (free := self.comes_free(cab)) else []):
                minutes, km = self.length(free[0], self.orders.origin[order])
                km += self.length(self.orders.origin[order], self.orders.destination[order])[1]
                minutes = free[1] + max(self.factor * minutes, self.rules.least_pickup_min)
                if minutes <= self.rules.max_pickup_min:
                    offers[number, position] = minutes, self.orders.price[order] - self.rules.km_cost * km
        return offers

    def timed(self, kind, start, goal, order, minutes):
        if start == goal:
            return Stop(kind, goal, order, standing_min=minutes)
        return Stop(kind, goal, order, pace=minutes / self.length(start, goal)[0])

    def assign(self, number, order):
        cab, origin, destination = self.cabs[number], self.orders.origin[order], self.orders.destination[order]
        minutes, km = self.length(node := self.comes_free(cab)[0], origin)
        if self.luck is not None and self.luck[order] < 0.029 * math.exp(0.75 * min(km, 2)):
            self.cancelled.add(order)
            return
        fetch = self.timed("pickup", node, origin, order, max(self.factor * minutes, self.rules.least_pickup_min))
        ride = Stop("dropoff", destination, order)
        if self.orders.ride_min is not None and not math.isnan(self.orders.ride_min[order]):
            driving_min = max(self.orders.ride_min[order] - self.factor * self.travel.boarding_min, 0)
            ride = self.timed("dropoff", origin, destination, order, driving_min)
        cab.stops = [*(stop for stop in cab.stops if stop.kind != "move"), fetch, ride]
        cab.ready, self.cab_of[order], self.assigned[order] = max(cab.ready, self.now), number, self.now

    def step(self, matches, moves):
        waiting, factor = self.waiting(), self.factor
        for number, position in matches:
            self.assign(number, waiting[position])
        for number, node in moves:
            self.cabs[number].stops = [Stop("move", node)]
            self.cabs[number].ready = max(self.cabs[number].ready, self.now)
        is_last = self.now >= self.rules.end_minute
        self.steps += 1
        for cab in self.cabs:
            if is_last or cab.end < self.now:
                cab.stops = [stop for stop in cab.stops if stop.kind != "move"]
            self.drive(cab, factor, self.now)
            if is_last:
                self.drive(cab, self.factor, math.inf)

    def drive(self, cab, factor, until):
        while cab.stops and cab.ready <= until:
            stop = cab.stops[0]
            if cab.node != stop.node:
                if cab.ready == until:
                    return
                hop = self.travel.next_hop[cab.node, stop.node]
                minutes, km = self.edges[cab.node, hop]
                cab.node, cab.ready = hop, cab.ready + minutes * (factor if stop.pace is None else stop.pace)
                cab.km, cab.loaded_km = cab.km + km, cab.loaded_km + km * (stop.kind == "dropoff")
            elif stop.standing_min:
                cab.ready, stop.standing_min = cab.ready + stop.standing_min, 0
            else:
                cab.stops.pop(0)
                if stop.kind == "pickup":
                    self.pickup[stop.order] = cab.ready
                    cab.ready += factor * self.travel.boarding_min
                elif stop.kind == "dropoff":
                    self.dropoff[stop.order] = cab.ready
