"""The data module of offline hailing methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule

from zoo.arrays import Ints
from zoo.city import City, Day
from zoo.datamodules.base import TupleSource
from zoo.datamodules.log_store import logs_of
from zoo.errors import ZooError
from zoo.sim.hailing.log import HailingLog, States, join_logs
from zoo.sim.hailing.scenario import HailingScenario
from zoo.storage import cache_folder


@dataclass(frozen=True)
class LoggedBatch:
    """Tuples as positions in `states`, which is the same object for a whole epoch."""

    states: States
    state: Ints  # [tuples]
    order: Ints  # [tuples] or WAIT
    next_state: Ints  # [tuples] or END
    moment: int  # a whole period for the KL term; never a day's last


class LoggedTuples(TupleSource):
    """Each epoch draws its batches from a few logged days, so its cost does not grow with the log.

    `replays`: seeds under which a day with no GPS log is replayed. `share`: the part of the tuples that is kept.
    `orders_per_epoch`: days are added to an epoch until they hold this many.
    `supply_jitter`: the spread of a log-normal factor on each cell's vehicles, drawn anew for each day of each epoch.
    """

    def __init__(
        self,
        city: City,
        scenario: HailingScenario,
        days: Sequence[Day],
        batch_size: int,
        batches_per_epoch: int,
        orders_per_epoch: int,
        replays: int = 1,
        share: float = 1.0,
        supply_jitter: float = 0.0,
        folder: str | None = None,
    ) -> None:
        super().__init__(batches_per_epoch)
        if not 0 < share <= 1 or min(batch_size, replays) < 1:
            raise ZooError("datamodule.share must lie in (0, 1], and batch_size and replays must be at least 1.")
        self.city, self.scenario, self.days = city, scenario, days
        self.batch_size, self.orders_per_epoch = batch_size, orders_per_epoch
        self.replays, self.share, self.supply_jitter, self.folder = replays, share, supply_jitter, folder
        self.logs: list[HailingLog] = []

    def setup(self, stage: str = "fit") -> None:
        if self.logs:
            return
        folder = Path(self.folder) if self.folder else cache_folder("tuples")
        for day in self.days:
            for log in logs_of(folder, self.city, self.scenario, day, self.replays):
                self.logs.append(_thinned(log, self.share))
        self.logs = [log for log in self.logs if len(log.tuples.state) and len(log.states.price)]
        if not self.logs:
            raise ZooError("The training days hold no order or no idle vehicle, so there is nothing to learn from.")

    def start_epoch(self, method: LightningModule, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        rank, ranks = (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        first = rank * len(self.logs) // ranks
        shard = self.logs[first : max((rank + 1) * len(self.logs) // ranks, first + 1)]
        shuffled = [shard[position] for position in rng.permutation(len(shard))]
        enough = 1 + np.searchsorted(np.cumsum([len(log.states.price) for log in shuffled]), self.orders_per_epoch)
        self.log = join_logs([_jittered(log, self.supply_jitter, rng) for log in shuffled[:enough]])
        self._vehicles_so_far = np.cumsum(self.log.tuples.vehicles, dtype=np.int64)
        self._moments = np.flatnonzero(self.log.states.period < self.scenario.length - 1)

    def draw(self) -> LoggedBatch:
        vehicle = np.sort(self.rng.integers(self._vehicles_so_far[-1], size=self.batch_size))
        row, tuples = np.searchsorted(self._vehicles_so_far, vehicle, side="right"), self.log.tuples
        moment = int(self._moments[self.rng.integers(len(self._moments))])
        return LoggedBatch(self.log.states, tuples.state[row], tuples.order[row], tuples.next_state[row], moment)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # a method moves the epoch's states once, and then only positions


def _thinned(log: HailingLog, share: float) -> HailingLog:
    if share == 1:
        return log
    vehicles = np.random.default_rng(0).binomial(log.tuples.vehicles, share)
    return replace(log, tuples=replace(log.tuples, vehicles=vehicles))


def _jittered(log: HailingLog, spread: float, rng: np.random.Generator) -> HailingLog:
    """The same orders with more or fewer vehicles in each cell, as another dispatcher would have left them."""
    if spread == 0:
        return log
    factor = rng.lognormal(0, spread, log.states.idle.shape[1])
    idle, arriving = (
        (counts * factor + rng.random(counts.shape)).astype(np.int32)
        for counts in (log.states.idle, log.states.arriving)
    )
    return replace(log, states=replace(log.states, idle=idle, arriving=arriving))
