"""NondBREM's decision on the street: keep the orders and moves that resemble the log's, then match and move by Q."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.features.street import StreetStates
from zoo.learners.street.policy import NOT_OFFERED, ValuePolicy
from zoo.models.nondbrem.similarity import kept_sizes, most_similar
from zoo.models.nondbrem.street.vae import TripVAE
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.valued import Values
from zoo.sim.street.zones import zones_of


class StreetNondBREMPolicy(ValuePolicy):
    """The filter keeps at least `beta_floor` of a zone's orders and `move_beta` of its moves."""

    kind = "nondbrem_vehicle_values"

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
        self.vae = self.network.vae = self.new_vae(vae)

    def new_vae(self, vae: dict[str, int]) -> TripVAE:
        return TripVAE(**vae)

    def filtered(
        self,
        states: StreetStates,
        moment: int,
        observation: StreetObservation,
        values: Values,
        rng: np.random.Generator,
    ) -> Values:
        orders, plan, zones = observation.orders, observation.plan, zones_of(states.city)
        if len(orders) * (1 - self.beta_floor) < 1 - 1e-9:
            return values
        sizes = zones.count(orders.origin)
        kept = kept_sizes(sizes, zones.count(plan.end_node[plan.available]), self.beta_floor)
        if not (is_cut := kept < sizes).any():
            return values
        zone = zones.of_node[orders.origin]
        judged = np.flatnonzero(is_cut[zone])
        judged = judged[np.argsort(zone[judged], kind="stable")]
        trips = np.full(len(judged), moment), orders.origin[judged], orders.destination[judged], orders.price[judged]
        worth = values.worth.copy()
        worth[judged[~self._similar(states, *trips, sizes[is_cut], kept[is_cut], rng)]] = NOT_OFFERED
        return values._replace(worth=worth)

    def similar_moves(
        self, states: StreetStates, moment: Ints, zone: Ints, target: Ints, rng: np.random.Generator
    ) -> Bools:
        """The first option is the nearest zone with orders, usually the vehicle's own, and is not judged."""
        sizes = np.full(len(zone), target.shape[1] - 1)
        start = zones_of(states.city).hub[zone].repeat(sizes)
        trips = moment.repeat(sizes), start, target[:, 1:].ravel(), np.zeros(len(start))
        is_similar = np.ones(target.shape, np.bool_)
        kept = kept_sizes(sizes, 0 * sizes, self.move_beta)
        is_similar[:, 1:] = self._similar(states, *trips, sizes, kept, rng).reshape(len(zone), -1)
        return is_similar

    @torch.inference_mode()
    def _similar(
        self,
        states: StreetStates,
        moment: Ints,
        start: Ints,
        end: Ints,
        price: Floats,
        sizes: Ints,
        kept: Ints,
        rng: np.random.Generator,
    ) -> Bools:
        """[trips] for action sets of these `sizes`, end to end, each from one moment and zone."""
        vae, device = self.vae, self.network.value.range.figures.device

        def condition(rows: Ints) -> Tensor:
            conditions = vae.conditions(states, moment[rows], start[rows], price[rows] == 0)
            return vae.prepared(torch.from_numpy(conditions).to(device))

        def vectors() -> Tensor:
            return torch.from_numpy(vae.vectors(states, moment, start, end, price))

        return most_similar(vae, condition, vectors, sizes, kept, self.filter_samples, rng)
