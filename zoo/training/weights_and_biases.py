"""Logging a run to Weights & Biases."""

import inspect
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from zoo.errors import ZooError
from zoo.evaluation.results import Results
from zoo.settings.typed import checked

if TYPE_CHECKING:
    from lightning.pytorch.loggers import WandbLogger


def check_settings(settings: Mapping[str, Any]) -> None:
    """W&B would prompt or fail only once training starts."""
    import wandb
    from lightning.pytorch.loggers import WandbLogger

    known = inspect.signature(wandb.init).parameters.keys() | inspect.signature(WandbLogger).parameters.keys()
    if unknown := sorted(settings.keys() - (known - {"config", "save_dir", "kwargs"}) - {"kind"}):
        raise ZooError(f"logger.{unknown[0]} is not an argument of wandb.init that a run can set.")
    for name in ("project", "name", "id", "entity", "group", "notes"):
        checked(f"logger.{name}", settings.get(name), str | None)
    mode = checked("logger.mode", settings.get("mode"), Literal["online", "offline", "disabled", "shared"] | None)
    if settings.get("offline") or (mode or wandb.setup().settings.mode) in ("offline", "dryrun", "disabled"):
        return
    if not wandb.login(prompt=False, verify=False):
        raise ZooError(
            "logger=wandb needs a login: run `wandb login` or set WANDB_API_KEY. "
            "To log without an account, set logger.mode=offline or WANDB_MODE=offline."
        )


def start(config: Mapping[str, Any], out: Path) -> "WandbLogger":
    """The run's id is in its config, so a resumed run continues the same W&B run."""
    from lightning.pytorch.loggers import WandbLogger

    settings = {key: value for key, value in config["logger"].items() if key != "kind"}
    settings["name"] = settings.get("name") or out.name
    return WandbLogger(save_dir=out, config=dict(config), **settings)


def new_run_id() -> str:
    return uuid.uuid4().hex[:12]


def finish(logger: "WandbLogger", name: str, results: Results | None, out: Path) -> None:
    import wandb

    run = logger.experiment
    if results is not None:
        plots = {f"plots/{file.stem}": wandb.Image(str(file)) for file in sorted((out / "figures").glob("*.png"))}
        run.log({"results": wandb.Table(dataframe=results.to_frame()), **plots})
        run.summary.update({f"test/{key}": value["mean"] for key, value in results.policies[name].items()})
    artifact = wandb.Artifact(f"{name}-{run.id}", type="model")
    artifact.add_dir(str(out / "model"))
    run.log_artifact(artifact)
    run.finish()
