"""HIVES's targets: the team's return, with its values from the target mixer."""

from typing import Any

import numpy as np
import torch

from zoo.learners.pooling.collector import Chunk, Collector
from zoo.learners.pooling.experience import Step
from zoo.models.hives.mixer import TeamMixer


class HivesCollector(Collector):
    def __init__(self, target_mixer: TeamMixer, *settings: Any) -> None:
        super().__init__(*settings)
        self.target_mixer = target_mixer

    def with_returns(self, episode: list[Chunk], discount: float, rng: np.random.Generator) -> list[Step]:
        taken, best = [], []
        for chunk in episode:
            frames = chunk.batch.frames
            taken.append(self.target_mixer(chunk.estimate.q(frames, chunk.batch.taken), frames))
            best.append(self.target_mixer(chunk.estimate.q(frames, chunk.best), frames))
        steps = super().with_returns(episode, discount, rng)
        return self.add_team_returns(steps, episode, discount, torch.cat(taken), torch.cat(best))
