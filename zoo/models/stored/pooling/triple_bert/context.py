"""The actor's BERT, which lets each vehicle's and order's embedding take account of all the others."""

import torch
from torch import Tensor, nn

from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import Frames


class TokenContext(nn.Module):
    """As published: a token for every vehicle and every order, and the BERT's outputs replace the embeddings."""

    def __init__(self, bert: SetBert) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> tuple[Tensor, Tensor]:
        of_vehicles, of_orders = frames.vehicle_sets, frames.order_sets
        tokens = torch.cat([of_vehicles.pad(vehicles), of_orders.pad(orders)], dim=1)
        mask = torch.cat([of_vehicles.mask, of_orders.mask], dim=1)
        vehicles, orders = self.bert(tokens, mask).split([of_vehicles.longest, of_orders.longest], dim=1)
        return of_vehicles.unpad(vehicles), of_orders.unpad(orders)


class ZoneContext(nn.Module):
    """A token for each zone, from its counts and its vehicles' and orders' embeddings, so cost is linear in the fleet.

    A vehicle adds what the BERT says of the zones where it is and will end; an order, of its origin and destination.
    Those terms start at zero, so stage 2 begins with exactly the policy of stage 1.
    """

    def __init__(self, bert: SetBert, zone_features: int, width: int) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Linear(zone_features + 2 * width, width), nn.LayerNorm(width))
        self.bert = bert
        self.answer = nn.Linear(width, 4 * width)
        nn.init.zeros_(self.answer.weight)
        nn.init.zeros_(self.answer.bias)

    def answers(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> tuple[Tensor, ...]:
        """[zones, width] each: for a vehicle that is there, one that ends there, an origin, and a destination."""
        now, origin, zones = frames.vehicle_zones[:, 0], frames.order_zones[:, 0], frames.zones.flatten(0, 1)
        inputs = torch.cat([zones, _means(vehicles, now, len(zones)), _means(orders, origin, len(zones))], dim=1)
        tokens = self.bert(self.token(inputs).unflatten(0, frames.zones.shape[:2]))
        return self.answer(tokens.flatten(0, 1)).chunk(4, dim=1)

    def forward(self, vehicles: Tensor, orders: Tensor, frames: Frames) -> tuple[Tensor, Tensor]:
        (now, end), (origin, destination) = frames.vehicle_zones.T.contiguous(), frames.order_zones.T.contiguous()
        at_now, at_end, at_origin, at_destination = self.answers(vehicles, orders, frames)
        return (
            at_now.index_select(0, now).add_(vehicles).add_(at_end.index_select(0, end)),
            at_origin.index_select(0, origin).add_(orders).add_(at_destination.index_select(0, destination)),
        )


class CountContext(nn.Module):
    """A token for each zone, from its counts of vehicles and orders alone, so a sample of a step reads as the whole.

    The BERT is half as wide as the embeddings that its answers are added to. They start at zero.
    """

    def __init__(self, zone_features: int, width: int, **bert: int) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Linear(zone_features, width // 2), nn.LayerNorm(width // 2))
        self.bert = SetBert(width // 2, **bert)
        self.answer = nn.Linear(width // 2, 4 * width)
        nn.init.zeros_(self.answer.weight)
        nn.init.zeros_(self.answer.bias)

    def forward(self, zones: Tensor) -> tuple[Tensor, ...]:
        """From [frames, zones, features] to [all zones, width] for a route's start and end, and for an order's."""
        return self.answer(self.bert(self.token(zones)).flatten(0, 1)).chunk(4, dim=1)


def _means(rows: Tensor, zone: Tensor, zones: int) -> Tensor:
    """[zones, width] mean row of each zone, shrunk toward zero where it has few."""
    rows, zone = rows.float(), zone.contiguous()
    count = rows.new_ones(zones).index_add_(0, zone, rows.new_ones(len(zone)))
    return rows.new_zeros(zones, rows.shape[1]).index_add_(0, zone, rows) / count[:, None]
