"""The part of a learned method that acts, and that a model folder stores."""

from typing import Any, ClassVar

from torch import nn

from zoo.city import City
from zoo.sim.protocol import Policy, Scenario


class LearnedPolicy(Policy):
    """`cls(city, scenario, **settings)` followed by `network.load_state_dict` rebuilds it. Imports no Lightning."""

    kind: ClassVar[str]  # its key in `zoo.hub.kinds`
    city: City
    scenario: Scenario
    network: nn.Module  # all the weights needed to act, scalers included, and no others
    settings: dict[str, Any]  # plain values
