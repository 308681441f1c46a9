"""Unfinished runs of the published Triple-BERT that today's settings cannot describe."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Floats
from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.learners.pooling.losses import td_loss
from zoo.models.stored.triple_bert_paper_policy import EarlierPaperPolicy
from zoo.models.triple_bert.paper.exploring import Collector
from zoo.models.triple_bert.paper.module import PaperTripleBert, StepBatch
from zoo.nets.pooling.batch import collate
from zoo.nets.pooling.heads import Readout
from zoo.sim.pooling import PoolingScenario


class WithEarlierPolicy(PaperTripleBert):
    """For a run that was given a shortlist, or was made to serve orders that it now could decline."""

    policy_class = EarlierPaperPolicy

    def __init__(self, city: City, scenario: PoolingScenario, policy: Mapping[str, Any], **settings: Any) -> None:
        """Its annotation spares `policy` the check against today's settings."""
        super().__init__(city, scenario, policy=policy, **settings)


class DoubleDQNFirst(WithEarlierPolicy):
    """Release 0.1's stage 1: double DQN on the first `pretrain_batch` steps of a batch, with Gaussian noise on Q."""

    def __init__(self, city: City, scenario: PoolingScenario, pretrain_batch: int | None, **settings: Any) -> None:
        super().__init__(city, scenario, reward_scale=1.0, **settings)
        self.pretrain_batch = pretrain_batch
        for twin in (*self.critics.twins, *self.target_critics.twins):
            twin.pair = Readout(twin.token.out_features, 1.0)  # stored, and never read

    def stage_one_loss(self, batch: Any) -> Tensor:
        now, _, next_steps = batch
        with torch.no_grad():
            frames = collate([step.frame for step in next_steps], self.device)
            best, _ = self.matching(self.network(frames).score, next_steps, _noisy_q, noise=0.0)
            target = now.own_rewards + self.config.discount * self.target(frames).q(frames, best)
        q = self.network(now.frames).q(now.frames, now.taken)
        loss = td_loss(q, target)
        self.record(td_loss=loss, q=q.mean())
        return loss

    def collector(self) -> Collector:
        return Collector(self.policy, _noisy_q, whole_steps=True) if self.stage == 1 else super().collector()

    def prepare_epoch(self) -> None:
        self.network.with_bert = self.stage == 2  # both stages see the whole fleet, and decline nothing
        self.target.with_bert = self.network.with_bert

    def batch(self, steps: list[Record], following: list[Record]) -> StepBatch:
        count = self.pretrain_batch if self.stage == 1 else None
        return StepBatch.of(steps[:count], following[:count], self.device)


def _noisy_q(policy: Any, frame: Any, q: Floats, noise: float, rng: np.random.Generator) -> Floats:
    return q + noise * rng.standard_normal(len(q), np.float32)
