"""The Q-network of hailing methods."""

import torch
from torch import Tensor, nn

from zoo.city.grid import Grid
from zoo.features.hailing import COUNTS, OWN_COUNTS, TRIP
from zoo.nets.hailing.batch import Actions
from zoo.nets.hailing.encoders import CLOCK, CellEncoder, ClockEncoder
from zoo.nets.mlp import mlp
from zoo.nets.precision import full_precision


class QNetwork(nn.Module):
    """Q(s, a) from `twins` separate trunks with `heads` outputs each.

    `sees_destination` adds the destination's present vehicles and orders to the paper's inputs.
    With `known_reward_gamma`, Q = reward + gamma^periods * output, so that only the future is learned.
    """

    def __init__(
        self,
        cells: Grid,
        length: int,
        embedding: int,
        hidden: list[int],
        twins: int,
        heads: int,
        sees_destination: bool,
        known_reward_gamma: float | None,
    ) -> None:
        super().__init__()
        self.sees_destination, self.known_reward_gamma = sees_destination, known_reward_gamma
        self.origins, self.destinations, self.clock = (
            CellEncoder(cells, embedding // 4),
            CellEncoder(cells, embedding),
            ClockEncoder(length),
        )
        inputs = (
            self.origins.width + self.destinations.width + CLOCK + OWN_COUNTS + TRIP + 1 + COUNTS * sees_destination
        )
        self.trunks = nn.ModuleList(mlp(inputs, *hidden) for _ in range(twins))
        self.heads = nn.ModuleList(nn.Linear(hidden[-1], heads) for _ in range(twins))

    def forward(self, actions: Actions) -> Tensor:  # [actions, twins, heads] float32
        arrival = actions.period + actions.periods
        parts = [
            self.origins(actions.cell),
            actions.counts[:, :OWN_COUNTS],
            self.destinations(actions.destination),
            self.clock(arrival),
            actions.trip,
            actions.periods.log()[:, None],
        ]
        inputs = torch.cat([*parts, actions.destination_counts] if self.sees_destination else parts, dim=1)
        hidden = [trunk(inputs).relu_() for trunk in self.trunks]
        with full_precision(inputs):  # half precision cannot tell close values apart
            values = torch.stack([head(own.float()) for head, own in zip(self.heads, hidden, strict=True)], dim=1)
        if self.known_reward_gamma is None:
            return values
        discount = self.known_reward_gamma**actions.periods * (arrival < self.clock.length)
        return torch.addcmul(actions.reward[:, None, None], discount[:, None, None], values)
