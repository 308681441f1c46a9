"""Embeddings of single vehicles and orders."""

import torch
from torch import Tensor, nn

from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames


class GatedMLP(nn.Module):
    """An MLP on `x * gate(x)`: the paper's adaptive re-weighting. The gate starts near 1."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.gate = mlp(features, features, features)
        self.body = mlp(features, width, width)

    def forward(self, inputs: Tensor) -> Tensor:  # [rows, features] -> [rows, width]
        return self.body(inputs * (1 + self.gate(inputs)))


class VehicleEncoder(nn.Module):
    """The vehicle's own state, joined to a bidirectional LSTM over its riders."""

    def __init__(self, features: int, rider_features: int, width: int, rider_width: int) -> None:
        super().__init__()
        self.state = GatedMLP(features, width)
        self.riders = nn.LSTM(rider_features, rider_width, bidirectional=True)
        self.join = nn.Linear(2 * rider_width, width)

    def forward(self, frames: Frames) -> Tensor:  # [vehicles, width]
        state = self.state(frames.vehicles)
        if frames.riders is None:
            return state
        # Many CPUs have no bf16 LSTM.
        with torch.autocast(state.device.type, enabled=False):
            forward, backward = self.riders(frames.riders)[1][0]
        return state.index_add(0, frames.loaded, self.join(torch.cat([forward, backward], dim=1)).to(state.dtype))
