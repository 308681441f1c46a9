"""NondBREM's decision: filter each cell's orders by similarity, then take the top n by mean Q."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.city import City
from zoo.learners.hailing.policy import QPolicy
from zoo.models.nondbrem.similarity import best_cosine, kept_sizes
from zoo.models.nondbrem.vae import OrderVAE
from zoo.nets.hailing.batch import Actions, Scaler
from zoo.nets.hailing.q import QNetwork
from zoo.sim.hailing.log import States
from zoo.sim.hailing.policy import DECLINE, top_n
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
        vae, device = self.network.vae, actions.cell.device
        first, kept = offsets_of(orders), kept_sizes(orders, idle, self.beta_floor)
        is_cut = kept < orders
        is_similar = np.repeat(~is_cut, orders)
        if not is_cut.any():
            return is_similar
        samples = np.minimum(orders, self.filter_samples or orders) * is_cut
        one_of_its_state = torch.from_numpy(np.repeat(first[:-1], samples)).to(device)
        z = torch.from_numpy(rng.standard_normal((samples.sum(), vae.latent), dtype=np.float32)).to(device)
        generated = vae.decode(vae.condition(actions.select(one_of_its_state)), z)
        cosine = best_cosine(_unit_columns(vae.vectors(actions)), first, _unit_columns(generated), offsets_of(samples))
        judged = np.flatnonzero(~is_similar)
        is_similar[judged[top_n(cosine[judged], np.repeat(np.arange(len(orders)), orders * is_cut), kept)]] = True
        return is_similar


def _unit_columns(vectors: Tensor) -> Floats:  # [n, features] -> [features, n]
    return functional.normalize(vectors, dim=1).T.contiguous().cpu().numpy()
