"""What happens around each epoch: seeding, the check for NaN, validation and the log."""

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


def is_last_epoch(trainer: Trainer) -> bool:
    is_out_of_steps = 0 <= trainer.max_steps <= trainer.global_step
    return trainer.current_epoch + 1 == trainer.max_epochs or is_out_of_steps or trainer.should_stop


class Epochs(Callback):
    """Random numbers depend on seed, rank and epoch alone, so ranks differ and resuming needs no generator state."""

    def __init__(self, seed: int, validation: Validation, validate_every: int, csv: Path) -> None:
        self.seed, self.validation, self.validate_every, self.csv = seed, validation, validate_every, csv
        self.history: list[dict[str, float]] = []

    def on_train_epoch_start(self, trainer: Trainer, method: Any) -> None:
        self._started = time.perf_counter(), time.process_time()
        rng = np.random.default_rng([self.seed, trainer.global_rank, trainer.current_epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        method.source.start_epoch(method, rng)

    def on_train_epoch_end(self, trainer: Trainer, method: Any) -> None:
        epoch = trainer.current_epoch + 1
        row = {f"train/{name}": float(mean.compute()) for name, mean in method.means.items() if mean.update_called}
        for mean in method.means.values():
            mean.reset()
        broken = [name for name, value in row.items() if not math.isfinite(value)]
        if broken or not all(weights.isfinite().all() for weights in method.network.parameters()):
            raise ZooError(
                f"Training diverged in epoch {epoch}: {broken[0] if broken else 'a weight'} is NaN or infinite. "
                "Nothing from this epoch was saved. Try a lower learning rate."
            )
        if epoch % self.validate_every == 0 or is_last_epoch(trainer):
            row |= {f"validation/{name}": value for name, value in self.validation.run(method).items()}
        before = self.history[-1] if self.history else {"seconds": 0.0, "cpu_seconds": 0.0}
        seconds = before["seconds"] + time.perf_counter() - self._started[0]
        cpu_seconds = before["cpu_seconds"] + time.process_time() - self._started[1]
        self.history.append({"epoch": epoch, "seconds": seconds, "cpu_seconds": cpu_seconds, **row})
        if trainer.is_global_zero:
            with atomic(self.csv) as draft:
                pd.DataFrame(self.history).to_csv(draft, index=False)
        for logger in trainer.loggers:
            logger.log_metrics(self.history[-1], step=epoch)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best": self.validation.best}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history, self.validation.best = state["history"], state["best"]
