"""A replay buffer of recent episodes, which the method's own exploring policy refills at the start of each epoch."""

from collections import deque
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from zoo.arrays import offsets_of
from zoo.city import City, Day
from zoo.datamodules.base import TupleSource
from zoo.errors import ZooError
from zoo.sim.protocol import Policy
from zoo.sim.rollout import rollout

Record = dict[str, NDArray[Any]]  # one step; its arrays differ from other steps' in their first axis only


class Learner(Protocol):
    """What a method that trains from replay provides."""

    @property
    def stage(self) -> int:
        """Episodes of another stage are dropped."""

    def explorer(self, rng: np.random.Generator) -> Policy:
        """A policy for one episode, which notes what it saw and did."""

    def records(self, explorer: Any) -> list[Record]:
        """The steps of the episode that `explorer` has played."""

    def batch(self, steps: list[Record], following: list[Record]) -> Any: ...


class Replay(TupleSource):
    """An epoch adds an episode of `minutes`, or `first_episodes` in a new stage, and keeps the last `episodes`."""

    def __init__(
        self,
        city: City,
        scenario: Any,
        days: list[Day],
        batches_per_epoch: int,
        batch_size: int,
        minutes: int,
        episodes: int,
        first_episodes: int = 1,
    ) -> None:
        super().__init__(batches_per_epoch)
        if minutes < 2 or min(batches_per_epoch, batch_size, episodes, first_episodes) < 1:
            raise ZooError("datamodule.minutes must be at least 2, and the other datamodule sizes at least 1.")
        self.city, self.scenario, self.days = city, scenario, days
        self.batch_size, self.minutes = batch_size, minutes
        self.first_episodes = first_episodes
        self.episodes: deque[list[Record]] = deque(maxlen=episodes)
        self.stage = 0

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        self.learner: Learner = method
        if method.stage != self.stage:
            self.episodes.clear()
            self.stage = method.stage
        for _ in range(1 if self.episodes else self.first_episodes):
            explorer = self.learner.explorer(rng)
            simulator = self.scenario.training_simulator(self.city, self.days, rng, self.minutes)
            objective = rollout(simulator, explorer, rng).metrics[self.scenario.objective]
            method.record(episode_reward=torch.tensor(objective, device=method.device))
            self.episodes.append(self.learner.records(explorer))

    def draw(self) -> Any:
        # Steps of one episode are alike, so a batch spreads over as many episodes as it can.
        picked = [self.episodes[i] for i in np.resize(self.rng.permutation(len(self.episodes)), self.batch_size)]
        times = [int(self.rng.integers(len(episode) - 1)) for episode in picked]
        steps, following = ([episode[t + ahead] for episode, t in zip(picked, times, strict=True)] for ahead in (0, 1))
        return self.learner.batch(steps, following)

    def state_dict(self) -> dict[str, Any]:
        return {"stage": self.stage, "episodes": [_pack(episode) for episode in self.episodes]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.stage = state_dict["stage"]
        self.episodes.clear()
        self.episodes.extend(_unpack(packed) for packed in state_dict["episodes"])


def _pack(episode: list[Record]) -> dict[str, Any]:
    """For each field, its steps' arrays as one tensor, and their lengths."""
    fields = {name: [step[name] for step in episode] for name in episode[0]}
    return {name: (torch.from_numpy(np.concatenate(own)), [len(x) for x in own]) for name, own in fields.items()}


def _unpack(packed: dict[str, Any]) -> list[Record]:
    fields = [np.split(joined.cpu().numpy(), offsets_of(sizes)[1:-1]) for joined, sizes in packed.values()]
    return [dict(zip(packed, arrays, strict=True)) for arrays in zip(*fields, strict=True)]
