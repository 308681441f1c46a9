"""A day of the NeurADP benchmark as a Gymnasium environment."""

import numpy as np
from gymnasium import spaces

from zoo.arrays import Floats
from zoo.city import Day
from zoo.interop.env import Tables, real_numbers
from zoo.interop.pooling_env import PairScoresEnv


class PoolingDayEnv(PairScoresEnv):
    """A step is a round of matching, so several steps may share a minute. Its reward is the requests served."""

    task = "pooling_day"
    ends_for_good = True
    pair_tables = ("reward", "pickup_min", "added_min", "busy_min")

    @property
    def _slots(self) -> int:
        return self.scenario.slots

    def _spaces(self) -> dict[str, spaces.Space]:
        return super()._spaces() | {"minute": real_numbers(1)}

    def _most_waiting(self, day: Day) -> int:
        return int(np.bincount(day.minute.astype(np.int64)).max(initial=1))

    def _tables(self) -> tuple[Tables, Floats]:
        tables, orders = super()._tables()
        return tables | {"minute": np.array([self.present.minute], np.float32)}, orders
