"""Each cell's vehicles take its orders of the highest Q."""

from typing import Any

import numpy as np
import torch
from torch import nn

from zoo.arrays import Floats
from zoo.city import City
from zoo.learners.policy import LearnedPolicy
from zoo.nets.hailing.batch import Scaler, observed_actions
from zoo.nets.hailing.q import QNetwork
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.hailing.scenario import HailingScenario


class ILNetwork(nn.Module):
    def __init__(self, q: QNetwork) -> None:
        super().__init__()
        self.scaler, self.q = Scaler(), q


class ILPolicy(HailingPolicy, LearnedPolicy):
    """`kl` acts by it too."""

    kind = "il"
    network: ILNetwork

    def __init__(self, city: City, scenario: HailingScenario, q: dict[str, Any]) -> None:
        self.city, self.scenario, self.settings = city, scenario, {"q": q}
        self.network = ILNetwork(QNetwork(scenario.cells(city)[0], scenario.length, twins=1, heads=1, **q))

    @torch.inference_mode()
    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        _, by_cell, actions = observed_actions(observation, self.network.scaler)
        scores = np.empty(len(by_cell))
        scores[by_cell] = self.network.q(actions).flatten().cpu().numpy()
        return scores
