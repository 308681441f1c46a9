"""NondBREM's decision on the street: keep the orders and moves that resemble the log's, then match and move by Q."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.learners.street.policy import StreetState, ValuePolicy
from zoo.models.nondbrem.similarity import kept_sizes, most_similar
from zoo.models.nondbrem.street.vae import TripVAE, state_vectors, trip_vectors
from zoo.sim.street.census import BALANCE
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.zones import zones_of


class StreetNondBREMPolicy(ValuePolicy):
    """The filter keeps at least `beta_floor` of a zone's orders and `move_beta` of its moves."""

    kind = "nondbrem_street"

    def __init__(
        self,
        city: City,
        scenario: StreetScenario,
        vae: dict[str, int],
        beta_floor: float,
        move_beta: float,
        filter_samples: int,
        **settings: Any,
    ) -> None:
        super().__init__(city, scenario, **settings)
        self.settings |= {
            "vae": vae,
            "beta_floor": beta_floor,
            "move_beta": move_beta,
            "filter_samples": filter_samples,
        }
        self.beta_floor, self.move_beta, self.filter_samples = beta_floor, move_beta, filter_samples
        self.vae = self.network.vae = TripVAE(city, **vae)

    def similar_orders(self, state: StreetState, rng: np.random.Generator) -> Bools:
        zones, orders, plan = zones_of(self.city), state.seen.orders, state.seen.plan
        sizes = zones.count(orders.origin)
        kept = kept_sizes(sizes, zones.count(plan.end_node[plan.available]), self.beta_floor)
        is_similar = np.ones(len(orders), np.bool_)
        if (is_cut := kept < sizes).any():
            zone = zones.of_node[orders.origin]
            judged = np.flatnonzero(is_cut[zone])
            judged = judged[np.argsort(zone[judged], kind="stable")]
            trips = orders.origin[judged], orders.destination[judged], orders.price[judged]
            is_similar[judged] = self._similar(state, *trips, sizes[is_cut], kept[is_cut], rng)
        return is_similar

    def similar_moves(self, state: StreetState, zone: Ints, target: Ints, rng: np.random.Generator) -> Bools:
        """The first option is the nearest known zone, usually the vehicle's own, and is not judged."""
        is_similar, sizes = np.ones(target.shape, np.bool_), np.full(len(zone), target.shape[1] - 1)
        start, kept = zones_of(self.city).hub[zone].repeat(sizes), kept_sizes(sizes, 0 * sizes, self.move_beta)
        judged = self._similar(state, start, target[:, 1:].ravel(), np.zeros(len(start)), sizes, kept, rng)
        is_similar[:, 1:] = judged.reshape(len(zone), -1)
        return is_similar

    @torch.inference_mode()
    def _similar(
        self,
        state: StreetState,
        start: Ints,
        end: Ints,
        price: Floats,
        sizes: Ints,
        kept: Ints,
        rng: np.random.Generator,
    ) -> Bools:
        """[trips] for action sets of these `sizes`, end to end, each from one zone."""
        device = self.vae.zones.device

        def condition(rows: Ints) -> Tensor:
            zone = zones_of(self.city).of_node[start[rows]]
            states = state_vectors(self.city, zone, state.seen.minute, state.counts[zone, BALANCE], price[rows] == 0)
            return self.vae.condition(torch.from_numpy(zone).to(device), torch.from_numpy(states).to(device))

        def vectors() -> Tensor:
            return torch.from_numpy(trip_vectors(self.city, start, end, price))

        return most_similar(self.vae, condition, vectors, sizes, kept, self.filter_samples, rng)
