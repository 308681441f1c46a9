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
    credit: Tensor  # [2, matches] what each pair adds to the team's return; zero for critics that credit no pairs


class Critic(nn.Module):
    """A BERT over the matched pairs, attention pooling and an MLP. A constant token keeps empty matchings defined."""

    def __init__(self, features: int, width: int, layers: int, heads: int, feed_forward: int) -> None:
        super().__init__()
        self.token = nn.Linear(features, width)
        self.constant = nn.Parameter(torch.randn(1, 1, width))
        self.bert = SetBert(width, layers, heads, feed_forward)
        self.attention = nn.Linear(width, heads, bias=False)
        self.team = value_head(heads * width, width, TEAM_SCALE)
        self.pair = Readout(width, 1.0)

    def forward(self, matched: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """[frames, matches, features] to [frames] values and [frames, matches] values. `mask` is False on padding."""
        tokens = torch.cat([self.constant.expand(len(matched), 1, -1), self.token(matched)], dim=1)
        mask = nn.functional.pad(mask, (1, 0), value=True)
        tokens = self.bert(tokens, mask)
        weights = self.attention(tokens).masked_fill(~mask[..., None], -torch.inf).mT.softmax(dim=2)
        return self.team((weights @ tokens).flatten(1)), self.pair(tokens)[:, 1:]


class TwinCritics(nn.Module):
    """With `credits_pairs`, `Q(S, A)` is the pooled value plus every pair's credit: the actor's score, corrected."""

    def __init__(self, embedding: int, pair_features: int, credits_pairs: bool, **sizes: int) -> None:
        super().__init__()
        self.credits_pairs = credits_pairs
        self.twins = nn.ModuleList(Critic(2 * embedding + pair_features, **sizes) for _ in range(2))

    def forward(self, estimate: Estimate, frames: Frames, chosen: Tensor, sets: Segments) -> CriticValues:
        """`chosen` [matches] holds the matchings of the first `sets.sets` frames. No gradient reaches the actor."""
        vehicles = estimate.vehicles.detach().index_select(0, frames.pair_vehicle.index_select(0, chosen))
        orders = estimate.orders.detach().index_select(0, frames.pair_order.index_select(0, chosen))
        matched, mask = sets.pad(torch.cat([vehicles, orders, frames.pairs.index_select(0, chosen)], dim=1)), sets.mask
        (first_pooled, first_correction), (second_pooled, second_correction) = (x(matched, mask) for x in self.twins)
        pooled = torch.stack([first_pooled, second_pooled])
        correction = sets.unpad(torch.stack([first_correction, second_correction], dim=2)).T
        if not self.credits_pairs:
            return CriticValues(pooled, torch.zeros_like(correction))
        credit = estimate.score.detach().index_select(0, chosen) + correction
        return CriticValues(pooled + sets.sum(credit.T).T / frames.fleet_size[: sets.sets], credit)
