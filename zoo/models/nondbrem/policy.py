"""NondBREM's decision: filter each cell's orders by similarity, then take the top n by mean Q."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.learners.hailing.policy import QPolicy
from zoo.models.nondbrem.similarity import kept_sizes, most_similar
from zoo.models.nondbrem.vae import OrderVAE
from zoo.nets.hailing.batch import Actions, Scaler
from zoo.nets.hailing.q import QNetwork
from zoo.sim.hailing.log import States
from zoo.sim.hailing.policy import DECLINE
from zoo.sim.hailing.scenario import HailingScenario


class NondBREMNetwork(nn.Module):
    def __init__(self, q: QNetwork, vae: OrderVAE) -> None:
        super().__init__()
        self.scaler, self.q, self.vae = Scaler(), q, vae


class NondBREMPolicy(QPolicy):
    """`filter_samples` caps the orders generated for a state; None generates as many as it has, like the paper."""

    kind = "nondbrem"
    network: NondBREMNetwork

    def __init__(
        self,
        city: City,
        scenario: HailingScenario,
        q: dict[str, Any],
        vae: dict[str, Any],
        beta_floor: float,
        filter_samples: int | None,
    ) -> None:
        self.city, self.scenario = city, scenario
        self.settings = {"q": q, "vae": vae, "beta_floor": beta_floor, "filter_samples": filter_samples}
        self.beta_floor, self.filter_samples = beta_floor, filter_samples
        cells, length = scenario.cells(city)[0], scenario.length
        self.network = NondBREMNetwork(QNetwork(cells, length, **q), OrderVAE(cells, length, **vae))

    def filtered(self, values: Floats, states: States, actions: Actions, rng: np.random.Generator) -> Floats:
        return np.where(self.similar(actions, states.orders[0], states.idle[0], rng), values, DECLINE)

    def similar(self, actions: Actions, orders: Ints, idle: Ints, rng: np.random.Generator) -> Bools:
        """[actions] membership of a'_sim (Algorithm 2, lines 5 to 9) for order sets of sizes `orders`, end to end."""
        vae, kept = self.network.vae, kept_sizes(orders, idle, self.beta_floor)

        def condition(rows: Ints) -> Tensor:
            return vae.condition(actions.select(torch.from_numpy(rows).to(actions.cell.device)))

        return most_similar(vae, condition, lambda: vae.vectors(actions), orders, kept, self.filter_samples, rng)
