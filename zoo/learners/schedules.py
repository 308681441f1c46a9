"""Learning rates that change with the epoch."""

import math

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def with_cosine_decay(optimizer: Optimizer, epochs: int | None) -> tuple[list[Optimizer], list[LambdaLR]]:
    """For `configure_optimizers`: the rate falls to 0 over the run."""
    # A function is not saved with the schedule's state, so a run that resumes with more epochs stretches it.
    return [optimizer], [LambdaLR(optimizer, lambda epoch: (1 + math.cos(math.pi * epoch / (epochs or 1))) / 2)]
