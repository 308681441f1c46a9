"""How each stage explores, and what replay keeps of its episodes."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import nn

from zoo.arrays import Floats
from zoo.datamodules.episodes import Record
from zoo.learners.pooling.experience import Step
from zoo.models.triple_bert.paper.decisions import Decisions
from zoo.models.triple_bert.paper.policy import PaperPolicy
from zoo.sim.pooling import Assignment, PoolingObservation
from zoo.sim.protocol import Outcome, Policy, Simulator
from zoo.sim.rollout import rollout

HUGE_Q = 1e8
LEAST_PROBABILITY = 1e-12
UNUSED = np.zeros(0, np.float32)  # for a step's prices and returns

Perturb = Callable[[Floats, float, np.random.Generator], Floats]


def epsilon_greedy(q: Floats, epsilon: float, rng: np.random.Generator) -> Floats:
    """Each of [pairs] `q` is made huge with probability `epsilon`. The huge ones differ a little, to break ties."""
    draw = rng.random(len(q))
    return np.where(draw < epsilon, HUGE_Q + draw, q)


def noisy_log_p(log_p: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """[pairs] with Gaussian noise on the probabilities."""
    return np.log(np.maximum(np.exp(log_p) + noise * rng.standard_normal(len(log_p), np.float32), LEAST_PROBABILITY))


class Explorer(Policy[PoolingObservation, Assignment]):
    """Plays one episode, and keeps its steps."""

    task = "pooling"
    decides_alone = True  # it learns only from the matches that it chose

    def __init__(self, policy: PaperPolicy, perturb: Perturb, noise: float) -> None:
        self.policy, self.perturb, self.noise = policy, perturb, noise
        self.steps: list[Step] = []

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        (pairs,), (frame,) = self.policy.view.show([observation])
        merit = self.perturb(self.policy.appraise([frame])[0][0], self.noise, rng)
        taken = pairs.match(merit) if self.policy.may_decline else self.policy.match(frame, merit)
        self.steps.append(Step(frame, taken, UNUSED, UNUSED, UNUSED, UNUSED))
        return Assignment(pairs.vehicle[taken], pairs.order[taken])


class Collector(nn.Module):
    """Gives replay a record for each step, or in stage 1 a single one for each episode: its `Decisions`."""

    def __init__(self, policy: PaperPolicy, perturb: Perturb, whole_steps: bool) -> None:
        super().__init__()
        self.policy, self.perturb, self.whole_steps = policy, perturb, whole_steps
        self.network = policy.network  # so that a worker's copy is sent its weights

    def forward(
        self, simulators: Sequence[Simulator], rngs: Sequence[np.random.Generator], noise: Sequence[float]
    ) -> list[tuple[list[Record], Outcome]]:
        episodes = []
        for simulator, rng in zip(simulators, rngs, strict=True):
            explorer = Explorer(self.policy, self.perturb, noise[0])
            outcome = rollout(simulator, explorer, rng)
            episodes.append((self.records(explorer.steps), outcome))
        return episodes

    def records(self, steps: list[Step]) -> list[Record]:
        if self.whole_steps:
            return [step.record() for step in steps]
        matched = [step.frame.keep_pairs(step.taken) for step in steps]
        return [Decisions.of_episode(matched, keeps_waiting=self.network.wait is not None)._asdict()]
