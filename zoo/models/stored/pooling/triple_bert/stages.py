"""When stage 1 gives way to stage 2, and what both versions of stage 2 need: twin critics and a delayed actor."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor

from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.learning import schedule
from zoo.models.triple_bert.critics import TwinCritics
from zoo.models.triple_bert.iddqn import IDDQN, Transitions
from zoo.sim.pooling import PoolingScenario


class TwoStages(IDDQN):
    """Stage 1 uses a batch's first `pretrain_batch` steps, and the critics its first `critic_batch`; None is all.

    The critics move the actor at every `policy_delay`-th update, with the weight `policy_weight`.
    """

    logged = (*IDDQN.logged, "critic_loss", "team_q", "policy_loss")
    credits_pairs: ClassVar[bool]

    def __init__(
        self,
        city: City,
        scenario: PoolingScenario,
        pretrain_epochs: int,
        pretrain: dict[str, Any],
        pretrain_batch: int | None,
        learning_rate: list[float],
        noise: list[float],
        critic: dict[str, int],
        critic_batch: int | None,
        policy_delay: int,
        policy_weight: float,
        **shared: Any,
    ) -> None:
        super().__init__(city, scenario, **pretrain, **shared)
        if any(count is not None and count < 1 for count in (policy_delay, pretrain_batch, critic_batch)):
            raise ZooError("model.policy_delay, model.pretrain_batch and model.critic_batch must be at least 1.")
        self.schedules[2] = schedule(learning_rate=learning_rate, noise=noise)
        self.pretrain_epochs, self.pretrain_batch = pretrain_epochs, pretrain_batch
        self.critic_batch, self.policy_delay, self.policy_weight = critic_batch, policy_delay, policy_weight
        embedding, features = self.policy.settings["actor"]["width"], self.policy.view.widths
        order_features = features.order if self.credits_pairs and hasattr(self.network, "order_value") else 0
        self.critics = TwinCritics(embedding, features.pair, self.credits_pairs, order_features, **critic)
        self.target_critics = self.target_copy(self.critics)

    @abstractmethod
    def stage_two_loss(self, batch: Transitions, moves_actor: bool) -> Tensor:
        """One update's loss. Its gradient is then clipped, Adam steps, and every target network moves by `tau`."""

    def training_step(self, batch: Transitions, index: int) -> Tensor:  # type: ignore[override]
        if self.stage == 1:
            return super().training_step(batch, index)
        return self.stage_two_loss(batch, moves_actor=(index + 1) % self.policy_delay == 0)

    @property
    def stage(self) -> int:
        return 1 if self.current_epoch < self.pretrain_epochs else 2

    @property
    def is_candidate(self) -> bool:
        # The collector switches the BERT on, so this holds from the first epoch of stage 2.
        return self.stage == 2 and self.network.with_bert

    def batch(self, steps: list[Record], following: list[Record]) -> Transitions:
        if self.stage == 1:
            return self.transitions(steps[: self.pretrain_batch], following[: self.pretrain_batch])
        return self.transitions(steps, following, self.critic_batch)

    def stage_epochs(self) -> range:
        epochs = super().stage_epochs()
        return epochs[: self.pretrain_epochs] if self.stage == 1 else epochs[self.pretrain_epochs :]

    def start_from(self, policy: LearnedPolicy) -> None:
        """A saved model takes the place of stage 1, which would otherwise train it without its BERT."""
        super().start_from(policy)
        self.pretrain_epochs = 0

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.pretrain_epochs)

    def set_extra_state(self, state: Tensor) -> None:
        self.pretrain_epochs = int(state)

    def on_fit_start(self) -> None:
        if not 0 <= self.pretrain_epochs < (self.trainer.max_epochs or 0):
            epochs = f"model.pretrain_epochs ({self.pretrain_epochs})"
            raise ZooError(
                f"{epochs} must be below trainer.max_epochs ({self.trainer.max_epochs}), or no stage 2 runs."
            )
