"""The targets of our stage 2: each vehicle's return, and the team's, with its values from the target critics."""

from typing import Any

import numpy as np
import torch

from zoo.learners.pooling.collector import Chunk, Collector
from zoo.learners.pooling.experience import Step
from zoo.models.triple_bert.critics import TwinCritics


class CreditedCollector(Collector):
    def __init__(self, target_critics: TwinCritics, *settings: Any) -> None:
        super().__init__(*settings)
        self.target_critics = target_critics

    def with_returns(self, episode: list[Chunk], discount: float, rng: np.random.Generator) -> list[Step]:
        steps = super().with_returns(episode, discount, rng)
        as_kept = episode if self.keeping.sample is None else self.chunks(steps)  # which is how the critics learn them
        twins = [self.target_critics(x.estimate, x.batch.frames, *x.batch.critic_inputs) for x in as_kept]
        q = torch.cat([values.team.amin(dim=0) for values in twins])
        # The critics value the exploring policy: the next action is the noisy one that was taken, as in TD3.
        return self.add_team_returns(steps, episode, discount, q, value=q)
