"""Each pair of a vehicle and an order accepts or rejects, and a matching on P(accept) settles the conflicts."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats
from zoo.city import City
from zoo.errors import ZooError
from zoo.features.pooling import Frame, View
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import PlainEncoder
from zoo.nets.pooling.values import Estimate, PairValues
from zoo.nets.segments import Segments, log_softmax_in_groups
from zoo.sim.pooling import PoolingScenario


class AttentionPool(nn.Module):
    """[rows, width] to [sets, width]: each set's mean under learned weights; zeros for an empty set."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.logit = nn.Sequential(nn.Linear(width, 16), nn.Tanh(), nn.Linear(16, 1, bias=False))

    def forward(self, rows: Tensor, sets: Segments) -> Tensor:
        weights = log_softmax_in_groups(self.logit(rows)[:, 0].float(), sets.owner, sets.sets).exp()
        return sets.sum(weights[:, None] * rows)


class ContextValues(PairValues):
    """Every vehicle's embedding takes in the pooled vehicles and orders of its step. Serves as actor and as critic."""

    def __init__(self, view: View, width: int, pair_width: int) -> None:
        super().__init__(view, PlainEncoder(view.widths.vehicle, view.widths.rider, width), width, pair_width)
        self.vehicle_pool, self.order_pool = AttentionPool(width), AttentionPool(width)
        self.context = nn.Linear(2 * width, width)

    def forward(self, frames: Frames) -> Estimate:
        vehicles, orders = self.vehicle_encoder(frames), self.order_encoder(frames.orders)
        pooled = [self.vehicle_pool(vehicles, frames.vehicle_sets), self.order_pool(orders, frames.order_sets)]
        context = self.context(torch.cat(pooled, dim=1)).index_select(0, frames.vehicle_sets.owner)
        return self.estimate(vehicles + context, orders, frames)


class HybridSACPolicy(ScoringPolicy):
    """The logit of accepting is the network's score over `alpha`, the weight of the entropy."""

    kind = "hybrid_sac"
    network_class = ContextValues

    def __init__(
        self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any], alpha: float
    ) -> None:
        if not alpha > 0:
            raise ZooError("model.policy.alpha must be above 0.")
        super().__init__(city, scenario, view, actor)
        self.alpha = self.settings["alpha"] = alpha

    def merit_of(self, score: Tensor, frames: Frames) -> Tensor:
        """P(accept), with a minus sign where rejecting is likelier. The matching takes nothing below 0."""
        return torch.sigmoid(score / self.alpha).copysign(score)

    def perturb(self, frame: Frame, merit: Floats, noise: Noise, rng: np.random.Generator) -> Floats:
        """Each pair draws its action."""
        accepting = np.abs(merit)
        return (accepting + noise.draw(frame, rng)) * (rng.random(len(merit)) < accepting)
