"""The conditional VAE that generates rides and moves like the logged ones, in any city."""

import numpy as np
from torch import Tensor

from zoo.arrays import Bools, Floats, Ints
from zoo.features.street import StreetStates, usual_density
from zoo.models.nondbrem.vae import ConditionalVAE
from zoo.nets.mlp import mlp
from zoo.sim.street.census import BALANCE
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.zones import zones_of


class TripVAE(ConditionalVAE):
    condition_width = 4
    vector_width = 5

    def __init__(self, hidden: int, latent: int) -> None:
        super().__init__()
        self.latent = latent
        self.encoder = mlp(self.condition_width + self.vector_width, hidden, 2 * latent)
        self.decoder = mlp(self.condition_width + latent, hidden, self.vector_width)

    def conditions(self, states: StreetStates, moment: Ints, start: Ints, is_move: Bools) -> Floats:
        """[trips, width] the usual demand near the start, its vehicles less its orders, and the kind of trip."""
        balance = states.counts[moment, zones_of(states.city).of_node[start], BALANCE]
        columns = usual_density(states, moment, start) / 3 + 1, np.arcsinh(balance) / 3, is_move
        return np.column_stack(columns).astype(np.float32)

    def vectors(self, states: StreetStates, moment: Ints, start: Ints, end: Ints, price: Floats) -> Floats:
        """[trips, width] how much busier the end is than the start, the minutes and the price, which is 0 for a move.

        Last comes a constant, with which the cosine of two vectors falls with their distance.
        """
        ride, travel = usual_ride(states.city), states.city.travel
        busier = usual_density(states, moment, end) - usual_density(states, moment, start)
        minutes = np.log((travel.drive_min[start, end] + travel.boarding_min + 0.1) / ride.minutes)
        return np.column_stack([busier, minutes, np.log1p(price / ride.fare), np.ones(len(end))]).astype(np.float32)

    def prepared(self, conditions: Tensor) -> Tensor:
        return conditions
