"""Post-decision values: one function values a vehicle's route as it stands, and as each order would leave it."""

import torch
from torch import Tensor, nn

from zoo.features.pooling import View
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.heads import value_head
from zoo.nets.pooling.values import Estimate

ROUTE_SCALE = 1.0  # values lie within about one request of the average vehicle's
DROPOFF_SCALE = 2.0  # in `pooling`, an order's reward is about 4


def all_routes(frames: Frames) -> Tensor:
    """[vehicles + pairs, features] the routes as they stand, then those that the pairs would leave."""
    return torch.cat([frames.vehicles, frames.pairs[:, :-1]])


def end_zones(frames: Frames) -> Tensor:
    """[vehicles + pairs] the zone where each of `all_routes` ends."""
    end, destination = frames.vehicle_zones[:, 1], frames.order_zones[:, 1]
    new_end = torch.where(frames.pairs[:, -1] > 0, destination[frames.pair_order], end[frames.pair_vehicle])
    return torch.cat([end, new_end])


def post_decision(value: Tensor, vehicles: Tensor, orders: Tensor, frames: Frames) -> Estimate:
    """From [vehicles + pairs] values of `all_routes`: a pair scores its reward, plus the rise in its route's value."""
    wait, after = value.split([len(frames.vehicles), len(frames.pairs)])
    return Estimate(wait, frames.reward + after - wait.index_select(0, frames.pair_vehicle), vehicles, orders)


class RouteValues(nn.Module):
    """An MLP on a route's features."""

    reads_rows_alone = True

    def __init__(self, view: View, width: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(view.widths.vehicle, width)
        self.value = value_head(width, width, ROUTE_SCALE)

    def forward(self, frames: Frames) -> Estimate:
        routes = self.encoder(all_routes(frames)).relu_()
        return post_decision(self.value(routes), routes[: len(frames.vehicles)], frames.orders, frames)


class DropoffValues(RouteValues):
    """One layer deeper, which is as deep as Triple-BERT's network."""

    def __init__(self, view: View, width: int, pair_width: int) -> None:
        super().__init__(view, width)
        self.value = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(inplace=True), *value_head(width, pair_width, DROPOFF_SCALE)
        )
