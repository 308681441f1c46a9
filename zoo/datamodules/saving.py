"""A dataclass of arrays as tensors, which a checkpoint can hold, and back."""

from dataclasses import fields
from typing import Any

import torch


def as_tensors(table: Any) -> list[torch.Tensor]:
    return [torch.from_numpy(getattr(table, field.name)) for field in fields(table)]


def as_arrays(tensors: list[torch.Tensor]) -> list[Any]:
    return [tensor.cpu().numpy() for tensor in tensors]
