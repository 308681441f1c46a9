"""A window of ride-pooling as a Gymnasium environment."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from zoo.arrays import Floats
from zoo.city import Day
from zoo.interop.env import DispatchEnv, Tables, most_within, real_numbers, with_headroom
from zoo.sim.pooling import Assignment, PairTable
from zoo.sim.protocol import Simulator

VEHICLE_FEATURES, RIDER_FEATURES, ORDER_FEATURES = 9, 5, 9


class PairScoresEnv(DispatchEnv):
    """The action is [vehicles, max_orders] scores; the allowed pairs with the highest total are taken."""

    pair_tables: ClassVar[tuple[str, ...]] = ("reward", "pickup_min")

    @property
    def _slots(self) -> int:
        return self.scenario.capacity

    @property
    def _scores_shape(self) -> tuple[int, ...]:
        return self.scenario.vehicles, self.max_orders

    def _spaces(self) -> dict[str, spaces.Space]:
        vehicles, orders = self._scores_shape
        return {
            "hour": spaces.Discrete(24),
            "vehicles": real_numbers(vehicles, VEHICLE_FEATURES),
            "riders": real_numbers(vehicles, self._slots, RIDER_FEATURES),
            "orders": real_numbers(orders, ORDER_FEATURES),
            "order_mask": spaces.MultiBinary(orders),
            "allowed": spaces.MultiBinary((vehicles, orders)),
            **{name: real_numbers(vehicles, orders) for name in self.pair_tables},
        }

    def _tables(self) -> tuple[Tables, Floats]:
        seen, xy, pairs = self.present, self.city.grid.xy_km, self._pairs()
        fleet, plan, riders, orders = seen.vehicles, seen.plan, seen.riders, seen.orders
        states = (plan.available, plan.free_seats, fleet.ready_min, plan.pickup_min, plan.empty_min)
        aboard = np.dstack([xy[riders.destination], riders.seats, plan.dropoff_min, plan.detour_min])
        tables = {
            "hour": np.int64(seen.hour),
            "vehicles": np.column_stack([xy[fleet.node], xy[plan.end_node], *states]).astype(np.float32),
            "riders": (aboard * (riders.seats > 0)[..., None]).astype(np.float32),
            "allowed": pairs.allowed.view(np.int8),
            **{name: pairs.dense(getattr(pairs, name)) for name in self.pair_tables},
        }
        trips = (orders.seats, seen.order_km, seen.order_direct_min, orders.price, orders.age_min)
        return tables, np.column_stack([xy[orders.origin], xy[orders.destination], *trips])

    def _assignment(self, scores: Floats) -> Assignment:
        pairs = self._pairs()
        return pairs.assign(scores[pairs.vehicle, pairs.order])

    def _pairs(self) -> PairTable:
        """The allowed pairs that the tables have room for, in the tables' shape."""
        pairs = self.present.pairs
        if pairs.shape[1] > self.max_orders:
            pairs = pairs.select(pairs.order < self.max_orders)
        return replace(pairs, shape=self._scores_shape)


class PoolingEnv(PairScoresEnv):
    task = "pooling"
    ends_for_good = False

    def _rows_needed(self) -> int:
        rate, unthinned = self.scenario.orders_per_minute, super()._rows_needed()
        return unthinned if rate is None else min(unthinned, with_headroom(rate * self.scenario.max_wait_min))

    def _most_waiting(self, day: Day) -> int:
        return most_within(day, self.scenario.max_wait_min)

    def _episode(self, days: list[Day]) -> Simulator:
        return self.scenario.training_simulator(self.city, days, self.np_random)
