"""The conditional VAE that generates orders like the logged ones."""

import torch
from torch import Tensor, nn

from zoo.city.grid import Grid
from zoo.errors import ZooError
from zoo.features.hailing import OWN_COUNTS
from zoo.nets.hailing.batch import Actions
from zoo.nets.hailing.encoders import CLOCK, CellEncoder, ClockEncoder
from zoo.nets.mlp import mlp

FEATURE_WIDTHS = {"origin": 2, "destination": 2, "period": 1, "minutes": 1, "price": 1, "one": 1}


class ConditionalVAE(nn.Module):
    """Generates an action's vector from a state's `condition` and a code z of width `latent`."""

    latent: int
    encoder: nn.Module  # from the condition and the vector to twice `latent`
    decoder: nn.Module  # from the condition and z to the vector

    def forward(self, condition: Tensor, vectors: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reconstruction, and the mean and log standard deviation of z (Algorithm 2, line 3)."""
        mean, log_std = self.encoder(torch.cat([condition, vectors], dim=1)).float().chunk(2, dim=1)
        log_std = log_std.clamp(-6, 4)
        return self.decode(condition, mean + log_std.exp() * noise), mean, log_std

    def decode(self, condition: Tensor, z: Tensor) -> Tensor:
        return self.decoder(torch.cat([condition, z], dim=1)).float()


class OrderVAE(ConditionalVAE):
    """`features` names the standardised parts of an order's vector. `one` is a constant: with it, the cosine of two
    vectors falls with their distance, and not only with their angle."""

    def __init__(self, cells: Grid, length: int, features: list[str], hidden: int, latent: int) -> None:
        super().__init__()
        if not features or set(features) - set(FEATURE_WIDTHS):
            raise ZooError(f"model.filter_features takes names from: {', '.join(FEATURE_WIDTHS)}.")
        self.features, self.latent = features, latent
        self.places, self.clock = CellEncoder(cells, 6), ClockEncoder(length)
        state, order = self.places.width + CLOCK + OWN_COUNTS, sum(FEATURE_WIDTHS[name] for name in features)
        self.encoder = mlp(state + order, hidden, 2 * latent)
        self.decoder = mlp(state + latent, hidden, order)

    def condition(self, actions: Actions) -> Tensor:  # [actions, state]
        return torch.cat([self.places(actions.cell), self.clock(actions.period), actions.counts[:, :OWN_COUNTS]], dim=1)

    def vectors(self, actions: Actions) -> Tensor:  # [actions, order]
        parts = {
            "origin": lambda: self.places.xy.index_select(0, actions.cell),
            "destination": lambda: self.places.xy.index_select(0, actions.destination),
            "period": lambda: (actions.period[:, None] / self.clock.length - 0.5) * 12**0.5,
            "minutes": lambda: actions.trip[:, :1],
            "price": lambda: actions.trip[:, 1:],
            "one": lambda: torch.ones_like(actions.trip[:, :1]),
        }
        return torch.cat([parts[name]() for name in self.features], dim=1)
