"""Each vehicle's embedding takes in its nearest vehicles, busy ones included."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.errors import ZooError
from zoo.features.pooling import View
from zoo.learners.pooling.policy import ScoringPolicy
from zoo.nets.mlp import mlp
from zoo.nets.pooling.batch import Frames
from zoo.nets.pooling.encoders import PlainEncoder
from zoo.nets.pooling.values import PairValues


class GraphAttention(nn.Module):
    """One layer: `h_i + W elu(sum_j alpha_ij m_j)`, with `alpha_ij = softmax_j leaky_relu(a . h_i + b . m_j)`."""

    def __init__(self, view: View, width: int) -> None:
        super().__init__()
        self.own = PlainEncoder(view.widths.vehicle, view.widths.rider, width)
        self.message = mlp(view.widths.vehicle, width, width)
        self.asking, self.answering = nn.Linear(width, 1), nn.Linear(width, 1, bias=False)
        self.join = nn.Linear(width, width)

    def forward(self, frames: Frames) -> Tensor:  # [vehicles, width]
        own, messages = self.own(frames), self.message(frames.fleet)
        logits = self.asking(own) + self.answering(messages)[:, 0][frames.neighbours]
        alpha = functional.leaky_relu(logits.float(), 0.2).softmax(dim=1)
        # A weighted bag never builds the [vehicles, neighbours, width] table.
        with torch.autocast(own.device.type, enabled=False):
            heard = functional.embedding_bag(frames.neighbours, messages.float(), mode="sum", per_sample_weights=alpha)
        return own + self.join(functional.elu(heard))


class BMGQNetwork(PairValues):
    def __init__(self, view: View, width: int, pair_width: int) -> None:
        if view.neighbours < 1:
            raise ZooError("bmgq needs model.policy.view.neighbours of at least 1.")
        super().__init__(view, GraphAttention(view, width), width, pair_width)


class BMGQPolicy(ScoringPolicy):
    kind = "bmgq"
    network_class = BMGQNetwork
