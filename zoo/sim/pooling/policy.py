"""What a pooling policy must write (scores) and what it gets for free (the matching)."""

from abc import abstractmethod

import numpy as np

from zoo.arrays import Floats
from zoo.errors import ZooError
from zoo.sim.pooling.observation import PoolingObservation
from zoo.sim.pooling.pairs import Assignment
from zoo.sim.protocol import Policy


class PoolingPolicy(Policy[PoolingObservation, Assignment]):
    task = "pooling"

    @abstractmethod
    def score(self, observation: PoolingObservation, rng: np.random.Generator) -> Floats:
        """[pairs] scores of `observation.pairs`, or a [vehicles, orders] matrix. A score <= 0 declines the pair."""

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        pairs = observation.pairs
        scores = np.asarray(self.score(observation, rng)) if len(pairs) else np.zeros(0)
        if scores.shape == pairs.shape:
            scores = scores[pairs.vehicle, pairs.order]
        if scores.shape != (len(pairs),):
            raise ZooError(
                f"{type(self).__name__}.score returned shape {scores.shape}. It must be {(len(pairs),)}, "
                f"one score per pair, or {pairs.shape}, vehicles by orders."
            )
        return pairs.assign(scores)
