"""The twin critics, which value a whole matching."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.heads import Readout, value_head
from zoo.nets.pooling.values import Estimate
from zoo.nets.segments import Segments

TEAM_SCALE = 10.0


class CriticValues(NamedTuple):
    team: Tensor  # [2, frames] Q(S, A), per vehicle of the fleet
    gain: Tensor  # [2, matches] what each pair earns its vehicle, beyond waiting
    order_value: Tensor  # [2, orders] what an order is worth to the fleet if it is left; empty if orders have no tokens
    credit: Tensor  # [2, matches] the term that the whole fleet's Q would lose without this pair, all else unchanged


class Critic(nn.Module):
    """A BERT over the matched pairs, attention pooling and an MLP. A constant token keeps empty matchings defined.

    With `order_features`, every order is a token too.
    """

    def __init__(
        self, features: int, order_features: int, width: int, layers: int, heads: int, feed_forward: int
    ) -> None:
        super().__init__()
        self.token = nn.Linear(features, width)
        self.constant = nn.Parameter(torch.randn(1, 1, width))
        self.bert = SetBert(width, layers, heads, feed_forward)
        self.attention = nn.Linear(width, heads, bias=False)
        self.team = value_head(heads * width, width, TEAM_SCALE)
        self.pair = Readout(width, 1.0)
        if order_features:
            self.order_token, self.order = nn.Linear(order_features, width), Readout(width, 1.0)

    def forward(self, matched: Tensor, orders: Tensor | None, mask: Tensor) -> tuple[Tensor, Tensor]:
        """[frames] pooled values, and [frames, matches + orders] a value for each token.

        `matched` and `orders` are [frames, rows, features], and `mask` is False on the padding of both.
        """
        parts = [self.constant.expand(len(matched), 1, -1), self.token(matched)]
        mask = nn.functional.pad(mask, (1, 0), value=True)
        tokens = self.bert(torch.cat(parts if orders is None else [*parts, self.order_token(orders)], dim=1), mask)
        weights = self.attention(tokens).masked_fill(~mask[..., None], -torch.inf).mT.softmax(dim=2)
        first_order = 1 + matched.shape[1]
        values = self.pair(tokens[:, 1:first_order])
        if orders is not None:
            values = torch.cat([values, self.order(tokens[:, first_order:])], dim=1)
        return self.team((weights @ tokens).flatten(1)), values


class TwinCritics(nn.Module):
    """As published, `Q(S, A)` is the pooled value alone. With `credits_pairs`, every pair's credit is added to it.

    That credit is the actor's score, corrected. With `order_features`, it is less what the order is worth if left.
    """

    def __init__(
        self, embedding: int, pair_features: int, credits_pairs: bool, order_features: int = 0, **sizes: int
    ) -> None:
        super().__init__()
        self.credits_pairs, self.values_orders = credits_pairs, order_features > 0
        order_token = order_features and embedding + order_features
        self.twins = nn.ModuleList(Critic(2 * embedding + pair_features, order_token, **sizes) for _ in range(2))

    def forward(
        self, estimate: Estimate, frames: Frames, chosen: Tensor, sets: Segments, order_sets: Segments | None = None
    ) -> CriticValues:
        """`chosen` [matches] and both sets cover the first `sets.sets` frames. No gradient reaches the actor."""
        vehicles, orders = estimate.vehicles.detach(), estimate.orders.detach()
        vehicle, order = frames.pair_vehicle.index_select(0, chosen), frames.pair_order.index_select(0, chosen)
        pairs = vehicles.index_select(0, vehicle), orders.index_select(0, order), frames.pairs.index_select(0, chosen)
        matched, waiting, mask = sets.pad(torch.cat(pairs, dim=1)), None, sets.mask
        if self.values_orders:
            assert order_sets is not None
            count = len(order_sets.owner)
            waiting = order_sets.pad(torch.cat([orders[:count], frames.orders[:count]], dim=1))
            mask = torch.cat([mask, order_sets.mask], dim=1)

        first, second = (twin(matched, waiting, mask) for twin in self.twins)
        team, of_tokens = torch.stack([first[0], second[0]]), torch.stack([first[1], second[1]], dim=2)
        correction = sets.unpad(of_tokens[:, : sets.longest]).T
        order_value = correction[:, :0]
        if not self.credits_pairs:
            return CriticValues(team, torch.zeros_like(correction), order_value, torch.zeros_like(correction))

        credit = gain = estimate.score.detach().index_select(0, chosen) + correction
        if self.values_orders and order_sets is not None:
            order_value = order_sets.unpad(of_tokens[:, sets.longest :]).T * frames.orders[:count, -1]
            credit = gain - order_value.index_select(1, order)
        return CriticValues(team + sets.sum(credit.T).T / frames.fleet_size[: sets.sets], gain, order_value, credit)
