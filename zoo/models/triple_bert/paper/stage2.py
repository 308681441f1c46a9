"""Stage 2 as published: TD3 on the team's reward, with one-step targets and a gradient that has no baseline."""

from typing import Any

import torch
from torch import Tensor

from zoo.city import City
from zoo.errors import ZooError
from zoo.learners.pooling.losses import td_loss
from zoo.models.triple_bert.iddqn import Transitions
from zoo.models.triple_bert.losses import joint_policy_loss, mean_entropy, td3_target
from zoo.models.triple_bert.stages import TwoStages
from zoo.nets.pooling.batch import collate
from zoo.sim.pooling import PoolingScenario


class PublishedTD3(TwoStages):
    credits_pairs = False

    def __init__(self, city: City, scenario: PoolingScenario, entropy_weight: float, **settings: Any) -> None:
        super().__init__(city, scenario, **settings)
        if not self.has_one_step_targets or self.policy.may_decline:
            raise ZooError("The published stage 2 needs model.trace=null and model.policy.may_decline=false.")
        self.entropy_weight = entropy_weight

    def stage_two_loss(self, batch: Transitions, moves_actor: bool) -> Tensor:
        now, next_steps = batch.now, batch.next_steps[: self.critic_batch]
        frames, (taken, sets, _) = now.frames, now.critic_inputs

        # The target actor matches the next step with noise, and the lower target critic values that matching.
        with torch.no_grad():
            next_frames = collate([step.frame for step in next_steps], self.device)
            next_estimate = self.target(next_frames)
            next_taken, next_sets = self.matchings(next_estimate, next_frames, next_steps, self.noise)
            next_q = self.target_critics(next_estimate, next_frames, next_taken, next_sets).team
            target = td3_target(now.team_rewards[: sets.sets], next_q, self.discount)

        # Both critics learn that target.
        with torch.set_grad_enabled(moves_actor):
            estimate = self.network(frames)
        q = self.critics(estimate, frames, taken, sets).team
        critic_loss = td_loss(q, target)
        self.record(critic_loss=critic_loss, team_q=q.mean())
        if not moves_actor:
            return critic_loss

        # The actor makes the replayed matching likelier, in proportion to the first critic's value of it.
        log_p = self.policy.merit_of(estimate.score, frames)
        policy_loss = joint_policy_loss(q[0], sets.sum(log_p[taken]))
        entropy = mean_entropy(log_p, frames.pair_vehicle, len(frames.vehicles))
        self.record(policy_loss=policy_loss)
        return critic_loss + self.policy_weight * policy_loss - self.entropy_weight * entropy
