"""A played episode as replay keeps it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from zoo.arrays import Ints, offsets_of
from zoo.sim.protocol import Simulator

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

    @cached_property
    def matches_so_far(self) -> Ints:
        """[steps] up to and including each, where every step counts one more."""
        return np.cumsum(np.add(self.fields["taken"][1], 1))

    def place(self, device: torch.device) -> None:
        columns: list[Sequence[Any]] = []
        for joined, sizes in self.fields.values():
            if joined.dtype.kind == "f":
                columns.append(torch.from_numpy(joined).to(device).split(sizes))
            else:
                columns.append(np.split(joined, offsets_of(np.array(sizes))[1:-1]))
        self.steps = [dict(zip(self.fields, step, strict=True)) for step in zip(*columns, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        # Empty arrays from a worker share one address, which `torch.save` takes for one storage of several types.
        return {name: (torch.from_numpy(x if x.size else x.copy()), sizes) for name, (x, sizes) in self.fields.items()}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> "Episode":
        return cls({name: (joined.cpu().numpy(), sizes) for name, (joined, sizes) in state.items()})


class Starts(NamedTuple):
    """Episodes that have yet to be played."""

    simulators: list[Simulator]
    rngs: list[np.random.Generator]


class Played(NamedTuple):
    episode: Episode
    metrics: dict[str, float]


def play(collector: nn.Module, starts: Starts, settings: Sequence[float]) -> list[Played]:
    """`collector(simulators, rngs, settings)` plays the episodes in step, and gives each one's records and outcome."""
    return [Played(Episode.of(steps), outcome.metrics) for steps, outcome in collector(*starts, settings)]
