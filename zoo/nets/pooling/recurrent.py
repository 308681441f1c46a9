"""Recurrent layers over each vehicle's riders."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from zoo.nets.pooling.batch import PackedRiders


class RiderGRU(nn.GRU):
    def forward(self, riders: PackedRiders) -> Tensor:  # type: ignore[override]
        """[loaded vehicles, width] the state after each one's last rider."""
        return super().forward(PackedSequence(riders.features, torch.tensor(riders.sizes)))[1][0]


class RiderLSTM(nn.LSTM):
    """A bidirectional `nn.LSTM`, with its weights and its results.

    The vehicles run along the last axis and the directions along the first. With thousands of vehicles and a width
    of 8, torch's own layout leaves each gate in runs of 8 numbers, which a CPU cannot vectorise.
    """

    def __init__(self, features: int, width: int) -> None:
        super().__init__(features, width, bidirectional=True)

    def forward(self, riders: PackedRiders) -> Tensor:  # type: ignore[override]
        """[loaded vehicles, 2 x width] the last state of each direction."""
        forward_and_backward = zip(*self.all_weights, strict=True)
        input_weight, state_weight, input_bias, state_bias = (torch.stack(both) for both in forward_and_backward)
        inputs = torch.stack([riders.features, riders.features.index_select(0, riders.mirror)])  # [2, riders, features]
        bias = (input_bias + state_bias)[..., None]
        state = cell = None  # [2, width, vehicles that have another rider]
        finished = []
        for own_inputs, going_on in zip(inputs.split(riders.sizes, dim=1), [*riders.sizes[1:], 0], strict=True):
            gates = torch.baddbmm(bias, input_weight, own_inputs.mT)  # [2, 4 x width, vehicles]
            if state is not None:
                gates = torch.baddbmm(gates, state_weight, state)
            input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
            written = input_gate.sigmoid() * candidate.tanh()
            cell = written if cell is None else torch.addcmul(written, forget_gate.sigmoid(), cell)
            output = output_gate.sigmoid() * cell.tanh()
            state, last = output.split([going_on, output.shape[2] - going_on], dim=2)
            cell = cell[..., :going_on]
            finished.append(last)
        return torch.cat(finished[::-1], dim=2).flatten(0, 1).T
