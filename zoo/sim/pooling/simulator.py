"""One window of ride-pooling, a minute at a time."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City, Day
from zoo.errors import ZooError
from zoo.sim.pooling import motion
from zoo.sim.pooling.observation import Orders, PoolingObservation, Reward, Riders, Vehicles
from zoo.sim.pooling.pairs import Assignment
from zoo.sim.pooling.routes import roads_of
from zoo.sim.protocol import Outcome

if TYPE_CHECKING:
    from zoo.sim.pooling.scenario import PoolingScenario

MAX_WAITING_ORDERS = 50_000


class PoolingSimulator:
    """Each step ends a minute: the first decides at `start_minute + 1`, on the orders requested before then."""

    def __init__(
        self, city: City, scenario: "PoolingScenario", orders: Day, start_minute: int, start_node: Ints
    ) -> None:
        """`orders` are the window's own; `start_node` is [vehicles] where each stands, empty."""
        self.city, self.scenario, self.orders, self.start_minute = city, scenario, orders, start_minute
        self.hour = start_minute // 60 % 24
        self._custom_reward = _load_reward(scenario.reward)
        self._roads = roads_of(city.travel, self.hour)
        self._capacity = np.full(len(start_node), scenario.capacity)
        seats = np.maximum(orders.passengers, 1) if scenario.count_passengers else np.ones(len(orders))
        self._state = motion.State(
            np.array(start_node, dtype=np.int32),
            np.zeros(len(start_node)),
            np.full((len(start_node), scenario.capacity), motion.EMPTY, dtype=np.int32),
            orders.origin.astype(np.int32),
            orders.destination.astype(np.int32),
            seats.astype(np.int32),
            *np.full((3, len(orders)), np.nan),
        )
        self._vehicle = np.full(len(orders), -1)
        self._reward, self._steps = 0.0, 0
        self._observed: tuple[PoolingObservation, Ints] | None = None
        # The orders on offer at step i lie between `_oldest[i]` and `_newest[i]`.
        decisions = start_minute + 1 + np.arange(scenario.minutes + 1)
        self._oldest = np.searchsorted(orders.minute, decisions - scenario.max_wait_min)
        self._newest = np.searchsorted(orders.minute, decisions)
        if (most := (self._newest - self._oldest).max()) > MAX_WAITING_ORDERS:
            raise ZooError(
                f"Up to {most:,} orders would wait at once, and the limit is {MAX_WAITING_ORDERS:,}. "
                "Lower scenario.orders_per_minute or scenario.max_wait_min."
            )

    @property
    def done(self) -> bool:
        return self._steps >= self.scenario.minutes

    def observe(self) -> PoolingObservation:
        """Also works once `done`, but then shows no new orders: the window has ended."""
        return self._present()[0]

    def step(self, assignment: Assignment) -> Floats:
        if self.done:
            raise ZooError("The episode is over: it takes no more assignments.")
        observation, waiting = self._present()
        taken = observation.pairs_of(assignment)
        order = waiting[taken.order]
        motion.take_on(self._state, taken.vehicle, order, taken.slot, self._now)
        self._vehicle[order] = taken.vehicle
        rewards = taken.reward.astype(np.float64)
        self._reward += float(rewards.sum())
        self._steps += 1
        self._drive(until=self._now)
        return rewards

    def finish(self) -> Outcome:
        self._steps = self.scenario.minutes
        self._drive(until=np.inf)
        orders, state, served = self.orders, self._state, self._vehicle >= 0
        assigned, pickup, dropoff = state.assigned[served], state.pickup[served], state.dropoff[served]
        direct = self.city.travel.minutes(orders.origin[served], orders.destination[served], self.hour)
        detour = np.maximum(dropoff - pickup - direct, 0)  # rounding leaves a direct trip a hair either side of 0
        metrics = {
            "reward": self._reward,
            "income": float(orders.price[served].sum()),
            "service_rate": _mean(served),
            "pickup_min": _mean(pickup - assigned),
            "pickup_p95_min": _p95(pickup - assigned),
            "delivery_min": _mean(dropoff - pickup),
            "detour_min": _mean(detour),
            "detour_p95_min": _p95(detour),
            "confirmation_min": _mean(assigned - orders.minute[served]),
        }
        return Outcome(metrics, orders, self._vehicle, state.assigned, state.pickup, state.dropoff)

    @property
    def _now(self) -> float:
        return self.start_minute + self._steps + 1.0

    def _drive(self, until: float) -> None:
        motion.drive(self._state, *self._roads, self.city.travel.next_hop, until)
        self._observed = None

    def _present(self) -> tuple[PoolingObservation, Ints]:
        """The observation, and [orders] the position of each of its orders in the window."""
        if self._observed is None:
            state, now = self._state, self._now
            oldest, newest = self._oldest[self._steps], self._newest[self._steps]
            waiting = oldest + np.flatnonzero(self._vehicle[oldest:newest] < 0)
            trips = state.origin[waiting], state.destination[waiting], state.seats[waiting]
            observation = PoolingObservation(
                self.city,
                self.scenario,
                self.hour,
                Vehicles(state.node, np.maximum(state.ready - now, 0), self._capacity),
                Riders(*motion.riders_of(state, now)),
                Orders(*trips, self.orders.price[waiting], now - self.orders.minute[waiting]),
                elapsed_min=now - self.start_minute,
                custom_reward=self._custom_reward,
            )
            self._observed = observation, waiting
        return self._observed


def _load_reward(reward: str | Reward | None) -> Reward | None:
    if not isinstance(reward, str):
        return reward
    try:
        function = resolve_name(reward)
    except (ImportError, AttributeError, ValueError) as error:
        raise ZooError(f"scenario.reward: cannot import {reward!r} ({error}).") from None
    if not callable(function):
        raise ZooError(f"scenario.reward: {reward!r} is not a function.")
    return function


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else np.nan


def _p95(values: Floats) -> float:
    return float(np.percentile(values, 95)) if len(values) else np.nan
