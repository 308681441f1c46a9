"""Working across the processes of a distributed run."""

import os
from typing import TypeVar

Value = TypeVar("Value")


def is_first_process() -> bool:
    """The one process that writes. Known from the launcher's variables, before Lightning is imported."""
    if "TORCHELASTIC_RUN_ID" in os.environ:  # torchrun numbers its ranks itself, inside SLURM too
        return os.environ["RANK"] == "0"
    # The processes that Lightning starts inherit RANK, which Kubeflow sets for each pod.
    return all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"))


def gather(value: Value) -> list[Value]:
    """Every rank's value, on every rank."""
    from torch import distributed

    if not distributed.is_available() or not distributed.is_initialized():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values
