"""The training runs of a study: which folder holds each, and training those that are not finished."""

import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from rich.console import Console

from zoo.city import load_city
from zoo.cli.run_config import new_config
from zoo.cli.study.keys import code_digest, digest
from zoo.cli.study.plan import Study
from zoo.data.dataset import fingerprint, training_dataset
from zoo.errors import ZooError

# With the days and the code, these decide a run's model. Paths and devices do not, so a folder of runs can move.
DECISIVE = ("name", "model", "datamodule", "scenario", "validation", "seed", "init")


@dataclass(frozen=True)
class PlannedRun:
    label: str
    config: dict[str, Any]

    @property
    def folder(self) -> Path:
        return Path(self.config["out"])


def plan_runs(study: Study, root: Path) -> dict[str, list[PlannedRun]]:
    """For each row, a run for each seed; none if the row is not trained."""
    days: dict[str, str] = {}

    def plan(label: str, arguments: str, seed: int) -> PlannedRun:
        own = [*study.shared.split(), *study.given, *arguments.split(), *([f"seed={seed}"] if seed else [])]
        config: dict[str, Any] = new_config(own) | {"episodes": 0}
        if (source := digest(config["data"], config["city"])) not in days:
            data = training_dataset(config["data"], load_city(config["city"]) if config["city"] else None)
            days[source] = fingerprint(data.city, [*data.train, *data.validation])
        trainer = {key: value for key, value in config["trainer"].items() if key != "accelerator"}
        classes = (config[block]["_target_"] for block in ("model", "datamodule"))
        code = code_digest(*(name.rpartition(".")[0] for name in classes))
        name = f"{config['name']}-{digest([config[key] for key in DECISIVE], trainer, days[source], code)}"
        return PlannedRun(f"{label}, seed {seed}", config | {"out": str(root / name)})

    return {
        row.name: [plan(row.name, row.train, seed) for seed in row.seeds or study.seeds]
        if row.train is not None
        else []
        for row in study.rows
    }


def train_missing(runs: list[PlannedRun], jobs: int, console: Console) -> None:
    """A run that fails does not stop the others."""
    missing = list({run.folder: run for run in runs if not (run.folder / "model").exists()}.values())
    failures = []
    if jobs == 1 or len(missing) < 2:
        for number, run in enumerate(missing, 1):
            console.print(f"Training {number} of {len(missing)}: {run.label}")
            failures.append(_train(run))
    else:
        threads = max((os.cpu_count() or 1) // jobs, 1)
        with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
            pending = {pool.submit(_train_quietly, run, threads): run for run in missing}
            try:
                for number, done in enumerate(as_completed(pending), 1):
                    failures.append(done.result())
                    console.print(f"Finished {number} of {len(missing)}: {pending[done].label}")
            finally:
                pool.shutdown(cancel_futures=True)
    if any(failures):
        raise ZooError(" ".join(filter(None, failures)))


def _train(run: PlannedRun) -> str | None:
    from zoo.cli.train import train

    try:
        train(run.config, resume=(run.folder / "config.yaml").exists())
    except Exception as error:  # such as a GPU out of memory
        return f"{run.label}: {error}"
    return None


def _train_quietly(run: PlannedRun, threads: int) -> str | None:
    import torch

    torch.set_num_threads(min(threads, torch.get_num_threads()))
    with redirect_stdout(StringIO()):
        return _train(run)
