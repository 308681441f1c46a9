"""The training runs of a study: which folder holds each, and training those that are not finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from zoo.city import load_city
from zoo.data.dataset import fingerprint, training_dataset
from zoo.errors import ZooError
from zoo.evaluation.display import make_console
from zoo.experiments.keys import code_digest, digest, named_modules
from zoo.experiments.launch import Job, run_jobs
from zoo.experiments.plan import Study
from zoo.hub.folder import read_description
from zoo.hub.loading import model_folder
from zoo.sim.tasks import task_named
from zoo.storage import cache_folder
from zoo.training.building import checked_blocks
from zoo.training.folder import Run
from zoo.training.run import run_training
from zoo.training.run_config import new_config

# With the days and the code, these decide a run's model. Paths and devices do not, so a folder of runs can move.
DECISIVE = ("name", "model", "datamodule", "scenario", "validation", "seed")


@dataclass(frozen=True)
class PlannedRun:
    label: str
    config: dict[str, Any]
    start: "PlannedRun | None" = None  # the run whose model it begins with

    @property
    def folder(self) -> Path:
        return Path(self.config["out"])

    def is_done(self) -> bool:
        return Run(self.folder).is_finished


def plan_runs(study: Study, root: Path) -> dict[str, list[PlannedRun]]:
    """For each row, a run for each seed; none if the row is not trained."""
    days: dict[str, str] = {}

    def plan(label: str, arguments: str, seed: int, earlier: PlannedRun | None) -> PlannedRun:
        own = [f"scenario={study.scenario}", *study.shared.split(), *study.given, *arguments.split()]
        config: dict[str, Any] = new_config([*own, *([f"seed={seed}"] if seed else [])]) | {"episodes": 0}
        bundled = task_named(config["scenario"]["task"]).scenario_class.bundled_city
        if (source := digest(config["data"], config["city"], bundled)) not in days:
            data = training_dataset(config["data"], load_city(config["city"]) if config["city"] else None, bundled)
            days[source] = fingerprint(data.city, [*data.train, *data.validation])
        trainer = {key: value for key, value in config["trainer"].items() if key != "accelerator"}
        start = config["init"] and read_description(model_folder(config["init"]))["sha256"]
        if earlier is not None:
            start = earlier.folder.name
            config["init"] = str(earlier.folder.absolute() / "model")
        code = code_digest(*named_modules(config))
        name = f"{config['name']}-{digest([config[key] for key in DECISIVE], trainer, start, days[source], code)}"
        return PlannedRun(f"{label}, seed {seed}", config | {"out": str(root / name)}, earlier)

    runs: dict[str, dict[int, PlannedRun]] = {row.name: {} for row in study.rows}
    for row in study.rows:
        if row.train is not None:
            for seed in row.seeds or study.seeds:
                runs[row.name][seed] = plan(row.name, row.train, seed, runs[row.init][seed] if row.init else None)
    return {name: list(by_seed.values()) for name, by_seed in runs.items()}


def train_missing(runs: Sequence[PlannedRun], launcher: Sequence[str], root: Path, console: Console) -> None:
    missing = {run.folder: run for run in runs if not run.is_done()}.values()
    if starts := [run.start for run in missing if run.start is not None and not run.start.is_done()]:
        train_missing(starts, launcher, root, console)
        missing = {run.folder: run for run in missing if not run.is_done()}.values()
    # Runs side by side would garble one terminal.
    quiet = console.quiet or "hydra/launcher=joblib" in launcher
    jobs = [Job(run.label, partial(_train, checked_blocks(run.config), quiet), run.is_done) for run in missing]
    if failures := run_jobs(jobs, launcher, root):
        raise ZooError(" ".join(failures))


def _train(config: dict[str, Any], quiet: bool) -> None:
    if config["datamodule"].get("folder", "") is None:  # tuples that other code logged must not be reused either
        config = config | {"datamodule": config["datamodule"] | {"folder": str(cache_folder("tuples") / code_digest())}}
    has_begun = Path(config["out"], "config.yaml").exists()
    run_training(config | {"resume": config["out"] if has_begun else None}, make_console(quiet))
