"""`last.ckpt`: written between epochs, whole or not at all, and verified before it is read."""

import time
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from zoo.errors import ZooError
from zoo.storage import atomic
from zoo.training.migrations import CHECKPOINT_FORMAT, migrate_checkpoint
from zoo.training.ranks import gather
from zoo.training.validation import is_last_epoch

# Epochs are skipped so that saving takes at most this share of the time.
MOST_TIME_SAVING = 0.03


class CheckedCheckpointIO(TorchCheckpointIO):
    """A checkpoint is a zip archive with a CRC for each record, which `torch.load` does not look at."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        if "://" in str(path):  # the user's own `ModelCheckpoint` may name a remote store
            return super().save_checkpoint(checkpoint, path, storage_options)
        content = BytesIO()
        torch.save(checkpoint, content)  # straight to a file, it would hide a full disk in a RuntimeError
        # One draft name, so that kills leave at most one behind.
        with atomic(Path(path), draft_name=f".draft-{Path(path).name}") as draft:
            draft.write_bytes(content.getbuffer())

    def load_checkpoint(self, path: Any, *arguments: Any, **options: Any) -> dict[str, Any]:
        if not _is_whole(Path(path)):
            raise ZooError(f"{path} is cut short or damaged. Restore it, or delete it to train from the start.")
        checkpoint = super().load_checkpoint(path, *arguments, **options)
        migrate_checkpoint(checkpoint, Path(path))
        return checkpoint


class LastCheckpoint(Checkpoint):
    """`inputs` names the city and the days, which must be the same when the run resumes.

    A run that `fits_city` to its trips is not held to that if it began under a release that fitted them otherwise.
    """

    def __init__(self, path: Path, inputs: str, fits_city: bool) -> None:
        self.path = path
        self.inputs = inputs
        self.fits_city = fits_city
        self._due = 0.0

    def on_train_epoch_end(self, trainer: Trainer, method: Any) -> None:
        started = time.monotonic()
        if trainer.strategy.broadcast(is_last_epoch(trainer) or started >= self._due):
            trainer.save_checkpoint(self.path, weights_only=False)
            self._due = started + (time.monotonic() - started) / MOST_TIME_SAVING

    def on_save_checkpoint(self, trainer: Trainer, method: Any, checkpoint: dict[str, Any]) -> None:
        # Lightning keeps the first rank's data module only.
        others: list[dict[str, Any]] = gather({} if trainer.is_global_zero else method.source.state_dict())[1:]
        checkpoint["zoo"] = {
            "format": CHECKPOINT_FORMAT,
            "inputs": self.inputs,
            "other_ranks": others,
            "stopped_early": bool(trainer.should_stop),
        }

    def on_load_checkpoint(self, trainer: Trainer, method: Any, checkpoint: dict[str, Any]) -> None:
        saved = checkpoint["zoo"]
        if saved["inputs"] != self.inputs and not (self.fits_city and saved.get("has_earlier_fit")):
            raise ZooError(
                f"The trips or the city have changed since {self.path} was saved, so the run cannot continue."
            )
        if 0 < trainer.global_rank <= len(saved["other_ranks"]):
            method.source.load_state_dict(saved["other_ranks"][trainer.global_rank - 1])
        trainer.should_stop = saved["stopped_early"]  # Lightning forgets it, and would train on


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError):
        return False
