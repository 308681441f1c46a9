"""The network that acts: encoders, BERT, and the heads that score pairs."""

from torch import nn

from zoo.features.pooling import View
from zoo.models.triple_bert.context import TokenContext, ZoneContext
from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import GatedMLP, VehicleEncoder
from zoo.nets.pooling.heads import PairHead, QKAttention, value_head
from zoo.nets.pooling.values import ADVANTAGE_SCALE, VALUE_SCALE, Estimate


class Actor(nn.Module):
    """With `pair_width` 0, QK-attention alone is a pair's Q, as published. Without `bert` this is stage 1's network.

    Without `wait_head`, a vehicle that takes no order scores 0. With `dueling`, QK-attention gives a pair's advantage
    over waiting, and not its whole Q.
    """

    def __init__(
        self,
        view: View,
        width: int,
        rider_width: int,
        qk_widths: list[int],
        pair_width: int,
        bert: dict[str, int] | None,
        qk_normalised: bool = True,
        qk_squared: bool = False,
        wait_head: bool = True,
        dueling: bool = False,
    ) -> None:
        super().__init__()
        features = view.widths
        self.vehicle_encoder = VehicleEncoder(features.vehicle, features.rider, width, rider_width)
        self.order_encoder = GatedMLP(features.order, width)
        self.wait = value_head(width, width, VALUE_SCALE) if wait_head else None
        self.qk = QKAttention(width, *qk_widths, normalised=qk_normalised, squared=qk_squared)
        self.pair = PairHead(features.pair, width, pair_width, ADVANTAGE_SCALE) if pair_width else None
        self.dueling = dueling
        self.context: nn.Module | None = None
        if bert is not None:
            encoder = SetBert(width, **bert)
            self.context = ZoneContext(encoder, features.zone, width) if view.zones else TokenContext(encoder)
        self.with_bert = bert is not None  # training switches it off during stage 1

    def forward(self, frames: Frames) -> Estimate:
        vehicles, orders = self.vehicle_encoder(frames), self.order_encoder(frames.orders)
        if self.with_bert and self.context is not None:
            vehicles, orders = self.context(vehicles, orders, frames)
        wait = frames.reward.new_zeros(len(vehicles)) if self.wait is None else self.wait(vehicles)
        qk = self.qk(vehicles, orders, frames)
        if self.pair is not None:
            return Estimate(wait, frames.reward + qk + self.pair(vehicles, orders, frames), vehicles, orders)
        return Estimate(wait, qk if self.dueling else qk - wait[frames.pair_vehicle], vehicles, orders)
