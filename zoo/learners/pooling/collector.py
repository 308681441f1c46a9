"""From simulators to steps that are ready for replay: play with noise, then work out the targets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats
from zoo.datamodules.episodes import Record
from zoo.learners.pooling.experience import Batch, Step, join_matchings
from zoo.learners.pooling.explorer import Explorer, Keeping
from zoo.learners.pooling.losses import lambda_returns, order_returns, team_lambda_returns
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.learners.pooling.sampling import sampled
from zoo.nets.devices import send, split
from zoo.nets.pooling.values import Estimate
from zoo.sim.protocol import Outcome
from zoo.sim.rollout import rollouts

CHUNK_STEPS = 10


class Chunk(NamedTuple):
    """Consecutive steps of an episode, few enough for one batch."""

    steps: list[Step]
    batch: Batch
    best: Tensor  # [matches] the pairs that the policy would have chosen without noise
    estimate: Estimate  # by the target network


class Collector(nn.Module):
    """Shares its networks with the method, and needs nothing else of it, so that a copy can run in another process.

    With a `trace` of None the steps get no returns.
    """

    def __init__(
        self, policy: ScoringPolicy, target: nn.Module, discount: float, trace: float | None, keeping: Keeping
    ) -> None:
        super().__init__()
        self.policy, self.network, self.target = policy, policy.network, target
        self.discount, self.trace, self.keeping = discount, trace, keeping

    def forward(
        self, simulators: Sequence[Any], rngs: Sequence[np.random.Generator], noise: Sequence[float]
    ) -> list[tuple[list[Record], Outcome]]:
        """Each episode's steps and its outcome. The episodes are played in step."""
        explorer = Explorer(self.policy, Noise(*noise), self.keeping)
        episodes = []
        for simulator, rng, outcome in zip(simulators, rngs, rollouts(simulators, explorer, rngs), strict=True):
            discount = self.discount ** (1 / self.policy.view.foresight(simulator.scenario))
            episodes.append((self.records(explorer.steps[rng], discount, rng), outcome))
        return episodes

    @torch.inference_mode()
    def records(self, steps: list[Step], discount: float, rng: np.random.Generator) -> list[Record]:
        if self.trace is not None:
            steps = self.with_returns(self.chunks(steps), discount, rng)
        return [step.record() for step in steps]

    def chunks(self, steps: list[Step]) -> list[Chunk]:
        episode = []
        for start in range(0, len(steps), CHUNK_STEPS):
            batch = Batch.of(own := steps[start : start + CHUNK_STEPS], self.policy.device)
            (best,) = send(self.policy.device, join_matchings([step.best for step in own], own))
            episode.append(Chunk(own, batch, best, self.target(batch.frames)))
        return episode

    def with_returns(self, episode: list[Chunk], discount: float, rng: np.random.Generator) -> list[Step]:
        """The online network chose each step's best matching, and the target network values it: double DQN."""
        assert self.trace is not None
        steps, reward, q, value = [], [], [], []
        for own_steps, batch, best, estimate in episode:
            frames, sizes = batch.frames, [len(step.frame.vehicles) for step in own_steps]
            after_prices = estimate._replace(score=estimate.score - batch.price[frames.pair_order])
            steps += own_steps
            reward += split(batch.own_rewards, sizes)
            q += split(estimate.q(frames, batch.taken), sizes)
            value += split(after_prices.q(frames, best), sizes)
        agents = [step.frame.fleet_row for step in steps]
        returns = lambda_returns(agents, reward, q, value, discount, self.trace, _minutes(steps), self._usual(steps))
        steps = [step._replace(returns=own) for step, own in zip(steps, returns, strict=True)]
        steps = [_with_order_returns(step, following, discount) for step, following in pairwise(steps)] + steps[-1:]
        return steps if self.keeping.sample is None else [sampled(step, self.keeping.sample, rng) for step in steps]

    def add_team_returns(
        self, steps: list[Step], episode: list[Chunk], discount: float, q: Tensor, value: Tensor
    ) -> list[Step]:
        """`q` and `value` are [steps] the team's values of the matchings that were taken, and of the best ones."""
        assert self.trace is not None
        reward = torch.cat([chunk.batch.team_rewards for chunk in episode]).cpu().numpy()
        reward = reward - self._usual([step for chunk in episode for step in chunk.steps])
        returns = team_lambda_returns(
            reward, q.cpu().numpy(), value.cpu().numpy(), discount, self.trace, _minutes(steps)
        )
        return [step._replace(team_return=own) for step, own in zip(steps, returns, strict=True)]

    def _usual(self, steps: list[Step]) -> Floats:
        """[steps] what the average vehicle adds at each, for `marginal` returns; else zeros.

        Taking it off every vehicle's reward changes no choice. The values then stay near 0, whatever the hour, and
        can be learned with almost no discount.
        """
        usual = np.zeros(len(steps), np.float32)
        if self.keeping.marginal:
            for t, step in enumerate(steps):
                frame, price = step.frame, step.price[step.frame.pair_order[step.best]]
                usual[t] = (frame.reward[step.best] - price).sum() / frame.fleet_size[0]
        return usual


def _with_order_returns(step: Step, following: Step, discount: float) -> Step:
    if step.order_keys is None or following.order_keys is None:
        return step
    returns = order_returns(step.order_keys, following.order_keys, following.price)
    returns[step.frame.pair_order[step.taken]] = np.nan
    return step._replace(order_returns=discount ** (following.minute - step.minute) * returns)


def _minutes(steps: list[Step]) -> list[float]:
    """No time passes between the rounds of one minute."""
    return [step.minute for step in steps]
