"""Triple-BERT as a dispatcher: score the candidate pairs, then match."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.models.policy import LearnedPolicy
from zoo.models.triple_bert.actor import Actor
from zoo.nets.pooling.batch import Frames, collate
from zoo.nets.pooling.features import Frame, View
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.matching import match
from zoo.sim.pooling import Assignment, PoolingObservation, PoolingScenario

LEAST_PROBABILITY = 1e-12


class Noise(NamedTuple):
    """Standard deviations."""

    pair: float
    vehicle: float  # one draw for all of a vehicle's pairs


class TripleBertPolicy(LearnedPolicy):
    """`view` and `actor` hold the arguments of `View` and `Actor`. Without a BERT this is the `iddqn` policy.

    With `may_decline`, the matching maximises the summed scores. That is the most probable action under a softmax
    per vehicle over its orders and declining. Without, it serves as many orders as it can, as published.
    """

    task = "pooling"
    kind = "triple_bert"
    network: Actor

    def __init__(
        self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any], may_decline: bool
    ) -> None:
        self.city, self.scenario = city, scenario
        self.settings = {"view": view, "actor": actor, "may_decline": may_decline}
        self.view, self.may_decline = View(**view), may_decline
        self.network = Actor(self.view, **actor)
        self.with_bert = self.network.context is not None  # training switches it off during stage 1

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        pairs = self.view.candidates(observation)
        if not len(pairs):
            return pairs.assign(np.zeros(0))
        frame = self.view.frame(observation, pairs)
        merit = self.merit(frame)
        chosen = self.match(frame, merit)
        return Assignment(pairs.vehicle[chosen], pairs.order[chosen], merit[chosen])

    @torch.inference_mode()
    def merit(self, frame: Frame) -> Floats:
        """[pairs] what the matching maximises."""
        frames = collate([frame]).to(self.network.device)
        return self.merit_of(self.network(frames, self.with_bert).score, frames).cpu().numpy()

    def merit_of(self, score: Tensor, frames: Frames) -> Tensor:
        if self.may_decline or not self.with_bert:
            return score
        return log_softmax_in_groups(score, frames.pair_vehicle, len(frames.vehicles))

    def perturb(self, frame: Frame, merit: Floats, noise: Noise, rng: np.random.Generator) -> Floats:
        """Gaussian noise on the scores or, where merits are log-probabilities, on the probabilities."""
        jolt = noise.pair * rng.standard_normal(len(merit), dtype=np.float32)
        # Noise on single pairs would hardly ever make a vehicle with many good orders try waiting.
        jolt += noise.vehicle * rng.standard_normal(len(frame.vehicles), dtype=np.float32)[frame.pair_vehicle]
        if self.may_decline or not self.with_bert:
            return merit + jolt
        return np.log(np.maximum(np.exp(merit) + jolt, LEAST_PROBABILITY))

    def match(self, frame: Frame, merit: Floats) -> Ints:
        """[matches] positions of the chosen pairs."""
        if not self.may_decline and len(merit):
            # A bonus so large that no choice of better pairs outweighs one more pair.
            merit = merit.astype(np.float64) - merit.min() + 1 + float(np.ptp(merit)) * min(frame.shape)
        return match(frame.pair_vehicle, frame.pair_order, merit, frame.shape)
