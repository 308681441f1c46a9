"""A played episode as replay keeps it, and the playing of episodes from seeds."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from zoo.arrays import offsets_of
from zoo.city import City, Day

# One step. Its arrays differ from other steps' in their first axis only. In replay, those of floats are tensors on the
# training device, and those of whole numbers stay on the host, which works out each batch's sizes and positions.
Record = dict[str, Any]


class Episode:
    """For each field, its steps' arrays end to end, and their lengths."""

    def __init__(self, fields: dict[str, tuple[NDArray[Any], list[int]]]) -> None:
        self.fields = fields
        self.steps: list[Record] = []  # views, once `place` has been called

    @classmethod
    def of(cls, steps: list[Record]) -> "Episode":
        fields = {}
        for name in steps[0]:
            arrays = [step[name] for step in steps]
            fields[name] = np.ascontiguousarray(np.concatenate(arrays)), [len(array) for array in arrays]
        return cls(fields)

    def place(self, device: torch.device) -> None:
        columns: list[Sequence[Any]] = []
        for joined, sizes in self.fields.values():
            if joined.dtype.kind == "f":
                columns.append(torch.from_numpy(joined).to(device).split(sizes))
            else:
                columns.append(np.split(joined, offsets_of(np.array(sizes))[1:-1]))
        self.steps = [dict(zip(self.fields, step, strict=True)) for step in zip(*columns, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        return {name: (torch.from_numpy(joined), sizes) for name, (joined, sizes) in self.fields.items()}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> "Episode":
        return cls({name: (joined.cpu().numpy(), sizes) for name, (joined, sizes) in state.items()})


class Played(NamedTuple):
    episode: Episode
    objective: float


@dataclass(frozen=True)
class Player:
    """`collector(simulators, rngs, noise)` gives each episode's records and outcome."""

    collector: nn.Module
    city: City
    scenario: Any
    days: list[Day]
    minutes: int

    def play(self, seeds: Sequence[int], noise: Sequence[float]) -> list[Played]:
        """An episode for each seed, all in step."""
        rngs = [np.random.default_rng(seed) for seed in seeds]
        simulators = [self.scenario.training_simulator(self.city, self.days, rng, self.minutes) for rng in rngs]
        return [
            Played(Episode.of(steps), outcome.metrics[self.scenario.objective])
            for steps, outcome in self.collector(simulators, rngs, noise)
        ]

    def weights(self) -> list[NDArray[Any]]:
        """A copy, which training leaves as it is."""
        return [tensor.numpy(force=True).copy() for tensor in self._tensors()]

    def cpu_copy(self) -> "Player":
        shared = {id(self.city): self.city}
        return replace(self, collector=deepcopy(self.collector, shared).cpu().eval())

    def play_with(self, weights: list[NDArray[Any]], seeds: Sequence[int], noise: Sequence[float]) -> list[Played]:
        """For a `cpu_copy`. It takes one thread, so that sums round alike in any process."""
        for tensor, values in zip(self._tensors(), weights, strict=True):
            tensor.detach().copy_(torch.from_numpy(values))
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return self.play(seeds, noise)
        finally:
            torch.set_num_threads(threads)

    def _tensors(self) -> Iterator[Tensor]:
        return chain(self.collector.parameters(), self.collector.buffers())
