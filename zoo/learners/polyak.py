"""Target networks."""

from collections.abc import Iterable

from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn


def polyak_update(online: Iterable[Tensor], target: Iterable[Tensor], tau: float) -> None:
    """`target = (1 - tau) target + tau online`, in place, for all the parameters in one call."""
    get_ema_multi_avg_fn(1 - tau)(list(target), list(online), None)  # type: ignore[call-arg]
