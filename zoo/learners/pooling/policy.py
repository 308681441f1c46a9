"""A dispatcher that scores the candidate pairs with a network, then matches."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.errors import ZooError
from zoo.features.pooling import Frame
from zoo.features.views import view_of
from zoo.learners.policy import LearnedPolicy
from zoo.nets.devices import split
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
        return jolt + self.vehicle * rng.standard_normal(len(frame.vehicles), dtype=np.float32).take(frame.pair_vehicle)


class ScoringPolicy(LearnedPolicy):
    """`view` holds the arguments of `View`, and `actor` those of the network, which maps `Frames` to an `Estimate`."""

    task = "pooling"
    network_class: ClassVar[Callable[..., nn.Module]]
    route_network_class: ClassVar[Callable[..., nn.Module] | None] = None  # for `view.routes`
    dropoff_network_class: ClassVar[Callable[..., nn.Module] | None] = None  # for `view.dropoffs`

    def __init__(self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any]) -> None:
        self.city, self.scenario = city, scenario
        view = {"home": city.sha256} | view if view.get("dropoffs") else view
        self.settings = {"view": view, "actor": actor}
        self.view = view_of(**view)
        classes = {"routes": type(self).route_network_class, "dropoffs": type(self).dropoff_network_class}
        name = next((name for name in classes if view.get(name)), "")
        network_class = classes.get(name, type(self).network_class)
        if network_class is None:
            raise ZooError(f"{self.kind} has no network for model.policy.view.{name}=true.")
        self.network = network_class(self.view, **actor)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        return self.act_many([observation], [rng])[0]

    def act_many(
        self, observations: Sequence[PoolingObservation], rngs: Sequence[np.random.Generator]
    ) -> list[Assignment]:
        if not any(len(observation.pairs) for observation in observations):
            return [observation.pairs.assign(np.zeros(0)) for observation in observations]
        tables, frames = self.view.show(observations)
        assignments = []
        for pairs, frame, (merit, _) in zip(tables, frames, self.appraise(frames), strict=True):
            chosen = self.match(frame, merit)
            assignments.append(Assignment(pairs.vehicle[chosen], pairs.order[chosen], merit[chosen]))
        return assignments

    def merit(self, frame: Frame) -> Floats:
        """[pairs] what the matching maximises."""
        return self.appraise([frame])[0][0]

    @torch.inference_mode()
    def appraise(self, frames: Sequence[Frame]) -> list[tuple[Floats, Floats | None]]:
        """From one pass: each frame's [pairs] merit, and [orders] their worth if left, where the network has that."""
        batch = collate(frames, self.device)
        estimate = self.network(batch)
        merits = split(self.merit_of(estimate.merit(batch), batch), [len(frame.reward) for frame in frames])
        if estimate.order_value is None:
            return [(merit, None) for merit in merits]
        return list(zip(merits, split(estimate.order_value.relu(), [len(x.orders) for x in frames]), strict=True))

    def merit_of(self, score: Tensor, frames: Frames) -> Tensor:
        return score

    def perturb(self, frame: Frame, merit: Floats, noise: Noise, rng: np.random.Generator) -> Floats:
        return merit + noise.draw(frame, rng)

    def match(self, frame: Frame, merit: Floats) -> Ints:
        """[matches] positions of the chosen pairs."""
        return match(frame.pair_vehicle, frame.pair_order, merit, frame.shape)
