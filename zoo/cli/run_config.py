"""The settings of a training run: new ones, or those that its folder holds."""

from pathlib import Path
from typing import Any

import yaml

from zoo.cli.config import default_out, read_config
from zoo.errors import ZooError

# Settings that say where a run computes and for how long; all others would make it another run.
CHANGEABLE_ON_RESUME = "trainer."
STUDIES = Path("outputs/experiments")  # one folder for all, so that they share runs and the same command resumes


def new_config(arguments: list[str]) -> dict[str, Any]:
    """Paths are made absolute, so that the run can resume from any folder."""
    config = read_config("train", arguments)
    if any(argument.startswith("scenario=") for argument in arguments):
        own, given = read_config("train", [f"model={config['name']}"])["scenario"]["task"], config["scenario"]
        if own != given["task"]:
            raise ZooError(
                f"{config['name']} is a {own} model, and the scenario {given['name']} is a {given['task']} task."
            )
    default = STUDIES if "study" in config else default_out(config["name"])
    config["out"] = str(Path(config["out"]).expanduser() if config["out"] else default)
    config["command"] = [argument for argument in arguments if not argument.startswith("out=")]
    for holder, key in ((config["data"], "path"), (config["data"], "orders")):
        if isinstance(paths := holder.get(key), list):
            holder[key] = [_absolute(path) for path in paths]
        elif paths is not None:
            holder[key] = _absolute(paths)
    for key in ("city", "init"):
        if config[key] is not None and Path(config[key]).expanduser().is_dir():
            config[key] = _absolute(config[key])
    return config


def resumed_config(folder: Path, arguments: list[str]) -> dict[str, Any]:
    try:
        config = yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))
        config["trainer"], config["model"]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        raise ZooError(f"{folder} is not a training run: it has no readable config.yaml of one.") from None
    if (folder / ("results.json" if config.get("episodes") else "model")).exists():
        raise ZooError(
            f"{folder} has finished. To train its model further, start a new run with init={folder / 'model'}."
        )
    for argument in arguments:
        key, _, value = argument.lstrip("+").partition("=")
        if key.startswith(CHANGEABLE_ON_RESUME):
            config["trainer"][key.removeprefix(CHANGEABLE_ON_RESUME)] = yaml.safe_load(value)
        elif key != "resume" and argument not in config["command"]:
            raise ZooError(f"A resumed run keeps its settings, so {key} cannot be given. Only trainer.* can change.")
    return config | {"out": str(folder)}


def _absolute(path: Any) -> str:
    return str(Path(str(path)).expanduser().absolute())
