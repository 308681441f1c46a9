"""The losses of NondBREM and NondBCQ, as pure functions. Equation numbers are the paper's."""

import torch
from torch import Tensor
from torch.nn import functional


def vae_loss(vectors: Tensor, reconstruction: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """[tuples] sum (a - a~)^2 + KL(N(mean, std) || N(0, 1)): Algorithm 2, line 4."""
    divergence = 0.5 * (mean.square() + (2 * log_std).exp() - 1) - log_std
    return (vectors - reconstruction).square().sum(dim=1) + divergence.sum(dim=1)


def mix_heads(values: Tensor, alpha: Tensor) -> Tensor:
    """[..., heads] -> [...]: sum_k alpha_k Q_k, as in equation 10. Autocast would halve a matmul's precision."""
    return (values * alpha).sum(dim=-1)


def mix_twins(values: Tensor, twin_lambda: float) -> Tensor:
    """[..., twins] -> [...]: lambda min_j Q_j + (1 - lambda) max_j Q_j, as in equation 2."""
    return twin_lambda * values.amin(dim=-1) + (1 - twin_lambda) * values.amax(dim=-1)


def td_loss(values: Tensor, target: Tensor, huber: float | None) -> Tensor:
    """The mean over tuples of the sum over twins of Huber's loss (equation 11), or of the squared error (equation 2).

    `values` is [tuples, twins] and `target` [tuples].
    """
    target = target[:, None].expand_as(values)
    if huber is None:
        return functional.mse_loss(values, target) * values.shape[1]
    return functional.huber_loss(values, target, delta=huber) * values.shape[1]


def boltzmann(values: Tensor, cell: Tensor, cells: int, temperature: float) -> Tensor:
    """[orders] pi: the softmax of Q / temperature over the orders of each cell."""
    peak = values.new_zeros(cells).scatter_reduce(0, cell, values.detach(), "amax", include_self=False)
    weights = ((values - peak[cell]) / temperature).exp()
    return weights / values.new_zeros(cells).index_add(0, cell, weights).index_select(0, cell)


def distribution_gap(moving: Tensor, destination: Tensor, present: Tensor, next_orders: Tensor) -> Tensor:
    """D_KL(orders || vehicles) over the cells at the next period.

    `moving` is [orders] the vehicles expected to take each order, c_j pi(a | s); `present` is [cells] those that will
    be there anyway. With p the orders' shares, n the vehicles and N their sum, the gradient for an order from cell j
    to cell i is c_j (1 / N - p_i / n_i) per unit of pi: equation 3, taken per destination.
    """
    vehicles = present.index_add(0, destination, moving)
    shares = next_orders / next_orders.sum().clamp(min=1)
    return (torch.xlogy(shares, shares) - shares * (vehicles / vehicles.sum()).log()).sum()
