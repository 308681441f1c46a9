"""Episodes that are ordered an epoch ahead, so that other cores can play them during the updates."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import torch
from numpy.typing import NDArray

from zoo.datamodules.episodes import Played, Player
from zoo.datamodules.worker import Worker


@dataclass
class Job:
    """All that decides some episodes. A checkpoint stores this, and so never waits for them."""

    weights: list[NDArray[Any]]
    seeds: list[list[int]]  # a group for each worker, which plays it in step
    noise: list[float]
    futures: dict[int, Future[Any] | None] = field(default_factory=dict)  # by group

    def state_dict(self) -> dict[str, Any]:
        return {"weights": [torch.from_numpy(x) for x in self.weights], "seeds": self.seeds, "noise": self.noise}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> "Job":
        return cls([x.cpu().numpy() for x in state["weights"]], state["seeds"], state["noise"])


class Workers:
    """Up to `count` processes, each on one of torch's threads, which training gives up until `stop`.

    A job's episodes are the same whichever process plays them, the training process included.
    """

    def __init__(self, count: int) -> None:
        self.cpu_seconds = 0.0  # spent in the other processes
        self._threads = torch.get_num_threads()
        self.workers = [Worker() for _ in range(min(count, self._threads - 1))]
        torch.set_num_threads(self._threads - len(self.workers))

    def install(self, player: Player) -> None:
        self._player = player.cpu_copy()
        for worker in self.workers:
            worker.install(player.cpu_copy().play_with)

    def start(self, job: Job) -> None:
        for group, seeds in enumerate(job.seeds if self.workers else []):
            job.futures[group] = self.workers[group % len(self.workers)].call(job.weights, seeds, job.noise)

    def finish(self, job: Job) -> list[Played]:
        played = []
        for group, seeds in enumerate(job.seeds):
            future = job.futures.get(group)
            if future is None or future.exception() is not None:  # a true error is raised again here
                played += self._player.play_with(job.weights, seeds, job.noise)
            else:
                episodes, cpu_seconds = future.result()
                played += episodes
                self.cpu_seconds += cpu_seconds
        return played

    def stop(self) -> None:
        for worker in self.workers:
            worker.stop()
        torch.set_num_threads(self._threads)
