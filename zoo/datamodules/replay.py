"""A replay buffer of recent episodes, which the method's own exploring policy refills at the start of each epoch."""

from collections import deque
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn

from zoo.city import City, Day
from zoo.datamodules.base import TupleSource
from zoo.datamodules.episodes import Episode, Played, Record, Starts, play
from zoo.datamodules.variety import Variety
from zoo.datamodules.workers import Job, Workers
from zoo.errors import ZooError
from zoo.sim.protocol import Simulator


class Learner(Protocol):
    """What a method that trains from replay provides."""

    @property
    def stage(self) -> int:
        """Each has a collector of its own."""

    @property
    def epoch_settings(self) -> Sequence[float]:
        """Those of its collector that change with the epoch. The first is the noise to explore with."""

    def collector(self) -> nn.Module:
        """What plays the present stage's episodes, as `play` describes it."""

    def batch(self, steps: list[Record], following: list[Record]) -> Any:
        """On the method's device."""


class Replay(TupleSource):
    """Keeps the last `episodes` episodes of `minutes` (None: the scenario's), with features on the training device.

    An epoch adds `episodes_per_epoch`, played in step, or at least `first_episodes` if it holds none.
    Without `workers` they are played then, on the training device. With them they are played on the CPU during the
    epoch before, by the weights that it began with, and are shared out among the workers.
    Of all that the run has played, it keeps at most the last `recent_share`: early targets soon go stale, and later
    it pays to have more of them.
    With a `variety`, each episode has a fleet and a length of its own, which `minutes` can cut short.
    """

    keeps_earlier_stages = True

    def __init__(
        self,
        city: City,
        scenario: Any,
        days: list[Day],
        batches_per_epoch: int,
        batch_size: int,
        minutes: int | None,
        episodes: int,
        first_episodes: int = 1,
        episodes_per_epoch: int = 1,
        workers: int = 0,
        variety: dict[str, Any] | None = None,
        recent_share: float = 1.0,
    ) -> None:
        super().__init__(batches_per_epoch)
        is_short = minutes is not None and minutes < 2
        if is_short or min(batches_per_epoch, batch_size, episodes, first_episodes, episodes_per_epoch) < 1:
            raise ZooError("datamodule.minutes must be at least 2, and the other datamodule sizes at least 1.")
        if not 0 <= workers <= episodes_per_epoch <= episodes:
            raise ZooError("Need 0 <= datamodule.workers <= datamodule.episodes_per_epoch <= datamodule.episodes.")
        self.city, self.scenario, self.days = city, scenario, days
        self.batch_size, self.minutes, self.recent_share = batch_size, minutes, recent_share
        self.variety = Variety(**variety) if variety else None
        if self.variety is not None:
            self.variety.check(scenario)
        self.first_episodes, self.episodes_per_epoch, self.workers = first_episodes, episodes_per_epoch, workers
        self.episodes: deque[Episode] = deque(maxlen=episodes)
        self.stage = 0
        self._collector: nn.Module | None = None  # of this stage
        self.pool: Workers | None = None
        self._next_job: Job | None = None

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        self.learner: Learner = method
        if method.stage != self.stage:
            if not self.keeps_earlier_stages:
                self.episodes.clear()
            self.stage, self._collector, self._next_job = method.stage, None, None
        count = self.episodes_per_epoch if self.episodes else max(self.first_episodes, self.episodes_per_epoch)
        for episode, metrics in self._collect(count):
            objective = metrics[self.scenario.objective]
            method.record(episode_reward=torch.tensor(objective, device=method.device))
            self.episodes.append(episode)
        played = self.first_episodes + (method.current_epoch + 1) * self.episodes_per_epoch
        while len(self.episodes) > max(self.recent_share * played, 2 * count) and self.recent_share < 1:
            self.episodes.popleft()
        for episode in self.episodes:
            if not episode.steps:
                episode.place(method.device)

    def _collect(self, count: int) -> list[Played]:
        if self._collector is None:
            self._collector = self.learner.collector()
            if self.workers:
                self.pool = self.pool or Workers(self.workers, self.city, self._starts)
                self.pool.install(self._collector)
        if self.pool is None:
            return play(self._collector, self._starts(self._seeds(count)), self.learner.epoch_settings)
        job = self._next_job or self._job(self._collector, count)
        self._next_job = self._job(self._collector, self.episodes_per_epoch)
        self.pool.start(self._next_job)  # before the wait for this epoch's job, so that no worker stands idle
        return self.pool.finish(job)

    def _job(self, collector: nn.Module, count: int) -> Job:
        seeds = self._seeds(count)
        groups = [seeds[worker :: self.workers] for worker in range(self.workers)]
        return Job.of(collector, groups, [float(setting) for setting in self.learner.epoch_settings])

    def _seeds(self, count: int) -> list[int]:
        return self.rng.integers(2**63, size=count).tolist()

    def _starts(self, seeds: list[int]) -> Starts:
        rngs = [np.random.default_rng(seed) for seed in seeds]
        return Starts([self._simulator(rng) for rng in rngs], rngs)

    def _simulator(self, rng: np.random.Generator) -> Simulator:
        if self.variety is not None:
            return self.variety.draw(self.city, self.scenario, self.days, rng, self.minutes)
        minutes = self.minutes or max(self.scenario.minutes, 2)
        return self.scenario.training_simulator(self.city, self.days, rng, minutes)

    @property
    def worker_cpu_seconds(self) -> float:
        return self.pool.cpu_seconds if self.pool else 0.0

    def draw(self) -> Any:
        # Steps of one episode are alike, so a batch spreads over as many episodes as it can.
        picked = [self.episodes[i] for i in np.resize(self.rng.permutation(len(self.episodes)), self.batch_size)]
        times = [(episode.steps, self.draw_step(episode)) for episode in picked]
        following = [steps[min(t + 1, len(steps) - 1)] for steps, t in times]
        return self.learner.batch([steps[t] for steps, t in times], following)

    def draw_step(self, episode: Episode) -> int:
        """One that has a next step, if any has. The more matches it holds, the likelier it is."""
        weights = episode.matches_so_far
        return int(weights.searchsorted(self.rng.integers(weights[max(len(weights) - 2, 0)]), side="right"))

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it was made there

    def teardown(self, stage: str) -> None:
        if self.pool is not None:
            self.pool.stop()
        self.pool = self._collector = None

    def on_exception(self, exception: BaseException) -> None:
        self.teardown("fit")  # which Lightning does not call after an exception

    def state_dict(self) -> dict[str, Any]:
        return {
            "stage": self.stage,
            "episodes": [episode.state_dict() for episode in self.episodes],
            "next_job": self._next_job and self._next_job.state_dict(),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.stage = state_dict["stage"]
        self.episodes.clear()
        self.episodes.extend(Episode.from_state_dict(state) for state in state_dict["episodes"])
        job = state_dict.get("next_job")  # checkpoints of release 0.1 have none
        self._next_job = job and Job.from_state_dict(job)
