"""A network's answer to a batch of frames, and the heads that the baselines put on their vehicle encoders."""

from typing import NamedTuple

from torch import Tensor, nn

from zoo.features.pooling import View
from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.heads import PairHead, value_head

VALUE_SCALE, ADVANTAGE_SCALE = 4.0, 2.0


class Estimate(NamedTuple):
    """`Q(vehicle, no order) = wait` and `Q(vehicle, order) = wait + score`."""

    wait: Tensor  # [vehicles]
    score: Tensor  # [pairs]
    vehicles: Tensor  # [vehicles, width]
    orders: Tensor  # [orders, width]
    order_value: Tensor | None = None  # [orders] what each is worth to the fleet if it is left for a later step

    def merit(self, frames: Frames) -> Tensor:
        """[pairs] what a pair adds to the fleet's value: its score, less what its order is worth if left."""
        return self.score if self.order_value is None else self.score - self.order_value.relu()[frames.pair_order]

    def q(self, frames: Frames, chosen: Tensor) -> Tensor:
        """[vehicles] Q of each vehicle's part in a matching, given as [matches] positions of pairs."""
        return self.wait.index_add(0, frames.pair_vehicle[chosen], self.score.index_select(0, chosen))


class PairValues(nn.Module):
    """MLPs for the orders, for waiting and for the pairs. A pair's known reward is added, so only the rest is learned.

    `vehicle_encoder` maps `Frames` to [vehicles, width].
    """

    def __init__(self, view: View, vehicle_encoder: nn.Module, width: int, pair_width: int) -> None:
        super().__init__()
        self.vehicle_encoder = vehicle_encoder
        self.order_encoder = mlp(view.widths.order, width, width)
        self.wait = value_head(width, width, VALUE_SCALE)
        self.pair = PairHead(view.widths.pair, width, pair_width, ADVANTAGE_SCALE)

    def forward(self, frames: Frames) -> Estimate:
        return self.estimate(self.vehicle_encoder(frames), self.order_encoder(frames.orders), frames)

    def estimate(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> Estimate:
        return Estimate(self.wait(vehicles), frames.reward + self.pair(vehicles, orders, frames), vehicles, orders)
