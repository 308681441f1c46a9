"""From `key=value` arguments to plain values, through Hydra."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from zoo.cli.help import choices
from zoo.errors import ZooError
from zoo.storage import shipped

GROUPS = ("model", "scenario", "data", "trainer", "logger", "debug", "experiment")
PATHS = ("data.path", "data.orders", "roads.nodes", "roads.edges", "out", "resume", "init", "city", "run", "results")
# Keys under these need not be in the config file.
OPEN = ("trainer.", "logger.", "data.columns", "scenario.", "study.")


def read_config(command: str, arguments: list[str]) -> dict[str, Any]:
    """A model's `smoke` block holds the overrides that `debug=smoke` applies, beneath the user's own."""
    overrides = [_override(argument) for argument in arguments]
    config = _compose(command, overrides)
    smoke = config.pop("smoke", {})
    if config.get("debug") == "smoke" and smoke:
        config = _compose(command, [*_dotted(smoke), *overrides])
        del config["smoke"]
    for key in ("seed", "episodes"):
        if key in config and (not isinstance(config[key], int) or config[key] < 0):
            raise ZooError(f"{key} must be a whole number, not {config[key]!r}.")
    return config


def default_out(label: str) -> Path:
    stem = f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{label}"
    return next(path for path in (Path(stem + f"_{n}" * (n > 1)) for n in range(1, 1000)) if not path.exists())


def _compose(command: str, overrides: list[str]) -> dict[str, Any]:
    try:
        with initialize_config_dir(str(shipped("configs")), version_base="1.3"):
            config = compose(command, overrides, return_hydra_config=True)
        chosen = config.hydra.runtime.choices
        values = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        plain: Any = OmegaConf.to_container(values, resolve=True, throw_on_missing=True)
    except (HydraException, OmegaConfBaseException) as error:
        if unknown := re.match(r"Could not override '(.+?)'", str(error)):
            raise ZooError(f"Unknown setting {unknown[1]!r}. `dispatch-zoo {command} --help` lists them.") from None
        raise ZooError(f"Cannot read the settings: {str(error).splitlines()[0]}") from None
    return ({"name": chosen["model"]} if "model" in chosen else {}) | plain


def _override(argument: str) -> str:
    key, equals, value = argument.partition("=")
    if not equals and not key.startswith("~"):
        raise ZooError(f"Expected key=value, not {argument!r}.")
    if key in GROUPS and value not in (known := choices(key)) and value != "null":
        raise ZooError(f"Unknown {key} {value!r}. Choose from: {', '.join(known)}.")
    if key in ("scenario.task", "scenario.name", "scenario.version"):
        raise ZooError(f"{key} cannot be set. Choose a scenario with scenario=NAME: {', '.join(choices('scenario'))}.")
    is_list, is_quoted = value.startswith("[") and value.endswith("]"), value.startswith(("'", '"'))
    if key in (*PATHS, "policies") and is_list and not set("'\"") & set(value):
        return f"{key}=[{','.join(_quoted(item.strip()) for item in value[1:-1].split(',') if item.strip())}]"
    if key in PATHS and value != "null" and not is_list and not is_quoted:
        return f"{key}={_quoted(value)}"
    return f"++{argument}" if key.startswith(OPEN) else argument


def _quoted(path: str) -> str:
    """A path stays a path, whatever Hydra's grammar would make of its brackets, commas or letters."""
    return "'" + re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + (found[2] and "\\'"), path) + "'"


def _dotted(values: Mapping[str, Any], prefix: str = "++") -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_literal(value)}"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_literal, value))}]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_literal(item)}" for key, item in value.items()) + "}"
    return "null" if value is None else repr(value)
