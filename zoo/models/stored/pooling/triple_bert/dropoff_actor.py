"""The default actor: it values the drop-offs that a pair would leave, and what an order is worth if it waits."""

import torch
from torch import nn

from zoo.errors import ZooError
from zoo.features.pooling import View
from zoo.models.triple_bert.context import CountContext, TokenContext
from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import GatedMLP, VehicleEncoder, with_riders
from zoo.nets.pooling.heads import QKAttention, value_head
from zoo.nets.pooling.routes import DROPOFF_SCALE, all_routes, end_zones, post_decision
from zoo.nets.pooling.values import Estimate


class DropoffActor(nn.Module):
    """A pair scores its reward, plus the rise in its route's value, plus QK-attention.

    A route's embedding is that of its own features, of its vehicle's riders, and of what the BERT says of the zones
    where it starts and ends. Without `bert` this is stage 1's network. Only the critics teach `order_value`, so it
    stays 0 in stage 1.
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
    ) -> None:
        if not pair_width:
            raise ZooError("QK-attention alone (pair_width=0) needs model.policy.view.dropoffs=false.")
        super().__init__()
        features = view.widths
        self.vehicle_encoder = VehicleEncoder(features.vehicle, features.rider, width, rider_width)
        self.order_encoder = GatedMLP(features.order, width)
        self.value = value_head(width, pair_width, DROPOFF_SCALE)
        self.order_value = value_head(width, pair_width, 1.0)
        self.qk = QKAttention(width, *qk_widths, normalised=qk_normalised)
        self.context: CountContext | TokenContext | None = None
        if bert is not None:
            self.context = (
                CountContext(features.zone, width, **bert) if view.zones else TokenContext(SetBert(width, **bert))
            )
        self.with_bert = bert is not None  # training switches it off during stage 1
        self.reads_rows_alone = not isinstance(self.context, TokenContext)

    def forward(self, frames: Frames) -> Estimate:
        encoder, count = self.vehicle_encoder, len(frames.vehicles)
        routes, orders = encoder.state(all_routes(frames)), self.order_encoder(frames.orders)
        shared = with_riders(torch.zeros_like(routes[:count]), encoder.riders, encoder.join, frames)
        if self.with_bert and isinstance(self.context, CountContext):
            at_start, at_end, at_origin, at_destination = self.context(frames.zones)
            origin, destination = frames.order_zones.T.contiguous()
            start = torch.cat([frames.vehicle_zones[:, 0], origin.index_select(0, frames.pair_order)])
            routes += at_start.index_select(0, start)
            routes += at_end.index_select(0, end_zones(frames))
            orders = orders + at_origin.index_select(0, origin) + at_destination.index_select(0, destination)
        elif self.with_bert and self.context is not None:
            heard, orders = self.context(routes[:count] + shared, orders, frames)
            shared = shared + heard
        routes += torch.cat([shared, shared.index_select(0, frames.pair_vehicle)])
        estimate = post_decision(self.value(routes), routes[:count], orders, frames)
        score = estimate.score + self.qk(estimate.vehicles, orders, frames)
        return estimate._replace(score=score, order_value=self.order_value(orders) * frames.orders[:, -1])
