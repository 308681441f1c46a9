"""Stage 1: independent double DQN on Triple-BERT's encoders and QK-attention."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Ints
from zoo.city import City
from zoo.datamodules.replay import Record
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.experience import Batch, Explorer, Step, join_matchings
from zoo.learners.pooling.learning import IndependentQ, split
from zoo.learners.pooling.policy import Noise
from zoo.models.triple_bert.actor import Actor
from zoo.models.triple_bert.policy import TripleBertPolicy
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.values import Estimate
from zoo.sim.pooling import PoolingScenario


class Following:
    """The steps after a batch's. They stay on the host, where the matching runs."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps


class IDDQN(IndependentQ):
    """A `trace` of None gives one-step targets, worked out at every update as published."""

    policy_class = TripleBertPolicy
    policy: TripleBertPolicy
    network: Actor
    target: Actor

    def __init__(self, city: City, scenario: PoolingScenario, trace: float | None, **settings: Any) -> None:
        super().__init__(city, scenario, trace=trace or 0.0, **settings)
        self.has_fresh_targets = trace is None
        if self.has_fresh_targets:
            self.spare_pairs = None
            if not self.policy.view.whole_fleet:
                raise ZooError("One-step targets (model.trace=null) need model.policy.view.whole_fleet=true.")

    def training_step(self, batch: tuple[Batch, Following], index: int) -> Tensor:  # type: ignore[override]
        now, following = batch
        if self.has_fresh_targets:
            now = now._replace(returns=self.one_step_targets(now, following))
        return super().training_step(now, index)

    @torch.no_grad()
    def one_step_targets(self, now: Batch, following: Following) -> Tensor:
        """`r + discount Q_target(s', a')`, where the online network's matching picks `a'`."""
        frames = Batch.of(following.steps).frames.to(self.device)
        best = self.matchings(self.network(frames), frames, following.steps)
        q = self.target(frames).q(frames, join_matchings(best, following.steps).to(self.device))
        return now.own_rewards + self.discount * q

    def matchings(
        self, estimate: Estimate, frames: Frames, steps: list[Step], noise: Noise | None = None
    ) -> list[Ints]:
        """Each step's [matches] positions of the pairs that the policy picks by this estimate."""
        merits = split(self.policy.merit_of(estimate.score, frames), [len(step.frame.reward) for step in steps])
        if noise is not None:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))
            merits = [self.policy.perturb(step.frame, x, noise, rng) for step, x in zip(steps, merits, strict=True)]
        return [self.policy.match(step.frame, merit) for step, merit in zip(steps, merits, strict=True)]

    def explorer(self, rng: np.random.Generator) -> Explorer:
        self.network.with_bert = self.target.with_bert = self.stage == 2
        return super().explorer(rng)

    def records(self, explorer: Explorer) -> list[Record]:
        return [step.record() for step in explorer.steps] if self.has_fresh_targets else super().records(explorer)

    def batch(self, steps: list[Record], following: list[Record]) -> tuple[Batch, Following]:
        return super().batch(steps, following), Following([Step.of(step) for step in following])

    def start_from(self, policy: LearnedPolicy) -> None:
        """A saved stage 1 has no BERT; ours then stays as it was made."""
        weights = policy.network.state_dict()
        if getattr(policy.network, "context", None) is None:
            weights = {
                name: x for name, x in self.network.state_dict().items() if name.startswith("context.")
            } | weights
        self.network.load_state_dict(weights)
        self.target.load_state_dict(weights)
