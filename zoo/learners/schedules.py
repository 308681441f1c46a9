"""Learning rates and noise that change with the epoch."""

import math
from collections.abc import Sequence

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def with_cosine_decay(optimizer: Optimizer, epochs: int | None) -> tuple[list[Optimizer], list[LambdaLR]]:
    """For `configure_optimizers`: the rate falls to 0 over the run."""
    # A function is not saved with the schedule's state, so a run that resumes with more epochs stretches it.
    return [optimizer], [LambdaLR(optimizer, lambda epoch: (1 + math.cos(math.pi * epoch / (epochs or 1))) / 2)]


def geometric(first_and_last: Sequence[float], epoch: int, epochs: range) -> float:
    """The first value in the first of `epochs` and the last in the last, with one ratio from each to the next."""
    first, last = first_and_last
    return first * (last / first) ** ((epoch - epochs.start) / max(len(epochs) - 1, 1))
