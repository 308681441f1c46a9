"""Targets and losses of stage 2, as pure functions."""

import torch
from torch import Tensor


def td3_target(reward: Tensor, twins: Tensor, discount: float) -> Tensor:
    """`R + discount min_k Q_k(S', A')`, from [frames] rewards and [2, frames] values of the target critics."""
    return reward + discount * twins.amin(dim=0)


def joint_policy_loss(q: Tensor, log_probability: Tensor) -> Tensor:
    """The published gradient, `Q(S, A) grad sum_ij log P_ij` with baseline 0. Both are [frames]."""
    return -(q.detach() * log_probability).mean()


def credited_policy_loss(credit: Tensor, baseline: Tensor, log_probability: Tensor) -> Tensor:
    """`sum_ij (credit_ij - B_ij) grad log P_ij` per match, with the weights centred. All are [matches]."""
    advantage, count = (credit - baseline).detach(), max(len(credit), 1)
    return -((advantage - advantage.sum() / count) * log_probability).sum() / count


def mean_entropy(log_probability: Tensor, vehicle: Tensor, vehicles: int) -> Tensor:
    """Of the [pairs] probabilities of each vehicle that has a pair."""
    has_pair = torch.zeros(vehicles, device=vehicle.device).index_fill(0, vehicle, 1)
    return -(log_probability.exp() * log_probability).sum() / has_pair.sum().clamp(min=1)
