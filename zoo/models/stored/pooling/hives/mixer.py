"""QMIX at two levels. The team's value never falls when a vehicle's rises."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.features.pooling import View
from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames

HYPER_WIDTH = 32


class MonotoneMixer(nn.Module):
    """`|w2| . elu(sum_i |W1_i| q_i + b1) + b2` for each group, with weights from hypernetworks.

    `W1_i` depends on member i, so a group can have any size. It starts near the plain sum.
    """

    def __init__(self, member_features: int, group_features: int, hidden: int) -> None:
        super().__init__()
        self.first = mlp(member_features, HYPER_WIDTH, hidden)
        self.rest = mlp(group_features, HYPER_WIDTH, 2 * hidden + 1)

    def forward(self, q: Tensor, members: Tensor, group: Tensor, groups: Tensor) -> Tensor:
        """[members] values, their features and their rows of `groups` [groups, features], to [groups] values."""
        weighted = (1 + 0.1 * self.first(members)).abs() * q[:, None]
        hidden = weighted.shape[1]
        bias, second, last = (0.1 * self.rest(groups)).split([hidden, hidden, 1], dim=1)
        return ((1 + second).abs() * functional.elu(bias.index_add(0, group, weighted))).mean(dim=1) + last[:, 0]


class TeamMixer(nn.Module):
    """A cluster is a zone, and holds the vehicles that are there now. Values are per vehicle of the fleet."""

    def __init__(self, view: View, hidden: int) -> None:
        super().__init__()
        self.within = MonotoneMixer(view.widths.vehicle, view.widths.zone, hidden)
        self.across = MonotoneMixer(view.widths.zone, view.widths.zone, hidden)

    def forward(self, q: Tensor, frames: Frames) -> Tensor:  # [vehicles] -> [frames]
        (count, zones, _), clusters = frames.zones.shape, frames.zones.flatten(0, 1)
        frame_of_cluster = torch.arange(count, device=q.device).repeat_interleave(zones)
        with torch.autocast(q.device.type, enabled=False):
            scaled = q * zones / frames.fleet_size[frames.vehicle_sets.owner]
            of_clusters = self.within(scaled, frames.vehicles, frames.vehicle_zones[:, 0], clusters)
            return self.across(of_clusters / zones, clusters, frame_of_cluster, frames.zones.mean(dim=1))
