"""A hailing policy whose scores come from a Q-network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from zoo.arrays import Floats, Ints
from zoo.learners.policy import LearnedPolicy
from zoo.nets.devices import split
from zoo.nets.hailing.batch import Actions, observed_actions
from zoo.sim.hailing.log import States
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy, best_orders


class QPolicy(HailingPolicy, LearnedPolicy):
    """An order's score is its Q, as the mean over twins and heads (NondBREM, equation 12)."""

    network: Any  # has a `scaler` and a `q`

    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        return self.score_many([observation], [rng])[0]

    def act_many(self, observations: Sequence[HailingObservation], rngs: Sequence[np.random.Generator]) -> list[Ints]:
        if any(getattr(type(self), name) is not getattr(QPolicy, name) for name in ("score", "choose", "act")):
            return super().act_many(observations, rngs)  # the batch would pass over a subclass's own method
        scored = zip(observations, self.score_many(observations, rngs), strict=True)
        return [best_orders(observation, self.checked(observation, scores)) for observation, scores in scored]

    @torch.inference_mode()
    def score_many(
        self, observations: Sequence[HailingObservation], rngs: Sequence[np.random.Generator]
    ) -> list[Floats]:
        """Each observation's [orders] scores, from one pass through the network."""
        observed = [observed_actions(observation, self.network.scaler) for observation in observations]
        q = self.network.q(Actions.join([actions for _, _, actions in observed])).mean(dim=(1, 2))
        values = split(q, [len(observation.origin) for observation in observations])
        all_scores: list[Floats] = []
        for (states, by_cell, actions), own_values, rng in zip(observed, values, rngs, strict=True):
            scores = np.empty(len(by_cell))
            scores[by_cell] = self.filtered(own_values, states, actions, rng)
            all_scores.append(scores)
        return all_scores

    def filtered(self, values: Floats, states: States, actions: Actions, rng: np.random.Generator) -> Floats:
        """[actions] one observation's values, with `DECLINE` for any order that must not be taken."""
        return values
