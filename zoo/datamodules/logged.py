"""The data module of offline hailing methods."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from lightning.pytorch import LightningModule

from zoo.city import City, Day
from zoo.datamodules.log_store import logs_of
from zoo.datamodules.tuples import HailingTuples
from zoo.errors import ZooError
from zoo.sim.hailing.log import HailingLog, States
from zoo.sim.hailing.scenario import HailingScenario
from zoo.storage import cache_folder


class LoggedTuples(HailingTuples):
    """Tuples from a fixed log.

    `replays`: seeds under which a day with no GPS log is replayed. `share`: the part of the tuples that is kept.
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
        super().__init__(city, scenario, days, batch_size, batches_per_epoch, orders_per_epoch)
        if not 0 < share <= 1 or replays < 1:
            raise ZooError("datamodule.share must lie in (0, 1], and replays must be at least 1.")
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
        self.fill([_jittered(log, self.supply_jitter, rng) for log in self.some_of(shard)])

    def typical_states(self) -> States:
        return max(self.logs, key=lambda log: len(log.states.price)).states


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
