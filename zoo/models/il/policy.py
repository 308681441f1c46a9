"""Each cell's vehicles take its orders of the highest Q."""

from typing import Any

from torch import nn

from zoo.city import City
from zoo.learners.hailing.policy import QPolicy
from zoo.nets.hailing.batch import Scaler
from zoo.nets.hailing.q import QNetwork
from zoo.sim.hailing.scenario import HailingScenario


class ILNetwork(nn.Module):
    def __init__(self, q: QNetwork) -> None:
        super().__init__()
        self.scaler, self.q = Scaler(), q


class ILPolicy(QPolicy):
    """`kl` acts by it too."""

    kind = "il"
    network: ILNetwork

    def __init__(self, city: City, scenario: HailingScenario, q: dict[str, Any]) -> None:
        self.city, self.scenario, self.settings = city, scenario, {"q": q}
        self.network = ILNetwork(QNetwork(scenario.cells(city)[0], scenario.length, twins=1, heads=1, **q))
