"""The pooling rules in plain Python. It times whole routes edge by edge and tries every insertion in full."""

from dataclasses import dataclass, field


@dataclass
class Vehicle:
    visits: list  # (node, time at which it can leave), past and planned
    riders: list = field(default_factory=list)  # in drop-off order


class Reference:
    def __init__(self, city, scenario, orders, start, nodes):
        travel = city.travel
        self.scenario, self.orders, self.now, self.travel = scenario, orders, start + 1, travel
        factor = travel.hour_factor[start // 60]
        self.boarding = factor * travel.boarding_min
        self.edges = {(a, b): i for i, (a, b) in enumerate(zip(travel.tail, travel.head, strict=True))}
        self.edge_min = factor * travel.edge_min
        self.fleet = [Vehicle([(node, start)]) for node in nodes]
        self.assigned, self.pickup, self.dropoff = {}, {}, {}

    def path(self, node, goal):
        """(node reached, minutes, km) of each edge."""
        while node != goal:
            hop = self.travel.next_hop[node, goal]
            yield hop, self.edge_min[self.edges[node, hop]], self.travel.edge_km[self.edges[node, hop]]
            node = hop

    def direct(self, order):
        edges = list(self.path(self.orders.origin[order], self.orders.destination[order]))
        return self.boarding + sum(edge[1] for edge in edges), sum(edge[2] for edge in edges)

    def seats(self, order):
        return self.orders.passengers[order] if self.scenario.count_passengers else 1

    def waiting(self):
        ages = enumerate(self.now - self.orders.minute)
        return [order for order, age in ages if 0 < age <= self.scenario.max_wait_min and order not in self.assigned]

    def route(self, vehicle, order, riders):
        """The visits, the pick-up time and each rider's drop-off time."""
        ahead = [visit for visit in vehicle.visits if visit[1] >= self.now]
        visits = [ahead[0] if ahead else (vehicle.visits[-1][0], self.now)]

        def drive(goal):
            for node, minutes, _ in self.path(visits[-1][0], goal):
                visits.append((node, visits[-1][1] + minutes))
            return visits[-1][1]

        pickup = drive(self.orders.origin[order])
        visits[-1] = (visits[-1][0], pickup + self.boarding)
        return visits, pickup, {rider: drive(self.orders.destination[rider]) for rider in riders}

    def offer(self, vehicle, order):
        """What taking the order would bring, or None where that is not allowed."""
        rules, riders = self.scenario, [rider for rider in vehicle.riders if self.dropoff[rider] > self.now]
        if any(self.pickup[r] > self.now for r in riders) or sum(map(self.seats, [*riders, order])) > rules.capacity:
            return None
        routes = [self.route(vehicle, order, [*riders[:i], order, *riders[i:]]) for i in range(len(riders) + 1)]
        visits, pickup, dropoff = min(routes, key=lambda route: sum(route[2].values()))
        detour = max(dropoff[r] - self.pickup.get(r, pickup) - self.direct(r)[0] for r in dropoff)
        if pickup - self.now > rules.max_pickup_min or detour > rules.max_detour_min:
            return None
        totals = [dropoff[rider] - self.assigned.get(rider, self.now) for rider in dropoff]
        added = sum(totals) - sum(self.dropoff[rider] - self.assigned[rider] for rider in riders)
        late = sum(total > rules.late_after_min for total in totals)
        reward = 3 + self.direct(order)[1] - 0.05 * (pickup - self.now) - late - 0.05 * added
        reward -= 5 / 60 * max(0, added - rules.excess_after_min)
        busy = max(dropoff.values()) - max([self.dropoff[rider] for rider in riders], default=self.now)
        row = (reward, pickup - self.now, added, busy, late, list(dropoff).index(order))
        return row, visits, pickup, dropoff

    def table(self):
        """{(vehicle, position among the waiting orders): row}"""
        offers = {
            (v, o): self.offer(vehicle, order)
            for o, order in enumerate(self.waiting())
            for v, vehicle in enumerate(self.fleet)
        }
        return {pair: offer[0] for pair, offer in offers.items() if offer}

    def step(self, vehicles, positions):
        waiting, rewards = self.waiting(), []
        for v, position in zip(vehicles, positions, strict=True):
            vehicle, order = self.fleet[v], waiting[position]
            row, vehicle.visits, self.pickup[order], dropoff = self.offer(vehicle, order)
            vehicle.riders, self.assigned[order] = list(dropoff), self.now
            self.dropoff |= dropoff
            rewards.append(row[0])
        self.now += 1
        return rewards
