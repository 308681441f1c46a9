"""Both stages in turn. In stage 2 one agent dispatches the whole fleet, and learns by TD3 from the team's reward."""

from typing import Any

import torch
from torch import Tensor

from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.collector import Collector
from zoo.learners.pooling.learning import schedule
from zoo.learners.pooling.losses import td_loss
from zoo.models.triple_bert.collector import CreditedCollector
from zoo.models.triple_bert.critics import TwinCritics
from zoo.models.triple_bert.iddqn import IDDQN, Transitions
from zoo.models.triple_bert.losses import credited_policy_loss, joint_policy_loss, mean_entropy, td3_target
from zoo.nets.pooling.batch import collate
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
        if self.has_one_step_targets:
            if self.policy.may_decline or price_share:
                raise ZooError("model.policy.may_decline and model.price_share need a model.trace.")
        elif not self.policy.may_decline or entropy_weight:
            raise ZooError("model.policy.may_decline=false and model.entropy_weight need model.trace=null.")
        if any(count is not None and count < 1 for count in (policy_delay, pretrain_batch, critic_batch)):
            raise ZooError("model.policy_delay, model.pretrain_batch and model.critic_batch must be at least 1.")
        self.price_share = price_share
        self.schedules[2] = schedule(learning_rate=learning_rate, noise=noise)
        self.pretrain_epochs, self.critic_batch, self.policy_delay = pretrain_epochs, critic_batch, policy_delay
        self.pretrain_batch, self.policy_weight, self.entropy_weight = pretrain_batch, policy_weight, entropy_weight
        embedding, pair_features = self.policy.settings["actor"]["width"], self.policy.view.widths.pair
        self.critics = TwinCritics(embedding, pair_features, credits_pairs=not self.has_one_step_targets, **critic)
        self.target_critics = self.target_copy(self.critics)

    @property
    def stage(self) -> int:
        return 1 if self.current_epoch < self.pretrain_epochs else 2

    @property
    def is_candidate(self) -> bool:
        # The collector switches the BERT on, so this holds from the first epoch of stage 2.
        return self.stage == 2 and self.network.with_bert

    def training_step(self, batch: Transitions, index: int) -> Tensor:  # type: ignore[override]
        if self.stage == 1:
            return super().training_step(batch, index)
        update = self.published_update if self.has_one_step_targets else self.credited_update
        return update(batch, moves_policy=(index + 1) % self.policy_delay == 0)

    def credited_update(self, batch: Transitions, moves_policy: bool) -> Tensor:
        """The loss of our stage 2. Its targets were worked out when the episode entered replay."""
        now = batch.now if moves_policy else batch.now.taken_pairs_only()  # only the softmax reads the others
        frames, taken, sets = now.frames, now.critic_taken, now.critic_sets

        # Each vehicle's Q goes on learning, as in stage 1.
        estimate = self.network(frames)
        own_loss = self.own_loss(estimate, now)

        # The critics learn the team's return, and what each pair earned beyond its vehicle's waiting.
        values = self.critics(estimate, frames, taken, sets)
        pair_return = (now.returns - estimate.wait.detach())[frames.pair_vehicle[taken]]
        critic_loss = td_loss(values.team, now.team_return[: sets.sets]) + td_loss(values.credit, pair_return)
        self.record(critic_loss=critic_loss, team_q=values.team.mean())
        if not moves_policy:
            return own_loss + critic_loss

        # The actor moves toward the pairs that the critics credit with more than its own score.
        # At the orders' prices, the matching gives each vehicle its most probable choice, declining among them.
        surplus = estimate.score - now.price[frames.pair_order]
        log_p = log_softmax_in_groups(surplus, frames.pair_vehicle, len(frames.vehicles), outside=0.0)
        credit = values.credit.mean(dim=0)
        policy_loss = credited_policy_loss(credit, estimate.score[taken], log_p.index_select(0, taken))
        self.record(policy_loss=policy_loss)
        return own_loss + critic_loss + self.policy_weight * policy_loss

    def published_update(self, batch: Transitions, moves_policy: bool) -> Tensor:
        """The loss of the paper's stage 2."""
        now, next_steps = batch.now, batch.next_steps[: self.critic_batch]
        frames, taken, sets = now.frames, now.critic_taken, now.critic_sets

        # The target actor matches the next step with noise, and the lower target critic values that matching.
        with torch.no_grad():
            next_frames = collate([step.frame for step in next_steps], self.device)
            next_estimate = self.target(next_frames)
            next_taken, next_sets = self.matchings(next_estimate, next_frames, next_steps, self.noise)
            next_q = self.target_critics(next_estimate, next_frames, next_taken, next_sets).team
            target = td3_target(now.team_rewards[: sets.sets], next_q, self.discount)

        # Both critics learn that target.
        with torch.set_grad_enabled(moves_policy):
            estimate = self.network(frames)
        q = self.critics(estimate, frames, taken, sets).team
        critic_loss = td_loss(q, target)
        self.record(critic_loss=critic_loss, team_q=q.mean())
        if not moves_policy:
            return critic_loss

        # The actor makes the replayed matching likelier, in proportion to the first critic's value of it.
        log_p = self.policy.merit_of(estimate.score, frames)
        policy_loss = joint_policy_loss(q[0], sets.sum(log_p[taken]))
        entropy = mean_entropy(log_p, frames.pair_vehicle, len(frames.vehicles))
        self.record(policy_loss=policy_loss)
        return critic_loss + self.policy_weight * policy_loss - self.entropy_weight * entropy

    def collector(self) -> Collector:
        collector = super().collector()
        if self.stage == 1 or self.has_one_step_targets:
            return collector
        shared = (self.policy, self.target, self.discount, self.trace, self.spare_pairs)
        return CreditedCollector(self.target_critics, *shared, self.price_share, self.marginal)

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
