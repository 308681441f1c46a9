"""IL with a Boltzmann policy, in its targets and while collecting, and with the KL term."""

import numpy as np
from torch import Tensor

from zoo.arrays import Floats, Ints
from zoo.models.il.module import IL
from zoo.nets.hailing.batch import Actions
from zoo.sim.hailing.observation import HailingObservation


class KL(IL):
    def choices(self, offered: Actions, owner: Ints, states: int) -> tuple[Actions, Tensor, Tensor]:
        of_state = self.tensors.put(owner)
        return offered, self.choice_probabilities(self.network.q(offered).flatten(), of_state, states), of_state

    def explore(self, scores: Floats, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        """The top n under Gumbel noise are n draws from the softmax without replacement."""
        return super().explore(scores + self.temperature * rng.gumbel(size=len(scores)), observation, rng)
