"""Our stage 2: one agent dispatches the whole fleet, and twin critics tell it what each pair adds to a matching."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from zoo.city import City
from zoo.errors import ZooError
from zoo.learners.pooling.collector import Collector
from zoo.learners.pooling.explorer import Keeping
from zoo.learners.pooling.losses import td_loss
from zoo.models.triple_bert.collector import CreditedCollector
from zoo.models.triple_bert.iddqn import Transitions
from zoo.models.triple_bert.losses import credited_policy_loss
from zoo.models.triple_bert.stages import TwoStages
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.pooling import PoolingScenario

RIVALS_PER_MATCH = 2  # kept in replay, for the policy gradient's softmax


class TripleBert(TwoStages):
    """With a `policy_weight` of 0 nothing of the critics would reach the actor, so they are not run.

    Vehicles pay dual prices in stage 2, and with `pretrain_prices` in stage 1 too.
    """

    credits_pairs = True

    def __init__(self, city: City, scenario: PoolingScenario, pretrain_prices: bool = False, **settings: Any) -> None:
        super().__init__(city, scenario, **settings)
        self.pretrain_prices = pretrain_prices
        if self.has_one_step_targets or not self.policy.may_decline:
            raise ZooError("model.trace=null and model.policy.may_decline=false are for model=triple_bert_paper.")

    def stage_two_loss(self, batch: Transitions, moves_actor: bool) -> Tensor:
        """Its targets were worked out when the episode entered replay."""
        now = batch.now if moves_actor else batch.now.taken_pairs_only()  # only the softmax reads the others
        frames, (taken, sets, order_sets) = now.frames, now.critic_inputs

        # Each vehicle's Q goes on learning, as in stage 1.
        estimate = self.network(frames)
        own_loss = self.own_loss(estimate, now)
        if not self.policy_weight:
            return own_loss

        # The critics learn the team's return and its parts: what each pair earned its vehicle, and what the fleet
        # paid at the next step for each order that it left.
        values = self.critics(estimate, frames, taken, sets, order_sets)
        orders = values.order_value.shape[1]
        critic_loss = (
            td_loss(values.team, now.team_return[: sets.sets])
            + td_loss(values.gain, (now.returns - estimate.wait.detach())[frames.pair_vehicle[taken]])
            + td_loss(values.order_value, now.order_returns[:orders])
        )
        self.record(critic_loss=critic_loss, team_q=values.team.mean())
        if not moves_actor:
            return own_loss + critic_loss

        # A pair's credit is its own term in the matching's Q. The actor makes a pair likelier if that is above its
        # own merit for it. At the orders' prices, the matching gives each vehicle its most probable choice.
        surplus = estimate.score - now.price[frames.pair_order]
        log_p = log_softmax_in_groups(surplus, frames.pair_vehicle, len(frames.vehicles), outside=0.0)
        policy_loss = credited_policy_loss(values.credit.mean(dim=0), estimate.merit(frames)[taken], log_p[taken])

        # An order's part in that credit is the same whichever vehicle takes it, so the actor learns it outright.
        if estimate.order_value is not None:
            policy_loss = policy_loss + td_loss(estimate.order_value[:orders], values.order_value.detach().amin(dim=0))
        self.record(policy_loss=policy_loss)
        return own_loss + critic_loss + self.policy_weight * policy_loss

    @property
    def keeping(self) -> Keeping:
        keeping = super().keeping
        if self.stage == 1:
            return keeping if self.pretrain_prices else replace(keeping, price_share=None)
        return replace(keeping, rivals=RIVALS_PER_MATCH) if self.policy_weight else keeping

    def collector(self) -> Collector:
        collector = super().collector()
        if self.stage == 1 or not self.policy_weight:
            return collector
        return CreditedCollector(self.target_critics, self.policy, self.target, self.discount, self.trace, self.keeping)
