"""Embeddings of a cell and of the time of day."""

import torch
from torch import Tensor, nn

from zoo.city.grid import Grid

HARMONICS = 6
CLOCK = 2 * HARMONICS + 2


class CellEncoder(nn.Module):
    """A cell's coordinates beside a learned embedding."""

    xy: Tensor  # [cells, 2]

    def __init__(self, cells: Grid, embedding: int) -> None:
        super().__init__()
        self.register_buffer("xy", torch.from_numpy(cells.unit_xy), persistent=False)
        self.embedding = nn.Parameter(0.1 * torch.randn(len(cells), embedding))
        self.width = embedding + 2

    def forward(self, cell: Tensor) -> Tensor:  # [actions] -> [actions, width]
        return torch.cat([self.xy, self.embedding], dim=1).index_select(0, cell)


class ClockEncoder(nn.Module):
    """The time of day as waves, a ramp, and the nearness of the day's end."""

    table: Tensor  # [periods + 1, CLOCK]

    def __init__(self, length: int) -> None:
        super().__init__()
        time = torch.linspace(0, 1, length + 1)[:, None]
        angles = 2 * torch.pi * time * torch.arange(1, HARMONICS + 1)
        table = torch.cat([angles.sin(), angles.cos(), 2 * time - 1, 3 * torch.exp(16 * (time - 1))], dim=1)
        self.register_buffer("table", table, persistent=False)
        self.length = length

    def forward(self, period: Tensor) -> Tensor:  # [actions] -> [actions, CLOCK]
        return self.table.index_select(0, period.clamp(max=self.length))
