"""The conditional VAE that generates rides and moves like the logged ones."""

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.models.nondbrem.vae import ConditionalVAE
from zoo.nets.mlp import mlp
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.zones import zones_of

EMBEDDING = 6
STATE = 6  # position, time of day, the vehicles in the zone less its orders, and whether the action is a move
ACTION = 7  # destination, direction, minutes, price and a constant, with which the cosine falls with the distance


class TripVAE(ConditionalVAE):
    def __init__(self, city: City, hidden: int, latent: int) -> None:
        super().__init__()
        self.latent = latent
        self.zones = nn.Parameter(0.1 * torch.randn(len(zones_of(city)), EMBEDDING))
        self.encoder = mlp(EMBEDDING + STATE + ACTION, hidden, 2 * latent)
        self.decoder = mlp(EMBEDDING + STATE + latent, hidden, ACTION)

    def condition(self, zone: Tensor, states: Tensor) -> Tensor:  # [trips], [trips, STATE] -> [trips, width]
        return torch.cat([self.zones.index_select(0, zone), states], dim=1)


def state_vectors(city: City, zone: Ints, minute: Floats | float, balance: Ints, is_move: np.ndarray | bool) -> Floats:
    """[trips, STATE]. `balance` is the zone's count of that name in the census."""
    angle = 2 * np.pi * np.asarray(minute) / DAY_MIN
    columns = *zones_of(city).grid.unit_xy[zone].T, np.sin(angle), np.cos(angle), np.arcsinh(balance) / 3, is_move
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def trip_vectors(city: City, start: Ints, end: Ints, price: Floats) -> Floats:
    """[trips, ACTION] of about unit size. A move has the price 0."""
    ride, way = usual_ride(city), city.grid.xy_km[end] - city.grid.xy_km[start]
    direction = 2 * way / (np.hypot(*way.T)[:, None] + city.grid.spacing_km / 2)
    minutes = np.log((city.travel.drive_min[start, end] + city.travel.boarding_min + 0.1) / ride.minutes)
    columns = *city.grid.unit_xy[end].T, *direction.T, minutes, np.log1p(price / ride.fare), np.ones(len(end))
    return np.stack(columns, axis=1, dtype=np.float32)
