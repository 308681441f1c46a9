"""Batches of hailing tuples, whether logged or played."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from zoo.arrays import Ints
from zoo.city import City, Day
from zoo.datamodules.base import TupleSource
from zoo.errors import ZooError
from zoo.sim.hailing.log import HailingLog, States, join_logs
from zoo.sim.hailing.scenario import HailingScenario


@dataclass(frozen=True)
class TupleBatch:
    """Tuples as positions in `states`, which is the same object for a whole epoch."""

    states: States
    state: Ints  # [tuples]
    order: Ints  # [tuples] or WAIT
    next_state: Ints  # [tuples] or END
    moment: int  # a whole period for the KL term; never a day's last


class HailingTuples(TupleSource):
    """Each epoch draws from a few days, which hold about `orders_per_epoch`, so its cost does not grow with the log."""

    def __init__(
        self,
        city: City,
        scenario: HailingScenario,
        days: Sequence[Day],
        batch_size: int,
        batches_per_epoch: int,
        orders_per_epoch: int,
    ) -> None:
        super().__init__(batches_per_epoch)
        if batch_size < 1:
            raise ZooError("datamodule.batch_size must be at least 1.")
        self.city, self.scenario, self.days = city, scenario, days
        self.batch_size, self.orders_per_epoch = batch_size, orders_per_epoch

    def typical_states(self) -> States:
        """A full day, for a network to standardise its inputs by."""
        raise NotImplementedError

    def some_of(self, logs: Sequence[HailingLog]) -> list[HailingLog]:
        return self.enough_of([logs[position] for position in self.rng.permutation(len(logs))])

    def enough_of(self, logs: list[HailingLog]) -> list[HailingLog]:
        return logs[: 1 + np.searchsorted(np.cumsum([len(log.states.price) for log in logs]), self.orders_per_epoch)]

    def fill(self, logs: Sequence[HailingLog]) -> None:
        """Set the days that this epoch draws from."""
        self.log = join_logs(logs)
        self._vehicles_so_far = np.cumsum(self.log.tuples.vehicles, dtype=np.int64)
        self._moments = np.flatnonzero(self.log.states.period < self.scenario.length - 1)

    def draw(self) -> TupleBatch:
        vehicle = np.sort(self.rng.integers(self._vehicles_so_far[-1], size=self.batch_size))
        row, tuples = np.searchsorted(self._vehicles_so_far, vehicle, side="right"), self.log.tuples
        moment = int(self._moments[self.rng.integers(len(self._moments))])
        return TupleBatch(self.log.states, tuples.state[row], tuples.order[row], tuples.next_state[row], moment)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # a method moves the epoch's states once, and then only positions
