"""Stage 1: independent double DQN on Triple-BERT's encoders and QK-attention."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.learners.pooling.collector import Collector
from zoo.learners.pooling.experience import Batch, Step, join_matchings
from zoo.learners.pooling.explorer import Keeping
from zoo.learners.pooling.learning import IndependentQ
from zoo.learners.pooling.policy import Noise
from zoo.models.triple_bert.actor import Actor
from zoo.models.triple_bert.policy import TripleBertPolicy
from zoo.nets.devices import send, split
from zoo.nets.pooling.batch import Frames, collate
from zoo.nets.pooling.values import Estimate
from zoo.nets.segments import Segments
from zoo.sim.pooling import PoolingScenario


class Transitions(NamedTuple):
    now: Batch
    next_steps: list[Step]  # for one-step targets alone; not yet a batch, since each is matched on the host


class IDDQN(IndependentQ):
    """A `trace` of None gives one-step targets, worked out at every update as published."""

    policy_class = TripleBertPolicy
    policy: TripleBertPolicy
    network: Actor
    target: Actor

    def __init__(self, city: City, scenario: PoolingScenario, trace: float | None, **settings: Any) -> None:
        super().__init__(city, scenario, trace=trace or 0.0, **settings)
        self.has_one_step_targets = trace is None
        if self.has_one_step_targets and not self.policy.view.whole_fleet:
            raise ZooError("One-step targets (model.trace=null) need model.policy.view.whole_fleet=true.")
        if self.has_one_step_targets and (self.price_share or self.marginal):
            raise ZooError("One-step targets (model.trace=null) need model.price_share=0 and model.marginal=false.")

    def training_step(self, batch: Transitions, index: int) -> Tensor:  # type: ignore[override]
        now = batch.now
        if self.has_one_step_targets:
            now = now._replace(returns=self.one_step_targets(now, batch.next_steps))
        return self.own_loss(self.network(now.frames), now)

    @torch.no_grad()
    def one_step_targets(self, now: Batch, next_steps: list[Step]) -> Tensor:
        """`r + discount Q_target(s', a')`, where the online network's matching picks `a'`."""
        frames = collate([step.frame for step in next_steps], self.device)
        best, _ = self.matchings(self.network(frames), frames, next_steps)
        return now.own_rewards + self.discount * self.target(frames).q(frames, best)

    def matchings(
        self, estimate: Estimate, frames: Frames, steps: list[Step], noise: Noise | None = None
    ) -> tuple[Tensor, Segments]:
        """[matches] positions of the pairs that the policy picks by this estimate, and the step of each."""
        merits = split(self.policy.merit_of(estimate.score, frames), [len(step.frame.reward) for step in steps])
        if noise is not None:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))
            merits = [self.policy.perturb(step.frame, x, noise, rng) for step, x in zip(steps, merits, strict=True)]
        matchings = [self.policy.match(step.frame, merit) for step, merit in zip(steps, merits, strict=True)]
        sizes = np.array([len(matching) for matching in matchings])
        chosen, layout = send(self.device, join_matchings(matchings, steps), Segments.layout(sizes))
        return chosen, Segments.of(sizes, layout)

    def collector(self) -> Collector:
        # Replay asks for a collector whenever a stage begins or resumes.
        self.network.with_bert = self.target.with_bert = self.stage == 2
        if self.has_one_step_targets:
            return Collector(self.policy, self.target, self.discount, None, Keeping(spare_pairs=None))
        return super().collector()

    def batch(self, steps: list[Record], following: list[Record]) -> Transitions:
        return self.transitions(steps, following)

    def transitions(self, steps: list[Record], following: list[Record], critic_steps: int | None = None) -> Transitions:
        now = Batch.of([Step.of(step) for step in steps], self.device, critic_steps)
        return Transitions(now, [Step.of(step) for step in following] if self.has_one_step_targets else [])

    def start_from(self, policy: LearnedPolicy) -> None:
        """A saved stage 1 has no BERT; ours then stays as it was made."""
        weights = policy.network.state_dict()
        if getattr(policy.network, "context", None) is None:
            own_bert = {name: x for name, x in self.network.state_dict().items() if name.startswith("context.")}
            weights = own_bert | weights
        self.network.load_state_dict(weights)
        self.target.load_state_dict(weights)
