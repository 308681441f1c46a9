"""A run's folder: its default name, what it holds, and whether the run has finished."""

import hashlib
import json
import os
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from zoo.errors import ZooError
from zoo.evaluation.results import Results
from zoo.hub.folder import read_description
from zoo.hub.loading import load
from zoo.sim.protocol import Policy
from zoo.training.migrations import migrate_config

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """A training run, read from its folder on first use."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @cached_property
    def policy(self) -> Policy:
        """The model that did best in validation."""
        return load(self.folder / "model")

    @cached_property
    def results(self) -> Results | None:
        """The comparison with the rules on the test days. None with `episodes=0`."""
        if not (file := self.folder / "results.json").exists():
            return None
        return Results.from_dict(json.loads(file.read_text(encoding="utf-8")))

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        """A row for each epoch."""
        import pandas as pd

        return pd.read_csv(self.folder / "metrics.csv", index_col="epoch")

    @property
    def config(self) -> dict[str, Any]:
        """The run's settings, as this release spells them."""
        file = self.folder / "config.yaml"
        try:
            config: dict[str, Any] = yaml.safe_load(file.read_text(encoding="utf-8"))
            migrate_config(config, file)
        except (OSError, UnicodeError, yaml.YAMLError, KeyError, TypeError, AttributeError):
            raise ZooError(f"{self.folder} is not a training run: it has no readable config.yaml of one.") from None
        return config

    @property
    def is_finished(self) -> bool:
        """The model's scores are written last, after the report and the results."""
        model = self.folder / "model"
        if not model.exists():
            return False
        is_tested = (self.folder / "results.json").exists() and "scores" in read_description(model)
        return is_tested or not self.config["episodes"]


def default_out(label: str) -> Path:
    return _numbered(f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{label}")[-1]


def resumable_out(label: str, arguments: Sequence[str]) -> Path:
    """Under SLURM, named by the job and the command, so that a requeued job finds its own folder again."""
    if "SLURM_JOB_ID" not in os.environ:
        return default_out(label)
    command = hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:6]
    *used, new = _numbered(f"outputs/slurm-{os.environ['SLURM_JOB_ID']}_{label}_{command}")
    return used[-1] if used and is_requeued() else new


def is_requeued() -> bool:
    return os.environ.get("SLURM_RESTART_COUNT", "0") != "0"


def _numbered(stem: str) -> list[Path]:
    """The folders with this stem that exist, and then the first that does not."""
    paths = [Path(stem)]
    while paths[-1].exists():
        paths.append(Path(f"{stem}_{len(paths) + 1}"))
    return paths
