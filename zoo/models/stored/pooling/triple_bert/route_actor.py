"""The actor under general insertion, where it values the route that a pair would leave."""

import torch
from torch import nn

from zoo.features.pooling import View
from zoo.models.triple_bert.context import ZoneContext
from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import GatedMLP, VehicleEncoder, with_riders
from zoo.nets.pooling.heads import QKAttention, value_head
from zoo.nets.pooling.routes import ROUTE_SCALE, all_routes, end_zones, post_decision
from zoo.nets.pooling.values import Estimate


class RouteActor(nn.Module):
    """A pair scores its reward, plus the rise in its route's value, plus QK-attention.

    A route's embedding is that of its own features, of its vehicle's riders, and of what the BERT says of the zones
    where it is and where it ends. Without `bert` this is stage 1's network.
    """

    def __init__(
        self, view: View, width: int, rider_width: int, qk_widths: list[int], bert: dict[str, int] | None
    ) -> None:
        super().__init__()
        features = view.widths
        self.vehicle_encoder = VehicleEncoder(features.vehicle, features.rider, width, rider_width)
        self.order_encoder = GatedMLP(features.order, width)
        self.value = value_head(width, width, ROUTE_SCALE)
        self.qk = QKAttention(width, *qk_widths)
        self.context = None if bert is None else ZoneContext(SetBert(width, **bert), features.zone, width)
        self.with_bert = bert is not None  # training switches it off during stage 1

    def forward(self, frames: Frames) -> Estimate:
        encoder, count = self.vehicle_encoder, len(frames.vehicles)
        routes, orders = encoder.state(all_routes(frames)), self.order_encoder(frames.orders)
        vehicle_of_route = torch.cat([torch.arange(count, device=routes.device), frames.pair_vehicle])
        shared = with_riders(torch.zeros_like(routes[:count]), encoder.riders, encoder.join, frames)
        if self.with_bert and self.context is not None:
            at_now, at_end, at_origin, at_destination = self.context.answers(routes[:count] + shared, orders, frames)
            now, (origin, destination) = frames.vehicle_zones[:, 0], frames.order_zones.T.contiguous()
            shared = shared + at_now.index_select(0, now)
            routes = routes + at_end.index_select(0, end_zones(frames))
            orders = orders + at_origin.index_select(0, origin) + at_destination.index_select(0, destination)
        routes = routes + shared.index_select(0, vehicle_of_route)
        estimate = post_decision(self.value(routes), routes[:count], orders, frames)
        return estimate._replace(score=estimate.score + self.qk(estimate.vehicles, orders, frames))
