"""From embeddings to one number per vehicle or pair. Every head answers in fp32, also under mixed precision."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.arrays import Floats, Ints
from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames
from zoo.nets.precision import full_precision
from zoo.sim.jit import kernel

BLOCK_PAIRS = 2048  # whose hidden layers stay in a CPU's cache


class Readout(nn.Linear):
    """The last layer of a value. It starts at zero, and `scale` is the size of the values to come."""

    def __init__(self, width: int, scale: float) -> None:
        super().__init__(width, 1)
        self.scale = scale
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, hidden: Tensor) -> Tensor:  # [..., width] -> [...]
        with full_precision(hidden):
            return self.scale * super().forward(hidden.float()).squeeze(-1)


def value_head(features: int, width: int, scale: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(features, width), nn.ReLU(inplace=True), Readout(width, scale))


def per_pair(layer: Callable[[Tensor], Tensor], rows: Tensor, row_of_pair: Tensor) -> Tensor:
    """`layer(rows)[row_of_pair]`. A decision has many pairs for each row, and a step in replay has fewer than one."""
    if len(row_of_pair) < len(rows):
        return layer(rows.index_select(0, row_of_pair))
    return layer(rows).index_select(0, row_of_pair)


class QKAttention(nn.Module):
    """Normalised QK-attention: `f(vehicle) . softplus(g(order)) / |softplus(g(order))|`, or plain `f . g`.

    With `squared`, a square takes the place of the paper's softplus, as in its authors' code.
    """

    def __init__(self, *widths: int, normalised: bool = True, squared: bool = False) -> None:
        super().__init__()
        self.normalised, self.squared, self.width = normalised, squared, widths[-1]
        self.query = mlp(*widths)
        self.key = mlp(*widths)

    def forward(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> Tensor:  # [pairs]
        vehicle, order, of_vehicles = frames.pair_vehicle, frames.pair_order, frames.vehicle_sets
        # A short list of pairs is cheaper one by one, a long one as a matrix product.
        if len(vehicle) * self.width <= 4 * len(vehicles) * frames.order_sets.longest:
            return (per_pair(self.query, vehicles, vehicle).float() * per_pair(self._keys, orders, order)).sum(dim=1)
        query, key = self.query(vehicles).float(), self._keys(orders)
        with full_precision(query):
            table = of_vehicles.pad(query) @ frames.order_sets.pad(key).mT
        row_start = (of_vehicles.owner * of_vehicles.longest + of_vehicles.position) * frames.order_sets.longest
        cell = row_start.index_select(0, vehicle) + frames.order_sets.position.index_select(0, order)
        return table.flatten().index_select(0, cell)

    def _keys(self, orders: Tensor) -> Tensor:
        key = self.key(orders).float()
        return F.normalize(key.square() if self.squared else F.softplus(key), dim=1) if self.normalised else key


class PairHead(nn.Module):
    """An MLP on a pair's features and both embeddings, whose first layer is kept in three parts."""

    def __init__(self, features: int, embedding: int, width: int, scale: float) -> None:
        super().__init__()
        self.pair = nn.Linear(features, width)
        self.vehicle = nn.Linear(embedding, width, bias=False)
        self.order = nn.Linear(embedding, width, bias=False)
        self.value = value_head(width, width // 2, scale)

    def forward(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> Tensor:  # [pairs]
        is_deciding = torch.is_inference_mode_enabled() and len(frames.pairs) >= max(len(vehicles), len(orders))
        if is_deciding and vehicles.is_cpu and not torch.is_autocast_enabled("cpu"):
            return self._in_blocks(self.vehicle(vehicles), self.order(orders), frames)
        hidden = self.pair(frames.pairs)
        hidden += per_pair(self.vehicle, vehicles, frames.pair_vehicle)
        hidden += per_pair(self.order, orders, frames.pair_order)
        return self.value(hidden.relu_())

    def _in_blocks(self, of_vehicles: Tensor, of_orders: Tensor, frames: Frames) -> Tensor:
        """The same numbers without gradients. On a CPU, passes over [pairs, width] cost more than the products."""
        terms, scores = (of_vehicles.numpy(), of_orders.numpy()), []
        columns = (column.split(BLOCK_PAIRS) for column in (frames.pairs, frames.pair_vehicle, frames.pair_order))
        for features, vehicle, order in zip(*columns, strict=True):
            hidden = self.pair(features)
            _add_and_rectify(hidden.numpy(), *terms, vehicle.numpy(), order.numpy())
            scores.append(self.value(hidden))
        return torch.cat(scores)


@kernel
def _add_and_rectify(hidden: Floats, of_vehicles: Floats, of_orders: Floats, vehicle: Ints, order: Ints) -> None:
    """`hidden = relu(hidden + of_vehicles[vehicle] + of_orders[order])`, in place and in one pass."""
    for pair in range(len(hidden)):
        v, o = np.uint32(vehicle[pair]), np.uint32(order[pair])
        for unit in range(hidden.shape[1]):
            total = hidden[pair, unit] + of_vehicles[v, unit] + of_orders[o, unit]
            hidden[pair, unit] = np.float32(0) if total < 0 else total
