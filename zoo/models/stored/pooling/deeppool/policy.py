"""MLPs alone score the pairs."""

from zoo.features.pooling import View
from zoo.learners.pooling.policy import ScoringPolicy
from zoo.nets.pooling.encoders import PlainEncoder
from zoo.nets.pooling.routes import DropoffValues, RouteValues
from zoo.nets.pooling.values import PairValues


class DeepPoolNetwork(PairValues):
    def __init__(self, view: View, width: int, pair_width: int) -> None:
        super().__init__(view, PlainEncoder(view.widths.vehicle, view.widths.rider, width), width, pair_width)


class DeepPoolPolicy(ScoringPolicy):
    kind = "deeppool"
    network_class = DeepPoolNetwork
    route_network_class = RouteValues
    dropoff_network_class = DropoffValues
