"""The limits and the reward of ride-pooling: the part of its scenario that an episode obeys."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zoo.arrays import Floats
from zoo.city import DAY_MIN
from zoo.errors import ZooError
from zoo.sim.checks import check_range, check_switches
from zoo.sim.fleet.insertion import Terms
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.protocol import Scenario

MAX_CAPACITY = 6
MAX_UNPRUNED_VEHICLES = 20_000

# Given pairs that carry the standard reward, and their observation, returns [pairs] rewards.
Reward = Callable[[PairTable, Any], Floats]


@dataclass(frozen=True)
class PoolingRules(Scenario):
    minutes: int
    capacity: int
    count_passengers: bool
    max_wait_min: float
    max_pickup_min: float
    max_detour_min: float
    base_reward: float
    km_reward: float
    pickup_cost: float
    late_cost: float
    late_after_min: float
    added_cost: float
    excess_cost: float
    excess_after_min: float
    reward: str | Reward | None  # a path is imported only when a simulator is built
    prune_above: int
    candidates: int

    def __post_init__(self) -> None:
        check_range(self, "minutes", 1, DAY_MIN, whole=True)
        check_range(self, "capacity", 1, MAX_CAPACITY, whole=True)
        check_range(self, "max_wait_min", 1, DAY_MIN)
        check_range(self, "prune_above", 0, MAX_UNPRUNED_VEHICLES, whole=True)
        check_range(self, "candidates", 1, 1000, whole=True)
        for field in ("max_pickup_min", "max_detour_min", "late_after_min", "excess_after_min"):
            check_range(self, field, 0, DAY_MIN)
        for field in ("base_reward", "km_reward", "pickup_cost", "late_cost", "added_cost", "excess_cost"):
            check_range(self, field, -1_000_000, 1_000_000)
        check_switches(self, "count_passengers")
        if not (self.reward is None or isinstance(self.reward, str) or callable(self.reward)):
            raise ZooError(f"scenario.reward must be a function or its dotted path, not {self.reward!r}.")

    @cached_property
    def terms(self) -> Terms:
        return Terms(**{term: float(getattr(self, term)) for term in Terms._fields if hasattr(self, term)})
