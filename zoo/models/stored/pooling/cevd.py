"""CEVD's networks and policy. They stand apart since today's CEVD imports Lightning, which is slow."""

from typing import ClassVar

import torch

from zoo.models.cevd import neighbours_expectation
from zoo.models.stored.pooling.networks import PairValues, WholeRouteValues
from zoo.models.stored.pooling.pair_view import PairView
from zoo.models.stored.pooling.policies import EarlierPolicy, Networks
from zoo.models.stored.pooling.route_view import WholeRouteView
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.values import Estimate, post_decision
from zoo.nets.precision import full_precision


class Blend:
    """Stands before a network that gives each vehicle's own V. A pair is bound for its order's destination."""

    def __init__(self, view: PairView, blend: float, alpha: float, **sizes: int) -> None:
        super().__init__(view, **sizes)  # type: ignore[call-arg]
        self.blend, self.alpha = blend, alpha

    def forward(self, frames: Frames) -> Estimate:
        alone = super().forward(frames)  # type: ignore[misc]
        owner = torch.cat([torch.arange(len(alone.wait), device=alone.wait.device), frames.pair_vehicle])
        bound_for = torch.cat([frames.vehicle_zones[:, 1], frames.order_zones[frames.pair_order, 1]])
        value = torch.cat([alone.wait, alone.wait[frames.pair_vehicle] + alone.score - frames.reward])
        with full_precision(value):
            expected = neighbours_expectation(value, owner, bound_for, frames, self.alpha)
        return post_decision((value + self.blend * expected) / (1 + self.blend), alone.vehicles, alone.orders, frames)


class BlendedPairValues(Blend, PairValues):
    pass


class BlendedRouteValues(Blend, WholeRouteValues):
    pass


class CEVDPolicy(EarlierPolicy):
    kind = "cevd"
    network_classes: ClassVar[Networks] = {PairView: BlendedPairValues, WholeRouteView: BlendedRouteValues}
