"""The authors' stage 1, and then the published stage 2."""

from typing import Any

from torch import Tensor

from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.models.triple_bert.paper.stage1 import DecisionBatch, DecisionCollector, check_qk_alone, sarsa_loss
from zoo.models.triple_bert.paper.stage2 import PublishedTD3
from zoo.sim.pooling import PoolingScenario


class PaperTripleBert(PublishedTD3):
    """Stage 1 multiplies rewards by `reward_scale`, and reads its `noise` as epsilon."""

    def __init__(self, city: City, scenario: PoolingScenario, reward_scale: float, **settings: Any) -> None:
        super().__init__(city, scenario, pretrain_batch=None, **settings)
        check_qk_alone(self.policy)
        self.reward_scale = reward_scale

    def collector(self) -> Any:
        second_stages = super().collector()  # which also switches the BERT off or on
        # In stage 1 an unmatched vehicle scores 0, so a pair whose Q is lower is declined.
        self.policy.may_decline = self.stage == 1 or self.policy.settings["may_decline"]
        return DecisionCollector(self.policy) if self.stage == 1 else second_stages

    def batch(self, steps: list[Record], following: list[Record]) -> Any:
        if self.stage == 1:
            return DecisionBatch.of(steps[0], following[0], self.device)
        return super().batch(steps, following)

    def training_step(self, batch: Any, index: int) -> Tensor:
        if self.stage == 1:
            return sarsa_loss(self, batch, self.reward_scale)
        return super().training_step(batch, index)
