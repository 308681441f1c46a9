"""The vehicles' values learn through the mixer, from the team's TD error alone."""

from typing import Any

from torch import Tensor

from zoo.city import City
from zoo.errors import ZooError
from zoo.learners.pooling.collector import Collector
from zoo.learners.pooling.experience import Batch
from zoo.learners.pooling.learning import IndependentQ
from zoo.learners.pooling.losses import td_loss
from zoo.models.hives.collector import HivesCollector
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
        self.target_mixer = self.target_copy(self.mixer)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        estimate = self.network(batch.frames)
        team = self.mixer(estimate.q(batch.frames, batch.taken), batch.frames)
        loss = td_loss(team, batch.team_return)
        self.record(team_loss=loss, team_q=team.mean())
        return loss + self.own_weight * self.own_loss(estimate, batch) if self.own_weight else loss

    def collector(self) -> Collector:
        return HivesCollector(self.target_mixer, self.policy, self.target, self.discount, self.trace, self.keeping)
