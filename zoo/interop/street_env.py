"""A whole day on the street as a Gymnasium environment."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from zoo.arrays import Floats, Ints
from zoo.city import Day
from zoo.errors import ZooError
from zoo.interop.env import DispatchEnv, Tables, most_within, real_numbers, with_headroom
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.fleet.reach import RINGS
from zoo.sim.jit import kernel
from zoo.sim.street.pooled import BUSY_PER_FREE

NONE = -1  # in place of a vehicle or a node
VEHICLE_COLUMNS = ("x", "y", "heading_x", "heading_y", "empty_min", "on_shift", "available", "movable")
ORDER_COLUMNS = ("origin_x", "origin_y", "destination_x", "destination_y", "km", "minutes", "price", "age_min")


class StreetEnv(DispatchEnv):
    """The action holds `scores`, [max_orders, candidates], and `moves`, [vehicles] the node to drive to or -1.

    The pairs with the highest total score are taken. A move counts only for a movable vehicle that gets no order. If
    every move is -1, `scenario.idle` moves the vehicles in that step.
    """

    task = "street"
    ends_for_good = True

    @cached_property
    def vehicles(self) -> int:
        """The rows for the largest day's fleet. On other days, the last ones are never on shift."""
        rng = np.random.default_rng(0)
        return max(len(self.scenario.roster(self.city, day, rng)) for day in self._typical_days)

    @property
    def _scores_shape(self) -> tuple[int, ...]:
        return self.max_orders, min(
            RINGS * self.scenario.candidates * (1 + BUSY_PER_FREE * self.scenario.is_pooled), self.vehicles
        )

    def _action_space(self) -> spaces.Space:
        nodes = np.full(self.vehicles, len(self.city.grid) + 1)
        moves = spaces.MultiDiscrete(nodes, start=np.full(self.vehicles, NONE))
        return spaces.Dict({"scores": super()._action_space(), "moves": moves})

    def _spaces(self) -> dict[str, spaces.Space]:
        return {
            "minute": real_numbers(1),
            "vehicles": real_numbers(self.vehicles, len(VEHICLE_COLUMNS)),
            "orders": real_numbers(self.max_orders, len(ORDER_COLUMNS)),
            "order_mask": spaces.MultiBinary(self.max_orders),
            "candidates": spaces.Box(NONE, self.vehicles - 1, self._scores_shape, np.int32),
            "reward": real_numbers(*self._scores_shape),
            "pickup_min": real_numbers(*self._scores_shape),
        } | {name: real_numbers(*self._scores_shape) for name in self._pooled_tables}

    @property
    def _pooled_tables(self) -> tuple[str, ...]:
        return ("added_min", "busy_min") if self.scenario.is_pooled else ()

    def _most_waiting(self, day: Day) -> int:
        most, extra = most_within(day, self.scenario.max_wait_min), self.scenario.extra_orders
        return most + with_headroom(extra * most) if extra else most

    def _tables(self) -> tuple[Tables, Floats]:
        seen, xy = self.present, self.city.grid.xy_km
        plan, pairs, orders = seen.plan, seen.pairs, seen.orders
        vehicles = np.zeros((self.vehicles, len(VEHICLE_COLUMNS)), np.float32)
        states = plan.empty_min, seen.vehicles.capacity, plan.available, seen.movable
        _fill_vehicles(vehicles, xy, plan.end_node, plan.heading, *states)
        candidates = np.full(self._scores_shape, NONE, np.int32)
        reward, pickup_min = (np.zeros(self._scores_shape, np.float32) for _ in range(2))
        columns = pairs.order, pairs.vehicle, pairs.reward, pairs.pickup_min
        self._place_of_pair = _fill_pairs(candidates, reward, pickup_min, *columns)
        tables = {"minute": np.array([seen.minute], np.float32), "vehicles": vehicles, "candidates": candidates}
        for name in self._pooled_tables:
            tables[name], is_shown = np.zeros(self._scores_shape, np.float32), self._place_of_pair != NONE
            tables[name].put(self._place_of_pair[is_shown], getattr(pairs, name)[is_shown])
        ends = xy.take(orders.origin, axis=0), xy.take(orders.destination, axis=0)
        trips = np.column_stack([*ends, seen.order_km, seen.order_direct_min, orders.price, orders.age_min])
        return tables | {"reward": reward, "pickup_min": pickup_min}, trips

    def _advance(self, action: Any) -> float:
        if not isinstance(action, Mapping) or "scores" not in action or set(action) - {"scores", "moves"}:
            raise ZooError("The action must be a dict of `scores` and, if you give any, `moves`.")
        simulator: Any = self._simulator
        chosen, before = self._assignment(self._checked(action["scores"])), simulator.profit
        moves = self._moves(np.asarray(action["moves"]), chosen) if "moves" in action else None
        simulator.step(Assignment(chosen.vehicle, chosen.order, moves=moves))
        return simulator.profit - before

    def _assignment(self, scores: Floats) -> Assignment:
        place = self._place_of_pair
        return self.present.pairs.assign(np.where(place == NONE, 0, scores.take(place)))

    def _moves(self, node: Ints, chosen: Assignment) -> Moves | None:
        if node.shape != (self.vehicles,) or node.dtype.kind not in "iu":
            raise ZooError(f"`moves` must be {self.vehicles:,} whole numbers, each a node or -1.")
        if not (is_sent := node != NONE).any():
            return None
        is_sent = is_sent[: len(self.present.vehicles)] & self.present.movable
        is_sent[chosen.vehicle] = False
        vehicle = is_sent.nonzero()[0]
        return Moves(vehicle, node[vehicle])


@kernel
def _fill_vehicles(
    table: Floats,
    xy: Floats,
    node: Ints,
    heading: Ints,
    empty_min: Floats,
    capacity: Ints,
    available: np.ndarray,
    movable: np.ndarray,
) -> None:
    for v in range(len(node)):
        table[v, 0], table[v, 1] = xy[node[v], 0], xy[node[v], 1]
        table[v, 2], table[v, 3] = xy[heading[v], 0], xy[heading[v], 1]
        table[v, 4], table[v, 5], table[v, 6], table[v, 7] = empty_min[v], capacity[v] > 0, available[v], movable[v]


@kernel
def _fill_pairs(
    vehicle_out: Ints,
    reward_out: Floats,
    pickup_out: Floats,
    order: Ints,
    vehicle: Ints,
    reward: Floats,
    pickup: Floats,
) -> Ints:
    """Each order's pairs go to the front of its row. Returns [pairs] the flat place in the tables, or `NONE`."""
    (rows, width), place, column = vehicle_out.shape, np.full(len(order), NONE), 0
    for pair in range(len(order)):
        row = order[pair]
        column = column + 1 if pair and order[pair - 1] == row else 0
        if row < rows and column < width:
            vehicle_out[row, column], reward_out[row, column] = vehicle[pair], reward[pair]
            pickup_out[row, column], place[pair] = pickup[pair], row * width + column
    return place
