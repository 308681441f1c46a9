"""A day of the benchmark, a round of matching at a time."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints, mean_or_nan, p95_or_nan
from zoo.city import City, Day
from zoo.errors import ZooError
from zoo.sim.fleet.engine import Engine, check_backlog
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.fleet.routes import MOVE, NO_STOP
from zoo.sim.pooling.simulator import MAX_WAITING_ORDERS
from zoo.sim.pooling_day.observation import PoolingDayObservation, static_direct_min, static_roads
from zoo.sim.pooling_day.rules import PoolingDayRules
from zoo.sim.pooling_day.spreading import spread
from zoo.sim.protocol import Outcome, Simulator


class PoolingDaySimulator(Simulator):
    """A step is a round, in which a vehicle takes at most one request.

    The vehicles that took one are then offered what is left, with no time passing. The minute ends when a round
    matches nothing, or leaves nothing that fits.
    """

    def __init__(
        self, city: City, scenario: PoolingDayRules, orders: Day, start_node: Ints, rng: np.random.Generator
    ) -> None:
        """`orders` are the episode's own, at whole minutes. `rng` draws the targets of idle vehicles."""
        self.city, self.scenario, self.orders, self._rng = city, scenario, orders, rng
        self._roads, self._minute = static_roads(city), scenario.start_minute
        self._capacity = np.full(len(start_node), scenario.capacity, dtype=np.int32)
        self._engine = Engine(city, orders, np.ones(len(orders), np.int32), start_node, scenario.slots, scenario.slots)
        self._observed: tuple[PoolingDayObservation, Ints] | None = None
        minutes = np.arange(scenario.start_minute, scenario.end_minute) + 0.5
        check_backlog(orders, minutes, 1, MAX_WAITING_ORDERS, "the demand")

    @property
    def done(self) -> bool:
        return self._minute >= self.scenario.end_minute

    def observe(self) -> PoolingDayObservation:
        return self._present()[0]

    def step(self, assignment: Assignment) -> Floats:
        if self.done:
            raise ZooError("The episode is over: it takes no more assignments.")
        if assignment.moves is not None and len(assignment.moves):
            raise ZooError(f"Illegal move: in {self.scenario.name}, idle vehicles follow the benchmark's rebalancing.")
        seen, waiting = self._present()
        taken = seen.pairs_of(assignment)
        self._engine.book(seen, taken, waiting[taken.order], self._minute)
        if 0 < len(taken) < len(waiting):
            self._observed = self._round(np.bincount(taken.vehicle, minlength=len(self._capacity)) > 0)
            if len(self.observe().pairs):
                return taken.reward.astype(np.float64)
        self._rebalance()
        self._minute, self._observed = self._minute + 1, None
        self._engine.drive(self._roads, self._minute)
        return taken.reward.astype(np.float64)

    def finish(self) -> Outcome:
        engine, orders = self._engine, self.orders
        engine.halt(np.True_)
        engine.drive(self._roads, np.inf)
        self._minute, self._observed = self.scenario.end_minute, None
        times, served, km = engine.bookings, engine.vehicle >= 0, engine.routes.km
        wait, aboard = (times.pickup - orders.minute)[served], (times.dropoff - times.pickup)[served]
        direct = static_direct_min(self.city, orders.origin[served], orders.destination[served])
        vehicle_min = len(km) * (self.scenario.end_minute - self.scenario.start_minute)
        metrics = {
            "reward": float(served.sum()),
            "service_rate": mean_or_nan(served),
            "income": float(orders.price[served].sum()),
            "wait_min": mean_or_nan(wait),
            "wait_p95_min": p95_or_nan(wait),
            "delivery_min": mean_or_nan(aboard),
            "detour_min": mean_or_nan(np.maximum(aboard - direct, 0)),
            "km": float(km.sum()),
            "riders_aboard": float(aboard.sum() / vehicle_min),
        }
        journal = engine.journal(self.scenario.start_minute, self.scenario.end_minute)
        return Outcome(metrics, orders, engine.vehicle, times.assigned, times.pickup, times.dropoff, journal=journal)

    def _present(self) -> tuple[PoolingDayObservation, Ints]:
        """The observation, and [orders] the position of each of its orders in the episode."""
        self._observed = self._observed or self._round(None)
        return self._observed

    def _round(self, in_round: Bools | None) -> tuple[PoolingDayObservation, Ints]:
        now = float(self._minute)
        waiting = self._engine.waiting(now + 0.5, 1)
        vehicles, riders, orders, stops = self._engine.snapshot(now, self._capacity, waiting)
        observation = PoolingDayObservation(
            *(self.city, self.scenario, self._minute // 60 % 24, vehicles, riders, orders),
            elapsed_min=now - self.scenario.start_minute,
            stops=stops,
            is_simulated=True,
            in_round=in_round,
            minute=now,
        )
        return observation, waiting

    def _rebalance(self) -> None:
        routes, known = self._engine.routes, int(self.orders.minute.searchsorted(self._minute + 0.5))
        recent = self.orders.origin[max(known - self.scenario.recent_requests, 0) : known]
        idle = np.flatnonzero((routes.kind[:, 0] == NO_STOP) | (routes.kind[:, 0] == MOVE))
        if len(recent) and (count := min(self.scenario.targets, len(idle))):
            goal = spread(self._roads.drive_min, routes.node[idle], self._rng.choice(recent, count))
            self._engine.send(idle, goal, self._minute)
