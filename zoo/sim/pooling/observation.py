"""Ride-pooling's rules on the engine: a free seat is enough, and a new pick-up comes before every drop-off."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.errors import ZooError
from zoo.sim.fleet.insertion import Columns, Openings
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.fleet.records import read_only
from zoo.sim.pooling.reach import candidates
from zoo.sim.pooling.rules import PoolingRules, Reward


@dataclass(frozen=True, eq=False)
class PoolingObservation(FleetObservation):
    """An episode keeps its starting `hour`."""

    unavailable = "the vehicle is full or has a pick-up pending"

    scenario: PoolingRules
    custom_reward: Reward | None = None

    @cached_property
    def openings(self) -> Openings:
        vehicles, plan = self.vehicles, self.plan
        (none_passed,) = read_only([np.zeros(len(vehicles), np.int32)])
        return Openings(plan.available, vehicles.node, vehicles.ready_min, plan.free_seats, none_passed)

    def _has_room(self, riders: Ints, free_seats: Ints, empty_min: Floats) -> Bools:
        return free_seats > 0

    def _candidates(self) -> tuple[Ints, Ints]:
        is_pruned = len(self.vehicles) > self.scenario.prune_above
        return candidates(self, self.scenario.candidates if is_pruned else 0)

    def _fares(self) -> Floats:
        return self.scenario.base_reward + self.scenario.km_reward * self.order_km.astype(np.float64)

    def _table(self, columns: Columns) -> PairTable:
        table = super()._table(columns)
        if self.custom_reward is None or not len(table):
            return table
        reward = np.asarray(self.custom_reward(table, self), dtype=np.float32)
        if reward.shape != (len(table),) or not np.isfinite(reward).all():
            raise ZooError(f"scenario.reward must return one finite number for each of the {len(table)} pairs.")
        return replace(table, reward=reward)
