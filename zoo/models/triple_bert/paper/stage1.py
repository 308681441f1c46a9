"""Stage 1 as the authors' code does it: SARSA from one match of a vehicle to its next, with no value for waiting.

The paper calls it independent double DQN, but the code's next action is the one that was taken. The one option that
the authors lack is a network with a value for waiting: each minute of waiting is then a transition too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats
from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.errors import ZooError
from zoo.features.pooling import Frame
from zoo.learners.pooling.learning import IndependentQ
from zoo.learners.pooling.losses import td_loss
from zoo.models.triple_bert.paper.decisions import Decisions
from zoo.models.triple_bert.policy import TripleBertPolicy
from zoo.nets.pooling.batch import Frames, join_features
from zoo.sim.pooling import Assignment, PoolingObservation, PoolingScenario
from zoo.sim.protocol import Outcome, Policy, Simulator
from zoo.sim.rollout import rollout

HUGE_Q = 1e8


def explored(q: Floats, epsilon: float, rng: np.random.Generator) -> Floats:
    """Each of [pairs] `q` is made huge with probability `epsilon`. The huge ones differ a little, to break ties."""
    draw = rng.random(len(q))
    return np.where(draw < epsilon, HUGE_Q + draw, q)


class EpsilonGreedy(Policy[PoolingObservation, Assignment]):
    """Plays one episode, and keeps each step's matches. A pair that scores 0 or less is declined."""

    task = "pooling"

    def __init__(self, policy: TripleBertPolicy, epsilon: float) -> None:
        self.policy, self.epsilon = policy, epsilon
        self.steps: list[Frame] = []

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        (pairs,), (frame,) = self.policy.view.show([observation])
        taken = pairs.match(explored(self.policy.merit(frame), self.epsilon, rng))
        self.steps.append(frame.keep_pairs(taken))
        return Assignment(pairs.vehicle[taken], pairs.order[taken])


class DecisionCollector(nn.Module):
    """Gives replay one record for each episode: its `Decisions`."""

    def __init__(self, policy: TripleBertPolicy) -> None:
        super().__init__()
        self.policy, self.network = policy, policy.network

    def forward(
        self, simulators: Sequence[Simulator], rngs: Sequence[np.random.Generator], noise: Sequence[float]
    ) -> list[tuple[list[Record], Outcome]]:
        episodes = []
        for simulator, rng in zip(simulators, rngs, strict=True):
            player = EpsilonGreedy(self.policy, epsilon=noise[0])
            outcome = rollout(simulator, player, rng)
            decisions = Decisions.of_episode(player.steps, keeps_waiting=self.network.wait is not None)
            episodes.append(([decisions._asdict()], outcome))
        return episodes


class DecisionBatch(NamedTuple):
    now: Frames  # a vehicle for each transition
    following: Frames  # the same vehicles at their next decisions
    reward: Tensor  # [transitions]
    minutes: Tensor  # [transitions] between the two; 0 where the episode ended first

    @classmethod
    def of(cls, record: Record, next_record: Record, device: torch.device) -> "DecisionBatch":
        now, following = Decisions(**record), Decisions(**next_record)
        reward, minutes = (join_features([x], device) for x in (now.reward, following.minute - now.minute))
        return cls(now.frames(device), following.frames(device), reward, minutes)


def q_taken(network: nn.Module, frames: Frames) -> Tensor:
    """[transitions] the Q of what each vehicle did."""
    return network(frames).q(frames, chosen=frames.pair_order)  # there is one pair for each order, in turn


def sarsa_target(reward: Tensor, minutes: Tensor, next_q: Tensor, discount: float) -> Tensor:
    """`r + discount^minutes Q'`, or `r` alone for a vehicle's last decision. All are [transitions]."""
    return reward + (minutes > 0) * discount**minutes * next_q


def sarsa_loss(method: IndependentQ, batch: DecisionBatch, reward_scale: float) -> Tensor:
    """`L_Q`. The method then clips the gradient, takes Adam's step, and moves its target network by `tau`."""
    with torch.no_grad():
        next_q = q_taken(method.target, batch.following)
        target = sarsa_target(reward_scale * batch.reward, batch.minutes, next_q, method.discount)
    q = q_taken(method.network, batch.now)
    loss = td_loss(q, target)
    method.record(td_loss=loss, q=q.sum() / max(len(q), 1))
    return loss


def check_qk_alone(policy: TripleBertPolicy) -> None:
    if policy.network.pair is not None:
        raise ZooError("This stage 1 keeps no features of pairs: leave model.policy.actor.pair_width at 0.")


class PaperIDDQN(IndependentQ):
    """Stage 1 alone. `noise` gives the first and the last epsilon, and rewards are multiplied by `reward_scale`."""

    policy_class = TripleBertPolicy
    policy: TripleBertPolicy

    def __init__(self, city: City, scenario: PoolingScenario, reward_scale: float, **settings: Any) -> None:
        super().__init__(city, scenario, trace=0.0, vehicle_noise=0.0, **settings)
        check_qk_alone(self.policy)
        if self.policy.network.context is not None:
            raise ZooError("Stage 1 has no BERT: leave model.policy.actor.bert at null.")
        self.reward_scale = reward_scale

    def collector(self) -> Any:
        return DecisionCollector(self.policy)

    def batch(self, steps: list[Record], following: list[Record]) -> DecisionBatch:
        return DecisionBatch.of(steps[0], following[0], self.device)

    def training_step(self, batch: DecisionBatch, index: int) -> Tensor:  # type: ignore[override]
        return sarsa_loss(self, batch, self.reward_scale)
