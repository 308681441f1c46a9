"""Hybrid multi-agent SAC (Enders, Harrison, Pavone and Schiffer 2023), https://arxiv.org/abs/2212.07313.

Each pair of a vehicle and an order accepts or rejects, and a matching on P(accept) settles the conflicts. The critics
learn from what that matching carried out, not from what each pair asked for.
"""

from typing import Any

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.errors import ZooError
from zoo.features.pooling import Frame
from zoo.features.routes import RouteView
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.experience import Batch
from zoo.learners.pooling.online_q import OnlineQ
from zoo.learners.pooling.policy import RoutePolicy
from zoo.learners.pooling.sampling import Sampling
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.values import Estimate, RouteValues
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.protocol import Scenario


class AttentionValues(RouteValues):
    """The context is an attention-weighted mean over the zones' vehicles and orders. Serves as actor and as critic."""

    def __init__(self, view: RouteView, width: int, pair_width: int, zone_width: int) -> None:
        if view.zones < 1:
            raise ZooError("hybrid_sac needs model.policy.view.zones of at least 1.")
        super().__init__(view, width, pair_width)
        self.zone = nn.Sequential(nn.Linear(view.widths.zone, zone_width), nn.Tanh())
        self.logit = nn.Linear(zone_width, 1, bias=False)
        self.join = nn.Linear(zone_width, width)

    def context(self, vehicles: Tensor, frames: Frames) -> Tensor:
        zones = self.zone(frames.zones)  # [frames, zones, width]
        pooled = (self.logit(zones).softmax(dim=1) * zones).sum(dim=1)
        return self.join(pooled).index_select(0, frames.vehicle_sets.owner)


class HybridSACPolicy(RoutePolicy):
    """The logit of accepting is the network's score over `alpha`, the weight of the entropy."""

    kind = "hybrid_sac"
    network_class = AttentionValues

    def __init__(self, city: City, scenario: Scenario, alpha: float, **settings: Any) -> None:
        if not alpha > 0:
            raise ZooError("model.policy.alpha must be above 0.")
        super().__init__(city, scenario, **settings)
        self.alpha = self.settings["alpha"] = alpha

    def choose(self, observation: FleetObservation, pairs: PairTable, frame: Frame, merit: Floats) -> Ints:
        """A pair for which rejecting is likelier takes no part."""
        accepting = np.where(merit > 0, expit(merit / self.alpha), merit)
        return super().choose(observation, pairs, frame, accepting)


class HybridSAC(OnlineQ):
    policy_class = HybridSACPolicy
    logged = (*OnlineQ.logged, "actor_loss", "entropy")
    policy: HybridSACPolicy

    def q_function(self) -> nn.Module:
        self.critics = Twins(type(self.network)(self.policy.view, **self.policy.settings["actor"]) for _ in range(2))
        return self.critics

    def sampling(self) -> Sampling:
        """The actor learns of pairs that were not matched too."""
        return Sampling(self.config.sample, rivals=True)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        estimates = [critic(batch.frames) for critic in self.critics]
        critic_loss = sum(self.td_loss(estimate, batch) for estimate in estimates)
        advantage = lower(estimates, batch.frames).score.detach()
        loss, entropy = actor_loss(self.network(batch.frames).score / self.policy.alpha, advantage, self.policy.alpha)
        self.record(actor_loss=loss, entropy=entropy)
        return critic_loss + loss

    def parameter_groups(self) -> list[list[Any]]:
        return [*super().parameter_groups(), list(self.network.parameters())]

    def start_from(self, policy: LearnedPolicy) -> None:
        """A model holds no critics. The actor's scores estimate their advantages, so they begin as its copies."""
        self.network.load_state_dict(policy.network.state_dict())
        for critic in (*self.critics, *self.target.children()):
            critic.load_state_dict(self.network.state_dict())


class Twins(nn.ModuleList):
    def forward(self, frames: Frames) -> Estimate:
        return lower([twin(frames) for twin in self], frames)


def lower(twins: list[Estimate], frames: Frames) -> Estimate:
    """The smaller Q of each action, waiting included."""
    wait = torch.minimum(twins[0].wait, twins[1].wait)
    first, second = (twin.wait[frames.pair_vehicle] + twin.score for twin in twins)
    return twins[0]._replace(wait=wait, score=torch.minimum(first, second) - wait[frames.pair_vehicle])


def actor_loss(logit: Tensor, advantage: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """The means of `sum_a pi(a) (alpha log pi(a) - Q(a))` with Q(reject) taken as 0, and of the entropy.

    `logit` and `advantage` = Q(accept) - Q(reject) are [pairs].
    """
    accepting, count = logit.sigmoid(), max(len(logit), 1)
    entropy = functional.softplus(logit) - accepting * logit
    return -(alpha * entropy + accepting * advantage).sum() / count, entropy.sum() / count
