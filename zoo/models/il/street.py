"""Double DQN on the street, from the method's own play."""

from typing import Unpack

from torch import Tensor
from torch.nn import functional

from zoo.arrays import Ints
from zoo.city import City
from zoo.learners.street.learning import StreetQ, StreetQConfig
from zoo.learners.street.policy import ValuePolicy
from zoo.nets.devices import send
from zoo.sim.street.scenario import StreetScenario


class StreetIL(StreetQ):
    """With an `eta` above 0 this is `kl`."""

    policy_class = ValuePolicy

    def __init__(self, city: City, scenario: StreetScenario, **settings: Unpack[StreetQConfig]) -> None:  # type: ignore[misc]
        config = StreetQConfig(**settings)
        super().__init__(self.policy_class(city, scenario, **config.policy), config, [])

    def training_step(self, batch: Ints, index: int) -> Tensor:
        values, targets = self.values_and_targets(*send(self.device, batch))
        loss, kl = functional.mse_loss(values, targets), self.kl_term(index)
        self.record(td_loss=loss, kl=kl, value=values.mean())
        return loss + self.config.eta * kl

    def explorer(self) -> ValuePolicy:
        """Gumbel noise on each order's worth makes a vehicle's choice a softmax of Q at the `temperature`."""
        return self.policy.with_noise(self.config.temperature)
