"""The vehicles' values learn through the mixer, from the team's TD error alone."""

from typing import Any

import torch
from torch import Tensor

from zoo.city import City
from zoo.errors import ZooError
from zoo.learners.pooling.experience import Batch, Step
from zoo.learners.pooling.learning import IndependentQ, Stretch
from zoo.learners.pooling.losses import td_loss
from zoo.models.hives.mixer import TeamMixer
from zoo.models.hives.policy import HivesPolicy
from zoo.sim.pooling import PoolingScenario


class Hives(IndependentQ):
    """`own_weight` adds each vehicle's own TD error, which is no part of the method: it shows what the team's lacks."""

    policy_class = HivesPolicy
    logged = ("episode_reward", "team_loss", "team_q", "td_loss", "q")

    def __init__(
        self, city: City, scenario: PoolingScenario, mixer_width: int, own_weight: float, **settings: Any
    ) -> None:
        super().__init__(city, scenario, **settings)
        if self.policy.view.zones < 1:
            raise ZooError("hives needs model.policy.view.zones of at least 1: they are its clusters.")
        self.own_weight = own_weight
        self.mixer = TeamMixer(self.policy.view, mixer_width)
        self.target_mixer = self.slow_copy(self.mixer)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        estimate = self.network(batch.frames)
        team = self.mixer(estimate.q(batch.frames, batch.taken), batch.frames)
        loss = td_loss(team, batch.team_return)
        self.record(team_loss=loss, team_q=team.mean())
        return loss + self.own_weight * self.own_loss(estimate, batch) if self.own_weight else loss

    def with_returns(self, episode: list[Stretch]) -> list[Step]:
        taken: list[Tensor] = []
        best: list[Tensor] = []
        for part, batch, estimate in episode:
            for values, matching in ((taken, batch.taken), (best, self.best_matchings(part))):
                values.append(self.target_mixer(estimate.q(batch.frames, matching), batch.frames))
        steps = super().with_returns(episode) if self.own_weight else [x for part, _, _ in episode for x in part]
        return self.with_team_returns(steps, episode, torch.cat(taken), torch.cat(best))
