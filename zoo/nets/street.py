"""The value network of the street's methods."""

import torch
from torch import Tensor, nn

from zoo.features.street import FEATURES
from zoo.nets.mlp import mlp
from zoo.nets.precision import full_precision


class InputRange(nn.Module):
    """Standardises features, and holds them within the log's range: beyond it a network's answer means nothing."""

    figures: Tensor  # [4, FEATURES] least, most, mean, spread

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("figures", torch.tensor([[-9.0], [9.0], [0.0], [0.0]]).repeat(1, FEATURES))

    @property
    def is_fitted(self) -> bool:
        return bool(self.figures[3].any())

    def fit(self, inputs: Tensor) -> None:
        """A further log only widens the range, as the weights rest on the first one's means and spreads."""
        if self.is_fitted:
            inputs = torch.cat([inputs, self.figures[:2].to(inputs.device)])
        else:
            self.figures[2:] = torch.stack([inputs.mean(dim=0), inputs.std(dim=0, correction=0).clamp(min=0.1)])
        self.figures[:2] = torch.stack([inputs.amin(dim=0), inputs.amax(dim=0)])

    def forward(self, inputs: Tensor) -> Tensor:
        least, most, mean, spread = self.figures
        return (inputs.clamp(least, most) - mean) / spread.clamp(min=0.1)


class VehicleValue(nn.Module):
    """What a vehicle that comes free at a node will add to the fleet, in mean fares: `twins` trunks of `heads` each."""

    def __init__(self, nodes: int, embedding: int, hidden: list[int], twins: int, heads: int) -> None:
        super().__init__()
        self.range = InputRange()
        self.places = nn.Parameter(torch.zeros(nodes, embedding))  # a place that the log never saw stays a usual one
        self.trunks = nn.ModuleList(mlp(FEATURES + embedding, *hidden) for _ in range(twins))
        self.heads = nn.ModuleList(nn.Linear(hidden[-1], heads) for _ in range(twins))

    def forward(self, inputs: Tensor, node: Tensor) -> Tensor:  # [rows, FEATURES], [rows] -> [rows, twins, heads]
        inputs = torch.cat([self.range(inputs), self.places.index_select(0, node)], dim=1)
        hidden = [trunk(inputs).relu_() for trunk in self.trunks]
        with full_precision(inputs):  # half precision cannot tell close values apart
            return torch.stack([head(own.float()) for head, own in zip(self.heads, hidden, strict=True)], dim=1)
