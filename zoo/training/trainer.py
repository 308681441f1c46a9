"""Lightning's `Trainer` from the `trainer.*` settings."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import Logger

from zoo.errors import ZooError
from zoo.settings.classes import annotations_of
from zoo.settings.typed import checked

# Features, value heads and targets are float32, which rules out Lightning's other precisions.
Precision = Literal["auto", "32-true", "bf16-mixed", "16-mixed", "bf16", "32", "16", 32, 16]
NOT_OFFERED = {
    "check_val_every_n_epoch": "Set validation.every.",
    "val_check_interval": "Set validation.every.",
    "limit_val_batches": "Set validation.episodes.",
    "num_sanity_val_steps": "debug=smoke tries every stage.",
    "fast_dev_run": "debug=smoke tries every stage.",
    "overfit_batches": "Batches are drawn anew each epoch.",
}


class _StepLimit(Callback):
    """Stands in for `max_steps`, under which Lightning resumes in the epoch that had ended, and ends it again."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        trainer.should_stop |= 0 <= self.steps <= trainer.global_step

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.on_train_start(trainer)


def checked_trainer_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    annotations = annotations_of(Trainer) | {"precision": Precision, "max_epochs": int}
    for name in settings:
        if name not in annotations or name == "self":
            raise ZooError(f"trainer.{name} is not an argument of Lightning's Trainer.")
        if name in NOT_OFFERED:
            raise ZooError(f"trainer.{name} does not apply here. {NOT_OFFERED[name]}")
    if "max_epochs" not in settings:
        raise ZooError("trainer.max_epochs sets the schedules, so it must be given.")
    if any(word in str(settings.get("strategy")) for word in ("spawn", "fork", "notebook")):
        raise ZooError(f"trainer.strategy={settings['strategy']} would leave the model in a child process. Use ddp.")
    return {name: checked(f"trainer.{name}", value, annotations[name]) for name, value in settings.items()}


def make_trainer(
    settings: Mapping[str, Any], out: Path, every: int, first: list[Callback], last: Callback, logger: Logger | None
) -> Trainer:
    """The user's callbacks run between `first` and `last`, and their loggers beside `logger`."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=r".*LeafSpec.*is deprecated")  # inside Lightning
    ours: dict[str, Any] = {"enable_progress_bar": False, "enable_model_summary": False, "log_every_n_steps": 1}
    ours |= {"default_root_dir": out, "check_val_every_n_epoch": every, "num_sanity_val_steps": 0}
    chosen = ours | dict(settings) | choose_hardware(settings)
    limit = [_StepLimit(chosen.pop("max_steps"))] if "max_steps" in chosen else []
    chosen["callbacks"] = [*first, *limit, *_listed("callbacks", settings, Callback), last]
    if logger is not None or settings.get("logger") is not True:
        chosen["logger"] = [*([logger] if logger else []), *_listed("logger", settings, Logger)] or False
    try:
        return Trainer(**chosen)
    except Exception as error:  # of many kinds, down to an ImportError for a strategy that is not installed
        raise ZooError(f"Lightning refuses the trainer settings: {' '.join(str(error).split())}") from None


def choose_hardware(arguments: Mapping[str, Any]) -> dict[str, Any]:
    accelerator, precision = arguments.get("accelerator", "auto"), arguments.get("precision", "auto")
    if accelerator == "auto":
        accelerator = "cuda" if torch.cuda.is_available() else "cpu"
    on_cuda = accelerator in ("cuda", "gpu") and torch.cuda.is_available()
    if precision == "auto":
        has_bf16 = on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16-mixed" if has_bf16 else "16-mixed" if on_cuda else "32-true"
    chosen = {"accelerator": accelerator, "precision": precision}
    if "strategy" not in arguments and (arguments.get("devices", 1) != 1 or arguments.get("num_nodes", 1) != 1):
        chosen["strategy"] = "ddp_find_unused_parameters_true"  # a stage may leave some networks untouched
    if arguments.get("devices") == "auto" and str(arguments.get("strategy")).startswith("ddp") and not on_cuda:
        chosen["devices"] = 2  # Lightning's `auto` is one process on a CPU, which leaves DDP nothing to share
    return chosen


def _listed(name: str, settings: Mapping[str, Any], kind: type) -> list[Any]:
    given = settings.get(name)
    items = given if isinstance(given, list) else [] if given is None or isinstance(given, bool) else [given]
    if wrong := [item for item in items if not isinstance(item, kind)]:
        raise ZooError(f"trainer.{name} holds a {type(wrong[0]).__name__}, which is no Lightning {kind.__name__}.")
    return items
