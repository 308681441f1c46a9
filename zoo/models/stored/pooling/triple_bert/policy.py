"""Triple-BERT as a dispatcher."""

from typing import Any

import numpy as np
from torch import Tensor

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.features.pooling import Frame
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.models.triple_bert.actor import Actor
from zoo.models.triple_bert.dropoff_actor import DropoffActor
from zoo.models.triple_bert.route_actor import RouteActor
from zoo.nets.pooling.batch import Frames
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.pooling import PoolingScenario

LEAST_PROBABILITY = 1e-12


class TripleBertPolicy(ScoringPolicy):
    """Without a BERT this is the `iddqn` policy.

    With `may_decline`, the matching maximises the summed scores. That is the most probable action under a softmax
    per vehicle over its orders and declining. Without, it serves as many orders as it can, as published.
    """

    kind = "triple_bert"
    network_class = Actor
    route_network_class = RouteActor
    dropoff_network_class = DropoffActor
    network: Actor

    def __init__(
        self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any], may_decline: bool
    ) -> None:
        super().__init__(city, scenario, view, actor)
        self.may_decline = self.settings["may_decline"] = may_decline

    @property
    def _matches_on_probabilities(self) -> bool:
        return self.network.with_bert and not self.may_decline

    def merit_of(self, score: Tensor, frames: Frames) -> Tensor:
        if not self._matches_on_probabilities:
            return score
        return log_softmax_in_groups(score, frames.pair_vehicle, len(frames.vehicles))

    def perturb(self, frame: Frame, merit: Floats, noise: Noise, rng: np.random.Generator) -> Floats:
        if not self._matches_on_probabilities:
            return super().perturb(frame, merit, noise, rng)
        return np.log(np.maximum(np.exp(merit) + noise.draw(frame, rng), LEAST_PROBABILITY))

    def match(self, frame: Frame, merit: Floats) -> Ints:
        if not self.may_decline and len(merit):
            # A bonus so large that no choice of better pairs outweighs one more pair.
            merit = merit.astype(np.float64) - merit.min() + 1 + float(np.ptp(merit)) * min(frame.shape)
        return super().match(frame, merit)
