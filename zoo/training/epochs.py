"""What happens around each epoch: seeding, the check for NaN, and the epoch's row of metrics."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from lightning.pytorch import Callback, Trainer

from zoo.errors import ZooError
from zoo.storage import atomic
from zoo.training.validation import Validation


class Epochs(Callback):
    """Random numbers depend on seed, rank and epoch alone, so ranks differ and resuming needs no generator state."""

    def __init__(self, seed: int, validation: Validation, csv: Path) -> None:
        self.seed, self.validation, self.csv = seed, validation, csv
        self.history: list[dict[str, float]] = []

    def on_train_epoch_start(self, trainer: Trainer, method: Any) -> None:
        self._started = time.perf_counter(), _cpu_seconds(method)
        rng = np.random.default_rng([self.seed, trainer.global_rank, trainer.current_epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        method.prepare_epoch()
        method.source.start_epoch(method, rng)

    def on_validation_start(self, trainer: Trainer, method: Any) -> None:
        _check_finite(method, method.recorded_means())  # Lightning validates before the epoch ends

    def on_train_epoch_end(self, trainer: Trainer, method: Any) -> None:
        means = method.recorded_means()
        for mean in method.means.values():
            mean.reset()
        _check_finite(method, means)
        self.validation.run_if_stopping(trainer, method)
        before = self.history[-1] if self.history else {"seconds": 0.0, "cpu_seconds": 0.0}
        row = {
            "epoch": trainer.current_epoch + 1,
            "seconds": before["seconds"] + time.perf_counter() - self._started[0],
            "cpu_seconds": before["cpu_seconds"] + _cpu_seconds(method) - self._started[1],
            **means,
        }
        method.log_epoch(row)
        # What the method or a callback logged by itself. Lightning also keeps earlier epochs' values of ours.
        ours = {"step", *row, *(f"train/{name}" for name in method.means), *self.validation.names}
        others = {name: float(value) for name, value in trainer.callback_metrics.items() if name not in ours}
        self.history.append(row | self.validation.metrics | others)
        if trainer.is_global_zero:
            with atomic(self.csv) as draft:
                pd.DataFrame(self.history).to_csv(draft, index=False)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history = state["history"]


def _cpu_seconds(method: Any) -> float:
    return time.process_time() + method.source.worker_cpu_seconds


def _check_finite(method: Any, means: dict[str, float]) -> None:
    broken = [name for name, value in means.items() if not math.isfinite(value)]
    if broken or not all(weights.isfinite().all() for weights in method.network.parameters()):
        raise ZooError(
            f"Training diverged in epoch {method.current_epoch + 1}: {broken[0] if broken else 'a weight'} is NaN or "
            "infinite. Nothing from this epoch was saved. Try a lower learning rate."
        )
