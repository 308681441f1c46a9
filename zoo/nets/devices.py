"""Arrays from the host to the device, in one copy that nothing waits for."""

from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

CPU = torch.device("cpu")


def send(device: torch.device, *arrays: NDArray[Any], dtype: DTypeLike = np.int64) -> list[Tensor]:
    """Each array as a tensor of its shape. A copy costs a GPU about the same whatever its size, so they share one."""
    joined = torch.from_numpy(np.concatenate(arrays, axis=None, dtype=dtype))
    if device.type == "cuda":
        joined = joined.pin_memory()  # a copy from pageable memory may hold up the host
    parts = joined.to(device, non_blocking=True).split([array.size for array in arrays])
    return [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]
