"""A vehicle's post-decision value, blended with what its cluster neighbours can expect given its action."""

import torch
from torch import Tensor

from zoo.errors import ZooError
from zoo.features.pooling import View
from zoo.learners.pooling.policy import ScoringPolicy
from zoo.models.deeppool.policy import DeepPoolNetwork
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.routes import RouteValues
from zoo.nets.pooling.values import Estimate


class Blend:
    """Q = reward + (V + blend x the neighbours' expected V) / (1 + blend). `blend` is the paper's lambda.

    It stands before a network whose `forward` gives each vehicle's own V.
    """

    def __init__(self, view: View, blend: float, alpha: float, **sizes: int) -> None:
        if view.zones < 1 or blend <= -1:
            raise ZooError("cevd needs model.policy.view.zones of at least 1, and model.policy.actor.blend above -1.")
        super().__init__(view, **sizes)  # type: ignore[call-arg]
        self.blend, self.alpha = blend, alpha

    def forward(self, frames: Frames) -> Estimate:
        own = super().forward(frames)  # type: ignore[misc]
        vehicles = len(own.wait)
        # An option is waiting, which leaves a vehicle bound for its plan's end, or an order.
        owner = torch.cat([torch.arange(vehicles, device=own.wait.device), frames.pair_vehicle])
        bound_for = torch.cat([frames.vehicle_zones[:, 1], frames.order_zones[frames.pair_order, 1]])
        value = torch.cat([own.wait, own.wait[frames.pair_vehicle] + own.score - frames.reward])
        with torch.autocast(value.device.type, enabled=False):
            expected = neighbours_expectation(value, owner, bound_for, frames, self.alpha)
        wait, after = ((value + self.blend * expected) / (1 + self.blend)).split([vehicles, len(own.score)])
        return own._replace(wait=wait, score=frames.reward + after - wait[frames.pair_vehicle])


class CEVDNetwork(Blend, DeepPoolNetwork):
    pass


class CEVDRouteNetwork(Blend, RouteValues):
    pass


def neighbours_expectation(value: Tensor, owner: Tensor, bound_for: Tensor, frames: Frames, alpha: float) -> Tensor:
    """[options] for option f of vehicle i, the mean of `sum_g P(g | f) V(g)` over the other vehicles in its zone.

    `P(g | f)` is a softmax, over that vehicle's options g, of `alpha` times the distance between the zones that f and
    g are bound for. Working by zones keeps the cost linear in the options. A lone vehicle expects its own value.
    """
    vehicles, (count, zones, _), sets = len(frames.vehicles), frames.zones.shape, frames.vehicle_sets
    xy, slot = frames.zones[..., :2], owner * zones + bound_for % zones
    kernel = (alpha * (xy[:, :, None] - xy[:, None]).norm(dim=-1)).softmax(dim=2)  # [frames, zone of f, zone of g]
    total, mass = (
        sets.unpad(sets.pad(value.new_zeros(vehicles * zones).index_add(0, slot, x).view(vehicles, zones)) @ kernel.mT)
        for x in (value, torch.ones_like(value))
    )
    given_zone, cluster = total / mass.clamp(min=1e-30), frames.vehicle_zones[:, 0]  # [vehicles, zones], [vehicles]
    others = torch.bincount(cluster, minlength=count * zones)[cluster] - 1
    of_cluster = value.new_zeros(count * zones, zones).index_add(0, cluster, given_zone)
    mean = (of_cluster.index_select(0, cluster) - given_zone) / others.clamp(min=1)[:, None]
    return torch.where(others[owner] > 0, mean.flatten().index_select(0, slot), value)


class CEVDPolicy(ScoringPolicy):
    kind = "cevd"
    network_class = CEVDNetwork
    route_network_class = CEVDRouteNetwork
