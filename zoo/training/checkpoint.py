"""`last.ckpt`: written between epochs, whole or not at all."""

import time
from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint

from zoo.errors import ZooError
from zoo.training.epochs import is_last_epoch
from zoo.training.ranks import gather

FORMAT = 1
# Epochs are skipped so that saving takes at most this share of the time.
MOST_TIME_SAVING = 0.03


class LastCheckpoint(Checkpoint):
    """`inputs` names the city and the days, which must be the same when the run resumes."""

    def __init__(self, path: Path, inputs: str) -> None:
        self.path, self.inputs = path, inputs
        self._due = 0.0

    def on_train_epoch_end(self, trainer: Trainer, method: Any) -> None:
        started = time.monotonic()
        if not trainer.strategy.broadcast(is_last_epoch(trainer) or started >= self._due):
            return
        draft = self.path.with_name(f".draft-{self.path.name}")
        trainer.save_checkpoint(draft, weights_only=False)
        if trainer.is_global_zero:
            draft.replace(self.path)
        self._due = started + (time.monotonic() - started) / MOST_TIME_SAVING

    def on_save_checkpoint(self, trainer: Trainer, method: Any, checkpoint: dict[str, Any]) -> None:
        # Lightning keeps the first rank's data module only.
        others: list[dict[str, Any]] = gather({} if trainer.is_global_zero else method.source.state_dict())[1:]
        checkpoint["zoo"] = {"format": FORMAT, "inputs": self.inputs, "other_ranks": others}

    def on_load_checkpoint(self, trainer: Trainer, method: Any, checkpoint: dict[str, Any]) -> None:
        saved = checkpoint["zoo"]
        if saved["format"] > FORMAT:
            raise ZooError(f"{self.path} was written by a later release. Upgrade dispatch-zoo.")
        if saved["inputs"] != self.inputs:
            raise ZooError(
                f"The trips or the city have changed since {self.path} was saved, so the run cannot continue."
            )
        if 0 < trainer.global_rank <= len(saved["other_ranks"]):
            method.source.load_state_dict(saved["other_ranks"][trainer.global_rank - 1])
