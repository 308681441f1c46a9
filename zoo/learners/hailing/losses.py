"""The KL term of Zhou et al. 2019, which NondBREM takes over as its equation 3."""

import torch
from torch import Tensor


def distribution_gap(moving: Tensor, destination: Tensor, present: Tensor, next_orders: Tensor) -> Tensor:
    """D_KL(orders || vehicles) over the cells at the next period.

    `moving` is [orders] the vehicles expected to take each order, c_j pi(a | s); `present` is [cells] those that will
    be there anyway. With p the orders' shares, n the vehicles and N their sum, the gradient for an order from cell j
    to cell i is c_j (1 / N - p_i / n_i) per unit of pi: equation 3, taken per destination.
    """
    vehicles = present.index_add(0, destination, moving)
    shares = next_orders / next_orders.sum().clamp(min=1)
    return (torch.xlogy(shares, shares) - shares * (vehicles / vehicles.sum()).log()).sum()
