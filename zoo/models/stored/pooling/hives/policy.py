"""The per-vehicle values act alone: the mixer serves training only."""

from torch import Tensor, nn

from zoo.features.pooling import View
from zoo.learners.pooling.policy import ScoringPolicy
from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import with_riders
from zoo.nets.pooling.recurrent import RiderGRU
from zoo.nets.pooling.values import PairValues


class RouteEncoder(nn.Module):
    """An MLP on the vehicle's own state, and a GRU over its riders in drop-off order."""

    def __init__(self, view: View, width: int, rider_width: int) -> None:
        super().__init__()
        self.state = mlp(view.widths.vehicle, width, width)
        self.riders = RiderGRU(view.widths.rider, rider_width)
        self.join = nn.Linear(rider_width, width)

    def forward(self, frames: Frames) -> Tensor:  # [vehicles, width]
        return with_riders(self.state(frames.vehicles), self.riders, self.join, frames)


class HivesNetwork(PairValues):
    def __init__(self, view: View, width: int, rider_width: int, pair_width: int) -> None:
        super().__init__(view, RouteEncoder(view, width, rider_width), width, pair_width)


class HivesPolicy(ScoringPolicy):
    kind = "hives"
    network_class = HivesNetwork
