"""The settings of a training run: new ones, or those that its folder holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zoo.errors import ZooError
from zoo.hub.folder import read_description
from zoo.hub.loading import model_folder
from zoo.settings.arguments import key_of, value_of
from zoo.settings.compose import read_config
from zoo.settings.schema import checked_config
from zoo.sim.scenarios import chosen_scenario
from zoo.training.building import checked_blocks
from zoo.training.folder import Run, resumable_out
from zoo.training.migrations import CONFIG_FORMAT, keep_one_city_network

# With `workers`, the settings that say where a run computes and for how long. All others would make it another run.
CHANGEABLE_ON_RESUME = "trainer."


def run_config(arguments: Sequence[str]) -> dict[str, Any]:
    """Checked in full. `resume` is set if the run continues: because it was asked to, or its command is repeated."""
    folder = next((value_of(x) for x in reversed(arguments) if key_of(x) == "resume"), None)
    if folder is not None:
        return checked_blocks(_resumed_config(Path(str(folder)).expanduser(), arguments))
    try:
        config = _checked_new_config(arguments)
    except ZooError as error:
        if _chooses_scenario(arguments) or not _is_valid([*arguments, "scenario=hailing"]):
            raise
        raise ZooError(
            f"{error} These settings suit the paper's cells: to train there, add scenario=hailing."
        ) from None
    run = Run(Path(config["out"]))
    if (run.folder / "config.yaml").is_file() and (stored := _stored_config(run)):
        logger = config["logger"] | {key: x for key, x in stored["logger"].items() if key == "id"}
        repeated = config | {"logger": config["logger"] if config["logger"].get("id") else logger}
        if _decisive(repeated) == _decisive(stored):
            return repeated | {"resume": config["out"]}
    return config


def new_config(arguments: Sequence[str]) -> dict[str, Any]:
    """Paths are made absolute, so that the run can resume from any folder."""
    arguments = [*arguments, *_scenario_of_init(arguments)]
    config: dict[str, Any] = {"format": CONFIG_FORMAT} | read_config("train", arguments)
    config["out"] = str(Path(config["out"]).expanduser() if config["out"] else resumable_out(config["name"], arguments))
    config["command"] = [argument for argument in arguments if key_of(argument) != "out"]
    for key in ("path", "orders"):
        if isinstance(paths := config["data"].get(key), list):
            config["data"][key] = [_absolute(path) for path in paths]
        elif paths is not None:
            config["data"][key] = _absolute(paths)
    for key in ("city", "init"):
        if config[key] is not None and Path(config[key]).expanduser().is_dir():
            config[key] = _absolute(config[key])
    if config["init"]:
        _keep_network_of_init(config, [key_of(argument) for argument in arguments])
    return config


def _keep_network_of_init(config: dict[str, Any], given: Sequence[str]) -> None:
    """A method can have two kinds of network. A model is fine-tuned with its own, except for the `given` keys."""
    own, saved = config["model"].get("policy", {}), read_description(model_folder(config["init"]))["settings"]
    if "embedding" in saved.get("value", {}) and "value" in config["model"]:
        keep_one_city_network(config)
        config["model"]["value"] = saved["value"]
    has_two_kinds = "dropoffs" in own.get("view", {}) or "dropoffs" in saved.get("view", {})
    if not has_two_kinds or own.get("actor", {}).keys() != saved.get("actor", {}).keys():
        return
    saved["view"].pop("home", None)  # that will be this run's city
    if not (own["actor"].get("bert") and saved["actor"].get("bert")):  # stage 2 can begin from a saved stage 1
        for part, key in (("view", "zones"), ("actor", "bert")):
            saved[part] |= {name: value for name, value in own[part].items() if name == key}
    for part in ("view", "actor"):
        typed = {key.split(".")[3] for key in given if key.startswith(f"model.policy.{part}.")}
        own[part] = saved[part] | {key: value for key, value in own[part].items() if key in typed}


def _checked_new_config(arguments: Sequence[str]) -> dict[str, Any]:
    config = new_config(arguments)
    if "study" in config:
        raise ZooError("This experiment is a study of many runs. Start it with `dispatch-zoo train experiment=NAME`.")
    if config["data"].get("split") is not None:
        raise ZooError("data.split is for eval. Training splits the days by data.validation_days and data.test_days.")
    chosen_scenario(config["scenario"])
    return checked_blocks(config)


def _is_valid(arguments: Sequence[str]) -> bool:
    try:
        _checked_new_config(arguments)
    except ZooError:
        return False
    return True


def _chooses_scenario(arguments: Sequence[str]) -> bool:
    return any(key_of(argument) in ("scenario", "experiment") for argument in arguments)


def _scenario_of_init(arguments: Sequence[str]) -> list[str]:
    """The argument that keeps a fine-tuned model in its own task, where the model's file would leave it."""
    if _chooses_scenario(arguments) or "init" not in map(key_of, arguments):
        return []
    config = read_config("train", [argument for argument in arguments if key_of(argument) in ("model", "init")])
    if not config["init"]:
        return []
    task = read_description(model_folder(config["init"]))["scenario"]["task"]
    return [] if task == config["scenario"]["task"] else [f"scenario={task}"]


def _resumed_config(folder: Path, arguments: Sequence[str]) -> dict[str, Any]:
    config = (run := Run(folder)).config
    if run.is_finished:
        raise ZooError(
            f"{folder} has finished. To train its model further, start a new run with init={folder / 'model'}."
        )
    for argument in arguments:
        if (key := key_of(argument)).startswith(CHANGEABLE_ON_RESUME):
            config["trainer"][key.removeprefix(CHANGEABLE_ON_RESUME)] = value_of(argument)
        elif key == "workers":
            config[key] = value_of(argument)
        elif key != "resume" and argument not in config["command"]:
            advice = "Only trainer.* and workers can change"
            raise ZooError(f"A resumed run keeps its settings, so {key} cannot be given. {advice}.")
    return checked_config("train", config | {"out": str(folder), "resume": str(folder)})


def _stored_config(run: Run) -> dict[str, Any] | None:
    try:
        return run.config
    except ZooError:
        return None


def _decisive(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in ("out", "resume", "command", "workers")}


def _absolute(path: Any) -> str:
    return str(Path(str(path)).expanduser().absolute())
