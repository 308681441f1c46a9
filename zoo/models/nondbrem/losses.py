"""The losses of NondBREM and NondBCQ, as pure functions. Equation numbers are the paper's."""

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
