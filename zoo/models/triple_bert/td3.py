"""Both stages in turn. In stage 2 one agent dispatches the whole fleet, and learns by TD3 from the team's reward."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.city import City
from zoo.datamodules.replay import Record
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.experience import Batch, Explorer, Step
from zoo.learners.pooling.learning import Stretch, schedule
from zoo.learners.pooling.losses import td_loss
from zoo.models.triple_bert.critics import Judgement, TwinCritics
from zoo.models.triple_bert.iddqn import IDDQN, Following
from zoo.models.triple_bert.losses import credited_policy_loss, joint_policy_loss, mean_entropy, td3_target
from zoo.nets.pooling.values import Estimate
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.pooling import PoolingScenario


class TripleBert(IDDQN):
    """With a `trace`, stage 2 credits each pair with its share of the team's return; with None it is as published.

    Of a batch's steps, stage 1 uses the first `pretrain_batch` and the critics the first `critic_batch`; None is all.
    A vehicle pays `price_share` of an order's dual price. The policy gradient joins every `policy_delay`-th update.
    """

    logged = (*IDDQN.logged, "critic_loss", "team_q", "policy_loss")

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
        price_share: float | None,
        policy_delay: int,
        policy_weight: float,
        entropy_weight: float,
        **shared: Any,
    ) -> None:
        super().__init__(city, scenario, **pretrain, **shared)
        if self.has_fresh_targets == self.policy.may_decline:
            raise ZooError("Stage 2 needs a model.trace if and only if it may decline.")
        if min(policy_delay, *(size for size in (pretrain_batch, critic_batch, 1) if size is not None)) < 1:
            raise ZooError("model.policy_delay, model.pretrain_batch and model.critic_batch must be at least 1.")
        unread = price_share if self.has_fresh_targets else entropy_weight
        if unread:
            raise ZooError("model.price_share needs a model.trace, and model.entropy_weight needs model.trace=null.")
        self.price_share = price_share
        self.schedules[2] = schedule(learning_rate=learning_rate, noise=noise)
        self.pretrain_epochs, self.critic_batch, self.policy_delay = pretrain_epochs, critic_batch, policy_delay
        self.pretrain_batch, self.policy_weight, self.entropy_weight = pretrain_batch, policy_weight, entropy_weight
        embedding, pair_features = self.policy.settings["actor"]["width"], self.policy.view.widths.pair
        self.critics = TwinCritics(embedding, pair_features, credits_pairs=not self.has_fresh_targets, **critic)
        self.target_critics = self.slow_copy(self.critics)

    @property
    def stage(self) -> int:
        return 1 if self.current_epoch < self.pretrain_epochs else 2

    @property
    def is_candidate(self) -> bool:
        # The explorer switches the BERT on, so this holds from the first epoch of stage 2.
        return self.stage == 2 and self.network.with_bert

    def training_step(self, batch: tuple[Batch, Following], index: int) -> Tensor:  # type: ignore[override]
        if self.stage == 1:
            return super().training_step(batch, index)
        now, following = batch
        moves_policy = (index + 1) % self.policy_delay == 0
        if self.has_fresh_targets:
            return self._published_step(now, following, moves_policy)
        frames, judged = now.frames, now.taken[: len(now.judged.owner)]
        estimate = self.network(frames)
        judgement = self.critics(estimate, frames, judged, now.judged)
        pair_return = (now.returns - estimate.wait.detach())[frames.pair_vehicle[judged]]
        team_loss = td_loss(judgement.team, now.team_return[: now.judged.sets])
        critic_loss = team_loss + td_loss(judgement.credit, pair_return)
        own_loss = self.own_loss(estimate, now)
        self.record(critic_loss=critic_loss, team_q=judgement.team.mean())
        if not moves_policy:
            return own_loss + critic_loss
        # At the orders' prices, the matching gives each vehicle its most probable choice, declining among them.
        surplus = estimate.score - now.price[frames.pair_order]
        log_p = log_softmax_in_groups(surplus, frames.pair_vehicle, len(frames.vehicles), outside=0.0)
        policy_loss = credited_policy_loss(judgement.credit.mean(dim=0), estimate.score[judged], log_p[judged])
        self.record(policy_loss=policy_loss)
        return own_loss + critic_loss + self.policy_weight * policy_loss

    def _published_step(self, now: Batch, following: Following, moves_policy: bool) -> Tensor:
        frames, judged = now.frames, now.taken[: len(now.judged.owner)]
        with torch.no_grad():
            target = td3_target(now.team_rewards[: now.judged.sets], self._next_q(following), self.discount)
        with torch.set_grad_enabled(moves_policy):
            estimate = self.network(frames)
        q = self.critics(estimate, frames, judged, now.judged).team
        critic_loss = td_loss(q, target)
        self.record(critic_loss=critic_loss, team_q=q.mean())
        if not moves_policy:
            return critic_loss
        log_p = self.policy.merit_of(estimate.score, frames)
        policy_loss = joint_policy_loss(q[0], now.judged.sum(log_p[judged]))
        self.record(policy_loss=policy_loss)
        entropy = mean_entropy(log_p, frames.pair_vehicle, len(frames.vehicles))
        return critic_loss + self.policy_weight * policy_loss - self.entropy_weight * entropy

    def _next_q(self, following: Following) -> Tensor:
        """[2, frames] the target critics' values of the target actor's noisy matchings."""
        steps = following.steps[: self.critic_batch]
        frames = Batch.of(steps).frames.to(self.device)
        estimate = self.target(frames)
        matchings = self.matchings(estimate, frames, steps, self.noise)
        batch = Batch.of([step._replace(taken=own) for step, own in zip(steps, matchings, strict=True)])
        return self._judge(batch.to(self.device), estimate).team

    def _judge(self, batch: Batch, estimate: Estimate) -> Judgement:
        return self.target_critics(estimate, batch.frames, batch.taken, batch.judged)

    def explorer(self, rng: np.random.Generator) -> Explorer:
        explorer = super().explorer(rng)
        explorer.price_share = self.price_share if self.stage == 2 else None
        return explorer

    def with_returns(self, episode: list[Stretch]) -> list[Step]:
        steps = super().with_returns(episode)
        if self.stage == 1:
            return steps
        q = torch.cat([self._judge(batch, estimate).team.amin(dim=0) for _, batch, estimate in episode])
        # The critics value the exploring policy: the next action is the noisy one that was taken, as in TD3.
        return self.with_team_returns(steps, episode, q, q)

    def batch(self, steps: list[Record], following: list[Record]) -> tuple[Batch, Following]:
        if self.stage == 1:
            return super().batch(steps[: self.pretrain_batch], following[: self.pretrain_batch])
        now = Batch.of([Step.of(step) for step in steps], self.critic_batch)
        return now, Following([Step.of(step) for step in following])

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
