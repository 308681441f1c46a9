"""A dispatcher that scores the candidate pairs with a network, then matches."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.features.pooling import Frame, View
from zoo.learners.policy import LearnedPolicy
from zoo.nets.pooling.batch import Frames, collate
from zoo.sim.matching import match
from zoo.sim.pooling import Assignment, PoolingObservation, PoolingScenario


class Noise(NamedTuple):
    """Standard deviations."""

    pair: float
    vehicle: float  # one draw for all of a vehicle's pairs

    def draw(self, frame: Frame, rng: np.random.Generator) -> Floats:  # [pairs]
        jolt = self.pair * rng.standard_normal(len(frame.reward), dtype=np.float32)
        # Noise on single pairs would hardly ever make a vehicle with many good orders try waiting.
        return jolt + self.vehicle * rng.standard_normal(len(frame.vehicles), dtype=np.float32)[frame.pair_vehicle]


class ScoringPolicy(LearnedPolicy):
    """`view` holds the arguments of `View`, and `actor` those of the network, which maps `Frames` to an `Estimate`."""

    task = "pooling"
    network_class: ClassVar[Callable[..., nn.Module]]

    def __init__(self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any]) -> None:
        self.city, self.scenario = city, scenario
        self.settings = {"view": view, "actor": actor}
        self.view = View(**view)
        self.network = type(self).network_class(self.view, **actor)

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
        frames = collate([frame]).to(next(self.network.parameters()).device)
        return self.merit_of(self.network(frames).score, frames).cpu().numpy()

    def merit_of(self, score: Tensor, frames: Frames) -> Tensor:
        return score

    def perturb(self, frame: Frame, merit: Floats, noise: Noise, rng: np.random.Generator) -> Floats:
        return merit + noise.draw(frame, rng)

    def match(self, frame: Frame, merit: Floats) -> Ints:
        """[matches] positions of the chosen pairs."""
        return match(frame.pair_vehicle, frame.pair_order, merit, frame.shape)
