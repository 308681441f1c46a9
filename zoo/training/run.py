"""Train one method, and keep the weights that did best in validation."""

import inspect
import logging
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from rich.console import Console

from zoo.data.dataset import Dataset, fingerprint
from zoo.datamodules.base import TupleSource
from zoo.errors import ZooError
from zoo.evaluation.compare import episode_seeds
from zoo.learners.method import Method
from zoo.learners.policy import LearnedPolicy
from zoo.sim.scenarios import with_changes
from zoo.training import weights_and_biases
from zoo.training.checkpoint import LastCheckpoint
from zoo.training.epochs import Epochs
from zoo.training.progress import RunProgress
from zoo.training.validation import Validation


class Run:
    """`config` holds `out`, `seed`, `validation`, `logger`, and Lightning's arguments under `trainer`."""

    def __init__(
        self, method: Method, source: TupleSource, dataset: Dataset, config: Mapping[str, Any], console: Console
    ) -> None:
        self.method, self.source, self.out = method, source, Path(config["out"])
        scenario, checks = method.policy.scenario, config["validation"]
        if not isinstance(checks["every"], int) or checks["every"] < 1:
            raise ZooError(f"validation.every must be a whole number of epochs, not {checks['every']!r}.")
        variants = [with_changes(scenario, changes) for changes in checks["variants"]]
        self.validation = Validation(dataset.city, variants, dataset.validation, episode_seeds(checks["episodes"]))
        self.epochs = Epochs(config["seed"], self.validation, checks["every"], self.out / "metrics.csv")
        self.logger = weights_and_biases.start(config, self.out) if config["logger"]["kind"] == "wandb" else None
        last = LastCheckpoint(self.out / "last.ckpt", fingerprint(dataset.city, [*dataset.train, *dataset.validation]))
        self.trainer = self._trainer(config["trainer"], [self.epochs, RunProgress(self.epochs, console), last])

    def start_from(self, name: str, policy: LearnedPolicy) -> None:
        own = self.method.policy
        own.scenario.check_policy(name, policy, own.city)
        try:
            self.method.start_from(policy)
        except RuntimeError:
            raise ZooError(
                f"init={name} has other layers or sizes than this model. Its settings: {policy.settings}"
            ) from None

    def fit(self) -> None:
        """Continues from `last.ckpt` if there is one. Afterwards the network holds its best weights."""
        last = self.out / "last.ckpt"
        if last.exists() and not zipfile.is_zipfile(last):
            raise ZooError(f"{last} is cut short or damaged. Restore it, or delete it to train from the start.")
        self.trainer.fit(
            self.method, datamodule=self.source, ckpt_path=last if last.exists() else None, weights_only=True
        )
        if not self.validation.best:
            raise ZooError("Training ended before any validation of its last stage. Raise trainer.max_epochs.")
        self.method.network.load_state_dict(self.validation.best["weights"])

    def facts(self) -> dict[str, Any]:
        """The budget that was spent, and which epoch was kept."""
        last, best = self.epochs.history[-1], self.validation.best
        budget = {"epochs": last["epoch"], "seconds": round(last["seconds"]), "cpu_seconds": round(last["cpu_seconds"])}
        budget |= {"processes": self.trainer.world_size, "threads": torch.get_num_threads()}
        hardware = {"device": self.trainer.strategy.root_device.type, "precision": self.trainer.precision}
        return {"budget": budget | hardware, "validation": {"epoch": best["epoch"], "gain": best["gain"]}}

    def _trainer(self, arguments: Mapping[str, Any], callbacks: list[Callback]) -> Trainer:
        if unknown := sorted(set(arguments) - set(inspect.signature(Trainer.__init__).parameters)):
            raise ZooError(f"trainer.{unknown[0]} is not an argument of Lightning's Trainer.")
        if not isinstance(epochs := arguments.get("max_epochs"), int) or epochs < 1:
            raise ZooError(f"trainer.max_epochs sets the schedules, so it must be at least 1, not {epochs!r}.")
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", message=r".*LeafSpec.*is deprecated")  # inside Lightning
        ours: dict[str, Any] = {"enable_progress_bar": False, "enable_model_summary": False, "log_every_n_steps": 1}
        ours |= {"default_root_dir": self.out, "logger": self.logger or False}
        try:
            chosen = ours | dict(arguments) | choose_hardware(arguments)
            chosen["callbacks"] = [*callbacks, *arguments.get("callbacks", [])]
            return Trainer(**chosen)
        except (MisconfigurationException, ValueError, TypeError) as error:
            raise ZooError(f"Lightning refuses the trainer settings: {error}") from None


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
