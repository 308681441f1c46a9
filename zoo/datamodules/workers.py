"""Episodes that are ordered an epoch ahead, so that other processes can play them during the updates."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from zoo.city import City
from zoo.datamodules.episodes import Played, Starts, play
from zoo.evaluation.cores import most_processes, one_thread
from zoo.evaluation.payloads import read_payload, write_payload
from zoo.evaluation.pool import worker_processes

log = logging.getLogger(__name__)


@dataclass
class Job:
    """All that decides some episodes. A checkpoint stores this, and so never waits for them."""

    weights: list[NDArray[Any]]  # of the collector
    seeds: list[list[int]]  # a group for each worker, which plays it in step
    settings: list[float]  # the epoch's
    submitted: dict[int, Future[Path]] = field(default_factory=dict)  # by group

    @classmethod
    def of(cls, collector: nn.Module, seeds: list[list[int]], settings: list[float]) -> "Job":
        return cls([tensor.numpy(force=True).copy() for tensor in _tensors(collector)], seeds, settings)

    def state_dict(self) -> dict[str, Any]:
        return {"weights": [torch.from_numpy(x) for x in self.weights], "seeds": self.seeds, "noise": self.settings}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> "Job":
        return cls([x.cpu().numpy() for x in state["weights"]], state["seeds"], state["noise"])


class Workers:
    """At most `size` processes. Each takes the place of one of torch's threads, of which training keeps at least one.

    A job's episodes are the same in any process. So the training process plays those that no worker can: during the
    seconds that workers take to start, on a single core, or after a worker has failed.
    """

    def __init__(self, size: int, city: City, starts_of: Callable[[list[int]], Starts]) -> None:
        self.city, self.starts_of = city, starts_of
        self.cpu_seconds = 0.0  # that the other processes have spent on playing
        self._numbers, self._stack = count(), ExitStack()
        self._loading: list[Future[None]] = []
        threads = torch.get_num_threads()
        self.size = min(size, threads - 1)
        # The threads stay given up if a worker fails, since another number of them would round otherwise.
        torch.set_num_threads(threads - self.size)
        self._stack.callback(torch.set_num_threads, threads)
        if most_processes(1 + self.size) == 1:
            self.size = 0
            return
        with self._or_alone():
            self._executor, self._folder = self._stack.enter_context(worker_processes(self.size))
            self._city_file = self._write(city)

    def install(self, collector: nn.Module) -> None:
        """Set the collector that later jobs give their weights to. Does not wait for the workers to load it."""
        self._collector = deepcopy(collector, {id(self.city): self.city}).cpu().eval()
        if self.size:
            with self._or_alone():
                self._files = self._city_file, self._write(self._collector, city=self.city)
                self._loading = [self._executor.submit(_preload, *self._files) for _ in range(self.size)]

    @property
    def is_ready(self) -> bool:
        return self.size > 0 and any(future.done() for future in self._loading)

    def start(self, job: Job) -> None:
        if not self.is_ready:
            return
        with self._or_alone():
            for group, seeds in enumerate(job.seeds):
                file = self._write((job.weights, self.starts_of(seeds), job.settings), city=self.city)
                job.submitted[group] = self._executor.submit(_play_file, *self._files, file)

    def finish(self, job: Job) -> list[Played]:
        played = []
        for group, seeds in enumerate(job.seeds):
            episodes = self._collect(job.submitted[group]) if group in job.submitted else None
            if episodes is None:
                with one_thread():
                    episodes = _play_with(self._collector, job.weights, self.starts_of(seeds), job.settings)
            played += episodes
        return played

    def stop(self) -> None:
        self._stack.close()

    def _collect(self, future: Future[Path]) -> list[Played] | None:
        with self._or_alone():
            file = future.result()
            episodes, cpu_seconds = read_payload(file)
            file.unlink()
            self.cpu_seconds += cpu_seconds
            return episodes
        return None

    def _write(self, value: Any, **shared: Any) -> Path:
        file = self._folder / f"{next(self._numbers)}.pickle"
        write_payload(file, value, **shared)
        return file

    @contextmanager
    def _or_alone(self) -> Iterator[None]:
        """Copying a collector runs the user's code, so any error is possible. One of playing is raised again here."""
        try:
            yield
        except Exception as error:
            if self.size:
                cause = "a worker ended unexpectedly" if isinstance(error, BrokenExecutor) else repr(error)
                log.warning("Training goes on without workers, more slowly but to the same weights: %s", cause)
            self.size = 0


def _tensors(collector: nn.Module) -> Iterator[Tensor]:
    return chain(collector.parameters(), collector.buffers())


def _play_with(
    collector: nn.Module, weights: list[NDArray[Any]], starts: Starts, settings: list[float]
) -> list[Played]:
    for tensor, values in zip(_tensors(collector), weights, strict=True):
        tensor.detach().copy_(torch.from_numpy(values))
    return play(collector, starts, settings)


@lru_cache(maxsize=1)
def _loaded(city_file: Path, collector_file: Path) -> tuple[City, nn.Module]:
    city = read_payload(city_file)
    return city, read_payload(collector_file, city=city)


def _preload(city_file: Path, collector_file: Path) -> None:
    _loaded(city_file, collector_file)


def _play_file(city_file: Path, collector_file: Path, file: Path) -> Path:
    """In a worker: replace the job in `file` by its episodes and the CPU seconds that they took."""
    started = time.process_time()
    city, collector = _loaded(city_file, collector_file)
    episodes = _play_with(collector, *read_payload(file, city=city))
    write_payload(file, (episodes, time.process_time() - started))
    return file
