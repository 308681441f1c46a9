"""Discrete SAC. The critics learn from what the matching carried out, not from what each pair asked for."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.city import City
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.experience import Batch
from zoo.learners.pooling.learning import IndependentQ
from zoo.models.hybrid_sac.policy import HybridSACPolicy
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.values import Estimate
from zoo.sim.pooling import PoolingScenario


class Twins(nn.ModuleList):
    def forward(self, frames: Frames) -> Estimate:
        return lower([twin(frames) for twin in self], frames)


class HybridSAC(IndependentQ):
    """The actor trains on a step's matches and on `spare_pairs` others."""

    policy_class = HybridSACPolicy
    policy: HybridSACPolicy
    logged = (*IndependentQ.logged, "actor_loss", "entropy")

    def __init__(self, city: City, scenario: PoolingScenario, spare_pairs: int, **settings: Any) -> None:
        super().__init__(city, scenario, **settings)
        self.spare_pairs = spare_pairs

    def q_function(self) -> nn.Module:
        self.critics = Twins(type(self.network)(self.policy.view, **self.policy.settings["actor"]) for _ in range(2))
        return self.critics

    def parameter_groups(self) -> list[list[Any]]:
        return [*super().parameter_groups(), list(self.network.parameters())]

    def training_step(self, batch: Batch, index: int) -> Tensor:
        estimates = [critic(batch.frames) for critic in self.critics]
        critic_loss = sum(self.own_loss(estimate, batch) for estimate in estimates)
        logit = self.network(batch.frames).score / self.policy.alpha
        loss, entropy = actor_loss(logit, lower(estimates, batch.frames).score.detach(), self.policy.alpha)
        self.record(actor_loss=loss, entropy=entropy)
        return critic_loss + loss

    def start_from(self, policy: LearnedPolicy) -> None:
        """A model holds no critics. The actor's scores estimate their advantages, so they begin as its copies."""
        self.network.load_state_dict(policy.network.state_dict())
        for critic in (*self.critics, *self.target.children()):
            critic.load_state_dict(self.network.state_dict())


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
