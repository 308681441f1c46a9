"""The limits of the benchmark: the part of its scenario that an episode obeys."""

from dataclasses import dataclass
from functools import cached_property

from zoo.city import DAY_MIN
from zoo.sim.checks import check_range
from zoo.sim.fleet.insertion import Terms
from zoo.sim.pooling.rules import MAX_UNPRUNED_VEHICLES
from zoo.sim.protocol import Scenario

MAX_CAPACITY = 10
MAX_VEHICLES = 100_000
MAX_TARGETS = 2000


@dataclass(frozen=True)
class PoolingDayRules(Scenario):
    vehicles: int | None
    capacity: int
    tau_s: float
    delay_taus: float
    start_minute: int
    minutes: int
    targets: int
    recent_requests: int
    prune_above: int
    candidates: int

    def __post_init__(self) -> None:
        check_range(self, "vehicles", 1, MAX_VEHICLES, whole=True, optional=True)
        check_range(self, "capacity", 1, MAX_CAPACITY, whole=True)
        check_range(self, "tau_s", 1, 3600)
        check_range(self, "delay_taus", 0, 100)
        check_range(self, "start_minute", 0, DAY_MIN - 1, whole=True)
        check_range(self, "minutes", 1, DAY_MIN, whole=True)
        check_range(self, "targets", 0, MAX_TARGETS, whole=True)
        check_range(self, "recent_requests", 1, 1_000_000, whole=True)
        check_range(self, "prune_above", 0, MAX_UNPRUNED_VEHICLES, whole=True)
        check_range(self, "candidates", 1, 1000, whole=True)

    @property
    def end_minute(self) -> int:
        return min(self.start_minute + self.minutes, DAY_MIN)

    @property
    def max_pickup_min(self) -> float:
        return self.tau_s / 60

    @property
    def slots(self) -> int:
        """The riders that a route can hold: those aboard, and as many again who take their seats later."""
        return 2 * self.capacity + 1

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.max_pickup_min, max_delay_min=self.delay_taus * self.max_pickup_min)
