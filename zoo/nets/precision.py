"""A way out of mixed precision."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor


def full_precision(inputs: Tensor) -> AbstractContextManager[Any]:
    """Switches autocast off on the inputs' device, if it is on: the switch takes as long as a small layer."""
    kind = inputs.device.type
    return torch.autocast(kind, enabled=False) if torch.is_autocast_enabled(kind) else nullcontext()
